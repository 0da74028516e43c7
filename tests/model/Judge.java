import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;

/** Judges caulk's commits by the rows that Java reads, and notes what they are meant to hold. */
final class Judge {
  private final World world;
  private final Journal journal;
  private final Ledger ledger;
  private final Stakes stakes;

  Judge(World world) {
    this.world = world;
    journal = world.journal;
    ledger = world.ledger;
    stakes = new Stakes(world);
  }

  /** What holds of any commit. Gives null if the branch is beyond judging further. */
  Landing commit(String branch, Map<String, View> before, Report report) {
    Map<String, View> after;
    try {
      after = world.branchViews();
    } catch (RuntimeException e) {
      journal.require(false, Property.JAVA_STILL_READS, e.toString());
      return null;
    }
    boolean repoints = report.plan().path("operation").asText().equals("repoint");
    if (!repoints) {
      List<String> moved = new ArrayList<>(before.keySet());
      moved.removeIf(
          name ->
              after.containsKey(name)
                  && (name.equals(branch) || after.get(name).id() == before.get(name).id()));
      journal.requireNone(moved, Property.OTHER_BRANCHES_STAY, "moved or dropped");
    }
    if (!before.containsKey(branch) || !after.containsKey(branch)) {
      return null;
    }
    View old = before.get(branch);
    View now = after.get(branch);
    journal.note("rows " + old.rows() + (old.rows().equals(now.rows()) ? "" : " -> " + now.rows()));
    Landing landing = new Landing(branch, old, now, ledger.meant(old.id()), report);
    // A lost list is rebuilt as its commit meant it, and nothing tells of faults that it had.
    if (world.hasAny(Fault.APPEND_OMITS_MANIFESTS, Fault.WRONG_LIST_COUNTS)
        && report.errors().stream().anyMatch(error -> error.startsWith("manifest-list-missing"))) {
      return landing;
    }
    if (landing.changesRows()) {
      journal.require(
          report.plan().path("changes_rows").asBoolean(),
          Property.CHANGES_ROWS_IS_STATED,
          "rows changed, but changes_rows is false");
    }
    if (!ledger.knows(now.id()) && now.snapshot().operation().equals("replace")) {
      journal.require(
          !landing.changesRows(), Property.REPLACE_CHANGES_NO_ROW, "a replace changed rows");
    }
    stakes.judgeRowChange(landing);
    return landing;
  }

  /** {@code unsafe} holds the unsafe findings that were approved. */
  void repair(Landing landing, List<JsonNode> unsafe) {
    View after = landing.after();
    journal.count("landed", landing.isRepoint() ? "repoint" : unsafe.isEmpty() ? "safe" : "unsafe");
    if (unsafe.stream()
        .anyMatch(finding -> finding.path("advice").asText().startsWith("adopting"))) {
      journal.count("landed", "adoption");
    }
    boolean goesBack = landing.isRepoint() || stakes.isTableWide(landing, unsafe);
    // True counts show Java the entries that it skipped, with any errors that caulk says remain.
    boolean exposes = landing.before().hidesEntries() && landing.report().status() == 1;
    if (landing.before().refusal() == null && !goesBack && !exposes) {
      journal.require(after.refusal() == null, Property.JAVA_STILL_READS, "" + after.refusal());
    }
    Set<Long> meant = new TreeSet<>(landing.meant());
    if (unsafe.isEmpty()) {
      journal.requireNone(landing.lost(), Property.SAFE_LOSES_NO_ROW, "lost rows");
      journal.requireNone(landing.doubled(), Property.SAFE_DOUBLES_NO_ROW, "doubled rows");
      journal.requireNone(landing.revived(), Property.SAFE_REVIVES_NO_ROW, "revived rows");
    } else {
      Snapshot earlier = goesBack ? snapshotWithSameEntries(after) : null;
      if (earlier == null && !landing.isRepoint()) {
        journal.requireNone(landing.doubled(), Property.UNSAFE_DOUBLES_NO_ROW, "doubled rows");
      }
      stakes.judgeUnsafe(landing, unsafe);
      meant.removeAll(landing.lost());
      meant.addAll(landing.revived());
      if (earlier != null) {
        meant = ledger.meant(earlier.snapshotId());
      }
      // The operator has accepted the state of whatever the findings name.
      Set<Long> accepted = after.rows().differences(meant);
      accepted.removeIf(uid -> !stakes.covers(landing, unsafe, uid));
      ledger.unknowable.addAll(accepted);
    }
    if (!ledger.knows(after.id())) {
      ledger.mean(after.id(), meant);
    }
  }

  /** An undo may reverse what its repair did to a row, unless a later commit deleted that row. */
  void undo(Landing undo, Landing repair) {
    journal.count("landed", "undo");
    Set<Long> meantAfterRepair = ledger.meant(repair.after().id());
    Set<Long> lost = undo.lost();
    lost.removeIf(uid -> repair.gain(uid) > 0 && !repair.before().rows().has(uid));
    Set<Long> revived = undo.revived();
    revived.removeIf(uid -> repair.gain(uid) < 0 && !meantAfterRepair.contains(uid));
    Set<Long> doubled = undo.doubled();
    doubled.removeIf(uid -> undo.gain(uid) <= -repair.gain(uid));
    // The entries come back with true counts, so Java sees those that it had skipped.
    boolean exposes = repair.before().hidesEntries();
    Rows listed = repair.before().listedRows();
    doubled.removeIf(uid -> exposes && undo.after().rows().count(uid) <= listed.count(uid));
    journal.requireNone(lost, Property.UNDO_LOSES_NO_ROW, "lost rows");
    journal.requireNone(revived, Property.UNDO_REVIVES_NO_ROW, "revived rows");
    journal.requireNone(doubled, Property.UNDO_DOUBLES_NO_ROW, "doubled rows");
    if (undo.before().refusal() == null && repair.before().refusal() == null && !exposes) {
      String refusal = undo.after().refusal();
      journal.require(refusal == null, Property.JAVA_STILL_READS, "" + refusal);
    }
    if (undo.before().id() == repair.after().id()) {
      journal.require(
          undo.after().listedRows().equals(repair.before().listedRows()),
          Property.UNDO_OF_HEAD_RESTORES_ROWS,
          "the repair had found " + repair.before().listedRows());
    }

    Set<Long> meant = new TreeSet<>(undo.meant());
    meant.removeIf(uid -> undo.lost().contains(uid) && !repair.meant().contains(uid));
    undo.revived().stream().filter(repair.meant()::contains).forEach(meant::add);
    ledger.mean(undo.after().id(), meant);
  }

  /** After exit 0, Java reads the files as they are, and finds each meant row once. */
  void sound(String branch) {
    String trouble;
    try {
      Table table = world.realTable();
      View view = world.reader.read(table, table.snapshot(branch));
      Set<Long> wrong = view.rows().differences(world.meant(branch));
      wrong.removeAll(ledger.unknowable);
      wrong.addAll(view.rows().where(uid -> view.rows().count(uid) > 1));
      trouble = view.refusal();
      if (trouble == null && !wrong.isEmpty()) {
        trouble = "rows " + wrong + " are wrong in " + view.rows();
      }
    } catch (RuntimeException e) {
      trouble = e.toString();
    }
    journal.require(trouble == null, Property.EXIT_0_MEANS_RIGHT_ROWS, "" + trouble);
  }

  /** What holds after every step, whoever took it. */
  void table() {
    Set<String> erased = new TreeSet<>();
    for (String ref : world.table().refs().keySet()) {
      try {
        world.view(ref).locations().stream()
            .filter(world.disk::isErased)
            .forEach(location -> erased.add(Disk.name(location) + " of " + ref));
      } catch (NotFoundException e) {
        erased.add(e.getMessage() + " from " + ref);
      }
    }
    journal.requireNone(erased, Property.NO_LIVE_FILE_ERASED, "erased");
    if (world.faults.isEmpty() && erased.isEmpty()) {
      world
          .branchViews()
          .forEach(
              (branch, view) -> {
                Rows meant = Rows.of(world.meant(branch));
                journal.require(
                    view.refusal() == null
                        && meant.equals(view.rows())
                        && meant.equals(view.listedRows()),
                    Property.MODEL_IS_CONSISTENT,
                    "meant " + meant + ", read " + view.rows() + ", refusal " + view.refusal());
              });
    }
  }

  /** The newest other snapshot that lists the same entries, which is where a repair went back. */
  private Snapshot snapshotWithSameEntries(View view) {
    Snapshot found = null;
    for (Snapshot snapshot : world.table().snapshots()) {
      if (ledger.knows(snapshot.snapshotId())
          && !world.disk.isErased(snapshot.manifestListLocation())
          && world.view(snapshot).manifests().keySet().equals(view.manifests().keySet())) {
        found = snapshot;
      }
    }
    return found;
  }
}
