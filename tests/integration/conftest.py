"""Each server starts once, when a test first needs it. Each kind of site is a fixture."""

import uuid
from contextlib import closing
from urllib.parse import quote

import psycopg2
import pytest
from azure.storage.blob import BlobServiceClient

pytest.register_assert_rewrite("integration.sites")

from integration import servers  # noqa: E402
from integration.hdfs_sites import hdfs, hdfs_folder, on_hdfs, sqlite_on_hdfs  # noqa: E402, F401
from integration.hive_sites import (  # noqa: E402, F401
    hive2,
    hive2_alter,
    hive2_server,
    hive4,
    hive4_server,
    hive4_unlocked,
    realm,
)
from integration.mysql_sites import (  # noqa: E402, F401
    mariadb,
    mariadb_server,
    mysql,
    mysql_server,
)
from integration.proxy import HttpProxy, PostgresProxy  # noqa: E402
from integration.readers import start_readers  # noqa: E402
from integration.rest_sites import (  # noqa: E402, F401
    nessie,
    nessie_url,
    seaweedfs,
    seaweedfs_urls,
)
from integration.servers import POSTGRES_PASSWORD  # noqa: E402
from integration.sites import Site, check_glue_version, is_glue_update  # noqa: E402


@pytest.fixture(scope="session")
def readers(tmp_path_factory):
    started = start_readers(tmp_path_factory.mktemp("readers"))
    yield started
    for reader in started.values():
        reader.stop()


@pytest.fixture(scope="session")
def minio_url(tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("minio")) as url:
        servers.aws_client("s3", url).create_bucket(Bucket="lake")
        yield url


@pytest.fixture(scope="session")
def s3(minio_url):
    """boto3's client for MinIO, which has the bucket `lake`."""
    return servers.aws_client("s3", minio_url)


@pytest.fixture(scope="session")
def rest_url(tmp_path_factory, minio_url):
    with servers.rest_catalog(tmp_path_factory.mktemp("rest"), "s3://lake/rest", minio_url) as url:
        yield url


@pytest.fixture(scope="session")
def moto_url(tmp_path_factory):
    with servers.moto(tmp_path_factory.mktemp("moto")) as url:
        yield url


@pytest.fixture(scope="session")
def postgres_port():
    with servers.postgres(POSTGRES_PASSWORD) as port:
        yield port


@pytest.fixture(scope="session")
def azure_properties(tmp_path_factory):
    with servers.azurite(tmp_path_factory.mktemp("azurite")) as url:
        key = {"account_name": servers.AZURE_ACCOUNT, "account_key": servers.AZURE_KEY}
        BlobServiceClient(f"{url}/{servers.AZURE_ACCOUNT}", key).create_container("lake")
        properties = {f"adls.{name.replace('_', '-')}": value for name, value in key.items()}
        for service in ("blob", "dfs"):
            properties[f"adls.{service}-storage-scheme"] = "http"
            properties[f"adls.{service}-storage-authority"] = url.removeprefix("http://")
        yield {**properties, "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}


@pytest.fixture(scope="session")
def gcs_properties(tmp_path_factory):
    with servers.gcs_emulator(tmp_path_factory.mktemp("gcs"), "lake") as url:
        yield {
            "gcs.service.host": url,
            "gcs.oauth2.token": "gcs-token",
            "gcs.oauth2.token-expires-at": "4102444800000",
        }


@pytest.fixture
def site(request):
    """The site that the test's parameter names."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(minio_url):
    with HttpProxy(minio_url) as proxy:
        yield proxy


@pytest.fixture
def on_s3(tmp_path, minio_url, store):
    """Makes a site whose files are in MinIO."""

    def make(direct, proxied=(), **commits):
        direct = {"warehouse": "s3://lake/tables", **servers.s3_properties(minio_url), **direct}
        proxied = {"s3.endpoint": store.url, "s3.max-retries": "2", **dict(proxied)}
        return Site(tmp_path, direct, proxied, store=store, **commits)

    return make


@pytest.fixture
def sqlite_uri(tmp_path):
    return f"sqlite:///{tmp_path}/catalog.db"


@pytest.fixture
def folder(tmp_path):
    return Site(tmp_path, {"type": "hadoop", "warehouse": f"file://{tmp_path}/tables"})


@pytest.fixture
def sqlite(tmp_path, sqlite_uri):
    return Site(tmp_path, {"uri": sqlite_uri, "warehouse": f"file://{tmp_path}/tables"})


@pytest.fixture
def s3_folder(on_s3, store):
    def is_commit(request):
        return request.method == "PUT" and request.path.endswith(".metadata.json")

    return on_s3({"type": "hadoop"}, gate=store, is_commit=is_commit)


@pytest.fixture
def sqlite_on_s3(on_s3, sqlite_uri):
    return on_s3({"uri": sqlite_uri})


@pytest.fixture
def sqlite_on_azure(tmp_path, sqlite_uri, azure_properties):
    return Site(tmp_path, {"uri": sqlite_uri, "warehouse": "abfs://lake/t", **azure_properties})


@pytest.fixture
def sqlite_on_gcs(tmp_path, sqlite_uri, gcs_properties):
    return Site(tmp_path, {"uri": sqlite_uri, "warehouse": "gs://lake/t", **gcs_properties})


@pytest.fixture
def rest(on_s3, rest_url):
    with HttpProxy(rest_url) as gate:
        yield on_s3(
            {"uri": rest_url},
            {"uri": gate.url, "rest.client.max-retries": "2"},
            gate=gate,
            is_commit=lambda request: request.method == "POST" and "/tables/" in request.path,
        )


@pytest.fixture
def glue(on_s3, moto_url):
    keys = {"glue.access-key-id": "glue-id", "glue.secret-access-key": "glue-secret"}
    with HttpProxy(moto_url, behind=check_glue_version) as gate:
        yield on_s3(
            {"type": "glue", "glue.endpoint": moto_url, "glue.region": servers.REGION, **keys},
            {"glue.endpoint": gate.url, "glue.max-retries": "2"},
            gate=gate,
            is_commit=is_glue_update,
        )


def postgres_uri(port, database, driver=""):
    password = quote(POSTGRES_PASSWORD, safe="")
    return f"postgresql{driver}://admin:{password}@127.0.0.1:{port}/{database}"


@pytest.fixture
def postgres_database(postgres_port):
    """The name of a new, empty database."""
    name = f"d{uuid.uuid4().hex}"
    with closing(psycopg2.connect(postgres_uri(postgres_port, "postgres"))) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def postgres(tmp_path, postgres_port, postgres_database):
    with PostgresProxy(postgres_port) as gate:
        direct, proxied = (
            postgres_uri(port, postgres_database, "+psycopg2")
            for port in (postgres_port, gate.port)
        )
        site = Site(
            tmp_path,
            {"uri": direct, "warehouse": f"file://{tmp_path}/tables"},
            {"uri": proxied},
            gate=gate,
            is_commit=lambda statement: b"UPDATE" in statement,
        )
        yield site
        site.catalog.close()


@pytest.fixture
def postgres_v0(postgres):
    """The older layout, without the column `iceberg_type`."""
    with postgres.catalog.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type")
    postgres.catalog.close()
    postgres.catalog = type(postgres.catalog)("lake", **postgres.catalog.properties)
    return postgres
