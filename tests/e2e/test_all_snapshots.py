"""`--all-snapshots` carries what it learns from one snapshot to the next. On random histories it
must find just what a fresh check of each one does. CAULK_HISTORIES says how many there are."""

import os

import pytest
from e2e.test_audit_histories import History
from harness.writer import TABLE, Writer

STEPS = 16


class ListedOddly(History):
    """With the faults that only lists have."""

    def list_a_manifest_twice(self):
        self.append()
        with self.table.forge.manifest_list() as listed:
            listed.records.append(self.random.choice(listed.records))

    def shuffle_the_list(self):
        self.append()
        with self.table.forge.manifest_list() as listed:
            self.random.shuffle(listed.records)

    def commit_elsewhere_too(self):
        self.table.commit(self.any_file() | {"partition": {"part": 8}})

    def grow(self):
        commits = [
            *(self.append, self.merge, self.compact, self.compact, self.roll_back),
            *(self.delete_rows, self.delete_rows, self.delete_rows, self.delete_by_equality),
            *(self.commit_twice, self.commit_twice, self.commit_elsewhere_too, self.misplace),
            *(self.miscount, self.narrow_a_bound, self.list_a_manifest_twice),
            self.shuffle_the_list,
        ]
        for _ in range(STEPS):
            self.random.choice(commits)()
        losses = [self.lose_a_file, self.overwrite, self.garble, self.lose_a_manifest]
        self.random.choice([*losses, self.cut_a_manifest, self.append])()


def tag_every_snapshot(table):
    with table.forge.table_metadata() as metadata:
        ids = [str(snapshot["snapshot-id"]) for snapshot in metadata["snapshots"]]
        metadata["refs"] |= {each: {"snapshot-id": int(each), "type": "tag"} for each in ids}
    return ids


def identity(finding):
    """A file's fault is the same in whichever manifest its entry is."""
    place = finding["file"] or finding["manifest"]
    return finding["name"], place, finding["column"], finding["recorded"], finding["actual"]


def substance(finding):
    """Only a branch's head can be fixed."""
    return {key: value for key, value in finding.items() if key not in ("fix", "advice")}


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAULK_HISTORIES", "12"))))
def test_it_finds_what_a_check_of_each_snapshot_finds(lake, seed):
    history = ListedOddly(lake, None, seed)
    history.grow()
    ids = tag_every_snapshot(history.table)
    depth = ["--depth", ("footers", "metadata", "data")[seed % 3]]
    found = lake.check(TABLE, "--all-snapshots", *depth)
    fresh = {each: lake.check(TABLE, "--branch", each, *depth) for each in reversed(ids)}

    assert [(s["snapshot_id"], s["verdict"], s["errors"]) for s in found["snapshots"]] == [
        (each, check["verdict"], len(check.findings(severity="error")))
        for each, check in fresh.items()
    ]
    expected = fresh.pop(found["snapshot_id"]).findings()
    seen = set(map(identity, expected))
    for finding in (finding for check in fresh.values() for finding in check.findings()):
        if identity(finding) not in seen:
            seen.add(identity(finding))
            expected.append(finding)
    # It takes two snapshots to see this one.
    reported = [f for f in found.findings() if f["name"] != "removed-on-wrong-statistic"]
    assert list(map(substance, reported)) == list(map(substance, expected))


def test_reads_follow_the_commits_not_the_snapshots_times_their_manifests(lake):
    """A file that all snapshots hold is missing, which makes a check load the table again."""

    def requests(commits):
        table = Writer(lake, name=f"db.t{commits}")
        table.forge.delete(table.fill(commits)[0]["file_path"])
        found = lake.check(table.name, "--all-snapshots")
        assert [snapshot["errors"] for snapshot in found["snapshots"]] == [1] * commits
        return found["traffic"]["requests"]

    # A list, a data file, and a manifest: once for the head, and once for all the others.
    assert requests(24) - requests(8) <= 4 * (24 - 8)
