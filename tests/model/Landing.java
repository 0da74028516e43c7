import java.util.Set;
import java.util.stream.Stream;

/** What one commit of caulk's did to a branch, beside the rows that were meant before it. */
record Landing(String branch, View before, View after, Set<Long> meant, Report report) {
  /** Rows that were meant and seen, and are now gone. */
  Set<Long> lost() {
    return before.rows().where(uid -> meant.contains(uid) && !after.rows().has(uid));
  }

  /** Rows that were neither meant nor seen, and now show, unless only statistics hid them. */
  Set<Long> revived() {
    return after
        .rows()
        .where(uid -> !meant.contains(uid) && !before.rows().has(uid) && !wasOnlyHidden(uid));
  }

  /** Rows that show more than once, and more often than before. */
  Set<Long> doubled() {
    return after.rows().where(uid -> after.rows().count(uid) > 1 && gain(uid) > 0);
  }

  /** How many more times the row shows than before. */
  int gain(long uid) {
    return after.rows().count(uid) - before.rows().count(uid);
  }

  /**
   * Whether readers see other rows. Rows that only wrong statistics hide from Java are the table's
   * all along and do not count, but deletes that start or cease to apply do.
   */
  boolean changesRows() {
    return Stream.of(before, after)
        .flatMap(view -> view.rows().copies().keySet().stream())
        .anyMatch(uid -> gain(uid) != 0 && !wasOnlyHidden(uid));
  }

  private boolean wasOnlyHidden(long uid) {
    int listed = before.listedRows().count(uid);
    return listed == after.listedRows().count(uid)
        && listed >= Math.max(before.rows().count(uid), after.rows().count(uid));
  }

  boolean isRepoint() {
    return report.plan().path("operation").asText().equals("repoint");
  }
}
