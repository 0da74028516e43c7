"""Checkpoints that caulk itself stores, for Spark 4, classic and Connect."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession, types
from pyspark.sql.pandas.types import to_arrow_type

from caulk import _spark_source, _tasks
from caulk._driver import Checkpoint, CheckpointInfo, Compression, Storage
from caulk._spark_hosts import (
    driver_host,
    enlist_hosts,
    executor_host,
    has_stopped,
    is_connect,
    why_hosts_go,
)
from caulk.errors import UnsupportedError, UsageError


@dataclass(frozen=True)
class _Sealed:
    checkpoint: Checkpoint
    source: str  # The name of its data source.
    schema: types.StructType


def checkpoint(
    df: DataFrame,
    *,
    storage: Storage = "disk",
    copies: int = 1,
    compression: Compression = "lz4",
    encrypt: bool = False,
    path: str | os.PathLike[str] | None = None,
    verify: bool = True,
    properties: Mapping[str, Any] | None = None,
) -> DataFrame:
    """Computes `df` now, and returns its rows with their lineage cut. All reads of them agree.

    The rows are kept by a block server on each executor's host, in `storage` and with `copies`
    hosts for each partition, or else under the shared `path`, which `properties` help to reach.
    They stay until `release`, or until the session or this process ends. `verify=False` turns the
    seal off.
    """
    spark, schema = df.sparkSession, _with_nullable_voids(df.schema)
    _refuse_what_cannot_return(df)
    with Checkpoint(
        lambda: driver_host(spark),
        storage=storage,
        copies=copies,
        compression=compression,
        encrypt=encrypt,
        path=path,
        verify=verify,
        properties=properties,
    ) as made:
        ticket = made.ticket
        if path is None and (reason := why_hosts_go(spark)):
            made.warn(f"under {reason}, block servers can go with their executors: pass path=")
        if copies > 1:
            enlist_hosts(spark, ticket)
        numbered = df.toDF(*_numbered(schema, schema.names).names)
        stored = numbered.mapInArrow(functools.partial(_store, ticket), "receipt binary").collect()
        receipts = made.seal(bytes(row.receipt) for row in stored)
        source = _spark_source.register(spark, ticket, receipts)
        made.release_when(functools.partial(has_stopped, spark))
        return _load(spark, _Sealed(made, source, schema), schema.names)


def select(df: DataFrame, *columns: str) -> DataFrame:
    """A checkpoint's `columns`, of which no other crosses into the JVM.

    This is for Spark Connect. On classic Spark, any query reads only the columns that it needs.
    """
    sealed = _sealed(df)
    if not columns or len(set(columns)) < len(columns):
        raise UsageError("name one column or more, each once")
    for name in columns:
        if name not in sealed.schema.names:
            raise UsageError(f"the checkpoint has no column {name!r}")
    return _load(df.sparkSession, sealed, columns)


def info(df: DataFrame) -> CheckpointInfo:
    """What the checkpoint holds, and which partitions diverged."""
    return _sealed(df).checkpoint.info()


def release(df: DataFrame) -> None:
    """Frees the checkpoint. Reading it, or anything derived from it, fails from then on."""
    _sealed(df).checkpoint.release()


def _sealed(df: DataFrame) -> _Sealed:
    if sealed := getattr(df, "__dict__", {}).get("_caulk"):
        return sealed
    raise UsageError("pass the very DataFrame that caulk.spark.checkpoint returned")


def _refuse_what_cannot_return(df: DataFrame) -> None:
    if df.isStreaming:
        raise UnsupportedError("cannot checkpoint a stream: do so within foreachBatch")
    if not df.columns:
        raise UnsupportedError("cannot checkpoint a DataFrame without columns")
    _refuse_type("", df.schema)


def _refuse_type(column: str, kind: types.DataType) -> None:
    if isinstance(kind, types.StructType):
        prefix = f"{column}." if column else ""
        for name, count in Counter(kind.names).items():
            if count > 1:
                raise UnsupportedError(f"cannot checkpoint duplicate column {prefix + name!r}")
        for field in kind:
            _refuse_type(prefix + field.name, field.dataType)
    elif isinstance(kind, types.ArrayType):
        _refuse_type(column, kind.elementType)
    elif isinstance(kind, types.MapType):
        if isinstance(kind.keyType, types.NullType):
            raise UnsupportedError(
                f"cannot checkpoint column {column!r}: Arrow has no {kind.simpleString()}, "
                "so cast it to a map with keys of some type"
            )
        _refuse_type(column, kind.keyType)
        _refuse_type(column, kind.valueType)
    else:
        try:
            to_arrow_type(kind)
        except TypeError:
            raise UnsupportedError(
                f"cannot checkpoint column {column!r}: its type, {kind.simpleString()}, "
                "does not survive Spark's conversion to Arrow and back"
            ) from None


def _with_nullable_voids(kind: types.DataType) -> Any:
    """Arrow has no void that cannot be null, which is what Spark makes the elements of array()."""

    def is_void(inner: types.DataType) -> bool:
        return isinstance(inner, types.NullType)

    if isinstance(kind, types.StructType):
        struct = types.StructType()
        for field in kind:
            nullable = field.nullable or is_void(field.dataType)
            struct.add(field.name, _with_nullable_voids(field.dataType), nullable, field.metadata)
        return struct
    if isinstance(kind, types.ArrayType):
        nullable = kind.containsNull or is_void(kind.elementType)
        return types.ArrayType(_with_nullable_voids(kind.elementType), nullable)
    if isinstance(kind, types.MapType):
        key, value = _with_nullable_voids(kind.keyType), _with_nullable_voids(kind.valueType)
        return types.MapType(key, value, kind.valueContainsNull or is_void(value))
    return kind


def _store(ticket: _tasks.Ticket, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    partition = TaskContext.get().partitionId()
    receipt = _tasks.store(ticket, executor_host(ticket), partition, batches)
    yield pa.record_batch({"receipt": [receipt]})


def _numbered(schema: types.StructType, columns: Sequence[str]) -> types.StructType:
    """Spark's Arrow path stumbles over some names, such as those with dots."""
    numbers = {name: number for number, name in enumerate(schema.names)}
    numbered = types.StructType()
    for name in columns:
        field = schema[numbers[name]]
        numbered.add(f"c{numbers[name]}", field.dataType, field.nullable, field.metadata)
    return numbered


def _load(spark: SparkSession, sealed: _Sealed, columns: Sequence[str]) -> DataFrame:
    load = _spark_source.load if is_connect(spark) else _spark_source.load_pruning
    df = load(spark, sealed.source, _numbered(sealed.schema, columns)).toDF(*columns)
    vars(df)["_caulk"] = sealed
    return df
