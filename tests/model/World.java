import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;

/** The state of one history: its table, and what the model knows of it. */
final class World implements AutoCloseable {
  final Path folder;
  final Dice dice;
  final Journal journal;
  final SqliteCatalog catalog;
  final FileFormat format;

  /**
   * Whether a Puffin file may hold several vectors. Java's incremental cleanup erases such a file
   * once any one of them is replaced, so these histories expire by reachability alone.
   */
  final boolean sharesPuffinFiles;

  final Disk disk = new Disk();
  final Ledger ledger = new Ledger();
  final ListedRows listedRows = new ListedRows(ledger, disk);
  final TableReader reader = new TableReader(listedRows);

  /** The faults injected so far. */
  final Set<Fault> faults = new HashSet<>();

  /**
   * Branches whose list or manifests may hide entries. A writer that merged their manifests would
   * make the loss permanent, through no fault of caulk's, so rivals only append to them.
   */
  final Set<String> fragile = new HashSet<>();

  private final Map<Long, View> views = new HashMap<>();
  private String loadedFrom;
  private Table loaded;

  World(long seed, Path folder, Journal journal) throws IOException, SQLException {
    this.folder = Files.createDirectories(folder);
    this.journal = journal;
    dice = new Dice(seed);
    catalog = new SqliteCatalog(folder);
    format = dice.percent(80) ? FileFormat.PARQUET : FileFormat.AVRO;
    sharesPuffinFiles = dice.percent(25);
  }

  /** The table as it would be with every damaged file restored. Not for writing. */
  Table table() {
    String pointer = catalog.pointer();
    if (!pointer.equals(loadedFrom)) {
      loaded = catalog.load(disk.whole);
      loadedFrom = pointer;
    }
    return loaded;
  }

  /** The table as a writer finds it. */
  Table realTable() {
    return catalog.load(disk.real);
  }

  /** To be called once a file has changed in place. */
  void forget() {
    loadedFrom = null;
    views.clear();
  }

  int version() {
    return TableUtil.formatVersion(table());
  }

  List<String> branches() {
    Map<String, SnapshotRef> refs = table().refs();
    return refs.keySet().stream().filter(name -> refs.get(name).isBranch()).sorted().toList();
  }

  View view(String ref) {
    return view(table().snapshot(ref));
  }

  View view(Snapshot snapshot) {
    return views.computeIfAbsent(snapshot.snapshotId(), id -> reader.read(table(), snapshot));
  }

  Map<String, View> branchViews() {
    Map<String, View> found = new TreeMap<>();
    branches().forEach(branch -> found.put(branch, view(branch)));
    return found;
  }

  Set<Long> meant(String branch) {
    return ledger.meant(table().snapshot(branch).snapshotId());
  }

  /** Gives up knowing about the rows on which the branch and the ledger now differ. */
  void concede(String branch) {
    ledger.unknowable.addAll(view(branch).rows().differences(meant(branch)));
  }

  /** Whether Java can load the table and the branch's list. */
  boolean isUp(String branch) {
    return !disk.isDamaged(catalog.pointer())
        && !disk.isDamaged(table().snapshot(branch).manifestListLocation());
  }

  boolean hasAny(Fault... kinds) {
    return List.of(kinds).stream().anyMatch(faults::contains);
  }

  @Override
  public void close() throws SQLException {
    catalog.close();
  }
}
