"""Imported files beside the schema, bounds that no footer vouches for, and rows that do not fit
together."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness.flaws import with_a_null_partition
from harness.verdicts import assert_writes_nothing
from harness.writer import TABLE, Writer
from py4j.protocol import Py4JJavaError
from pyiceberg.exceptions import ResolveError
from pyiceberg.types import LongType


def imported(lake, rows, path, **options):
    table = lake.create(TABLE, schema=rows.schema)
    pq.write_table(rows, path, **options)
    table.add_files([f"file://{path}"])
    return table


def replace(lake, rows, path, **options):
    pq.write_table(rows, path, **options)
    with lake.forge(TABLE).data_file(0) as file:
        file.update(file_size_in_bytes=path.stat().st_size, column_sizes=None, split_offsets=None)


def test_a_mapping_that_gives_a_files_column_to_another(lake, tmp_path):
    table = imported(lake, pa.table({"id": [1, 2], "a": [10, 20]}), tmp_path / "import.parquet")
    with table.update_schema() as update:
        update.rename_column("a", "old_a")
    with table.update_schema() as update:
        update.add_column("a", LongType())
    assert lake.column(TABLE, where="old_a is null") == []
    assert assert_writes_nothing(lake, 1, "repair", TABLE).errors == {"statistic-of-absent-column"}
    assert lake.repair(TABLE, "--unsafe-fixes").status == 0
    assert lake.column(TABLE, where="old_a is null") == [1, 2]


@pytest.mark.parametrize(
    ("wanted", "stored", "value", "is_wrong"),
    [
        (pa.int64(), pa.int32(), 1, False),
        (pa.int32(), pa.int64(), 1, True),
        (pa.float64(), pa.float32(), 1.5, False),
        (pa.float32(), pa.float64(), 1.5, True),
        (pa.decimal128(12, 2), pa.decimal128(9, 2), Decimal(1), False),
        (pa.decimal128(9, 2), pa.decimal128(12, 2), Decimal(1), True),
        (pa.decimal128(9, 2), pa.decimal128(9, 3), Decimal(1), True),
        (pa.timestamp("us"), pa.int64(), 1, True),
        (pa.list_(pa.int64()), pa.list_(pa.int32()), [1], False),
        (pa.list_(pa.int32()), pa.list_(pa.int64()), [1], True),
    ],
    ids=str,
)
def test_a_type_is_wrong_just_if_engines_cannot_read_it(
    lake, java, tmp_path, wanted, stored, value, is_wrong
):
    path = tmp_path / "import.parquet"
    imported(lake, pa.table({"id": pa.array([value], wanted)}), path)
    rows = lake.column(TABLE)
    replace(lake, pa.table({"id": pa.array([value], stored)}), path)
    assert lake.check(TABLE).errors == ({"column-type-wrong"} if is_wrong else set())
    try:
        are_right = lake.column(TABLE) == rows == java.ids(lake, TABLE)
    except (ResolveError, AttributeError, Py4JJavaError):
        are_right = False
    assert are_right != is_wrong


@pytest.mark.parametrize("types", [(pa.string(), pa.binary()), (pa.binary(), pa.string())], ids=str)
def test_strings_and_bytes_stand_for_each_other(lake, tmp_path, types):
    """Spark's vectorized reader fails on these, but old writers did not mark their strings."""
    wanted, stored = (pa.table({"id": pa.array(["a"], kind)}) for kind in types)
    imported(lake, wanted, tmp_path / "import.parquet")
    replace(lake, stored, tmp_path / "import.parquet")
    assert lake.check(TABLE).errors == set()
    assert lake.column(TABLE) == wanted["id"].to_pylist()


def test_bounds_that_no_footer_vouches_for_are_counted(lake, tmp_path):
    path = tmp_path / "import.parquet"
    imported(lake, pa.table({"id": [1, 2]}), path)
    assert len(lake.check(TABLE)["not_checked"]) == 1
    replace(lake, pa.table({"id": [1, 9]}), path, write_statistics=False)
    found = lake.check(TABLE)
    assert found.status == 0
    assert "bounds of 1 file" in found["not_checked"][1]
    assert "--depth data settles" in found["not_checked"][1]
    deep = lake.check(TABLE, "--depth", "data")
    assert (deep.errors, deep["not_checked"]) == ({"bound-excludes-data"}, [])


def test_zero_is_no_null_where_the_writer_leaves_partition_columns_blank(lake):
    table = Writer(lake)
    table.fill(3)
    for index, value in ((3, 0), (4, 7)):
        with_a_null_partition(table, index)
        with table.forge.data_file(index) as file:
            file["partition"]["part"] = value
    held = assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")
    assert [finding["fix"] for finding in held.findings("partition-value-wrong")] == ["manual"] * 2


def test_a_file_that_pyarrow_cannot_read_is_not_sound(lake, tmp_path):
    dice, path = random.Random(1), tmp_path / "import.parquet"
    lists = [dice.choice([None, [], [1], [None, 2, 3]]) for _ in range(40)]
    pairs = [None if items is None else list(enumerate(items)) for items in lists]
    rows = pa.table(
        {
            "list": lists,
            "map": pa.array(pairs, pa.map_(pa.int64(), pa.int64())),
            "deep": [[{"a": items, "b": 1}] * (i % 3) for i, items in enumerate(lists)],
        }
    )
    imported(lake, rows, path, compression="none", write_statistics=False)
    assert lake.check(TABLE, "--depth", "data").status == 0
    whole = path.read_bytes()
    end_of_pages = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    unreadable = 0
    for _ in range(400):
        changed = bytearray(whole)
        offset = dice.randrange(4, end_of_pages)
        changed[offset] ^= 1 << dice.randrange(8)
        try:
            pq.read_table(pa.BufferReader(changed), use_threads=False)
        except (OSError, pa.ArrowException) as error:
            unreadable += 1
            path.write_bytes(changed)
            assert lake.check(TABLE, "--depth", "data")["verdict"] != "sound", (offset, error)
    assert unreadable > 50
