"""Each fault of harness/flaws.py is found, and mended or left alone."""

import pytest
from harness.flaws import FLAWS
from harness.verdicts import assert_commits, assert_writes_nothing
from harness.writer import TABLE

EDITS = ("metadata-malformed", "id-repeated", "counter-low", "ref-wrong", "statistics-file-damaged")


def fixes(lake, flaw):
    found = lake.check(TABLE, "--depth", "data")
    return {finding["fix"] for finding in found.findings(flaw.finding, flaw.severity)}, found


@pytest.mark.parametrize("name", FLAWS)
def test_flaw(lake, name):
    flaw = FLAWS[name]
    table = flaw.healthy(lake)
    assert lake.check(TABLE, "--depth", "data")["groups"] == []
    flaw.damage(table)
    stated, found = fixes(lake, flaw)
    assert stated == {flaw.fix}, found
    assert found.status == (flaw.severity == "error"), found
    if flaw.fix != "safe":
        assert_writes_nothing(lake, found.status, "repair", TABLE, "--unsafe-fixes")
        return

    damaged = table.forge.metadata
    repaired = assert_commits(lake.repair(TABLE, "--fix-warnings"))
    assert lake.check(TABLE, "--depth", "data")["groups"] == []
    if flaw.finding in EDITS:
        assert (repaired["plan"]["operation"], repaired["new_snapshot_id"]) == ("metadata", None)
        assert table.forge.snapshot()["snapshot-id"] == damaged["snapshot-log"][-1]["snapshot-id"]
    if flaw.finding in (*EDITS, "delete-misfiled"):
        assert repaired["plan"]["undoable"]
        assert_commits(lake.run("undo", TABLE, "--yes"))
        assert fixes(lake, flaw)[0] == {"safe"}
