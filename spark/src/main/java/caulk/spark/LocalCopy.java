package caulk.spark;

import java.io.InputStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.BlockInfo;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import scala.Option;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/**
 * This executor's copy, pinned by the read lock of an ordinary read that has not begun.
 *
 * <p>Further passes go straight to the stores. A second call of the block manager could hang: when
 * it finds a file missing it removes the block, and so waits for the first call's lock.
 */
@SuppressWarnings("unchecked")
final class LocalCopy implements Copy {
  private final BlockManager blocks;
  private final RDDBlockId block;
  private final BlockResult read;
  private final BlockInfo info;

  private LocalCopy(BlockManager blocks, RDDBlockId block, BlockResult read) {
    this.blocks = blocks;
    this.block = block;
    this.read = read;
    info = blocks.blockInfoManager().get(block).get();
  }

  /** Null if there is none. The pin lasts until {@link #unpin}, or the end of {@link #scan}. */
  static LocalCopy pin(BlockManager blocks, RDDBlockId block) {
    Option<BlockResult> read = blocks.getLocalValues(block);
    return read.isEmpty() ? null : new LocalCopy(blocks, block, read.get());
  }

  Iterator<InternalRow> scan() {
    return (Iterator<InternalRow>) (Iterator<?>) read.data();
  }

  void unpin(TaskContext task) {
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
    return read.bytes();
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
    ClassTag<InternalRow> tag = (ClassTag<InternalRow>) info.classTag();
    return blocks.serializerManager().dataDeserializeStream(block, bytes(), tag);
  }
}
