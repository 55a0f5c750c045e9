"""Measuring how relevant a lesson is to a failure, by the features (words and phrases) that they share.

The measure is a weighted overlap that needs no statistics of the collection, so it means the same for one
lesson as for thousands. What every runner prints carries no weight.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from hexacore.languages import all_languages
from hexacore.memory.lessons.identity import StoredLesson
from hexacore.memory.words import suffix_terms, terms
from hexacore.models.checks import Failure

Features = dict[str, float]
"""Terms, pairs of neighbours (`a b`) and the names of errors (`!keyerror`), each with its weight."""
Cue = tuple[str, ...]
"""The features of one description of the trouble that a lesson is about."""

MIN_RELEVANCE = 0.33
_BOILERPLATE = suffix_terms().union(
    *(terms(" ".join(language.crash_words)) for language in all_languages().values()),
    terms(
        """test tests spec it should fail fails failed failing failure pass passed passes error errors err
        exception expect expected expects actual got want wanted received assert asserts assertion equal
        equals eq be to deep deeply strict strictly true false left right line lines file files code exit
        command output message diagnostic lint build check run runs running thread main note help
        backtrace traceback recent last call stack trace use uses using get gets instead
        always never only after before not no but one two all any each new same other still because make
        src lib app internal com www raise raised raises throw
        throws thrown show shows say says like result results return returns returned value values prueba
        falla fallan esperado diff compared matcher self"""
    ),
)
_COMMON = frozenset(
    terms(
        """type object string str int number name function method class module nil null none undefined
        cannot found missing invalid panic panicked runtime property argument attribute list data field
        create add set read"""
    )
)
# What a program has and does. Many troubles involve a map and a write, so these alone name none.
_NEUTRAL = frozenset(
    terms(
        """map dict dictionary hash slice array list set key string str int number object struct type function
        method class module field data property attribute argument variable channel pointer write read add
        create insert store iterate iteration access panic panicked fatal runtime crash"""
    )
)
_ERROR_NAME = re.compile(r"\b(?:[A-Z][A-Za-z]{1,40}(?:Error|Exception|Warning)|[A-Z]{1,4}\d{3,5})\b")
_GENERIC_ERROR = re.compile(r"(?i)assert|expectation|^(?:type|value|runtime|argument|standard|equal)e")
_FRAME = re.compile(
    r"(?m)^(?:\s*(?:at |from |File \"|#\d+ |goroutine \d|created by |\[signal |note: run with).*"
    r"|\s*\S+:\d+(?: \+0x\w+)?|[\w./*()-]+\.[\w*().]+\(.*0x.*\))$"
)
_LOCATION = re.compile(r"(?<!\S)\S{1,300}\.\w{1,4}:\d+(?::\d+)?:?|\b0x[0-9a-f]+\b")
_MESSAGE_CHARS, _SPEAKS_FOR_ITSELF = 500, 3
_PAIR, _NAME_OF_ERROR, _NAME_OF_TEST = 0.8, 2.5, 0.7
_SMALLEST, _PLENTY = 3.0, 10.0


def failure_features(failure: Failure) -> Features:
    message = _LOCATION.sub(" ", _FRAME.sub("", failure.error_message)).strip()
    if len(message) > 2 * _MESSAGE_CHARS:
        message = f"{message[:_MESSAGE_CHARS]}\n{message[-_MESSAGE_CHARS:]}"
    name = features(_short_name(failure))
    named = {
        feature: size if _is_error_name(feature) else size * _NAME_OF_TEST for feature, size in name.items()
    }
    return named | features(message)


def _short_name(failure: Failure) -> str:
    return failure.test_name.rpartition("::")[2]


def symptom(failure: Failure) -> str:
    """Return the failure in one line, for a lesson to recognise it by."""
    message = " ".join(_LOCATION.sub(" ", _FRAME.sub("", failure.error_message)).split())
    return f"{_short_name(failure)}: {message}"[:300]


def features(text: str) -> Features:
    found: Features = {}
    for line in text.splitlines():
        found |= _line_features(line)
    names = (name for name in _ERROR_NAME.findall(text) if not _GENERIC_ERROR.search(name))
    return found | {f"!{name.lower()}": _NAME_OF_ERROR for name in names}


def _line_features(line: str) -> Features:
    sequence = [term for term in terms(line) if len(term) > 1 and not _is_any_number(term)]
    singles = {term: _weight(term) for term in sequence if term not in _BOILERPLATE}
    return singles | {
        f"{first} {second}": _PAIR for first, second in pairwise(sequence) if _is_phrase(first, second)
    }


def is_pair(feature: str) -> bool:
    return " " in feature


def _is_error_name(feature: str) -> bool:
    return feature[0] == "!"


@lru_cache(maxsize=20_000)
def _cues(described: str, seen: tuple[str, ...]) -> tuple[Cue, ...]:
    quotes = [
        quote for quote in re.findall(r"[`\"“]([^`\"”\n]{12,300})[`\"”]", described) if quote.count(" ") > 1
    ]
    texts = (described, *quotes[:5], *map(_without_test_name, seen[:5]))
    return tuple(dict.fromkeys(tuple(features(text)) for text in texts))


def _without_test_name(seen: str) -> str:
    """Drop the test's name from a symptom whose message says enough: one test can fail in many ways."""
    message = seen.partition(": ")[2]
    return message if _size(features(message)) >= _SPEAKS_FOR_ITSELF else seen


def cues(lesson: StoredLesson) -> tuple[Cue, ...]:
    """Return the cues of the lesson's own words, of each message that it quotes, and of each failure seen."""
    return _cues("\n".join([lesson.text.title, *lesson.tags, lesson.text.problem[:4000]]), tuple(lesson.seen))


def _size(cue: Iterable[str]) -> float:
    return sum(_weight(feature) for feature in cue if not is_pair(feature) and not _is_error_name(feature))


def relevance(query: Features, cue: Cue, rarity: Features) -> float:
    """Return about 1 if the query and the cue have the same words, and 0 below `MIN_RELEVANCE`.

    `rarity` damps the features that very many lessons have.
    """
    shared = query.keys() & cue
    asked = sum(
        size for feature, size in query.items() if not is_pair(feature) and not _is_error_name(feature)
    )
    if _is_chance(query, shared, asked):
        return 0
    overlap = math.fsum(query[feature] * rarity.get(feature, 1) for feature in shared)
    score = overlap / math.sqrt(_effective_size(_size(cue)) * _effective_size(asked))
    return score if score >= MIN_RELEVANCE else 0


def _is_chance(query: Features, shared: set[str], query_size: float) -> bool:
    """Return whether the shared features are too few or too general to mean anything."""
    words = [feature for feature in shared if not is_pair(feature)]
    # One word in common is chance, unless it is in a phrase, or is all that the failure says.
    is_telling = len(words) == 1 and _weight(words[0]) == 1 and (query_size <= 1 or len(shared) > 1)
    if len(words) < 2 and not is_telling:
        return True
    return _NEUTRAL.issuperset(words) and sum(map(query.__getitem__, words)) < query_size - 1e-9


def _is_any_number(term: str) -> bool:
    """Return whether a term is a number that says nothing, unlike 404 or 0.30000000000000004's digits."""
    return term.isdigit() and len(term) != 3 and len(term) < 14


def _is_phrase(first: str, second: str) -> bool:
    """Return whether two neighbours form a phrase: `nil map` and `no table` do, `test order` does not."""
    if first in _BOILERPLATE:
        return first in ("no", "not") and second not in _BOILERPLATE
    return second not in _BOILERPLATE or second in ("no", "not")


def _weight(term: str) -> float:
    return 0.5 if term in _COMMON or term.isdigit() else 1


def _effective_size(size: float) -> float:
    """Damp a size: a long text is not expected to match in full, and a very short one proves little."""
    return max(_SMALLEST, size) if size <= _PLENTY else _PLENTY + math.sqrt(size - _PLENTY)
