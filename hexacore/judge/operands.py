"""Takes an assertion apart: the values that it looks at, and the calls that produce them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hexacore.parsers.outlines.outline import CLOSERS, MEMBER, NAME, OPENERS, Assertion, Words, items

# The names of the runners' own assertions are made of these words. Any other name is the project's.
_STANDARD_WORDS = re.compile(
    r"assert|expect|refute|should|must|wont|that|to|be|is|are|not|an?|of|eql?|ne|equals?|same|deep|strict|ok"
    r"|true|false|truthy|falsy|null|nil|none|some|defined|undefined|instance|kind|type|int|string|greater|than|or"
)
_STARTS_MATCHER = re.compile(r"(?i)assert|expect$|refute|should$|(?:must|wont)_")
_INNER_MATCHER = re.compile(r"(?:eql?|equals|EqualTo|be|be_an?|same)$")
_PREDICATE = re.compile(r"(?:DeepEqual|approx|callable|isinstance|is_nil)$")
_COMPARISONS = frozenset({"==", "===", "!=", "!==", "is", "<=", ">=", "<", ">"})
_PREFIXES = frozenset({"await", "return", "fail", "if", "!", "not", "assert", "typeof", "&"})
_NO_VALUE = re.compile(r"(?:t|self|\$?this|Is|(?:is|be_)(?:[tT]ru(?:e|thy)|[fF]alse|Null|nil))$")


class Call(NamedTuple):
    """The last step of an expression, such as `cart.total(2)` or `loan.fine`."""

    receiver: Words
    """The names that lead to it, without their arguments."""
    name: str
    has_arguments: bool
    """It ends in parentheses. Without them it may be a field."""


def operands(assertion: Assertion) -> list[Words]:
    """Return the values that an assertion compares, without the words that do the comparing."""
    return list(_operands(_condition(assertion.words)[1], _STARTS_MATCHER))


def is_standard(name: str) -> bool:
    """Return whether a name is like `assertEqual` or `toBe`, and not like `assert_total`."""
    parts = re.findall(r"[A-Z]?[a-z]+|\d+", name)
    return all(_STANDARD_WORDS.fullmatch(part.lower()) for part in parts)


def variables(assertion: Assertion) -> dict[str, Words]:
    """Return the value of each variable that an assertion uses."""
    return {value.name: value.words for value in assertion.inputs} | _condition(assertion.words)[0]


def filled(words: Words, values: Mapping[str, Words]) -> Words:
    """Return code with these variables replaced by their values, two steps deep."""
    for _ in range(2):
        pairs = zip(("", *words), words, strict=False)
        words = tuple(
            part
            for previous, word in pairs
            for part in ((word,) if previous in MEMBER else values.get(word, (word,)))
        )
    return words


def last_call(expression: Words) -> Call:
    names = [expression[at] for at in top_level(expression) if NAME.match(expression[at])]
    names = [name for name in names if name not in ("await", "unwrap")]
    return Call(tuple(names[:-1]), names[-1] if names else "", expression[-1:] == (")",))


def top_level(words: Words) -> Iterator[int]:
    """Yield the index of each word that is inside no brackets, the outermost brackets included."""
    depth = 0
    for index, word in enumerate(words):
        depth -= word in CLOSERS
        if depth <= 0:
            yield index
        depth += word in OPENERS


def _condition(words: Words) -> tuple[dict[str, Words], Words]:
    """Split off the variable that a condition starts by setting, as in `if got := f(); got != 1`."""
    if words[:2] == ("fail", "if") and words[3:4] == ("=",):
        uses = [at for at in top_level(words) if at > 4 and words[at] == words[2]]
        if uses:
            return {words[2]: words[4 : uses[0]]}, words[uses[0] :]
    return {}, words


def _operands(words: Words, matchers: re.Pattern[str]) -> Iterator[Words]:
    """Yield the values in code. Only these matchers are taken apart: other calls are the test's subject."""
    unwrapped = _unwrapped(words)
    if unwrapped != words and words[0] in ("assert", "fail"):
        matchers = _PREDICATE
    words = unwrapped
    outer = list(top_level(words))
    signs = [at for at in outer if words[at] in _COMPARISONS and not _is_type_argument(words, at)]
    start = next((at for at in outer if matchers.match(words[at]) or _PREDICATE.match(words[at])), None)
    if signs:
        yield from _operands(words[: signs[0]], matchers)
        yield from _operands(words[signs[0] + 1 :], _PREDICATE)
    elif start is not None and all(_compares(words[at]) for at in outer if at >= start):
        receiver = () if _PREDICATE.match(words[start]) else words[: max(start - 1, 0)]
        calls = (words[at:] for at in outer if at > start and words[at] == "(")
        subject, *others = [receiver, *(item for call in calls for item in items(call))]
        yield from _operands(subject, _PREDICATE)
        for index, other in enumerate(others):
            is_subject = index == 0 and matchers is _STARTS_MATCHER
            yield from _operands(other, _PREDICATE if is_subject else _INNER_MATCHER)
    elif words and not (len(words) == 1 and _NO_VALUE.match(words[0])):
        yield words


def _compares(word: str) -> bool:
    return bool(is_standard(word) or _INNER_MATCHER.match(word) or _PREDICATE.match(word))


def _is_type_argument(words: Words, sign: int) -> bool:
    return words[sign] in "<>" and "<" in words and ">" in words


def _unwrapped(words: Words) -> Words:
    """Return code without the words that only introduce it, and without parentheses around it all."""
    while words:
        if words[0] in _PREFIXES and words[1:2] not in ((".",), ("(",), ("!",)):
            words = words[1:]
        elif words[0] == "(" and len(list(top_level(words))) == 2 and len(items(words)) == 1:
            words = words[1:-1]
        elif words[:2] in (("fail", "if"), ("if", "!"), ("if", "("), ("!", "(")):
            words = words[1:]
        else:
            break
    return words
