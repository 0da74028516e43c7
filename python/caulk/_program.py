"""Finds and starts the compiled `caulk` program. Every import here delays each run of it."""

import os
import sys


def path() -> str:
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "caulk")


def main() -> None:
    os.execv(path(), ["caulk", *sys.argv[1:]])
