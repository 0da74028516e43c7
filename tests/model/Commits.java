import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.util.ContentFileUtil;

/** The commits of a writer that works as it should. */
final class Commits {
  static final int PARTS = 3;

  private final World world;
  private final Dice dice;
  private final FileWriters writers;

  Commits(World world, FileWriters writers) {
    this.world = world;
    this.writers = writers;
    dice = world.dice;
  }

  void any(String group, String branch) throws Exception {
    int free = world.fragile.contains(branch) ? 0 : 1;
    dice.runOne(
        Dice.odds(20, () -> land(append(branch), group, "append")),
        Dice.odds(20 * free, () -> land(upsert(branch, place -> place), group, "upsert")),
        Dice.odds(28 * free, () -> deletePositions(group, branch)),
        Dice.odds(12 * free, () -> compact(group, branch)),
        Dice.odds(10 * free, () -> copyOnWrite(group, branch)),
        Dice.odds(8 * free, () -> rewriteManifests(group, branch)));
  }

  /** Commits a change that takes data files out of the branch, if there are any to take. */
  void removeFiles(String branch) throws IOException {
    if (dice.percent(50)) {
      compact("commit", branch);
    } else {
      copyOnWrite("commit", branch);
    }
  }

  Change append(String branch) throws IOException {
    Change change = new Change(world, branch);
    for (int files = dice.between(1, 2); files > 0; files--) {
      int part = dice.between(0, PARTS - 1);
      List<Ledger.Row> rows = new ArrayList<>();
      for (int count = dice.between(2, 4); count > 0; count--) {
        rows.add(world.ledger.newRow(part));
      }
      add(change, rows);
    }
    return change;
  }

  /** Null if there is nothing to upsert. {@code filing} says where the delete is filed. */
  Change upsert(String branch, UnaryOperator<FileWriters.Place> filing) throws IOException {
    List<View.Scan> scans = scansWithRows(branch);
    if (world.version() < 2 || scans.isEmpty()) {
      return null;
    }
    View.Scan scan = dice.pick(scans);
    Set<Long> meant = world.meant(branch);
    List<Ledger.Row> old = new ArrayList<>();
    for (long uid : dice.some(meantRows(scan, branch), 2)) {
      Ledger.Row row = world.ledger.row(uid);
      if (meant.stream().filter(other -> world.ledger.row(other).key() == row.key()).count() > 1) {
        return null; // An unsafe repair brought back an older row with this key.
      }
      old.add(row);
    }
    int part = old.get(0).part();
    Change change = new Change(world, branch);
    add(change, old.stream().map(row -> world.ledger.newRow(row.key(), part)).toList());
    FileWriters.Place place =
        filing.apply(writers.place(writers.placeOf(scan.file()).spec(), part));
    String[] columns = dice.percent(50) ? new String[] {"key"} : new String[] {"key", "part"};
    change.deletes.add(writers.equalityDeletes(old, place, columns));
    change.removedRows.addAll(Ledger.uids(old));
    return change;
  }

  /**
   * Deletes rows from one or two files of a partition, or gives null. With {@code merges} a new
   * vector takes over from the file's old one.
   */
  Change positionDeletes(
      String branch, List<View.Scan> scans, boolean merges, UnaryOperator<FileWriters.Place> filing)
      throws IOException {
    if (world.version() < 2 || scans.isEmpty()) {
      return null;
    }
    DataFile first = dice.pick(scans).file();
    List<View.Scan> neighbours = new ArrayList<>(scans);
    neighbours.removeIf(
        scan ->
            scan.file().specId() != first.specId()
                || !scan.file().partition().toString().equals(first.partition().toString()));
    Change change = new Change(world, branch);
    Set<Long> meant = world.meant(branch);
    SortedMap<String, Collection<Long>> uidsByFile = new TreeMap<>();
    for (View.Scan scan : dice.some(neighbours, 3)) {
      String location = scan.file().location();
      if (uidsByFile.containsKey(location)) {
        continue;
      }
      List<Long> uids = dice.some(meantRows(scan, branch), 2);
      change.removedRows.addAll(uids);
      if (world.version() >= 3 && merges) {
        List<Long> earlier = new ArrayList<>(Ledger.uids(world.ledger.data.get(location)));
        earlier.removeIf(uid -> meant.contains(uid) || scan.uids().contains(uid));
        uids.addAll(earlier);
        scan.deletes().stream().filter(ContentFileUtil::isDV).forEach(change.replacedVectors::add);
      }
      uidsByFile.put(location, uids);
    }
    change.deletes.addAll(
        writers.positionDeletes(uidsByFile, filing.apply(writers.placeOf(first))));
    return change;
  }

  /** The files that a writer can read and delete rows from. */
  List<View.Scan> scansWithRows(String branch) {
    return world.view(branch).scans().stream()
        .filter(scan -> !meantRows(scan, branch).isEmpty() && isIntact(scan))
        .toList();
  }

  boolean deletePositions(String group, String branch) throws IOException {
    Change change = positionDeletes(branch, scansWithRows(branch), true, place -> place);
    if (change == null || world.version() >= 3) {
      return land(change, group, "vectors");
    }
    boolean oneFile = ContentFileUtil.isFileScoped(change.deletes.get(0));
    return land(change, group, oneFile ? "file-position-deletes" : "partition-position-deletes");
  }

  private boolean compact(String group, String branch) throws IOException {
    List<View.Scan> scans = rewritable(branch);
    if (scans.isEmpty()) {
      return false;
    }
    int part = partOf(dice.pick(scans));
    List<View.Scan> inputs = scans.stream().filter(scan -> partOf(scan) == part).limit(3).toList();
    Change change = new Change(world, branch);
    add(change, inputs.stream().flatMap(s -> s.uids().stream()).map(world.ledger::row).toList());
    boolean keepsNumber = world.version() >= 2 && dice.percent(50);
    change.land(
        group,
        "compaction",
        ", replacing " + inputs.stream().map(scan -> Disk.name(scan.file().location())).toList(),
        table -> {
          RewriteFiles rewrite =
              table.newRewrite().validateFromSnapshot(table.snapshot(branch).snapshotId());
          if (keepsNumber) {
            rewrite.dataSequenceNumber(table.snapshot(branch).sequenceNumber());
          }
          inputs.forEach(scan -> rewrite.deleteFile(scan.file()));
          change.data.forEach(rewrite::addFile);
          return rewrite;
        });
    return true;
  }

  private boolean copyOnWrite(String group, String branch) throws IOException {
    List<View.Scan> scans = rewritable(branch);
    if (scans.isEmpty()) {
      return false;
    }
    View.Scan input = dice.pick(scans);
    Change change = new Change(world, branch);
    change.removedRows.addAll(dice.some(input.uids(), 3));
    List<Long> kept = new ArrayList<>(input.uids());
    kept.removeAll(change.removedRows);
    add(change, kept.stream().map(world.ledger::row).toList());
    change.land(
        group,
        "copy-on-write",
        ", replacing " + Disk.name(input.file().location()),
        table -> {
          OverwriteFiles overwrite =
              table.newOverwrite().validateFromSnapshot(table.snapshot(branch).snapshotId());
          change.data.forEach(overwrite::addFile);
          return overwrite.deleteFile(input.file());
        });
    return true;
  }

  private boolean rewriteManifests(String group, String branch) {
    if (!branch.equals("main")) {
      return false; // Java rewrites the manifests of no other branch.
    }
    new Change(world, branch)
        .land(group, "manifest-rewrite", "", table -> table.rewriteManifests().clusterBy(f -> 0));
    return true;
  }

  /** The files that read as they were meant to, so that rewriting them hides no damage. */
  private List<View.Scan> rewritable(String branch) {
    View view = world.view(branch);
    Set<Long> meant = world.meant(branch);
    List<View.Scan> found = new ArrayList<>();
    for (View.Scan scan : view.scans()) {
      String location = scan.file().location();
      List<Long> expected = new ArrayList<>(Ledger.uids(world.ledger.data.get(location)));
      expected.retainAll(meant);
      if (isIntact(scan)
          && scan.uids().equals(expected)
          && expected.stream().allMatch(uid -> view.rows().count(uid) == 1)
          && view.entries().stream().filter(f -> f.location().equals(location)).count() == 1) {
        found.add(scan);
      }
    }
    return found;
  }

  private boolean isIntact(View.Scan scan) {
    return !world.disk.isDamaged(scan.file().location())
        && scan.deletes().stream().noneMatch(file -> world.disk.isDamaged(file.location()));
  }

  private int partOf(View.Scan scan) {
    return world.ledger.data.get(scan.file().location()).get(0).part();
  }

  private List<Long> meantRows(View.Scan scan, String branch) {
    return scan.uids().stream().filter(world.meant(branch)::contains).toList();
  }

  private void add(Change change, List<Ledger.Row> rows) throws IOException {
    if (!rows.isEmpty()) {
      change.data.add(writers.data(rows));
      change.addedRows.addAll(Ledger.uids(rows));
    }
  }

  private static boolean land(Change change, String group, String kind) {
    if (change != null) {
      change.land(group, kind);
    }
    return change != null;
  }
}
