"""After a lost list or manifest, Java can still expire snapshots, and erases nothing live."""

import pytest
from harness import mishaps
from harness.forge import local_path
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing
from harness.writer import TABLE, Writer

every_version = pytest.mark.parametrize("version", [1, 2, 3])


@every_version
def test_new_snapshot_descends_from_the_whole_one(lake, version):
    table = mishaps.overwrite_then_lost_list(lake, version)
    whole = table.forge.metadata["snapshots"][1]

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    head = table.forge.snapshot()
    assert repaired["new_snapshot_id"] == str(head["snapshot-id"])
    assert head["parent-snapshot-id"] == whole["snapshot-id"]
    assert (repaired["plan"]["tag"], set(table.forge.metadata["refs"])) == (None, {"main"})
    assert table.ids() == list(range(20))
    table.commit(table.data([50]))
    assert_sound(lake, TABLE)


@every_version
def test_expiry_erases_no_file_that_is_live_again(lake, java, version):
    mishaps.overwrite_then_lost_list(lake, version)
    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    assert java.files_erased_by_expiry(lake, TABLE) == []
    assert java.ids(lake, TABLE) == list(range(20))


def test_expiry_erases_no_live_file_once_the_lost_list_turns_up(lake, java):
    table = Writer(lake)
    files = table.fill(2)
    table.commit(table.data(range(20, 30)), remove=files[:1])
    forge = table.forge
    lost = (forge.snapshot()["manifest-list"], forge.manifests()[0]["manifest_path"])
    backup = {path: forge.read(path) for path in lost}
    for path in lost:
        forge.delete(path)
    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    for path, content in backup.items():
        forge.write(path, content)

    assert java.files_erased_by_expiry(lake, TABLE) == []
    assert java.ids(lake, TABLE) == list(range(20))


def test_a_table_is_not_pointed_past_snapshots_that_can_be_mended(lake):
    table = Writer(lake)
    table.fill(5)
    forge = table.forge
    forge.delete(forge.manifests()[-1]["manifest_path"])
    forge.delete(forge.metadata_location)

    repointed = lake.repair(TABLE, "--unsafe-fixes")

    assert (repointed.status, repointed["committed"]) == (1, True)
    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    assert table.ids() == list(range(40)) and lake.check(TABLE).status == 0


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_commit_of_a_lost_metadata_file_is_kept_by_naming_its_list(lake, java, version):
    table = Writer(lake, version)
    table.fill(3)
    forge = table.forge
    lists = [snapshot["manifest-list"] for snapshot in forge.metadata["snapshots"]]
    forge.delete(forge.metadata_location)
    assert f"--from {lists[2]}" in lake.check(TABLE).findings("metadata-missing")[0]["advice"]
    assert_writes_nothing(lake, 2, "recover", TABLE, "--unsafe-fixes", "--from", lists[0])

    assert_commits(lake.run("recover", TABLE, "--yes", "--unsafe-fixes", "--from", lists[2]))

    assert lake.check(TABLE, "--all-snapshots").findings() == []
    assert [snapshot["manifest-list"] for snapshot in table.forge.metadata["snapshots"]] == lists
    table.commit(table.data([30]))
    assert java.files_erased_by_expiry(lake, TABLE) == []
    assert java.ids(lake, TABLE) == list(range(31))


def test_a_branch_that_only_the_lost_metadata_had_is_not_called_repaired(lake):
    table = Writer(lake)
    table.fill(2)
    with table.forge.table_metadata() as metadata:
        metadata["refs"]["side"] = metadata["refs"]["main"]
    table.forge.delete(table.forge.metadata_location)

    repaired = lake.repair(TABLE, "--unsafe-fixes", "--branch", "side")

    assert (repaired.status, repaired["committed"]) == (3, True), repaired
    assert "no longer has a branch named side" in repaired["warnings"][0]
    assert table.ids() == list(range(10))


def lose_list(table):
    lose_manifest(table)
    table.forge.delete(table.forge.snapshot()["manifest-list"])


def lose_manifest(table):
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])


def spoil_manifest(table):
    table.forge.write(table.forge.manifests()[0]["manifest_path"], b"")


def lose_merged_manifest_and_a_file(table):
    """The manifest is rebuilt, and a file outside it is dropped."""
    table.commit(merge=True)
    merged, last = table.forge.manifests()[0]["manifest_path"], table.data([99])
    table.commit(table.data(range(30, 40)), last)
    table.forge.delete(merged)
    local_path(last["file_path"]).unlink()


@pytest.mark.parametrize(
    ("lose", "rows"),
    [
        (lose_list, 20),
        (lose_manifest, 30),
        (spoil_manifest, 30),
        (lose_merged_manifest_and_a_file, 40),
    ],
)
def test_no_tag_holds_a_snapshot_that_cannot_be_read(lake, java, lose, rows):
    table = Writer(lake)
    table.fill(3)
    lose(table)

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    java.expire(lake, TABLE, clean_files=False)
    table.commit(table.data([50]))
    java.expire(lake, TABLE)
    assert (repaired["plan"]["tag"], len(table.forge.metadata["snapshots"])) == (None, 1)
    assert java.ids(lake, TABLE) == [*range(rows), 50]
