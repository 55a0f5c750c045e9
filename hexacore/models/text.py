"""Normalising text before it is compared or sent."""

from typing import Any
from unicodedata import normalize


def sendable(text: str) -> str:
    """Return valid Unicode, as clients insist: the undecodable bytes of a file or a name become `?`."""
    return text.encode(errors="replace").decode()


def caseless(text: str) -> str:
    """Return the text for comparing without case. Accents count, however they are encoded."""
    return normalize("NFC", text).casefold()


def lowered(value: Any) -> Any:
    """Strip and lower-case a string, before it is validated as a choice among words."""
    return value.strip().lower() if isinstance(value, str) else value
