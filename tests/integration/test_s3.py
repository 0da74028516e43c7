"""Tables in MinIO: credentials, permissions, requests, and what counts as missing."""

import json
import threading
from pathlib import Path

import pyarrow as pa
import pytest
from harness import Forge, recipes
from harness.orders import ALL_IDS, lose_file
from harness.puffin import add_second_vector
from integration import servers
from integration.proxy import Reply
from integration.servers import KEY_ID, ROLE_ARN, SECRET_KEY
from integration.sites import add_spark_catalog
from pyiceberg.io import load_file_io

KEYS = f"aws_access_key_id = {KEY_ID}\r\naws_secret_access_key = {SECRET_KEY}\r\n"
VARIABLES = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}


@pytest.fixture
def site(sqlite_on_s3):
    return sqlite_on_s3


def on_data(site, rule):
    site.store.rule = lambda r, forward: rule(r, forward) if "/data/" in r.path else forward(r)


def test_every_source_of_credentials(site):
    site.create_orders()
    site.settings.update({"s3.access-key-id": None, "s3.secret-access-key": None})
    keys = {"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET_KEY}
    (site.home / "keys.json").write_text(json.dumps(keys))
    (site.home / ".aws").mkdir()
    (site.home / ".aws/credentials").write_text(f"[own]\r\n{KEYS}")
    (site.home / ".aws/config").write_text(
        f"[profile role]\nrole_arn = {ROLE_ARN}\nsource_profile = own\n"
        f"[profile process]\ncredential_process = cat {site.home}/keys.json\n"
        f"[profile on-process]\nrole_arn = {ROLE_ARN}\nsource_profile = process\n"
        f"[profile failing]\ncredential_process = cat {site.home}/keys.json; exit 1\n"
        "[profile silent]\ncredential_process = true\n"
    )
    shared = {"client.access-key-id": KEY_ID, "client.secret-access-key": SECRET_KEY}
    for variables, settings, is_role in (
        (VARIABLES, {}, False),
        ({}, shared, False),
        ({"AWS_PROFILE": "own"}, {}, False),
        ({"AWS_PROFILE": "process"}, {}, False),
        ({**VARIABLES, "AWS_SECRET_ACCESS_KEY": "wrong"}, {"s3.profile-name": "own"}, False),
        ({"AWS_PROFILE": "role"}, {}, True),
        ({"AWS_PROFILE": "on-process"}, {}, True),
        ({}, {"s3.profile-name": "process"}, False),
        (VARIABLES, {"s3.role-arn": ROLE_ARN}, True),
    ):
        site.variables = variables
        found = site.check(site.table, *(f"--property={k}={v}" for k, v in settings.items()))
        assert found.status == 0, (variables, settings, found)
        assert ("x-amz-security-token" in site.store.requests[-1].headers) == is_role

    for variables, status, cause in (
        ({}, 3, "no AWS credentials"),
        ({"AWS_PROFILE": "absent"}, 2, "no AWS profile 'absent'"),
        ({**VARIABLES, "AWS_SECRET_ACCESS_KEY": "wrong"}, 3, "SignatureDoesNotMatch"),
    ):
        site.variables = variables
        refused = site.check(site.table)
        assert refused.status == status and cause in refused["error"]["message"], refused

    site.variables = {}
    for profile, cause in (("failing", "failed"), ("silent", "printed no keys")):
        refused = site.text("check", site.table, f"--property=s3.profile-name={profile}")
        assert refused.returncode == 2 and f"'{profile}' {cause}" in refused.stderr, refused
        assert SECRET_KEY not in refused.stdout + refused.stderr


def documented_policy(bucket, folder):
    page = (Path(__file__).parents[2] / "docs/storage.md").read_text()
    policy = page.split("```json")[1].split("```")[0]
    return json.loads(policy.replace("BUCKET", bucket).replace("TABLE", folder))["Statement"]


def test_the_documented_permissions_let_a_vector_be_written(site, spark, s3, minio_url):
    bucket, table = site.namespace, f"{site.namespace}.db.t"
    s3.create_bucket(Bucket=bucket)
    flags = add_spark_catalog(site, spark, minio_url)
    spark.sql(
        f"""CREATE TABLE {table} USING iceberg
            TBLPROPERTIES ('format-version'='3', {recipes.MERGE_ON_READ})
            AS SELECT id FROM range(0, 10, 1, 1)"""
    )
    spark.sql(f"DELETE FROM {table} WHERE id = 5")
    location = site.check("db.t", *flags)["metadata_location"]
    add_second_vector(Forge(location, load_file_io(site.catalog.properties, location)), [7])

    keys = servers.temporary_keys(minio_url, *documented_policy(bucket, "db/t"))
    flags += [f"--property={key}={value}" for key, value in keys.items()]
    repaired = site.repair("db.t", *flags, "--unsafe-fixes")
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert any(r.method == "PUT" and r.path.endswith(".puffin") for r in site.store.requests)
    spark.sql(f"REFRESH TABLE {table}")
    assert sorted(row.id for row in spark.table(table).collect()) == [0, 1, 2, 3, 4, 6, 8, 9]


def test_the_documented_permissions_are_enough_and_needed(site, minio_url):
    site.create_damaged()
    statements = documented_policy("lake", f"tables/{site.namespace}/orders")
    reading = [statement for statement in statements if statement["Sid"] != "Repair"]

    site.settings.update(servers.temporary_keys(minio_url, *reading))
    found = site.check(site.table)
    assert (found.status, found["complete"]) == (1, True), found
    denied = site.repair(site.table)
    assert denied["committed"] is False and "AccessDenied" in denied["error"]["message"], denied
    site.settings.update(servers.temporary_keys(minio_url, *statements))
    assert site.repair(site.table).status == 0 and site.is_repaired()


@pytest.mark.parametrize("scheme", ["s3a", "s3n"])
def test_other_schemes_and_odd_keys(site, scheme):
    folder = f"{scheme}://lake/{site.namespace}/a b+c%20d%é"
    site.create_damaged(**{"write.data.path": folder, "write.metadata.path": f"{folder}/m"})
    assert site.repair(site.table).status == 0 and site.is_repaired()
    assert site.check(site.table, "--depth", "sizes").status == 0


def test_new_files_are_encrypted_as_asked(site, s3):
    site.create_damaged()
    before = site.files()
    site.settings.update({"s3.sse.type": "kms", "s3.sse.key": servers.KMS_KEY})
    assert site.repair(site.table).status == 0 and site.is_repaired()
    heads = [s3.head_object(Bucket="lake", Key=path[5:]) for path in site.files() - before]
    assert {head["SSEKMSKeyId"] for head in heads} == {f"arn:aws:kms:{servers.KMS_KEY}"}


def test_no_answer_is_never_taken_for_a_missing_file(site):
    site.create_orders()
    before = site.files()
    site.settings.update({"s3.max-retries": "0", "s3.request-timeout": "1"})
    over = threading.Event()
    for answer, cause in (
        (Reply.s3_error(403, "AccessDenied"), "AccessDenied"),
        (Reply.s3_error(403, "InvalidObjectState"), "archived"),
        (Reply.s3_error(503, "SlowDown"), "SlowDown"),
        (Reply(404, b"<html>no route</html>"), "404"),
        ("silence", "too slow"),
    ):

        def rule(request, forward, answer=answer):
            if "2026-03-01" not in request.path:
                return forward(request)
            return (over.wait() and None) if answer == "silence" else answer

        on_data(site, rule)
        outcome = site.repair(site.table, "--unsafe-fixes")
        assert (outcome.status, outcome["verdict"]) == (3, "incomplete"), outcome
        assert outcome["counts"]["entries_unchecked"] == 1 and cause in repr(outcome)
    over.set()
    assert site.files() == before


def test_without_an_older_version_a_missing_file_can_be_dropped(site):
    lose_file(site.create_orders())
    assert site.repair(site.table, "--unsafe-fixes").status == 0
    assert site.column(site.table) == ALL_IDS[10:]


def test_few_requests_many_in_flight_and_fewer_when_throttled(site):
    count = 200
    site.create(site.table, pa.table({"id": range(count)}), partition_by=["id"])
    requests = site.store.requests
    together = threading.Barrier(16, timeout=60)
    arrivals = iter(range(10**6))

    def gather(request, forward):
        if next(arrivals) < together.parties:
            together.wait()
        return forward(request)

    on_data(site, gather)
    found = site.check(site.table)
    assert (found.status, found["counts"]["entries_checked"]) == (0, count), found
    assert count <= found["traffic"]["requests"] == len(requests) <= 1.05 * count
    assert {request.method for request in requests} == {"GET"}
    assert f"{len(requests)} requests" in site.text("check", site.table).stdout

    listed = site.check(site.table, "--depth", "sizes")
    assert listed.status == 0 and listed["traffic"]["requests"] < 10, listed

    seats = threading.Semaphore(8)

    def throttle(request, forward):
        if not seats.acquire(blocking=False):
            return Reply.s3_error(503, "SlowDown")
        try:
            return forward(request)
        finally:
            seats.release()

    on_data(site, throttle)
    site.settings["s3.max-retries"] = None
    assert site.check(site.table).status == 0

    capped = site.check(site.table, "--max-rate", "200")
    assert capped.status == 0 and capped["elapsed_seconds"] > 0.95


def test_a_folder_is_refused_where_the_store_ignores_conditions(s3_folder):
    s3_folder.create_damaged()
    before = s3_folder.files()
    s3_folder.store.rule = lambda r, forward: (
        forward(r) if "if-none-match" not in r.headers else Reply(200)
    )
    refused = s3_folder.repair(f"s3://lake/tables/{s3_folder.namespace}/orders")
    assert refused.status == 2 and "If-None-Match" in refused["error"]["message"], refused
    assert s3_folder.files() == before


def test_a_list_that_its_owner_restores_during_a_repair_is_kept(site):
    forge = site.create_orders()
    lost = forge.snapshot()["manifest-list"]
    whole = forge.read(lost)
    forge.write(lost.replace("-0-", "-1-", 1), whole)  # As a retry of its commit would leave it.
    forge.delete(lost)

    def restore_and_refuse(request, forward):
        if request.method != "PUT" or not lost.endswith(request.path):
            return forward(request)
        forge.write(lost, whole)
        return Reply.s3_error(403, "AccessDenied")

    site.store.rule = restore_and_refuse
    repaired = site.repair(site.table)
    assert repaired["committed"] and "AccessDenied" in repaired["warnings"][0], repaired
    assert forge.read(lost) == whole
