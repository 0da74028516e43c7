"""DuckDB, ClickHouse and Sail read the tables that caulk repaired, and append to them."""

import pytest
from harness import bound, mishaps, set_stat
from harness.flaws import FLAWS
from harness.forge import POSITION_DELETES
from harness.verdicts import assert_commits, assert_sound
from harness.writer import ID, TABLE, Writer
from integration.engines import ClickHouse, DuckDB, Sail

ALL = list(range(30))


def wrong_statistics(table):
    table.fill(3)
    with table.forge.data_file(0) as file:
        file["record_count"] += 100
        file["file_size_in_bytes"] += 9
    with table.forge.data_file(1) as file:
        set_stat(file, "upper_bounds", ID, bound(11))
    return ALL


def duplicate_file(table):
    table.commit(table.fill(3)[1])
    return ALL


def missing_file(table):
    table.forge.delete(table.fill(3)[0]["file_path"])
    return ALL[10:]


def lost_list(table):
    table.fill(4)
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])
    table.forge.delete(table.forge.snapshot()["manifest-list"])
    return ALL


def wrong_entries_of_data_and_deletes(table):
    table.commit(table.deletes(table.fill(3)[0], [0, 1]))
    for content in (0, POSITION_DELETES):
        with table.forge.data_file(0, content) as file:
            file["record_count"] += 5
    return ALL[2:]


WITHOUT_DELETES = (wrong_statistics, duplicate_file, missing_file, lost_list)
CASES = [
    *((version, damage) for version in (1, 2, 3) for damage in WITHOUT_DELETES),
    *((version, wrong_entries_of_data_and_deletes) for version in (2, 3)),
]


@pytest.fixture(scope="module", params=[DuckDB, ClickHouse, Sail], ids=lambda kind: kind.__name__)
def engine(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.getbasetemp())
        with request.param.start(tmp_path_factory.mktemp("engine")) as started:
            yield started


def assert_reads(engine, table, ids):
    assert sorted(engine.select(table, "id")) == [(i,) for i in ids]
    assert engine.select(table, "count(*)") == [(len(ids),)]
    assert engine.select(table, "id", "id = 15") == [(15,)]
    assert sorted(engine.select(table, "id", "part = 2")) == [(i,) for i in ids if i // 10 == 2]


@pytest.mark.parametrize(("version", "damage"), CASES)
def test_reads_and_appends(request, engine, lake, version, damage):
    table = Writer(lake, version)
    ids = damage(table)
    assert_commits(lake.repair(TABLE, "--unsafe-fixes"))

    assert_reads(engine, table, ids)

    if isinstance(engine, DuckDB) and version == 1:
        return  # It gives a v1 snapshot a sequence number, so even a healthy table refuses it.
    row = "(100, 10, 'appended', 1.5)"
    if isinstance(engine, DuckDB):
        engine.append_through(request.getfixturevalue("rest_url"), table, row)
    else:
        engine.append(table, row)

    assert table.ids() == [*ids, 100]
    assert_reads(engine, table, [*ids, 100])
    assert_sound(lake, TABLE)


def test_reads_a_manifest_whose_header_was_malformed(engine, lake):
    flaw = FLAWS["header_spec_is_an_object"]
    table = flaw.healthy(lake)
    flaw.damage(table)
    if not isinstance(engine, DuckDB):
        with pytest.raises(Exception, match=r"(?i)partition|array|sequence|cast"):
            engine.select(table, "id")
    assert_commits(lake.repair(TABLE))
    assert_reads(engine, table, ALL)


def test_reads_an_upsert_that_had_landed_twice(engine, lake):
    table = mishaps.retried_upsert(lake)
    assert_commits(lake.repair(TABLE))
    for note in ("old", "new"):
        ids = [(i,) for i, own in mishaps.UPSERTED_ROWS if own == note]
        assert sorted(engine.select(table, "id", f"note = '{note}'")) == ids
