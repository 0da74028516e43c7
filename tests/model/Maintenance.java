import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.SnapshotUtil;

/** What an operator does: restores backups, expires snapshots and removes orphans. */
final class Maintenance {
  private final World world;
  private final Dice dice;

  Maintenance(World world) {
    this.world = world;
    dice = world.dice;
  }

  boolean restore() throws IOException {
    List<String> damaged = world.disk.damaged();
    if (!damaged.isEmpty()) {
      restore(dice.pick(damaged));
    }
    return !damaged.isEmpty();
  }

  private void restore(String location) throws IOException {
    world.disk.restore(location);
    world.forget();
    world.journal.step("upkeep", "restore", Disk.name(location));
  }

  boolean expire() throws IOException {
    if (world.disk.isDamaged(world.catalog.pointer())) {
      return false;
    }
    // Java's cleanup sleeps and retries on metadata that it cannot read. So either that is restored
    // first, or no file is cleaned, as docs/repair.md advises.
    boolean cleans = world.disk.damagedMetadata().isEmpty() || dice.percent(70);
    if (cleans) {
      for (String location : world.disk.damagedMetadata()) {
        restore(location);
      }
    }
    Table table = world.realTable();
    cleans &= !hasExpiredSnapshotsAgain(table);
    if (dice.percent(75)) {
      dropTags(table);
    }
    int kept = dice.pick(List.of(1, 1, 2, 3));
    ExpireSnapshots expiry =
        table
            .expireSnapshots()
            .expireOlderThan(Long.MAX_VALUE)
            .retainLast(kept)
            .cleanupLevel(
                cleans ? ExpireSnapshots.CleanupLevel.ALL : ExpireSnapshots.CleanupLevel.NONE);
    // Java cleans incrementally if all snapshots are ancestors of main, and none is named.
    long snapshots = StreamSupport.stream(table.snapshots().spliterator(), false).count();
    boolean incremental = SnapshotUtil.currentAncestorIds(table).size() == snapshots;
    List<Snapshot> expiring = expiry.apply();
    if (!expiring.isEmpty()
        && (world.sharesPuffinFiles && world.version() >= 3 || dice.percent(20))) {
      expiry.expireSnapshotId(expiring.get(0).snapshotId());
      incremental = false;
    }
    expiry.commit();
    String way = cleans ? (incremental ? "incremental" : "reachable") : "without-cleanup";
    world.journal.step("upkeep", "expire-" + way, expiring.size() + " go, keeping " + kept);
    concedeOmissions();
    return true;
  }

  /** Pointing the catalog at older metadata can bring back snapshots whose files are gone. */
  private boolean hasExpiredSnapshotsAgain(Table table) {
    return world.hasAny(Fault.LOST_METADATA)
        && StreamSupport.stream(table.snapshots().spliterator(), false)
            .anyMatch(snapshot -> world.disk.isErased(snapshot.manifestListLocation()));
  }

  /** The snapshots and files that witnessed a silent loss may be gone now. */
  private void concedeOmissions() {
    if (world.hasAny(Fault.APPEND_OMITS_MANIFESTS, Fault.LIST_CUT_AT_BLOCK)) {
      world.branches().forEach(world::concede);
    }
  }

  /** What becomes of caulk's tags after their seven days. */
  private void dropTags(Table table) {
    for (var ref : table.refs().entrySet()) {
      if (ref.getValue().isTag()) {
        table.manageSnapshots().removeTag(ref.getKey()).commit();
        world.journal.step("upkeep", "tag-ages-out", ref.getKey());
      }
    }
  }

  boolean removeOrphans() throws IOException {
    Table table = world.table();
    Set<String> reached = new HashSet<>(ReachableFileUtil.metadataFileLocations(table, false));
    for (Snapshot snapshot : table.snapshots()) {
      reached.add(snapshot.manifestListLocation());
      try {
        world
            .reader
            .manifests(table, snapshot)
            .forEach(
                (manifest, entries) -> {
                  reached.add(manifest);
                  entries.forEach(file -> reached.add(file.location()));
                });
      } catch (NotFoundException e) {
        return false; // Pointing the catalog at older metadata can bring back expired snapshots.
      }
    }
    if (reached.stream().anyMatch(world.disk.damagedMetadata()::contains)) {
      return false; // Java's action fails, or acts on a list that is cut.
    }
    List<Path> orphans;
    try (Stream<Path> files = Files.walk(Disk.path(table.location()))) {
      List<Path> kept = reached.stream().map(Disk::path).toList();
      orphans = files.filter(Files::isRegularFile).filter(file -> !kept.contains(file)).toList();
    }
    for (Path orphan : orphans) {
      Files.delete(orphan);
    }
    world.journal.step("upkeep", "remove-orphans", orphans.size() + " files");
    concedeOmissions();
    return true;
  }
}
