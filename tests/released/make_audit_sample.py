"""Writes the sample of an audit's state. Run it only for a new format, into a new archive:

PYTHONPATH=tests .venv/bin/python tests/released/make_audit_sample.py
"""

from harness import Lake
from harness.audits import Auditor
from harness.orders import hide_rows, miscount
from harness.writer import TABLE, Writer
from released.archive import AUDIT_ARCHIVE, ROOT, empty_root, pack, round_times

with empty_root():
    lake = Lake(ROOT / "audit")
    table = Writer(lake)
    table.fill(3)
    miscount(table.forge), hide_rows(table.forge)
    round_times(ROOT)
    audit = Auditor(lake, lake.folder / "state")
    audit()
    assert audit.accept(TABLE, "record-count-wrong").returncode == 0
    (lake.folder / "notes.json").write_text("{}")
    pack(AUDIT_ARCHIVE)
