"""With no fault, sealed queries give what unsealed ones do, by the same plans."""

import gc

import pytest
from integration.plugin.application import plan_of, rdd_of, scan
from pyspark import StorageLevel
from waiting import wait_until

SEALED_SCAN = "Scan ExistingRDD sealed"
RULE = "caulk.spark.SealRule"


@pytest.fixture
def checkpoint(app):
    made = app.spark.range(0, 100, 1, 2).selectExpr("id + 1 AS id", "id % 7 AS k").localCheckpoint()
    made.createOrReplaceTempView("c")
    return made


def test_explain_shows_the_seal_and_a_setting_turns_it_off(app, checkpoint):
    def explain():
        return app.spark.sql("EXPLAIN SELECT * FROM c").first()[0]

    assert SEALED_SCAN in explain()
    with app.setting("spark.caulk.seal.enabled", "FALSE"):
        assert "Scan ExistingRDD[" in explain()
    misspelt = app.setting("spark.caulk.seal.enabled", "flase")
    with misspelt, pytest.raises(Exception, match="is true or false, not 'flase'"):
        scan(checkpoint)


def test_excluding_the_rule_warns_once(app, checkpoint):
    warning = f"Checkpoints are not sealed: spark.sql.optimizer.excludedRules names {RULE}"
    assert warning not in app.log()
    with app.setting("spark.sql.optimizer.excludedRules", f"some.OtherRule, {RULE}"):
        assert SEALED_SCAN not in plan_of(checkpoint.select("id").where("id > 0"))
    assert app.log().count(warning) == 1


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("SELECT count(*) FROM c JOIN range(2000000) USING (id) WHERE id < 9", "BuildLeft"),
        ("SELECT /*+ MERGE(a) */ * FROM c a JOIN c b USING (id)", "ReusedExchange"),
        ("SELECT * FROM c WHERE id = (SELECT max(id) FROM c)", "Subquery"),
    ],
    ids=["broadcast", "exchange", "subquery"],
)
def test_plans_keep_their_shape(app, checkpoint, query, kept):
    def run():
        df = app.spark.sql(query)
        return sorted(df.collect()), plan_of(df)

    rows, plan = run()
    with app.unsealed():
        plain_rows, plain_plan = run()
    assert rows == plain_rows and rows
    assert kept in plan and kept in plain_plan
    assert plan.count(SEALED_SCAN) == plain_plan.count("Scan ExistingRDD") > 0


def test_every_road_to_the_rows_is_sealed(app, tmp_path):
    roads = {
        "a write": lambda df: df.write.parquet(str(tmp_path / "out")),
        "cache": lambda df: df.cache().count() and df.unpersist(),
        "a checkpoint": lambda df: df.localCheckpoint(),
        "df.rdd": lambda df: df._jdf.rdd().count(),
        "a new session": lambda df: (
            df.createOrReplaceGlobalTempView("g"),
            app.spark.newSession().table("global_temp.g").collect(),
        ),
    }
    for name, road in roads.items():
        checkpoint, before = app.spark.range(0, 5, 1, 1).localCheckpoint(), app.metric("requests")
        road(checkpoint)
        assert app.metric("requests") == before + 1, name


@pytest.mark.parametrize("level", [StorageLevel.DISK_ONLY, None], ids=["disk", "default"])
def test_empty_frames(app, level):
    numbers = app.spark.range(0, 3, 1, 2)
    assert app.checkpoint(numbers.where("rand() > 2 * id + 1"), level).count() == 0
    assert app.checkpoint(numbers.select(), level).count() == 3


def test_a_lazy_checkpoint_may_change_level_after_a_query_is_planned(app):
    for planned, stored in [(None, StorageLevel.DISK_ONLY), (StorageLevel.DISK_ONLY, None)]:
        lazy = app.checkpoint(app.spark.range(0, 500, 1, 1), planned, eager=False)
        assert SEALED_SCAN in plan_of(lazy)
        app.set_level(lazy, stored or StorageLevel.MEMORY_AND_DISK_DESER)
        with app.refusing(copies=0):
            assert scan(lazy) == app.agreed_rows(lazy) == [(n,) for n in range(500)]


def test_executors_ask_the_driver_and_decode_a_remote_copy_only_once(app):
    checkpoint = app.spark.range(0, 500, 1, 1).localCheckpoint()

    def cost():
        before = app.metric("requests"), app.executors_metric("decodes")
        app.agreed_rows(checkpoint)
        return app.metric("requests") - before[0], app.executors_metric("decodes") - before[1]

    assert cost() == (3, 1)  # A claim from each, and a look-up of the remote copy's bytes.
    assert cost() == (0, 0)


def test_after_unpersist_the_error_is_sparks_own(app, checkpoint):
    one = checkpoint.coalesce(1).localCheckpoint()
    scan(one)
    rdd_of(one).unpersist(True)
    assert "caulk: " not in app.fails_before_its_first_row(one)


def test_the_driver_keeps_seals_only_as_long_as_their_checkpoint(app):
    def kept():
        gc.collect()
        app.spark._jvm.System.gc()
        return app.metric("checkpoints")

    earlier = kept()
    held = [app.spark.range(0, 2, 1, 1).localCheckpoint() for _ in range(10)]
    assert all(map(scan, held))
    scan(app.spark.range(1))  # Spark itself holds on to its latest query.
    assert kept() >= 10
    held.clear()
    wait_until(lambda: kept() < earlier + 5)
