"""A Spark Connect client needs nothing of caulk. Its session has class loaders of its own."""

from pyspark.sql.connect.session import SparkSession


def test_a_zombie_through_connect(app, capsys):
    url = f"sc://127.0.0.1:{app.spark.conf.get('spark.connect.grpc.binding.port')}"
    remote = SparkSession.builder.remote(url).create()
    try:
        checkpoint = app.zombie_source(spark=remote).localCheckpoint()
        remote.conf.set("spark.caulk.seal.enabled", "false")
        assert app.disagree(checkpoint)
        remote.conf.unset("spark.caulk.seal.enabled")
        with app.refusing(copies=1):
            assert len(app.agreed_rows(checkpoint)) == 300
        checkpoint.select("v").explain()
        assert "Scan ExistingRDD sealed" in capsys.readouterr().out
    finally:
        remote.stop()
