"""Uses both Arrows in one process. Arguments: DAMAGED_TABLE caulk|pyarrow local|global"""

import os
import sys
from importlib import import_module

table, first, scope = sys.argv[1:]
if scope == "global":
    sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
modules = ["caulk._library", "pyarrow.flight", "pyarrow.parquet", "pyarrow.fs"]
for name in modules if first == "caulk" else reversed(modules):
    import_module(name)

import caulk  # noqa: E402
import pyarrow as pa  # noqa: E402
from caulk import _tasks  # noqa: E402
from caulk._driver import Checkpoint  # noqa: E402

assert caulk.__file__.startswith(sys.prefix)
findings = caulk.check(table, depth="data").findings
sink = pa.BufferOutputStream()
pa.parquet.write_table(findings, sink, compression="zstd")
assert pa.parquet.read_table(pa.BufferReader(sink.getvalue())) == findings
committed = caulk.repair(table).committed

with pa.flight.FlightServerBase("grpc://127.0.0.1:0") as server:
    made = Checkpoint(lambda: "127.0.0.1")
    receipt = _tasks.store(made.ticket, "127.0.0.1", 0, [pa.record_batch({"v": [7]})])
    (sealed,) = made.seal([receipt])
    value = next(_tasks.read(made.ticket, "", sealed))["v"][0]
    pa.flight.connect(f"grpc://127.0.0.1:{server.port}").wait_for_available(timeout=120)

print(
    f"pyarrow {pa.__version__.split('.')[0]}: {len(set(findings['name'].to_pylist()))} findings, "
    f"committed {committed}, {caulk.check(table, depth='data').verdict}, read back {value}"
)
