package caulk.spark;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import scala.collection.Iterator;

/** The length of a whole copy, in rows or bytes, and its XXH64, each piece seeding the next. */
final class Fingerprint {
  static final Fingerprint NONE = new Fingerprint(-1, 0);

  private static final int CHUNK_BYTES = 64 << 10;
  private static final int ROWS_BETWEEN_CHECKS = 1024;

  final long length;
  final long hash;

  Fingerprint(long length, long hash) {
    this.length = length;
    this.hash = hash;
  }

  /** Reads the stream to its end, and closes it. */
  static Fingerprint ofBytes(InputStream bytes, TaskContext task) throws IOException {
    long length = 0;
    long hash = 0;
    byte[] chunk = new byte[CHUNK_BYTES];
    try (InputStream in = bytes) {
      int filled;
      do {
        task.killTaskIfInterrupted();
        filled = fill(chunk, in);
        hash = XXH64.hashUnsafeBytes(chunk, Platform.BYTE_ARRAY_OFFSET, filled, hash);
        length += filled;
      } while (filled == chunk.length);
    }
    return new Fingerprint(length, hash);
  }

  /** Chunks must not depend on how much a stream gives at once. */
  private static int fill(byte[] chunk, InputStream in) throws IOException {
    int filled = 0;
    while (filled < chunk.length) {
      int count = in.read(chunk, filled, chunk.length - filled);
      if (count < 0) {
        break;
      }
      filled += count;
    }
    return filled;
  }

  static Fingerprint ofRows(Iterator<InternalRow> rows, StructType schema, TaskContext task) {
    long count = 0;
    long hash = 0;
    UnsafeProjection toUnsafe = null;
    for (; rows.hasNext(); count++) {
      if (count % ROWS_BETWEEN_CHECKS == 0) {
        task.killTaskIfInterrupted();
      }
      InternalRow next = rows.next();
      if (toUnsafe == null && !(next instanceof UnsafeRow)) {
        toUnsafe = UnsafeProjection.create(schema);
      }
      UnsafeRow row = next instanceof UnsafeRow ? (UnsafeRow) next : toUnsafe.apply(next);
      hash =
          XXH64.hashUnsafeBytes(
              row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes(), hash);
    }
    return new Fingerprint(count, hash);
  }

  boolean isNone() {
    return length < 0;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Fingerprint
        && ((Fingerprint) other).length == length
        && ((Fingerprint) other).hash == hash;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(hash);
  }
}
