import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;

/** A manifest or manifest list as plain Avro records, for forging. */
record AvroFile(Schema schema, Map<String, byte[]> header, List<GenericRecord> records) {
  static AvroFile read(String location) throws IOException {
    try (var stream =
        new DataFileStream<GenericRecord>(
            Files.newInputStream(Disk.path(location)), new GenericDatumReader<>())) {
      Map<String, byte[]> header = new LinkedHashMap<>();
      stream.getMetaKeys().stream()
          .filter(key -> !key.startsWith("avro."))
          .forEach(key -> header.put(key, stream.getMeta(key)));
      List<GenericRecord> records = new ArrayList<>();
      stream.forEach(records::add);
      return new AvroFile(stream.getSchema(), header, records);
    }
  }

  byte[] encode() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (var writer = new DataFileWriter<GenericRecord>(new GenericDatumWriter<>(schema))) {
      header.forEach(writer::setMeta);
      writer.setCodec(CodecFactory.deflateCodec(9)).create(schema, bytes);
      for (GenericRecord record : records) {
        writer.append(record);
      }
    }
    return bytes.toByteArray();
  }
}
