"""Runs audits, and reads what they print."""

import json

from harness.program import Outcome


class Audited:
    """One run. Indexing by a name gives a table's report."""

    def __init__(self, run):
        assert run.returncode >= 0 and run.stdout, f"exit {run.returncode}: {run.stderr}"
        *tables, self.totals = map(json.loads, run.stdout.splitlines())
        assert self.totals["table"] is None and self.totals["exit_status"] == run.returncode
        self.status, self.stderr = run.returncode, run.stderr
        self.tables = {t["table"]: Outcome(t["exit_status"], t, run.stderr) for t in tables}

    def __getitem__(self, name):
        return self.tables[name]

    def __repr__(self):
        return "\n".join([str(self.totals), *(f"{n}: {t}" for n, t in self.tables.items())])

    @property
    def opened(self):
        return self.totals["counts"]["files_opened"]

    @property
    def verdicts(self):
        return {name: table["verdict"] for name, table in self.tables.items()}

    def statuses(self, name):
        return sorted((f["name"], f["status"]) for f in self[name]["findings"])


class Auditor:
    """Audits a lake with one state."""

    def __init__(self, lake, state):
        self.lake, self.state = lake, state

    def __call__(self, *args):
        return Audited(self.text(*args, "--output", "json"))

    def text(self, *args):
        return self.lake.text("audit", *args, "--state", self.state)

    def accept(self, table, finding, *args):
        return self.lake.text("accept", table, finding, "--state", self.state, "--reason=x", *args)

    def arguments(self):
        return ["audit", "--state", self.state, *self.lake.flags]


def plain(findings):
    """Findings as a check and an audit have them in common."""
    return sorted(json.dumps({**f, "status": None}, sort_keys=True) for f in findings)
