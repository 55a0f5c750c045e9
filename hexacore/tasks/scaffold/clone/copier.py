"""The draft of a slice that is a renamed copy of another."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.languages.base.codebase import join, parent
from hexacore.models.errors import HexaCoreError, unknown
from hexacore.models.slices import Mention, SliceRequest
from hexacore.models.text import sendable
from hexacore.parsers.splicing import line_end_of
from hexacore.tasks.scaffold.clone.dialects import Dialect, dialect_of, idiom_spans
from hexacore.tasks.scaffold.clone.foreign import Foreign
from hexacore.tasks.scaffold.clone.original import Finder, Original, leads_into
from hexacore.tasks.scaffold.clone.renamer import Renamer
from hexacore.tasks.scaffold.clone.spellings import Occurrence, Spellings, usual_joiner
from hexacore.tasks.scaffold.draft import (
    BUILDS_ON,
    Draft,
    refuse_conflicts,
    refuse_ignored_files,
    refuse_reserved_name,
)
from hexacore.tasks.scaffold.names import Name
from hexacore.tasks.scaffold.templates import Templates
from hexacore.workspace.checkpoints.files import File, locate, read_file
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masker
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project

_MAX_FILES = 2_000
_MAX_READ_BYTES = 1_000_000
_CHECKSUMS = (".sum", ".lock", "-lock.json", "-lock.yaml")


def parse_like(like: str) -> tuple[Spellings, str | None]:
    """A slice's name, or its folder."""
    path = join(like.strip().replace("\\", "/"))
    name = Name.parse(path.rpartition("/")[2], "`like` name")
    return Spellings(name), path if "/" in path else None


class Copier:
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

    @cached_property
    def _survey(self) -> ImportGraph:
        return with_import_graph(Context(self._workspace), lambda survey: survey)

    @property
    def slice_exists(self) -> bool:
        return bool(Finder(self._survey, self._project, Spellings(self.name)).find().code)

    def draft(self) -> Draft:
        original = self._original()
        files = {path: file for path in original.files if (file := read_file(locate(self._workspace, path)))}
        usual = next(filter(None, map(dialect_of, sorted(original.code))), Dialect(joiner=None))
        other = Dialect(usual.joiner, usual.folder_joiner, url_joiner=usual.url_joiner)
        texts = {
            path: (text, dialect_of(path) or other)
            for path, file in files.items()
            if (text := _text_of(path, file)) is not None
        }
        foreign = Foreign(self._survey, original, self._old, texts, self._read)
        renamer = Renamer(
            self._old,
            self.name,
            original,
            folder_joiner=self._folder_joiner(original, usual),
            capitalises_folders=usual.capitalises_folders,
            keywords={*self._keywords, *usual.keywords},
            texts=[text for text, _ in texts.values()],
        )
        draft, kept = Draft(), dict[str, None]()

        def keeps(path: str, one: Occurrence) -> bool:
            if (verdict := foreign.keeps(path, one)) and not foreign.is_hosts(texts[path][0], one):
                kept[one.token] = None
            return verdict

        for path in sorted(self._wanted(original, renamer) & files.keys()):
            file, name = files[path], renamer.path(path)
            content = file.content
            if path in texts:
                text = renamer.text(*texts[path], partial(keeps, path), prose=path.endswith(".md"))
                content = text.encode(errors="surrogateescape")
            elif file.link and (target := join(parent(path), os.fsdecode(content))) in files:
                content = os.fsencode(os.path.relpath(renamer.path(target), parent(name) or "."))
            if name == path or name in draft.own:
                raise HexaCoreError(f"{path} would have no name of its own in the copy; rename it first.")
            draft.add_copy(name, File(content, file.mode, file.link))
        draft.existing = {name for name in draft.own if os.path.lexists(locate(self._workspace, name))}
        refuse_conflicts([] if self._overwrite else sorted(draft.existing))
        refuse_ignored_files(self._workspace, self._project, draft.own)
        self._declare_modules(draft, original, renamer, usual)
        mask = masker(self._workspace)
        draft.mentions = find_mentions(
            self._survey, original, self._old, foreign, self._read, {*draft.contents}, mask
        )
        draft.next_actions = self._advice(draft, original, renamer, list(kept))
        return draft

    def _original(self) -> Original:
        finder, like = Finder(self._survey, self._project, self._old), str(self.request.like)
        original = finder.find(self._folder) if self._project.path.is_dir() else Original()
        if not original.code:
            known = finder.known_names()[:30]
            hint = unknown("slice", like, known) if known else f"no folder or file is named {like!r}."
            place = "this project" if self._project.dir == "." else self._project.dir
            raise HexaCoreError(f"`like` must name a slice of {place}: {hint}")
        if len(original.files) > _MAX_FILES:
            raise HexaCoreError(f"{like!r} has over {_MAX_FILES:,} files; give `like` one slice's folder.")
        return original

    def _wanted(self, original: Original, renamer: Renamer) -> set[str]:
        tests, layer = original.tests if self._tests else set(), self.request.layer
        if layer == "full":
            return original.code | tests
        inventory = self._survey.inventory
        layers = {path: place.layer for path in original.code if (place := inventory.place(path))}
        if layer not in layers.values():
            raise HexaCoreError(f"{self.request.like!r} has no {layer} layer; leave `layer` out.")
        needed = {path for path, one in layers.items() if one == layer or one in BUILDS_ON.get(layer, ())}
        absent = {path for path in needed if renamer.path(path) not in inventory.files}
        reports, rest = self._survey.reports, original.code - needed
        targets = {path: [edge.target for edge in reports[path].edges] for path in tests & reports.keys()}
        own = {path for path in needed if layers[path] == layer}
        return (own | absent) | {
            path
            for path, used in targets.items()
            if any(leads_into(one, own) for one in used) and not any(leads_into(one, rest) for one in used)
        }

    def _folder_joiner(self, original: Original, dialect: Dialect) -> str | None:
        if not dialect.free_file_names:
            return dialect.folder_joiner
        inventory, holders = self._survey.inventory, set(map(parent, original.anchors))
        beside = [path for path in (*inventory.folders, *inventory.sources) if parent(path) in holders]
        joiner = usual_joiner((path.rpartition("/")[2] for path in original.code), dialect.folder_joiner)
        return usual_joiner((path.rpartition("/")[2] for path in beside), joiner)

    def _declare_modules(self, draft: Draft, original: Original, renamer: Renamer, dialect: Dialect) -> None:
        """Where a module is compiled only if its parent declares it, the copy's tests would never run."""
        reports = self._survey.reports
        for anchor in sorted(original.anchors) if dialect.module_line else ():
            name = anchor.rpartition("/")[2].partition(".")[0]
            line = re.compile(str(dialect.module_line).replace("NAME", re.escape(name)), re.MULTILINE)
            holders = (one for one in reports if parent(anchor) in (parent(one), one.rpartition(".")[0]))
            is_copied = any(one.startswith(renamer.path(anchor)) for one in draft.own)
            for path in (one for one in holders if is_copied and one not in original.files):
                content = draft.contents.get(path) or self._workspace.readable(path).read_bytes()
                text = content.decode(errors="surrogateescape")
                twin = renamer.relative_path(name)
                if (found := line.search(text)) and not re.search(
                    line.pattern.replace(name, twin), text, re.M
                ):
                    end = line_end_of(text)
                    added = twin.join(found[0].rsplit(name, 1))
                    pair = end.join([found[0], added] if name < twin else [added, found[0]])
                    text = text[: found.start()] + pair + text[found.end() :]
                    draft.contents[path] = text.encode(errors="surrogateescape")
                    draft.existing.add(path)

    def _advice(self, draft: Draft, original: Original, renamer: Renamer, kept: list[str]) -> list[str]:
        like, new, advice = self._old.name.text, renamer.slice_name, []
        places: dict[str, list[str]] = {}
        for one in draft.mentions or ():
            places.setdefault(one.file, []).append(str(one.line))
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
        if self._tests and not original.tests:
            advice.append(f"No test file is named after {like}, so the copy has none; write some.")
        return [*advice, f"The copy has the fields and rules of {like}; change them to those of {new.text}."]

    def _read(self, path: str) -> str:
        """Empty for anything but a text file of ordinary size."""
        with suppress(HexaCoreError, OSError):
            located = locate(self._workspace, path)
            if located.lstat().st_size <= _MAX_READ_BYTES and (file := read_file(located)):
                return _text_of(path, file) or ""
        return ""


def _text_of(path: str, file: File) -> str | None:
    if file.link or b"\0" in file.content or file.content.startswith(b"%PDF") or path.endswith(_CHECKSUMS):
        return None
    text = file.content.decode(errors="surrogateescape")
    # Text in a legacy encoding has a few odd bytes, and a picture has them from its first.
    return None if re.search("[\x01-\x08\x0e-\x1a]|^[\udc80-\udcff]", text[:2000]) else text


MAX_MENTIONS = 100
_LINES_A_FILE = 8
_MACHINE_MADE = re.compile(
    r"(\.lock|-lock\.\w+|\.sum|\.min\.\w+|\.map|\.svg|(^|/)(CHANGELOG|LICEN[SC]E)[^/]*)$"
)
_ENV_FILE = re.compile(r"(^|[/.])env(rc)?(\.[^/]*)?$")


def find_mentions(
    survey: ImportGraph,
    original: Original,
    spellings: Spellings,
    foreign: Foreign,
    read: Callable[[str], str],
    leave_out: set[str],
    mask: Callable[[str], str],
) -> list[Mention]:
    """Code that imports the slice comes first, then other code, then tests, settings and documents."""
    files, sources = original.files, survey.inventory.sources
    homes = tuple({f"{sources[path].project}/".removeprefix("./") for path in files & sources.keys()})

    def rank(path: str) -> tuple[bool, bool, bool, bool, str]:
        report = survey.reports.get(path)
        imports = bool(report and any(leads_into(edge.target, files) for edge in report.edges))
        return not imports, not path.startswith(homes), report is None, bool(report and report.test), path

    mentions: list[Mention] = []
    for path in sorted(survey.inventory.files - files - leave_out, key=rank):
        if len(mentions) >= MAX_MENTIONS:
            break
        is_generated = path in sources and path not in survey.reports
        text = "" if is_generated or _MACHINE_MADE.search(path) else read(path)
        if not (found := list(spellings.find(text))):
            continue
        idioms = idiom_spans(text, dialect_of(path) or Dialect())
        numbers: dict[int, None] = {}
        for one in found:
            if not any(start <= one.start < end for start, end in idioms) and not foreign.is_hosts(text, one):
                numbers[text.count("\n", 0, one.start)] = None
            if len(numbers) == _LINES_A_FILE:
                break
        lines = text.split("\n")
        mentions += [
            Mention(file=path, line=number + 1, text=_shown(path, lines[number], mask)) for number in numbers
        ]
    return mentions[:MAX_MENTIONS]


def _shown(path: str, line: str, mask: Callable[[str], str]) -> str:
    line = line.partition("=")[0] if _ENV_FILE.search(path) else line
    # Masked before it is cut, since a part of a value would not be recognised.
    return mask(sendable(line.strip("\ufeff \t\r")[:2000]))[:160]
