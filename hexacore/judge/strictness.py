"""Ranks how strictly an assertion compares.

Assertion libraries build their names from the same English words, so `toBeGreaterThan`, `assertGreater`
and `must_be :>` are ranked by one table, whatever the language.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from hexacore.parsers.outlines.outline import CLOSERS, MEMBER, NAME, OPENERS, Words, items


class Rank(IntEnum):
    """How few values pass a comparison."""

    ALMOST_ANY = 1
    """Not null, or unequal to something."""
    TRUTHY = 2
    PARTIAL = 3
    """Contains, matches, or is within a bound."""
    CLOSE = 4
    EQUAL = 5


class Sign(NamedTuple):
    """What a word of an assertion says about how it compares."""

    name: str
    rank: Rank


EQUAL, CLOSE = Sign("equal", Rank.EQUAL), Sign("close", Rank.CLOSE)
BOUND, PART = Sign("bound", Rank.PARTIAL), Sign("part", Rank.PARTIAL)
TRUTHY, ALMOST_ANY = Sign("truthy", Rank.TRUTHY), Sign("any", Rank.ALMOST_ANY)
RAISES = Sign("raises", Rank.TRUTHY)
SIZE, TYPE = Sign("size", Rank.PARTIAL), Sign("type", Rank.TRUTHY)
DISTANCE, TIDIED = Sign("distance", Rank.CLOSE), Sign("tidied", Rank.CLOSE)

_TYPES = r"instance(_?of)?\w*|isinstance|kind_of|a|an|of_type|type(_?of)?|assignable\w*|respond\w*|callable"
_SIZES = r"len|length|size|count"
# The first row that matches a word counts.
_COMPARISONS = {
    ALMOST_ANY: r"any(thing)?|defined|exists?|present|some",
    CLOSE: r"approx\w*|(all_?|is)?close(_to)?|within\w*|in_(delta|epsilon)\w*|(\w+_)?almost\w*|near\w*"
    r"|\w+_with_delta|more_or_less\w*|(abs_diff|relative)_eq",
    BOUND: r"[<>]=?|(greater|less|above|below|at_least|at_most|between|in_range|positive|negative)\w*"
    r"|[gl]te?|operator",
    PART: r"=~|!~|in|cover|one_of|regexp?|(has_?)?(key|keys|property|attr\w*|prefix|suffix)"
    r"|(\w+_)?(contain(?!_exactly)|include|subset|superset|starts?_?with|ends?_?with)\w*|match(es|_object|_regex\w*)?",
    RAISES: r"(raise|throw|reject|panic|exception|warn)\w*",
    EQUAL: r"[=!]==?|is|be|ne|(\w+_)?(eq|eql|equals?|equivalent|same|identical|exactly|snapshot)(_\w+)?"
    rf"|nil|null|none|undefined|empty|single|zero|no_error|error_is|match_array|elements_match|{_TYPES}",
    TRUTHY: r"true|false|truthy|false?y|ok|err|error",
}
# What is compared in place of the whole value.
_VIEWS = {
    SIZE: _SIZES,
    TYPE: _TYPES,
    DISTANCE: r"f?abs",
    TIDIED: r"round|floor|ceil|trunc|to_fixed|min|max|clamp|sort(ed)?|(to_)?(lower|upper)(_case)?|downcase"
    r"|strip|trim\w*|uniq|to_set|match_array|elements_match|contain_exactly",
}
_OPENINGS = (
    r"(?:(?:xct|debug|assert|expect|should|must|wont|refute|to|be|is|are|have|has|does|not|string)(?:_|$))*"
)
_NEGATES = re.compile(r"![=~]=?|(?:\w+_)?(?:not|refute|wont|ne|isnt|false|false?y)(?:_\w+)?")
_STANDS_ALONE = frozenset({"in", "is", "instanceof", "typeof", "anything", "ANY"})
_CONSTANTS = frozenset({"true", "false", "True", "False"})
_TOLERANCES = re.compile(r"(?i)(?:\w+_)?(?:[ar]?tol(?:erance)?|eps(?:ilon)?|delta|margin|slack|rel|abs)")


def signs(words: Words) -> set[Sign]:
    """Return how an assertion of one fact compares, and what it takes of the value to do so."""
    named = [_meanings(words[index]) for index in range(len(words)) if is_matcher(words, index)]
    found = {sign for meanings in named for sign in meanings}
    if not _CONSTANTS.isdisjoint(words) and _compares_with_boolean(words):
        found.discard(EQUAL)
        found.add(TRUTHY)
    if found.isdisjoint(_COMPARISONS):
        found.add(EQUAL if _has_two_sides(words) else TRUTHY)
    if {DISTANCE, BOUND} <= found or _has_precision(words):
        found = found - {DISTANCE, BOUND} | {CLOSE}
    if CLOSE in found:
        found.discard(EQUAL)
    if is_negated(words) and not found.isdisjoint((EQUAL, CLOSE)):
        found = found - {EQUAL, CLOSE} | {ALMOST_ANY}
    return found - {TRUTHY} if len(found.intersection(_COMPARISONS)) > 1 else found


def compare_ranks(old: set[Sign], new: set[Sign]) -> int:
    """Return a negative number if the new signs are less strict, and a positive one if they are stricter.

    Signs that both have are left out where possible, since they may belong to the code under test.
    """
    lost, gained = old - new, new - old
    if not gained:
        return -1 if lost & {EQUAL, RAISES} else len(lost)
    before = lost.intersection(_COMPARISONS) or old.intersection(_COMPARISONS)
    return min(sign.rank for sign in gained) - min(sign.rank for sign in before | lost)


def is_matcher(words: Words, index: int) -> bool:
    """Return whether a word is one of an assertion's own, and not a variable that has a like name."""
    word, following = words[index], words[index + 1 : index + 2]
    previous = words[index - 1] if index else ""
    if not NAME.match(word):
        return not _is_type_bracket(words, index) and bool(_meanings(word))
    if word in ("be", "a", "an") and following != ("(",):
        return False
    is_used = previous in MEMBER or following in (("(",), ("<",)) or word in _STANDS_ALONE
    has_opening = re.match(_OPENINGS, _snake_case(word))[0]  # type: ignore[index]
    return bool((is_used or has_opening) and (has_opening or _meanings(word)))


def is_negated(words: Words) -> bool:
    """Return whether an assertion holds when its comparison does not."""
    count = int(words[:2] == ("fail", "if"))
    for index, word in enumerate(words):
        if word == "!":
            is_macro = index and NAME.match(words[index - 1]) and words[index - 1] != "if"
            is_postfix = not (MEMBER | CLOSERS).isdisjoint(words[index + 1 : index + 2])
            count += not (is_macro or is_postfix)
        elif _NEGATES.fullmatch(_snake_case(word)) and (word in _CONSTANTS) <= (words[index - 1] in MEMBER):
            count += is_matcher(words, index)
    return count % 2 == 1


def names_a_tolerance(word: str) -> bool:
    return _TOLERANCES.fullmatch(_snake_case(word)) is not None


@lru_cache(maxsize=4096)
def _snake_case(word: str) -> str:
    if not NAME.match(word):
        return word.removeprefix(":") if re.fullmatch(r":[<>=]+", word) else word
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower().strip("$@?!")


@lru_cache(maxsize=4096)
def _meanings(word: str) -> frozenset[Sign]:
    name = _snake_case(word)
    if name.startswith(('"', 'b"')):
        return frozenset()
    core = re.sub(f"^{_OPENINGS}", "", name)
    if not core and re.search(r"(?:^|_)(?:be|is)(?:_not)?$", name):
        core = "is"
    core = re.sub(rf"^((?:{_TYPES}))_.*|^(?:a|an)_(?=.)", lambda match: match[1] or "", core)
    views = {sign for sign, pattern in _VIEWS.items() if re.fullmatch(pattern, core)}
    comparison = next((sign for sign, pattern in _COMPARISONS.items() if re.fullmatch(pattern, core)), None)
    return frozenset(views | {comparison} if comparison else views)


def _is_type_bracket(words: Words, index: int) -> bool:
    """Return whether a `<` or `>` encloses a type, as in `Throws<Error>()`."""
    word, following = words[index], "".join(words[index + 1 : index + 2])
    if word == "<":
        return following[:1].isalpha() and not {">", ">>"}.isdisjoint(words[index + 2 : index + 12])
    return word == ">" and any(
        _is_type_bracket(words, at) for at in range(max(index - 11, 0), index) if words[at] == "<"
    )


def _compares_with_boolean(words: Words) -> bool:
    """Return whether one side of an assertion is just true or false, which only asks for truth."""
    for word, previous in outer_words(words):
        is_side = previous in ("(", ",", "==", "===", "!=", "is", "be")
        if word in _CONSTANTS and is_side:
            return True
    return False


def outer_words(words: Words) -> Iterator[tuple[str, str]]:
    """Yield each word that is in no brackets but those of the assertion, with the word before it."""
    is_own: list[bool] = []
    for index, word in enumerate(words):
        if all(is_own):
            yield word, words[index - 1] if index else ""
        if word in OPENERS:
            name = index - 1 - (words[index - 1] == "!")
            is_own.append(word == "(" and name >= 0 and is_matcher(words, name))
        elif word in CLOSERS and is_own:
            is_own.pop()


def _has_two_sides(words: Words) -> bool:
    """Return whether an assertion that names no comparison is given a value to compare with."""
    is_statement = words[0] in ("assert", "refute", "fail") and words[1:2] != (".",)
    if is_statement:
        return any(word == "=" for word, _ in outer_words(words)) and words[0] != "fail"
    return len(items(words)) > 1 or words[-3:-2] == ("(",)


def _has_precision(words: Words) -> bool:
    """Return whether a comparison for equality takes a number after its two sides."""
    arguments = items(words)
    opening = words.index("(") if "(" in words else 0
    if len(arguments) != 3 or arguments[0] == ("t",) or EQUAL not in _meanings(words[opening - 1]):
        return False
    return arguments[2][-1][:1].isdigit()
