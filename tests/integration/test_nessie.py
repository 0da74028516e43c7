"""Nessie shows only a table's newest snapshot, without its parent, and takes no tag."""

import pytest
import requests
from harness.orders import ALL_IDS, lose_file, order_rows
from harness.process import Terminal
from integration.proxy import Reply
from integration.servers import s3_properties
from waiting import PATIENCE_SECONDS

UNHELD = "nothing holds the table as it was"


def test_an_unsafe_repair_says_that_nothing_holds_its_parent(nessie):
    lose_file(nessie.create_orders())
    with Terminal("repair", nessie.table, "--unsafe-fixes", env=nessie.env) as terminal:
        terminal.wait_for("approves: ")
        assert UNHELD in terminal.screen and "caulk-keep" not in terminal.screen
        terminal.type("yes\n")
        assert terminal.finish() == 0, terminal.screen
        assert "caulk undo" not in terminal.screen
    nessie.load(nessie.table).append(order_rows(40, 50))
    assert nessie.column(nessie.table) == list(range(10, 50))


def test_undo_is_not_offered_and_says_why(nessie):
    nessie.create_damaged()
    assert nessie.repair(nessie.table)["plan"]["undoable"] is False
    refused = nessie.run("undo", nessie.table, "--yes")
    assert (refused.status, refused["error"]["kind"]) == (2, "unsupported"), refused
    assert "Nessie" in refused["error"]["message"] and nessie.is_repaired()


def test_writers_that_commit_at_the_last_instant_lose_nothing(nessie):
    nessie.create_damaged()
    firsts = iter((40, 50))

    def after_append(request, forward):
        first = next(firsts)
        nessie.load(nessie.table).append(order_rows(first, first + 10))
        return forward(request)

    commits = nessie.on_commit(after_append, after_append)
    repaired = nessie.repair(nessie.table)
    assert (repaired.status, len(commits)) == (0, 3), repaired
    assert nessie.is_repaired(list(range(60)))
    lists = {path for path in nessie.files() if "/snap-" in path}
    assert len(lists) == nessie.load(nessie.table).metadata.last_sequence_number == 6


@pytest.mark.parametrize("reply", [None, Reply(409), Reply(403)], ids=["lost", "409", "403"])
def test_a_commit_that_later_ones_hide_is_found_and_keeps_its_files(nessie, reply):
    nessie.create_damaged()

    def hide(request, forward):
        assert forward(request).status == 200
        for first in (40, 50):
            nessie.load(nessie.table).append(order_rows(first, first + 10))
        return reply

    nessie.on_commit(hide)
    repaired = nessie.repair(nessie.table)
    assert nessie.is_repaired(list(range(60)))
    assert (repaired.status, repaired["committed"]) == (0, True), repaired


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_snapshot_without_a_parent_is_not_taken_for_the_first(nessie, version):
    forge = nessie.create_orders(**{"format-version": version})
    with forge.manifest_list() as listed:
        del listed.records[1:]
    assert nessie.column(nessie.table) == ALL_IDS[20:]
    found = nessie.repair(nessie.table, "--fix-warnings")
    assert (found.errors, found["committed"]) == ({"manifest-list-incomplete"}, False), found


def test_recover_guesses_no_newest_file(nessie):
    newest = nessie.create_orders().metadata_location
    folder = nessie.load(nessie.table).location()
    nessie.catalog.drop_table(nessie.table)
    nessie.settings.update(s3_properties(nessie.settings["s3.endpoint"]))
    refused = nessie.run("recover", nessie.table, "--from", folder, "--yes")
    assert (refused.status, refused["committed"]) == (2, False), refused
    assert "which is the newest" in refused["error"]["message"]
    assert nessie.run("recover", nessie.table, "--from", newest, "--yes").status == 0
    nessie.load(nessie.table).append(order_rows(40, 50))
    assert nessie.column(nessie.table) == list(range(50))


def test_a_repair_moves_only_the_branch_of_nessie_that_the_prefix_names(nessie, nessie_url):
    nessie.create_damaged()
    trees = f"{nessie_url}/api/v2/trees"
    main = requests.get(f"{trees}/main", timeout=PATIENCE_SECONDS).json()["reference"]
    branch = {"name": nessie.namespace, "type": "BRANCH"}
    requests.post(trees, params=branch, json=main, timeout=PATIENCE_SECONDS).raise_for_status()
    on_branch = f"--property=prefix={nessie.namespace}"
    assert nessie.repair(nessie.table, on_branch).status == 0
    assert nessie.check(nessie.table, on_branch).status == 0
    assert nessie.check(nessie.table).status == 1 and not nessie.is_repaired()
