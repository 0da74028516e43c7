import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;

/** Creates the table, and changes its schema, spec, format version and branches. */
final class Evolution {
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "uid", Types.LongType.get()),
          Types.NestedField.required(2, "key", Types.LongType.get()),
          Types.NestedField.required(3, "part", Types.IntegerType.get()));

  private final World world;
  private final Dice dice;
  private int names;

  Evolution(World world) {
    this.world = world;
    dice = world.dice;
  }

  void create() {
    int version = dice.pick(List.of(1, 2, 2, 2, 3, 3));
    PartitionSpec spec =
        dice.percent(70)
            ? PartitionSpec.builderFor(SCHEMA).identity("part").build()
            : PartitionSpec.unpartitioned();
    Map<String, String> properties = new HashMap<>();
    properties.put("format-version", Integer.toString(version));
    properties.put("commit.retry.num-retries", "0");
    properties.put("commit.manifest.min-count-to-merge", dice.percent(30) ? "3" : "100");
    // Compression and full-size buffers would cost more than all else in such small files.
    properties.put("write.parquet.compression-codec", "uncompressed");
    properties.put("write.parquet.page-size-bytes", "4096");
    properties.put("write.parquet.dict-size-bytes", "4096");
    properties.put("write.avro.compression-codec", "uncompressed");
    world.catalog.create(
        TableMetadata.newTableMetadata(SCHEMA, spec, world.catalog.location, properties),
        world.disk.real);
    world.journal.step(
        "table",
        "v" + version,
        world.format + (spec.isPartitioned() ? ", partitioned by part" : ", unpartitioned"));
  }

  boolean any() throws Exception {
    if (world.disk.isDamaged(world.catalog.pointer())) {
      return false;
    }
    dice.runOne(
        Dice.odds(3, this::changeSchema),
        Dice.odds(4, this::changeSpec),
        Dice.odds(4, this::branch),
        Dice.odds(1, this::upgrade));
    return true;
  }

  private boolean changeSchema() {
    Table table = world.realTable();
    List<Types.NestedField> columns = table.schema().columns();
    String last = columns.get(columns.size() - 1).name();
    String fresh = "text" + ++names;
    if (columns.size() == SCHEMA.columns().size()) {
      table.updateSchema().addColumn(fresh, Types.StringType.get()).commit();
      return done("schema-change", "add " + fresh);
    }
    if (dice.percent(50)) {
      table.updateSchema().renameColumn(last, fresh).commit();
      return done("schema-change", "rename " + last + " to " + fresh);
    }
    table.updateSchema().deleteColumn(last).commit();
    return done("schema-change", "drop " + last);
  }

  private boolean changeSpec() {
    Table table = world.realTable();
    var active = table.spec().fields().stream().filter(f -> !f.transform().isVoid()).toList();
    if (!active.isEmpty() && (active.size() > 1 || dice.percent(50))) {
      String name = dice.pick(active).name();
      table.updateSpec().removeField(name).commit();
      return done("spec-change", "remove " + name);
    }
    String name = "field" + ++names;
    var term =
        active.isEmpty()
            ? Expressions.<Integer>ref("part")
            : Expressions.<Integer>truncate("part", 1 + names);
    table.updateSpec().addField(name, term).commit();
    return done("spec-change", "add " + name + " = " + term);
  }

  private boolean branch() {
    if (world.branches().size() > 1) {
      return false;
    }
    Table table = world.realTable();
    table.manageSnapshots().createBranch("side", table.currentSnapshot().snapshotId()).commit();
    if (world.fragile.contains("main")) {
      world.fragile.add("side");
    }
    return done("branch", "side, from main");
  }

  private boolean upgrade() {
    int next = world.version() + 1;
    if (next > 3) {
      return false;
    }
    world.realTable().updateProperties().set("format-version", Integer.toString(next)).commit();
    return done("upgrade", "to v" + next);
  }

  private boolean done(String kind, String detail) {
    world.journal.step("table", kind, detail);
    return true;
  }
}
