"""Tables whose entries are given field by field, such as very wide ones."""

import json
import random
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from struct import pack
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import (
    MANIFEST_LIST_FILE_SCHEMAS,
    data_file_with_partition,
    manifest_entry_schema_with_data_file,
)
from pyiceberg.types import LongType, NestedField, StructType
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

from bench.tables.data_files import ROOT
from bench.tables.entries import SNAPSHOT_ID
from bench.tables.narrow import Record, by_id
from bench.tables.table import Table

PART_ID = 1  # The partition's column, which is in no file.
SPEC = [{"name": "part", "transform": "identity", "source-id": PART_ID, "field-id": 1000}]


def parquet(columns: dict[int, tuple[str, list[Any]]]) -> bytes:
    """Of names and values by field id. They are stored plainly, so that a copy can replace them."""
    arrays = [pa.array(values) for _, values in columns.values()]
    schema = pa.schema(
        pa.field(name, array.type, metadata={"PARQUET:field_id": str(field_id)})
        for (field_id, (name, _)), array in zip(columns.items(), arrays, strict=True)
    )
    out, rows = pa.BufferOutputStream(), pa.table(arrays, schema=schema)
    pq.write_table(rows, out, compression="none", use_dictionary=False, store_schema=False)
    return bytes(out.getvalue())


def store(path: Path, content: bytes, rows: int, part: int = 0) -> Record:
    """Writes a file unless it is there, and gives the `data_file` record of a data file."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return {
        "content": 0,
        "file_path": str(path),
        "file_format": path.suffix[1:].upper(),
        "partition": {"part": part},
        "record_count": rows,
        "file_size_in_bytes": len(content),
    }


def write_avro(path: Path, form: object, name: str, records: list[Record], **header: str) -> None:
    with path.open("wb") as out:
        avro_schema = AvroSchemaConversion().iceberg_to_avro(form, name)
        fastavro.writer(out, avro_schema, records, "deflate", metadata=header)


@dataclass(frozen=True)
class Forged(Table, ABC):
    """One snapshot, whose entries are what earlier commits of one file each have left."""

    @property
    def folder(self) -> Path:
        return ROOT / "tables" / self.name

    @property
    def format_version(self) -> int:
        return 2

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def column_ids(self) -> range:
        """All are longs."""

    @property
    @abstractmethod
    def fixes(self) -> int:
        """How many a repair makes."""

    @abstractmethod
    def write_files(self) -> list[tuple[int, Record]]:
        """Gives the sequence number and the `data_file` record of each entry."""

    def build(self) -> "Forged":
        if not self.metadata.exists():
            self.metadata.parent.mkdir(parents=True, exist_ok=True)
            self._write_snapshot(self.write_files())
        self.reset()
        return self

    @property
    def _schema(self) -> Record:
        names = {PART_ID: "part"} | {i: f"c{i}" for i in self.column_ids}
        fields = [{"id": i, "name": n, "type": "long", "required": False} for i, n in names.items()]
        return {"type": "struct", "schema-id": 0, "fields": fields}

    def _write_manifest(self, name: str, entries: list[tuple[int, Record]], head: int) -> Record:
        path, deletes = self.folder / f"{name}.avro", entries[0][1]["content"] > 0
        partition = StructType(NestedField(1000, "part", LongType(), required=False))
        schema = manifest_entry_schema_with_data_file(3, data_file_with_partition(partition, 3))
        records = [
            {"status": 0, "snapshot_id": n, "data_file": file}
            | {"sequence_number": n, "file_sequence_number": n}
            for n, file in entries
        ]
        header = {
            "schema": json.dumps(self._schema),
            "partition-spec": json.dumps(SPEC),
            "partition-spec-id": "0",
            "format-version": str(self.format_version),
            "content": "deletes" if deletes else "data",
        }
        write_avro(path, schema, "manifest_entry", records, **header)
        parts = [file["partition"]["part"] for _, file in entries]
        bounds = {"lower_bound": pack("<q", min(parts)), "upper_bound": pack("<q", max(parts))}
        return {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": 0,
            "content": int(deletes),
            "sequence_number": head,
            "min_sequence_number": min(n for n, _ in entries),
            "added_snapshot_id": SNAPSHOT_ID,
            **{f"{s}_{n}_count": 0 for s in ("added", "deleted") for n in ("files", "rows")},
            "existing_files_count": len(entries),
            "existing_rows_count": sum(file["record_count"] for _, file in entries),
            "partitions": [{"contains_null": False, "contains_nan": False, **bounds}],
        }

    def _write_snapshot(self, entries: list[tuple[int, Record]]) -> None:
        head, listed, totals = max(n for n, _ in entries) + 1, [], Counter[str]()
        for word in ("data", "delete"):
            alike = [e for e in entries if (e[1]["content"] == 0) == (word == "data")]
            for start in range(0, len(alike), self.per_manifest):
                some = alike[start : start + self.per_manifest]
                listed.append(self._write_manifest(f"{word}-{start}", some, head))
                totals[f"total-{word}-files"] += len(some)
                if word == "data":
                    listed[-1]["first_row_id"] = totals["total-records"]
                    totals["total-records"] += listed[-1]["existing_rows_count"]
        path = self.metadata.with_name("list.avro")
        write_avro(path, MANIFEST_LIST_FILE_SCHEMAS[self.format_version], "manifest_file", listed)
        snapshot = {
            "snapshot-id": SNAPSHOT_ID,
            "sequence-number": head,
            "timestamp-ms": 1_750_000_000_000,
            "manifest-list": str(path),
            "summary": {"operation": "replace"} | {key: str(n) for key, n in totals.items()},
            "schema-id": 0,
        }
        metadata = {
            "format-version": self.format_version,
            "table-uuid": str(uuid.uuid4()),
            "location": str(self.folder),
            "last-sequence-number": head,
            "last-updated-ms": snapshot["timestamp-ms"],
            "last-column-id": self.column_ids[-1],
            "current-schema-id": 0,
            "schemas": [self._schema],
            "default-spec-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": SPEC}],
            "last-partition-id": 1000,
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": {"write.metadata.metrics.default": "full"},
            "current-snapshot-id": SNAPSHOT_ID,
            "refs": {"main": {"snapshot-id": SNAPSHOT_ID, "type": "branch"}},
            "snapshots": [snapshot],
        }
        if self.format_version == 3:
            snapshot.update({"first-row-id": 0, "added-rows": totals["total-records"]})
            metadata["next-row-id"] = totals["total-records"]
        self.metadata.write_text(json.dumps(metadata))


@dataclass(frozen=True)
class ManyColumns(Forged):
    """It has `count` columns, and in each entry every statistic of each is wrong."""

    data_files: int = 20
    are_absent: bool = False  # The files have only the first.

    @property
    def name(self) -> str:
        return f"columns-{self.count}-{self.data_files}" + "-absent" * self.are_absent

    @property
    def column_ids(self) -> range:
        return range(PART_ID + 1, PART_ID + 1 + self.count)

    @property
    def fixes(self) -> int:
        present = len(self._present)  # Of their four fixes, one mends both bounds.
        return (4 * present + self.count - present) * self.data_files

    @property
    def _present(self) -> range:
        return self.column_ids[:1] if self.are_absent else self.column_ids

    def write_files(self) -> list[tuple[int, Record]]:
        content = parquet({i: (f"c{i}", [10, 20, 30]) for i in self._present})
        wrong = {"column_sizes": 1, "value_counts": 2, "null_value_counts": 1}
        bounds = {"lower_bounds": pack("<q", 11), "upper_bounds": pack("<q", 29)}
        told = {k: by_id(dict.fromkeys(self.column_ids, v)) for k, v in (wrong | bounds).items()}
        return [
            (i + 1, store(self.folder / f"data/{i}.parquet", content, rows=3) | told)
            for i in range(self.data_files)
        ]


@dataclass(frozen=True)
class ScatteredRowIds(Forged):
    """The row ids of `count` entries are in no order, as after a rewrite of the manifests. The
    first entry has those of the second. The files are not there."""

    @property
    def name(self) -> str:
        return f"row-ids-{self.count}"

    @property
    def format_version(self) -> int:
        return 3

    @property
    def column_ids(self) -> range:
        return range(PART_ID + 1, PART_ID + 2)

    @property
    def fixes(self) -> int:
        return 1

    def write_files(self) -> list[tuple[int, Record]]:
        file = store(self.folder / "data/0.parquet", b"-", rows=1)
        ids = random.Random(1).sample(range(self.count), self.count)
        ids[0] = ids[1]
        return [
            (1, file | {"file_path": f"{self.folder}/data/{i}.parquet", "first_row_id": first})
            for i, first in enumerate(ids)
        ]
