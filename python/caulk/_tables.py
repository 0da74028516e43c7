"""check, repair, apply, undo and recover."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from caulk import _flags
from caulk._engines import Engine, open_engine
from caulk._library import native
from caulk.errors import CaulkError, Interrupted, UsageError, of_kind
from caulk.result import Result

if TYPE_CHECKING:
    from pyiceberg.catalog import Catalog
    from pyiceberg.table import Table
    from typing_extensions import Unpack

_FINDINGS_TO_FETCH = 100_000
_Outcome = TypeVar("_Outcome")


class CatalogFlags(TypedDict, total=False):
    catalog: str | Catalog
    uri: str
    warehouse: str
    credential: str
    properties: Mapping[str, Any]
    max_rate: float


class ConnectionFlags(CatalogFlags, total=False):
    branch: str
    map_prefix: Mapping[str, str]
    threads: int


class SelectionFlags(ConnectionFlags, total=False):
    depth: Literal["metadata", "sizes", "footers", "data"]
    no_column_metrics: bool
    restore_from: str | Sequence[str]
    file: str | Sequence[str]
    partition: Mapping[str, Any]
    sample: float
    since: int | str | date | datetime | timedelta
    html: str | os.PathLike[str]
    engine_path: str | os.PathLike[str]


class CheckFlags(SelectionFlags, total=False):
    all_snapshots: bool
    fail_on: Literal["error", "warning"]


class CommitFlags(ConnectionFlags, total=False):
    unsafe_fixes: bool
    detached: bool
    no_rebase: bool
    no_tag: bool
    message: str


class RepairFlags(SelectionFlags, CommitFlags, total=False):
    dry_run: bool
    fix_warnings: bool
    backfill: bool
    adopt: str | os.PathLike[str]
    only: str | Sequence[str]
    save_plan: str | os.PathLike[str]


class ApplyFlags(CommitFlags, total=False):
    expect: str


class UndoFlags(ConnectionFlags, total=False):
    dry_run: bool
    unsafe_fixes: bool
    detached: bool
    no_tag: bool
    message: str


class RecoverFlags(ConnectionFlags, total=False):
    source: str | os.PathLike[str]
    dry_run: bool
    unsafe_fixes: bool


def check(
    table: str | os.PathLike[str] | Table, *, engine: Any = None, **flags: Unpack[CheckFlags]
) -> Result:
    """Compares a table's metadata with its files, and never writes to it.

    `table` is `namespace.table`, a folder, a metadata file or a PyIceberg table. The flags are
    those of `caulk check`, in snake_case. `engine` is a SparkSession or a Dask client to do the
    work, whose tasks keep their findings in block servers, or under a shared `engine_path`. Damage
    is in the result; only a failure to look raises, as a CaulkError.
    """
    return _run("check", table, flags, engine)


def repair(
    table: str | os.PathLike[str] | Table, *, engine: Any = None, **flags: Unpack[RepairFlags]
) -> Result:
    """Checks as `check` does, then commits the fixes as one snapshot unless `dry_run=True`."""
    return _run("repair", table, flags, engine)


def apply(plan: str | os.PathLike[str], **flags: Unpack[ApplyFlags]) -> Result:
    """Commits the plan that `repair(save_plan=...)` kept. `expect` is its digest."""
    return _run("apply", plan, flags)


def undo(
    table: str | os.PathLike[str] | Table,
    snapshot: int | str | None = None,
    **flags: Unpack[UndoFlags],
) -> Result:
    """Commits the inverse of a repair, by default the latest, and keeps later commits."""
    return _run("undo", table, {**flags, "snapshot": snapshot})


def recover(table: str | os.PathLike[str] | Table, **flags: Unpack[RecoverFlags]) -> Result:
    """Points the catalog at the table's right metadata file, or registers the table.

    `source` is `--from`: the table's folder or a metadata file. Without it the catalog goes forward
    to the newest file that descends from its own.
    """
    return _run("recover", table, flags)


def _run(command: str, table: Any, given: Mapping[str, Any], cluster: Any = None) -> Result:
    request = _flags.parse(command, table, given)
    if cluster is None:
        if request.engine_path:
            raise UsageError("engine_path needs an engine")
        report, raised = _call(request.run, None)
        result = Result(report)
    else:
        engine = open_engine(cluster, request.engine_path or None, request.properties)
        with engine.checkpoint:
            report, raised = _call(request.run, engine)
            result = Result(report)
            _keep_findings(result, report, engine)
    if result.committed and _flags.is_pyiceberg_table(table):
        with contextlib.suppress(Exception):  # The commit stands, and must be reported.
            table.refresh()
    if request.html and result.verdict:
        try:
            Path(request.html).write_text(result.to_html(), encoding="utf-8")
        except (OSError, CaulkError) as error:
            result.warnings.append(f"the HTML report was not written: {error}")
    _raise_failure(result, raised)
    return result


def _call(
    work: Callable[[native.Canceller, Engine | None], _Outcome], engine: Engine | None
) -> tuple[_Outcome, BaseException | None]:
    """The outcome, and what Ctrl-C or another signal's handler raised meanwhile.

    Only the main thread hears signals, so the work goes to another. It is always waited for, since
    the caller must learn whether it committed.
    """
    canceller = native.Canceller()
    raised: BaseException | None = None
    with ThreadPoolExecutor(1, "caulk") as pool:
        run = pool.submit(work, canceller, engine)
        try:
            while not run.done():
                try:
                    if raised:
                        canceller.cancel()
                        if engine:
                            engine.cancel()
                    wait([run], timeout=0.1)
                except BaseException as error:
                    raised = raised or error
        finally:
            canceller.cancel()  # A signal can also come between two waits.
    return run.result(), raised


def _keep_findings(result: Result, report: native.Report, engine: Engine) -> None:
    """Few findings move to the driver. Many stay on the cluster, for as long as the result."""
    with contextlib.suppress(CaulkError):  # Reading the findings raises it again.
        if sum(group["count"] for group in result.groups) <= _FINDINGS_TO_FETCH:
            report.fetch_findings()
            return engine.checkpoint.release()
    weakref.finalize(result, engine.checkpoint.abandon)


def _raise_failure(result: Result, raised: BaseException | None) -> None:
    if raised:
        outcome = {True: "after its commit", False: "with nothing committed", None: "in its commit"}
        stop = Interrupted(f"the {result.command} was interrupted {outcome[result.committed]}")
        stop.result = result
        if isinstance(raised, KeyboardInterrupt):
            raise stop
        raise raised from stop
    if result.error:
        error = of_kind(result.error.kind, result.error.message)
        error.result = result
        raise error
