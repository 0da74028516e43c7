"""How a check grows. In each case it races itself, on a table and on one ten times as large."""

import json

from bench.programs import CAULK
from bench.tables.crowd import Crowd
from bench.tables.forged import Forged, ScatteredRowIds
from bench.tables.history import History
from bench.tables.table import Case
from bench.timing import Contender


def all_snapshots(table: History) -> Contender:
    def is_right(status: int, output: str) -> bool:
        report = json.loads(output)
        found = [(finding["name"], finding["file"]) for finding in report["findings"]]
        errors = {int(each["snapshot_id"]): each["errors"] for each in report["snapshots"]}
        return (
            found == ([("file-missing", str(table.data_path(1)))] if table.holders else [])
            and errors == {n: int(n <= table.holders) for n in range(1, table.count + 1)}
            and status == (1 if table.holders else 0)
        )

    command = [CAULK, "check", str(table.folder), "--all-snapshots", "--output", "json"]
    return Contender(f"{table.count:,} snapshots", command, is_right)


def snapshots(share: float) -> Case:
    """That share of the snapshots, from the oldest on, hold a file that is missing."""
    small, large = (History(count, holders=int(count * share)) for count in (500, 5000))
    return large, lambda _: [all_snapshots(small.build()), all_snapshots(large)]


def metadata(table: Crowd) -> Contender:
    def is_right(status: int, output: str) -> bool:
        report = json.loads(output)
        found = sorted((finding["name"], finding["file"]) for finding in report["findings"])
        return (
            found == [("file-duplicate", path) for path in sorted(table.wrong_paths)]
            and report["counts"]["entries_checked"] == table.count
            and status == 1
        )

    command = [CAULK, "check", str(table.folder), "--depth", "metadata", "--output", "json"]
    return Contender(f"{table.count:,} entries", command, is_right)


def entries() -> Case:
    small, large = Crowd(1_000_000), Crowd(10_000_000)
    return large, lambda _: [metadata(small.build()), metadata(large)]


def scattered(table: Forged) -> Contender:
    def is_right(status: int, output: str) -> bool:
        found = [finding["name"] for finding in json.loads(output)["findings"]]
        return (status, found) == (1, ["row-id-overlap"])

    command = [CAULK, "check", str(table.folder), "--depth", "metadata", "--output", "json"]
    return Contender(f"{table.count:,} entries", command, is_right)


def row_ids() -> Case:
    small, large = ScatteredRowIds(300_000), ScatteredRowIds(3_000_000)
    return large, lambda _: [scattered(small.build()), scattered(large)]


CASES: dict[str, Case] = {
    "growth-snapshots": snapshots(0),
    "growth-snapshots-missing": snapshots(1),
    "growth-snapshots-missing-old": snapshots(0.5),
    "growth-entries": entries(),
    "growth-row-ids": row_ids(),
}
