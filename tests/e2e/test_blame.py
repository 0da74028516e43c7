"""The origin of findings, and the summary by writer."""

import json
from datetime import datetime, timezone

import pyarrow.parquet as pq
import pytest
from harness import recipes
from harness.forge import local_path
from harness.orders import ORDERS, create_orders, hide_rows, lose_file, miscount
from harness.writer import Writer
from pyarrow import orc

FLINK = {"engine-name": "flink", "engine-version": "1.19.1", "flink.job-id": "a59b"}
UNKNOWN = dict.fromkeys(("timestamp_ms", "operation", "engine", "version", "job_id"))


def sign(forge, *summaries):
    """Adds to the summary of each commit, the oldest first."""
    with forge.table_metadata() as metadata:
        for snapshot, summary in zip(metadata["snapshots"], summaries, strict=False):
            snapshot["summary"].update(summary)
    return metadata["snapshots"]


def origin(found, name):
    [finding] = (f for f in found.findings(name) if f["severity"] != "note")
    return finding["origin"]


def prose(run):
    return " ".join(run.stdout.split())


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_spark_is_named_also_after_its_manifests_were_merged(spark_lake, file_format):
    table = recipes.wide(spark_lake, 2, file_format)
    second = spark_lake.forge(table).metadata["snapshots"][1]
    spark_lake.query(f"CALL lake.system.rewrite_manifests('{table}')")
    forge = spark_lake.forge(table)
    assert len({entry["manifest"] for entry in forge.entries(0)}) == 1
    path = local_path(miscount(forge, 1))
    if file_format == "parquet":
        writer = pq.read_metadata(path).created_by
    else:
        writer = orc.ORCFile(path).software_version

    for depth in ("footers", "data"):
        assert origin(spark_lake.check(table, "--depth", depth), "record-count-wrong") == {
            "snapshot_id": str(second["snapshot-id"]),
            "timestamp_ms": second["timestamp-ms"],
            "operation": "append",
            "engine": "spark",
            "version": spark_lake.spark.version,
            "job_id": second["summary"]["spark.app.id"],
            "writer": writer,
            "blamed": True,
        }


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ({}, (None, None, None)),
        (FLINK, ("flink", "1.19.1", "a59b")),
        ({"flink.job-id": "a59b"}, ("flink", None, "a59b")),
        ({"spark.app.id": "local-17"}, ("spark", None, "local-17")),
        ({"engine-name": "spark", "app-id": "local-17"}, ("spark", None, "local-17")),
        ({"trino_query_id": "2025_1", "engine-name": "trino"}, ("trino", None, "2025_1")),
        ({"polars.sink-uuid": "01a2"}, ("polars", None, "01a2")),
        ({"engine-name": "hive", "flink.job-id": "a59b"}, ("hive", None, None)),
    ],
)
def test_each_engines_keys(lake, summary, expected):
    writer = Writer(lake)
    writer.commit(writer.data(range(10)) | {"record_count": 11})
    sign(writer.forge, summary)
    found = origin(lake.check(writer.name), "record-count-wrong")
    assert (found["engine"], found["version"], found["job_id"]) == expected


def test_the_summary_by_writer(lake, forge, tmp_path):
    other = create_orders(lake, "db.other")
    commits = sign(forge, {"engine-name": "trino", "engine-version": "476"}, FLINK, FLINK)
    sign(other, FLINK)
    first = datetime.fromtimestamp(commits[1]["timestamp-ms"] / 1000, timezone.utc)
    since = f"from Flink 1.19.1 since {first.day} {first:%B %Y}"
    hide_rows(forge, 1)
    miscount(forge, 3)
    miscount(other)

    text = prose(lake.text("check", ORDERS, "--html", tmp_path / "page.html"))
    assert f"all 2 came {since}" in text and "UTC by Flink 1.19.1, job a59b" in text
    assert f"all 2 came {since}" in (tmp_path / "page.html").read_text()
    assert f"all 3 came {since}" in prose(lake.text("check", "--all"))

    miscount(forge, 0)
    lose_file(forge, 2)
    times = [commit["timestamp-ms"] for commit in commits]
    assert [tuple(writer.values()) for writer in lake.check(ORDERS)["writers"]] == [
        ("flink", "1.19.1", 2, times[1], times[2]),
        ("trino", "476", 1, times[0], times[0]),
        (None, None, 1, None, None),
    ]
    text = prose(lake.text("check", ORDERS))
    assert "2 of 4 came from Flink" in text and "1 cannot be traced to an engine" in text


def test_a_loss_is_not_blamed_on_the_commit_that_added_the_file(lake, forge):
    sign(forge, FLINK)
    lose_file(forge)
    found = origin(lake.check(ORDERS), "file-missing")
    assert (found["engine"], found["blamed"]) == ("flink", False)
    text = prose(lake.text("check", ORDERS))
    assert "added in append" in text and "came from" not in text


def test_of_an_expired_commit_only_the_id_is_known(lake, forge):
    first = sign(forge, {}, FLINK, FLINK)[0]["snapshot-id"]
    miscount(forge)
    lake.load(ORDERS).maintenance.expire_snapshots().by_id(first).commit()
    found = origin(lake.check(ORDERS), "record-count-wrong")
    assert found.items() >= {**UNKNOWN, "snapshot_id": str(first)}.items()
    assert found["writer"].startswith("parquet-cpp-arrow")


@pytest.mark.parametrize("appends", [False, True])
def test_a_commit_that_only_stamped_an_entry_is_not_blamed(lake, appends):
    writer = Writer(lake)
    writer.commit(writer.data(range(10)) | {"record_count": 11})
    merge = writer.commit(*([writer.data(range(10, 20))] if appends else []), merge=True)
    with writer.forge.manifest(writer.forge.entries()[0]["manifest"]) as manifest:
        manifest.records[0]["snapshot_id"] = merge
    found = origin(lake.check(writer.name), "record-count-wrong")
    assert found.items() >= {**UNKNOWN, "snapshot_id": None, "blamed": False}.items()


@pytest.mark.parametrize(("version", "upsert"), [(1, False), (2, False), (2, True)])
def test_a_duplicate_is_the_later_commits_whichever_entry_goes(lake, version, upsert):
    writer = Writer(lake, version)
    file = writer.data(range(10))
    commits = [
        writer.commit(file, *([writer.equality_deletes([1])] if upsert else [])) for _ in range(2)
    ]
    writer.commit(writer.data(range(10, 20)))
    [finding] = lake.check(writer.name).findings("file-duplicate")
    assert finding["origin"]["snapshot_id"] == str(commits[1])
    assert not upsert or finding["snapshot_id"] == str(commits[0])


def test_a_wrong_total_is_traced_past_the_commits_that_inherited_it(lake):
    writer = Writer(lake)
    writer.fill(1)
    culprit = writer.commit(writer.data(range(10, 20)))
    with writer.forge.summary() as summary:
        summary["total-records"] = "15"
    writer.commit(writer.data(range(20, 30)))
    assert origin(lake.check(writer.name), "summary-total-wrong")["snapshot_id"] == str(culprit)

    lake.load(writer.name).maintenance.expire_snapshots().by_id(culprit).commit()
    assert origin(lake.check(writer.name), "summary-total-wrong")["snapshot_id"] is None


def test_a_cherry_pick_leads_to_the_staged_commit(lake, forge):
    staged = sign(forge, FLINK)[0]["snapshot-id"]
    sign(forge, {}, {"source-snapshot-id": str(staged), "spark.app.id": "publisher"})
    miscount(forge, 1)
    found = origin(lake.check(ORDERS), "record-count-wrong")
    assert (found["snapshot_id"], found["job_id"]) == (str(staged), "a59b")


def test_older_snapshots_and_saved_plans_keep_origin_and_witness(lake, forge, tmp_path):
    sign(forge, {}, FLINK)
    hide_rows(forge)
    [before] = lake.check(ORDERS).findings("bound-excludes-data")
    assert (before["origin"]["engine"], before["witness"]) == ("flink", "id > 10")
    lake.run("repair", ORDERS, "--save-plan", tmp_path / "plan")
    for found in (
        lake.run("apply", tmp_path / "plan", "--yes"),
        lake.check(ORDERS, "--all-snapshots"),
    ):
        [after] = found.findings("bound-excludes-data")
        assert (after["origin"], after["witness"]) == (before["origin"], before["witness"])


def test_a_summary_stays_text(lake, forge, tmp_path):
    hostile = "\x1b[2J<img src=x>"
    sign(forge, dict.fromkeys(("engine-name", "engine-version", "app-id", "operation"), hostile))
    miscount(forge)
    for flags in ((ORDERS, "--html", tmp_path / "page.html"), ("--all",)):
        text = lake.text("check", *flags).stdout
        assert "\\x1b[2J<img" in text and "\x1b" not in text
    assert "<img" not in (tmp_path / "page.html").read_text()
    assert json.dumps(hostile) in json.dumps(lake.check(ORDERS)["writers"])
