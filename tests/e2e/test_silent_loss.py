"""A list that lacks manifests is valid Avro, and only the summary's totals show the loss."""

import pytest
from harness import mishaps
from harness.verdicts import (
    assert_commits,
    assert_sound,
    assert_writes_nothing,
    fixes_of_errors,
)
from harness.writer import TABLE, Writer


def list_cut_between_blocks(lake):
    return mishaps.cut_list(lake)


def v1_list_cut_between_blocks(lake):
    return mishaps.cut_list(lake, version=1)


def v3_list_cut_between_blocks(lake):
    return mishaps.cut_list(lake, version=3)


def list_cut_after_its_header(lake):
    return mishaps.cut_list(lake, manifests_left=0)


def list_cut_with_no_parent_left(lake):
    table = mishaps.cut_list(lake, manifests_left=2)
    with table.forge.table_metadata() as metadata:
        del metadata["snapshots"][:-1], metadata["snapshot-log"][:-1]
    return table


def _append_omits(lake, index):
    table = Writer(lake)
    table.fill(3)
    with table.forge.manifest_list() as listed:
        del listed.records[index]
    return table


def append_omits_its_own_manifest(lake):
    return _append_omits(lake, 0)


def append_omits_an_older_manifest(lake):
    return _append_omits(lake, 2)


# An append whose own manifest is still listed, so that its parent's list has the rest.
PROVABLE = [
    list_cut_between_blocks,
    v1_list_cut_between_blocks,
    v3_list_cut_between_blocks,
    append_omits_an_older_manifest,
]
UNPROVABLE = [
    list_cut_after_its_header,
    append_omits_its_own_manifest,
    list_cut_with_no_parent_left,
]
every_loss = pytest.mark.parametrize("lose", PROVABLE + UNPROVABLE)
every_unprovable_loss = pytest.mark.parametrize("lose", UNPROVABLE)


def assert_loss_is_reported(lake):
    found = lake.check(TABLE)
    assert found.status == 1 and fixes_of_errors(found) - {"safe"}, found


@pytest.mark.parametrize("lose", PROVABLE)
def test_what_the_parent_proves_is_listed_again(lake, lose):
    table = lose(lake)
    assert len(table.ids()) < 30

    repaired = assert_commits(lake.repair(TABLE))

    assert (repaired["plan"]["operation"], repaired["plan"]["changes_rows"]) == ("overwrite", True)
    assert table.ids() == list(range(30))
    assert_sound(lake, TABLE)


@every_unprovable_loss
def test_has_no_safe_fix(lake, lose):
    lose(lake)
    assert "safe" not in fixes_of_errors(lake.check(TABLE, "--depth", "metadata"))
    assert_loss_is_reported(lake)
    assert_writes_nothing(lake, 1, "repair", TABLE)
    assert_writes_nothing(lake, 1, "repair", TABLE, "--fix-warnings", "--backfill")


@every_loss
@pytest.mark.parametrize("appends", [1, 2])
def test_stays_an_error_when_appends_carry_the_totals_forward(lake, lose, appends):
    table = lose(lake)
    for i in range(appends):
        table.commit(table.data([100 + i]))
    assert_writes_nothing(lake, 1, "repair", TABLE)
    assert_loss_is_reported(lake)


@pytest.mark.parametrize("lose", [list_cut_with_no_parent_left, append_omits_its_own_manifest])
@pytest.mark.parametrize("narrowed", ["not", "by kind", "by file"])
def test_another_fix_does_not_hide_it(lake, lose, narrowed):
    table = lose(lake)
    with table.forge.data_file(0) as file:
        file["file_size_in_bytes"] += 1
    flags = {"by kind": ("--only", "file-size-wrong"), "by file": ("--file", file["file_path"])}

    for _ in range(2):
        lake.repair(TABLE, *flags.get(narrowed, ()))
        assert_loss_is_reported(lake)


def test_a_wrong_row_count_that_makes_up_the_total_does_not_hide_it(lake):
    table = Writer(lake)
    table.fill(2)
    table.commit(table.data(range(20, 30)) | {"record_count": 0})
    with table.forge.manifest_list() as listed:
        del listed.records[2]

    assert "manifest-list-incomplete" in lake.repair(TABLE).errors

    assert table.ids() == list(range(30))


def test_a_plan_saved_before_the_loss_does_not_hide_it(lake, tmp_path):
    table = Writer(lake)
    table.fill(2)
    with table.forge.data_file(1) as file:
        file["file_size_in_bytes"] += 1
    assert lake.run("repair", TABLE, "--save-plan", tmp_path / "plan")["plan"]["fixes"] == 1
    table.commit(table.data(range(20, 30)))
    table.cut(table.forge.snapshot()["manifest-list"], 2)

    assert_writes_nothing(lake, 4, "apply", tmp_path / "plan")

    assert "manifest-list-incomplete" in lake.check(TABLE).errors


def test_an_undo_does_not_hide_it(lake):
    table = Writer(lake)
    table.fill(2)
    with table.forge.data_file(1) as file:
        file["file_size_in_bytes"] += 1
    assert_commits(lake.repair(TABLE))
    table.commit(table.data(range(20, 30)))
    with table.forge.manifest_list() as listed:
        del listed.records[0]

    lake.run("undo", TABLE, "--yes")

    assert_loss_is_reported(lake)


@every_unprovable_loss
def test_unsafe_fix_states_the_rows(lake, lose):
    table = lose(lake)

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    rows = table.ids()
    assert len(set(rows)) == len(rows) and set(rows) <= set(range(30))
    stated = sum(f["rows_at_stake"] or 0 for f in repaired["findings"] if f["planned"])
    assert stated >= 30 - len(rows) and stated > 0, repaired
    assert_sound(lake, TABLE)


@pytest.mark.parametrize("total", ["10", "999"])
def test_total_that_is_merely_wrong_has_a_safe_fix(lake, total):
    table = Writer(lake)
    table.fill(3)
    with table.forge.summary() as summary:
        summary["total-records"] = total
    table.commit(table.data(range(30, 40)))

    repaired = assert_commits(lake.repair(TABLE))

    assert (repaired.errors, fixes_of_errors(repaired)) == ({"summary-total-wrong"}, {"safe"})
    assert table.forge.snapshot()["summary"]["total-records"] == "40"
    assert table.ids() == list(range(40))
