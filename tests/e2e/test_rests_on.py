"""A verdict says what it rests on."""

import shutil

import pytest
from harness import caulk, caulk_json
from harness.orders import ORDERS, create_orders, miscount


def line(run, start):
    [found] = (text for text in run.stdout.splitlines() if text.startswith(start))
    return found


@pytest.mark.parametrize(
    ("flags", "phrase", "files"),
    [
        ("--sample 0.000001", "a 1e-06% sample", " (0 of 4 files)"),
        ("--partition day=2026-03-02", "a --partition filter", " (1 of 4 files)"),
        ("--since 2020-03-14", "files added since 2020-03-14 00:00:00 UTC", ""),
        ("--depth metadata", "metadata alone", ""),
        ("--depth sizes", "metadata and file sizes alone", ""),
        ("--no-column-metrics", "a check without column statistics", ""),
    ],
)
def test_each_limit_is_on_the_verdicts_line(lake, forge, tmp_path, flags, phrase, files):
    assert lake.check(ORDERS, *flags.split())["rests_on"] == [phrase]
    one = lake.text("check", ORDERS, *flags.split(), "--html", tmp_path / "page.html")
    assert line(one, "SOUND") == f"SOUND: no errors. This rests on {phrase}{files}."
    assert f"<b>Rests on</b> {phrase}{files}." in (tmp_path / "page.html").read_text()
    many = lake.text("check", "--all", *flags.split())
    assert line(many, "SOUND").endswith(f"no errors; rests on {phrase}{files}")
    assert f"1 sound. This rests on {phrase}{files}" in line(many, "Checked")


def test_a_whole_check_has_nothing_to_add(lake, forge):
    for depth in ("footers", "data"):
        assert lake.check(ORDERS, "--depth", depth, "--sample", "100")["rests_on"] == []
    assert line(lake.text("check", ORDERS), "SOUND") == "SOUND: no errors."
    assert line(lake.text("check", "--all"), "Checked") == "Checked 1 of 1 table, 1 sound."


def test_totals_count_the_tables_that_no_sample_reached(lake, forge):
    create_orders(lake, "db.other")
    totals = line(lake.text("check", "--all", "--sample", "0.000001"), "Checked")
    assert totals.endswith("(0 of 8 files); 2 tables had no file opened.")


def test_a_repair_of_one_file_says_so(lake, forge):
    run = lake.text("repair", ORDERS, "--yes", "--file", miscount(forge))
    assert line(run, "REPAIRED").endswith("This rests on a --file filter (1 of 4 files).")


def test_a_mistyped_prefix_does_not_pass_the_original_for_its_copy(lake, forge, tmp_path):
    original, copy = lake.table_folder(ORDERS), tmp_path / "copy"
    shutil.copytree(original, copy)
    right, wrong = (("--map-prefix", f"file://{original}{slip}={copy}") for slip in ("", "z"))
    assert line(caulk("check", copy, *right), "SOUND").endswith("redirected by --map-prefix.")
    assert caulk_json("check", copy, *right)["findings"] == []

    unmapped, mistyped = caulk_json("check", copy), caulk_json("check", copy, *wrong)

    assert mistyped.findings("location-elsewhere") == unmapped.findings("location-elsewhere") != []
    assert mistyped["warnings"] == unmapped["warnings"] != []
    assert caulk_json("repair", copy, *wrong, "--yes", "--detached").status == 2
