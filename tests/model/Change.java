import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;

/** One commit by Iceberg Java, and what its writer means by it. */
final class Change {
  final String branch;
  final List<DataFile> data = new ArrayList<>();
  final List<DeleteFile> deletes = new ArrayList<>();
  final List<DeleteFile> replacedVectors = new ArrayList<>();
  final Set<Long> addedRows = new TreeSet<>();
  final Set<Long> removedRows = new TreeSet<>();
  private final World world;

  Change(World world, String branch) {
    this.world = world;
    this.branch = branch;
  }

  /** Commits the files, as an append or a row delta. */
  boolean land(String group, String kind) {
    return land(group, kind, "", this::addFiles);
  }

  /** Gives false if Java refused, as it may only on a damaged table. */
  boolean land(String group, String kind, String detail, Function<Table, SnapshotUpdate<?>> build) {
    Set<Long> meant =
        world.table().snapshot(branch) == null ? new TreeSet<>() : world.meant(branch);
    String pointer = world.catalog.pointer();
    try {
      SnapshotUpdate<?> update = build.apply(world.realTable());
      if (!branch.equals("main")) {
        update.toBranch(branch);
      }
      update.commit();
    } catch (RuntimeException e) {
      if (world.faults.isEmpty() || !pointer.equals(world.catalog.pointer())) {
        throw e;
      }
      world.journal.step("refused", kind, e.toString());
      return false;
    }
    meant.removeAll(removedRows);
    meant.addAll(addedRows);
    world.ledger.mean(world.table().snapshot(branch).snapshotId(), meant);
    world.journal.step(group, kind, describe() + detail);
    return true;
  }

  private SnapshotUpdate<?> addFiles(Table table) {
    if (deletes.isEmpty()) {
      boolean fast = world.fragile.contains(branch) || world.dice.percent(60);
      AppendFiles append = fast ? table.newFastAppend() : table.newAppend();
      data.forEach(append::appendFile);
      return append;
    }
    Snapshot head = table.snapshot(branch);
    RowDelta delta = table.newRowDelta().validateFromSnapshot(head.snapshotId());
    data.forEach(delta::addRows);
    deletes.forEach(delta::addDeletes);
    replacedVectors.forEach(delta::removeDeletes);
    return delta;
  }

  private String describe() {
    StringBuilder text = new StringBuilder("on " + branch);
    for (DataFile file : data) {
      text.append(describe(file)).append(Ledger.uids(world.ledger.data.get(file.location())));
    }
    deletes.forEach(file -> text.append(describe(file)));
    return removedRows.isEmpty() ? text.toString() : text + ", deleting rows " + removedRows;
  }

  private String describe(ContentFile<?> file) {
    String path = world.table().specs().get(file.specId()).partitionToPath(file.partition());
    return " +" + Disk.name(file.location()) + "(" + path + ")";
  }
}
