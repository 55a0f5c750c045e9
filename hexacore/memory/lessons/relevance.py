"""Whether a lesson is about a failure.

The measure is a weighted overlap that needs no statistics of the collection, so it means the same for one
lesson as for thousands. What every runner prints carries no weight.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from hexacore.memory.lessons.identity import Entry
from hexacore.memory.words import terms
from hexacore.models.checks import Failure

Features = dict[str, float]
"""Terms, pairs of neighbours (`a b`) and the names of errors (`!keyerror`), each with its weight."""

MIN_FIT = 0.33
_BOILERPLATE = frozenset(
    terms(
        """test tests spec it should fail fails failed failing failure pass passed passes error errors err
        exception expect expected expects actual got want wanted received assert asserts assertion equal
        equals eq be to deep deeply strict strictly true false left right line lines file files code exit
        command output message diagnostic lint build check run runs running thread main note help rust
        backtrace traceback recent last call stack trace recovered goroutine use uses using get gets instead
        always never only after before not no but one two all any each new same other still because make
        go py js ts tsx jsx rs rb php cs dart ex exs src lib app internal com www raise raised raises throw
        throws thrown show shows say says like result results return returns returned value values prueba
        falla fallan esperado diff compared matcher self"""
    )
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
_SAYS_LITTLE = re.compile(r"(?i)assert|expectation|^(?:type|value|runtime|argument|standard|equal)e")
_FRAME = re.compile(
    r"(?m)^(?:\s*(?:at |from |File \"|#\d+ |goroutine \d|created by |\[signal |note: run with).*"
    r"|\s*\S+:\d+(?: \+0x\w+)?|[\w./*()-]+\.[\w*().]+\(.*0x.*\))$"
)
_PLACE = re.compile(r"(?<!\S)\S{1,300}\.\w{1,4}:\d+(?::\d+)?:?|\b0x[0-9a-f]+\b")
_MESSAGE_CHARS, _SPEAKS_FOR_ITSELF = 500, 3
_PAIR, _NAME_OF_ERROR, _NAME_OF_TEST = 0.8, 2.5, 0.7
_SMALLEST, _PLENTY = 3.0, 10.0


def failure_features(failure: Failure) -> Features:
    message = _PLACE.sub(" ", _FRAME.sub("", failure.error_message)).strip()
    if len(message) > 2 * _MESSAGE_CHARS:
        message = f"{message[:_MESSAGE_CHARS]}\n{message[-_MESSAGE_CHARS:]}"
    name = features(short_name(failure))
    named = {one: size if one[0] == "!" else size * _NAME_OF_TEST for one, size in name.items()}
    return named | features(message)


def short_name(failure: Failure) -> str:
    return failure.test_name.rpartition("::")[2]


def symptom(failure: Failure) -> str:
    """The failure in a line, for a lesson to recognise it by."""
    message = " ".join(_PLACE.sub(" ", _FRAME.sub("", failure.error_message)).split())
    return f"{short_name(failure)}: {message}"[:300]


def features(text: str) -> Features:
    found: Features = {}
    for line in text.splitlines():
        sequence = [one for one in terms(line) if len(one) > 1 and not _is_any_number(one)]
        found |= {one: _weight(one) for one in sequence if one not in _BOILERPLATE}
        found |= {f"{a} {b}": _PAIR for a, b in pairwise(sequence) if _is_phrase(a, b)}
    names = (one for one in _ERROR_NAME.findall(text) if not _SAYS_LITTLE.search(one))
    return found | {f"!{one.lower()}": _NAME_OF_ERROR for one in names}


@lru_cache(maxsize=20_000)
def _cues(described: str, seen: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    quoted = [one for one in re.findall(r"[`\"“]([^`\"”\n]{12,300})[`\"”]", described) if one.count(" ") > 1]
    return tuple({tuple(features(one)): None for one in (described, *quoted[:5], *map(_gist, seen[:5]))})


def _gist(seen: str) -> str:
    """Without the test's name if the message says enough, since one test can fail in many ways."""
    message = seen.partition(": ")[2]
    return message if size_of(features(message)) >= _SPEAKS_FOR_ITSELF else seen


def cues(entry: Entry) -> tuple[tuple[str, ...], ...]:
    """Each describes the trouble by itself: the lesson's words, a message that it quotes, a failure seen."""
    return _cues(
        "\n".join([entry.text.title, *entry.card.tags, entry.text.problem[:4000]]), tuple(entry.seen)
    )


def size_of(cue: Iterable[str]) -> float:
    return sum(_weight(one) for one in cue if " " not in one and one[0] != "!")


def size_asked(query: Features) -> float:
    return sum(size for one, size in query.items() if " " not in one and one[0] != "!")


def fit(query: Features, cue: list[str], sizes: tuple[float, float], rarity: Features) -> float:
    """About 1 for the same words, and 0 below `MIN_FIT`. `rarity` damps what very many lessons mention.

    `sizes` are the query's and the cue's.
    """
    shared, (asked, size) = query.keys() & cue, sizes
    words = [one for one in shared if " " not in one]
    # One word in common is chance, unless it is in a phrase, or is all that the failure says.
    if not words or (len(words) < 2 and not (_weight(words[0]) == 1 and (asked <= 1 or len(shared) > 1))):
        return 0
    if _NEUTRAL.issuperset(words) and sum(map(query.__getitem__, words)) < asked - 1e-9:
        return 0
    overlap = math.fsum(query[one] * rarity.get(one, 1) for one in shared)
    score = overlap / math.sqrt(_effective(size) * _effective(asked))
    return score if score >= MIN_FIT else 0


def _is_any_number(term: str) -> bool:
    """A status such as 404 says something, and so do the digits of 0.30000000000000004."""
    return term.isdigit() and len(term) != 3 and len(term) < 14


def _is_phrase(first: str, second: str) -> bool:
    """`nil map` and `no table` are; `test order` is only a word."""
    if first in _BOILERPLATE:
        return first in ("no", "not") and second not in _BOILERPLATE
    return second not in _BOILERPLATE or second in ("no", "not")


def _weight(term: str) -> float:
    return 0.5 if term in _COMMON or term.isdigit() else 1


def _effective(size: float) -> float:
    """A long text is not expected to match in full, and a very short one proves little."""
    return max(_SMALLEST, size) if size <= _PLENTY else _PLENTY + math.sqrt(size - _PLENTY)
