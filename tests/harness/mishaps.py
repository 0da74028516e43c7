"""Histories in which the obvious repair does harm. Each builds `db.t`, most with a Writer."""

import pyarrow as pa

from harness.forge import local_path
from harness.writer import TABLE, Writer

UPSERTED_ROWS = [(0, "old"), (1, "old"), (2, "new"), (3, "new"), (4, "new")]


def retried_upsert(lake, landings=2, **options):
    """Readers see UPSERTED_ROWS, since each landing's delete hides the landing before."""
    table = Writer(lake, **options)
    table.commit(table.data(range(4), note="old"))
    upsert = table.data([2, 3, 4], note="new"), table.equality_deletes([2, 3, 4])
    for _ in range(landings):
        table.commit(*upsert)
    return table


def overwrite_then_lost_list(lake, version=2):
    """The newest whole snapshot is the second, of ids 0 to 19. The third marks its files DELETED
    and has lost the manifest that it added; the fourth has lost its list."""
    table = Writer(lake, version)
    files = table.fill(2)
    table.commit(table.data(range(20, 30)), remove=files)
    added = table.forge.entries()[0]["manifest"]
    table.commit(table.data(range(30, 40)))
    table.forge.delete(added)
    table.forge.delete(table.forge.snapshot()["manifest-list"])
    return table


def cut_list(lake, manifests_left=1, version=2):
    """Of ids 0 to 29 in three manifests, readers see only the newest."""
    table = Writer(lake, version)
    table.fill(3)
    table.cut(table.forge.snapshot()["manifest-list"], manifests_left)
    return table


def cut_manifest(lake, version=2):
    """Ids 0 to 9 are whole. Of a manifest of three more files, that of ids 10 to 19 is left."""
    table = Writer(lake, version)
    table.fill(1)
    table.commit(*(table.data(range(i, i + 10), part=i) for i in (10, 20, 30)))
    table.cut(table.forge.manifests()[0]["manifest_path"], 1)
    return table


def manifests_listed_with_the_commits_sums(lake, version=2):
    """Ids 0 to 29 are all there. The last commit wrote two manifests of one file, and listed each
    with the length and the counts of both."""
    table = Writer(lake, version)
    table.fill(3)
    with table.forge.table_metadata() as metadata:
        first, second, third = metadata["snapshots"]
        for key in ("added-data-files", "added-records", "added-files-size"):
            third["summary"][key] = str(int(third["summary"][key]) + int(second["summary"][key]))
        third["parent-snapshot-id"] = first["snapshot-id"]
        del metadata["snapshots"][1], metadata["snapshot-log"][1]
    forge = table.forge
    with forge.manifest(forge.manifests()[1]["manifest_path"]) as manifest:
        manifest.records[0]["snapshot_id"] = third["snapshot-id"]
    with forge.manifest_list() as listed:
        newest, other = listed.records[:2]
        for key in newest.keys() & {"added_snapshot_id", "sequence_number", "min_sequence_number"}:
            other[key] = newest[key]
        for key in ("manifest_length", "added_files_count", "added_rows_count"):
            newest[key] = other[key] = newest[key] + other[key]
    return table


def neighbour(table, commits):
    """Another table in the same folder, with ids from 100."""
    other = Writer(table.lake, name="db.neighbour", folder=table.folder)
    for i in range(commits):
        other.commit(other.data([100 + i]))
    return other


def erased_by_a_neighbour(lake, neighbours_commits=1):
    """The orphan cleanup of another table in its folder has taken every file of this one."""
    table = Writer(lake)
    table.fill(2)
    own = list(table.folder.glob("*/*"))
    neighbour(table, neighbours_commits)
    for path in own:
        path.unlink()
    return table


def twin_in_another_partition(lake, wrong_first=True, version=2):
    """Ids 0 to 9 belong to partition 7, and their file is live in partition 8 too."""
    table = Writer(lake, version)
    right = table.data(range(10), part=7)
    wrong = right | {"partition": {"part": 8}}
    for file in (wrong, right) if wrong_first else (right, wrong):
        table.commit(file)
    return table


def twin_in_another_bucket(lake):
    """Ids 0 to 9 in two buckets. The first one's file is also live, and older, in the second."""
    table = lake.create(TABLE, pa.table({"id": range(10)}), partition_by=[("id", "bucket[2]")])
    again = next(task.file for task in table.scan().plan_files() if task.file.partition[0] == 0)
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(again)
    with lake.forge(TABLE).data_file(0) as file:
        file["partition"] = dict.fromkeys(file["partition"], 1)


def spoil(file):
    """file-unreadable"""
    local_path(file["file_path"]).write_bytes(b"?" * file["file_size_in_bytes"])


def every_file_unreadable(lake):
    table = Writer(lake)
    for file in table.fill(4):
        spoil(file)
    return table
