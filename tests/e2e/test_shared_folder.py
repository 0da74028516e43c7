"""Two tables share a folder, and one has lost its metadata file. A table is its UUID."""

import pytest
from harness import mishaps
from harness.verdicts import assert_commits, assert_writes_nothing
from harness.writer import TABLE, Writer


@pytest.mark.parametrize("neighbours_commits", [0, 1, 4])
def test_with_nothing_of_its_own_left_it_is_pointed_nowhere(lake, neighbours_commits):
    mishaps.erased_by_a_neighbour(lake, neighbours_commits)
    refused = assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")
    assert [f["fix"] for f in refused.findings("metadata-missing")] in (["manual"], ["none"])


def test_a_dropped_tables_files_are_not_taken_either(lake):
    mishaps.erased_by_a_neighbour(lake)
    lake.point("db.neighbour", None)
    assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")


def test_goes_back_to_the_file_that_the_catalog_remembers(lake):
    table = Writer(lake)
    table.fill(2)
    mishaps.neighbour(table, 3)
    table.forge.delete(table.forge.metadata_location)
    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    assert table.ids() == list(range(10))


@pytest.mark.parametrize("remembered", [True, False])
def test_a_neighbours_newer_file_is_passed_over(lake, remembered):
    table = Writer(lake)
    table.fill(3)
    metadata, lost = table.forge.metadata, table.forge.metadata_location
    mishaps.neighbour(table, 2)
    if not remembered:
        lake.point(TABLE, lost)
    for path in (lost, metadata["metadata-log"][-1]["metadata-file"]):
        table.forge.delete(path)

    repaired = lake.repair(TABLE, "--unsafe-fixes")

    if repaired["committed"]:
        assert table.forge.metadata["table-uuid"] == metadata["table-uuid"]
        assert table.ids() == list(range(10))
    else:
        assert (repaired.status, lake.metadata_location(TABLE)) == (1, lost), repaired
