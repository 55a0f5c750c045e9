"""Recording, rewriting, merging and rating lessons. Each edit is one change set, so it rolls back whole."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hexacore.memory.lessons import catalog
from hexacore.memory.lessons.duplicates import DUPLICATE, similar_to
from hexacore.memory.lessons.episodes import find_episode
from hexacore.memory.lessons.evidence import folder_key
from hexacore.memory.lessons.identity import StoredLesson
from hexacore.memory.lessons.relevance import features, symptom
from hexacore.memory.lessons.score import ScoredLesson
from hexacore.memory.lessons.store import LIBRARY_PREFIX, LessonStore
from hexacore.memory.lessons.text import SOLUTION, parse_lesson, render_body, render_lesson
from hexacore.memory.words import slug
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK, Episode, LessonResult, MergeResult, RecordLessonResult
from hexacore.parsers.markdown import one_line
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace

_SEEN = 5


@dataclass(frozen=True)
class Wording:
    """The texts that a caller gives for a lesson. None keeps what the lesson says now."""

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
class _LessonDraft:
    label: str = ""
    store: LessonStore | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    checkpoint_id: str | None = None


def record(
    context: Context, wording: Wording, stack: str | None, episode_id: str | None, update_id: str | None
) -> RecordLessonResult:
    """Write a new lesson, or rewrite the lesson `update_id`."""
    workspace = context.workspace
    episode = find_episode(workspace, episode_id) if episode_id else None
    with _drafting(context) as draft:
        if update_id:
            old = catalog.find_unmerged(workspace, update_id)
            store, name, front = old.store, old.stored.text.name, old.stored.text.front
            fields, body = _rewritten(draft, old, wording)
        else:
            store, front = LessonStore(workspace), ""
            name, fields, body = _new_lesson(store, wording, stack or _likely_stack(workspace, episode))
        if stack:
            fields["stack"] = catalog.stack_named(workspace, stack)
        if episode:
            _add_episode(workspace, fields, episode)
        draft.store, draft.label = store, f"{'Rewrite' if update_id else 'Record'} lesson {fields['id']}"
        draft.files[name] = render_lesson(fields, body, front)
    saved = catalog.find_lesson(workspace, store.prefix + fields["id"])
    return _recorded(workspace, saved, draft.checkpoint_id)


def _likely_stack(workspace: Workspace, episode: Episode | None) -> str:
    stacks = {episode.stack} if episode else catalog.stacks_of(workspace)
    return stacks.pop() if len(stacks) == 1 else ANY_STACK


def _new_lesson(store: LessonStore, wording: Wording, stack: str) -> tuple[str, dict[str, Any], str]:
    """Return a new lesson's file name, front matter and body."""
    title, tags = wording.title or "", _unique(map(one_line, wording.tags or []))
    fields = {"id": new_id(), "stack": stack, "tags": tags, "version": 1, "updatedAt": now()}
    body = render_body(title, wording.problem or "", wording.solution or "", wording.example or "")
    return f"{store.folder}/{slug(title, 50) or 'lesson'}-{fields['id']}.md", fields, body


def _add_episode(workspace: Workspace, fields: dict[str, Any], episode: Episode) -> None:
    fields["episodes"] = _unique(fields.get("episodes", []), [episode.id])
    symptoms = _unique([one_line(symptom(failure)) for failure in masked(workspace, episode).failures])[:3]
    fields["seen"] = _unique(symptoms, fields.get("seen", []))[:_SEEN]


def _recorded(workspace: Workspace, saved: ScoredLesson, checkpoint_id: str | None) -> RecordLessonResult:
    lessons, _ = catalog.available(workspace)
    similar = similar_to(saved, lessons)
    actions = [
        f"Lesson {other.id} says nearly the same; fold the two with merge_lessons."
        for other in similar
        if other.similarity >= DUPLICATE and other.id.startswith(LIBRARY_PREFIX) == saved.store.is_library
    ]
    if saved.lesson.status == "retired":
        actions.append("It is retired; rate_lesson with retire false has it offered again.")
    return RecordLessonResult(
        lesson=saved.lesson, similar=similar, checkpoint_id=checkpoint_id, next_actions=actions
    )


def merge(context: Context, keep_id: str, merge_ids: list[str], wording: Wording) -> MergeResult:
    """Merge lessons into the lesson `keep_id`, which inherits their ids and so their evidence."""
    with _drafting(context) as draft:
        keeper = catalog.find_unmerged(context.workspace, keep_id)
        others = catalog.find_lessons(context.workspace, merge_ids)
        if keeper.lesson.status == "retired":
            raise HexaCoreError(
                f"Lesson {keeper.lesson.id} is retired; keep another, or bring it back first."
            )
        fields, body = _rewritten(draft, keeper, wording)
        for other in others:
            if other.lesson.id == keeper.lesson.id:
                raise HexaCoreError(f"Lesson {other.lesson.id} is the one to keep; leave it out of mergeIds.")
            if other.store != keeper.store:
                raise HexaCoreError(
                    "A project's lesson and the library's can't be merged; retire one instead."
                )
            if other.lesson.merged_into not in (None, keeper.lesson.id):
                catalog.find_unmerged(context.workspace, other.lesson.id)
            theirs, text = fields_of(other.stored), other.stored.text
            fields["formerIds"] = _unique(fields["formerIds"], other.stored.ids)
            for key in ("episodes", "seen", *(["tags"] if wording.tags is None else [])):
                fields[key] = _unique(fields[key], theirs[key])
            fields["stack"] = fields["stack"] if fields["stack"] == theirs["stack"] else ANY_STACK
            theirs |= {"status": "retired", "mergedInto": fields["id"]}
            draft.files[text.name] = render_lesson(theirs, text.body, text.front)
        draft.store, draft.label = keeper.store, f"Merge lessons into {fields['id']}"
        draft.files[keeper.stored.text.name] = render_lesson(fields, body, keeper.stored.text.front)
    merged = catalog.find_lesson(context.workspace, keeper.lesson.id)
    return MergeResult(lesson=merged.lesson, checkpoint_id=draft.checkpoint_id)


def rate(context: Context, lesson_id: str, helpful: bool | None, retire: bool | None) -> LessonResult:
    if helpful is None and retire is None:
        raise HexaCoreError("rate_lesson needs helpful or retire; give one of them.")
    found = catalog.find_unmerged(context.workspace, lesson_id)
    if helpful is not None:
        found.store.add_evidence(found.stored, "helpful" if helpful else "unhelpful")
    if retire is not None and retire != (found.lesson.status == "retired"):
        found.store.add_evidence(found.stored, "retire" if retire else "restore")
    return LessonResult(lesson=catalog.find_lesson(context.workspace, found.lesson.id).lesson)


def fields_of(lesson: StoredLesson) -> dict[str, Any]:
    """Return a lesson's front matter, with what was only inferred written out."""
    return {
        "id": lesson.id,
        "stack": lesson.stack,
        "tags": lesson.tags,
        "version": lesson.version,
        "updatedAt": lesson.written_at,
        "formerIds": lesson.former_ids,
        "episodes": lesson.text.listed("episodes"),
        "seen": lesson.seen,
    }


def _rewritten(draft: _LessonDraft, old: ScoredLesson, wording: Wording) -> tuple[dict[str, Any], str]:
    """Return a lesson's new front matter and body. The draft gets the old text, for the lesson's history."""
    text, fields = old.stored.text, fields_of(old.stored)
    if wording.tags is not None:
        fields["tags"] = _unique(map(one_line, wording.tags))
    if (wording.title, wording.problem, wording.solution, wording.example) == (None,) * 4:
        return fields, text.body
    title, problem = wording.title or text.title, wording.problem or text.problem
    example = text.example if wording.example is None else wording.example
    notes = text.rest if SOLUTION in text.sections and text.problem != text.rest else ""
    body = render_body(title, problem, wording.solution or text.solution, example, notes)
    if problem.split() != text.problem.split():
        described = features(f"{title}\n{problem}").keys()
        fields["seen"] = [seen for seen in fields["seen"] if described & features(seen).keys()]
    name = f"learning/versions/{folder_key(fields['id'])}/{fields['version']}-{new_id()}.md"
    # A lesson is often rewritten to take a secret out, which its history must not keep.
    old_body = masked(old.store.workspace, text.body)
    draft.files[old.store.name(name)] = render_lesson(fields_of(old.stored), old_body, text.front)
    return fields | {"version": fields["version"] + 1, "updatedAt": now()}, body


@contextmanager
def _drafting(context: Context) -> Iterator[_LessonDraft]:
    """Yield a draft, and write its files. The write lock keeps two rewrites from sharing a version."""
    with changing(context) as changes:
        yield (draft := _LessonDraft())
        for name, content in draft.files.items():
            parse_lesson(name, content.decode())  # One past a limit could be written, and never read.
        if draft.store and draft.store.is_library:
            paths = {name: draft.store.writable(name) for name in draft.files}
            for path in paths.values():
                refuse_read_only(path, str(path))
            for name, content in draft.files.items():
                write_atomically(paths[name], content, sync=True)
            return
        context.workspace.record("format.json")
        for name, content in draft.files.items():
            changes.write(name, content)
        draft.checkpoint_id = changes.commit(draft.label)


def _unique(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items if item))
