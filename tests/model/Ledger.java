import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The model's own record of what each file holds, and of the rows that readers should see. */
final class Ledger {
  /** No two rows share a {@code uid}. An upsert writes a new row with the old key. */
  record Row(long uid, long key, int part) {}

  /** The rows of each data file, in order. */
  final Map<String, List<Row>> data = new HashMap<>();

  /** The keys in each equality delete file. */
  final Map<String, Set<Long>> deletedKeys = new HashMap<>();

  /**
   * Rows of which the table no longer says whether they were meant. A table may be sound with or
   * without them, but a safe repair still may not take one that was meant or give one that was not.
   */
  final Set<Long> unknowable = new TreeSet<>();

  private final List<Row> rows = new ArrayList<>();
  private final Map<Long, Set<Long>> meant = new HashMap<>();

  Row newRow(int part) {
    return newRow(rows.size(), part);
  }

  Row newRow(long key, int part) {
    Row row = new Row(rows.size(), key, part);
    rows.add(row);
    return row;
  }

  Row row(long uid) {
    return rows.get((int) uid);
  }

  /** A copy of the rows that a snapshot is meant to hold. */
  Set<Long> meant(long snapshotId) {
    return new TreeSet<>(meant.get(snapshotId));
  }

  boolean knows(long snapshotId) {
    return meant.containsKey(snapshotId);
  }

  void mean(long snapshotId, Set<Long> uids) {
    meant.put(snapshotId, Set.copyOf(uids));
  }

  static List<Long> uids(List<Row> rows) {
    return rows.stream().map(Row::uid).toList();
  }
}
