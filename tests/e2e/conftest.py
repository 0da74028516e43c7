import pytest
from harness.audits import Auditor
from harness.orders import create_orders


@pytest.fixture
def forge(lake):
    """Creates `db.orders` in the lake, and gives its forge."""
    return create_orders(lake)


@pytest.fixture
def audit(lake, tmp_path):
    return Auditor(lake, tmp_path / "state")
