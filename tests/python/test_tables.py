"""caulk.check, repair, apply and undo."""

import json
import math
import os
import shutil
import signal
import socket
import threading
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import caulk
import pyarrow as pa
import pytest
from caulk import _audit, _tables
from caulk._compare import CompareFlags
from caulk._library import native
from harness import Lake, bound, set_stat
from harness.orders import ORDERS, create_orders
from pyiceberg.table import StaticTable


@pytest.fixture
def table(lake):
    lake.create("db.t", pa.table({"id": [1, 2, 3]}), pa.table({"id": [4, 5]}))
    with lake.forge("db.t").data_file(0) as file:
        file["record_count"] += 1
    return lake.load("db.t")


def test_a_name_a_path_and_a_table_give_what_the_program_gives(lake, table):
    expected = lake.check("db.t").report
    for result in (
        caulk.check(table),
        caulk.check("db.t", catalog="lake", uri=lake.uri),
        caulk.check("db.t", catalog=lake.catalog),
        caulk.check(table.metadata_location),
        caulk.check(StaticTable.from_metadata(table.metadata_location)),
    ):
        assert (result.verdict, result.counts.entries_incorrect) == ("damaged", 1)
        assert result.findings.to_pylist() == expected["findings"]
        assert result["counts"] == expected["counts"]
    assert expected.keys() == json.loads(result.to_json()).keys()
    assert expected.keys() <= {*caulk.Result.__annotations__, "findings"}
    assert "record-count-wrong" in repr(result)
    assert "record-count-wrong" in result._repr_html_()


def test_repair_commits_unless_dry_and_undo_reverses_it(lake, table):
    before = lake.state()
    assert caulk.repair(table, dry_run=True).counts.entries_repaired == 1
    assert caulk.repair(table, only="file-size-wrong").committed is False
    assert lake.state() == before

    result = caulk.repair(table, message="from Python")
    assert result.committed
    assert str(table.current_snapshot().snapshot_id) == result.new_snapshot_id
    sound = caulk.check(table)
    assert (sound.verdict, sound.findings.schema) == ("sound", result.findings.schema)
    assert caulk.undo(table, result.new_snapshot_id).committed
    assert caulk.check(table, depth="metadata", sample=50, threads=1).depth == "metadata"
    assert caulk.check(table).verdict == "damaged"


def test_gates(lake, table):
    now = datetime.now().astimezone()
    far_east = timezone(timedelta(hours=14))
    first = table.snapshots()[0].snapshot_id
    for since, checked in {
        first: 1,
        str(first): 1,
        "1h": 2,
        timedelta(hours=1): 2,
        timedelta(0): 0,
        now.replace(tzinfo=None): 0,
        (now - timedelta(hours=1)).astimezone(far_east): 2,
        date(2020, 1, 1): 2,
    }.items():
        result = caulk.check(table, since=since)
        assert result.counts.entries_checked == checked, since
        assert result.rests_on[0].startswith("files added since")
    table.manage_snapshots().create_branch(first, "published").commit()
    assert caulk.check(table, since="published").counts.entries_checked == 1

    caulk.repair(table)
    with lake.forge("db.t").data_file(0) as file:
        set_stat(file, "upper_bounds", 1, bound(1000))
    assert [caulk.check(table, fail_on=on).exit_status for on in ("error", "warning")] == [0, 1]


def test_a_typo_gets_a_suggestion(lake, table):
    with pytest.raises(TypeError, match="Did you mean 'depth'"):
        caulk.check(table, dpeth="data")
    with pytest.raises(caulk.UsageError, match=r"did you mean db\.t\?"):
        caulk.check("db.tt", catalog=lake.catalog)


def test_a_saved_plan_applies_only_with_its_digest(lake, table, tmp_path):
    plan = caulk.repair(table, save_plan=tmp_path / "plan").plan
    with pytest.raises(caulk.StalePlanError) as raised:
        caulk.apply(tmp_path / "plan", expect="0" * 64, catalog=lake.catalog)
    assert raised.value.result.committed is False
    assert caulk.apply(tmp_path / "plan", expect=plan.digest, catalog=lake.catalog).committed


@pytest.mark.parametrize(
    "flags",
    [
        {"unsafe_fixes": "no"},
        {"only": []},
        {"file": []},
        {"branch": ""},
        {"depth": "deep"},
        {"sample": 0},
        {"threads": 1.5},
        {"since": "yesterday"},
        {"since": timedelta(hours=-1)},
        {"since": 1.5},
        {"partition": "day"},
        {"engine": "spark"},
    ],
)
def test_a_bad_flag_is_named(flags):
    with pytest.raises(caulk.UsageError, match=next(iter(flags))):
        caulk.repair("db.t", **flags)


@pytest.mark.parametrize("name", ["partition", "file", "only"])
@pytest.mark.parametrize("nothing", [{}, [], (), set(), "", [""]], ids=repr)
def test_an_empty_selection_never_means_the_whole_table(lake, table, name, nothing):
    before = lake.state()
    with pytest.raises(caulk.UsageError, match=name):
        caulk.repair(table, **{name: nothing})
    assert lake.state() == before


def test_flags_take_each_of_their_shapes(table):
    path = Path(table.inspect.files()["file_path"][0].as_py())
    for flags in (
        {"properties": {}, "map_prefix": {}, "partition": None, "yes": True},
        {"property": "a=b", "properties": {"ssl": {"verify": False}, "unset": None}},
        {"threads": "2", "max_rate": math.inf, "sample": "100", "no_rebase": False},
        {"only": "sta002, file-missing"},
        {"only": ("record-count-wrong", "file-missing")},
    ):
        assert caulk.repair(table, dry_run=True, **flags).plan.fixes == 1, flags
    assert caulk.check(table, file=Path(path.name)).counts.entries_checked == 1
    assert caulk.repair(table, dry_run=False).committed
    assert caulk.undo(table, unsafe_fixes=True).committed


@pytest.mark.parametrize("name", ["depth", "threads", "fail_on", "partition", "properties"])
def test_a_refused_value_is_not_repeated(name):
    with pytest.raises(caulk.UsageError, match=name) as raised:
        caulk.check("db.t", **{name: "hunter2"})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("command", ["check", "repair", "apply", "undo", "recover"])
def test_type_hints_name_the_options_of_the_table(command):
    hinted = getattr(_tables, f"{command.title()}Flags").__annotations__
    shapes = {keyword: shape for keyword, shape, _ in native.options_of(command)}
    # Three are there for those who copy a command line, and `snapshot` is a parameter.
    assert hinted.keys() == shapes.keys() - {"yes", "property", "from", "snapshot"}
    for keyword, hint in hinted.items():
        assert (hint.__forward_arg__ == "bool") == (shapes[keyword] == "switch"), keyword


@pytest.mark.parametrize(
    ("command", "parameters"),
    [
        ("audit", {"pattern", "state"}),
        ("accept", {"finding", "state", "reason"}),
        ("list", {"pattern"}),
    ],
)
def test_type_hints_name_the_options_of_the_audit(command, parameters):
    keywords = {keyword for keyword, _, _ in native.options_of(command)}
    hinted = getattr(_audit, f"{command.title()}Flags").__annotations__
    assert hinted.keys() == keywords - parameters - {"property"}


def test_audit_accept_and_list(lake, table, tmp_path):
    create_orders(lake)
    where = {"catalog": lake.catalog, "state": tmp_path / "state"}
    assert caulk.list(catalog=lake.catalog) == [ORDERS, "db.t"]
    assert caulk.list_tables(["db.*"], exclude="db.t", catalog=lake.catalog) == [ORDERS]
    assert caulk.audit(estimate=True, **where).estimate.files == 6
    audit = caulk.audit(html=tmp_path / "page", metrics=tmp_path / "metrics", **where)
    assert (audit.verdict, audit.exit_status, audit.counts.files_opened) == ("damaged", 1, 6)
    assert [result.verdict for result in audit.tables] == ["sound", "damaged"]
    assert audit.tables[1].findings["status"].to_pylist() == ["new"]
    assert "New in db.t" in repr(audit) and len(audit.to_json().splitlines()) == 3
    assert (tmp_path / "page").read_text() == audit.to_html()
    assert "caulk_audit_exit_status" in (tmp_path / "metrics").read_text()

    week = timedelta(days=7)
    assert caulk.accept(table, "STA002", state=where["state"], reason="x", until=week).accepted == 1
    again = caulk.audit("db", refresh=week, max_bytes=10**9, max_time="1h", **where)
    assert (again.exit_status, again.counts.files_opened, again.counts.accepted) == (0, 0, 1)
    for patterns in ([], "nowhere"):
        with pytest.raises(caulk.UsageError):
            caulk.audit(patterns, **where)


def test_compare(lake, tmp_path):
    shapes = {keyword for keyword, _, _ in native.options_of("compare")}
    assert CompareFlags.__annotations__.keys() == shapes - {"copy", "property", "copy_property"}
    create_orders(lake)
    folder = shutil.copytree(lake.table_folder(ORDERS), tmp_path / "copy")
    spare = Lake(tmp_path / "spare")
    spare.point(ORDERS, max(folder.glob("metadata/*.json")))
    table = lake.load(ORDERS)
    for copy in (folder, spare.load(ORDERS)):
        assert caulk.compare(table, copy, depth="data").verdict == "same"
    table.delete("id < 10")
    behind = caulk.compare(table, ORDERS, copy_catalog=spare.catalog)
    assert [commit.operation for commit in behind.commits_lacking] == ["delete"]
    assert behind["exit_status"] == 1 and "DIFFERENT: 1 commit lacking" in repr(behind)
    with pytest.raises(caulk.UsageError, match="is no copy"):
        caulk.compare(table, table)


def test_recover_registers_a_dropped_table(lake):
    table = lake.create("db.t", pa.table({"id": [1, 2]}))
    lake.catalog.drop_table("db.t")
    planned = caulk.recover(table, source=table.location(), dry_run=True)
    assert (planned.plan.operation, planned.committed) == ("register", False)
    assert caulk.recover(table, source=table.location()).committed
    assert lake.column("db.t") == [1, 2]


def test_failures_have_their_own_classes(lake):
    with pytest.raises(TypeError, match="dryrun"):
        caulk.repair("db.t", dryrun=True)
    with pytest.raises(caulk.UsageError, match="absent"):
        caulk.check("db.absent", catalog=lake.catalog)
    assert all(hasattr(caulk, name) for name in caulk.__all__)


def test_other_threads_run_and_ctrl_c_stops_a_check():
    """The catalog never answers, and only a thread that holds the GIL can send the signal."""
    with socket.create_server(("127.0.0.1", 0)) as catalog:
        callers = []

        def interrupt():
            callers.append(catalog.accept()[0])
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt, match="nothing committed") as raised:
            caulk.check("db.t", uri=f"http://127.0.0.1:{catalog.getsockname()[1]}")
        callers[0].close()
    assert raised.value.result.error.kind == "interrupted"


def test_lost_files_are_restored_and_adopted(lake, tmp_path):
    table = lake.create("db.t", pa.table({"id": [1, 2]}), pa.table({"id": [3]}))
    forge = lake.forge("db.t")
    first, second = forge.entries()
    forge.delete(first["manifest"])
    backup = shutil.copytree(lake.table_folder("db.t"), tmp_path / "backup")
    forge.delete(second["data_file"]["file_path"])
    (tmp_path / "files").write_text(first["data_file"]["file_path"])
    sources = caulk.check(table, restore_from=backup).findings["source"].drop_null().to_pylist()
    assert [Path(source).is_relative_to(backup) for source in sources] == [True]
    done = caulk.repair(table, restore_from=[backup], adopt=tmp_path / "files", unsafe_fixes=True)
    assert done.committed and done.counts.files_restored == 1
    assert lake.column("db.t") == [1, 2, 3]
