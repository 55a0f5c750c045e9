"""A project's env files: those that `envFile` names, and those that its code loads by itself."""

import io
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import load_catalog
from hexacore.workspace.surroundings import as_on_disk

MAX_BYTES = 1_000_000
MAX_VARIABLES = 5_000
_SAMPLE = re.compile(r"\.(example|sample|template|dist|defaults|schema)\b", re.IGNORECASE)


def read_env_files(workspace: Workspace, project: Project, inherited: Mapping[str, str]) -> dict[str, str]:
    """The variables that `envFile` sets. A later file wins, and may use what an earlier one set."""
    values: dict[str, str] = {}
    for name in project.settings.env_file:
        try:
            values |= variables_in(_locate(workspace, project, name), {**inherited, **values}, strict=True)
        except HexaCoreError as error:
            catalog = load_catalog(workspace)
            raise catalog.mistake(project.stack, project.dir, "envFile", f"{name} {error}") from None
    return values


def declared_files(workspace: Workspace, project: Project) -> Iterator[Path]:
    """Those of `envFile` that can be read."""
    for name in project.settings.env_file:
        with suppress(HexaCoreError):
            yield _locate(workspace, project, name)


def ordinary_files(workspace: Workspace, project: Project) -> Iterator[Path]:
    """`.env` and its kin, in the project's folder and above it."""
    folders = [one for one in (project.path, *project.path.parents) if one.is_relative_to(workspace.root)]
    for path in (path for folder in folders for path in sorted(folder.glob(".env*"))):
        with suppress(HexaCoreError):
            if not _SAMPLE.search(path.name):
                yield _locate(workspace, project, path.as_posix())


def variables_in(path: Path, inherited: Mapping[str, str], *, strict: bool = False) -> dict[str, str]:
    """No message quotes the file, since any line of it may be a secret."""
    # Not `dotenv_values`: it would expand ${NAME} from HexaCore's own environment, and skip bad lines.
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    try:
        text = read_text(path)
    except OSError as error:
        raise HexaCoreError(f"can't be read ({error.strerror}); fix that.") from None
    if "\0" in text:
        raise HexaCoreError("is UTF-16 or binary; save it as UTF-8.")
    values: dict[str, str] = {}
    known, room = ChainMap(values, dict(inherited)), MAX_BYTES
    for key, value, original, is_malformed in parse_stream(io.StringIO(text)):
        blank = original.string[: -len(original.string.lstrip())]
        line = original.line + blank.count("\n")
        if strict and (is_malformed or "=" in (key or "")):
            raise HexaCoreError(f"has a line ({line}) that is not NAME=value; correct it.")
        if key and value is not None:
            if strict and "\ufffd" in key + value:
                raise HexaCoreError(f"has a line ({line}) that is not UTF-8; save it as UTF-8.")
            is_literal = re.match(r"[^=]*=\s*'", original.string)
            parts = [value] if is_literal else [part.resolve(known) for part in parse_variables(value)]
            if (room := room - sum(map(len, parts))) < 0:
                raise HexaCoreError(f"expands to over the limit of {MAX_BYTES:,} characters; shorten it.")
            values[key] = "".join(parts)
            if len(values) > MAX_VARIABLES:
                raise HexaCoreError(f"is over the limit of {MAX_VARIABLES:,} variables; shorten it.")
    return values


def _locate(workspace: Workspace, project: Project, name: str) -> Path:
    try:
        path = workspace.resolve(as_on_disk(project.path, name), project.path)
    except HexaCoreError:
        raise HexaCoreError("leads outside the workspace; name a file inside it.") from None
    if ".git" in workspace.relative(path).lower().split("/"):
        raise HexaCoreError("is git's own; name one of the project's files.")
    if not path.is_file():
        raise HexaCoreError(
            f"is not a file (looked for {workspace.relative(path)}); create it, or correct the path, "
            "which starts at the project's folder."
        )
    if path.stat().st_size > MAX_BYTES:
        raise HexaCoreError(f"is over the limit of {MAX_BYTES:,} bytes; shorten it.")
    return path
