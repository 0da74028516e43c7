"""Proxies on loopback that stand between caulk and a real server, to watch it or inject faults.

A rule is a function of a request and of `forward`, which passes a request on and gives the
server's reply. The rule returns what the client gets: a reply, or None for a closed connection.
"""

import http.client
import json
import select
import socket
import socketserver
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # Names are in lower case.
    body: bytes


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut: bool = False  # The connection closes before the promised length is reached.

    @classmethod
    def of(cls, status, document):
        return cls(status, json.dumps(document).encode(), {"content-type": "application/json"})

    @classmethod
    def s3_error(cls, status, code):
        return cls(status, f"<Error><Code>{code}</Code><Message>no</Message></Error>".encode())


def pass_on(request, forward):
    return forward(request)


class _Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.rule = pass_on
        self.requests = []
        self.errors = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def answer(self, request, forward):
        self.requests.append(request)
        try:
            return self.rule(request, forward)
        except Exception as error:  # A broken rule must fail its test, and not pass for a fault.
            self.errors.append(error)

    def finish_request(self, *arguments):
        with suppress(OSError):  # Clients get killed, and refuse certificates.
            super().finish_request(*arguments)


class _HttpHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body)
        reply = self.server.answer(request, self.server.forward)
        self.close_connection = reply is None or reply.cut
        if reply is None:
            return
        self.send_response_only(reply.status)
        own = {"content-length": len(reply.body) + reply.cut} if self.command != "HEAD" else {}
        for name, value in {"content-length": 0, **reply.headers, **own}.items():
            if name not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class HttpProxy(_Proxy):
    """`behind` is a rule that completes the server, and so counts as a part of it."""

    def __init__(self, target, behind=pass_on, tls=None):
        super().__init__(_HttpHandler)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.behind = behind
        self.aim_at(target)
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)

    def aim_at(self, target):
        self._target = urlsplit(target).netloc

    def forward(self, request):
        return self.behind(request, self._send)

    def _send(self, request):
        with closing(http.client.HTTPConnection(self._target)) as connection:
            connection.request(request.method, request.path, request.body or None, request.headers)
            reply = connection.getresponse()
            headers = {name.lower(): value for name, value in reply.getheaders()}
            return Reply(reply.status, reply.read(), headers)


class _PostgresHandler(socketserver.BaseRequestHandler):
    READY_FOR_QUERY = b"Z\0\0\0\5I"

    def handle(self):
        client = self.request
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as server:

            def forward(statement):
                server.sendall(statement)
                reply = server.recv(1 << 16)
                while not reply.endswith(self.READY_FOR_QUERY) and (more := server.recv(1 << 16)):
                    reply += more
                return reply

            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 16)
                if source is client and b"iceberg_tables" in data:
                    source, data = server, self.server.answer(data, forward)
                if not data:
                    return
                (server if source is client else client).sendall(data)


class PostgresProxy(_Proxy):
    """Its requests are the bytes of each statement about `iceberg_tables`."""

    def __init__(self, target_port):
        super().__init__(_PostgresHandler)
        self.target_port = target_port


class _MysqlHandler(_PostgresHandler):
    READY_FOR_QUERY = b""  # An update's reply is one packet. The rest of others' passes unseen.


class MysqlProxy(_Proxy):
    """Likewise."""

    def __init__(self, target_port):
        super().__init__(_MysqlHandler)
        self.target_port = target_port
