"""What befalls a table's place in its catalog. Each works on the table of orders.py."""

import json
import uuid
from pathlib import PurePosixPath

from harness.forge import local_path
from harness.orders import order_rows

PRUNING = {
    "write.metadata.delete-after-commit.enabled": "true",
    "write.metadata.previous-versions-max": "2",
}


def append(lake, name, first, commits=1):
    """One row a commit. Returns the new metadata file."""
    table = lake.load(name)
    for i in range(first, first + commits):
        table.append(order_rows(i, i + 1))
    return table.metadata_location


def restore_catalog(lake, name, commits):
    """Appends ids from 100 on, and sets the catalog back. Returns the old file and the newest."""
    old = lake.metadata_location(name)
    newest = append(lake, name, 100, commits)
    lake.point(name, old)
    return old, newest


def fork(lake, name, theirs, ours):
    """The catalog's side has ids from 200 on. Returns the other side's file, and the catalog's."""
    _, their_head = restore_catalog(lake, name, theirs)
    return their_head, append(lake, name, 200, ours)


def metadata_files(lake, name):
    return sorted((lake.table_folder(name) / "metadata").glob("*.metadata.json"))


def lengthen(lake, name, commits):
    """Commits that change nothing, with a log of 100 as Java keeps. Returns their files."""
    location = lake.metadata_location(name)
    metadata = json.loads(local_path(location).read_text())
    folder, files = location.rpartition("/")[0], []
    for _ in range(commits):
        logged = {"metadata-file": location, "timestamp-ms": metadata["last-updated-ms"]}
        metadata["metadata-log"] = [*metadata["metadata-log"], logged][-100:]
        version = int(PurePosixPath(location).name[:5]) + 1
        location = f"{folder}/{version:05}-{uuid.uuid4()}.metadata.json"
        local_path(location).write_text(json.dumps(metadata))
        files.append(location)
    lake.point(name, location)
    return files
