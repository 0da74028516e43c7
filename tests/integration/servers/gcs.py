"""The GCS emulator, made to take many connections, and empty files. Arguments: PORT BUCKET"""

import http.server
import sys
import threading

from gcp_storage_emulator import server

http.server.HTTPServer = http.server.ThreadingHTTPServer
http.server.HTTPServer.request_queue_size = 1024
read_data = server._read_data
server._read_data = lambda *arguments: read_data(*arguments) or b""
handle, turn = server.Router.handle, threading.Lock()


def handle_in_turn(*arguments):
    """Its storage is not made for threads."""
    with turn:
        handle(*arguments)


server.Router.handle = handle_in_turn
server.create_server(
    "127.0.0.1", int(sys.argv[1]), in_memory=True, default_bucket=sys.argv[2]
).run()
