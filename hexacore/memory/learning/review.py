"""Reporting on a workspace's lessons: the full answer of `review_lessons`, and the briefing's overview."""

import math
from collections import Counter

from hexacore.memory.learning.publishing import plan_sharing, skills_for
from hexacore.memory.lessons.catalog import available, stack_named
from hexacore.memory.lessons.duplicates import duplicates
from hexacore.memory.lessons.episodes import unlearned_episodes
from hexacore.memory.lessons.score import ScoredLesson, is_stale, weight
from hexacore.memory.lessons.store import library
from hexacore.memory.maintenance import maintenance_summary
from hexacore.memory.words import terms
from hexacore.models.lessons import ANY_STACK, Lesson, Overview, ReviewResult
from hexacore.workspace.paths import Workspace

_MATCHES, _IN_BRIEFING = 5, 5


def review(workspace: Workspace, query: str | None, stack: str | None) -> ReviewResult:
    stack = stack_named(workspace, stack) if stack else None
    found, damaged = available(workspace, None if stack == ANY_STACK else stack)
    lessons = [scored.lesson for scored in found]
    own = [scored for scored in found if not scored.store.is_library]
    exportable, shareable = _publishable(workspace, own)
    episodes = unlearned_episodes(workspace)
    return ReviewResult(
        matches=_nearest(found, query) if query and query.strip() else None,
        lessons=lessons,
        unlearned_episodes=[episode for episode in episodes if stack in (None, ANY_STACK, episode.stack)],
        needs_review=[lesson for lesson in lessons if lesson.status == "needs_review"],
        exportable=exportable,
        shareable=shareable,
        stale=sorted(filter(is_stale, lessons), key=lambda lesson: -lesson.idle_days),
        duplicates=[*duplicates(own), *duplicates(found[len(own) :])],
        damaged=damaged or None,
    )


def overview(workspace: Workspace) -> Overview:
    """Return what a briefing says of lessons."""
    unlearned, (found, damaged) = unlearned_episodes(workspace), available(workspace, cached=True)
    return Overview(
        top_lessons=[scored.lesson for scored in found if scored.lesson.status == "active"][:_IN_BRIEFING],
        unlearned_episodes=[
            episode.model_copy(
                update={"failures": episode.failures[:3], "changed_files": episode.changed_files[:10]}
            )
            for episode in unlearned[:_IN_BRIEFING]
        ],
        unlearned_count=len(unlearned),
        damaged=damaged,
        maintenance=maintenance_summary(workspace),
    )


def _publishable(workspace: Workspace, own: list[ScoredLesson]) -> tuple[list[Lesson], list[Lesson]]:
    """Return the lessons that are ready to be exported, and those that are ready to be shared."""
    proven, store = [scored for scored in own if scored.lesson.proven], library()
    skills, plans = skills_for(workspace, proven), plan_sharing(store, proven) if store else []
    return (
        [scored.lesson for scored, skill in zip(proven, skills, strict=True) if not skill.obstacle],
        [plan.own.lesson for plan in plans if not plan.obstacle],
    )


def _nearest(lessons: list[ScoredLesson], query: str) -> list[Lesson]:
    """Return the lessons nearest to a query. Any word of a lesson counts, and rare words most."""
    wanted, hits = set(terms(query)), []
    for scored in lessons:
        text = scored.stored.text
        prominent = " ".join([text.title, *scored.lesson.tags, *scored.stored.seen])
        found = wanted.intersection(terms(" ".join([prominent, text.rest, *text.sections.values()])))
        if found and scored.lesson.status != "retired":
            hits.append((scored, wanted.intersection(terms(prominent)), found))
    holders = Counter(term for _, _, found in hits for term in found)

    def rank(scored: ScoredLesson, prominent: set[str], found: set[str]) -> float:
        rarity = (
            math.log(1 + len(lessons) / holders[term]) * (2 if term in prominent else 1) for term in found
        )
        return sum(rarity) * weight(scored.lesson)

    return [scored.with_content() for scored, _, _ in sorted(hits, key=lambda hit: -rank(*hit))[:_MATCHES]]
