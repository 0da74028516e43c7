"""Iceberg Java, PyIceberg and DuckDB as judges of a local table. Each is a process of its own,
since damage can crash or hang it.

A request is a line of JSON with a `location`, a `task`, and `where`: null, or a column and the
value that it must have. The answer has `rows`, as text, or an `error`.
"""

import json
import select
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.spark import JARS

HERE = Path(__file__).parent
DEADLINE_SECONDS = 120


@dataclass(frozen=True)
class Failure:
    message: str


class Reader:
    def __init__(self, *command):
        self._command, self._process = command, None

    def ask(self, location, where=None, task="read"):
        """The sorted rows, or a Failure."""
        if self._process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._process = subprocess.Popen(
                self._command, stderr=subprocess.DEVNULL, text=True, **pipes
            )
        request = {"location": str(location), "where": where, "task": task}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        ready, _, _ = select.select([self._process.stdout], [], [], DEADLINE_SECONDS)
        line = self._process.stdout.readline() if ready else ""
        if not line:
            self.stop()
            return Failure("it died" if ready else "it hung")
        answer = json.loads(line)
        return Failure(answer["error"][:300]) if "error" in answer else sorted(answer["rows"])

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None


def start_readers(folder):
    """By name. Java also knows the tasks "plan" and "use"."""
    # Parquet has Hadoop parse this file for every file that it opens. An empty one is far cheaper.
    (folder / "core-default.xml").write_text("<configuration/>")
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]
    java += ["-Diceberg.scan.plan-in-worker-pool=false", "-cp", f"{folder}:{JARS}/model/*"]
    return {
        "Java": Reader(*java, HERE / "JavaReader.java"),
        "PyIceberg": Reader(sys.executable, HERE / "worker.py", "pyiceberg"),
        "DuckDB": Reader(sys.executable, HERE / "worker.py", "duckdb"),
    }
