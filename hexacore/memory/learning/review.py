"""The state of a workspace's lessons, and what could be done about them."""

import math
from collections import Counter

from hexacore.memory.learning.publishing import plan_sharing, skills_for
from hexacore.memory.lessons.catalog import available, stack_named
from hexacore.memory.lessons.duplicates import duplicates
from hexacore.memory.lessons.episodes import unlearned_episodes
from hexacore.memory.lessons.matching import with_content
from hexacore.memory.lessons.score import ScoredLesson, is_stale, weight
from hexacore.memory.lessons.store import library
from hexacore.memory.words import terms
from hexacore.models.lessons import ANY_STACK, Lesson, ReviewResult
from hexacore.workspace.paths import Workspace

_MATCHES = 5


def review(workspace: Workspace, query: str | None, stack: str | None) -> ReviewResult:
    stack = stack_named(workspace, stack) if stack else None
    found, damaged = available(workspace, None if stack == ANY_STACK else stack)
    own = [one for one in found if not one.store.is_library]
    proven = [one for one in own if one.lesson.proven]
    skills, store = skills_for(workspace, proven), library()
    return ReviewResult(
        matches=_matches(found, query) if query and query.strip() else None,
        lessons=[one.lesson for one in found],
        unlearned_episodes=[
            one for one in unlearned_episodes(workspace) if stack in (None, ANY_STACK, one.stack)
        ],
        needs_review=[one.lesson for one in found if one.lesson.status == "needs_review"],
        exportable=[one.lesson for one, skill in zip(proven, skills, strict=True) if not skill.obstacle],
        shareable=[one.own.lesson for one in plan_sharing(store, proven) if not one.obstacle]
        if store
        else [],
        stale=sorted((one.lesson for one in found if is_stale(one.lesson)), key=lambda one: -one.idle_days),
        duplicates=[*duplicates(own), *duplicates(found[len(own) :])],
        damaged=damaged or None,
    )


def _matches(lessons: list[ScoredLesson], query: str) -> list[Lesson]:
    """Someone who asks wants the nearest, so any word of a lesson counts, and rare words most."""
    wanted = set(terms(query))
    hits = [
        (
            one,
            wanted.intersection(terms(" ".join([one.lesson.title, *one.lesson.tags, *one.entry.seen]))),
            found,
        )
        for one in lessons
        if one.lesson.status != "retired"
        if (found := wanted.intersection(terms(_searched(one))))
    ]
    holders = Counter(term for _, _, found in hits for term in found)

    def rank(one: ScoredLesson, prominent: set[str], found: set[str]) -> float:
        rarity = (
            math.log(1 + len(lessons) / holders[term]) * (2 if term in prominent else 1) for term in found
        )
        return sum(rarity) * weight(one.lesson)

    best = sorted(hits, key=lambda hit: -rank(*hit))[:_MATCHES]
    return [with_content(one.lesson, one.entry.card) for one, _, _ in best]


def _searched(one: ScoredLesson) -> str:
    text = one.entry.text
    return " ".join([text.title, *one.lesson.tags, *one.entry.seen, text.rest, *text.sections.values()])
