"""compare."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from caulk import _flags
from caulk._library import native
from caulk._tables import _call
from caulk.errors import Interrupted, of_kind
from caulk.result import Fields

if TYPE_CHECKING:
    from pyiceberg.catalog import Catalog
    from pyiceberg.table import Table
    from typing_extensions import Unpack


class CompareFlags(TypedDict, total=False):
    depth: Literal["metadata", "sizes", "footers", "data"]
    catalog: str | Catalog
    uri: str
    warehouse: str
    credential: str
    properties: Mapping[str, Any]
    map_prefix: Mapping[str, str]
    max_rate: float
    threads: int
    copy_catalog: str | Catalog
    copy_uri: str
    copy_properties: Mapping[str, Any]
    copy_map_prefix: Mapping[str, str]


class Comparison:
    """The fields of `caulk compare --output json`, as attributes or by key."""

    version: int
    command: Literal["compare"]
    table: str
    copy: str
    metadata_location: str | None
    copy_metadata_location: str | None
    depth: str
    verdict: Literal["same", "different", "incomplete"]
    complete: bool
    counts: Fields
    commits_lacking: list[Fields]
    commits_extra: list[Fields]
    metadata: list[str]
    files: list[Fields]
    not_checked: list[str]
    warnings: list[str]
    traffic: Fields
    elapsed_seconds: float
    exit_status: int

    def __init__(self, report: native.Report) -> None:
        self._report = report
        vars(self).update(json.loads(self.to_json(), object_hook=Fields))

    def to_json(self) -> str:
        """What `--output json` prints."""
        return self._report.render("json")

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __repr__(self) -> str:
        return self._report.render("text").rstrip()


def compare(
    table: str | os.PathLike[str] | Table,
    copy: str | os.PathLike[str] | Table,
    **flags: Unpack[CompareFlags],
) -> Comparison:
    """Says how a copy differs from its table, and never writes to either.

    Each is named as for `check`. A difference is in the result; only a failure to look raises.
    """
    report, raised = _call(_flags.parse("compare", table, _with_copy(copy, flags)).run, None)
    if isinstance(raised, KeyboardInterrupt):
        raise Interrupted("the comparison was interrupted")
    if raised:
        raise raised
    comparison = Comparison(report)
    if error := vars(comparison).get("error"):
        raise of_kind(error.kind, error.message)
    return comparison


def _with_copy(copy: Any, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags, with the settings that a PyIceberg table or catalog brings for the copy."""
    given, inherited = dict(flags), {}
    if _flags.is_pyiceberg_table(copy):
        if type(copy.catalog).__name__ == "NoopCatalog":
            copy, inherited = copy.metadata_location, _flags.properties(copy.io.properties)
        else:
            copy, given = ".".join(copy.name()), {"copy_catalog": copy.catalog, **given}
    if hasattr(catalog := given.get("copy_catalog", ""), "load_table"):
        inherited, given["copy_catalog"] = _flags.settings_of(catalog), catalog.name
    if inherited:
        given["copy_property"] = inherited | _flags.properties(given.get("copy_property") or {})
    return {**given, "copy": copy}
