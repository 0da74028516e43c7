"""caulk beside Iceberg Java, PyIceberg and DuckDB, on tables with one field changed.

CAULK_MUTATIONS sets how many changes each table gets, and CAULK_SEED which.
"""

import os
import random
from collections import Counter

import pytest
from integration.mutations import choose_mutations, mutated
from integration.readers import Failure

MUTATIONS = int(os.environ.get("CAULK_MUTATIONS", "60"))
SEED = int(os.environ.get("CAULK_SEED", "1"))
FILTERS = (None, ("part", 1), ("id", 4))


def recipe(version):
    mode = "merge-on-read" if version > 1 else "copy-on-write"
    row = "id, int(id % 2), concat('n', id), named_struct('x', id / 2), array(id), map('k', id)"
    return [
        "CREATE TABLE {t} (id bigint NOT NULL, part int, note string COMMENT 'free',"
        " point struct<x: double>, tags array<bigint>, marks map<string, bigint>) USING iceberg"
        f" PARTITIONED BY (part) TBLPROPERTIES ('format-version'='{version}',"
        f" 'write.delete.mode'='{mode}')",
        f"INSERT INTO {{t}} SELECT {row} FROM range(0, 6)",
        "ALTER TABLE {t} CREATE TAG first RETAIN 3650 DAYS",
        "ALTER TABLE {t} CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS",
        "ALTER TABLE {t} ADD PARTITION FIELD truncate(100, id)",
        "ALTER TABLE {t} WRITE ORDERED BY id",
        "ALTER TABLE {t} SET IDENTIFIER FIELDS id",
        f"INSERT INTO {{t}} SELECT {row} FROM range(6, 12)",
        "DELETE FROM {t} WHERE id = 2",
        "CALL lake.system.compute_table_stats(table => '{t}', columns => array('id'))",
        "CALL lake.system.compute_partition_stats('{t}')",
    ]


def by_pyiceberg(lake):
    import pyarrow as pa

    batches = [pa.table({"id": ids, "part": [i % 2 for i in ids]}) for ids in ([1, 2], [3, 4])]
    lake.create("db.t", *batches, partition_by=["part"]).delete("id = 2")
    return "db.t"


def is_refusal(plan):
    """A filter fails also if its column has only been renamed or dropped."""
    return isinstance(plan, Failure) and "Cannot find field '" not in plan.message


def first_wrong_answer(readers, location, right):
    for (name, where), rows in right.items():
        if (answer := readers[name].ask(location, where)) != rows:
            return f"{name} where {where}: {answer}"
    return None


@pytest.mark.parametrize("writer", ["spark-v1", "spark-v2", "spark-v3", "pyiceberg"])
def test_caulk_agrees_with_the_engines(writer, readers, spark_lake, lake):
    if writer == "pyiceberg":
        table = by_pyiceberg(lake)
    else:
        lake = spark_lake
        table = lake.restore(f"mutated_{writer[-2:]}", *recipe(int(writer[-1])))
    forge, location = lake.forge(table), lake.metadata_location(table)
    right = {(name, w): readers[name].ask(location, w) for name in readers for w in FILTERS}
    assert all(isinstance(rows, list) and rows for rows in right.values()), right
    assert lake.check(table, "--depth", "data")["groups"] == []

    counts, missed, false_alarms = Counter(), [], []
    for mutation in choose_mutations(forge, random.Random(f"{SEED} {writer}"), MUTATIONS):
        with mutated(forge, mutation):
            found = lake.check(table, "--depth", "data")
            plans = (readers["Java"].ask(location, where, "plan") for where in FILTERS)
            refusal = next(filter(is_refusal, plans), None)
            # Only these two outcomes turn on the rows.
            matters = not refusal and (mutation.is_legal or not found.errors)
            wrong = first_wrong_answer(readers, location, right) if matters else None
        assert found.status in (0, 1, 2, 3), (str(mutation), found)
        if refusal:
            outcome = "Java refuses it"
            is_declined = found.report.get("error", {}).get("kind") == "unsupported"
            if not (found.errors or is_declined) or "metadata-missing" in found.errors:
                missed.append(f"{mutation}: {refusal}: {found}")
        elif wrong:
            outcome = "some engine fails or answers otherwise"
            if not found.errors:
                print(f"no error for {mutation}: {wrong:.250}")
        else:
            outcome = "legal, and all read it" if mutation.is_legal else "other"
            if mutation.is_legal and found.status != 0:
                false_alarms.append(f"{mutation}: {found}")
        counts[outcome, "error" if found.errors else "no error"] += 1
    print(*(f"{writer}: {key}: {count}" for key, count in sorted(counts.items())), sep="\n")
    assert missed + false_alarms == [], "\n".join(missed + false_alarms)
    assert counts["Java refuses it", "error"] and counts["legal, and all read it", "no error"]
