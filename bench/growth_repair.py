"""How a repair grows with columns and delete files, and the memory of an undo and a rebase."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.programs import CAULK, python
from bench.tables.deletes import KINDS, ManyDeletes
from bench.tables.forged import Forged, ManyColumns
from bench.tables.rival import RIVAL_ID, Contested
from bench.tables.table import Case, Table
from bench.timing import Contender


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([CAULK, *map(str, arguments)], capture_output=True, text=True)


def fixes_in(summary: dict[str, str]) -> int:
    return sum(int(item.rpartition("=")[2]) for item in summary["caulk.fixes"].split(","))


def repair(table: Forged) -> Contender:
    def is_right(status: int, output: str) -> bool:
        if status != 0:
            return False
        before, after = json.loads(table.metadata.with_name("v2.metadata.json").read_text())[
            "snapshots"
        ]
        return (
            fixes_in(after["summary"]) == table.fixes
            and after["summary"]["total-records"] == before["summary"]["total-records"]
            and run("check", table.folder, "--fail-on", "warning").returncode == 0
        )

    # Without a journal, ext4 searches past every lately freed inode for each new file. So deleting
    # one run's manifests would cost the next run the square of their number.
    aside = TemporaryDirectory(dir=table.folder.parent)

    def prepare() -> None:
        for path in table.files_of_repairs():
            path.rename(Path(aside.name, path.name))

    command = [CAULK, "repair", str(table.folder), "--yes"]
    if isinstance(table, ManyColumns):
        command.append("--backfill")  # A column's stale size is only a note.
    return Contender(f"{table.count:,}", command, is_right, prepare)


def beside_a_tenth(table: Table) -> list[Contender]:
    assert isinstance(table, Forged)
    return [repair(replace(table, count=table.count // 10).build()), repair(table)]


def leaves(table: Contested, wrong: int, after_rival: bool) -> Callable[[int, str], bool]:
    """Whether a command has committed, and a new check finds so many entries wrong."""

    def is_right(status: int, output: str) -> bool:
        head = json.loads(table.newest()[1].read_text())["snapshots"][-1]
        miscounted = list(table.faults.values()).count("record count") if wrong else 0
        check = run("check", table.folder)
        return (
            status == 0
            and (head.get("parent-snapshot-id") == RIVAL_ID) == after_rival
            and head["summary"]["total-records"] == str(table.count * table.files.rows + miscounted)
            and check.returncode == (1 if wrong else 0)
            and (not wrong or f"{wrong:,} errors" in check.stdout)
        )

    return is_right


def commit_rival(table: Contested) -> None:
    staged, name = table.stage_rival()
    staged.rename(name)


def undo(table: Table) -> list[Contender]:
    assert isinstance(table, Contested)
    folder = table.metadata.parent
    run("repair", table.folder, "--yes").check_returncode()
    repaired = {path for path in folder.iterdir() if path.name != "version-hint.text"}

    def back() -> None:
        for path in set(folder.iterdir()) - repaired:
            path.unlink()

    def rewritten() -> None:
        back()
        commit_rival(table)

    command = [CAULK, "undo", str(table.folder), "--yes"]
    return [
        Contender("undo", command, leaves(table, table.wrong, False), back),
        Contender("undo, rebased", command, leaves(table, table.wrong, True), rewritten),
    ]


def rebase(table: Table) -> list[Contender]:
    assert isinstance(table, Contested)
    plan = table.folder / "plan"
    shutil.rmtree(plan, ignore_errors=True)
    run("repair", table.folder, "--save-plan", plan)
    staged, name = table.stage_rival()

    def rewritten() -> None:
        table.reset()
        commit_rival(table)

    def about_to_be() -> None:
        table.reset()
        table.stage_rival()

    racing = [*python("at_the_prompt.py"), str(staged), str(name), CAULK]
    is_right = leaves(table, 0, True)
    return [
        Contender("apply", [CAULK, "apply", str(plan), "--yes"], is_right, rewritten),
        Contender("repair", [*racing, "repair", str(table.folder)], is_right, about_to_be),
    ]


CASES: dict[str, Case] = {
    "undo-100k": (Contested(100_000, wrong=100_000), undo),
    "undo-1m": (Contested(1_000_000, wrong=1_000_000), undo),
    "rebase-100k": (Contested(100_000, wrong=100_000), rebase),
    "rebase-1m": (Contested(1_000_000, wrong=1_000_000), rebase),
    "columns-2k": (ManyColumns(2_000), beside_a_tenth),
    "columns-10k": (ManyColumns(10_000), beside_a_tenth),
    "columns-10k-absent": (ManyColumns(10_000, are_absent=True), beside_a_tenth),
    "deletes-tiny-manifests": (ManyDeletes(5_000, per_manifest=2), beside_a_tenth),
    **{
        f"deletes-{kind}" + "-spread" * is_spread: (
            ManyDeletes(20_000, kind=kind, is_spread=is_spread),
            beside_a_tenth,
        )
        for kind in KINDS
        for is_spread in (False, True)
    },
}
