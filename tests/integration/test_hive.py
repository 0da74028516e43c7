"""What is particular to the Hive metastore: its definitions, its locks, its users and Kerberos."""

import getpass
import json
import signal
import struct
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from harness import CAULK, caulk, clean_environment
from harness.orders import order_rows
from hive_metastore import ttypes
from integration.hive_sites import ALTER
from integration.proxy import HttpProxy
from integration.servers.hive import LOCK_TIMEOUT_SECONDS, PROTECTIONS, SERVICE
from pyiceberg.catalog.hive import HiveCatalog
from waiting import free_port, wait_until

both_releases = pytest.mark.parametrize("site", ["hive2", "hive4"], indirect=True)


def metastore(site):
    return site.catalog._client


def definition(site):
    with metastore(site) as client:
        return client.get_table(site.namespace, "orders")


def locks(site):
    with metastore(site) as client:
        return client.show_locks(ttypes.ShowLocksRequest(site.namespace, "orders")).locks


def calls(site):
    return [call.method for call in site.gate.requests]


def on_call(site, method, *rules):
    site.is_commit = lambda call: call.method == method
    return site.on_commit(*rules)


@contextmanager
def rivals_lock(site):
    """Held, with heartbeats, for the length of the block."""
    own_client, ended = HiveCatalog("rival", **site.catalog.properties)._client, threading.Event()

    def heartbeats():
        while not ended.wait(0.5):
            client.heartbeat(ttypes.HeartbeatRequest(lock_id))

    with own_client as client:
        lock_id = client.lock(site.catalog._create_lock_request(site.namespace, "orders")).lockid
        (thread := threading.Thread(target=heartbeats)).start()
        try:
            yield
        finally:
            ended.set()
            thread.join(60)
            client.unlock(ttypes.UnlockRequest(lock_id))


@contextmanager
def repairing(site):
    command = [CAULK, "repair", site.table, "--yes", "--output", "json"]
    environment = clean_environment(**site.env)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def refusal(site, status, **settings):
    before = site.files()
    site.settings.update(settings)
    outcome = site.repair(site.table)
    assert outcome.status == status and site.files() == before and not locks(site), outcome
    return outcome["error"]["message"]


@both_releases
def test_a_commit_keeps_the_definition_and_describes_the_snapshot(site):
    site.create_damaged(comment="All orders")
    before = definition(site)
    before.owner, before.retention, before.sd.serdeInfo.parameters = "sales", 7, {"a": "ü"}
    before.parameters |= {"set-by-hive": "yes", "numRows": "140", "DO_NOT_UPDATE_STATS": "true"}
    with metastore(site) as client:
        client.alter_table(site.namespace, "orders", before)
    before = definition(site)

    repaired = site.repair(site.table.upper())
    assert repaired.status == 0 and site.is_repaired() and not locks(site), repaired
    start = calls(site).index("lock")
    steps = ["lock", "get_table_req", "heartbeat", ALTER, "heartbeat", "unlock"]
    assert calls(site)[start : start + 6] == steps
    assert site.gate.requests[start].arguments.rqst.component[0].tablename == "orders"

    after, snapshot = definition(site), site.load(site.table).current_snapshot()
    summary = after.parameters.pop("current-snapshot-summary")
    assert json.loads(summary) == snapshot.summary.additional_properties
    assert after.parameters == before.parameters | {
        "metadata_location": repaired["metadata_location"],
        "previous_metadata_location": before.parameters["metadata_location"],
        "current-snapshot-id": str(snapshot.snapshot_id),
        "current-snapshot-timestamp-ms": str(snapshot.timestamp_ms),
        "snapshot-count": "4",
        "numFiles": "4",
        "numRows": "40",
        "totalSize": snapshot.summary["total-files-size"],
    }
    after.parameters = before.parameters
    assert after == before


def test_a_saved_plan_reaches_the_metastore_with_its_settings(hive2):
    hive2.create_damaged()
    hive2.settings["ugi"] = f"{getpass.getuser()}:staff"
    plan = hive2.home / "plan"
    hive2.repair(hive2.table, "--save-plan", plan)
    hive2.gate.requests.clear()
    applied = caulk("apply", plan, "--yes")
    assert applied.returncode == 0 and hive2.is_repaired(), applied
    assert calls(hive2)[0] == "set_ugi"


def test_fields_that_no_metastore_has_yet_are_sent_back(hive4):
    hive4.create_damaged()
    # A struct of a double, a set of shorts, a map from a byte to a list of flags, and raw bytes.
    novel = struct.pack(">bhbhdbhbihh", 12, 900, 4, 1, -0.5, 14, 2, 6, 2, -1, 7)
    novel += struct.pack(">bhbbibbi??", 13, 3, 3, 15, 1, -9, 2, 2, True, False)
    novel += struct.pack(">bhi2sb", 11, 4, 2, b"\0\xff", 0)

    def rule(call, forward):
        reply = forward(call)
        if call.method != "get_table_req":
            return reply
        name = struct.pack(">bhi6s", 11, 1, 6, b"orders")
        return replace(reply, data=reply.data.replace(name, novel + name, 1))

    hive4.gate.rule = rule
    assert hive4.repair(hive4.table).status == 0 and hive4.is_repaired()
    assert [novel in call.data for call in hive4.gate.requests if call.method == ALTER] == [True]


@both_releases
def test_only_iceberg_tables_are_listed(site):
    site.create_orders()
    plain = definition(site)
    plain.id, plain.parameters, plain.sd.location = None, {"EXTERNAL": "TRUE"}, None
    with metastore(site) as client:
        for number in range(51):  # The Iceberg table comes in the second batch.
            plain.tableName = f"hive{number}"
            client.create_table(plain)
    assert site.check(f"{site.namespace}.*")["table"] == site.table
    refused = site.check(f"{site.namespace}.hive0")
    assert refused.status == 2 and "not an Iceberg table" in refused["error"]["message"]
    assert "no database absent" in site.check("absent.*")["error"]["message"]


@both_releases
def test_a_table_is_registered_as_external_though_the_reply_is_lost(site):
    site.create_orders()
    before = definition(site)
    site.catalog.drop_table(site.table)
    sent = on_call(site, "create_table", lambda call, forward: forward(call) and None)
    recovered = site.run("recover", site.table, "--yes", "--from", before.sd.location)
    assert (recovered.status, recovered["committed"], len(sent)) == (0, True, 1), recovered
    after = definition(site)
    assert (after.tableType, after.parameters["numRows"]) == ("EXTERNAL_TABLE", "40")
    assert (after.sd.cols, after.sd.location) == (before.sd.cols, before.sd.location)
    site.load(site.table).append(order_rows(40, 50))
    assert site.column(site.table) == list(range(50))


def test_a_table_that_turns_locks_off_is_not_locked(hive4_unlocked):
    site = hive4_unlocked
    site.create_damaged()
    with rivals_lock(site):
        assert site.repair(site.table).status == 0
    assert site.is_repaired() and "lock" not in calls(site)


@both_releases
def test_a_repair_waits_its_turn_for_the_lock(site):
    site.create_damaged()
    with ExitStack() as rival:
        rival.enter_context(rivals_lock(site))
        with repairing(site) as process:
            wait_until(lambda: calls(site).count("check_lock") > 1)
            assert ALTER not in calls(site)
            rival.close()
            assert process.wait(60) == 0
    assert site.is_repaired() and calls(site).count("lock") == 1


@both_releases
def test_waiting_for_the_lock_ends_in_time_or_on_an_interrupt(site):
    site.create_damaged()
    before = site.files()
    with rivals_lock(site):
        for ending in (signal.SIGINT, signal.SIGTERM):
            with repairing(site) as process:
                wait_until(lambda: len(locks(site)) == 2)
                process.send_signal(ending)
                assert process.wait(60) == 130 and len(locks(site)) == 1
        site.settings["iceberg.hive.lock-timeout-ms"] = "100"
        late = site.repair(site.table)
        assert (late.status, late["committed"], len(locks(site))) == (1, False, 1), late
        assert f"is held by {getpass.getuser()} on " in late["error"]["message"]
    assert site.files() == before


@pytest.mark.parametrize("method", ["lock", ALTER])
def test_an_interrupt_releases_the_lock_that_is_held(hive2, method):
    hive2.create_damaged()

    def interrupt(call, forward):
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
        return forward(call)

    on_call(hive2, method, interrupt)
    with repairing(hive2) as process:
        assert process.wait(60) in (0, 130)
    assert not locks(hive2) and hive2.is_repaired() == (ALTER in calls(hive2))


@both_releases
def test_the_lock_of_a_killed_run_times_out(site):
    site.create_damaged()
    on_call(site, ALTER, lambda *_: process.kill())
    with repairing(site) as process:
        assert process.wait(60) == -signal.SIGKILL
    assert [lock.state for lock in locks(site)] == [ttypes.LockState.ACQUIRED]
    assert site.repair(site.table).status == 0 and site.is_repaired()
    assert "check_lock" in calls(site) and not locks(site)


def test_heartbeats_keep_the_lock_through_a_slow_commit(hive2_alter):
    site = hive2_alter
    site.create_damaged()
    site.settings["iceberg.hive.lock-heartbeat-interval-ms"] = "200"

    def slowly(call, forward):
        time.sleep(LOCK_TIMEOUT_SECONDS + 2)
        assert len(locks(site)) == 1
        return forward(call)

    site.on_commit(slowly)
    assert site.repair(site.table).status == 0 and site.is_repaired() and not locks(site)


@both_releases
@pytest.mark.parametrize("method", ["heartbeat", ALTER])
def test_a_writer_that_gets_in_after_the_lock_is_lost_is_not_overwritten(site, method):
    site.create_damaged()

    def after_a_rival(call, forward):
        [ours] = locks(site)
        with metastore(site) as client:
            client.unlock(ttypes.UnlockRequest(ours.lockid))
        site.load(site.table).append(order_rows(40, 50))
        return forward(call)

    on_call(site, method, after_a_rival)
    assert site.repair(site.table).status == 0 and site.is_repaired(list(range(50)))
    assert calls(site).count(ALTER) == (2 if method == ALTER else 1)


@both_releases
def test_a_request_that_arrives_late_lands_only_if_nothing_has_changed(site):
    site.create_damaged()
    late = on_call(site, ALTER, lambda *_: None)
    assert site.repair(site.table).status == 3 and not locks(site)
    site.load(site.table).append(order_rows(40, 50))
    assert b"has been modified" in site.gate.forward(late[0]).data
    assert not site.is_repaired(list(range(50)))


@both_releases
def test_each_other_reply_may_be_lost_and_no_lock_stays(site):
    site.create_damaged()
    lost = set()

    def rule(call, forward):
        reply = forward(call)
        if call.method in lost | {ALTER}:
            return reply
        lost.add(call.method)

    site.gate.rule = rule
    assert site.repair(site.table).status == 0 and site.is_repaired() and not locks(site)
    assert lost == {"get_table_req", "lock", "show_locks", "heartbeat", "unlock"}


def test_an_exception_is_no_proof_of_failure(hive2_alter):
    site = hive2_alter
    site.create_damaged()

    def fail(call, forward):
        return call.reply(o2=ttypes.MetaException("ORA-00932: inconsistent datatypes"))

    before = site.files()
    site.on_commit(fail, fail)
    assert site.repair(site.table).status == 3 and site.files() > before
    commits = site.on_commit(lambda call, forward: forward(call) and fail(call, forward))
    assert site.repair(site.table).status == 0 and len(commits) == 1
    # Under the lock, a metastore that cannot run the condition is asked without it.
    commits = site.on_commit(fail)
    assert site.run("undo", site.table, "--yes")["committed"] and not site.is_repaired()
    assert [b"expected_parameter_key" in call.data for call in commits] == [True, False]


def test_a_user_who_may_not_alter_the_table_can_check_it(hive2):
    hive2.create_damaged()
    message = refusal(hive2, 1, ugi="stranger:guests,others")
    assert f"127.0.0.1:{hive2.gate.port}" in message and "user=stranger" in message
    assert hive2.gate.requests[0].arguments.group_names == ["guests", "others"]
    assert hive2.check(hive2.table).errors == {"record-count-wrong", "bound-excludes-data"}


def test_a_wrong_address_is_named_and_the_next_is_tried(hive2, hive2_server, postgres_port):
    hive2.create_damaged()
    right, down = hive2.settings["uri"], f"127.0.0.1:{free_port()}"
    message = refusal(hive2, 3, uri=f"thrift://{down}")
    assert down in message and "Connection refused" in message
    assert "thrift://host:port" in refusal(hive2, 2, uri="thrift://127.0.0.1:port")
    hive2.settings["hive.socket-timeout-ms"] = "1000"
    with HttpProxy(f"http://{down}") as web:
        for port in (web.port, postgres_port, hive2_server.kerberos_ports["auth"]):
            message = refusal(hive2, 3, uri=f"thrift://127.0.0.1:{port}")
            assert f"127.0.0.1:{port}" in message and "Is that the port of a metastore?" in message
    del hive2.settings["hive.socket-timeout-ms"]
    hive2.settings["uri"] = f"thrift://{down}, thrift://127.0.0.1:{postgres_port},{right}"
    assert hive2.repair(hive2.table).status == 0 and hive2.is_repaired()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\x0c\0\0" * 100, "nests them too deeply"),
        (b"\x0b\0\0\x7f\xff\xff\xff", "over 64 MiB"),
        (b"\x0f\0\0\x02" + (5_000_000).to_bytes(4, "big") + bytes(5_000_000), "too many values"),
        (b"\x63\0\0", "not Thrift's"),
        (b"\x0b\0\0\xff\xff\xff\xff", "not Thrift's"),
        (b"\0", "no table"),
    ],
    ids=["deep", "long", "many", "unknown-type", "negative", "empty"],
)
def test_a_malformed_reply_is_no_damage(hive2, body, cause):
    hive2.gate.rule = lambda call, _: replace(call, data=call.reply().data[:-1] + body)
    found = hive2.check(hive2.table)
    assert found.status == 3 and cause in found["error"]["message"], found


@pytest.fixture
def kerberized(hive2, hive2_server, realm):
    hive2.variables = {**realm.variables, "KRB5CCNAME": f"FILE:{hive2.home}/tickets"}
    hive2.settings["uri"] = f"thrift://localhost:{hive2_server.kerberos_ports['auth']}"
    hive2.settings["hive"] = {"kerberos-authentication": True, "kerberos-service-name": SERVICE}
    return hive2


@pytest.mark.parametrize("protection", PROTECTIONS)
def test_kerberos_with_each_protection(kerberized, hive2_server, realm, protection):
    site = kerberized
    site.create_damaged(**{f"long{number}": "x" * 3000 for number in range(40)})
    site.settings["uri"] = f"thrift://localhost:{hive2_server.kerberos_ports[protection]}"
    realm.log_in(getpass.getuser(), site.variables["KRB5CCNAME"])
    repaired = site.repair(site.table)
    assert (repaired.status, repaired["warnings"]) == (0, []), repaired
    assert site.is_repaired() and not locks(site)


def test_kerberos_says_what_is_wrong(kerberized, hive2_server, realm):
    site = kerberized
    site.create_damaged()
    address = site.settings["uri"].removeprefix("thrift://")
    message = refusal(site, 2)
    assert address in message and "Run kinit" in message
    realm.log_in("stranger", site.variables["KRB5CCNAME"])
    assert "user=stranger" in refusal(site, 1)
    settings = site.settings["hive"]
    message = refusal(site, 2, hive={"kerberos-authentication": True})
    assert "hive/localhost" in message and "not found in Kerberos database" in message
    plain = f"thrift://localhost:{hive2_server.port}"
    message = refusal(site, 3, uri=plain, hive=settings | {"socket-timeout-ms": 1000})
    assert "does it use Kerberos?" in message
