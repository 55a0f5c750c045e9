"""Keeping Markdown under a number of tokens, whichever model reads it."""

import re
from dataclasses import dataclass
from itertools import islice

from hexacore.parsers.markdown import one_line

# Tokenizers do at least this well on words. Digits, signs and other scripts may cost a token each, or more.
_PIECE = re.compile(r"[A-Za-z][a-z]{0,3}|[^ ]")
_CHARS_PER_TOKEN = 3
_MORE_TOKENS = 12


def tokens(text: str) -> int:
    """An estimate that errs on the high side."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return max(len(_PIECE.findall(text)) + extra_bytes, len(text) // _CHARS_PER_TOKEN + 1)


def clip(text: str, limit: int) -> str:
    """On one line, so that what a user wrote can't pass for a part of the briefing."""
    text = one_line(text)
    if tokens(text) <= limit:
        return text
    text = text[: limit * _CHARS_PER_TOKEN]
    while tokens(text) > limit:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}…"


@dataclass
class Part:
    heading: str
    lines: list[str]
    total: int = 0
    """How many there are, if more than `lines`."""
    share: int = 1
    """Its claim on the room, when that is short."""


def fit(title: str, parts: list[Part], limit: int) -> str:
    """The part that takes the most for its share gives up its last line, until the whole fits."""
    parts = [part for part in parts if part.lines]
    costs = [[tokens(f"- {line}\n") for line in part.lines] for part in parts]
    fixed = tokens(f"# {title}\n") + sum(tokens(f"\n## {part.heading}\n") + _MORE_TOKENS for part in parts)
    while fixed + sum(map(sum, costs)) > limit:
        _, largest = max(
            zip(parts, costs, strict=True), key=lambda one: (len(one[1]) > 1, sum(one[1]) / one[0].share)
        )
        largest.pop()
    lines = [f"# {title}"]
    for part, kept in zip(parts, map(len, costs), strict=True):
        lines += ["", f"## {part.heading}", *(f"- {line}" for line in islice(part.lines, kept))]
        if left_out := max(part.total, len(part.lines)) - kept:
            lines.append(f"- and {left_out} more")
    return "\n".join(lines) + "\n"
