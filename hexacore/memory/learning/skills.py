"""Lessons as Agent Skills, in `.claude/skills/hexacore-*/SKILL.md`."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass

from hexacore.memory.learning.lookup import find_lessons
from hexacore.memory.lessons.identity import key_of
from hexacore.memory.lessons.shelf import Shelf
from hexacore.memory.lessons.standing import PROVEN_FIXES, Scored, scored
from hexacore.memory.lessons.text import short_hash
from hexacore.memory.words import slug
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import ExportedSkill, ExportResult, Skipped
from hexacore.parsers.markdown import one_line
from hexacore.parsers.secrets import find_credential
from hexacore.workspace.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace, inside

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
            chosen = [one for one in scored(Shelf(workspace)) if one.lesson.proven]
        for one, skill in zip(chosen, skills_for(workspace, chosen), strict=True):
            if skill.obstacle:
                skipped.append(Skipped(lesson_id=one.lesson.id, reason=skill.obstacle))
            else:
                changes.write(skill.file, skill.content.encode(errors="replace"))
                exported.append(ExportedSkill(lesson_id=one.lesson.id, name=skill.name, file=skill.file))
        checkpoint_id = changes.commit("Export lessons as skills") if exported else None
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN}). Name lessons to export them anyway."]
    return ExportResult(exported=exported, skipped=skipped, checkpoint_id=checkpoint_id, next_actions=actions)


def skills_for(workspace: Workspace, lessons: list[Scored]) -> list[Skill]:
    # A name ends in a mark of the lesson's id, by which it is found again after the title has changed.
    folder = inside(workspace.root, workspace.root / _FOLDER)
    names = {one.name[-_MARK_CHARS:]: one.name for one in folder.glob("hexacore-*")} if folder else {}
    return [_skill(workspace, one, names) for one in lessons]


def unfit_to_publish(one: Scored) -> str | None:
    if one.lesson.status == "retired":
        return "It is retired."
    text = f"{one.entry.text.front}\n{one.entry.text.body}"
    holds_a_value = masked(one.shelf.place, text, shapes=False) != text
    kind = "the value of an environment variable" if holds_a_value else find_credential(text)
    return f"It seems to hold a credential ({kind}); take that out of {one.lesson.file}." if kind else None


def _skill(workspace: Workspace, one: Scored, names: dict[str, str]) -> Skill:
    marks = [key_of(lesson_id)[:_MARK_CHARS] for lesson_id in one.entry.card.ids]
    earlier = next((names[mark] for mark in marks if mark in names), None)
    name = earlier or f"hexacore-{slug(one.lesson.title, _SLUG_CHARS) or 'lesson'}-{marks[0]}"
    skill = Skill(name, _rendered(name, one), None)
    return Skill(name, skill.content, unfit_to_publish(one) or _in_the_way(workspace, one, skill))


def _in_the_way(workspace: Workspace, one: Scored, skill: Skill) -> str | None:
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


def _rendered(name: str, one: Scored) -> str:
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
