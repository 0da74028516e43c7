"""Repairs and checks beside Iceberg's Java library, which commits without pause."""

import subprocess
from contextlib import contextmanager

import pytest
from harness import clean_environment
from harness.spark import JARS
from integration import servers
from sqlalchemy import make_url


@contextmanager
def busy_writer(site):
    """Yields a function that gives the writer a command, and returns its answer."""
    url = make_url(site.catalog.properties["uri"])
    settings = ["type=rest", f"uri={url}"]
    if url.database:
        address = f"uri=jdbc:postgresql://{url.host}:{url.port}/{url.database}"
        login = [f"jdbc.user={url.username}", f"jdbc.password={url.password}"]
        settings = ["type=jdbc", address, *login, f"warehouse={site.home}"]
    jars = [JARS / "spark/*", *JARS.glob("rest/postgresql-*")]
    if url.drivername == "thrift":
        settings = ["type=hive", f"uri={url}"]
        settings += [f"table-default.{key}={value}" for key, value in site.properties.items()]
        jars += site.server.client_jars
    command = servers.java("BusyWriter.java", *jars)
    log = site.home / "writer.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, site.table, f"file:{site.home}/busy", *settings],
            env=clean_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as writer,
    ):

        def tell(word):
            print(word, file=writer.stdin, flush=True)
            answer = writer.stdout.readline()
            assert answer, log.read_text()
            return answer

        try:
            yield tell
        finally:
            writer.kill()


@pytest.mark.parametrize(
    ("site", "repairs"),
    [("rest", 50), ("postgres", 50), ("hive2", 20), ("hive4_unlocked", 20)],
    indirect=["site"],
)
def test_repairs_land_and_no_row_is_lost(site, repairs):
    landed = rounds = 0
    with busy_writer(site) as tell:
        while landed < repairs:
            rounds += 1
            assert rounds <= 10 * repairs
            tell("damage")
            # Only a compaction that takes the damaged file first leaves nothing to commit.
            repaired = site.repair(site.table)
            assert repaired.status == 0, repaired
            landed += repaired["committed"]
            checked = site.check(site.table)
            assert (checked.status, checked["verdict"]) == (0, "sound"), checked
            assert "history-forked" not in checked.warnings, checked
            if rounds % 10 == 0:
                recovered = site.run("recover", site.table, "--yes")
                assert (recovered.status, recovered["committed"]) == (0, False), recovered
        written = int(tell("stop"))
    print(f"{landed} of {rounds} repairs committed, beside {written // 5} appends")
    assert site.column(site.table) == list(range(written))
    assert site.check(site.table, "--all-snapshots", "--depth", "sizes").status == 0
    assert len(site.load(site.table).snapshots()) < repairs
