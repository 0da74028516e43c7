"""Tasks that have no keys of their own, on tables in REST catalogs."""

import json

import caulk
import pytest
from caulk import _engines
from harness.orders import order_rows
from integration import servers
from integration.clusters.hosts import dask_cluster
from integration.proxy import Reply
from integration.rest_sites import NO_KEYS


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as client:
        yield client


@pytest.fixture(autouse=True)
def no_keys(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)


def watch_tasks(site, monkeypatch):
    """The list of the requests that the catalog gets while the driver waits for tasks."""
    requests = []
    for kind in (_engines.DaskEngine, _engines.SparkEngine):

        def watched(engine, work, pieces, run=kind.map):
            first = len(site.gate.requests)
            outcomes = run(engine, work, pieces)
            requests.extend(site.gate.requests[first:])
            return outcomes

        monkeypatch.setattr(kind, "map", watched)
    return requests


def repair_and_append(site, engine):
    settings = {key: value for key, value in site.settings.items() if value is not None}
    assert caulk.repair(site.table, properties=settings, engine=engine).committed
    site.load(site.table).append(order_rows(40, 50))
    assert site.is_repaired(list(range(50)))


@pytest.mark.parametrize("engine", ["spark", "client"])
def test_tasks_have_nessie_sign_their_reads_and_writes(nessie, engine, request, monkeypatch):
    nessie.create_damaged()
    by_tasks = watch_tasks(nessie, monkeypatch)
    repair_and_append(nessie, request.getfixturevalue(engine))
    assert {json.loads(asked.body)["method"] for asked in by_tasks} >= {"GET", "PUT"}


@pytest.mark.parametrize("expires", [False, True])
def test_tasks_ask_the_catalog_for_keys_only_when_theirs_expire(
    rest, client, minio_url, monkeypatch, expires
):
    rest.create_damaged()
    rest.settings.update({**NO_KEYS, "token": "t"})
    first, later = servers.temporary_keys(minio_url), servers.temporary_keys(minio_url)
    refusals = []

    def gateway(request, forward):
        assert request.headers["authorization"] == "Bearer t"
        reply = forward(request)
        keys = later if refusals else first
        return Reply.of(reply.status, json.loads(reply.body) | {"config": keys})

    def store(request, forward):
        is_first = first["s3.access-key-id"] in request.headers["authorization"]
        if expires and is_first and "/data/" in request.path:
            refusals.append(request)
            return Reply.s3_error(400, "ExpiredToken")
        return forward(request)

    rest.gate.rule, rest.store.rule = gateway, store
    by_tasks = watch_tasks(rest, monkeypatch)
    repair_and_append(rest, client)
    assert bool(by_tasks) == bool(refusals) == expires
