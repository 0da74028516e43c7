"""A long history. Each commit adds one file, and manifests merge at 100, as in Java's default."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow

from bench.tables import narrow
from bench.tables.data_files import ROOT
from bench.tables.table import Table

MERGE_AT = 100


@dataclass(frozen=True)
class History(Table):
    """`count` is of the snapshots."""

    holders: int = 0  # If any, the first file is missing, and so many of the snapshots hold it.

    @property
    def folder(self) -> Path:
        return ROOT / f"tables/history-{self.count}-{self.holders}"

    def data_path(self, commit: int) -> Path:
        return self.folder / f"data/{commit}.parquet"

    def reset(self) -> None:
        """Nothing repairs it."""

    def build(self) -> "History":
        if self.metadata.exists():
            return self
        print(f"building {self.folder}", file=sys.stderr)
        shutil.rmtree(self.folder, ignore_errors=True)
        for child in ("data", "metadata"):
            (self.folder / child).mkdir(parents=True)
        columns = {"id": range(narrow.ROWS), "batch": [0] * narrow.ROWS}
        pq.write_table(pa.table(columns, schema_to_pyarrow(narrow.SCHEMA)), self.data_path(1))
        for commit in range(2, self.count + 1):
            os.link(self.data_path(1), self.data_path(commit))
        snapshots = self._write_commits(self.data_path(1).stat().st_size)
        if self.holders:
            self.data_path(1).unlink()
        narrow.write_metadata(self.metadata, snapshots)
        return self

    def _write_commits(self, file_size: int) -> list[narrow.Record]:
        snapshots = []
        live: list[bytes] = []  # As a merged manifest has them.
        rows: list[bytes] = []
        for commit in range(1, self.count + 1):
            summary: narrow.Record = {"operation": "append"}
            removes = commit - 1 == self.holders > 0
            if removes:
                summary = {"operation": "overwrite", "deleted-data-files": 1}
                summary["deleted-records"] = narrow.ROWS
                del live[0]
            merged = []
            if removes or len(rows) == MERGE_AT:
                merged, rows = list(live), []
            file = narrow.data_file(str(self.data_path(commit)), 0, file_size)
            entry = {"status": narrow.ADDED, "snapshot_id": commit, "data_file": file}
            path = self.folder / f"metadata/m{commit}.avro"
            size = narrow.DATA.write(path, [narrow.DATA.encode(entry), *merged])
            rows.insert(0, narrow.listed(path, size, commit, 1, len(merged)))
            numbers = {"sequence_number": commit, "file_sequence_number": commit}
            live.append(narrow.DATA.encode(entry | numbers | {"status": narrow.EXISTING}))
            summary |= {"added-data-files": 1, "added-records": narrow.ROWS}
            summary |= {"total-data-files": len(live), "total-records": len(live) * narrow.ROWS}
            snapshots.append(narrow.snapshot(self.folder, commit, rows, summary))
        return snapshots
