"""Lost files come back from a backup, if the copies agree with the metadata."""

import shutil
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import recipes
from harness.forge import POSITION_DELETES, local_path
from harness.lake import fingerprint
from harness.mishaps import spoil
from harness.process import Terminal, act_at
from harness.program import caulk_json
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing, fixes_of_errors
from harness.writer import TABLE, Writer


@pytest.fixture
def table(lake):
    table = Writer(lake)
    table.files = table.fill(4)
    return table


@pytest.fixture
def backup(table, tmp_path):
    return shutil.copytree(table.folder, tmp_path / "back=up")


def copy_of(table, backup, location):
    return backup / local_path(location).relative_to(table.folder)


def every_level(forge):
    """A data file, each delete file, a manifest that names them, the list and the metadata file."""
    deletes = {file["file_path"] for file in forge.files(POSITION_DELETES)}
    entry = forge.entries()[0]
    above = [entry["manifest"], forge.snapshot()["manifest-list"], forge.metadata_location]
    return [entry["data_file"]["file_path"], *deletes, *above]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("is_broken", [False, True])
def test_every_level_of_a_spark_table_comes_back(spark_lake, tmp_path, version, is_broken):
    lake, name = spark_lake, recipes.events(spark_lake, version)
    rows = sorted(lake.query(f"SELECT id, amount FROM lake.{name}"))
    folder = lake.table_folder(name)
    before, backup = fingerprint(folder), shutil.copytree(folder, tmp_path / "backup")
    lost = every_level(lake.forge(name))
    for path in map(local_path, lost):
        path.write_bytes(path.read_bytes()[:30]) if is_broken else path.unlink()

    state = lake.state()
    found = lake.check(name, "--restore-from", backup)
    assert lake.state() == state and fixes_of_errors(found) == {"safe"}
    assert {f["file"] or f["manifest"] for f in found.findings(severity="error")} == set(lost)
    assert all(f["source"].startswith(str(backup)) for f in found.findings(severity="error"))

    repaired = assert_commits(lake.repair(name, "--restore-from", backup))
    assert repaired["counts"]["files_restored"] == len(lost)
    assert (repaired["plan"]["operation"], repaired["new_snapshot_id"]) == ("restore", None)
    after = fingerprint(folder)
    kept = [local_path(path) for path in after.keys() - before.keys()]
    assert before.items() <= after.items()
    assert [path.stat().st_size for path in kept] == [30] * len(lost) * is_broken
    assert sorted(lake.query(f"SELECT id, amount FROM lake.{name}")) == rows


def test_check_ends_with_the_command(lake, table, backup):
    table.forge.delete(table.files[0]["file_path"])
    assert "--restore-from can name a backup" in lake.text("check", TABLE).stdout
    last = lake.text("check", TABLE, "--restore-from", backup).stdout.splitlines()[-1]
    assert "caulk repair db.t" in last and f"--restore-from {backup}" in last.replace("'", "")


def test_a_list_that_was_cut_where_a_block_ends(lake, table, backup):
    table.cut(table.forge.snapshot()["manifest-list"], 1)
    repaired = assert_commits(lake.repair(TABLE, "--restore-from", backup))
    assert repaired["plan"]["operation"] == "restore" and table.ids() == list(range(40))


def test_a_table_in_a_folder_with_everything_lost(lake, table, tmp_path):
    shutil.copy(table.forge.metadata_location, table.folder / "metadata/v1.metadata.json")
    (table.folder / "metadata/version-hint.text").write_text("1")
    for path in table.folder.glob("metadata/0*.json"):
        path.unlink()
    before, backup = fingerprint(table.folder), shutil.copytree(table.folder, tmp_path / "backup")
    for path in table.folder.glob("*/*"):
        if path.suffix != ".text":
            path.unlink()
    assert_commits(caulk_json("repair", table.folder, "--yes", "--restore-from", backup))
    assert caulk_json("check", table.folder).status == 0
    assert fingerprint(table.folder).items() <= before.items()


def other_rows(path):
    """Of the same size and count, with ids outside the bounds."""
    rows, size = pq.read_table(path), path.stat().st_size
    ids = pa.array([i + 1 for i in rows["id"].to_pylist()], pa.int64())
    pq.write_table(rows.set_column(0, rows.field(0), ids), path, store_schema=False)
    assert path.stat().st_size == size


def flipped_page(path):
    content = bytearray(path.read_bytes())
    content[4:30] = b"\xff" * 26
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "why"),
    [
        (lambda path: path.unlink(), "is not there"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "bytes, and not"),
        (lambda path: path.write_bytes(b"?" * path.stat().st_size), "will not do"),
        (other_rows, "will not do: id"),
        (flipped_page, "will not do"),
    ],
)
def test_a_copy_that_disagrees_is_not_used(lake, table, backup, tmp_path, harm, why):
    location = table.files[1]["file_path"]
    second = shutil.copytree(backup, tmp_path / "second")
    harm(copy_of(table, backup, location))
    table.forge.delete(location)
    refused = assert_writes_nothing(lake, 1, "repair", TABLE, "--restore-from", backup)
    assert why in refused.findings("file-missing")[0]["advice"]
    assert_commits(lake.repair(TABLE, "--restore-from", backup, "--restore-from", second))
    assert table.ids() == list(range(40))


@pytest.mark.parametrize("level", ["manifest", "list", "metadata"])
def test_another_file_under_the_name_is_not_used(lake, table, backup, level):
    forge, other = table.forge, Writer(lake, name="db.other")
    other.fill(4)
    location, impostor = {
        "manifest": [listed["manifest_path"] for listed in forge.manifests()[:2]],
        "list": [snapshot["manifest-list"] for snapshot in forge.metadata["snapshots"][:1:-1]],
        "metadata": [forge.metadata_location, other.forge.metadata_location],
    }[level]
    shutil.copy(impostor, copy_of(table, backup, location))
    forge.delete(location)
    (finding,) = lake.check(TABLE, "--restore-from", backup).findings(severity="error")
    assert finding["source"] is None and "will not do" in finding["advice"]


def test_a_copy_that_gives_no_answer_is_not_taken_for_none(lake, table, backup):
    table.forge.delete(table.files[0]["file_path"])
    copy = copy_of(table, backup, table.files[0]["file_path"])
    copy.unlink()
    copy.symlink_to(copy)
    flags = ["--restore-from", backup, "--unsafe-fixes"]
    refused = assert_writes_nothing(lake, 1, "repair", TABLE, *flags)
    assert "gave no answer" in refused.findings("file-missing")[0]["advice"]


def test_a_prefix_outside_the_tables_location(lake, table, tmp_path):
    imports = tmp_path / "imports"
    imports.mkdir()
    table.commit(table.data([40], path=imports / "a.parquet"))
    moved = imports.rename(tmp_path / "saved")
    refused = assert_writes_nothing(lake, 1, "repair", TABLE, "--restore-from", moved)
    assert "OLD=FOLDER" in refused.findings("file-missing")[0]["advice"]
    assert_commits(lake.repair(TABLE, "--restore-from", f"{imports}={moved}"))
    assert table.ids() == list(range(41))


def test_a_mistyped_folder_is_refused(lake, table, tmp_path):
    flags = ["--restore-from", tmp_path / "typo", "--unsafe-fixes"]
    refused = assert_writes_nothing(lake, 2, "repair", TABLE, *flags)
    assert "typo is not a folder" in refused["error"]["message"]


def test_other_fixes_follow_the_restores(lake, table, tmp_path):
    with table.forge.data_file(3) as file:
        file["record_count"] += 1
    backup = shutil.copytree(table.folder, tmp_path / "backup")
    copy_of(table, backup, table.files[1]["file_path"]).unlink()
    for location in (table.forge.entries()[3]["manifest"], table.files[0]["file_path"]):
        table.forge.delete(location)
    spoil(table.files[1])
    flags = ["--restore-from", backup, "--unsafe-fixes"]
    planned = lake.run("repair", TABLE, *flags, "--dry-run")
    assert planned["plan"]["fixes"] == 2 and "2 other fixes" in planned["warnings"][0]
    with Terminal("repair", TABLE, *flags, *lake.flags) as terminal:
        for plan in ("Plan: restore 2 files", "Plan: commit 2 fixes"):
            terminal.wait_for(plan)
            terminal.type("yes\n")
        terminal.wait_for("Restored 2 files.")
        assert terminal.finish() == 0
    assert_sound(lake, TABLE)
    assert table.ids() == [*range(10), *range(20, 40)]


def test_one_report_tells_of_both(lake, table, backup):
    with table.forge.data_file(3) as file:
        file["record_count"] += 1
    table.forge.delete(table.files[0]["file_path"])
    repaired = assert_commits(lake.repair(TABLE, "--restore-from", backup))
    assert [(f["name"], f["planned"]) for f in repaired.findings(severity="error")] == [
        ("file-missing", True),
        ("record-count-wrong", True),
    ]
    assert (repaired["counts"]["files_restored"], repaired["plan"]["fixes"]) == (1, 2)


def save_plan(lake, backup):
    plan = backup.with_name("plan")
    flags = ["--restore-from", backup.name, "--save-plan", plan]
    assert lake.run("repair", TABLE, *flags, cwd=backup.parent)["plan"]["operation"] == "restore"
    return plan


@pytest.mark.parametrize("levels", [1, 4])
def test_a_saved_plan_restores(lake, table, backup, levels):
    forge = table.forge
    for location in every_level(forge)[:levels]:
        forge.delete(location)
    applied = assert_commits(lake.run("apply", save_plan(lake, backup), "--yes"))
    assert applied["counts"]["files_restored"] == levels and table.ids() == list(range(40))


@pytest.mark.parametrize("change", ["the copy", "the place", "the table"])
def test_a_saved_plan_goes_stale(lake, table, backup, change):
    location = table.files[0]["file_path"]
    table.forge.delete(location)
    plan = save_plan(lake, backup)
    if change == "the copy":
        flipped_page(copy_of(table, backup, location))
    elif change == "the place":
        local_path(location).write_bytes(b"someone else's")
    else:
        assert_commits(lake.repair(TABLE, "--unsafe-fixes"))
    assert_writes_nothing(lake, 4, "apply", plan)


@pytest.mark.parametrize("stop_at", range(4))
def test_after_a_kill_the_same_command_finishes(lake, table, backup, stop_at):
    before, lost = fingerprint(table.folder), every_level(table.forge)
    for path in map(local_path, lost):
        path.write_bytes(b"broken")
    command = ["apply", save_plan(lake, backup), "--yes"]
    source = copy_of(table, backup, lost[stop_at])
    killed = act_at(source, lambda process: process.kill(), *command, *lake.flags)
    assert killed.returncode == -signal.SIGKILL
    for location in lost:
        original = copy_of(table, backup, location).read_bytes()
        assert local_path(location).read_bytes() in (b"broken", original)
    assert_commits(lake.run(*command))
    after = fingerprint(table.folder)
    assert before.items() <= after.items()
    assert sum(".broken-" in p and "/." not in p for p in after) == len(lost)
