"""Turns Python's arguments into text for the library's table of options, which judges it."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, timedelta, timezone
from typing import Any

from caulk._library import native
from caulk.errors import UsageError

_CATALOG_TYPES = {
    "GlueCatalog": "glue",
    "HiveCatalog": "hive",
    "RestCatalog": "rest",
    "SqlCatalog": "sql",
}


def _text(value: Any) -> str:
    text = os.fspath(value)
    if not isinstance(text, str) or not text or "\0" in text:
        raise ValueError
    text.encode()
    return text


def _scalar(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _texts(value: Any) -> list[str]:
    return [_text(v) for v in ([value] if isinstance(value, str | os.PathLike) else value)]


def _pairs(value: Any) -> list[tuple[str, str]]:
    pairs: Iterable[Any] = (
        value.items() if isinstance(value, Mapping) else (t.split("=", 1) for t in _texts(value))
    )
    return [(_text(key), "null" if item is None else _scalar(item)) for key, item in pairs]


def properties(value: Any) -> dict[str, str]:
    """PyIceberg's settings, with nested ones such as `ssl` under dotted keys."""
    if not isinstance(value, Mapping):
        return dict(_pairs(value))
    flat = {}
    for key, item in value.items():
        if isinstance(item, Mapping):
            flat.update({f"{key}.{inner}": text for inner, text in properties(item).items()})
        elif item is not None:
            flat[_text(key)] = _scalar(item)
    return flat


def _switch(value: Any) -> list[tuple[None, str]]:
    # unsafe_fixes="no" must not mean yes.
    if not isinstance(value, bool):
        raise ValueError
    return []


def _number(value: Any) -> str:
    # The library takes only finite numbers, and an infinite rate is as good as the greatest.
    return repr(min(float(str(value)), sys.float_info.max))


def _time(value: Any) -> str:
    if isinstance(value, timedelta):
        return f"{value // timedelta(milliseconds=1)}ms"
    if isinstance(value, datetime):  # One without a zone is local, as everywhere in Python.
        return value.astimezone(timezone.utc).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    return _text(value) if isinstance(value, str) else str(int(str(value)))


# For each shape of value: its conversion to keys and texts, and Python's own words for it.
_SHAPES: dict[str, tuple[Callable[[Any], Iterable[tuple[str | None, str]]], str | None]] = {
    "switch": (_switch, "True or False"),
    "text": (lambda value: [(None, _text(value))], None),
    "integer": (lambda value: [(None, str(int(str(value))))], None),
    "number": (lambda value: [(None, _number(value))], None),
    "time": (lambda value: [(None, _time(value))], None),
    "texts": (lambda value: [(None, text) for text in _texts(value)], None),
    "pairs": (_pairs, "a mapping, or 'KEY=VALUE'"),
    "settings": (lambda value: properties(value).items(), "a mapping, or 'KEY=VALUE'"),
}


def _convert(name: str, value: Any, shape: str, wanted: str) -> list[tuple[str | None, str]]:
    convert, own_words = _SHAPES[shape]
    try:
        return list(convert(value))
    except (TypeError, ValueError):
        raise UsageError(f"{name} takes {own_words or wanted}") from None


def settings_of(catalog: Any) -> dict[str, str]:
    settings = properties(catalog.properties)
    for kind in type(catalog).__mro__:
        if kind.__name__ in _CATALOG_TYPES:
            settings["type"] = _CATALOG_TYPES[kind.__name__]
            settings.pop("py-catalog-impl", None)
    return settings


def is_pyiceberg_table(table: Any) -> bool:
    return hasattr(table, "metadata_location") and hasattr(table, "catalog")


def parse(command: str, table: Any, given: Mapping[str, Any]) -> native.Request:
    """The run that the arguments ask for. No message repeats a value that may be a secret."""
    options = {keyword: (shape, wanted) for keyword, shape, wanted in native.options_of(command)}
    if unknown := sorted(given.keys() - options.keys()):
        near = difflib.get_close_matches(unknown[0], options, n=1, cutoff=0.75)
        hint = f". Did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"{command}() got an unexpected keyword argument {unknown[0]!r}{hint}")
    given = {name: value for name, value in given.items() if value is not None}
    inherited: dict[str, str] = {}
    if is_pyiceberg_table(table):
        if type(table.catalog).__name__ == "NoopCatalog":
            table, inherited = table.metadata_location, properties(table.io.properties)
        else:
            table, given = ".".join(table.name()), {"catalog": table.catalog, **given}
    if hasattr(catalog := given.get("catalog", ""), "load_table"):
        inherited, given = settings_of(catalog), {**given, "catalog": catalog.name}

    flags = {name: _convert(name, value, *options[name]) for name, value in given.items()}
    if given.get("yes") is False:
        raise UsageError("Python never asks before it commits: to write nothing, pass dry_run=True")
    for name, value in given.items():
        if value is False:  # Only a switch gets this far with it.
            del flags[name]
    flags["property"] = [*inherited.items(), *flags.get("property", [])]
    if command in ("audit", "list"):
        return native.Request.parse(command, "", flags)
    [(_, target)] = _convert("table", table, "text", "a name, a path or a PyIceberg table")
    return native.Request.parse(command, target, flags)
