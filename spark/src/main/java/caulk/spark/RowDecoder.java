package caulk.spark;

import java.io.IOException;
import java.io.InputStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.RDDBlockId;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/**
 * Decodes a block as Spark does, but through a buffer that takes no lock. Java's deserializer makes
 * several tiny reads for each row, and those locks cost more than the fingerprint does.
 */
final class RowDecoder {
  private static final int BUFFER_BYTES = 64 << 10;

  private RowDecoder() {}

  /** Closes {@code bytes} at their end. */
  @SuppressWarnings("unchecked")
  static Iterator<InternalRow> decode(RDDBlockId block, InputStream bytes, ClassTag<?> tag) {
    SerializerManager serializers = SparkEnv.get().serializerManager();
    InputStream plain = serializers.wrapForCompression(block, new Buffer(bytes));
    Iterator<?> rows =
        serializers
            .getSerializer(tag, /* autoPick= */ true)
            .newInstance()
            .deserializeStream(plain)
            .asIterator();
    return (Iterator<InternalRow>) rows;
  }

  private static final class Buffer extends InputStream {
    private final InputStream source;
    private final byte[] bytes = new byte[BUFFER_BYTES];
    private int position;
    private int end;

    Buffer(InputStream source) {
      this.source = source;
    }

    private boolean hasMore() throws IOException {
      while (position == end) {
        position = 0;
        end = source.read(bytes);
      }
      return position < end;
    }

    @Override
    public int read() throws IOException {
      return hasMore() ? bytes[position++] & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      if (length == 0) {
        return 0;
      }
      if (!hasMore()) {
        return -1;
      }
      int count = Math.min(length, end - position);
      System.arraycopy(bytes, position, target, offset, count);
      position += count;
      return count;
    }

    @Override
    public void close() throws IOException {
      source.close();
    }
  }
}
