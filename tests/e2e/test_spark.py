"""Tables that Spark wrote: no false alarm, and a repair changes nothing but what was wrong."""

import datetime
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import bound, caulk_json, get_stat, recipes, set_stat
from harness.forge import EQUALITY_DELETES, POSITION_DELETES, Forge
from harness.oracle import FILE_PATH_ID, applied_deletes, identities
from harness.spark import add_catalog

DEPTHS = ("metadata", "sizes", "footers", "data")
VERSIONS_AND_FORMATS = [(v, f) for v in (1, 2, 3) for f in ("parquet", "orc", "avro")]


def assert_healthy(lake, table, warnings=frozenset()):
    for depth in DEPTHS:
        found = lake.check(table, "--depth", depth)
        assert (found.status, found["verdict"]) == (0, "sound"), found
        assert found.warnings <= warnings, found
    before = lake.state()
    assert lake.repair(table)["committed"] is False
    assert lake.state() == before


def ids(lake, table, where="true"):
    return sorted(row[0] for row in lake.query(f"SELECT id FROM lake.{table} WHERE {where}"))


@pytest.mark.parametrize(("version", "file_format"), VERSIONS_AND_FORMATS)
def test_every_type_is_healthy(spark_lake, version, file_format):
    # Stock Java miscounts ORC columns below a struct that is sometimes null.
    stock = {"null-count-wrong", "value-count-wrong"} if file_format == "orc" else set()
    assert_healthy(spark_lake, recipes.wide(spark_lake, version, file_format), stock)


@pytest.mark.parametrize(
    "recipe", [recipes.events, recipes.evolved, recipes.transforms, recipes.keyed]
)
def test_evolution_transforms_and_deletes_are_healthy(spark_lake, recipe):
    assert_healthy(spark_lake, recipe(spark_lake))


def test_avro_file_longer_than_the_first_read_is_healthy(spark_lake):
    table = spark_lake.restore(
        "long_avro",
        """CREATE TABLE {t} USING iceberg TBLPROPERTIES ('write.format.default'='avro')
           AS SELECT xxhash64(id) AS id FROM range(200000)""",
    )
    assert_healthy(spark_lake, table)


@pytest.mark.parametrize(("version", "file_format"), VERSIONS_AND_FORMATS)
def test_wrong_before_and_right_after(spark_lake, version, file_format):
    lake = spark_lake
    table = recipes.wide(lake, version, file_format)
    right = [i for i in range(300) if i != 5 or version == 1]
    forge = lake.forge(table)
    with forge.data_file(0) as file:
        file["record_count"] += 1000
    with forge.data_file(1) as file:
        file["file_size_in_bytes"] = 0
    if version > 1:
        with forge.data_file(0, POSITION_DELETES) as file:
            file["file_size_in_bytes"] += 9
    lineage = "_row_id, _last_updated_sequence_number" if version == 3 else "0"
    query = f"SELECT id, {lineage} FROM lake.{table} WHERE id < 100 OR id >= 200"
    entries, deletes = identities(forge), applied_deletes(forge)
    with pytest.raises(Exception):  # noqa: B017 (it throws, or the assertion does)
        assert ids(lake, table) == right

    repaired = lake.repair(table)

    assert repaired.errors == {"record-count-wrong", "file-size-wrong"}, repaired
    assert (repaired.status, repaired["counts"]["entries_repaired"]) == (0, min(version + 1, 3))
    forge = lake.forge(table)
    assert (identities(forge), applied_deletes(forge)) == (entries, deletes)
    assert ids(lake, table) == right
    if version == 3:
        # The first file was given ids for the 1,100 rows that it claimed.
        expected = [(i, i, 1) if i < 100 else (i, i + 1000, 3) for i in right if i // 100 != 1]
        assert sorted(lake.query(query)) == expected
    assert lake.repair(table, "--depth", "data")["committed"] is False


@pytest.mark.parametrize("version", [1, 2, 3])
def test_history_is_kept_and_spark_carries_on(spark_lake, version):
    lake = spark_lake
    table = recipes.wide(lake, version, "parquet")
    forge = lake.forge(table)
    with forge.data_file(1) as file:
        set_stat(file, "upper_bounds", 1, bound(120))
    first, second = (s["snapshot-id"] for s in forge.metadata["snapshots"][:2])
    lineage = "_row_id, _last_updated_sequence_number" if version == 3 else "0"
    rows = f"SELECT id, {lineage} FROM lake.{table} WHERE id + 0 < 300"
    entries = f"""SELECT data_file.file_path, snapshot_id, sequence_number, file_sequence_number
                  FROM lake.{table}.entries WHERE status < 2"""
    before = [sorted(lake.query(query)) for query in (rows, entries)]
    assert ids(lake, table, "id = 150") == []

    assert lake.repair(table).status == 0

    assert ids(lake, table, "id = 150") == lake.column(table, where="id = 150") == [150]
    assert [sorted(lake.query(query)) for query in (rows, entries)] == before
    assert ids(lake, f"{table} VERSION AS OF {second}") == list(range(200))
    lake.query(recipes.insert_wide(300, 310).replace("{t}", f"lake.{table}"))
    since_first = lake.spark.read.option("start-snapshot-id", first).table(f"lake.{table}")
    assert sorted(row.id for row in since_first.select("id").collect()) == list(range(100, 310))

    options = "map('rewrite-all', 'true')"
    lake.query(f"CALL lake.system.rewrite_data_files(table => '{table}', options => {options})")
    recipes.expire_snapshots(lake, table)
    assert sorted(lake.query(rows)) == before[0]
    assert lake.check(table, "--depth", "data").status == 0


def test_every_manifest_of_an_evolved_table_is_rewritten_under_its_own_spec(spark_lake):
    lake = spark_lake
    table = recipes.evolved(lake)
    forge = lake.forge(table)
    query = f"SELECT *, _row_id, _spec_id FROM lake.{table}"
    rows, entries = sorted(lake.query(query)), identities(forge)
    for listed in forge.manifests():
        with forge.manifest(listed["manifest_path"]) as manifest:
            manifest.records[0]["data_file"]["file_size_in_bytes"] += 1
    with forge.data_file(0) as file:
        set_stat(file, "upper_bounds", 1, bound(2, "int"))

    repaired = lake.repair(table)

    assert repaired.status == 0, repaired
    assert repaired["counts"]["manifests_rewritten"] == len(forge.manifests())
    forge = lake.forge(table)
    assert ".gz." in forge.metadata_location
    assert identities(forge) == entries
    assert get_stat(forge.files()[0], "upper_bounds", 1) == bound(9, "long")
    assert sorted(lake.query(query)) == rows


def test_equality_deletes_apply_again(spark_lake):
    lake = spark_lake
    table = recipes.keyed(lake)
    forge = lake.forge(table)
    for index in (0, 1):
        with forge.data_file(index, EQUALITY_DELETES) as file:
            for side in ("lower_bounds", "upper_bounds"):
                set_stat(file, side, 2, b"zz")
    with forge.data_file(2, EQUALITY_DELETES) as file:
        file["record_count"] = 0
    entries = identities(forge)
    assert {1, 2} <= set(ids(lake, table))

    repaired = lake.repair(table, "--fix-warnings")

    assert (repaired.status, repaired["counts"]["entries_repaired"]) == (0, 3), repaired
    assert (repaired["plan"]["operation"], repaired["plan"]["changes_rows"]) == ("delete", True)
    assert identities(lake.forge(table)) == entries
    assert ids(lake, table) == [0, 4, 5, 6, 7, 8, 9, 11]


def test_position_deletes_scoped_to_the_wrong_path_apply_again(spark_lake):
    lake = spark_lake
    table = recipes.events(lake)
    with lake.forge(table).data_file(0, POSITION_DELETES) as file:
        file["referenced_data_file"] = None
        for side in ("lower_bounds", "upper_bounds"):
            set_stat(file, side, FILE_PATH_ID, b"file:/elsewhere.parquet")
    assert 5 in ids(lake, table)

    repaired = lake.repair(table, "--fix-warnings")

    assert (repaired.status, repaired.errors) == (0, {"bound-excludes-data"}), repaired
    assert ids(lake, table) == recipes.EVENT_IDS


def test_cardinality_of_a_vector_is_restored(spark_lake):
    lake = spark_lake
    table = recipes.events(lake, 3)
    forge = lake.forge(table)
    assert len({file["file_path"] for file in forge.files(POSITION_DELETES)}) == 1
    with forge.data_file(1, POSITION_DELETES) as file:
        file["record_count"] = 7

    repaired = lake.repair(table)

    assert (repaired.errors, repaired["counts"]["entries_repaired"]) == ({"record-count-wrong"}, 1)
    assert ids(lake, table) == lake.column(table) == recipes.EVENT_IDS


def _import_plain_parquet(lake, name):
    folder = lake.table_folder(name) / "plain"
    folder.mkdir()
    start = datetime.datetime(2026, 3, 14, tzinfo=datetime.timezone.utc)
    times = pa.array(
        [start + datetime.timedelta(hours=i) for i in range(4)], pa.timestamp("ms", "UTC")
    )
    pq.write_table(pa.table({"id": range(4), "ts": times}), folder / "milliseconds.parquet")
    # parquet-java's own statistics for the row group that holds the NaN are of no use.
    nan = lake.spark.sql("SELECT id, if(id = 350, double('NaN'), id) AS d FROM range(100, 400)")
    small_groups = {"parquet.block.row.count.limit": "100"}
    nan.write.options(**small_groups).mode("append").parquet(str(folder))
    lake.query(f"CALL lake.system.add_files('{name}', '`parquet`.`{folder}`')")


def test_faults_of_stock_imports(spark_lake):
    lake = spark_lake
    table = lake.restore(
        "imported",
        "CREATE TABLE {t} (id bigint, ts timestamp, d double) USING iceberg",
        _import_plain_parquet,
    )
    filters = ("ts > timestamp'2026-01-01'", "d = 320")
    assert all(ids(lake, table, where) == [] for where in filters)
    assert lake.column(table, where="ts > '2026-01-01T00:00:00+00:00'") == []

    found = lake.check(table, "--depth", "data")
    assert {f["column"] for f in found.findings("bound-excludes-data", "error")} == {"ts", "d"}, (
        found
    )
    assert "2026-03-14" in next(f for f in found.findings() if f["column"] == "ts")["actual"]
    assert lake.repair(table, "--depth", "data").status == 0
    assert ids(lake, table, "d = 320") == [320]
    assert lake.column(table, where="ts > '2026-01-01T00:00:00+00:00'") == [0, 1, 2, 3]
    # Spark now plans the file, but then prunes it by the footer's own milliseconds.
    late = lake.spark.sql(f"SELECT id FROM lake.{table} WHERE ts > timestamp'2026-01-01'")
    assert late.rdd.getNumPartitions() == 1


def test_folder_table_is_committed_as_hadoop_expects(spark_lake, tmp_path):
    lake = spark_lake
    add_catalog(lake.spark, "folders", {"type": "hadoop", "warehouse": f"file://{tmp_path}"})
    lake.query("CREATE TABLE folders.t USING iceberg AS SELECT id FROM range(10)")
    folder = tmp_path / "t"
    with Forge(folder / "metadata/v1.metadata.json").data_file(0) as file:
        file["record_count"] = 1000
    assert lake.query("SELECT count(*) FROM folders.t") == [(1000,)]

    repaired = caulk_json("repair", folder, "--yes")

    assert repaired["metadata_location"].endswith("/metadata/v2.metadata.json"), repaired
    assert (folder / "metadata/version-hint.text").read_text().strip() == "2"
    assert lake.query("SELECT count(*) FROM folders.t") == [(10,)]
    lake.query("INSERT INTO folders.t VALUES (10)")
    assert lake.query("SELECT count(*) FROM folders.t") == [(11,)]
    shutil.rmtree(folder / "data")
    assert caulk_json("check", folder).errors == {"file-missing"}
