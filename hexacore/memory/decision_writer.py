"""Writing a decision record, in the form that adr-tools reads and writes."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

from hexacore.memory.decisions import (
    DEFAULT_FOLDER,
    all_decisions,
    configured_folder,
    decision_folders,
    decision_id,
    number_of,
)
from hexacore.memory.words import slug
from hexacore.models.errors import HexaCoreError
from hexacore.models.memory import Decision, DecisionResult
from hexacore.parsers.adr import mark_superseded
from hexacore.parsers.markdown import contained, escaped, one_line
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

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
