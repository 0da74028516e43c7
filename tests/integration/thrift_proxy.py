"""A proxy before a Thrift server. Its requests and replies are whole messages."""

import socket
import socketserver
from contextlib import suppress
from dataclasses import dataclass

from hive_metastore import ThriftHiveMetastore
from integration.proxy import _Proxy
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TMessageType, TType
from thrift.transport.TTransport import TMemoryBuffer, TTransportBase


@dataclass
class Message:
    method: str
    number: int
    data: bytes

    @property
    def arguments(self):
        protocol = TBinaryProtocol(TMemoryBuffer(self.data))
        protocol.readMessageBegin()
        arguments = getattr(ThriftHiveMetastore, f"{self.method}_args")()
        arguments.read(protocol)
        return arguments

    def reply(self, **fields):
        """A reply of the test's own making."""
        buffer = TMemoryBuffer()
        protocol = TBinaryProtocol(buffer)
        protocol.writeMessageBegin(self.method, TMessageType.REPLY, self.number)
        getattr(ThriftHiveMetastore, f"{self.method}_result")(**fields).write(protocol)
        return Message(self.method, self.number, buffer.getvalue())


class _Recorder(TTransportBase):
    def __init__(self, stream):
        self.stream, self.data = stream, bytearray()

    def read(self, size):
        if not (data := self.stream.read(size)):
            raise EOFError
        self.data += data
        return data


class _Skipper(TBinaryProtocol):
    readString = TBinaryProtocol.readBinary


def _read_message(stream):
    protocol = _Skipper(_Recorder(stream))
    method, _, number = protocol.readMessageBegin()
    protocol.skip(TType.STRUCT)
    method = method.decode() if isinstance(method, bytes) else method
    return Message(method, number, bytes(protocol.trans.data))


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with self.server.connect() as upstream, suppress(EOFError):
            forward = lambda call: _exchange(upstream, call)  # noqa: E731
            while reply := self.server.answer(_read_message(self.rfile), forward):
                self.wfile.write(reply.data)


def _exchange(upstream, call):
    upstream.sendall(call.data)
    with upstream.makefile("rb") as stream:
        return _read_message(stream)


class ThriftProxy(_Proxy):
    def __init__(self, target_port):
        super().__init__(_Handler)
        self.target_port = target_port

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.target_port))

    def forward(self, call):
        with self.connect() as upstream:
            return _exchange(upstream, call)
