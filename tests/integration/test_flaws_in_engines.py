"""An error is a fault by which some engine fails or answers wrongly, until it is repaired."""

import pytest
from harness.flaws import FLAWS
from harness.verdicts import assert_commits
from harness.writer import TABLE
from integration.readers import Failure

FILTERS = (None, ("id", 4), ("part", 1), ("part", None), ("note", None))
ERRORS = [name for name, flaw in FLAWS.items() if flaw.severity == "error"]
# Sail and ClickHouse read manifests' headers: see test_other_engines.py.
ERRORS.remove("header_spec_is_an_object")


def answers(readers, lake):
    location = lake.metadata_location(TABLE)
    given = {(name, w): readers[name].ask(location, w) for name in readers for w in FILTERS}
    return given | {("Java", "use"): readers["Java"].ask(location, task="use")}


@pytest.mark.parametrize("name", ERRORS)
def test_an_engine_suffers(name, lake, readers):
    flaw = FLAWS[name]
    table = flaw.healthy(lake)
    # PyIceberg reads no equality deletes.
    right = {k: v for k, v in answers(readers, lake).items() if not isinstance(v, Failure)}
    assert {engine for engine, _ in right} >= {"Java", "DuckDB"} and ("Java", "use") in right

    flaw.damage(table)
    assert not right.items() <= answers(readers, lake).items()
    if flaw.fix == "safe":
        if assert_commits(lake.repair(TABLE))["new_snapshot_id"]:
            del right["Java", "use"]  # It travels to the old snapshot, which stays as it was.
        after = answers(readers, lake)
        assert {key: after[key] for key in right} == right
