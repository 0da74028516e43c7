"""Millions of entries, without their files. Of 100, 90 are data files, 9 are position deletes that
each name one of those, and one is a second entry of a data file. Both are drawn at random."""

import hashlib
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from bench.tables import narrow
from bench.tables.data_files import FILES_PER_BATCH, ROOT
from bench.tables.table import Table

PATH_ID = 2147483546  # Of a position delete's `file_path` column.
NAME = b"#" * 32  # Stands for a file's name, which is as long.
FILE_BYTES = 1000


def name_of(number: int) -> bytes:
    return hashlib.md5(b"%d" % number).hexdigest().encode()


@dataclass(frozen=True)
class Crowd(Table):
    """`count` is of the entries."""

    @property
    def folder(self) -> Path:
        return ROOT / f"tables/crowd-{self.count}"

    @property
    def data_files(self) -> int:
        return self.count // 100 * 90

    @cached_property
    def wrong_paths(self) -> set[str]:
        return {
            data_path(number // FILES_PER_BATCH).replace(NAME.decode(), name_of(number).decode())
            for number in self._draw(1)
        }

    def reset(self) -> None:
        """Nothing repairs it."""

    def build(self) -> "Crowd":
        if self.metadata.exists():
            return self
        print(f"building {self.folder}", file=sys.stderr)
        self.metadata.parent.mkdir(parents=True, exist_ok=True)
        rows = [
            *self._write("again", self._draw(1), deletes=False),
            *self._write("deletes", self._draw(9), deletes=True),
            *self._write("data", range(self.data_files), deletes=False),
        ]
        live = self.data_files + self.count // 100
        summary = {"operation": "overwrite", "total-records": live * narrow.ROWS}
        summary |= {"total-data-files": live, "total-delete-files": self.count - live}
        narrow.write_metadata(self.metadata, [narrow.snapshot(self.folder, 1, rows, summary)])
        return self

    def _draw(self, percent: int) -> list[int]:
        count = self.count // 100 * percent
        return sorted(random.Random(percent).sample(range(self.data_files), count))

    def _write(self, stem: str, numbers: Sequence[int], deletes: bool) -> Iterator[bytes]:
        """Writes manifests, and gives the list's rows for them."""
        for start in range(0, len(numbers), self.per_manifest):
            entries = [
                template(number // FILES_PER_BATCH, deletes).replace(NAME, name_of(number))
                for number in numbers[start : start + self.per_manifest]
            ]
            path = self.metadata.with_name(f"{stem}-{start}.avro")
            size = (narrow.DELETES if deletes else narrow.DATA).write(path, entries)
            yield narrow.listed(path, size, 1, len(entries), content=int(deletes))


def data_path(batch: int, suffix: str = "") -> str:
    return f"/warehouse/db/crowd/data/batch={batch}/{NAME.decode()}{suffix}.parquet"


@cache
def template(batch: int, deletes: bool) -> bytes:
    file = narrow.data_file(data_path(batch, "-deletes" * deletes), batch, FILE_BYTES)
    if deletes:
        bounds = narrow.by_id({PATH_ID: data_path(batch).encode()})
        file |= {"content": 1, "lower_bounds": bounds, "upper_bounds": bounds}
        file |= {"value_counts": None, "null_value_counts": None}
    return narrow.DATA.encode({"status": narrow.ADDED, "snapshot_id": 1, "data_file": file})
