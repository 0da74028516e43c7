"""Copies of tables that Spark wrote: of their bytes, and by `rewrite_table_path`."""

import csv
import os
import shutil
import uuid
from pathlib import Path

import pytest
from harness import Lake, caulk, caulk_json, recipes
from harness.forge import POSITION_DELETES, Forge, local_path
from harness.lake import fingerprint
from harness.orders import ORDERS, create_orders, miscount, order_rows
from harness.spark import add_catalog

DEPTHS = ("metadata", "sizes", "footers", "data")


def copy_bytes(lake, table, to, **options):
    return Path(shutil.copytree(lake.table_folder(table), to, **options))


def rewritten_copy(lake, folder, version=2, file_format="parquet"):
    """The metadata files of a new table and of its copy. The procedure needs one spelling of all
    paths, which a Hadoop catalog has."""
    name, to = f"c{uuid.uuid4().hex}", folder / "copy/db/t"
    add_catalog(lake.spark, name, {"type": "hadoop", "warehouse": f"{folder}/own"})
    for statement in (
        f"""CREATE TABLE {{t}} (id bigint, region string, amount decimal(9, 2), ts timestamp,
                               note string, place struct<x: double>)
            USING iceberg PARTITIONED BY (months(ts), region) TBLPROPERTIES (
            'format-version'='{version}', 'write.format.default'='{file_format}',
            {recipes.MERGE_ON_READ if version > 1 else "'owner.team'='sales'"})""",
        recipes.insert_events(0, 200),
        recipes.insert_events(200, 400),
        "DELETE FROM {t} WHERE id IN (5, 105)",
        f"CALL {name}.system.rewrite_manifests('db.t')",
    ):
        lake.query(statement.replace("{t}", f"{name}.db.t"))
    ((head, plan, *_),) = lake.query(
        f"""CALL {name}.system.rewrite_table_path(table => 'db.t', source_prefix => '{folder}/own',
            target_prefix => '{folder}/copy', staging_location => '{folder}/staging')"""
    )
    for source, target in csv.reader(local_path(plan).read_text().splitlines()):
        local_path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(local_path(source), local_path(target))
    return folder / "own/db/t/metadata" / head, to / "metadata" / head


def compare(lake, table, copy, *flags):
    run = lake.run("compare", table, copy, *flags)
    assert run["exit_status"] == run.status
    return run.report


def differences(report):
    return {(file["kind"], Path(file["copy_file"]).name) for file in report["files"]}


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def assert_same(lake, table, copy):
    for depth in DEPTHS:
        report = compare(lake, table, copy, "--depth", depth)
        assert (report["exit_status"], report["verdict"]) == (0, "same"), report
    assert compare(lake, copy, table, "--depth", "data")["verdict"] == "same"
    return report


@pytest.mark.parametrize("recipe", [recipes.events, recipes.evolved])
def test_a_copy_of_the_bytes_is_the_same(spark_lake, tmp_path, recipe):
    table = recipe(spark_lake)
    copy = copy_bytes(spark_lake, table, tmp_path / "copy")
    before = spark_lake.state(), fingerprint(copy)
    report = assert_same(spark_lake, table, copy)
    files = [path for path in copy.rglob("*.*") if not path.name.endswith(".json")]
    assert report["counts"]["files_compared"] == len([path for path in files if path.is_file()])
    assert (spark_lake.state(), fingerprint(copy)) == before


@pytest.mark.parametrize(
    ("version", "file_format"), [(1, "parquet"), (2, "parquet"), (2, "avro"), (3, "parquet")]
)
def test_a_copy_with_other_paths_is_the_same(spark_lake, tmp_path, version, file_format):
    table, head = rewritten_copy(spark_lake, tmp_path, version, file_format)
    assert_same(spark_lake, table, head)
    if version == 1:
        return
    own, other = (
        local_path(forge.files(POSITION_DELETES)[0]["file_path"])
        for forge in (Forge(str(table)), Forge(str(head)))
    )
    rewritten = other.read_bytes()
    assert own.read_bytes() != rewritten
    if version == 3:
        flip(other, 20)
        assert compare(spark_lake, table, head)["verdict"] == "same"
        assert differences(compare(spark_lake, table, head, "--depth", "data")) == {
            ("differs", other.name)
        }
    shutil.copy(own, other)  # It still names the table's files, so it deletes nothing.
    with Forge(str(head)).data_file(0, POSITION_DELETES) as file:
        file["file_size_in_bytes"] = own.stat().st_size
    assert differences(compare(spark_lake, table, head, "--depth", "data")) == {
        ("differs", other.name)
    }


def test_damage_to_a_copy_with_other_paths(spark_lake, tmp_path):
    table, head = rewritten_copy(spark_lake, tmp_path)
    forge = Forge(str(head))
    lost = local_path(forge.files()[3]["file_path"])
    lost.unlink()
    assert differences(compare(spark_lake, table, head)) == {("missing", lost.name)}
    miscount(forge)
    messages = [file["message"] for file in compare(spark_lake, table, head)["files"]]
    assert any(message.endswith("differs in its record count") for message in messages), messages


def test_each_depth_sees_more(spark_lake, tmp_path):
    table = spark_lake.restore(
        "noise",
        "CREATE TABLE {t} (id bigint) USING iceberg",
        *(f"INSERT INTO {{t}} SELECT xxhash64(id, {i}) FROM range(10000)" for i in range(4)),
    )
    copy = copy_bytes(spark_lake, table, tmp_path / "copy")
    manifest = next(copy.glob("metadata/*-m0.avro"))
    gone, cut, footer, page = sorted(copy.glob("data/*.parquet"))
    flip(manifest, 30)
    gone.unlink()
    os.truncate(cut, 100)
    flip(footer, -20)
    flip(page, 1000)
    expected = {("differs", manifest.name)}
    more = [[], [("missing", gone), ("differs", cut)], [("differs", footer)], [("differs", page)]]
    for depth, found in zip(DEPTHS, more, strict=True):
        expected |= {(kind, path.name) for kind, path in found}
        report = compare(spark_lake, table, copy, "--depth", depth, "--threads", "3")
        assert (report["exit_status"], differences(report)) == (1, expected)
    text = spark_lake.text("compare", table, copy, "--depth", "data").stdout
    assert "first at offset 1,000" in text
    assert text.endswith("DIFFERENT: 1 file missing, 4 files different.\n")


def test_a_copy_that_is_behind(lake, forge, tmp_path):
    copy = copy_bytes(lake, ORDERS, tmp_path / "copy")
    table = lake.load(ORDERS)
    table.append(order_rows(40, 50))
    table.delete("id < 10")
    ids = [str(snapshot.snapshot_id) for snapshot in table.snapshots()[-2:]]
    report = compare(lake, ORDERS, copy)
    assert [commit["snapshot_id"] for commit in report["commits_lacking"]] == ids
    assert (report["exit_status"], report["counts"]["files_missing"]) == (1, 5), report
    assert "Commits that the copy lacks (2)" in lake.text("compare", ORDERS, copy).stdout
    ahead = compare(lake, copy, ORDERS)
    assert [commit["snapshot_id"] for commit in ahead["commits_extra"]] == ids
    assert (ahead["exit_status"], ahead["files"]) == (1, [])


@pytest.mark.parametrize("change", ["schemas", "properties", "tag"])
def test_a_commit_without_a_snapshot_counts(lake, forge, tmp_path, change):
    copy = copy_bytes(lake, ORDERS, tmp_path / "copy")
    table = lake.load(ORDERS)
    if change == "schemas":
        table.update_schema().rename_column("item", "thing").commit()
    elif change == "properties":
        table.transaction().set_properties(owner="me").commit_transaction()
    else:
        table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "t").commit()
    report = compare(lake, ORDERS, copy)
    assert report["exit_status"] == 1 and change in " ".join(report["metadata"]), report


def test_the_tables_own_files_never_pass_for_the_copys(lake, tmp_path):
    create_orders(lake, **{"write.data.path": f"file://{tmp_path}/outside"})
    copy = copy_bytes(lake, ORDERS, tmp_path / "copy")
    report = compare(lake, ORDERS, copy)
    assert (report["exit_status"], report["counts"]["files_shared"]) == (1, 4), report
    (tmp_path / "link").symlink_to(tmp_path / "outside")
    shutil.copytree(tmp_path / "outside", tmp_path / "links", copy_function=os.symlink)
    shutil.copytree(tmp_path / "outside", tmp_path / "own")
    for place, shared in (("link", 4), ("links", 4), ("own", 0)):
        mapping = f"{tmp_path}/outside={tmp_path}/{place}"
        report = compare(lake, ORDERS, copy, "--copy-map-prefix", mapping)
        assert (report["exit_status"], report["counts"]["files_shared"]) == (bool(shared), shared)
    for itself in (ORDERS, lake.table_folder(ORDERS), lake.metadata_location(ORDERS)):
        report = compare(lake, ORDERS, itself)
        assert report["exit_status"] == 2 and "is no copy" in report["error"]["message"]


def test_either_side_may_have_lost_a_file_or_give_no_answer(lake, forge, tmp_path):
    copy = copy_bytes(lake, ORDERS, tmp_path / "copy")
    own = local_path(forge.files()[0]["file_path"])
    other = next(copy.rglob(own.name))
    other.rename(tmp_path / "kept")
    other.mkdir()
    report = compare(lake, ORDERS, copy)
    assert (report["exit_status"], report["verdict"]) == (3, "incomplete")
    other.rmdir()
    own.unlink()
    assert differences(compare(lake, ORDERS, copy)) == {("missing", own.name)}
    (tmp_path / "kept").rename(other)
    assert differences(compare(lake, ORDERS, copy)) == {("only-in-copy", own.name)}


def test_a_copy_in_a_catalog_of_its_own(lake, forge, tmp_path):
    spare = Lake(tmp_path / "spare")
    flags = ("--copy-catalog", "lake", "--copy-uri", spare.uri)
    create_orders(spare)
    assert "another table" in compare(lake, ORDERS, ORDERS, *flags)["metadata"][0]
    copy = copy_bytes(lake, ORDERS, tmp_path / "copy")
    head = copy / "metadata" / Path(lake.metadata_location(ORDERS)).name
    spare.point(ORDERS, head)
    report = compare(lake, ORDERS, ORDERS, *flags)
    assert report["verdict"] == "same" and "engines would look" in report["warnings"][0]
    head.write_text("{")
    report = compare(lake, ORDERS, ORDERS, *flags)
    assert report["exit_status"] == 1 and "does not load" in report["metadata"][0]


def test_bad_arguments(lake, forge):
    folder = lake.table_folder(ORDERS)
    assert "COPY is required" in caulk("compare", folder).stderr
    absent = caulk_json("compare", folder, "/no/such/copy")
    assert (absent.status, absent["verdict"], absent["copy"]) == (2, None, "/no/such/copy")
