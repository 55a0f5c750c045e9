"""Bringing a scratch copy of 10,000 files up to date: python -m benchmarks.checkout"""

import os
import tempfile
import time
from itertools import count
from pathlib import Path

from benchmarks.verify import FILES, compare, write_project
from hexacore.copies import scratch_copy
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

EDITED = "shop/part0/area0/module0.py"
PACKAGES, FILES_IN_A_PACKAGE = 500, 20


def add_ignored_files(root: Path) -> None:
    """What a project in use has: bytecode beside all its code, installed packages and an env file."""
    for folder in root.glob("shop/*/*"):
        (folder / "__pycache__").mkdir()
        (folder / "__pycache__/module.cpython-311.pyc").write_bytes(b"\0")
    for package in range(PACKAGES):
        (folder := root / f"node_modules/package{package}").mkdir(parents=True)
        for number in range(FILES_IN_A_PACKAGE):
            (folder / f"file{number}.js").write_text(f"exports.number = {number};\n")
    (root / ".env").write_text("PORT=8000\n")
    (root / ".git/info/exclude").write_text("__pycache__/\nnode_modules/\n.env\n")
    time.sleep(2.2)


def measure(root: Path) -> None:
    edits, snapshots = count(), []

    def edit() -> None:
        (root / EDITED).write_text(f"EDIT = {next(edits)}\n")

    def update(snapshot: str | None = None) -> None:
        """All that a caller pays: a new snapshot, the lock, the search for damage, and the write."""
        with scratch_copy(Context(Workspace(root)), snapshot) as copy:
            assert (copy.root / EDITED).read_bytes() == (root / EDITED).read_bytes()

    def edit_and_take_snapshot() -> None:
        edit()
        snapshots.append(take_snapshot(Context(Workspace(root))))

    write_project(root, FILES)
    compare("a warm copy after an edit", root, update, edit)
    add_ignored_files(root)
    compare("the same with ignored files", root, update, edit)
    edit_and_take_snapshot()
    compare("the same from an existing snapshot", root, lambda: update(snapshots[-1]), edit_and_take_snapshot)


def main() -> None:
    for name in [name for name in os.environ if name.startswith("HEXACORE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        os.environ["HEXACORE_HOME"] = str(Path(name).resolve() / "home")
        measure(Path(name).resolve() / "shop")


if __name__ == "__main__":
    main()
