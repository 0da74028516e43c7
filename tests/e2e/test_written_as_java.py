"""A repair writes manifests and lists as Iceberg Java does for the table's format version."""

import shutil

import pytest
from harness import REPO, Forge, caulk_json


def without_docs(schema):
    if isinstance(schema, list):
        return [without_docs(item) for item in schema]
    if isinstance(schema, dict):
        return {key: without_docs(item) for key, item in schema.items() if key != "doc"}
    return schema


def list_and_manifest(forge):
    listing = forge.read_avro(forge.snapshot()["manifest-list"])
    [listed] = listing.records
    return listing, forge.read_avro(listed["manifest_path"])


@pytest.fixture(params=[1, 2, 3], ids="v{}".format)
def written(request, tmp_path):
    """The list and the manifest of a table that Java wrote, and those of its repair."""
    recorded, folder = f"/samples/v{request.param}", tmp_path / "table"
    shutil.copytree(REPO / f"tests/repair/tables/v{request.param}", folder)
    run = caulk_json("repair", folder, "--map-prefix", f"{recorded}={folder}", "--yes")
    assert (run.status, run["counts"]["manifests_rewritten"]) == (0, 1), run

    def moved(path):
        return str(path).replace(recorded, str(folder))

    return [
        list_and_manifest(Forge(folder / f"metadata/v{number}.metadata.json", resolve=moved))
        for number in (1, 2)
    ]


def test_schemas_are_javas(written):
    for java, ours in zip(*written, strict=True):
        assert ours.schema == without_docs(java.schema)


def test_headers_are_javas(written):
    (java_list, java_manifest), (our_list, our_manifest) = written
    # "iceberg.schema" repeats the Avro schema, and is not in the spec.
    assert our_list.header.keys() == java_list.header.keys() - {"iceberg.schema"}
    assert our_list.header["format-version"] == java_list.header["format-version"]
    assert our_list.header["parent-snapshot-id"] == java_list.header["snapshot-id"]
    # The spec asks for "schema-id", which Java leaves out.
    del java_manifest.header["iceberg.schema"]
    assert our_manifest.header == {**java_manifest.header, "schema-id": b"0"}


def test_another_reader_finds_each_value_in_its_field(written):
    (_, java_manifest), (our_list, our_manifest) = written
    [listed], [entry], [old] = our_list.records, our_manifest.records, java_manifest.records
    rows = entry["data_file"]["record_count"]
    assert rows != old["data_file"]["record_count"]
    assert entry["snapshot_id"] is not None
    for name in ("file_path", "file_size_in_bytes", "lower_bounds", "split_offsets"):
        assert entry["data_file"][name] == old["data_file"][name]
    assert listed["added_snapshot_id"] == int(our_list.header["snapshot-id"])
    for position, status in enumerate(("existing", "added", "deleted")):
        counts = listed[f"{status}_files_count"], listed[f"{status}_rows_count"]
        assert counts == ((1, rows) if position == entry["status"] else (0, 0))
    assert (listed["partitions"], listed["key_metadata"]) == ([], None)
