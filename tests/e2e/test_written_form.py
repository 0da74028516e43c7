"""caulk writes manifests and lists as Java does: other engines copy their schemas, and some
catalogs admit files by name."""

import re

import pytest
from harness import recipes
from harness.verdicts import assert_commits
from harness.writer import TABLE, Writer

UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
every_version = pytest.mark.parametrize("version", [1, 2, 3])


def optionality(schema):
    """For each field id at any depth, whether the field may be null."""
    if isinstance(schema, list):
        return {key: value for item in schema for key, value in optionality(item).items()}
    if not isinstance(schema, dict):
        return {}
    own = {schema["field-id"]: isinstance(schema["type"], list)} if "field-id" in schema else {}
    return own | optionality([schema.get(key) for key in ("type", "fields", "items")])


def forms(forge):
    locations = forge.snapshot()["manifest-list"], forge.entries()[1]["manifest"]
    return [optionality(forge.read_avro(location).schema) for location in locations]


@every_version
def test_fields_are_optional_where_javas_are(spark_lake, version):
    table = recipes.wide(spark_lake, version, "parquet")
    forge = spark_lake.forge(table)
    javas = forms(forge)
    with forge.data_file(1) as file:
        file["file_size_in_bytes"] += 1

    assert_commits(spark_lake.repair(table))

    assert forms(spark_lake.forge(table)) == javas


@every_version
def test_files_are_named_as_javas_are(lake, version):
    table = Writer(lake, version)
    table.fill(2)
    for index in (0, 1):
        with table.forge.data_file(index) as file:
            file["file_size_in_bytes"] += 1

    for command in ("repair", "undo"):
        before = set(table.folder.glob("metadata/*.avro"))
        snapshot = assert_commits(lake.run(command, TABLE, "--yes"))["new_snapshot_id"]

        *manifests, listed = sorted(
            p.name for p in set(table.folder.glob("metadata/*.avro")) - before
        )
        assert re.fullmatch(rf"snap-{snapshot}-\d+-{UUID}\.avro", listed)
        assert manifests
        assert [name for name in manifests if not re.fullmatch(rf"{UUID}-m\d+\.avro", name)] == []
