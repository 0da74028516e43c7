package caulk.spark;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.collection.Iterator;

/** One copy of a partition, pinned so that the copy which is judged is the copy which is read. */
interface Copy {
  /** The id of the executor that stores it. */
  String holder();

  long sizeBytes();

  /** Whether it is held as objects, so that {@link #rows} costs little and {@link #bytes} much. */
  boolean isDeserialized();

  /** A new pass over its serialized form, decrypted but still compressed. */
  InputStream bytes() throws IOException;

  /** A new pass over its rows. */
  Iterator<InternalRow> rows() throws IOException;
}
