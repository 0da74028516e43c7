"""A manifest that is shorter than listed, and parses to its end, is either whole or cut."""

import json
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from harness import REPO, Forge, caulk_json, mishaps
from harness.oracle import assert_list_holds
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing, fixes_of_errors
from harness.writer import TABLE

WRITERS = REPO.parent / "shared/writers.tar.xz"
every_version = pytest.mark.parametrize("version", [1, 2, 3])


@pytest.mark.parametrize("version", [1, 2])
def test_whole_manifests_get_their_true_length(lake, version):
    table = mishaps.manifests_listed_with_the_commits_sums(lake, version)
    assert table.ids() == list(range(30))

    repaired = assert_commits(lake.repair(TABLE))

    assert [f["fix"] for f in repaired.findings("manifest-length-wrong")] == ["safe"] * 2, repaired
    assert table.ids() == list(range(30))
    assert_list_holds(table.forge)
    assert_sound(lake, TABLE)


def test_entries_of_whole_manifests_are_checked(lake):
    table = mishaps.manifests_listed_with_the_commits_sums(lake)
    table.forge.delete(table.forge.files()[2]["file_path"])
    found = lake.check(TABLE)
    assert "file-missing" in found.errors and found["counts"]["entries_checked"] == 3, found


@every_version
def test_cut_manifest_has_no_safe_fix(lake, version):
    mishaps.cut_manifest(lake, version)
    held_back = assert_writes_nothing(lake, 1, "repair", TABLE)
    assert "safe" not in fixes_of_errors(held_back), held_back


@every_version
def test_unsafe_fix_of_a_cut_manifest_keeps_what_survives(lake, version):
    table = mishaps.cut_manifest(lake, version)
    for path in set(table.folder.glob("data/*")) - {
        Path(f["file_path"]) for f in table.forge.files()
    }:
        path.unlink()

    repaired = assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    assert table.ids() == list(range(20))
    assert sum(f["rows_at_stake"] or 0 for f in repaired["findings"] if f["planned"]) == 20
    assert_sound(lake, TABLE)


@pytest.mark.skipif(not WRITERS.exists(), reason="../shared/writers.tar.xz is absent")
def test_clickhouse_table_with_summed_lengths_keeps_every_row(tmp_path):
    name = "clickhouse-25.8/p_bucket"
    with tarfile.open(WRITERS) as archive:
        for member in archive:
            if member.isfile() and (name in member.name or member.name.endswith("index.json")):
                path = tmp_path / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    about = next(t for t in json.loads((tmp_path / "index.json").read_text()) if t["path"] == name)
    folder, recorded = tmp_path / name, about["recorded_location"].rstrip("/")
    mapping = ("--map-prefix", f"{recorded}={folder}")

    def resolve(path):
        return path if path.startswith(str(folder)) else path.replace(recorded, str(folder), 1)

    def rows(head):
        files = Forge(head, resolve=resolve).files()
        return [
            row for f in files for row in pq.ParquetFile(resolve(f["file_path"])).read().to_pylist()
        ]

    head = folder / about["metadata"]
    before = rows(head)
    assert len(before) == 4

    repaired = caulk_json("repair", head, "--yes", "--detached", *mapping)

    assert repaired.status == 0, repaired
    assert {f["fix"] for f in repaired.findings("manifest-length-wrong")} == {"safe"}, repaired
    head = resolve(repaired["metadata_location"])
    assert sorted(rows(head), key=repr) == sorted(before, key=repr)
    after = caulk_json("check", head, "--depth", "data", *mapping)
    assert (after.status, after["counts"]["total_rows"]) == (0, 4), after
