"""What `check` makes of the other metadata files in a table's folder."""

import json
import uuid

import pytest
from harness import caulk_json
from harness.forge import local_path
from harness.incidents import PRUNING, append, fork, lengthen, restore_catalog
from harness.orders import ORDERS, create_orders, miscount
from harness.verdicts import assert_commits, assert_writes_nothing
from harness.writer import TABLE, Writer

KINDS = ("catalog-behind", "history-forked", "location-shared")


def beside(outcome):
    return [(f["severity"], f["name"]) for f in outcome.findings() if f["name"] in KINDS]


@pytest.mark.parametrize("codec", ["none", "gzip"])
@pytest.mark.parametrize(("commits", "severity", "status"), [(1, "note", 0), (2, "error", 1)])
def test_a_catalog_that_is_behind(lake, commits, severity, status, codec):
    create_orders(lake, **{"write.metadata.compression-codec": codec})
    old, newest = restore_catalog(lake, ORDERS, commits)
    found = lake.check(ORDERS, "--all-snapshots")
    assert (found.status, beside(found)) == (status, [(severity, "catalog-behind")]), found
    assert found.findings("catalog-behind")[0]["actual"] == newest
    assert ("Next: " in lake.text("check", ORDERS).stdout) == bool(status)
    assert beside(caulk_json("check", old)) == []


def test_nothing_commits_on_a_catalog_that_is_behind(lake, forge, tmp_path):
    miscount(forge)
    assert_commits(lake.repair(ORDERS))
    miscount(lake.forge(ORDERS), 1)
    assert lake.run("repair", ORDERS, "--save-plan", tmp_path / "plan")["plan"]["fixes"]
    restore_catalog(lake, ORDERS, 2)
    assert_writes_nothing(lake, 1, "repair", ORDERS, "--unsafe-fixes")
    assert_writes_nothing(lake, 4, "apply", tmp_path / "plan")
    assert_writes_nothing(lake, 4, "undo", ORDERS)
    last_line = lake.text("check", ORDERS).stdout.splitlines()[-1]
    assert last_line.strip().startswith(f"caulk recover {ORDERS} --catalog lake")


@pytest.mark.parametrize("gap", [False, True])
def test_thousands_of_commits_behind(lake, gap):
    table = Writer(lake)
    table.fill(2)
    old = lake.metadata_location(TABLE)
    table.commit(table.data([100]))
    files = lengthen(lake, TABLE, 2500)
    for path in files[:-50] if gap else ():
        local_path(path).unlink()
    lake.point(TABLE, old)
    (finding,) = lake.check(TABLE).findings("catalog-behind", "error")
    assert "2,501 commits behind" in finding["message"]
    assert assert_commits(lake.run("recover", TABLE, "--yes"))["metadata_location"] == files[-1]
    assert beside(lake.check(TABLE)) == []


@pytest.mark.parametrize(("commits", "severity"), [(4, "error"), (9, "note")])
def test_the_catalogs_file_has_been_pruned(lake, commits, severity):
    """Past the reach of the oldest log, nothing shows whose the later files are."""
    create_orders(lake, **PRUNING)
    restore_catalog(lake, ORDERS, commits)
    found = lake.check(ORDERS)
    assert "metadata-missing" in found.errors
    assert beside(found) == [(severity, "catalog-behind")]
    assert_writes_nothing(lake, 1, "repair", ORDERS, "--unsafe-fixes")
    recovered = lake.run("recover", ORDERS, "--yes")
    assert (recovered.status, recovered["committed"]) == ((0, True) if commits == 4 else (1, False))


def test_a_repair_does_not_go_back_from_a_lost_file_that_another_follows(lake, forge):
    lost, newest = restore_catalog(lake, ORDERS, 1)
    forge.delete(lost)
    assert_writes_nothing(lake, 1, "repair", ORDERS, "--unsafe-fixes")
    assert assert_commits(lake.run("recover", ORDERS, "--yes"))["metadata_location"] == newest


@pytest.mark.parametrize(("theirs", "ours", "since"), [(3, 1, 0), (2, 4, 0), (2, 1, 300)])
def test_a_fork(lake, forge, theirs, ours, since):
    their_head, _ = fork(lake, ORDERS, theirs, ours)
    lengthen(lake, ORDERS, since)
    found = lake.check(ORDERS)
    assert (found.status, beside(found)) == (0, [("warning", "history-forked")]), found
    assert found.findings("history-forked")[0]["file"] == their_head


def test_a_commit_that_another_overwrote_is_a_note(lake, forge):
    fork(lake, ORDERS, 1, 1)
    assert beside(lake.check(ORDERS)) == [("note", "history-forked")]


def test_the_attempts_of_retried_commits_are_nothing(lake, forge):
    """Each lost to the commit before it, so there is a stranger at every version."""
    for i in range(6):
        append(lake, ORDERS, 100 + i)
        path = local_path(lake.metadata_location(ORDERS))
        attempt = json.loads(path.read_text())
        attempt["metadata-log"].pop()
        name = f"{int(path.name[:5]) - 1:05}-{uuid.uuid4()}.metadata.json"
        path.with_name(name).write_text(json.dumps(attempt))
    assert beside(lake.check(ORDERS)) == []
    lengthen(lake, ORDERS, 150)
    assert beside(lake.check(ORDERS)) == []


@pytest.mark.parametrize(("own", "other", "since"), [(0, 0, 0), (1, 3, 0), (3, 0, 150)])
def test_two_tables_in_one_folder(lake, own, other, since):
    table = Writer(lake)
    table.fill(own)
    lengthen(lake, TABLE, since)
    assert beside(lake.check(TABLE)) == []
    Writer(lake, name="db.other", folder=table.folder).fill(other)
    for name in (TABLE, "db.other"):
        found = lake.check(name)
        assert (found.status, beside(found)) == (0, [("warning", "location-shared")]), found
