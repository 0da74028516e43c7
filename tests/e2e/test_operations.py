"""A snapshot's operation tells streams what became of the rows: `replace` if none changes,
`delete` if rows only leave, and otherwise `overwrite`."""

import pytest
from harness import set_stat
from harness.forge import POSITION_DELETES
from harness.oracle import FILE_PATH_ID
from harness.verdicts import assert_commits, assert_operation
from harness.writer import TABLE, Writer


def wrong_count(table, files):
    with table.forge.data_file(0) as file:
        file["record_count"] += 5


def dangling_delete(table, files):
    table.commit(remove=files[:1])


def missing_file(table, files):
    table.forge.delete(files[1]["file_path"])


def duplicate_file(table, files):
    table.commit(files[1])


def misfiled_delete(table, files):
    table.commit(table.position_deletes(files[1], [0], part=9, bounds=False))


def delete_with_wrong_target(table, files):
    with table.forge.data_file(0, POSITION_DELETES) as file:
        for side in ("lower_bounds", "upper_bounds"):
            set_stat(file, side, FILE_PATH_ID, b"/elsewhere.parquet")


def missing_delete(table, files):
    table.forge.delete(table.forge.files(POSITION_DELETES)[0]["file_path"])


def lost_delete_manifest(table, files):
    table.forge.delete(table.forge.entries(POSITION_DELETES)[0]["manifest"])


def missing_file_and_missing_delete(table, files):
    missing_file(table, files)
    missing_delete(table, files)


def lost_append(table, files):
    table.commit(table.data([50]))
    _lose_head(table)


def lost_delete(table, files):
    _lose_head(table)


def _lose_head(table):
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])
    table.forge.delete(table.forge.snapshot()["manifest-list"])


ALL = list(range(30))
REST = ALL[1:]
# The damage, the operation of its repair, and the ids after it.
CASES = [
    (wrong_count, "replace", REST),
    (dangling_delete, "replace", ALL[10:]),
    (missing_file, "delete", [*REST[:9], *ALL[20:]]),
    (duplicate_file, "delete", REST),
    (misfiled_delete, "delete", [i for i in REST if i != 10]),
    (delete_with_wrong_target, "delete", REST),
    (lost_append, "delete", REST),
    (missing_delete, "overwrite", ALL),
    (lost_delete_manifest, "overwrite", ALL),
    (missing_file_and_missing_delete, "overwrite", [*ALL[:10], *ALL[20:]]),
    (lost_delete, "overwrite", ALL),
]


def damaged(lake, damage):
    """Ids 0 to 29, of which the last commit deleted 0."""
    table = Writer(lake)
    files = table.fill(3)
    table.commit(table.position_deletes(files[0], [0]))
    damage(table, files)
    return table


@pytest.mark.parametrize(("damage", "operation", "rows"), CASES, ids=[c[0].__name__ for c in CASES])
def test_of_a_repair(lake, damage, operation, rows):
    table = damaged(lake, damage)
    flags = ("--unsafe-fixes", "--fix-warnings")
    planned = lake.repair(TABLE, "--dry-run", *flags)["plan"]

    repaired = assert_commits(lake.repair(TABLE, *flags))

    assert table.ids() == rows
    assert_operation(lake, TABLE, repaired, operation)
    for plan in (planned, repaired["plan"]):
        assert (plan["operation"], plan["changes_rows"]) == (operation, operation != "replace")


@pytest.mark.parametrize(
    ("damage", "operation"),
    [
        (wrong_count, "replace"),
        (dangling_delete, "replace"),
        (duplicate_file, "overwrite"),
        (misfiled_delete, "overwrite"),
        (delete_with_wrong_target, "overwrite"),
    ],
)
def test_of_an_undo(lake, java, damage, operation):
    damaged(lake, damage)
    rows = java.ids(lake, TABLE)
    assert_commits(lake.repair(TABLE, "--fix-warnings"))
    assert (java.ids(lake, TABLE) == rows) == (operation == "replace")

    undone = assert_commits(lake.run("undo", TABLE, "--yes"))

    assert java.ids(lake, TABLE) == rows
    assert undone["plan"]["changes_rows"] == (operation != "replace")
    assert_operation(lake, TABLE, undone, operation)
