package caulk.spark;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/**
 * The driver's record of every seal. A checkpoint's seals last until its RDD is unreachable. They
 * must outlive its blocks and {@code unpersist}, or a late rival would be sealed in their place.
 */
final class DriverSeals {
  private static volatile DriverSeals current;

  private final Map<Integer, Checkpoint> checkpoints = new ConcurrentHashMap<>();
  private final ReferenceQueue<RDD<?>> unreachable = new ReferenceQueue<>();
  private final Thread cleaner = new Thread(this::clean, "caulk-seal-cleaner");
  private final Counter requests;
  private final Counter refusals;

  private static final class Checkpoint extends WeakReference<RDD<?>> {
    final int id;
    final boolean byRows;
    final Map<Integer, Seal> seals = new ConcurrentHashMap<>();
    final Set<Integer> refused = ConcurrentHashMap.newKeySet();
    WeakReference<SealedRdd> reader = new WeakReference<>(null);

    Checkpoint(RDD<?> rdd, ReferenceQueue<RDD<?>> queue) {
      super(rdd, queue);
      id = rdd.id();
      byRows = rdd.getStorageLevel().deserialized();
    }
  }

  private DriverSeals(MetricRegistry metrics) {
    requests = metrics.counter("requests");
    refusals = metrics.counter("refusals");
    metrics.register("checkpoints", (Gauge<Integer>) checkpoints::size);
  }

  static DriverSeals start(MetricRegistry metrics) {
    DriverSeals seals = new DriverSeals(metrics);
    seals.cleaner.setDaemon(true);
    seals.cleaner.start();
    current = seals;
    return seals;
  }

  static DriverSeals current() {
    DriverSeals seals = current;
    if (seals == null) {
      throw new IllegalStateException(
          "caulk's plugin is not running: set spark.plugins=" + SealPlugin.class.getName());
    }
    return seals;
  }

  void stop() {
    current = null;
    cleaner.interrupt();
    checkpoints.clear();
  }

  /** One reader for each checkpoint, or else plans would differ and exchanges not be reused. */
  synchronized SealedRdd readerOf(RDD<InternalRow> rdd, StructType schema) {
    Checkpoint checkpoint =
        checkpoints.computeIfAbsent(rdd.id(), id -> new Checkpoint(rdd, unreachable));
    SealedRdd reader = checkpoint.reader.get();
    if (reader == null) {
      reader = new SealedRdd(rdd, schema, checkpoint.byRows);
      checkpoint.reader = new WeakReference<>(reader);
    }
    return reader;
  }

  Object answer(Request request, int rdd, int partition, Object detail) {
    requests.inc();
    Checkpoint checkpoint = checkpoints.get(rdd);
    if (checkpoint == null) {
      throw new IllegalStateException("caulk: internal error: the driver does not know RDD " + rdd);
    }
    if (request == Request.CLAIM) {
      Seal claim = Seal.decode((long[]) detail);
      return checkpoint.seals.merge(partition, claim, Seal::after).encode();
    }
    if (request == Request.NOTE_REFUSAL) {
      refusals.inc();
      SealPlugin.LOG.warn((String) detail);
      checkpoint.refused.add(partition);
    }
    return checkpoint.refused.contains(partition);
  }

  private void clean() {
    try {
      while (true) {
        checkpoints.remove(((Checkpoint) unreachable.remove()).id);
      }
    } catch (InterruptedException expected) {
      // The context has stopped.
    }
  }
}
