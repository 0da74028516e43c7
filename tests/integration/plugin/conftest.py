"""The plugin on a standalone cluster of whichever Spark `import pyspark` gives: see ./dev plugin.

A process has one Spark driver, so these tests need a pytest run of their own.
"""

from pathlib import Path

import caulk.spark
import pyspark
import pytest
from harness.spark import JARS
from integration.clusters.hosts import QUICK_JVM, SparkCluster
from waiting import free_port

pytest.register_assert_rewrite("integration.plugin.application")

from integration.plugin.application import NEVER, PLUGIN, RELEASE, Application, javac  # noqa: E402

DELTA_JARS = {(3, 5): "delta-3.5", (4, 1): "delta"}.get(RELEASE)
HAS_CONNECT = RELEASE >= (4, 0)  # Where it has localCheckpoint.
collect_ignore = ["test_delta.py"] * (not DELTA_JARS) + ["test_connect.py"] * (not HAS_CONNECT)

LOGGING = """
rootLogger.level = off
appender.file.type = File
appender.file.name = file
appender.file.fileName = {log}
logger.caulk.name = caulk
logger.caulk.level = warn
rootLogger.appenderRef.file.ref = file
"""

# Both applications set each of these, since the driver's JVM remembers those of the first.
PLAIN_AND_ODD = {
    "spark.io.encryption.enabled": ("false", "true"),
    "spark.rdd.compress": ("false", "true"),
    "spark.serializer": tuple(
        f"org.apache.spark.serializer.{s}Serializer" for s in ("Java", "Kryo")
    ),
    "spark.memory.fraction": ("0.6", "0.05"),
    "spark.memory.offHeap.enabled": ("false", "true"),
    "spark.network.maxRemoteBlockSizeFetchToMem": ("200m", "16k"),
    "spark.sql.adaptive.enabled": ("true", "false"),
    "spark.storage.exceptionOnPinLeak": ("false", "true"),  # A limit would trip this.
    # Spark 4.3's own seal, which would make some controls agree.
    "spark.checkpoint.local.verifyChecksum.enabled": ("false", "true"),
}


def pytest_report_header():
    return f"Spark {pyspark.__version__}, Delta's jars: {DELTA_JARS}, Connect: {HAS_CONNECT}"


def common_settings(root):
    class_path = f"{root}/classes" + (f":{JARS / DELTA_JARS}/*" if DELTA_JARS else "")
    logging = f"-Dlog4j2.configurationFile={root}/log.properties"
    settings = {
        "spark.jars": caulk.spark.jar(),
        "spark.plugins": PLUGIN,
        **{f"spark.{role}.extraClassPath": class_path for role in ("driver", "executor")},
        "spark.driver.extraJavaOptions": f"{QUICK_JVM} {logging}",
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.locality.wait": "0",
        "spark.memory.offHeap.size": "64m",
        "spark.network.timeout": "600s",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.multiplier": NEVER,
        "spark.speculation.efficiency.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": f"{root}/warehouse",
    }
    if DELTA_JARS:
        settings |= {
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.databricks.delta.snapshotPartitions": "1",
        }
    return settings


@pytest.fixture(scope="session")
def get_application(tmp_path_factory):
    """A function that gives the plain or the odd application, and stops the other."""
    root = tmp_path_factory.mktemp("cluster")
    (root / "log.properties").write_text(LOGGING.format(log=root / "caulk.log"))
    javac(Path(__file__).with_name("Faults.java"), root / "classes")
    cluster, running = SparkCluster(root), {}

    def stop():
        while running:
            running.popitem()[1].spark.stop()

    def get(odd):
        if odd not in running:
            stop()
            settings = common_settings(root) | {k: v[odd] for k, v in PLAIN_AND_ODD.items()}
            if HAS_CONNECT and not odd:
                settings["spark.plugins"] += ",org.apache.spark.sql.connect.SparkConnectPlugin"
                settings["spark.connect.grpc.binding.address"] = "127.0.0.1"
                settings["spark.connect.grpc.binding.port"] = str(free_port())
            running[odd] = Application(cluster, cluster.session(settings), root / "caulk.log")
        return running[odd]

    try:
        yield get
        stop()
    finally:
        cluster.close()


@pytest.fixture
def app(get_application):
    """With AQE, and blocks whose files hold their rows' bytes as they are."""
    return get_application(odd=False)


@pytest.fixture
def odd_app(get_application):
    """With encryption, compression, Kryo, little memory, and remote blocks fetched to disk."""
    return get_application(odd=True)
