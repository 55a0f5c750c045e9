"""The project's decision records. The index is derived from the files, so it can't go stale."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from hexacore.memory.json_records import MARKDOWN
from hexacore.memory.legacy.state import read_state
from hexacore.memory.words import slug
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.memory import Decision, DecisionResult
from hexacore.models.text import caseless
from hexacore.parsers.adr import Adr, AdrReference, mark_superseded, parse_adr
from hexacore.parsers.markdown import contained, escaped, normalised, one_line
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace, inside
from hexacore.workspace.records import RecordFolder, Records

DEFAULT_FOLDER = "docs/adr"
_PARENT = re.compile(r"(?i)docs?(?:/architecture)?")
_MAX_PATH_BYTES = 4_096
_FOLDER_NAME = re.compile(r"(?i)adrs?|decision(?:e?s|[-_]records)|architecture[-_]decision\S*")
_DATED = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)\D")
_NUMBERED = re.compile(r"(?i)(?:adr[-_ ]?)?(\d{1,6})(?:[-_. ])(?!(?:adr[-_])?template\.)")


@dataclass(frozen=True)
class DecisionFile:
    decision: Decision
    text: str


@dataclass(frozen=True)
class Decisions:
    files: list[DecisionFile]
    """Newest first."""
    damaged: list[str]


_Parsed = tuple[Adr, str] | None
_NONE = Decisions([], [])
_derived: dict[Path, tuple[list[Records[_Parsed]], Decisions]] = {}


def read_decisions(workspace: Workspace) -> Decisions:
    """The same object for as long as no file changes."""
    try:
        folders, problems = decision_folders(workspace), []
    except (HexaCoreError, OSError) as error:
        folders, problems = _usual_folders(workspace), [explain(error)]
    records = [_folder(workspace.root, folder).read() for folder in folders]
    before, decisions = _derived.get(workspace.root, ([], _NONE))
    if list(map(id, records)) != list(map(id, before)):
        parsed = {name: one for folder in records for name, one in folder.found.items() if one}
        decisions = Decisions(_index(parsed), [one for folder in records for one in folder.damaged])
        _derived[workspace.root] = records, decisions
    return Decisions(decisions.files, decisions.damaged + problems) if problems else decisions


def all_decisions(workspace: Workspace) -> tuple[list[Decision], list[str]]:
    """Newest first, and then those that the Node.js HexaCore listed and whose files are gone."""
    decisions = read_decisions(workspace)
    found = [one.decision for one in decisions.files]
    listed, problems = read_state(workspace).entries("decisions", Decision)
    if not listed:
        return found, decisions.damaged + problems
    numbers, statuses = {one.number for one in found}, {one.file: one.status for one in listed}
    found = [
        one.model_copy(update={"status": statuses.get(one.file, one.status)})
        if one.status == "unknown"
        else one
        for one in found
    ]
    gone = [
        one.model_copy(update={"file_missing": True})
        for one in reversed(listed)
        if one.number not in numbers and not any(one.file in sentence for sentence in decisions.damaged)
    ]
    return found + gone, decisions.damaged + problems


def decision_folders(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(filter(None, [configured_folder(workspace), *_usual_folders(workspace)])))


def configured_folder(workspace: Workspace) -> str | None:
    """The one that adr-tools' `.adr-dir` names."""
    if not (workspace.root / ".adr-dir").is_file():
        return None
    try:
        named = workspace.read_text(".adr-dir", _MAX_PATH_BYTES).strip().replace("\\", "/")
        folder = workspace.relative(workspace.resolve(named))
    except HexaCoreError as error:
        raise HexaCoreError(f".adr-dir: {error}") from None
    if ".git" in folder.lower().split("/"):
        raise HexaCoreError(".adr-dir names a folder of git's own; name another.")
    return None if folder == "." else folder


def number_of(file_name: str) -> int | None:
    numbered = None if _DATED.match(file_name) else _NUMBERED.match(file_name)
    return int(numbered[1]) if numbered else None


def decision_id(number: int) -> str:
    return f"ADR-{number:04}"


def _usual_folders(workspace: Workspace) -> list[str]:
    found, parents = [], [("", workspace.root)]
    for prefix, parent in parents:
        for name in sorted(os.listdir(parent)):
            is_parent = _PARENT.fullmatch(prefix + name)
            real = (
                inside(workspace.root, parent / name) if is_parent or _FOLDER_NAME.fullmatch(name) else None
            )
            if real and real != workspace.root and real.is_dir():
                if is_parent:
                    parents.append((f"{prefix}{name}/", real))
                else:
                    found.append(workspace.relative(real))
    return list(dict.fromkeys(found))


@lru_cache(maxsize=64)
def _folder(root: Path, folder: str) -> RecordFolder[_Parsed]:
    return RecordFolder(root, folder, MARKDOWN, _parse)


def _parse(name: str, text: str) -> _Parsed:
    """None for the README, the index and the template."""
    file_name = name.rpartition("/")[2]
    adr = parse_adr(text := normalised(name, text))
    if _DATED.match(file_name) or _NUMBERED.match(file_name):
        return adr, text
    is_about_records = re.search(r"(?i)readme|index|template|plantilla", file_name)
    return None if is_about_records or adr.status == "unknown" else (adr, text)


def _index(parsed: dict[str, tuple[Adr, str]]) -> list[DecisionFile]:
    decisions = {name: _decision(name, adr) for name, (adr, _) in parsed.items()}
    by_name = {caseless(name.rpartition("/")[2]): one for name, one in decisions.items()}
    by_number = {one.number: one for one in decisions.values() if one.number is not None}

    def target(reference: AdrReference) -> Decision | None:
        if linked := by_name.get(caseless(unquote(reference.file_name or ""))):
            return linked
        return None if reference.number is None else by_number.get(reference.number)

    for name, (adr, _) in parsed.items():
        decision = decisions[name]
        if adr.superseded_by and (successor := target(adr.superseded_by)):
            decision.superseded_by = successor.id
        # People often say so in the new record and forget the old one.
        for old in map(target, adr.supersedes if adr.status in ("accepted", "superseded") else ()):
            if old and old is not decision and not old.superseded_by:
                old.status, old.superseded_by = "superseded", decision.id
    oldest_first = sorted(decisions.values(), key=lambda one: (one.number or 0, one.date or "", one.file))
    return [DecisionFile(one, parsed[one.file][1]) for one in reversed(oldest_first)]


def _decision(name: str, adr: Adr) -> Decision:
    path = PurePosixPath(name)
    number, dated = number_of(path.name), _DATED.match(path.name)
    return Decision(
        id=path.stem if number is None else decision_id(number),
        number=number,
        title=(adr.title or path.stem)[:300],
        status=adr.status,
        file=name,
        date=adr.date or ("-".join(dated.groups()) if dated else None),
    )


_SLUG_LENGTH = 60


@dataclass(frozen=True)
class NewDecision:
    title: str
    context: str
    decision: str
    consequences: str
    status: str
    alternatives: Sequence[str] = ()
    tags: Sequence[str] = ()


def record_decision(context: Context, new: NewDecision, supersedes: str | None) -> DecisionResult:
    refuse_credentials(new.title, new.context, new.decision, new.consequences, *new.alternatives, *new.tags)
    workspace = context.workspace
    with changing(context) as changes:
        known, damaged = all_decisions(workspace)
        old = _to_supersede(known, damaged, supersedes) if supersedes else None
        number = _last_number(workspace, known) + 1
        file = f"{configured_folder(workspace) or DEFAULT_FOLDER}/{number:04}-{_slug(new.title)}.md"
        changes.write(file, _render(new, number, _link(old, file) if old else None).encode())
        created = Decision(
            id=decision_id(number), number=number, title=new.title, status=new.status, file=file
        )
        if old:
            text = workspace.resolve(old.file).read_bytes().decode(errors="surrogateescape")
            marked = mark_superseded(text, created.id, _link(created, old.file))
            changes.write(old.file, marked.encode(errors="surrogateescape"))
        checkpoint_id = changes.commit(f"Record {created.id}: {one_line(new.title)}")
    return DecisionResult(
        id=created.id,
        number=number,
        file=file,
        superseded=old.file if old else None,
        checkpoint_id=checkpoint_id,
    )


def _last_number(workspace: Workspace, known: list[Decision]) -> int:
    """By name, so that a record that is damaged or not Markdown keeps its number too."""
    names = [
        name
        for folder in decision_folders(workspace)
        for _, _, files in os.walk(workspace.root / folder)
        for name in files
        if name.lower().endswith((".md", ".markdown", ".adoc", ".rst", ".txt"))
    ]
    return max(filter(None, [*map(number_of, names), *(one.number for one in known)]), default=0)


def _to_supersede(known: list[Decision], damaged: list[str], wanted: str) -> Decision:
    wanted = wanted.strip()
    digits = re.fullmatch(r"(?i)(?:adr)?[-_ #]*(\d{1,6})", wanted)
    found = [
        one
        for one in known
        if not one.file_missing
        if (digits and one.number == int(digits[1]))
        or wanted.removesuffix(".md") in (one.file.removesuffix(".md"), posixpath.basename(one.file)[:-3])
    ]
    if not found:
        way_out = f"note that {damaged[0]}" if damaged else "give its id, such as ADR-0001, or its file."
        raise HexaCoreError(f"There is no decision {wanted!r} to supersede; {way_out}")
    if len(found) > 1:
        raise HexaCoreError(f"{wanted!r} is both {' and '.join(one.file for one in found)}; give the file.")
    if found[0].superseded_by:
        raise HexaCoreError(
            f"{found[0].id} is already superseded by {found[0].superseded_by}; supersede that one."
        )
    return found[0]


def _slug(title: str) -> str:
    name = slug(title, _SLUG_LENGTH)
    # A file of that name would be taken for the folder's template.
    return f"{name}-decision".lstrip("-") if name in ("", "template", "adr-template") else name


def _link(target: Decision, source_file: str) -> str:
    path = posixpath.relpath(f"/{target.file}", posixpath.dirname(f"/{source_file}"))
    label = target.title if target.number is None else f"{target.id}: {target.title}"
    return f"[{escaped(label)}]({quote(path)})"


def _render(new: NewDecision, number: int, superseded_link: str | None) -> str:
    tags = ", ".join(filter(None, map(escaped, new.tags)))
    alternatives = "\n".join(f"- {one_line(one)}" for one in new.alternatives if one.strip())
    parts = [
        f"# {number}. {escaped(new.title)}",
        f"Date: {date.today()}",
        tags and f"Tags: {tags}",
        f"## Status\n\n{new.status.capitalize()}",
        superseded_link and f"Supersedes {superseded_link}",
        f"## Context\n\n{contained(new.context)}",
        f"## Decision\n\n{contained(new.decision)}",
        alternatives and f"## Alternatives\n\n{alternatives}",
        f"## Consequences\n\n{contained(new.consequences)}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
