"""Has Iceberg's Java library read and maintain a table of any Lake."""

from contextlib import contextmanager, suppress

from py4j.protocol import Py4JJavaError

from harness.forge import local_path
from harness.recipes import java_table

GUEST = "db.guest"


class Java:
    def __init__(self, spark_lake):
        self._host = spark_lake

    @contextmanager
    def _borrow(self, lake, name):
        """Lends the table to Spark's catalog, and takes back what Java commits."""
        location = lake.metadata_location(name)
        self._host.point(GUEST, location)
        try:
            yield
        finally:
            if self._host.metadata_location(GUEST) != location:
                lake.point(name, self._host.metadata_location(GUEST))
            self._host.point(GUEST, None)

    def rows(self, lake, name, columns):
        with self._borrow(lake, name):
            return sorted(self._host.query(f"SELECT {columns} FROM lake.{GUEST}"), key=repr)

    def ids(self, lake, name):
        return sorted(row[0] for row in self.rows(lake, name, "id"))

    def rewrite_manifests(self, lake, name):
        with self._borrow(lake, name):
            self._host.query(f"CALL lake.system.rewrite_manifests('{GUEST}')")

    def expire(self, lake, name, clean_files=True):
        """Expires every snapshot that no ref names."""
        with self._borrow(lake, name):
            expiry = java_table(self._host, GUEST).expireSnapshots().expireOlderThan(2**62)
            expiry.cleanExpiredFiles(clean_files).commit()

    def files_erased_by_expiry(self, lake, name):
        """The live files that are gone once the tags have lapsed and Java has cleaned up. It may
        give up at a lost list or manifest, having expired the snapshots."""
        forge = lake.forge(name)
        live = [e["data_file"]["file_path"] for e in forge.entries()]
        live += [listed["manifest_path"] for listed in forge.manifests()]
        with forge.table_metadata() as metadata:
            metadata["refs"] = {"main": metadata["refs"]["main"]}
        with suppress(Py4JJavaError):
            self.expire(lake, name)
        assert len(lake.forge(name).metadata["snapshots"]) == 1
        return [path for path in live if not local_path(path).exists()]
