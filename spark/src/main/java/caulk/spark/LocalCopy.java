package caulk.spark;

import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.storage.BlockInfo;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.util.CompletionIterator;
import scala.Option;
import scala.collection.Iterator;

/**
 * This executor's copy, pinned by a read lock.
 *
 * <p>Once it is pinned, passes go straight to the stores. A second call of the block manager could
 * hang: when it finds a file missing it removes the block, and so waits for the first call's lock.
 */
@SuppressWarnings("unchecked")
final class LocalCopy implements Copy {
  /** Spark 4.3 has a seal of its own, which only its ordinary read heeds. */
  private static final boolean SPARK_SEALS =
      Arrays.stream(BlockInfo.class.getMethods())
          .anyMatch(method -> method.getName().equals("sealedChecksum"));

  /** The first row of each block whose objects in memory were found to be the sealed rows. */
  private static final Map<BlockInfo, WeakReference<InternalRow>> FOUND_SEALED =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final BlockManager blocks;
  private final RDDBlockId block;
  private final TaskContext task;
  private final BlockInfo info;

  /** Spark's ordinary read, not yet begun, if that is what holds the lock. */
  private final Iterator<?> ordinaryRead;

  private LocalCopy(
      BlockManager blocks, RDDBlockId block, TaskContext task, Iterator<?> ordinaryRead) {
    this.blocks = blocks;
    this.block = block;
    this.task = task;
    this.ordinaryRead = ordinaryRead;
    info = blocks.blockInfoManager().get(block).get();
  }

  /** Null if there is none. The pin lasts until {@link #unpin}, or the end of {@link #scan}. */
  static LocalCopy pin(BlockManager blocks, RDDBlockId block, TaskContext task) {
    Option<BlockInfo> known = blocks.blockInfoManager().get(block);
    if (SPARK_SEALS || known.isEmpty() || known.get().level().useMemory()) {
      // This also brings a spilled block back into memory.
      Option<BlockResult> read = blocks.getLocalValues(block);
      return read.isEmpty() ? null : new LocalCopy(blocks, block, task, read.get().data());
    }
    return blocks.getLocalBytes(block).isEmpty() ? null : new LocalCopy(blocks, block, task, null);
  }

  /**
   * Asks the judge, unless these very objects passed before. Rows in memory never change, and a
   * block that spilled and came back has new ones.
   */
  boolean passes(Callable<Boolean> judge) throws Exception {
    Iterator<InternalRow> held = isDeserialized() ? rows() : null;
    InternalRow first = held != null && held.hasNext() ? held.next() : null;
    if (!(first instanceof UnsafeRow)) {
      return judge.call();
    }
    WeakReference<InternalRow> known = FOUND_SEALED.get(info);
    if (known != null && known.get() == first) {
      return true;
    }
    boolean passes = judge.call();
    if (passes) {
      FOUND_SEALED.put(info, new WeakReference<>(first));
    }
    return passes;
  }

  Iterator<InternalRow> scan() {
    if (ordinaryRead != null) {
      return (Iterator<InternalRow>) ordinaryRead;
    }
    return new CompletionIterator<InternalRow, Iterator<InternalRow>>(rows()) {
      @Override
      public void completion() {
        unpin();
      }
    };
  }

  void unpin() {
    blocks.releaseLock(block, Option.apply(task));
  }

  /** Spares any other copy that has taken this one's place. */
  void remove() {
    if (blocks.blockInfoManager().get(block).contains(info)) {
      blocks.removeBlock(block, /* tellMaster= */ true);
    }
  }

  @Override
  public String holder() {
    return blocks.blockManagerId().executorId();
  }

  @Override
  public long sizeBytes() {
    return info.size();
  }

  @Override
  public boolean isDeserialized() {
    return info.level().deserialized() && blocks.memoryStore().contains(block);
  }

  @Override
  public InputStream bytes() {
    if (!blocks.memoryStore().contains(block)) {
      return blocks.diskStore().getBytes(block).toInputStream();
    }
    if (!info.level().deserialized()) {
      return blocks.memoryStore().getBytes(block).get().toInputStream(/* dispose= */ false);
    }
    // A lazy checkpoint's level was changed after its first query was planned.
    Iterator<Object> values = (Iterator<Object>) blocks.memoryStore().getValues(block).get();
    return blocks
        .serializerManager()
        .dataSerializeWithExplicitClassTag(block, values, info.classTag())
        .toInputStream(/* dispose= */ true);
  }

  @Override
  public Iterator<InternalRow> rows() {
    if (isDeserialized()) {
      return (Iterator<InternalRow>) blocks.memoryStore().getValues(block).get();
    }
    return RowDecoder.decode(block, bytes(), info.classTag());
  }
}
