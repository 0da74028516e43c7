"""Remote signing: caulk has no keys. Nessie's signer is real, and signs no listing. So a gateway
before Iceberg's servlet plays one that does, with botocore's signatures."""

import json
import threading

import pyarrow as pa
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness.orders import ALL_IDS, lose_file, order_rows
from integration.proxy import Reply
from integration.rest_sites import NO_KEYS
from integration.servers import KEY_ID, SECRET_KEY
from waiting import PATIENCE_SECONDS

ENABLED = {"s3.remote-signing-enabled": "true"}
OWN_KEYS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}


class UnsignedPayload(S3SigV4Auth):
    def _should_sha256_sign_payload(self, _request):
        return False


def sign(request, _forward):
    asked = json.loads(request.body)
    headers = {name: values[0] for name, values in asked["headers"].items()}
    signed = AWSRequest(asked["method"], asked["uri"], headers)
    UnsignedPayload(Credentials(KEY_ID, SECRET_KEY), "s3", asked["region"]).add_auth(signed)
    headers = {name: [value] for name, value in signed.headers.items()}
    return Reply.of(200, {"uri": asked["uri"], "headers": headers})


def offer_signing(site, signer=sign, path=None, config=(), **members):
    site.settings.update(NO_KEYS)
    path = path or f"/v1/namespaces/{site.namespace}/tables/orders/sign"

    def gateway(request, forward):
        if request.path == path:
            return signer(request, forward)
        reply = forward(request)
        if request.method != "GET" or not request.path.endswith("/orders"):
            return reply
        offer = {"config": {**ENABLED, **dict(config)}, **members}
        return Reply.of(reply.status, json.loads(reply.body) | offer)

    site.gate.rule = gateway


def signed_methods(site):
    return {json.loads(r.body)["method"] for r in site.gate.requests if "/s3sign/" in r.path}


def test_nessie_signs_reads_writes_and_deletes(nessie):
    nessie.create_damaged()
    assert nessie.check(nessie.table, "--depth", "sizes")["complete"]
    nessie.on_commit(lambda *_: Reply(409))
    assert nessie.repair(nessie.table, "--depth", "data").status == 0
    assert signed_methods(nessie) == {"GET", "HEAD", "PUT", "DELETE"}
    nessie.load(nessie.table).append(order_rows(40, 50))
    assert nessie.is_repaired(list(range(50)))


def test_own_keys_come_before_nessies_signer(nessie):
    nessie.create_orders()
    nessie.variables = OWN_KEYS
    found = nessie.check(nessie.table)
    assert (found.status, found["warnings"], signed_methods(nessie)) == (0, [], set()), found
    assert nessie.check(nessie.table, "--property=s3.remote-signing-enabled=true").status == 0
    assert signed_methods(nessie) == {"GET"}


def test_a_file_that_nessie_will_not_sign_for_is_not_missing(nessie, s3):
    forge = nessie.create_orders()
    outside = f"{nessie.namespace}/outside.parquet"
    with forge.data_file(0) as file:
        s3.put_object(Bucket="lake", Key=outside, Body=forge.read(file["file_path"]))
        file["file_path"] = f"s3://lake/{outside}"
    refused = nessie.repair(nessie.table, "--unsafe-fixes")
    assert (refused.status, refused["committed"]) == (3, False), refused
    (message,) = [finding["message"] for finding in refused.findings("file-unchecked")]
    assert nessie.gate.url in message and "URI not allowed for signing" in message
    nessie.variables = OWN_KEYS
    assert nessie.check(nessie.table, *message.split()[-2:]).status == 0


@pytest.mark.parametrize(
    ("config", "path"),
    [
        ({}, None),
        ({"s3.signer": "S3V4RestSigner"}, "/v1/aws/s3/sign"),
        ({"signer.endpoint": "v1/signer/x"}, "/v1/signer/x"),
    ],
)
def test_every_kind_of_request_is_signed(rest, config, path):
    rest.create_damaged()
    extras = {"headers": {"X-Tenant": ["a"]}, "properties": {"table": "1"}}
    rest.settings["token"] = "for-the-catalog"

    def signer(request, forward):
        assert request.headers["authorization"] == "Bearer for-the-catalog"
        assert request.headers["x-tenant"] == "a"
        assert json.loads(request.body)["properties"] == extras["properties"]
        return sign(request, forward)

    offer_signing(rest, signer, path, config, **{"remote-signing-config": extras})
    repaired = rest.repair(rest.table)
    assert (repaired.status, repaired["warnings"]) == (0, []), repaired
    assert any("list-type=2" in request.path for request in rest.store.requests)
    lose_file(rest.forge(rest.table))
    assert rest.repair(rest.table, "--unsafe-fixes").status == 0
    assert rest.column(rest.table) == ALL_IDS[10:]


def test_many_signatures_are_asked_for_at_once_and_anew_for_a_retry(rest):
    count = 150
    rest.create(rest.table, pa.table({"id": range(count)}), partition_by=["id"])
    together, asked = threading.Barrier(16, timeout=PATIENCE_SECONDS), []
    lock, refusals = threading.Lock(), [Reply(500)]

    def signer(request, forward):
        if b"/data/" in request.body:
            with lock:
                asked.append(json.loads(request.body)["uri"])
                is_early = len(asked) <= together.parties
            if is_early:
                together.wait()
        return sign(request, forward)

    offer_signing(rest, signer)
    rest.store.rule = lambda r, forward: (
        refusals.pop() if refusals and "/id%3D70/" in r.path else forward(r)
    )
    found = rest.check(rest.table, "--threads", "1")
    assert (found.status, found["counts"]["entries_checked"]) == (0, count), found
    assert (len(set(asked)), len(asked)) == (count, count + 1)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply.of(403, {"error": {"message": "read only"}}), "read only"),
        (Reply(404), "HTTP 404"),
        (Reply(200, b"<html>"), "no signature"),
        (Reply.of(200, {"uri": 1, "headers": []}), "no signature"),
        (None, "did not sign"),
    ],
)
def test_a_signer_that_fails_is_named_and_nothing_is_written(rest, reply, cause):
    rest.create_damaged()
    before = rest.files()
    offer_signing(rest, lambda r, forward: reply if b'"PUT"' in r.body else sign(r, forward))
    failed = rest.repair(rest.table)
    assert failed["committed"] is False and rest.files() == before, failed
    assert rest.gate.url in failed["error"]["message"] and cause in failed["error"]["message"]

    rest.variables = OWN_KEYS
    assert rest.repair(rest.table, "--property=s3.remote-signing-enabled=false").status == 0
