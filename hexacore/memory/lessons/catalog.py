"""All the lessons that a workspace can be offered."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from hexacore.memory.front_matter import stack_key
from hexacore.memory.lessons.episodes import damaged_episodes, unlearned_episodes
from hexacore.memory.lessons.score import ScoredLesson, copies_of, score_all, score_all_cached, standing
from hexacore.memory.lessons.store import LIBRARY_PREFIX, LessonStore, library, stores
from hexacore.memory.maintenance import maintenance_summary
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK, Overview
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import detect_projects
from hexacore.workspace.stacks import load_catalog


class Stock(NamedTuple):
    lessons: list[ScoredLesson]
    damaged: list[str]


def available(workspace: Workspace, stack: str | None = None, *, lately: bool = False) -> Stock:
    """The project's lessons, then those of the library that are for its stacks and did not come from it."""
    read = [(store, store.read()) for store in stores(workspace)]
    score = score_all_cached if lately else score_all
    own, borrowed = score(*read[0]), [one for pair in read[1:] for one in score(*pair)]
    if borrowed:
        twins = {mark for one in own for mark in (one.entry.card.digest, *copies_of(one.entry))}
        stacks = {ANY_STACK, *map(stack_key, [stack] if stack else stacks_of(workspace))}
        borrowed = [
            one
            for one in borrowed
            if one.lesson.stack in stacks and twins.isdisjoint((one.entry.card.id, one.entry.card.digest))
        ]
    if stack:
        own = [one for one in own if one.lesson.stack in (stack_key(stack), ANY_STACK)]
    damaged = [one for _, contents in read for one in contents.damaged]
    return Stock(own + borrowed, damaged + damaged_episodes(workspace))


def stacks_of(workspace: Workspace) -> set[str]:
    return {project.stack for project in detect_projects(workspace, strict=False)}


def find_lesson(workspace: Workspace, lesson_id: str) -> ScoredLesson:
    """By its id, an id that it had before it was renamed, or its file."""
    wanted = lesson_id.strip()
    store = library() if wanted.startswith(LIBRARY_PREFIX) else LessonStore(workspace)
    if store is None:
        raise HexaCoreError(f"{wanted} is in the library, which HEXACORE_LIBRARY has switched off; unset it.")
    contents, wanted = store.read(), wanted.removeprefix(store.prefix)
    # A file's name, and so a hand-written lesson's id, may have its accents decomposed.
    spellings = {wanted, normalize("NFC", wanted), normalize("NFD", wanted)}
    others = (one for one in contents.entries.values() if spellings & {one.card.file, *one.card.ids})
    if (entry := contents.entries.get(wanted) or next(others, None)) is None:
        unread = next((f" ({one.rstrip('.')})" for one in contents.damaged if wanted and wanted in one), "")
        raise HexaCoreError(f"There is no lesson {lesson_id!r}{unread}; review_lessons lists them.")
    evidence = contents.evidence_of(entry.card).values()
    return ScoredLesson(store, entry, standing(store, entry.card, evidence, store.offers()))


def find_lessons(workspace: Workspace, lesson_ids: Iterable[str]) -> list[ScoredLesson]:
    found = (find_lesson(workspace, one) for one in lesson_ids)
    return list({one.lesson.id: one for one in found}.values())


def find_unmerged(workspace: Workspace, lesson_id: str) -> ScoredLesson:
    found = find_lesson(workspace, lesson_id)
    if keeper := found.lesson.merged_into:
        raise HexaCoreError(f"Lesson {found.lesson.id} was merged into {keeper}; use that one.")
    return found


def stack_named(workspace: Workspace, stack: str) -> str:
    return (
        ANY_STACK if stack.strip().lower() in (ANY_STACK, "all") else load_catalog(workspace).name_of(stack)
    )


_IN_BRIEFING = 5


def overview(workspace: Workspace) -> Overview:
    unlearned, stock = unlearned_episodes(workspace), available(workspace, lately=True)
    return Overview(
        top_lessons=[one.lesson for one in stock.lessons if one.lesson.status == "active"][:_IN_BRIEFING],
        unlearned_episodes=[
            one.model_copy(update={"failures": one.failures[:3], "changed_files": one.changed_files[:10]})
            for one in unlearned[:_IN_BRIEFING]
        ],
        unlearned_count=len(unlearned),
        damaged=stock.damaged,
        maintenance=maintenance_summary(workspace),
    )
