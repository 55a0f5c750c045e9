"""Decides whether a changed assertion, table row or value plainly checks less than the old one did.

If it does not, it is a rewrite, and running the old test tells whether it hides a failure.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from hexacore.judge.strictness import (
    BOUND,
    CLOSE,
    EQUAL,
    PART,
    RAISES,
    compare_ranks,
    is_matcher,
    is_negated,
    names_a_tolerance,
    signs,
)
from hexacore.parsers.outlines.outline import MEMBER, NAME, Assertion, Words, is_data, items, literals

_FAILS_IF = ("fail", "if")
_AND, _OR = frozenset({"and", "&&"}), frozenset({"or", "||", "Or", "anyOf"})
_ESCAPES = re.compile(r"catch|rescue|unwrap_or\w*|if|unless|\?\??|_|\.\.")
_BROAD_ERROR = re.compile(r"(?:Base|System|Standard|Runtime)?(?:Exception|Error)|Throwable|Object")
_COUNTS_DIGITS = re.compile(r"toBeCloseTo|places|precision|digits|decimal|Equal")
_MEANS_MORE = re.compile(r"(?i):?>=?|\w*(?:greater|above|least)\w*|gte?")
_VERDICT_COLUMN = re.compile(r"skip|xfail|err|fail|ignore|marks|pending|todo", re.IGNORECASE)
_OFF = frozenset({"false", "False", "nil", "null", "None", '""'})
_MOST_STEPS, _MOST_WORDS = 3, 2000

IsOwn = Callable[[str], bool]
"""Says whether the code under test declares a name."""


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
    return [words] if len(_alternatives(words)) > 1 else _cut(words, _OR if words[:2] == _FAILS_IF else _AND)


def _alternatives(words: Words) -> list[Words]:
    """Cut an assertion into the parts of which one must hold."""
    return _cut(words, _AND if words[:2] == _FAILS_IF else _OR)


def _cut(words: Words, joins: frozenset[str]) -> list[Words]:
    head = _FAILS_IF if words[:2] == _FAILS_IF else words[:1]
    cuts = [*(at for at, word in enumerate(words) if at and word in joins), len(words)]
    return [words[: cuts[0]], *((*head, *words[start + 1 : end]) for start, end in pairwise(cuts))]


def is_weaker(old: Words, new: Words, is_own: IsOwn, extracted: set[str]) -> bool:
    """Return whether a new fact lets plainly more pass than an old one, or is about something else.

    `extracted` has the words of the test code that the change added, where part of the old may now be.
    """
    if old == new:
        return False
    if len(_alternatives(old)) > len(_alternatives(new)) == 1:
        return all(is_weaker(part, new, is_own, extracted) for part in _alternatives(old))
    old_signs, new_signs = signs(old), signs(new)
    order = compare_ranks(old_signs, new_signs)
    if order < 0 or _has_new_escape(old, new) or _is_circular(old, new, is_own):
        return True
    if _lost_its_subject(old, new, is_own, extracted):
        return True
    if RAISES in old_signs & new_signs and _takes_more_errors(old, new):
        return True
    return order == 0 and (_is_looser(old, new) or _ignores_types(old, new))


def _has_new_escape(old: Words, new: Words) -> bool:
    """Return whether there is a new way to pass: an alternative, a wildcard, or a result not waited for."""
    is_awaited = [words[0] in ("await", "return") for words in (old, new)]
    if len(_alternatives(new)) > len(_alternatives(old)) or is_awaited == [True, False]:
        return True
    return any(map(_ESCAPES.fullmatch, set(new[2:]) - set(old[2:])))


def _names(words: Words) -> list[str]:
    """Return the names in an assertion that are not its own."""
    start = 2 if words[:2] == _FAILS_IF else 0
    return [
        word
        for index, word in enumerate(words[start:], start)
        if NAME.match(word) and not literals((word,)) and not is_matcher(words, index)
    ]


def _used_names(words: Words) -> set[str]:
    """Return the functions that an assertion calls, and the members that it reads."""
    called = {word for word, following in pairwise(words) if following == "("}
    members = {word for previous, word in pairwise(words) if previous in MEMBER}
    return (called | members).intersection(_names(words))


def _lost_values(old: Words, new: Words) -> list[str]:
    """Return the strings, numbers and symbols that only the old words have."""
    lost = Counter(literals(old)) - Counter(literals(new))
    return [value for value in lost.elements() if not value.isalpha()]


def _is_circular(old: Words, new: Words, is_own: IsOwn) -> bool:
    """Return whether what was written out is now taken from the code under test, or from the other side."""
    was, now = Counter(_names(old)), Counter(_names(new))
    gained = now - was
    if not _lost_values(old, new):
        return bool(gained) and gained.keys() <= was.keys() and bool(was.keys() - now.keys())
    return any(name in was or is_own(name) for name in gained)


def _lost_its_subject(old: Words, new: Words, is_own: IsOwn, extracted: set[str]) -> bool:
    """Return whether the new fact is no longer about the code that the old one was about."""
    was, now = set(_names(old)), set(_names(new))
    lost = _used_names(old) - set(new)
    if now - was:
        lost -= extracted
    if was and not now:
        return True
    if compares_the_whole(old, new):
        return False
    return bool(lost) and (lost == _used_names(old) or any(map(is_own, lost)))


def compares_the_whole(old: Words, new: Words) -> bool:
    """Return whether an equality about a part of a value became one about all of it, with the same values."""
    lost = _used_names(old) - set(new)
    called = {word for word, following in pairwise(old) if following == "("}
    members = [{word for previous, word in pairwise(words) if previous in MEMBER} for words in (old, new)]
    reads_no_other = members[1].intersection(_names(new)) <= members[0]
    has_more = not _lost_values(old, new) and _lost_values(new, old)
    return bool(has_more) and reads_no_other and lost.isdisjoint(called) and EQUAL in signs(new)


def _takes_more_errors(old: Words, new: Words) -> bool:
    """Return whether an expected error became broad, lost its message, or got an alternative."""
    was, now = ({name for name in _names(words) if re.search("Err|Exc", name)} for words in (old, new))
    was, now = (
        names | {word for word in words if _BROAD_ERROR.fullmatch(word)}
        for names, words in ((was, old), (now, new))
    )
    if was and (not now or was < now or any(map(_BROAD_ERROR.fullmatch, now - was))):
        return True
    return len(_lost_values(old, new)) > len(_lost_values(new, old)) or _has_shorter_text(old, new)


def _is_looser(old: Words, new: Words) -> bool:
    """Return whether a comparison of the same kind has a wider tolerance or bound, or asks for less."""
    kinds = signs(new)
    if CLOSE in kinds and _has_wider_tolerance(old, new):
        return True
    if BOUND in kinds and _has_wider_bound(old, new):
        return True
    if PART in kinds and _has_shorter_text(old, new):
        return True
    # Under a named equality, a value that is dropped is an input, or makes the old form fail.
    is_named_equality = kinds == {EQUAL} and any(map(_names_equality, new))
    is_cut = _lost_values(old, new) and not _lost_values(new, old) and set(_names(new)) <= set(_names(old))
    return bool(is_cut) and not is_named_equality and CLOSE not in kinds


def _names_equality(word: str) -> bool:
    return re.search(r"(?i)==|!=|eq|same|be$", word) is not None and not word.endswith('"')


def _ignores_types(old: Words, new: Words) -> bool:
    """Return whether a comparison that minds types became one that converts them."""
    was, now = (" ".join(word for word in words if NAME.match(word)).lower() for words in (old, new))
    minds_types = re.compile("strict(?:deep)?equal|assertsame")
    return bool(minds_types.search(was)) and "equal" in now and not minds_types.search(now)


def _numbers(values: list[str]) -> list[float]:
    return [float(match[0]) for value in values if (match := re.match(r"-?\d+\.?\d*(?:e-?\d+)?", value))]


def _changed_numbers(old: Words, new: Words) -> tuple[list[float], list[float]]:
    return _numbers(_lost_values(old, new)), _numbers(_lost_values(new, old))


def _has_wider_tolerance(old: Words, new: Words) -> bool:
    was, now = _changed_numbers(old, new)
    counts_digits = any(map(_COUNTS_DIGITS.fullmatch, new))
    if len(was) != len(now):
        return len(now) > len(was) or counts_digits
    return any((later < earlier) == counts_digits for earlier, later in zip(was, now, strict=True))


def _has_wider_bound(old: Words, new: Words) -> bool:
    at = next((at for at, word in enumerate(new) if _MEANS_MORE.fullmatch(word)), None)
    is_lower_bound = (at is not None) != is_negated(new)
    signs_at = [index for index, word in enumerate(new) if word in ("<", "<=", ">", ">=")]
    if signs_at and new[signs_at[0] - 1][:1].isdigit():
        is_lower_bound = not is_lower_bound
    pairs = zip(*_changed_numbers(old, new), strict=False)
    includes_the_limit = any(sign in old and f"{sign}=" in set(new) - set(old) for sign in "<>")
    is_wider = any((later < earlier) == is_lower_bound for earlier, later in pairs)
    return is_wider or (includes_the_limit and not is_negated(new))


def _has_shorter_text(old: Words, new: Words) -> bool:
    """Return whether a text that is looked for was cut down, or became a pattern for any text."""
    was, now = (
        [value.strip('"/') for value in _lost_values(first, second) if value.endswith('"')]
        for first, second in ((old, new), (new, old))
    )
    if is_negated(new):
        was, now = now, was
    return any(re.sub(r"\.[*+]?|[$^]", "", later) in earlier != later for earlier in was for later in now)


def is_weaker_row(old: Words, new: Words) -> bool:
    """Return whether a row of a table lost a column, or got one that excuses it or widens its tolerance."""
    old_columns, new_columns = items(old) or [old], items(new) or [new]
    added = [column for column in new_columns if column not in old_columns]
    if len(new_columns) < len(old_columns) or (_is_written_out(old) and _is_inexact(new)):
        return True
    for column in added:
        earlier = next((other for other in old_columns if other[0] == column[0]), None)
        is_keyed = column[1:2] in ((":",), ("=",))
        is_switched_on = column[-1] not in _OFF and (earlier is None or earlier[-1] in _OFF)
        if is_keyed and _VERDICT_COLUMN.search(column[0]) and is_switched_on:
            return True
        if is_keyed and is_weaker_value(column[0], earlier or ("0",), column):
            return True
    return False


def is_weaker_value(name: str, old: Words, new: Words) -> bool:
    """Return whether a named value is a tolerance that grew, or was written out and is no longer exact."""
    if names_a_tolerance(name):
        return _has_wider_tolerance(old, new)
    return _is_written_out(old) and _is_inexact(new)


def _is_written_out(words: Words) -> bool:
    return is_data(words) and not _is_inexact(words)


def _is_inexact(words: Words) -> bool:
    """Return whether a value holds a matcher that many values satisfy."""
    return any(sign.name in ("close", "any") for sign in signs(("assert", *words)))
