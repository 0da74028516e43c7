"""Checks and repairs Apache Iceberg tables, and seals checkpoints on Spark and Dask.

>>> result = caulk.check("sales.orders")
>>> if result.verdict == "damaged":
...     caulk.repair("sales.orders")
"""

# The `caulk` program starts through this package, so it imports nothing until it is asked to.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from caulk import dask as dask
    from caulk import spark as spark
    from caulk._audit import Audit as Audit
    from caulk._audit import accept as accept
    from caulk._audit import audit as audit
    from caulk._audit import list_tables as list_tables
    from caulk._compare import Comparison as Comparison
    from caulk._compare import compare as compare
    from caulk._driver import CheckpointInfo as CheckpointInfo
    from caulk._shared_path import expire_checkpoints as expire_checkpoints
    from caulk._tables import apply as apply
    from caulk._tables import check as check
    from caulk._tables import recover as recover
    from caulk._tables import repair as repair
    from caulk._tables import undo as undo
    from caulk.errors import *  # noqa: F403
    from caulk.result import Result as Result

_HOMES = {
    "apply": "_tables",
    "check": "_tables",
    "recover": "_tables",
    "repair": "_tables",
    "undo": "_tables",
    "Result": "result",
    "accept": "_audit",
    "audit": "_audit",
    "list_tables": "_audit",
    "Audit": "_audit",
    "compare": "_compare",
    "Comparison": "_compare",
    "CheckpointInfo": "_driver",
    "expire_checkpoints": "_shared_path",
    "CaulkError": "errors",
    "CaulkWarning": "errors",
    "CommitFailedError": "errors",
    "CommitUnknownError": "errors",
    "ConfigError": "errors",
    "ConflictError": "errors",
    "CorruptError": "errors",
    "Interrupted": "errors",
    "LimitError": "errors",
    "NotFoundError": "errors",
    "StalePlanError": "errors",
    "UnavailableError": "errors",
    "UnsupportedError": "errors",
    "UsageError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "list":  # As the command is called. `import *` must not hide the builtin.
        name = "list_tables"
    if name in _HOMES:
        return getattr(import_module(f"caulk.{_HOMES[name]}"), name)
    if name in ("dask", "errors", "result", "spark"):
        return import_module(f"caulk.{name}")
    if name == "__version__":
        return import_module("caulk._library").native.version()
    raise AttributeError(f"module 'caulk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
