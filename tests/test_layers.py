"""Keeps the layers of docs/architecture.md. It reads the sources, and needs no build.

Each check takes a tree, as the text of each file by its path, and yields what it objects to.
"""

import graphlib
import posixpath
import re
from pathlib import Path

import pytest

REPO = Path(__file__).parent.parent

# Layers that may use less than all the earlier ones. The guard must share no code with the rules
# and writers that it judges.
ONLY = {"guard": {"base", "storage", "formats", "iceberg"}, "options": {"base"}}

IO_NAMES = re.compile(
    r"\b(?:\w*Storage|TableAccess|Catalog|Examiner|Progress|(?!ByteReader)\w*Reader"
    r"|Read[A-Z]\w*|Search[A-Z]\w*|\w*Clock|\w+_clock|NowMs|Random[A-Z]\w*|chrono|filesystem"
    r"|[io]?fstream|iostream|fopen|getenv)\b"
)
COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
MUTATORS = "push_back|emplace\\w*|insert|append|assign|clear|erase|reset|resize|pop_back|swap"


def code(text):
    return COMMENT_OR_LITERAL.sub(" ", text)


def layer_of(path):
    """None for a public header."""
    return path.split("/")[1] if path.startswith("src/") else None


def sources(tree, folder=("src/", "include/")):
    return {path: text for path, text in tree.items() if path.startswith(folder)}


def includes(tree, path):
    """The files of the tree that it includes, however it spells them."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', tree[path], re.MULTILINE):
        roots = (posixpath.dirname(path), "include", "src")
        places = (posixpath.normpath(f"{root}/{name}") for root in roots)
        if found := next((place for place in places if place in tree), None):
            yield found


def layer_order(tree):
    layers = re.search(r"set\(caulk_layers\s([^)]*)\)", tree["CMakeLists.txt"])[1].split()
    for path in sources(tree):
        own = layer_of(path)
        if own is not None and own not in layers:
            yield f"{path} is in no layer"
            continue
        allowed = {None, own, *layers[: layers.index(own) if own else 0]}
        for header in includes(tree, path):
            if layer_of(header) not in allowed:
                yield f"{path} includes {header}"


def narrow_layers(tree):
    for own, others in ONLY.items():
        for path in sources(tree, f"src/{own}/"):
            for header in includes(tree, path):
                if layer_of(header) not in {None, own, *others}:
                    yield f"{path} includes {header}"


def include_cycles(tree):
    try:
        graphlib.TopologicalSorter({p: list(includes(tree, p)) for p in sources(tree)}).prepare()
    except graphlib.CycleError as error:
        yield "a cycle of " + " and ".join(sorted(set(error.args[1])))


def io_in_rules(tree):
    for path, text in sources(tree, "src/rules/").items():
        for name in IO_NAMES.findall(code(text)):
            yield f"{path} names {name}"


def report_writers(tree):
    files = {path: code(text) for path, text in sources(tree, "src/commands/").items()}
    names = {"report", *re.findall(r"\bReport\s*[&*]?\s*(\w+)\s*[;,)={]", "".join(files.values()))}
    member = rf"\b(?:{'|'.join(names)})(?:\.|->)\w+(?:(?:\.|->)\w+|\[[^\]]*\]|\(\))*?"
    write = re.compile(
        rf"{member}(?:\s*(?:[-+*/|&^]?=(?!=)|\+\+|--)|(?:\.|->)(?:{MUTATORS})\()"
        rf"|(?:\+\+|--)(?:\w+(?:\.|->))*{member}"
    )
    for path, text in files.items():
        if path != "src/commands/fill_report.cc":
            for found in write.findall(text):
                yield f"{path} has {found}"


CHECKS = [layer_order, narrow_layers, include_cycles, io_in_rules, report_writers]

TINY_TREE = {
    "CMakeLists.txt": "set(caulk_layers base storage options rules\n guard commands)",
    "include/caulk/report.h": "#include <string>",
    "src/base/text.h": '#include "caulk/report.h"',
    "src/storage/path.h": '#include "base/text.h"',
    "src/options/table.h": '#include "base/text.h"',
    "src/rules/twins.h": '#include "storage/path.h"\n// No Storage.\nauto text = "Clock";',
    "src/guard/guard.h": '#include "storage/path.h"',
    "src/commands/fill_report.cc": "void Fill(Report& out) { out.complete = true; }",
    "src/commands/check.cc": "bool same = report.branch == name && report.groups.size() <= 1;",
}


@pytest.mark.parametrize("check", CHECKS)
def test_the_sources_pass(check):
    paths = [p for top in ("include", "src") for p in (REPO / top).rglob("*")]
    paths = [REPO / "CMakeLists.txt", *(p for p in paths if p.suffix in (".h", ".cc"))]
    tree = {path.relative_to(REPO).as_posix(): path.read_text() for path in paths}
    for layer in (*ONLY, "rules", "commands"):
        assert sources(tree, f"src/{layer}/"), f"src/{layer} has moved, and is no longer checked"
    assert list(check(tree)) == []


@pytest.mark.parametrize(
    ("check", "path", "line", "complaint"),
    [
        (layer_order, "src/base/new.cc", '#include "storage/path.h"', "includes src/storage"),
        (layer_order, "src/base/new.cc", "#include <../rules/twins.h>", "includes src/rules"),
        (layer_order, "include/caulk/new.h", '#include "base/text.h"', "includes src/base"),
        (layer_order, "src/extra/new.cc", "", "is in no layer"),
        (narrow_layers, "src/guard/new.cc", '#include "rules/twins.h"', "includes src/rules"),
        (narrow_layers, "src/options/new.cc", '#include "storage/path.h"', "includes src/storage"),
        (include_cycles, "include/caulk/report.h", '#include "base/text.h"', "a cycle of"),
        (io_in_rules, "src/rules/new.cc", "void Judge(Storage& files);", "names Storage"),
        (io_in_rules, "src/rules/new.cc", "evidence::TableAccess access;", "names TableAccess"),
        (io_in_rules, "src/rules/new.cc", "ManifestReader entries;", "names ManifestReader"),
        (io_in_rules, "src/rules/new.cc", "auto now = NowMs();", "names NowMs"),
        (report_writers, "src/commands/new.cc", "session.report.complete = false;", "complete"),
        (report_writers, "src/commands/new.cc", "Report r; r.plan.fixes += 1;", "r.plan.fixes"),
        (report_writers, "src/commands/new.cc", "++session.report.errors_remaining;", "errors"),
        (report_writers, "src/commands/new.cc", "report.warnings.push_back(text);", "warnings"),
    ],
)
def test_each_check_can_fail(check, path, line, complaint):
    assert list(check(TINY_TREE)) == []
    (found,) = check({**TINY_TREE, path: line})
    assert path in found
    assert complaint in found
