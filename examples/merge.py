"""MERGE from a source that is not deterministic, while tasks fail and are run again.

    python examples/merge.py iceberg|delta JARS

JARS is a folder with Iceberg's Spark runtime, or with Delta Lake's jars. A MERGE can read its
source more than once, and so does whoever audits it. Sealed, they all see the same rows.

It runs three times: from Spark's localCheckpoint, which the plugin seals; from a checkpoint that
caulk stores; and from no checkpoint. The plugin also seals those that Delta makes by itself.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import caulk.spark
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession

ROWS = 200
EXTENSIONS = {
    "iceberg": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "delta": "io.delta.sql.DeltaSparkSessionExtension",
}


def draw_updates(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Another half of the ids, with other values, every time."""
    for batch in batches:
        ids = [number for number in batch["id"].to_pylist() if os.urandom(1)[0] < 128]
        values = [1 + int.from_bytes(os.urandom(6), "big") for _ in ids]
        yield pa.record_batch({"id": pa.array(ids, "int64"), "value": pa.array(values, "int64")})


def failing_once(df: DataFrame, marks: Path) -> DataFrame:
    """`df`, but in each stage the first attempt at partition 0 dies after it has read its rows."""

    def pass_on(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from batches
        task = TaskContext.get()
        if task.partitionId() == 0 and task.attemptNumber() == 0:
            (marks / str(time.time_ns())).touch()
            raise RuntimeError("this attempt fails on purpose")

    return df.mapInArrow(pass_on, df.schema)


@dataclass
class Outcome:
    retries: int
    merged: int
    """Rows of the table that the MERGE wrote."""
    unexplained: int
    """Rows that only the table or only the source has, afterwards."""
    lost_or_doubled: int
    """Ids that the table held before, and no longer holds exactly once."""


def merge(spark: SparkSession, table: str, table_format: str, way: str) -> Outcome:
    old = spark.range(0, ROWS // 2, 1, 1).selectExpr("id", "0L AS value")
    old.write.format(table_format).saveAsTable(table)
    source = spark.range(0, ROWS, 1, 2).mapInArrow(draw_updates, "id long, value long")
    if way == "plugin":
        source = source.localCheckpoint()
        source.explain()  # Scan ExistingRDD sealed
    elif way == "stored":
        source = caulk.spark.checkpoint(source)

    with tempfile.TemporaryDirectory() as marks:
        failing_once(source, Path(marks)).createOrReplaceTempView("updates")
        spark.sql(f"""
            MERGE INTO {table} AS t USING updates AS u ON t.id = u.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
        retries = len(os.listdir(marks))

    rows, audited = spark.table(table).collect(), set(source.collect())
    if way == "stored":
        caulk.spark.release(source)
    merged, ids = [row for row in rows if row.value], [row.id for row in rows]
    unexplained = len(set(merged) ^ audited) + len(merged) - len(set(merged))
    lost_or_doubled = sum(ids.count(number) != 1 for number in range(ROWS // 2))
    return Outcome(retries, len(merged), unexplained, lost_or_doubled)


def settings(folder: str) -> dict[str, str]:
    return {
        # These two are all that the plugin needs.
        "spark.jars": caulk.spark.jar(),
        "spark.plugins": "caulk.spark.SealPlugin",
        "spark.sql.warehouse.dir": f"{folder}/delta",
        "spark.sql.catalog.iceberg": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.iceberg.type": "hadoop",
        "spark.sql.catalog.iceberg.warehouse": f"{folder}/iceberg",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.shuffle.partitions": "2",
    }


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[1] not in EXTENSIONS:
        sys.exit(__doc__)
    table_format, jars = sys.argv[1:]
    os.environ["PYSPARK_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as folder:
        config = settings(folder) | {
            "spark.driver.extraClassPath": f"{jars}/*",
            "spark.driver.host": "127.0.0.1",
            "spark.sql.extensions": EXTENSIONS[table_format],
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
        }
        if table_format == "delta":
            catalog = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
            config["spark.sql.catalog.spark_catalog"] = catalog
        with SparkSession.builder.master("local[2,3]").config(map=config).getOrCreate() as spark:
            prefix = "iceberg.db." if table_format == "iceberg" else ""
            for way in ("plugin", "stored", "unsealed"):
                print(way, merge(spark, prefix + way, table_format, way))


if __name__ == "__main__":
    main()
