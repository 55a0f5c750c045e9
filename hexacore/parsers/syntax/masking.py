"""Code without its comments and strings, for the parts of a file that a grammar leaves unparsed."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blank(text: bytes) -> bytes:
    """Spaces of the same length, on the same lines."""
    return text.translate(_BLANKS)


def line_starts(source: bytes) -> list[int]:
    return [0, *(match.end() for match in re.finditer(b"\n", source))]


def without(source: bytes, nodes: Iterable["Node"]) -> bytes:
    code = bytearray(source)
    for node in nodes:
        start, end = node.byte_range
        code[start:end] = blank(source[start:end])
    return bytes(code)
