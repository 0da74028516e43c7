"""What is particular to HDFS."""

import ssl
import subprocess
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from harness import Forge
from harness.oracle import assert_statistics_hold
from harness.orders import ALL_IDS, lose_file, miscount
from harness.spark import add_catalog
from integration.hdfs_sites import NODES, query
from integration.proxy import HttpProxy, Reply
from integration.test_commit_faults import afterwards, assert_lands, cut, instead, repair
from integration.test_stores import run_contract
from waiting import free_port


@pytest.fixture
def site(hdfs_folder):
    return hdfs_folder


def folder_of(site):
    return site.load(site.table).location()


def refusal(site, status):
    before = site.files()
    outcome = site.repair(site.table)
    assert (outcome.status, outcome["committed"]) == (status, False), outcome
    assert site.files() == before
    return outcome["error"]["message"]


def leading_to(proxy):
    """A rule by which the name node names a proxy as the data node."""

    def rule(request, forward):
        reply = forward(request)
        if reply.status == 307:
            url = urlsplit(reply.headers["location"])
            proxy.aim_at(url.geturl())
            reply.headers["location"] = f"{proxy.url}{url.path}?{url.query}"
        return reply

    return rule


def test_the_storage_contract(site):
    run_contract("hdfs://lake/contract", site.settings)
    assert any("startAfter" in query(request) for request in site.gate.requests)


@pytest.mark.parametrize("version", [1, 3])
def test_java_writes_through_hdfs_and_goes_on_after_the_repair(site, hdfs, spark, version):
    hadoop = {f"hadoop.{key}": value for key, value in hdfs.hadoop.items()}
    warehouse = site.settings["warehouse"]
    add_catalog(spark, site.namespace, {"type": "hadoop", "warehouse": warehouse, **hadoop})
    table = f"{site.namespace}.{site.table}"

    def ids(where="true"):
        return sorted(r.id for r in spark.sql(f"SELECT id FROM {table} WHERE {where}").collect())

    spark.sql(
        f"CREATE TABLE {table} (id BIGINT, p STRING) USING iceberg PARTITIONED BY (p) "
        f"TBLPROPERTIES ('format-version'={version}, 'write.delete.mode'='"
        f"{'merge-on-read' if version > 1 else 'copy-on-write'}')"
    )
    spark.sql(f"INSERT INTO {table} SELECT id, IF(id < 10, 'a b+é', '50%;:') FROM range(20)")
    sound = site.check(site.table, "--depth", "data")
    assert (sound.status, sound["findings"], sound["warnings"]) == (0, [], []), sound
    io = site.catalog._io
    miscount(Forge(f"{warehouse}/{site.namespace}/orders/metadata/v2.metadata.json", io))
    assert spark.sql(f"SELECT count(*) FROM {table}").first()[0] == 120

    repaired = site.repair(site.table)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert repaired["metadata_location"].startswith("hdfs://lake/")
    assert_statistics_hold(Forge(repaired["metadata_location"], io))
    assert spark.sql(f"SELECT count(*) FROM {table}").first()[0] == 20
    spark.sql(f"INSERT INTO {table} VALUES (20, 'c')")
    spark.sql(f"DELETE FROM {table} WHERE id = 0")
    expiry = f"table => '{table}', older_than => TIMESTAMP '2200-01-01'"
    spark.sql(f"CALL {site.namespace}.system.expire_snapshots({expiry})")
    assert ids() == list(range(1, 21))
    again = site.check(site.table, "--depth", "data")
    assert (again.status, again.errors) == (0, set()), again


def test_a_rename_is_found_whatever_its_reply_says(site):
    site.create_damaged()
    assert_lands(site, cut)
    for status in (200, 409, 503):
        assert_lands(site, afterwards(Reply(status, b"<html>a gateway's page</html>")))


def test_a_rename_that_is_late_can_never_land(site):
    site.create_damaged()
    for reply in (None, Reply(504), Reply(200, b"<html>a gateway's page</html>"), Reply(200)):
        commits = site.on_commit(instead(reply))
        assert repair(site, 1, False)["error"]["kind"] == "commit-failed"
        assert len(commits) == 1 and site.gate.forward(commits[0]).status == 404
    assert not site.is_repaired()


def test_a_rename_that_cannot_be_stopped_is_unknown_and_nothing_is_deleted(site):
    site.create_damaged(**{"commit.status-check.num-retries": "1"})

    def go_down(request, forward):
        site.gate.rule = instead(None)

    commits = site.on_commit(go_down)
    assert repair(site, 3, None)["error"]["kind"] == "commit-unknown"
    assert not site.is_repaired()
    assert site.gate.forward(commits[0]).status == 200 and site.is_repaired()


@pytest.mark.parametrize("has_acted", [False, True])
def test_the_other_name_node_takes_over_during_the_commit(site, hdfs, has_acted):
    site.create_damaged()

    def fail_over(request, forward):
        if has_acted:
            forward(request)
        hdfs.activate(1)
        return None if has_acted else forward(request)

    site.on_commit(fail_over)
    try:
        repaired = site.repair(site.table)
    finally:
        hdfs.activate(0)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert site.is_repaired() and len(site.load(site.table).snapshots()) == 4


def test_dead_and_standby_name_nodes_are_passed_over_or_named(site, hdfs):
    site.create_damaged()
    dead = f"http://127.0.0.1:{free_port()}"
    site.settings[NODES] = f"{dead},{hdfs.urls[1]}"
    message = refusal(site, 3)
    assert f"{dead}: Failed to connect" in message, message
    assert f"{hdfs.urls[1]}: StandbyException" in message, message
    site.settings[NODES] += f",{hdfs.urls[0]}"
    assert site.repair(site.table)["committed"] and site.is_repaired()


def test_a_wrong_protocol_is_named(site, hdfs, minio_url):
    site.create_damaged()
    rpc = f"http://{hdfs.hadoop['dfs.namenode.rpc-address.lake.0']}"
    for url in (rpc, minio_url):
        site.settings[NODES] = url
        message = refusal(site, 3)
        assert url in message and "Is that the HTTP port" in message, message
    site.settings[NODES] = hdfs.urls[0].replace("http:", "https:")
    message = refusal(site, 3)
    assert site.settings[NODES] in message and "SSL" in message, message
    site.settings[NODES] = "127.0.0.1:9870"
    assert f"{NODES} must start with http://" in refusal(site, 2)


def test_a_setting_serves_its_own_cluster_alone(site):
    forge = site.create_orders()
    with forge.data_file(0) as file:
        file["file_path"] = "hdfs://other:8020/tables/far.parquet"
    found = site.repair(site.table, "--unsafe-fixes")
    assert (found["verdict"], found["committed"], found.errors) == ("incomplete", False, set())
    assert "hdfs.webhdfs.other=http://" in str(found.report), found
    assert not any("far.parquet" in request.path for request in site.gate.requests)


def test_what_is_denied_is_named_and_never_missing(site, hdfs):
    site.create_damaged()
    site.variables["HADOOP_USER_NAME"] = "guest"
    assert site.check(site.table).status == 1
    message = refusal(site, 1)
    assert "AccessControlException: Permission denied: user=guest" in message, message
    assert "http://127.0.0.1:" in message

    file = site.forge(site.table).files()[3]["file_path"]
    for closed in (file, f"{folder_of(site)}/data"):
        hdfs.put(closed, "SETPERMISSION", permission="700")
        found = site.check(site.table)
        assert not found["complete"] and "file-missing" not in found.errors, found
        assert "Permission denied: user=guest" in str(found.report), found
    hdfs.put(folder_of(site), "SETPERMISSION", permission="700")
    message = refusal(site, 3)
    assert site.gate.url in message and "Permission denied: user=guest" in message, message


def test_only_a_name_nodes_own_word_makes_a_file_missing(site):
    site.create_orders()
    for reply in (Reply(404, b"<html>no route</html>"), Reply(200, b"{}"), Reply(403), None):
        site.gate.rule = lambda r, forward, reply=reply: reply if "/data/" in r.path else forward(r)
        found = site.check(site.table)
        assert (found["verdict"], found.errors) == ("incomplete", set()), found


def test_a_token_is_sent_and_never_shown(site):
    site.create_orders()
    site.settings["hdfs.delegation-token"] = "s3cret"
    site.gate.rule = lambda *_: Reply(401, headers={"www-authenticate": "Negotiate"})
    site.settings[NODES] = site.gate.url
    message = refusal(site, 3)
    assert site.gate.url in message and "Kerberos" in message and "s3cret" not in message
    assert all(query(r)["delegation"] == "s3cret" for r in site.gate.requests)


@pytest.mark.parametrize(
    "fault", [instead(None), afterwards(None), cut], ids=["down", "lost", "cut"]
)
def test_every_other_transfer_may_fail(site, fault):
    site.create_damaged()
    failed = set()

    def rule(request, forward):
        key = request.body or (urlsplit(request.path).path, query(request)["offset"])
        failed.symmetric_difference_update({key})
        return fault(request, forward) if key in failed else forward(request)

    with HttpProxy("") as data_node:
        site.gate.rule, data_node.rule = leading_to(data_node), rule
        assert repair(site, 0, True)["complete"]
    assert site.is_repaired() and not any("/.caulk-" in path for path in site.files())
    assert any("excludedatanodes" in query(request) for request in site.gate.requests)


def test_a_data_node_that_gives_other_bytes_or_none_is_no_damage(site):
    site.create_orders()

    def shorter(request, forward):
        reply = forward(request)
        return replace(reply, body=reply.body[:-1])

    with HttpProxy("") as data_node:
        site.gate.rule = leading_to(data_node)
        for fault, cause in ((shorter, "being written"), (instead(None), data_node.url)):
            data_node.rule = lambda r, on, fault=fault: (
                fault(r, on) if "/data/" in r.path else on(r)
            )
            found = site.check(site.table)
            assert (found["verdict"], found.errors) == ("incomplete", set()), found
            assert cause in str(found.report), found


def test_webhdfs_and_swebhdfs_paths_need_no_setting(site, hdfs, tmp_path):
    site.create_damaged()
    site.settings[NODES] = None
    path = urlsplit(folder_of(site)).path
    assert f"{NODES}=http://" in site.check(folder_of(site))["error"]["message"]

    def check(server):
        return site.check(server + path, "--map-prefix", f"hdfs://lake={server}")

    assert check(hdfs.urls[0].replace("http", "webhdfs")).status == 1
    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with HttpProxy(hdfs.urls[0], tls=tls) as name_node, HttpProxy("", tls=tls) as data_node:
        secure = name_node.url.replace("https", "swebhdfs")
        assert "certificate" in check(secure)["error"]["message"]
        site.variables["SSL_CERT_FILE"] = str(tmp_path / "cert.pem")
        assert "not encrypted" in str(check(secure).report)
        name_node.rule = leading_to(data_node)
        assert check(secure).errors == {"record-count-wrong", "bound-excludes-data"}


def test_a_lost_file_comes_back_from_a_snapshot(site, hdfs):
    forge = site.create_orders()
    top = f"hdfs://lake/tables/{site.namespace}"
    hdfs.put(top, "ALLOWSNAPSHOT")
    for name in ("monday", "día 2"):
        hdfs.put(top, "CREATESNAPSHOT", snapshotname=name)
    lose_file(forge)
    forge.delete(forge.manifests()[0]["manifest_path"])
    found = site.check(site.table)
    assert found.status == 1, found
    repaired = site.repair(site.table)
    assert repaired.status == 0 and "snapshot " in str(repaired.report), repaired
    assert site.column(site.table) == ALL_IDS
