"""The text claims no more than a repair does."""

import pytest
from harness import mishaps
from harness.process import Terminal
from harness.writer import TABLE, Writer


def repair_text(lake, *flags):
    run = lake.text("repair", TABLE, "--yes", "--unsafe-fixes", *flags)
    assert run.returncode == (1 if "--dry-run" in flags else 0), run.stdout + run.stderr
    return " ".join(run.stdout.split())


def lose_manifest(table):
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])


def lose_merged_manifest(table):
    table.commit(merge=True)
    lose_manifest(table)


def lose_list(table):
    lose_manifest(table)
    table.forge.delete(table.forge.snapshot()["manifest-list"])


def lose_metadata(table):
    table.forge.delete(table.forge.metadata_location)


@pytest.mark.parametrize("lose", [lose_manifest, lose_merged_manifest, lose_list, lose_metadata])
def test_undo_is_not_suggested_where_it_cannot_work(lake, lose):
    table = Writer(lake)
    table.fill(3)
    lose(table)
    assert "caulk undo" not in repair_text(lake)


def test_dropped_entry_is_not_called_mended_and_can_be_undone(lake):
    table = Writer(lake)
    table.forge.delete(table.fill(3)[0]["file_path"])
    text = repair_text(lake)
    assert "mended" not in text.lower() and "caulk undo" in text


def test_lost_manifests_rows_count_in_the_total(lake):
    table = Writer(lake)
    for first in (0, 300):
        table.commit(table.data(range(first, first + 300)))
    lose_manifest(table)
    assert "300 of 600" in repair_text(lake, "--dry-run")


def miscounted(lake):
    table = Writer(lake)
    table.fill(3)
    with table.forge.data_file(0) as file:
        file["record_count"] += 200


def duplicated(lake):
    table = Writer(lake)
    table.commit(table.fill(3)[0])


def miscounted_beside_a_missing_file(lake):
    miscounted(lake)
    forge = lake.forge(TABLE)
    forge.delete(forge.files()[1]["file_path"])


@pytest.mark.parametrize(
    "damage",
    [miscounted, duplicated, miscounted_beside_a_missing_file, mishaps.retried_upsert],
)
def test_plan_and_prompt_agree_on_whether_rows_change(lake, damage):
    damage(lake)
    with Terminal("repair", TABLE, "--color", "never", *lake.flags) as terminal:
        terminal.wait_for("'yes'")
        terminal.type("no\n")
        assert terminal.finish() == 4
    text = " ".join(terminal.screen.split())
    changes_rows = lake.repair(TABLE, "--dry-run")["plan"]["changes_rows"]
    assert ("No rows change" in text) != changes_rows, text
    assert changes_rows or "At stake" not in text, text
