"""A table that a release repaired is sound, and its repair can be undone."""

import shutil

import pytest
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing
from harness.writer import TABLE
from released.archive import describe_entries

every_version = pytest.mark.parametrize("version", [1, 2, 3])


def assert_undo_restores_the_parent(sample):
    forge = sample.forge(TABLE)
    repair = forge.snapshot()
    assert str(repair["snapshot-id"]) == sample.notes["report"]["new_snapshot_id"]

    undone = assert_commits(sample.run("undo", TABLE, "--yes"))

    assert describe_entries(sample.forge(TABLE)) == describe_entries(
        forge, repair["parent-snapshot-id"]
    )
    return undone


def errors_as_found(sample):
    findings = sample.notes["report"]["findings"]
    return {finding["name"] for finding in findings if finding["severity"] == "error"}


@pytest.mark.parametrize(
    ("name", "rows"),
    [("mended-v1", 40), ("mended-v2", 40), ("mended-v3", 40), ("relisted", 30), ("renumbered", 20)],
)
def test_mended_table_is_sound_until_the_repair_is_undone(unpack, name, rows):
    sample = unpack(name)
    assert_sound(sample, TABLE)
    assert sample.column(TABLE, where="id >= 0") == list(range(rows))

    assert_undo_restores_the_parent(sample)

    assert sample.check(TABLE, "--depth", "data").errors == errors_as_found(sample)


@every_version
def test_dropped_file_comes_back_with_its_deletes(unpack, version):
    sample = unpack(f"dropped-v{version}")
    assert_sound(sample, TABLE)
    assert sample.column(TABLE) == [*range(10), *range(20, 30)]
    tag = sample.notes["report"]["plan"]["tag"]
    kept = sample.forge(TABLE).metadata["refs"][tag]
    shutil.copytree(
        sample.folder / "backup", sample.table_folder(TABLE) / "data", dirs_exist_ok=True
    )

    undone = assert_undo_restores_the_parent(sample)

    assert undone["plan"]["row_change"] == 10
    assert sample.column(TABLE) == [i for i in range(30) if i != 13 or version == 1]
    assert sample.forge(TABLE).metadata["refs"][tag] == kept
    assert_sound(sample, TABLE)


def test_table_that_went_back_is_sound_and_cannot_be_undone(unpack):
    sample = unpack("rolled-back")
    assert_sound(sample, TABLE)
    assert sample.column(TABLE) == list(range(20))
    assert assert_writes_nothing(sample, 2, "undo", TABLE)["error"]["message"]
