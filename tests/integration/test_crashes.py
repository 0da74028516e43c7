"""A repair that dies or meets a full disk at any write leaves the old table or the repaired one."""

import itertools
import signal

import pytest
from integration.crashes import Tracer, killed_after_request
from integration.proxy import Reply


def second_run_finishes(site):
    """Returns whether the first run had repaired the table."""
    was_repaired = site.is_repaired()
    second = site.repair(site.table)
    lacks_hint = second.errors == {"version-hint-wrong"}  # A folder's hint is written last.
    assert (second.status, second["committed"]) == (0, lacks_hint or not was_repaired), second
    assert site.is_repaired()
    return was_repaired


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("site", ["folder", "sqlite"], indirect=True)
def test_at_every_system_call_that_writes(site, fault, tmp_path_factory):
    site.create_damaged()
    scratch = tmp_path_factory.mktemp("crash")
    before = site.files()
    tracer = Tracer(site, scratch, "repair", site.table, "--yes", "--threads", "1")
    calls = [
        (name, count)
        for name, count, first in tracer.writes()
        if first not in ("1", "2") or fault == "signal=KILL"  # The report comes after the commit.
    ]

    outcomes = set()
    for name, count in calls:
        run = tracer.inject(fault, name, count)
        assert site.files() >= before
        was_repaired = second_run_finishes(site)
        outcomes.add(was_repaired)
        if fault == "signal=KILL":
            assert run.returncode == -signal.SIGKILL
        else:
            assert run.returncode in ((0, 3) if was_repaired else (1, 3)), (name, count, run)
    assert outcomes == {False, True} and len(calls) > 10


@pytest.mark.parametrize("site", ["s3_folder", "rest", "glue"], indirect=True)
def test_killed_after_every_request_that_writes(site):
    site.create_damaged()
    outcomes = set()
    for last in itertools.count():
        status = killed_after_request(site, last, "repair", site.table, "--yes", "--threads", "1")
        if status == 0:
            break
        assert status == -signal.SIGKILL
        outcomes.add(second_run_finishes(site))
        assert site.run("undo", site.table, "--yes")["committed"]
    assert outcomes == {False, True}


def test_a_store_that_fills_up_is_left_as_it_was(glue):
    glue.create_damaged()
    before = glue.files()
    for room in itertools.count():
        puts = itertools.count()

        def rule(request, forward, room=room, puts=puts):
            if request.method == "PUT" and next(puts) >= room:
                return Reply.s3_error(507, "XMinioStorageFull")
            return forward(request)

        glue.store.rule = rule
        outcome = glue.repair(glue.table)
        if outcome.status == 0:
            break
        assert (outcome.status, outcome["committed"]) == (1, False), outcome
        assert "XMinioStorageFull" in outcome["error"]["message"]
        assert glue.files() == before
    assert room >= 3 and glue.is_repaired()
