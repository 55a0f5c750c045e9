"""Keeping HexaCore's logs and caches out of what packagers build.

Most heed `.hexagen/.gitignore`. Hatchling reads only the nearest `.gitignore` at or above the project, and
Docker only `.dockerignore`.
"""

from itertools import takewhile

from hexacore.tasks.onboarding.documents import Document
from hexacore.tasks.onboarding.files import Files
from hexacore.workspace.paths import LOCAL_FILES, STATE_DIR, Workspace

_HEADING = "# HexaCore's logs and caches"
_LINES = tuple(f"{STATE_DIR}/{name}" for name in LOCAL_FILES)
_DOCKER_FILES = (".dockerignore", "Dockerfile", "Containerfile")


def exclude_from_packages(files: Files) -> list[str]:
    """Add the lines that packagers need, and return advice where `init` may not."""
    workspace = files.workspace
    if any(map(workspace.has_file, _DOCKER_FILES)):
        _add_lines(files.open(Document, ".dockerignore"))
    if not _builds_a_python_package(workspace):
        return []
    if outer := _outer_ignore_file(workspace):
        # A new file here would hide that one from Hatchling, which would then pack all that it lists.
        return [f"Add {', '.join(_LINES)} to {outer}, so that a source distribution leaves them out."]
    _add_lines(files.open(Document, ".gitignore"))
    return []


def _builds_a_python_package(workspace: Workspace) -> bool:
    return workspace.has_file("pyproject.toml") and "build-backend" in workspace.read_text("pyproject.toml")


def _outer_ignore_file(workspace: Workspace) -> str | None:
    """Return the `.gitignore` that Hatchling reads, if it is above the workspace."""
    folders = (workspace.root, *workspace.root.parents)
    depth = len(list(takewhile(lambda folder: not (folder / ".git").exists(), folders)))
    nearest = next((folder for folder in folders[: depth + 1] if (folder / ".gitignore").is_file()), None)
    return str(nearest / ".gitignore") if nearest and nearest != workspace.root else None


def _add_lines(document: Document) -> None:
    present = {line.strip().strip("/") for line in document.text.splitlines()}
    absent = [line for line in _LINES if line.rstrip("/") not in present]
    if absent and STATE_DIR not in present:
        document.append("\n".join([_HEADING, *absent, ""]))
