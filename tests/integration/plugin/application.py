"""A Spark application with the plugin, and the ways in which tests write and read checkpoints."""

import contextlib
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyspark
import pytest
from pyspark import StorageLevel

RELEASE = tuple(map(int, pyspark.__version__.split(".")[:2]))
SPARK_HOME = Path(pyspark.__file__).parent
PLUGIN = "caulk.spark.SealPlugin"
NEVER = "1000000"
MAGIC = 0x5EA1_ED00_5EA1_ED00  # Easy to find in a block's file.


def javac(source, folder):
    quick = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn")
    subprocess.run(
        ["javac", *quick, "-cp", f"{SPARK_HOME}/jars/*", "-d", folder, source], check=True
    )


def call(method, *arguments):
    """SQL that calls a method of Faults.java."""
    return f"java_method('Faults', '{method}', {', '.join(arguments)})"


def rdd_of(checkpoint):
    return checkpoint._jdf.queryExecution().analyzed().rdd()


def plan_of(df):
    return df._jdf.queryExecution().executedPlan().toString()


def scan(df):
    """A new query, since a DataFrame keeps the plan that it first ran."""
    return df.select("*").collect()


class Application:
    def __init__(self, cluster, spark, log):
        self.cluster, self.spark, self._log = cluster, spark, log

    def marks(self):
        return tempfile.mkdtemp(dir=self.cluster.root)

    def log(self):
        """What the plugin has logged on the driver."""
        return self._log.read_text()

    def metric(self, name):
        return self.spark._jvm.Faults.metric(name)

    def executors_metric(self, name):
        value = self.spark.range(0, 1, 1, 1).selectExpr(f"bigint({call('metric', repr(name))})")
        return sum(rows[0][0] for rows in self.scan_on_each_executor(value))

    @contextlib.contextmanager
    def refusing(self, copies):
        before = self.metric("refusals")
        yield
        assert self.metric("refusals") - before == copies

    @contextlib.contextmanager
    def setting(self, name, value):
        self.spark.conf.set(name, value)
        try:
            yield
        finally:
            self.spark.conf.unset(name)

    def unsealed(self):
        return self.setting("spark.caulk.seal.enabled", "false")

    def checkpoint(self, df, level=None, eager=True):
        if level is None:
            return df.localCheckpoint(eager)
        if RELEASE >= (4, 0):
            return df.localCheckpoint(eager, level)
        lazy = df.localCheckpoint(eager=False)  # As Delta 3 sets a level.
        self.set_level(lazy, level)
        if eager:
            rdd_of(lazy).doCheckpoint()
        return lazy

    def set_level(self, lazy, level):
        rdd_of(lazy).persist(self.spark.sparkContext._getJavaStorageLevel(level))

    def files(self, checkpoint):
        """The stored copies of partition 0. Spark removes other files during the walk."""
        name = f"rdd_{rdd_of(checkpoint).id()}_0"
        folders = os.walk(self.cluster.root / "local")
        return [Path(folder, name) for folder, _, names in folders if name in names]

    def scan_on_each_executor(self, df):
        """The rows of two queries, whose first attempts at partition 0 ran on either executor."""
        meeting = f"int({call('meet', repr(self.marks()))})"
        with ThreadPoolExecutor(2) as pool:
            scans = list(pool.map(lambda _: df.selectExpr("*", meeting).collect(), range(2)))
        assert {row[-1] for rows in scans for row in rows} == {0}, "a task was run again"
        return [[row[:-1] for row in rows] for rows in scans]

    def agreed_rows(self, df):
        one, other = self.scan_on_each_executor(df)
        assert one == other
        return one

    def disagree(self, df):
        one, other = self.scan_on_each_executor(df)
        return one != other

    def fails_before_its_first_row(self, checkpoint):
        """Returns the error, which must be the one on which Delta retries."""
        marks = self.marks()
        watched = checkpoint.selectExpr(
            "*", call("mark", repr(marks), "string(spark_partition_id())")
        )
        with pytest.raises(
            Exception, match=f"block rdd_{rdd_of(checkpoint).id()}_0 not found!"
        ) as error:
            watched.collect()
        assert "0" not in os.listdir(marks)
        return str(error.value)

    def zombie_source(self, marks=None, spark=None):
        """Storing this leaves two different copies of partition 0, from two attempts at a stage."""
        draw = call("drawAndFailFetch", repr(marks or self.marks()), "bigint(spark_partition_id())")
        shuffled = (spark or self.spark).range(0, 300, 1, 1).repartition(3, "id")
        return shuffled.selectExpr("id", f"{MAGIC} + bigint({draw}) AS v")

    def waiting_source(self):
        """Whoever computes partition 0 of this waits for a second task to do so too."""
        draw = call("draw", repr(self.marks()), "id")
        return self.spark.range(0, 3, 1, 3).selectExpr("id", f"{MAGIC} + bigint({draw}) AS v")

    def with_zombie(self, level=StorageLevel.DISK_ONLY):
        return self.checkpoint(self.zombie_source(), level)

    def with_twin(self, level=StorageLevel.DISK_ONLY):
        settings = self.spark.sparkContext._jsc.sc().conf()
        settings.set("spark.speculation.multiplier", "0")  # Spark reads it anew for each stage.
        try:
            return self.checkpoint(self.waiting_source(), level)
        finally:
            settings.set("spark.speculation.multiplier", NEVER)
