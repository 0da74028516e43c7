import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericDeleteFilter;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;

/** Reads snapshots with Iceberg's planner, file readers and delete filter. */
final class TableReader {
  private final ListedRows listedRows;

  // No data file, delete file or manifest changes unless its length does.
  private final Map<List<Object>, List<Long>> scanned = new HashMap<>();
  private final Map<List<Object>, List<ContentFile<?>>> listed = new HashMap<>();

  TableReader(ListedRows listedRows) {
    this.listedRows = listedRows;
  }

  /** Throws if the list or a manifest cannot be read. */
  View read(Table table, Snapshot snapshot) {
    Map<String, List<ContentFile<?>>> manifests = manifests(table, snapshot);
    Rows listedOnly = listedRows.of(table, manifests.values().stream().flatMap(List::stream));
    boolean hides =
        snapshot.allManifests(table.io()).stream()
            .filter(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles())
            .anyMatch(manifest -> !manifests.get(manifest.path()).isEmpty());
    List<View.Scan> scans = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
      for (FileScanTask task : tasks) {
        scans.add(new View.Scan(task.file(), task.deletes(), scan(table, task)));
      }
    } catch (IOException | RuntimeException e) {
      return new View(snapshot, manifests, List.of(), listedOnly, listedOnly, hides, e.toString());
    }
    scans.sort(
        Comparator.comparing((View.Scan scan) -> scan.file().location())
            .thenComparing(scan -> scan.file().dataSequenceNumber())
            .thenComparing(scan -> scan.file().partition().toString())
            .thenComparing(scan -> scan.file().recordCount()));
    Rows rows = Rows.of(scans.stream().flatMap(scan -> scan.uids().stream()).toList());
    return new View(snapshot, manifests, scans, rows, listedOnly, hides, null);
  }

  Map<String, List<ContentFile<?>>> manifests(Table table, Snapshot snapshot) {
    Map<String, List<ContentFile<?>>> manifests = new LinkedHashMap<>();
    for (ManifestFile manifest : snapshot.allManifests(table.io())) {
      long length = table.io().newInputFile(manifest.path()).getLength();
      List<Object> key =
          List.of(manifest.path(), length, manifest.sequenceNumber(), manifest.partitionSpecId());
      manifests
          .computeIfAbsent(manifest.path(), unused -> new ArrayList<>())
          .addAll(listed.computeIfAbsent(key, unused -> entries(table, manifest)));
    }
    return manifests;
  }

  private static List<ContentFile<?>> entries(Table table, ManifestFile manifest) {
    List<ContentFile<?>> entries = new ArrayList<>();
    try (ManifestReader<? extends ContentFile<?>> reader =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), table.specs())
            : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
      reader.forEach(entries::add);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }

  private List<Long> scan(Table table, FileScanTask task) throws IOException {
    List<Object> key = new ArrayList<>(identity(table, task.file()));
    for (DeleteFile delete : task.deletes()) {
      key.addAll(identity(table, delete));
      key.add(delete.contentOffset());
      key.add(delete.contentSizeInBytes());
      key.add(delete.equalityFieldIds());
    }
    if (!scanned.containsKey(key)) {
      Schema schema = table.schema();
      var deletes = new GenericDeleteFilter(table.io(), task, schema, schema.select("uid"));
      List<Long> uids = new ArrayList<>();
      try (CloseableIterable<Record> records =
          FormatModelRegistry.<Record, Object>readBuilder(
                  task.file().format(), Record.class, table.io().newInputFile(task.file()))
              .project(deletes.requiredSchema())
              .split(task.start(), task.length())
              .build()) {
        deletes.filter(records).forEach(record -> uids.add((Long) record.getField("uid")));
      }
      scanned.put(key, uids);
    }
    return scanned.get(key);
  }

  private static List<Object> identity(Table table, ContentFile<?> file) {
    long length = table.io().newInputFile(file.location()).getLength();
    return List.of(file.location(), length, file.fileSizeInBytes(), file.recordCount());
  }
}
