"""Reading the project's decision records (ADRs), and writing one in the form that adr-tools uses.

Their index is derived from the files, so it can't go stale.
"""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import PurePosixPath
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
from hexacore.workspace.records import Records, read_folder

_DEFAULT_FOLDER = "docs/adr"
_PARENT = re.compile(r"(?i)docs?(?:/architecture)?")
_MAX_PATH_BYTES, _SLUG_LENGTH = 4_096, 60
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


def read_decisions(workspace: Workspace) -> Decisions:
    """Read all the records. `files` is the same object for as long as no file changes."""
    try:
        folders, problems = _decision_folders(workspace), []
    except (HexaCoreError, OSError) as error:
        folders, problems = _usual_folders(workspace), [explain(error)]
    decisions = _index(*(read_folder(workspace.root, folder, MARKDOWN, _parse) for folder in folders))
    return Decisions(decisions.files, decisions.damaged + problems)


def all_decisions(workspace: Workspace) -> tuple[list[Decision], list[str]]:
    """Return the decisions, newest first, and the damaged files.

    Last come those that the Node.js HexaCore listed and whose files are gone.
    """
    decisions = read_decisions(workspace)
    listed, problems = read_state(workspace).decisions
    statuses, found = {old.file: old.status for old in listed}, []
    for file in decisions.files:
        decision = file.decision
        if decision.status == "unknown" and decision.file in statuses:
            decision = decision.model_copy(update={"status": statuses[decision.file]})
        found.append(decision)
    numbers = {decision.number for decision in found}
    for old in reversed(listed):
        if old.number not in numbers and not any(old.file in problem for problem in decisions.damaged):
            found.append(old.model_copy(update={"file_missing": True}))
    return found, decisions.damaged + problems


def _decision_folders(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(filter(None, [_configured_folder(workspace), *_usual_folders(workspace)])))


def _configured_folder(workspace: Workspace) -> str | None:
    """Return the folder that adr-tools' `.adr-dir` names."""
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


def _number_of(file_name: str) -> int | None:
    numbered = None if _DATED.match(file_name) else _NUMBERED.match(file_name)
    return int(numbered[1]) if numbered else None


def _decision_id(number: int) -> str:
    return f"ADR-{number:04}"


def _usual_folders(workspace: Workspace) -> list[str]:
    found, parents = [], [("", workspace.root)]
    for prefix, parent in parents:
        for name in sorted(os.listdir(parent)):
            is_parent = _PARENT.fullmatch(prefix + name)
            is_wanted = is_parent or _FOLDER_NAME.fullmatch(name)
            real = inside(workspace.root, parent / name) if is_wanted else None
            if real and real != workspace.root and real.is_dir():
                if is_parent:
                    parents.append((f"{prefix}{name}/", real))
                else:
                    found.append(workspace.relative(real))
    return list(dict.fromkeys(found))


def _parse(name: str, text: str) -> _Parsed:
    """Parse a record. Return None for the README, the index and the template."""
    file_name = name.rpartition("/")[2]
    adr = parse_adr(text := normalised(name, text))
    if _DATED.match(file_name) or _NUMBERED.match(file_name):
        return adr, text
    is_about_records = re.search(r"(?i)readme|index|template|plantilla", file_name)
    return None if is_about_records or adr.status == "unknown" else (adr, text)


@lru_cache(maxsize=8)
def _index(*folders: Records[_Parsed]) -> Decisions:
    parsed: dict[str, tuple[Adr, str]] = {}
    for folder in folders:
        parsed |= {name: record for name, record in folder.found.items() if record}
    decided = [(_decision(name, adr), adr) for name, (adr, _) in parsed.items()]
    _link_successors(decided)
    files = [DecisionFile(decision, parsed[decision.file][1]) for decision, _ in decided]
    files.sort(key=lambda file: (file.decision.number or 0, file.decision.date or "", file.decision.file))
    return Decisions(files[::-1], [problem for folder in folders for problem in folder.damaged])


def _link_successors(decided: list[tuple[Decision, Adr]]) -> None:
    """Set `superseded_by` from what either the old or the new record says."""
    by_name = {caseless(posixpath.basename(decision.file)): decision for decision, _ in decided}
    by_number: dict[int | None, Decision] = {decision.number: decision for decision, _ in decided}
    by_number.pop(None, None)

    def target(wanted: AdrReference) -> Decision | None:
        return by_name.get(caseless(unquote(wanted.file_name or ""))) or by_number.get(wanted.number)

    for decision, adr in decided:
        if adr.superseded_by and (successor := target(adr.superseded_by)):
            decision.superseded_by = successor.id
        # People often say so in the new record and forget the old one.
        for old in map(target, adr.supersedes if adr.status in ("accepted", "superseded") else ()):
            if old and old is not decision and not old.superseded_by:
                old.status, old.superseded_by = "superseded", decision.id


def _decision(name: str, adr: Adr) -> Decision:
    path = PurePosixPath(name)
    number, dated = _number_of(path.name), _DATED.match(path.name)
    return Decision(
        id=path.stem if number is None else _decision_id(number),
        number=number,
        title=(adr.title or path.stem)[:300],
        status=adr.status,
        file=name,
        date=adr.date or ("-".join(dated.groups()) if dated else None),
    )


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
        name = slug(new.title, _SLUG_LENGTH)
        if name in ("", "template", "adr-template"):  # It would be taken for the folder's template.
            name = f"{name}-decision".lstrip("-")
        file = f"{_configured_folder(workspace) or _DEFAULT_FOLDER}/{number:04}-{name}.md"
        changes.write(file, _render(new, number, _link(old, file) if old else None).encode())
        created = Decision(
            id=_decision_id(number), number=number, title=new.title, status=new.status, file=file
        )
        if old:
            text = workspace.resolve(old.file).read_bytes().decode(errors="surrogateescape")
            marked = mark_superseded(text, created.id, _link(created, old.file))
            changes.write(old.file, marked.encode(errors="surrogateescape"))
        checkpoint_id = changes.commit(f"Record {created.id}: {one_line(new.title)}")
    superseded = old.file if old else None
    return DecisionResult(
        id=created.id, number=number, file=file, superseded=superseded, checkpoint_id=checkpoint_id
    )


def _last_number(workspace: Workspace, known: list[Decision]) -> int:
    """Return the highest number in use. File names count, so a damaged record keeps its number too."""
    names = [
        name
        for folder in _decision_folders(workspace)
        for _, _, files in os.walk(workspace.root / folder)
        for name in files
        if name.lower().endswith((".md", ".markdown", ".adoc", ".rst", ".txt"))
    ]
    return max(filter(None, [*map(_number_of, names), *(decision.number for decision in known)]), default=0)


def _to_supersede(known: list[Decision], damaged: list[str], wanted: str) -> Decision:
    wanted = wanted.strip()
    found = [decision for decision in known if not decision.file_missing and _is_named(decision, wanted)]
    if not found:
        way_out = f"note that {damaged[0]}" if damaged else "give its id, such as ADR-0001, or its file."
        raise HexaCoreError(f"There is no decision {wanted!r} to supersede; {way_out}")
    if len(found) > 1:
        raise HexaCoreError(f"{wanted!r} is both {' and '.join(old.file for old in found)}; give the file.")
    [old] = found
    if old.superseded_by:
        raise HexaCoreError(f"{old.id} is already superseded by {old.superseded_by}; supersede that one.")
    return old


def _is_named(decision: Decision, name: str) -> bool:
    digits = re.fullmatch(r"(?i)(?:adr)?[-_ #]*(\d{1,6})", name)
    stems = decision.file.removesuffix(".md"), posixpath.basename(decision.file)[:-3]
    return bool(digits and decision.number == int(digits[1])) or name.removesuffix(".md") in stems


def _link(target: Decision, source_file: str) -> str:
    path = posixpath.relpath(f"/{target.file}", posixpath.dirname(f"/{source_file}"))
    label = target.title if target.number is None else f"{target.id}: {target.title}"
    return f"[{escaped(label)}]({quote(path)})"


def _render(new: NewDecision, number: int, superseded_link: str | None) -> str:
    tags = ", ".join(filter(None, map(escaped, new.tags)))
    alternatives = "\n".join(f"- {one_line(text)}" for text in new.alternatives if text.strip())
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
