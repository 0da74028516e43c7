package caulk.spark;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes every scan of a {@code Dataset.localCheckpoint} partition give the same rows, or fail
 * before its first row. Set {@code spark.plugins=caulk.spark.SealPlugin}.
 *
 * <p>{@link SealRule} puts a {@link SealedRdd} over each checkpoint that a query scans. Its tasks
 * fingerprint a whole copy of their partition before they read it ({@link PartitionScan}). The
 * first fingerprint to reach the driver stands ({@link DriverSeals}).
 */
public final class SealPlugin implements SparkPlugin {
  static final String ENABLED = "spark.caulk.seal.enabled";
  static final Logger LOG = LoggerFactory.getLogger(SealPlugin.class);

  @Override
  public DriverPlugin driverPlugin() {
    return new Driver();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Executor();
  }

  /** A misspelt value must not pass for either. */
  static boolean isEnabled(String setting) {
    String value = setting.trim();
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw new IllegalArgumentException(ENABLED + " is true or false, not '" + setting + "'");
    }
    return value.equalsIgnoreCase("true");
  }

  private static final class Driver implements DriverPlugin {
    private static final String EXTENSIONS = "spark.sql.extensions";
    private DriverSeals seals;

    @Override
    public Map<String, String> init(SparkContext spark, PluginContext context) {
      SparkConf conf = spark.conf();
      boolean enabled = isEnabled(conf.get(ENABLED, "true"));
      try {
        SparkCheck.require(spark.version());
      } catch (UnsupportedOperationException unknown) {
        if (enabled) {
          throw unknown;
        }
        LOG.warn("No session can turn the seal on. {}", unknown.getMessage());
        return Collections.emptyMap();
      }
      seals = DriverSeals.start(context.metricRegistry());
      conf.set(EXTENSIONS, including(conf.get(EXTENSIONS, ""), SealExtension.class.getName()));
      return Collections.emptyMap();
    }

    private static String including(String list, String name) {
      Set<String> names = new LinkedHashSet<>();
      Collections.addAll(names, list.trim().split("\\s*,\\s*"));
      names.remove("");
      names.add(name);
      return String.join(",", names);
    }

    /** Messages are of the JDK's types, so that no class loader needs this jar to decode them. */
    @Override
    public Object receive(Object message) {
      List<?> parts = (List<?>) message;
      return seals.answer(
          Request.valueOf((String) parts.get(0)),
          (int) parts.get(1),
          (int) parts.get(2),
          parts.get(3));
    }

    @Override
    public void shutdown() {
      if (seals != null) {
        seals.stop();
      }
    }
  }

  private static final class Executor implements ExecutorPlugin {
    private ExecutorSeals seals;

    @Override
    public void init(PluginContext context, Map<String, String> fromDriver) {
      seals = ExecutorSeals.start(context);
    }

    @Override
    public void shutdown() {
      seals.stop();
    }
  }
}
