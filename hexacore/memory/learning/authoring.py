"""Recording, rewriting, merging and rating lessons. Each edit is one change set, so it rolls back whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hexacore.memory.lessons.catalog import (
    available,
    find_lesson,
    find_lessons,
    find_unmerged,
    stack_named,
    stacks_of,
)
from hexacore.memory.lessons.duplicates import DUPLICATE, similar_to
from hexacore.memory.lessons.episodes import find_episode
from hexacore.memory.lessons.identity import Entry, key_of
from hexacore.memory.lessons.relevance import features, symptom
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.lessons.text import SOLUTION, parse_lesson, render_body, render_lesson
from hexacore.memory.words import slug
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK, LessonResult, MergeResult, RecordLessonResult
from hexacore.parsers.markdown import one_line
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.masking import masked

_SEEN = 5


@dataclass(frozen=True)
class Wording:
    """None keeps what the lesson says now."""

    title: str | None
    problem: str | None
    solution: str | None
    example: str | None
    tags: list[str] | None

    def __post_init__(self) -> None:
        for name in ("title", "problem", "solution"):
            if (text := getattr(self, name)) is not None and not one_line(text):
                raise HexaCoreError(f"The lesson's {name} is empty; write one.")
        refuse_credentials(self.title, self.problem, self.solution, self.example, *self.tags or [])


@dataclass
class _Draft:
    label: str = ""
    store: LessonStore | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    checkpoint_id: str | None = None


def record(
    context: Context, wording: Wording, stack: str | None, episode_id: str | None, update_id: str | None
) -> RecordLessonResult:
    workspace = context.workspace
    episode = find_episode(workspace, episode_id) if episode_id else None
    with _drafting(context) as draft:
        if update_id:
            old = find_unmerged(workspace, update_id)
            store, name = old.store, old.entry.card.file
            fields, body = _rewritten(draft, store, old.entry, wording)
        else:
            stacks = {episode.stack} if episode else set() if stack else stacks_of(workspace)
            fields = {"id": new_id(), "stack": stacks.pop() if len(stacks) == 1 else ANY_STACK}
            fields |= {"tags": _tags(wording.tags or []), "version": 1, "updatedAt": now()}
            old, store, title = None, LessonStore(workspace), wording.title or ""
            name = f"{store.folder}/{slug(title, 50) or 'lesson'}-{fields['id']}.md"
            body = render_body(title, wording.problem or "", wording.solution or "", wording.example or "")
        if stack:
            fields["stack"] = stack_named(workspace, stack)
        if episode:
            fields["episodes"] = _joined(fields.get("episodes", []), [episode.id])
            symptoms = _joined([one_line(symptom(one)) for one in masked(workspace, episode).failures])[:3]
            fields["seen"] = _joined(symptoms, fields.get("seen", []))[:_SEEN]
        draft.store, draft.label = store, f"{'Rewrite' if old else 'Record'} lesson {fields['id']}"
        draft.files[name] = render_lesson(fields, body, old.entry.text.front if old else "")
    saved = find_lesson(workspace, store.prefix + fields["id"])
    similar = similar_to(saved, available(workspace).lessons)
    actions = [
        f"Lesson {one.id} says nearly the same; fold the two with merge_lessons."
        for one in similar
        if one.similarity >= DUPLICATE and one.id.startswith("library:") == store.is_library
    ]
    if saved.lesson.status == "retired":
        actions.append("It is retired; rate_lesson with retire false has it offered again.")
    return RecordLessonResult(
        lesson=saved.lesson, similar=similar, checkpoint_id=draft.checkpoint_id, next_actions=actions
    )


def merge(context: Context, keep_id: str, merge_ids: list[str], wording: Wording) -> MergeResult:
    with _drafting(context) as draft:
        keeper, others = find_unmerged(context.workspace, keep_id), find_lessons(context.workspace, merge_ids)
        if keeper.lesson.status == "retired":
            raise HexaCoreError(
                f"Lesson {keeper.lesson.id} is retired; keep another, or bring it back first."
            )
        fields, body = _rewritten(draft, keeper.store, keeper.entry, wording)
        for other in others:
            if other.lesson.id == keeper.lesson.id:
                raise HexaCoreError(f"Lesson {other.lesson.id} is the one to keep; leave it out of mergeIds.")
            if other.store != keeper.store:
                raise HexaCoreError(
                    "A project's lesson and the library's can't be merged; retire one instead."
                )
            if other.lesson.merged_into not in (None, keeper.lesson.id):
                find_unmerged(context.workspace, other.lesson.id)
            theirs, text = fields_of(other.entry), other.entry.text
            fields["formerIds"] = _joined(fields["formerIds"], other.entry.card.ids)
            for key in ("episodes", "seen", *(["tags"] if wording.tags is None else [])):
                fields[key] = _joined(fields[key], theirs[key])
            fields["stack"] = fields["stack"] if fields["stack"] == theirs["stack"] else ANY_STACK
            theirs |= {"status": "retired", "mergedInto": fields["id"]}
            draft.files[text.name] = render_lesson(theirs, text.body, text.front)
        draft.store, draft.label = keeper.store, f"Merge lessons into {fields['id']}"
        draft.files[keeper.entry.card.file] = render_lesson(fields, body, keeper.entry.text.front)
    merged = find_lesson(context.workspace, keeper.lesson.id)
    return MergeResult(lesson=merged.lesson, checkpoint_id=draft.checkpoint_id)


def rate(context: Context, lesson_id: str, helpful: bool | None, retire: bool | None) -> LessonResult:
    if helpful is None and retire is None:
        raise HexaCoreError("rate_lesson needs helpful or retire; give one of them.")
    found = find_unmerged(context.workspace, lesson_id)
    if helpful is not None:
        found.store.note(found.entry.card, "helpful" if helpful else "unhelpful")
    if retire is not None and retire != (found.lesson.status == "retired"):
        found.store.note(found.entry.card, "retire" if retire else "restore")
    return LessonResult(lesson=find_lesson(context.workspace, found.lesson.id).lesson)


def fields_of(entry: Entry) -> dict[str, Any]:
    """Its front matter, with what was only inferred written out."""
    card = entry.card
    return {
        "id": card.id,
        "stack": card.stack,
        "tags": card.tags,
        "version": card.version,
        "updatedAt": card.written_at,
        "formerIds": card.former_ids,
        "episodes": entry.text.listed("episodes"),
        "seen": entry.seen,
    }


def _rewritten(
    draft: _Draft, store: LessonStore, entry: Entry, wording: Wording
) -> tuple[dict[str, Any], str]:
    """The new front matter and body. The old text goes into the lesson's history."""
    text, fields = entry.text, fields_of(entry)
    if wording.tags is not None:
        fields["tags"] = _tags(wording.tags)
    if (wording.title, wording.problem, wording.solution, wording.example) == (None,) * 4:
        return fields, text.body
    title, problem = wording.title or text.title, wording.problem or text.problem
    example = text.example if wording.example is None else wording.example
    notes = text.rest if SOLUTION in text.sections and text.problem != text.rest else ""
    body = render_body(title, problem, wording.solution or text.solution, example, notes)
    if problem.split() != text.problem.split():
        described = features(f"{title}\n{problem}").keys()
        fields["seen"] = [one for one in fields["seen"] if described & features(one).keys()]
    earlier = store.name("learning", "versions", key_of(fields["id"]), f"{fields['version']}-{new_id()}.md")
    # A lesson is often rewritten to take a secret out, which its history must not keep.
    draft.files[earlier] = render_lesson(fields_of(entry), masked(store.workspace, text.body), text.front)
    return fields | {"version": fields["version"] + 1, "updatedAt": now()}, body


@contextmanager
def _drafting(context: Context) -> Iterator[_Draft]:
    """Lessons are read under the write lock, so that two rewrites can't both start from one version."""
    with changing(context) as changes:
        yield (draft := _Draft())
        for name, content in draft.files.items():
            parse_lesson(name, content.decode())  # One past a limit could be written, and never read.
        if draft.store and draft.store.is_library:
            paths = {name: draft.store.writable(name, committed=True) for name in draft.files}
            for path in paths.values():
                refuse_read_only(path, str(path))
            for name, content in draft.files.items():
                write_atomically(paths[name], content, sync=True)
            return
        context.workspace.record("format.json")
        for name, content in draft.files.items():
            changes.write(name, content)
        draft.checkpoint_id = changes.commit(draft.label)


def _tags(tags: list[str]) -> list[str]:
    return _joined([one_line(one) for one in tags])


def _joined(*lists: list[str]) -> list[str]:
    return list(dict.fromkeys(one for items in lists for one in items if one))
