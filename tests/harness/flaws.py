"""Faults of the metadata file, of manifests' form and of files against the schema. Each is done to
a table of three commits, which engines should go on reading as they did before."""

import json
import struct
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from harness.forge import EQUALITY_DELETES, POSITION_DELETES, bound, local_path, set_stat
from harness.writer import BY_PART, ID, NOTE, PART, SCORE, Writer


@dataclass
class Flaw:
    damage: object
    finding: str
    fix: str
    severity: str = "error"
    version: int = 2
    prepare: object = None  # Does no harm.

    def healthy(self, lake):
        table = Writer(lake, self.version)
        table.fill(3)
        if self.prepare:
            self.prepare(table)
        return table


FLAWS = {}


def flaw(finding, fix, **more):
    def add(damage):
        FLAWS[damage.__name__] = Flaw(damage, finding, fix, **more)

    return add


def edit(name, finding, fix, change, **more):
    """`change` is a function of the metadata's JSON, or values by their paths. None removes one."""

    def damage(table):
        with table.forge.table_metadata() as metadata:
            for path, value in (change(metadata) if callable(change) else change).items():
                *steps, last = (int(s) if s.lstrip("-").isdigit() else s for s in path.split("/"))
                parent = metadata
                for step in steps:
                    parent = parent[step]
                if value is None:
                    del parent[last]
                else:
                    parent[last] = None if value == "null" else value

    FLAWS[name] = Flaw(damage, finding, fix, **more)


def snapshot_id(metadata, index):
    return metadata["snapshots"][index]["snapshot-id"]


MALFORMED = "metadata-malformed"
edit("null_property", MALFORMED, "safe", {"properties/team": "null"})
edit("numeric_property", MALFORMED, "safe", {"properties/days": 7})
edit("quoted_counter", MALFORMED, "safe", {"last-column-id": "4"})
edit("null_parent", MALFORMED, "safe", {"snapshots/0/parent-snapshot-id": "null"})
edit("no_operation", MALFORMED, "safe", {"snapshots/0/summary/operation": None})
edit("no_sort_orders", MALFORMED, "safe", {"sort-orders": None})
edit("no_required_flag", MALFORMED, "safe", {"schemas/0/fields/0/required": None})
edit("no_uuid", MALFORMED, "manual", {"table-uuid": None})
edit("id_past_long", MALFORMED, "manual", {"snapshots/0/snapshot-id": 2**63})
edit("unknown_type", MALFORMED, "manual", {"schemas/0/fields/2/type": "varchar"})
edit("bad_default", MALFORMED, "manual", {"schemas/0/fields/0/write-default": "x"}, version=3)

edit(
    "snapshot_twice",
    "id-repeated",
    "safe",
    lambda m: {"snapshots": [*m["snapshots"], m["snapshots"][0]]},
)
edit("field_id_twice", "id-repeated", "manual", {"schemas/0/fields/3/id": NOTE})
edit(
    "partition_ids_clash",
    "id-repeated",
    "manual",
    lambda m: {
        "partition-specs": [
            *m["partition-specs"],
            {"spec-id": 1, "fields": [BY_PART | {"name": "id", "source-id": ID}]},
        ]
    },
)

edit("last_column_id_low", "counter-low", "safe", {"last-column-id": SCORE - 1})
edit("last_partition_id_low", "counter-low", "safe", {"last-partition-id": 999})
edit("no_next_row_id", "counter-low", "safe", {"next-row-id": None}, version=3)
edit("last_sequence_number_low", "sequence-number-wrong", "safe", {"last-sequence-number": 1})

edit("dangling_tag", "ref-wrong", "safe", {"refs/audit": {"snapshot-id": 5, "type": "tag"}})
edit("no_current_snapshot", "ref-wrong", "safe", {"current-snapshot-id": None})
edit("stale_current", "ref-wrong", "safe", lambda m: {"current-snapshot-id": snapshot_id(m, 0)})
edit("stale_main", "ref-wrong", "safe", lambda m: {"refs/main/snapshot-id": snapshot_id(m, 1)})
edit("no_retention", "ref-wrong", "safe", {"refs/main/min-snapshots-to-keep": 0})

edit("snapshot_log_backwards", "log-wrong", "safe", {"snapshot-log/-1/timestamp-ms": 1000})
edit("metadata_log_backwards", "log-wrong", "safe", {"metadata-log/-1/timestamp-ms": 1000})
edit("updated_before_log", "log-wrong", "safe", {"last-updated-ms": 1000})
edit("log_with_a_gap", "log-wrong", "safe", {"snapshot-log/0/snapshot-id": 5}, severity="warning")

edit("no_current_schema", "schema-invalid", "safe", {"current-schema-id": None})
edit("lost_current_schema", "schema-invalid", "manual", {"current-schema-id": 9})
edit("lost_old_schema", "schema-invalid", "safe", {"snapshots/0/schema-id": 9})
edit("optional_identifier", "schema-invalid", "manual", {"schemas/0/identifier-field-ids": [ID]})

GONE = {"source-id": 9, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}
edit(
    "sorted_by_a_lost_column",
    "layout-invalid",
    "safe",
    {"sort-orders": [{"order-id": 1, "fields": [GONE]}], "default-sort-order-id": 1},
)
edit(
    "spec_on_a_lost_column", "layout-invalid", "manual", {"partition-specs/0/fields/0/source-id": 9}
)
edit("day_of_a_long", "layout-invalid", "manual", {"partition-specs/0/fields/0/transform": "day"})
edit(
    "split_size_in_words",
    "property-invalid",
    "manual",
    {"properties/read.split.target-size": "128MB"},
)
edit(
    "mapping_not_json",
    "property-invalid",
    "manual",
    {"properties/schema.name-mapping.default": "["},
)

edit("narrowed_column", "column-type-wrong", "manual", {"schemas/0/fields/0/type": "int"})
edit("text_as_number", "column-type-wrong", "manual", {"schemas/0/fields/2/type": "long"})
edit("required_over_nulls", "required-column-null", "manual", {"schemas/0/fields/2/required": True})
edit(
    "required_and_absent",
    "required-column-null",
    "manual",
    lambda m: {
        "schemas/0/fields": [
            *m["schemas"][0]["fields"],
            {"id": 5, "name": "new", "type": "long", "required": True},
        ],
        "last-column-id": 5,
    },
)


def add_statistics(table):
    head = table.forge.snapshot()
    blob = {"type": "x", "fields": [ID], **{k: head[k] for k in ("snapshot-id", "sequence-number")}}
    payload = json.dumps({"blobs": [blob | {"offset": 4, "length": 0}]}).encode()
    footer = b"PFA1" + payload + struct.pack("<ii", len(payload), 0) + b"PFA1"
    path = table.folder / "metadata/table.stats"
    path.write_bytes(b"PFA1" + footer)
    described = {"snapshot-id": head["snapshot-id"], "statistics-path": str(path)}
    sizes = {"file-size-in-bytes": 4 + len(footer), "file-footer-size-in-bytes": len(footer)}
    with table.forge.table_metadata() as metadata:
        metadata["statistics"] = [described | sizes | {"blob-metadata": [blob]}]


STATISTICS = {"finding": "statistics-file-damaged", "fix": "safe", "prepare": add_statistics}
edit("statistics_of_another_size", change={"statistics/0/file-size-in-bytes": 300}, **STATISTICS)
edit("statistics_footer_size", change={"statistics/0/file-footer-size-in-bytes": 30}, **STATISTICS)


@flaw(**STATISTICS)
def statistics_missing(table):
    (table.folder / "metadata/table.stats").unlink()


@flaw(**STATISTICS)
def statistics_not_puffin(table):
    path = table.folder / "metadata/table.stats"
    path.write_bytes(bytes(path.stat().st_size))


@flaw("statistics-file-damaged", "safe")
def partition_statistics_empty(table):
    path = table.folder / "metadata/partition-stats.parquet"
    path.touch()
    described = {"snapshot-id": table.forge.snapshot()["snapshot-id"], "statistics-path": str(path)}
    with table.forge.table_metadata() as metadata:
        metadata["partition-statistics"] = [described | {"file-size-in-bytes": 900}]


def rewrite_file(table, change):
    """Stores the oldest data file as `change` makes its rows, and records the new size."""
    with table.forge.data_file(0) as file:
        path = local_path(file["file_path"])
        pq.write_table(change(pq.read_table(path)), path, store_schema=False)
        file.update(file_size_in_bytes=path.stat().st_size, column_sizes=None)


@flaw("field-ids-missing", "manual", severity="warning")
def no_field_ids(table):
    rewrite_file(table, lambda rows: pa.table(rows.columns, names=rows.column_names))


@flaw("field-ids-foreign", "manual", severity="warning")
def names_of_another_table(table):
    def swap(rows):
        fields = list(rows.schema)
        fields[0], fields[1] = fields[0].with_name("part"), fields[1].with_name("id")
        return pa.table(rows.columns, schema=pa.schema(fields))

    rewrite_file(table, swap)


def with_null_notes(table):
    rewrite_file(table, lambda rows: rows.drop_columns("note"))
    with table.forge.data_file(0) as file:
        for name in ("value_counts", "null_value_counts", "lower_bounds", "upper_bounds"):
            set_stat(file, name, NOTE, None)


@flaw("statistic-of-absent-column", "safe", prepare=with_null_notes)
def statistics_of_absent_column(table):
    with table.forge.data_file(0) as file:
        set_stat(file, "value_counts", NOTE, 10)
        set_stat(file, "null_value_counts", NOTE, 0)


@flaw("bound-malformed", "safe")
def bound_too_wide(table):
    with table.forge.data_file(0) as file:
        set_stat(file, "lower_bounds", ID, bound(0) + bytes(8))


@flaw("partition-summary-wrong", "safe")
def summary_too_wide(table):
    with table.forge.manifest_list() as listed:
        listed.records[1]["partitions"][0]["lower_bound"] += bytes(8)


def first_manifest(table, content=0):
    return table.forge.manifest(table.forge.entries(content)[0]["manifest"])


@flaw("manifest-header-wrong", "safe")
def header_spec_is_an_object(table):
    with first_manifest(table) as manifest:
        manifest.header["partition-spec"] = json.dumps({"spec-id": 0, "fields": [BY_PART]}).encode()


@flaw("manifest-header-wrong", "safe", severity="warning")
def header_calls_data_deletes(table):
    with first_manifest(table) as manifest:
        manifest.header["content"] = b"deletes"


def retype_partition(table, kind, convert):
    location = table.forge.entries()[1]["manifest"]
    manifest = table.forge.read_avro(location)
    file = next(f for f in manifest.schema["fields"] if f["name"] == "data_file")["type"]
    partition = next(f for f in file["fields"] if f["name"] == "partition")["type"]
    partition["fields"][0]["type"] = ["null", kind]
    for entry in manifest.records:
        entry["data_file"]["partition"]["part"] = convert(entry["data_file"]["partition"]["part"])
    table.forge.write(location, manifest.serialize())
    with table.forge.manifest_list() as listed:
        for record in listed.records:
            record["manifest_length"] = len(table.forge.read(record["manifest_path"]))


@flaw("partition-type-wrong", "manual")
def partition_as_text(table):
    retype_partition(table, "string", str)


def with_a_null_partition(table, index=3):
    file = table.data([100], part=0)
    rows = pq.read_table(file["file_path"])
    rows = rows.set_column(1, rows.field(1), pa.nulls(1, pa.int64()))
    pq.write_table(rows, file["file_path"], store_schema=False)
    file.update(file_size_in_bytes=local_path(file["file_path"]).stat().st_size, column_sizes=None)
    for name, value in (("null_value_counts", 1), ("lower_bounds", None), ("upper_bounds", None)):
        set_stat(file, name, PART, value)
    table.commit(file)
    with table.forge.data_file(index) as file:
        file["partition"]["part"] = None


@flaw("partition-value-wrong", "safe", prepare=with_a_null_partition)
def null_as_zero(table):
    with table.forge.data_file(3) as file:
        file["partition"]["part"] = 0


def with_deletes(table):
    table.commit(table.position_deletes(table.forge.files()[0], [1, 5]))


def list_as(table, content, deletes):
    location = table.forge.entries(content)[0]["manifest"]
    with table.forge.manifest_list() as listed:
        next(r for r in listed.records if r["manifest_path"] == location)["content"] = deletes


@flaw("delete-misfiled", "safe", prepare=with_deletes)
def deletes_listed_as_data(table):
    list_as(table, POSITION_DELETES, 0)


@flaw("delete-misfiled", "safe")
def data_listed_as_deletes(table):
    list_as(table, 0, 1)


@flaw("delete-misfiled", "manual")
def data_that_calls_itself_deletes(table):
    with table.forge.data_file(0) as file:
        file["content"] = POSITION_DELETES


@flaw("delete-unsorted", "manual", severity="warning")
def positions_out_of_order(table):
    table.commit(table.position_deletes(table.forge.files()[0], [5, 1]))


def with_equality_deletes(table):
    table.commit(table.equality_deletes([3]))


@flaw("delete-rows-invalid", "manual", prepare=with_equality_deletes)
def unknown_equality_column(table):
    with table.forge.data_file(0, EQUALITY_DELETES) as file:
        file["equality_ids"] = [9]


@flaw("delete-rows-invalid", "manual", prepare=with_equality_deletes)
def equality_column_not_in_file(table):
    with table.forge.data_file(0, EQUALITY_DELETES) as file:
        file["equality_ids"] = [NOTE]


def without(field_id):
    def drop(metadata):
        fields = [f for f in metadata["schemas"][0]["fields"] if f["id"] != field_id]
        schemas = [*metadata["schemas"], {"type": "struct", "schema-id": 1, "fields": fields}]
        specs = [*metadata["partition-specs"], {"spec-id": 1, "fields": []}]
        return {
            "schemas": schemas,
            "current-schema-id": 1,
            "partition-specs": specs,
            "default-spec-id": 1,
        }

    return drop


edit(
    "equality_column_dropped",
    "equality-column-dropped",
    "manual",
    without(ID),
    severity="warning",
    prepare=with_equality_deletes,
)
edit(
    "partition_source_dropped",
    "partition-source-dropped",
    "manual",
    without(PART),
    severity="warning",
)
