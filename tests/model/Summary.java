import java.io.PrintStream;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The totals of a run, and its failures by property. */
final class Summary {
  private static final int SEEDS_SHOWN = 20;

  private final Map<String, Integer> counts = new TreeMap<>();
  private final Map<Property, List<Long>> failures = new EnumMap<>(Property.class);
  private int histories;
  private int steps;
  private int failed;

  void add(long seed, Journal journal) {
    histories++;
    steps += journal.steps();
    failed += journal.violations.isEmpty() ? 0 : 1;
    journal.counts.forEach((kind, count) -> counts.merge(kind, count, Integer::sum));
    for (Property property : journal.violations.keySet()) {
      failures.computeIfAbsent(property, unused -> new ArrayList<>()).add(seed);
    }
  }

  boolean passed() {
    return failed == 0;
  }

  void print(PrintStream out) {
    Map<String, List<String>> groups = new TreeMap<>();
    counts.forEach(
        (kind, count) -> {
          String[] parts = kind.split("/");
          groups.computeIfAbsent(parts[0], unused -> new ArrayList<>()).add(parts[1] + "=" + count);
        });
    groups.forEach((group, kinds) -> out.println(group + ": " + String.join(" ", kinds)));
    failures.forEach(
        (property, seeds) ->
            out.printf(
                "FAILED %s in %d, such as seeds %s%n",
                property, seeds.size(), seeds.stream().limit(SEEDS_SHOWN).toList()));
    out.printf("%d histories, %d steps, %d histories failed%n", histories, steps, failed);
  }
}
