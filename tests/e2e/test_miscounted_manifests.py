"""A lost manifest that the list calls empty. One wrong count must not make dropping it safe."""

import pytest
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing
from harness.writer import TABLE, Writer

NO_FILES = {"added_files_count": 0}
NOTHING = {"added_files_count": 0, "added_rows_count": 0}
every_miscount = pytest.mark.parametrize("counts", [NO_FILES, NOTHING], ids=["no files", "nothing"])


def lose_newest_manifest(table, counts):
    with table.forge.manifest_list() as listed:
        listed.records[0].update(counts)
    table.forge.delete(listed.records[0]["manifest_path"])


@every_miscount
@pytest.mark.parametrize("appends", [0, 1])
@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize("version", [2, 3])
def test_is_not_dropped_unasked(lake, version, deletes, appends, counts):
    table = Writer(lake, version)
    files = table.fill(3)
    if deletes:
        table.commit(table.deletes(files[0], [0, 1]))
    lose_newest_manifest(table, counts)
    for i in range(appends):
        table.commit(table.data([100 + i]))

    assert "manifest-missing" in assert_writes_nothing(lake, 1, "repair", TABLE).errors
    assert_writes_nothing(lake, 1, "repair", TABLE, "--fix-warnings")


@every_miscount
def test_unsafe_fix_states_its_rows(lake, counts):
    table = Writer(lake)
    table.fill(3)
    lose_newest_manifest(table, counts)

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    assert table.ids() == list(range(20))
    assert repaired["plan"]["rows_at_stake"] == 10, repaired
    assert_sound(lake, TABLE)


@every_miscount
def test_the_only_manifest_is_not_given_up(lake, counts):
    table = Writer(lake)
    table.fill(1)
    lose_newest_manifest(table, counts)
    assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")


def test_one_that_held_only_deleted_entries_is_safely_dropped(lake):
    table = Writer(lake)
    table.commit(remove=table.fill(3)[2:])
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])

    assert_commits(lake.repair(TABLE))

    assert table.ids() == list(range(20))
    assert_sound(lake, TABLE)
