"""Catalogs in Hive's metastores. conftest.py makes these fixtures known.

A commit takes the lock and then alters the table. A rival can get in only before the first, and
only the second has an outcome to lose, so each is what some of the sites call the commit.
"""

from contextlib import contextmanager
from functools import partial

import pytest
from hive_metastore.ThriftHiveMetastore import Client
from hive_metastore.ttypes import GetTableRequest
from integration.servers import POSTGRES_PASSWORD, hive
from integration.sites import Site
from integration.thrift_proxy import ThriftProxy

ALTER = "alter_table_with_environment_context"


def get_table(client, dbname, tbl_name):
    return client.get_table_req(GetTableRequest(dbname, tbl_name)).table


Client.get_table = get_table  # PyIceberg calls it, and Hive 4.0.1 lacks it.


@pytest.fixture(scope="session")
def realm(tmp_path_factory):
    with hive.kdc(tmp_path_factory.mktemp("kdc")) as realm:
        yield realm


@pytest.fixture(scope="session")
def hive2_server(tmp_path_factory, realm):
    with hive.hive2(tmp_path_factory.mktemp("hive2"), realm) as server:
        yield server


@pytest.fixture(scope="session")
def hive4_server(tmp_path_factory, postgres_port):
    with hive.hive4(tmp_path_factory.mktemp("hive4"), postgres_port, POSTGRES_PASSWORD) as server:
        yield server


@contextmanager
def hive_site(folder, server, commit, **properties):
    with ThriftProxy(server.port) as gate:
        direct, proxied = (f"thrift://127.0.0.1:{port}" for port in (server.port, gate.port))
        site = Site(
            folder,
            {"uri": direct},
            {"uri": proxied},
            gate=gate,
            is_commit=lambda call: call.method == commit,
        )
        site.create_orders = partial(site.create_orders, **properties)
        site.server, site.properties = server, properties
        yield site


@pytest.fixture
def hive2(tmp_path, hive2_server):
    with hive_site(tmp_path, hive2_server, "lock") as site:
        yield site


@pytest.fixture
def hive4(tmp_path, hive4_server):
    with hive_site(tmp_path, hive4_server, "lock") as site:
        yield site


@pytest.fixture
def hive2_alter(tmp_path, hive2_server):
    with hive_site(tmp_path, hive2_server, ALTER) as site:
        yield site


@pytest.fixture
def hive4_unlocked(tmp_path, hive4_server):
    with hive_site(tmp_path, hive4_server, ALTER, **{"engine.hive.lock-enabled": "false"}) as site:
        yield site
