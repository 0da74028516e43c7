"""DuckDB, ClickHouse and Sail, in this process. None may download anything or report its use."""

import os
import uuid
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from pyiceberg.catalog import load_catalog


def _newest_metadata(table):
    """ClickHouse and Sail know no catalog: they commit by adding a file to the table's folder."""
    written = table.folder.glob("metadata/*.metadata.json")
    return max(written, key=lambda p: int(p.name.lstrip("v").replace(".", "-").split("-")[0]))


class DuckDB:
    def __init__(self, connection):
        self._connection = connection

    @classmethod
    @contextmanager
    def start(cls, folder):
        import duckdb

        config = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "extension_directory": str(folder),
            "threads": 1,
        }
        with duckdb.connect(config=config) as connection:
            for name in ("avro", "httpfs", "iceberg"):
                [path] = Path(str(files(f"duckdb_extension_{name}"))).rglob("*.duckdb_extension")
                connection.execute(f"LOAD '{path}'")
            yield cls(connection)

    def select(self, table, columns, where="true"):
        source = f"iceberg_scan('{table.forge.metadata_location}')"
        return self._connection.execute(f"SELECT {columns} FROM {source} WHERE {where}").fetchall()

    def scan(self, location, where):
        """Every column. `where` is None, or a column and its value."""
        self._connection.execute("SET enable_external_file_cache = false")
        column, value = where or ("1", 1)
        condition = f"{column} IS NULL" if value is None else f"{column} = {value!r}"
        query = f"SELECT * FROM iceberg_scan('{location}') WHERE {condition}"
        return self._connection.execute(query).fetchall()

    def append_through(self, rest_url, table, values):
        """DuckDB writes only through a REST catalog, which borrows the table."""
        catalog, namespace = load_catalog("rest", uri=rest_url), f"n{uuid.uuid4().hex}"
        catalog.create_namespace(namespace)
        name = f"{namespace}.t"
        catalog.register_table(name, table.forge.metadata_location)
        options = f"TYPE iceberg, ENDPOINT '{rest_url}', AUTHORIZATION_TYPE 'none'"
        self._connection.execute(f"ATTACH '' AS rest ({options}, ACCESS_DELEGATION_MODE 'none')")
        try:
            self._connection.execute(f"INSERT INTO rest.{name} VALUES {values}")
        finally:
            self._connection.execute("DETACH rest")
        table.lake.point(table.name, catalog.load_table(name).metadata_location)
        catalog.drop_table(name)


class ClickHouse:
    """It reads only below the working directory."""

    def __init__(self, session):
        self._session = session

    @classmethod
    @contextmanager
    def start(cls, folder):
        from chdb.session import Session

        with closing(Session(str(folder))) as session:
            session.query("SET allow_experimental_insert_into_iceberg = 1, max_threads = 1")
            session.query("SET use_iceberg_metadata_files_cache = 0")
            yield cls(session)

    def select(self, table, columns, where="true"):
        query = f"SELECT {columns} FROM icebergLocal('{table.folder}/') WHERE {where}"
        lines = self._session.query(query, "CSV").data().splitlines()
        return [tuple(map(int, line.split(","))) for line in lines]

    def append(self, table, values):
        name = f"t{uuid.uuid4().hex}"
        self._session.query(f"CREATE TABLE {name} ENGINE = IcebergLocal('{table.folder}/')")
        self._session.query(f"INSERT INTO {name} VALUES {values}")
        table.lake.point(table.name, _newest_metadata(table))


class Sail:
    def __init__(self, session):
        self._session = session

    @classmethod
    @contextmanager
    def start(cls, folder):
        for signal in ("TRACES", "METRICS", "LOGS"):
            os.environ[f"SAIL_TELEMETRY__EXPORT_{signal}"] = "false"
        from pysail.spark import SparkConnectServer
        from pyspark.sql.connect.session import SparkSession

        server = SparkConnectServer("127.0.0.1", 0)
        server.start(background=True)
        try:
            session = SparkSession(f"sc://127.0.0.1:{server.listening_address[1]}")
            yield cls(session)
            session.stop()
        finally:
            server.stop()

    def select(self, table, columns, where="true"):
        rows = self._session.read.format("iceberg").load(f"file://{table.folder}")
        return [tuple(row) for row in rows.where(where).selectExpr(columns).collect()]

    def append(self, table, values):
        columns = "bigint(col1) id, bigint(col2) part, col3 note, double(col4) score"
        rows = self._session.sql(f"SELECT {columns} FROM VALUES {values}")
        rows.write.format("iceberg").mode("append").save(f"file://{table.folder}")
        table.lake.point(table.name, _newest_metadata(table))
