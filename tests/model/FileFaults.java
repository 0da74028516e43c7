import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.util.JsonUtil;

/** Damage to files that are already written. Each gives false if it finds no whole file to harm. */
final class FileFaults {
  private final World world;
  private final Dice dice;
  private final Commits commits;

  FileFaults(World world, Commits commits) {
    this.world = world;
    this.commits = commits;
    dice = world.dice;
  }

  boolean loseDataFile(String branch) throws IOException {
    List<String> locations = new ArrayList<>();
    for (View.Scan scan : world.view(branch).scans()) {
      // A file with deletes is the harder one to drop and to bring back.
      for (int odds = scan.deletes().isEmpty() ? 1 : 5; odds > 0; odds--) {
        locations.add(scan.file().location());
      }
    }
    return lose(locations, Fault.LOST_DATA_FILE);
  }

  boolean loseDeleteFile(String branch) throws IOException {
    return lose(
        world.view(branch).locations().stream()
            .filter(path -> path.contains("/data/") && !world.ledger.data.containsKey(path))
            .toList(),
        Fault.LOST_DELETE_FILE);
  }

  boolean loseManifest(String branch) throws IOException {
    return lose(manifests(branch), Fault.LOST_MANIFEST);
  }

  boolean loseList(String branch) throws IOException {
    // Going back past a commit that removed files makes them live again.
    if (!world.fragile.contains(branch) && dice.percent(50)) {
      commits.removeFiles(branch);
    }
    // With its commit's own manifests, caulk would rebuild the list instead of going back.
    List<String> own =
        manifests(branch).stream()
            .filter(path -> list(branch).contains(Disk.name(path).substring(0, 24)))
            .toList();
    if (dice.percent(50)) {
      lose(own, Fault.LOST_MANIFEST);
    }
    return lose(List.of(list(branch)), Fault.LOST_LIST);
  }

  boolean loseMetadata() throws IOException {
    // The older file must have a snapshot, since the model follows branches.
    boolean hasPast = world.table().history().size() > 1;
    return hasPast && lose(List.of(world.catalog.pointer()), Fault.LOST_METADATA);
  }

  boolean cutManifestAtBlock(String branch) throws IOException {
    return cutAtBlock(manifests(branch), Fault.MANIFEST_CUT_AT_BLOCK);
  }

  boolean cutListAtBlock(String branch) throws IOException {
    return cutAtBlock(List.of(list(branch)), Fault.LIST_CUT_AT_BLOCK);
  }

  boolean omitManifests(String branch) throws IOException {
    world.fragile.add(branch);
    if (!commits.append(branch).land("commit", "to-omit-manifests")) {
      return false;
    }
    AvroFile list = AvroFile.read(list(branch));
    List<GenericRecord> omitted = dice.some(list.records(), 2);
    list.records().removeIf(record -> omitted.stream().anyMatch(other -> other == record));
    String detail = omitted.stream().map(this::describe).toList().toString();
    Files.write(Disk.path(list(branch)), list.encode());
    return done(Fault.APPEND_OMITS_MANIFESTS, detail);
  }

  boolean wrongListRecord(String branch, Fault fault) throws IOException {
    if (world.disk.isDamaged(list(branch))) {
      return false;
    }
    AvroFile list = AvroFile.read(list(branch));
    if (list.records().isEmpty()) {
      return false;
    }
    GenericRecord record = dice.pick(list.records());
    String how;
    if (fault == Fault.WRONG_LIST_LENGTH) {
      int error = dice.pick(List.of(-20, 20, 3000));
      record.put("manifest_length", (Long) record.get("manifest_length") + error);
      how = "length off by " + error;
    } else if (dice.percent(50)) {
      record.put("added_files_count", 0);
      record.put("existing_files_count", 0);
      how = "no live files";
      if (dice.percent(50)) {
        record.put("added_rows_count", 0L);
        record.put("existing_rows_count", 0L);
        how += " or rows";
      }
    } else {
      record.put("added_rows_count", (Long) record.get("added_rows_count") + 7);
      how = "7 rows too many";
    }
    Files.write(Disk.path(list(branch)), list.encode());
    return done(fault, how + " for " + describe(record));
  }

  boolean wrongTotal(String branch) throws IOException {
    if (world.disk.isDamaged(world.catalog.pointer())) {
      return false;
    }
    File file = Disk.path(world.catalog.pointer()).toFile();
    JsonNode metadata = JsonUtil.mapper().readTree(file);
    String key = dice.pick(List.of("total-records", "total-records", "total-data-files"));
    int error = dice.pick(List.of(-1, 3));
    for (JsonNode snapshot : metadata.get("snapshots")) {
      if (snapshot.get("snapshot-id").asLong() == world.view(branch).id()) {
        ObjectNode summary = (ObjectNode) snapshot.get("summary");
        summary.put(key, Long.toString(Math.abs(summary.path(key).asLong() + error)));
      }
    }
    JsonUtil.mapper().writeValue(file, metadata);
    return done(Fault.WRONG_TOTAL, key + " of " + branch + " off by " + error);
  }

  private boolean lose(List<String> candidates, Fault fault) throws IOException {
    String location = pickWhole(candidates);
    if (location == null) {
      return false;
    }
    boolean cut = dice.percent(30);
    byte[] content = Files.readAllBytes(Disk.path(location));
    world.disk.damage(location, cut ? Arrays.copyOf(content, content.length / 3) : null);
    return done(fault, describe(location) + (cut ? " is cut" : " is gone"));
  }

  /** Leaves what a file of several blocks would be, had it been cut between two of them. */
  private boolean cutAtBlock(List<String> candidates, Fault fault) throws IOException {
    String location = pickWhole(candidates);
    if (location == null) {
      return false;
    }
    AvroFile file = AvroFile.read(location);
    int total = file.records().size();
    if (total == 0) {
      return false;
    }
    int kept = dice.between(0, total - 1);
    file.records().subList(kept, total).clear();
    world.disk.damage(location, file.encode());
    return done(fault, describe(location) + " keeps " + kept + " of " + total + " records");
  }

  private String pickWhole(List<String> candidates) {
    List<String> whole = candidates.stream().filter(path -> !world.disk.isDamaged(path)).toList();
    return whole.isEmpty() ? null : dice.pick(whole);
  }

  private String describe(GenericRecord listRecord) {
    return describe(listRecord.get("manifest_path").toString());
  }

  private String describe(String location) {
    for (View view : world.branchViews().values()) {
      if (view.manifests().containsKey(location)) {
        var files = view.manifests().get(location).stream().map(f -> Disk.name(f.location()));
        return "the manifest of " + files.toList();
      }
    }
    return Disk.name(location);
  }

  private String list(String branch) {
    return world.table().snapshot(branch).manifestListLocation();
  }

  private List<String> manifests(String branch) {
    return List.copyOf(world.view(branch).manifests().keySet());
  }

  private boolean done(Fault fault, String detail) {
    world.faults.add(fault);
    world.forget();
    if (fault != Fault.LOST_DATA_FILE && fault != Fault.LOST_DELETE_FILE) {
      world.fragile.addAll(world.branches());
    }
    world.journal.step("fault", fault.toString(), detail);
    return true;
  }
}
