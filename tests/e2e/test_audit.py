"""audit, accept and list: what is read, what is new, and what fails a run."""

import json
import os
import time

import pytest
from harness.audits import plain
from harness.forge import local_path, set_stat
from harness.orders import ORDERS, create_orders, hide_rows, lose_file, miscount, order_rows
from harness.process import counting_opens
from harness.writer import NOTE, Writer
from pyiceberg.types import LongType
from waiting import free_port

WRONG = "record-count-wrong"


def paths(table):
    return [file["file_path"] for file in table.forge.files()]


def fleet(lake, tables=3, commits=4):
    made = [Writer(lake, name=f"db.t{i}") for i in range(tables)]
    for table in made:
        table.fill(commits)
    return made


def test_only_new_files_are_opened(lake, audit, forge):
    before = lake.state()
    assert (audit().opened, audit().opened) == (4, 0)
    assert lake.state() == before
    lake.load(ORDERS).append(order_rows(40, 50))
    forge = lake.forge(ORDERS)
    files = [file["file_path"] for file in forge.files()]
    manifests = [m["manifest_path"] for m in forge.manifests()]
    with counting_opens([*files, *manifests]) as opens:
        run = audit()
    assert sum(opens.values()) == 2, "the new file and its manifest"
    assert (run.status, run.opened, run.verdicts) == (0, 1, {ORDERS: "sound"})
    assert run[ORDERS]["counts"]["entries_checked"] == run[ORDERS]["coverage"]["files_proven"] == 5


def test_a_big_manifest_is_carried_from_run_to_run(lake, audit):
    table = Writer(lake)
    table.commit(*(files := [table.data([i]) for i in range(300)]))
    for opened in (300, 1, 1):
        assert audit().opened == opened
        table.commit(table.data([1]))
    table.forge.delete(files[200]["file_path"])
    run = audit()
    assert (run.opened, run["db.t"].errors) == (1, {"file-missing"})
    assert sum(f.stat().st_size for f in audit.state.glob("cache/*")) < 100 * 300


def test_proofs_outlive_a_merge_of_manifests_by_java(lake, audit, forge, java):
    audit()
    java.rewrite_manifests(lake, ORDERS)
    assert len(lake.forge(ORDERS).manifests()) == 1
    assert (audit().opened, audit().status) == (0, 0)


@pytest.mark.parametrize("harm", ["delete", "same size", "entry", "manifest"])
def test_what_changes_in_place_is_found(lake, audit, forge, harm):
    assert audit().status == 0
    file = local_path(forge.files()[2]["file_path"])
    if harm == "delete":
        file.unlink()
    elif harm == "same size":
        file.write_bytes(bytes(file.stat().st_size))
    elif harm == "entry":
        hide_rows(forge)
    else:
        forge.delete(forge.manifests()[0]["manifest_path"])
    run = audit()
    assert run.status == 1
    assert plain(run[ORDERS]["findings"]) == plain(lake.check(ORDERS)["findings"])


def test_a_refresh_finds_rot_that_no_listing_shows(lake, audit, forge):
    audit()
    file = local_path(forge.files()[0]["file_path"])
    before = file.stat()
    file.write_bytes(bytes(before.st_size))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert audit().status == 0
    run = audit("--refresh", "1ms")
    assert (run.opened, run[ORDERS].errors) == (4, {"file-unreadable"})
    assert audit()[ORDERS].errors == {"file-unreadable"}


def test_a_refresh_is_spread_over_the_second_half_of_its_period(lake, audit):
    Writer(lake).fill(40)
    proven_ms = audit().totals["timestamp_ms"]
    time.sleep(1)
    # Whatever the delay, a proof's age is known afterwards.
    period_ms = int((time.time() * 1000 - proven_ms) / 0.7)
    run = audit("--refresh", f"{period_ms}ms")
    is_overdue = run.totals["timestamp_ms"] - proven_ms > 0.9 * period_ms
    assert run.opened > 0 and (run.opened < 40 or is_overdue)


def test_a_finding_is_new_then_known_then_resolved(lake, audit, forge):
    miscount(forge)
    first, second = audit(), audit()
    assert (first.status, first.statuses(ORDERS)) == (1, [(WRONG, "new")])
    assert (second.status, second.statuses(ORDERS), second.opened) == (1, [(WRONG, "known")], 0)
    assert plain(second[ORDERS]["findings"]) == plain(lake.check(ORDERS)["findings"])
    lake.load(ORDERS).append(order_rows(40, 50))
    assert audit().statuses(ORDERS) == [(WRONG, "known")]
    assert lake.repair(ORDERS).status == 0
    third = audit()
    assert (third.status, [f["name"] for f in third[ORDERS]["resolved"]]) == (0, [WRONG])
    assert audit()[ORDERS]["resolved"] == []


def test_what_a_run_cannot_see_is_not_resolved(lake, audit, forge):
    hide_rows(forge)
    audit()
    for flags in (["--depth", "metadata"], ["--since", "1ms"]):
        run = audit(*flags)
        assert (run.status, run[ORDERS]["resolved"]) == (0, [])
        assert run[ORDERS]["rests_on"] == run.totals["rests_on"] != []
    manifest = local_path(forge.entries()[1]["manifest"])
    manifest.rename(aside := manifest.with_suffix(".aside"))
    assert audit()[ORDERS]["resolved"] == []
    aside.rename(manifest)
    assert audit().statuses(ORDERS) == [("bound-excludes-data", "known")]


def test_a_table_that_lacks_the_branch_of_since_is_checked_whole(audit, forge):
    report = audit("--since", "staging")[ORDERS]
    assert report["counts"]["entries_checked"] > 0 and report["counts"]["entries_skipped"] == 0
    assert report["warnings"] == ["--since left no file out of a table that has no branch staging"]


def test_accept_covers_the_findings_of_now(lake, audit, forge):
    miscount(forge)
    assert "Run an audit first" in audit.accept(ORDERS, WRONG).stderr
    audit()
    assert f"found no file-missing; it found {WRONG}" in audit.accept(ORDERS, "DAT001").stderr
    assert "did you mean db.orders?" in audit.accept("db.ordres", WRONG).stderr
    assert audit.accept(ORDERS, "STA002").returncode == 0
    run = audit()
    assert (run.status, run[ORDERS]["verdict"]) == (0, "damaged")
    assert run.statuses(ORDERS) == [(WRONG, "accepted")]
    assert audit.text("--quiet").stdout == ""
    miscount(forge, 1)
    run = audit()
    assert (run.status, run.statuses(ORDERS)) == (1, [(WRONG, "accepted"), (WRONG, "new")])


def test_accept_one_file_until_a_time(audit, forge):
    first, second = miscount(forge), miscount(forge, 1)
    audit()
    assert audit.accept(ORDERS, WRONG, "--file", "nowhere.parquet").returncode == 2
    audit.accept(ORDERS, WRONG, "--file", first, "--until", "30d")
    assert (
        "has passed" in audit.accept(ORDERS, WRONG, "--file", second, "--until=2020-01-01").stdout
    )
    statuses = {f["file"]: f["status"] for f in audit()[ORDERS]["findings"]}
    assert statuses == {first: "accepted", second: "known"}


def test_a_fault_that_comes_back_is_not_accepted(audit, forge):
    file = local_path(forge.files()[0]["file_path"])
    content = file.read_bytes()
    file.unlink()
    audit()
    audit.accept(ORDERS, "file-missing")
    file.write_bytes(content)
    assert len(audit()[ORDERS]["resolved"]) == 1
    file.unlink()
    assert audit().statuses(ORDERS) == [("file-missing", "new")]


def test_an_expired_acceptance_takes_nothing_from_another(audit, forge):
    miscount(forge)
    audit()
    audit.accept(ORDERS, WRONG), audit.accept(ORDERS, WRONG, "--until", "2020-01-01")
    assert audit().status == 0


def test_a_wrong_total_stays_accepted_while_it_is_off_by_as_much(lake, audit):
    [table] = fleet(lake, 1)
    with table.forge.summary() as summary:
        summary["total-records"] = "45"
    assert audit()["db.t0"]["findings"][0]["name"] == "summary-total-wrong"
    audit.accept("db.t0", "summary-total-wrong")
    table.commit(table.data([1]))
    assert audit().statuses("db.t0") == [("summary-total-wrong", "accepted")]
    with table.forge.summary() as summary:
        summary["total-records"] = "99"
    assert audit().statuses("db.t0") == [("summary-total-wrong", "new")]


def test_each_depth_resolves_only_what_it_has_shown(audit, forge):
    file = local_path(forge.files()[0]["file_path"])
    file.write_bytes(file.read_bytes()[:-9])
    assert audit("--depth", "sizes")[ORDERS].errors == {"file-size-wrong"}
    audit.accept(ORDERS, "file-size-wrong")
    deeper = audit()[ORDERS]
    assert (deeper.errors, deeper["resolved"]) == ({"file-unreadable"}, [])
    assert audit("--depth", "sizes").status == 0


@pytest.mark.parametrize("blindfold", ["metadata", "list", "schema"])
def test_an_acceptance_outlives_a_run_that_could_not_look(lake, audit, blindfold):
    [table] = fleet(lake, 1)
    forge = table.forge
    lose_file(forge), forge.delete(forge.manifests()[0]["manifest_path"])
    audit()
    audit.accept("db.t0", "file-missing,manifest-missing")
    location = forge.snapshot()["manifest-list"] if blindfold == "list" else forge.metadata_location
    content = forge.read(location)
    if blindfold == "schema":
        with forge.table_metadata() as metadata:
            metadata["schemas"][0]["fields"][2]["type"] = "varchar"
    else:
        forge.delete(location)
    assert audit()["db.t0"]["resolved"] == []
    forge.write(location, content)
    assert audit().status == 0


def test_a_lost_manifest_does_not_keep_other_findings_standing(audit, forge):
    file = local_path(forge.files()[0]["file_path"])
    forge.delete(forge.entries()[3]["manifest"])
    file.rename(aside := file.with_suffix(".aside"))
    audit()
    aside.rename(file)
    assert [finding["name"] for finding in audit()[ORDERS]["resolved"]] == ["file-missing"]


def test_another_lost_list_is_not_accepted(lake, audit):
    [table] = fleet(lake, 1)
    for _ in range(2):
        path = local_path(table.forge.snapshot()["manifest-list"])
        path.rename(aside := path.with_suffix(".aside"))
        assert audit().statuses("db.t0") == [("manifest-list-missing", "new")]
        audit.accept("db.t0", "manifest-list-missing")
        aside.rename(path)
        table.commit(table.data([1]))


def test_a_table_that_goes_with_its_findings_is_named_once(lake, audit):
    miscount(fleet(lake)[0].forge)
    audit()
    lake.point("db.t0", None), lake.point("db.t1", None)
    assert audit().totals["warnings"] == ["db.t0 had findings, and is no longer in the catalog"]
    assert audit().totals["warnings"] == [] and len(list(audit.state.glob("cache/*"))) == 1


def test_a_renamed_table_keeps_its_state(lake, audit, forge):
    miscount(forge), lose_file(forge, 1)
    audit()
    audit.accept(ORDERS, WRONG)
    lake.catalog.rename_table(ORDERS, "db.sales")
    for run in (audit(), audit()):
        assert run.opened == 0
        assert run.statuses("db.sales") == [("file-missing", "known"), (WRONG, "accepted")]


def test_a_recreated_table_starts_afresh(lake, audit, forge):
    miscount(forge)
    audit()
    audit.accept(ORDERS, WRONG)
    for file in lake.table_folder(ORDERS).glob("metadata/*.json"):
        if file != local_path(forge.metadata_location):
            file.unlink()
    with forge.table_metadata() as metadata:
        metadata["table-uuid"] = "9c12d441-03fe-4693-9a96-a0705ddf69c1"
    run = audit()
    assert (run.opened, run.statuses(ORDERS)) == (4, [(WRONG, "new")])
    assert len(list((audit.state / "cache").iterdir())) == 1


def test_a_new_schema_voids_proofs_and_a_new_property_does_not(lake, audit, forge):
    audit()
    lake.load(ORDERS).transaction().set_properties(owner="sales").commit_transaction()
    assert audit().opened == 0
    with lake.load(ORDERS).update_schema(allow_incompatible_changes=True) as schema:
        schema.add_column("must", LongType(), required=True)
    run = audit()
    assert (run.opened, run[ORDERS].errors) == (4, {"required-column-null"})


@pytest.mark.parametrize("budget", [("--max-requests", "18"), ("--max-bytes", "20KB")])
def test_a_budget_ends_the_run_and_the_next_goes_on(lake, audit, budget):
    tables = fleet(lake, commits=6)
    runs = [audit(*budget)]
    assert runs[0].status == 3 and runs[0].totals["budget_ran_out"]
    assert "sound" not in (runs[0].verdicts["db.t2"], runs[0].totals["verdict"])
    assert "budget" in runs[0]["db.t2"]["rests_on"][0]
    while runs[-1].status == 3:
        assert len(runs) < 30, runs[-1]
        runs.append(audit(*budget))
    assert runs[-1].status == 0
    assert sum(run.opened for run in runs) == sum(len(paths(table)) for table in tables)
    key, most = ("requests", 18) if budget[1] == "18" else ("bytes_read", 20_000)
    assert all(run.totals["spent"][key] <= most and not run.totals["counts"]["new"] for run in runs)


def test_an_error_stands_in_a_table_that_the_budget_leaves_out(lake, audit):
    miscount(fleet(lake)[2].forge)
    audit()
    run = audit("--max-time", "0s")
    assert (run.status, run.opened, run.statuses("db.t2")) == (1, 0, [(WRONG, "known")])
    assert run.verdicts == {"db.t0": "incomplete", "db.t1": "incomplete", "db.t2": "damaged"}
    assert audit().statuses("db.t2") == [(WRONG, "known")]


def test_under_a_budget_new_files_come_first_and_then_the_oldest_proofs(lake, audit):
    tables = fleet(lake)
    for name in ("db.t1", "db.t2", "db.t0"):
        audit(name)
    tables[0].commit(new := tables[0].data([1]))
    everything = [path for table in tables for path in paths(table)]
    read = []
    for _ in range(6):
        with counting_opens(everything) as opens:
            assert audit("--refresh", "1ms", "--max-requests", "26").status == 3
        read += [{str(path) for path, count in opens.items() if count}]
    assert new["file_path"] in read[0] and read[0] - {new["file_path"]} < set(paths(tables[1]))
    assert set(paths(tables[1])) <= read[0] | read[1]
    assert set.union(*read) >= set(everything) - {new["file_path"]}


def test_known_findings_take_nothing_from_a_budget(lake, audit):
    [table] = fleet(lake, 1, commits=20)
    for index in range(20):
        miscount(table.forge, index)
    runs = [audit("--max-requests", "20") for _ in range(4)]
    assert [run.totals["counts"]["files_proven"] for run in runs][-2:] == [20, 20]
    assert runs[-1].totals["spent"]["requests"] == 5


def test_a_file_that_no_budget_fits_holds_up_no_other(lake, audit):
    [table] = fleet(lake, 1)
    table.commit(table.data(range(20_000)))
    run = audit("--depth", "data", "--max-bytes", "60KB")
    assert (run.status, run.opened) == (3, 4)
    assert "too small" in audit("--depth", "data", "--max-bytes", "60KB").totals["warnings"][0]


def test_a_refresh_that_the_budget_cuts_reports_what_it_found(lake, audit):
    [table] = fleet(lake, 1, commits=6)
    for number in range(3):  # No listing shows these, so each pass reads their manifests.
        table.commit(table.data([1], path=lake.folder / f"outside{number}.parquet"))
    audit()
    for file in map(local_path, paths(table)):
        before = file.stat()
        file.write_bytes(bytes(before.st_size))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    run = audit("--refresh", "1ms", "--max-requests", "15")
    assert (run.status, len(run["db.t0"].findings("file-unreadable"))) == (1, run.opened)
    assert 0 < run.opened < 3


def test_a_tables_text_is_not_taken_for_the_budget(lake, audit):
    [table] = fleet(lake, 1, commits=0)
    table.commit(table.data([1], note="the audit's budget ran out"))
    with table.forge.data_file() as file:
        set_stat(file, "upper_bounds", NOTE, b"a")
    assert audit()["db.t0"].errors == {"bound-excludes-data"}


def test_a_location_where_no_file_lies_is_not_listed(lake, audit):
    [table] = fleet(lake, 1)
    with table.forge.table_metadata() as metadata:
        metadata["location"] = "s3://elsewhere/t"
    store = ["--property", f"s3.endpoint=http://127.0.0.1:{free_port()}"]
    for opened in (4, 0):
        run = audit(*store)
        assert (run.opened, run.totals["traffic"]["requests"]) == (opened, 0)


def test_an_estimate_reads_no_data_file_and_writes_nothing(lake, audit):
    tables = fleet(lake)
    with counting_opens(paths(tables[0])) as opens:
        estimate = audit("--estimate").totals["estimate"]
    assert not sum(opens.values()) and not audit.state.exists()
    assert "would open 12 files" in audit.text("--estimate").stdout
    run = audit()
    spent = {"requests": estimate["requests"], "bytes_read": estimate["bytes"]}
    assert (run.opened, run.totals["spent"]) == (estimate["files"], spent)
    tables[0].commit(tables[0].data([1]))
    assert audit("--estimate").totals["estimate"]["files"] == 1


def test_patterns(lake, audit):
    for name in ("a.x", "a.in.y", "a.x_tmp", "b.x"):
        Writer(lake, name=name)

    def listed(*args):
        return lake.text("list", *args).stdout.split()

    assert listed() == ["a.in.y", "a.x", "a.x_tmp", "b.x"]
    assert listed("a") == listed("a.*") == ["a.in.y", "a.x", "a.x_tmp"]
    assert listed("*.x", "a.x") == ["a.x", "b.x"]
    assert listed("a", "--exclude", "*_tmp", "--exclude", "a.in") == ["a.x"]
    assert json.loads(lake.text("list", "b", "--output", "json").stdout)["table"] == "b.x"
    folder = str(lake.table_folder("b.x"))
    run = audit("a.x", "a.z", folder)
    assert (run.status, list(run.tables)) == (2, [folder, "a.x"])
    assert "no tables that match a.z; did you mean a.x?" in run.stderr
    assert lake.text("list", "c").returncode == audit("c").status == 2


def test_one_bad_table_does_not_stop_the_rest(lake, audit):
    tables = fleet(lake)
    tables[0].forge.delete(lake.metadata_location("db.t0"))
    lake.point("db.t1", "ftp://127.0.0.1/t/metadata/v1.metadata.json")
    run = audit()
    assert run.verdicts == {"db.t0": "damaged", "db.t1": None, "db.t2": "sound"}
    assert run.totals["counts"]["failed"] == 1 and run.status == 2
    assert audit.accept("db.t0", "metadata-missing").returncode == 0
    assert audit("--exclude", "db.t1").status == 0


def test_tables_that_share_files(lake, audit):
    ours, theirs, _ = fleet(lake)
    shared = ours.forge.files()[:2]
    theirs.commit(*shared)
    for run, status in ((audit(), "new"), (audit(), "known")):
        assert run.status == 0 and run["db.t2"]["findings"] == []
        for name, other in (("db.t0", "db.t1"), ("db.t1", "db.t0")):
            [finding] = run[name].findings("file-shared", "warning")
            assert (finding["actual"], finding["status"]) == (other, status)
            assert finding["file"] == min(file["file_path"] for file in shared)
    assert audit("--fail-on", "warning").status == 1
    assert audit("db.t0")["db.t0"]["resolved"] == []
    assert audit("db.t0", str(ours.folder)).totals["counts"]["warnings"] == 0
    audit.accept("db.t1", "file-shared")
    shared.append(ours.forge.files()[2])
    theirs.commit(shared[-1])
    assert audit().statuses("db.t1") == [("file-shared", "new")]
    theirs.commit(remove=shared)
    assert [len(table["resolved"]) for table in audit().tables.values()] == [1, 1, 0]


def test_tables_that_share_a_location(lake, audit):
    outer = Writer(lake, name="db.outer")
    Writer(lake, name="db.inner", folder=outer.folder / "data/inner")
    Writer(lake, name="db.outer2")
    lake.point("db.twice", lake.metadata_location("db.outer2"))
    Writer(lake, name="db.outer22")
    messages = {n: [f["message"] for f in t["findings"]] for n, t in audit().tables.items()}
    assert messages == {
        "db.inner": ["it lies in the location of db.outer"],
        "db.outer": ["it holds the location of db.inner"],
        "db.outer2": ["it is also the location of db.twice"],
        "db.outer22": [],
        "db.twice": ["it is also the location of db.outer2"],
    }


def test_the_text_says_what_is_new_and_what_to_run(lake, audit, forge):
    create_orders(lake, "db.fine")
    hide_rows(forge)
    first, second = audit.text().stdout, audit.text("--quiet").stdout
    assert "SOUND       db.fine" in first and "db.fine" not in second
    assert "New in db.orders" in first and "New in" not in second
    for text in (first, second):
        assert "DAMAGED: 2 tables (1 damaged, 1 sound), 1 open error" in text
        assert "Next: caulk check db.orders --catalog lake" in text


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--refresh", "30"], "--refresh takes a duration"),
        (["--max-bytes", "5 parsecs"], "--max-bytes takes a size"),
        (["--max-requests", "0"], "--max-requests takes a whole number"),
        (["--since", "123"], "a snapshot id belongs to one table"),
        (["--html", "/nonexistent/page.html"], "cannot write /nonexistent/page.html"),
        (["--exclude", "*"], "--exclude leaves no table"),
    ],
)
def test_bad_usage(audit, forge, flags, complaint):
    run = audit.text(*flags)
    assert run.returncode == 2 and complaint in run.stderr and not audit.state.exists()
