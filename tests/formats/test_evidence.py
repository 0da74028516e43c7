"""Footers and row scans, against PyArrow, the ORC library and fastavro."""

import datetime as dt
import json
import math
import random
import struct
import subprocess
import uuid
from decimal import Context, Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
import pytest

REPO = Path(__file__).parents[2]
SHARED = REPO.parent / "shared"
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
NESTED = ("struct", "list", "map")
DECLINED = {
    "TestOrcFile.testTimestamp.orc": "are not structs",
    "TestOrcFile.testWithoutCompressionBlockSize.orc": "are not structs",
    "decimal64_v2.orc": "format version 1",
    "version1999.orc": "format version 19",
}
WITH_UNIONS = ("TestOrcFile.testUnionAndTimestamp.orc",)
# PyArrow refuses optional map keys, and overflows on an INT96 past the year 2262.
MISREAD_BY_PYARROW = ("incorrect_map_schema.parquet", "int96_from_spark.parquet")


def unhex(value):
    if isinstance(value, list):
        return [unhex(item) for item in value]
    return bytes.fromhex(value) if isinstance(value, str) else value


def decode(found):
    for key in {"name", "message"} & found.keys():
        found[key] = unhex(found[key]).decode(errors="replace")
    for key in {"min", "max", "first_rows"} & found.keys():
        found[key] = unhex(found[key])
    return found


@pytest.fixture(scope="module")
def dump():
    build = REPO / "build/release"
    subprocess.run(["cmake", "--build", build, "-t", "dump_evidence"], check=True)

    def run(*paths):
        lines = subprocess.check_output([build / "dump_evidence", *paths]).splitlines()
        return [json.loads(line, object_hook=decode) for line in lines]

    return run


def by_name(evidence):
    return {column["name"]: column for column in evidence["columns"]}


def plain(value, scale):
    """A Python value in the units of the evidence."""
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, uuid.UUID):
        return value.bytes
    if isinstance(value, Decimal):
        return int(value.scaleb(scale, Context(prec=50)))
    if isinstance(value, dt.time):
        value = dt.datetime.combine(EPOCH, value)
    if isinstance(value, dt.datetime):
        elapsed = value.replace(tzinfo=value.tzinfo or dt.timezone.utc) - EPOCH
        return elapsed // dt.timedelta(microseconds=1) * 10**scale // 10**6
    return (value - EPOCH.date()).days if isinstance(value, dt.date) else value


def assert_footer_fits_rows(found):
    footer, scan = found["footer"], found["scan"]
    assert footer["rows"] in (None, scan["rows"])
    assert footer["offsets"] == scan["offsets"]
    for stated, true in zip(footer["columns"], scan["columns"], strict=True):
        assert stated["nulls"] in (None, true["nulls"]), stated
        assert stated["nans"] in (None, true["nans"]), stated
        low = [stated["min"][0], true["min"][0], stated["min"][1]]
        high = [stated["max"][1], true["max"][0], stated["max"][0]]
        for chain in (low, high):
            known = [value for value in chain if value is not None]
            assert known == sorted(known), (stated, true)
        if true["nulls"] == scan["rows"]:
            assert set(low + high) == {None}, stated


def assert_parquet_footer(path, footer):
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    assert footer["rows"] == (rows if rows == metadata.num_rows else None)
    firsts = [group.column(0) for group in groups if group.num_rows]
    assert footer["offsets"] == [
        min(c.dictionary_page_offset or math.inf, c.data_page_offset) for c in firsts
    ]
    leaves = [column for column in footer["columns"] if column["size"] is not None]
    chunks = [[group.column(i) for group in groups] for i in range(metadata.num_columns)]
    sizes = [sum(chunk.total_compressed_size for chunk in column) for column in chunks]
    if len(leaves) < len(chunks):  # A variant is one column of several leaves.
        assert sum(leaf["size"] for leaf in leaves) == sum(sizes)
        return
    assert [leaf["size"] for leaf in leaves] == sizes
    for leaf, column in zip(leaves, chunks, strict=True):
        stats = [chunk.statistics for chunk in column if chunk.num_values]
        if leaf["repeated"] or leaf["kind"] == "other" or not stats or None in stats:
            continue
        if all(s.has_null_count for s in stats) and footer["rows"] is not None:
            assert leaf["nulls"] == sum(s.null_count for s in stats), leaf
        ranges = [(s.min_raw, s.max_raw) for s in stats if s.has_min_max]
        if leaf["kind"] == "decimal" and ranges and isinstance(ranges[0][0], bytes):
            ranges = [[int.from_bytes(b, "big", signed=True) for b in pair] for pair in ranges]
        if ranges and None not in (leaf["min"][0], leaf["max"][0]):
            assert leaf["min"][0] == min(low for low, _ in ranges), leaf
            assert leaf["max"][0] == max(high for _, high in ranges), leaf


def assert_orc_footer(path, footer):
    with path.open("rb") as file:
        reader = pyorc.Reader(file)
        assert footer["rows"] == len(reader)
        assert footer["offsets"] == [stripe.bytes_offset for stripe in reader.iter_stripes()]
        for column in footer["columns"]:
            # pyorc crashes on statistics that Hive 0.11 left out, and its public route to
            # statistics crashes on a file with no row index.
            if column["parent"] >= 0 or column["min"][0] is None:
                continue
            [stats] = reader._statistics(reader.schema.fields[column["name"]].column_id)
            assert column["nulls"] == len(reader) - stats["number_of_values"], column
            for side, key in (("min", "minimum"), ("max", "maximum")):
                if column[side][0] is None or key not in stats:
                    continue
                stated = plain(stats[key], column["scale"])
                if column["kind"] == "timestamp":  # pyorc gives milliseconds.
                    assert abs(column[side][0] - stated) <= 10 ** (column["scale"] - 3), column
                else:
                    assert column[side][0] == stated, column


def path_of(columns, index):
    parent = columns[index]["parent"]
    return [*(path_of(columns, parent) if parent >= 0 else []), columns[index]["name"]]


def arrow_values(table, names, scale):
    array = table[names[0]]
    for name in names[1:]:
        array = pc.struct_field(array, [name])
    if pa.types.is_timestamp(array.type) or pa.types.is_time64(array.type):
        stored = {"ms": 3, "us": 6, "ns": 9}[array.type.unit]
        ticks = array.cast(pa.int64()).to_pylist()
        return [None if tick is None else tick * 10**scale // 10**stored for tick in ticks]
    return [plain(value, scale) for value in array.to_pylist()]


def avro_values(rows, names, scale):
    for name in names:
        rows = [None if row is None else row[name] for row in rows]
    return [plain(value, scale) for value in rows]


def assert_scan(path, found):
    if path.suffix == ".avro":
        with path.open("rb") as file:
            table, values_of = list(fastavro.reader(file)), avro_values
    else:
        opened = pyarrow.orc.ORCFile(path) if path.suffix == ".orc" else pq.ParquetFile(path)
        table, values_of = opened.read(), arrow_values
    scan = found["scan"]
    assert scan["rows"] == len(table)
    if len(table) > 20_000:  # Too slow in Python. Such a file's footer vouches for the scan.
        return
    for slot, index in enumerate(found["chosen"]):
        column = scan["columns"][index]
        values = values_of(table, path_of(scan["columns"], index), column["scale"])
        for row, value in zip(found["first_rows"], values, strict=False):
            assert row[slot] == value or (math.isnan(row[slot]) and math.isnan(value)), column
        numbers = [value for value in values if value is not None and value == value]
        assert column["nulls"] == values.count(None), column
        assert (column["nans"] or 0) == len(values) - len(numbers) - column["nulls"], column
        assert column["min"] == [min(numbers, default=None)] * 2, column
        assert column["max"] == [max(numbers, default=None)] * 2, column


def assert_agrees(path, found):
    assert "error" not in found["footer"]
    assert "error" not in found["scan"]
    assert_footer_fits_rows(found)
    if path.suffix == ".orc":
        assert_orc_footer(path, found["footer"])
    elif path.suffix != ".avro":
        assert_parquet_footer(path, found["footer"])
    assert_scan(path, found)


@pytest.mark.parametrize("folder", ["files", "tables"])
def test_other_peoples_files(dump, subtests, folder):
    if not (SHARED / folder).is_dir():
        pytest.skip(f"../shared/{folder} is absent")
    paths = sorted(
        path
        for path in (SHARED / folder).rglob("*")
        if path.suffix in (".parquet", ".parq", ".orc", ".avro")
        and path.is_file()
        and path.parent.name != "metadata"
    )
    assert len(paths) > 70
    for path, found in zip(paths, dump(*paths), strict=True):
        with subtests.test(str(path.relative_to(SHARED))):
            if path.name in DECLINED:
                assert found["footer"]["error"] == "unsupported"
                assert DECLINED[path.name] in found["footer"]["message"]
            elif path.name in WITH_UNIONS:
                assert_orc_footer(path, found["footer"])
                assert "unions" in found["scan"]["message"]
            elif path.name in MISREAD_BY_PYARROW:
                assert_footer_fits_rows(found)
            else:
                assert_agrees(path, found)


def every_type(seed, rows=3000):
    rng = random.Random(seed)

    def column(make, kind):
        return pa.array([None if rng.random() < 0.1 else make() for _ in range(rows)], kind)

    def number(bits):
        return rng.randrange(-(2**bits), 2**bits)

    point = pa.struct([("x", pa.int32()), ("tag", pa.string())])
    return pa.table(
        {
            "flag": column(lambda: rng.random() < 0.5, pa.bool_()),
            "int": column(lambda: number(31), pa.int32()),
            "long": column(lambda: number(63), pa.int64()),
            "float": column(lambda: rng.uniform(-9, 9), pa.float32()),
            "double": column(lambda: rng.uniform(-9, 9), pa.float64()),
            "price": column(lambda: Decimal(number(20)).scaleb(-2), pa.decimal128(9, 2)),
            "huge": column(lambda: Decimal(number(90)).scaleb(-10), pa.decimal128(38, 10)),
            "day": column(lambda: number(14), pa.date32()),
            "at": column(lambda: rng.randrange(2**50), pa.timestamp("us", "UTC")),
            "local": column(lambda: rng.randrange(2**50), pa.timestamp("us")),
            "text": column(lambda: "".join(rng.choices("aé€😀z", k=rng.randrange(9))), pa.string()),
            "point": column(lambda: {"x": number(9), "tag": rng.choice([None, "a", "b"])}, point),
            "bytes": column(lambda: rng.randbytes(rng.randrange(20)), pa.binary()),
            "nan": column(lambda: rng.choice([math.nan, 1.5, -math.inf]), pa.float64()),
            "list": column(lambda: [1, None][: rng.randrange(3)], pa.list_(pa.int64())),
            "map": column(lambda: [("k", 1)], pa.map_(pa.string(), pa.int32())),
        }
    )


def assert_exact(found, inexact):
    for column in found["footer"]["columns"]:
        if column["kind"] not in NESTED and not column["repeated"]:
            assert column["nulls"] > 0
            exact = all(
                side[0] is not None and side[0] == side[1]
                for side in (column["min"], column["max"])
            )
            assert exact == (column["name"] not in inexact), column


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "zstd", "row_group_size": 700},
        {"compression": "gzip", "data_page_version": "2.0", "store_decimal_as_integer": True},
        {"data_page_size": 300, "write_batch_size": 37, "use_dictionary": False},
    ],
)
def test_parquet_of_every_type(dump, tmp_path, options):
    path = tmp_path / "f.parquet"
    pq.write_table(every_type(1), path, **options)
    [found] = dump(path)
    assert_agrees(path, found)
    assert_exact(found, inexact=())


@pytest.mark.parametrize("codec", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
def test_orc_of_every_type(dump, tmp_path, codec):
    path = tmp_path / "f.orc"
    pyarrow.orc.write_table(every_type(2), path, compression=codec, stripe_size=1000)
    [found] = dump(path)
    # The writer cuts compressed stripes only at whole blocks, which these rows do not fill.
    assert len(found["footer"]["offsets"]) > 1 or codec != "uncompressed"
    assert_agrees(path, found)
    assert_exact(found, inexact=("bytes", "nan"))


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_avro_of_every_type(dump, tmp_path, codec):
    def fields(**types):
        return [{"name": name, "type": ["null", kind]} for name, kind in types.items()]

    point = {"type": "record", "name": "p", "fields": fields(x="int", tag="string")}
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 38}
    listed = fields(
        flag="boolean", int="int", long="long", float="float", nan="double", text="string",
        bytes="bytes", point=point, list={"type": "array", "items": ["null", "long"]},
        price={**decimal, "scale": 2}, day={"type": "int", "logicalType": "date"},
        at={"type": "long", "logicalType": "timestamp-micros"},
    )  # fmt: skip
    path = tmp_path / "f.avro"
    with path.open("wb") as file:
        schema = {"type": "record", "name": "r", "fields": listed}
        fastavro.writer(file, schema, every_type(3).to_pylist(), codec=codec)
    [found] = dump(path)
    assert len(found["chosen"]) == 12
    assert_agrees(path, found)


def test_a_damaged_page_is_found_by_its_checksum(dump, tmp_path):
    path = tmp_path / "f.parquet"
    table = pa.table({"a": [1], "in_list": [[0x1122334455]]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(struct.pack("<q", 0x1122334455), b"damaged!", 1))
    [found] = dump(path)
    assert found["footer"]["rows"] == 1
    assert found["scan"]["error"] == "corrupt"
    assert "checksum" in found["scan"]["message"]


def test_a_refusal_by_arrow_that_proves_no_damage_is_not_corruption(dump, tmp_path):
    """Blocks of 64 deltas are outside the spec, but every value is still there."""
    path = tmp_path / "f.parquet"
    options = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    pq.write_table(pa.table({"a": pa.array([7], pa.int32())}), path, compression="none", **options)
    blocks_of_128, blocks_of_64 = b"\x80\x01\x04\x01\x0e", b"\xc0\x00\x02\x01\x0e"
    path.write_bytes(path.read_bytes().replace(blocks_of_128, blocks_of_64))
    [found] = dump(path)
    assert "multiple of 128" in found["scan"]["message"]
    assert found["scan"]["error"] == "unsupported"


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("parquet", codec) for codec in ("none", "snappy", "gzip", "zstd", "lz4", "brotli")]
    + [("orc", codec) for codec in ("uncompressed", "snappy", "zlib", "zstd", "lz4")],
)
def test_overwritten_data_that_arrow_refuses_is_corrupt(dump, tmp_path, suffix, codec):
    """This fails if a new release of Arrow words its errors differently."""
    sound = tmp_path / f"sound.{suffix}"
    write = pq.write_table if suffix == "parquet" else pyarrow.orc.write_table
    write(every_type(4, rows=300).drop_columns(["at", "local"]), sound, compression=codec)
    rng = random.Random(6)
    paths = [tmp_path / f"{i}.{suffix}" for i in range(80)]
    for path in paths:
        data = bytearray(sound.read_bytes())
        start = rng.randrange(4, len(data) // 2)
        data[start : start + 300] = rng.choice([bytes(300), b"\xff" * 300, rng.randbytes(300)])
        path.write_bytes(data)
    scans = [found["scan"] for found in dump(*paths)]
    refused = [scan for scan in scans if "cannot be decoded" in scan.get("message", "")]
    assert len(refused) >= 5
    assert [scan for scan in refused if scan["error"] not in ("corrupt", "limit")] == []


def write_orc(path, schema, rows, **options):
    with path.open("wb") as file, pyorc.Writer(file, schema, **options) as writer:
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("version", ["0.11", "0.12"])
def test_orc_lengths_in_every_kind_of_run_are_accepted(dump, tmp_path, version):
    rng = random.Random(1)
    shapes = {
        "repeated": lambda i: i // 5 % 3,
        "direct": lambda i: rng.randrange(300),
        "patched": lambda i: 9 + rng.randrange(4) if i % 101 else 20_000,
        "rising": lambda i: i // 2 + i // 7,
        "falling": lambda i: 3000 - i - i // 3,
        "even": lambda i: i,
    }
    columns = {name: ["x" * length(i) for i in range(2000)] for name, length in shapes.items()}
    pyarrow.orc.write_table(pa.table(columns), tmp_path / "f.orc", file_version=version)
    [found] = dump(tmp_path / "f.orc")
    assert found["scan"].get("rows") == 2000, found["scan"]


@pytest.mark.parametrize("version", ["0.11", "0.12"])
def test_orc_decimals_of_the_largest_scale_are_accepted(dump, tmp_path, version):
    values = pa.array([Decimal("1E-38")] * 2000, pa.decimal128(38, 38))
    pyarrow.orc.write_table(pa.table({"d": values}), tmp_path / "f.orc", file_version=version)
    [found] = dump(tmp_path / "f.orc")
    assert found["scan"].get("rows") == 2000, found["scan"]


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("decimal-scale-huge", "outside 0 to 255"),
        ("decimal-precision-huge", "over 38 digits"),
        ("chunk-size-huge", "over 8 MiB"),
    ],
)
def test_orc_numbers_that_would_crash_a_scan_are_declined(dump, tmp_path, name, phrase):
    (tmp_path / "f.orc").write_bytes((REPO / "fuzz/inputs/orc" / name).read_bytes())
    [found] = dump(tmp_path / "f.orc")
    assert phrase in found["scan"]["message"]


def test_orc_timestamps_from_another_zone_have_counts_only(dump, tmp_path):
    at = EPOCH + dt.timedelta(days=9, microseconds=7)
    schema = "struct<local:timestamp,instant:timestamp with local time zone>"
    path = write_orc(tmp_path / "f.orc", schema, [(at, at)], timezone=ZoneInfo("Asia/Tokyo"))
    [found] = dump(path)
    for evidence in (by_name(found["footer"]), by_name(found["scan"])):
        assert (evidence["local"]["nulls"], evidence["local"]["min"]) == (0, [None, None])
        assert evidence["instant"]["min"] == [plain(at, 6)] * 2
    assert found["chosen"] == [1]


def test_orc_timestamps_past_2262_keep_the_footers_range(dump, tmp_path):
    times = [EPOCH.replace(microsecond=5), EPOCH.replace(year=9999)]
    path = write_orc(tmp_path / "f.orc", "struct<t:timestamp,n:int>", [(t, 1) for t in times])
    [found] = dump(path)
    assert by_name(found["scan"])["t"]["max"] == [plain(times[1], 6)] * 2
    assert found["chosen"] == [1]


def test_an_orc_stripe_without_nan_still_gives_real_values(dump, tmp_path):
    path = tmp_path / "f.orc"
    table = pa.table({"d": [math.nan] + [float(i) for i in range(1, 4000)]})
    pyarrow.orc.write_table(table, path, stripe_size=4000, batch_size=1000)
    [found] = dump(path)
    column = by_name(found["footer"])["d"]
    assert (column["min"], column["max"]) == ([None, 1000], [None, 3999])


@pytest.mark.parametrize("suffix", ["parquet", "orc"])
def test_flipped_bits_never_crash_a_scan(dump, tmp_path, suffix):
    sound = tmp_path / f"sound.{suffix}"
    write = pq.write_table if suffix == "parquet" else pyarrow.orc.write_table
    write(
        every_type(4, rows=40), sound, compression="none" if suffix == "parquet" else "uncompressed"
    )
    rng = random.Random(5)
    paths = [tmp_path / f"{i}.{suffix}" for i in range(400)]
    for path in paths:
        data = bytearray(sound.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
    errors = [found["scan"].get("error") for found in dump(*paths)]
    assert len(errors) == len(paths)
    assert errors.count("corrupt") > 20
