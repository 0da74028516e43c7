from harness.audits import Auditor
from harness.writer import TABLE
from released.archive import AUDIT_ARCHIVE


def test_a_state_of_format_1_keeps_its_ledger_acceptances_and_history(unpack, tmp_path):
    lake = unpack("audit", AUDIT_ARCHIVE)
    audit = Auditor(lake, lake.folder / "state")
    expected = [("bound-excludes-data", "known"), ("record-count-wrong", "accepted")]
    from_the_ledger = audit("--max-time", "0s")
    run = audit("--html", tmp_path / "page")
    for each in (from_the_ledger, run):
        assert (each.statuses(TABLE), each.totals["counts"]["resolved"]) == (expected, 0)
    assert {f["file"] for f in run[TABLE]["findings"]} == {
        f["file"] for f in from_the_ledger[TABLE]["findings"]
    }
    assert run.totals["warnings"] == [] and "3 runs since" in (tmp_path / "page").read_text()
