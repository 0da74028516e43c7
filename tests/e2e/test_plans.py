"""Plans that wait for approval: `repair --save-plan` and `apply`."""

import os
import shutil

import pytest
from harness import bound, caulk, caulk_json, recipes, set_stat
from harness.forge import local_path
from harness.oracle import assert_statistics_hold
from harness.orders import ID, ORDERS, create_orders, hide_rows, lose_file, miscount, order_rows
from harness.process import counting_opens, interrupt_at
from harness.writer import Writer


@pytest.fixture
def plan(tmp_path):
    return tmp_path / "plan"


def save(lake, plan, *flags, table=ORDERS):
    saved = lake.run("repair", table, "--save-plan", plan, *flags)
    assert (saved.status, saved["committed"]) == (1, False), saved
    return saved


def apply(plan, *flags):
    return caulk_json("apply", plan, "--yes", *flags)


def stored_files(plan):
    return sorted(path for path in plan.rglob("*") if path.is_file())


def assert_refused(lake, plan, *flags):
    before = lake.state()
    refused = apply(plan, *flags)
    assert (refused.status, refused["error"]["kind"]) == (4, "stale-plan"), refused
    assert lake.state() == before
    return refused["error"]["message"]


def test_saved_plan_is_applied_without_reading_a_footer_again(lake, forge, plan):
    damaged = miscount(forge)
    hide_rows(forge)
    before = lake.state()
    saved = save(
        lake, plan, "--property", "s3.secret-access-key=hunter2", "--credential", "a:hunter2"
    )
    digest = saved["plan"]["digest"]
    assert lake.state() == before
    contents = [path.read_bytes() for path in stored_files(plan)]
    assert not any(b"hunter2" in content for content in contents)
    [summary] = [path.read_text() for path in stored_files(plan) if path.suffix in (".txt", ".md")]
    assert all(text in summary for text in (local_path(damaged).name, "record-count-wrong", "110"))

    assert caulk_json("apply", plan).status == 2
    assert digest in assert_refused(lake, plan, "--expect", "0" * len(digest))
    with counting_opens([file["file_path"] for file in forge.files()[2:]]) as opens:
        applied = apply(plan, "--expect", digest)

    assert (applied.status, applied["committed"], opens) == (0, True, {}), applied
    assert (applied["counts"], applied["findings"]) == (saved["counts"], saved["findings"])
    after = lake.forge(ORDERS)
    assert digest in after.snapshot()["summary"].values()
    assert_statistics_hold(after)
    assert apply(plan)["committed"] is False


def test_text_gives_the_command_that_applies_the_plan(lake, forge, plan):
    lose_file(forge)
    run = lake.text("repair", ORDERS, "--save-plan", plan, "--unsafe-fixes")
    command = next(line for line in run.stdout.splitlines() if "caulk apply" in line).split()[1:]
    assert "--expect" in command

    before = lake.state()
    assert apply(plan).status != 0 and lake.state() == before  # --yes never implies --unsafe-fixes
    assert caulk(*command, "--yes").returncode == 0
    assert lake.column(ORDERS) == list(range(10, 40))


def test_any_altered_file_of_a_plan_is_noticed(lake, forge, plan):
    miscount(forge)
    digest = save(lake, plan)["plan"]["digest"]
    before = lake.state()
    for path in stored_files(plan):
        content = path.read_bytes()
        middle = len(content) // 2
        flipped = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
        for altered in (flipped, content[:middle]):
            path.write_bytes(altered)
            refused = apply(plan, "--expect", digest)
            assert (refused.status, lake.state()) == (4, before), (path, refused)
        path.write_bytes(content)
    assert apply(plan, "--expect", digest).status == 0


def test_plan_of_another_table_is_refused(lake, forge, plan):
    miscount(forge)
    save(lake, plan)
    lake.catalog.drop_table(ORDERS)
    miscount(create_orders(lake))
    assert forge.metadata["table-uuid"] in assert_refused(lake, plan)


def test_plan_whose_file_has_changed_is_refused(lake, forge, plan):
    path = local_path(miscount(forge))
    save(lake, plan)
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))
    assert path.name in assert_refused(lake, plan)


def test_plan_to_drop_a_file_that_is_back_is_refused(lake, forge, plan):
    content = forge.read(forge.files()[0]["file_path"])
    path = lose_file(forge)
    save(lake, plan, "--unsafe-fixes")
    forge.write(path, content)
    assert_refused(lake, plan, "--unsafe-fixes")


def test_folder_that_holds_no_plan(lake, forge, plan):
    plan.mkdir()
    refused = apply(plan)
    assert refused.status in (2, 4) and str(plan) in refused["error"]["message"]


def test_never_does_more_than_was_approved(lake, forge, plan):
    miscount(forge, 2)
    hide_rows(forge, 3)
    save(lake, plan, "--only", "record-count-wrong")
    lake.load(ORDERS).append(order_rows(40, 50))
    later = miscount(lake.forge(ORDERS), 4)

    assert apply(plan, "--unsafe-fixes")["committed"]

    left = {(f["name"], f["file"]) for f in lake.check(ORDERS)["findings"]}
    assert left == {
        ("bound-excludes-data", forge.files()[3]["file_path"]),
        ("record-count-wrong", later),
    }


def test_lands_after_200_merging_commits_and_skips_what_is_gone(spark_lake, plan):
    lake = spark_lake
    table = recipes.wide(lake, 2, "parquet")
    forge = lake.forge(table)
    miscount(forge, 1)
    miscount(forge, 2)
    save(lake, plan, table=table)

    java, iceberg = recipes.java_table(lake, table), lake.spark._jvm.org.apache.iceberg
    java.updateProperties().set("commit.manifest.min-count-to-merge", "2").commit()
    lake.query(f"DELETE FROM lake.{table} WHERE id >= 200")
    source = local_path(forge.files()[0]["file_path"])
    builder = iceberg.DataFiles.builder(java.spec()).withRecordCount(100)
    builder.withFileSizeInBytes(source.stat().st_size)
    for number in range(200):
        copy = shutil.copy(source, source.with_name(f"copy-{number}.parquet"))
        java.newAppend().appendFile(builder.withPath(f"file://{copy}").build()).commit()
    assert len({entry["manifest"] for entry in lake.forge(table).entries(0)}) == 1

    assert apply(plan, "--no-rebase").status == 4
    applied = apply(plan)

    assert (applied["committed"], applied["plan"]["fixes_skipped"]) == (True, 1), applied
    assert lake.check(table).status == 0
    assert sum(file["record_count"] for file in lake.forge(table).files()) == 202 * 100


def test_interrupted_run_goes_on_where_it_stopped(lake, plan):
    # Sixteen small manifests make one unit of work.
    lake.create(ORDERS, *(order_rows(i, i + 1) for i in range(20)))
    forge = lake.forge(ORDERS)
    damaged = [miscount(forge, index) for index in (0, 19)]
    paths = [file["file_path"] for file in forge.files()]
    arguments = ("repair", ORDERS, "--save-plan", plan, "--threads", "1", *lake.flags)
    assert interrupt_at(paths[2], *arguments).returncode == 130
    assert apply(plan).status in (2, 4)

    with counting_opens(paths) as opens:
        resumed = caulk_json(*arguments)

    assert set(opens) == set(paths[:4])
    assert sorted(finding["file"] for finding in resumed["findings"]) == sorted(damaged)
    assert apply(plan, "--expect", resumed["plan"]["digest"]).status == 0
    assert_statistics_hold(lake.forge(ORDERS))


def test_interrupted_run_keeps_the_row_ids_that_it_had_seen(lake, plan):
    table, files = Writer(lake, 3), []
    for commit in range(17):  # The oldest manifest is a unit of its own, and is read last.
        files += [table.data([0]) | {"first_row_id": 17 * i + commit} for i in range(17)]
        if commit == 16:
            files[-1]["first_row_id"] = 0
        table.commit(*files[-17:])
    paths = [file["file_path"] for file in files]
    arguments = ("repair", table.name, "--save-plan", plan, "--threads", "1", *lake.flags)
    assert interrupt_at(paths[2], *arguments, "--unsafe-fixes").returncode == 130

    with counting_opens(paths) as opens:
        resumed = caulk_json(*arguments, "--unsafe-fixes")

    assert set(opens) == set(paths[:17])
    assert len(resumed.findings("row-id-overlap")) == 1, resumed
    assert apply(plan, "--unsafe-fixes").status == 0
    assert lake.check(table.name).status == 0


def test_other_options_never_reuse_an_unfinished_plan(lake, plan):
    # The sixteen newest manifests make the unit of work that is done before the interrupt.
    lake.create(ORDERS, *(order_rows(i, i + 1) for i in range(20)))
    forge = lake.forge(ORDERS)
    with forge.data_file(19) as file:
        for side in ("lower_bounds", "upper_bounds"):
            set_stat(file, side, ID, bound(99))
    paths = [file["file_path"] for file in forge.files()]
    arguments = ("repair", ORDERS, "--save-plan", plan, "--threads", "1", *lake.flags)
    assert interrupt_at(paths[2], *arguments, "--no-column-metrics").returncode == 130
    assert stored_files(plan / "work/blocks")

    with counting_opens(paths) as opens:
        again = caulk_json(*arguments)

    assert (again.status, set(opens)) == (1, set(paths)), again
    assert {finding["file"] for finding in again.findings("bound-excludes-data")} == {paths[19]}
