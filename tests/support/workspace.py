"""A scratch workspace, and the ways in which users reach HexaCore."""

import json
import os
import stat
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass, field
from pathlib import Path

from hexacore.tools.catalog import call_tool, find_tool
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.migration import migrate_private_state

REPOSITORY = Path(__file__).resolve().parents[2]
HEXACORE = str(Path(sys.executable).with_name("hexacore"))


@dataclass
class Output:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


@dataclass
class Scratch:
    root: Path
    env: dict = field(default_factory=dict)
    """Added to the environment of `cli` and `start`."""

    def write(self, files):
        """Create files from {path: text or bytes}. Text is dedented."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            path.write_bytes(text)
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def replace(self, name, old, new):
        """Change the first `old` in a file, and return the number of its line."""
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}:\n{text}"
        (self.root / name).write_bytes(text.replace(old, new, 1).encode())
        return text[: text.index(old)].count("\n") + 1

    def tree(self):
        """Every file and folder with its bytes and mode, except HexaCore's own records."""
        found = {}
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".hexagen", ".git")]
            for path in (Path(folder, name) for name in folders + files):
                content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                found[path.relative_to(self.root).as_posix()] = (content, stat.S_IMODE(path.lstat().st_mode))
        return found

    def context(self):
        migrate_private_state(workspace := Workspace(self.root))
        return Context(workspace, always_wait=True)

    @property
    def private(self):
        """The workspace's private state, which is under HEXACORE_HOME."""
        return Scratch(Workspace(self.root).private("checkpoints").parent)

    def call(self, tool, **arguments):
        """Call a tool in this process. Errors are raised. Flows go through `cli`."""
        return call_tool(find_tool(tool), self.context(), arguments).to_json()

    def start(self, *arguments):
        return subprocess.Popen(
            [HEXACORE, *arguments],
            cwd=self.root,
            env=os.environ | self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def cli(self, *arguments, stdin=""):
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate(stdin, timeout=900)
        assert "Traceback" not in stderr, stderr
        return Output(process.returncode, stdout, stderr)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True)


def eventually(probe, seconds=120):
    """The first truthy value of `probe`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value
