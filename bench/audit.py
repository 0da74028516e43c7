"""Times a first audit and the next, beside one check of as many files, and counts their requests on
MinIO."""

import argparse
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from integration import servers

from bench.cases import caulk
from bench.programs import CAULK
from bench.tables.data_files import FILES_PER_BATCH, ROOT
from bench.tables.fleet import NEW_FILES, Fleet
from bench.tables.table import Table
from bench.timing import Contender, race, show

STATE, NIGHTS_STATE = ROOT / "audit-state", ROOT / "audit-state-of-the-night"


def command(fleet: Fleet, when: str, state: Path) -> list[str]:
    return [CAULK, "audit", "--uri", fleet.uri(when), "--state", str(state), "--output", "json"]


def audit(name: str, fleet: Fleet, start_from: Path | None = None) -> Contender:
    opened = len(fleet.tables) * NEW_FILES if start_from else fleet.count

    def is_right(status: int, output: str) -> bool:
        counts = json.loads(output.splitlines()[-1])["counts"]
        found = (status, counts["files_proven"], counts["files_opened"], counts["sound"])
        return found == (0, fleet.count, opened, len(fleet.tables))

    def prepare() -> None:
        shutil.rmtree(STATE, ignore_errors=True)
        if start_from:
            shutil.copytree(start_from, STATE)
        os.sync()

    return Contender(name, command(fleet, "morning", STATE), is_right, prepare)


def measure_locally(tables: int, writer: str, runs: int) -> None:
    files = tables * FILES_PER_BATCH
    fleet, tenth = Fleet(files, writer).build(), Fleet(files // 10, writer).build()
    shutil.rmtree(NIGHTS_STATE, ignore_errors=True)
    subprocess.run(command(fleet, "night", NIGHTS_STATE), check=True, stdout=subprocess.DEVNULL)
    contenders = [
        audit("first audit", fleet),
        caulk(Table(files, writer, wrong=0).build(), "one check"),
        audit("a tenth of the tables", tenth),
        audit("next audit", fleet, NIGHTS_STATE),
    ]
    show(f"{tables:,} tables, {writer}", race(contenders, runs, runs))
    size = sum(path.stat().st_size for path in STATE.rglob("*") if path.is_file())
    print(f"  the state has {size / files:.1f} bytes a file")


def count_requests(tables: int) -> None:
    """With the state on S3 too. A catalog refuses --map-prefix, so tables go by their paths."""
    fleet = Fleet(tables * FILES_PER_BATCH, "pyiceberg").build()
    folder = ROOT / "audit-minio"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with servers.minio(folder) as url:
        s3 = servers.aws_client("s3", url)
        s3.create_bucket(Bucket="bench")

        def put(path: Path) -> None:
            s3.put_object(Bucket="bench", Key=str(path.relative_to(ROOT)), Body=path.read_bytes())

        folders = [fleet.folder, *map(fleet.data, fleet.tables)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, (p for top in folders for p in top.rglob("*") if p.is_file())))
        flags = [f"--property={key}={value}" for key, value in servers.s3_properties(url).items()]
        flags += ["--map-prefix", f"{ROOT}=s3://bench", "--output", "json"]

        def requests(when: str, state: str) -> int:
            homes = (fleet.home(table, when) / fleet.metadata.name for table in fleet.tables)
            names = [f"s3://bench/{home.relative_to(ROOT)}" for home in homes]
            arguments = [CAULK, "audit", *names, "--state", f"s3://bench/{state}", *flags]
            run = subprocess.run(arguments, check=True, capture_output=True)
            return int(json.loads(run.stdout.splitlines()[-1])["traffic"]["requests"])

        first, _, following = (
            requests("morning", "a"),
            requests("night", "b"),
            requests("morning", "b"),
        )
    shutil.rmtree(folder)
    print(f"\n{tables} tables on MinIO: {first:,} requests, then {following:,}", end="")
    print(f" ({following / first:.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench audit", description=__doc__)
    parser.add_argument("--tables", type=int, default=1000, help="0 for no local run")
    parser.add_argument("--s3-tables", type=int, default=10, help="0 for no run on MinIO")
    parser.add_argument("--writer", choices=["java", "pyiceberg"], default="java")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.tables:
        measure_locally(options.tables, options.writer, options.runs)
    if options.s3_tables:
        count_requests(options.s3_tables)


main()
