"""Preparing text to be compared, or to be shown in a message."""

from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import normalize

_MAX_NAMED_PATHS = 20


def sendable(text: str) -> str:
    """Return valid Unicode, as clients insist: the undecodable bytes of a file or a name become `?`."""
    return text.encode(errors="replace").decode()


def caseless(text: str) -> str:
    """Return the text for comparing without case. Accents count, however they are encoded."""
    return normalize("NFC", text).casefold()


def lowered(value: Any) -> Any:
    """Strip and lower-case a string, before it is validated as a choice among words."""
    return value.strip().lower() if isinstance(value, str) else value


def name_first(names: Sequence[str], most: int) -> str:
    """Return the first names and a count of the rest, such as "a, b and 3 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def name_paths(paths: Collection[str]) -> str:
    """Return the first few paths for use in a sentence."""
    return name_first(sorted(paths), _MAX_NAMED_PATHS)
