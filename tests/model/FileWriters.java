import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.encryption.EncryptionKeyMetadata;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** Writes data and delete files with Iceberg's writers, and enters them in the ledger. */
final class FileWriters {
  /** Where a file is filed. */
  record Place(PartitionSpec spec, StructLike partition) {}

  private final World world;
  private int written;

  FileWriters(World world) {
    this.world = world;
  }

  /** Every partition field derives from the column {@code part}. */
  Place place(PartitionSpec spec, int part) {
    Schema schema = world.table().schema();
    PartitionKey key = new PartitionKey(spec, schema);
    key.partition(record(schema, new Ledger.Row(0, 0, part)));
    return new Place(spec, key);
  }

  Place placeOf(DataFile file) {
    return new Place(world.table().specs().get(file.specId()), file.partition());
  }

  DataFile data(List<Ledger.Row> rows) throws IOException {
    Place place = place(world.table().spec(), rows.get(0).part());
    var writer = factory().build().newDataWriter(next("data"), place.spec(), place.partition());
    try (writer) {
      rows.forEach(row -> writer.write(record(world.table().schema(), row)));
    }
    DataFile file = writer.toDataFile();
    world.ledger.data.put(file.location(), rows);
    return file;
  }

  DeleteFile equalityDeletes(List<Ledger.Row> rows, Place place, String... columns)
      throws IOException {
    Schema schema = world.table().schema().select(columns);
    var writer =
        factory()
            .equalityDeleteRowSchema(schema)
            .equalityFieldIds(
                schema.columns().stream().mapToInt(Types.NestedField::fieldId).toArray())
            .build()
            .newEqualityDeleteWriter(next("eq"), place.spec(), place.partition());
    try (writer) {
      rows.forEach(row -> writer.write(record(schema, row)));
    }
    DeleteFile file = writer.toDeleteFile();
    world.ledger.deletedKeys.put(
        file.location(), rows.stream().map(Ledger.Row::key).collect(Collectors.toSet()));
    return file;
  }

  /** A vector for each data file in format 3, and else one position delete file for them all. */
  List<DeleteFile> positionDeletes(SortedMap<String, Collection<Long>> uidsByFile, Place place)
      throws IOException {
    if (world.version() >= 3) {
      if (world.sharesPuffinFiles) {
        return vectors(uidsByFile, place);
      }
      List<DeleteFile> vectors = new ArrayList<>();
      for (var file : uidsByFile.entrySet()) {
        vectors.addAll(vectors(Map.ofEntries(file), place));
      }
      return vectors;
    }
    var writer =
        factory().build().newPositionDeleteWriter(next("pos"), place.spec(), place.partition());
    try (writer) {
      for (var file : uidsByFile.entrySet()) {
        for (long position : positions(file)) {
          writer.write(PositionDelete.<Record>create().set(file.getKey(), position));
        }
      }
    }
    return List.of(writer.toDeleteFile());
  }

  private List<DeleteFile> vectors(Map<String, Collection<Long>> uidsByFile, Place place)
      throws IOException {
    OutputFileFactory outputs =
        OutputFileFactory.builderFor(world.table(), 0, 0)
            .format(FileFormat.PUFFIN)
            .ioSupplier(() -> world.disk.real)
            .operationId(String.format("%02d-dv", ++written))
            .build();
    var writer = new BaseDVFileWriter(outputs, path -> null);
    try (writer) {
      for (var file : uidsByFile.entrySet()) {
        for (long position : positions(file)) {
          writer.delete(file.getKey(), position, place.spec(), place.partition());
        }
      }
    }
    return writer.result().deleteFiles();
  }

  private List<Integer> positions(Map.Entry<String, Collection<Long>> file) {
    List<Long> inOrder = Ledger.uids(world.ledger.data.get(file.getKey()));
    return file.getValue().stream().map(inOrder::indexOf).sorted().toList();
  }

  private GenericFileWriterFactory.Builder factory() {
    return new GenericFileWriterFactory.Builder(world.table())
        .dataFileFormat(world.format)
        .deleteFileFormat(world.format);
  }

  private EncryptedOutputFile next(String kind) {
    String name = world.format.addExtension(String.format("%02d-%s", ++written, kind));
    return EncryptedFiles.encryptedOutput(
        world.disk.real.newOutputFile(world.catalog.location + "/data/" + name),
        EncryptionKeyMetadata.empty());
  }

  private static Record record(Schema schema, Ledger.Row row) {
    Record record = GenericRecord.create(schema);
    for (Types.NestedField column : schema.columns()) {
      record.setField(
          column.name(),
          switch (column.name()) {
            case "uid" -> row.uid();
            case "key" -> row.key();
            case "part" -> row.part();
            default -> row.uid() % 3 == 0 ? null : "text " + row.uid();
          });
    }
    return record;
  }
}
