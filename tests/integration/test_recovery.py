"""`caulk recover` on real catalogs, and killed at each of its writes."""

import itertools
import json
import re
import signal

import pytest
from harness.incidents import append, fork, restore_catalog
from harness.orders import ALL_IDS
from harness.verdicts import assert_commits
from integration.crashes import Tracer, killed_after_request
from integration.proxy import Reply, pass_on

UNSAFE = "--unsafe-fixes"
CATALOGS = ["rest", "postgres", "postgres_v0", "glue", "mariadb", "mysql", "hive2", "hive4"]


def recover(site, *flags):
    return site.run("recover", site.table, "--yes", *flags)


def with_overwrite(site):
    """Apache's server has no `overwrite` over JDBC, so the proxy stands in for one that has."""

    def rule(request, forward):
        if request.path.endswith("/register") and json.loads(request.body).get("overwrite"):
            site.point(site.table, json.loads(request.body)["metadata-location"])
            return Reply.of(200, {"metadata-location": site.metadata_location(site.table)})
        return forward(request)

    site.gate.rule = rule


@pytest.mark.parametrize("site", CATALOGS, indirect=True)
def test_forward_then_register_then_a_fork(site):
    site.create_orders()
    restore_catalog(site, site.table, 2)
    assert site.check(site.table).errors == {"catalog-behind"}
    is_rest = type(site.catalog).__name__ == "RestCatalog"
    if is_rest:
        with_overwrite(site)
    assert_commits(recover(site))
    site.gate.rule = pass_on
    assert site.column(site.table) == [*ALL_IDS, 100, 101]

    folder = site.load(site.table).location()
    site.catalog.drop_table(site.table)
    site.table = f"{site.namespace}_new.orders"
    assert_commits(recover(site, "--from", folder))
    assert (f"{site.namespace}_new",) in site.catalog.list_namespaces()

    _, ours = fork(site, site.table, 2, 1)
    assert site.check(site.table).warnings == {"history-forked"}
    assert_commits(recover(site, "--from", ours, UNSAFE))
    assert recover(site, "--from", ours, UNSAFE)["committed"] is False
    old = append(site, site.table, 300)
    assert site.column(site.table) == [*ALL_IDS, 100, 100, 101, 101, 200, 300]
    assert site.check(site.table)["findings"] == []
    append(site, site.table, 400, 2)
    site.point(site.table, old)
    assert site.check(site.table).errors == {"catalog-behind"}


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_server_without_overwrite_gives_steps_that_work(rest, is_lost):
    forge = rest.create_orders()
    earlier = rest.metadata_location(rest.table)
    head = append(rest, rest.table, 100, 2)
    if is_lost:
        forge.delete(head)
    refused = rest.text("recover", rest.table, "--from", earlier, UNSAFE, "--yes")
    assert refused.returncode == 2, refused
    assert rest.check(rest.table)["metadata_location"] == head
    steps = [line.strip() for line in refused.stderr.splitlines()[1:]]
    assert len(steps) == 2
    exec("\n".join(steps), {"catalog": rest.catalog})
    assert rest.column(rest.table) == ALL_IDS
    assert rest.check(rest.table)["findings"] == []


@pytest.mark.parametrize("says_so", [True, False])
def test_a_server_that_cannot_register_is_never_told_to_drop(rest, says_so):
    forge = rest.create_orders()
    earlier = forge.metadata_location
    forge.delete(append(rest, rest.table, 100))

    def rule(request, forward):
        if request.path.endswith("/register"):
            return Reply.of(406, {"error": {"message": "not supported", "code": 406}})
        reply = forward(request)
        if "/config" not in request.path or not says_so:
            return reply
        config = json.loads(reply.body)
        config["endpoints"] = [e for e in config["endpoints"] if "register" not in e]
        return Reply.of(200, config)

    rest.gate.rule = rule
    for refused in (recover(rest, "--from", earlier, UNSAFE), rest.repair(rest.table, UNSAFE)):
        message = refused["error"]["message"]
        assert refused["committed"] is False and "drop_table" not in message, refused
        assert ("Do not drop" if says_so else "not supported") in message


def test_a_denied_listing_is_said_and_changes_no_verdict(glue):
    glue.create_orders()
    listings = []

    def rule(request, forward):
        if "list-type" not in request.path or "metadata" not in request.path:
            return forward(request)
        listings.append(request.path)
        return Reply.s3_error(403, "AccessDenied") if is_denied else forward(request)

    glue.store.rule, is_denied = rule, False
    assert glue.check(glue.table, "--all-snapshots")["warnings"] == []
    assert len(listings) == 2
    is_denied = True
    found = glue.check(glue.table)
    assert (found.status, found["verdict"]) == (0, "sound"), found
    assert "whether the catalog is behind" in found["warnings"][0]


def stage(site, incident):
    """Returns the flags that recover from it, and the ids that the table then has."""
    forge = site.create_orders()
    if incident == "fork":
        their_head, _ = fork(site, site.table, 2, 1)
        return ["--from", their_head, UNSAFE], [*ALL_IDS, 100, 101, 200]
    earlier, folder = forge.metadata_location, site.load(site.table).location()
    append(site, site.table, 100, 2)
    if incident == "mistake":
        return ["--from", earlier, UNSAFE], ALL_IDS
    scheme = "s3://" if folder.startswith("s3") else ""
    files = [scheme + path for path in site.files() if path.endswith(".metadata.json")]
    if incident == "dropped and lost":
        site.catalog.drop_table(site.table)
    for path in files:
        forge.delete(path)
    return ["--from", folder, UNSAFE], [*ALL_IDS, 100, 101]


def assert_second_run_finishes(site, flags, ids):
    second = recover(site, *flags)
    assert second.status == 0, second
    assert site.column(site.table) == ids
    assert site.check(site.table)["findings"] == []
    table = site.load(site.table)
    if version := re.search(r"/v(\d+)\.metadata", table.metadata_location):
        hint = site.forge(site.table).read(f"{table.location()}/metadata/version-hint.text")
        assert hint.decode() == version[1]
    return second["committed"]


@pytest.mark.parametrize(
    ("site", "incident"),
    [
        *(("sqlite", incident) for incident in ("fork", "lost", "dropped and lost")),
        *(("folder", incident) for incident in ("mistake", "lost")),
    ],
    indirect=["site"],
)
def test_killed_at_every_system_call_that_writes(site, incident, tmp_path_factory):
    flags, ids = stage(site, incident)
    scratch = tmp_path_factory.mktemp("crash")
    before = set((site.home / "tables").rglob("*"))
    tracer = Tracer(site, scratch, "recover", site.table, *flags, "--yes", "--threads", "1")
    outcomes = set()
    for name, when, _ in tracer.writes():
        assert tracer.inject("signal=KILL", name, when).returncode == -signal.SIGKILL
        outcomes.add(assert_second_run_finishes(site, flags, ids))
        assert set((site.home / "tables").rglob("*")) >= before
    assert outcomes == {False, True}


@pytest.mark.parametrize(
    ("site", "incident"),
    [("glue", "fork"), ("rest", "dropped and lost"), ("s3_folder", "mistake")],
    indirect=["site"],
)
def test_killed_after_every_request_that_writes(site, incident):
    outcomes = set()
    for last in itertools.count():
        site.table = f"{site.namespace}.orders_{last}"
        flags, ids = stage(site, incident)
        command = ["recover", site.table, *flags, "--yes", "--threads", "1"]
        status = killed_after_request(site, last, *command)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        outcomes.add(assert_second_run_finishes(site, flags, ids))
    assert outcomes == {False, True}
