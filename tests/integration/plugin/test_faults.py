"""Each fault makes unsealed reads disagree. Sealed reads agree, or fail before their first row."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from integration.plugin.application import MAGIC, Application, call, rdd_of, scan
from pyspark import StorageLevel
from waiting import wait_until

LEVELS = pytest.mark.parametrize("level", [StorageLevel.DISK_ONLY, None], ids=["disk", "default"])
ROWS_ON_DISK = StorageLevel(useDisk=True, useMemory=False, useOffHeap=False, deserialized=True)
ADVICE = "is damaged or different. Checkpoint the data again."
ROWS = 5000  # More than one chunk of the fingerprint.


def stored_form(value):
    return value.to_bytes(8, "little")


def numbers(app, level):
    """A checkpoint of one partition, sealed by a first scan, and its rows."""
    checkpoint = app.checkpoint(app.spark.range(MAGIC, MAGIC + ROWS, 1, 1), level)
    rows = app.agreed_rows(checkpoint)
    assert rows == [(MAGIC + number,) for number in range(ROWS)]
    return checkpoint, rows


def change_last_row(file):
    stored, last = file.read_bytes(), MAGIC + ROWS - 1
    assert stored.count(stored_form(last)) == 1
    file.write_bytes(stored.replace(stored_form(last), stored_form(last ^ 1 << 20)))


def cut_short(file):
    """Spark takes the end of the bytes between two rows for the end of the block."""
    stored = file.read_bytes()
    file.write_bytes(stored[: stored.index(stored_form(MAGIC + ROWS - 10)) + 9])


def ruin_header(file):
    file.write_bytes(b"junk" + file.read_bytes()[4:])


@LEVELS
@pytest.mark.parametrize("store", [Application.with_zombie, Application.with_twin])
def test_two_attempts_store_a_partition(app, store, level):
    checkpoint = store(app, level)
    with app.unsealed():
        versions = app.scan_on_each_executor(checkpoint)
    assert versions[0] != versions[1]

    refused_on_executors = app.executors_metric("refusals")
    with app.refusing(copies=1):
        rows = app.agreed_rows(checkpoint)
        assert rows in versions
        assert app.agreed_rows(checkpoint) == rows
    assert app.executors_metric("refusals") == refused_on_executors + 1
    logged = (
        rf"RDD {rdd_of(checkpoint).id()}, partition 0, on executor \d: it is damaged or different"
    )
    assert re.search(logged, app.log())
    with app.unsealed():  # The rival was evicted.
        assert app.agreed_rows(checkpoint) == rows


@LEVELS
def test_a_lazy_checkpoint_is_used_twice_in_one_query(app, level):
    def distinct_rows():
        lazy = app.checkpoint(app.waiting_source(), level, eager=False)
        rows = lazy.union(lazy).collect()
        assert len(rows) == 6 and rdd_of(lazy).isCheckpointed()
        return len(set(rows))

    with app.unsealed():
        assert distinct_rows() == 4
    with app.refusing(copies=1):
        assert distinct_rows() == 3


def test_the_sealed_copy_is_lost_and_its_rival_remains(app):
    checkpoint = app.with_zombie()
    first = scan(checkpoint)
    (file,) = (f for f in app.files(checkpoint) if stored_form(first[0].v) in f.read_bytes())
    file.unlink()
    with app.unsealed():
        assert scan(checkpoint) != first
    assert ADVICE in app.fails_before_its_first_row(checkpoint)


@pytest.mark.parametrize("level", [StorageLevel.DISK_ONLY, ROWS_ON_DISK], ids=["bytes", "rows"])
@pytest.mark.parametrize("damage", [change_last_row, cut_short])
def test_the_only_copy_is_damaged(app, damage, level):
    checkpoint, rows = numbers(app, level)
    damage(*app.files(checkpoint))
    with app.unsealed():
        assert scan(checkpoint) != rows
    with pytest.raises(Exception, match="Checkpoint block rdd_"):
        checkpoint.limit(1).collect()
    assert ADVICE in app.fails_before_its_first_row(checkpoint)


@pytest.mark.parametrize("damage", [change_last_row, ruin_header, os.unlink])
def test_a_replica_stands_in_without_a_failed_task(app, damage):
    checkpoint, rows = numbers(app, StorageLevel.DISK_ONLY_2)
    damaged, _ = app.files(checkpoint)
    damage(damaged)
    if damage is change_last_row:
        with app.unsealed():
            assert app.disagree(checkpoint)
    assert app.agreed_rows(checkpoint) == rows


def test_a_block_that_was_found_sealed_spills_and_comes_back_damaged(app):
    checkpoint, rows = numbers(app, level=None)
    assert app.agreed_rows(checkpoint) == rows and not app.files(checkpoint)
    app.scan_on_each_executor(app.spark.range(0, 1, 1, 1).selectExpr(call("spill", "id")))
    change_last_row(*app.files(checkpoint))
    app.fails_before_its_first_row(checkpoint)


def test_a_task_can_be_killed_while_it_fingerprints(app):
    checkpoint, _ = numbers(app, StorageLevel.DISK_ONLY_2)
    files = app.files(checkpoint)
    assert len(files) == 2
    for file in files:
        os.truncate(file, 1 << 43)  # A hole that would take an hour to read.

    def is_far_in():
        opened = (file for executor in app.cluster.executors() for file in executor.open_files())
        return any(file.path in map(str, files) and file.position > 1 << 24 for file in opened)

    with ThreadPoolExecutor(1) as pool:
        scanning = pool.submit(scan, checkpoint)
        try:
            wait_until(is_far_in)
            app.spark.sparkContext.cancelAllJobs()
            assert "cancel" in str(scanning.exception())
            assert app.agreed_rows(app.spark.range(0, 1, 1, 1)) == [(0,)]  # Both cores are free.
        finally:
            for file in files:
                os.truncate(file, 0)
