package caulk.spark;

import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import scala.collection.Iterator;

/**
 * A local checkpoint's sealed rows. It depends on the checkpoint one to one, so tasks still run
 * near their blocks, and a lazy checkpoint still has its lineage cut by the first job.
 */
final class SealedRdd extends RDD<InternalRow> {
  private static final long serialVersionUID = 1;

  final RDD<InternalRow> checkpoint;
  final StructType schema;

  /** Whether rows are fingerprinted rather than bytes, which a deserialized level does not keep. */
  final boolean byRows;

  SealedRdd(RDD<InternalRow> checkpoint, StructType schema, boolean byRows) {
    super(checkpoint, checkpoint.elementClassTag());
    this.checkpoint = checkpoint;
    this.schema = schema;
    this.byRows = byRows;
    // EXPLAIN shows this name.
    setName(checkpoint.name() == null ? "sealed" : "sealed " + checkpoint.name());
  }

  @Override
  public Partition[] getPartitions() {
    return checkpoint.partitions();
  }

  @Override
  public Iterator<InternalRow> compute(Partition split, TaskContext task) {
    try {
      return new PartitionScan(this, split, task).open();
    } catch (Exception failure) {
      throw SealedRdd.<RuntimeException>undeclared(failure);
    }
  }

  /** Scala declares no exceptions, and Spark tells them apart by class, so none may be wrapped. */
  @SuppressWarnings("unchecked")
  private static <T extends Exception> T undeclared(Exception failure) throws T {
    throw (T) failure;
  }
}
