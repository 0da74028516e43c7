"""Damage that engines have really caused, forged in tables that Spark wrote. Each kind is found
under its name at the cheapest depth, repaired, checked clean, and read by Spark after expiry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import pytest
from harness import bound, get_stat, recipes, set_stat
from harness.forge import POSITION_DELETES, local_path
from harness.oracle import assert_list_holds
from harness.puffin import add_second_vector, put_vector
from harness.recipes import AMOUNT, EVENT_IDS, NOTE, PLACE_X, TS

UNDELETED_IDS = list(range(400))


def without(*ranges):
    return [i for i in EVENT_IDS if not any(i in span for span in ranges)]


def events_v3(lake):
    return recipes.events(lake, 3)


@dataclass
class Case:
    forge: Callable
    name: str
    depth: str
    fix: str = "safe"
    severity: str = "error"
    table: Callable = recipes.events
    where: str = "true"  # The filter that suffers.
    hurts: bool = True  # Show that Spark's answer is wrong before the repair, or that it throws.
    also: set = field(default_factory=set)  # Other errors that this damage may be reported as.
    ids: list | None = None  # What the table holds after the repair, if not what it held.
    flags: tuple = ()


CASES = []


def damage(name, depth, **details):
    def register(forge):
        CASES.append(Case(forge, name, depth, **details))
        return forge

    return register


# Entries


@damage("file-size-wrong", "sizes")
def size_doubled(lake, table, forge):
    with forge.data_file(2) as file:
        file["file_size_in_bytes"] *= 2


@damage("file-size-wrong", "sizes")
def size_of_delete_file_left_over(lake, table, forge):
    with forge.data_file(0, POSITION_DELETES) as file:
        file["file_size_in_bytes"] += 17


@damage("record-count-wrong", "footers", also={"file-size-wrong", "value-count-wrong"})
def whole_commit_in_each_entry(lake, table, forge):
    size = sum(file["file_size_in_bytes"] for file in forge.files()[2:])
    for index in (2, 3):
        with forge.data_file(index) as file:
            file.update(record_count=200, file_size_in_bytes=size)


def avro_table(lake):
    return recipes.wide(lake, 1, "avro")


@damage("record-count-wrong", "footers", table=avro_table, where="id >= 0")
def avro_count_zero(lake, table, forge):
    with forge.data_file(1) as file:
        file["record_count"] = 0


@damage("record-count-wrong", "footers", table=avro_table, hurts=False)
def avro_count_minus_one(lake, table, forge):
    with forge.data_file(1) as file:
        file["record_count"] = -1


@damage("bound-malformed", "metadata", where="amount = 0.75", also={"bound-excludes-data"})
def decimal_bounds_swapped(lake, table, forge):
    with forge.data_file(2) as file:
        lower, upper = (get_stat(file, side, AMOUNT) for side in ("lower_bounds", "upper_bounds"))
        set_stat(file, "lower_bounds", AMOUNT, upper)
        set_stat(file, "upper_bounds", AMOUNT, lower)


def _scale_ts(file, side, change):
    micros = int.from_bytes(get_stat(file, side, TS), "little")
    set_stat(file, side, TS, bound(change(micros)))


@damage("bound-excludes-data", "footers", where="ts > timestamp'2026-04-14 00:06:39.0001'")
def timestamp_cut_to_the_millisecond(lake, table, forge):
    with forge.data_file(3) as file:
        _scale_ts(file, "upper_bounds", lambda micros: micros // 1000 * 1000)


@damage("bound-excludes-data", "footers", where="ts > timestamp'2026-01-01'")
def milliseconds_as_microseconds(lake, table, forge):
    with forge.data_file(3) as file:
        for side in ("lower_bounds", "upper_bounds"):
            _scale_ts(file, side, lambda micros: micros // 1000)


@damage("bound-malformed", "metadata", where="note = 'né250'")
def string_cut_within_a_character(lake, table, forge):
    with forge.data_file(2) as file:
        set_stat(file, "lower_bounds", NOTE, "né".encode()[:2])


@damage("bound-excludes-data", "data", where="note > 'x'")
def row_group_without_statistics_left_out(lake, table, forge):
    with forge.data_file(3) as file:
        set_stat(file, "upper_bounds", NOTE, bound("né374"))


@damage("null-count-wrong", "footers", where="place.x IS NULL", also={"value-count-wrong"})
def null_parents_not_counted(lake, table, forge):
    with forge.data_file(2) as file:
        set_stat(file, "null_value_counts", PLACE_X, 0)
        set_stat(file, "value_counts", PLACE_X, 90)


@damage(
    "bound-excludes-data",
    "footers",
    where="id = 250",
    also={"bound-malformed", "null-count-wrong", "nan-count-wrong"},
)
def statistics_under_wrong_ids(lake, table, forge):
    moved = {1: 4, 4: 3, 3: 5, 5: 7, 7: 1}
    with forge.data_file(2) as file:
        for name in ("null_value_counts", "lower_bounds", "upper_bounds", "column_sizes"):
            for pair in file[name]:
                pair["key"] = moved.get(pair["key"], pair["key"])


@damage("split-offsets-wrong", "footers")
def first_split_offset_lost(lake, table, forge):
    with forge.data_file(2) as file:
        del file["split_offsets"][0]


@damage("split-offsets-wrong", "footers", severity="note", hurts=False, flags=("--backfill",))
def split_offsets_of_another_file(lake, table, forge):
    """Both lists start at the first row group, so no row is lost."""
    with forge.data_file(3) as file:
        file["split_offsets"] = forge.files()[0]["split_offsets"]


# Partitions and deletes


@damage("partition-value-wrong", "metadata", where="ts > timestamp'2026-01-01'")
def month_of_the_year(lake, table, forge):
    for content in (0, POSITION_DELETES):
        with forge.manifest(forge.entries(content)[0]["manifest"]) as manifest:
            for entry in manifest.records:
                entry["data_file"]["partition"]["ts_month"] = 3


@damage("partition-value-wrong", "metadata", table=recipes.transforms, where="id = -7")
def truncated_towards_zero(lake, table, forge):
    index = [file["partition"]["id_trunc"] for file in forge.files()].index(-10)
    entry = forge.entries()[index]
    manifest = forge.read_avro(entry["manifest"])
    manifest.records[entry["position"]]["data_file"]["partition"]["id_trunc"] = 0
    forge.write(entry["manifest"], manifest.serialize())
    with forge.manifest_list() as listed:
        listed.records[0]["manifest_length"] = len(forge.read(entry["manifest"]))
        listed.records[0]["partitions"][0]["lower_bound"] = bound(0)


@damage("delete-misfiled", "metadata", where="id < 7", also={"partition-summary-wrong"})
def deletes_under_the_new_spec(lake, table, forge):
    recipes.java_table(lake, table).updateSpec().addField("note").commit()
    forge = lake.forge(table)
    location = forge.entries(POSITION_DELETES)[0]["manifest"]
    with forge.manifest(location) as manifest:
        manifest.header["partition-spec-id"] = b"1"
    with forge.manifest_list() as listed:
        next(r for r in listed.records if r["manifest_path"] == location)["partition_spec_id"] = 1


@damage("delete-dangling", "metadata", severity="warning", hurts=False, flags=("--fix-warnings",))
def equality_delete_without_older_data(lake, table, forge):
    recipes.delete_by_equality(lake, table, "note", "né1", partition=(674, "north"))


@damage("deletion-vector-duplicate", "metadata", fix="unsafe", table=events_v3, ids=without([7]))
def two_vectors_for_one_file(lake, table, forge):
    add_second_vector(forge, [7])


@damage("deletion-vector-damaged", "footers", table=events_v3)
def crc_without_its_final_inversion(lake, table, forge):
    file = forge.files(POSITION_DELETES)[0]
    content = bytearray(forge.read(file["file_path"]))
    end = file["content_offset"] + file["content_size_in_bytes"]
    content[end - 4 : end] = bytes(byte ^ 0xFF for byte in content[end - 4 : end])
    forge.write(file["file_path"], content)


@damage("deletion-vector-damaged", "footers", table=events_v3, hurts=False)
def vector_without_puffin_framing(lake, table, forge):
    with forge.data_file(0, POSITION_DELETES) as file:
        put_vector(forge, file, [5], framed=False)


@damage(
    "deletion-vector-damaged", "footers", fix="unsafe", table=events_v3, ids=sorted([5, *EVENT_IDS])
)
def bit_flipped_in_a_vector(lake, table, forge):
    file = forge.files(POSITION_DELETES)[0]
    content = bytearray(forge.read(file["file_path"]))
    content[file["content_offset"] + file["content_size_in_bytes"] - 6] ^= 2
    forge.write(file["file_path"], content)


# Manifests and lists


def _data_manifest(listed):
    return next(record for record in listed.records if record["content"] == 0)


@damage("manifest-length-wrong", "metadata", hurts=False)
def manifest_length_short(lake, table, forge):
    with forge.manifest_list() as listed:
        _data_manifest(listed)["manifest_length"] -= 100


@damage("manifest-counts-wrong", "metadata")
def manifest_listed_as_empty(lake, table, forge):
    with forge.manifest_list() as listed:
        _data_manifest(listed).update(added_files_count=0, added_rows_count=0)


@damage("partition-summary-wrong", "metadata", where="region = 'west'")
def summary_with_null_bounds(lake, table, forge):
    with forge.manifest_list() as listed:
        _data_manifest(listed)["partitions"][1].update(lower_bound=None, upper_bound=None)


@damage("partition-summary-wrong", "metadata", where="region = 'west'")
def summary_cut_and_not_rounded_up(lake, table, forge):
    with forge.manifest_list() as listed:
        _data_manifest(listed)["partitions"][1]["upper_bound"] = b"we"


def _without_ids(schema):
    if isinstance(schema, list):
        return [_without_ids(item) for item in schema]
    if isinstance(schema, dict):
        return {k: _without_ids(v) for k, v in schema.items() if not k.endswith("-id")}
    return schema


@damage(
    "manifest-nonconforming", "metadata", severity="warning", hurts=False, flags=("--fix-warnings",)
)
def no_field_ids(lake, table, forge):
    with forge.manifest(forge.entries()[0]["manifest"]) as manifest:
        manifest.schema = _without_ids(manifest.schema)


@damage("summary-total-wrong", "metadata", hurts=False)
def total_records_restarted(lake, table, forge):
    with forge.table_metadata() as metadata:
        for snapshot in metadata["snapshots"][1:]:
            snapshot["summary"]["total-records"] = "200"


# Files


@damage("file-duplicate", "metadata")
def file_twice_in_a_manifest(lake, table, forge):
    with forge.manifest(forge.entries()[2]["manifest"]) as manifest:
        manifest.records.append(manifest.records[0])


@damage("file-duplicate", "metadata", fix="unsafe")
def file_added_again_after_its_delete(lake, table, forge):
    """Only the newer entry shows id 5, and nothing tells whether that was meant."""
    loaded = lake.load(table)
    again = next(iter(loaded.scan("id = 0").plan_files())).file
    with loaded.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(again)


@damage(
    "file-overwritten",
    "metadata",
    fix="unsafe",
    also={"file-duplicate"},
    ids=[*without(range(200, 300)), *range(400, 410)],
)
def name_used_again(lake, table, forge):
    lake.query(recipes.insert_events(400, 410).replace("{t}", f"lake.{table}"))
    forge = lake.forge(table)
    reused = forge.files()[2]["file_path"]
    with forge.data_file(4) as file:
        local_path(file["file_path"]).replace(local_path(reused))
        forge.write(reused, forge.read(reused))
        file["file_path"] = reused


@damage("file-missing", "sizes", fix="unsafe", ids=without(range(100)))
def data_file_missing(lake, table, forge):
    forge.delete(forge.files()[0]["file_path"])


@damage("file-missing", "sizes", fix="unsafe", table=events_v3, ids=without(range(100)))
def data_file_with_a_vector_missing(lake, table, forge):
    forge.delete(forge.files()[0]["file_path"])


@damage("file-missing", "sizes", fix="unsafe", ids=sorted([5, *EVENT_IDS]))
def delete_file_missing(lake, table, forge):
    forge.delete(forge.files(POSITION_DELETES)[0]["file_path"])


@damage("file-unreadable", "footers", fix="unsafe", ids=without(range(200, 300)))
def file_cut_short(lake, table, forge):
    path = forge.files()[2]["file_path"]
    forge.write(path, forge.read(path)[:-100])


@damage("file-unreadable", "data", fix="unsafe", ids=without(range(200, 300)))
def file_corrupt_in_the_middle(lake, table, forge):
    file = forge.files()[2]
    content = bytearray(forge.read(file["file_path"]))
    start = file["split_offsets"][1]
    content[start : start + 64] = b"\xff" * 64
    forge.write(file["file_path"], content)


# Tables that are down


@damage("manifest-missing", "metadata")
def rewritten_manifest_missing(lake, table, forge):
    """Its entries survive in the parent snapshot's manifests."""
    lake.query(f"CALL lake.system.rewrite_manifests('{table}')")
    forge = lake.forge(table)
    assert len({entry["manifest"] for entry in forge.entries(0)}) == 1
    forge.delete(forge.entries(0)[0]["manifest"])


@damage("manifest-missing", "metadata", fix="unsafe", ids=without(range(200, 400)))
def manifest_missing_with_its_files(lake, table, forge):
    for entry in forge.entries(0)[2:]:
        forge.delete(entry["data_file"]["file_path"])
    forge.delete(entry["manifest"])


@damage("manifest-unreadable", "metadata", fix="unsafe")
def manifest_cut_short(lake, table, forge):
    path = forge.entries()[2]["manifest"]
    forge.write(path, forge.read(path)[:-40])


@damage("manifest-list-missing", "metadata")
def list_of_a_retry_survives(lake, table, forge):
    snapshot = forge.snapshot()
    first, second = (f"snap-{snapshot['snapshot-id']}-{attempt}-" for attempt in (1, 2))
    path = local_path(snapshot["manifest-list"])
    path.rename(path.with_name(path.name.replace(first, second)))


@damage("manifest-list-missing", "metadata", fix="unsafe", ids=UNDELETED_IDS)
def list_and_its_new_manifest_missing(lake, table, forge):
    forge.delete(forge.entries(POSITION_DELETES)[0]["manifest"])
    forge.delete(forge.snapshot()["manifest-list"])


@damage("metadata-missing", "metadata", fix="unsafe", ids=UNDELETED_IDS)
def metadata_file_missing(lake, table, forge):
    forge.delete(forge.metadata_location)


@damage("sequence-number-wrong", "metadata", hurts=False)
def last_sequence_number_too_low(lake, table, forge):
    """Spark refuses this table, but only after 90 seconds of retries."""
    with forge.table_metadata() as metadata:
        metadata["last-sequence-number"] = 1


@damage("sequence-number-wrong", "metadata", hurts=False)
def minimum_sequence_number_too_high(lake, table, forge):
    with forge.manifest_list() as listed:
        _data_manifest(listed)["min_sequence_number"] = 3


def spark_ids(lake, table, where="true"):
    """Sorted ids, or None if Spark throws. Every column is read."""
    try:
        query = f"SELECT id, length(string(struct(*))) FROM lake.{table} WHERE {where}"
        return sorted(row[0] for row in lake.query(query))
    except Exception:
        return None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.forge.__name__)
def test_is_found_and_mended(spark_lake, case):
    lake = spark_lake
    table = case.table(lake)
    whole_events = case.table in (recipes.events, events_v3) and case.where == "true"
    right = EVENT_IDS if whole_events else spark_ids(lake, table, case.where)
    assert right
    case.forge(lake, table, lake.forge(table))
    if case.hurts:
        assert spark_ids(lake, table, case.where) != right

    cheapest = lake.check(table, "--depth", case.depth)
    assert cheapest.findings(case.name, case.severity), cheapest
    depth = ("--depth", "data") if case.depth == "data" else ()
    found = lake.check(table, *depth)
    assert found.errors <= {case.name, *case.also}, found
    assert {f["fix"] for f in found.findings(case.name, case.severity)} == {case.fix}, found
    assert found.status == (1 if case.severity == "error" else 0)

    if case.fix != "safe" or case.flags:
        before = lake.state()
        held_back = lake.repair(table, *depth, *(["--unsafe-fixes"] * (case.fix == "manual")))
        assert (held_back.status, held_back["committed"]) == (found.status, False), held_back
        assert lake.state() == before
    if case.fix == "manual":
        return
    repaired = lake.repair(table, *depth, *case.flags, *(["--unsafe-fixes"] * (case.fix != "safe")))
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert_list_holds(lake.forge(table))

    # Java cannot clean up after a snapshot whose manifests it cannot read.
    lost = case.name in ("manifest-missing", "manifest-unreadable", "manifest-list-missing")
    recipes.expire_snapshots(lake, table, clean_files=not lost)
    after = lake.check(table, "--depth", "data")
    assert after.status == 0 and not after.findings(case.name), after
    assert spark_ids(lake, table, case.where) == (case.ids or right)


def test_row_ids_that_a_rewrite_has_interleaved_are_told_from_ones_that_overlap(spark_lake):
    lake = spark_lake
    table = lake.restore(
        "interleaved_row_ids",
        """CREATE TABLE {t} (id bigint) USING iceberg PARTITIONED BY (truncate(2, id))
           TBLPROPERTIES ('format-version'='3')""",
        "INSERT INTO {t} SELECT id FROM range(0, 60, 2)",
        "INSERT INTO {t} SELECT id FROM range(1, 60, 2)",
    )
    lake.query(f"CALL lake.system.rewrite_manifests('{table}')")
    forge = lake.forge(table)
    (listed,) = forge.manifests()
    assert lake.check(table).status == 0
    with forge.manifest(listed["manifest_path"]) as manifest:
        ids = [record["data_file"]["first_row_id"] for record in manifest.records]
        assert sum(after != before + 1 for before, after in pairwise(ids)) > 40
        manifest.records[-1]["data_file"]["first_row_id"] = ids[0]
    distinct_ids = f"SELECT count(DISTINCT _row_id), count(*) FROM lake.{table}"
    assert lake.query(distinct_ids) == [(59, 60)]

    assert lake.check(table).errors == {"row-id-overlap"}
    assert lake.repair(table, "--unsafe-fixes").status == 0
    assert lake.query(distinct_ids) == [(60, 60)]


def test_overlapping_row_ids_are_reassigned_only_on_request(spark_lake):
    lake = spark_lake
    table = events_v3(lake)
    with lake.forge(table).manifest_list() as listed:
        next(r for r in listed.records if r["first_row_id"] == 0)["first_row_id"] = 200
    distinct_ids = f"SELECT count(DISTINCT _row_id) FROM lake.{table}"
    assert lake.query(distinct_ids) == [(200,)]

    found = lake.check(table, "--depth", "metadata")
    assert found.errors == {"row-id-overlap"}, found
    assert lake.repair(table)["committed"] is False
    assert lake.repair(table, "--unsafe-fixes").status == 0

    recipes.expire_snapshots(lake, table)
    assert lake.check(table, "--depth", "data").status == 0
    assert lake.query(distinct_ids) == [(len(EVENT_IDS),)]
    assert spark_ids(lake, table) == EVENT_IDS
