"""The tables of ../shared that rebuild public bug reports, and those of other writers. What is
expected of them is model-labelled."""

import json
import shutil
import sys
import tarfile

import pytest
from harness import REPO, caulk_json
from harness.forge import forget_cached_manifests
from harness.writer import TABLE, Writer

SHARED = REPO.parent / "shared"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def load_cases():
    if not SHARED.is_dir():
        return {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SHARED / "reports")
        patch.setattr(sys, "dont_write_bytecode", True)
        from cases import CASES
    return CASES


CASES = load_cases()


class Built:
    def __init__(self, build, folder, is_damaged):
        from pyiceberg.catalog.sql import SqlCatalog

        folder.mkdir()
        build(str(folder), is_damaged)
        self.folder, self.catalog, self.names = folder / "t", None, [folder / "t"]
        if (folder / "catalog.db").exists():
            uri = f"sqlite:///{folder}/catalog.db"
            self.catalog, self.names = SqlCatalog("field", uri=uri), ["db.t", "--uri", uri]

    def run(self, command, *flags):
        return caulk_json(command, *self.names, "--depth", "data", *flags)

    def rows(self, where):
        from pyiceberg.expressions import AlwaysTrue, EqualTo, IsNull
        from pyiceberg.table import StaticTable

        forget_cached_manifests()
        load = self.catalog.load_table if self.catalog else StaticTable.from_metadata
        wanted = AlwaysTrue()
        if where:
            wanted = IsNull(where[0]) if where[1] is None else EqualTo(*where)
        return sorted(load(str(self.names[0])).scan(wanted).to_arrow().to_pylist(), key=repr)


@pytest.mark.parametrize("name", CASES)
def test_reported_case(name, tmp_path):
    case = CASES[name]
    twin, table = Built(case, tmp_path / "twin", False), Built(case, tmp_path / "table", True)
    found = twin.run("check")
    assert (found.status, found.warnings) == (0, set()), found

    found = table.run("check")
    if case.expect == "sound":
        assert found.status == 0, found
    elif case.expect == "warning":
        assert found.errors | found.warnings, found
    else:
        assert found.status == 1, found
        repaired = table.run("repair", "--yes")
        assert table.run("check").status == min(repaired.status, 1)
        assert repaired.status == 0 or case.expect == "error", repaired
        # PyIceberg reads no equality deletes.
        if repaired.status == 0 and name != "deletes_in_data_manifest":
            assert table.rows(case.where) == twin.rows(case.where)


def test_other_writers(tmp_path):
    with tarfile.open(SHARED / "writers.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for table in json.loads((tmp_path / "index.json").read_text()):
        folder = tmp_path / table["path"]
        mapping = ("--map-prefix", f"{table['recorded_location']}={folder}")
        found = caulk_json("check", folder / table["metadata"], *mapping, "--depth", "data")
        assert found["complete"] and found["traffic"]["requests"] == 0, (table, found)
        # No label says so, but these list a schema twice, and Iceberg Java cannot load them.
        unlabelled = {"id-repeated"} if table["path"].startswith("duckdb/") else set()
        if table["known_faults"]:
            assert (found.errors | found.warnings) - unlabelled, table
        else:
            assert found.errors == unlabelled, (table, found)


@pytest.mark.parametrize("name", ["delta", "none-v2", "snappy"])
def test_lists_that_disagree(lake, name):
    table = Writer(lake, partitioned=False)
    file = table.data([1])
    shutil.copyfile(SHARED / f"faults/lists-disagree/{name}.parquet", file["file_path"])
    table.commit(file)
    assert lake.check(TABLE, "--depth", "data").errors == {"file-unreadable"}
