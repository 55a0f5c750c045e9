"""Which of a workspace's files are source code, and each one's project, slice and layer, by paths alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hexacore.audit.layout import LayoutMatch, LayoutPatterns
from hexacore.audit.settings import Architecture
from hexacore.languages import languages_by_suffix
from hexacore.languages.base.codebase import ancestors, folders_of, nearest, parent
from hexacore.languages.base.resolver import Slice, SlicePosition
from hexacore.models.errors import HexaCoreError
from hexacore.models.stacks import Stack
from hexacore.parsers.globs import gitignore_matcher, ignore_matcher, tidy
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import is_test_file
from hexacore.workspace.tool_folders import output_folders, tool_folders

# Only a plain `vendor` outside the web assets can be a folder of the project's own.
_SURELY_VENDORED = re.compile(r"(?:/(?:static|assets|public|wwwroot)/.*|(?<!/vendor))$")


class SourceFile(NamedTuple):
    language: str | None
    """None if there is no parser for it."""
    test: bool
    project: str
    """Its project's folder; empty if it is in none."""
    left_out: str | None
    """Why it is not judged, though other files may depend on it."""


class _StackClaim:
    """A stack's claim on the files below a folder."""

    def __init__(self, folder: str, stack: Stack, settings: Architecture, *, anywhere: bool = False) -> None:
        self.folder = folder
        self.project = "" if anywhere else folder or "."
        self._start = len(folder) + 1 if folder else 0
        self._stack, self._settings, self._anywhere = stack, settings, anywhere
        self._is_source = gitignore_matcher(tuple(stack.sources))

    def claims(self, path: str) -> bool:
        return bool(self._is_source(path[self._start :]))

    def is_test(self, path: str) -> bool:
        return is_test_file(self._stack, path[self._start :])

    @cached_property
    def patterns(self) -> LayoutPatterns:
        try:
            globs = [tidy(glob) for glob in self._stack.layout]
            if self._anywhere:
                globs = ["**/" + glob.removeprefix("**/") for glob in globs]
            return LayoutPatterns(globs, self._settings.layers, any_case=False)
        except ValueError as error:
            raise HexaCoreError(f".hexagen/stacks.yaml: layout: {error}") from None


class Inventory:
    """The `listed` files without the vendored ones, and which of them are source code."""

    def __init__(
        self,
        listed: Sequence[str],
        projects: Sequence[Project],
        stacks: Sequence[Stack],
        settings: Architecture,
    ) -> None:
        self.settings = settings
        self._projects: dict[str, list[_StackClaim]] = {}
        for project in projects:
            folder = "" if project.dir == "." else project.dir
            self._projects.setdefault(folder, []).append(_StackClaim(folder, project.settings, settings))
        # With no manifest there is no telling where the project starts.
        self._strays = [_StackClaim("", stack, settings, anywhere=True) for stack in stacks]
        self.custom = (
            LayoutPatterns(settings.layout, settings.layers, self._project_of) if settings.layout else None
        )
        """The layout of hexacore.json, which replaces those of the stacks."""
        self._owners_in: dict[str, list[_StackClaim]] = {}
        self._foreign: dict[str, list[str]] = {"": []}
        self._places: dict[tuple[str, str], SlicePosition | None] = {}
        self.sources: dict[str, SourceFile] = {}
        self.excluded: Counter[str] = Counter()
        self.files = frozenset(self._sort_out(listed, [*stacks, *(project.settings for project in projects)]))

    def _sort_out(self, listed: Sequence[str], stacks: Sequence[Stack]) -> list[str]:
        """Fill `sources` and `excluded`, and return the files that are not vendored."""
        may_be_source = _any_source_matcher(stacks)
        is_ignored = ignore_matcher(self.settings.ignore)
        kept = []
        for path in listed:
            owner = self._owner(path) if may_be_source(path) else None
            if not self._is_vendored(path, owner):
                kept.append(path)
                if owner:
                    self.sources[path] = _source(path, owner, bool(is_ignored(path)))
            elif owner:
                self.excluded["vendored"] += 1
        return kept

    @cached_property
    def folders(self) -> frozenset[str]:
        return folders_of(self.files)

    def place(self, target: str, seen_from: str = "") -> SlicePosition | None:
        """Return the slice and layer of a file, or of a folder with a closing `/`.

        A folder, or a file that is not code, is placed by the layout of the file that it is `seen_from`.
        """
        suffix = suffix_of(target if target in self.sources else seen_from)
        key = target, suffix
        if key not in self._places:
            path = f"{target.lstrip('/')}_{suffix}" if target.endswith("/") else target
            layout, language = _InventoryLayout(self, suffix), languages_by_suffix().get(suffix)
            hook = language.resolver.place if language else None
            self._places[key] = hook(path, layout) if hook else layout.locate(path)
        return self._places[key]

    def match(self, path: str, suffix: str) -> LayoutMatch | None:
        """Match a path with the custom layout, or else with that of the stack for files of this suffix."""
        if self.custom:
            return self.custom.match(path)
        owner = self._owner(path if path.endswith(suffix) else path + suffix)
        return owner.patterns.match(path, owner.folder) if owner else None

    def _project_of(self, folder: str) -> str:
        return nearest(f"{folder}/", self._projects) or ""

    def _owner(self, path: str) -> _StackClaim | None:
        folder = parent(path)
        if (owners := self._owners_in.get(folder)) is None:
            owners = [owner for above in ancestors(path) for owner in self._projects.get(above, ())]
            owners = self._owners_in[folder] = owners + self._strays
        for owner in owners:
            if owner.claims(path):
                return owner
        return None

    def _foreign_folders(self, folder: str) -> list[str]:
        """Return the folders on the way to this step whose names say that they are not the project's own."""
        if (found := self._foreign.get(folder)) is None:
            found = self._foreign[""]
            for step in reversed([folder, *ancestors(folder)][:-1]):
                if step not in self._foreign:
                    holder, _, name = step.rpartition("/")
                    is_output = name in tool_folders("unaudited", "top") and self._is_top(holder)
                    foreign = is_output or name in tool_folders("unaudited")
                    self._foreign[step] = [*found, step] if foreign else found
                found = self._foreign[step]
        return found

    def _is_top(self, folder: str) -> bool:
        return not folder or folder in self._projects

    def _is_vendored(self, path: str, owner: _StackClaim | None) -> bool:
        foreign = self._foreign_folders(parent(path))
        if foreign and (language := languages_by_suffix().get(suffix_of(path))):
            ordinary = tool_folders("unaudited", "top").keys() - output_folders(language.name)
            foreign = [folder for folder in foreign if folder.rpartition("/")[2] not in ordinary]
        return bool(foreign) and not self._are_in_a_slice(foreign, path, is_source=owner is not None)

    def _are_in_a_slice(self, folders: list[str], path: str, *, is_source: bool) -> bool:
        """Return whether these folders of a path are the project's own after all.

        A shop may well have a slice called `vendor`, or a `vendor` folder in one.
        """
        probes = [path] if is_source else [path + suffix for suffix in languages_by_suffix()]
        match = next(filter(None, (self.match(probe, suffix_of(probe)) for probe in probes)), None)
        return match is not None and not any(
            match.slice_folder.startswith(folder + "/")
            or self._is_top(parent(folder))
            or (folder != match.slice_folder and _SURELY_VENDORED.search(folder))
            for folder in folders
        )


def has_generated_name(path: str) -> bool:
    """Return whether a file's name shows that a tool wrote it."""
    language = languages_by_suffix().get(suffix_of(path))
    return language is not None and path.endswith(language.resolver.generated_endings)


def _any_source_matcher(stacks: Sequence[Stack]) -> Callable[[str], object]:
    """Return a quick test that passes the sources of every stack, in whatever folder its project is."""
    patterns = {pattern for stack in stacks for pattern in stack.sources}
    anywhere = {"**/" + pattern.lstrip("/") if "/" in pattern[:-1] else pattern for pattern in patterns}
    return gitignore_matcher(tuple(sorted(pattern for pattern in anywhere if "!" not in pattern[:4])))


def _source(path: str, owner: _StackClaim, ignored: bool) -> SourceFile:
    language = languages_by_suffix().get(suffix_of(path))
    left_out = "ignored" if ignored else "generated" if has_generated_name(path) else None
    return SourceFile(language.name if language else None, owner.is_test(path), owner.project, left_out)


@dataclass(frozen=True)
class _InventoryLayout:
    """The `SliceLayout` for the files of one suffix."""

    inventory: Inventory
    suffix: str

    @property
    def is_default(self) -> bool:
        return self.inventory.custom is None

    def locate(self, path: str) -> SlicePosition | None:
        match = self.inventory.match(path, self.suffix)
        return match.place if match else None

    def slice_at(self, folder: str) -> Slice | None:
        if folder not in self.inventory.folders:
            return None
        match = self.inventory.match(f"{folder}/_{self.suffix}", self.suffix)
        return match.place.slice if match and match.slice_folder == folder else None
