import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Plays seeded histories against the program that CAULK_PROGRAM names. */
@Command(name = "./dev model", showDefaultValues = true)
public final class ModelTest implements Callable<Integer> {
  private static final int PATIENCE_MINUTES = 10;

  @Option(names = "--histories", paramLabel = "N", description = "How many to play.")
  private int histories = 1000;

  @Option(names = "--first-seed", paramLabel = "S", description = "The others follow it.")
  private long firstSeed = 1;

  @Option(names = "--jobs", paramLabel = "J", description = "How many to play at once.")
  private int jobs = Runtime.getRuntime().availableProcessors();

  @Option(names = "--keep", description = "Keep each history's folder, and print its steps.")
  private boolean keep;

  @Option(names = "--help", usageHelp = true, description = "Show this.")
  private boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new ModelTest()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    Path program = Path.of(System.getenv("CAULK_PROGRAM")).toAbsolutePath();
    if (!Files.isExecutable(program) || histories < 1 || jobs < 1) {
      System.err.println("needs a program at " + program + ", a history and a job");
      return 2;
    }
    Path root = Files.createTempDirectory("caulk-model-");
    ExecutorService pool = Executors.newFixedThreadPool(jobs);
    Queue<Future<Journal>> results = new ArrayDeque<>();
    for (int i = 0; i < histories; i++) {
      long seed = firstSeed + i;
      results.add(pool.submit(() -> play(seed, root.resolve(Long.toString(seed)), program)));
    }
    Summary summary = new Summary();
    for (long seed = firstSeed; !results.isEmpty(); seed++) {
      Journal journal = results.remove().get(PATIENCE_MINUTES, TimeUnit.MINUTES);
      summary.add(seed, journal);
      if (keep || !journal.violations.isEmpty()) {
        System.out.println("seed " + seed + ": violates " + journal.violations.keySet());
        journal.lines.forEach(System.out::println);
        System.out.printf(
            "replay: CAULK_PROGRAM=%s ./dev model --first-seed %d --histories 1 --keep%n%n",
            program, seed);
      }
    }
    summary.print(System.out);
    if (keep) {
      System.out.println("kept in " + root);
    } else {
      delete(root);
    }
    return summary.passed() ? 0 : 1;
  }

  private Journal play(long seed, Path folder, Path program) throws IOException {
    Journal journal = History.play(seed, folder, program);
    if (!keep) {
      delete(folder);
    }
    return journal;
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
