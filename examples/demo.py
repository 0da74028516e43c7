"""Damages a small table, shows a wrong answer, then checks and repairs it: ./dev demo."""

import datetime
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa

# The tests' forge plays the faulty writer.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from harness import CAULK, Lake, bound, set_stat

TABLE = "db.orders"
AMOUNT_FIELD_ID = 3


def heading(text: str) -> None:
    print(f"\n=== {text}\n", flush=True)


def orders_of(day: int) -> pa.Table:
    return pa.table(
        {
            "id": range(1000 * day, 1000 * day + 1000),
            "day": [datetime.date(2026, 3, day)] * 1000,
            "amount": range(1000),
        }
    )


def damage(lake: Lake) -> None:
    forge = lake.forge(TABLE)
    with forge.data_file(0) as file:
        file["record_count"] = 3000
    with forge.data_file(1) as file:
        set_stat(file, "upper_bounds", AMOUNT_FIELD_ID, bound(499))


def ask(lake: Lake) -> bool:
    """Shows PyIceberg's answers, and says whether they are right."""
    table = lake.load(TABLE)
    answers = [
        ("orders", table.scan().count(), 3000),
        ("orders with amount >= 900", len(table.scan("amount >= 900").to_arrow()), 300),
    ]
    for question, answer, truth in answers:
        verdict = "right" if answer == truth else f"wrong: there are {truth:,}"
        print(f"{question:<26} {answer:>6,}  {verdict}")
    return all(answer == truth for _, answer, truth in answers)


def caulk(lake: Lake, *arguments: str) -> int:
    """Runs caulk with PyIceberg's own settings for the catalog, and none of the user's."""
    print("$ caulk", shlex.join(arguments), flush=True)
    (lake.folder / ".pyiceberg.yaml").write_text(
        f"default-catalog: lake\ncatalog:\n  lake:\n    uri: {lake.uri}\n"
    )
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("PYICEBERG_")}
    environment["PYICEBERG_HOME"] = str(lake.folder)
    return subprocess.run([CAULK, *arguments], env=environment, check=False).returncode


def main(folder: str) -> bool:
    lake = Lake(folder)
    heading("PyIceberg writes three days of orders to a SQLite catalog")
    lake.create(TABLE, *map(orders_of, (1, 2, 3)), partition_by=["day"])
    steps = [ask(lake)]

    heading("A faulty writer records a row count and an upper bound that its files do not have")
    damage(lake)
    steps.append(not ask(lake))

    heading("caulk finds both")
    steps.append(caulk(lake, "check", TABLE) == 1)

    heading("caulk commits a repair, and rewrites no data")
    steps.append(caulk(lake, "repair", TABLE, "--yes") == 0)

    heading("The same queries again")
    steps.append(ask(lake))
    print()
    steps.append(caulk(lake, "check", TABLE) == 0)
    return all(steps)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="caulk-demo-") as scratch:
        sys.exit(0 if main(scratch) else "The demo did not go as it should.")
