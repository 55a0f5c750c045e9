"""Takes an assertion apart: the facts that it states, and the names and values that each is about."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from hexacore.judge.strictness import is_matcher
from hexacore.parsers.outlines.outline import CLOSERS, MEMBER, NAME, Assertion, Words, brackets, literals

_FAILS_IF = ("fail", "if")
_AND, _OR = frozenset({"and", "&&"}), frozenset({"or", "||", "Or", "anyOf"})
_MOST_STEPS, _MOST_WORDS = 3, 2000


@lru_cache(maxsize=1024)
def filled(assertion: Assertion) -> Words:
    """Return an assertion's words, with the value of each of its variables in place of the name."""
    values = {value.name: value.words for value in reversed(assertion.inputs)}

    def fill(words: Words, outer: tuple[str, ...]) -> Iterator[str]:
        for previous, word in pairwise(("", *words)):
            is_variable = word in values and word not in outer and previous not in MEMBER
            if is_variable and len(outer) < _MOST_STEPS and len(words) * len(values[word]) < _MOST_WORDS * 20:
                yield from fill(values[word], (*outer, word))
            else:
                yield word

    return tuple(fill(assertion.words, ()))[:_MOST_WORDS]


def facts(words: Words) -> list[Words]:
    """Cut an assertion into the parts that must each hold."""
    return [words] if len(alternatives(words)) > 1 else _cut(words, _OR if words[:2] == _FAILS_IF else _AND)


def alternatives(words: Words) -> list[Words]:
    """Cut an assertion into the parts of which one must hold."""
    return _cut(words, _AND if words[:2] == _FAILS_IF else _OR)


def _cut(words: Words, joins: frozenset[str]) -> list[Words]:
    head = _FAILS_IF if words[:2] == _FAILS_IF else words[:1]
    cuts = [*(at for at, word in enumerate(words) if at and word in joins), len(words)]
    return [words[: cuts[0]], *((*head, *words[start + 1 : end]) for start, end in pairwise(cuts))]


def without_arguments(words: Words, functions: set[str]) -> Words:
    """Return the words with nothing between the brackets of these functions. Constructors keep all."""
    kept: list[str] = []
    at = 0
    while at < len(words):
        kept.append(word := words[at])
        call = brackets(words, at + 1) if word in functions and word[0].islower() else ()
        kept += call[:1] + call[-1:]
        at += 1 + len(call)
    return tuple(kept)


@lru_cache(maxsize=256)
def names_in(words: Words) -> Words:
    """Return the names in an assertion that are not its own."""
    start = 2 if words[:2] == _FAILS_IF else 0
    return tuple(
        word
        for index, word in enumerate(words[start:], start)
        if NAME.match(word) and not literals((word,)) and not is_matcher(words, index)
    )


def calls_in(words: Words) -> set[str]:
    return {word for word, following in pairwise(words) if following == "("}.intersection(names_in(words))


def members_in(words: Words) -> set[str]:
    return {word for previous, word in pairwise(words) if previous in MEMBER}.intersection(names_in(words))


def indexes_in(words: Words) -> set[str]:
    triples = zip(words, words[1:], words[2:], strict=False)
    return {index for last, sign, index in triples if sign == "[" and (last in CLOSERS or NAME.match(last))}


def lost_values(old: Words, new: Words) -> list[str]:
    """Return the strings, numbers and symbols that only the old words have."""
    lost = Counter(literals(old)) - Counter(literals(new))
    return [value for value in lost.elements() if not value.isalpha()]
