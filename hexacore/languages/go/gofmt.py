"""Names and columns as gofmt writes them, for Go's templates, which must work without Go installed."""

import math
import re
from collections.abc import Iterable, Sequence

_INITIALISMS = frozenset(
    {"api", "cpu", "css", "dns", "html", "http", "https", "id", "ip", "json", "sku", "sql", "ssh", "tcp"}
    | {"tls", "ttl", "udp", "ui", "uid", "uri", "url", "uuid", "xml"}
)
# gofmt stops aligning at a key longer than this, if it is also out of proportion to those above it.
_SHORT_KEY = 40
_KEY_RATIO = 2.5


def exported(words: Iterable[str]) -> str:
    """Join words into an exported name, such as `OrderID`."""
    return "".join(word.upper() if word in _INITIALISMS else word.capitalize() for word in words)


def prose(text: str) -> str:
    """Return a comment's text without what gofmt would rewrite: paired quotes and build constraints."""
    return re.sub(r"\+(?=build)", "+ ", re.sub(r"''+|``+", "'", text))


def columns(rows: Iterable[Sequence[str] | str], indent: str = "\t") -> str:
    """Align a struct's fields. A row that is a string is a comment, which starts a new alignment."""
    lines: list[str] = []
    block: list[Sequence[str]] = []
    for row in rows:
        if isinstance(row, str):
            lines += [*_aligned(block, indent), row]
            block = []
        else:
            block.append(row)
    return "\n".join([*lines, *_aligned(block, indent)])


def pairs(rows: Iterable[Sequence[str]], indent: str) -> str:
    """Align the keys and values of a composite literal."""
    blocks: list[list[Sequence[str]]] = [[]]
    for key, value in rows:
        if _stands_out(len(key), [len(above) - 1 for above, _ in blocks[-1]]):
            blocks.append([])
        blocks[-1].append((f"{key}:", f"{value},"))
    return "\n".join(line for block in blocks for line in _aligned(block, indent))


def _stands_out(size: int, above: list[int]) -> bool:
    if not above or max(size, above[-1]) <= _SHORT_KEY:
        return False
    ratio = size / math.exp(sum(map(math.log, above)) / len(above))
    return _KEY_RATIO * ratio <= 1 or ratio >= _KEY_RATIO


def _aligned(rows: list[Sequence[str]], indent: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + " ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
