"""Short stand-ins for contents that are only compared, so that memory does not follow their total."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from hexacore.parsers.syntax import is_binary
from hexacore.workspace.trees import blob_id

LARGEST_TEXT = 2_000_000
"""No parser reads a longer file."""
_SHORTEST_ABRIDGED = 256
_HEADER_BYTES = 4096
"""As far as the judge looks for the mark of a generated file."""


class Abridged(bytes):
    """A content's header and its hash. Two are equal if their originals are, and each is binary."""

    size: int
    """The original's length."""


def abridge(content: bytes, *, keep_header: bool = False) -> Abridged:
    header = content[:_HEADER_BYTES] if keep_header else b""
    short = Abridged(header + b"\n\0\0\xff" + blob_id(content).encode())
    short.size = len(content)
    return short


def is_bulky_binary(content: bytes) -> bool:
    """Return whether a content is binary, not UTF-16 text, and long enough to be worth abridging."""
    is_utf16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return len(content) >= _SHORTEST_ABRIDGED and not is_utf16 and is_binary(content)


def abridge_if_unreadable(content: bytes) -> bytes:
    """Return a stand-in for a binary or overlong content, and any other as it is."""
    if is_bulky_binary(content):
        return abridge(content)
    return abridge(content, keep_header=True) if len(content) > LARGEST_TEXT else content


def original_size(content: bytes) -> int:
    return content.size if isinstance(content, Abridged) else len(content)
