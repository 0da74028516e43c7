"""Each case is a table and the contenders that race on it, caulk first."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bench import growth_repair, growth_scan
from bench.programs import BUILD, CAULK, java, python
from bench.tables.data_files import LARGE, WIDE
from bench.tables.table import Case, Table
from bench.timing import Contender


def caulk(table: Table, name: str, command: str = "check", *flags: str) -> Contender:
    def is_right(status: int, output: str) -> bool:
        report = json.loads(output)
        counts = report["counts"]
        return (
            {finding["file"] for finding in report["findings"]} == table.wrong_paths
            and counts["entries_checked"] == table.count
            and counts["entries_repaired"] == (table.wrong if command == "repair" else 0)
            and status == (1 if command == "check" and table.wrong else 0)
        )

    arguments = [CAULK, command, str(table.folder), *flags, "--output", "json"]
    return Contender(name, arguments, is_right, table.reset)


def checker(table: Table, name: str, command: list[str]) -> Contender:
    def is_right(status: int, output: str) -> bool:
        return status == 0 and set(output.split("\n")) == {*table.wrong_paths, str(table.count), ""}

    return Contender(name, [*command, str(table.metadata)], is_right, slow=True)


def counter(table: Table, name: str, *command: object) -> Contender:
    """A contender that checks nothing, and prints the number of files."""
    return Contender(name, [*map(str, command)], lambda *answer: answer == (0, f"{table.count}\n"))


def floor(table: Table) -> Contender:
    return counter(table, "floor", BUILD / "floor", table.paths)


def threads(table: Table) -> list[Contender]:
    return [caulk(table, "caulk"), caulk(table, "caulk, 1 thread", "check", "--threads", "1")]


def peers(table: Table) -> list[Contender]:
    return [
        *threads(table),
        floor(table),
        checker(table, "PyIceberg", python("pyiceberg_check.py")),
        checker(table, "Java", java("JavaCheck")),
    ]


def repair_one(table: Table) -> list[Contender]:
    return [caulk(table, "check"), caulk(table, "repair", "repair", "--yes")]


def repair_all(table: Table) -> list[Contender]:
    """With the text report, since the JSON one would list a million findings."""

    def says(status: int, phrase: str) -> Callable[[int, str], bool]:
        return lambda got, output: got == status and phrase in output

    folder, count = str(table.folder), f"{table.count:,}"
    return [
        Contender("check", [CAULK, "check", folder], says(1, count), table.reset),
        Contender("repair", [CAULK, "repair", folder, "--yes"], says(0, count), table.reset),
    ]


def lost_manifest(table: Table) -> list[Contender]:
    """Beside a check of the same table with nothing lost."""

    def is_right(status: int, output: str) -> bool:
        report = json.loads(output)
        rows = report["counts"]["total_rows"] + report["plan"]["row_change"]
        return status == 0 and report["committed"] and rows == table.count * table.files.rows

    repair = [CAULK, "repair", str(table.folder), "--yes", "--output", "json"]
    backup = f"{table.metadata.parent}={table.files.folder}/manifests"
    return [
        caulk(replace(table, loses_manifest=False).build(), "check"),
        Contender("adopt", [*repair, "--unsafe-fixes"], is_right, table.reset),
        Contender("restore", [*repair, "--restore-from", backup], is_right, table.reset),
    ]


def metadata(table: Table) -> list[Contender]:
    plan = counter(table, "plan_files", *python("pyiceberg_plan.py"), table.metadata)
    return [caulk(table, "caulk", "check", "--depth", "metadata"), replace(plan, slow=True)]


def wide(table: Table) -> list[Contender]:
    peer = counter(table, "libparquet", BUILD / "libparquet_footers", table.paths)
    return [caulk(table, "caulk"), peer]


def data(table: Table) -> list[Contender]:
    peer = counter(table, "PyArrow", *python("pyarrow_read.py"), table.paths)
    return [caulk(table, "caulk", "check", "--depth", "data"), peer]


def evict(table: Table) -> None:
    """Drops the data files' pages from the page cache. Their inodes stay."""
    for path in table.paths.read_text().splitlines():
        descriptor = os.open(path, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def cold(table: Table) -> list[Contender]:
    return [
        replace(c, prepare=partial(evict, table)) for c in (caulk(table, "caulk"), floor(table))
    ]


CASES: dict[str, Case] = {
    "ten-files": (Table(10), lambda table: [caulk(table, "caulk")]),
    "check-100k-java": (Table(100_000), peers),
    "check-100k-pyiceberg": (Table(100_000, "pyiceberg"), peers),
    "one-manifest-100k": (Table(100_000, per_manifest=100_000), threads),
    "tiny-manifests-100k": (Table(100_000, per_manifest=10), threads),
    "metadata-100k-java": (Table(100_000, wrong=0), metadata),
    "metadata-100k-pyiceberg": (Table(100_000, "pyiceberg", wrong=0), metadata),
    "one-wrong-100k": (Table(100_000, wrong=1), repair_one),
    "all-wrong-100k": (Table(100_000, wrong=100_000), repair_all),
    "check-1m-java": (Table(1_000_000), peers),
    "check-1m-pyiceberg": (Table(1_000_000, "pyiceberg"), peers),
    "one-wrong-1m": (Table(1_000_000, wrong=1), repair_one),
    "all-wrong-1m": (Table(1_000_000, wrong=1_000_000), repair_all),
    "lost-manifest-1m": (Table(1_000_000, wrong=0, loses_manifest=True), lost_manifest),
    "wide": (Table(100, files=WIDE), wide),
    "data": (Table(24, files=LARGE), data),
    "cold-100k": (Table(100_000), cold),
    **growth_scan.CASES,
    **growth_repair.CASES,
}
