import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Files;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.iceberg.types.Types;

/** Answers each line of JSON with what Iceberg Java makes of a table. See __init__.py. */
public final class JavaReader {
  private JavaReader() {}

  private static final class LocalFiles implements FileIO {
    @Override
    public InputFile newInputFile(String path) {
      return Files.localInput(path.replaceFirst("^file:(//)?", ""));
    }

    @Override
    public OutputFile newOutputFile(String path) {
      throw new UnsupportedOperationException(path);
    }

    @Override
    public void deleteFile(String path) {
      throw new UnsupportedOperationException(path);
    }
  }

  public static void main(String[] args) throws IOException {
    ObjectMapper json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Map<String, Object> answer;
      try {
        answer = Map.of("rows", answer(json.readTree(line)));
      } catch (IOException | RuntimeException | StackOverflowError e) {
        answer = Map.of("error", e.toString());
      }
      System.out.println(json.writeValueAsString(answer));
    }
  }

  private static List<String> answer(JsonNode request) throws IOException {
    FileIO io = new LocalFiles();
    TableMetadata metadata = TableMetadataParser.read(io, request.get("location").asText());
    Table table = new BaseTable(new StaticTableOperations(metadata, io), "t", report -> {});
    Expression filter = filter(request.get("where"));
    switch (request.get("task").asText()) {
      case "plan" -> drain(table.newScan().filter(filter).planTasks());
      case "use" -> use(table, metadata);
      default -> {
        List<String> rows = new ArrayList<>();
        for (Record row : drain(IcebergGenerics.read(table).where(filter).build())) {
          rows.add(row.toString());
        }
        return rows;
      }
    }
    return List.of();
  }

  private static Expression filter(JsonNode where) {
    if (where.isNull()) {
      return Expressions.alwaysTrue();
    }
    String column = where.get(0).asText();
    JsonNode value = where.get(1);
    if (value.isNull()) {
      return Expressions.isNull(column);
    }
    return Expressions.equal(column, value.isNumber() ? (Object) value.asLong() : value.asText());
  }

  /** What engines do besides scanning the current snapshot, short of writing a file. */
  private static void use(Table table, TableMetadata metadata) throws IOException {
    table.updateSchema().addColumn("added", Types.LongType.get()).apply();
    TableMetadata.buildFrom(metadata).setProperties(Map.of("touched", "yes")).build();
    Partitioning.partitionType(table);
    table.sortOrder().fields();
    int nextId = metadata.lastAssignedPartitionId() + 1;
    if (Partitioning.partitionType(table).field(nextId) != null) {
      throw new IllegalStateException("the next partition field gets the id " + nextId + " again");
    }
    for (Snapshot snapshot : table.snapshots()) {
      drain(table.newScan().useSnapshot(snapshot.snapshotId()).planFiles());
    }
    for (StatisticsFile file : table.statisticsFiles()) {
      try (PuffinReader reader =
          Puffin.read(table.io().newInputFile(file.path()))
              .withFileSize(file.fileSizeInBytes())
              .withFooterSize(file.fileFooterSizeInBytes())
              .build()) {
        reader.fileMetadata();
      }
    }
    if (!table.partitionStatisticsFiles().isEmpty()) {
      long id = table.partitionStatisticsFiles().get(0).snapshotId();
      drain(table.newPartitionStatisticsScan().useSnapshot(id).scan());
    }
  }

  private static <T> List<T> drain(CloseableIterable<T> items) throws IOException {
    try (items) {
      List<T> all = new ArrayList<>();
      items.forEach(all::add);
      return all;
    }
  }
}
