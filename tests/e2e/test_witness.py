"""Each witness gives a wrong answer in a real engine, and the right one after the repair."""

import datetime
import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest
from harness import bound, get_stat, recipes, set_stat
from harness.java import GUEST
from harness.orders import ID, ITEM, ORDERS, miscount

WIDE = {"id", "flag", "i", "f", "d", "small", "big", "day", "ts", "ntz", "s", "b", "st.x", "st.y"}


def witnesses(found):
    return {f["witness"]: f["column"] for f in found["findings"] if f["witness"]}


def filtered(spark_lake, table, filters):
    """The rows that each filter finds, with whatever planning leaves out."""
    query = " UNION ALL ".join(
        f"SELECT {i} FROM lake.{table} WHERE {where}" for i, where in enumerate(filters)
    )
    rows = [row[0] for row in spark_lake.query(query)]
    return {where: rows.count(i) for i, where in enumerate(filters)}


def matching(spark_lake, table, filters):
    """The same from a full scan."""
    counts = ", ".join(f"count_if({where})" for where in filters)
    return dict(
        zip(filters, spark_lake.query(f"SELECT {counts} FROM lake.{table}")[0], strict=True)
    )


def prove(spark_lake, table, *flags):
    """Runs the witnesses before and after a repair, and returns them with their columns."""
    filters = witnesses(spark_lake.check(table, *flags))
    wrong = filtered(spark_lake, table, filters)
    assert spark_lake.repair(table, "--fix-warnings", *flags)["committed"]
    right = matching(spark_lake, table, filters)
    assert [where for where in filters if wrong[where] >= right[where]] == []
    assert filtered(spark_lake, table, filters) == right
    return filters


def collapse(file, side):
    """Gives every bound on that side the value of the other."""
    other = "lower_bounds" if side == "upper_bounds" else "upper_bounds"
    for pair in file[other]:
        set_stat(file, side, pair["key"], pair["value"])


@pytest.mark.parametrize(
    ("file_format", "side"), [("parquet", "lower_bounds"), ("orc", "upper_bounds")]
)
def test_bounds_of_every_type(spark_lake, file_format, side):
    table = recipes.wide(spark_lake, 2, file_format)
    with spark_lake.forge(table).data_file(1) as file:
        collapse(file, side)
    filters = prove(spark_lake, table, "--depth", "data")
    assert set(filters.values()) == WIDE - ({"b"} if file_format == "orc" else set())


def test_counts(spark_lake):
    table = recipes.wide(spark_lake, 2, "parquet")
    forge = spark_lake.forge(table)
    with forge.data_file(0) as file:
        for pair in (*file["null_value_counts"], *file["nan_value_counts"]):
            pair["value"] = 0
    with forge.data_file(1) as file:
        set_stat(file, "null_value_counts", 3, 100)
        set_stat(file, "value_counts", 11, get_stat(file, "null_value_counts", 11))
        set_stat(file, "nan_value_counts", 4, 100)
    with forge.data_file(2) as file:
        file["record_count"] = 0
    assert prove(spark_lake, table, "--depth", "data").keys() >= {
        *("d IS NULL", "s IS NULL", "st.y IS NULL", "nothing IS NULL"),
        *("f = CAST('NaN' AS REAL)", "d = CAST('NaN' AS DOUBLE)"),
        *("i IS NOT NULL", "s IS NOT NULL", "f = 100e0", "id = 200"),
    }


@pytest.mark.parametrize(
    ("field", "index", "value"),
    [
        ("id_trunc", 2, 0),
        ("i_bucket", 2, 4),
        ("s_trunc", 2, "zz"),
        ("y_year", 0, 5),
        ("m_month", 2, 11),
        ("h_hour", 2, None),
        ("dec_bucket", 1, 0),
    ],
)
def test_partitions(spark_lake, field, index, value):
    table = recipes.transforms(spark_lake)
    forge = spark_lake.forge(table)
    ids = [get_stat(file, "lower_bounds", 1) for file in forge.files()]
    with forge.data_file(ids.index(bound((-7, 0, 34)[index]))) as file:
        [name] = (name for name in file["partition"] if name.startswith(field))
        file["partition"][name] = value
    assert len(prove(spark_lake, table)) == 1


def test_names_and_values_stay_text(lake, spark_lake):
    lows = ["it's", "a\\' OR 1=1 --", "line\nbreak", "${x} é☃", "plain"]
    names = ["select", 'say "hi"', "Two words", "1st", "plain"]
    columns = {name: [low, "~"] for name, low in zip(names, lows, strict=True)}
    columns["a b"] = [{"order": 1}, {"order": 2}]
    columns["real"] = pa.array([-math.inf, 1e-300])
    columns["single"] = pa.array([0.1, 0.2], pa.float32())
    columns["back\\slash"] = columns["${name}"] = [1, 2]
    lake.create(ORDERS, pa.table(columns))
    with lake.forge(ORDERS).data_file() as file:
        nested = lake.load(ORDERS).schema().find_field("a b.order").field_id
        set_stat(file, "lower_bounds", nested, bound(1))
        collapse(file, "upper_bounds")
    spark_lake.point(GUEST, lake.metadata_location(ORDERS))
    quoting = "spark.sql.ansi.doubleQuotedIdentifiers"
    spark_lake.spark.conf.set(quoting, "true")
    try:
        filters = prove(spark_lake, GUEST)
        assert set(matching(spark_lake, GUEST, filters).values()) == {1}
        exact = [where.replace(" > ", " = ", 1) for where in filters]
        assert set(matching(spark_lake, GUEST, exact).values()) == {1}
    finally:
        spark_lake.spark.conf.unset(quoting)
        spark_lake.point(GUEST, None)
    assert set(filters.values()) == {*names, "a b.order", "real", "single"}


def test_pyiceberg_reads_them_too_with_the_types_that_spark_lacks(lake):
    day = datetime.datetime(2026, 3, 14, 9, 30, 0, 250)
    times = [day, day + datetime.timedelta(days=1, microseconds=1)]
    columns = {
        "id": [1, 2],
        "time": [time.time() for time in times],
        "day": [time.date() for time in times],
        "ts": times,
        "price": pa.array([Decimal("-0.05"), Decimal("1.50")], pa.decimal128(9, 2)),
        "Two words": ["it's", "z"],
        "key": pa.array([uuid.UUID(int=i).bytes for i in (1, 2)], pa.uuid()),
    }
    lake.create(ORDERS, pa.table(columns))
    with lake.forge(ORDERS).data_file() as file:
        collapse(file, "upper_bounds")
    filters = witnesses(lake.check(ORDERS))
    assert set(filters.values()) == columns.keys()
    assert [lake.column(ORDERS, where=where) for where in filters] == [[]] * len(columns)
    lake.repair(ORDERS, "--fix-warnings")
    *others, by_uuid = filters
    assert [lake.column(ORDERS, where=where) for where in others] == [[2]] * len(others)
    assert lake.load(ORDERS).scan(by_uuid).plan_files()  # PyArrow cannot compare UUIDs.


def test_a_bound_that_sql_cannot_spell_gives_way_to_a_value_of_the_file(lake, forge):
    with forge.data_file(0) as file:
        for side in ("lower_bounds", "upper_bounds"):
            set_stat(file, side, 2, bound(2**30, "int"))
    assert witnesses(lake.check(ORDERS)) == {"day = '2026-03-01'": "day"}
    assert lake.column(ORDERS, where="day = '2026-03-01'") == []


def test_no_witness_where_no_filter_is_proven_wrong(lake, forge):
    miscount(forge, 0)
    with forge.data_file(1) as file:
        set_stat(file, "null_value_counts", ITEM, 1)
        set_stat(file, "upper_bounds", ID, bound(1000))
    with forge.data_file(2) as file:
        set_stat(file, "lower_bounds", ID, bound(1000))
    assert witnesses(lake.check(ORDERS)) == {"id < 1000": "id"}
    assert witnesses(lake.check(ORDERS, "--depth", "metadata")) == {}
    assert "misses rows: WHERE id < 1000\n" in lake.text("check", ORDERS).stdout
