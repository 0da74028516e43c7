import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** The exit status and JSON report of one run of caulk. */
record Report(int status, JsonNode json) {
  /** Whether it says that the catalog's pointer has moved. */
  boolean committed() {
    return json.path("committed").asBoolean() && !onlyRestored();
  }

  boolean onlyRestored() {
    return json.path("committed").asBoolean()
        && plan().path("operation").asText().equals("restore");
  }

  /** The files that it has put back. */
  List<String> restored() {
    boolean wrote =
        !json.path("dry_run").asBoolean() && json.path("counts").path("files_restored").asInt() > 0;
    return findings().stream()
        .filter(f -> wrote && f.path("planned").asBoolean() && f.hasNonNull("source"))
        .map(f -> f.path(f.hasNonNull("file") ? "file" : "manifest").asText())
        .distinct()
        .toList();
  }

  JsonNode plan() {
    return json.path("plan");
  }

  List<JsonNode> findings() {
    List<JsonNode> findings = new ArrayList<>();
    json.path("findings").forEach(findings::add);
    return findings;
  }

  List<JsonNode> plannedUnsafe() {
    return findings().stream()
        .filter(f -> f.path("planned").asBoolean() && f.path("fix").asText().equals("unsafe"))
        .toList();
  }

  boolean hasWarnings() {
    return findings().stream().anyMatch(f -> f.path("severity").asText().equals("warning"));
  }

  List<String> errors() {
    return findings().stream()
        .filter(finding -> finding.path("severity").asText().equals("error"))
        .map(Report::describe)
        .toList();
  }

  private static String describe(JsonNode finding) {
    long atStake = finding.path("rows_at_stake").asLong();
    return String.format(
        "%s %s(%s%s%s)",
        finding.path("name").asText(),
        finding.hasNonNull("file") ? Disk.name(finding.get("file").asText()) : "",
        finding.path("fix").asText(),
        finding.path("planned").asBoolean() ? ", planned" : "",
        atStake == 0 ? "" : ", " + atStake + " at stake");
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("exit " + status);
    if (committed()) {
      text.append(", committed ").append(plan().path("operation").asText());
      text.append(" with row_change ").append(plan().path("row_change"));
      text.append(" and changes_rows ").append(plan().path("changes_rows"));
    }
    if (json.hasNonNull("error")) {
      text.append(", ").append(json.get("error").path("message").asText());
    }
    var shown = new TreeSet<String>();
    findings().stream()
        .filter(f -> f.path("planned").asBoolean() || f.path("severity").asText().equals("error"))
        .forEach(finding -> shown.add(describe(finding)));
    return shown.isEmpty() ? text.toString() : text + " " + shown;
  }
}
