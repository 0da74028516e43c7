"""Tables that other people's engines wrote, from ../shared/tables, with model-labelled faults."""

import json
import re
import shutil

import pytest
from harness import REPO, Forge, caulk_json
from harness.oracle import applied_deletes, identities

SHARED = REPO.parent / "shared/tables"
INDEX = json.loads((SHARED / "index.json").read_text()) if SHARED.is_dir() else []
pytestmark = pytest.mark.skipif(not INDEX, reason="../shared/tables is absent")

# Each kind of label, and the findings that may report it.
NAMES = {
    "file_size": {"file-size-wrong", "file-overwritten"},
    "record_count": {"record-count-wrong", "file-overwritten"},
    "null_count": {"null-count-wrong"},
    "column_size": {"column-size-stale"},
    "bound": {"bound-excludes-data", "bound-malformed"},
    "delete_path_bound": {"bound-excludes-data"},
    "field_ids": {
        "bound-excludes-data",
        "bound-malformed",
        "column-type-wrong",
        "field-ids-missing",
    },
    "partition_tuple": {"partition-value-wrong", "manifest-nonconforming", "delete-misfiled"},
    "manifest_length": {"manifest-length-wrong"},
    "manifest_list_count": {"manifest-counts-wrong"},
    "summary_total": {"summary-total-wrong"},
    "puffin_framing": {"deletion-vector-damaged"},
    "delete_rows": {"delete-rows-invalid"},
}
# Labelled healthy, though Iceberg Java cannot load the first two, nor add a column to the third.
UNLABELLED = {
    "duckdb-iceberg/equality_delete_extra_column": {"metadata-malformed"},
    "duckdb-iceberg/timestamptz_ns": {"counter-low"},
    "impala/iceberg_uppercase_col": {"counter-low"},
}


def plain(path):
    return re.sub(r"^file:(//)?", "", str(path))


class Copy:
    """A writable copy of one table."""

    def __init__(self, table, folder):
        self.folder, self.recorded = folder, plain(table["recorded_location"])
        shutil.copytree(SHARED / table["path"], folder, copy_function=shutil.copyfile)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        self.flags = ("--map-prefix", f"{table['recorded_location']}={folder}")
        self.head = folder / table["metadata"]
        # No path may lead to the hosts that these tables name.
        for entry in self.forge().entries():
            self.resolve(entry["data_file"]["file_path"])

    def resolve(self, path):
        if plain(path).startswith(str(self.folder)):
            return path
        assert plain(path).startswith(self.recorded)
        return f"{self.folder}/{plain(path).removeprefix(self.recorded)}"

    def forge(self):
        return Forge(self.head, resolve=self.resolve)

    def run(self, command, *flags):
        outcome = caulk_json(command, self.head, *self.flags, *flags)
        assert outcome["traffic"]["requests"] == 0
        return outcome


def is_reported(label, found):
    kind, subject = label.split(": ")[:2]
    return any(
        finding["name"] in NAMES[kind]
        and (kind == "summary_total" or subject in f"{finding['file']} {finding['manifest']}")
        for finding in found["findings"]
    )


@pytest.mark.parametrize("table", INDEX, ids=[table["path"] for table in INDEX])
def test_shared_table(table, tmp_path):
    copy = Copy(table, tmp_path / "table")
    labels = table["known_faults"]
    expected = {name for label in labels for name in NAMES[label.split(":")[0]]}
    expected |= UNLABELLED.get(table["path"], set())
    for depth in ("metadata", "sizes", "footers", "data"):
        found = copy.run("check", "--depth", depth)
        assert "error" not in found.report and found["complete"], found
        assert found.errors <= expected, found
    assert found["counts"]["entries_checked"] == table["live_files"]
    assert [label for label in labels if not is_reported(label, found)] == [], found

    before = copy.forge()
    repaired = copy.run("repair", "--depth", "data", "--detached", "--yes")
    safe = [f for f in found.findings(severity="error") if f["fix"] == "safe"]
    assert repaired["committed"] == bool(safe), repaired
    if not safe:
        return
    copy.head = copy.resolve(repaired["metadata_location"])
    left = copy.run("check", "--depth", "data").findings(severity="error")
    assert len(left) == repaired["errors_remaining"]
    assert [finding for finding in left if finding["fix"] == "safe"] == []
    applied = [applied_deletes(forge) for forge in (before, copy.forge())]
    if "deletion-vector-damaged" in expected:  # A mended vector is in a new file.
        applied = [sorted(target for _, target in pairs) for pairs in applied]
    assert applied[0] == applied[1]
    if not expected & {"deletion-vector-damaged", "partition-value-wrong"}:
        assert identities(copy.forge()) == identities(before)
