"""The package and the C++ library, as their users install them."""

import os
import shutil
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
from harness import REPO

USE = """
import sys, pyarrow as pa, caulk
from caulk import _tasks
from caulk._driver import Checkpoint
assert caulk.__file__.startswith(sys.prefix)
made = Checkpoint(lambda: "127.0.0.1")
(sealed,) = made.seal([_tasks.store(made.ticket, "127.0.0.1", 0, [pa.record_batch({"v": [7]})])])
print(caulk.check(sys.argv[1]).verdict, next(_tasks.read(made.ticket, "", sealed))["v"][0])
"""


def run(*command, cwd="/"):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment.setdefault("CXX", "c++")  # The name under which ccache knows the objects.
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def table(lake):
    return lake.create("db.t", pa.table({"id": [1, 2, 3]})).metadata_location


def test_pip_installs_from_a_git_url_into_a_clean_environment(tmp_path, table):
    # A repository of the files as they are now, committed or not.
    source, environment = tmp_path / "source", tmp_path / "environment"
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=REPO
    ).split("\0"):
        if (REPO / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, source / name)
    identity = ("-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "--message=test"]):
        run("git", *identity, *step, cwd=source)

    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", f"git+file://{source}")
    shutil.rmtree(source)
    assert "pyarrow" not in run(environment / "bin/pip", "list")
    alone = "import sys, caulk; print(caulk.check(sys.argv[1]).verdict)"
    assert run(environment / "bin/python", "-c", alone, table) == "sound\n"
    run(environment / "bin/pip", "install", "--no-compile", "pyarrow==17.*")
    for first in ("pyarrow.flight", "caulk._library"):
        script = f"import {first}{USE}"
        assert run(environment / "bin/python", "-c", script, table) == "sound 7\n"
    assert "SOUND" in run(environment / "bin/caulk", "check", table)
    versions = (
        "import caulk, importlib.metadata as m; print(caulk.__version__ == m.version('caulk'))"
    )
    assert run(environment / "bin/python", "-c", versions) == "True\n"
    jar = run(environment / "bin/python", "-c", "import caulk; print(caulk.spark.jar())").strip()
    assert jar.startswith(str(environment))
    assert "caulk/spark/SealPlugin.class" in zipfile.ZipFile(jar).namelist()


def test_without_a_jdk_the_build_goes_on_and_jar_says_what_is_missing(tmp_path):
    project = f"project(p NONE)\ninclude({REPO}/cmake/SparkPlugin.cmake)\nmessage(STATUS went-on)"
    (tmp_path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.22)\n{project}")
    nowhere = (f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY")
    make = ("-GNinja", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}")
    assert "went-on" in run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *nowhere, *make)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path)

    for source in (REPO / "python/caulk").glob("*.py"):
        (tmp_path / "caulk").mkdir(exist_ok=True)
        shutil.copy(source, tmp_path / "caulk")
    command = [sys.executable, "-S", "-c", "import caulk; caulk.spark.jar()"]
    error = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "NotFoundError" in error and "without a JDK" in error and "apt-get install" in error


def test_the_cpp_example_builds_against_an_installed_caulk(tmp_path, table):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    run("cmake", "--install", REPO / "build/release", "--prefix", prefix)
    run("cmake", "-S", REPO / "examples/cpp", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    assert run(build / "example", table) == "1 diverged; every read gives heads\nsound\n"
    assert "SOUND" in run(prefix / "bin/caulk", "check", table)


def test_a_missing_library_gets_the_command_that_installs_it(tmp_path):
    hidden = "-DCMAKE_IGNORE_PATH=/usr/include;/include;/usr/local/include"
    done = subprocess.run(["cmake", "-S", REPO, "-B", tmp_path, hidden], capture_output=True)
    assert done.returncode != 0
    assert b"apt-get install" in done.stderr and b"libisal-dev" in done.stderr
