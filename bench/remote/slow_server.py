"""Holds each request for some milliseconds. Arguments: PORT DELAY_MS TARGET

TARGET is the port of a server to relay to, or a folder. Ranges of a folder's files are served with
no check of signatures: a stand-in for a store that is never the bottleneck.
"""

import asyncio
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

PORT, DELAY_SECONDS, TARGET = int(sys.argv[1]), int(sys.argv[2]) / 1000, sys.argv[3]
REQUEST = re.compile(rb"(GET|HEAD) /[^/]+/(\S+) (?:.*\nrange: bytes=(\d*)-(\d+))?", re.I | re.S)


def listing(request: bytes) -> bytes:
    """The files of one folder, in one page."""
    prefix = parse_qs(urlsplit(request.split()[1].decode()).query)["prefix"][0]
    files = "".join(
        f"<Contents><Key>{path.relative_to(TARGET)}</Key><Size>{path.stat().st_size}</Size>"
        '<ETag>"0"</ETag></Contents>'
        for path in sorted(Path(TARGET).glob(f"{prefix}*"))
    )
    page = f"<ListBucketResult><IsTruncated>false</IsTruncated>{files}</ListBucketResult>"
    return f"HTTP/1.1 200 OK\r\nContent-Length: {len(page)}\r\n\r\n{page}".encode()


class Replies(asyncio.Protocol):
    def __init__(self, client: asyncio.Transport) -> None:
        self.client = client

    def data_received(self, data: bytes) -> None:
        self.client.write(data)


class Requests(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        self.client, self.loop = transport, asyncio.get_running_loop()
        self.pending = b""
        self.server: Any = None
        if TARGET.isdigit():
            transport.pause_reading()
            self.connecting = self.loop.create_task(self.connect())

    async def connect(self) -> None:
        address = ("127.0.0.1", int(TARGET))
        self.server, _ = await self.loop.create_connection(lambda: Replies(self.client), *address)
        self.client.resume_reading()

    def data_received(self, data: bytes) -> None:
        self.pending += data
        if self.pending.endswith(b"\r\n\r\n"):  # A check sends no bodies.
            answer = self.server.write if self.server else self.serve
            self.loop.call_later(DELAY_SECONDS, answer, self.pending)
            self.pending = b""

    def serve(self, request: bytes) -> None:
        match = REQUEST.match(request)
        if not match:
            return self.client.write(listing(request))
        method, key, first, last = match.groups()
        with open(os.path.join(TARGET, unquote(key.decode())), "rb", buffering=0) as file:
            size = length = file.seek(0, os.SEEK_END)
            head, content = "200 OK", b""
            if method == b"GET":
                start = int(first) if first else max(0, size - int(last))
                length = (min(int(last) + 1, size) if first else size) - start
                content = os.pread(file.fileno(), length, start)
                head = f"206 OK\r\nContent-Range: bytes {start}-{start + length - 1}/{size}"
        head = f'HTTP/1.1 {head}\r\nETag: "0"\r\nContent-Length: {length}\r\n\r\n'
        self.client.write(head.encode() + content)

    def connection_lost(self, _: Exception | None) -> None:
        if self.server:
            self.server.close()


async def main() -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(Requests, "127.0.0.1", PORT, backlog=2048)
    await server.serve_forever()


asyncio.run(main())
