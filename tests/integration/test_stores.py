"""What holds for S3, Azure and GCS alike."""

import subprocess

import pytest
from harness import REPO, clean_environment
from harness.orders import ALL_IDS, lose_file
from integration.proxy import HttpProxy, Reply
from integration.servers import AZURE_ACCOUNT, AZURE_KEY
from integration.sites import Site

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
    run_contract(f"s3://{site.namespace}", settings, "versions", "*Cop* *Versions")
    copies = [r for r in site.store.requests if "x-amz-copy-source" in r.headers]
    assert any("versionId=" in r.headers["x-amz-copy-source"] for r in copies)
    assert any(r.path.endswith("%20copy") or "%20copy?" in r.path for r in copies)
    assert any("partNumber=4" in r.path for r in copies) == (threshold_mib == 5)


@every_store
def test_a_plan_is_saved_in_the_store_and_applied_from_it(site):
    site.create_damaged()
    plan = f"{site.settings['warehouse']}/plans/{site.namespace}"
    saved = site.run("repair", site.table, "--save-plan", plan)
    assert (saved.status, saved["committed"]) == (1, False), saved
    applied = site.run("apply", plan, "--yes", "--expect", saved["plan"]["digest"])
    assert applied.status == 0, applied
    assert site.is_repaired()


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
    assert site.column(site.table) == ALL_IDS[10:]


@through_arrow
def test_a_folder_is_checked_but_takes_no_commit(site):
    direct = {key: value for key, value in site.settings.items() if key != "uri"}
    folders = Site(site.home, {**direct, "type": "hadoop"})
    folders.create_damaged()
    before = folders.files()
    path = folders.load(folders.table).location()
    assert folders.check(path).status == 1
    refused = folders.repair(path)
    assert refused.status == 2 and "--detached" in refused["error"]["message"], refused
    assert folders.files() == before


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
