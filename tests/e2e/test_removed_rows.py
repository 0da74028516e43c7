"""Rows that a wrong statistic has already cost, by Spark's own statements."""

import re

import pytest
from harness import bound, set_stat

NAME = "removed-on-wrong-statistic"
ID, NOTE = 1, 2
FORTY_NINE = bound(49)


def forged(lake, stat="upper_bounds", column=ID, value=FORTY_NINE):
    """Ids 0 to 99 in a file with a wrong statistic, and 100 to 199 in a sound one."""
    rows = "SELECT id, if(id % 10 = 9, null, concat('n', id)) FROM range"
    table = lake.restore(
        "removals",
        "CREATE TABLE {t} (id bigint, note string) USING iceberg",
        f"INSERT INTO {{t}} {rows}(0, 100)",
        f"INSERT INTO {{t}} {rows}(100, 200)",
    )
    with lake.forge(table).data_file(0) as file:
        set_stat(file, stat, column, value)
    return table, file["file_path"]


def removals(lake, table, *flags):
    return lake.check(table, "--all-snapshots", *flags).findings(NAME)


@pytest.mark.parametrize(
    ("fault", "where"),
    [((), "id < 50"), (("null_value_counts", NOTE, 0), "id < 100 AND note IS NOT NULL")],
)
def test_a_delete_that_took_a_whole_file(spark_lake, fault, where):
    lake = spark_lake
    table, path = forged(lake, *fault)
    parent = lake.forge(table).metadata["current-snapshot-id"]
    lake.query(f"DELETE FROM lake.{table} WHERE {where}")
    assert lake.column(table) == list(range(100, 200))
    assert lake.check(table).status == 0

    (found,) = removals(lake, table)
    assert (found["severity"], found["file"], found["rows_at_stake"]) == ("warning", path, 100)
    assert found["snapshot_id"] == str(parent)
    text = lake.text("check", table, "--all-snapshots")
    assert text.returncode == 1 and "SNP009" in text.stdout and "expir" not in text.stdout

    advice = found["advice"].replace("<table>", f"lake.{table}")
    tag, query = re.search(r"(ALTER .*); .*(SELECT .*)", advice).groups()
    lake.query(tag)
    lake.query(f"CALL lake.system.expire_snapshots('{table}', TIMESTAMP '2100-01-01 00:00:00')")
    assert sorted(row[0] for row in lake.query(query)) == list(range(100))
    assert len(removals(lake, table)) == 1


@pytest.mark.parametrize(("first", "end", "note"), [(0, 50, "n"), (0, 20, "new"), (300, 400, "n")])
def test_an_overwrite_that_took_a_whole_file(spark_lake, first, end, note):
    from pyspark.sql.functions import expr

    lake = spark_lake
    table, path = forged(lake)
    rows = lake.spark.sql(f"SELECT id, concat('{note}', id) AS note FROM range({first}, {end})")
    rows.writeTo(f"lake.{table}").overwrite(expr("id < 50"))
    assert 75 not in lake.column(table)
    assert [(f["severity"], f["file"]) for f in removals(lake, table)] == [("warning", path)]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM lake.{t} WHERE id = 5",
        "DELETE FROM lake.{t} WHERE id > 30 AND id < 100",
        "UPDATE lake.{t} SET note = 'all'",
        "DELETE FROM lake.{t} WHERE id >= 100",
        "CALL lake.system.rewrite_data_files('{t}', options => map('rewrite-all', 'true'))",
    ],
)
def test_no_alarm_where_the_file_was_read_or_stays(spark_lake, statement):
    table, _ = forged(spark_lake)
    spark_lake.query(statement.format(t=table))
    found = spark_lake.check(table, "--all-snapshots")
    assert found.errors == {"bound-excludes-data"} and not found.findings(NAME), found
    assert len(found["snapshots"]) == 3


def test_no_alarm_after_a_repair_or_a_rollback(spark_lake):
    lake = spark_lake
    table, _ = forged(lake)
    parent = lake.forge(table).metadata["current-snapshot-id"]
    lake.query(f"DELETE FROM lake.{table} WHERE id < 50")
    lake.query(f"CALL lake.system.rollback_to_snapshot('{table}', {parent})")
    assert not removals(lake, table)
    assert lake.repair(table).status == 0
    lake.query(f"DELETE FROM lake.{table} WHERE id < 100")
    assert not removals(lake, table)
