"""audit, accept and list_tables."""

from __future__ import annotations

import contextlib
import json
import os
import uuid
import warnings
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from caulk import _flags
from caulk._engines import open_engine
from caulk._library import native
from caulk._tables import CatalogFlags, ConnectionFlags, _call
from caulk.errors import CaulkWarning, Interrupted, UsageError, of_kind
from caulk.result import Fields, Result, _framed

if TYPE_CHECKING:
    from pyiceberg.table import Table
    from typing_extensions import Unpack

Pattern = str | os.PathLike[str]


class AuditFlags(ConnectionFlags, total=False):
    exclude: str | Sequence[str]
    depth: Literal["metadata", "sizes", "footers", "data"]
    since: str | date | datetime | timedelta
    fail_on: Literal["error", "warning"]
    restore_from: str | Sequence[str]
    refresh: str | timedelta
    max_requests: int
    max_bytes: int | str
    max_time: str | timedelta
    estimate: bool
    html: str | os.PathLike[str]
    metrics: str | os.PathLike[str]
    engine_path: str | os.PathLike[str]


class AcceptFlags(CatalogFlags, total=False):
    branch: str
    file: str | Sequence[str]
    until: str | date | datetime | timedelta


class ListFlags(CatalogFlags, total=False):
    exclude: str | Sequence[str]


class Audit:
    """The totals of `caulk audit --output json`, as attributes or by key, and `tables`."""

    version: int
    command: Literal["audit"]
    catalog: str | None
    timestamp_ms: int
    verdict: Literal["sound", "incomplete", "damaged"] | None
    complete: bool
    rests_on: list[str]
    counts: Fields
    writers: list[Fields]
    budget_ran_out: bool
    spent: Fields
    estimate: Fields | None
    warnings: list[str]
    failures: list[Fields]
    traffic: Fields
    elapsed_seconds: float
    exit_status: int
    error: Fields | None = None

    def __init__(self, report: native.AuditReport) -> None:
        self._report = report
        vars(self).update(json.loads(report.render("totals"), object_hook=Fields))
        self.tables = [Result(table) for table in report.tables()]

    def to_json(self) -> str:
        """What `--output json` prints."""
        return self._report.render("json")

    def to_html(self) -> str:
        """The page that `--html` writes."""
        return self._report.render("html")

    def to_metrics(self) -> str:
        """What `--metrics` writes."""
        return self._report.render("metrics")

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __repr__(self) -> str:
        return self._report.render("text").rstrip()

    def _repr_html_(self) -> str:
        return _framed(self.to_html())


def audit(
    *patterns: Pattern | Iterable[Pattern],
    state: str | os.PathLike[str],
    engine: Any = None,
    **flags: Unpack[AuditFlags],
) -> Audit:
    """Checks many tables, by default the whole catalog, at the cost of what has changed.

    `engine` is a SparkSession or a Dask client to spread the tables over. Its workers must reach
    the catalog and `state`. Damage, and a table that fails, are in the result: see `exit_status`.
    Only a run that cannot start raises.
    """
    request = _flags.parse("audit", None, {**flags, "state": state, "pattern": _flat(patterns)})
    if flags.get("estimate") and (request.html or request.metrics):
        raise UsageError("estimate writes no page and no metrics")
    if engine is None and request.engine_path:
        raise UsageError("engine_path needs an engine")
    with contextlib.ExitStack() as stack:
        if engine is not None:
            engine = open_engine(engine, request.engine_path or None, request.properties)
            stack.enter_context(engine.checkpoint)
            stack.callback(engine.checkpoint.release)
        report, raised = _call(partial(native.audit, request), engine)
    result = Audit(report)
    for path, render in ((request.html, result.to_html), (request.metrics, result.to_metrics)):
        try:
            if path:
                _replace(Path(path), render())
        except OSError as error:
            result.warnings.append(f"{path} was not written: {error.strerror}")
            result.exit_status = result.exit_status or 3
    _raise(raised, "audit")
    if result.error:
        raise of_kind(result.error.kind, result.error.message)
    return result


def accept(
    table: str | os.PathLike[str] | Table,
    finding: str | Sequence[str],
    *,
    state: str | os.PathLike[str],
    reason: str,
    **flags: Unpack[AcceptFlags],
) -> Fields:
    """Keeps the findings of this name or code that the state holds now from failing audits."""
    given = {**flags, "finding": finding, "state": state, "reason": reason}
    return Fields(json.loads(native.accept(_flags.parse("accept", table, given))))


def list_tables(*patterns: Pattern | Iterable[Pattern], **flags: Unpack[ListFlags]) -> list[str]:
    """The names of the tables that match. A namespace that cannot be listed gives a warning."""
    request = _flags.parse("list", None, {**flags, "pattern": _flat(patterns)})
    (names, failures), raised = _call(lambda stop, _: native.list_tables(request, stop), None)
    _raise(raised, "listing")
    for kind, message in failures:
        if kind == UsageError.kind:
            raise UsageError(message)
        warnings.warn(message, CaulkWarning, stacklevel=2)
    return names


def _replace(path: Path, text: str) -> None:
    """In one step, since a program may read it at any time. Links and devices are written to."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_text(text, encoding="utf-8")
        return
    draft = path.with_name(f".caulk-{uuid.uuid4()}.tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _flat(patterns: tuple[Pattern | Iterable[Pattern], ...]) -> list[Pattern] | None:
    """None without arguments. An empty list stays one, and is refused: it is not everything."""
    flat: list[Pattern] = []
    for each in patterns:
        flat.extend([each] if isinstance(each, str | os.PathLike) else each)
    return flat if patterns else None


def _raise(raised: BaseException | None, work: str) -> None:
    if isinstance(raised, KeyboardInterrupt):
        raise Interrupted(f"the {work} was interrupted")
    if raised:
        raise raised
