"""What is particular to PostgreSQL and to Glue."""

import json

from integration import servers
from integration.proxy import Reply
from sqlalchemy import make_url


def test_postgres_by_a_jdbc_url_and_without_leaking_a_wrong_password(postgres):
    postgres.create_damaged()
    url = make_url(postgres.settings["uri"])
    postgres.settings["uri"] = url.set(password="wrong-password").render_as_string(False)
    refused = postgres.text("check", postgres.table)
    assert refused.returncode == 2 and "password authentication failed" in refused.stderr
    assert "wrong-password" not in refused.stdout + refused.stderr

    postgres.settings["uri"] = f"jdbc:postgresql://{url.host}:{url.port}/{url.database}"
    postgres.settings.update({"jdbc.user": url.username, "jdbc.password": url.password})
    assert postgres.repair(postgres.table).status == 0 and postgres.is_repaired()


def test_postgres_in_the_schema_that_a_jdbc_url_names(postgres):
    postgres.create_damaged()

    def execute(statement):
        with postgres.catalog.engine.begin() as connection:
            connection.exec_driver_sql(statement)

    url = make_url(postgres.settings["uri"])
    postgres.settings["uri"] = (
        f"jdbc:postgresql://{url.host}:{url.port}/{url.database}"
        "?currentSchema=ice&ApplicationName=night+job&tcpKeepAlive=true"
    )
    postgres.settings.update({"jdbc.user": url.username, "jdbc.password": url.password})
    assert postgres.check(postgres.table).status == 2
    execute(
        "CREATE SCHEMA ice; ALTER TABLE iceberg_tables SET SCHEMA ice; ALTER TABLE"
        " ice.iceberg_tables ADD CHECK (current_setting('application_name') = 'night job')"
        " NOT VALID"
    )
    repaired = postgres.repair(postgres.table)
    execute("ALTER TABLE ice.iceberg_tables SET SCHEMA public")
    assert repaired.status == 0 and postgres.is_repaired(), repaired


def test_postgres_needs_select_to_check_and_update_to_repair(postgres):
    postgres.create_damaged()
    before, user = postgres.files(), postgres.namespace

    def execute(statement):
        with postgres.catalog.engine.begin() as connection:
            connection.exec_driver_sql(statement)

    execute(f"CREATE USER {user} PASSWORD 'pw'; GRANT SELECT ON iceberg_tables TO {user}")
    url = make_url(postgres.settings["uri"]).set(username=user, password="pw")
    postgres.settings["uri"] = url.render_as_string(False)
    denied = postgres.repair(postgres.table)
    assert (denied.status, denied["committed"]) == (1, False), denied
    assert "permission denied" in denied["error"]["message"] and postgres.files() == before
    execute(
        f"GRANT UPDATE (metadata_location, previous_metadata_location) ON iceberg_tables TO {user}"
    )
    assert postgres.repair(postgres.table).status == 0 and postgres.is_repaired()


def test_glue_keeps_the_rest_of_the_definition_and_waits_when_throttled(glue, moto_url):
    glue.create_damaged(Description="All orders")
    client = servers.aws_client("glue", moto_url)
    before = client.get_table(DatabaseName=glue.namespace, Name="orders")["Table"]
    commits = glue.on_commit(lambda *_: Reply.of(400, {"__type": "ThrottlingException"}))
    repaired = glue.repair(glue.table)
    assert (repaired.status, len(commits)) == (0, 2), repaired
    assert json.loads(commits[1].body)["VersionId"] == before["VersionId"]

    after = client.get_table(DatabaseName=glue.namespace, Name="orders")["Table"]
    moved = {
        "metadata_location": repaired["metadata_location"],
        "previous_metadata_location": before["Parameters"]["metadata_location"],
    }
    assert after["Parameters"] == {**before["Parameters"], **moved}
    for key in ("Description", "StorageDescriptor", "TableType"):
        assert after[key] == before[key]


def test_glue_passes_over_tables_of_other_formats(glue, moto_url):
    glue.create_orders()
    client = servers.aws_client("glue", moto_url)
    client.create_table(DatabaseName=glue.namespace, TableInput={"Name": "hive"})
    assert glue.check(f"{glue.namespace}.*")["table"] == glue.table
    refused = glue.check(f"{glue.namespace}.hive")
    assert refused.status == 2 and "not an Iceberg table" in refused["error"]["message"]
