"""The GCS emulator, made to take many connections at once, and empty files. Arguments: PORT BUCKET"""

import http.server
import sys

from gcp_storage_emulator import server

http.server.HTTPServer = http.server.ThreadingHTTPServer
http.server.HTTPServer.request_queue_size = 1024
read_data = server._read_data
server._read_data = lambda *arguments: read_data(*arguments) or b""
server.create_server(
    "127.0.0.1", int(sys.argv[1]), in_memory=True, default_bucket=sys.argv[2]
).run()
