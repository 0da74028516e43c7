"""Tables with as many delete files as data files, all of them in need of repair."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from struct import pack

from pyroaring import BitMap

from bench.tables.data_files import ROOT
from bench.tables.forged import PART_ID, Forged, parquet, store
from bench.tables.narrow import Record, by_id

FILES = ROOT / "deletes"
COLUMN_ID, PATH_ID, POSITION_ID = PART_ID + 1, 2147483546, 2147483545
KINDS = ("positions", "referenced", "equality", "vectors")


def data_path(number: int) -> str:
    return f"{FILES}/data/{number:07}.parquet"


@dataclass(frozen=True)
class ManyDeletes(Forged):
    """Each of `count` data files has a wrong null count, and is followed by a delete of one row.
    A third of the deletes have the wrong size, a third are listed twice, and the rest have:

    positions   path bounds that leave out their data file; none has a referenced data file
    referenced  the wrong partition
    equality    a lower bound that leaves out their key
    vectors     the wrong offset in the one Puffin file
    """

    kind: str = KINDS[0]
    is_spread: bool = False  # Ten data files to a partition; or else all in one.

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.count}-{self.per_manifest}" + "-spread" * self.is_spread

    @property
    def format_version(self) -> int:
        return 3 if self.kind == "vectors" else 2

    @property
    def column_ids(self) -> range:
        return range(COLUMN_ID, COLUMN_ID + 1)

    @property
    def fixes(self) -> int:
        return 2 * self.count

    def write_files(self) -> list[tuple[int, Record]]:
        content = parquet({COLUMN_ID: (f"c{COLUMN_ID}", [10, 20, 30])})
        entries = []
        for i, (deletes, fault) in enumerate(self._deletes()):
            data = store(FILES / data_path(i), content, rows=3, part=self._part(i))
            entries.append((2 * i + 1, data | {"null_value_counts": by_id({COLUMN_ID: 1})}))
            resized = deletes | {"file_size_in_bytes": deletes["file_size_in_bytes"] + 1}
            told = ([resized], [deletes, deletes], [deletes | fault])[i % 3]
            entries += [(2 * i + 2, file) for file in told]
        return entries

    def _part(self, number: int) -> int:
        return number // 10 if self.is_spread else 0

    def _deletes(self) -> Iterator[tuple[Record, Record]]:
        """Gives each true record, and the fields that would make it wrong."""
        return {"equality": self._equality, "vectors": self._vectors}.get(
            self.kind, self._positions
        )()

    def _positions(self) -> Iterator[tuple[Record, Record]]:
        template = parquet({PATH_ID: ("file_path", [data_path(0)]), POSITION_ID: ("pos", [1])})
        bounds = {"lower_bounds": b"a", "upper_bounds": b"b"}
        for i in range(self.count):
            content = template.replace(data_path(0).encode(), data_path(i).encode())
            file = store(FILES / f"positions/p{i}.parquet", content, 1, self._part(i))
            file["content"] = 1
            if self.kind == "referenced":
                yield file | {"referenced_data_file": data_path(i)}, {"partition": {"part": -1}}
            else:
                yield file, {name: by_id({PATH_ID: bound}) for name, bound in bounds.items()}

    def _equality(self) -> Iterator[tuple[Record, Record]]:
        content = parquet({COLUMN_ID: (f"c{COLUMN_ID}", [20])})
        fault = {"lower_bounds": by_id({COLUMN_ID: pack("<q", 21)})}
        for i in range(self.count):
            file = store(FILES / f"equality/e{i}.parquet", content, 1, self._part(i))
            yield file | {"content": 2, "equality_ids": [COLUMN_ID]}, fault

    def _vectors(self) -> Iterator[tuple[Record, Record]]:
        body = b"\xd1\xd3\x39\x64" + pack("<qi", 1, 0) + BitMap([1]).serialize()
        blob = pack(">i", len(body)) + body + pack(">I", zlib.crc32(body))
        offsets = [4 + i * len(blob) for i in range(self.count)]
        blobs = [
            {"type": "deletion-vector-v1", "fields": [2147483645]}
            | {"snapshot-id": -1, "sequence-number": -1, "offset": offset, "length": len(blob)}
            | {"properties": {"referenced-data-file": data_path(i), "cardinality": "1"}}
            for i, offset in enumerate(offsets)
        ]
        footer = json.dumps({"blobs": blobs}).encode()
        content = b"PFA1".join([b"", blob * self.count, footer + pack("<ii", len(footer), 0), b""])
        for i, offset in enumerate(offsets):
            file = store(FILES / f"vectors-{self.count}.puffin", content, 1, self._part(i))
            file |= {"content": 1, "referenced_data_file": data_path(i)}
            file |= {"content_offset": offset, "content_size_in_bytes": len(blob)}
            yield file, {"content_offset": offset + 1}
