"""A process has one Spark driver, so these tests need a pytest run of their own."""

import caulk
import pyarrow as pa
import pytest
from harness import REPO, Lake, bound, set_stat
from harness.spark import JARS
from integration.clusters.hosts import QUICK_JVM, SparkCluster
from waiting import free_port

NEVER = "1000000"


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = SparkCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def merge_example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(REPO / "examples")
        import merge

        yield merge


@pytest.fixture(scope="session")
def spark(cluster, merge_example):
    class_path = f"{JARS}/spark/*:{JARS}/delta/*"
    settings = {
        **{f"spark.{role}.extraClassPath": class_path for role in ("driver", "executor")},
        **{f"spark.{role}.extraJavaOptions": QUICK_JVM for role in ("driver", "executor")},
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.locality.wait": "0",
        # An executor that is blamed for a failed fetch registers again at its next heartbeat. It
        # then advertises the block that it is still writing, and a second attempt waits for that.
        "spark.executor.heartbeatInterval": "1500s",
        "spark.network.timeout": "3600s",
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.multiplier": NEVER,
        "spark.speculation.efficiency.enabled": "false",
        "spark.sql.extensions": ",".join(merge_example.EXTENSIONS.values()),
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.plugins": "caulk.spark.SealPlugin,org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.caulk.seal.enabled": "false",  # Stock checkpoints are the controls here.
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(free_port()),
    }
    with cluster.session(merge_example.settings(cluster.root) | settings) as session:
        yield session


@pytest.fixture
def speculation(cluster, spark):
    """Spark reads the multiplier anew for each stage."""
    cluster.wait_for_executors(spark)
    settings = spark.sparkContext._jsc.sc().conf()
    settings.set("spark.speculation.multiplier", "0")
    yield
    settings.set("spark.speculation.multiplier", NEVER)


class DamagedTable:
    """Eighteen manifests, or two units of work. Four have wrong statistics; two share a file."""

    def __init__(self, folder):
        self.lake = Lake(folder)
        batches = [pa.table({"id": [3 * n, 3 * n + 1, 3 * n + 2]}) for n in range(18)]
        self.lake.create("db.t", *batches)
        forge = self.lake.forge("db.t")
        for index in range(3):
            with forge.data_file(index) as file:
                file["file_size_in_bytes"] += 1
        with forge.data_file(3) as file:
            set_stat(file, "upper_bounds", 1, bound(-1))
        twin = forge.entries()[4]["data_file"]
        with forge.data_file(5) as file:
            file.update(twin)
        self._damaged = self.lake.metadata_location("db.t")

    def repair(self, **options):
        """Repairs the damaged state anew, and returns all that should not depend on the engine."""
        if (repaired := self.lake.metadata_location("db.t")) != self._damaged:
            self.lake.forge("db.t").delete(repaired)
        self.lake.point("db.t", self._damaged)
        folder = self.lake.table_folder("db.t") / "metadata"
        before = set(folder.iterdir())
        result = caulk.repair(self.lake.load("db.t"), unsafe_fixes=True, **options)
        assert result.committed and result.counts.manifests_rewritten >= 4
        assert caulk.check(self.lake.load("db.t")).verdict == "sound"
        files = [entry["data_file"] for entry in self.lake.forge("db.t").entries()]
        return {
            "findings": result.findings.to_pylist(),
            "counts": result.counts,
            "files": sorted(files, key=lambda file: file["file_path"]),
            "rows": self.lake.column("db.t", where="id >= 0"),
            "new metadata files": len(set(folder.iterdir()) - before),
        }

    def assert_audits_agree(self, engine):
        """The workers prove what the driver would, in a state that the driver then uses."""
        for name in "abc":
            self.lake.create(f"db.{name}", pa.table({"id": [1, 2]}))
        self.lake.point("db.twice", self.lake.metadata_location("db.a"))

        def audit(state, **options):
            run = caulk.audit(catalog=self.lake.catalog, state=self.lake.folder / state, **options)
            found = {t.table: (t.verdict, t.findings.to_pylist()) for t in run.tables}
            return run.exit_status, run.counts.files_proven, found

        spread = audit("shared", engine=engine)
        assert spread == audit("own") and spread[0] == 1 and len(spread[2]) == 5
        again = caulk.audit(catalog=self.lake.catalog, state=self.lake.folder / "shared")
        assert (again.counts.files_opened, again.counts.new) == (0, 0)
        capped = caulk.audit(
            "db.t",
            catalog=self.lake.catalog,
            state=self.lake.folder / "capped",
            engine=engine,
            max_requests=9,
        )
        assert capped.budget_ran_out and 0 < capped.counts.files_opened < 9


@pytest.fixture
def damaged(tmp_path):
    return DamagedTable(tmp_path / "lake")
