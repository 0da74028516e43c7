import java.io.IOException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/** Has Iceberg's Java library copy each manifest of a table to the same name plus ".avro". */
public class RewriteManifests {
  public static void main(String[] args) throws IOException {
    LocalFiles io = new LocalFiles();
    TableMetadata table = TableMetadataParser.read(io, args[0]);
    for (ManifestFile manifest : table.currentSnapshot().dataManifests(io)) {
      var output = io.newOutputFile(manifest.path() + ".avro");
      io.deleteFile(output);
      try (var reader = ManifestFiles.read(manifest, io, table.specsById());
          var writer = ManifestFiles.write(2, table.spec(), output, manifest.snapshotId())) {
        for (DataFile file : reader) {
          writer.add(file);
        }
      }
    }
  }
}
