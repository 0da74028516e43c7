"""`import caulk` from the wheel: alone, beside pyarrow, and in Spark and Dask jobs."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent

ALONE = """
import sys, caulk
print(caulk.check(sys.argv[1]).verdict, (done := caulk.repair(sys.argv[1])).committed)
try:
    done.findings
except ImportError as error:
    print(error)
"""

DASK = """
import sys, caulk, dask.dataframe as dd, pandas as pd
from distributed import Client
if __name__ == "__main__":
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        frame = dd.from_pandas(pd.DataFrame({"v": range(100)}), npartitions=2)
        total = caulk.dask.checkpoint(frame).v.sum().compute()
        print(total, caulk.repair(sys.argv[1], engine=client).committed)
"""

SPARK = """
import sys, caulk
from pyspark.sql import SparkSession
settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.jars": caulk.spark.jar(),
    "spark.plugins": "caulk.spark.SealPlugin",
    "spark.ui.enabled": "false",
}
with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
    total = caulk.spark.checkpoint(spark.range(100)).groupBy().sum().first()[0]
    print(total, caulk.repair(sys.argv[1], engine=spark).committed)
"""


@pytest.fixture
def table(folder):
    folder.create_damaged()
    yield folder.load(folder.table).location()
    assert folder.is_repaired()


@pytest.mark.parametrize("age", ["old", "new"])
def test_it_needs_no_pyarrow(root, table, age):
    assert root.python(age, ALONE, table).splitlines() == [
        "damaged True",
        "Result.findings needs pyarrow: pip install 'pyarrow>=17'",
    ]


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("first", ["caulk", "pyarrow"])
@pytest.mark.parametrize(("age", "version"), [("old", "17"), ("new", "27")])
def test_it_works_beside_any_pyarrow(root, table, age, version, first, scope):
    script = (HERE / "beside_pyarrow.py").read_text()
    output = root.python(age, script, table, first, scope, packages=[f"{age}-packages"])
    assert output == f"pyarrow {version}: 2 findings, committed True, sound, read back 7\n"


@pytest.mark.parametrize("script", [DASK, SPARK], ids=["dask", "spark"])
def test_a_job_seals_a_checkpoint_and_repairs_a_table(root, table, script):
    options = {"packages": ["old-packages"], "SPARK_LOCAL_IP": "127.0.0.1"}
    assert root.python("old", script, table, **options) == "4950 True\n"
