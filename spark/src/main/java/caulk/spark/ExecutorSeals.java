package caulk.spark;

import com.codahale.metrics.Counter;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.storage.RDDBlockId;

/** An executor's line to the driver, and the seals that it has heard of, which never change. */
final class ExecutorSeals {
  private static final int CACHED_SEALS = 1 << 16;
  private static final int EVICTION_WAIT_SECONDS = 10;
  private static volatile ExecutorSeals current;

  private final PluginContext context;
  private final Counter refusals;
  private final Counter decodes;
  private final ExecutorService evictor =
      Executors.newSingleThreadExecutor(
          work -> {
            Thread thread = new Thread(work, "caulk-seal-evictor");
            thread.setDaemon(true);
            return thread;
          });
  private final Map<RDDBlockId, Seal> cache =
      Collections.synchronizedMap(
          new LinkedHashMap<RDDBlockId, Seal>(16, 0.75f, /* accessOrder= */ true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<RDDBlockId, Seal> eldest) {
              return size() > CACHED_SEALS;
            }
          });

  private ExecutorSeals(PluginContext context) {
    this.context = context;
    refusals = context.metricRegistry().counter("refusals");
    decodes = context.metricRegistry().counter("decodes");
  }

  static ExecutorSeals start(PluginContext context) {
    ExecutorSeals seals = new ExecutorSeals(context);
    current = seals;
    return seals;
  }

  static ExecutorSeals current() {
    ExecutorSeals seals = current;
    if (seals == null) {
      throw new IllegalStateException(
          "caulk's plugin is not running in this task's class loader:"
              + " put its jar on spark.executor.extraClassPath");
    }
    return seals;
  }

  void stop() {
    current = null;
    evictor.shutdownNow();
  }

  /** Whether this is the sealed content, which it becomes if the partition has none yet. */
  boolean claim(RDDBlockId block, Seal claim) throws Exception {
    Seal seal = cache.getOrDefault(block, Seal.NONE);
    if (seal.after(claim) != seal) {
      seal = askSeal(block, claim);
    }
    return seal.content.equals(claim.content);
  }

  /** Whether some task has seen that these bytes hold the sealed rows. */
  boolean holdSealedRows(RDDBlockId block, Fingerprint bytes) throws Exception {
    return cache.getOrDefault(block, Seal.NONE).serialized.equals(bytes)
        || askSeal(block, Seal.NONE).serialized.equals(bytes);
  }

  private Seal askSeal(RDDBlockId block, Seal claim) throws Exception {
    Seal seal = Seal.decode((long[]) ask(Request.CLAIM, block, claim.encode()));
    return cache.merge(block, seal, Seal::after);
  }

  void noteDecode() {
    decodes.inc();
  }

  /** Logs and counts, here and on the driver. */
  void noteRefusal(RDDBlockId block, String holder) throws Exception {
    String description =
        String.format(
            "Refused the copy of RDD %s, partition %s, on executor %s: it is damaged or different"
                + " from the sealed one",
            block.rddId(), block.splitIndex(), holder);
    refusals.inc();
    SealPlugin.LOG.warn(description);
    ask(Request.NOTE_REFUSAL, block, description);
  }

  boolean wasRefused(RDDBlockId block) throws Exception {
    return (Boolean) ask(Request.WAS_REFUSED, block, null);
  }

  private Object ask(Request request, RDDBlockId block, Object detail) throws Exception {
    return context.ask(Arrays.asList(request.name(), block.rddId(), block.splitIndex(), detail));
  }

  /**
   * An eviction waits for the copy's other readers, so it has a thread of its own. No answer rests
   * on it. The caller waits a little, so that Spark 4.3 does not pick this copy for its own seal.
   */
  void evict(Runnable removal) throws InterruptedException {
    try {
      evictor.submit(removal).get(EVICTION_WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException failure) {
      SealPlugin.LOG.warn("A refused copy has not been evicted", failure);
    }
  }
}
