"""The fleet's page in Chromium, and its metrics in Prometheus's parser, for 1,000 tables."""

import os
import shutil

import pytest
from harness import Lake
from harness.audits import Auditor
from harness.orders import hide_rows, lose_file, miscount
from harness.writer import Writer
from playwright.sync_api import sync_playwright
from prometheus_client.parser import text_string_to_metric_families

HOSTILE = 'db.<img src=x onerror="document.title=1">\\n\n</script>&amp;' + "w" * 80
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds `audit.html` and `audit.prom`, of the third of three runs."""
    folder = tmp_path_factory.mktemp("fleet")
    lake = Lake(folder / "lake")
    audit = Auditor(lake, folder / "state")
    lake.catalog.close()
    tables = {}
    for name in ("db.old", "db.lost", "db.hidden", "db.mended", "db.accepted", "db.hostile"):
        tables[name] = Writer(lake, name=name)
        tables[name].fill(3)
    for name in ("db.old", "db.mended", "db.accepted"):
        miscount(tables[name].forge)
    for number in range(1000 - len(tables)):
        Writer(lake, name=f"logs.events_{number:03}")
    audit()
    audit.accept("db.accepted", "record-count-wrong")
    audit()
    lake.repair("db.mended")
    lose_file(tables["db.lost"].forge)
    for name in ("db.hidden", "db.hostile"):
        with tables[name].forge.summary() as summary:
            summary |= {"engine-name": "flink", "engine-version": '1.19"<b>'}
        hide_rows(tables[name].forge, 2)
    lake.point(HOSTILE, lake.metadata_location("db.hostile"))
    lake.point("db.hostile", None)
    run = audit("--html", folder / "audit.html", "--metrics", folder / "audit.prom")
    assert run.totals["counts"]["tables"] == 1000
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        assert path, "Chromium is not installed"
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


def show(browser, folder, width, **options):
    page = browser.new_page(viewport={"width": width, "height": 900}, **options)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "audit.html").as_uri())
    assert requests == [page.url]
    if pictures := os.environ.get("CAULK_PICTURES"):
        clip = {"x": 0, "y": 0, "width": width, "height": 1700}
        page.screenshot(path=f"{pictures}/audit-{width}.png", full_page=True, clip=clip)
    return page


def test_it_reads_without_a_script(browser, folder):
    page = show(browser, folder, 1200, java_script_enabled=False)
    assert page.locator("h2").all_inner_texts()[0] == "New"
    shown = HOSTILE.replace("\n", "\\x0a")
    assert page.locator("#new h3").all_text_contents() == ["db.lost", shown, "db.hidden"]
    assert "Resolved: 1 in db.mended" in page.locator("#new").inner_text()
    names = page.locator(".table .name").all_text_contents()
    assert len(names) == 1000 and names[0] == "db.lost" and names[4] == "db.accepted"
    assert page.locator("#trend .error .trend i").count() == 3
    assert "4 now, 2 in the run before, 4 at most" in page.locator("#trend").inner_text()
    row = page.locator(".table", has_text="db.old")
    assert "100% of 3 files proven" in row.inner_text() and "caulk repair" not in row.inner_text()
    row.locator("summary").click()
    assert row.locator(".command").inner_text().startswith("caulk repair db.old --catalog lake")


def test_names_stay_text_and_fit_a_phone(browser, folder):
    page = show(browser, folder, 360)
    assert page.title() == "Audit of lake: damaged" and page.locator("img").count() == 0
    assert 'Flink 1.19"<b>' in page.locator("header").inner_text()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#search", "EVENTS_99")
    assert page.locator(".table:visible").count() == 4


def test_the_metrics(folder):
    families = text_string_to_metric_families((folder / "audit.prom").read_text())
    samples = [sample for family in families for sample in family.samples]
    assert len({(s.name, *sorted(s.labels.items())) for s in samples}) == len(samples)

    def value(name, **labels):
        wanted = {"catalog": "lake", **labels}
        [found] = (s.value for s in samples if (s.name, s.labels) == (f"caulk_{name}", wanted))
        return found

    assert (value("audit_exit_status"), value("audit_tables", verdict="damaged")) == (1, 5)
    assert value("table_findings", table=HOSTILE, severity="error", status="new") == 1
    assert value("table_findings", table="db.accepted", severity="error", status="accepted") == 1
    assert value("table_exit_status", table="db.accepted") == 0
    assert value("table_files_proven", table="db.lost") == 2
    assert value("writer_findings", engine="flink", version='1.19"<b>') == 2
