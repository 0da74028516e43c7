"""Delta's MERGE reads its source twice: to find the files that it touches, and to rewrite them."""

import os
import shutil

from integration.plugin.application import MAGIC

KEYS = 3000


def merge(app, table):
    """No key is new. A zombie leaves two versions of the source, which touch different files, and
    the one that the first read sees is then lost. Returns the rows and the tasks' marks."""
    marks = app.marks()
    source = app.zombie_source(marks).selectExpr(f"id + 1000 * least(v - {MAGIC}, 2) k", "1L v")
    source.createOrReplaceTempView("source")
    app.spark.sql(f"""
        MERGE INTO delta.`{table}` t USING source s ON t.k = lose('{marks}', s.k)
        WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT *""")
    assert sum(mark.startswith("copy-lost") for mark in os.listdir(marks)) == 1
    return app.spark.read.format("delta").load(str(table)).collect(), os.listdir(marks)


def test_merge_retries_rather_than_writing_keys_twice(app, tmp_path):
    table, control = tmp_path / "table", tmp_path / "control"
    app.spark.range(0, KEYS, 1, 3).selectExpr("id k", "0L v").write.format("delta").save(str(table))
    shutil.copytree(table, control)
    app.spark.udf.registerJavaFunction("lose", "Faults", "long")

    with app.setting("spark.sql.autoBroadcastJoinThreshold", "-1"):
        with app.unsealed():
            rows, marks = merge(app, control)
        print(f"unsealed: {len(rows)} rows for {KEYS} keys")
        assert len(rows) > len({row.k for row in rows}) == KEYS
        assert "attempt-3" not in marks

        refusals = app.metric("refusals")
        rows, marks = merge(app, table)
    assert sorted(row.k for row in rows) == list(range(KEYS))
    assert sorted(row.k % 1000 for row in rows if row.v) == list(range(300))
    assert app.metric("refusals") > refusals
    assert "attempt-3" in marks  # Delta checkpointed its source again.
