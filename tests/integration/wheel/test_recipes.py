"""The Containerfile and the workflow. No test can run them, so they are linted."""

import subprocess

import pytest
from harness import REPO
from harness.spark import JARS

LINTERS = JARS.parent / "wheel/linters"
RECIPES = {
    "Containerfile": ([LINTERS / "node_modules/.bin/dockerfile-utils", "lint"], "COPY", "CPY"),
    ".github/workflows/wheel.yml": (
        [LINTERS / "bin/actionlint", "-shellcheck", LINTERS / "bin/shellcheck"],
        "runs-on",
        "run-on",
    ),
}


@pytest.mark.parametrize("name", RECIPES)
def test_the_linter_passes_it_and_would_see_a_slip(name, tmp_path):
    command, word, slip = RECIPES[name]

    def lint(path):
        done = subprocess.run([*command, path], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert lint(REPO / name) == (0, "")
    (tmp_path / "slipped").write_text((REPO / name).read_text().replace(word, slip))
    assert lint(tmp_path / "slipped")[0] != 0
