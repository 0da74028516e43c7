"""`caulk repair`: what it commits, what it holds back, and how it reaches each kind of table."""

import json
import shutil

import pytest
from harness import Forge, bound, caulk, caulk_json, get_stat, set_stat
from harness.forge import EXISTING, local_path
from harness.lake import fingerprint
from harness.oracle import assert_statistics_hold, identities
from harness.orders import (
    ALL_IDS,
    ID,
    ITEM,
    ORDERS,
    create_orders,
    hide_rows,
    lose_file,
    miscount,
    order_rows,
)
from harness.process import interrupt_at

WEEK_MS = 7 * 24 * 3600 * 1000


def prose(run):
    return " ".join(run.stdout.split())


@pytest.mark.parametrize("version", ["1", "2"])
def test_commits_one_replace_snapshot_of_the_damaged_manifests_alone(lake, version):
    forge = create_orders(lake, **{"format-version": version})
    healthy = forge.files()
    miscount(forge, 0)
    hide_rows(forge, 2)
    entries, files_before = identities(forge), fingerprint(lake.warehouse)
    damaged = {forge.entries()[index]["manifest"] for index in (0, 2)}
    assert lake.load(ORDERS).scan().count() == 140 and lake.column(ORDERS, where="id = 25") == []

    repaired = lake.repair(ORDERS, "--message", "ticket 7")

    assert (repaired.status, repaired["verdict"], repaired["committed"]) == (0, "damaged", True)
    assert set(repaired["repaired_manifests"]) == damaged
    counts = repaired["counts"]
    assert (
        counts["entries_incorrect"]
        == counts["entries_repaired"]
        == counts["manifests_rewritten"]
        == 2
    )
    assert lake.load(ORDERS).scan().count() == 40 and lake.column(ORDERS, where="id = 25") == [25]
    assert files_before.items() <= fingerprint(lake.warehouse).items()

    after = lake.forge(ORDERS)
    snapshot = after.snapshot()
    assert repaired["metadata_location"] == after.metadata_location
    assert repaired["new_snapshot_id"] == str(snapshot["snapshot-id"])
    assert snapshot["parent-snapshot-id"] == forge.snapshot()["snapshot-id"]
    assert snapshot["summary"]["operation"] == "replace"
    version_number = caulk("--version").stdout.split()[1]
    for text in ("ticket 7", version_number, "record-count-wrong"):
        assert text in json.dumps(snapshot["summary"])
    assert identities(after) == entries
    assert [get_stat(f, "upper_bounds", ID) for f in after.files()] == [
        get_stat(f, "upper_bounds", ID) for f in healthy
    ]
    assert [listed for listed in after.manifests() if listed in forge.manifests()] == [
        forge.manifests()[1]
    ]
    assert [entry["status"] == EXISTING for entry in after.entries()] == [True, False, True, True]
    assert_statistics_hold(after)

    state = lake.state()
    again = lake.repair(ORDERS)
    assert (again.status, again["verdict"], again["committed"], lake.state()) == (
        0,
        "sound",
        False,
        state,
    )
    lake.load(ORDERS).append(order_rows(40, 50))
    assert lake.check(ORDERS).status == 0


def test_dry_run_writes_nothing_and_gives_the_real_counts(lake, forge):
    miscount(forge, 1)
    lose_file(forge, 0)
    before = lake.state()

    dry = lake.run("repair", ORDERS, "--dry-run")

    assert (dry.status, dry["committed"], dry["dry_run"], lake.state()) == (1, False, True, before)
    real = lake.repair(ORDERS)
    assert (dry["counts"], dry["repaired_manifests"]) == (
        real["counts"],
        real["repaired_manifests"],
    )


def test_a_write_needs_yes_where_nobody_can_be_asked(lake, forge):
    assert lake.run("repair", ORDERS).status == 0
    miscount(forge)
    before = lake.state()
    refused, text = lake.run("repair", ORDERS), lake.text("repair", ORDERS)
    assert (refused.status, refused["error"]["kind"], text.returncode) == (2, "usage", 2)
    assert "--yes" in text.stderr and "Plan:" in text.stdout
    assert lake.state() == before


def test_text_after_a_repair(lake, forge):
    hide_rows(forge)
    run = lake.text("repair", ORDERS, "--yes")
    snapshot = lake.forge(ORDERS).snapshot()["snapshot-id"]
    assert f"REPAIRED: committed snapshot {snapshot}" in run.stdout
    assert "still see the table as it was" in run.stdout and f" {snapshot}\n" in run.stdout


def test_missing_file_is_carried_through_unchanged(lake, forge):
    miscount(forge, 2)
    miscount(forge, 3)
    lose_file(forge, 3)

    repaired = lake.repair(ORDERS)

    assert (repaired.status, repaired["committed"], repaired["errors_remaining"]) == (1, True, 1)
    assert (repaired["counts"]["entries_incorrect"], repaired["counts"]["entries_repaired"]) == (
        2,
        1,
    )
    assert lake.forge(ORDERS).files()[3] == forge.files()[3]


def test_unsafe_fix_states_the_rows_and_keeps_the_way_back(lake, forge):
    lose_file(forge)
    plan = prose(lake.text("repair", ORDERS, "--unsafe-fixes", "--dry-run"))
    for text in ("10 of 40 rows (25.0%)", "10 rows fewer", "Pause compaction", "reload consumers"):
        assert text in plan

    repaired = lake.repair(ORDERS, "--unsafe-fixes")

    assert (repaired.status, repaired["plan"]["row_change"]) == (0, -10)
    after = lake.forge(ORDERS)
    assert after.snapshot()["summary"]["operation"] == "delete"
    tag = after.metadata["refs"][repaired["plan"]["tag"]]
    assert (tag["type"], tag["snapshot-id"]) == ("tag", forge.snapshot()["snapshot-id"])
    assert WEEK_MS <= tag["max-ref-age-ms"] < WEEK_MS + 3600_000
    assert lake.column(ORDERS) == ALL_IDS[10:]


@pytest.mark.parametrize("is_saved", [False, True])
def test_without_the_tag_it_says_that_nothing_holds_the_parent(lake, forge, is_saved):
    lose_file(forge)
    flags = ["--yes", "--unsafe-fixes", "--no-tag"]
    if is_saved:
        lake.run("repair", ORDERS, "--unsafe-fixes", "--save-plan", lake.folder / "plan")
        repaired = lake.run("apply", lake.folder / "plan", *flags)
    else:
        repaired = lake.run("repair", ORDERS, *flags)
    assert (repaired.status, repaired["plan"]["tag"]) == (0, None), repaired
    assert "nothing holds" in repaired["warnings"][0]
    undo = lake.run("undo", ORDERS, "--yes")["new_snapshot_id"]
    redone = lake.run("undo", ORDERS, undo, *flags)
    assert redone["committed"] and "nothing holds" in redone["warnings"][0], redone
    assert list(lake.load(ORDERS).refs()) == ["main"] and lake.column(ORDERS) == ALL_IDS[10:]


def test_the_tag_lasts_a_week_from_now_however_old_the_parent(lake, forge):
    """Engines measure a tag's age from its snapshot's timestamp."""
    with forge.table_metadata() as metadata:
        for item in metadata["snapshots"] + metadata["snapshot-log"]:
            item["timestamp-ms"] -= 4 * WEEK_MS
    lose_file(forge)
    tag = lake.repair(ORDERS, "--unsafe-fixes")["plan"]["tag"]
    assert lake.forge(ORDERS).metadata["refs"][tag]["max-ref-age-ms"] >= 5 * WEEK_MS


def test_refuses_to_drop_everything(lake):
    lake.create(ORDERS, order_rows(0, 300), partition_by=["day"])
    shutil.rmtree(lake.table_folder(ORDERS) / "data")
    before = lake.state()
    refused = lake.repair(ORDERS, "--unsafe-fixes")
    assert refused.status != 0 and lake.state() == before
    assert "prefix" in json.dumps([refused.report.get("error"), refused["warnings"]])


def test_overwritten_file_needs_unsafe_fixes(lake, forge):
    lake.create("db.other", order_rows(0, 4), partition_by=["day"])
    forge.write(
        forge.files()[0]["file_path"], forge.read(lake.forge("db.other").files()[0]["file_path"])
    )

    held_back = lake.repair(ORDERS)

    assert (held_back.errors, held_back["committed"]) == ({"file-overwritten"}, False), held_back
    assert lake.repair(ORDERS, "--unsafe-fixes").status == 0
    assert_statistics_hold(lake.forge(ORDERS))


@pytest.mark.parametrize("depth", ["sizes", "footers"])
def test_size_of_a_cut_file_is_never_made_official(lake, forge, depth):
    path = forge.files()[0]["file_path"]
    forge.write(path, forge.read(path)[:-20])
    repaired = lake.repair(ORDERS, "--depth", depth, "--no-column-metrics")
    assert (repaired.errors, repaired["committed"]) == ({"file-unreadable"}, False), repaired


def test_raising_a_size_does_not_revive_bad_split_offsets(lake, forge):
    with forge.data_file() as file:
        file.update(split_offsets=[file["file_size_in_bytes"] - 50], file_size_in_bytes=100)
    assert lake.repair(ORDERS, "--depth", "sizes", "--only", "file-size-wrong")["committed"]
    assert_statistics_hold(lake.forge(ORDERS))


@pytest.mark.parametrize(
    "flags",
    [
        ("--only", "record-count-wrong"),
        ("--only", "sta002,file-missing"),
        ("--no-column-metrics",),
        ("--partition", "day=2026-03-03"),
    ],
)
def test_narrowing_flags_leave_other_damage(lake, forge, flags):
    miscount(forge, 2)
    hide_rows(forge, 3)
    assert lake.repair(ORDERS, *flags)["committed"]
    assert lake.check(ORDERS).errors == {"bound-excludes-data"}
    assert lake.forge(ORDERS).files()[3] == forge.files()[3]


def test_fix_warnings(lake, forge):
    with forge.data_file() as file:
        set_stat(file, "upper_bounds", ID, bound(999))
        set_stat(file, "upper_bounds", ITEM, bound("zzz"))
    found = lake.repair(ORDERS)
    assert (found.status, found["verdict"], found["committed"]) == (0, "sound", False)
    assert [(f["name"], f["column"]) for f in found["findings"]] == [("bound-loose", "id")]

    assert lake.repair(ORDERS, "--fix-warnings")["committed"]
    file = lake.forge(ORDERS).files()[0]
    assert [get_stat(file, "upper_bounds", column) for column in (ID, ITEM)] == [bound(9), b"zzz"]


def test_backfill_keeps_within_the_metrics_modes(lake):
    forge = create_orders(lake, **{"write.metadata.metrics.column.item": "counts"})
    with forge.data_file() as file:
        size = get_stat(file, "column_sizes", ID)
        file.update(lower_bounds=None, upper_bounds=None, null_value_counts=None, value_counts=None)
        set_stat(file, "column_sizes", ID, 1)
    assert lake.repair(ORDERS, "--fix-warnings")["committed"] is False

    assert lake.repair(ORDERS, "--backfill")["committed"]

    file = lake.forge(ORDERS).files()[0]
    assert (get_stat(file, "upper_bounds", ID), get_stat(file, "column_sizes", ID)) == (
        bound(9),
        size,
    )
    assert (get_stat(file, "upper_bounds", ITEM), get_stat(file, "null_value_counts", ITEM)) == (
        None,
        2,
    )
    assert_statistics_hold(lake.forge(ORDERS))
    assert lake.repair(ORDERS, "--backfill")["committed"] is False


def test_branch_moves_alone_and_keeps_its_retention(lake, forge):
    miscount(forge)
    second = forge.metadata["snapshots"][1]["snapshot-id"]
    refs = lake.load(ORDERS).manage_snapshots()
    refs.create_branch(second, "audit", min_snapshots_to_keep=5).create_tag(second, "v1").commit()
    before = lake.forge(ORDERS).metadata

    repaired = lake.repair(ORDERS, "--branch", "audit")

    after = lake.forge(ORDERS).metadata
    moved = before["refs"]["audit"] | {"snapshot-id": int(repaired["new_snapshot_id"])}
    assert after["refs"] == before["refs"] | {"audit": moved}
    assert (after["current-snapshot-id"], after["snapshot-log"]) == (
        before["current-snapshot-id"],
        before["snapshot-log"],
    )
    assert [lake.check(ORDERS, "--branch", name).status for name in ("audit", "main")] == [0, 1]
    assert lake.repair(ORDERS, "--branch", "v1").status == 2


def test_unknown_metadata_survives(lake, forge):
    miscount(forge)
    with forge.table_metadata() as metadata:
        metadata["x-vendor"] = {"id": 2**63 - 1, "text": "é\n"}
    assert lake.repair(ORDERS).status == 0
    assert lake.forge(ORDERS).metadata["x-vendor"] == metadata["x-vendor"]


def test_encrypted_table_is_checked_but_not_written(lake):
    forge = create_orders(lake, **{"encryption.key-id": "k"})
    miscount(forge)
    before = lake.state()
    assert lake.check(ORDERS).errors == {"record-count-wrong"}
    refused = lake.repair(ORDERS)
    assert (refused.status, refused["error"]["kind"], lake.state()) == (2, "unsupported", before)
    assert "encrypt" in refused["error"]["message"]


def test_a_catalogs_table_needs_its_catalog_or_detached(lake, forge):
    miscount(forge)
    before = lake.state()
    for table in (lake.table_folder(ORDERS), forge.metadata_location):
        refused = caulk_json("repair", table, "--yes")
        assert refused.status == 2 and "--detached" in refused["error"]["message"]
    assert lake.state() == before

    run = caulk("repair", forge.metadata_location, "--yes", "--detached")

    [written] = [word for word in run.stdout.split() if word.endswith(".metadata.json")][-1:]
    assert run.returncode == 0 and "register" in run.stdout
    assert local_path(written).parent == local_path(forge.metadata_location).parent
    assert lake.metadata_location(ORDERS) == forge.metadata_location
    lake.catalog.register_table("db.mended", written)
    assert lake.load("db.mended").scan().count() == 40


def test_moved_table_is_written_in_the_new_place_under_the_old_prefix(lake, forge, tmp_path):
    miscount(forge)
    old, new = lake.table_folder(ORDERS), tmp_path / "moved here"
    shutil.copy(local_path(forge.metadata_location), old / "metadata/v7.metadata.json")
    (old / "metadata/version-hint.text").write_text("7")
    old.rename(new)
    mapping = ("--map-prefix", f"{old}={new}")
    assert lake.check(ORDERS, *mapping).status == 2

    repaired = caulk_json("repair", new, "--yes", *mapping)

    assert (repaired.status, repaired["committed"], old.exists()) == (0, True, False), repaired
    new.rename(old)
    assert (old / "metadata/version-hint.text").read_text().strip() == "8"
    assert_statistics_hold(Forge(old / "metadata/v8.metadata.json"))


def test_interrupted_repair_writes_nothing(lake, forge):
    path = miscount(forge)
    before = lake.state()
    assert interrupt_at(path, "repair", ORDERS, "--yes", *lake.flags).returncode == 130
    assert lake.state() == before
