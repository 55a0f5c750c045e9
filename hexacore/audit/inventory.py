"""Which of a workspace's files are source code, and where each stands. Only paths are looked at."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hexacore.audit.layout import LayoutMatch, LayoutPatterns
from hexacore.audit.settings import Architecture
from hexacore.languages import languages_by_suffix
from hexacore.languages.base.codebase import ancestors, folders_of, parent
from hexacore.languages.base.resolver import ResolverSpec, Slice, SlicePosition
from hexacore.models.errors import HexaCoreError
from hexacore.models.stacks import Stack
from hexacore.parsers.globs import gitignore_matcher, ignore_matcher, tidy
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.projects import Project
from hexacore.workspace.tool_folders import output_folders, tool_folders

_SURELY_VENDORED = re.compile(r"(?:/(?:static|assets|public|wwwroot)/.*|(?<!/vendor))$")


class SourceFile(NamedTuple):
    language: str | None
    """None if there is no parser for it."""
    test: bool
    project: str
    """Its project's folder; empty if it is in none."""
    left_out: str | None
    """Why it is not judged, though other files may depend on it."""


class _Owner:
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
        return bool(gitignore_matcher(tuple(self._stack.tests))(path[self._start :]))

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
    def __init__(
        self,
        listed: Sequence[str],
        projects: Sequence[Project],
        stacks: Sequence[Stack],
        settings: Architecture,
    ) -> None:
        self.settings = settings
        self._projects: dict[str, list[_Owner]] = {}
        for project in projects:
            folder = "" if project.dir == "." else project.dir
            self._projects.setdefault(folder, []).append(_Owner(folder, project.settings, settings))
        # With no manifest there is no telling where the project starts.
        self._strays = [_Owner("", stack, settings, anywhere=True) for stack in stacks]
        self.custom = (
            LayoutPatterns(settings.layout, settings.layers, self._project_of) if settings.layout else None
        )
        self._owners_in: dict[str, list[_Owner]] = {}
        self._foreign: dict[str, list[str]] = {"": []}
        self._places: dict[str, SlicePosition | None] = {}
        self.sources: dict[str, SourceFile] = {}
        self.excluded: Counter[str] = Counter()
        every = [stack.sources for stack in (*stacks, *(project.settings for project in projects))]
        patterns = {"**/" + one.lstrip("/") if "/" in one[:-1] else one for some in every for one in some}
        may_be_source = gitignore_matcher(tuple(sorted(one for one in patterns if "!" not in one[:4])))
        ignored = ignore_matcher(settings.ignore)
        kept = []
        for path in listed:
            owner = self._owner(path) if may_be_source(path) else None
            if self._is_vendored(path, owner):
                if owner:
                    self.excluded["vendored"] += 1
                continue
            kept.append(path)
            if owner:
                self.sources[path] = _source(path, owner, bool(ignored(path)))
        self.files = frozenset(kept)

    @cached_property
    def folders(self) -> frozenset[str]:
        return folders_of(self.files)

    def place(self, target: str, seen_from: str = "") -> SlicePosition | None:
        """A folder, or a file that is not code, is placed by the layout of the file that uses it."""
        is_source = target in self.sources
        suffix = suffix_of(target if is_source else seen_from)
        key = target if is_source else f"{target}\0{suffix}"
        if key not in self._places:
            path = f"{target.lstrip('/')}_{suffix}" if target.endswith("/") else target
            layout, language = _Layout(self, suffix), language_of(suffix)
            hook = language.place if language else None
            self._places[key] = hook(path, layout) if hook else layout.locate(path)
        return self._places[key]

    def match(self, path: str, suffix: str) -> LayoutMatch | None:
        if self.custom:
            return self.custom.match(path)
        owner = self._owner(path if path.endswith(suffix) else path + suffix)
        return owner.patterns.match(path, owner.folder) if owner else None

    def _project_of(self, folder: str) -> str:
        return next((one for one in (folder, *ancestors(folder)) if one in self._projects), "")

    def _owner(self, path: str) -> _Owner | None:
        folder = parent(path)
        if (owners := self._owners_in.get(folder)) is None:
            owners = [owner for one in ancestors(path) for owner in self._projects.get(one, ())]
            owners = self._owners_in[folder] = owners + self._strays
        for owner in owners:
            if owner.claims(path):
                return owner
        return None

    def _foreign_folders(self, folder: str) -> list[str]:
        """The folders on the way to this one whose names say that they are not the project's own."""
        if (found := self._foreign.get(folder)) is None:
            found = self._foreign[""]
            for one in reversed([folder, *ancestors(folder)][:-1]):
                if one not in self._foreign:
                    holder, _, name = one.rpartition("/")
                    is_output = name in tool_folders("unaudited", "top") and self._is_top(holder)
                    foreign = is_output or name in tool_folders("unaudited")
                    self._foreign[one] = [*found, one] if foreign else found
                found = self._foreign[one]
        return found

    def _is_top(self, folder: str) -> bool:
        return not folder or folder in self._projects

    def _is_vendored(self, path: str, owner: _Owner | None) -> bool:
        foreign = self._foreign_folders(parent(path))
        if foreign and (language := languages_by_suffix().get(suffix_of(path))):
            ordinary = tool_folders("unaudited", "top").keys() - output_folders(language.name)
            foreign = [folder for folder in foreign if folder.rpartition("/")[2] not in ordinary]
        if not foreign:
            return False
        # A shop may well have a slice called `vendor`, or a `vendor` folder in one.
        probes = [path] if owner else [path + suffix for suffix in languages_by_suffix()]
        match = next(filter(None, (self.match(probe, suffix_of(probe)) for probe in probes)), None)
        return match is None or any(
            match.slice_folder.startswith(folder + "/")
            or self._is_top(parent(folder))
            or (folder != match.slice_folder and _SURELY_VENDORED.search(folder))
            for folder in foreign
        )


def language_of(suffix: str) -> ResolverSpec | None:
    language = languages_by_suffix().get(suffix)
    return language.resolver if language else None


def _source(path: str, owner: _Owner, ignored: bool) -> SourceFile:
    language = language_of(suffix_of(path))
    generated = language is not None and path.endswith(language.generated_endings)
    left_out = "ignored" if ignored else "generated" if generated else None
    name = languages_by_suffix()[suffix_of(path)].name if language else None
    return SourceFile(name, owner.is_test(path), owner.project, left_out)


@dataclass(frozen=True)
class _Layout:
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
