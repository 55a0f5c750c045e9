"""Template variables for Go: the module's path, its language version, and gofmt's layout rules."""

import math
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.go.project import language_version, module_path
from hexacore.models.errors import HexaCoreError

_NEW_HOST_VERSION = (1, 22)
_INITIALISMS = frozenset(
    {"api", "cpu", "css", "dns", "html", "http", "https", "id", "ip", "json", "sku", "sql", "ssh", "tcp"}
    | {"tls", "ttl", "udp", "ui", "uid", "uri", "url", "uuid", "xml"}
)
# gofmt stops aligning at a key longer than this, if it is also out of proportion to those above it.
_SHORT_KEY = 40
_KEY_RATIO = 2.5


def host_facts(host: Host) -> dict[str, Any]:
    module = module_path(host)
    if not module and not host.is_new:
        raise HexaCoreError("go.mod names no module; add a line such as `module example.com/shop`.")
    version = _NEW_HOST_VERSION if host.is_new else language_version(host)
    has_old_mux = host.search("go.mod", r"^[^/\n]*\bhttpmuxgo121=1")
    return {
        "module_path": module,
        "any": "any" if version >= (1, 18) else "interface{}",
        "method_patterns": version >= (1, 22) and not has_old_mux,
        # Templates lay out their code with these, as they must work without Go installed.
        "gofmt": SimpleNamespace(exported=exported, prose=prose, columns=columns, pairs=pairs),
    }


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
