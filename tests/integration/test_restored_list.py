"""A lost manifest list that caulk has proven is put back, but never over one that has returned."""

import pytest
from harness.orders import ALL_IDS
from harness.verdicts import assert_commits


@pytest.fixture
def site(sqlite_on_s3):
    return sqlite_on_s3


def lose_list(site):
    """The list of a retry survives. Returns the forge, and the lost list's location and bytes."""
    forge = site.create_orders()
    snapshot = forge.snapshot()
    location, content = snapshot["manifest-list"], forge.read(snapshot["manifest-list"])
    attempts = (f"snap-{snapshot['snapshot-id']}-{attempt}-" for attempt in (0, 1))
    forge.write(location.replace(*attempts), content)
    forge.delete(location)
    return forge, location, content


def test_is_put_back(site):
    forge, _, _ = lose_list(site)
    assert_commits(site.repair(site.table))
    assert site.column(site.table, snapshot_id=forge.snapshot()["snapshot-id"]) == ALL_IDS


def test_one_that_returns_at_the_last_instant_is_left_alone(site):
    forge, location, content = lose_list(site)
    writes = []

    def restore_first(request, forward):
        if request.method == "PUT" and request.path.endswith(location.rsplit("/", 1)[1]):
            writes.append(request)
            forge.write(location, content)
        return forward(request)

    site.store.rule = restore_first
    repaired = site.repair(site.table)

    assert writes and repaired.status in (0, 4), repaired
    assert forge.read(location) == content
    assert site.column(site.table) == ALL_IDS
