"""Presses Tab in real shells."""

import os
import pty
import re
import select
import subprocess
import time

import pytest
from harness import CAULK, caulk, clean_environment
from waiting import PATIENCE_SECONDS

STARTS = {
    "bash": (["--norc", "-i"], "source <(caulk completion bash)"),
    "zsh": (["-f", "-i"], "autoload compinit; compinit -u -D; source <(caulk completion zsh)"),
    "fish": (["--no-config", "-i"], "caulk completion fish | source"),
}
CASES = {
    "rep": "repair",
    "help rec": "recover",
    "completion z": "zsh",
    "checkpoint ver": "checkpoint verify",
    "checkpoint serve --storage memory_": "memory_and_disk",
    "check t --fail": "--fail-on",
    "check t --fail-on w": "warning",
    "check t --depth=fo": "--depth=footers",
    "check --all --output j": "json",
    "repair t --dry": "--dry-run",
    "repair t --only record-c": "record-count-wrong",
    "explain file-mis": "file-missing",
    "check t --html pag": "page.html",
    "check pag": "page.html",
    "check t --catalog pag": "--catalog pag",
    "check t --dry": "--dry",
}


@pytest.mark.parametrize("shell", STARTS)
def test_tab(shell, tmp_path):
    """The shell's own `caulk` then prints the words as they were completed."""
    (tmp_path / "page.html").touch()
    flags, setup = STARTS[shell]
    show = "printf '<%s>' $argv; echo" if shell == "fish" else "printf '<%s>' \"$@\"; echo"
    stub = f"function caulk; {show}; end" if shell == "fish" else f"caulk() {{ {show}; }}"
    path = f"{CAULK.parent}{os.pathsep}{os.environ['PATH']}"
    near, far = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", shell, *flags],
        stdin=far,
        stdout=far,
        stderr=far,
        cwd=tmp_path,
        env=clean_environment(PATH=path, HOME=str(tmp_path), TERM="dumb"),
    )

    def enter(keys):
        os.write(near, f"{keys} END\n".encode())
        screen, deadline = "", time.monotonic() + PATIENCE_SECONDS
        while not (words := re.search(r"((?:<[^<>]*>)*)<END>", screen)):
            assert select.select([near], [], [], max(0, deadline - time.monotonic()))[0], screen
            screen += os.read(near, 4096).decode(errors="replace")
        return " ".join(re.findall("<(.*?)>", words[1]))

    try:
        enter(f"{setup}; {stub}; caulk")
        completed = {typed: enter(f"caulk {typed}\t") for typed in CASES}
    finally:
        process.kill()
        process.wait()
        os.close(near)
        os.close(far)
    assert {k: v for k, v in completed.items() if not v.endswith(CASES[k])} == {}


@pytest.mark.parametrize("shell", STARTS)
def test_every_command_and_option_of_the_help_is_there(shell):
    script = caulk("completion", shell).stdout
    commands = re.findall(r"^  ([a-z]+)  ", caulk("--help").stdout, re.MULTILINE)
    assert {"check", "checkpoint", "completion"} <= set(commands)
    for command in commands:
        assert f"caulk {command}'" in script
        for flag in re.findall(r"^  --([a-z-]+)", caulk("help", command).stdout, re.MULTILINE):
            assert re.search(rf"(--|-l ){flag}\b", script), (command, flag)
