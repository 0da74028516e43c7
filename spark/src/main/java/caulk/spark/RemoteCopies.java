package caulk.spark;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.BlockManagerMessages.BlockLocationsAndStatus;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.util.TaskCompletionListener;
import scala.Option;
import scala.collection.Iterable;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/**
 * Other executors' copies of a block, one by one and the nearest first. Spark's own remote read
 * will not do, as it takes any one copy and cannot be asked for the next.
 */
final class RemoteCopies {
  private static final String FETCH_TO_MEMORY = "spark.network.maxRemoteBlockSizeFetchToMem";

  // These take or give a Seq, which is another class in each Scala.
  private static volatile Method locations;
  private static volatile Method sortLocations;

  private final BlockManager blocks;
  private final RDDBlockId block;
  private final ClassTag<InternalRow> tag;
  private final TaskContext task;
  private final Set<BlockManagerId> tried = new HashSet<>();
  private long listedBytes;

  RemoteCopies(BlockManager blocks, RDDBlockId block, ClassTag<InternalRow> tag, TaskContext task) {
    this.blocks = blocks;
    this.block = block;
    this.tag = tag;
    this.task = task;
    tried.add(blocks.blockManagerId());
  }

  static void resolveSeqMethods() throws NoSuchMethodException {
    if (sortLocations == null) {
      locations = BlockLocationsAndStatus.class.getMethod("locations");
      sortLocations = BlockManager.class.getMethod("sortLocations", locations.getReturnType());
    }
  }

  /** The nearest holder not yet given, or null. It asks anew each time, since blocks migrate. */
  BlockManagerId nextHolder() throws ReflectiveOperationException {
    Option<BlockLocationsAndStatus> found =
        blocks.master().getLocationsAndStatus(block, blocks.blockManagerId().host());
    if (found.isEmpty()) {
      return null;
    }
    listedBytes = Math.max(found.get().status().diskSize(), found.get().status().memSize());
    resolveSeqMethods();
    Iterable<?> holders = (Iterable<?>) sortLocations.invoke(blocks, locations.invoke(found.get()));
    for (Iterator<?> each = holders.iterator(); each.hasNext(); ) {
      BlockManagerId holder = (BlockManagerId) each.next();
      if (tried.add(holder)) {
        return holder;
      }
    }
    return null;
  }

  Copy fetch(BlockManagerId holder) throws IOException {
    boolean large = listedBytes > blocks.conf().getSizeAsBytes(FETCH_TO_MEMORY, "200m");
    DownloadFileManager files = large ? new TaskFiles() : null;
    ManagedBuffer buffer =
        blocks
            .blockTransferService()
            .fetchBlockSync(holder.host(), holder.port(), holder.executorId(), block.name(), files);
    // A shuffle service answers so for a file that it no longer has.
    if (listedBytes > 0 && buffer.size() == 0) {
      throw new IOException(holder + " sent no bytes for " + block);
    }
    return new Fetched(holder.executorId(), buffer);
  }

  /** Spark deletes a download at any garbage collection. These stay until the task ends. */
  private final class TaskFiles implements DownloadFileManager {
    @Override
    public DownloadFile createTempFile(TransportConf conf) {
      DownloadFile file = blocks.remoteBlockTempFileManager().createTempFile(conf);
      task.addTaskCompletionListener((TaskCompletionListener) ended -> file.delete());
      return file;
    }

    @Override
    public boolean registerTempFileToClean(DownloadFile file) {
      return !task.isCompleted();
    }
  }

  private final class Fetched implements Copy {
    private final String holder;
    private final ManagedBuffer buffer;

    Fetched(String holder, ManagedBuffer buffer) {
      this.holder = holder;
      this.buffer = buffer;
    }

    @Override
    public String holder() {
      return holder;
    }

    @Override
    public long sizeBytes() {
      return buffer.size();
    }

    @Override
    public boolean isDeserialized() {
      return false;
    }

    @Override
    public InputStream bytes() throws IOException {
      return buffer.createInputStream();
    }

    @Override
    public Iterator<InternalRow> rows() throws IOException {
      return RowDecoder.decode(block, bytes(), tag);
    }
  }
}
