import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;

/** How often a reader sees each row, by its identity. */
record Rows(Map<Long, Integer> copies) {
  static Rows of(Collection<Long> uids) {
    Map<Long, Integer> copies = new TreeMap<>();
    uids.forEach(uid -> copies.merge(uid, 1, Integer::sum));
    return new Rows(copies);
  }

  int count(long uid) {
    return copies.getOrDefault(uid, 0);
  }

  boolean has(long uid) {
    return copies.containsKey(uid);
  }

  Set<Long> where(LongPredicate test) {
    Set<Long> found = new TreeSet<>(copies.keySet());
    found.removeIf(uid -> !test.test(uid));
    return found;
  }

  /** The rows that only one side has. */
  Set<Long> differences(Set<Long> other) {
    Set<Long> found = where(uid -> !other.contains(uid));
    other.stream().filter(uid -> !has(uid)).forEach(found::add);
    return found;
  }

  @Override
  public String toString() {
    return copies.entrySet().stream()
        .map(row -> row.getKey() + (row.getValue() > 1 ? "x" + row.getValue() : ""))
        .toList()
        .toString();
  }
}
