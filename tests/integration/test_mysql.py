"""What is particular to MySQL and MariaDB."""

import pytest
from harness.orders import create_orders, miscount
from integration.mysql_sites import PASSWORD
from integration.proxy import HttpProxy
from waiting import free_port

pytestmark = pytest.mark.parametrize("site", ["mariadb", "mysql"], indirect=True)


def refusal(site, uri, status):
    before = site.files()
    site.settings["uri"] = uri if isinstance(uri, str) else uri.render_as_string(False)
    outcome = site.repair(site.table)
    assert outcome.status == status and site.files() == before, outcome
    return outcome["error"]["message"]


def test_each_spelling_of_the_address_reaches_the_catalog(site):
    site.create_orders()
    place = f"{site.url.host}:{site.url.port}/{site.url.database}"
    site.settings.update({"jdbc.user": "admin", "jdbc.password": PASSWORD})
    for uri in (
        f"jdbc:mysql://{place}?useSSL=false&serverTimezone=UTC",
        f"jdbc:mariadb://{place}?user=admin&password={PASSWORD}",
        f"mariadb+mariadbconnector://admin:{PASSWORD}@localhost:{site.url.port}/{site.url.database}",
        f"mysql://root:@/{site.url.database}?unix_socket={site.server.folder}/socket",
    ):
        site.settings["uri"] = uri
        found = site.check(f"{site.namespace}.*")
        assert (found.status, found["table"], found["warnings"]) == (0, site.table, []), found


def test_names_stay_text_in_each_sql_mode(site):
    name = f"{site.namespace}.é' OR '$1\\"
    miscount(create_orders(site, name))
    assert site.repair(name)["committed"]
    site.server.execute("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'")
    try:
        assert site.run("undo", name, "--yes")["committed"]
    finally:
        site.server.execute("SET GLOBAL sql_mode = DEFAULT")
    assert len(site.load(name).snapshots()) == 5


def test_select_suffices_to_check_and_a_repair_needs_update(site):
    site.create_damaged()
    user, table = site.namespace, f"{site.url.database}.iceberg_tables"
    site.server.execute(
        f"CREATE USER {user} IDENTIFIED BY 'right'", f"GRANT SELECT ON {table} TO {user}"
    )
    message = refusal(site, site.url.set(username=user, password="wrong-password"), 2)
    assert (
        f"127.0.0.1:{site.url.port}: Access denied" in message and "wrong-password" not in message
    )
    message = refusal(site, site.url.set(username=user, password="right"), 1)
    assert f"127.0.0.1:{site.url.port}: UPDATE command denied" in message
    site.server.execute(
        f"GRANT UPDATE (metadata_location, previous_metadata_location) ON {table} TO {user}"
    )
    assert site.repair(site.table).status == 0 and site.is_repaired()


def test_a_read_only_server_is_not_written_to_even_by_its_administrator(site):
    site.create_damaged()
    site.server.execute("SET GLOBAL read_only = 1")
    try:
        assert "read-only" in refusal(site, site.url, 2)
    finally:
        site.server.execute("SET GLOBAL read_only = 0")


def test_tls_is_used_where_offered_and_verified_where_asked(site):
    site.create_damaged()
    user, trusted = site.namespace, str(site.server.folder / "certificate.pem")
    site.server.execute(
        f"CREATE USER {user} IDENTIFIED BY 'pw' REQUIRE SSL", f"GRANT ALL ON *.* TO {user}"
    )
    site.url = site.url.set(username=user, password="pw")
    assert "Access denied" in refusal(site, site.url.set(query={"ssl_mode": "DISABLED"}), 2)
    assert "certificate" in refusal(site, site.url.set(query={"ssl_mode": "VERIFY_IDENTITY"}), 3)
    misnamed = site.url.set(host="localhost", query={"ssl_ca": trusted})
    assert "certificate" in refusal(site, misnamed, 3)

    site.settings["uri"] = site.url.render_as_string(False)
    assert site.check(site.table).status == 1
    site.settings["uri"] = site.url.set(query={"ssl_ca": trusted}).render_as_string(False)
    assert site.repair(site.table).status == 0 and site.is_repaired()


def test_a_wrong_address_is_named_with_what_is_wrong(site):
    site.create_damaged()
    port = free_port()
    message = refusal(site, site.url.set(port=port), 3)
    assert f"127.0.0.1:{port}: Can't connect" in message and "Is the server up?" in message
    assert "Unknown database" in refusal(site, site.url.set(database="absent"), 2)
    assert "iceberg_tables' doesn't exist" in refusal(site, site.url.set(database="mysql"), 2)
    with HttpProxy(f"http://127.0.0.1:{port}") as web:
        message = refusal(site, site.url.set(port=web.port, query={"connect_timeout": "1"}), 3)
    assert f"127.0.0.1:{web.port}" in message and "Is that the port of a MySQL server?" in message
