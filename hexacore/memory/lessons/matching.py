"""Choosing the lessons to offer: those that fit, by their weight, the project's before the library's."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from hexacore.memory.lessons.identity import Card
from hexacore.memory.lessons.index import DamagedIndexError, Index, open_index
from hexacore.memory.lessons.relevance import Features, features
from hexacore.memory.lessons.score import standing, weight
from hexacore.memory.lessons.store import LessonStore, stores
from hexacore.models.lessons import Lesson
from hexacore.workspace.paths import Workspace

MAX_CONTENT_CHARS = 3_000
_MAX_QUERIES = 40
_RIVALS = 9


@dataclass(frozen=True)
class Match:
    store: LessonStore
    card: Card
    lesson: Lesson
    queries: set[int]
    """Which of the queries it fits."""


def best_matches(
    workspace: Workspace, stack: str | None, queries: Sequence[Features], limit: int
) -> list[Match]:
    alike: dict[frozenset[str], list[int]] = {}
    for number, query in enumerate(queries):
        alike.setdefault(frozenset(query), []).append(number)
    groups = list(alike.values())[:_MAX_QUERIES]
    asked = [(queries[group[0]], group) for group in groups]
    try:
        return _from_shelves(workspace, stack, asked, limit)
    except DamagedIndexError:
        return _from_shelves(workspace, stack, asked, limit)


def _from_shelves(
    workspace: Workspace, stack: str | None, queries: list[tuple[Features, list[int]]], limit: int
) -> list[Match]:
    found: list[Match] = []
    with ExitStack() as indexes:
        own: Index | None = None
        for store in stores(workspace):
            if len(found) < limit and (index := indexes.enter_context(open_index(store))):
                found += _ranked(index, own, stack, queries)
                own = index
    return found[:limit]


def with_content(lesson: Lesson, card: Card) -> Lesson:
    body = card.body
    if len(body) > MAX_CONTENT_CHARS:
        body = f"{body[:MAX_CONTENT_CHARS]}\n[… the rest is in {lesson.file}]"
    return lesson.model_copy(update={"content": body})


def _ranked(
    index: Index, own: Index | None, stack: str | None, queries: list[tuple[Features, list[int]]]
) -> list[Match]:
    fits: dict[str, float] = {}
    fitted: dict[str, set[int]] = {}
    for query, numbers in queries:
        for lesson_id, score in index.fitting(query, stack, 1 / len(queries)).items():
            fits[lesson_id] = max(score, fits.get(lesson_id, 0))
            fitted.setdefault(lesson_id, set()).update(numbers)
    store, offers = index.store, index.store.offers() if fits else {}
    ranked: list[tuple[float, Match]] = []
    for lesson_id in sorted(fits, key=lambda one: (-fits[one], one)):
        if len(ranked) == _RIVALS:
            break
        if (card := index.card(lesson_id)) and not (own and own.has_twin(card)):
            lesson = standing(store, card, store.evidence_of(card), offers)
            if lesson.status != "retired":
                match = Match(store, card, with_content(lesson, card), fitted[lesson_id])
                # Beyond a full fit, more shared words say nothing more, and the evidence decides.
                ranked.append((min(1, fits[lesson_id]) * weight(lesson), match))
    return [match for _, match in sorted(ranked, key=lambda one: -one[0])]


_FOR_A_TEXT = 3


def lessons_for(workspace: Workspace, stack: str | None, text: str) -> list[Lesson]:
    """Those that fit a text, with their content. Nothing is counted."""
    return [match.lesson for match in best_matches(workspace, stack, [features(text[:4000])], _FOR_A_TEXT)]
