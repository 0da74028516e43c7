"""Spark commits at the last instant, between a repair's read of the table and its swap."""

from contextlib import contextmanager

import pytest
from harness import recipes
from harness.forge import POSITION_DELETES
from harness.puffin import add_second_vector, put_vector
from harness.races import at_the_swap, landing_late

every_version = pytest.mark.parametrize("version", [1, 2, 3])


@contextmanager
def rival(lake, table, *statements):
    """Spark's commits land when caulk first tries its own. Yields their metadata file."""
    base = lake.metadata_location(table)
    for statement in statements:
        lake.query(statement.replace("{t}", f"lake.{table}"))
    head = lake.metadata_location(table)
    with landing_late(lake, table, base, head):
        yield head


def ids(lake, table, where="true"):
    return sorted(row[0] for row in lake.query(f"SELECT id FROM lake.{table} WHERE {where}"))


def damaged(lake, version):
    """Filters miss most of the ids from 100 to 199."""
    table = recipes.wide(lake, version, "parquet")
    forge = lake.forge(table)
    with forge.data_file(1) as file:
        file["upper_bounds"] = file["lower_bounds"]
    return table


def rewrite_manifests(table):
    return f"CALL lake.system.rewrite_manifests('{table}')"


@every_version
def test_an_append_survives_and_the_repair_lands(spark_lake, version):
    lake = spark_lake
    table = damaged(lake, version)
    with rival(lake, table, recipes.insert_wide(300, 310)) as head:
        repaired = lake.repair(table, "--no-rebase")
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    forge = lake.forge(table)
    assert forge.metadata["metadata-log"][-1]["metadata-file"] == head
    assert ids(lake, table, "id > 150") == list(range(151, 310))
    assert lake.check(table).status == 0
    lists = list(lake.table_folder(table).glob("metadata/snap-*"))
    assert len(lists) == len(forge.metadata["snapshots"])


@every_version
def test_a_replaced_manifest_is_never_overwritten(spark_lake, version):
    lake = spark_lake
    table = damaged(lake, version)
    base = lake.metadata_location(table)
    with rival(lake, table, rewrite_manifests(table), recipes.insert_wide(300, 310)) as head:
        files = lake.state()[0]
        refused = lake.repair(table, "--no-rebase")
        assert (refused.status, refused["error"]["kind"]) == (4, "conflict"), refused
        assert (lake.metadata_location(table), lake.state()[0]) == (head, files)

        lake.point(table, base)
        repaired = lake.repair(table)
    assert (repaired.status, repaired["plan"]["fixes_skipped"]) == (0, 0), repaired
    assert ids(lake, table, "id > 150") == list(range(151, 310))
    assert lake.check(table).status == 0


@every_version
def test_a_file_that_was_deleted_meanwhile_stays_deleted(spark_lake, version):
    lake = spark_lake
    table = recipes.wide(lake, version, "parquet")
    with lake.forge(table).data_file(2) as file:
        file["file_size_in_bytes"] += 1
    with rival(lake, table, "DELETE FROM {t} WHERE id >= 200") as head:
        late = lake.repair(table)
    assert (late.status, late["committed"], late["plan"]["fixes_skipped"]) == (0, False, 1), late
    assert lake.metadata_location(table) == head


@every_version
def test_a_dry_run_and_a_failed_commit_leave_nothing(spark_lake, version):
    lake = spark_lake
    table = damaged(lake, version)
    before = lake.state()
    assert lake.repair(table, "--dry-run").status == 1
    assert lake.state() == before
    with at_the_swap(lake, "true", "SELECT RAISE(ABORT, 'read-only today')"):
        failed = lake.repair(table)
    assert (failed.status, failed["committed"]) == (1, False), failed
    assert "read-only today" in failed["error"]["message"]
    assert lake.state() == before


def test_a_duplicate_is_proven_again_before_its_entry_goes(spark_lake):
    """The rival drops the entry that was to stay, so dropping the other would lose the file."""
    lake = spark_lake
    table = recipes.wide(lake, 1, "parquet")
    forge = lake.forge(table)
    original = forge.entries()[0]
    with forge.manifest(forge.entries()[2]["manifest"]) as manifest:
        manifest.records.append({**manifest.records[0], "data_file": original["data_file"]})
    plan = lake.folder / "plan"
    saved = lake.run("repair", table, "--save-plan", plan)
    [surplus] = saved.findings("file-duplicate")

    lake.query(recipes.insert_wide(300, 310).replace("{t}", f"lake.{table}"))
    kept = {original["manifest"], forge.entries()[-1]["manifest"]} - {surplus["manifest"]}
    forge = lake.forge(table)
    with forge.manifest_list() as listed:
        listed.records = [r for r in listed.records if r["manifest_path"] not in kept]
    applied = lake.run("apply", plan, "--yes")
    assert (applied["committed"], applied["plan"]["fixes_skipped"]) == (False, 1), applied
    assert ids(lake, table, "id < 100") == list(range(100))


def test_vectors_are_merged_whole_or_not_at_all(spark_lake):
    lake = spark_lake
    table = recipes.events(lake, 3)
    add_second_vector(lake.forge(table), [7])
    plan = lake.folder / "plan"
    assert lake.run("repair", table, "--save-plan", plan, "--unsafe-fixes")["plan"]["fixes"] == 2

    # A third vector comes in a manifest of its own, under a new snapshot.
    lake.query(recipes.insert_events(400, 410).replace("{t}", f"lake.{table}"))
    forge = lake.forge(table)
    first = forge.entries(POSITION_DELETES)[0]
    manifest = forge.read_avro(first["manifest"])
    manifest.records = [manifest.records[first["position"]]]
    put_vector(forge, manifest.records[0]["data_file"], [9])
    path = first["manifest"].replace(".avro", "-third.avro")
    forge.write(path, manifest.serialize())
    with forge.manifest_list() as listed:
        own = next(r for r in listed.records if r["manifest_path"] == first["manifest"])
        counts = {"added_files_count": 1, "added_rows_count": 1}
        listed.records.append(
            own | counts | {"manifest_path": path, "manifest_length": len(forge.read(path))}
        )

    applied = lake.run("apply", plan, "--yes", "--unsafe-fixes")
    assert (applied.status, applied["committed"]) == (1, False), applied
    assert lake.repair(table, "--unsafe-fixes").status == 0
    assert ids(lake, table, "id < 11") == [0, 1, 2, 3, 4, 6, 8, 10]
