"""Keeping HexaCore's logs and caches out of what packagers build.

Most heed `.hexagen/.gitignore`. Hatchling reads only the nearest `.gitignore` at or above the project, and
Docker only `.dockerignore`.
"""

import json
from itertools import takewhile

from hexacore.setup.init.documents import SettingsFile, TomlSettings
from hexacore.setup.init.files import ProposedFiles
from hexacore.workspace.paths import LOCAL_FILES, STATE_DIR, Workspace

_HEADING = "# HexaCore's logs and caches"
_LINES = tuple(f"{STATE_DIR}/{name}" for name in LOCAL_FILES)
_DOCKER_FILES = (".dockerignore", "*Dockerfile*", "*/Dockerfile*", "Containerfile*")


def exclude_from_packages(files: ProposedFiles) -> list[str]:
    """Add the lines that packagers need, and return advice where `init` may not."""
    workspace = files.workspace
    wanted = [".dockerignore"] if any(any(workspace.root.glob(name)) for name in _DOCKER_FILES) else []
    advice = []
    if _builds_a_python_package(workspace):
        # A new file here would hide the outer one from Hatchling, which would then pack all that it lists.
        if outer := _outer_ignore_file(workspace):
            advice += _exclude_in_pyproject(files, outer)
        else:
            wanted.append(".gitignore")
    for name in wanted:
        _add_lines(document := files.open(SettingsFile, name))
        if files.local and document.is_changed:
            advice.append(_how_to_exclude(f"the committed {name}"))
    return advice


def _exclude_in_pyproject(files: ProposedFiles, outer: str) -> list[str]:
    """Give Hatchling an `exclude`. If the project has chosen its files already, leave that to its authors."""
    document = files.open(TomlSettings, "pyproject.toml")
    if "hatchling" not in document.text or STATE_DIR in document.text:
        return []
    if files.local or "build" in document.get("tool").get("hatch", {}):
        return [_how_to_exclude(outer)]
    document.append(f"[tool.hatch.build]\nexclude = {json.dumps(_LINES)}\n")
    document.get("tool")  # Raises if the new table clashes with the file's own.
    return []


def _how_to_exclude(place: str) -> str:
    return f"Add {', '.join(_LINES)} to {place}, so that a package or an image leaves them out."


def _builds_a_python_package(workspace: Workspace) -> bool:
    return workspace.has_file("pyproject.toml") and "build-backend" in workspace.read_text("pyproject.toml")


def _outer_ignore_file(workspace: Workspace) -> str | None:
    """Return the `.gitignore` that Hatchling reads, if it is above the workspace."""
    folders = (workspace.root, *workspace.root.parents)
    depth = len(list(takewhile(lambda folder: not (folder / ".git").exists(), folders)))
    nearest = next((folder for folder in folders[: depth + 1] if (folder / ".gitignore").is_file()), None)
    return str(nearest / ".gitignore") if nearest and nearest != workspace.root else None


def _add_lines(document: SettingsFile) -> None:
    present = {line.strip().strip("/") for line in document.text.splitlines()}
    absent = [line for line in _LINES if line.rstrip("/") not in present]
    if absent and STATE_DIR not in present:
        document.append("\n".join([_HEADING, *absent, ""]))
