"""With no copy of a lost manifest or list, what is left in the table's folder takes its place."""

import os
import time

import pyarrow as pa
import pytest
from harness import oracle, recipes
from harness.avro import first_blocks
from harness.forge import local_path
from harness.mishaps import neighbour
from harness.verdicts import assert_commits, assert_sound, assert_writes_nothing, fixes_of_errors
from harness.writer import TABLE, Writer


def lose_manifests(forge, *entries):
    for location in {forge.entries()[index]["manifest"] for index in entries}:
        forge.delete(location)


def kept(forge):
    """All that a recovery must give each live entry again, but for its statistics."""
    fields = ("partition", "record_count", "file_size_in_bytes")
    return {
        entry["data_file"]["file_path"]: [
            *(entry[key] for key in ("snapshot_id", "sequence_number", "file_sequence_number")),
            *(entry["data_file"][key] for key in fields),
        ]
        for entry in forge.entries()
    }


def assert_adopts(lake, name=TABLE, *flags):
    assert fixes_of_errors(assert_writes_nothing(lake, 1, "repair", name)) <= {"unsafe", "manual"}
    repaired = assert_commits(lake.repair(name, "--unsafe-fixes", *flags))
    assert_sound(lake, name)
    oracle.assert_list_holds(lake.forge(name))
    return repaired


def assert_refuses(lake, why):
    refused = assert_writes_nothing(lake, 1, "repair", TABLE, "--unsafe-fixes")
    assert why in refused.findings("manifest-missing")[0]["advice"], refused["findings"]
    return {finding["file"] for finding in refused.findings("file-unreferenced")}


def list_file(tmp_path, *files):
    (tmp_path / "adopt.txt").write_text("".join(f"{file['file_path']}\n" for file in files))
    return tmp_path / "adopt.txt"


def test_a_lifecycle_rule_removed_two_of_pyicebergs_manifests(lake, java):
    batches = [pa.table({"id": range(i, i + 100)}) for i in range(1000, 1600, 100)]
    lake.create(TABLE, *batches)
    before = kept(lake.forge(TABLE))
    lose_manifests(lake.forge(TABLE), 0, 1)
    assert assert_adopts(lake)["plan"]["row_change"] == 0
    assert kept(lake.forge(TABLE)) == before
    oracle.assert_statistics_hold(lake.forge(TABLE))
    assert lake.column(TABLE) == java.ids(lake, TABLE) == list(range(1000, 1600))
    assert java.files_erased_by_expiry(lake, TABLE) == []


@pytest.mark.parametrize(
    "recipe",
    [
        recipes.events,
        lambda lake: recipes.events(lake, 3),
        recipes.keyed,
        recipes.transforms,
        recipes.evolved,
        lambda lake: recipes.wide(lake, 1, "orc"),
        lambda lake: recipes.wide(lake, 2, "avro"),
    ],
    ids=["positions", "vectors", "equality", "transforms", "evolved", "orc", "avro"],
)
def test_spark_reads_the_same_rows_with_the_same_deletes(spark_lake, recipe):
    lake, name = spark_lake, recipe(spark_lake)
    query = f"SELECT to_json(struct(*)) FROM lake.{name}"
    forge, rows = lake.forge(name), sorted(lake.query(query))
    before, deletes = repr(sorted(kept(forge).items())), oracle.applied_deletes(forge)
    lose_manifests(forge, 0)
    assert_adopts(lake, name)
    assert repr(sorted(kept(lake.forge(name)).items())) == before
    assert oracle.applied_deletes(lake.forge(name)) == deletes
    assert sorted(lake.query(query)) == rows


@pytest.mark.parametrize("bounds", [True, False])
def test_a_file_is_spelled_as_its_deletes_spell_it(lake, java, bounds):
    table = Writer(lake)
    file = table.data(range(10))
    file["file_path"] = f"file:{file['file_path']}"
    table.commit(file)
    table.commit(table.data(range(10, 20)))
    table.commit(table.position_deletes(file, [0], bounds=bounds))
    lose_manifests(table.forge, 0)
    assert_adopts(lake)
    assert java.ids(lake, TABLE) == list(range(1, 20))


def test_files_of_others_stay_out(lake):
    """Each is of the size and in the partition of the lost manifest's own."""
    table = Writer(lake)
    compacted = table.data(range(10))
    table.commit(compacted)
    table.commit(table.data(range(10)), remove=[compacted])
    head, own = lake.metadata_location(TABLE), table.forge.entries()[0]
    table.commit(table.data(range(10)))
    os.unlink(lake.metadata_location(TABLE))
    lake.point(TABLE, head)
    other = neighbour(table, 0)
    other.commit(other.data(range(10)))
    nested = Writer(lake, name="db.nested", folder=table.folder / "data/nested")
    nested.data(range(10))
    table.data(range(10), part=1)
    table.position_deletes(own["data_file"], list(range(10)))
    (table.folder / "data/upload.parquet").write_bytes(b"PAR1")
    table.forge.delete(own["manifest"])
    assert_adopts(lake)
    assert [f["file_path"] for f in table.forge.files()] == [own["data_file"]["file_path"]]


@pytest.fixture
def two_that_match(lake):
    """A running writer's file is just like the lost manifest's."""
    table = Writer(lake)
    files = table.fill(4)
    lose_manifests(table.forge, 1)
    return table, files[1], table.data(range(10, 20), part=1)


def test_it_never_guesses(lake, two_that_match, tmp_path):
    table, own, running = two_that_match
    assert assert_refuses(lake, "more than one set") == {own["file_path"], running["file_path"]}
    assert_adopts(lake, TABLE, "--adopt", list_file(tmp_path, own))
    assert own["file_path"] in kept(table.forge) and table.ids() == list(range(40))


def test_naming_the_manifest_gives_its_files_up(lake, two_that_match):
    lost = lake.check(TABLE).findings("manifest-missing")[0]["manifest"]
    assert_commits(lake.repair(TABLE, "--unsafe-fixes", "--file", lost))
    assert two_that_match[0].ids() == [*range(10), *range(20, 40)]


@pytest.mark.parametrize(
    "form", ["\ufeff{whole}\r\n\r\n", "  {relative}\r", "file://{whole}\n{whole}\n"]
)
def test_the_list_as_people_type_it(lake, two_that_match, tmp_path, form):
    table, own, _ = two_that_match
    relative = local_path(own["file_path"]).relative_to(table.folder)
    (tmp_path / "list").write_text(form.format(whole=own["file_path"], relative=relative))
    assert_adopts(lake, TABLE, "--adopt", tmp_path / "list")
    assert own["file_path"] in kept(table.forge)


def test_a_list_that_cannot_be_meant(lake, two_that_match, tmp_path):
    table, own, running = two_that_match
    live = table.forge.read_avro(table.forge.manifests()[0]["manifest_path"]).records[0]
    cases = {
        "is in the table already": [live["data_file"]],
        "is not in storage": [{"file_path": "data/typo.parquet"}],
        "cannot be taken": [own, running],
        "no room for it": [table.data(range(10), part=7)],
        "names no file": [],
    }
    for why, files in cases.items():
        flags = ["--unsafe-fixes", "--adopt", list_file(tmp_path, *files)]
        assert why in assert_writes_nothing(lake, 2, "repair", TABLE, *flags)["error"]["message"]
    flags[-1].write_text(own["file_path"], encoding="utf-16")
    assert "not UTF-8" in assert_writes_nothing(lake, 2, "repair", TABLE, *flags).stderr
    assert "needs --unsafe" in assert_writes_nothing(lake, 2, "repair", TABLE, *flags[1:]).stderr


def test_a_later_file_does_not_stand_in_for_one_that_is_gone(lake, two_that_match):
    table, own, running = two_that_match
    table.forge.delete(own["file_path"])
    os.utime(running["file_path"], (time.time() + 3600,) * 2)
    assert_refuses(lake, "written after the manifest")


def test_one_of_its_files_is_gone_too(lake, tmp_path):
    table = Writer(lake)
    table.fill(3)
    files = [table.data(range(i, i + 10)) for i in (30, 40, 50)]
    table.commit(*files)
    lose_manifests(table.forge, 3)
    table.forge.delete(files.pop()["file_path"])
    assert assert_refuses(lake, "no set of them") == {file["file_path"] for file in files}
    repaired = assert_adopts(lake, TABLE, "--adopt", list_file(tmp_path, *files))
    assert repaired["plan"]["row_change"] == -10 and table.ids() == list(range(50))


def merged_and_expired(lake, deletes):
    """One manifest has two EXISTING files, and nothing is left of the commits that added them."""
    table = Writer(lake)
    first = table.data(range(10))
    table.commit(first)
    table.commit(deletes(table, first))
    table.commit(table.data(range(5, 20)))
    table.commit(merge=True)
    forge = table.forge
    live = {listed["manifest_path"] for listed in forge.manifests()}
    live.add(forge.snapshot()["manifest-list"])
    with forge.table_metadata() as metadata:
        del metadata["snapshots"][:-1], metadata["snapshot-log"][:-1]
    for path in table.folder.glob("metadata/*.avro"):
        if str(path) not in live:
            path.unlink()
    return table


def test_unknown_sequence_numbers_keep_position_deletes(lake):
    table = merged_and_expired(lake, lambda table, file: table.position_deletes(file, [0, 7]))
    rows = table.ids()
    lose_manifests(table.forge, 0)
    assert_adopts(lake)
    assert table.ids() == rows and 0 not in rows


def test_unknown_sequence_numbers_beside_equality_deletes(lake):
    table = merged_and_expired(lake, lambda table, _: table.equality_deletes([7]))
    lose_manifests(table.forge, 0)
    assert_refuses(lake, "equality deletes depend on them")


def test_a_manifest_that_deleted_one_of_its_files(lake):
    table = Writer(lake, 3)
    files = [table.data(range(10)), table.data(range(10, 20), note="a longer note")]
    table.commit(*files)
    table.commit(table.data(range(20, 30)))
    table.commit(remove=files[:1])
    before = oracle.identities(table.forge)
    lose_manifests(table.forge, 0)
    assert_adopts(lake)
    assert oracle.identities(table.forge) == before


@pytest.mark.parametrize("are_files_gone", [False, True])
def test_the_blocks_that_survive_are_kept(lake, are_files_gone):
    table = Writer(lake)
    table.fill(1)
    files = [table.data(range(i, i + 10), part=i) for i in (10, 20, 30)]
    table.commit(*files)
    forge, location = table.forge, table.forge.entries()[1]["manifest"]
    content = forge.read(location)
    blocks = content.split(content[-16:])
    blocks[2] = blocks[2][:3] + b"\xff" * (len(blocks[2]) - 3)
    forge.write(location, content[-16:].join(blocks))
    if are_files_gone:
        forge.delete(files[1]["file_path"])
    assert assert_adopts(lake)["plan"]["row_change"] == -10 * are_files_gone
    assert table.ids() == [i for i in range(40) if not (are_files_gone and i // 10 == 2)]


def test_an_expired_parents_manifests_are_a_safe_source(lake):
    table = Writer(lake, 3)
    table.fill(3)
    table.commit(merge=True)
    with table.forge.table_metadata() as metadata:
        del metadata["snapshots"][:-1], metadata["snapshot-log"][:-1]
    before = oracle.identities(table.forge)
    lose_manifests(table.forge, 0)
    assert_commits(lake.repair(TABLE))
    assert oracle.identities(table.forge) == before


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("lists", [1, 3, 4])
def test_lost_lists_are_rebuilt_from_their_commits_manifests(spark_lake, version, lists):
    lake = spark_lake
    name = recipes.events(lake, version)
    lake.query(f"DELETE FROM lake.{name} WHERE region = 'west' AND id >= 200")
    query = f"SELECT id{', _row_id' * (version == 3)} FROM lake.{name}"
    forge, rows = lake.forge(name), sorted(lake.query(query))
    before = repr(sorted(oracle.identities(forge).items()))
    for snapshot in forge.metadata["snapshots"][-lists:]:
        forge.delete(snapshot["manifest-list"])
    assert_commits(lake.repair(name))
    assert repr(sorted(oracle.identities(lake.forge(name)).items())) == before
    assert sorted(lake.query(query)) == rows


def test_no_list_is_rebuilt_from_a_manifest_that_was_cut(lake):
    table = lake.create(TABLE, pa.table({"id": [1]}), pa.table({"id": [2]}))
    forge = lake.forge(TABLE)
    own = forge.manifests()[0]["manifest_path"]
    forge.delete(table.current_snapshot().manifest_list)
    assert fixes_of_errors(lake.check(TABLE)) == {"safe"}
    forge.write(own, first_blocks(forge.read(own), 0))
    assert fixes_of_errors(lake.check(TABLE)) == {"unsafe"}


@pytest.fixture
def saved(lake, tmp_path):
    table = Writer(lake)
    files = table.fill(3)
    lose_manifests(table.forge, 1)
    lake.run("repair", TABLE, "--unsafe-fixes", "--save-plan", tmp_path / "plan")
    return table, files[1], ["apply", tmp_path / "plan", "--unsafe-fixes"]


def test_a_saved_plan_adopts_after_an_append(lake, saved):
    table, _, command = saved
    table.commit(table.data([30]))
    assert_commits(lake.run(*command, "--yes"))
    assert table.ids() == list(range(31))


def test_a_file_that_a_cleanup_took_is_not_adopted(lake, saved):
    table, file, command = saved
    table.forge.delete(file["file_path"])
    assert_writes_nothing(lake, 4, *command)


def test_the_guard_refuses_a_file_that_a_rival_has_committed(lake, saved):
    table, file, command = saved
    table.commit(file)
    assert "another entry" in assert_writes_nothing(lake, 4, *command).stderr
