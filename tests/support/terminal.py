"""The command line at a real terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

from tests.support.workspace import HEXACORE, Output


def at_terminal(scratch, *arguments):
    """Run a command with all three streams on a pty. `stdout` is what stays on the screen."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = os.environ | {"COLUMNS": "200"} | scratch.env
    written = b""
    with subprocess.Popen([HEXACORE, *arguments], cwd=scratch.root, env=env, **streams) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends a pty with EIO.
            while chunk := screen.read(65536):
                written += chunk
    lines = re.sub(r"\x1b\[[\d;]*m", "", written.decode()).split("\n")
    return Output(process.returncode, "\n".join(map(_as_seen, lines)), "")


def _as_seen(line):
    """Return a line after each carriage return has let the next piece overwrite its start."""
    seen = ""
    for piece in line.split("\r"):
        seen = piece + seen[len(piece) :]
    return seen.rstrip()
