"""A file that is live more than once: readers keep each row that they were meant to have."""

from itertools import permutations

import pytest
from harness import mishaps
from harness.verdicts import assert_commits, assert_sound, fixes_of_errors
from harness.writer import TABLE, Writer


def assert_mended_safely(lake):
    repaired = assert_commits(lake.repair(TABLE))
    assert fixes_of_errors(repaired) == {"safe"}, repaired
    paths = [entry["data_file"]["file_path"] for entry in lake.forge(TABLE).entries()]
    assert len(set(paths)) == len(paths)
    assert_sound(lake, TABLE)


@pytest.mark.parametrize(
    ("landings", "version", "partitioned"),
    [(2, 2, True), (2, 2, False), (3, 2, True), (2, 3, True)],
)
def test_upsert_that_landed_again_keeps_its_rows(lake, java, landings, version, partitioned):
    mishaps.retried_upsert(lake, landings, version=version, partitioned=partitioned)
    assert java.rows(lake, TABLE, "id, note") == mishaps.UPSERTED_ROWS
    assert_mended_safely(lake)
    assert java.rows(lake, TABLE, "id, note") == mishaps.UPSERTED_ROWS


@pytest.mark.parametrize("bounds", [True, False])
def test_upsert_that_deletes_its_own_rows_by_position_keeps_the_rest(lake, java, bounds):
    """A streaming writer does so when one key comes twice between two commits."""
    table = Writer(lake)
    table.commit(table.data(range(4), note="old"))
    data = table.data([2, 2, 3, 4], note="new")
    deletes = table.position_deletes(data, [0], bounds=bounds), table.equality_deletes([2, 3, 4])
    for _ in range(2):
        table.commit(data, *deletes)
    assert java.rows(lake, TABLE, "id, note") == mishaps.UPSERTED_ROWS
    assert_mended_safely(lake)
    assert java.rows(lake, TABLE, "id, note") == mishaps.UPSERTED_ROWS


def test_upsert_that_landed_again_stays_under_a_later_one(lake, java):
    table = mishaps.retried_upsert(lake)
    table.commit(table.data([3], note="newest"), table.equality_deletes([3]))
    rows = java.rows(lake, TABLE, "id, note")
    assert rows == [(0, "old"), (1, "old"), (2, "new"), (3, "newest"), (4, "new")]
    assert_mended_safely(lake)
    assert java.rows(lake, TABLE, "id, note") == rows


def test_upsert_that_landed_around_another_never_changes_rows_safely(lake, java):
    table = Writer(lake)
    upsert = table.data([1, 2], note="retried"), table.equality_deletes([1, 2])
    table.commit(*upsert)
    table.commit(table.data([2, 3], note="between"), table.equality_deletes([2, 3]))
    table.commit(*upsert)
    rows = java.rows(lake, TABLE, "id, note")
    assert rows == [(1, "retried"), (2, "retried"), (3, "between")]

    repaired = lake.repair(TABLE)

    assert java.rows(lake, TABLE, "id, note") == rows
    assert lake.check(TABLE).status == repaired.status


def test_update_by_position_that_landed_again_shows_each_row_once(lake):
    table = Writer(lake)
    old = table.data(range(4))
    table.commit(old)
    update = table.data([2, 3], note="new"), table.position_deletes(old, [2, 3])
    for _ in range(2):
        table.commit(*update)
    assert table.ids() == [0, 1, 2, 2, 3, 3]
    assert_mended_safely(lake)
    assert (table.ids(), table.ids("note = 'new'")) == ([0, 1, 2, 3], [2, 3])


@pytest.mark.parametrize("wrong_first", [True, False])
@pytest.mark.parametrize(
    "flags",
    [(), ("--depth", "metadata"), ("--no-column-metrics",), ("--only", "file-duplicate")],
    ids=" ".join,
)
def test_copy_in_the_right_partition_stays(lake, wrong_first, flags):
    table = mishaps.twin_in_another_partition(lake, wrong_first)

    lake.repair(TABLE, *flags)

    assert set(table.ids("part = 7")) == set(range(10))
    assert lake.repair(TABLE, "--unsafe-fixes").status == 0
    assert table.ids() == table.ids("part = 7") == list(range(10))
    assert_sound(lake, TABLE)


def test_copy_in_the_right_bucket_stays(lake):
    mishaps.twin_in_another_bucket(lake)

    def found_one_by_one():
        return [row for i in range(10) for row in lake.column(TABLE, where=f"id = {i}")]

    assert found_one_by_one() == list(range(10))
    lake.repair(TABLE)
    assert found_one_by_one() == list(range(10))

    assert lake.repair(TABLE, "--depth", "data", "--unsafe-fixes").status == 0
    assert lake.column(TABLE) == found_one_by_one() == list(range(10))
    assert_sound(lake, TABLE)


@pytest.mark.parametrize(
    "order", sorted(set(permutations(["stale", "true", "true"]))), ids="-".join
)
def test_stale_entry_and_two_true_ones_leave_each_row_once(lake, order):
    table = Writer(lake)
    table.fill(1)
    stale = table.data(range(10, 30), part=1)
    entries = {"stale": stale, "true": table.data(range(30, 35), part=1, path=stale["file_path"])}
    for which in order:
        table.commit(entries[which])

    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    assert table.ids() == [*range(10), *range(30, 35)]
    assert_sound(lake, TABLE)
