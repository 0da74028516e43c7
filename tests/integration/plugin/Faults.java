import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.Metric;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.shuffle.MetadataFetchFailedException;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.storage.memory.MemoryStore;
import org.apache.spark.util.TaskCompletionListener;
import scala.Option;

/**
 * What runs inside tasks, to force their timing. SQL calls it through java_method.
 *
 * <p>Tasks signal with files in a folder of marks, beside the cluster's folder "local". Executors
 * have one core each, so two tasks that wait for each other are on different ones.
 */
public final class Faults implements UDF2<String, Long, Long> {
  private static final Map<String, Long> DRAWS = new ConcurrentHashMap<>();

  /**
   * 0, except that attempts at partition 0 give 1, 2 and so on. The first two begin together, and
   * neither ends before both have stored their blocks.
   */
  public static long draw(String marks, long partition) {
    if (partition != 0) {
      return 0;
    }
    TaskContext task = TaskContext.get();
    return DRAWS.computeIfAbsent(marks + task.taskAttemptId(), key -> beginAttempt(marks, task));
  }

  private static long beginAttempt(String marks, TaskContext task) {
    long attempt = 1;
    while (!mark(marks, "attempt-" + attempt)) {
      attempt++;
    }
    await(() -> count(marks, "attempt-") >= 2);
    String stored = "stored-" + attempt;
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            ended -> {
              mark(marks, stored);
              await(() -> count(marks, "stored-") >= 2);
            });
    return attempt;
  }

  /**
   * As draw, but partition 1 once fails to fetch its shuffle input, so that the stage restarts.
   *
   * <p>The failure blames no executor. One that is blamed registers again, and then advertises the
   * block that it is still writing, for which the second attempt would wait.
   */
  public static long drawAndFailFetch(String marks, long partition) throws Exception {
    if (partition == 1 && mark(marks, "fetch-failed")) {
      await(() -> count(marks, "attempt-") >= 1);
      throw new MetadataFetchFailedException(latest(marks, "shuffle_.*"), 1, "forced by a test");
    }
    return draw(marks, partition);
  }

  /** Holds partition 0 until both executors have a row of it. Gives the task's attempt number. */
  public static int meet(String marks) {
    if (TaskContext.getPartitionId() == 0 && mark(marks, "row-on-" + SparkEnv.get().executorId())) {
      await(() -> count(marks, "row-on-") >= 2);
    }
    return TaskContext.get().attemptNumber();
  }

  /** The identity. The first key of 1000 or more loses the one stored copy that holds it. */
  @Override
  public Long call(String marks, Long key) throws IOException {
    if (key >= 1000 && mark(marks, "key-seen")) {
      byte[] bytes = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(key).array();
      for (File copy : stored(marks, "rdd_" + latest(marks, "rdd_.*") + "_0")) {
        if (text(Files.readAllBytes(copy.toPath())).contains(text(bytes)) && copy.delete()) {
          mark(marks, "copy-lost-" + copy.getPath().hashCode());
        }
      }
    }
    return key;
  }

  /** Moves every block that this executor can spare from memory to disk. Gives its argument. */
  public static long spill(long value) {
    MemoryStore memory = SparkEnv.get().blockManager().memoryStore();
    long freed;
    do {
      freed = memory.evictBlocksToFreeSpace(Option.empty(), 1, MemoryMode.ON_HEAP);
    } while (freed > 0);
    return value;
  }

  /** One of the plugin's metrics in this JVM, as a sink would see it. */
  public static long metric(String name) {
    Metric metric =
        SparkEnv.get()
            .metricsSystem()
            .getSourcesByName("plugin.caulk.spark.SealPlugin")
            .head()
            .metricRegistry()
            .getMetrics()
            .get(name);
    return metric instanceof Counter
        ? ((Counter) metric).getCount()
        : ((Number) ((Gauge<?>) metric).getValue()).longValue();
  }

  /** Whether this call made the mark. */
  public static boolean mark(String marks, String name) {
    try {
      return new File(marks, name).createNewFile();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static int count(String marks, String prefix) {
    return new File(marks).list((folder, name) -> name.startsWith(prefix)).length;
  }

  private static void await(BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(5);
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() > deadline) {
        throw new IllegalStateException("the expected event did not happen");
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
  }

  /** The number of the RDD or shuffle that wrote the newest such file. */
  private static int latest(String marks, String pattern) {
    File newest = Collections.max(stored(marks, pattern), Comparator.comparing(File::lastModified));
    return Integer.parseInt(newest.getName().split("_")[1]);
  }

  private static List<File> stored(String marks, String pattern) {
    List<File> found = new ArrayList<>();
    collect(new File(new File(marks).getParent(), "local"), pattern, found);
    return found;
  }

  /** Files.walk would fail on a file that Spark removes meanwhile. */
  private static void collect(File file, String pattern, List<File> found) {
    File[] children = file.listFiles();
    if (children != null) {
      for (File child : children) {
        collect(child, pattern, found);
      }
    } else if (file.getName().matches(pattern)) {
      found.add(file);
    }
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
