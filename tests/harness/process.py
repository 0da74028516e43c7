"""Watches and steers a running caulk: on a terminal, held at a file, or counting what it opens."""

import ctypes
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import time
from collections import Counter
from contextlib import contextmanager

from waiting import PATIENCE_SECONDS

from harness.forge import local_path
from harness.program import CAULK, clean_environment

IN_OPEN, IN_CLOSE_NOWRITE = 0x20, 0x10


class Terminal:
    """caulk on a pseudo-terminal. `screen` is all that it has shown so far."""

    def __init__(self, *args, env=None, stdout=None):
        self._master, slave = pty.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            [CAULK, *map(os.fspath, args)],
            stdin=slave,
            stdout=stdout or slave,
            stderr=slave,
            env=clean_environment(**{"TERM": "xterm", **(env or {})}),
            cwd="/",
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def _read(self):
        assert select.select([self._master], [], [], PATIENCE_SECONDS)[0], self.screen
        try:
            text = os.read(self._master, 1 << 16)
        except OSError:  # The other side has closed.
            return False
        self.screen += text.decode(errors="replace")
        return bool(text)

    def wait_for(self, text):
        while text not in self.screen:
            assert self._read(), self.screen

    def type(self, text):
        os.write(self._master, text.encode())

    def finish(self):
        """The exit status."""
        while self._read():
            pass
        return self.process.wait(PATIENCE_SECONDS)


def interrupt_at(location, *args, how=signal.SIGINT):
    """Runs caulk, and signals it while it opens this file."""
    return act_at(location, lambda process: process.send_signal(how), *args)


def act_at(location, action, *args):
    """Runs caulk, and calls `action(process)` while a lease holds up its opening of this file."""
    lease = os.open(local_path(location), os.O_RDONLY)
    fcntl.fcntl(lease, fcntl.F_SETSIG, signal.SIGURG)  # Which is ignored, unlike SIGIO.
    fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    with subprocess.Popen(
        [CAULK, *map(os.fspath, args)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=clean_environment(),
        cwd="/",
    ) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while fcntl.fcntl(lease, fcntl.F_GETLEASE) == fcntl.F_WRLCK:
                assert process.poll() is None, process.communicate()
                assert time.monotonic() < deadline, f"caulk never opened {location}"
                time.sleep(0.005)
            action(process)
        finally:
            os.close(lease)
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)


@contextmanager
def counting_opens(locations):
    """Yields a Counter that, after the block, says how often each of these files was opened."""
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    assert watcher >= 0
    # Closes are watched too, since the kernel merges equal events that follow each other.
    mask = IN_OPEN | IN_CLOSE_NOWRITE
    watches = {libc.inotify_add_watch(watcher, bytes(local_path(p)), mask): p for p in locations}
    assert min(watches) >= 0
    opens = Counter()
    with open(watcher, "rb", buffering=0) as events:
        yield opens
        for watch, event, _, _ in struct.iter_unpack("iIII", events.read(1 << 20) or b""):
            if event & IN_OPEN:
                opens[watches[watch]] += 1
