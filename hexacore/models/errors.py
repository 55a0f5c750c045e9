"""The errors that users see, and the one-line message for any exception."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches

_REMEDIES: dict[int | None, str] = {
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EFBIG: "raise the limit on a file's size",
    errno.EACCES: "check the permissions of the file and its folder,",
    errno.EROFS: "mount it writable",
}


class HexaCoreError(Exception):
    """Bad input or a broken environment. The message is one sentence: the cause and the way out."""


class CancelledError(HexaCoreError):
    def __init__(self) -> None:
        super().__init__("The run was cancelled.")


class NotAProjectError(HexaCoreError):
    """The workspace would be a home or root folder."""


class DeadlineError(HexaCoreError):
    """A step ran past its time-out."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a `kind`, and what was probably meant."""
    choices = list(known)
    by_folded = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(name.lower().replace("_", ""), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {by_folded[nearest[0]]!r}?"
    return f"unknown {kind} {name!r}; use one of: {', '.join(choices) or '(none)'}."


def newer_format_error(name: object) -> HexaCoreError:
    """Return the error for a stored file whose format this release does not know yet."""
    return HexaCoreError(f"{name} was written by a newer HexaCore; upgrade this one.")


def unknown_error(kind: str, name: str, known: Iterable[str]) -> HexaCoreError:
    return HexaCoreError("U" + unknown(kind, name, known)[1:])


def explain(error: BaseException) -> str:
    """Return one line for any exception, since users never get a traceback."""
    if isinstance(error, HexaCoreError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror}{place}; {_REMEDIES.get(error.errno, 'fix that')} and try again."
    detail = " ".join(str(error).split())[:300]
    return f"Unexpected {type(error).__name__}: {detail}; set HEXACORE_DEBUG=1 for the traceback."


def print_traceback_if_debugging(error: BaseException) -> None:
    if os.environ.get("HEXACORE_DEBUG"):
        import traceback

        traceback.print_exception(error)
