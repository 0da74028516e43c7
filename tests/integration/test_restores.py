"""Lost files come back from their store's older versions, and from backups in other stores."""

import itertools
import re
import shutil
import signal
from urllib.parse import unquote

import pytest
from harness import caulk_json, recipes
from harness.orders import ALL_IDS
from harness.verdicts import assert_commits, fixes_of_errors
from harness.writer import Writer
from integration.crashes import Tracer, killed_after_request
from integration.proxy import HttpProxy, Reply
from integration.sites import add_spark_catalog
from integration.stand_ins import Gcs


@pytest.fixture
def versioned(sqlite_on_s3, s3):
    """The site has a bucket of its own, with versioning."""
    bucket = sqlite_on_s3.namespace
    s3.create_bucket(Bucket=bucket)
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    return sqlite_on_s3


def create_orders(site):
    folder = f"s3://{site.namespace}/it's a+b%20é"
    return site.create_orders(**{"write.data.path": folder, "write.metadata.path": folder})


def every_level(forge):
    entry = forge.entries()[3]
    above = [entry["manifest"], forge.snapshot()["manifest-list"], forge.metadata_location]
    return [entry["data_file"]["file_path"], *above]


def writes(site):
    return [
        request
        for request in site.store.requests
        if request.method != "GET" and request.method != "HEAD"
    ]


@pytest.mark.parametrize("version", [2, 3])
def test_a_lifecycle_rule_took_every_file_of_a_spark_table(
    versioned, spark, s3, minio_url, version
):
    site, bucket = versioned, versioned.namespace
    flags = add_spark_catalog(site, spark, minio_url)
    table = f"{bucket}.db.t"
    for statement in (
        f"""CREATE TABLE {table} USING iceberg PARTITIONED BY (bucket(2, id))
            TBLPROPERTIES ('format-version'='{version}', {recipes.MERGE_ON_READ})
            AS SELECT id FROM range(100)""",
        f"INSERT INTO {table} SELECT id FROM range(100, 200)",
        f"DELETE FROM {table} WHERE id IN (5, 105)",
    ):
        spark.sql(statement)
    for item in s3.list_objects_v2(Bucket=bucket)["Contents"]:
        s3.delete_object(Bucket=bucket, Key=item["Key"])

    found = site.check("db.t", *flags)
    assert fixes_of_errors(found) == {"safe"} and writes(site) == []
    assert found.errors == {
        f"{x}-missing" for x in ("metadata", "manifest-list", "manifest", "file")
    }
    repaired = assert_commits(site.repair("db.t", *flags))
    copies = [r for r in writes(site) if "versionId=" in r.headers.get("x-amz-copy-source", "")]
    assert len(copies) == repaired["counts"]["files_restored"]
    assert not [r for r in writes(site) if r.method == "PUT" and len(r.body) > 100]
    spark.sql(f"INSERT INTO {table} VALUES (200)")
    ids = sorted(row.id for row in spark.sql(f"SELECT id FROM {table}").collect())
    assert ids == [i for i in range(201) if i not in (5, 105)]


def test_the_newest_version_that_agrees_takes_a_broken_files_place(versioned):
    site = versioned
    forge = create_orders(site)
    lost = every_level(forge)
    for location, content in [(location, forge.read(location)) for location in lost]:
        forge.write(location, b"?" * len(content))
        forge.write(location, b"broken")
    assert assert_commits(site.repair(site.table))["counts"]["files_restored"] == 4
    assert site.column(site.table) == ALL_IDS
    kept = {re.search(r"/(.*\.broken-\w+)", unquote(r.path)) for r in writes(site)} - {None}
    assert {forge.read(f"s3://{match[1]}") for match in kept} == {b"broken"}


@pytest.mark.parametrize("level", range(4), ids=["data", "manifest", "list", "metadata"])
def test_a_denied_search_is_said(versioned, level):
    site = versioned
    forge = create_orders(site)
    lost = every_level(forge)
    for path in lost[min(level, 1) : level + 1]:  # With its manifest, a list could be rebuilt.
        forge.delete(path)
    site.store.rule = lambda request, forward: (
        Reply.s3_error(403, "AccessDenied") if "versions=" in request.path else forward(request)
    )
    finding = site.check(site.table).findings(severity="error")[0]
    assert lost[level] in (finding["file"], finding["manifest"])
    assert "older versions could not be looked for" in finding["advice"]


def test_a_sound_table_is_not_searched(versioned):
    create_orders(versioned)
    assert versioned.check(versioned.table, "--restore-from", "s3://lake/backup").status == 0
    assert not [r for r in versioned.store.requests if "versions=" in r.path or "backup" in r.path]


@pytest.mark.parametrize(
    "site", ["sqlite_on_s3", "sqlite_on_azure", "sqlite_on_gcs"], indirect=True
)
def test_from_a_local_backup_into_each_store(site, tmp_path):
    forge = site.create_orders()
    root, lost = forge.metadata["location"], every_level(forge)[:-1]
    for location in lost:
        copy = tmp_path / "backup" / location.removeprefix(f"{root}/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(forge.read(location))
        forge.delete(location)
    assert_commits(site.repair(site.table, "--restore-from", tmp_path / "backup"))
    assert site.column(site.table) == ALL_IDS


def test_a_local_table_from_a_backup_in_s3(sqlite_on_s3, lake, s3):
    table, prefix = Writer(lake), f"backups/{sqlite_on_s3.namespace}"
    table.fill(3)
    for path in list(table.folder.glob("*/*")):
        s3.upload_file(path, "lake", f"{prefix}/{path.relative_to(table.folder)}")
        path.unlink()
    flags = ["--yes", "--restore-from", f"s3://lake/{prefix}"]
    assert_commits(lake.run("repair", table.name, *flags, env=sqlite_on_s3.env))
    assert table.ids() == list(range(30))


def test_files_are_adopted_in_s3(sqlite_on_s3):
    site = sqlite_on_s3
    forge = site.create_orders()
    forge.delete(forge.entries()[0]["manifest"])
    assert_commits(site.repair(site.table, "--unsafe-fixes"))
    assert site.column(site.table) == ALL_IDS


@pytest.mark.parametrize("keeps", ["versions", "soft-delete"])
def test_on_a_stand_in_for_gcs(lake, keeps):
    """What is soft-deleted cannot be read, so each round brings back one level."""
    table, bucket = Writer(lake), Gcs(keeps)
    table.fill(3)
    files = {f"t/{p.relative_to(table.folder)}": p.read_bytes() for p in table.folder.glob("*/*")}
    head = f"t/metadata/{table.forge.metadata_location.rsplit('/', 1)[1]}"
    files["t/metadata/v1.metadata.json"], files["t/metadata/version-hint.text"] = files[head], b"1"
    files = {name: data for name, data in files.items() if "/0000" not in name}
    for name, data in files.items():
        bucket.put(name, data, {})
        if not name.endswith((".json", ".text")):
            bucket.retire(bucket.find(name, ("live",)))
    with HttpProxy("http://unused", behind=bucket) as server:
        flags = [
            f"--property=gcs.service.host={server.url}",
            "--property=gcs.oauth2.token=gcs-token",
        ]
        flags += ["gs://lake/t", "--map-prefix", f"{table.folder}=gs://lake/t"]
        repaired = assert_commits(caulk_json("repair", *flags, "--yes"))
        assert repaired["counts"]["files_restored"] == 7
        assert caulk_json("check", *flags, "--depth", "data").status == 0


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_stopped_at_every_system_call_that_writes(sqlite, fault, tmp_path_factory):
    """A broken list is restored, and then the files of a lost manifest are adopted."""
    site, scratch = sqlite, tmp_path_factory.mktemp("crash")
    forge = site.create_orders()
    manifest_list = forge.snapshot()["manifest-list"]
    forge.delete(forge.entries()[0]["manifest"])
    backup = shutil.copytree(site.table_folder(site.table), scratch / "backup")
    forge.write(manifest_list, b"broken")
    before = site.files()
    flags = [site.table, "--restore-from", backup, "--unsafe-fixes", "--threads", "1"]
    tracer = Tracer(site, scratch, "repair", *flags, "--yes")
    calls = tracer.writes()
    assert len(calls) > 15
    for name, when, _ in calls:
        run = tracer.inject(fault, name, when)
        assert run.returncode in (-signal.SIGKILL, 0, 1, 3), run
        assert site.files() >= before
        second = site.repair(*flags)
        assert second.status == 0 and site.column(site.table) == ALL_IDS, (name, when, second)
        kept = next(f for f in site.files() if re.search(r"/snap[^/]*\.broken-", f))
        assert forge.read(kept) == b"broken"


def test_killed_after_every_request_that_writes(versioned):
    site = versioned
    forge = create_orders(site)
    lost = every_level(forge)
    for last in itertools.count():
        for location in lost:
            forge.delete(location)
        status = killed_after_request(site, last, "repair", site.table, "--yes")
        assert site.repair(site.table).status == 0 and site.column(site.table) == ALL_IDS
        if status == 0:
            break
    assert last >= len(lost)
