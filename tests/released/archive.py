"""The archive of tables and plans that a released caulk wrote.

Metadata and plans hold absolute paths, so a sample is always unpacked where it was written. A lock
keeps two runs out of that folder.
"""

import fcntl
import json
import os
import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path

from harness import Lake
from waiting import wait_until

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
AUDIT_ARCHIVE = Path(__file__).with_name("audit-state-1.tar.xz")
ROOT = Path("/tmp/caulk-released")


def _try_lock(descriptor):
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def empty_root():
    lock = os.open(ROOT.with_suffix(".lock"), os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        wait_until(lambda: _try_lock(lock))
        shutil.rmtree(ROOT, ignore_errors=True)
        ROOT.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(ROOT)
    finally:
        os.close(lock)


def round_times(folder):
    """A plan records its files' modification times, and the archive keeps whole seconds."""
    for path in folder.rglob("*"):
        seconds = int(path.stat().st_mtime)
        os.utime(path, (seconds, seconds))


def pack(path=ARCHIVE):
    def anonymous(member):
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(path, "w:xz", format=tarfile.GNU_FORMAT) as archive:
        for folder in sorted(ROOT.iterdir()):
            archive.add(folder, folder.name, filter=anonymous)


def describe_entries(forge, snapshot_id=None):
    """The live entries as JSON holds them, but for the names that each run draws anew."""
    found = []
    for entry in forge.entries(snapshot_id=snapshot_id):
        file = {k: v for k, v in entry["data_file"].items() if v not in (None, [])}
        file.pop("block_size_in_bytes", None)
        if file["file_format"] == "PUFFIN":
            del file["file_path"], file["file_size_in_bytes"]
        for name, value in file.items():
            if isinstance(value, list) and isinstance(value[0], dict):
                file[name] = {str(pair["key"]): pair["value"] for pair in value}
        kept = ("snapshot_id", "sequence_number", "file_sequence_number")
        found.append(file | {key: entry[key] for key in kept})
    texts = sorted(json.dumps(entry, sort_keys=True, default=bytes.hex) for entry in found)
    return [json.loads(text) for text in texts]


class Sample(Lake):
    """A lake with the table `db.t`. `notes` holds what the release reported and wrote."""

    def __init__(self, name, source=ARCHIVE):
        with tarfile.open(source) as archive:
            for member in archive:
                if member.isfile() and member.name.startswith(f"{name}/"):
                    path = ROOT / member.name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.extractfile(member).read())
                    os.utime(path, (member.mtime, member.mtime))
        super().__init__(ROOT / name)
        self.notes = json.loads((self.folder / "notes.json").read_text())

    def apply(self, *flags):
        return self.run("apply", self.folder / "plan", "--yes", *flags)
