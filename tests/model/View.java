import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Snapshot;

/**
 * One snapshot, as read.
 *
 * @param manifests the live entries of each manifest, in the list's order
 * @param scans what Java read from each live data entry; empty if it refused
 * @param rows what Java read or, if it refused, {@code listedRows}
 * @param listedRows what the entries give by the spec's rules, whatever statistics say
 * @param hidesEntries whether Java skips a manifest that has entries, as the list calls it empty
 * @param refusal why Java cannot read the snapshot, or null
 */
record View(
    Snapshot snapshot,
    Map<String, List<ContentFile<?>>> manifests,
    List<Scan> scans,
    Rows rows,
    Rows listedRows,
    boolean hidesEntries,
    String refusal) {
  record Scan(DataFile file, List<DeleteFile> deletes, List<Long> uids) {}

  long id() {
    return snapshot.snapshotId();
  }

  List<ContentFile<?>> entries() {
    return manifests.values().stream().flatMap(List::stream).toList();
  }

  /** The sum of the data entries' record counts. */
  long recordedRows() {
    return entries().stream()
        .filter(file -> file.content() == FileContent.DATA)
        .mapToLong(ContentFile::recordCount)
        .sum();
  }

  /** Every file that the snapshot needs. */
  Set<String> locations() {
    Set<String> found = new TreeSet<>(manifests.keySet());
    found.add(snapshot.manifestListLocation());
    entries().forEach(file -> found.add(file.location()));
    return found;
  }
}
