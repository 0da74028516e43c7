package caulk.spark;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import scala.Function1;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** Adds {@link SealRule} to each session. The plugin names it in {@code spark.sql.extensions}. */
public final class SealExtension extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  private static final String EXCLUDED_RULES = "spark.sql.optimizer.excludedRules";

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectPreCBORule(function(session -> new SealRule()));
    extensions.injectCheckRule(function(session -> exclusionWarning()));
    return BoxedUnit.UNIT;
  }

  /** An excluded rule never runs, so the analyzer warns in its place, once for each session. */
  private static Function1<LogicalPlan, BoxedUnit> exclusionWarning() {
    AtomicBoolean warned = new AtomicBoolean();
    String rule = SealRule.class.getName();
    return function(
        plan -> {
          String excluded = SQLConf.get().getConfString(EXCLUDED_RULES, "");
          if (Arrays.asList(excluded.trim().split("\\s*,\\s*")).contains(rule)
              && !warned.getAndSet(true)) {
            SealPlugin.LOG.warn("Checkpoints are not sealed: {} names {}", EXCLUDED_RULES, rule);
          }
          return BoxedUnit.UNIT;
        });
  }

  /** Takes any argument, so that no cast names a class that Spark 4 has moved. */
  private static <A, R> Function1<A, R> function(Function<Object, R> body) {
    return new AbstractFunction1<A, R>() {
      @Override
      public R apply(A argument) {
        return body.apply(argument);
      }
    };
  }
}
