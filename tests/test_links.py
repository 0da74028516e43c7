"""Every link in the manual, and every page that the sources name, must exist. It needs no build."""

import posixpath
import re
import subprocess
from pathlib import Path

import pytest

REPO = Path(__file__).parent.parent

FENCE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]*)\)")
MENTION = re.compile(r"(?<![\w/])docs/[\w.-]+\.(?:md|svg)(?:#[\w-]+)?")


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def targets(path, text):
    """What a file refers to, as a path from the root with an optional #anchor."""
    yield from MENTION.findall(text)
    if path.endswith(".md"):
        for link in LINK.findall(FENCE.sub("", text)):
            yield path + link if link.startswith("#") else posixpath.join(path, "..", link)


def broken_links(tree):
    """`tree` has the text of each file by its path."""
    folders = {str(folder) for path in tree for folder in Path(path).parents}
    for path, text in tree.items():
        for target in targets(path, text):
            file, _, anchor = posixpath.normpath(target).partition("#")
            exists = file in tree or file in folders
            if not exists or (anchor and anchor not in anchors(tree.get(file, ""))):
                yield f"{path} refers to {posixpath.normpath(target)}"


def test_every_link_resolves():
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=REPO, text=True).splitlines()
    files = {name: REPO / name for name in names if (REPO / name).is_file()}
    tree = {name: file.read_text(errors="replace") for name, file in files.items()}
    tree["tests/test_links.py"] = ""  # Its links are broken on purpose.
    assert list(targets("README.md", tree["README.md"]))
    assert list(broken_links(tree)) == []


@pytest.mark.parametrize(
    ("path", "text", "target"),
    [
        ("README.md", "[gone](docs/gone.txt)", "docs/gone.txt"),
        ("docs/new.md", "[heading](page.md#a-comment)", "docs/page.md#a-comment"),
        ("docs/new.md", "[own heading](#what-apply-checks)", "docs/new.md#what-apply-checks"),
        ("src/new.cc", "// See docs/gone.md.", "docs/gone.md"),
    ],
)
def test_a_broken_link_is_found(path, text, target):
    tree = {
        "docs/page.md": "# What `apply` checks\n```sh\n# a comment\n```\n[up](#what-apply-checks)",
        "src/main.cc": "// See docs/page.md.",
        "docs/other.md": "[code](../src), [web](https://example.com/a#b)",
    }
    assert list(broken_links(tree)) == []
    assert list(broken_links({**tree, path: text})) == [f"{path} refers to {target}"]
