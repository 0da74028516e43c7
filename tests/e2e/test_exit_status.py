"""Exit 0 after a write means that readers get the right rows, and that the next check agrees."""

import pytest
from harness.forge import POSITION_DELETES
from harness.verdicts import assert_commits
from harness.writer import TABLE, Writer


def assert_mended_or_admitted(table, rows):
    """A repair may leave errors if it says so, and repairing again then gets to the end."""
    lake = table.lake
    for flags in ((), (), ("--unsafe-fixes", "--depth", "data")):
        repaired = lake.repair(TABLE, *flags)
        assert repaired.status in (0, 1), repaired
        if repaired.status == 0:
            after = lake.check(TABLE)
            assert (table.ids(), after.status) == (rows, 0), after
            return
    pytest.fail(f"errors remain: {repaired}")


@pytest.mark.parametrize("version", [2, 3])
def test_rebuilt_manifest_does_not_revive_a_misfiled_delete(lake, version):
    table = Writer(lake, version)
    data = table.data(range(3), part=7)
    table.commit(data)
    unbounded = {"partition": {"part": 8}, "lower_bounds": None, "upper_bounds": None}
    table.commit(table.deletes(data, [0]) | unbounded)
    assert_commits(lake.repair(TABLE))
    assert table.ids() == [1, 2]
    table.forge.delete(table.forge.entries(POSITION_DELETES)[0]["manifest"])

    assert_mended_or_admitted(table, [1, 2])


def test_rebuilt_manifest_does_not_revive_wrong_statistics(lake):
    table = Writer(lake)
    table.fill(2)
    with table.forge.data_file(0) as file:
        file["upper_bounds"] = file["lower_bounds"]
    assert_commits(lake.repair(TABLE))
    table.forge.delete(table.forge.entries()[0]["manifest"])

    assert_mended_or_admitted(table, list(range(20)))
    assert table.ids("id = 5") == [5]


def test_rebuilt_manifests_missing_file_is_an_error(lake):
    table = Writer(lake)
    first = table.fill(3)[0]
    table.commit(merge=True)
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])
    table.forge.delete(first["file_path"])

    repaired = lake.repair(TABLE)

    assert repaired.status == 1 and repaired["errors_remaining"] > 0, repaired


@pytest.mark.parametrize("deletes_part", [7, 8, 9])
@pytest.mark.parametrize("bounds", [True, False])
def test_moved_file_takes_its_deletes_along(lake, deletes_part, bounds):
    table = Writer(lake)
    data = table.data(range(3), part=7) | {"partition": {"part": 8}}
    table.commit(data)
    table.commit(table.position_deletes(data, [0], part=deletes_part, bounds=bounds))

    assert_mended_or_admitted(table, [1, 2])
    assert table.ids("part = 7") == [1, 2]


def test_safe_move_never_takes_a_file_from_a_delete_that_applies(lake):
    table = Writer(lake)
    data = table.data(range(3), part=7) | {"partition": {"part": 8}}
    table.commit(data)
    table.commit(table.position_deletes(data, [0], bounds=False))
    assert table.ids() == [1, 2]
    lake.repair(TABLE)
    assert table.ids() == [1, 2]


@pytest.mark.parametrize("other_fix", [True, False])
def test_skipped_fix_of_a_list_record_counts_as_remaining(lake, tmp_path, other_fix):
    table = Writer(lake)
    table.fill(2)
    if other_fix:
        with table.forge.data_file(0) as file:
            file["file_size_in_bytes"] += 1
    with table.forge.manifest_list() as listed:
        listed.records[0]["manifest_length"] -= 9
    saved = lake.run("repair", TABLE, "--save-plan", tmp_path / "plan")
    assert saved["plan"]["fixes"] == 1 + other_fix, saved
    table.commit(table.data([50]))
    with table.forge.manifest_list() as listed:
        listed.records[1]["manifest_length"] -= 1

    applied = lake.run("apply", tmp_path / "plan", "--yes")

    assert lake.check(TABLE).errors == {"manifest-length-wrong"}
    outcome = applied.status, applied["errors_remaining"], applied["plan"]["fixes_skipped"]
    assert outcome == (1, 1, 1), applied
