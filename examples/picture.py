"""Draws the README's picture from a real check: .venv/bin/python examples/picture.py."""

import io
import tempfile

# demo.py lies beside this file, and puts the tests' harness on the path.
from demo import TABLE, damage, orders_of
from harness import REPO, Lake, caulk
from rich.console import Console
from rich.padding import Padding
from rich.terminal_theme import MONOKAI
from rich.text import Text

# rich's own template fetches a font from the web, and draws a window around the text.
TEMPLATE = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {terminal_width} {terminal_height}">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" rx="8" fill="#0c0c0c"/>
<g class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def coloured_report(folder: str) -> str:
    lake = Lake(folder)
    lake.create(TABLE, *map(orders_of, (1, 2, 3)), partition_by=["day"])
    damage(lake)
    settings = {"PYICEBERG_DEFAULT_CATALOG": "lake", "PYICEBERG_CATALOG__LAKE__URI": lake.uri}
    run = caulk("check", TABLE, env={**settings, "FORCE_COLOR": "1"})
    if run.returncode != 1 or folder in run.stdout:
        raise RuntimeError(f"this is no report to show:\n{run.stdout}{run.stderr}")
    return str(run.stdout)


def draw(report: str) -> str:
    console = Console(record=True, width=104, file=io.StringIO())
    console.print(Padding(Text.from_ansi(f"$ caulk check {TABLE}\n{report.rstrip()}"), (1, 2)))
    return console.export_svg(theme=MONOKAI, code_format=TEMPLATE, unique_id="t")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="caulk-picture-") as scratch:
        (REPO / "docs/report.svg").write_text(draw(coloured_report(scratch)))
