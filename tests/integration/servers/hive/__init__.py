"""Hive's metastores and a Kerberos realm."""

import getpass
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg2
import pyspark
from harness import clean_environment
from harness.spark import JARS
from integration.servers import INSTALLED, java, serving
from waiting import free_port

HERE = Path(__file__).parent
SPARK_JARS = Path(pyspark.__path__[0]) / "jars"
LOCK_TIMEOUT_SECONDS = 5
PROTECTIONS = ("auth", "auth-int", "auth-conf")
SERVICE, REALM = "metastore", "CAULK.TEST"

KERBEROS_SETTINGS = """
[libdefaults]
  default_realm = {realm}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  {realm} = {{
    kdc = 127.0.0.1:{port}
    kdc_listen = 127.0.0.1:{port}
    kdc_tcp_listen = 127.0.0.1:{port}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
  }}
"""


@dataclass
class Realm:
    """Its file `keytab` has keys for the service, this process's user, and `stranger`."""

    folder: Path

    @property
    def variables(self):
        settings = str(self.folder / "krb5.conf")
        return {"KRB5_CONFIG": settings, "KRB5_KDC_PROFILE": settings}

    def run(self, *command, **variables):
        environment = clean_environment(**self.variables, **variables)
        subprocess.run(command, env=environment, cwd=self.folder, check=True, capture_output=True)

    def log_in(self, user, cache):
        self.run("kinit", "-k", "-t", "keytab", "-c", cache, user)


@contextmanager
def kdc(folder):
    port, realm = free_port(), Realm(folder)
    (folder / "krb5.conf").write_text(
        KERBEROS_SETTINGS.format(realm=REALM, port=port, folder=folder)
    )
    realm.run("/usr/sbin/kdb5_util", "create", "-s", "-P", "master")
    for name in (f"{SERVICE}/localhost", getpass.getuser(), "stranger"):
        realm.run("/usr/sbin/kadmin.local", "-p", "test", "addprinc", "-randkey", name)
        realm.run("/usr/sbin/kadmin.local", "-p", "test", "ktadd", "-k", "keytab", name)
    with serving(["/usr/sbin/krb5kdc", "-n"], port, folder, **realm.variables):
        yield realm


@dataclass
class Metastore:
    port: int
    client_jars: list
    kerberos_ports: dict


def metastore_command(main, jars, folder, settings):
    settings = {
        "hive.metastore.warehouse.dir": f"file://{folder}/warehouse",
        "hive.txn.timeout": f"{LOCK_TIMEOUT_SECONDS}s",
        **settings,
    }
    *command, _ = java("", *jars)
    return [*command, "-Xmx512m", *(f"-D{key}={value}" for key, value in settings.items()), main]


@contextmanager
def hive2(folder, realm):
    """Hive 2.3, from pyspark's jars. Who may alter a table is who may write to its folder."""
    server = Metastore(free_port(), [SPARK_JARS / "*"], {name: free_port() for name in PROTECTIONS})
    security = "org.apache.hadoop.hive.ql.security"
    settings = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:hms;create=true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.disallow.incompatible.col.type.changes": "false",
        "datanucleus.schema.autoCreateAll": "true",
        "datanucleus.connectionPoolingType": "HikariCP",
        "hive.metastore.pre.event.listeners": (
            f"{security}.authorization.AuthorizationPreEventListener"
        ),
        "hive.security.metastore.authorization.manager": (
            f"{security}.authorization.StorageBasedAuthorizationProvider"
        ),
        "hive.security.metastore.authorization.auth.reads": "false",
        "java.security.krb5.conf": realm.folder / "krb5.conf",
    }
    # The service acts as the owner of the tables.
    (folder / "core-site.xml").write_text(
        "<configuration>"
        + "".join(
            f"<property><name>hadoop.{name}</name><value>{value}</value></property>"
            for name, value in {
                "security.authentication": "kerberos",
                "security.auth_to_local": f"RULE:[2:$1]s/.*/{getpass.getuser()}/ DEFAULT",
            }.items()
        )
        + "</configuration>"
    )
    command = metastore_command(HERE / "Hive2.java", [folder, SPARK_JARS / "*"], folder, settings)
    command += [realm.folder / "keytab", f"{SERVICE}/localhost@{REALM}"]
    with serving([*command, *server.kerberos_ports.values(), server.port], server.port, folder):
        yield server


@contextmanager
def hive4(folder, postgres_port, password):
    """Hive 4.0, on PostgreSQL. On Derby it cannot run the condition of an alteration."""
    home = INSTALLED / "hive"
    # Iceberg's client also needs HiveConf, which only Hive's other jars have.
    client_jars = [
        *home.glob("lib/hive-standalone-metastore-common-*"),
        SPARK_JARS / "*",
        home / "lib/*",
    ]
    server = Metastore(free_port(), client_jars, {})
    login = {"host": "127.0.0.1", "port": postgres_port, "user": "admin", "password": password}
    schema = home / "scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql"
    for database, sql in (("postgres", "CREATE DATABASE hive"), ("hive", schema.read_text())):
        with closing(psycopg2.connect(dbname=database, **login)) as connection:
            connection.autocommit = True
            connection.cursor().execute(sql)
    package = "org.apache.hadoop.hive.metastore"
    settings = {
        "javax.jdo.option.ConnectionURL": f"jdbc:postgresql://127.0.0.1:{postgres_port}/hive",
        "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
        "javax.jdo.option.ConnectionUserName": "admin",
        "javax.jdo.option.ConnectionPassword": password,
        "metastore.thrift.bind.host": "127.0.0.1",
        "metastore.expression.proxy": f"{package}.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": f"{package}.events.EventCleanerTask",
        "metastore.task.threads.remote": f"{package}.txn.service.AcidHouseKeeperService",
        "metastore.housekeeping.threads.on": "true",
        "metastore.acid.housekeeper.interval": "1s",
    }
    jars = [home / "lib/*", JARS / "hive/*", *JARS.glob("rest/postgresql-*")]
    for name in ("commons-io", "gson", "httpclient", "javax.servlet-api"):
        jars += SPARK_JARS.glob(f"{name}-*")
    command = metastore_command(f"{package}.HiveMetaStore", jars, folder, settings)
    with serving([*command, "-p", server.port], server.port, folder):
        yield server
