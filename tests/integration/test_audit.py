"""Audits on real catalogs and stores, killed at each write, and as docs/audit.md runs them."""

import json
import re
import signal
import subprocess

import pytest
from harness import CAULK, REPO, clean_environment
from harness.audits import Audited, Auditor
from harness.orders import hide_rows, miscount, order_rows
from integration.crashes import Tracer
from integration.proxy import Reply

WRONG = "record-count-wrong"


def recipes(language):
    pages = (REPO / "docs/audit.md").read_text() + (REPO / "docs/check.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", pages, re.DOTALL)


def recipe(function):
    names = {}
    exec(next(code for code in recipes("python") if f"def {function}(" in code), names)
    return names[function]


@pytest.mark.parametrize(
    "site",
    [
        "s3_folder",
        "sqlite_on_s3",
        "sqlite_on_gcs",
        "sqlite_on_azure",
        "rest",
        "glue",
        "postgres",
        "hive2",
        "hdfs_folder",
    ],
    indirect=True,
)
def test_with_the_state_in_the_same_store(site):
    warehouse = site.create_orders().metadata["location"].rsplit("/", 2)[0]
    other = f"{site.namespace}.other"
    site.create(other, order_rows(0, 5))
    audit = Auditor(site, f"{warehouse}/{site.namespace}-state")
    assert [(run.status, run.opened) for run in (audit(site.namespace) for _ in "12")] == [
        (0, 5),
        (0, 0),
    ]
    forge = site.forge(site.table)
    path = forge.files()[0]["file_path"]
    forge.write(path, bytes(len(forge.read(path))))
    run = audit(site.namespace)
    assert (run.opened, run.statuses(site.table)) == (1, [("file-unreadable", "new")])
    assert audit.accept(site.table, "file-unreadable").returncode == 0
    run = audit(site.namespace)
    assert (run.status, run.verdicts[other], run.totals["warnings"]) == (0, "sound", [])


def test_requests_on_s3(sqlite_on_s3, tmp_path):
    site, audit = sqlite_on_s3, Auditor(sqlite_on_s3, tmp_path / "state")
    site.create(site.table, order_rows(0, 400), partition_by=["day"])

    def counted(*args):
        site.store.requests.clear()
        run = audit(*args)
        assert run.totals["traffic"]["requests"] == len(site.store.requests)
        return run, len(site.store.requests)

    estimate = audit("--estimate").totals["estimate"]
    capped, requests = counted("--max-requests", "25")
    assert (capped.status, requests) == (3, 25)
    rest, requests = counted()
    assert capped.opened + rest.opened == estimate["files"] == 40
    assert requests + capped.opened == estimate["requests"]
    assert counted()[1] == 5, "the metadata file, two listings beside it, the list, and the files"

    denial = Reply.s3_error(403, "AccessDenied")
    site.store.rule = lambda r, forward: denial if "list-type" in r.path else forward(r)
    run = audit()
    assert (run.status, run.opened) == (0, 0) and "AccessDenied" in run[site.table]["warnings"][0]


@pytest.mark.parametrize("site", ["rest", "glue"], indirect=True)
def test_a_forbidden_namespace_does_not_stop_the_rest(site, tmp_path):
    site.create_orders()
    closed = f"{site.namespace}closed"
    site.catalog.create_namespace(closed)
    site.create(f"{closed}.t", order_rows(0, 5))

    def rule(request, forward):
        if closed in request.path or closed.encode() in request.body:
            return Reply.of(403, {"__type": "AccessDeniedException", "error": {"message": "no"}})
        reply = forward(request)
        page = json.loads(reply.body)
        for key in page.keys() & {"namespaces", "DatabaseList"}:  # Other tests have left theirs.
            page[key] = [item for item in page[key] if site.namespace in str(item)]
        return Reply.of(reply.status, page)

    site.gate.rule = rule
    audit = Auditor(site, tmp_path / "state")
    run = audit()
    assert (run.status, run.verdicts) == (3, {site.table: "sound"})
    assert run.totals["verdict"] == "incomplete" and f"looking in {closed}.*" in run.stderr
    assert sum("/v1/config" in request.path for request in site.gate.requests) <= 1
    assert audit("--exclude", closed).status == 0
    for command in (["check", "--all"], ["list"]):
        run = site.text(*command)
        assert run.returncode == 3 and site.table in run.stdout and closed in run.stderr


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_stopped_at_every_system_call_that_writes(sqlite, fault, tmp_path_factory):
    site, audit = sqlite, Auditor(sqlite, sqlite.home / "state")
    forge = site.create_orders()
    miscount(forge), miscount(forge, 2)
    audit()
    audit.accept(site.table, WRONG)
    with forge.data_file(2) as file:  # An acceptance ends, and a finding is new.
        file["record_count"] -= 100
    hide_rows(forge)
    arguments = ("audit", "--state", audit.state, "--threads", "1", "--quiet")
    tracer = Tracer(site, tmp_path_factory.mktemp("crash"), *arguments)
    calls = [call for call in tracer.writes(status=1) if call[2] not in ("1", "2")]
    seen = set()
    for name, count, _ in calls:
        stopped = tracer.inject(fault, name, count)
        assert stopped.returncode == (-signal.SIGKILL if "KILL" in fault else 1)
        run = audit()
        [(_, status), accepted] = run.statuses(site.table)
        assert (run.status, accepted, run.totals["warnings"]) == (1, (WRONG, "accepted"), [])
        seen.add(status)
    assert seen == {"new", "known"} and len(calls) > 10


def test_the_cron_recipe(sqlite):
    [line] = recipes("cron")
    env = clean_environment(**sqlite.env, PATH=f"{CAULK.parent}:/usr/bin:/bin")

    def night():
        command = ["/bin/sh", "-c", line.split(maxsplit=5)[5]]
        run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        return run.returncode, run.stdout + run.stderr

    forge = sqlite.create_orders()
    assert "%" not in line, "cron reads it as a newline"
    assert night() == (0, "")
    miscount(forge)
    status, mail = night()
    assert status == 1 and WRONG in mail and WRONG in (sqlite.home / "audit.html").read_text()


def test_the_task_recipe(sqlite, monkeypatch):
    monkeypatch.setenv("PYICEBERG_HOME", sqlite.env["HOME"])
    forge, task = sqlite.create_orders(), recipe("audit_the_lake")
    assert json.loads(json.dumps(task(sqlite.home / "state")))["files_opened"] == 4
    miscount(forge)
    with pytest.raises(RuntimeError, match=WRONG):
        task(sqlite.home / "state")


def test_the_gate_recipe(spark_lake, monkeypatch):
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", spark_lake.uri)
    name = spark_lake.restore("gated", "CREATE TABLE {t} USING iceberg AS SELECT 1L AS id")
    spark, publish = spark_lake.spark, recipe("publish")

    def stage(branch, value):
        spark.sql(f"ALTER TABLE lake.{name} CREATE OR REPLACE BRANCH {branch}")
        spark.sql(f"INSERT INTO lake.{name}.branch_{branch} VALUES ({value})")
        forge = spark_lake.forge(name)
        head = forge.metadata["refs"][branch]["snapshot-id"]
        return forge, next(e for e in forge.entries(snapshot_id=head) if e["snapshot_id"] == head)

    stage("good", 2)
    publish(spark, "lake", name, "good")
    forge, entry = stage("bad", 3)
    forge.delete(entry["data_file"]["file_path"])
    with pytest.raises(RuntimeError, match="file-missing"):
        publish(spark, "lake", name, "bad")
    assert spark_lake.column(name) == [1, 2]


def test_time_runs_out_while_a_store_hangs(sqlite_on_s3, tmp_path):
    site = sqlite_on_s3
    site.create_orders()
    command = [CAULK, "audit", "--state", tmp_path / "s", "--max-time=1s", "--output=json"]

    def hang(request, forward):
        if "/data/" not in request.path:
            return forward(request)
        process.wait(60)

    site.store.rule = hang
    env = clean_environment(**site.env)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
    run = Audited(subprocess.CompletedProcess(command, process.returncode, output, ""))
    assert (run.status, run.verdicts) == (3, {site.table: "incomplete"})
    assert run[site.table]["findings"] == []
