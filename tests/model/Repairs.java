import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.HasTableOperations;

/** The steps that caulk takes, each followed by its judgement. */
final class Repairs {
  /** The branch and depth of a run, which the check that follows it shares. */
  private record Scope(String branch, boolean readsData) {
    List<String> command(String verb) {
      List<String> words = new ArrayList<>(List.of(verb, "db.t"));
      words.addAll(branch.equals("main") ? List.of() : List.of("--branch", branch));
      words.addAll(readsData ? List.of("--depth", "data") : List.of());
      return words;
    }
  }

  private record SavedPlan(String folder, Scope scope, Report report) {}

  private final World world;
  private final Dice dice;
  private final Caulk caulk;
  private final Judge judge;
  private final List<Landing> landings = new ArrayList<>();
  private final Set<Landing> spent = Collections.newSetFromMap(new IdentityHashMap<>());
  private List<String> namesSeen = List.of("file-duplicate", "file-missing", "record-count-wrong");
  private SavedPlan plan;
  private boolean planSawAll;
  private int plans;
  private int backups;
  private int lastStatus = 1;
  private boolean warned;

  Repairs(World world, Caulk caulk, Judge judge) {
    this.world = world;
    this.caulk = caulk;
    this.judge = judge;
    dice = world.dice;
  }

  boolean hasPlan() {
    return plan != null;
  }

  boolean hasLanded() {
    return !landings.isEmpty();
  }

  /** Whether the last repair left nothing to do. */
  boolean isDone() {
    return lastStatus == 0;
  }

  /** Whether the check after the last repair had warnings, which an operator would mend next. */
  boolean isWarned() {
    return warned;
  }

  /** Something other than a good writer has changed the table, unknown to a saved plan. */
  void disturb() {
    planSawAll = false;
  }

  void check(String branch) throws Exception {
    caulk.run(scope(branch).command("check"));
  }

  boolean repair(String branch) throws Exception {
    Scope scope = scope(branch);
    List<String> command = repairCommand(scope);
    command.add("--yes");
    Map<String, View> before = world.branchViews();
    Report report = caulk.run(command);
    if (report.committed() || !report.restored().isEmpty()) {
      disturb();
    }
    afterRepair(scope, before, report, command.contains("--unsafe-fixes") ? report : null, true);
    return true;
  }

  boolean savePlan(String branch) throws Exception {
    Scope scope = scope(branch);
    String folder = "plan" + ++plans;
    List<String> command = repairCommand(scope);
    command.addAll(List.of("--save-plan", folder));
    Report report = caulk.run(command);
    if (report.plan().hasNonNull("digest") && report.plan().path("fixes").asInt() > 0) {
      plan = new SavedPlan(folder, scope, report);
      planSawAll = true;
    }
    return true;
  }

  boolean apply() throws Exception {
    SavedPlan saved = plan;
    List<String> command = new ArrayList<>(List.of("apply", saved.folder(), "--yes"));
    boolean allowsUnsafe = !saved.report().plannedUnsafe().isEmpty() && dice.percent(95);
    command.addAll(allowsUnsafe ? List.of("--unsafe-fixes") : List.of());
    command.addAll(dice.percent(10) ? List.of("--no-rebase") : List.of());
    Map<String, View> before = world.branchViews();
    Report report = caulk.run(command);
    afterRepair(saved.scope(), before, report, allowsUnsafe ? saved.report() : null, planSawAll);
    disturb();
    if (dice.percent(90)) { // Otherwise it may be applied a second time.
      plan = null;
    }
    return true;
  }

  /** The catalog goes back by two commits or more, while no metadata is damaged. */
  boolean setBackAndRecover() throws Exception {
    var log = ((HasTableOperations) world.table()).operations().current().previousFiles();
    if (log.size() < 2
        || world.hasAny(Fault.LOST_METADATA, Fault.WRONG_LIST_COUNTS)
        || !world.disk.damagedMetadata().isEmpty()) {
      return false;
    }
    String head = world.catalog.pointer();
    String earlier = dice.pick(log.subList(0, log.size() - 1)).file();
    world.catalog.setBack(earlier);
    world.faults.add(Fault.CATALOG_SET_BACK);
    world.journal.step("fault", Fault.CATALOG_SET_BACK.toString(), Disk.name(earlier));
    Report report = caulk.run(List.of("recover", "db.t", "--yes"));
    world.journal.require(
        world.catalog.pointer().equals(head)
            && report.errors().toString().contains("catalog-behind"),
        Property.RECOVER_FINDS_THE_HEAD,
        "the catalog is at " + Disk.name(world.catalog.pointer()) + " after " + report);
    return true;
  }

  boolean undo() throws Exception {
    Landing target = dice.percent(50) ? landings.get(0) : dice.pick(landings);
    if (!world.branches().contains(target.branch()) || spent.contains(target) && dice.percent(85)) {
      return false;
    }
    List<String> command = new Scope(target.branch(), false).command("undo");
    command.addAll(List.of(Long.toString(target.after().id()), "--yes"));
    Map<String, View> before = world.branchViews();
    Report report = caulk.run(command);
    world.journal.note("undoes caulk's commit number " + (landings.indexOf(target) + 1));
    if (report.committed() || report.status() == 2) {
      spent.add(target);
    }
    if (report.committed() && !world.journal.hasEnded()) {
      disturb();
      lastStatus = 1;
      world.fragile.addAll(world.faults.isEmpty() ? List.of() : List.of(target.branch()));
      Landing landing = judge.commit(target.branch(), before, report);
      if (landing != null) {
        judge.undo(landing, target);
        landings.add(landing);
      }
    }
    return true;
  }

  /** {@code approved} holds the plan's findings, and is null if no unsafe one was allowed. */
  private void afterRepair(
      Scope scope, Map<String, View> before, Report report, Report approved, boolean sawAll)
      throws Exception {
    lastStatus = report.status();
    warned = false;
    if (!report.findings().isEmpty()) {
      namesSeen =
          report.findings().stream().map(f -> f.path("name").asText()).distinct().sorted().toList();
    }
    if (!report.committed() && !report.onlyRestored() || world.journal.hasEnded()) {
      return;
    }
    if (report.committed()) {
      Landing landing = judge.commit(scope.branch(), before, report);
      if (landing == null) {
        return;
      }
      judge.repair(landing, approved == null ? List.of() : approved.plannedUnsafe());
      if (!landing.isRepoint()) {
        landings.add(landing);
      }
    }
    if (report.status() != 0 || !sawAll || world.journal.hasEnded()) {
      return;
    }
    Report next = caulk.run(scope.command("check"));
    warned = next.hasWarnings();
    world.journal.require(
        next.status() == 0, Property.EXIT_0_MEANS_CHECK_AGREES, "the next check: " + next);
    // Only its rows show where a position delete for several files belongs.
    boolean couldSee = scope.readsData() || !world.hasAny(Fault.WRONG_DELETE_PARTITION);
    if (next.status() == 0 && couldSee) {
      judge.sound(scope.branch());
      world.fragile.remove(scope.branch());
    }
  }

  private Scope scope(String branch) {
    // An Avro file has no statistics of its own, so only its rows prove anything.
    return new Scope(branch, world.format == FileFormat.AVRO || dice.percent(35));
  }

  private List<String> repairCommand(Scope scope) throws IOException {
    List<String> command = scope.command("repair");
    List<String> damaged = world.disk.damaged();
    if (!damaged.isEmpty() && dice.percent(25)) {
      Path backup = world.folder.resolve("backup" + ++backups);
      world.disk.export(dice.percent(60) ? damaged : List.of(dice.pick(damaged)), backup);
      command.addAll(List.of("--restore-from", world.folder + "=" + backup + world.folder));
      Files.createDirectories(Path.of(backup.toString(), world.folder.toString()));
    }
    if (dice.percent(world.disk.damaged().isEmpty() ? 35 : 70)) {
      command.add("--unsafe-fixes");
    }
    if (dice.percent(isDone() ? 90 : 25)) {
      command.add("--fix-warnings");
    }
    if (dice.percent(12)) {
      command.addAll(List.of("--only", String.join(",", dice.some(namesSeen, 2))));
    }
    return command;
  }
}
