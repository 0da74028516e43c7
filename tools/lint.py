"""Runs the linters on the given files, or on every file that git knows.

clang-tidy is slow, so a pass is remembered under a digest of all that it depends on.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TOOLS = Path(sys.executable).parent
BUILD = Path("build/release")
CACHE = Path(os.environ.get("CAULK_CACHE", "build"))
PASSES = CACHE / "tidy"
JAVA_FORMAT = "com.google.googlejavaformat.java.Main"
CHECKSTYLE = "com.puppycrawl.tools.checkstyle.Main"


def run(tool: str, *args: str | Path) -> bool:
    return subprocess.run([TOOLS / tool, *args], check=False).returncode == 0


def run_java(main_class: str, *args: str | Path) -> bool:
    # The formatter parses with javac's own classes.
    packages = ("api", "code", "file", "parser", "tree", "util")
    exports = [f"--add-exports=jdk.compiler/com.sun.tools.javac.{p}=ALL-UNNAMED" for p in packages]
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *exports]
    command = [*java, "-cp", f"{CACHE}/jars/lint/*", main_class, *map(str, args)]
    return subprocess.run(command, check=False).returncode == 0


def tracked_files() -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).splitlines()
    return [Path(name) for name in names if Path(name).is_file()]


@cache
def included_by(path: Path) -> frozenset[Path]:
    """The file and every project header that it reaches."""
    found = {path}
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
        for root in (Path("include"), Path("src"), Path("tests"), Path(), path.parent):
            if (root / name).is_file():
                found |= included_by(root / name)
    return frozenset(found)


def tidy(path: Path, command: str) -> bool:
    digest = hashlib.sha256(command.replace(str(Path.cwd()), "").encode())
    for part in (Path(".clang-tidy"), Path("requirements-dev.txt"), *sorted(included_by(path))):
        digest.update(part.read_bytes())
    stamp = PASSES / digest.hexdigest()
    if stamp.exists():
        return True
    arguments = ["--quiet", "--extra-arg=-Wno-unknown-warning-option", "-p", str(BUILD), str(path)]
    result = subprocess.run(
        [TOOLS / "clang-tidy", *arguments], check=False, capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, sep="", flush=True)
        return False
    PASSES.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def tidy_all(sources: list[Path]) -> bool:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    with ThreadPoolExecutor(int(os.environ.get("CAULK_JOBS", os.cpu_count() or 1))) as pool:
        results = list(pool.map(lambda p: tidy(p, commands.get(p.absolute(), "")), sources))
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite files instead of checking")
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()
    files = options.files or tracked_files()
    cpp = [path for path in files if path.suffix in (".cc", ".h")]
    java = [path for path in files if path.suffix == ".java"]
    python = [path for path in files if path.suffix in (".py", ".pyi")]
    typed = [path for path in python if path.parts[0] != "tests"]
    if options.format:
        passed = [
            not cpp or run("clang-format", "-i", *cpp),
            not java or run_java(JAVA_FORMAT, "--replace", *java),
            not python or run("ruff", "check", "--quiet", "--fix-only", *python),
            not python or run("ruff", "format", "--quiet", *python),
        ]
    else:
        passed = [
            not cpp or run("clang-format", "--dry-run", "--Werror", *cpp),
            not java or run_java(JAVA_FORMAT, "--dry-run", "--set-exit-if-changed", *java),
            not java or run_java(CHECKSTYLE, "-c", "tools/java/checkstyle.xml", *java),
            not python or run("ruff", "check", *python),
            not python or run("ruff", "format", "--check", *python),
            not typed or run("mypy", *typed),
            tidy_all([path for path in cpp if path.suffix == ".cc"]),
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
