"""Lessons that say nearly the same. Similarity is the share of their terms that two have in common."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest

from hexacore.memory.lessons.score import ScoredLesson
from hexacore.memory.words import terms
from hexacore.models.lessons import ANY_STACK, DuplicatePair, Similar

DUPLICATE, SIMILAR = 0.6, 0.45
# Thousands of copies of one lesson would otherwise be millions of pairs.
_EXAMINED_EACH, _LISTED_EACH = 50, 3
_terms_of_word = lru_cache(maxsize=50_000)(terms)


def duplicates(lessons: Sequence[ScoredLesson]) -> list[DuplicatePair]:
    """Most similar first. A set of lessons is one integer, so each is compared with all others at once."""
    live = [one for one in lessons if one.lesson.status != "retired"]
    bags = [_bag(one) for one in live]
    holders: dict[str, int] = defaultdict(int)
    of_stack: dict[str, int] = defaultdict(int)
    pairs = []
    for number, (bag, lesson) in enumerate(zip(bags, (one.lesson for one in live), strict=True)):
        peers = (
            (1 << number) - 1 if lesson.stack == ANY_STACK else of_stack[lesson.stack] | of_stack[ANY_STACK]
        )
        # With fewer terms in common, not even a lesson that has no others is similar enough.
        needed = max(1, math.floor(len(bag) * DUPLICATE / (2 - DUPLICATE)))
        candidates = islice(_in_at_least(needed, [holders[term] for term in bag], peers), _EXAMINED_EACH)
        alike = sorted(((_similarity(bag, bags[other]), other) for other in candidates), reverse=True)
        pairs += [(score, other, number) for score, other in alike[:_LISTED_EACH] if score >= DUPLICATE]
        of_stack[lesson.stack] |= 1 << number
        for term in bag:
            holders[term] |= 1 << number
    return [
        DuplicatePair(
            ids=[live[one].lesson.id for one in both],
            titles=[live[one].lesson.title for one in both],
            similarity=round(score, 2),
        )
        for score, *both in sorted(pairs, key=lambda pair: (-pair[0], pair[1:]))
    ]


def similar_to(new: ScoredLesson, lessons: Sequence[ScoredLesson]) -> list[Similar]:
    bag, stack = _bag(new), new.lesson.stack
    alike = [
        Similar(id=one.lesson.id, title=one.lesson.title, similarity=round(score, 2))
        for one in lessons
        if one.lesson.id != new.lesson.id and one.lesson.status != "retired"
        if ANY_STACK in (stack, one.lesson.stack) or stack == one.lesson.stack
        if (score := _similarity(bag, _bag(one))) >= SIMILAR
    ]
    return sorted(alike, key=lambda one: -one.similarity)[:_LISTED_EACH]


def _bag(lesson: ScoredLesson) -> frozenset[str]:
    text = lesson.entry.text
    words = f"{text.title} {text.problem[:4000]} {text.solution[:4000]}".split()
    return frozenset(chain.from_iterable(map(_terms_of_word, words)))


def _similarity(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _in_at_least(needed: int, sets: list[int], among: int) -> Iterator[int]:
    """The members that are in `needed` of the sets or more, those in the most first."""
    digits = []  # digits[i] has bit i of every member's count.
    while sets:
        # A full adder takes two sets at a time into this digit, and carries one to the next.
        digit, carries = sets[0], []
        for first, second in zip_longest(sets[1::2], sets[2::2], fillvalue=0):
            either = first ^ second
            carries.append(first & second | digit & either)
            digit ^= either
        digits.append(digit)
        sets = carries
    # Members whose counts share their high bits, with those bits' value and how many bits are still open.
    groups = [(among, 0, len(digits))]
    while groups:
        members, count, open_bits = groups.pop()
        if not members or count + (1 << open_bits) <= needed:
            continue
        if open_bits:
            high = members & digits[open_bits - 1]
            groups += [
                (members ^ high, count, open_bits - 1),
                (high, count + (1 << open_bits - 1), open_bits - 1),
            ]
        while members and not open_bits:
            yield (member := members.bit_length() - 1)
            members ^= 1 << member
