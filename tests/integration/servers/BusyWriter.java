import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/**
 * Creates a table with Iceberg's Java library, then appends, merges manifests, compacts and expires
 * snapshots without pause. Arguments: TABLE LOCATION KEY=VALUE...
 *
 * <p>It answers each line of its input with one. After "damage" it has appended a file whose upper
 * bound is too low. After "stop" it gives the number of ids that it wrote, counting from 0.
 */
public class BusyWriter {
  static final int ROWS_PER_FILE = 5;
  static Table table;
  static long nextId = 0;

  public static void main(String[] args) throws Exception {
    Map<String, String> properties = new HashMap<>();
    for (int i = 2; i < args.length; i++) {
      String[] setting = args[i].split("=", 2);
      properties.put(setting[0], setting[1]);
    }
    Schema schema = new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));
    table =
        CatalogUtil.buildIcebergCatalog("lake", properties, new Configuration())
            .buildTable(TableIdentifier.parse(args[0]), schema)
            .withLocation(args[1])
            .withProperty("commit.manifest.min-count-to-merge", "3")
            .withProperty("commit.retry.num-retries", "1000")
            .withProperty("commit.retry.min-wait-ms", "1")
            .withProperty("commit.retry.max-wait-ms", "10")
            .withProperty("write.metadata.delete-after-commit.enabled", "true")
            .withProperty("write.metadata.previous-versions-max", "5")
            .create();

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (int round = 1; ; round++) {
      String command = input.ready() ? input.readLine() : "";
      if (command.equals("stop")) {
        break;
      }
      append(command.equals("damage"));
      if (!command.isEmpty()) {
        System.out.println("appended");
      }
      if (round % 10 == 0) {
        compact();
      }
      if (round % 10 == 5) {
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(3).commit();
      }
    }
    System.out.println(nextId);
    System.exit(0);
  }

  static void append(boolean damaged) throws Exception {
    List<Record> rows = new ArrayList<>();
    for (int i = 0; i < ROWS_PER_FILE; i++) {
      rows.add(GenericRecord.create(table.schema()).copy("id", nextId++));
    }
    DataFile file = write(rows);
    if (damaged) {
      var first = Map.of(1, Conversions.toByteBuffer(Types.LongType.get(), nextId - ROWS_PER_FILE));
      Metrics metrics =
          new Metrics(
              file.recordCount(),
              null,
              file.valueCounts(),
              file.nullValueCounts(),
              null,
              first,
              first);
      file = DataFiles.builder(table.spec()).copy(file).withMetrics(metrics).build();
    }
    table.newAppend().appendFile(file).commit();
  }

  /** Rewrites the small files as one. It finds their rows by id, as they are the newest. */
  static void compact() throws Exception {
    table.refresh();
    RewriteFiles rewrite =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    long count = 0;
    for (FileScanTask task : table.newScan().planFiles()) {
      if (task.file().recordCount() > ROWS_PER_FILE) {
        continue;
      }
      rewrite.deleteFile(task.file());
      count += ROWS_PER_FILE;
    }
    var newest = Expressions.greaterThanOrEqual("id", nextId - count);
    List<Record> rows = new ArrayList<>();
    try (var scan = IcebergGenerics.read(table).where(newest).build()) {
      scan.forEach(rows::add);
    }
    rewrite.addFile(write(rows)).commit();
  }

  static DataFile write(List<Record> rows) throws Exception {
    String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .build()
            .newDataWriter(
                EncryptedFiles.plainAsEncryptedOutput(table.io().newOutputFile(path)),
                table.spec(),
                null);
    try (writer) {
      rows.forEach(writer::write);
    }
    return writer.toDataFile();
  }
}
