"""Checkpoints and repairs on a Dask cluster of two hosts."""

import datetime
import decimal
import os
import shutil
import signal
from functools import partial

import caulk.dask
import dask
import dask.dataframe as dd
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from caulk import _engines, _tasks
from distributed import Client, futures_of, wait
from integration.clusters import recipes
from integration.clusters.hosts import HOSTS, block_servers, dask_cluster, kill
from waiting import wait_until


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.fixture(scope="module")
def client(root):
    with dask_cluster(root) as client:
        yield client


def random_rows():
    return dd.from_map(recipes.random_frame, range(4), meta={"part": "int64", "value": "int64"})


def replace_workers(client):
    client.wait_for_workers(len(HOSTS))
    old = client.run(os.getpid)
    kill([psutil.Process(pid) for pid in old.values()])
    wait_until(lambda: len(client.nthreads().keys() - old.keys()) == len(HOSTS))


def test_losing_workers_and_block_servers(client, root, tmp_path):
    one = caulk.dask.checkpoint(random_rows())
    two = caulk.dask.checkpoint(random_rows(), copies=2, storage="memory")
    shared = caulk.dask.checkpoint(random_rows(), path=tmp_path, encrypt=True)
    stock = random_rows().persist()
    wait(futures_of(stock))
    frames = (stock, one, two, shared)
    before = [df.compute() for df in frames]

    def unchanged(df, first):
        return df.compute().equals(first)

    replace_workers(client)
    assert list(map(unchanged, frames, before)) == [False, True, True, True]

    lost = _tasks.host_of(caulk.dask.info(one).locations[0])
    for df in (one, two):
        kill(block_servers(root, lost, caulk.dask.info(df).name))
    assert unchanged(two, before[2])
    assert caulk.dask.info(two).copies == 1
    with pytest.raises(caulk.UnavailableError, match=r"partition \d has no good copy"):
        one.compute()


def test_types_index_and_divisions_return_as_they_went(client, root):
    def arrow(values):
        return pd.arrays.ArrowExtensionArray(pa.array(values))

    frame = pd.DataFrame(
        {
            "float": [0.5, float("nan"), -0.0],
            "masked": pd.array([2**62 + 1, None, 3], "Int64"),
            "text": pd.array(["é", None, ""], "string[pyarrow]"),
            "kind": pd.Categorical(["b", "a", None], ["b", "a", "unused"], ordered=True),
            "moment": pd.date_range("2026-03-29", periods=3, tz="Europe/Paris"),
            "list": arrow([[1], None, []]),
            "exact": arrow([decimal.Decimal("1.50"), None, None]),
            "day": arrow([datetime.date(1, 1, 1), None, None]),
            7: [True, False, True],
        },
        index=pd.Index([10, 20, 30], name="key"),
    )
    df = dd.from_pandas(frame, npartitions=3)
    df = df[df["masked"].fillna(0) != 3]  # One partition is empty.
    sealed = caulk.dask.checkpoint(df, compression=None)
    assert sealed.divisions == df.divisions
    pd.testing.assert_frame_equal(sealed.compute(), df.compute())
    pd.testing.assert_frame_equal(
        sealed[["list", "text"]].compute(), df[["list", "text"]].compute()
    )
    pd.testing.assert_series_equal(sealed["kind"].compute(), df["kind"].compute())
    assert len(sealed) == caulk.dask.info(sealed).rows == 2

    caulk.dask.release(sealed)
    wait_until(lambda: not any(root.glob(f"blocks/*/{caulk.dask.info(sealed).name}*")))


@pytest.mark.parametrize("keys", [[], ["text"], ["text", "moment"]])
def test_each_kind_of_index_returns_without_a_cluster(keys, monkeypatch):
    monkeypatch.setattr(caulk.dask, "current_client", lambda: None)
    frame = pd.DataFrame({"text": ["a", "b"], "moment": pd.date_range("2026", periods=2)})
    frame["number"] = pd.array([1, None], "int64[pyarrow]")
    frame = frame.set_index(keys) if keys else frame
    with dask.config.set(scheduler="threads"):
        df = dd.from_map(lambda _: frame, [0, 1], meta=frame.iloc[:0])
        sealed = caulk.dask.checkpoint(df)
        pd.testing.assert_frame_equal(sealed.compute(), df.compute())
        pd.testing.assert_series_equal(sealed["number"].compute(), df["number"].compute())


@pytest.mark.parametrize("values", [[[1], [2]], [1j, 2j]])
def test_what_cannot_return_is_refused(values):
    with dask.config.set({"dataframe.convert-string": False}):
        df = dd.from_pandas(pd.DataFrame({"fine": [1, 2], "odd": values}), npartitions=1)
    with pytest.raises(caulk.UnsupportedError, match="column 'odd'"):
        caulk.dask.checkpoint(df)


def test_more_copies_than_hosts_warns(client):
    with pytest.warns(caulk.CaulkWarning, match="3 copies were asked for, but .* have 2"):
        caulk.dask.checkpoint(random_rows(), copies=3)


def test_a_repair_with_a_worker_killed_in_each_stage(client, damaged, tmp_path, monkeypatch):
    run_stage, marks = _engines.DaskEngine.map, []

    def run_with_faults(engine, work, pieces):
        assert "hunter2" not in repr(work)
        marks.append(tmp_path / f"killed-{len(marks)}")
        return run_stage(engine, partial(recipes.killing_worker, marks[-1], work), pieces)

    monkeypatch.setattr(_engines.DaskEngine, "map", run_with_faults)
    secret = {"s3.secret-access-key": "hunter2"}
    assert damaged.repair(engine=client, properties=secret) == damaged.repair()
    assert len(marks) > 1 and all(mark.exists() for mark in marks)


def test_an_audit(client, damaged):
    damaged.assert_audits_agree(client)


def test_workers_see_copies_and_stand_ins(client, lake, tmp_path):
    lake.create("db.t", *(pa.table({"id": [i] * i}) for i in (1, 2, 3)))
    forge = lake.forge("db.t")
    entries = forge.entries()
    forge.delete(entries[0]["manifest"])
    backup = shutil.copytree(lake.table_folder("db.t"), tmp_path / "backup")
    for lost in (
        entries[1]["manifest"],
        entries[1]["data_file"]["file_path"],
        forge.snapshot()["manifest-list"],
    ):
        forge.delete(lost)
    done = caulk.repair(lake.load("db.t"), engine=client, restore_from=backup, unsafe_fixes=True)
    assert done.counts.files_restored == 3 and lake.column("db.t") == [1, 2, 2, 3, 3, 3]


@pytest.mark.parametrize("kind", [KeyboardInterrupt, TimeoutError])
def test_a_signal_stops_a_repair_that_waits_for_workers(damaged, kind, monkeypatch):
    def handler(*_):
        raise kind

    def signal_and_run(engine, work, pieces):
        os.kill(os.getpid(), signal.SIGUSR1)
        return run_stage(engine, work, pieces)

    run_stage = _engines.DaskEngine.map
    monkeypatch.setattr(_engines.DaskEngine, "map", signal_and_run)
    before = signal.signal(signal.SIGUSR1, handler)
    empty = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(set_as_default=False, **empty) as client, pytest.raises(kind) as raised:
        damaged.repair(engine=client)
    signal.signal(signal.SIGUSR1, before)
    assert (raised.value.__cause__ or raised.value).result.committed is False
