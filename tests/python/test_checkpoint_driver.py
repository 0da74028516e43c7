"""The part of a checkpoint that Spark and Dask share, with this process playing every host."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import caulk
import pyarrow as pa
import pytest
from caulk import _tasks
from caulk._driver import Checkpoint
from harness import caulk as run_caulk
from waiting import wait_until

A, B, C = "127.0.0.2", "127.0.0.3", "127.0.0.4"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CAULK_CHECKPOINT_DIR", str(tmp_path))
    monkeypatch.setenv("CAULK_LEASE_SECONDS", "6")
    return tmp_path


@pytest.fixture
def start(folder):
    started = []

    def start(**options):
        started.append(Checkpoint(lambda: "127.0.0.1", **options))
        return started[-1]

    yield start
    for checkpoint in started:
        checkpoint.release()


def store(checkpoint, host, *values, partition=0):
    return _tasks.store(checkpoint.ticket, host, partition, [pa.record_batch({"v": list(values)})])


def read(checkpoint, host, sealed):
    batches = _tasks.read(checkpoint.ticket, host, sealed)
    return [value for batch in batches for value in batch["v"].to_pylist()]


def kill_server(folder, checkpoint, host):
    flag = f"--folder={folder / checkpoint.ticket.name}-{host}\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if flag in (process / "cmdline").read_bytes():
                return os.kill(int(process.name), signal.SIGKILL)
        except OSError:
            continue
    raise AssertionError("no such server")


def test_losers_and_late_zombies_are_reported_and_evicted(start, folder):
    checkpoint = start()
    store(checkpoint, A, "discarded")
    accepted = [store(checkpoint, B, "accepted"), store(checkpoint, B, "one", partition=1)]
    sealed = checkpoint.seal(accepted)
    assert checkpoint.info().diverged == [0]
    store(checkpoint, A, "late", partition=1)
    assert [read(checkpoint, A, receipt) for receipt in sealed] == [["accepted"], ["one"]]
    assert (checkpoint.info().diverged, checkpoint.info().evicted) == ([0, 1], 2)
    wait_until(lambda: not any(folder.glob(f"*-{A}/caulk-blocks-*/*")))

    checkpoint.release()
    with pytest.raises(caulk.UnavailableError, match="released"):
        store(checkpoint, A, "later still")
    wait_until(lambda: not any(folder.iterdir()))
    with pytest.raises(caulk.UnavailableError, match=r"partition 0 .* was released"):
        read(checkpoint, A, sealed[0])


def test_a_read_under_a_path_tells_a_release_from_a_lost_block(start, folder):
    checkpoint = start(path=folder)
    (sealed,) = checkpoint.seal([store(checkpoint, A, "one")])
    (block,) = folder.glob("*/blocks/*")
    block.unlink()
    with pytest.raises(caulk.CaulkError, match="partition 0 has no good copy"):
        read(checkpoint, A, sealed)
    checkpoint.release()
    with pytest.raises(caulk.CaulkError, match=r"partition 0 .* was released"):
        read(checkpoint, A, sealed)


def test_without_the_seal_hosts_disagree(start):
    checkpoint = start(verify=False)
    store(checkpoint, A, "discarded")
    with pytest.warns(caulk.CaulkWarning, match="may disagree"):
        (sealed,) = checkpoint.seal([store(checkpoint, B, "accepted")])
    assert [read(checkpoint, host, sealed) for host in (A, B)] == [["discarded"], ["accepted"]]


def test_tasks_that_race_share_one_server_and_large_batches_are_cut(start):
    checkpoint, values = start(compression=None), [f"{n:01000}" for n in range(10_000)]
    with ThreadPoolExecutor(4) as pool:
        sealed = checkpoint.seal(
            list(pool.map(lambda n: store(checkpoint, A, *values, partition=n), range(4)))
        )
    assert len(checkpoint.info().locations) == 1
    assert read(checkpoint, B, sealed[3]) == values
    assert len(list(_tasks.read(checkpoint.ticket, B, sealed[3]))) == 3


def test_lost_copies_are_restored_and_found_with_the_old_seal(start, folder):
    checkpoint = start(copies=2, encrypt=True)
    receipt = store(checkpoint, A, "precious")
    _tasks.enlist(checkpoint.ticket, B)
    (sealed,) = checkpoint.seal([receipt])
    assert checkpoint.info().copies == 2
    spare, _ = _tasks.enlist(checkpoint.ticket, C)
    kill_server(folder, checkpoint, A)
    wait_until(lambda: spare in checkpoint.info().locations)
    kill_server(folder, checkpoint, B)
    assert read(checkpoint, A, sealed) == ["precious"]
    assert not any(b"precious" in p.read_bytes() for p in folder.rglob("*") if p.is_file())


DRIVER = """
import os, sys, pyarrow as pa
from caulk import _tasks
from caulk._driver import Checkpoint
for path in (None, sys.argv[1]):
    made = Checkpoint(lambda: "127.0.0.1", path=path)
    made.seal([_tasks.store(made.ticket, "127.0.0.2", 0, [pa.record_batch({"v": [1]})])])
if sys.argv[2] == "killed":
    os.kill(os.getpid(), 9)
"""


def test_a_driver_that_exits_leaves_nothing(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CAULK_LEASE_SECONDS", "600")
    shared = tmp_path_factory.mktemp("shared")
    run = subprocess.run([sys.executable, "-c", DRIVER, shared, "exits"], capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
    assert not any(shared.iterdir())
    wait_until(lambda: not any(folder.iterdir()))


def test_a_killed_driver_leaves_only_what_can_be_expired(folder, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    assert subprocess.run([sys.executable, "-c", DRIVER, shared, "killed"]).returncode == -9
    wait_until(lambda: not any(folder.iterdir()))
    (abandoned,) = shared.iterdir()
    assert run_caulk("checkpoint", "verify", abandoned).returncode == 0
    (shared / "mine/blocks").mkdir(parents=True)
    assert caulk.expire_checkpoints(shared) == []
    assert caulk.expire_checkpoints(shared, timedelta(0)) == [str(abandoned)]
    assert list(shared.iterdir()) == [shared / "mine"]


@pytest.mark.parametrize(
    "options",
    [
        {"storage": "tape"},
        {"copies": 0},
        {"copies": 4},
        {"compression": "gzip"},
        {"verify": "no"},
        {"path": ""},
        {"path": "/nonexistent", "copies": 2},
    ],
)
def test_bad_options_are_named(start, options):
    with pytest.raises(caulk.UsageError, match=list(options)[-1]):
        start(**options)
