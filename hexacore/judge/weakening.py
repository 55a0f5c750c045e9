"""Decides whether a changed assertion, table row or value plainly checks less than the old one did.

If it does not, it is a rewrite, and running the old test tells whether it hides a failure.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from hexacore.judge.assertion_parts import (
    alternatives,
    calls_in,
    indexes_in,
    lost_values,
    members_in,
    names_in,
    without_arguments,
)
from hexacore.judge.strictness import (
    BOUND,
    CLOSE,
    EQUAL,
    PART,
    RAISES,
    SIZE,
    TRUTHY,
    compare_ranks,
    is_matcher,
    is_negated,
    names_a_tolerance,
    outer_words,
    signs,
)
from hexacore.parsers.outlines.outline import (
    CLOSERS,
    MEMBER,
    NAME,
    OPENERS,
    Words,
    is_data,
    items,
    literals,
)

_ESCAPES = re.compile(r"catch|rescue|unwrap_or\w*|if|unless|\?\?|_|\.\.")
_BROAD_ERROR = re.compile(r"(?:Base|System|Standard|Runtime)?(?:Exception|Error)|Throwable|Object")
_COUNTS_DIGITS = re.compile(r"toBeCloseTo|places|precision|digits|decimal|Equal")
_ONE_OF = re.compile(r"(?i)\w*one_?of|isIn|assertIn")
_MEANS_MORE = re.compile(r"(?i):?>=?|\w*(?:greater|above|least)\w*|gte?")
_NAMED_VALUES = {"0": "empty|zero", '""': "empty", "1": "once|single", "-1": "include|contain"}
_TAKES_FROM = frozenset({"[", "/", "//", "%", "*", "&", ">>"})
_VERDICT_COLUMN = re.compile(r"skip|xfail|err|fail|ignore|marks|pending|todo", re.IGNORECASE)
_OFF = frozenset({"false", "False", "nil", "null", "None", '""'})
_SHORTEST_TELLING_TEXT = len('"four"')

IsOwn = Callable[[str], bool]
"""Says whether the code under test declares a name."""


def is_weaker(old: Words, new: Words, is_own: IsOwn, extracted: set[str]) -> bool:
    """Return whether a new fact lets plainly more pass than an old one, or is about something else.

    `extracted` has the words of the test code that the change added, where part of the old may now be.
    """
    if old == new or _names_its_value(old, new) or _lists_the_part(old, new):
        return False
    if len(alternatives(old)) > len(alternatives(new)) == 1:
        return all(is_weaker(part, new, is_own, extracted) for part in alternatives(old))
    # What is handed to the code under test says nothing of how its result is compared.
    subjects = set(filter(is_own, calls_in(old) & calls_in(new)))
    outer = without_arguments(old, subjects), without_arguments(new, subjects)
    old_signs, new_signs = map(signs, outer)
    order = compare_ranks(old_signs, new_signs)
    if order < 0 or _has_new_escape(*outer) or _is_circular(old, new, is_own):
        return True
    if _lost_its_subject(old, new, is_own, extracted) or (EQUAL in old_signs and _takes_a_part(old, new)):
        return True
    if RAISES in old_signs & new_signs and _takes_more_errors(old, new):
        return True
    return order == 0 and (_is_looser(old, new) or _ignores_types(old, new))


def _names_its_value(old: Words, new: Words) -> bool:
    """Return whether the only value that is gone went into a matcher, as a count of 1 does into `once`."""
    lost = lost_values(old, new)
    if len(lost) != 1 or lost[0] not in _NAMED_VALUES or lost_values(new, old) or _has_new_escape(old, new):
        return False
    was, now = (re.search(_NAMED_VALUES[lost[0]], " ".join(words), re.IGNORECASE) for words in (old, new))
    # To ask whether a size is zero is to ask for the value's truth.
    is_truth = lost == ["0"] and SIZE in signs(old) and signs(new) == {TRUTHY}
    return (is_truth or bool(now and not was)) and set() < set(names_in(new)) <= set(names_in(old))


def _takes_a_part(old: Words, new: Words) -> bool:
    """Return whether less is expected, of a member, an item or a quotient of what was compared whole."""
    (was_whole, was_cut), (is_whole, is_cut) = _value_ends(old), _value_ends(new)
    return bool(lost_values(old, new)) and bool((was_whole - is_whole) & (is_cut - was_cut))


def _value_ends(words: Words) -> tuple[Counter[Words], Counter[Words]]:
    """Count the values that are used whole, and those of which a part is taken, by their last words."""
    whole: Counter[Words] = Counter()
    cut: Counter[Words] = Counter()
    ends = CLOSERS | set(names_in(words))
    for at, (word, following) in enumerate(pairwise((*words, "")), 1):
        takes_a_member = following in MEMBER and at + 1 < len(words) and not is_matcher(words, at + 1)
        if takes_a_member or following in _TAKES_FROM:
            cut[_end_of(words[:at])] += 1
        elif word in ends:
            whole[_end_of(words[:at])] += 1
    return whole, cut


def _end_of(value: Words) -> Words:
    """Return enough of a value's last words to recognise it. Empty brackets say nothing by themselves."""
    return value[-3:] if value[-2:] == ("(", ")") else value[-2:]


def _has_new_escape(old: Words, new: Words) -> bool:
    """Return whether there is a new way to pass: an alternative, a wildcard, or a result not waited for."""
    is_not_awaited = old[0] in ("await", "return") and new[0] != "return" and "await" not in new
    if len(alternatives(new)) > len(alternatives(old)) or is_not_awaited:
        return True
    return any(map(_ESCAPES.fullmatch, set(new[2:]) - set(old[2:])))


def _is_circular(old: Words, new: Words, is_own: IsOwn) -> bool:
    """Return whether what was expected is now taken from the code under test, or from the other side."""
    was, now = Counter(names_in(old)), Counter(names_in(new))
    gained = now - was
    if not lost_values(old, new):
        return bool(gained) and gained.keys() <= was.keys() and bool(was.keys() - now.keys())
    has_other_values = not set(literals(new)) <= set(literals(old))
    if has_other_values:
        return not calls_in(old).isdisjoint(gained) and len(lost_values(old, new)) >= len(gained)
    # A bare name in lower case is the test's own variable, whatever the code under test declares.
    reached = calls_in(new) | members_in(new) | {name for name in gained if name[0].isupper()}
    reached -= set(re.findall(r"\w+", " ".join(lost_values(old, new))))  # A type's name is no answer.
    return any(name in was or (name in reached and is_own(name)) for name in gained)


def _lost_its_subject(old: Words, new: Words, is_own: IsOwn, extracted: set[str]) -> bool:
    """Return whether the new fact is no longer about the code that the old one was about."""
    was, now = set(names_in(old)), set(names_in(new))
    subject = calls_in(old) | members_in(old)
    if not subject or not now:
        return bool(was) and was.isdisjoint(now) and (not now or not {*literals(old)} <= {*literals(new)})
    lost = subject - set(new) - (extracted if now - was else set())
    if _compares_the_whole(old, new):
        return False
    if _expects_the_same_text(old, new):
        # It is only read another way, as from a path in place of an open file.
        return any(map(is_own, lost - members_in(old)))
    is_read_another_way = not was.isdisjoint(now) and not lost_values(old, new)
    return (lost == subject and not is_read_another_way) or any(map(is_own, lost))


def _expects_the_same_text(old: Words, new: Words) -> bool:
    """Return whether both compare with one text, which is long enough not to be met by chance."""
    was, now = ({word for word, _ in outer_words(words) if word.endswith('"')} for words in (old, new))
    return any(len(text) >= _SHORTEST_TELLING_TEXT and new.count(text) == 1 for text in was & now)


def takes_in(old: Words, new: Words) -> bool:
    """Return whether a new fact checks what an old one did as one part of more."""
    return _compares_the_whole(old, new) or _lists_the_part(old, new)


def _lists_the_part(old: Words, new: Words) -> bool:
    """Return whether a member's value, or an error's text, is now among what a matcher is given."""
    kinds, unquoted = signs(new), {word.strip('":') for word in new}
    if Counter(literals(old)) - Counter(literals(new)) or is_negated(old) or is_negated(new):
        return False
    has_a_value = bool(literals([word for word, _ in outer_words(old)]))
    if RAISES in kinds:
        return signs(old) == {PART} and has_a_value and calls_in(old) <= {"str", *new}
    is_listed = bool(members_in(old) - members_in(new)) and unquoted.issuperset(names_in(old))
    return is_listed and has_a_value and kinds == {PART} and not _has_new_escape(old, new)


def _compares_the_whole(old: Words, new: Words) -> bool:
    """Return whether a check of part of a value became an equality about all of it, that part included."""
    gained = " ".join(lost_values(new, old))
    # The whole implies its size, and where each of its items is.
    is_whole = SIZE not in signs(new) and not indexes_in(new)
    positions = (set(old) if SIZE in signs(old) else indexes_in(old)) if is_whole else set()
    has_old_values = all(
        value.strip('"') in gained if '"' in value else value in positions for value in lost_values(old, new)
    )
    reads_another_part = members_in(old) - members_in(new) and members_in(new) - members_in(old)
    is_same_subject = (
        calls_in(old) <= set(new) and not set(names_in(old)).isdisjoint(new) and not reads_another_part
    )
    return bool(gained) and has_old_values and is_same_subject and EQUAL in signs(new)


def _takes_more_errors(old: Words, new: Words) -> bool:
    """Return whether an expected error became broad, lost its message, or got an alternative."""
    was, now = ({name for name in names_in(words) if re.search("Err|Exc", name)} for words in (old, new))
    was, now = (
        names | {word for word in words if _BROAD_ERROR.fullmatch(word)}
        for names, words in ((was, old), (now, new))
    )
    if was and (not now or was < now or any(map(_BROAD_ERROR.fullmatch, now - was))):
        return True
    return len(lost_values(old, new)) > len(lost_values(new, old)) or _has_shorter_text(old, new)


def _is_looser(old: Words, new: Words) -> bool:
    """Return whether a comparison of the same kind has a wider tolerance or bound, or asks for less."""
    kinds = signs(new)
    if CLOSE in kinds and _has_wider_tolerance(old, new):
        return True
    if BOUND in kinds and _has_wider_bound(old, new):
        return True
    if PART in kinds and _has_shorter_text(old, new):
        return True
    if _lists_what_may_pass(new):
        return len(lost_values(new, old)) > len(lost_values(old, new))
    # Under a named equality, a value that is dropped is an input, or makes the old form fail.
    is_named_equality = kinds == {EQUAL} and any(map(_names_equality, new))
    is_cut = lost_values(old, new) and not lost_values(new, old) and set(names_in(new)) <= set(names_in(old))
    return bool(is_cut) and not is_named_equality and CLOSE not in kinds


def _lists_what_may_pass(words: Words) -> bool:
    """Return whether more values in an assertion let more pass, as in `status in (200, 404)`."""
    is_listed = any(word == "in" and following in OPENERS for word, following in pairwise(words))
    return (is_listed or any(map(_ONE_OF.fullmatch, words))) and not is_negated(words)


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
    return _numbers(lost_values(old, new)), _numbers(lost_values(new, old))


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
    """Return whether a text that is looked for was cut down, or became a pattern with more alternatives."""
    was, now = (
        [value.strip('"/') for value in lost_values(first, second) if value.endswith('"')]
        for first, second in ((old, new), (new, old))
    )
    if is_negated(new):
        was, now = now, was
    return any(_matches_more(earlier, later) for earlier in was for later in now)


def _matches_more(old: str, new: str) -> bool:
    if old.count("|") != new.count("|"):
        return new.count("|") > old.count("|")
    return re.sub(r"\.[*+]?|[$^]", "", new) in old != new


def is_weaker_row(old: Words, new: Words) -> bool:
    """Return whether a row of a table lost a named column, computes one, or got one that lets more pass.

    A column without a name can't go unless its test changes too, and that is judged by itself.
    """
    rows = items(old) or [old], items(new) or [new]
    was, now = ({column[0]: column for column in row if column[1:2] in ((":",), ("=",))} for row in rows)
    if len(now) < len(was) and len(rows[1]) < len(rows[0]):
        return True
    old_computed, new_computed = (sum(not is_data(column) for column in row) for row in rows)
    has_fewer_values = len(lost_values(old, new)) > len(set(literals(new)) - set(literals(old)))
    if (has_fewer_values and new_computed > old_computed) or is_weaker_value("", old, new):
        return True
    return any(
        _is_weaker_column(was.get(key, ("null",)), now[key]) for key in now if now[key] != was.get(key)
    )


def _is_weaker_column(old: Words, new: Words) -> bool:
    """Return whether a named column now excuses its row's failure, or widens its tolerance."""
    is_switched_on = old[-1] in _OFF and new[-1] not in _OFF
    return (is_switched_on and _VERDICT_COLUMN.search(new[0]) is not None) or is_weaker_value(
        new[0], old, new
    )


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
