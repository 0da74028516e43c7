"""--fail-on, and --since with a time or a branch."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from harness import bound, set_stat
from harness.orders import ID, ORDERS, create_orders, miscount, order_rows
from harness.process import counting_opens

DAY_MS = 86_400_000


def loosen(forge):
    """bound-loose, a warning"""
    with forge.data_file(0) as file:
        set_stat(file, "upper_bounds", ID, bound(1000))


def age(forge, *days):
    """Moves each commit so many days back, and returns their times."""
    with forge.table_metadata() as metadata:
        for key in ("snapshots", "snapshot-log"):
            for item, back in zip(metadata[key], days, strict=True):
                item["timestamp-ms"] -= back * DAY_MS
    return [snapshot["timestamp-ms"] for snapshot in metadata["snapshots"]]


def opened(lake, *flags, branch="main"):
    """The first id in each file that a check opens, and its outcome."""
    table = lake.load(ORDERS)
    tasks = table.scan(snapshot_id=table.refs()[branch].snapshot_id).plan_files()
    ids = {t.file.file_path: int.from_bytes(t.file.lower_bounds[ID], "little") for t in tasks}
    with counting_opens(ids) as opens:
        found = lake.check(ORDERS, "--branch", branch, *flags)
    return sorted(ids[path] for path in set(opens)), found


def stage(lake, first, branch="audit"):
    table = lake.load(ORDERS)
    if branch not in table.refs():
        table.manage_snapshots().create_branch(
            table.current_snapshot().snapshot_id, branch
        ).commit()
    table.append(order_rows(first, first + 10), branch=branch)


def expire(forge, *indexes, unlink=False):
    with forge.table_metadata() as metadata:
        gone = {metadata["snapshots"][index]["snapshot-id"] for index in indexes}
        for key in ("snapshots", "snapshot-log"):
            metadata[key] = [item for item in metadata[key] if item["snapshot-id"] not in gone]
        for snapshot in metadata["snapshots"]:
            if unlink and snapshot.get("parent-snapshot-id") in gone:
                del snapshot["parent-snapshot-id"]


def test_fail_on_warning_changes_the_status_and_not_the_verdict(lake, forge):
    assert lake.check(ORDERS, "--fail-on", "warning").status == 0
    loosen(forge)
    assert lake.check(ORDERS).status == lake.check(ORDERS, "--fail-on", "error").status == 0

    found = lake.check(ORDERS, "--fail-on", "warning")

    assert (found.status, found["exit_status"], found["verdict"]) == (1, 1, "sound")
    create_orders(lake, "db.z")
    for target in (ORDERS, "--all"):
        run = lake.text("check", target, "--fail-on", "warning")
        assert run.returncode == 1 and "1 warning, which --fail-on does not allow" in run.stdout


def test_notes_pass_every_gate(lake, forge):
    with forge.data_file(0) as file:
        set_stat(file, "column_sizes", ID, 1)
    found = lake.check(ORDERS, "--fail-on", "warning")
    assert found.status == 0 and found.findings(severity="note")


def test_since_a_time(lake, forge):
    second = datetime.fromtimestamp(age(forge, 10, 3, 0)[1] // 1000, timezone.utc)
    east = timezone(timedelta(hours=5, minutes=30))
    for since, ids in {
        "24h": [20, 30],
        "7d": [10, 20, 30],
        "2w": [0, 10, 20, 30],
        str(second.date()): [10, 20, 30],
        (second - timedelta(seconds=1)).astimezone(east).isoformat(): [10, 20, 30],
        f"{second + timedelta(seconds=1):%Y-%m-%d %H:%M:%S}": [20, 30],
    }.items():
        seen, found = opened(lake, "--since", since)
        assert (seen, found.status, found["warnings"]) == (ids, 0, []), since


def test_a_commit_counts_from_when_it_was_published(lake, forge):
    age(forge, 10, 3, 3)
    with forge.table_metadata() as metadata:  # As after a fast-forward over the last two.
        metadata["snapshot-log"][2]["timestamp-ms"] += 3 * DAY_MS
        del metadata["snapshot-log"][1]
    assert opened(lake, "--since", "24h")[0] == [10, 20, 30]


@pytest.mark.parametrize("unlink", [False, True])
def test_files_whose_age_has_expired_are_opened(lake, forge, unlink):
    age(forge, 10, 3, 0)
    expire(forge, 0, unlink=unlink)
    assert opened(lake, "--since", "24h")[0] == [20, 30]
    expire(forge, 0, unlink=unlink)
    seen, found = opened(lake, "--since", "7d")
    assert seen == [0, 10, 20, 30] and "expired" in found["warnings"][0]


def test_write_audit_publish(lake, forge):
    miscount(forge)
    stage(lake, 40)
    stage(lake, 50, "main")
    stage(lake, 60)

    for since in ("main", "branch:main"):
        seen, found = opened(lake, "--since", since, branch="audit")
        assert (seen, found.status) == ([40, 60], 0)
    assert opened(lake, "--since", "audit")[0] == [50]

    forge = lake.forge(ORDERS)
    staged = forge.entries(snapshot_id=forge.metadata["refs"]["audit"]["snapshot-id"])[-1]
    forge.delete(staged["data_file"]["file_path"])
    assert lake.check(ORDERS, "--branch", "audit", "--since", "main").errors == {"file-missing"}


def test_a_gate_that_is_set_up_wrongly_does_not_pass(lake, forge):
    miscount(forge)
    forgetful = lake.check(ORDERS, "--since", "main")
    assert forgetful.status == 1 and "--branch" in forgetful["warnings"][0]
    for since in ("mian", "24hours", "2026-02-30", "branch:"):
        refused = lake.check(ORDERS, "--since", since)
        assert refused.status == 2 and "--since" in refused["error"]["message"]


def test_since_over_many_tables(lake, forge):
    age(forge, 10, 3, 0)
    stage(lake, 40)
    create_orders(lake, "db.plain")
    lake.create("db.unwritten", schema=order_rows(0, 1).schema)

    for since, checked in (("24h", [2, 4, 0]), ("audit", [0, 4, 0])):
        run = lake.text("check", "--all", "--since", since, "--output", "json")
        reports = [json.loads(line) for line in run.stdout.splitlines()]
        assert run.returncode == 0
        assert [report["counts"]["entries_checked"] for report in reports] == checked
    assert "no branch audit" in reports[1]["warnings"][0]

    refused = lake.text("check", "--all", "--since", str(forge.snapshot()["snapshot-id"]))
    assert (refused.returncode, refused.stdout) == (2, "") and "one table" in refused.stderr


def test_a_plan_keeps_to_its_time(lake, forge, tmp_path):
    old, _ = miscount(forge, 0), miscount(forge, 2)
    age(forge, 10, 3, 0)
    assert lake.run("repair", ORDERS, "--since", "24h", "--save-plan", tmp_path / "p").status == 1
    assert lake.run("apply", tmp_path / "p", "--yes")["counts"]["entries_repaired"] == 1
    assert [f["file"] for f in lake.check(ORDERS).findings("record-count-wrong")] == [old]
