import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.util.JsonUtil;

/** Runs the program, and judges what must hold of any run. */
final class Caulk {
  private static final int PATIENCE_SECONDS = 120;
  private static final Set<String> KEPT_VARIABLES =
      Set.of("PATH", "TMPDIR", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS");

  private final World world;
  private final Path program;

  Caulk(World world, Path program) {
    this.world = world;
    this.program = program;
  }

  Report run(List<String> arguments) throws IOException, InterruptedException {
    String pointer = world.catalog.pointer();
    List<String> damaged = world.disk.damaged();
    Report report = execute(arguments);
    Journal journal = world.journal;
    String verb = arguments.contains("--save-plan") ? "save-plan" : arguments.get(0);
    journal.step("caulk", verb, String.join(" ", arguments.subList(1, arguments.size())));
    journal.note(report.toString());
    journal.count("exit", verb + "-" + report.status());
    journal.require(
        report.status() <= 4 && report.json().path("exit_status").asInt(-1) == report.status(),
        Property.NO_CRASH,
        "exit " + report.status() + ": " + Files.readString(world.folder.resolve("stderr")));

    List<String> restored = report.restored().stream().filter(damaged::contains).toList();
    restored.forEach(location -> journal.count("landed", "restore"));
    journal.requireNone(
        world.disk.noteRestored(restored), Property.RESTORES_THE_SAME_BYTES, "restored");
    boolean moved = !pointer.equals(world.catalog.pointer());
    boolean mayCommit = arguments.contains("--yes") && report.status() != 2 && report.status() != 4;
    journal.require(
        moved == report.committed() && (mayCommit || !moved),
        Property.COMMITS_ONLY_WHEN_IT_SAYS,
        "the catalog's pointer " + (moved ? "moved" : "stayed") + " after " + report);
    if (world.faults.isEmpty()) {
      journal.require(
          report.errors().isEmpty() && (report.status() == 0 || verb.matches("apply|undo")),
          Property.HEALTHY_HAS_NO_ERROR,
          report.toString());
    }
    return report;
  }

  private Report execute(List<String> arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(arguments);
    command.addAll(List.of("--catalog", "lake", "--uri", world.catalog.uri));
    command.addAll(List.of("--threads", "1", "--output", "json"));
    Path output = world.folder.resolve("stdout");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(world.folder.toFile())
            .redirectInput(Path.of("/dev/null").toFile())
            .redirectOutput(output.toFile())
            .redirectError(world.folder.resolve("stderr").toFile());
    builder.environment().keySet().retainAll(KEPT_VARIABLES);
    builder.environment().put("HOME", "/nonexistent");
    builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    Process process = builder.start();
    if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
      process.destroyForcibly().waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
    JsonNode json;
    try {
      json = JsonUtil.mapper().readTree(output.toFile());
    } catch (JsonProcessingException e) {
      json = MissingNode.getInstance();
    }
    return new Report(process.exitValue(), json);
  }
}
