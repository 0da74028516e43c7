import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * Applies deletes to the ledger's rows by the spec's scopes. Unlike Java it prunes nothing by
 * statistics, and takes the union of a file's vectors where there are several.
 */
final class ListedRows {
  private final Ledger ledger;
  private final Disk disk;
  private final Map<String, PositionDeleteIndex> positions = new HashMap<>();

  ListedRows(Ledger ledger, Disk disk) {
    this.ledger = ledger;
    this.disk = disk;
  }

  Rows of(Table table, Stream<ContentFile<?>> live) {
    List<ContentFile<?>> data = new ArrayList<>();
    List<DeleteFile> deletes = new ArrayList<>();
    live.forEach(
        file -> {
          if (file.content() == FileContent.DATA) {
            data.add(file);
          } else {
            deletes.add((DeleteFile) file);
          }
        });
    List<Long> uids = new ArrayList<>();
    for (ContentFile<?> file : data) {
      List<DeleteFile> inScope = new ArrayList<>(deletes);
      inScope.removeIf(delete -> !reaches(table, delete, file));
      if (inScope.stream().anyMatch(ContentFileUtil::isDV)) {
        inScope.removeIf(
            delete ->
                delete.content() == FileContent.POSITION_DELETES && !ContentFileUtil.isDV(delete));
      }
      for (Ledger.Row row : ledger.data.get(file.location())) {
        if (inScope.stream().noneMatch(delete -> names(delete, file.location(), row))) {
          uids.add(row.uid());
        }
      }
    }
    return Rows.of(uids);
  }

  /** Whether the delete file's content names this row of this data file, whatever its scope. */
  boolean names(DeleteFile delete, String dataFile, Ledger.Row row) {
    if (delete.content() == FileContent.EQUALITY_DELETES) {
      return ledger.deletedKeys.get(delete.location()).contains(row.key());
    }
    if (delete.format() == FileFormat.PUFFIN && !dataFile.equals(delete.referencedDataFile())) {
      return false;
    }
    return positions
        .computeIfAbsent(
            delete.location() + delete.contentOffset() + dataFile,
            unused ->
                new BaseDeleteLoader(file -> disk.whole.newInputFile(file.location()))
                    .loadPositionDeletes(List.of(delete), dataFile))
        .isDeleted(ledger.data.get(dataFile).indexOf(row));
  }

  private static boolean reaches(Table table, DeleteFile delete, ContentFile<?> data) {
    boolean samePartition =
        delete.specId() == data.specId()
            && delete.partition().toString().equals(data.partition().toString());
    if (delete.content() == FileContent.EQUALITY_DELETES) {
      return delete.dataSequenceNumber() > data.dataSequenceNumber()
          && (samePartition || table.specs().get(delete.specId()).isUnpartitioned());
    }
    String target = ContentFileUtil.referencedDataFileLocation(delete);
    return delete.dataSequenceNumber() >= data.dataSequenceNumber()
        && (target == null ? samePartition : target.equals(data.location()));
  }
}
