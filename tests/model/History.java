import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;

/** One seeded history: good commits, then faults, then a run of repairs, rivals and upkeep. */
final class History {
  private final World world;
  private final Dice dice;
  private final Commits commits;
  private final Evolution evolution;
  private final WriterFaults writerFaults;
  private final FileFaults fileFaults;
  private final Maintenance maintenance;
  private final Judge judge;
  private final Repairs repairs;
  private String favourite = "main";

  private History(World world, Path program) {
    this.world = world;
    dice = world.dice;
    FileWriters writers = new FileWriters(world);
    commits = new Commits(world, writers);
    evolution = new Evolution(world);
    writerFaults = new WriterFaults(world, writers, commits);
    fileFaults = new FileFaults(world, commits);
    maintenance = new Maintenance(world);
    judge = new Judge(world);
    repairs = new Repairs(world, new Caulk(world, program), judge);
  }

  static Journal play(long seed, Path folder, Path program) {
    Journal journal = new Journal();
    try (World world = new World(seed, folder, journal)) {
      new History(world, program).play();
    } catch (Exception e) {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      journal.require(false, Property.MODEL_IS_CONSISTENT, trace.toString());
    }
    return journal;
  }

  private void play() throws Exception {
    evolution.create();
    commits.append("main").land("commit", "append");
    repeat(
        dice.between(2, 6),
        () ->
            dice.runOne(
                Dice.odds(78, () -> commit("commit")),
                Dice.odds(20, evolution::any),
                Dice.odds(2, maintenance::expire)));
    favourite = dice.pick(world.branches());
    repairs.check(favourite);
    repeat(dice.percent(4) ? 0 : dice.pick(List.of(1, 1, 1, 2, 2, 3)), this::fault);
    repeat(dice.between(0, 2), () -> commit("rival"));
    repeat(dice.between(4, 8), this::step);
  }

  private interface Action {
    void run() throws Exception;
  }

  private void repeat(int times, Action action) throws Exception {
    for (int done = 0; done < times && !world.journal.hasEnded(); done++) {
      action.run();
      if (!world.journal.hasEnded()) {
        judge.table();
      }
    }
  }

  private void fault() throws Exception {
    String branch = branch();
    if (!world.isUp(branch) && world.disk.damagedMetadata().size() > 1) {
      return; // There may be nothing left to harm.
    }
    // These merge or filter manifests, or would bury a damaged list under a new one.
    int free = world.fragile.contains(branch) ? 0 : 1;
    dice.runOne(
        Dice.odds(4, () -> writerFaults.wrongRecordCount(branch)),
        Dice.odds(3, () -> writerFaults.wrongSize(branch)),
        Dice.odds(4, () -> writerFaults.wrongBound(branch)),
        Dice.odds(8, () -> writerFaults.wrongDataPartition(branch)),
        Dice.odds(8 * free, () -> writerFaults.wrongDeletePartition(branch)),
        Dice.odds(14 * free, () -> writerFaults.repeatedCommit(branch)),
        Dice.odds(5, () -> writerFaults.liveAgain(branch, false)),
        Dice.odds(3, () -> writerFaults.liveAgain(branch, true)),
        Dice.odds(2, () -> writerFaults.wrongEntryFirst(branch, true)),
        Dice.odds(3, () -> writerFaults.wrongEntryFirst(branch, false)),
        Dice.odds(12 * free, () -> writerFaults.twoVectors(branch)),
        Dice.odds(18, () -> fileFaults.loseDataFile(branch)),
        Dice.odds(7, () -> fileFaults.loseDeleteFile(branch)),
        Dice.odds(6, () -> fileFaults.loseManifest(branch)),
        Dice.odds(12, () -> fileFaults.loseList(branch)),
        Dice.odds(3, fileFaults::loseMetadata),
        Dice.odds(3, () -> fileFaults.cutManifestAtBlock(branch)),
        Dice.odds(3, () -> fileFaults.cutListAtBlock(branch)),
        Dice.odds(4, () -> fileFaults.omitManifests(branch)),
        Dice.odds(3, () -> fileFaults.wrongListRecord(branch, Fault.WRONG_LIST_COUNTS)),
        Dice.odds(2, () -> fileFaults.wrongListRecord(branch, Fault.WRONG_LIST_LENGTH)),
        Dice.odds(2, () -> fileFaults.wrongTotal(branch)));
  }

  /** The odds favour what can still go wrong: upkeep and undo matter once a repair has landed. */
  private void step() throws Exception {
    boolean landed = repairs.hasLanded();
    dice.runOne(
        Dice.odds(repairOdds(), () -> repairs.repair(branch())),
        Dice.odds(repairs.hasPlan() || repairs.isDone() ? 2 : 18, () -> repairs.savePlan(branch())),
        Dice.odds(repairs.hasPlan() ? 40 : 0, repairs::apply),
        Dice.odds(landed ? 22 : 0, repairs::undo),
        Dice.odds(repairs.hasPlan() ? 30 : 12, () -> commit("rival")),
        Dice.odds(2, evolution::any),
        Dice.odds(4, repairs::setBackAndRecover),
        Dice.odds(landed ? 25 : 2, () -> upkeep(maintenance::restore)),
        Dice.odds(landed ? 20 : 3, () -> upkeep(maintenance::expire)),
        Dice.odds(landed ? 5 : 2, maintenance::removeOrphans));
  }

  private int repairOdds() {
    if (repairs.hasPlan()) {
      return 8;
    }
    if (repairs.isWarned()) {
      return 200;
    }
    return repairs.isDone() ? 8 : 45;
  }

  private boolean upkeep(Dice.Step step) throws Exception {
    List<String> damaged = world.disk.damaged();
    boolean ran = step.run();
    if (!damaged.equals(world.disk.damaged())) {
      repairs.disturb();
    }
    return ran;
  }

  private boolean commit(String group) throws Exception {
    String branch = branch();
    if (!world.isUp(branch) && dice.percent(60)) {
      return false; // Most such commits would fail.
    }
    commits.any(group, branch);
    return true;
  }

  private String branch() {
    List<String> branches = world.branches();
    return branches.contains(favourite) && dice.percent(70) ? favourite : dice.pick(branches);
  }
}
