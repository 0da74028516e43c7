import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;

/** The commits of a writer with a bug. Each gives false if the table offers it no chance. */
final class WriterFaults {
  private final World world;
  private final Dice dice;
  private final FileWriters writers;
  private final Commits commits;

  WriterFaults(World world, FileWriters writers, Commits commits) {
    this.world = world;
    this.writers = writers;
    this.commits = commits;
    dice = world.dice;
  }

  boolean wrongRecordCount(String branch) throws IOException {
    Change change = commits.append(branch);
    DataFile file = change.data.get(0);
    long count = dice.pick(List.of(0L, file.recordCount() - 1, file.recordCount() + 5));
    change.data.set(0, copy(file).withRecordCount(count).build());
    return land(change, Fault.WRONG_RECORD_COUNT, "the first is recorded with " + count + " rows");
  }

  boolean wrongSize(String branch) throws IOException {
    Change change = commits.append(branch);
    DataFile file = change.data.get(0);
    int error = dice.pick(List.of(-3, 1, 500));
    change.data.set(0, copy(file).withFileSizeInBytes(file.fileSizeInBytes() + error).build());
    return land(change, Fault.WRONG_SIZE, "the size of the first is off by " + error);
  }

  boolean wrongBound(String branch) throws IOException {
    Change change = commits.append(branch);
    DataFile file = change.data.get(0);
    if (file.lowerBounds() == null) {
      return false;
    }
    String column = dice.pick(List.of("uid", "key"));
    int id = world.table().schema().findField(column).fieldId();
    Map<Integer, ByteBuffer> lower = new HashMap<>(file.lowerBounds());
    Map<Integer, ByteBuffer> upper = new HashMap<>(file.upperBounds());
    lower.put(id, Conversions.toByteBuffer(Types.LongType.get(), 1000L));
    upper.put(id, Conversions.toByteBuffer(Types.LongType.get(), 2000L));
    Metrics metrics =
        new Metrics(
            file.recordCount(),
            file.columnSizes(),
            file.valueCounts(),
            file.nullValueCounts(),
            file.nanValueCounts(),
            lower,
            upper);
    change.data.set(0, copy(file).withMetrics(metrics).build());
    return land(change, Fault.WRONG_BOUND, "the first has bounds 1000 to 2000 for " + column);
  }

  boolean wrongDataPartition(String branch) throws IOException {
    if (world.table().spec().isUnpartitioned()) {
      return false;
    }
    Change change = commits.append(branch);
    change.data.set(0, misfiled(change.data.get(0)));
    return land(change, Fault.WRONG_DATA_PARTITION, "the first is misfiled");
  }

  boolean wrongDeletePartition(String branch) throws IOException {
    boolean byKey = dice.percent(20);
    Change change =
        byKey
            ? commits.upsert(branch, this::elsewhere)
            : commits.positionDeletes(branch, commits.scansWithRows(branch), true, this::elsewhere);
    if (change == null
        || world.table().specs().get(change.deletes.get(0).specId()).isUnpartitioned()) {
      return false;
    }
    if (byKey) { // Deleting a key that a partition lacks is legal.
      world.ledger.unknowable.addAll(change.removedRows);
    }
    return land(change, Fault.WRONG_DELETE_PARTITION, "the deletes are misfiled");
  }

  /** A commit lands again, at once or after another writer's. */
  boolean repeatedCommit(String branch) throws Exception {
    Change change =
        switch (dice.between(0, 3)) {
          case 0 -> commits.append(branch);
          case 1 -> commits.positionDeletes(branch, commits.scansWithRows(branch), true, p -> p);
          default -> commits.upsert(branch, place -> place);
        };
    if (change == null || !change.land("commit", "to-be-repeated")) {
      return false;
    }
    change.addedRows.clear();
    change.removedRows.clear();
    change.replacedVectors.clear();
    if (dice.percent(25)) {
      commits.any("commit", branch);
      // Java itself erases a file that is added again after a commit removed it.
      var live = world.view(branch).locations();
      if (!change.data.stream().allMatch(file -> live.contains(file.location()))
          || !change.deletes.stream().allMatch(file -> live.contains(file.location()))) {
        return false;
      }
    }
    boolean landed = land(change, Fault.REPEATED_COMMIT, "the same files again");
    if (landed && dice.percent(20)) {
      land(change, Fault.REPEATED_COMMIT, "and a third time");
    }
    world.concede(branch);
    return landed;
  }

  boolean liveAgain(String branch, boolean elsewhere) {
    List<View.Scan> scans = world.view(branch).scans();
    if (scans.isEmpty()) {
      return false;
    }
    DataFile file = copy(dice.pick(scans).file()).withFirstRowId(null).build();
    if (elsewhere && writers.placeOf(file).spec().isUnpartitioned()) {
      return false;
    }
    Change change = new Change(world, branch);
    change.data.add(elsewhere ? misfiled(file) : file);
    Fault fault = elsewhere ? Fault.LIVE_IN_TWO_PARTITIONS : Fault.LIVE_AGAIN;
    boolean landed = land(change, fault, "a live file is added again");
    if (landed && dice.percent(25)) {
      land(change, fault, "and a third time");
    }
    world.concede(branch);
    return landed;
  }

  /** A path is first listed wrongly, and then once or twice as it should be. */
  boolean wrongEntryFirst(String branch, boolean elsewhere) throws IOException {
    if (elsewhere && world.table().spec().isUnpartitioned()) {
      return false;
    }
    Change change = commits.append(branch);
    DataFile file = change.data.get(0);
    DataFiles.Builder stale =
        copy(file)
            .withRecordCount(file.recordCount() + 2)
            .withFileSizeInBytes(file.fileSizeInBytes() + 40);
    change.data.set(0, elsewhere ? misfiled(file) : stale.build());
    Fault fault = elsewhere ? Fault.LIVE_IN_TWO_PARTITIONS : Fault.STALE_ENTRY;
    if (!land(change, fault, "the entry of the first is wrong")) {
      return false;
    }
    Change again = new Change(world, branch);
    again.data.add(file);
    for (int times = dice.between(1, 2); times > 0; times--) {
      land(again, fault, "its true entry");
    }
    return true;
  }

  boolean twoVectors(String branch) throws IOException {
    if (world.version() < 3 || !commits.deletePositions("commit", branch)) {
      return false;
    }
    List<View.Scan> scans =
        commits.scansWithRows(branch).stream()
            .filter(scan -> scan.deletes().stream().anyMatch(ContentFileUtil::isDV))
            .toList();
    Change change = commits.positionDeletes(branch, scans, false, place -> place);
    return change != null && land(change, Fault.TWO_VECTORS, "the old vector stays");
  }

  private DataFile misfiled(DataFile file) {
    return copy(file).withPartition(elsewhere(writers.placeOf(file)).partition()).build();
  }

  /** Another partition of the same spec, which may hold files of its own. */
  private FileWriters.Place elsewhere(FileWriters.Place place) {
    String here = place.spec().partitionToPath(place.partition());
    FileWriters.Place other = writers.place(place.spec(), dice.between(0, Commits.PARTS - 1));
    boolean differs = !place.spec().partitionToPath(other.partition()).equals(here);
    return differs ? other : writers.place(place.spec(), 99);
  }

  private DataFiles.Builder copy(DataFile file) {
    return DataFiles.builder(writers.placeOf(file).spec()).copy(file);
  }

  private boolean land(Change change, Fault fault, String how) {
    if (!change.land("fault", fault.toString())) {
      return false;
    }
    world.faults.add(fault);
    world.journal.note(how);
    return true;
  }
}
