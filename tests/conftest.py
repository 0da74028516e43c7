import os
from functools import cache

import pytest

pytest.register_assert_rewrite("harness")

from harness import REPO, Lake  # noqa: E402
from harness.java import Java  # noqa: E402
from harness.spark import SparkLake, start_spark  # noqa: E402

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture
def lake(tmp_path):
    """An empty SQLite catalog."""
    return Lake(tmp_path / "lake")


@pytest.fixture(scope="session")
def get_spark(tmp_path_factory):
    """A function that returns the run's one SparkSession, and starts it on the first call."""
    get = cache(lambda: start_spark(tmp_path_factory.mktemp("spark")))
    yield get
    if get.cache_info().currsize:
        get().stop()


@pytest.fixture(scope="session")
def spark(get_spark):
    return get_spark()


@pytest.fixture(scope="session")
def spark_lake(get_spark):
    """The catalog of the tables that Spark writes."""
    lake = SparkLake(REPO / "build/spark-tables", get_spark)
    yield lake
    lake.close()


@pytest.fixture(scope="session")
def java(spark_lake):
    """Reads and maintains a table of any lake with Iceberg's Java library."""
    return Java(spark_lake)
