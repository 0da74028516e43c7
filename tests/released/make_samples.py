"""Wrote the archive, with caulk 0.1.0 as built from commit fdd1eb5:

    CAULK_PROGRAM=THAT_BUILD PYTHONPATH=tests .venv/bin/python tests/released/make_samples.py

The archive stands for what users have stored, so never write it again with a later program.
"""

import json
import shutil

from harness import Lake, bound, mishaps, set_stat
from harness.forge import POSITION_DELETES, local_path
from harness.puffin import put_vector
from harness.writer import ID, NOTE, SCORE, TABLE, Writer
from released.archive import ROOT, describe_entries, empty_root, pack, round_times

UNSAFE = "--unsafe-fixes"
EVERYTHING = ("--depth", "data", "--fix-warnings", "--backfill")


def wrong_statistics(lake, version):
    """Each edit of a size, a count, a bound and the split offsets."""
    table = Writer(lake, version)
    table.fill(4)
    forge = table.forge
    with forge.data_file(0) as file:
        file["file_size_in_bytes"] += 7
        set_stat(file, "upper_bounds", ID, bound(3))
    with forge.data_file(1) as file:
        file["record_count"] += 100
        set_stat(file, "lower_bounds", ID, bound(15))
    with forge.data_file(2) as file:
        set_stat(file, "value_counts", ID, 3)
        set_stat(file, "null_value_counts", NOTE, 0)
        set_stat(file, "nan_value_counts", SCORE, 0)
    with forge.data_file(3) as file:
        set_stat(file, "column_sizes", ID, 1)
        file["split_offsets"] = [50]


def wrong_places(lake):
    """Edits of a partition and of a referenced data file, and a duplicate to drop."""
    table = Writer(lake)
    first, second = table.fill(2)
    table.commit(table.data(range(20, 30), part=2) | {"partition": {"part": 5}})
    confined = {"referenced_data_file": second["file_path"]}
    table.commit(table.position_deletes(first, [3], bounds=False) | confined)
    table.commit(second)


def damaged_vectors(lake):
    """Edits of a vector's offset and size, and a whole new vector."""
    table = Writer(lake, 3)
    table.commit(*(table.vector(file, [3]) for file in table.fill(2)))
    with table.forge.data_file(0, POSITION_DELETES) as file:
        file["content_offset"] += 1
        file["content_size_in_bytes"] -= 2
    with table.forge.data_file(1, POSITION_DELETES) as file:
        put_vector(table.forge, file, [3], framed=False)


def wrong_total(lake):
    """The remedy `commit`."""
    table = Writer(lake)
    table.fill(3)
    with table.forge.summary() as summary:
        summary["total-records"] = "10"


def wrong_list_records(lake):
    """The remedy `relist`."""
    table = Writer(lake, 1)
    table.fill(3)
    with table.forge.manifest_list() as listed:
        listed.records[0]["manifest_length"] -= 9
        listed.records[1].update(added_files_count=0, added_rows_count=0)
        listed.records[2]["partitions"][0].update(lower_bound=bound(5), upper_bound=bound(5))


def manifest_without_suffix(lake):
    """The remedy `rewrite`."""
    table = Writer(lake)
    table.fill(2)
    with table.forge.manifest_list() as listed:
        path = local_path(listed.records[0]["manifest_path"])
        listed.records[0]["manifest_path"] = str(path.rename(path.with_suffix("")))


def overlapping_row_ids(lake):
    """The remedy `renumber`."""
    table = Writer(lake, 3)
    table.fill(2)
    with table.forge.manifest_list() as listed:
        listed.records[0]["first_row_id"] = 5


def lost_manifest(lake):
    """The remedy `drop`."""
    table = Writer(lake)
    table.fill(3)
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])


def lost_merged_manifest(lake):
    """The remedy `rebuild`."""
    table = Writer(lake, 3)
    table.commit(table.vector(table.fill(2)[0], [3]))
    table.commit(merge=True)
    table.forge.delete(table.forge.entries()[0]["manifest"])


def list_of_a_retry(lake):
    """The remedy `use-list`."""
    table = Writer(lake)
    table.fill(2)
    snapshot = table.forge.snapshot()
    path = local_path(snapshot["manifest-list"])
    attempts = (f"snap-{snapshot['snapshot-id']}-{attempt}-" for attempt in (1, 2))
    path.rename(path.with_name(path.name.replace(*attempts)))


def lost_list(lake):
    """The remedy `roll-back`."""
    table = Writer(lake, 1)
    table.fill(3)
    table.forge.delete(table.forge.manifests()[0]["manifest_path"])
    table.forge.delete(table.forge.snapshot()["manifest-list"])


def lost_metadata(lake):
    """The remedy `repoint`."""
    table = Writer(lake)
    table.fill(3)
    table.forge.delete(table.forge.metadata_location)


def lost_file(lake, version):
    """The file of ids 10 to 19 is moved to `backup`, beside the catalog."""
    table = Writer(lake, version)
    files = table.fill(3)
    if version > 1:
        table.commit(table.deletes(files[1], [3]))
    path = local_path(files[1]["file_path"])
    (lake.folder / "backup").mkdir()
    path.rename(lake.folder / "backup" / path.name)


def two_vectors(lake):
    table = Writer(lake, 3)
    first = table.fill(2)[0]
    for position in (3, 4):
        table.commit(table.vector(first, [position]))


def in_version(build, version):
    return lambda lake: build(lake, version=version)


# Each sample's damage, and the flags of its repair.
PLANS = {
    **{f"statistics-v{v}": (in_version(wrong_statistics, v), *EVERYTHING) for v in (1, 2, 3)},
    "places": (wrong_places,),
    "vectors": (damaged_vectors,),
    "merge-vectors": (two_vectors, UNSAFE),
    "drop-file": (in_version(lost_file, 2), UNSAFE, "--fix-warnings"),
    "commit": (wrong_total,),
    "relist": (wrong_list_records,),
    "rewrite": (manifest_without_suffix, "--fix-warnings"),
    "renumber": (overlapping_row_ids, UNSAFE),
    "drop": (lost_manifest, UNSAFE),
    "rebuild": (lost_merged_manifest,),
    "use-list": (list_of_a_retry,),
    "roll-back": (lost_list, UNSAFE),
    "roll-back-overwrite": (mishaps.overwrite_then_lost_list, UNSAFE),
    "repoint": (lost_metadata, UNSAFE),
    "retried-upsert": (mishaps.retried_upsert,),
    "cut-list": (mishaps.cut_list,),
    "neighbours-metadata": (mishaps.erased_by_a_neighbour, UNSAFE),
    "wrong-twin": (mishaps.twin_in_another_bucket,),
    "every-file-unreadable": (mishaps.every_file_unreadable, UNSAFE),
    "whole-manifests": (mishaps.manifests_listed_with_the_commits_sums, UNSAFE),
}
REPAIRS = {
    **{f"mended-v{v}": PLANS[f"statistics-v{v}"] for v in (1, 2, 3)},
    **{f"dropped-v{v}": (in_version(lost_file, v), UNSAFE, "--fix-warnings") for v in (1, 2, 3)},
    "relisted": PLANS["relist"],
    "renumbered": PLANS["renumber"],
    "rolled-back": PLANS["roll-back"],
}


def save_plan(lake, flags):
    """The notes also say what the release made of the plan, which is then taken back."""
    plan, copy = lake.folder / "plan", ROOT / "copy"
    saved = lake.run("repair", TABLE, "--save-plan", plan, *flags)
    assert saved["plan"]["fixes"] > 0, saved
    shutil.copytree(lake.folder, copy)
    applied = lake.run("apply", plan, "--yes", UNSAFE)
    assert applied["committed"], applied
    notes = {"report": saved.report, "entries": describe_entries(lake.forge(TABLE))}
    shutil.rmtree(lake.folder)
    copy.rename(lake.folder)
    return notes


def repair(lake, flags):
    repaired = lake.repair(TABLE, *flags)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    return {"report": repaired.report}


def main():
    with empty_root():
        for samples, run in ((PLANS, save_plan), (REPAIRS, repair)):
            for name, (build, *flags) in samples.items():
                lake = Lake(ROOT / name)
                build(lake)
                round_times(lake.folder)
                notes = run(lake, flags)
                (lake.folder / "notes.json").write_text(json.dumps(notes))
                print(name, *(group["name"] for group in notes["report"]["groups"]))
        pack()


if __name__ == "__main__":
    main()
