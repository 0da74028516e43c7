package caulk.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.errors.SparkCoreErrors;
import org.apache.spark.executor.InputMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.util.CompletionIterator;
import scala.collection.Iterator;

/**
 * One task's scan of one partition. For each copy, the local one first:
 *
 * <ol>
 *   <li>Pin it.
 *   <li>Fingerprint all of it. A checksum folded in as rows pass would come too late: a limit never
 *       reaches the end, and a task may have had side effects by then.
 *   <li>Claim that fingerprint. If it is the sealed one, give the rows of the pinned copy.
 *   <li>Otherwise refuse the copy, and evict it if it is local.
 * </ol>
 *
 * <p>A lazy checkpoint with no copy is computed by Spark, and then scanned in the same way.
 */
final class PartitionScan {
  private final BlockManager blocks = SparkEnv.get().blockManager();
  private final ExecutorSeals seals = ExecutorSeals.current();
  private final SealedRdd rdd;
  private final Partition split;
  private final TaskContext task;
  private final RDDBlockId block;
  private final List<Exception> failures = new ArrayList<>();
  private boolean refused;

  /** The copy at hand could not be read, which says nothing of the others. */
  private static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;
  }

  PartitionScan(SealedRdd rdd, Partition split, TaskContext task) {
    this.rdd = rdd;
    this.split = split;
    this.task = task;
    block = new RDDBlockId(rdd.checkpoint.id(), split.index());
  }

  Iterator<InternalRow> open() throws Exception {
    Iterator<InternalRow> rows = anyCopy();
    if (rows == null && !refused && !rdd.checkpoint.isCheckpointed()) {
      store();
      rows = anyCopy();
    }
    if (rows == null) {
      throw lost();
    }
    return rows;
  }

  private Iterator<InternalRow> anyCopy() throws Exception {
    Iterator<InternalRow> rows = localCopy();
    return rows != null ? rows : remoteCopy();
  }

  private Iterator<InternalRow> localCopy() throws Exception {
    LocalCopy copy = null;
    Iterator<InternalRow> rows = null;
    try {
      copy = reading(() -> LocalCopy.pin(blocks, block, task));
      if (copy == null) {
        return null;
      }
      LocalCopy pinned = copy;
      if (copy.passes(() -> isSealed(pinned))) {
        rows = reading(copy::scan);
        return metered(rows, copy);
      }
    } catch (Unreadable unreadable) {
      return null; // It is not evicted, as the failure may pass.
    } finally {
      if (copy != null && rows == null) {
        copy.unpin();
      }
    }
    refuse(copy);
    seals.evict(copy::remove);
    return null;
  }

  private Iterator<InternalRow> remoteCopy() throws Exception {
    RemoteCopies copies = new RemoteCopies(blocks, block, rdd.elementClassTag(), task);
    while (true) {
      BlockManagerId holder = copies.nextHolder();
      if (holder == null) {
        return null;
      }
      try {
        Copy copy = reading(() -> copies.fetch(holder));
        if (isSealed(copy)) {
          return metered(reading(copy::rows), copy);
        }
        refuse(copy);
      } catch (Unreadable expected) {
        // The next holder may do.
      }
    }
  }

  private boolean isSealed(Copy copy) throws Exception {
    if (rdd.byRows && copy.isDeserialized()) {
      return seals.claim(block, new Seal(rowsOf(copy), Fingerprint.NONE));
    }
    Fingerprint bytes = reading(() -> Fingerprint.ofBytes(copy.bytes(), task));
    if (!rdd.byRows) {
      return seals.claim(block, new Seal(bytes, Fingerprint.NONE));
    }
    if (seals.holdSealedRows(block, bytes)) {
      return true;
    }
    seals.noteDecode();
    return seals.claim(block, new Seal(rowsOf(copy), bytes));
  }

  private Fingerprint rowsOf(Copy copy) throws Exception {
    return reading(() -> Fingerprint.ofRows(copy.rows(), rdd.schema, task));
  }

  private void refuse(Copy copy) throws Exception {
    refused = true;
    seals.noteRefusal(block, copy.holder());
  }

  /** Tells a bad copy from a killed task. Damaged bytes can make a decoder throw anything. */
  private <T> T reading(Callable<T> step) throws Unreadable, InterruptedException {
    try {
      return step.call();
    } catch (InterruptedException interrupted) {
      throw interrupted;
    } catch (Exception failure) {
      task.killTaskIfInterrupted();
      SealPlugin.LOG.warn("Could not read a copy of {}", block, failure);
      failures.add(failure);
      throw new Unreadable();
    }
  }

  /** Has Spark compute and store the partition, and lets go of the read that it then begins. */
  private void store() {
    Iterator<?> rows = rdd.checkpoint.iterator(split, task);
    if (rows instanceof InterruptibleIterator) {
      Iterator<?> stored = ((InterruptibleIterator<?>) rows).delegate();
      if (stored instanceof CompletionIterator) {
        ((CompletionIterator<?, ?>) stored).completion();
        return;
      }
    }
    while (rows.hasNext()) {
      rows.next();
    }
  }

  /** Delta retries its MERGE on Spark's own error, anywhere in the chain of causes. */
  private Exception lost() throws Exception {
    Exception notFound = (Exception) SparkCoreErrors.checkpointRDDBlockIdNotFoundError(block);
    failures.forEach(notFound::addSuppressed);
    // The driver is asked, since Spark shows only a task's last attempt, which finds nothing left.
    if (!seals.wasRefused(block)) {
      return notFound;
    }
    return new SparkException(
        "caulk: the sealed copy of "
            + block
            + " is gone, and what was found in its place is damaged or different."
            + " Checkpoint the data again. "
            + notFound.getMessage(),
        notFound);
  }

  /** Counts and can be killed, as Spark's own read of a block. */
  private Iterator<InternalRow> metered(Iterator<InternalRow> rows, Copy copy) {
    InputMetrics metrics = task.taskMetrics().inputMetrics();
    metrics.incBytesRead(copy.sizeBytes());
    return new InterruptibleIterator<InternalRow>(task, rows) {
      @Override
      public InternalRow next() {
        metrics.incRecordsRead(1);
        return rows.next();
      }
    };
  }
}
