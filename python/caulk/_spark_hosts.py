"""Where a Spark application's driver and executors are, and how long they stay."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from pyspark.sql import SparkSession

from caulk import _tasks
from caulk.errors import UsageError


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def has_stopped(spark: SparkSession) -> bool:
    """This asks no JVM and no server. Stopping a classic session stops its context."""
    return spark.is_stopped if is_connect(spark) else spark.sparkContext._jsc is None


def driver_host(spark: SparkSession, option: str = "path") -> str:
    if is_connect(spark):
        raise UsageError(f"on Spark Connect, pass a {option}= that client and executors share")
    master = spark.sparkContext.master
    if master == "local" or master.startswith("local["):
        return "127.0.0.1"
    return spark.conf.get("spark.driver.host").strip("[]")


def why_hosts_go(spark: SparkSession) -> str | None:
    settings = spark.sparkContext.getConf()
    master = settings.get("spark.master", "")
    if master.startswith("k8s"):
        return "Kubernetes"
    if master.startswith("yarn"):
        return "YARN"
    if settings.get("spark.dynamicAllocation.enabled", "false").lower() == "true":
        return "dynamic allocation"
    return None


@functools.cache
def _advertised_host() -> str | None:
    """Spark does not tell its Python workers, but it is on their executor's command line."""
    process = os.getppid()
    while process > 1:
        try:
            words = Path(f"/proc/{process}/cmdline").read_text(errors="replace").split("\0")
            status = Path(f"/proc/{process}/stat").read_text(errors="replace")
        except OSError:
            return None
        if "--executor-id" in words and "--hostname" in words:
            return words[words.index("--hostname") + 1].strip("[]")
        process = int(status.rpartition(")")[2].split()[1])
    return None


def executor_host(ticket: _tasks.Ticket) -> str:
    if not ticket.roster:
        return ""
    return _advertised_host() or _tasks.address_towards(_tasks.host_of(ticket.roster))


def enlist_hosts(spark: SparkSession, ticket: _tasks.Ticket) -> None:
    """Starts a server wherever a task can run, so that the first blocks have somewhere to go."""
    slots = spark.sparkContext.defaultParallelism
    everywhere = spark.sparkContext.parallelize(range(slots), slots)
    everywhere.map(lambda _: _tasks.enlist(ticket, executor_host(ticket))).collect()
