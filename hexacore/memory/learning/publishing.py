"""Publishing proven lessons beyond the project's store.

`share` copies them, with their evidence, to the user's library. `export` writes them as Agent Skills, in
`.claude/skills/hexacore-*/SKILL.md`.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from hexacore.memory.front_matter import stacks_named
from hexacore.memory.learning.authoring import fields_of
from hexacore.memory.lessons.catalog import find_lessons
from hexacore.memory.lessons.evidence import LessonEvidence, folder_key, short_hash
from hexacore.memory.lessons.identity import StoredLesson
from hexacore.memory.lessons.score import PROVEN_FIXES, ScoredLesson, score_all
from hexacore.memory.lessons.store import LessonStore, library
from hexacore.memory.lessons.text import render_lesson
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

_SKILLS_FOLDER = ".claude/skills"
_KEY_CHARS, _SLUG_CHARS, _DESCRIPTION_CHARS = 8, 46, 1000
_CHECKSUM = re.compile(r'^  checksum: "(\w+)"\n', re.MULTILINE)
NOT_PROVEN = f"a lesson is proven by {PROVEN_FIXES} real fixes, if it helped at least 70% of the time"


def share(context: Context, lesson_ids: list[str] | None) -> ShareResult:
    """Copy these lessons, or else all proven ones, to the library."""
    if (store := library()) is None:
        raise HexaCoreError("HEXACORE_LIBRARY has switched the library off; unset it to share lessons.")
    chosen = _named_or_proven(context.workspace, lesson_ids)
    shared, skipped = [], []
    with locked(store.private_file("locks", "share.lock"), context.raise_if_stopped):
        for plan in plan_sharing(store, chosen):
            if plan.obstacle:
                skipped.append(Skipped(lesson_id=plan.own.lesson.id, reason=plan.obstacle))
            else:
                shared.append(_copy_to_library(store, plan))
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN})."]
    return ShareResult(shared=shared, skipped=skipped, next_actions=actions)


@dataclass(frozen=True)
class SharingPlan:
    own: ScoredLesson
    copy: StoredLesson | None
    obstacle: str | None


def plan_sharing(store: LessonStore, lessons: list[ScoredLesson]) -> list[SharingPlan]:
    """Find each lesson's copy in the library `store`, and any reason not to share it."""
    by_id = store.read().lessons
    by_digest = {shared.text.digest: shared for shared in by_id.values()}
    plans = []
    for scored in lessons:
        known = (by_id[lesson_id] for lesson_id in scored.stored.library_ids if lesson_id in by_id)
        copy = next(known, by_digest.get(scored.stored.text.digest))
        plans.append(SharingPlan(scored, copy, _sharing_obstacle(store, scored, copy)))
    return plans


def _sharing_obstacle(store: LessonStore, scored: ScoredLesson, copy: StoredLesson | None) -> str | None:
    if scored.store.is_library:
        return "It is in the library already."
    if reason := _why_unpublishable(scored):
        return reason
    if not scored.lesson.proven:
        return f"It is not proven: {NOT_PROVEN}."
    if copy is None:
        return None
    if (copy.text.digest, copy.text.title) == (scored.stored.text.digest, scored.stored.text.title):
        return f"The library has it already, as {store.prefix}{copy.id}."
    if copy.text.field("sharedDigest") not in ("", copy.text.digest):
        return f"Its copy was rewritten in the library; delete {store.shown(copy.text.name)} to replace it."
    if copy.version > scored.lesson.version:
        return f"The library has a later version of it, as {store.prefix}{copy.id}."
    return None


def _copy_to_library(store: LessonStore, plan: SharingPlan) -> SharedLesson:
    own, copy, text = plan.own.stored, plan.copy, plan.own.stored.text
    lesson_id = copy.id if copy else own.library_ids[0]
    recorded = plan.own.store.read().evidence_of(own)
    _copy_evidence(store, lesson_id, recorded, [] if copy and copy.legacy else own.carried)
    fields = fields_of(own) | {"id": lesson_id, "episodes": [], "sharedDigest": text.digest}
    fields["formerIds"] = copy.former_ids if copy else []
    fields["stack"] = _proven_stack(own, recorded)
    # A title that came from the file's name would change with it.
    fields["title"] = "" if text.body.startswith("# ") else text.title
    stem = f"{slug(text.title, 50) or 'lesson'}-{slug(lesson_id, 40) or folder_key(lesson_id)}"
    name = copy.text.name if copy else f"{store.folder}/{stem}.md"
    write_atomically(store.writable(name), render_lesson(fields, text.body))
    return SharedLesson(
        lesson_id=plan.own.lesson.id, library_id=store.prefix + lesson_id, file=store.shown(name)
    )


def _copy_evidence(
    store: LessonStore, lesson_id: str, recorded: dict[str, LessonEvidence], carried: list[LessonEvidence]
) -> None:
    # Under the names that they have in the project, so that sharing twice counts nothing twice.
    evidence = {PurePosixPath(name).name: record for name, record in recorded.items()}
    evidence |= {f"carried-{folder_key(record.lesson)}.json": record for record in carried}
    for name, record in evidence.items():
        if record.kind not in ("retire", "restore"):
            store.write_evidence(record.model_copy(update={"lesson": lesson_id, "episode": None}), name)


def _proven_stack(lesson: StoredLesson, recorded: dict[str, LessonEvidence]) -> str | None:
    """Return a lesson's stack. A hand-written lesson names none, but its fixes show which it is for."""
    names_none = lesson.stack == ANY_STACK and not stacks_named(lesson.text.name, lesson.text.fields)
    proven_in = {record.stack for record in recorded.values() if record.kind == "credit"}
    return proven_in.pop() if names_none and len(proven_in) == 1 else lesson.stack


@dataclass(frozen=True)
class Skill:
    name: str
    content: str
    obstacle: str | None
    """Why it is not to be written."""

    @property
    def file(self) -> str:
        return f"{_SKILLS_FOLDER}/{self.name}/SKILL.md"


def export(context: Context, lesson_ids: list[str] | None) -> ExportResult:
    """Write these lessons, or else all proven ones, as skills."""
    workspace, exported, skipped = context.workspace, [], []
    with changing(context) as changes:
        chosen = _named_or_proven(workspace, lesson_ids)
        for scored, skill in zip(chosen, skills_for(workspace, chosen), strict=True):
            if skill.obstacle:
                skipped.append(Skipped(lesson_id=scored.lesson.id, reason=skill.obstacle))
            else:
                changes.write(skill.file, skill.content.encode(errors="replace"))
                exported.append(ExportedSkill(lesson_id=scored.lesson.id, name=skill.name, file=skill.file))
        checkpoint_id = changes.commit("Export lessons as skills") if exported else None
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN}). Name lessons to export them anyway."]
    return ExportResult(exported=exported, skipped=skipped, checkpoint_id=checkpoint_id, next_actions=actions)


def skills_for(workspace: Workspace, lessons: list[ScoredLesson]) -> list[Skill]:
    # A name ends in a hash of the lesson's id, by which it is found again after the title has changed.
    folder = inside(workspace.root, workspace.root / _SKILLS_FOLDER)
    names = {path.name[-_KEY_CHARS:]: path.name for path in folder.glob("hexacore-*")} if folder else {}
    return [_skill(workspace, scored, names) for scored in lessons]


def _named_or_proven(workspace: Workspace, lesson_ids: list[str] | None) -> list[ScoredLesson]:
    if lesson_ids:
        return find_lessons(workspace, lesson_ids)
    return [scored for scored in score_all(LessonStore(workspace)) if scored.lesson.proven]


def _why_unpublishable(scored: ScoredLesson) -> str | None:
    if scored.lesson.status == "retired":
        return "It is retired."
    text = f"{scored.stored.text.front}\n{scored.stored.text.body}"
    holds_a_value = masked(scored.store.workspace, text, shapes=False) != text
    kind = "the value of an environment variable" if holds_a_value else find_credential(text)
    return f"It seems to hold a credential ({kind}); take that out of {scored.lesson.file}." if kind else None


def _skill(workspace: Workspace, scored: ScoredLesson, names: dict[str, str]) -> Skill:
    keys = [folder_key(lesson_id)[:_KEY_CHARS] for lesson_id in scored.stored.ids]
    earlier = next((names[key] for key in keys if key in names), None)
    name = earlier or f"hexacore-{slug(scored.lesson.title, _SLUG_CHARS) or 'lesson'}-{keys[0]}"
    skill = Skill(name, _rendered(name, scored), None)
    return Skill(name, skill.content, _why_unpublishable(scored) or _file_obstacle(workspace, scored, skill))


def _file_obstacle(workspace: Workspace, scored: ScoredLesson, skill: Skill) -> str | None:
    by_node = scored.stored.legacy and scored.stored.legacy.exported_to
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


def _rendered(name: str, scored: ScoredLesson) -> str:
    text = scored.stored.text
    description = one_line(f"{text.title.rstrip('.')}. Use when: {text.problem[:5000]}")
    # Readers cut the front matter at the first `---` wherever it stands, and some refuse XML tags.
    description = re.sub(r"-{3,}", "--", re.sub(r"<(?=[\w/])([^<>]*)>", r"[\1]", description))
    quoted = json.dumps(description[:_DESCRIPTION_CHARS].strip(), ensure_ascii=False)
    head = f'---\nname: {name}\ndescription: {quoted}\nmetadata:\n  version: "{scored.lesson.version}"\n'
    body = f"---\n\n{text.body}\n"
    return f'{head}  checksum: "{_checksum(head + body)}"\n{body}'


def _checksum(content: str) -> str:
    """Hash a skill's file, without line ends and trailing blanks, which git and editors change."""
    return short_hash("\n".join(map(str.rstrip, _CHECKSUM.sub("", content, count=1).rstrip().split("\n"))))
