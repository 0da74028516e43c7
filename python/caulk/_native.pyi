from collections.abc import Callable
from typing import Any, Literal

class Canceller:
    def cancel(self) -> None: ...

class Report:
    def render(
        self, form: Literal["text", "html", "json", "summary"], time_ms: int | None = None
    ) -> str: ...
    def fetch_findings(self) -> None:
        """Copies them into memory, so that their checkpoint can go."""
    def visit_findings(self, visit: Callable[[tuple[Any, ...]], None]) -> None: ...

class Request:
    html: str
    metrics: str
    engine_path: str
    properties: dict[str, str]
    @staticmethod
    def parse(command: str, target: str, flags: dict[str, list[tuple[str | None, str]]]) -> Request:
        """Each keyword has its values, each with its key if it has one. A switch has none."""
    def run(self, canceller: Canceller, engine: Any) -> Report:
        """`engine` is a caulk._engines.Engine, or None."""

class AuditReport:
    def tables(self) -> list[Report]: ...
    def render(self, form: Literal["text", "html", "json", "totals", "metrics"]) -> str: ...

def audit(request: Request, canceller: Canceller, engine: Any) -> AuditReport: ...
def accept(request: Request) -> str:
    """What `--output json` prints."""

def list_tables(request: Request, canceller: Canceller) -> tuple[list[str], list[tuple[str, str]]]:
    """The names, and the kind and the message of each failure."""

def version() -> str: ...
def options_of(command: str) -> list[tuple[str, str, str]]:
    """Each keyword, the shape of its value, and what it takes in words."""

def run_tasks(stores: Stores, outputs: list[str], job: bytes, tasks: list[bytes]) -> list[bytes]:
    """An executor's part of a run on an engine."""

class Receipt:
    partition: int
    size_bytes: int
    rows: int
    copies: list[tuple[str, str]]  # location and block
    def encode(self) -> bytes: ...
    @staticmethod
    def decode(encoded: bytes) -> Receipt: ...

class Frame:
    address: int
    size: int

class FrameStream:
    def next(self) -> Frame | None: ...

class BlockWriter:
    def append(self, frame: Any, rows: int) -> None: ...
    def finish(self) -> Receipt: ...

class Stores:
    """Must outlive its writers."""

    @staticmethod
    def open(
        token: str,
        key: bytes,
        properties: dict[str, str],
        local: str,
        roster: str,
        tls_roots: str = "",
    ) -> Stores: ...
    def writer(self, locations: list[str], partition: int, compression: int) -> BlockWriter: ...
    def read(self, sealed: Receipt, verify: bool) -> FrameStream: ...
    def report(self, location: str, known: set[str]) -> list[Receipt]: ...
    def restore(self, sealed: Receipt, target: str) -> Receipt: ...
    def drop(self, location: str, block: str) -> None: ...
    def join(self, server: str, member: str) -> list[str]: ...
    def save_seal(self, path: str, sealed: list[Receipt], verify: bool) -> None: ...
    def list_folder(self, path: str) -> list[str]: ...
    def read_text(self, path: str) -> str: ...
    def write_text(self, path: str, text: str) -> None: ...
    def delete(self, path: str) -> None: ...

class SealOutcome:
    partitions: list[Receipt]
    evicted: list[tuple[str, str]]
    diverged: list[int]
    warnings: list[str]

class Directory:
    def __init__(self, verify: bool) -> None: ...
    def register(self, receipt: Receipt) -> bool:
        """Whether the copies were admitted."""
    def accept(self, receipt: Receipt) -> None: ...
    def remove_store(self, location: str) -> None: ...
    def seal(self, count: int) -> SealOutcome: ...

class Roster:
    """The driver's list of block servers. It renews their leases, and releases them on close."""

    location: str
    def __init__(self, host: str, token: str, renew_seconds: float) -> None: ...
    def close(self) -> None: ...
