"""Every storage level, with encryption, compression and Kryo, read locally and remotely."""

import pytest
from integration.plugin.application import RELEASE, scan
from pyspark import StorageLevel

LEVELS = [
    "DISK_ONLY",
    "DISK_ONLY_2",
    "MEMORY_ONLY",
    "MEMORY_AND_DISK",
    "MEMORY_AND_DISK_2",
    "MEMORY_AND_DISK_DESER",
    "OFF_HEAP",
]
COLUMNS = (
    "id",
    "rand() AS noise",
    "array(named_struct('a', id, 'b', map('k', IF(id % 2 = 0, uuid(), NULL)))) AS nested",
    "INTERVAL '1' DAY * id AS span",
    "1.5BD * id AS exact",
)


def source(app, rows=2000):
    return app.spark.range(0, rows, 1, 1).selectExpr(*COLUMNS)


@pytest.mark.parametrize("eager", [True, False], ids=["eager", "lazy"])
@pytest.mark.parametrize("level", [*LEVELS, "DESER_2"])
def test_no_sound_copy_is_refused(odd_app, level, eager):
    level = getattr(StorageLevel, level, StorageLevel(True, True, False, True, replication=2))
    checkpoint = odd_app.checkpoint(source(odd_app), level, eager)
    with odd_app.refusing(copies=0):
        first = scan(checkpoint)
        assert odd_app.agreed_rows(checkpoint) == first
    with odd_app.unsealed():
        assert scan(checkpoint) == first and len(first) == 2000


def test_a_block_that_spills_keeps_its_seal(odd_app):
    checkpoint = source(odd_app).localCheckpoint()
    first = scan(checkpoint)
    assert not odd_app.files(checkpoint)
    wide = odd_app.spark.range(0, 120_000, 1, 60).selectExpr("repeat(uuid(), 28)").localCheckpoint()
    assert odd_app.files(checkpoint)
    with odd_app.refusing(copies=0):
        assert odd_app.agreed_rows(checkpoint) == first
        assert wide.count() == wide.count() == 120_000


def test_a_block_too_large_for_memory_is_decoded_twice_only_once(odd_app):
    large = (
        odd_app.spark.range(0, 50_000, 1, 1).selectExpr("repeat(uuid(), 28) s").localCheckpoint()
    )
    assert odd_app.files(large)
    before = odd_app.executors_metric("decodes")
    assert len({large.selectExpr("max(s)").first() for _ in range(3)}) == 1
    assert odd_app.executors_metric("decodes") == before + 1


@pytest.mark.parametrize("level", [StorageLevel.DISK_ONLY, None], ids=["disk", "default"])
def test_a_zombie(odd_app, level):
    checkpoint = odd_app.with_zombie(level)
    with odd_app.unsealed():
        sealed_by_spark = RELEASE >= (4, 3) and level is not None
        assert odd_app.disagree(checkpoint) != sealed_by_spark
    assert len(odd_app.agreed_rows(checkpoint)) == 300


def test_a_lazy_checkpoint_used_twice(odd_app):
    lazy = odd_app.checkpoint(odd_app.waiting_source(), StorageLevel.DISK_ONLY, eager=False)
    rows = set(lazy.union(lazy).collect())
    assert len(rows) == 3
    assert set(odd_app.agreed_rows(lazy)) == rows  # Spark 4.3 has since sealed the same copy.


def test_a_damaged_encrypted_block(odd_app):
    checkpoint = odd_app.checkpoint(source(odd_app), StorageLevel.DISK_ONLY)
    scan(checkpoint)
    (file,) = odd_app.files(checkpoint)
    stored = bytearray(file.read_bytes())
    stored[-100] ^= 1
    file.write_bytes(stored)
    odd_app.fails_before_its_first_row(checkpoint)
