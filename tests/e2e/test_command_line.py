"""Usage, help, `explain`, colour, secrets and the HTML page."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest
from harness import CAULK, REPO, bound, caulk, caulk_json, clean_environment, set_stat
from harness.orders import ORDERS, hide_rows, lose_file, miscount
from harness.process import Terminal
from waiting import wait_until

COMMANDS = ("check", "repair", "apply", "undo", "explain")


def test_version():
    assert re.fullmatch(r"caulk \d+\.\d+\.\d+\n", caulk("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_exit_statuses_and_an_example_and_is_documented(command):
    run = caulk(command, "--help")
    assert run.returncode == 0
    assert "130  interrupted" in run.stdout and f"\n  caulk {command}" in run.stdout
    manual = (REPO / "docs/cli.md").read_text()
    flags = set(re.findall(r"--[a-z-]+", run.stdout))
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_every_json_field_is_documented(lake, forge):
    miscount(forge)
    report = lake.check(ORDERS, "--all-snapshots").report
    parts = [report, *(report[key] for key in ("counts", "plan", "traffic"))]
    parts += [report[key][0] for key in ("findings", "groups", "snapshots", "writers")]
    parts.append(report["findings"][0]["origin"])
    manual = (REPO / "docs/json.md").read_text()
    assert [key for part in parts for key in part if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check", "TABLE"),
        ("check t --all", "not both"),
        ("check t u", "too many"),
        ("chek t", "'chek'; did you mean check?"),
        ("help reapir", "did you mean repair?"),
        ("checkpoint verfy p", "did you mean verify?"),
        ("check t --dpeth data", "did you mean --depth?"),
        ("repair t --unsafe", "did you mean --unsafe-fixes?"),
        ("check t --zebra", "--zebra; see"),
        ("explain file-mising", "did you mean file-missing?"),
        ("repair t --only record-cuont-wrong", "did you mean record-count-wrong?"),
        ("check t --fail-on note", "error or warning"),
        ("repair t --fail-on warning", "--fail-on"),
        ("completion tcsh", "tcsh"),
        ("check t --dry-run", "--dry-run"),
        ("check t --depth deep", "deep"),
        ("check t --threads 0", "--threads"),
        ("check t --threads 99999999999", "--threads"),
        ("check t --sample 0", "--sample"),
        ("check t --sample 101", "--sample"),
        ("check t --sample nan", "--sample"),
        ("check t --max-rate fast", "--max-rate"),
        ("check t --since yesterday", "--since"),
        ("check t --partition day", "--partition"),
        ("check t --map-prefix old", "--map-prefix"),
        ("check t --color red", "--color"),
        ("check t --html /", "cannot write"),
        ("check db.* --html x", "single table"),
        ("repair db.* --yes", "one at a time"),
        ("repair t --only record-count", "record-count-wrong"),
        ("repair t --all-snapshots", "--all-snapshots"),
        ("apply", "DIR"),
        ("undo t latest", "SNAPSHOT"),
        ("explain nothing-at-all", "caulk explain"),
    ],
)
def test_bad_usage_exits_2_with_its_cause_in_text_and_json(arguments, cause):
    text, refused = caulk(*arguments.split()), caulk_json(*arguments.split())
    assert (text.returncode, text.stdout) == (2, "") and cause in text.stderr
    assert (refused.status, refused["error"]["kind"], refused["committed"]) == (2, "usage", False)
    assert cause in refused["error"]["message"]


@pytest.mark.parametrize("words", ["", "check", "checkpoint serve"])
def test_help_is_a_command_too(words):
    run = caulk("help", *words.split())
    assert (run.returncode, run.stdout) == (0, caulk(*words.split(), "--help").stdout)


def test_a_mistyped_table_gets_a_suggestion(lake, forge):
    for command, typed in (("check", "db.ordres"), ("repair", "bd.orders"), ("undo", "db.order")):
        run = lake.text(command, typed)
        assert run.returncode == 2 and run.stderr.endswith("; did you mean db.orders?\n")
    assert "did you mean" not in lake.text("check", "db.customers").stderr


@pytest.mark.parametrize("flags", ["--branch nope", "--partition dya=1", "--since 5"])
def test_a_refusal_says_nothing_of_the_table(lake, forge, flags):
    run = lake.text("check", ORDERS, *flags.split())
    assert (run.returncode, run.stdout) == (2, "")


@pytest.mark.parametrize("target", [ORDERS, "--all"])
def test_an_interrupt_does_not_wait_for_a_locked_catalog(lake, forge, target):
    with closing(sqlite3.connect(lake.database, isolation_level=None)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        with Terminal("check", target, *lake.flags) as terminal:
            descriptors = Path(f"/proc/{terminal.process.pid}/fd")
            wait_until(lambda: lake.database in {fd.resolve() for fd in descriptors.iterdir()})
            terminal.process.send_signal(signal.SIGINT)
            assert terminal.process.wait(20) == 130  # It gives up on the lock after 30 s.


def test_an_empty_value_never_turns_a_safeguard_off():
    assert "--expect" in caulk_json("apply", "plan", "--yes", "--expect", "")["error"]["message"]
    assert caulk().returncode == 2


@pytest.mark.parametrize("empty", ["--message=", "--unsafe-fixes=", "--file="])
def test_nothing_after_an_equals_sign_is_refused(lake, forge, empty):
    """It must neither take the next word for its value, nor count as yes."""
    miscount(forge)
    before = lake.state()
    assert lake.repair(ORDERS, empty, "--dry-run").status == 2
    assert lake.state() == before


def test_a_switch_can_be_given_as_false(lake, forge):
    miscount(forge)
    assert lake.run("repair", ORDERS, "--yes=false")["committed"] is False
    assert lake.run("repair", ORDERS, "--yes=true", "--dry-run=false")["committed"]
    assert lake.run("undo", ORDERS, "--yes", "--unsafe-fixes")["committed"]


def test_secrets_are_never_printed(lake, forge):
    miscount(forge)
    secrets = ["--credential", "me:hunter2", "--property", "s3.secret-access-key=hunter2"]
    runs = [
        lake.text("check", ORDERS, *secrets, "--property", "s3.region=eu-west-1"),
        lake.text("repair", ORDERS, *secrets, "--dry-run", "--output", "json"),
        lake.text("check", ORDERS, "--propery", "token=hunter2"),
        lake.text("check", ORDERS, "--credentail=hunter2"),
        lake.text("check", ORDERS, "--property", "hunter2"),
    ]
    assert not any("hunter2" in run.stdout + run.stderr for run in runs)
    assert "--property s3.region=eu-west-1" in runs[0].stdout


def test_explain():
    kinds = caulk_json("explain")["kinds"]
    listing = caulk("explain").stdout
    assert (
        len({kind["code"] for kind in kinds}) == len({kind["name"] for kind in kinds}) == len(kinds)
    )
    assert all(re.search(f"{kind['code']} +{kind['name']}", listing) for kind in kinds)
    page = caulk("explain", "file-missing").stdout
    assert page == caulk("explain", "dat001").stdout
    assert all(word in page for word in ("DAT001", "impact", "cause", "--unsafe-fixes"))


def test_docs_of_findings_are_in_step():
    """If not: caulk explain --output markdown > docs/findings.md"""
    assert (REPO / "docs/findings.md").read_text() == caulk(
        "explain", "--output", "markdown"
    ).stdout


@pytest.mark.parametrize(
    ("flag", "variables", "coloured"),
    [
        ("auto", {}, False),
        ("auto", {"FORCE_COLOR": "1"}, True),
        ("auto", {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
        ("always", {"NO_COLOR": "1"}, True),
        ("never", {"FORCE_COLOR": "1"}, False),
    ],
)
def test_colour_only_repeats_the_words(flag, variables, coloured):
    text = caulk("explain", "--color", flag, env=variables).stdout
    assert ("\x1b[" in text) == coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", text) == caulk("explain").stdout


def test_a_tables_text_stays_text(lake, tmp_path):
    column = "\x1b[2J<img src=x onerror=alert(1)>"
    lake.create(ORDERS, pa.table({"id": [1]}))
    forge = lake.forge(ORDERS)
    with forge.table_metadata() as metadata:
        metadata["schemas"][0]["fields"][0]["name"] = column
    with forge.data_file() as file:
        set_stat(file, "null_value_counts", 1, 1)
        set_stat(file, "lower_bounds", 1, bound(b"\xff"))

    text = lake.text("check", ORDERS, "--html", tmp_path / "page.html").stdout

    assert "\\x1b[2J<img" in text and "\x1b" not in text
    assert "<img" not in (tmp_path / "page.html").read_text()
    assert {finding["column"] for finding in lake.check(ORDERS)["findings"]} == {column}
    assert caulk_json("check", b"/no/such/\xff")["table"] == "/no/such/\ufffd"


def test_html_is_one_page_with_every_finding(lake, forge, tmp_path):
    lose_file(forge)
    hide_rows(forge)
    page = tmp_path / "report.html"

    found = lake.check(ORDERS, "--html", page, "--all-snapshots")

    html = page.read_text()
    assert found.status == 1 and "<b>damaged</b>" in html
    assert not re.search(r"\b(src|href)=|url\(|@import", html)
    for label in ("day=2026-03-01", "day=2026-03-02", forge.entries()[1]["snapshot_id"]):
        assert f"<code>{label}</code>" in html
    time = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC"
    assert re.search(f"as of {time}", html) and re.search(f"</code><small>{time} append", html)
    assert f"caulk repair {ORDERS} {' '.join(lake.flags)}</code>" in html
    data = json.loads(re.search(r"application/json>(.*?)</script>", html)[1])
    assert [f["name"] for f in data["findings"]] == [f["name"] for f in found["findings"]]


def test_a_report_that_cannot_be_written_is_no_success(lake, forge):
    with open("/dev/full", "w") as full:
        run = subprocess.run(
            [CAULK, "check", ORDERS, *lake.flags],
            stdout=full,
            stderr=subprocess.PIPE,
            env=clean_environment(),
            check=False,
        )
    assert run.returncode == 3 and b"No space left" in run.stderr


def test_demo():
    run = subprocess.run(
        [sys.executable, REPO / "examples/demo.py"], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search("wrong.*DAMAGED.*REPAIRED.*right.*SOUND", run.stdout, re.DOTALL)
