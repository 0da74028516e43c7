"""The GCS emulator, made to take many connections, and empty files. Arguments: PORT BUCKET"""

import http.server
import inspect
import sys
import threading

from gcp_storage_emulator import server, storage

TURN = threading.RLock()


def in_turn(method):
    """Its storage is not made for threads. A whole request cannot wait: its body may be slow."""

    def call(*arguments, **keywords):
        with TURN:
            return method(*arguments, **keywords)

    return call


for name, member in list(vars(storage.Storage).items()):
    if inspect.isfunction(member):
        setattr(storage.Storage, name, in_turn(member))
http.server.HTTPServer = http.server.ThreadingHTTPServer
http.server.HTTPServer.request_queue_size = 1024
read_data = server._read_data
server._read_data = lambda *arguments: read_data(*arguments) or b""
server.create_server(
    "127.0.0.1", int(sys.argv[1]), in_memory=True, default_bucket=sys.argv[2]
).run()
