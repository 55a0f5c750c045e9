import os
from pathlib import Path

from hexacore.memory.check_history import note_checks
from hexacore.models.checks import Check
from hexacore.workspace.checkpoints.snapshots import current_tree

SECRET = "gh" + "p_" + "a1B2c3D4" * 4 + "q7R8"
AWKWARD = 'Use "A/B": #1 [x] <b> *y* \\ ../z\nstatus: rejected'
PYTHON = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}


def as_windows_saves(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def decide(scratch, title, **arguments):
    texts = {"context": "We need one.", "decision": "We take it.", "consequences": "We keep it."}
    return scratch.call("record_decision", title=title, **texts | arguments)


def ran(scratch, status, **fields):
    """Record a check's result, as a run of checks does."""
    workspace = scratch.context().workspace
    check = Check(**{"stack": "python", "check": "test", "status": status} | fields)
    note_checks(workspace, [check], current_tree(workspace))


def search(scratch, query, **arguments):
    return scratch.call("search_knowledge_base", query=query, **arguments)["snippets"]


def everything(root):
    """Each file and folder, HexaCore's and git's too, with its bytes and the time it was last written."""
    paths = (Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files)
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mtime_ns) for path in paths}
