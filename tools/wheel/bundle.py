"""Makes a wheel that needs no library of the system's, and from it the archive of the program."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 60_000_000
PUBLIC_DOMAIN = {"libsqlite": "SQLite is in the public domain: https://sqlite.org/copyright.html\n"}
PREFACE = """\
caulk comes with these libraries, whose code is unchanged. The folder of each name holds its
licence. Those under the LGPL are shared libraries in caulk.libs, which you may replace.
The recipe and the address of the source of each conda-forge package are in that package.
Arrow's licence covers the libraries that are built into it.
"""


@dataclass(frozen=True)
class Part:
    name: str
    origin: str
    notices: Path | str


def run(module: str, *args: str | Path) -> None:
    command = [sys.executable, "-m", module, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


def conda_parts(prefix: Path) -> Iterator[tuple[Part, list[str]]]:
    """Each package, with the names of its files."""
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name, home = package["name"], Path(package["extracted_package_dir"])
        origin = f"{package['version']} {package['build']} of conda-forge, {package['license']}"
        notices = PUBLIC_DOMAIN.get(name) or home / "info/licenses"
        yield Part(name, origin, notices), [Path(file).name for file in package["files"]]


def bundled_parts(libraries: Path, toolchain: Path, headers: list[str]) -> Iterator[Part]:
    owners = {file: part for part, files in conda_parts(toolchain / "libraries") for file in files}
    for library in libraries.iterdir():
        yield owners[re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)]
    yield owners["libyaml-cpp.a"]
    origin = "parts of GCC's, GPL-3.0-only WITH GCC-exception-3.1"
    yield Part("libstdc++", origin, toolchain / "compiler/share/licenses/libstdc++")
    for name in headers:
        version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}", name], text=True)
        yield Part(name, f"{version} of Debian", Path("/usr/share/doc", name, "copyright"))


def add_licences(folder: Path, parts: set[Part]) -> None:
    lines = {path.name: "as PyPI has it" for path in folder.iterdir() if path.is_dir()}
    for part in parts:
        lines[part.name] = part.origin
        (folder / part.name).mkdir()
        if isinstance(part.notices, str):
            (folder / part.name / "NOTICE").write_text(part.notices)
        elif part.notices.is_dir():
            shutil.copytree(part.notices, folder / part.name, dirs_exist_ok=True)
        else:
            shutil.copy(part.notices, folder / part.name)
    table = "".join(f"{name:22}{origin}\n" for name, origin in sorted(lines.items()))
    (folder / "BUNDLED.txt").write_text(f"{PREFACE}\n{table}")


def write_archive(tree: Path, licences: Path, path: Path) -> None:
    top = tree.name

    def without_python(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        is_python = re.search(r"/(_native\.[^/]*|py\.typed|[^/]*\.(pyi?|java))$", member.name)
        return None if is_python else member

    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name in ("caulk", "caulk.libs"):
            archive.add(tree / name, f"{top}/lib/{name}", filter=without_python)
        archive.add(licences, f"{top}/licenses", filter=without_python)
        link = tarfile.TarInfo(f"{top}/bin/caulk")
        link.type, link.linkname = tarfile.SYMTYPE, "../lib/caulk/caulk"
        archive.addfile(link)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--platform", required=True)
    parser.add_argument("--toolchain", type=Path, required=True, help="what build.sh installed")
    parser.add_argument("--headers", nargs="*", help="the Debian packages that were compiled in")
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    libraries = options.toolchain / "libraries/lib"
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        search = ("--ldpaths", f"{libraries}:{libraries}/mariadb")
        platform = ("--plat", options.platform, "--only-plat")
        run("auditwheel", "repair", *search, *platform, "-z0", "-w", work, options.wheel)
        (repaired,) = work.glob("*.whl")
        run("wheel", "unpack", "--dest", work / "tree", repaired)
        (tree,) = (work / "tree").iterdir()
        if not (tree / "caulk/caulk-spark.jar").exists():
            sys.exit("Maven could not build the Spark plugin: try ./dev jar")
        (licences,) = tree.glob("*.dist-info/licenses")
        parts = bundled_parts(tree / "caulk.libs", options.toolchain, options.headers)
        add_licences(licences, set(parts))
        run("wheel", "pack", "--dest-dir", options.output, tree)
        archive = options.output / f"{tree.name}-linux-x86_64.tar.gz"
        write_archive(tree, licences, archive)
    for path in (options.output / repaired.name, archive):
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")
        if path.stat().st_size > MAX_BYTES:
            sys.exit(f"{path} is larger than {MAX_BYTES:,} bytes")


if __name__ == "__main__":
    main()
