"""Copying proven lessons, with their evidence, to the user's library."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from hexacore.memory.front_matter import stacks_named
from hexacore.memory.learning.authoring import fields_of
from hexacore.memory.lessons.catalog import find_lessons
from hexacore.memory.lessons.identity import Entry, key_of
from hexacore.memory.lessons.score import PROVEN_FIXES, ScoredLesson, copies_of, score_all
from hexacore.memory.lessons.store import LessonStore, library
from hexacore.memory.lessons.text import render_lesson, short_hash
from hexacore.memory.words import slug
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import ANY_STACK, ExportedSkill, ExportResult, SharedLesson, ShareResult, Skipped
from hexacore.parsers.markdown import one_line
from hexacore.parsers.secrets import find_credential
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace, inside


def share(context: Context, lesson_ids: list[str] | None) -> ShareResult:
    if (store := library()) is None:
        raise HexaCoreError("HEXACORE_LIBRARY has switched the library off; unset it to share lessons.")
    if lesson_ids:
        chosen = find_lessons(context.workspace, lesson_ids)
    else:
        chosen = [one for one in score_all(LessonStore(context.workspace)) if one.lesson.proven]
    shared, skipped = [], []
    with locked(store.private_file("locks", "share.lock"), context.raise_if_stopped):
        for plan in plan_sharing(store, chosen):
            if plan.obstacle:
                skipped.append(Skipped(lesson_id=plan.own.lesson.id, reason=plan.obstacle))
            else:
                shared.append(_copy(store, plan))
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN})."]
    return ShareResult(shared=shared, skipped=skipped, next_actions=actions)


@dataclass(frozen=True)
class Sharing:
    own: ScoredLesson
    copy: Entry | None
    obstacle: str | None


def plan_sharing(store: LessonStore, lessons: list[ScoredLesson]) -> list[Sharing]:
    entries = store.read().entries
    by_digest = {entry.card.digest: entry for entry in entries.values()}
    plans = []
    for one in lessons:
        known = (entries[name] for name in copies_of(one.entry) if name in entries)
        copy = next(known, by_digest.get(one.entry.card.digest))
        plans.append(Sharing(one, copy, _obstacle(store, one, copy)))
    return plans


def _obstacle(store: LessonStore, one: ScoredLesson, copy: Entry | None) -> str | None:
    if one.store.is_library:
        return "It is in the library already."
    if reason := unfit_to_publish(one):
        return reason
    if not one.lesson.proven:
        return f"It is not proven: {NOT_PROVEN}."
    if copy is None:
        return None
    if (copy.card.digest, copy.card.title) == (one.entry.card.digest, one.entry.card.title):
        return f"The library has it already, as {store.prefix}{copy.card.id}."
    if copy.text.field("sharedDigest") not in ("", copy.card.digest):
        return f"Its copy was rewritten in the library; delete {store.shown(copy.card.file)} to replace it."
    if copy.card.version > one.lesson.version:
        return f"The library has a later version of it, as {store.prefix}{copy.card.id}."
    return None


def _copy(store: LessonStore, plan: Sharing) -> SharedLesson:
    one, card = plan.own, plan.own.entry.card
    lesson_id = plan.copy.card.id if plan.copy else copies_of(one.entry)[0]
    recorded = one.store.read().evidence_of(card)
    # Under the names that they have here, so that sharing twice counts nothing twice.
    evidence = {PurePosixPath(name).name: record for name, record in recorded.items()}
    if not (plan.copy and plan.copy.legacy):
        evidence |= {f"carried-{key_of(record.lesson)}.json": record for record in card.carried}
    for name, record in evidence.items():
        if record.kind not in ("retire", "restore"):
            store.keep(record.model_copy(update={"lesson": lesson_id, "episode": None}), name)
    fields = fields_of(one.entry) | {"id": lesson_id, "episodes": [], "sharedDigest": card.digest}
    fields["formerIds"] = plan.copy.card.former_ids if plan.copy else []
    # A hand-written lesson names no stack, but its fixes show which it is for.
    proven_in = {record.stack for record in recorded.values() if record.kind == "credit"}
    if card.stack == ANY_STACK and not stacks_named(card.file, one.entry.text.fields) and len(proven_in) == 1:
        fields["stack"] = proven_in.pop()
    stem = f"{slug(card.title, 50) or 'lesson'}-{slug(lesson_id, 40) or key_of(lesson_id)}"
    name = plan.copy.card.file if plan.copy else f"{store.folder}/{stem}.md"
    # A title that came from the file's name would change with it.
    fields["title"] = "" if card.body.startswith("# ") else card.title
    write_atomically(store.writable(name, committed=True), render_lesson(fields, card.body))
    return SharedLesson(lesson_id=one.lesson.id, library_id=store.prefix + lesson_id, file=store.shown(name))


_FOLDER = ".claude/skills"
_MARK_CHARS, _SLUG_CHARS, _DESCRIPTION_CHARS = 8, 46, 1000
_CHECKSUM = re.compile(r'^  checksum: "(\w+)"\n', re.MULTILINE)
NOT_PROVEN = f"a lesson is proven by {PROVEN_FIXES} real fixes, if it helped at least 70% of the time"


@dataclass(frozen=True)
class Skill:
    name: str
    content: str
    obstacle: str | None
    """Why it is not to be written."""

    @property
    def file(self) -> str:
        return f"{_FOLDER}/{self.name}/SKILL.md"


def export(context: Context, lesson_ids: list[str] | None) -> ExportResult:
    workspace, exported, skipped = context.workspace, [], []
    with changing(context) as changes:
        if lesson_ids:
            chosen = find_lessons(workspace, lesson_ids)
        else:
            chosen = [one for one in score_all(LessonStore(workspace)) if one.lesson.proven]
        for one, skill in zip(chosen, skills_for(workspace, chosen), strict=True):
            if skill.obstacle:
                skipped.append(Skipped(lesson_id=one.lesson.id, reason=skill.obstacle))
            else:
                changes.write(skill.file, skill.content.encode(errors="replace"))
                exported.append(ExportedSkill(lesson_id=one.lesson.id, name=skill.name, file=skill.file))
        checkpoint_id = changes.commit("Export lessons as skills") if exported else None
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN}). Name lessons to export them anyway."]
    return ExportResult(exported=exported, skipped=skipped, checkpoint_id=checkpoint_id, next_actions=actions)


def skills_for(workspace: Workspace, lessons: list[ScoredLesson]) -> list[Skill]:
    # A name ends in a mark of the lesson's id, by which it is found again after the title has changed.
    folder = inside(workspace.root, workspace.root / _FOLDER)
    names = {one.name[-_MARK_CHARS:]: one.name for one in folder.glob("hexacore-*")} if folder else {}
    return [_skill(workspace, one, names) for one in lessons]


def unfit_to_publish(one: ScoredLesson) -> str | None:
    if one.lesson.status == "retired":
        return "It is retired."
    text = f"{one.entry.text.front}\n{one.entry.text.body}"
    holds_a_value = masked(one.store.workspace, text, shapes=False) != text
    kind = "the value of an environment variable" if holds_a_value else find_credential(text)
    return f"It seems to hold a credential ({kind}); take that out of {one.lesson.file}." if kind else None


def _skill(workspace: Workspace, one: ScoredLesson, names: dict[str, str]) -> Skill:
    marks = [key_of(lesson_id)[:_MARK_CHARS] for lesson_id in one.entry.card.ids]
    earlier = next((names[mark] for mark in marks if mark in names), None)
    name = earlier or f"hexacore-{slug(one.lesson.title, _SLUG_CHARS) or 'lesson'}-{marks[0]}"
    skill = Skill(name, _rendered(name, one), None)
    return Skill(name, skill.content, unfit_to_publish(one) or _in_the_way(workspace, one, skill))


def _in_the_way(workspace: Workspace, one: ScoredLesson, skill: Skill) -> str | None:
    by_node = one.entry.legacy and one.entry.legacy.exported_to
    with suppress(HexaCoreError):
        if by_node and os.path.exists(workspace.resolve(by_node)):
            return f"The Node.js HexaCore exported it to {by_node}; delete that to export it again."
    try:
        present = workspace.read_text(skill.file)
    except FileNotFoundError:
        return None
    except (HexaCoreError, OSError) as error:
        return explain(error)
    stated = _CHECKSUM.search(present)
    if not stated or stated[1] != _checksum(present):
        return f"{skill.file} was edited by hand; delete it to export the lesson again."
    return f"{skill.file} is up to date." if stated[1] == _checksum(skill.content) else None


def _rendered(name: str, one: ScoredLesson) -> str:
    text = one.entry.text
    description = one_line(f"{text.title.rstrip('.')}. Use when: {text.problem[:5000]}")
    # Readers cut the front matter at the first `---` wherever it stands, and some refuse XML tags.
    description = re.sub(r"-{3,}", "--", re.sub(r"<(?=[\w/])([^<>]*)>", r"[\1]", description))
    front = [
        f"name: {name}",
        f"description: {json.dumps(description[:_DESCRIPTION_CHARS].strip(), ensure_ascii=False)}",
        "metadata:",
        f'  version: "{one.lesson.version}"',
    ]
    head, body = "\n".join(["---", *front, ""]), f"---\n\n{text.body}\n"
    return f'{head}  checksum: "{_checksum(head + body)}"\n{body}'


def _checksum(content: str) -> str:
    """Line ends and trailing blanks, which git and editors change by themselves, are no edit."""
    return short_hash("\n".join(map(str.rstrip, _CHECKSUM.sub("", content, count=1).rstrip().split("\n"))))
