"""A plan that a release saved still applies, with each kind of remedy and edit."""

import pytest
from harness.oracle import assert_statistics_hold
from harness.verdicts import assert_commits, assert_sound
from harness.writer import TABLE
from released.archive import describe_entries


def ids(end, but=()):
    return [i for i in range(end) if i not in but]


SAFE = {
    "statistics-v1": ids(40),
    "statistics-v2": ids(40),
    "statistics-v3": ids(40),
    "places": ids(30, but=[3]),
    "vectors": ids(20, but=[3, 13]),
    "commit": ids(30),
    "relist": ids(30),
    "rewrite": ids(20),
    "rebuild": ids(20, but=[3]),
    "use-list": ids(20),
}
UNSAFE = {
    "merge-vectors": ids(20, but=[3, 4]),
    "drop-file": ids(30, but=range(10, 20)),
    "renumber": ids(20),
    "drop": ids(20),
    "roll-back": ids(20),
    "roll-back-overwrite": ids(20),
    "repoint": ids(20),
}
FACTS = ("code", "file", "manifest", "partition", "field_id", "snapshot_id", "recorded", "actual")


def planned(report):
    return {tuple(f[key] for key in FACTS) for f in report["findings"] if f["planned"]}


@pytest.mark.parametrize("name", SAFE | UNSAFE)
def test_applies_as_the_release_applied_it(unpack, name):
    sample = unpack(name)
    saved = sample.notes["report"]
    flags = ("--expect", saved["plan"]["digest"])
    if name in UNSAFE:
        before = sample.state()
        assert (sample.apply(*flags).status, sample.state()) == (2, before)
        flags += ("--unsafe-fixes",)

    applied = assert_commits(sample.apply(*flags))

    rows = (SAFE | UNSAFE)[name]
    assert sample.column(TABLE) == rows
    for part in range(rows[-1] // 10 + 1):
        own = [i for i in rows if i // 10 == part]
        assert sample.column(TABLE, where=f"part = {part}") == own
    assert (planned(applied), applied["plan"]["fixes_skipped"]) == (planned(saved), 0)
    forge = sample.forge(TABLE)
    assert describe_entries(forge) == sample.notes["entries"]
    assert_statistics_hold(forge)
    assert_sound(sample, TABLE)


@pytest.mark.parametrize("version", [1, 2])
def test_applies_after_another_writers_commit(unpack, version):
    sample = unpack(f"statistics-v{version}")
    table = sample.load(TABLE)
    table.append(table.scan("id = 0").to_arrow())

    assert_commits(sample.apply())

    assert sample.column(TABLE, where="id >= 0") == [0, *ids(40)]
    assert_sound(sample, TABLE)


def test_going_back_leaves_expiry_no_live_file_to_erase(unpack, java):
    sample = unpack("roll-back-overwrite")
    assert_commits(sample.apply("--unsafe-fixes"))
    assert java.files_erased_by_expiry(sample, TABLE) == []
    assert java.ids(sample, TABLE) == ids(20)
