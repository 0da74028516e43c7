"""What was lost may be restored while a repair runs."""

import json
from pathlib import Path

import pytest
from harness.process import act_at
from harness.races import landing_late
from harness.writer import TABLE, Writer


@pytest.mark.parametrize("lost", ["file", "manifest"])
def test_what_returns_between_two_attempts_is_not_dropped(lake, lost):
    table = Writer(lake)
    table.fill(3)
    forge, base = table.forge, table.forge.metadata_location
    entry = forge.entries()[2]
    path = entry["manifest"] if lost == "manifest" else entry["data_file"]["file_path"]
    content = forge.read(path)
    table.commit(table.data([50]))
    rival = Path(table.forge.metadata_location)
    head = str(rival.rename(rival.with_name("late.metadata.json")))  # A check does not list it.
    forge.delete(path)

    # caulk opens the rival's metadata file only after it has lost the first attempt.
    with landing_late(lake, TABLE, base, head):
        arguments = ("repair", TABLE, "--yes", "--unsafe-fixes", "--output", "json", *lake.flags)
        run = act_at(head, lambda _: forge.write(path, content), *arguments)

    assert (run.returncode, json.loads(run.stdout)["committed"]) == (4, False), run.stdout
    assert lake.metadata_location(TABLE) == head
    assert table.ids() == [*range(30), 50]
