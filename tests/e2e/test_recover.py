"""`caulk recover`, on SQLite and folders. Other engines write the tables and judge the result."""

import json
import shutil

import pyarrow as pa
import pytest
from harness import caulk_json, mishaps, recipes
from harness.forge import local_path
from harness.incidents import append, fork, metadata_files, restore_catalog
from harness.orders import ALL_IDS, ORDERS, order_rows
from harness.process import Terminal
from harness.races import at_the_swap
from harness.spark import add_catalog
from harness.verdicts import assert_commits, assert_writes_nothing
from harness.writer import TABLE, Writer
from pyiceberg.types import LongType, StringType

UNSAFE = "--unsafe-fixes"


def recover(lake, name, operation, *flags):
    """A dry run and a run without the flag write nothing, and a second run finds nothing to do."""
    before, _ = lake.state()
    dry = lake.run("recover", name, "--dry-run", *flags)
    assert lake.state()[0] == before
    if UNSAFE in flags and operation != "pick-side":
        assert_writes_nothing(lake, 2, "recover", name, *(f for f in flags if f != UNSAFE))
    done = assert_commits(lake.run("recover", name, "--yes", *flags))
    assert (done["plan"], done["plan"]["operation"]) == (dry["plan"], operation)
    assert done["plan"]["unsafe"] == (UNSAFE in flags)
    assert lake.state()[0].items() >= before.items()
    assert_writes_nothing(lake, 0, "recover", name, *flags)
    after = lake.check(name, "--depth", "data")
    assert after.status == 0 and not after.findings("history-forked"), after
    assert not after.findings("catalog-behind"), after
    return done


def spark_ids(lake, name):
    return sorted(row[0] for row in lake.query(f"SELECT id FROM lake.{name}"))


def events(lake, version):
    if version > 1:
        return recipes.events(lake, version)
    return lake.restore(
        "events_v1",
        """CREATE TABLE {t} (id bigint, region string, amount decimal(9, 2), ts timestamp,
                             note string, place struct<x: double>)
           USING iceberg PARTITIONED BY (months(ts)) TBLPROPERTIES ('format-version'='1')""",
        recipes.insert_events(0, 200),
        recipes.insert_events(200, 400),
    )


def insert(lake, name, first, end):
    lake.query(recipes.insert_events(first, end).replace("{t}", f"lake.{name}"))
    return lake.metadata_location(name)


def assert_spark_goes_on(lake, name, ids):
    assert spark_ids(lake, name) == ids
    insert(lake, name, 9000, 9002)
    recipes.expire_snapshots(lake, name)
    assert spark_ids(lake, name) == [*ids, 9000, 9001]
    assert lake.check(name, "--depth", "data").status == 0


def test_forward(lake, forge):
    _, newest = restore_catalog(lake, ORDERS, 3)
    assert recover(lake, ORDERS, "forward")["plan"]["row_change"] == 3
    assert lake.metadata_location(ORDERS) == newest
    assert lake.column(ORDERS) == [*ALL_IDS, 100, 101, 102]


def test_forward_passes_over_a_commit_that_failed(lake, forge):
    _, newest = restore_catalog(lake, ORDERS, 3)
    failed = json.loads(local_path(newest).read_text())["snapshots"][-1]
    forge.delete(failed["manifest-list"])
    assert "passed over" in recover(lake, ORDERS, "forward")["warnings"][0]
    assert lake.column(ORDERS) == [*ALL_IDS, 100, 101]


def test_a_target_that_is_not_whole_is_refused(lake, forge):
    _, newest = restore_catalog(lake, ORDERS, 3)
    for snapshot in json.loads(local_path(newest).read_text())["snapshots"][-2:]:
        forge.delete(snapshot["manifest-list"])
    assert_writes_nothing(lake, 2, "recover", ORDERS)
    assert_writes_nothing(lake, 2, "recover", ORDERS, "--from", newest, UNSAFE)


def test_two_lines_that_descend_are_refused_until_one_is_named(lake, forge):
    old = lake.metadata_location(ORDERS)
    heads = fork(lake, ORDERS, 3, 2)
    lake.point(ORDERS, old)
    refused = assert_writes_nothing(lake, 2, "recover", ORDERS)
    assert all(head in refused["error"]["message"] for head in heads)
    assert f"\n  {heads[1]}\n" in lake.text("recover", ORDERS).stderr
    assert_commits(lake.run("recover", ORDERS, "--from", heads[1], "--yes"))
    assert lake.check(ORDERS).warnings == {"history-forked"}


def test_exit_status_rests_on_a_check_of_the_result(lake, forge):
    old, newest = restore_catalog(lake, ORDERS, 2)
    lake.point(ORDERS, newest)
    forge.delete(lake.forge(ORDERS).files()[-1]["file_path"])
    lake.point(ORDERS, old)
    done = lake.run("recover", ORDERS, "--yes")
    assert (done.status, done["committed"], done["errors_remaining"]) == (1, True, 1), done


def test_it_asks_and_a_writer_that_comes_first_wins(lake, forge):
    their_head, _ = fork(lake, ORDERS, 2, 1)
    with Terminal("recover", ORDERS, "--from", their_head, UNSAFE, *lake.flags) as terminal:
        terminal.wait_for("Only 'yes' approves")
        assert "Replay 1 append" in terminal.screen
        append(lake, ORDERS, 300)
        before = lake.state()
        terminal.type("yes\n")
        assert terminal.finish() == 4
    assert lake.state() == before


def test_a_swap_that_fails_leaves_nothing(lake, forge):
    their_head, _ = fork(lake, ORDERS, 2, 1)
    with at_the_swap(lake, "1", "SELECT RAISE(IGNORE)"):
        assert_writes_nothing(lake, 4, "recover", ORDERS, "--from", their_head, UNSAFE)


def test_the_file_of_a_recovery_that_never_landed_hides_no_later_commit(lake, forge):
    their_head, ours = fork(lake, ORDERS, 5, 1)
    assert_commits(lake.run("recover", ORDERS, "--from", their_head, UNSAFE, "--yes"))
    lake.point(ORDERS, ours)
    head, folder = append(lake, ORDERS, 300), lake.table_folder(ORDERS)
    assert lake.check(ORDERS).warnings == {"history-forked"}
    lake.catalog.drop_table(ORDERS)
    refused = assert_writes_nothing(lake, 2, "recover", ORDERS, "--from", folder)
    assert head.rpartition("/")[2] in refused["error"]["message"]


def test_register_in_a_new_namespace(lake, forge):
    folder, head = lake.table_folder(ORDERS), lake.metadata_location(ORDERS)
    assert_writes_nothing(lake, 2, "recover", "db.twin", "--from", folder)
    lake.catalog.drop_table(ORDERS)
    assert "--from" in assert_writes_nothing(lake, 2, "recover", ORDERS)["error"]["message"]
    recover(lake, "new.orders", "register", "--from", folder)
    assert lake.metadata_location("new.orders") == head
    assert ("new",) in lake.catalog.list_namespaces()
    append(lake, "new.orders", 100)
    assert lake.column("new.orders") == [*ALL_IDS, 100]


@pytest.mark.parametrize("trouble", ["two tables", "fork", "tie", "cut", "copy"])
def test_a_folder_that_leaves_doubt_is_not_registered(lake, forge, trouble, tmp_path):
    folder, named = lake.table_folder(ORDERS), [lake.metadata_location(ORDERS)]
    if trouble == "two tables":
        Writer(lake, name="db.other", folder=folder)
        named.append(lake.metadata_location("db.other"))
    elif trouble == "cut":
        forge.write(append(lake, ORDERS, 100), b"{")
    elif trouble == "copy":
        folder = shutil.copytree(folder, tmp_path / "copy")
    else:
        named = fork(lake, ORDERS, *((3, 2) if trouble == "fork" else (1, 1)))
    lake.catalog.drop_table(ORDERS)
    refused = assert_writes_nothing(lake, 2, "recover", ORDERS, "--from", folder, UNSAFE)
    assert all(path.rpartition("/")[2] in refused["error"]["message"] for path in named)
    assert_commits(lake.run("recover", ORDERS, "--from", named[0], "--yes"))


@pytest.mark.parametrize("state", ["there", "lost"])
def test_another_tables_file_is_never_taken(lake, state):
    table = Writer(lake)
    table.fill(2)
    mishaps.neighbour(table, 4)
    if state == "lost":
        lake.point(TABLE, table.forge.metadata_location)
        own = table.forge.metadata["table-uuid"]
        for path in metadata_files(lake, TABLE):
            if own in path.read_text():
                path.unlink()
    for source in (lake.metadata_location("db.neighbour"), table.folder):
        before = lake.state()
        assert not lake.run("recover", TABLE, "--from", source, UNSAFE, "--yes")["committed"]
        assert lake.state() == before


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("side", ["theirs", "ours"])
def test_a_fork_that_spark_wrote(spark_lake, version, side):
    lake = spark_lake
    name = events(lake, version)
    old, ids = lake.metadata_location(name), spark_ids(lake, name)
    insert(lake, name, 5000, 5010)
    lake.query(f"DELETE FROM lake.{name} WHERE id = {ids[-1]}")
    heads = {"theirs": insert(lake, name, 5010, 5020)}
    deletion = lake.forge(name).snapshot()["parent-snapshot-id"]
    lake.point(name, old)
    heads["ours"] = insert(lake, name, 6000, 6010)

    done = recover(lake, name, "pick-side", "--from", heads[side], UNSAFE)

    is_named = any(f"Lost: snapshot {deletion}" in line for line in done["plan"]["details"])
    assert is_named == (side == "ours")
    if version == 3:
        row_ids = lake.query(f"SELECT _row_id FROM lake.{name}")
        assert len(set(row_ids)) == len(row_ids)
    assert lake.check(name, "--all-snapshots").status == 0
    kept = ids if side == "ours" else ids[:-1]
    assert_spark_goes_on(lake, name, [*kept, *range(5000, 5020), *range(6000, 6010)])


def test_replayed_rows_escape_the_deletes_of_this_side(lake, java):
    table = Writer(lake)
    table.fill(1)
    old = lake.metadata_location(TABLE)
    shared = table.data([20])
    table.commit(table.data([5, 15]))
    table.commit(shared)
    lake.point(TABLE, old)
    table.commit(shared)
    table.commit(table.equality_deletes([5]))
    recover(lake, TABLE, "pick-side", "--from", lake.metadata_location(TABLE), UNSAFE)
    assert java.ids(lake, TABLE) == [*range(10), 15, 20]


def test_an_append_to_a_column_of_the_other_side_is_not_replayed(lake, forge):
    old = lake.metadata_location(ORDERS)
    append(lake, ORDERS, 100)
    with lake.load(ORDERS).update_schema() as schema:
        schema.add_column("price", LongType())
    lake.load(ORDERS).append(order_rows(101, 102).append_column("price", pa.array([7])))
    lake.point(ORDERS, old)
    with lake.load(ORDERS).update_schema() as schema:
        schema.add_column("remark", StringType())
    done = recover(lake, ORDERS, "pick-side", "--from", lake.metadata_location(ORDERS), UNSAFE)
    assert any("no column price" in line for line in done["plan"]["details"])
    assert lake.column(ORDERS) == [*ALL_IDS, 100]


def test_a_side_without_a_snapshot_takes_the_appends(lake):
    lake.create(ORDERS, schema=order_rows(0, 1).schema)
    restore_catalog(lake, ORDERS, 2)
    lake.load(ORDERS).transaction().set_properties(a="b").commit_transaction()
    recover(lake, ORDERS, "pick-side", "--from", lake.metadata_location(ORDERS), UNSAFE)
    assert lake.column(ORDERS) == [100, 101]


@pytest.mark.parametrize("current", ["whole", "lost", "malformed"])
def test_going_back(lake, forge, current):
    earlier = lake.metadata_location(ORDERS)
    head = append(lake, ORDERS, 100, 3)
    if current != "whole":
        forge.delete(head) if current == "lost" else forge.write(head, b'{"format-version": 2}')
    plan = recover(lake, ORDERS, "go-back", "--from", earlier, UNSAFE)["plan"]
    assert plan["rows_at_stake"] == (3 if current == "whole" else 2)
    append(lake, ORDERS, 200)
    assert_writes_nothing(lake, 0, "recover", ORDERS, "--from", earlier, UNSAFE)
    assert lake.column(ORDERS) == [*ALL_IDS, 200]


def test_the_file_that_was_left_leads_back(lake, forge):
    earlier = lake.metadata_location(ORDERS)
    head = append(lake, ORDERS, 100, 2)
    recover(lake, ORDERS, "go-back", "--from", earlier, UNSAFE)
    append(lake, ORDERS, 200)
    recover(lake, ORDERS, "pick-side", "--from", head, UNSAFE)
    assert lake.column(ORDERS) == [*ALL_IDS, 100, 101, 200]


def test_going_back_past_an_expiry(spark_lake):
    lake = spark_lake
    name = recipes.events(lake)
    earlier, ids = lake.metadata_location(name), spark_ids(lake, name)
    recipes.expire_snapshots(lake, name)
    recover(lake, name, "go-back", "--from", earlier, UNSAFE)
    assert lake.check(name, "--all-snapshots").status == 0
    assert_spark_goes_on(lake, name, ids)


@pytest.mark.parametrize(("version", "in_catalog"), [(1, True), (2, False), (3, True)])
def test_rebuilding_what_spark_wrote(spark_lake, version, in_catalog):
    lake = spark_lake
    name = events(lake, version)
    folder, ids = lake.table_folder(name), spark_ids(lake, name)
    for path in metadata_files(lake, name):
        path.unlink()
    if not in_catalog:
        lake.point(name, None)
    done = recover(lake, name, "rebuild", "--from", folder, UNSAFE)
    assert any(line.startswith("Not known") for line in done["plan"]["details"])
    assert_spark_goes_on(lake, name, ids)


@pytest.mark.parametrize("recipe", [recipes.evolved, recipes.transforms, recipes.keyed])
def test_a_rebuilt_table_has_its_columns_and_deletes(spark_lake, recipe):
    lake = spark_lake
    name = recipe(lake)
    folder, rows = lake.table_folder(name), lake.query(f"SELECT * FROM lake.{name}")
    for path in metadata_files(lake, name):
        path.unlink()
    recover(lake, name, "rebuild", "--from", folder, UNSAFE)
    assert sorted(map(repr, lake.query(f"SELECT * FROM lake.{name}"))) == sorted(map(repr, rows))


def test_lists_that_end_in_two_lines_are_refused_until_one_is_named(lake, forge):
    fork(lake, ORDERS, 3, 2)
    folder, ours = lake.table_folder(ORDERS), lake.forge(ORDERS).snapshot()["manifest-list"]
    for path in metadata_files(lake, ORDERS):
        path.unlink()
    refused = assert_writes_nothing(lake, 2, "recover", ORDERS, "--from", folder, UNSAFE)
    assert ours in refused["error"]["message"]
    recover(lake, ORDERS, "rebuild", "--from", ours, UNSAFE)
    append(lake, ORDERS, 300)
    assert lake.column(ORDERS) == [*ALL_IDS, 200, 201, 300]


@pytest.mark.parametrize("incident", ["mistake", "head lost", "all lost"])
def test_a_folder_that_spark_wrote(spark, tmp_path, incident):
    catalog = "folder_" + incident.replace(" ", "_")
    add_catalog(spark, catalog, {"type": "hadoop", "warehouse": str(tmp_path)})
    name, folder = f"{catalog}.db.t", tmp_path / "db/t"
    spark.sql(f"CREATE TABLE {name} USING iceberg AS SELECT id FROM range(3)")
    for i in (3, 4):
        spark.sql(f"INSERT INTO {name} VALUES ({i})")
    for checksum in folder.rglob(".*.crc"):
        checksum.unlink()
    for path in folder.glob({"head lost": "*/v3.*", "all lost": "*/*.json"}.get(incident, "none")):
        path.unlink()
    source = folder if incident == "all lost" else folder / "metadata/v2.metadata.json"

    for commits in (True, False):
        done = caulk_json("recover", folder, "--from", source, UNSAFE, "--yes")
        assert (done.status, done["committed"]) == (0, commits), done

    spark.sql(f"INSERT INTO {name} VALUES (9)")
    ids = sorted(row.id for row in spark.table(name).collect())
    assert ids == [*range(5 if incident == "all lost" else 4), 9]
    assert not list(folder.rglob("*.staged"))
