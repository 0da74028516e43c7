"""The metadata files of a table of two columns, from rows that are encoded once and used often."""

import io
import json
import struct
import uuid
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fastavro
from pyiceberg.manifest import (
    MANIFEST_LIST_FILE_SCHEMAS,
    data_file_with_partition,
    manifest_entry_schema_with_data_file,
)
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import IntegerType, LongType, NestedField
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

from bench.tables.entries import avro_bytes, avro_long

Record = dict[str, Any]

SCHEMA = Schema(NestedField(1, "id", LongType()), NestedField(2, "batch", IntegerType()))
SPEC = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "batch"))
ROWS = 10  # Of each data file: its ids are 0 to 9.
EXISTING, ADDED = 0, 1
FIRST_MS = 1_750_000_000_000
SYNC = bytes(range(16))
BLOCK_BYTES = 64_000  # As Java's.


class Form:
    """Writes Avro files of one schema and header."""

    def __init__(self, schema: Schema, name: str, header: dict[str, str]) -> None:
        avro = AvroSchemaConversion().iceberg_to_avro(schema, schema_name=name)
        self.schema = fastavro.parse_schema(avro)
        header = header | {"format-version": "2", "avro.codec": "deflate"}
        items = (header | {"avro.schema": json.dumps(avro)}).items()
        pairs = b"".join(avro_bytes(text.encode()) for item in items for text in item)
        self.head = b"Obj\x01" + avro_long(len(items)) + pairs + avro_long(0) + SYNC

    def encode(self, record: Record) -> bytes:
        fastavro.schemaless_writer(out := io.BytesIO(), self.schema, record)
        return out.getvalue()

    def write(self, path: Path, rows: Sequence[bytes]) -> int:
        """Gives the file's size."""
        parts, step = [self.head], BLOCK_BYTES // len(rows[0])
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            deflated = zlib.compress(b"".join(block), 1)[2:-4]
            parts += [avro_long(len(block)), avro_bytes(deflated), SYNC]
        return path.write_bytes(b"".join(parts))


def manifest_form(content: str) -> Form:
    file = data_file_with_partition(SPEC.partition_type(SCHEMA), 2)
    header = {
        "schema": SCHEMA.model_dump_json(),
        "partition-spec": json.dumps(SPEC.model_dump()["fields"]),
        "partition-spec-id": "0",
        "content": content,
    }
    return Form(manifest_entry_schema_with_data_file(2, file), "manifest_entry", header)


DATA, DELETES = manifest_form("data"), manifest_form("deletes")
LIST = Form(MANIFEST_LIST_FILE_SCHEMAS[2], "manifest_file", {})


def by_id(values: dict[int, Any]) -> list[Record]:
    return [{"key": key, "value": value} for key, value in values.items()]


def data_file(path: str, batch: int, size: int) -> Record:
    return {
        "content": 0,
        "file_path": path,
        "file_format": "PARQUET",
        "partition": {"batch": batch},
        "record_count": ROWS,
        "file_size_in_bytes": size,
        "value_counts": by_id({1: ROWS, 2: ROWS}),
        "null_value_counts": by_id({1: 0, 2: 0}),
        "lower_bounds": by_id({1: struct.pack("<q", 0), 2: struct.pack("<i", batch)}),
        "upper_bounds": by_id({1: struct.pack("<q", ROWS - 1), 2: struct.pack("<i", batch)}),
    }


def listed(path: Path, size: int, commit: int, added: int, existing: int = 0, **more: int) -> bytes:
    """A list's row. A commit's number is its snapshot's id and its sequence number."""
    return LIST.encode(
        {
            "manifest_path": str(path),
            "manifest_length": size,
            "partition_spec_id": 0,
            "content": 0,
            "sequence_number": commit,
            "min_sequence_number": 1 if existing else commit,
            "added_snapshot_id": commit,
            "added_files_count": added,
            "added_rows_count": added * ROWS,
            "existing_files_count": existing,
            "existing_rows_count": existing * ROWS,
            "deleted_files_count": 0,
            "deleted_rows_count": 0,
            **more,
        }
    )


def snapshot(folder: Path, commit: int, rows: Sequence[bytes], summary: Record) -> Record:
    """Writes its list."""
    path = folder / f"metadata/snap-{commit}.avro"
    LIST.write(path, rows)
    return {
        "snapshot-id": commit,
        **({"parent-snapshot-id": commit - 1} if commit > 1 else {}),
        "sequence-number": commit,
        "timestamp-ms": FIRST_MS + commit,
        "manifest-list": str(path),
        "summary": {key: str(value) for key, value in summary.items()},
        "schema-id": 0,
    }


def write_metadata(path: Path, snapshots: list[Record]) -> None:
    head = snapshots[-1]
    metadata = {
        "format-version": 2,
        "table-uuid": str(uuid.uuid4()),
        "location": str(path.parent.parent),
        "last-sequence-number": head["sequence-number"],
        "last-updated-ms": head["timestamp-ms"],
        "last-column-id": 2,
        "current-schema-id": 0,
        "schemas": [json.loads(SCHEMA.model_dump_json())],
        "default-spec-id": 0,
        "partition-specs": [json.loads(SPEC.model_dump_json())],
        "last-partition-id": 1000,
        "default-sort-order-id": 0,
        "sort-orders": [{"order-id": 0, "fields": []}],
        "current-snapshot-id": head["snapshot-id"],
        "refs": {"main": {"snapshot-id": head["snapshot-id"], "type": "branch"}},
        "snapshots": snapshots,
        "snapshot-log": [{k: s[k] for k in ("snapshot-id", "timestamp-ms")} for s in snapshots],
    }
    path.with_name("version-hint.text").write_text("1")
    path.write_text(json.dumps(metadata))
