"""Naming and bounding the files of cached results.

Their names are salted, so that no file that came with a clone or an archive passes for one of ours.
"""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace

SALT_FILE = ("local", "salt.json")


def salted_name(workspace: Workspace, *subject: object) -> str:
    """Return a name for a record that nobody can know without this workspace's private salt."""
    return hashlib.sha256(ascii((*_salt(workspace), subject)).encode()).hexdigest()[:32]


def save_salt(path: Path, salt: tuple[int, int]) -> None:
    """Store the salt, unless there is one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        if not path.exists():
            write_atomically(path, json.dumps(salt).encode(), sync=True)


def _salt(workspace: Workspace) -> list[int]:
    """Return the stored salt, or else a random one, under which no record is found."""
    path, fresh = workspace.private(*SALT_FILE), (secrets.randbits(64), secrets.randbits(64))
    with suppress(OSError, ValueError, TypeError, HexaCoreError):
        if not path.exists():
            save_salt(workspace.private_file(*SALT_FILE), fresh)
        return list(json.loads(path.read_bytes()))
    return list(fresh)


def keep_newest(folder: Path, count: int) -> None:
    """Delete all but a folder's newest files. A tenth more may gather first, so most calls only count."""
    if len(names := os.listdir(folder)) > count * 1.1:
        # Another process may be at it too.
        with suppress(OSError):
            for path in sorted((folder / name for name in names), key=os.path.getmtime)[:-count]:
                path.unlink()
