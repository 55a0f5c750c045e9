"""Keeping HexaCore's logs and caches out of what packagers build.

Most heed `.hexagen/.gitignore`. A language's `Builder`, such as Hatchling, reads only the nearest
`.gitignore` at or above the project, and Docker only `.dockerignore`.
"""

import json
from collections.abc import Iterator
from itertools import takewhile

from hexacore.languages import all_languages
from hexacore.languages.base.packaging import Builder
from hexacore.setup.init.files import ProposedFiles, SettingsFile, TomlSettings
from hexacore.workspace.paths import LOCAL_FILES, STATE_DIR, Workspace

_HEADING = "# HexaCore's logs and caches"
_LINES = tuple(f"{STATE_DIR}/{name}" for name in LOCAL_FILES)
_DOCKER_FILES = (".dockerignore", "*Dockerfile*", "*/Dockerfile*", "Containerfile*")


def exclude_from_packages(files: ProposedFiles) -> list[str]:
    """Add the lines that packagers need, and return advice where `init` may not."""
    workspace = files.workspace
    wanted = [".dockerignore"] if any(any(workspace.root.glob(name)) for name in _DOCKER_FILES) else []
    advice = []
    for builder in _builders(workspace):
        # A new file here would hide the outer one from the builder, which would then pack all that it lists.
        if outer := _outer_ignore_file(workspace):
            advice += _exclude_in_manifest(files, builder, outer)
        elif ".gitignore" not in wanted:
            wanted.append(".gitignore")
    for name in wanted:
        _add_lines(document := files.open(SettingsFile, name))
        if files.local and document.is_changed:
            advice.append(_how_to_exclude(f"the committed {name}"))
    return advice


def _builders(workspace: Workspace) -> Iterator[Builder]:
    """Yield the builder of each language in which the workspace is a package."""
    for language in all_languages().values():
        builder = language.project.packaging.builder
        if builder is None or not workspace.has_file(builder.manifest):
            continue
        if builder.build_key in workspace.read_text(builder.manifest):
            yield builder


def _exclude_in_manifest(files: ProposedFiles, builder: Builder, outer: str) -> list[str]:
    """Give the builder an `exclude`. If the project has chosen its files already, only return advice."""
    document = files.open(TomlSettings, builder.manifest)
    if builder.name not in document.text or STATE_DIR in document.text:
        return []
    top, tool, table = builder.table
    if files.local or table in document.get(top).get(tool, {}):
        return [_how_to_exclude(outer)]
    document.append(f"[{'.'.join(builder.table)}]\nexclude = {json.dumps(_LINES)}\n")
    document.get(top)  # Raises if the new table clashes with the file's own.
    return []


def _add_lines(document: SettingsFile) -> None:
    present = {line.strip().strip("/") for line in document.text.splitlines()}
    absent = [line for line in _LINES if line.rstrip("/") not in present]
    if absent and STATE_DIR not in present:
        document.append("\n".join([_HEADING, *absent, ""]))


def _how_to_exclude(place: str) -> str:
    return f"Add {', '.join(_LINES)} to {place}, so that a package or an image leaves them out."


def _outer_ignore_file(workspace: Workspace) -> str | None:
    """Return the `.gitignore` that a builder reads, if it is above the workspace."""
    folders = (workspace.root, *workspace.root.parents)
    depth = len(list(takewhile(lambda folder: not (folder / ".git").exists(), folders)))
    nearest = next((folder for folder in folders[: depth + 1] if (folder / ".gitignore").is_file()), None)
    return str(nearest / ".gitignore") if nearest and nearest != workspace.root else None
