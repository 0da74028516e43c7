"""Sealed checkpoints on Spark.

`jar` finds the plugin that seals Spark's own `localCheckpoint`. `checkpoint` keeps rows outside
Spark's executors, and needs PySpark 4, classic or Connect.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from caulk.errors import NotFoundError

if TYPE_CHECKING:
    from caulk._spark_checkpoint import checkpoint, info, release, select

__all__ = ["checkpoint", "info", "jar", "release", "select"]


def jar() -> str:
    """The path of the plugin's jar, for `--jars` or `spark.jars`. This needs no PySpark."""
    path = Path(__file__).absolute().with_name("caulk-spark.jar")
    if not path.is_file():
        raise NotFoundError(
            f"{path} is missing: caulk was built without a JDK, Maven or a Maven repository. "
            "Install them (on Debian or Ubuntu: apt-get install default-jdk-headless maven), "
            "then install caulk again, or in a checkout run ./dev jar"
        )
    return str(path)


def __getattr__(name: str) -> object:
    if name in __all__:
        from caulk import _spark_checkpoint

        return getattr(_spark_checkpoint, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
