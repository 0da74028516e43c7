"""Another writer's commit, which deals a table's entries out to new manifests."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pyiceberg.manifest import write_manifest_list

from bench.tables.entries import FILE_IO, SNAPSHOT_ID, EntryStamper, avro_long
from bench.tables.table import Table

RIVAL_ID = SNAPSHOT_ID + 1


class CarryingStamper(EntryStamper):
    """Its entries are EXISTING, with the sequence number 1."""

    def entry(self, number: int, fault: str | None) -> bytes:
        null, present = avro_long(0), avro_long(1)
        added = avro_long(1) + present + avro_long(SNAPSHOT_ID) + null * 2
        existing = avro_long(0) + present + avro_long(SNAPSHOT_ID) + (present + avro_long(1)) * 2
        entry = super().entry(number, fault)
        assert entry.startswith(added)
        return existing + entry[len(added) :]


@dataclass(frozen=True)
class Contested(Table):
    """A table in a folder of its own, since its cases keep commits from run to run."""

    @property
    def folder(self) -> Path:
        return Path(f"{super().folder}-contested")

    def newest(self) -> tuple[int, Path]:
        """The version and the path of its newest metadata file."""
        files = self.metadata.parent.glob("v*.metadata.json")
        return max((int(path.name[1:].partition(".")[0]), path) for path in files)

    def stage_rival(self) -> tuple[Path, Path]:
        """Writes a child of the head, and gives its metadata file and the name that commits it.
        Neighbouring entries go to different manifests. They are true if the head is a repair."""
        version, path = self.newest()
        metadata = json.loads(path.read_text())
        parent = metadata["snapshots"][-1]
        table = self if parent["snapshot-id"] == SNAPSHOT_ID else replace(self, wrong=0)
        sequence_number = parent["sequence-number"] + 1
        manifests, step = [], self.count // self.per_manifest
        stamper = CarryingStamper(self.files)
        for start in range(step):
            span = range(start, self.count, step)
            manifest = self.folder / f"rival-{table.wrong}-{start}.avro"
            if not manifest.exists():
                entries = ((number, table.faults.get(number)) for number in span)
                stamper.write(manifest.with_suffix(".part"), entries, deflate=True)
                manifest.with_suffix(".part").rename(manifest)
            record = table._listed(manifest, span)
            # The sequence number and the snapshot; then existing files and rows for added ones.
            record[4], record[6] = sequence_number, RIVAL_ID
            record[7], record[8], record[10], record[11] = 0, record[7], 0, record[10]
            manifests.append(record)
        output = FILE_IO.new_output(str(self.folder / f"rival-{table.wrong}-list.avro"))
        Path(output.location).unlink(missing_ok=True)
        ids = (RIVAL_ID, parent["snapshot-id"], sequence_number)
        with write_manifest_list(2, output, *ids, "deflate") as writer:
            writer.add_manifests(manifests)
        totals = {key: n for key, n in parent["summary"].items() if key.startswith("total-")}
        metadata["snapshots"].append(
            parent
            | {"snapshot-id": RIVAL_ID, "parent-snapshot-id": parent["snapshot-id"]}
            | {"sequence-number": sequence_number, "manifest-list": output.location}
            | {"summary": {"operation": "replace", **totals}}
        )
        metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"] = RIVAL_ID
        metadata["last-sequence-number"] = sequence_number
        now = metadata["last-updated-ms"]
        metadata["snapshot-log"].append({"snapshot-id": RIVAL_ID, "timestamp-ms": now})
        metadata["metadata-log"].append({"metadata-file": str(path), "timestamp-ms": now})
        staged = self.folder / "rival.json"
        staged.write_text(json.dumps(metadata))
        return staged, path.with_name(f"v{version + 1}.metadata.json")
