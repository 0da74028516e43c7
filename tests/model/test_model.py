"""A quick seeded set of the model test. `./dev model` runs long ones."""

import os
import re
import subprocess
from pathlib import Path

from harness.program import CAULK

HERE = Path(__file__).parent
HISTORIES = 250
PATIENCE_SECONDS = 850


def play(program, histories):
    return subprocess.run(
        [HERE / "run.sh", "--histories", str(histories), "--first-seed", "1"],
        env={**os.environ, "CAULK_PROGRAM": str(program)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def counted(output, group):
    """The kinds on one line of the summary."""
    return set(re.findall(r"(\S+)=\d+", re.search(f"^{group}: .*", output, re.MULTILINE)[0]))


def members(enum):
    names = re.findall(r"^  ([A-Z][A-Z0-9_]+)\b", (HERE / f"{enum}.java").read_text(), re.MULTILINE)
    return {name.lower().replace("_", "-") for name in names}


def test_no_history_violates_a_property():
    run = play(CAULK, HISTORIES)
    assert run.returncode == 0, run.stdout
    assert counted(run.stdout, "fault") == members("Fault")
    assert counted(run.stdout, "judged") == members("Property")
    assert counted(run.stdout, "landed") >= {"safe", "unsafe", "undo", "restore", "adoption"}
    assert counted(run.stdout, "upkeep") >= {
        "expire-incremental",
        "expire-reachable",
        "remove-orphans",
        "restore",
    }


def test_a_program_that_loses_rows_in_silence_is_caught(tmp_path):
    """The stand-in takes unsafe fixes unasked, so that safe repairs lose rows."""
    program = tmp_path / "reckless"
    program.write_text(
        "#!/bin/sh\n"
        'case "$*" in *--unsafe-fixes*) ;; repair*) set -- "$@" --unsafe-fixes ;; esac\n'
        f'exec "{CAULK.absolute()}" "$@"\n'
    )
    program.chmod(0o755)
    run = play(program, 100)
    assert run.returncode == 1, run.stdout
    dropped_unasked = (
        r"committed .*file-missing \S+\(unsafe, planned.*\n.*\n.*VIOLATED safe-loses-no-row"
    )
    assert re.search(dropped_unasked, run.stdout), run.stdout
    assert "./dev model --first-seed" in run.stdout
