"""Answers each line of JSON with the rows that PyIceberg or DuckDB reads. See __init__.py."""

import json
import sys
import tempfile
import warnings
from pathlib import Path


def pyiceberg():
    from pyiceberg.expressions import AlwaysTrue, EqualTo, IsNull
    from pyiceberg.manifest import clear_manifest_cache
    from pyiceberg.table import StaticTable

    def read(location, where):
        clear_manifest_cache()
        wanted = AlwaysTrue()
        if where:
            wanted = IsNull(where[0]) if where[1] is None else EqualTo(*where)
        rows = StaticTable.from_metadata(location).scan(wanted).to_arrow().to_pylist()
        return [list(row.values()) for row in rows]

    serve(read)


def duckdb():
    sys.path.append(str(Path(__file__).parents[1]))
    from engines import DuckDB

    with tempfile.TemporaryDirectory() as folder, DuckDB.start(folder) as engine:
        serve(engine.scan)


def serve(read):
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = {"rows": [repr(row) for row in read(request["location"], request["where"])]}
        except BaseException as error:  # Rust's panics are no Exception.
            answer = {"error": repr(error)}
            if "invalidated" in answer["error"] or "INTERNAL" in answer["error"]:
                raise
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"pyiceberg": pyiceberg, "duckdb": duckdb}[sys.argv[1]]()
