"""The folders that are not the user's code: installed packages, build output and caches.

The facts are in `languages/<name>/folders.toml`, and in `languages/folders.toml` for tools of no supported
language. A row there names folders, and says for each `Treatment` where such a folder gets it. The
treatments differ on purpose: a folder that is wrongly taken for a tool's is unjudged or unprotected code.
A language's file also has its suffixes, which `Language.suffixes` explains.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from hexacore.parsers.language_tables import language_tables

Treatment = Literal[
    "unlisted",  # Left out of listings and snapshots, even where git does not ignore it.
    "regenerable",  # If git ignores it, a checkpoint does not keep it.
    "undetected",  # A manifest in it makes no project.
    "unaudited",  # The audit takes its code for vendored, unless the layout says that it is a slice.
    "unjudged",  # The judge takes its files for installed ones.
    "unreported",  # A failure is not located in it.
    "loadable",  # If git ignores it, a scratch copy takes it for built code that a check may load.
]
Where = Literal[
    "anywhere",
    "top",  # Directly in a project's folder. For the judge, that project must be of the row's language.
    "outside-data",  # Not in an ignored folder: among uploads, an everyday word means something else.
    "beside-manifest",  # Beside one of the row's `manifests`: people keep their own files under the name too.
]


@dataclass(frozen=True)
class ToolFolder:
    """What a row says about its folders, besides their treatments."""

    language: str
    """Empty in the table for no supported language."""
    manifests: tuple[str, ...]
    """Globs, for `beside-manifest`."""
    holds: str | None
    """A file without which the judge does not take a folder at the `top` for a tool's."""
    may_be_link: bool
    """A link or a file of this name is `unlisted` too."""


@cache
def tool_folders(treatment: Treatment, where: Where = "anywhere") -> Mapping[str, list[ToolFolder]]:
    """Return the names of the folders that get a treatment in this place, each with its rows."""
    rows_by_name = defaultdict(list)
    for language, table in _tables().items():
        for row in table["folders"]:
            if row.get(treatment) == where:
                manifests = tuple(row.get("manifests", ()))
                folder = ToolFolder(language, manifests, row.get("holds"), row.get("may_be_link", False))
                for name in row["names"]:
                    rows_by_name[name].append(folder)
    return dict(rows_by_name)


@cache
def output_folders(language: str) -> frozenset[str]:
    """Return the folders at a project's top in which the audit takes this language's files for output."""
    folders = tool_folders("unaudited", "top")
    if not _tables()[language].get("only_own_output"):
        return frozenset(folders)
    return frozenset(name for name, rows in folders.items() if any(row.language == language for row in rows))


def unlisted_patterns() -> list[str]:
    """Return the gitignore patterns for what is never the user's work."""
    folders = tool_folders("unlisted").items()
    return [name if any(row.may_be_link for row in rows) else f"{name}/" for name, rows in folders]


def is_regenerable(path: Path, *, is_folder: bool, is_among_data: bool = False) -> bool:
    """Return whether an ignored file or folder is a dependency, build output or a cache.

    `is_among_data` says that the folder which holds it is ignored as well.
    """
    if not is_folder:
        return bool(_regenerable_pattern("files").fullmatch(path.name))
    return (
        path.name in tool_folders("regenerable")
        or bool(_regenerable_pattern("folders", re.IGNORECASE).fullmatch(path.name))
        or (path.name in tool_folders("regenerable", "outside-data") and not is_among_data)
        or path.parent.name in _regenerable("parents")
        or _is_beside_its_manifest(path)
        or any(os.path.lexists(path / marker) for marker in _regenerable("markers"))
    )


def _is_beside_its_manifest(folder: Path) -> bool:
    rows = tool_folders("regenerable", "beside-manifest").get(folder.name, ())
    return any(any(folder.parent.glob(manifest)) for row in rows for manifest in row.manifests)


@cache
def _regenerable(key: Literal["files", "folders", "markers", "parents"]) -> list[str]:
    """Return a list of the `[regenerable]` sections, which `languages/folders.toml` explains."""
    return [value for table in _tables().values() for value in table.get("regenerable", {}).get(key, ())]


@cache
def _regenerable_pattern(key: Literal["files", "folders"], flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(_regenerable(key)), flags)


def _tables() -> dict[str, dict[str, Any]]:
    return language_tables("folders.toml")
