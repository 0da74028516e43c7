"""Steps in between caulk's read of a SQLite catalog and its swap."""

import sqlite3
from contextlib import closing, contextmanager

from harness.forge import Forge, local_path


@contextmanager
def at_the_swap(lake, condition, action):
    """SQLite runs `action` in place of each move of a pointer for which `condition` holds."""
    lake.sql(
        f"CREATE TRIGGER race BEFORE UPDATE ON iceberg_tables WHEN {condition} BEGIN {action}; END"
    )
    try:
        yield
    finally:
        with closing(sqlite3.connect(lake.database)) as connection:
            connection.execute("DROP TRIGGER race")


@contextmanager
def landing_late(lake, table, base, head):
    """The table is at the metadata file `base` until caulk first tries a swap, then at `head`.
    The commits between become one, or the catalog would be behind."""
    with Forge(head).table_metadata() as metadata:
        log = metadata["metadata-log"]
        while len(log) > 1 and any(entry["metadata-file"] == base for entry in log[:-1]):
            local_path(log.pop()["metadata-file"]).unlink()
    lake.point(table, base)
    with at_the_swap(
        lake,
        f"OLD.metadata_location = '{base}' AND NEW.metadata_location != '{head}'",
        f"UPDATE iceberg_tables SET metadata_location = '{head}' "
        f"WHERE metadata_location = '{base}'; SELECT RAISE(IGNORE)",
    ):
        yield
