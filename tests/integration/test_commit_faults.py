"""Commits through a faulty network. The table stays readable, and the exit status is true."""

import signal
import subprocess
from dataclasses import replace

import pytest
from harness import CAULK, clean_environment
from integration.proxy import Reply

HTTP = ["rest", "glue", "s3_folder", "nessie", "seaweedfs"]
over_http = pytest.mark.parametrize("site", HTTP, indirect=True)
NOT_HTTP = ["postgres", "mariadb", "mysql", "hive2_alter", "hive4_unlocked"]
over_any_network = pytest.mark.parametrize("site", [*HTTP, *NOT_HTTP, "hdfs_folder"], indirect=True)


def instead(reply):
    """The server never hears the request."""
    return lambda request, forward: reply


def afterwards(reply):
    """The server acts on the request."""
    return lambda request, forward: forward(request) and reply


def cut(request, forward):
    return replace(forward(request), cut=True)


def repair(site, status, committed):
    before = site.files()
    outcome = site.repair(site.table)
    assert (outcome.status, outcome["committed"]) == (status, committed), outcome
    assert site.files() == before if committed is False else site.files() > before
    return outcome


def assert_lands(site, *rules, tries=1):
    commits = site.on_commit(*rules)
    outcome = repair(site, 0, True)
    assert len(commits) == tries and site.is_repaired()
    assert str(site.load(site.table).snapshots()[-1].snapshot_id) == outcome["new_snapshot_id"]
    if not site.undo(outcome):
        site.damage()


@over_any_network
def test_a_commit_whose_reply_was_lost_is_found(site):
    site.create_damaged()
    assert_lands(site, afterwards(None))


@over_http
def test_a_commit_that_was_applied_is_found_whatever_the_reply_says(site):
    site.create_damaged()
    assert_lands(site, cut)
    for status in (409, 500, 503, 403):
        assert_lands(site, afterwards(Reply(status, b"<html>a gateway's page</html>")))


@over_http
def test_a_refused_commit_is_tried_again(site):
    site.create_damaged()
    assert_lands(site, instead(Reply(409)), tries=2)
    assert_lands(site, instead(Reply(429)), instead(Reply(429)), tries=3)


@over_http
def test_a_definite_failure_removes_all_that_was_written(site):
    site.create_damaged()
    for reply, status, kind in (
        (409, 4, "conflict"),
        (403, 1, "commit-failed"),
        (429, 1, "commit-failed"),
    ):
        site.on_commit(*[instead(Reply(reply))] * 100)
        assert repair(site, status, False)["error"]["kind"] == kind
    assert not site.is_repaired()


@over_http
def test_an_unknown_outcome_deletes_nothing_since_the_request_may_yet_land(site):
    site.create_damaged()
    for reply in (Reply(500), Reply(503), Reply(504), None):
        commits = site.on_commit(instead(reply))
        assert repair(site, 3, None)["error"]["kind"] == "commit-unknown"
        assert len(commits) == 1 and not site.is_repaired()
    assert site.gate.forward(commits[0]).status == 200
    assert site.is_repaired()


@pytest.mark.parametrize("site", NOT_HTTP, indirect=True)
def test_an_update_lost_on_its_way_is_unknown(site):
    site.create_damaged()
    commits = site.on_commit(instead(None))
    repair(site, 3, None)
    assert len(commits) == 1 and not site.is_repaired()
    assert_lands(site)


@over_any_network
def test_a_catalog_that_goes_down_after_the_commit_leaves_it_unknown(site):
    site.create_damaged(**{"commit.status-check.num-retries": "1"})

    def go_down(request, forward):
        site.gate.rule = instead(None)
        forward(request)

    site.on_commit(go_down)
    repair(site, 3, None)
    assert site.is_repaired()


@pytest.mark.parametrize("site", ["rest", "glue"], indirect=True)
def test_an_interrupt_while_the_commit_is_in_flight_tells_the_truth(site):
    site.create_damaged()

    def interrupt(request, forward):
        process.send_signal(signal.SIGINT)
        return forward(request)

    site.on_commit(interrupt)
    command = [CAULK, "repair", site.table, "--yes", "--output", "json"]
    with subprocess.Popen(
        command, env=clean_environment(**site.env), stdout=subprocess.PIPE
    ) as process:
        report = process.stdout.read()
    assert b'"committed":false' not in report.replace(b" ", b"") and process.returncode in (0, 130)
    assert site.is_repaired()


@pytest.mark.parametrize(
    "fault",
    [instead(None), instead(Reply(500)), instead(Reply(503)), cut],
    ids=["lost", "500", "503", "cut"],
)
@pytest.mark.parametrize("site", ["rest", "glue"], indirect=True)
def test_every_other_request_may_fail_once(site, fault):
    site.create_damaged()
    failed = set()

    def rule(request, forward):
        key = request.method, request.path, request.body
        if key in failed:
            failed.remove(key)
            return forward(request)
        failed.add(key)
        return fault(request, forward)

    site.store.rule = rule
    site.gate.rule = lambda r, forward: forward(r) if site.is_commit(r) else rule(r, forward)
    assert repair(site, 0, True)["complete"]
    assert site.is_repaired()
