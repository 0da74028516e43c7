"""Avro containers as plain values: the header is kept as it is, and logical types stay raw."""

import io
import json
import os
import zlib
from dataclasses import dataclass

import fastavro
import pyarrow as pa

MAGIC = b"Obj\x01"
HEADER = fastavro.parse_schema({"type": "map", "values": "bytes"})


def without_logical_types(schema):
    if isinstance(schema, list):
        return [without_logical_types(item) for item in schema]
    if isinstance(schema, dict):
        return {k: without_logical_types(v) for k, v in schema.items() if k != "logicalType"}
    return schema


def _decompress(codec, block):
    if codec == "deflate":
        return zlib.decompress(block, -15)
    if codec == "snappy":
        size = next(i for i, byte in enumerate(block) if byte < 0x80) + 1
        length = sum((byte & 0x7F) << (7 * i) for i, byte in enumerate(block[:size]))
        return pa.decompress(block[:-4], length, "snappy", asbytes=True)
    if codec == "zstandard":
        return pa.CompressedInputStream(pa.BufferReader(block), "zstd").read()
    return block


def _compress(codec, block):
    if codec == "deflate":
        return zlib.compress(block)[2:-4]
    if codec == "snappy":
        return pa.compress(block, "snappy", asbytes=True) + zlib.crc32(block).to_bytes(4, "big")
    if codec == "zstandard":
        return pa.compress(block, "zstd", asbytes=True)
    return block


@dataclass
class AvroFile:
    schema: dict
    header: dict  # Without the schema and the codec.
    records: list
    codec: str = "deflate"

    @classmethod
    def parse(cls, content):
        stream = io.BytesIO(content)
        assert stream.read(4) == MAGIC
        header = fastavro.schemaless_reader(stream, HEADER)
        schema = json.loads(header.pop("avro.schema"))
        codec = header.pop("avro.codec", b"null").decode()
        plan = fastavro.parse_schema(without_logical_types(schema))
        sync, records = stream.read(16), []
        while stream.tell() < len(content):
            count = fastavro.schemaless_reader(stream, "long")
            block = io.BytesIO(_decompress(codec, fastavro.schemaless_reader(stream, "bytes")))
            records += [fastavro.schemaless_reader(block, plan) for _ in range(count)]
            assert stream.read(16) == sync
        return cls(schema, header, records, codec)

    def serialize(self, block_records=1000):
        out, sync = io.BytesIO(), os.urandom(16)
        out.write(MAGIC)
        own = {"avro.schema": json.dumps(self.schema).encode(), "avro.codec": self.codec.encode()}
        fastavro.schemaless_writer(out, HEADER, {**self.header, **own})
        out.write(sync)
        plan = fastavro.parse_schema(without_logical_types(self.schema))
        for start in range(0, len(self.records), block_records):
            batch, block = self.records[start : start + block_records], io.BytesIO()
            for record in batch:
                fastavro.schemaless_writer(block, plan, record)
            fastavro.schemaless_writer(out, "long", len(batch))
            fastavro.schemaless_writer(out, "bytes", _compress(self.codec, block.getvalue()))
            out.write(sync)
        return out.getvalue()


def first_blocks(content, count):
    """A container cut where a block ends, which leaves valid Avro."""
    sync = content[-16:]
    parts = content.split(sync)
    assert count + 2 < len(parts), "nothing would be cut"
    return sync.join(parts[: count + 1]) + sync
