"""The REST protocol, against Iceberg's servlet. That has no authentication, prefixes or vending,
so a rule of the proxy plays the gateway that adds them."""

import json
import ssl
import subprocess
from base64 import b64decode
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness.orders import lose_file, order_rows
from integration import servers
from integration.proxy import HttpProxy, Reply
from integration.rest_sites import NO_KEYS
from waiting import free_port

DELEGATION = "x-iceberg-access-delegation"
UNAUTHORIZED = {"error": {"type": "NotAuthorizedException", "code": 401}}


def amended(reply, **members):
    return Reply.of(reply.status, {**json.loads(reply.body), **members})


def is_load(request):
    return request.method == "GET" and request.path.endswith("/tables/orders")


def assert_repairs(site):
    repaired = site.repair(site.table)
    assert (repaired.status, repaired["warnings"]) == (0, []), repaired
    assert site.is_repaired()


def test_the_servers_defaults_rank_lowest_and_its_overrides_highest(rest):
    rest.create_damaged()
    defaults = {"s3.endpoint": rest.settings["s3.endpoint"], "s3.secret-access-key": "wrong"}
    rest.settings.update({"warehouse": "my lake&", "prefix": "wrong", "s3.endpoint": None})

    def gateway(request, forward):
        if request.path == "/v1/config?warehouse=my%20lake%26":
            return amended(forward(request), defaults=defaults, overrides={"prefix": "ws/a%7Cb"})
        assert request.path.startswith("/v1/ws/a%7Cb/namespaces/")
        return forward(replace(request, path=request.path.replace("/ws/a%7Cb", "")))

    rest.gate.rule = gateway
    assert_repairs(rest)


def test_nested_namespaces_odd_names_and_pages(rest):
    names = [f"{rest.namespace}.{name}" for name in ("a", "b", "c", "día.x&y", "día.in.t%1")]
    rest.catalog.create_namespace(f"{rest.namespace}.día")
    rest.catalog.create_namespace(f"{rest.namespace}.día.in")
    for i, name in enumerate(names):
        location = f"s3://lake/rest/{rest.namespace}/{i}"
        rest.catalog.create_table(name, order_rows(0, 1).schema, location)
    rest.settings["rest-page-size"] = "1"
    run = rest.text("check", f"{rest.namespace}.*", "--output", "json")
    assert run.returncode == 0, run
    assert [json.loads(line)["table"] for line in run.stdout.splitlines()] == sorted(names)
    assert any("pageToken=2" in request.path for request in rest.gate.requests)


def test_bearer_token_and_custom_headers(rest):
    rest.create_damaged()

    def gateway(request, forward):
        assert request.headers["x-tenant"] == "Acme Ltd"
        if (given := request.headers["authorization"]) == "Bearer right-token":
            return forward(request)
        return Reply.of(401, {"error": {"message": f"{given} is not valid"}})

    rest.gate.rule = gateway
    rest.settings.update({"header.X-Tenant": "Acme Ltd", "token": "wrong-token"})
    refused = rest.text("check", rest.table)
    assert refused.returncode == 2 and "401" in refused.stderr and "`token`" in refused.stderr
    assert "wrong-token" not in refused.stdout + refused.stderr
    rest.settings["token"] = "right-token"
    assert_repairs(rest)


class TokenIssuer:
    """Only the newest token is good, and only for `uses` requests."""

    def __init__(self, path, uses, life_seconds=3600, is_basic=False):
        self.is_basic = is_basic
        self.path, self.uses, self.life_seconds = path, uses, life_seconds
        self.issued = self.left = 0
        self.refused = []

    def __call__(self, request, forward):
        if request.path == self.path:
            form = dict(parse_qsl(request.body.decode()))
            assert (form["grant_type"], form["scope"]) == ("client_credentials", "catalog")
            login = f"{form.get('client_id')}:{form.get('client_secret')}"
            if self.is_basic:
                login = b64decode(request.headers.get("authorization", "")[6:]).decode()
            if login != "me:s&cret:+1":
                return Reply.of(401, {"error": "invalid_client", "error_description": str(form)})
            self.issued, self.left = self.issued + 1, self.uses
            return Reply.of(
                200, {"access_token": f"t{self.issued}", "expires_in": self.life_seconds}
            )
        if request.headers["authorization"] != f"Bearer t{self.issued}" or self.left == 0:
            self.refused.append(request.method)
            return Reply.of(401, UNAUTHORIZED)
        self.left -= 1
        return forward(request)


def test_an_expired_token_is_renewed_even_for_the_commit(rest):
    rest.create_damaged()
    rest.gate.rule = issuer = TokenIssuer("/v1/oauth/tokens", uses=1)
    refused = rest.text("check", rest.table, "--credential", "me:wrong-secret")
    assert refused.returncode == 2 and "invalid_client" in refused.stderr
    assert "wrong-secret" not in refused.stdout + refused.stderr
    rest.settings["credential"] = "me:s&cret:+1"
    assert_repairs(rest)
    assert issuer.refused.count("POST") == 1


@pytest.mark.parametrize("is_basic", [True, False])
def test_a_token_is_renewed_before_it_expires(rest, is_basic):
    rest.create_damaged()
    rest.gate.rule = issuer = TokenIssuer("/idp/token", uses=1, life_seconds=0, is_basic=is_basic)
    client = {"client_id": "me", "client_secret": "s&cret:+1", "scope": "catalog"}
    oauth2 = {**client, "token_url": f"{rest.gate.url}/idp/token"}
    rest.settings["auth"] = {"type": "oauth2", "oauth2": oauth2}
    assert_repairs(rest)
    assert issuer.refused == []
    assert any(b"client_secret" in request.body for request in rest.gate.requests) != is_basic


def test_a_token_that_expires_for_good_fails_the_commit_cleanly(rest):
    rest.create_damaged()
    before = rest.files()
    rest.settings["token"] = "short-lived"
    rest.on_commit(lambda request, forward: Reply.of(419, UNAUTHORIZED))
    failed = rest.repair(rest.table)
    assert (failed.status, failed["committed"]) == (1, False), failed
    assert rest.files() == before


def test_sigv4_signs_as_botocore_does(rest):
    rest.create_damaged()
    keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "s"}
    rest.variables.update(keys)
    signing = {"rest.signing-name": "glue", "rest.signing-region": "eu-north-1"}
    rest.settings.update({"rest.sigv4-enabled": "true", "token": "t", "prefix": "a:b c", **signing})

    def gateway(request, forward):
        given = request.headers["authorization"]
        names = given.split("SignedHeaders=")[1].split(",")[0].split(";")
        signed = {name: request.headers[name] for name in names if name != "x-amz-content-sha256"}
        same = AWSRequest(request.method, rest.gate.url + request.path, signed, request.body)
        signer = SigV4Auth(Credentials(*keys.values()), "glue", "eu-north-1")
        same.headers["x-amz-content-sha256"] = signer.payload(same)
        same.context["timestamp"] = request.headers["x-amz-date"]
        text = signer.string_to_sign(same, signer.canonical_request(same))
        assert given.endswith(f"Signature={signer.signature(text, same)}")
        assert request.headers["original-authorization"] == "Bearer t"
        return forward(replace(request, path=request.path.replace("/a:b%20c", ""), headers={}))

    rest.gate.rule = gateway
    assert_repairs(rest)


def test_a_private_ca_and_a_client_certificate(rest, rest_url, tmp_path):
    rest.create_damaged()
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *subject]
    subprocess.run([*command, "-keyout", key, "-out", cert], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with HttpProxy(rest_url, tls=tls) as gateway:
        rest.settings["uri"] = gateway.url
        refused = rest.check(rest.table)
        assert refused.status == 2 and "ssl.cabundle" in refused["error"]["message"], refused
        rest.settings["ssl"] = {"cabundle": cert, "client": {"cert": cert, "key": key}}
        assert_repairs(rest)


@pytest.mark.parametrize("told_of_expiry", [True, False])
def test_vended_credentials_are_used_and_refreshed(rest, minio_url, told_of_expiry):
    rest.create_damaged()
    rest.settings.update(NO_KEYS)
    location = rest.load(rest.table).location()

    def vend(**more):
        keys = servers.temporary_keys(minio_url)
        decoy = {"prefix": "s3://lake", "config": {**keys, "s3.secret-access-key": "wrong"}}
        return [{"prefix": location, "config": {**keys, **more}}, decoy]

    stale, fresh = vend(**{"s3.session-token-expires-at-ms": "1"} if told_of_expiry else {}), vend()
    refreshes, refusals = [], []

    def gateway(request, forward):
        if request.path.endswith("/credentials"):
            refreshes.append(request)
        elif not is_load(request):
            return forward(request)
        assert request.headers[DELEGATION] == "vended-credentials"
        reply = forward(request) if is_load(request) else Reply.of(200, {})
        return amended(reply, **{"storage-credentials": fresh if refreshes else stale})

    def store(request, forward):
        is_stale = stale[0]["config"]["s3.access-key-id"] in request.headers["authorization"]
        if is_stale and "/data/" in request.path:
            refusals.append(request)
            return Reply.s3_error(400, "ExpiredToken")
        return forward(request)

    rest.gate.rule, rest.store.rule = gateway, store
    assert_repairs(rest)
    assert len(refreshes) == 1 and bool(refusals) != told_of_expiry


def test_renewed_keys_serve_a_data_folder_outside_the_table(rest, minio_url):
    rest.create_damaged(**{"write.data.path": f"s3://lake/elsewhere/{rest.namespace}"})
    rest.settings.update(NO_KEYS)
    location = rest.load(rest.table).location()
    stale, fresh = servers.temporary_keys(minio_url), servers.temporary_keys(minio_url)
    refusals = []

    def gateway(request, forward):
        keys = fresh if refusals else stale
        scoped = {"storage-credentials": [{"prefix": location, "config": keys}]}
        if request.path.endswith("/credentials"):
            return Reply.of(200, scoped)
        reply = forward(request)
        return amended(reply, config=keys, **scoped) if is_load(request) else reply

    def store(request, forward):
        is_stale = stale["s3.access-key-id"] in request.headers["authorization"]
        if is_stale and "/elsewhere/" in request.path:
            refusals.append(request)
            return Reply.s3_error(400, "ExpiredToken")
        return forward(request)

    rest.gate.rule, rest.store.rule = gateway, store
    assert_repairs(rest)
    assert refusals


def test_a_server_that_has_no_keys_to_vend_is_asked_without(rest):
    rest.create_damaged()
    refusal = {"message": "Credential vending was requested, but no credentials are available"}
    rest.gate.rule = lambda r, forward: (
        Reply.of(400, {"error": refusal}) if DELEGATION in r.headers else forward(r)
    )
    assert_repairs(rest)
    assert sum(DELEGATION in request.headers for request in rest.gate.requests) == 1


def test_s3_tables_gets_no_tag(rest, s3):
    s3.create_bucket(Bucket=f"{rest.namespace}--table-s3")
    rows = order_rows(0, 10)
    table = rest.catalog.create_table(rest.table, rows.schema, f"s3://{rest.namespace}--table-s3")
    table.append(rows)
    table.append(order_rows(10, 20))
    lose_file(rest.forge(rest.table))
    repaired = rest.repair(rest.table, "--unsafe-fixes")
    assert (repaired.status, repaired["plan"]["tag"]) == (0, None), repaired
    assert "nothing holds" in repaired["warnings"][0] and "S3 Tables" in repaired["warnings"][0]
    assert list(rest.load(rest.table).refs()) == ["main"] and len(rest.column(rest.table)) == 10


@pytest.mark.parametrize("site", ["rest", "nessie", "seaweedfs"], indirect=True)
def test_errors_name_the_server_and_the_cause(site, minio_url):
    site.create_damaged()
    before, uri = site.files(), site.settings["uri"]

    def assert_fails(address, cause):
        failed = site.repair(site.table, "--uri", address)
        message = failed["error"]["message"]
        assert failed["committed"] is False and address in message and cause in message, failed

    assert_fails(f"http://127.0.0.1:{free_port()}", "onnect")
    assert_fails(uri.replace("http:", "https:"), "SSL")
    assert_fails(minio_url, "HTTP 4")
    denial = Reply.of(403, {"error": {"message": "not for you"}})
    site.gate.rule = lambda r, forward: denial if is_load(r) else forward(r)
    assert_fails(uri, "not for you")
    site.on_commit(lambda *_: denial)
    assert_fails(uri, "not for you")
    assert site.files() == before


@pytest.mark.parametrize("site", ["nessie", "seaweedfs"], indirect=True)
def test_a_backup_is_restored_and_a_saved_plan_lands_on_a_later_head(site):
    forge = site.create_orders()
    lost = forge.files()[0]["file_path"]
    copy = site.home / "backup" / lost.removeprefix(site.load(site.table).location() + "/")
    copy.parent.mkdir(parents=True)
    copy.write_bytes(forge.read(lost))
    before = site.files()
    forge.delete(lost)
    restored = site.repair(site.table, "--restore-from", site.home / "backup")
    assert (restored.status, site.files()) == (0, before), restored

    site.damage()
    assert site.run("repair", site.table, "--save-plan", site.home / "plan").status == 1
    site.load(site.table).append(order_rows(40, 50))
    assert site.run("apply", site.home / "plan", "--yes").status == 0
    site.load(site.table).append(order_rows(50, 60))
    assert site.is_repaired(list(range(60)))


def test_seaweedfs_refuses_a_wrong_key(seaweedfs):
    seaweedfs.create_damaged()
    before = seaweedfs.files()
    seaweedfs.settings["client.secret-access-key"] = "wrong-secret"
    failed = seaweedfs.repair(seaweedfs.table)
    assert (failed.status, failed["committed"], seaweedfs.files()) == (3, False, before), failed
    said = json.dumps(failed.report)
    assert seaweedfs.store.url in said and "SignatureDoesNotMatch" in said, failed
    assert "wrong-secret" not in said


def test_a_read_only_catalog_is_refused_before_anything_is_written(rest):
    rest.create_damaged()
    endpoints = ["GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"]
    rest.gate.rule = lambda r, forward: amended(forward(r), endpoints=endpoints)
    refused = rest.repair(rest.table)
    assert refused.status == 2 and "read-only" in refused["error"]["message"], refused
    assert {request.method for request in rest.store.requests} <= {"GET", "HEAD"}


def test_a_server_that_talks_nonsense_gives_no_verdict(rest):
    rest.create_orders()
    for reply in (Reply(200, b"<html>"), Reply(200, b"[" * 10**6), Reply(403), Reply(302)):
        rest.gate.rule = lambda r, forward, reply=reply: reply if is_load(r) else forward(r)
        outcome = rest.check(rest.table)
        assert (outcome.status, outcome["verdict"]) == (3, None), outcome
