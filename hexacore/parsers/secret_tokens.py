"""Finds the tokens of several hundred services with Kingfisher's rule set, offline.

The rules take half a second to load, and several seconds to compile the first time. So they are loaded only
for text with a random-looking word, and see only that word: they are never left to guess at prose.
"""

import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# A colour code or an escaped line break is no part of the word that follows it.
_LONG_WORD = re.compile(r"(?a)\x1b\[[\d;]{0,20}m|\\[nrt]|(?P<word>[\w.+/=:~-]{20,4000}+)")
_PART = re.compile(r"[^/=:]+")
_SHORT_ENDING = re.compile(r"(?:[.-]\w{0,9}){1,5}$")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{10,}+")
# A hash by itself, or a short one in a UUID or in a name such as `shop-1a2b3c4d5e6f7a8b`.
_HASH = re.compile(r"(?i)^[0-9a-f]++\.*$|(?<![a-z0-9])[0-9a-f]{10,31}+(?![a-z0-9])")
_ODD_PAIR = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]))")
_TOKEN_RANDOMNESS = 4

_loading = threading.Lock()


def find_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each token in a text."""
    for word in _LONG_WORD.finditer(text):
        for token in _tokens_in(word["word"]) if word["word"] else ():
            for found in re.finditer(re.escape(token), word[0]):
                yield word.start() + found.start(), word.start() + found.end()


def randomness(text: str) -> int:
    """Count the digits beside letters and the capitals that start no word. Names have few, and keys many."""
    return len(_ODD_PAIR.findall(text))


@lru_cache(maxsize=1_000)
def _tokens_in(word: str) -> frozenset[str]:
    random_parts = list(filter(_looks_random, _PART.findall(word)))
    if not random_parts:
        return frozenset()
    # Most rules want a blank after the token, which it lacks in a path or in a test's list of parameters.
    trimmed = [_SHORT_ENDING.sub("", part) for part in random_parts]
    lines = "\n".join([word.rstrip(".:"), *random_parts, *trimmed])
    with _loading:
        scanner = _scanner()
    return frozenset(found.secret for found in scanner.scan(lines) if found.visible and found.secret)


def _looks_random(part: str) -> bool:
    runs = _LONG_RUN.findall(_HASH.sub("", part))
    return randomness(" ".join(runs)) >= _TOKEN_RANDOMNESS


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
