import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What happened in one history: its steps in words, their counts, and what was violated. */
final class Journal {
  final List<String> lines = new ArrayList<>();
  final Map<String, Integer> counts = new TreeMap<>();
  final Map<Property, String> violations = new EnumMap<>(Property.class);
  private int steps;

  void step(String group, String kind, String detail) {
    count(group, kind);
    lines.add(String.format("%3d. %s %s: %s", ++steps, group, kind, detail));
  }

  void note(String text) {
    lines.add("       " + text);
  }

  void count(String group, String kind) {
    counts.merge(group + "/" + kind, 1, Integer::sum);
  }

  void require(boolean holds, Property property, String otherwise) {
    count("judged", property.toString());
    if (!holds) {
      violations.putIfAbsent(property, otherwise);
      note("VIOLATED " + property + ": " + otherwise);
    }
  }

  void requireNone(Collection<?> offenders, Property property, String what) {
    require(offenders.isEmpty(), property, what + " " + offenders);
  }

  int steps() {
    return steps;
  }

  boolean hasEnded() {
    return violations.keySet().stream().anyMatch(property -> property.endsHistory);
  }
}
