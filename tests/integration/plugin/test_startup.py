"""A Spark that the jar does not fit is refused by name, before any query."""

import os
import subprocess
import sys

import caulk.spark
import pyspark
from integration.clusters.hosts import QUICK_JVM
from integration.plugin.application import PLUGIN, SPARK_HOME, javac

JOB = """
import pyspark
print("started", pyspark.SparkContext().version)
"""


def submit(folder, *settings):
    """Runs a job on a Spark in which `folder` overrides the jars' own files."""
    (folder / "job.py").write_text(JOB)
    command = ["bash", SPARK_HOME / "bin/spark-submit", "--master", "local[1]"]
    command += ["--driver-class-path", folder, "--driver-java-options", QUICK_JVM]
    command += ["--jars", caulk.spark.jar(), "--conf", f"spark.plugins={PLUGIN}"]
    for setting in ("spark.ui.enabled=false", f"spark.pyspark.python={sys.executable}", *settings):
        command += ["--conf", setting]
    environment = os.environ | {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        [*command, folder / "job.py"], env=environment, capture_output=True, text=True, timeout=600
    )
    return done.returncode, done.stdout + done.stderr


def test_an_unknown_release_is_refused_unless_the_seal_is_off(tmp_path):
    (tmp_path / "spark-version-info.properties").write_text("version=4.30.0\n")
    status, output = submit(tmp_path)
    assert status != 0
    assert "cannot seal checkpoints on Spark 4.30.0: it knows 3.5, 4.0, 4.1, 4.2, 4.3" in output

    status, output = submit(tmp_path, "spark.caulk.seal.enabled=false")
    assert status == 0
    assert "started 4.30.0" in output and "No session can turn the seal on" in output


def test_a_build_that_lacks_a_method_is_refused(tmp_path):
    source = tmp_path / "SparkCoreErrors.java"
    source.write_text("package org.apache.spark.errors; public class SparkCoreErrors {}")
    javac(source, tmp_path)
    status, output = submit(tmp_path)
    assert status != 0
    assert (
        f"on Spark {pyspark.__version__}: this build lacks "
        "org.apache.spark.errors.SparkCoreErrors.checkpointRDDBlockIdNotFoundError. " in output
    )
