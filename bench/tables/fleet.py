"""Many tables of 1,000 files. Each has them in a folder of its own, and two states: `night` lacks
the last 1%, which `morning` has in a second manifest."""

import sqlite3
import sys
import uuid
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.tables.data_files import FILES_PER_BATCH, ROOT, SMALL
from bench.tables.table import Table

NEW_FILES = FILES_PER_BATCH // 100
STATES = ("night", "morning")


@dataclass(frozen=True)
class Fleet(Table):
    wrong: int = 0

    @property
    def tables(self) -> range:
        return range(self.count // FILES_PER_BATCH)

    @property
    def folder(self) -> Path:
        return ROOT / f"fleets/{self.writer}-{self.count}"

    def home(self, table: int, state: str) -> Path:
        return self.folder / f"t{table}/{state}"

    def data(self, table: int) -> Path:
        return Path(SMALL.path(table * FILES_PER_BATCH)).parent

    def uri(self, state: str) -> str:
        return f"sqlite:///{self.folder}/{state}.db"

    def build(self) -> "Fleet":
        if (self.folder / "morning.db").exists():
            return self
        print(f"building {self.folder}", file=sys.stderr)
        self.files.write(self.count)
        self.metadata.parent.mkdir(parents=True, exist_ok=True)
        spans = {table: self._spans(table) for table in self.tables}
        manifests = {self._manifest_path(span): span for two in spans.values() for span in two}
        self._write_manifests({p: span for p, span in manifests.items() if not p.exists()})
        for table in self.tables:
            self._write_table(table, spans[table])
        for state in STATES:
            self._write_catalog(state)
        return self

    @staticmethod
    def _spans(table: int) -> tuple[range, range]:
        start, end = table * FILES_PER_BATCH, (table + 1) * FILES_PER_BATCH
        return range(start, end - NEW_FILES), range(end - NEW_FILES, end)

    def _write_table(self, table: int, spans: tuple[range, range]) -> None:
        location, manifests = self.folder / f"t{table}", {}
        for state, span in zip(STATES, spans, strict=True):
            self.home(table, state).mkdir(parents=True, exist_ok=True)
            manifest = location / f"{state}.avro"
            manifest.write_bytes(self._manifest_path(span).read_bytes())
            manifests[manifest] = span
            self._commit(
                self.home(table, state) / self.metadata.name,
                manifests,
                location=str(location),
                table_uuid=uuid.UUID(int=table),
                properties={"write.data.path": str(self.data(table))},
            )

    def _write_catalog(self, state: str) -> None:
        columns = "catalog_name, table_namespace, table_name, metadata_location"
        rows = [(f"t{t}", str(self.home(t, state) / self.metadata.name)) for t in self.tables]
        with closing(sqlite3.connect(self.folder / f"{state}.db")) as database, database:
            database.execute(
                f"CREATE TABLE IF NOT EXISTS iceberg_tables ({columns}, previous_metadata_location,"
                " PRIMARY KEY (catalog_name, table_namespace, table_name))"
            )
            insert = f"REPLACE INTO iceberg_tables ({columns}) VALUES ('lake', 'db', ?, ?)"
            database.executemany(insert, rows)
