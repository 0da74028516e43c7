"""What holds for S3, Azure and GCS alike."""

import json
import subprocess
from base64 import urlsafe_b64decode
from dataclasses import replace
from urllib.parse import parse_qsl, unquote
from urllib.request import urlopen

import pytest
from azure.storage.blob import ContainerClient, generate_account_sas
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from harness import REPO, clean_environment, recipes
from harness.orders import ALL_IDS, lose_file
from integration.proxy import HttpProxy, Reply
from integration.servers import AZURE_ACCOUNT, AZURE_KEY, KEY_ID, REGION, SECRET_KEY
from integration.sites import Site
from integration.stand_ins import AzureHistory, Gcs
from pyiceberg.io import load_file_io
from waiting import PATIENCE_SECONDS

ARROW = ["sqlite_on_azure", "sqlite_on_gcs"]
every_store = pytest.mark.parametrize("site", ["sqlite_on_s3", *ARROW], indirect=True)
through_arrow = pytest.mark.parametrize("site", ARROW, indirect=True)


def run_contract(folder, settings, traits="", tests="*", **variables):
    """Runs tests/storage/store_test.cc on a store."""
    env = clean_environment(
        CAULK_TEST_STORE=folder,
        CAULK_TEST_PROPERTIES="".join(f"{k}={v}\n" for k, v in settings.items()),
        CAULK_TEST_TRAITS=traits,
        **variables,
    )
    names = ":".join(f"Store.{name}" for name in tests.split())
    command = [REPO / "build/release/storage_test", f"--gtest_filter={names}"]
    run = subprocess.run(command, env=env, capture_output=True, text=True, check=False, timeout=300)
    assert run.returncode == 0 and "OK ] Store." in run.stdout, run.stdout


@every_store
def test_the_storage_contract(site):
    traits = "ignores-conditions" if "gcs.service.host" in site.settings else ""
    run_contract(site.settings["warehouse"], site.settings, traits)


@pytest.mark.parametrize("threshold_mib", [5120, 5])
def test_versions_and_copies_on_s3(sqlite_on_s3, s3, threshold_mib):
    site = sqlite_on_s3
    s3.create_bucket(Bucket=site.namespace)
    s3.put_bucket_versioning(Bucket=site.namespace, VersioningConfiguration={"Status": "Enabled"})
    settings = {**site.settings, "s3.copy-threshold-mib": threshold_mib}
    run_contract(f"s3://{site.namespace}", settings, "versions vended", "*Cop* *Versions Walks*")
    copies = [r for r in site.store.requests if "x-amz-copy-source" in r.headers]
    assert any("versionId=" in r.headers["x-amz-copy-source"] for r in copies)
    assert any(r.path.endswith("%20copy") or "%20copy?" in r.path for r in copies)
    assert any("partNumber=4" in r.path for r in copies) == (threshold_mib == 5)


def test_versions_on_s3_fill_pages_and_may_be_denied(sqlite_on_s3, s3):
    site = sqlite_on_s3
    s3.create_bucket(Bucket=site.namespace)
    s3.put_bucket_versioning(Bucket=site.namespace, VersioningConfiguration={"Status": "Enabled"})

    def in_small_pages(request, forward):
        if "versions=" not in request.path:
            return forward(request)
        page = AWSRequest("GET", f"{site.store.url}{request.path}&max-keys=1")
        S3SigV4Auth(Credentials(KEY_ID, SECRET_KEY), "s3", REGION).add_auth(page)
        headers = {**page.headers, "host": request.headers["host"]}
        return forward(replace(request, path=f"{request.path}&max-keys=1", headers=headers))

    site.store.rule = in_small_pages
    run_contract(f"s3://{site.namespace}", site.settings, "versions", "BringsBack*")
    assert any("version-id-marker" in request.path for request in site.store.requests)
    site.store.rule = lambda *_: Reply.s3_error(403, "AccessDenied")
    run_contract("s3://lake", site.settings, tests="Says*", CAULK_TEST_REFUSAL="AccessDenied")


@pytest.mark.parametrize("ignored_on", ["copy", "copy and multipart"])
def test_an_exclusive_copy_is_safe_where_s3_ignores_the_condition(sqlite_on_s3, ignored_on):
    site = sqlite_on_s3

    def ignore(request, forward):
        is_copy, completes = "x-amz-copy-source" in request.headers, request.method == "POST"
        if "if-none-match" in request.headers and (
            is_copy or (completes and "multi" in ignored_on)
        ):
            assert ".caulk-" in request.path
            return Reply(200)
        return forward(request)

    site.store.rule = ignore
    traits = "small-conditions" if "multi" in ignored_on else ""
    run_contract("s3://lake/ignoring", site.settings, traits, "LetsOneExclusiveCopy*")


@pytest.mark.parametrize("keeps", ["versions", "soft-delete"])
def test_versions_and_conditions_on_gcs(keeps):
    with HttpProxy("http://unused", behind=Gcs(keeps)) as bucket:
        settings = {"gcs.service.host": bucket.url, "gcs.oauth2.token": "gcs-token"}
        run_contract("gs://lake/t", settings, keeps, "*Cop* *Exclusive* *Versions* Walks*")
        assert any("rewriteToken=a%2Bb" in request.path for request in bucket.requests)
        bucket.rule = lambda r, forward: Reply(403) if "softDeleted" in r.path else forward(r)
        run_contract("gs://lake/t", settings, tests="Says*", CAULK_TEST_REFUSAL="403")


@pytest.mark.parametrize("keeps", ["versions", "soft-delete", "soft-delete-hierarchical"])
def test_versions_on_azure(azure_properties, keeps):
    url = "http://" + azure_properties["adls.blob-storage-authority"]
    sas = generate_account_sas(AZURE_ACCOUNT, AZURE_KEY, "sco", "rwdlac", "2100-01-01T00:00:00Z")
    history = AzureHistory(ContainerClient(f"{url}/{AZURE_ACCOUNT}", "lake", sas), keeps)
    with HttpProxy(url, behind=history) as proxy:
        settings = {**azure_properties, "adls.sas-token": sas}
        settings["adls.blob-storage-authority"] = proxy.url.removeprefix("http://")
        traits = keeps + (" snapshots" if keeps == "soft-delete" else "")
        tests = "*Versions*" + (" *Cop*" if keeps == "versions" else "")
        run_contract("abfs://lake/t", settings, traits, tests)
        if keeps == "versions":
            assert any(
                "versionid=" in r.headers.get("x-ms-copy-source", "") for r in proxy.requests
            )
        for status in (400, 403):
            proxy.rule = lambda *_, s=status: Reply(s)
            run_contract("abfs://lake/t", settings, tests="Says*", CAULK_TEST_REFUSAL=str(status))


def test_an_account_key_signs_the_source_of_a_copy(azure_properties):
    with HttpProxy("http://" + azure_properties["adls.blob-storage-authority"]) as proxy:
        authority = {"adls.blob-storage-authority": proxy.url.removeprefix("http://")}
        run_contract("abfs://lake/t", azure_properties | authority, tests="LetsOneExclusiveCopy*")
        source = next(filter(None, (r.headers.get("x-ms-copy-source") for r in proxy.requests)))
        assert source.startswith(proxy.url)
        with urlopen(source, timeout=PATIENCE_SECONDS) as reply:
            assert reply.read().isdigit()


@pytest.mark.parametrize("kind", ["service_account", "authorized_user", "secret", "workload"])
def test_credentials_are_exchanged_for_a_token(tmp_path, kind):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()

    def answer(request, _forward):
        if request.method == "GET":
            is_known = request.headers.get("authorization") == "Bearer granted"
            return Reply(403 if is_known else 401, headers={"x-ms-error-code": "Seen"})
        form = dict(parse_qsl(request.body.decode()))
        if kind == "service_account":
            text, signature = form["assertion"].rsplit(".", 1)
            signature = urlsafe_b64decode(signature + "==")
            key.public_key().verify(signature, text.encode(), padding.PKCS1v15(), hashes.SHA256())
        else:
            assert form["client_assertion" if kind == "workload" else "client_secret"] == "a&b"
        return Reply.of(200, {"access_token": "granted", "expires_in": 3599})

    with HttpProxy("http://unused", behind=answer) as server:
        file = tmp_path / "credential"
        variables = {"CAULK_TEST_REFUSAL": "403"}
        if kind in ("secret", "workload"):
            file.write_text("a&b\n")
            folder, settings = "abfs://lake/t", {"adls.account-name": AZURE_ACCOUNT}
            for service in ("blob", "dfs"):
                settings[f"adls.{service}-storage-scheme"] = "http"
                settings[f"adls.{service}-storage-authority"] = server.url.removeprefix("http://")
            variables |= {"AZURE_AUTHORITY_HOST": server.url, "AZURE_TENANT_ID": "tenant"}
            variables |= {"AZURE_FEDERATED_TOKEN_FILE": str(file), "AZURE_CLIENT_ID": "id"}
            if kind == "secret":
                settings |= {"adls.tenant-id": "tenant", "adls.client-secret": "a&b"}
        else:
            names = ("client_id", "client_secret", "refresh_token", "client_email")
            known = {"type": kind, "token_uri": server.url, "private_key": pem}
            file.write_text(json.dumps(dict.fromkeys(names, "a&b") | known))
            folder, settings = "gs://lake/t", {"gcs.service.host": server.url}
            variables["GOOGLE_APPLICATION_CREDENTIALS"] = str(file)
        run_contract(folder, settings, tests="Says*", **variables)


@every_store
def test_a_plan_is_saved_in_the_store_and_applied_from_it(site):
    site.create_damaged()
    plan = f"{site.settings['warehouse']}/plans/{site.namespace}"
    saved = site.run("repair", site.table, "--save-plan", plan)
    assert (saved.status, saved["committed"]) == (1, False), saved
    applied = site.run("apply", plan, "--yes", "--expect", saved["plan"]["digest"])
    assert applied.status == 0, applied
    assert site.is_repaired()


@every_store
def test_a_table_is_compared_with_its_copy_in_the_store(site, spark_lake):
    table = recipes.events(spark_lake)
    folder, copy = spark_lake.table_folder(table), f"{site.settings['warehouse']}/{site.namespace}"
    io = load_file_io(site.catalog.properties)

    def upload(path, data):
        with io.new_output(f"{copy}/{path.relative_to(folder)}").create(overwrite=True) as file:
            file.write(data)

    for path in folder.rglob("*.*"):
        upload(path, path.read_bytes())
    assert site.run("compare", folder, copy, "--depth", "data")["verdict"] == "same"
    assert site.run("compare", copy, f"{copy}/")["exit_status"] == 2
    lost, flipped, *_ = folder.rglob("*.parquet")
    io.delete(f"{copy}/{lost.relative_to(folder)}")
    upload(flipped, b"Q" + flipped.read_bytes()[1:])
    report = site.run("compare", folder, copy, "--depth", "data").report
    files = [(file["kind"], file["file"].rsplit("/", 1)[1]) for file in report["files"]]
    assert files == [("missing", lost.name), ("differs", flipped.name)], report
    if site.store:
        site.store.rule = lambda request, forward: (
            Reply.s3_error(403, "AccessDenied") if ".parquet" in request.path else forward(request)
        )
        assert site.run("compare", folder, copy).status == 3


@through_arrow
def test_only_a_definite_answer_means_missing(site):
    lose_file(site.create_orders())
    is_gcs = "gcs.service.host" in site.settings
    key, scheme = ("gcs.service.host", "") if is_gcs else ("adls.blob-storage-authority", "http://")
    with HttpProxy(scheme + site.settings[key]) as proxy:
        site.settings[key] = proxy.url.removeprefix(scheme)
        for status in (403, 409):
            proxy.rule = lambda r, forward, s=status: (
                Reply(s) if "2026-03-0" in r.path else forward(r)
            )
            denied = site.repair(site.table, "--unsafe-fixes")
            assert (denied.status, denied["counts"]["entries_unchecked"]) == (3, 4), denied

        failed = set()

        def busy_once(request, forward):
            if "2026-03-02" not in request.path or request.path in failed:
                return forward(request)
            failed.add(request.path)
            return Reply(503)

        proxy.rule = busy_once
        dropped = site.repair(site.table, "--unsafe-fixes")
    assert (dropped.status, dropped.errors) == (0, {"file-missing"}) and failed, dropped
    # The GCS emulator soft-deletes, so there the file comes back.
    assert site.column(site.table) == (ALL_IDS if is_gcs else ALL_IDS[10:])


@through_arrow
def test_credentials_for_the_tables_folder_alone_are_enough(site):
    """As catalogs vend them. Neither emulator has such, so the proxy denies all else."""
    site.create_damaged()
    is_gcs = "gcs.service.host" in site.settings
    keys = [f"adls.{service}-storage-authority" for service in ("blob", "dfs")]
    keys, scheme = (["gcs.service.host"], "") if is_gcs else (keys, "http://")

    def confine(request, forward):
        if f"{site.namespace}/orders/" in unquote(request.path):
            return forward(request)
        return Reply(403, headers={"x-ms-error-code": "AuthorizationPermissionMismatch"})

    with HttpProxy(scheme + site.settings[keys[0]]) as proxy:
        site.settings.update(dict.fromkeys(keys, proxy.url.removeprefix(scheme)))
        proxy.rule = confine
        repaired = site.repair(site.table)
        assert (repaired.status, repaired["warnings"]) == (0, []), repaired
        assert site.is_repaired()
        lose_file(site.forge(site.table))
        found = site.check(site.table)
        assert (found.errors, found["complete"]) == ({"file-missing"}, True), found
        forge = site.forge(site.table)
        forge.delete(forge.metadata_location)
        assert "metadata-missing" in site.check(site.table).errors


@through_arrow
def test_a_folder_takes_a_commit_only_where_conditions_hold(site):
    direct = {key: value for key, value in site.settings.items() if key != "uri"}
    folders = Site(site.home, {**direct, "type": "hadoop"})
    folders.create_damaged()
    before = folders.files()
    repaired = folders.repair(folders.load(folders.table).location())
    if "gcs.service.host" in direct:  # The emulator ignores them.
        assert repaired.status == 2 and "--detached" in repaired["error"]["message"], repaired
        assert folders.files() == before
    else:
        assert repaired.status == 0 and folders.is_repaired(), repaired


def test_azure_by_connection_string_and_by_a_full_url(sqlite_on_azure):
    site = sqlite_on_azure
    site.create_orders()
    endpoint = f"http://{site.settings['adls.blob-storage-authority']}/{AZURE_ACCOUNT}"
    text = f"AccountName={AZURE_ACCOUNT};AccountKey={AZURE_KEY};BlobEndpoint={endpoint};"
    site.settings = {"uri": site.settings["uri"], "adls.connection-string": text}
    host = f"abfss://lake@{AZURE_ACCOUNT}.dfs.example.invalid/"
    for name in (site.table, site.metadata_location(site.table).replace("abfs://lake/", host)):
        found = site.check(name)
        assert (found.status, found["counts"]["entries_checked"]) == (0, 4), found
