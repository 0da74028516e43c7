"""Tables in HDFS, under hdfs://lake. conftest.py makes these fixtures known."""

import getpass
import io
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import pyarrow as pa
import pytest
import requests
from fsspec.implementations.webhdfs import WebHDFS
from harness.spark import JARS
from integration import servers
from integration.proxy import HttpProxy
from integration.sites import Site
from pyarrow.fs import FSSpecHandler, PyFileSystem
from pyiceberg.io.pyarrow import PyArrowFileIO
from waiting import PATIENCE_SECONDS, free_port, wait_until

NODES = "hdfs.webhdfs.lake"
SUPERUSER = getpass.getuser()


def call(node, method, path, op, body=None, **parameters):
    url = f"{node}/webhdfs/v1{quote(path.removeprefix('hdfs://lake'))}"
    query = {"op": op, "user.name": SUPERUSER, **parameters}
    reply = requests.request(method, url, params=query, data=body, timeout=PATIENCE_SECONDS)
    if reply.status_code == 404:
        raise FileNotFoundError(path)
    assert reply.ok, reply.text
    return reply.content


class WholeFiles(FSSpecHandler):
    """Moves a file in one call, where fsspec would take five."""

    def __init__(self, node):
        super().__init__(WebHDFS("127.0.0.1", urlsplit(node).port, user=SUPERUSER))
        self.node = node

    def open_input_file(self, path):
        return pa.BufferReader(call(self.node, "GET", path, "OPEN"))

    open_input_stream = open_input_file

    def open_output_stream(self, path, metadata):
        node = self.node

        class Upload(io.BytesIO):
            def close(self):
                if not self.closed:
                    call(node, "PUT", path, "CREATE", self.getvalue(), overwrite="true")
                super().close()

        return pa.PythonFile(Upload(), "w")


class WebHdfsFileIO(PyArrowFileIO):
    """PyIceberg's own way to HDFS needs libhdfs. This asks the first node of caulk's setting."""

    def _initialize_fs(self, scheme, netloc=None):
        return PyFileSystem(WholeFiles(self.properties[NODES].split(",")[0]))


@dataclass
class Cluster:
    folder: Path
    urls: list  # The first is active, except while a test says otherwise.
    hadoop: dict  # The settings of Hadoop's client.

    def want(self, number):
        (self.folder / "next").write_text(str(number))
        (self.folder / "next").rename(self.folder / "wanted")

    def has_obeyed(self, _port=None):
        return not (self.folder / "wanted").exists()

    def activate(self, number):
        self.want(number)
        wait_until(self.has_obeyed)

    def put(self, path, op, **parameters):
        call(self.urls[0], "PUT", path, op, **parameters)


def query(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def is_commit(request):
    return query(request).get("destination", "").endswith(".metadata.json")


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
    hadoop = {
        "dfs.nameservices": "lake",
        "dfs.ha.namenodes.lake": "0,1",
        "dfs.client.failover.proxy.provider.lake": provider,
        "dfs.replication": "1",
    }
    for key in ("rpc-address.lake", "http-address.lake"):
        hadoop |= {f"dfs.namenode.{key}.{i}": f"127.0.0.1:{free_port()}" for i in (0, 1)}
    urls = [f"http://{hadoop[f'dfs.namenode.http-address.lake.{i}']}" for i in (0, 1)]
    cluster = Cluster(tmp_path_factory.mktemp("hdfs"), urls, hadoop)
    for name in ("hdfs", "datanode", "static"):  # The web pages, which its servers insist on.
        (cluster.folder / "pages/webapps" / name).mkdir(parents=True)
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx768m"]
    command += ["--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", f"pages:{JARS}/hdfs/*"]
    command += [servers.HERE / "hdfs/Hdfs.java", *(f"{k}={v}" for k, v in hadoop.items())]
    cluster.want(0)
    with servers.serving(command, None, cluster.folder, cluster.has_obeyed):
        yield cluster


@pytest.fixture
def on_hdfs(tmp_path, hdfs):
    """Makes a site at which caulk meets the standby first, and then the active node's proxy."""
    with HttpProxy(hdfs.urls[0]) as gate:

        def make(catalog):
            own = {"py-io-impl": f"{__name__}.WebHdfsFileIO", NODES: ",".join(hdfs.urls)}
            direct = {"warehouse": "hdfs://lake/tables", **own, **catalog}
            proxied = {NODES: f"{hdfs.urls[1]}, {gate.url}", "hdfs.max-retries": "1"}
            return Site(tmp_path, direct, proxied, gate=gate, is_commit=is_commit)

        yield make


@pytest.fixture
def hdfs_folder(on_hdfs):
    return on_hdfs({"type": "hadoop"})


@pytest.fixture
def sqlite_on_hdfs(on_hdfs, sqlite_uri):
    return on_hdfs({"uri": sqlite_uri})
