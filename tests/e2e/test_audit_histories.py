"""Random commits, faults, repairs and mishaps of the state. After each, an audit must find just
what a fresh check does. CAULK_HISTORIES says how many there are."""

import os
import random
import shutil

import pytest
from harness.audits import plain
from harness.forge import bound, local_path, set_stat
from harness.writer import ID, NOTE, TABLE, Writer

STEPS = 25


class History:
    def __init__(self, lake, audit, seed):
        self.lake, self.audit, self.random = lake, audit, random.Random(seed)
        self.lost = {}
        self.recreate()

    def any_file(self):
        return self.random.choice(self.table.forge.files())

    def any_entry(self):
        forge = self.table.forge
        return forge.data_file(self.random.randrange(len(forge.files())))

    def put_aside(self, location):
        path = local_path(location)
        self.lost.setdefault(path, path.read_bytes())
        return path

    def new_file(self, **more):
        first = self.random.randrange(1000)
        ids = range(first, first + self.random.randint(3, 9))
        return self.table.data(ids, **{"part": self.random.randrange(3), **more})

    def append(self):
        self.table.commit(*(self.new_file() for _ in range(self.random.randint(1, 3))))

    def delete_rows(self):
        self.table.commit(self.table.deletes(self.any_file(), [0, self.random.choice([1, 50])]))

    def delete_by_equality(self):
        self.table.commit(self.table.equality_deletes([1, 2], self.random.randrange(3)))

    def compact(self):
        self.table.commit(self.new_file(), remove=[self.any_file()])

    def merge(self):
        self.table.commit(merge=True)

    def roll_back(self):
        with self.table.forge.table_metadata() as metadata:
            older = self.random.choice(metadata["snapshots"])["snapshot-id"]
            metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"] = older
            now = metadata["last-updated-ms"]
            metadata["snapshot-log"].append({"snapshot-id": older, "timestamp-ms": now})

    def change_the_schema(self):
        with self.table.forge.table_metadata() as metadata:
            note = metadata["schemas"][0]["fields"][NOTE - 1]
            note |= self.random.choice([{"required": not note["required"]}, {"name": "remark"}])

    def recreate(self):
        shutil.rmtree(self.lake.warehouse / "db", ignore_errors=True)
        self.lost.clear()
        self.table = Writer(self.lake, self.random.choice([2, 3]))
        self.table.fill(3)

    def miscount(self):
        with self.any_entry() as file:
            file["record_count"] += 1

    def narrow_a_bound(self):
        with self.any_entry() as file:
            set_stat(file, "upper_bounds", ID, bound(-1))

    def misplace(self):
        self.table.commit(self.new_file() | {"partition": {"part": 7}})

    def commit_twice(self):
        self.table.commit(self.any_file())

    def overwrite(self):
        file = self.any_file()
        self.new_file(path=self.put_aside(file["file_path"]), part=file["partition"]["part"])

    def garble(self):
        path = self.put_aside(
            self.random.choice(self.table.forge.entries())["data_file"]["file_path"]
        )
        path.write_bytes(bytes(path.stat().st_size))

    def lose_a_file(self):
        self.put_aside(
            self.random.choice(self.table.forge.entries())["data_file"]["file_path"]
        ).unlink()

    def lose_a_manifest(self):
        self.put_aside(self.random.choice(self.table.forge.manifests())["manifest_path"]).unlink()

    def cut_a_manifest(self):
        path = self.put_aside(self.random.choice(self.table.forge.manifests())["manifest_path"])
        path.write_bytes(path.read_bytes()[:-30])

    def lose_the_list(self):
        self.put_aside(self.table.forge.snapshot()["manifest-list"]).unlink()

    def bring_back(self):
        while self.lost:
            path, content = self.lost.popitem()
            path.write_bytes(content)

    def repair(self):
        self.lake.repair(TABLE, "--unsafe-fixes")

    def run_out_of_budget(self):
        self.audit("--refresh", "1ms", "--max-requests", str(self.random.randint(3, 16)))

    def audit_only_the_latest(self):
        self.audit("--since", "100ms")

    def spoil_the_state(self):
        file = self.random.choice(sorted(p for p in self.audit.state.rglob("*") if p.is_file()))
        file.write_bytes(file.read_bytes()[: self.random.randrange(40)])

    def step(self):
        """Its name. The harness cannot do most things to a table that has lost metadata."""
        names = [n for n, member in vars(History).items() if callable(member)]
        names = names[names.index("append") : names.index("step")]
        name = self.random.choice([*names, "append", "merge", "bring_back"])
        try:
            getattr(self, name)()
        except (OSError, EOFError, IndexError, ValueError, KeyError):
            self.bring_back()
            return f"{name}, which failed, and bring_back"
        return name


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAULK_HISTORIES", "12"))))
def test_an_audit_finds_what_a_check_finds(lake, audit, seed):
    history = History(lake, audit, seed)
    depth = ["--depth", "data" if seed % 4 == 3 else "footers"]
    steps, opened, checked = [], 0, 0
    for _ in range(STEPS):
        audited, fresh = audit(*depth)[TABLE], lake.check(TABLE, *depth)
        assert plain(audited["findings"]) == plain(fresh["findings"]), steps
        for field in ("verdict", "exit_status", "not_checked", "writers"):
            assert audited[field] == fresh[field], steps
        opened += audited["counts"].pop("files_opened")
        checked += fresh["counts"].pop("files_opened")
        assert audited["counts"] == fresh["counts"], steps
        steps.append(history.step())
    assert sum("failed" in step for step in steps) < STEPS / 2
    assert opened < 0.7 * checked, "the cache was not used"
