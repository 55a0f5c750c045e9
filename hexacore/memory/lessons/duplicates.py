"""Finding lessons that say nearly the same. Similarity is the share of terms that two have in common."""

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
    """Return the pairs of lessons that say nearly the same, most similar first."""
    live = [scored for scored in lessons if scored.lesson.status != "retired"]
    return [
        DuplicatePair(
            ids=[live[number].lesson.id for number in both],
            titles=[live[number].lesson.title for number in both],
            similarity=round(score, 2),
        )
        for score, *both in sorted(_similar_pairs(live), key=lambda pair: (-pair[0], pair[1:]))
    ]


def similar_to(new: ScoredLesson, lessons: Sequence[ScoredLesson]) -> list[Similar]:
    """Return the few lessons that are most like `new`."""
    bag, stack, alike = _bag(new), new.lesson.stack, []
    for scored in lessons:
        other = scored.lesson
        is_peer = other.id != new.lesson.id and (ANY_STACK in (stack, other.stack) or stack == other.stack)
        if is_peer and other.status != "retired" and (score := _similarity(bag, _bag(scored))) >= SIMILAR:
            alike.append(Similar(id=other.id, title=other.title, similarity=round(score, 2)))
    return sorted(alike, key=lambda similar: -similar.similarity)[:_LISTED_EACH]


def _similar_pairs(lessons: Sequence[ScoredLesson]) -> Iterator[tuple[float, int, int]]:
    """Yield the similarity and the two positions of each duplicate pair.

    A set of lessons is the bits of one integer, so each lesson is compared with all earlier ones at once.
    """
    bags = [_bag(scored) for scored in lessons]
    holders: dict[str, int] = defaultdict(int)
    of_stack: dict[str, int] = defaultdict(int)
    for number, bag in enumerate(bags):
        stack = lessons[number].lesson.stack
        peers = (1 << number) - 1 if stack == ANY_STACK else of_stack[stack] | of_stack[ANY_STACK]
        # With fewer terms in common, not even a lesson that has no others is similar enough.
        needed = max(1, math.floor(len(bag) * DUPLICATE / (2 - DUPLICATE)))
        candidates = islice(_in_at_least(needed, [holders[term] for term in bag], peers), _EXAMINED_EACH)
        alike = sorted(((_similarity(bag, bags[other]), other) for other in candidates), reverse=True)
        yield from ((score, other, number) for score, other in alike[:_LISTED_EACH] if score >= DUPLICATE)
        of_stack[stack] |= 1 << number
        for term in bag:
            holders[term] |= 1 << number


def _bag(lesson: ScoredLesson) -> frozenset[str]:
    text = lesson.stored.text
    words = f"{text.title} {text.problem[:4000]} {text.solution[:4000]}".split()
    return frozenset(chain.from_iterable(map(_terms_of_word, words)))


def _similarity(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _in_at_least(needed: int, sets: list[int], among: int) -> Iterator[int]:
    """Yield the members of `among` that are in at least `needed` of the bit sets, the commonest first."""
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
