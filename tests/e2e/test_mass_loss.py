"""Most of a table's files are dropped only by name, whatever is wrong with each."""

import pytest
from harness import mishaps
from harness.forge import local_path
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing
from harness.writer import TABLE, Writer


def damage(table, fates):
    """One file for each letter: `u` is unreadable, `m` missing, `l` in a lost manifest, `c` in a
    corrupt one, and `.` whole. The files of those manifests are gone too."""
    files = table.fill(len(fates))
    forge = table.forge
    for fate, entry in zip(fates, forge.entries(), strict=True):
        if fate == "u":
            mishaps.spoil(entry["data_file"])
        elif fate != ".":
            local_path(entry["data_file"]["file_path"]).unlink()
        if fate == "l":
            forge.delete(entry["manifest"])
        elif fate == "c":
            forge.write(entry["manifest"], b"")
    return files


@pytest.mark.parametrize(
    "fates", ["u", "uuuu", "uuu.", "mmuu", "mu", "uull", "mmll", "mul.", "cccc"]
)
def test_nothing_is_dropped(lake, fates):
    damage(Writer(lake), fates)
    held_back = assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")
    assert held_back["warnings"] or held_back.report.get("error"), held_back


def test_one_lost_manifest_that_lists_most_files_is_not_dropped(lake):
    table = Writer(lake)
    table.fill(2)
    files = [table.data([100 + i]) for i in range(8)]
    table.commit(*files)
    for file in files:
        table.forge.delete(file["file_path"])
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])
    assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")


@pytest.mark.parametrize(("fates", "rows"), [("uuuu", []), ("mmuu", []), ("umu.", range(30, 40))])
def test_named_files_are_dropped(lake, fates, rows):
    table = Writer(lake)
    files = damage(table, fates)
    lost = [file["file_path"] for file, fate in zip(files, fates, strict=True) if fate != "."]
    flags = [word for path in lost for word in ("--file", path)]

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes", *flags))

    assert (repaired["plan"]["row_change"], table.ids()) == (-10 * len(lost), list(rows))
    assert_sound(lake, TABLE)


def test_a_minority_is_dropped_without_names(lake):
    table = Writer(lake)
    damage(table, "....mul")
    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    assert (repaired["plan"]["row_change"], table.ids()) == (-30, list(range(40)))
