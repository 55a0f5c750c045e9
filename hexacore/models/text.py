"""Preparing text to be compared, or to be shown in a message."""

from collections.abc import Collection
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


def name_paths(paths: Collection[str]) -> str:
    """Return the first few paths for use in a sentence."""
    more = f" and {len(paths) - _MAX_NAMED_PATHS} more" if len(paths) > _MAX_NAMED_PATHS else ""
    return ", ".join(sorted(paths)[:_MAX_NAMED_PATHS]) + more
