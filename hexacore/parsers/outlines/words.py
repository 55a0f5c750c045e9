"""Questions about code that has been cut into words."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hexacore.parsers.outlines.outline import Words

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")
MEMBER = frozenset({".", "?.", "&.", "->", "?->", "::"})
NAME = re.compile(r"[$@]?[^\W\d]\w*[?!]?$")
_LITERAL = re.compile(r"""b?"|\.?\d|:\w|(?:true|false|nil|null|none|undefined)$""", re.IGNORECASE)
_WORDLIKE = re.compile(r"""[\w"$@:]""")
_OPERATORS = frozenset({"==", "!=", "===", "!==", "=", ":=", "=>", "<=", ">=", "&&", "||", "+", "=~"})


def literals(words: Sequence[str]) -> list[str]:
    return [
        "-" + word if index and words[index - 1] == "-" else word
        for index, word in enumerate(words)
        if _LITERAL.match(word)
    ]


def is_data(words: Sequence[str]) -> bool:
    """Nothing in it is called."""
    return not any(
        (word == "(" and (NAME.match(earlier) or earlier in ")>!"))
        or (earlier in MEMBER and word[:1].islower())
        or earlier in ("await", "lambda")
        for earlier, word in pairwise(words)
    )


def pieces(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each item in the first pair of brackets starts and ends."""
    depth = start = 0
    for index, word in enumerate(words):
        if word in OPENERS:
            depth += 1
            start = index + 1 if depth == 1 else start
        elif word in CLOSERS or (word == "," and depth == 1):
            if depth == 1 and index > start:
                yield start, index
            if word == ",":
                start = index + 1
            elif (depth := depth - 1) <= 0:
                return


def items(words: Words) -> list[Words]:
    return [words[start:end] for start, end in pieces(words)]


def spelled(words: Sequence[str], limit: int = 1_000_000) -> str:
    """The words as one line of code."""
    text = earlier = ""
    for word in words:
        joined = _WORDLIKE.match(earlier[-1:]) and _WORDLIKE.match(word) and word not in (":", "::")
        spaced = (
            (joined and earlier != "::")
            or earlier in (",", ";")
            or not _OPERATORS.isdisjoint((earlier, word))
        )
        spaced = spaced or earlier in ("if", "in", "not") or (earlier == ")" and word[:1].isalpha())
        text += " " + word if text and spaced else word
        earlier = word
        if len(text) > limit:
            return " ".join(text[:limit].split()) + "…"
    return " ".join(text.split())
