"""The `renaming` part of a language: what changes in a slice's code when it is moved or cloned.

A language's `renaming.py` defines `RENAMING`. Scaffolding uses it in two cases:

- A project's `layout` keeps slices elsewhere than the templates do. The language's `Mover` then rewrites the
  rendered text for the new folders.
- `like` clones an existing slice under a new name. The patterns of `Renaming` then tell how the new name is
  spelled, and which identifiers belong to someone else and must keep the old one.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from hexacore.languages.base.codebase import join, parent
from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.models.templates import EditRule, FileRule

C_FAMILY_KEYWORDS = (
    *("case", "class", "default", "export", "function"),
    *("import", "interface", "return", "switch"),
)
_NEVER = r"(?!)"
_DEFAULT_HOLDERS = ("slices", "features", "Features")
_SOURCE_ROOTS = ("", "src", "lib", "app", "internal", "pkg")


def layout_misfit(cause: str) -> HexaCoreError:
    """Return the error for a `layout` that the templates' code can't be moved into."""
    return HexaCoreError(
        f"The templates don't fit the `layout` in hexacore.json, because {cause}; "
        "pass `like` with the name of an existing slice, to copy that one."
    )


def module_names(folder: str, root: str, root_description: str) -> list[str]:
    """Return the folder names from `root` down to `folder`. Raise unless each can be an identifier."""
    root = join(root)
    if root and not f"{folder}/".startswith(f"{root}/"):
        raise layout_misfit(f"{folder} is outside {root}, {root_description}")
    names = list(filter(None, folder[len(root) :].split("/")))
    for name in names:
        if not name.replace(".", "_").isidentifier():
            raise layout_misfit(f"the folder {name} can't be a module's name")
    return names


@dataclass(frozen=True)
class Placement:
    """Where the templates put a slice, and where the layout wants it. Paths are relative to the project."""

    old_root: str
    root: str
    """For the files that are in no layer."""
    layers: dict[str, str]
    """From each layer's folder in the templates to its folder in the project."""

    @property
    def is_slice_first(self) -> bool:
        """Whether the slice's folder holds the layers, as opposed to each layer's holding the slice."""
        return all(parent(folder) == self.root for folder in self.layers.values())

    @property
    def folders(self) -> dict[str, str]:
        return self.layers | {self.old_root: self.root}

    def move(self, path: str) -> str:
        """Return the new path of a file that the templates would put at `path`."""
        for old, new in self.folders.items():
            if path == old or path.startswith(f"{old}/"):
                return new + path[len(old) :]
        if path.rpartition(".")[0] == self.old_root:
            return self.root + path[len(self.old_root) :]
        # Tests that are kept apart mirror the folder that holds the slices.
        holder = posixpath.basename(parent(self.root))
        if holder == posixpath.basename(parent(self.old_root)):
            return path
        mirror = holder if self.is_slice_first and holder not in _SOURCE_ROOTS else ""
        first, *rest = path.split("/")
        return join(first, *(mirror if part in _DEFAULT_HOLDERS else part for part in rest))


class Mover:
    """Rewrites a slice's rendered text for its new folders. `variables` are those that the templates saw."""

    pascal_case_folders: ClassVar[bool] = False
    relative_path: ClassVar[str] = _NEVER
    """Matches a path from one file to another."""
    relative_prefix: ClassVar[str] = ""
    """Starts a relative path that does not go up, as `./` does."""
    import_line: ClassVar[str] = _NEVER
    """Matches an import with its line end. Linters want these in order."""

    def __init__(self, host: Host, placement: Placement, variables: Mapping[str, Any]) -> None:
        self.host, self.placement, self.variables = host, placement, variables

    def module_of(self, folder: str) -> str | None:
        """Return what the code calls a folder. Raise `layout_misfit` if the code can't reach it."""
        return None

    def drops_file(self, path: str) -> bool:
        """Return whether a shared file is needed only where the templates put a slice."""
        return False

    def drops_edit(self, insert: str) -> bool:
        """Return whether an edit's line is needed only where the templates put a slice."""
        return False

    def glue(self, paths: list[str]) -> Iterator[FileRule | EditRule]:
        """Yield the empty files and the edits that make the new files at `paths` importable."""
        return iter(())

    @cached_property
    def modules(self) -> dict[str, str]:
        """The new name of each module that moves, by its old one."""
        pairs = ((self.module_of(old), self.module_of(new)) for old, new in self.placement.folders.items())
        return {old: new for old, new in pairs if old and new}

    def rewrite(self, text: str, path: str) -> str:
        """Return the text with its imports updated. `path` is where the templates would have put it."""

        def moved(found: re.Match[str]) -> str:
            target = self.placement.move(join(parent(path), found[0]))
            relative = posixpath.relpath(f"/{target}", f"/{parent(self.placement.move(path))}")
            return relative if relative.startswith("../") else self.relative_prefix + relative

        return self._sort_imports(_replace_names(re.sub(self.relative_path, moved, text), self.modules))

    def rewrite_advice(self, text: str) -> str:
        return _replace_names(text, self.placement.folders | self.modules)

    def _sort_imports(self, text: str) -> str:
        """Sort the slice's own imports within each block, and leave the others in their places."""

        def is_own(line: str) -> bool:
            return any(module in line for module in self.modules.values())

        def sort(block: re.Match[str]) -> str:
            lines = re.findall(self.import_line, block[0], re.MULTILINE)
            own = iter(sorted(filter(is_own, lines), key=_import_order))
            return "".join(next(own) if is_own(line) else line for line in lines)

        return re.sub(f"(?:{self.import_line})+", sort, text, flags=re.MULTILINE)


def _import_order(line: str) -> list[str]:
    return re.findall(r"\w+", line.partition('"')[2] or line.partition(" import ")[0])


def _replace_names(text: str, names: Mapping[str, str]) -> str:
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{choices})(?![\w-])", lambda found: names[found[0]], text) if names else text


@dataclass(frozen=True)
class Renaming:
    """A language's mover, its naming conventions, and regular expressions over its source text."""

    mover: type[Mover] = Mover

    joiner: str | None = "_"
    """Between the words of a variable's name. None is camelCase."""
    folder_joiner: str | None = "_"
    url_joiner: str = "-"
    free_file_names: bool = False
    """Folders may be spelled in any way, so the project's own habit decides."""
    capitalises_folders: bool = False
    """The folder tags/ holds the module Tags."""
    keywords: tuple[str, ...] = ()
    """Words that the new name must not become."""

    imports: str = _NEVER
    """Matches an import statement."""
    imports_end: str = r"\Z"
    """Matches the place in a file after which nothing is an import."""
    relative_import: str = _NEVER
    """Is found in an import that is relative to its file or its package."""
    imported_names: str = _NEVER
    """Matches, in an import, each name that it makes usable."""
    implicit_import: str | None = None
    """A file whose names are usable, without an import, in its folder and below."""
    packages: str = _NEVER
    """Matches the names that stand for a folder, and so are spelled like one."""
    package_comment: str = _NEVER
    """Matches the start of a comment that names a package and is not prose. Counts in every file."""
    path_statement: str = _NEVER
    """Matches the start of a line that has a module's path without quotes. Counts in every file."""
    test_suffixes: tuple[str, ...] = ()
    """Added to a module's name for its tests, and no sign of how words are joined. Count in every file."""
    module_line: str | None = None
    """Matches the line without which the module NAME is not compiled."""

    declarators: tuple[str, ...] = ()
    """The keywords that a declared name follows. Those of all languages count in every file."""
    idioms: tuple[str, ...] = ()
    """Match names of the language and its common libraries that no import shows. Group 1 is kept, if any."""
    builtins: tuple[str, ...] = ()
    """More such names, which are kept unless the slice declares them itself."""
    project_names: Mapping[str, Callable[[str], list[str]]] = field(default_factory=dict)
    """By a manifest's file name, the function that finds the application's names in its text."""
    project_suffixes: tuple[str, ...] = ()
    """The suffixes of manifests that are themselves named after the application."""
