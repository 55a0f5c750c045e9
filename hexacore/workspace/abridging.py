"""Short stand-ins for contents that are only compared, so that memory does not follow their total."""

from hexacore.workspace.trees import blob_id

LARGEST_TEXT = 2_000_000
"""No parser reads a longer file."""
_KEPT_BYTES = 4096


class Abridged(bytes):
    """A content's first bytes and its hash. Two are equal if their originals are, and each is binary."""

    size: int
    """The original's length."""


def abridge(content: bytes) -> Abridged:
    short = Abridged(content[:_KEPT_BYTES] + b"\n\0\0\xff" + blob_id(content).encode())
    short.size = len(content)
    return short


def is_bulky_binary(content: bytes) -> bool:
    return len(content) > 2 * _KEPT_BYTES and b"\0\0" in content


def abridge_if_unreadable(content: bytes) -> bytes:
    """Return a stand-in for a binary or overlong content, and any other as it is."""
    return abridge(content) if len(content) > LARGEST_TEXT or is_bulky_binary(content) else content


def original_size(content: bytes) -> int:
    return content.size if isinstance(content, Abridged) else len(content)
