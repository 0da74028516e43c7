"""What a check or a repair found and did."""

from __future__ import annotations

import html
import json
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from caulk._arrow import pyarrow
from caulk._library import native

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 16_384


def _findings_schema() -> pa.Schema:
    pa = pyarrow("Result.findings")
    return pa.schema(
        [
            *(
                (name, pa.string())
                for name in ("code", "name", "severity", "fix", "file", "manifest")
            ),
            ("field_id", pa.int32()),
            *(
                (name, pa.string())
                for name in ("column", "recorded", "actual", "message", "advice")
            ),
            ("partition", pa.string()),
            ("snapshot_id", pa.string()),
            ("rows_at_stake", pa.int64()),
            ("planned", pa.bool_()),
            ("source", pa.string()),
            (
                "origin",
                pa.struct(
                    [
                        ("snapshot_id", pa.string()),
                        ("timestamp_ms", pa.int64()),
                        *(
                            (name, pa.string())
                            for name in ("operation", "engine", "version", "job_id")
                        ),
                        ("writer", pa.string()),
                        ("blamed", pa.bool_()),
                    ]
                ),
            ),
            ("witness", pa.string()),
            ("status", pa.string()),
        ]
    )


def __getattr__(name: str) -> object:
    if name == "FINDINGS_SCHEMA":
        return _findings_schema()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class Fields(dict[str, Any]):
    """A JSON object whose fields are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Result:
    """The fields of `--output json`, as attributes or by key. Snapshot ids are strings."""

    version: int
    command: Literal["check", "repair", "apply", "undo", "recover", "audit"]
    table: str | None
    catalog: str | None
    branch: str | None
    format_version: int | None
    snapshot_id: str | None
    depth: str
    fail_on: Literal["error", "warning"]
    verdict: Literal["sound", "incomplete", "damaged"] | None
    complete: bool
    rests_on: list[str]
    counts: Fields
    groups: list[Fields]
    writers: list[Fields]
    snapshots: list[Fields]
    dry_run: bool
    plan: Fields
    repaired_manifests: list[str]
    committed: bool | None
    new_snapshot_id: str | None
    metadata_location: str | None
    detached: bool
    errors_remaining: int
    not_checked: list[str]
    warnings: list[str]
    traffic: Fields
    elapsed_seconds: float
    exit_status: int
    error: Fields | None = None
    resolved: list[Fields]  # These two come from an audit alone.
    coverage: Fields

    def __init__(self, report: native.Report) -> None:
        self._report = report
        self._time_ms = time.time_ns() // 1_000_000
        fields = json.loads(report.render("summary"), object_hook=Fields)
        del fields["findings"]
        vars(self).update(fields)

    @cached_property
    def findings(self) -> pa.Table:
        """One row for each finding. They stay in their sealed checkpoint until this is read."""
        pa, schema = pyarrow("Result.findings"), _findings_schema()
        batches: list[Any] = []
        rows: list[tuple[Any, ...]] = []

        def flush() -> None:
            if rows:
                batches.append(pa.record_batch(list(zip(*rows, strict=True)), schema))
                rows.clear()

        def add(row: tuple[Any, ...]) -> None:
            rows.append(row)
            if len(rows) == _BATCH_ROWS:
                flush()

        self._report.visit_findings(add)
        flush()
        return pa.Table.from_batches(batches, schema)

    def to_json(self) -> str:
        """What `--output json` prints."""
        return self._report.render("json")

    def to_html(self) -> str:
        """The page that `--html` writes."""
        return self._report.render("html", self._time_ms)

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self, name)
        except AttributeError:
            raise KeyError(name) from None

    def __repr__(self) -> str:
        return self._report.render("text").rstrip()

    def _repr_html_(self) -> str:
        return _framed(self.to_html())


def _framed(page: str) -> str:
    """A frame keeps the page's styles and the notebook's apart."""
    return (
        f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:36em;border:0"></iframe>'
    )
