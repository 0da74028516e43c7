"""A checkpoint as its tasks see it, whatever the engine: store a partition, or read one."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from caulk import _program
from caulk._arrow import pyarrow
from caulk._library import native
from caulk.errors import CaulkError, NotFoundError, UnavailableError

if TYPE_CHECKING:
    import pyarrow as pa

COMPRESSIONS = {None: 0, "none": 0, "lz4": 1, "zstd": 2}
_FRAME_BYTES = 4 << 20
_START_SECONDS = 120


@dataclass(frozen=True, repr=False)
class Ticket:
    """All that a task needs. Engines log their tasks' arguments, so its repr holds no secret."""

    name: str
    storage: str
    copies: int
    compression: int
    verify: bool
    memory_bytes: int
    lease_seconds: float
    folder: str  # The checkpoint's own, under a shared path. Empty with block servers.
    roster: str  # The driver's location. Empty with a shared path.
    token: str
    key: bytes
    properties: dict[str, str]

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __dask_tokenize__(self) -> str:
        return self.name

    def stores(self, local: str = "") -> native.Stores:
        return native.Stores.open(self.token, self.key, self.properties, local, self.roster)


def address_towards(host: str) -> str:
    """This machine's address on the route to `host`. It sends nothing."""
    family, kind, _, _, address = socket.getaddrinfo(host, 9, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, kind) as probe:
        probe.connect(address)
        return probe.getsockname()[0]


def host_of(location: str) -> str:
    return urlsplit(location).hostname or ""


def _start_server(ticket: Ticket, host: str, home: Path, lock: int) -> None:
    # What is here was left by a server that was killed.
    (home / "location").unlink(missing_ok=True)
    for leftover in home.glob("caulk-blocks-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    options = {
        "host": host,
        "storage": ticket.storage,
        "memory-bytes": ticket.memory_bytes,
        "lease": ticket.lease_seconds,
        "folder": home,
        "location-file": home / "location",
    }
    with tempfile.TemporaryFile() as complaints:
        server = subprocess.Popen(
            [_program.path(), "checkpoint", "serve", *(f"--{k}={v}" for k, v in options.items())],
            env=os.environ | {"CAULK_CHECKPOINT_TOKEN": ticket.token},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
            pass_fds=[lock],
            start_new_session=True,  # It must outlive this task's executor.
        )
        threading.Thread(target=server.wait, daemon=True).start()
        assert server.stdout
        with server.stdout:
            if server.stdout.readline():
                return
        complaints.seek(0)
        reason = complaints.read().decode(errors="replace").strip()
    raise UnavailableError(f"the block server on {host} did not start: {reason}")


def _host_server(ticket: Ticket, stores: native.Stores, host: str) -> str:
    """The location of this host's server, which is started if need be.

    A server holds a lock on its home folder for as long as it lives, so whoever gets that lock
    knows that there is none.
    """
    parent = os.environ.get("CAULK_CHECKPOINT_DIR") or tempfile.gettempdir()
    home = Path(parent, f"{ticket.name}-{host}").absolute()
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(home, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            if os.fstat(lock).st_uid != os.getuid():
                raise UnavailableError(f"{home} belongs to another user")
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _start_server(ticket, host, home, lock)
        finally:
            os.close(lock)
        with contextlib.suppress(FileNotFoundError):
            if answers(stores, location := (home / "location").read_text().strip()):
                return location
        time.sleep(0.05)
    raise UnavailableError(f"the block server in {home} does not answer")


def answers(stores: native.Stores, server: str) -> bool:
    try:
        stores.join(server, "")
    except CaulkError:
        return False
    return True


def enlist(ticket: Ticket, host: str) -> tuple[str, list[str]]:
    """Makes this host's server known to the driver. Returns it, and the others."""
    stores = ticket.stores()
    if not answers(stores, ticket.roster):
        raise UnavailableError(
            f"the checkpoint's driver at {ticket.roster} does not answer from {host}: "
            "it was released, or this network needs path="
        )
    own = _host_server(ticket, stores, host)
    return own, [other for other in stores.join(ticket.roster, own) if other != own]


def targets(ticket: Ticket, host: str, partition: int) -> list[str]:
    """Where the copies of a partition go. The driver adds later any that find no place now."""
    if ticket.folder:
        return [ticket.folder]
    own, others = enlist(ticket, host)
    chosen, stores = [own], ticket.stores()
    for step in range(len(others)):
        other = others[(partition + step) % len(others)]
        if len(chosen) < ticket.copies and answers(stores, other):
            chosen.append(other)
    return chosen


def _frames(batch: pa.RecordBatch) -> Iterator[tuple[pa.Buffer, int]]:
    """Each frame is a whole Arrow IPC stream, so it can be read without any other."""
    pa = pyarrow("a checkpoint")
    step = max(1, batch.num_rows * _FRAME_BYTES // max(1, batch.get_total_buffer_size()))
    if step < batch.num_rows:  # The quick measure counts all of what a slice was cut from.
        step = max(1, batch.num_rows * _FRAME_BYTES // max(1, pa.ipc.get_record_batch_size(batch)))
    for start in range(0, max(1, batch.num_rows), step):
        piece, sink = batch.slice(start, step), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(piece)
        yield sink.getvalue(), piece.num_rows


def store(ticket: Ticket, host: str, partition: int, batches: Iterable[pa.RecordBatch]) -> bytes:
    """Stores one attempt, and returns its receipt."""
    stores = ticket.stores()
    writer = stores.writer(targets(ticket, host, partition), partition, ticket.compression)
    for batch in batches:
        for frame, rows in _frames(batch):
            writer.append(frame, rows)
    return writer.finish().encode()


def read(ticket: Ticket, host: str, sealed: bytes) -> Iterator[pa.RecordBatch]:
    """The sealed value of a partition, from this host's copy if that is good."""
    pa = pyarrow("a checkpoint")
    receipt = native.Receipt.decode(sealed)
    near = (place for place, _ in receipt.copies if ticket.roster and host_of(place) == host)
    try:
        stream = ticket.stores(next(near, "")).read(receipt, ticket.verify)
        while frame := stream.next():
            yield from pa.ipc.open_stream(pa.foreign_buffer(frame.address, frame.size, frame))
    except CaulkError as error:
        if reason := _why_gone(ticket):
            message = f"cannot read partition {receipt.partition} of {ticket.name}: {reason}"
            raise type(error)(message) from None
        raise


def _why_gone(ticket: Ticket) -> str | None:
    """After a release, the stores' own errors would send the reader after a network fault."""
    stores = ticket.stores()
    if ticket.roster:
        if not answers(stores, ticket.roster):
            return "the checkpoint was released, or its driver has ended or cannot be reached"
        return None
    try:
        stores.read_text(f"{ticket.folder}/lease")
    except CaulkError as error:
        if isinstance(error, NotFoundError):
            return "the checkpoint was released, or has expired"
    return None
