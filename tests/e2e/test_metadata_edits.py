"""Repairs of the metadata file itself, beside plans, other fixes and other writers."""

import shutil

import pytest
from harness import caulk_json
from harness.flaws import FLAWS
from harness.races import landing_late
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing
from harness.writer import TABLE, Writer

ALL = list(range(30))


def flawed(lake, *names):
    table = Writer(lake)
    table.fill(3)
    for name in names:
        FLAWS[name].damage(table)
    return table


def miscount(table):
    with table.forge.data_file(0) as file:
        file["record_count"] += 5


def test_edits_and_a_snapshot_are_one_commit_and_one_undo(lake, java):
    table = flawed(lake, "dangling_tag", "last_sequence_number_low")
    miscount(table)
    FLAWS["stale_current"].damage(table)
    before = table.forge.metadata

    assert_commits(lake.repair(TABLE))
    after = table.forge.metadata
    assert len(after["metadata-log"]) == len(before["metadata-log"]) + 1
    assert (list(after["refs"]), after["last-sequence-number"]) == (["main"], 4)
    assert java.ids(lake, TABLE) == ALL

    assert_commits(lake.run("undo", TABLE, "--yes"))
    assert lake.check(TABLE).errors == {"ref-wrong", "record-count-wrong"}
    assert table.forge.metadata["properties"] == {}


def test_nothing_else_in_the_file_changes(lake):
    table = flawed(lake, "last_column_id_low")
    with table.forge.table_metadata() as metadata:
        metadata["vendor"] = {"id": 2**63 - 1}
    before = table.forge.metadata
    assert_commits(lake.repair(TABLE))
    after = table.forge.metadata
    changed = {key for key in after if after[key] != before[key]}
    assert changed == {"last-column-id", "last-updated-ms", "metadata-log", "properties"}


def test_undo_takes_repairs_back_from_the_latest(lake):
    table = flawed(lake, "last_partition_id_low")
    assert_commits(lake.repair(TABLE))
    miscount(table)
    assert_commits(lake.repair(TABLE))
    FLAWS["last_column_id_low"].damage(table)
    assert_commits(lake.repair(TABLE))
    seen = []
    for _ in range(2):
        assert_commits(lake.run("undo", TABLE, "--yes"))
        seen.append(sorted(f["name"] for f in lake.check(TABLE).findings(severity="error")))
    assert seen == [["counter-low"], ["counter-low", "record-count-wrong"]]


def test_a_counter_that_was_used_since_is_not_lowered(lake):
    table = flawed(lake, "last_sequence_number_low")
    assert_commits(lake.repair(TABLE))
    table.commit(table.data([50]))
    assert assert_writes_nothing(lake, 0, "undo", TABLE)["plan"]["fixes_skipped"] == 1


def test_a_saved_plan_outlives_another_commit_and_takes_no_new_fix(lake, tmp_path):
    table = flawed(lake, "dangling_tag")
    plan = tmp_path / "plan"
    assert lake.run("repair", TABLE, "--save-plan", plan)["plan"]["fixes"] == 1
    table.commit(table.data([50]))
    FLAWS["last_column_id_low"].damage(table)
    applied = caulk_json("apply", plan, "--yes")
    assert (applied.status, applied["committed"]) == (1, True), applied
    assert lake.check(TABLE).errors == {"counter-low"}
    assert table.ids() == [*ALL, 50]


def test_a_plan_is_stale_once_the_file_has_a_fault_that_stops_engines(lake, tmp_path):
    table = flawed(lake)
    miscount(table)
    lake.run("repair", TABLE, "--save-plan", tmp_path / "plan")
    FLAWS["dangling_tag"].damage(table)
    assert_writes_nothing(lake, 4, "apply", tmp_path / "plan")


def test_a_rival_commit_survives(lake, java):
    table = flawed(lake, "dangling_tag")
    base = lake.metadata_location(TABLE)
    table.commit(table.data([50]))
    with landing_late(lake, TABLE, base, lake.metadata_location(TABLE)):
        assert_commits(lake.repair(TABLE))
    assert java.ids(lake, TABLE) == [*ALL, 50]
    assert len(list(table.folder.glob("metadata/*.json"))) == 6


def test_a_fault_that_cannot_be_mended_holds_every_fix_back(lake):
    table = flawed(lake, "no_uuid")
    miscount(table)
    held = assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")
    assert held.errors == {"metadata-malformed", "record-count-wrong"}


def test_files_are_not_judged_by_a_schema_that_makes_no_sense(lake):
    flawed(lake, "field_id_twice")
    found = lake.check(TABLE)
    assert (found.errors, found["counts"]["entries_checked"]) == ({"id-repeated"}, 0)
    assert "metadata file must be mended" in found["not_checked"][0]


def test_going_back_with_the_log_is_unsafe(lake, java):
    table = flawed(lake)
    with table.forge.table_metadata() as metadata:  # A rollback by a writer that knows no refs.
        first = metadata["current-snapshot-id"] = metadata["snapshots"][0]["snapshot-id"]
        metadata["snapshot-log"].append(metadata["snapshot-log"][-1] | {"snapshot-id": first})
    assert_writes_nothing(lake, 1, "repair", TABLE)
    assert assert_commits(lake.repair(TABLE, "--unsafe-fixes"))["plan"]["rows_at_stake"] == 20
    assert java.ids(lake, TABLE) == ALL[:10]


def test_a_secret_in_a_malformed_property_is_not_shown(lake):
    table = flawed(lake)
    with table.forge.table_metadata() as metadata:
        metadata["properties"] |= {"pin": 271828, "keys": ["hunter2"]}
    shown = lake.text("repair", TABLE, "--dry-run").stdout
    assert "properties/pin" in shown and "271828" not in shown and "hunter2" not in shown


@pytest.fixture
def folder(lake):
    """A table that is its folder, at version 4."""
    table = flawed(lake)
    for path in table.folder.glob("metadata/*.json"):
        path.rename(path.with_name(f"v{int(path.name[:5]) + 1}.metadata.json"))
    return table.folder


def rows_by_the_hint(folder):
    from pyiceberg.table import StaticTable

    return len(StaticTable.from_metadata(str(folder)).scan().to_arrow())


@pytest.mark.parametrize("text", ["4", "4\r\n", "\ufeff 4", "v4.metadata.json", None])
def test_a_hint_that_is_right_or_absent(folder, text):
    if text:
        (folder / "metadata/version-hint.text").write_text(text)
    assert caulk_json("check", folder)["groups"] == []


@pytest.mark.parametrize(
    ("text", "flags"), [("2", ()), ("", ()), ("x", ()), ("9", ("--unsafe-fixes",))]
)
def test_a_wrong_hint_is_written_again(folder, text, flags):
    (folder / "metadata/version-hint.text").write_text(text)
    with pytest.raises((AssertionError, OSError)):
        assert rows_by_the_hint(folder) == 30
    [finding] = caulk_json("check", folder)["findings"]
    assert (finding["name"], finding["fix"]) == (
        "version-hint-wrong",
        "unsafe" if flags else "safe",
    )
    files = set(folder.rglob("*"))
    assert_commits(caulk_json("repair", folder, "--yes", *flags))
    assert (rows_by_the_hint(folder), set(folder.rglob("*"))) == (30, files)


def test_a_hint_of_a_lost_commit_is_no_mere_hint(folder):
    (folder / "metadata/version-hint.text").write_text("4")
    (folder / "metadata/v4.metadata.json").unlink()
    assert caulk_json("check", folder).errors == {"metadata-missing"}


def test_a_registered_copy_that_names_the_originals_files(lake, tmp_path):
    table = flawed(lake)
    shutil.copytree(table.folder, tmp_path / "copy")
    head = lake.metadata_location(TABLE).replace(str(table.folder), str(tmp_path / "copy"))
    lake.point("db.copy", head)
    assert lake.check("db.copy").warnings == {"location-elsewhere"}
    with lake.forge("db.copy").table_metadata() as metadata:
        metadata["location"] = str(tmp_path / "copy")
    assert lake.check("db.copy").warnings == {"location-elsewhere"}
    assert_sound(lake, TABLE)


def test_a_table_that_was_given_a_new_location(spark_lake):
    steps = ("CREATE TABLE {t} USING iceberg AS SELECT id FROM range(3)",)
    table = spark_lake.restore("relocated", *steps)
    spark_lake.query(
        f"ALTER TABLE lake.{table} SET LOCATION '{spark_lake.table_folder(table)}/new'"
    )
    assert spark_lake.check(table)["groups"] == []


def test_rollbacks_branches_and_replacements_leave_no_commit_behind(spark_lake):
    def roll_back(lake, table):
        first = lake.forge(table).metadata["snapshots"][0]["snapshot-id"]
        lake.query(f"CALL lake.system.rollback_to_snapshot('{table}', {first})")

    append = "INSERT INTO {t} VALUES (7)"
    table = spark_lake.restore(
        "rolled_back",
        "CREATE TABLE {t} USING iceberg AS SELECT id FROM range(3)",
        append,
        roll_back,
        append,
        "ALTER TABLE {t} CREATE BRANCH side",
        "INSERT INTO {t}.branch_side VALUES (8)",
        "CALL lake.system.fast_forward('{t}', 'main', 'side')",
        "CREATE OR REPLACE TABLE {t} USING iceberg AS SELECT 'text' AS id, 1 AS other",
    )
    assert spark_lake.check(table, "--depth", "data")["groups"] == []
