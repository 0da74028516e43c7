"""SQL catalogs in MariaDB and MySQL. conftest.py makes these fixtures known."""

import getpass
import subprocess
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql
import pytest
from integration import servers
from integration.proxy import MysqlProxy
from integration.sites import Site
from sqlalchemy import URL
from waiting import free_port

PASSWORD = "p@ss/w:rd"


@dataclass
class Server:
    port: int
    folder: Path

    def execute(self, *statements):
        """Runs them as the superuser."""
        socket = str(self.folder / "socket")
        with closing(pymysql.connect(unix_socket=socket, user="root", autocommit=True)) as session:
            for statement in statements:
                session.cursor().execute(statement)

    def is_up(self, _port):
        try:
            self.execute()
        except pymysql.OperationalError:
            return False
        return True


@contextmanager
def serving(folder, initialize, program, *flags):
    """It offers TLS, with `certificate.pem` for 127.0.0.1, and commits nothing unless told to."""
    server = Server(free_port(), folder)

    def run(*command):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    run(*request.split(), "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1")
    common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    common += ["--skip-name-resolve", *flags]
    run(initialize[0], *common, *initialize[1:])
    command = [program, *common, "--bind-address=127.0.0.1", f"--port={server.port}"]
    command += [f"--socket={folder}/socket", "--autocommit=0"]
    command += [f"--ssl-cert={folder}/certificate.pem", f"--ssl-key={folder}/key.pem"]
    with servers.serving(command, server.port, folder, server.is_up):
        server.execute(f"CREATE USER admin IDENTIFIED BY '{PASSWORD}'", "GRANT ALL ON *.* TO admin")
        yield server


@pytest.fixture(scope="session")
def mariadb_server(tmp_path_factory):
    initialize = [
        "mariadb-install-db",
        "--auth-root-authentication-method=normal",
        "--skip-test-db",
    ]
    flags = ["--debug-no-sync", "--innodb-log-file-size=4M"]
    folder = tmp_path_factory.mktemp("mariadb")
    with serving(folder, initialize, "/usr/sbin/mariadbd", *flags) as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server(tmp_path_factory):
    program = servers.INSTALLED / "mysql/bin/mysqld"
    flags = ["--mysqlx=OFF", "--skip-log-bin", "--innodb-flush-method=nosync"]
    folder = tmp_path_factory.mktemp("mysql")
    with serving(folder, [program, "--initialize-insecure"], program, *flags) as server:
        yield server


@contextmanager
def site_in(server, folder):
    database = f"d{uuid.uuid4().hex}"
    server.execute(f"CREATE DATABASE {database} CHARACTER SET utf8mb4")
    url = URL.create("mysql+pymysql", "admin", PASSWORD, "127.0.0.1", server.port, database)
    with MysqlProxy(server.port) as gate:
        proxied = url.set(port=gate.port, query={"ssl_disabled": "true"})
        site = Site(
            folder,
            {"type": "sql", "uri": url.render_as_string(False), "warehouse": f"file://{folder}/t"},
            {"type": None, "uri": proxied.render_as_string(False)},
            gate=gate,
            is_commit=lambda statement: b"UPDATE" in statement,
        )
        site.server, site.url = server, url
        yield site
        site.catalog.close()


@pytest.fixture
def mariadb(tmp_path, mariadb_server):
    with site_in(mariadb_server, tmp_path) as site:
        yield site


@pytest.fixture
def mysql(tmp_path, mysql_server):
    with site_in(mysql_server, tmp_path) as site:
        yield site
