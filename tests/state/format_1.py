"""A workspace that the release with format 1 has used.

`python -m tests.state.format_1` runs that release from git's history and saves the workspace as ARCHIVE, so
that the migration is also tested in a shallow clone.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.faults.scenarios import LESSON, LIMITS, PRICING, PROJECT
from tests.support.workspace import REPOSITORY, Scratch

COMMIT = "b2ceb8e"
ARCHIVE = Path(__file__).with_name("format-1.tar.gz")
ANSWERS = "answers.json"
"""In the archive, beside the workspace: what that release answered to QUESTIONS."""
QUESTIONS = ("list_checkpoints", "get_run", "review_lessons")
_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); {}; from hexacore.cli.main import main; main()"


def is_in_history():
    found = subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=REPOSITORY, capture_output=True)
    return found.returncode == 0


class Release:
    def __init__(self, folder):
        self._folder = folder
        folder.mkdir(exist_ok=True)
        source = subprocess.check_output(["git", "archive", COMMIT, "hexacore"], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=source, cwd=folder, check=True)

    def run(self, shop, *arguments, first="pass"):
        """`first` is a statement that runs before HexaCore does."""
        command = [sys.executable, "-P", "-c", _START.format(first), self._folder, *arguments]
        return subprocess.run(command, cwd=shop.root, capture_output=True, text=True)

    def call(self, shop, tool, **arguments):
        ended = self.run(shop, "call", tool, json.dumps(arguments))
        assert ended.returncode in (0, 2), ended.stderr
        return json.loads(ended.stdout)

    def use(self, shop):
        """Leave every kind of private record, and return the answers to QUESTIONS."""
        # Enough files for a pack in the store, beside the loose objects.
        shop.write(PROJECT | {f"notes/{number}.txt": f"Note {number}\n" for number in range(60)})
        self.call(shop, "create_checkpoint", label="Start")
        self.call(shop, "record_lesson", **LESSON)
        self.call(shop, "apply_patch", edits=[{"file": PRICING, "search": "1", "replace": "2"}])
        scaffolded = self.call(shop, "execute_scaffolding", stack="python", sliceName="orders")
        self.call(shop, "rollback_changes", checkpointId=scaffolded["checkpointId"])
        self.call(shop, "hexecute", planId="refunds")
        self.call(shop, "verify_work")
        self.call(shop.write({LIMITS: "BROKEN = 1\n"}), "run_quality_assurance", checks=["test"])
        return {tool: self.call(shop, tool) for tool in QUESTIONS}


def unpack(folder):
    """Return the archived workspace, and the answers."""
    subprocess.run(["tar", "-xpzf", ARCHIVE], cwd=folder, check=True)
    return Scratch(folder.resolve() / "shop"), json.loads((folder / ANSWERS).read_bytes())


def _without_logs_and_owners(entry):
    is_left_out = entry.name.startswith(tuple(f"shop/.hexagen/{name}" for name in ("logs", "cache", "telem")))
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if is_left_out else entry


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, tarfile.open(ARCHIVE, "w:gz") as archive:
        folder = Path(name).resolve()
        os.environ["HEXACORE_HOME"] = str(folder / "home")
        answers = Release(folder / "release").use(Scratch(folder / "shop"))
        (folder / ANSWERS).write_text(json.dumps(answers))
        for member in ("shop", ANSWERS):
            archive.add(folder / member, member, filter=_without_logs_and_owners)
