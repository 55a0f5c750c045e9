"""Quotes the old and the new form of some code in a message, so that the reader sees where they differ."""

from hexacore.languages.base.codebase import shared_start
from hexacore.parsers.outlines.outline import Words, spelled
from hexacore.parsers.secrets import mask_secrets

_LONGEST_QUOTE, _LEAD_IN = 100, 40
_LONGEST_COMPARED = 100_000


def quoted_pair(old: Words, new: Words) -> tuple[str, str]:
    """Return both as short quotations without secrets. Long ones start just before the first difference."""
    # Masked before they are cut, since half a key is not recognised.
    was, now = (mask_secrets(spelled(words, _LONGEST_COMPARED)) for words in (old, new))
    shared = shared_start(was, now)
    is_in_sight = max(len(was), len(now)) <= _LONGEST_QUOTE or shared <= _LONGEST_QUOTE - _LEAD_IN
    start = 0 if is_in_sight else shared - _LEAD_IN
    return _excerpt(was, start), _excerpt(now, start)


def _excerpt(text: str, start: int) -> str:
    end = start + _LONGEST_QUOTE
    return f"`{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}`"
