"""An undo revives no deleted row, and drops a file only as an unsafe fix does."""

import pytest
from harness.verdicts import assert_commits, assert_operation, assert_sound, assert_writes_nothing
from harness.writer import TABLE, Writer

UNDELETED = list(range(1, 30))


def drop_then_restore(table, file, *more_repairs):
    """Returns the snapshots of the repairs, which ran while the file was missing."""
    content = table.forge.read(file["file_path"])
    table.forge.delete(file["file_path"])
    repairs = [table.lake.repair(TABLE, flag) for flag in ("--unsafe-fixes", *more_repairs)]
    table.forge.write(file["file_path"], content)
    return [assert_commits(repaired)["new_snapshot_id"] for repaired in repairs]


DELETES = {
    "position": (2, lambda table, file: table.position_deletes(file, [0])),
    "unbounded": (2, lambda table, file: table.position_deletes(file, [0], bounds=False)),
    "equality": (2, lambda table, file: table.equality_deletes([0])),
    "vector": (3, lambda table, file: table.vector(file, [0])),
}


@pytest.fixture(params=DELETES)
def two_repairs(request, lake):
    """The first dropped a missing file, and the second its dangling delete. The file is back."""
    version, make_delete = DELETES[request.param]
    table = Writer(lake, version)
    first = table.fill(3)[0]
    table.commit(make_delete(table, first))
    return drop_then_restore(table, first, "--fix-warnings")


def test_file_does_not_come_back_without_its_deletes(lake, two_repairs):
    refused = assert_writes_nothing(lake, 4, "undo", TABLE, two_repairs[0])
    assert refused["error"]["message"]


def test_undoing_the_newest_first_gives_the_original_rows(lake, java, two_repairs):
    for snapshot in reversed(two_repairs):
        assert_commits(lake.run("undo", TABLE, snapshot, "--yes"))
    assert java.ids(lake, TABLE) == UNDELETED
    assert_sound(lake, TABLE)


def test_undoing_an_undo_that_brought_a_file_back_is_unsafe(lake):
    table = Writer(lake)
    drop_then_restore(table, table.fill(3)[0])
    undo = assert_commits(lake.run("undo", TABLE, "--yes"))["new_snapshot_id"]
    assert table.ids() == list(range(30))

    assert_writes_nothing(lake, 2, "undo", TABLE, undo)
    redone = assert_commits(lake.run("undo", TABLE, undo, "--yes", "--unsafe-fixes"))

    assert (table.ids(), redone["plan"]["row_change"]) == (list(range(10, 30)), -10)
    assert_operation(lake, TABLE, redone, "delete")
    assert table.forge.metadata["refs"][redone["plan"]["tag"]]["snapshot-id"] == int(undo)


def test_undoing_an_undo_of_statistics_needs_no_flag(lake):
    table = Writer(lake)
    table.fill(2)
    with table.forge.data_file(0) as file:
        file["record_count"] += 5
    assert_commits(lake.repair(TABLE))
    undo = assert_commits(lake.run("undo", TABLE, "--yes"))["new_snapshot_id"]

    redone = assert_commits(lake.run("undo", TABLE, undo, "--yes"))

    assert redone["plan"]["tag"] is None
    assert_sound(lake, TABLE)


def test_twins_do_not_come_back_without_the_deletes_of_one(lake, java):
    table = Writer(lake)
    first = table.fill(6)[0]
    table.commit(table.equality_deletes([0]))
    table.commit(first)
    assert java.ids(lake, TABLE).count(0) == 1
    dropped_twins, _ = drop_then_restore(table, first, "--fix-warnings")

    assert_writes_nothing(lake, 4, "undo", TABLE, dropped_twins)
