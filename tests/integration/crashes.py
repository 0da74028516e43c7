"""Stops caulk at one of its writes: a system call, or a request."""

import itertools
import queue
import re
import shutil
import subprocess
from collections import Counter

from harness import CAULK, clean_environment
from integration.proxy import pass_on

WRITES = "write,pwrite64,fsync,fdatasync,rename,renameat,renameat2,link,unlink,mkdir"


class Tracer:
    """Runs a command under strace, each time on the site as it is now."""

    def __init__(self, site, scratch, *arguments):
        self._site, self._trace, self._arguments = site, scratch / "trace", arguments
        self._env = clean_environment(**site.env)
        self._saved = shutil.copytree(site.home, scratch / "saved")

    def writes(self, status=0):
        """Of a run that ends well: each call's name, its number among those of that name, and its
        file descriptor if it has one."""
        assert self._run().returncode == status
        calls, counts = [], Counter()
        for name, first in re.findall(r"^\d+ +(\w+)\((\d*)", self._trace.read_text(), re.M):
            counts[name] += 1
            calls.append((name, counts[name], first))
        return calls

    def inject(self, fault, name, number):
        return self._run("-e", f"inject={name}:{fault}:when={number}")

    def _run(self, *flags):
        self._site.catalog.close()
        shutil.rmtree(self._site.home)
        shutil.copytree(self._saved, self._site.home)
        strace = ["strace", "-f", "-o", self._trace, "-e", f"trace={WRITES}", *flags]
        command = [*strace, CAULK, *self._arguments]
        return subprocess.run(command, env=self._env, capture_output=True, text=True, check=False)


def killed_after_request(site, last, *arguments):
    """Kills the command once its write number `last`, from 0, is done. Returns its exit status."""
    writes, running = itertools.count(), queue.Queue()

    def rule(request, forward):
        reply = forward(request)
        is_write = request.method in ("PUT", "DELETE") or request.path.endswith("/register")
        is_commit = site.is_commit and site.is_commit(request)
        if (is_write or is_commit) and next(writes) == last:
            running.get(timeout=60).kill()
        return reply

    proxies = [proxy for proxy in (site.store, site.gate) if proxy]
    for proxy in proxies:
        proxy.rule = rule
    env = clean_environment(**site.env)
    process = subprocess.Popen([CAULK, *arguments], env=env, stdout=subprocess.DEVNULL)
    running.put(process)
    status = process.wait(timeout=120)
    for proxy in proxies:
        proxy.rule = pass_on
    return status
