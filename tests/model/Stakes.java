import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;

/** Compares what a plan states of rows with what its commit did. */
final class Stakes {
  private final World world;

  Stakes(World world) {
    this.world = world;
  }

  void judgeRowChange(Landing landing) {
    if (!canKnowCounts(landing)) {
      return;
    }
    long actual = landing.after().recordedRows() - landing.before().recordedRows();
    long stated = landing.report().plan().path("row_change").asLong();
    // Files that an earlier commit left out are recorded only in the totals that it carried on.
    boolean givesUpUnlisted =
        landing.report().plannedUnsafe().stream()
            .anyMatch(finding -> finding.path("name").asText().equals("manifest-list-incomplete"));
    world.journal.require(
        stated == actual
            || givesUpUnlisted && stated == total(landing.after()) - total(landing.before()),
        Property.ROW_CHANGE_IS_EXACT,
        "stated " + stated + ", but the data entries' rows changed by " + actual);
  }

  private static long total(View view) {
    return Long.parseLong(view.snapshot().summary().get("total-records"));
  }

  void judgeUnsafe(Landing landing, List<JsonNode> unsafe) {
    Set<Long> changed = new TreeSet<>(landing.lost());
    changed.addAll(landing.revived());
    world.journal.requireNone(
        changed.stream().filter(uid -> !covers(landing, unsafe, uid)).toList(),
        Property.UNSAFE_CHANGES_ONLY_NAMED_FILES,
        "no planned unsafe finding names a file of the lost or revived rows");
    if (canKnowCounts(landing) && !world.hasAny(Fault.WRONG_RECORD_COUNT)) {
      // Only the lost list could tell how many rows its commit had deleted.
      Set<Long> counted = isTableWide(landing, unsafe) ? landing.lost() : changed;
      long stated = unsafe.stream().mapToLong(f -> f.path("rows_at_stake").asLong()).sum();
      world.journal.require(
          counted.size() <= stated,
          Property.UNSAFE_STATES_ROWS_AT_STAKE,
          stated + " at stake, but lost " + landing.lost() + " and revived " + landing.revived());
    }
  }

  /** Whether a finding is of the list, the snapshot or the metadata file, and so of any row. */
  boolean isTableWide(Landing landing, List<JsonNode> findings) {
    return findings.stream().anyMatch(finding -> subjects(landing, finding) == null);
  }

  /** Whether a finding names a data file that holds the row, or a delete file that names it. */
  boolean covers(Landing landing, List<JsonNode> findings, long uid) {
    Ledger.Row row = world.ledger.row(uid);
    List<String> holders = new ArrayList<>(world.ledger.data.keySet());
    holders.removeIf(location -> !world.ledger.data.get(location).contains(row));
    for (JsonNode finding : findings) {
      List<ContentFile<?>> subjects = subjects(landing, finding);
      // The data file may be one that the same repair lists again, and so not among the entries.
      if (subjects == null || holders.contains(finding.path("file").asText(""))) {
        return true;
      }
      for (ContentFile<?> file : subjects) {
        boolean named =
            file.content() == FileContent.DATA
                ? holders.contains(file.location())
                : holders.stream()
                    .anyMatch(holder -> world.listedRows.names((DeleteFile) file, holder, row));
        if (named) {
          return true;
        }
      }
    }
    return false;
  }

  /** The entries that a finding is about, or null if it is about the whole snapshot. */
  private List<ContentFile<?>> subjects(Landing landing, JsonNode finding) {
    String file = finding.path("file").asText("");
    if (file.contains("/data/")) {
      return landing.before().entries().stream().filter(f -> f.location().equals(file)).toList();
    }
    var manifests = landing.before().manifests();
    return manifests.getOrDefault(file, manifests.get(finding.path("manifest").asText("")));
  }

  /** False where what would have told the counts is lost, and what is left of them is forged. */
  private boolean canKnowCounts(Landing landing) {
    boolean listsAreWhole =
        landing.before().locations().stream().noneMatch(world.disk.damagedMetadata()::contains);
    boolean countsAreTrue =
        !world.hasAny(
            Fault.WRONG_LIST_COUNTS,
            Fault.WRONG_TOTAL,
            Fault.APPEND_OMITS_MANIFESTS,
            Fault.LIST_CUT_AT_BLOCK);
    return !landing.isRepoint() && (listsAreWhole || countsAreTrue);
  }
}
