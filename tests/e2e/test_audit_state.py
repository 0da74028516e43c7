"""The state is never the reason for a wrong verdict, whatever happens to it."""

import json
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.orders import ORDERS, create_orders, hide_rows, miscount
from harness.process import act_at, interrupt_at

ACCEPTED = ("record-count-wrong", "accepted")
HIDDEN = "bound-excludes-data"


@pytest.fixture
def settled(audit, forge):
    """A state with one accepted finding and one that is known."""
    miscount(forge), hide_rows(forge)
    audit()
    assert audit.accept(ORDERS, ACCEPTED[0]).returncode == 0
    return audit


def flip(content):
    at = random.Random(1).randrange(len(content))
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("spoil", [flip, lambda old: old[: len(old) // 2], lambda _: b""])
@pytest.mark.parametrize(
    ("name", "opened", "status"),
    [("cache/*", 4, "known"), ("findings/*", 0, "new"), ("history", 0, "known")],
)
def test_a_damaged_file_is_named_and_mended(settled, name, opened, status, spoil):
    [file] = settled.state.glob(name)
    file.write_bytes(spoil(file.read_bytes()))
    run = settled()
    assert (run.status, run.opened) == (1, opened)
    assert run.statuses(ORDERS) == [(HIDDEN, status), ACCEPTED]
    [warning] = run.totals["warnings"]
    assert f"{file} is damaged" in warning
    again = settled()
    assert (again.opened, again.totals["warnings"]) == (0, [])


def test_acceptances_outlive_all_else(settled):
    for folder in ("cache", "findings"):
        shutil.rmtree(settled.state / folder)
    for file in ("history", "version"):
        (settled.state / file).write_text("?")
    assert settled().statuses(ORDERS) == [(HIDDEN, "new"), ACCEPTED]


def test_an_acceptance_is_a_file_that_people_can_read_edit_and_delete(settled):
    [file] = settled.state.glob("accepted/*")
    text = file.read_text()
    assert json.loads(text)["reason"] == "x"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert ACCEPTED in settled().statuses(ORDERS)
    file.write_text(text[:-20])
    run = settled()
    assert ACCEPTED not in run.statuses(ORDERS)
    assert run.totals["warnings"] == [f"{file} is damaged, and is ignored: it is not valid JSON"]
    file.unlink()
    assert ACCEPTED not in settled().statuses(ORDERS)


def test_a_later_format_is_refused(settled):
    (settled.state / "version").write_text("caulk audit state 2\n")
    for run in (settled.text(), settled.accept(ORDERS, HIDDEN)):
        assert run.returncode == 2 and "has format 2" in run.stderr


def test_a_state_that_cannot_be_written_fails_the_run(audit, forge):
    audit.state.write_text("a file")
    run = audit.text()
    assert run.returncode == 2 and f"cannot keep the state in {audit.state}" in run.stderr
    audit.state.unlink()
    audit()
    shutil.rmtree(audit.state / "cache")
    (audit.state / "cache").write_text("a file")
    run = audit()
    assert (run.status, run.verdicts) == (3, {ORDERS: "sound"})
    assert "were not saved" in run.stderr


def test_an_audit_within_an_audit(lake, audit, forge):
    """The one that ends last began first, and saves proofs from before the damage."""
    audit()
    last = forge.files()[0]["file_path"]  # The oldest manifest is listed last.

    def damage_and_audit(_):
        forge.delete(forge.files()[1]["file_path"])
        inner.append(audit())
        audit.accept(ORDERS, "file-missing")

    inner = []
    act_at(last, damage_and_audit, *audit.arguments(), "--refresh", "1ms")
    assert inner[0].status == 1
    assert audit().statuses(ORDERS) == [("file-missing", "accepted")]


def test_audits_at_once(lake, settled):
    for name in "abc":
        create_orders(lake, f"db.{name}")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: settled("--refresh", "1ms"), range(8)))
    for run in (*runs, settled()):
        assert run.statuses(ORDERS) == [(HIDDEN, "known"), ACCEPTED]
        assert (run.totals["counts"]["sound"], run.totals["warnings"]) == (3, [])


def test_an_interrupt_keeps_what_was_proven(lake, audit, forge):
    create_orders(lake, "db.a")
    last = forge.files()[0]["file_path"]
    run = interrupt_at(last, *audit.arguments(), "--threads", "1", how=signal.SIGTERM)
    assert run.returncode == 130
    run = audit()
    assert (run.status, run["db.a"]["counts"]["files_opened"]) == (0, 0)
