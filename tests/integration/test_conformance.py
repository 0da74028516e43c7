"""What every catalog must do. PyIceberg writes, caulk repairs, PyIceberg reads and appends."""

import pytest
from harness.orders import ALL_IDS, lose_file, miscount, order_rows
from harness.process import Terminal

REMOTE = ["s3_folder", "postgres", "postgres_v0", "rest", "glue"]
REMOTE += ["mariadb", "mysql", "hive2", "hive4", "hive4_unlocked", "nessie", "seaweedfs"]
REMOTE += ["hdfs_folder"]
every_catalog = pytest.mark.parametrize("site", ["folder", "sqlite", *REMOTE], indirect=True)
remote_catalogs = pytest.mark.parametrize("site", REMOTE, indirect=True)
WITH_REFS = [name for name in REMOTE if name != "nessie"]


@pytest.mark.parametrize(
    "site",
    ["folder", "sqlite", *REMOTE, "sqlite_on_azure", "sqlite_on_gcs", "sqlite_on_hdfs"],
    indirect=True,
)
def test_repairs_what_another_engine_wrote_and_goes_on_writing(site):
    site.create_damaged()
    before = site.files()
    found = site.check(site.table)
    assert (found.status, found.errors) == (1, {"record-count-wrong", "bound-excludes-data"}), found
    assert found["warnings"] == []
    assert site.repair(site.table, "--dry-run").status == 1
    assert site.files() == before

    repaired = site.repair(site.table)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert site.is_repaired() and site.files() > before
    table = site.load(site.table)
    assert table.metadata_location.endswith(repaired["metadata_location"])
    assert str(table.current_snapshot().snapshot_id) == repaired["new_snapshot_id"]

    table.append(order_rows(40, 50))
    assert site.is_repaired(list(range(50)))
    again = site.repair(site.table, "--depth", "data")
    assert (again.status, again["verdict"], again["committed"]) == (0, "sound", False), again
    assert site.undo(repaired) != site.is_repaired(list(range(50)))


def lose_statistics(site):
    from pyiceberg.table.statistics import StatisticsFile

    site.create_orders()
    table = site.load(site.table)
    lost = StatisticsFile(
        snapshot_id=table.current_snapshot().snapshot_id,
        statistics_path=f"{table.location()}/metadata/lost.stats",
        file_size_in_bytes=100,
        file_footer_size_in_bytes=50,
        blob_metadata=[],
    )
    table.update_statistics().set_statistics(lost).commit()
    return lost


@every_catalog
@pytest.mark.parametrize("with_entries", [False, True])
def test_edits_the_metadata_file_and_undoes_that(site, with_entries):
    lost = lose_statistics(site)
    if with_entries:
        miscount(site.forge(site.table))
    before = site.load(site.table).metadata

    repaired = site.repair(site.table)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    after = site.load(site.table).metadata
    assert after.statistics == []
    assert (after.current_snapshot_id != before.current_snapshot_id) == with_entries
    if site.keeps_history:
        assert len(after.snapshots) == len(before.snapshots) + with_entries
        assert len(after.metadata_log) == len(before.metadata_log) + 1

    site.load(site.table).append(order_rows(40, 50))
    if site.undo(repaired):
        undone = site.load(site.table).metadata
        assert (undone.statistics, undone.properties) == ([lost], before.properties)
    assert site.column(site.table) == list(range(50))


@pytest.mark.parametrize("site", ["folder", "sqlite", *WITH_REFS], indirect=True)
def test_a_branch_keeps_its_retention_and_an_unsafe_repair_tags_its_parent(site):
    lose_file(site.create_orders())
    table = site.load(site.table)
    head = table.current_snapshot().snapshot_id
    retention = {
        "max_ref_age_ms": 10**12,
        "max_snapshot_age_ms": 10**11,
        "min_snapshots_to_keep": 7,
    }
    table.manage_snapshots().create_branch(head, "audit", **retention).commit()

    repaired = site.repair(site.table, "--branch", "audit", "--unsafe-fixes")
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    refs = site.load(site.table).refs()
    assert {key: getattr(refs["audit"], key) for key in retention} == retention
    assert refs["main"].snapshot_id == refs[repaired["plan"]["tag"]].snapshot_id == head
    assert site.column(site.table, snapshot_id=refs["audit"].snapshot_id) == ALL_IDS[10:]


@every_catalog
def test_a_manifest_replaced_during_the_prompt_is_never_overwritten(site):
    miscount(site.create_orders(), 2)
    with (
        Terminal("repair", site.table, "--no-rebase", env=site.env) as strict,
        Terminal("repair", site.table, env=site.env) as rebasing,
    ):
        strict.wait_for("approves: ")
        rebasing.wait_for("approves: ")
        site.load(site.table).delete("day = '2026-03-04'")
        before = site.files()
        strict.type("yes\n")
        assert strict.finish() == 4, strict.screen
        assert site.files() == before
        rebasing.type("yes\n")
        assert rebasing.finish() == 0, rebasing.screen
    assert site.is_repaired(ALL_IDS[:30])


@pytest.mark.parametrize("site", WITH_REFS, indirect=True)
def test_writers_that_commit_at_the_last_instant_lose_nothing(site):
    site.create_damaged()
    table = site.load(site.table)
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "side").commit()

    def after_append(first, branch):
        def rule(request, forward):
            site.load(site.table).append(order_rows(first, first + 10), branch=branch)
            return forward(request)

        return rule

    # A commit to another branch leaves ours where it was, but uses up the sequence number.
    commits = site.on_commit(after_append(40, "main"), after_append(90, "side"))
    repaired = site.repair(site.table)
    assert (repaired.status, len(commits)) == (0, 3), repaired
    assert site.is_repaired(list(range(50)))
    table = site.load(site.table)
    side = table.refs()["side"].snapshot_id
    assert site.column(site.table, snapshot_id=side) == [*ALL_IDS, *range(90, 100)]
    lists = {path for path in site.files() if "/snap-" in path}
    assert (
        len(lists) == len(table.snapshots()) == len({s.sequence_number for s in table.snapshots()})
    )


@remote_catalogs
def test_of_two_repairs_at_once_one_commits(site):
    site.create_damaged()

    def after_a_rival(request, forward):
        assert site.repair(site.table)["committed"]
        return forward(request)

    site.on_commit(after_a_rival)
    late = site.repair(site.table)
    assert late["committed"] is False, late
    assert site.is_repaired() and site.load(site.table).metadata.last_sequence_number == 4


@pytest.mark.parametrize(
    "site",
    ["postgres", "mariadb", "hive2", "hive4_unlocked", "rest", "glue", "nessie", "seaweedfs"],
    indirect=True,
)
def test_a_table_that_was_dropped_and_made_anew_is_left_alone(site):
    site.create_damaged()

    def after_replacing(request, forward):
        site.catalog.drop_table(site.table)
        site.create(site.table, order_rows(0, 5))
        return forward(request)

    site.on_commit(after_replacing)
    late = site.repair(site.table)
    assert (late.status, late["committed"]) == (4, False), late
    assert site.column(site.table) == list(range(5))


@every_catalog
def test_a_lost_metadata_file_is_damage_and_an_unknown_table_is_not(site):
    unknown = site.check(f"{site.namespace}.absent")
    assert (unknown.status, unknown["error"]["kind"]) == (2, "usage"), unknown
    assert "absent" in unknown["error"]["message"]

    forge = site.create_orders()
    if site.settings.get("type") == "hadoop":  # Without that file, the one before is the head.
        forge.write(forge.metadata_location, b"{ cut")
    else:  # At a cut one, Iceberg's servlet retries for minutes.
        forge.delete(forge.metadata_location)
    found = site.check(site.table)
    if site.keeps_metadata:  # No engine misses the file.
        assert found.status == 0, found
        site.load(site.table).append(order_rows(40, 50))
        assert site.column(site.table) == list(range(50))
        return
    assert (found.status, found.errors) == (1, {"metadata-missing"}), found
    repaired = site.repair(site.table, "--unsafe-fixes")
    if site.settings.get("uri", "").startswith("http"):  # REST has no way to move a pointer.
        assert not repaired["committed"] and "register_table" in str(repaired.report), repaired
    else:
        assert repaired.status == 0, repaired
        assert site.column(site.table) == ALL_IDS[:20]
