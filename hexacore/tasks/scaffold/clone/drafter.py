"""Drafting a slice as a renamed clone of another, and listing the places that mention the original."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from posixpath import basename

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.languages import renaming_of
from hexacore.languages.base.codebase import join, parent
from hexacore.languages.base.renaming import Renaming
from hexacore.models.errors import HexaCoreError, unknown
from hexacore.models.slices import BUILDS_ON, Mention, SliceRequest
from hexacore.models.text import sendable
from hexacore.parsers.splicing import line_end_of
from hexacore.tasks.scaffold.clone.foreign import ForeignNames, idiom_spans
from hexacore.tasks.scaffold.clone.original import OriginalFinder, OriginalSlice, imports_any, parse_like
from hexacore.tasks.scaffold.clone.renamer import Renamer
from hexacore.tasks.scaffold.clone.spellings import Spellings
from hexacore.tasks.scaffold.draft import SliceDraft, refuse_conflicts, refuse_ignored_files
from hexacore.tasks.scaffold.names import Name, refuse_reserved_name, usual_joiner
from hexacore.tasks.scaffold.templates import Templates
from hexacore.workspace.checkpoints.files import FileContent, locate, read_file
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masker
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project

_MAX_FILES = 2_000
_MAX_READ_BYTES = 1_000_000
_MAX_MENTIONS = 100
_MAX_MENTIONS_A_FILE = 8
_CHECKSUMS = (".sum", ".lock", "-lock.json", "-lock.yaml")
_MACHINE_MADE = re.compile(
    r"(\.lock|-lock\.\w+|\.sum|\.min\.\w+|\.map|\.svg|(^|/)(CHANGELOG|LICEN[SC]E)[^/]*)$"
)
_ENV_FILE = re.compile(r"(^|[/.])env(rc)?(\.[^/]*)?$")


class CloneDrafter:
    """Works out the files of one clone. It writes nothing."""

    def __init__(
        self, workspace: Workspace, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
    ) -> None:
        if request.fields:
            raise HexaCoreError("A copy has the fields of its original; give either `like` or `fields`.")
        self._workspace, self._project, self.request = workspace, project, request
        self._overwrite, self._tests = overwrite, tests
        self.name = Name.parse(request.name, "slice name")
        self._old, self._folder = parse_like(request.like or "")
        if self._old.is_name(self.name.flat):
            raise HexaCoreError(f"{request.name!r} is the slice to be copied; give the copy another name.")
        self._keywords: list[str] = []
        with suppress(HexaCoreError):  # A stack needs no templates for this.
            self._keywords = Templates(workspace, project.stack).manifest.keywords
        refuse_reserved_name(self.name, request.name, project.stack, self._keywords)

    @property
    def slice_exists(self) -> bool:
        return bool(OriginalFinder(self._graph, self._project, Spellings(self.name)).find().code)

    def draft(self) -> SliceDraft:
        original = self._original
        files = {path: file for path in original.files if (file := read_file(locate(self._workspace, path)))}
        texts = self._texts(files)
        foreign = ForeignNames(self._graph, original, self._old, texts, self._read)
        renamer = Renamer(
            self._old,
            self.name,
            original,
            folder_joiner=self._folder_joiner(),
            capitalises_folders=self._renaming.capitalises_folders,
            keywords={*self._keywords, *self._renaming.keywords},
            texts=[text for text, _ in texts.values()],
        )
        draft = SliceDraft()
        for path in sorted(self._wanted(renamer) & files.keys()):
            name = renamer.path(path)
            if name == path or name in draft.own:
                raise HexaCoreError(f"{path} would have no name of its own in the copy; rename it first.")
            content = _renamed_content(path, files, texts, renamer, foreign)
            draft.add_copy(name, FileContent(content, files[path].mode, files[path].link))
        draft.existing = {name for name in draft.own if os.path.lexists(locate(self._workspace, name))}
        refuse_conflicts([] if self._overwrite else sorted(draft.existing))
        refuse_ignored_files(self._workspace, self._project, draft.own)
        self._declare_modules(draft, renamer)
        draft.mentions = self._mentions(foreign, set(draft.contents))
        draft.next_actions = self._advice(draft.mentions, renamer.slice_name, list(foreign.kept))
        return draft

    @cached_property
    def _graph(self) -> ImportGraph:
        return with_import_graph(Context(self._workspace), lambda graph: graph)

    @cached_property
    def _original(self) -> OriginalSlice:
        finder, like = OriginalFinder(self._graph, self._project, self._old), str(self.request.like)
        original = finder.find(self._folder) if self._project.path.is_dir() else OriginalSlice()
        if not original.code:
            known = finder.known_names()[:30]
            hint = unknown("slice", like, known) if known else f"no folder or file is named {like!r}."
            place = "this project" if self._project.dir == "." else self._project.dir
            raise HexaCoreError(f"`like` must name a slice of {place}: {hint}")
        if len(original.files) > _MAX_FILES:
            raise HexaCoreError(f"{like!r} has over {_MAX_FILES:,} files; give `like` one slice's folder.")
        return original

    @cached_property
    def _renaming(self) -> Renaming:
        """The rules of the original's language."""
        return next(filter(None, map(renaming_of, sorted(self._original.code))), Renaming(joiner=None))

    def _texts(self, files: Mapping[str, FileContent]) -> dict[str, tuple[str, Renaming]]:
        """Return each text file's content and rules. One that is not code spells names as the code does."""
        code = self._renaming
        other = Renaming(joiner=code.joiner, folder_joiner=code.folder_joiner, url_joiner=code.url_joiner)
        return {
            path: (text, renaming_of(path) or other)
            for path, file in files.items()
            if (text := _text_of(path, file)) is not None
        }

    def _folder_joiner(self) -> str | None:
        """Return what joins the words of the clone's file names. Its neighbours count most."""
        joiner = self._renaming.folder_joiner
        if not self._renaming.free_file_names:
            return joiner
        inventory, holders = self._graph.inventory, set(map(parent, self._original.anchors))
        beside = [path for path in (*inventory.folders, *inventory.sources) if parent(path) in holders]
        return usual_joiner(map(basename, beside), usual_joiner(map(basename, self._original.code), joiner))

    def _wanted(self, renamer: Renamer) -> set[str]:
        """Return the original's files that the request asks for."""
        code, tests = self._original.code, self._original.tests if self._tests else set()
        if self.request.layer == "full":
            return code | tests
        asked = self._files_of_layers({self.request.layer})
        if not asked:
            raise HexaCoreError(
                f"{self.request.like!r} has no {self.request.layer} layer; leave `layer` out."
            )
        below = self._files_of_layers(BUILDS_ON.get(self.request.layer, set()))
        absent = {path for path in below if renamer.path(path) not in self._graph.inventory.files}
        left_out = code - asked - below
        tests = {path for path in tests if imports_any(self._graph, path, asked)}
        return asked | absent | {path for path in tests if not imports_any(self._graph, path, left_out)}

    def _files_of_layers(self, layers: set[str]) -> set[str]:
        place_of = self._graph.inventory.place
        return {path for path in self._original.code if (place := place_of(path)) and place.layer in layers}

    def _declare_modules(self, draft: SliceDraft, renamer: Renamer) -> None:
        """Declare the clone wherever the original's module is declared, or its tests would never run."""
        if not (module_line := self._renaming.module_line):
            return
        for anchor in sorted(self._original.anchors):
            if not any(name.startswith(renamer.path(anchor)) for name in draft.own):
                continue
            old = basename(anchor).partition(".")[0]
            for path in self._parent_modules(anchor):
                content = draft.contents.get(path) or self._workspace.readable(path).read_bytes()
                if edited := _with_twin_line(content, module_line, old, renamer.relative_path(old)):
                    draft.contents[path] = edited
                    draft.existing.add(path)

    def _parent_modules(self, anchor: str) -> list[str]:
        """Return the files that may declare a module: those beside it, and the one named like its folder."""
        outside = (path for path in self._graph.reports if path not in self._original.files)
        return [path for path in outside if parent(anchor) in (parent(path), path.rpartition(".")[0])]

    def _mentions(self, foreign: ForeignNames, drafted: set[str]) -> list[Mention]:
        """Return the lines outside the original that name it, and probably need a twin for the clone."""
        graph, mask = self._graph, masker(self._workspace)
        mentions: list[Mention] = []
        for path in self._likeliest_first(graph.inventory.files - self._original.files - drafted):
            if len(mentions) >= _MAX_MENTIONS:
                break
            is_generated = path in graph.inventory.sources and path not in graph.reports
            if is_generated or _MACHINE_MADE.search(path):
                continue
            text = self._read(path)
            if indexes := self._mentioning_lines(path, text, foreign):
                lines = text.split("\n")
                mentions += [_mention(path, index + 1, lines[index], mask) for index in indexes]
        return mentions[:_MAX_MENTIONS]

    def _likeliest_first(self, paths: frozenset[str]) -> list[str]:
        """Sort code that imports the original first, then other code, then tests, settings and documents."""
        files, sources = self._original.files, self._graph.inventory.sources
        projects = tuple({f"{sources[path].project}/".removeprefix("./") for path in files & sources.keys()})

        def rank(path: str) -> tuple[bool, bool, bool, bool, str]:
            report = self._graph.reports.get(path)
            imports_it, is_test = imports_any(self._graph, path, files), bool(report and report.test)
            return not imports_it, not path.startswith(projects), report is None, is_test, path

        return sorted(paths, key=rank)

    def _mentioning_lines(self, path: str, text: str, foreign: ForeignNames) -> list[int]:
        if not (occurrences := list(self._old.find(text))):
            return []
        idioms = idiom_spans(text, renaming_of(path) or Renaming())
        indexes: set[int] = set()
        for occurrence in occurrences:
            if not occurrence.starts_in(idioms) and not foreign.is_in_host_name(text, occurrence):
                indexes.add(text.count("\n", 0, occurrence.start))
            if len(indexes) == _MAX_MENTIONS_A_FILE:
                break
        return sorted(indexes)

    def _advice(self, mentions: list[Mention], new: Name, kept: list[str]) -> list[str]:
        like, advice = self._old.name.text, []
        places: dict[str, list[str]] = defaultdict(list)
        for mention in mentions:
            places[mention.file].append(str(mention.line))
        if places:
            listed = "; ".join(f"{file}:{','.join(lines)}" for file, lines in list(places.items())[:12])
            more = f"; and {len(places) - 12} more files" if len(places) > 12 else ""
            advice.append(
                f"These places mention {like} and probably need a twin for {new.text}: {listed}{more}."
            )
        if kept:
            advice.append(
                f"These names are defined outside the slice, and were kept: {', '.join(kept[:20])}."
            )
        if new != self.name:
            advice.append(f"The copy is called {new.text}, in the number that the project gives {like}.")
        if self._tests and not self._original.tests:
            advice.append(f"No test file is named after {like}, so the copy has none; write some.")
        return [*advice, f"The copy has the fields and rules of {like}; change them to those of {new.text}."]

    def _read(self, path: str) -> str:
        """Return the content of a text file of ordinary size, and "" for anything else."""
        with suppress(HexaCoreError, OSError):
            located = locate(self._workspace, path)
            if located.lstat().st_size <= _MAX_READ_BYTES and (file := read_file(located)):
                return _text_of(path, file) or ""
        return ""


def _text_of(path: str, file: FileContent) -> str | None:
    """Return a file's text, or None if it must be cloned byte for byte."""
    if file.link or b"\0" in file.content or file.content.startswith(b"%PDF") or path.endswith(_CHECKSUMS):
        return None
    text = file.content.decode(errors="surrogateescape")
    # Text in a legacy encoding has a few odd bytes, and a picture has them from its first.
    return None if re.search("[\x01-\x08\x0e-\x1a]|^[\udc80-\udcff]", text[:2000]) else text


def _renamed_content(
    path: str,
    files: Mapping[str, FileContent],
    texts: Mapping[str, tuple[str, Renaming]],
    renamer: Renamer,
    foreign: ForeignNames,
) -> bytes:
    """Return a file's content in the clone. A link within the original becomes a link within the clone."""
    if path in texts:
        text = renamer.text(*texts[path], partial(foreign.keeps, path), prose=path.endswith(".md"))
        return text.encode(errors="surrogateescape")
    file = files[path]
    if file.link and (target := join(parent(path), os.fsdecode(file.content))) in files:
        return os.fsencode(os.path.relpath(renamer.path(target), parent(renamer.path(path)) or "."))
    return file.content


def _with_twin_line(content: bytes, module_line: str, old: str, new: str) -> bytes | None:
    """Return the content with `new` declared beside `old`. None if it has `new` already, or lacks `old`."""
    text = content.decode(errors="surrogateescape")
    pattern = module_line.replace("NAME", re.escape(old))
    found = re.search(pattern, text, re.MULTILINE)
    if not found or re.search(pattern.replace(old, new), text, re.MULTILINE):
        return None
    twin = new.join(found[0].rsplit(old, 1))
    pair = line_end_of(text).join([found[0], twin] if old < new else [twin, found[0]])
    return (text[: found.start()] + pair + text[found.end() :]).encode(errors="surrogateescape")


def _mention(path: str, number: int, line: str, mask: Callable[[str], str]) -> Mention:
    line = line.partition("=")[0] if _ENV_FILE.search(path) else line
    # Masked before it is cut, since a part of a value would not be recognised.
    return Mention(file=path, line=number, text=mask(sendable(line.strip("\ufeff \t\r")[:2000]))[:160])
