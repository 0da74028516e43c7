"""A root with glibc 2.28 and no library of the build's, in which the wheel is installed."""

import json
import subprocess
import tarfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import REPO
from harness.program import Outcome
from harness.spark import JARS
from waiting import PATIENCE_SECONDS

INSTALLED = JARS.parent / "wheel"
# All that a manylinux wheel may expect beside glibc, each as old as RHEL 8's or older.
SYSTEM = ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1")


@dataclass
class Root:
    """It sees the tests' temporary files and loopback, and neither the checkout nor /usr."""

    folder: Path
    shared: Path

    def run(self, *command, env=(), mounts=()):
        glibc = INSTALLED / "compiler/x86_64-conda-linux-gnu/sysroot/lib64"
        box = ["bwrap", "--die-with-parent", "--unshare-pid", "--proc", "/proc", "--dev", "/dev"]
        box += ["--tmpfs", "/tmp", "--bind", self.shared, self.shared, "--chdir", "/tmp"]
        for name, link in (("env", "/usr/bin/env"), ("bash", "/bin/sh")):
            box += ["--symlink", INSTALLED / "users/old/bin" / name, link]
        mounts = {
            "/lib64": glibc,
            **{f"/usr/lib64/{name}": INSTALLED / "system/lib" / name for name in SYSTEM},
            **{f"/etc/{name}": f"/etc/{name}" for name in ("hosts", "passwd")},
            INSTALLED / "users": INSTALLED / "users",
            **dict(mounts),
        }
        for target, source in mounts.items():
            box += ["--ro-bind", source, target]
        variables = {"HOME": "/tmp", "AWS_EC2_METADATA_DISABLED": "true", **dict(env)}
        return subprocess.run(
            [*map(str, box), *map(str, command)],
            env={"PATH": "/usr/bin:/bin", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def output(self, *command, **options):
        done = self.run(*command, **options)
        assert done.returncode == 0, done.stdout + done.stderr[-5000:]
        return done.stdout

    def caulk(self, site, *args, program=None, **options):
        """Runs the archive's program, which has no Python to lend it libraries."""
        program = program or next(self.folder.glob("caulk-*/bin/caulk"))
        done = self.run(program, *args, "--output", "json", env=site.env, **options)
        assert done.stdout, done.stderr
        return Outcome(done.returncode, json.loads(done.stdout), done.stderr)

    def python(self, age, script, *args, packages=(), **variables):
        """Runs a script on the "old" or the "new" Python, which has the wheel and `packages`."""
        home, tools = self.folder / age, INSTALLED / "users/old"
        (path := self.folder / "script.py").write_text(script)
        variables |= {
            "PATH": f"{home}/bin:{tools}/bin:/usr/bin",
            "PYTHONPATH": ":".join([*(f"{INSTALLED}/users/{name}" for name in packages), "/lent"]),
        }
        mounts = {}
        for name in ("pyspark", "py4j"):  # They serve any Python, and are slow to install.
            mounts[f"/lent/{name}"] = Path(find_spec(name).origin).parent
        return self.output(home / "bin/python", path, *args, env=variables, mounts=mounts)


def newest(pattern):
    return max((REPO / "dist").glob(pattern), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="session")
def wheel():
    return newest("caulk-*-abi3-*.whl")


@pytest.fixture(scope="session")
def root(tmp_path_factory, wheel):
    root = Root(tmp_path_factory.mktemp("root"), tmp_path_factory.getbasetemp())
    with tarfile.open(newest("caulk-*.tar.gz")) as files:
        files.extractall(root.folder, filter="data")
    for age in ("old", "new"):
        python, home = INSTALLED / "users" / age / "bin/python", root.folder / age
        root.output(python, "-m", "venv", "--without-pip", home)
        install = ("-m", "pip", "--python", home, "install", "--no-index", f"/{wheel.name}")
        root.output(python, *install, mounts={f"/{wheel.name}": wheel})
    return root
