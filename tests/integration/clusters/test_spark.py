"""Checkpoints on a standalone cluster of two hosts, through classic Spark and Spark Connect."""

import os
import subprocess
import sys
from functools import partial

import caulk.spark
import pytest
from caulk import _engines, _spark_checkpoint
from integration.clusters import recipes
from integration.clusters.hosts import HOSTS, PYTHON_PATH, block_servers, kill
from integration.clusters.reads import (
    answer,
    assert_only_sealed_reads_agree,
    random_source,
    reads_disagree,
    stock_checkpoint,
    two_attempts,
)
from pyspark.sql.connect.session import SparkSession as ConnectSession
from waiting import wait_until

EVERY_TYPE = """
    id, id > 0 AS flag, 1Y AS tiny, float('NaN') AS nan, -0.0D AS zero, 1.5BD AS exact,
    'é' AS `odd.name`, 'a' COLLATE UTF8_LCASE AS collated, X'00ff' AS bytes, NULL AS nothing,
    DATE '0001-01-01' AS day, TIMESTAMP '2026-03-29 01:30:00.000001' AS moment,
    TIMESTAMP_NTZ '1500-01-01 00:00:00' AS wall, INTERVAL '1 02:03:04.5' DAY TO SECOND AS span,
    array(named_struct('a', id, 'b', array(NULL, 'x'))) AS nested, map('k', IF(id > 0, id, NULL)) m,
    parse_json('{"a": [1, null]}') AS variant"""

STOP = """
import pathlib, sys, caulk.spark
from harness.spark import start_spark
from waiting import wait_until
folder = pathlib.Path(sys.argv[1])
spark = start_spark(folder / "warehouse")
kept = [caulk.spark.checkpoint(spark.range(3), path=path) for path in (None, folder / "blocks")]
assert len(list(folder.glob("blocks/*"))) == 2 and [df.count() for df in kept] == [3, 3]
spark.stop()
wait_until(lambda: not any(folder.glob("blocks/*")))
"""


def random_rows(spark, partitions=4):
    return random_source(spark.range(0, partitions, 1, partitions), recipes.carry_on)


def columns_read(df):
    return df._jdf.queryExecution().sparkPlan().collectLeaves().head().output().size()


def test_types_return_as_they_went_and_a_release_leaves_nothing(cluster, spark):
    df = spark.sql(f"SELECT {EVERY_TYPE} FROM range(0, 2, 1, 3)")
    sealed = caulk.spark.checkpoint(
        df, storage="memory_and_disk", compression="zstd", encrypt=True, copies=2
    )
    assert sealed.schema == df.schema
    assert repr(sealed.collect()) == repr(df.collect())
    info = caulk.spark.info(sealed)
    assert (info.partitions, info.rows, info.copies, info.diverged) == (3, 2, 2, [])
    assert [location.split(":")[1] for location in info.locations] == [f"//{h}" for h in HOSTS]

    narrow = sealed.where("flag").selectExpr("`odd.name`", "nested[0].a")
    assert (narrow.collect(), columns_read(narrow)) == ([("é", 1)], 3)
    count = sealed.groupBy().count()
    assert (count.collect(), columns_read(count)) == ([(2,)], 1)
    plan = sealed.join(sealed.alias("other"), "id")._jdf.queryExecution().toString()
    assert "Join" in plan and "Broadcast" not in plan
    assert _spark_checkpoint._sealed(sealed).checkpoint.ticket.token not in plan

    caulk.spark.release(sealed)
    wait_until(lambda: not any(cluster.root.glob(f"blocks/*/{info.name}*")))
    wait_until(lambda: not any(block_servers(cluster.root, host, info.name) for host in HOSTS))
    with pytest.raises(Exception, match="the checkpoint was released") as error:
        sealed.select("id").collect()
    assert "refused" not in str(error.value)


def test_voids_inside_other_types_return(spark):
    inside = "array() a, array(array()) b, named_struct('c', array()) c, map(1, array()) d"
    df = spark.sql(f"SELECT {inside} FROM range(0, 2, 1, 1)")
    sealed = caulk.spark.checkpoint(df)
    assert (sealed.collect(), sealed.dtypes) == (df.collect(), df.dtypes)


def test_stopping_spark_releases_its_checkpoints(tmp_path):
    environment = os.environ | {
        "CAULK_CHECKPOINT_DIR": str(tmp_path / "blocks"),
        "PYTHONPATH": PYTHON_PATH,
    }
    subprocess.run([sys.executable, "-c", STOP, tmp_path], env=environment, check=True)


def test_no_partitions(spark):
    assert caulk.spark.checkpoint(spark.range(3).where("false")).collect() == []


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ("INTERVAL 1 YEAR AS age", "'age'.*interval year"),
        ("named_struct('gaps', array(make_interval(1))) AS s", "'s.gaps'.*interval"),
        ("array(map()) AS maps", "'maps'.*map<void,void>"),
        ("1 AS twice, 2 AS twice", "duplicate column 'twice'"),
    ],
)
def test_what_cannot_return_is_refused_before_any_work(spark, columns, named):
    with pytest.raises(caulk.UnsupportedError, match=named):
        caulk.spark.checkpoint(spark.sql(f"SELECT {columns}, string(raise_error('ran')) AS bomb"))


@pytest.mark.parametrize(
    ("setting", "value", "reason"),
    [
        ("spark.master", "k8s://https://127.0.0.1", "Kubernetes"),
        ("spark.master", "yarn", "YARN"),
        ("spark.dynamicAllocation.enabled", "true", "dynamic allocation"),
    ],
)
@pytest.mark.filterwarnings("error::caulk.CaulkWarning")
def test_it_warns_where_hosts_come_and_go(spark, monkeypatch, setting, value, reason):
    settings = spark.sparkContext.getConf().set(setting, value)
    monkeypatch.setattr(spark.sparkContext, "getConf", lambda: settings)
    with pytest.raises(caulk.CaulkWarning, match=reason):
        caulk.spark.checkpoint(spark.range(1))


def test_zombie(cluster, spark):
    def recipe(marks):
        after_rows = partial(recipes.lose_shuffle_files, marks, cluster.root / "local")
        return random_source(spark.range(0, 300, 1, 1).repartition(3, "id"), after_rows)

    assert_only_sealed_reads_agree(cluster, spark, recipe)


def test_speculative_twin(cluster, spark, speculation):
    def recipe(marks):
        return random_source(spark.range(0, 2, 1, 2), partial(recipes.wait_for_referee, marks))

    assert_only_sealed_reads_agree(cluster, spark, recipe)


def test_used_twice_in_one_query(cluster, spark):
    with two_attempts(cluster, spark) as marks:
        # The union's tasks 0 and 3 both compute the first partition.
        after_rows = partial(recipes.wait_for_referee, marks, held=(0, 3))
        source = random_source(spark.range(0, 3, 1, 3), after_rows)
        stock = stock_checkpoint(source, eager=False)
        assert len(set(stock.union(stock).collect())) == 4
    assert reads_disagree(stock)

    sealed = caulk.spark.checkpoint(random_rows(spark, 3))
    assert answer(sealed.union(sealed)) == tuple(sorted(2 * answer(sealed)))


@pytest.mark.parametrize(("prefix", "table_format"), [("iceberg.db.", "iceberg"), ("", "delta")])
def test_merge(spark, merge_example, prefix, table_format, capsys):
    def merge(way):
        return merge_example.merge(spark, prefix + way, table_format, way)

    spark.conf.set("spark.caulk.seal.enabled", "true")
    try:
        by_plugin = merge("plugin")
    finally:
        spark.conf.set("spark.caulk.seal.enabled", "false")
    assert "Scan ExistingRDD sealed" in capsys.readouterr().out
    for sealed in (by_plugin, merge("stored")):
        assert sealed.retries > 0 and sealed.merged > 0
        assert (sealed.unexplained, sealed.lost_or_doubled) == (0, 0)
    assert merge("unsealed").unexplained > 0


def test_an_audit(spark, damaged):
    damaged.assert_audits_agree(spark)


def test_connect(spark, tmp_path, damaged):
    remote = ConnectSession(f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}")
    try:
        with pytest.raises(caulk.UsageError, match="path="):
            caulk.spark.checkpoint(remote.range(1))
        sealed = caulk.spark.checkpoint(random_rows(remote, 2), path=tmp_path / "shared")
        first = answer(sealed)
        assert len(first) == 2
        assert answer(caulk.spark.select(sealed, "part", "value")) == first
        caulk.spark.release(sealed)
        assert list((tmp_path / "shared").iterdir()) == []
        table = damaged.lake.load("db.t")
        result = caulk.check(table, engine=remote, engine_path=tmp_path / "shared")
        assert result.findings == caulk.check(table).findings
        caulk.spark.checkpoint(remote.range(1), path=tmp_path / "unreleased")
        assert any((tmp_path / "unreleased").iterdir())
    finally:
        remote.stop()
    wait_until(lambda: not any((tmp_path / "unreleased").iterdir()))


def test_a_repair_with_twins_and_a_killed_executor(
    spark, speculation, damaged, tmp_path, monkeypatch
):
    run_stage, stages, writing_stages = _engines.SparkEngine.map, [], []
    metadata = damaged.lake.table_folder("db.t") / "metadata"

    def run_with_faults(engine, work, pieces):
        if not stages:
            work = partial(recipes.killing_executor, tmp_path / "killed", work)
        if len(pieces) > 1:  # Spark never speculates on a stage's only task.
            work = partial(recipes.with_twin, tmp_path, work)
        stages.append(len(pieces))
        before = set(metadata.iterdir())
        results = run_stage(engine, work, pieces)
        if set(metadata.iterdir()) != before:
            writing_stages.append(len(pieces))
        return results

    monkeypatch.setattr(_engines.SparkEngine, "map", run_with_faults)
    assert damaged.repair(engine=spark) == damaged.repair()
    assert (tmp_path / "killed").exists()
    assert stages[0] > 1 and writing_stages[0] > 1  # The inspection and the rewrite both had twins.


def test_losing_executors_and_block_servers(cluster, spark, tmp_path):
    cluster.wait_for_executors(spark)
    one = caulk.spark.checkpoint(random_rows(spark))
    two = caulk.spark.checkpoint(random_rows(spark), copies=2)
    shared = caulk.spark.checkpoint(random_rows(spark), path=tmp_path)
    before = [answer(df) for df in (two, shared)]
    kill(cluster.executors())
    for df in (one, two):
        kill(block_servers(cluster.root, HOSTS[0], caulk.spark.info(df).name))
    assert [answer(df) for df in (two, shared)] == before
    with pytest.raises(Exception, match=r"partition \d has no good copy"):
        one.collect()
