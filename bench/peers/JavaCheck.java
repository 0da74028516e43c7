import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.shaded.org.apache.parquet.ParquetReadOptions;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.LocalInputFile;

/**
 * Checks a table with Iceberg's manifest reader and footer metrics, on all cores. Prints the path
 * of each wrong entry, then the number of entries.
 */
public class JavaCheck {
  // By default these are built for each file, from a new Hadoop configuration.
  private static final ParquetReadOptions OPTIONS = ParquetReadOptions.builder().build();
  private static final LocalFiles IO = new LocalFiles();
  private static final LongAdder CHECKED = new LongAdder();

  public static void main(String[] args) {
    TableMetadata table = TableMetadataParser.read(IO, args[0]);
    List<ManifestFile> manifests = table.currentSnapshot().dataManifests(IO);
    manifests.parallelStream().forEach(manifest -> check(table, manifest));
    System.out.println(CHECKED.sum());
  }

  private static void check(TableMetadata table, ManifestFile manifest) {
    try (var reader = ManifestFiles.read(manifest, IO, table.specsById())) {
      for (DataFile file : reader) {
        if (!isRight(file)) {
          System.out.println(file.location());
        }
        CHECKED.increment();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isRight(DataFile file) throws IOException {
    var input = new LocalInputFile(Path.of(file.location()));
    try (var stream = input.newStream()) {
      var footer = ParquetFileReader.readFooter(input, OPTIONS, stream);
      Metrics metrics =
          ParquetUtil.footerMetrics(footer, Stream.empty(), MetricsConfig.getDefault());
      return input.getLength() == file.fileSizeInBytes()
          && metrics.recordCount() == file.recordCount()
          && metrics.columnSizes().equals(file.columnSizes())
          && metrics.valueCounts().equals(file.valueCounts())
          && metrics.nullValueCounts().equals(file.nullValueCounts())
          && agree(metrics.lowerBounds(), file.lowerBounds())
          && agree(metrics.upperBounds(), file.upperBounds())
          && ParquetUtil.getSplitOffsets(footer).equals(file.splitOffsets());
    }
  }

  /** Equality is cheaper than the containment that a real checker needs. */
  private static boolean agree(Map<Integer, ByteBuffer> actual, Map<Integer, ByteBuffer> recorded) {
    return actual.entrySet().stream().allMatch(e -> e.getValue().equals(recorded.get(e.getKey())));
  }
}
