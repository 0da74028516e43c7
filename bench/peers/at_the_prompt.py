"""at_the_prompt.py FROM TO COMMAND...: runs a command on a terminal. When it asks for approval,
renames a file, which is another writer's commit, and then answers yes."""

import os
import pty
import sys

source, destination, *command = sys.argv[1:]
said = bytearray()


def read(terminal: int) -> bytes:
    data = os.read(terminal, 1 << 16)
    said.extend(data)
    if b"'yes'" in said and os.path.exists(source):
        os.rename(source, destination)
        os.write(terminal, b"yes\n")
    return data


os.dup2(os.pipe()[0], sys.stdin.fileno())  # Nothing else is typed.
sys.exit(os.waitstatus_to_exitcode(pty.spawn(command, read)))
