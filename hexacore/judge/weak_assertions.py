"""Tells the assertions that can't fail, or that only say that a result exists, from those that test code."""

import re
from collections import Counter
from collections.abc import Collection

from hexacore.judge.operands import filled, is_standard, last_call, operands, top_level, variables
from hexacore.parsers.outlines.outline import NAME, Assertion, Case, Words, items, literals, value_of

REPORTS = re.compile(r"(?i)(?:log|error|fatal|e?print|debug)(?:f|ln)?$|(?:puts|pp?|dbg|inspect|writeline)$")
"""A call that only shows a value."""
_ABOUT_SAMENESS = re.compile(
    r"determin|cach|memo|same|idempot|stabl|identi(?:cal|ty)|singleton|consisten|repeat|twice|equal|reflexiv|hash|reus"
    r"|\bpure|seed|(?<!c)once|unchanged|compar|itself|again(?!st)|reproduc|shared"
)
_IDENTITY = re.compile(r"(?i)^is$|same$|^assertIs$|^identical$")
_NEGATION = re.compile(r"(?i)^(?:!==?|<|>)$|not|refute|wont_|_ne$|false")
# These three are matched against words that are joined with spaces.
_ALWAYS_TRUE = re.compile(r"(?i)(?:\|\||\bor) true\b[ )]*$")
_RETURNS_FIRST = re.compile(r"(?:async )?(?:function )?(?:\( \) )?(?:=> )?(?:\{ )?return ")
_SWALLOWS = re.compile(
    r"\bexcept (?:(?:AssertionError|Exception) (?:as \w+ )?)?: (?:pass|print)\b"
    r"|\bcatch (?:\( (?:\\ )?(?:Exception |Throwable )?\S* ?\) )?\{ (?:\}|console \.)"
)
_PLAIN_TYPE = r"(?:u?int(?:eger)?|float|double|decimal|num(?:ber|eric)?|str(?:ing)?|bool(?:ean)?|function)"
# Matched against an assertion in lower case, without spaces.
_EXISTS = re.compile(
    r"^(?!failif).*(?:isnotnone|!==?(?:none|null|nil|undefined)|>=0|\.is_some\(\))\)?$"
    r"|^failif.*(?:==nil|<0)$"
    r"|not_?(?:be)?(?:null|nil|none)(?!or)|(?<!not\.)tobedefined|not\.(?:tobe|null)(?:null|undefined|\))"
    r"|not_to\(be_nil|refute_nil|refute\(is_nil|wont_be_nil|equal\(expect\.anything\(\)\)$"
    r"|(?:greaterthanorequal(?:to)?\(|be\(?>=)0\)"
    r"|(?:isinstance\(.*,\(?|be_an?\(|kind_of\(|assert\(?is_?"
    rf"|isa<|istype<|^[\w.]*\(typeof.*\"){_PLAIN_TYPE}\b"
)
_IS_DEFINED = re.compile(r"respond_to|callable|hasattr|function_exported|(?:method|function)_exists")


def is_tautology(test: Case, assertion: Assertion, functions: Collection[str]) -> bool:
    """Return whether an assertion holds whatever the code does. `functions` are those that were changed."""
    if _is_unheard(test, assertion) or _claims_nothing(assertion):
        return True
    written = operands(assertion)
    values = _settled_variables(test, assertion)
    sides = [filled(operand, values) for operand in written]
    if sides and not any(map(names_code, sides)):
        return not _fails_on_purpose(assertion, sides)
    if len(sides) != 2 or sides[0] != sides[1] or _is_about_sameness(test, assertion, written):
        return False
    if written[0] == written[1] and len(written[0]) == 1:
        return True
    # Two objects that were built alike test their equality, and so the call must be to a changed function.
    return last_call(sides[0]).name in functions and _nothing_else_happens(test, assertion, sides[0])


def only_says_it_exists(assertion: Assertion, functions: Collection[str]) -> str | None:
    """Return the one of these functions of which an assertion only says that it, or its result, is there."""
    if {"&&", "||", "and"}.intersection(assertion.words):
        return None
    code, values = "".join(assertion.words).lower(), variables(assertion)
    if _IS_DEFINED.search(code) and not any(map(_NEGATION.search, assertion.words)):
        names = (word.strip(':"') for word in assertion.words if not _IS_DEFINED.search(word))
        return next((name for name in names if name in functions), None)
    # That there is an error is a result.
    if not _EXISTS.search(code) or re.search(r"err|exception|compar|index", code):
        return None
    names = (last_call(filled(operand, values)).name for operand in operands(assertion))
    return next((name for name in names if name in functions), None)


def names_code(side: Words) -> bool:
    """Return whether a value depends on anything but literals. A string may have code inside it."""
    return any(
        re.search(r"[{$]\w", word) if literals([word]) else NAME.match(word) or word == "`" for word in side
    )


def _is_unheard(test: Case, assertion: Assertion) -> bool:
    """Return whether an assertion never runs, or its failure is caught and dropped."""
    kinds, code = {guard.kind for guard in assertion.guards}, " ".join(test.body)
    returns_first = "jump" in kinds and _RETURNS_FIRST.match(code) is not None
    is_swallowed = "try" in kinds and _SWALLOWS.search(code) is not None
    return "never" in kinds or returns_first or is_swallowed


def _claims_nothing(assertion: Assertion) -> bool:
    """Return whether an assertion ends in `or true`, or is an `expect` that lacks its matcher."""
    words = assertion.words
    is_one_call = words[1:2] == ("(",) and len(list(top_level(words))) == 3 and len(items(words)) == 1
    lacks_matcher = words[0] == "expect" and is_one_call
    return lacks_matcher or bool(_ALWAYS_TRUE.search(" ".join(words)))


def _without_reports(body: Words) -> Words:
    """Return code without the arguments of the calls that print or log."""
    kept: list[str] = []
    index = 0
    while index < len(body):
        kept.append(body[index])
        index += 1
        if REPORTS.match(kept[-1]) and body[index : index + 1] == ("(",):
            index += next((at for at in top_level(body[index:]) if at), 0) + 1
    return tuple(kept)


def _settled_variables(test: Case, assertion: Assertion) -> dict[str, Words]:
    """Return the variables that the test sets once and only asserts on, so that nothing can change them."""
    body = _without_reports(test.body)
    uses = Counter(body)
    uses.subtract(word for other in test.assertions for word in other.words)
    triples = zip(("", *body), body, body[1:], strict=False)
    set_alone = {word for previous, word, following in triples if previous != "," and following in ("=", ":")}
    values = variables(assertion)
    return {name: values[name] for name in set_alone.intersection(values) if uses[name] <= 1}


def _fails_on_purpose(assertion: Assertion, sides: list[Words]) -> bool:
    """Return whether this is like `assert False`, which marks a place that the test must not reach."""
    first, second = (tuple(map(value_of, side)) for side in (sides[0], sides[-1]))
    is_negated = any(_NEGATION.search(word) for word in assertion.words if not literals([word]))
    if assertion.words[0] == "fail":
        return True
    if len(sides) == 2 and not second[0].startswith('"'):
        return {first, second} == {("true",), ("false",)} and not is_negated
    return first in (("false",), ("0",), ("null",)) and not is_negated


def _is_about_sameness(test: Case, assertion: Assertion, written: list[Words]) -> bool:
    """Return whether comparing a value with itself is the point, as for a cache or a random id."""
    comparing = set(assertion.words).difference(*written)
    is_negated = assertion.words[0] != "fail" and any(map(_NEGATION.search, comparing))
    is_identity = len(written[0]) > 1 and any(map(_IDENTITY.search, comparing))
    return is_negated or is_identity or bool(_ABOUT_SAMENESS.search(test.name.lower()))


def _nothing_else_happens(test: Case, assertion: Assertion, call: Words) -> bool:
    """Return whether a test does nothing that could make two equal calls give different results."""
    body = _without_reports(test.body)
    known = {*call, *assertion.words, "async", "function", "new"}
    for index, word in enumerate(body[:-1]):
        calls = body[index + 1] == "(" and NAME.match(word) and not (REPORTS.match(word) or is_standard(word))
        sets_a_part = body[index + 1] == "=" and (word == "]" or body[index - 1] in (".", "->"))
        if sets_a_part or (calls and word not in known and body[index - 1] != "new"):
            return False
    return body.count(last_call(call).name) <= 2
