import pytest
from released.archive import Sample, empty_root


@pytest.fixture
def unpack():
    """A function that gives a fresh copy of the named sample."""
    with empty_root():
        yield Sample
