"""The benchmark's tables: built once under $CAULK_CACHE/bench, sharing files and manifests."""

import hashlib
import struct
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pyiceberg.manifest import (
    ManifestContent,
    ManifestFile,
    PartitionFieldSummary,
    write_manifest_list,
)
from pyiceberg.table.refs import SnapshotRef
from pyiceberg.table.snapshots import Operation, Snapshot, Summary

from bench.programs import java
from bench.tables.data_files import FILES_PER_BATCH, ROOT, SMALL, DataFiles
from bench.tables.entries import FAULTS, FILE_IO, SNAPSHOT_ID, EntryStamper, empty_table
from bench.timing import Contender


@dataclass(frozen=True)
class Table:
    count: int
    writer: str = "java"  # Of its manifests; or "pyiceberg".
    wrong: int = len(FAULTS)  # So many entries have a fault.
    per_manifest: int = 10_000
    files: DataFiles = SMALL
    loses_manifest: bool = False  # The first is listed in the metadata folder, where it is not.

    @property
    def folder(self) -> Path:
        parts = (self.files.name, self.count, self.writer, self.wrong, self.per_manifest)
        return ROOT / "tables" / ("-".join(map(str, parts)) + "-lost" * self.loses_manifest)

    @property
    def metadata(self) -> Path:
        return self.folder / "metadata/v1.metadata.json"

    @property
    def paths(self) -> Path:
        """A list of the data files, one a line."""
        return self.folder / "paths.txt"

    @cached_property
    def faults(self) -> dict[int, str]:
        """By file number: spread evenly, with the last in the last file."""
        numbers = (self.count - 1 - i * (self.count // self.wrong) for i in range(self.wrong))
        return {number: FAULTS[i % len(FAULTS)] for i, number in enumerate(numbers)}

    @cached_property
    def wrong_paths(self) -> set[str]:
        return set(map(self.files.path, self.faults))

    def build(self) -> "Table":
        if self.metadata.exists():
            self.reset()
            return self
        print(f"building {self.folder}", file=sys.stderr)
        self.files.write(self.count)
        self.metadata.parent.mkdir(parents=True, exist_ok=True)
        self.paths.write_text("".join(f"{self.files.path(n)}\n" for n in range(self.count)))
        starts = range(0, self.count, self.per_manifest)
        spans = [range(start, min(start + self.per_manifest, self.count)) for start in starts]
        manifests = {self._manifest_path(span): span for span in spans}
        self._write_manifests({p: span for p, span in manifests.items() if not p.exists()})
        self.reset()
        self._commit(self.metadata, manifests)
        return self

    def files_of_repairs(self) -> list[Path]:
        own = (self.metadata.name, "list.avro")
        return [path for path in self.metadata.parent.iterdir() if path.name not in own]

    def reset(self) -> None:
        """Takes back any repair."""
        for path in self.files_of_repairs():
            path.unlink()

    def _manifest_path(self, span: range) -> Path:
        damage = hashlib.md5(repr(list(map(self.faults.get, span))).encode()).hexdigest()[:8]
        return self.files.folder / f"manifests/{self.writer}-{span.start}-{damage}.avro"

    def _write_manifests(self, manifests: dict[Path, range]) -> None:
        stamper, by_java = EntryStamper(self.files), self.writer == "java"
        (self.files.folder / "manifests").mkdir(exist_ok=True)
        drafts = {path.with_suffix(".draft.avro"): span for path, span in manifests.items()}
        for draft, span in drafts.items():
            entries = ((number, self.faults.get(number)) for number in span)
            stamper.write(draft, entries, deflate=not by_java)
        if by_java and drafts:
            metadata = self.metadata.with_name("draft.metadata.json")
            self._commit(metadata, drafts)
            subprocess.run([*java("RewriteManifests"), str(metadata)], check=True)
            for draft in drafts:
                Path(f"{draft}.avro").replace(draft)
        for draft, path in zip(drafts, manifests, strict=True):
            draft.rename(path)

    def _listed(self, path: Path, span: range) -> ManifestFile:
        lower, upper = (struct.pack("<i", span[i] // FILES_PER_BATCH) for i in (0, -1))
        miscounted = sum(self.faults.get(number) == "record count" for number in span)
        return ManifestFile.from_args(
            manifest_path=str(path),
            manifest_length=path.stat().st_size,
            partition_spec_id=0,
            content=ManifestContent.DATA,
            sequence_number=1,
            min_sequence_number=1,
            added_snapshot_id=SNAPSHOT_ID,
            added_files_count=len(span),
            added_rows_count=len(span) * self.files.rows + miscounted,
            existing_files_count=0,
            existing_rows_count=0,
            deleted_files_count=0,
            deleted_rows_count=0,
            partitions=[PartitionFieldSummary(False, False, lower, upper)],
        )

    def _commit(self, metadata: Path, spans: dict[Path, range], **overrides: object) -> None:
        manifests = [self._listed(path, span) for path, span in spans.items()]
        if self.loses_manifest and metadata == self.metadata:
            manifests[0][0] = str(metadata.with_name(Path(manifests[0].manifest_path).name))
        output = FILE_IO.new_output(str(metadata.with_name("list.avro")))
        with write_manifest_list(2, output, SNAPSHOT_ID, None, 1, "deflate") as writer:
            writer.add_manifests(manifests)
        rows = sum(manifest.added_rows_count for manifest in manifests)
        files = sum(map(len, spans.values()))
        totals = {"total-records": str(rows), "total-data-files": str(files)}
        snapshot = Snapshot(
            snapshot_id=SNAPSHOT_ID,
            sequence_number=1,
            manifest_list=output.location,
            summary=Summary(Operation.APPEND, **totals),
            schema_id=0,
        )
        changes = {
            "location": str(self.folder),
            "properties": {"write.data.path": f"{self.files.folder}/data"},
            "snapshots": [snapshot],
            "current_snapshot_id": SNAPSHOT_ID,
            "refs": {"main": SnapshotRef(snapshot_id=SNAPSHOT_ID, snapshot_ref_type="branch")},
            "last_sequence_number": 1,
            "last_updated_ms": snapshot.timestamp_ms,
        }
        table = empty_table(self.files).model_copy(update=changes | overrides)
        metadata.write_text(table.model_dump_json())


Case = tuple[Table, Callable[[Table], list[Contender]]]
