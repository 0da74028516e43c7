"""A release saved these plans, and each would harm its table."""

import pytest
from harness.verdicts import assert_writes_nothing
from harness.writer import TABLE

HARMFUL = (
    "retried-upsert",
    "cut-list",
    "neighbours-metadata",
    "wrong-twin",
    "every-file-unreadable",
    "whole-manifests",
)


@pytest.mark.parametrize("name", HARMFUL)
def test_is_refused_with_a_reason(unpack, name):
    sample = unpack(name)
    refused = assert_writes_nothing(sample, 4, "apply", sample.folder / "plan", "--unsafe-fixes")
    assert refused["error"]["message"]
    # Only the plan names the table, so it was not refused as one that cannot be read.
    assert refused["table"] == TABLE, refused
