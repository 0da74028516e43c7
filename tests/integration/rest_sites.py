"""REST servers that are not Iceberg's own. conftest.py makes these fixtures known."""

import socket
import subprocess
from contextlib import ExitStack
from urllib.error import URLError
from urllib.request import urlopen

import pytest
from harness.spark import JARS
from integration import servers
from integration.proxy import HttpProxy
from integration.servers import KEY_ID, REGION, SECRET_KEY
from integration.sites import Site
from waiting import PATIENCE_SECONDS, free_port, is_listening

PYARROW = {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}
NO_KEYS = {"s3.access-key-id": None, "s3.secret-access-key": None}


def is_table_commit(request):
    return request.method == "POST" and request.path.split("/")[-2] == "tables"


@pytest.fixture(scope="session")
def nessie_url(tmp_path_factory, minio_url):
    port, s3 = free_port(), "nessie.catalog.service.s3.default-options"
    settings = {
        "quarkus.http.host": "127.0.0.1",
        "quarkus.http.port": port,
        "quarkus.management.host": "127.0.0.1",
        "quarkus.management.port": 0,
        "quarkus.otel.sdk.disabled": "true",
        "nessie.version.store.type": "IN_MEMORY",
        "nessie.catalog.default-warehouse": "lake",
        "nessie.catalog.warehouses.lake.location": "s3://lake/nessie",
        f"{s3}.endpoint": minio_url,
        f"{s3}.region": REGION,
        f"{s3}.path-style-access": "true",
        f"{s3}.access-key": "urn:nessie-secret:quarkus:keys",
        "keys.name": KEY_ID,
        "keys.secret": SECRET_KEY,
    }

    def is_ready(port):
        try:
            with urlopen(f"http://127.0.0.1:{port}/iceberg/v1/config", timeout=PATIENCE_SECONDS):
                return True
        except URLError:
            return False

    (jar,) = (JARS / "nessie").glob("*.jar")
    command = [servers.INSTALLED / "java21/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    command += ["-Xmx768m", *(f"-D{key}={value}" for key, value in settings.items()), "-jar", jar]
    with servers.serving(command, port, tmp_path_factory.mktemp("nessie"), is_ready) as url:
        yield url


@pytest.fixture
def nessie(tmp_path, nessie_url, minio_url):
    """caulk has no keys, so Nessie signs each of its requests to MinIO."""
    direct = {"uri": f"{nessie_url}/iceberg", **servers.s3_properties(minio_url), **PYARROW}
    with HttpProxy(nessie_url) as gate:
        proxied = {"uri": f"{gate.url}/iceberg", "rest.client.max-retries": "2", **NO_KEYS}
        site = Site(tmp_path, direct, proxied, gate=gate, is_commit=is_table_commit)
        site.keeps_history, site.keeps_metadata = False, True
        yield site


def distinct_free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@pytest.fixture(scope="session")
def seaweedfs_urls(tmp_path_factory):
    """Its catalog and its S3, with the table bucket `lake`."""
    weed, folder = servers.INSTALLED / "seaweedfs/bin/weed", tmp_path_factory.mktemp("seaweedfs")
    names = [f"{part}.port" for part in ("master", "volume", "filer", "s3")]
    names += [*(f"{name}.grpc" for name in names), "s3.port.iceberg"]
    ports = dict(zip(names, distinct_free_ports(len(names)), strict=True))
    command = [weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
    command += ["-master.peers=none", *(f"-{name}={port}" for name, port in ports.items())]
    keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}

    def is_ready(port):
        return is_listening(port) and is_listening(ports["s3.port"])

    port = ports["s3.port.iceberg"]
    with servers.serving(command, port, folder, is_ready, stop_seconds=0, **keys) as url:
        master = f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        subprocess.run(
            [weed, "shell", master],
            input=b"s3tables.bucket -create -name lake -account 000000000000\n",
            env={"HOME": str(folder)},
            check=True,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        yield url, f"http://127.0.0.1:{ports['s3.port']}"


@pytest.fixture
def seaweedfs(tmp_path, seaweedfs_urls):
    url, s3_url = seaweedfs_urls
    direct = {
        "uri": url,
        "warehouse": "s3://lake/",
        "prefix": "lake",
        "rest.sigv4-enabled": "true",
        "rest.signing-name": "s3",
        "rest.signing-region": REGION,
        "client.region": REGION,
        "client.access-key-id": KEY_ID,
        "client.secret-access-key": SECRET_KEY,
        "s3.endpoint": s3_url,
        **PYARROW,
    }
    with HttpProxy(url) as gate, HttpProxy(s3_url) as store:
        proxied = {"uri": gate.url, "rest.client.max-retries": "2", "s3.endpoint": store.url}
        site = Site(tmp_path, direct, proxied, gate=gate, is_commit=is_table_commit, store=store)
        site.keeps_metadata = True
        yield site
