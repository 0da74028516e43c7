"""A checkpoint as its driver sees it, whatever the engine.

The driver hands out a Ticket, accepts the receipts that the engine returns, asks the stores what
else they hold, and seals. From then until the release a thread keeps the checkpoint in order: it
evicts what lost or came late, and restores the copies of servers that have gone.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from caulk import _flags, _shared_path
from caulk._library import native
from caulk._tasks import COMPRESSIONS, Ticket
from caulk.errors import CaulkError, CaulkWarning, UsageError

Storage = Literal["disk", "memory", "memory_and_disk"]
Compression = Literal["lz4", "zstd", "none"] | None

_WATCH_SECONDS = 0.5
_unreleased: set[Checkpoint] = set()


@dataclass(frozen=True)
class CheckpointInfo:
    """What a checkpoint holds, and what sealing it found so far."""

    name: str
    partitions: int
    rows: int
    size_bytes: int
    """Of one copy, after compression."""
    copies: int
    """The fewest stores that hold any one partition."""
    diverged: list[int]
    """The partitions of which attempts stored different values."""
    evicted: int
    """How many copies of other values were turned away."""
    locations: list[str]
    """Its block servers, or its folder under the shared path."""
    warnings: list[str]
    released: bool


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise UsageError(message)


def _positive_setting(variable: str, default: int) -> int:
    text = os.environ.get(variable, str(default))
    _require(text.isdecimal() and int(text) > 0, f"{variable} takes a whole number above 0")
    return int(text)


class Checkpoint:
    """As a context manager, it releases itself if the block fails."""

    def __init__(
        self,
        driver_host: Callable[[], str],
        *,
        storage: Storage = "disk",
        copies: int = 1,
        compression: Compression = "lz4",
        encrypt: bool = False,
        path: str | os.PathLike[str] | None = None,
        verify: bool = True,
        properties: Mapping[str, Any] | None = None,
    ) -> None:
        levels = ("disk", "memory", "memory_and_disk")
        _require(storage in levels, f"storage is one of {', '.join(levels)}")
        _require(type(copies) is int and 1 <= copies <= 3, "copies is 1, 2 or 3")
        _require(compression in COMPRESSIONS, "compression is lz4, zstd or None")
        _require(type(encrypt) is type(verify) is bool, "encrypt and verify are True or False")
        _require(
            path is None or (storage, copies) == ("disk", 1),
            "a shared path keeps one copy, on its own storage: leave out storage and copies",
        )
        name, token = _shared_path.new_name(), secrets.token_hex(32)
        lease_seconds = _positive_setting("CAULK_LEASE_SECONDS", 60)
        memory_bytes = _positive_setting("CAULK_MEMORY_BYTES", 1 << 30)
        folder = "" if path is None else f"{_shared_path.absolute(path)}/{name}"
        settings = _flags.properties(properties or {})
        self._roster = None if folder else native.Roster(driver_host(), token, lease_seconds / 10)
        self.ticket = Ticket(
            name=name,
            storage=storage,
            copies=copies,
            compression=COMPRESSIONS[compression],
            verify=verify,
            memory_bytes=memory_bytes,
            lease_seconds=lease_seconds,
            folder=folder,
            roster=self._roster.location if self._roster else "",
            token=token,
            key=secrets.token_bytes(32) if encrypt else b"",
            properties=settings,
        )
        self._stores = self.ticket.stores()
        if folder:
            _shared_path.renew(self._stores, folder)
        self._directory = native.Directory(verify)
        self._lock = threading.Lock()
        self._sealed: list[native.Receipt] | None = None
        self._diverged: set[int] = set()
        self._evicted: set[tuple[str, str]] = set()
        self._warnings: list[str] = []
        self._released = False
        self._wake = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name=name, daemon=True)
        self._keeper.start()
        _unreleased.add(self)

    def __enter__(self) -> Checkpoint:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._release_quietly()

    def warn(self, message: str, stacklevel: int = 3) -> None:
        self._warnings.append(message)
        warnings.warn(message, CaulkWarning, stacklevel=stacklevel)

    def seal(self, accepted: Iterable[bytes]) -> list[bytes]:
        """Takes the receipt of each partition from the engine, and returns the sealed ones."""
        receipts = [native.Receipt.decode(encoded) for encoded in accepted]
        with self._lock:
            for receipt in receipts:
                self._directory.accept(receipt)
            servers = self._survey(receipts)
            outcome = self._directory.seal(len(receipts))
            self._diverged.update(outcome.diverged)
            self._evicted.update(outcome.evicted)
            sealed = self._sealed = self._restore(outcome.partitions, servers)
        if self.ticket.folder:
            self._stores.save_seal(self.ticket.folder, sealed, self.ticket.verify)
        self._wake.set()
        for message in outcome.warnings:
            self.warn(message, stacklevel=4)
        if sealed and (fewest := min(map(_store_count, sealed))) < self.ticket.copies:
            self.warn(
                f"{self.ticket.copies} copies were asked for, but some partitions have {fewest}: "
                f"each needs a host of its own, and {len(servers)} ran tasks",
                stacklevel=4,
            )
        return [receipt.encode() for receipt in sealed]

    def info(self) -> CheckpointInfo:
        with self._lock:
            if self._sealed is not None and not self._released:
                self._survey(self._sealed)
                self._sealed = self._directory.seal(len(self._sealed)).partitions
            sealed = self._sealed or []
            return CheckpointInfo(
                name=self.ticket.name,
                partitions=len(sealed),
                rows=sum(receipt.rows for receipt in sealed),
                size_bytes=sum(receipt.size_bytes for receipt in sealed),
                copies=0 if self._released else min(map(_store_count, sealed), default=0),
                diverged=sorted(self._diverged),
                evicted=len(self._evicted),
                locations=sorted({place for receipt in sealed for place, _ in receipt.copies}),
                warnings=list(self._warnings),
                released=self._released,
            )

    def release_when(self, has_ended: Callable[[], bool]) -> None:
        """Releases it soon after `has_ended` first holds, which another thread keeps asking."""

        def watch() -> None:
            while not (self._released or has_ended()):
                time.sleep(_WATCH_SECONDS)
            self._release_quietly()

        threading.Thread(target=watch, name=f"{self.ticket.name}-watch", daemon=True).start()

    def abandon(self) -> None:
        """Releases it soon. The garbage collector may call this on any thread."""
        with contextlib.suppress(RuntimeError):  # Too late for a thread, and _release_all follows.
            threading.Thread(target=self._release_quietly).start()

    def _release_quietly(self) -> None:
        with contextlib.suppress(CaulkError):
            self.release()

    def release(self) -> None:
        self._released = True
        self._wake.set()
        self._keeper.join()
        with self._lock:
            if self not in _unreleased:
                return
            if self._roster:
                self._roster.close()
            else:
                _shared_path.remove(self._stores, self.ticket.folder)
            _unreleased.remove(self)

    def _survey(self, known: list[native.Receipt]) -> list[str]:
        """Tells the directory of the blocks that it has not heard of, and returns the stores that
        answered. It forgets a server that does not, until it answers again."""
        blocks: dict[str, set[str]] = {}
        for receipt in known:
            for location, block in receipt.copies:
                blocks.setdefault(location, set()).add(block)
        ticket, alive = self.ticket, []
        for location in self._stores.join(ticket.roster, "") if ticket.roster else [ticket.folder]:
            try:
                reported = self._stores.report(location, blocks.get(location, set()))
            except CaulkError:
                if ticket.roster:
                    self._directory.remove_store(location)
                continue
            alive.append(location)
            for receipt in reported:
                if not self._directory.register(receipt):
                    self._diverged.add(receipt.partition)
                    self._evicted.update(receipt.copies)
        return alive

    def _restore(self, sealed: list[native.Receipt], servers: list[str]) -> list[native.Receipt]:
        for receipt in sealed:
            holders = {location for location, _ in receipt.copies}
            for step in range(len(servers)):
                target = servers[(receipt.partition + step) % len(servers)]
                if self._released or not 0 < len(holders) < self.ticket.copies:
                    break
                if target not in holders:
                    with contextlib.suppress(CaulkError):
                        self._directory.register(self._stores.restore(receipt, target))
                        holders.add(target)
        return self._directory.seal(len(sealed)).partitions

    def _keep(self) -> None:
        dropped: set[tuple[str, str]] = set()
        pause_seconds = min(self.ticket.lease_seconds / 4, 60)
        while True:
            self._wake.wait(pause_seconds)
            self._wake.clear()
            if self._released:
                return
            with contextlib.suppress(CaulkError):  # The next round tries again.
                if self.ticket.folder:
                    _shared_path.renew(self._stores, self.ticket.folder)
                self._tidy(dropped)

    def _tidy(self, dropped: set[tuple[str, str]]) -> None:
        with self._lock:
            if self._sealed is None:
                return
            alive = self._survey(self._sealed)
            self._sealed = self._restore(self._directory.seal(len(self._sealed)).partitions, alive)
            doomed = [copy for copy in self._evicted - dropped if copy[0] in alive]
        for copy in doomed:
            self._stores.drop(*copy)
            dropped.add(copy)


def _store_count(receipt: native.Receipt) -> int:
    return len({location for location, _ in receipt.copies})


@atexit.register
def _release_all() -> None:
    for checkpoint in list(_unreleased):
        checkpoint._release_quietly()


# A forked child does not own its parent's checkpoints.
os.register_at_fork(after_in_child=_unreleased.clear)
