"""Writes a small table in any format version without a JVM, and commits whatever it is given: the
same files again, delete files, or entries that are wrong.

    table = Writer(lake)
    first = table.data(range(10))
    table.commit(first)
    table.commit(table.position_deletes(first, [0]))

Each record of a manifest or list is an Avro block of its own, so that they can be cut.
"""

import json
import math
import random
import time
import uuid
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq

from harness.avro import AvroFile, first_blocks
from harness.forge import (
    ADDED,
    DATA,
    DELETED,
    EQUALITY_DELETES,
    EXISTING,
    POSITION_DELETES,
    bound,
    local_path,
    set_stat,
)
from harness.manifest_schemas import list_schema, manifest_schema
from harness.oracle import FILE_PATH_ID
from harness.puffin import puffin_file, vector_blob

TABLE = "db.t"
ID, PART, NOTE, SCORE = 1, 2, 3, 4
POSITION_ID = FILE_PATH_ID - 1
COLUMNS = {
    ID: ("id", "long"),
    PART: ("part", "long"),
    NOTE: ("note", "string"),
    SCORE: ("score", "double"),
}
DELETE_COLUMNS = {FILE_PATH_ID: ("file_path", "string"), POSITION_ID: ("pos", "long")}
ARROW_TYPES = {"long": pa.int64(), "string": pa.string(), "double": pa.float64()}
SCHEMA = {
    "type": "struct",
    "schema-id": 0,
    "fields": [
        {"id": field_id, "name": name, "type": kind, "required": False}
        for field_id, (name, kind) in COLUMNS.items()
    ],
}
BY_PART = {"name": "part", "transform": "identity", "source-id": PART, "field-id": 1000}
ROW_TOTALS = ("records", "position-deletes", "equality-deletes")
TOTALS = (*ROW_TOTALS, "data-files", "delete-files", "files-size")


def _amounts(files):
    amounts = Counter()
    for file in files:
        content = file.get("content", DATA)
        amounts[ROW_TOTALS[content]] += file["record_count"]
        amounts["delete-files" if content else "data-files"] += 1
        amounts["files-size"] += file.get("content_size_in_bytes") or file["file_size_in_bytes"]
    return amounts


def _summary(parent, added, removed):
    """Totals are carried forward by differences, as engines do."""
    deletes = any(file["content"] != DATA for file in added)
    data = any(file["content"] == DATA for file in added)
    operation = "delete" if not data else "overwrite" if deletes or removed else "append"
    summary, gained, lost = {"operation": operation}, _amounts(added), _amounts(removed)
    for name in TOTALS:
        before = int(parent["summary"][f"total-{name}"]) if parent else 0
        summary[f"total-{name}"] = str(before + gained[name] - lost[name])
        if gained[name]:
            summary[f"added-{name}"] = str(gained[name])
        if lost[name]:
            word = "deleted" if name in ("records", "data-files") else "removed"
            summary[f"{word}-{name}"] = str(lost[name])
    return summary


class Writer:
    """A table of `id`, `part`, `note` and `score`, by default partitioned by `part`. Each commit
    builds on whatever the catalog then points at. Files are `data_file` records."""

    def __init__(self, lake, version=2, name=TABLE, folder=None, partitioned=True):
        self.lake, self.version, self.name = lake, version, name
        self.folder = folder or lake.warehouse.joinpath(*name.split("."))
        self.spec = [BY_PART] if partitioned else []
        for child in ("data", "metadata"):
            (self.folder / child).mkdir(parents=True, exist_ok=True)
        metadata = {
            "format-version": version,
            "table-uuid": str(uuid.uuid4()),
            "location": str(self.folder),
            "last-updated-ms": int(time.time() * 1000),
            "last-column-id": SCORE,
            "current-schema-id": 0,
            "schemas": [SCHEMA],
            "default-spec-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": self.spec}],
            "last-partition-id": 999 + len(self.spec),
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": {},
            "refs": {},
            "snapshots": [],
            "snapshot-log": [],
            "metadata-log": [],
        }
        if version == 1:
            metadata.update({"schema": SCHEMA, "partition-spec": self.spec})
        else:
            metadata["last-sequence-number"] = 0
        if version == 3:
            metadata["next-row-id"] = 0
        lake.point(name, self._write_metadata(metadata))

    @property
    def forge(self):
        return self.lake.forge(self.name)

    def ids(self, where="true"):
        """As PyIceberg reads them."""
        return self.lake.column(self.name, where=where)

    def data(self, ids, part=0, note="first", path=None):
        ids = list(ids)
        scores = [math.nan if i % 10 == 9 else i / 2 for i in ids]
        notes = [None if i % 10 == 8 else note for i in ids]
        columns = {ID: ids, PART: [part] * len(ids), NOTE: notes, SCORE: scores}
        return self._parquet(DATA, columns, part, path)

    def position_deletes(self, target, positions, part=None, bounds=True):
        """Without `bounds` on the path, as Java writes for several targets, it applies by its
        partition, which is the target's unless `part` is given."""
        columns = {FILE_PATH_ID: [target["file_path"]] * len(positions), POSITION_ID: positions}
        part = target["partition"].get("part") if part is None else part
        file = self._parquet(POSITION_DELETES, columns, part)
        return file if bounds else file | {"lower_bounds": None, "upper_bounds": None}

    def equality_deletes(self, ids, part=0):
        return self._parquet(EQUALITY_DELETES, {ID: list(ids)}, part) | {"equality_ids": [ID]}

    def vector(self, target, positions):
        path = self.folder / f"data/{uuid.uuid4()}.puffin"
        path.write_bytes(puffin_file(target["file_path"], positions))
        return {
            **self._describe(POSITION_DELETES, path, len(positions), None),
            "partition": target["partition"],
            "file_format": "PUFFIN",
            "referenced_data_file": target["file_path"],
            "content_offset": 4,
            "content_size_in_bytes": len(vector_blob(positions)),
        }

    def deletes(self, target, positions):
        """Position deletes in the form that the format version wants."""
        return (self.vector if self.version == 3 else self.position_deletes)(target, positions)

    def fill(self, commits):
        """Each commit appends a file of the next ten ids, to the next partition."""
        files = [self.data(range(10 * i, 10 * i + 10), part=i) for i in range(commits)]
        for file in files:
            self.commit(file)
        return files

    def commit(self, *added, remove=(), merge=False):
        """Adds files, and marks those in `remove` DELETED. `merge` carries every other entry into
        new manifests. Returns the snapshot's id."""
        forge = self.forge
        metadata, parent = forge.metadata, forge.snapshot()
        snapshot = {
            "snapshot-id": random.getrandbits(62),
            "timestamp-ms": max(int(time.time() * 1000), metadata["last-updated-ms"] + 1),
            "summary": _summary(parent, added, remove),
            "schema-id": 0,
        }
        if not added and not remove:
            snapshot["summary"]["operation"] = "replace"
        if parent:
            snapshot["parent-snapshot-id"] = parent["snapshot-id"]
        if self.version > 1:
            metadata["last-sequence-number"] += 1
            snapshot["sequence-number"] = metadata["last-sequence-number"]

        own = {"snapshot_id": snapshot["snapshot-id"]}
        gone = {file["file_path"] for file in remove}
        live = forge.entries() if merge or remove else []
        replaced = {e["manifest"] for e in live if merge or e["data_file"]["file_path"] in gone}
        carried = [
            entry | {"status": DELETED, **own}
            if entry["data_file"]["file_path"] in gone
            else entry | {"status": EXISTING}
            for entry in live
            if entry["manifest"] in replaced
        ]
        listed = []
        for entries in ([{"status": ADDED, "data_file": f, **own} for f in added], carried):
            for deletes in (False, True):
                alike = [e for e in entries if bool(e["data_file"].get("content")) == deletes]
                listed += [self._write_manifest(snapshot, alike, deletes)] if alike else []
        listed += [r for r in forge.manifests() if r["manifest_path"] not in replaced]
        if self.version == 3:
            self._assign_row_ids(metadata, snapshot, listed)
        self._write_list(snapshot, listed)
        self._advance(metadata, snapshot)
        return snapshot["snapshot-id"]

    def cut(self, location, records):
        """Leaves only the first records of a manifest or list that this wrote."""
        self.forge.write(location, first_blocks(self.forge.read(location), records))

    def _describe(self, content, path, rows, part):
        return {
            "content": content,
            "file_path": str(path),
            "file_format": "PARQUET",
            "partition": {"part": part} if self.spec else {},
            "record_count": rows,
            "file_size_in_bytes": path.stat().st_size,
            "block_size_in_bytes": 1 << 26,
        }

    def _parquet(self, content, columns, part, path=None):
        path = local_path(path or self.folder / f"data/{uuid.uuid4()}.parquet")
        fields = []
        for field_id in columns:
            name, kind = (COLUMNS | DELETE_COLUMNS)[field_id]
            tag = {"PARQUET:field_id": str(field_id)}
            fields.append(pa.field(name, ARROW_TYPES[kind], field_id in COLUMNS, tag))
        rows = pa.table(list(columns.values()), schema=pa.schema(fields))
        pq.write_table(rows, path, store_schema=False)
        file = self._describe(content, path, len(rows), part) | {"split_offsets": [4]}
        chunks = pq.read_metadata(path).row_group(0)
        for index, (field_id, values) in enumerate(columns.items()):
            known = [value for value in values if value is not None and value == value]
            set_stat(file, "column_sizes", field_id, chunks.column(index).total_compressed_size)
            set_stat(file, "value_counts", field_id, len(values))
            set_stat(file, "null_value_counts", field_id, values.count(None))
            if field_id == SCORE:
                set_stat(file, "nan_value_counts", field_id, len(values) - len(known))
            if known:
                set_stat(file, "lower_bounds", field_id, bound(min(known)))
                set_stat(file, "upper_bounds", field_id, bound(max(known)))
        return file

    def _write_avro(self, name, schema, header, records):
        header = {**header, "format-version": self.version}
        container = AvroFile(schema, {k: str(v).encode() for k, v in header.items()}, records)
        path = self.folder / "metadata" / name
        path.write_bytes(container.serialize(block_records=1))
        return path

    def _write_manifest(self, snapshot, entries, deletes):
        header = {
            "schema": json.dumps(SCHEMA),
            "partition-spec": json.dumps(self.spec),
            "partition-spec-id": 0,
            "content": "deletes" if deletes else "data",
        }
        schema = manifest_schema(self.version, self.spec)
        path = self._write_avro(f"{uuid.uuid4()}-m0.avro", schema, header, entries)
        sequence_number = snapshot.get("sequence-number", 0)
        live = [
            e.get("sequence_number", sequence_number) for e in entries if e["status"] != DELETED
        ]
        listed = {
            "manifest_path": str(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": 0,
            "content": int(deletes),
            "sequence_number": sequence_number,
            "min_sequence_number": min(live, default=sequence_number),
            "added_snapshot_id": snapshot["snapshot-id"],
            "partitions": [],
        }
        for status, word in ((ADDED, "added"), (EXISTING, "existing"), (DELETED, "deleted")):
            rows = [e["data_file"]["record_count"] for e in entries if e["status"] == status]
            listed.update({f"{word}_files_count": len(rows), f"{word}_rows_count": sum(rows)})
        if self.spec:
            parts = [entry["data_file"]["partition"]["part"] for entry in entries]
            bounds = {"lower_bound": bound(min(parts)), "upper_bound": bound(max(parts))}
            listed["partitions"] = [{"contains_null": False, "contains_nan": False, **bounds}]
        return listed

    @staticmethod
    def _assign_row_ids(metadata, snapshot, listed):
        snapshot["first-row-id"] = metadata["next-row-id"]
        for record in listed:
            if record["content"] == DATA and record.get("first_row_id") is None:
                record["first_row_id"] = metadata["next-row-id"]
                metadata["next-row-id"] += (
                    record["added_rows_count"] + record["existing_rows_count"]
                )
        snapshot["added-rows"] = metadata["next-row-id"] - snapshot["first-row-id"]

    def _write_list(self, snapshot, listed):
        keys = ("snapshot-id", "parent-snapshot-id", "sequence-number", "first-row-id")
        header = {key: snapshot[key] for key in keys if key in snapshot}
        name = f"snap-{snapshot['snapshot-id']}-1-{uuid.uuid4()}.avro"
        path = self._write_avro(name, list_schema(self.version), header, listed)
        snapshot["manifest-list"] = str(path)

    def _write_metadata(self, metadata):
        name = f"{len(metadata['metadata-log']):05}-{uuid.uuid4()}.metadata.json"
        path = self.folder / "metadata" / name
        path.write_text(json.dumps(metadata))
        return str(path)

    def _advance(self, metadata, snapshot):
        previous = self.lake.metadata_location(self.name)
        head, now = snapshot["snapshot-id"], snapshot["timestamp-ms"]
        metadata["metadata-log"].append(
            {"metadata-file": previous, "timestamp-ms": metadata["last-updated-ms"]}
        )
        metadata["snapshots"].append(snapshot)
        metadata["snapshot-log"].append({"snapshot-id": head, "timestamp-ms": now})
        metadata["refs"]["main"] = {"snapshot-id": head, "type": "branch"}
        metadata.update({"current-snapshot-id": head, "last-updated-ms": now})
        self.lake.sql(
            "UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ? "
            "WHERE metadata_location = ?",
            self._write_metadata(metadata),
            previous,
            previous,
        )
