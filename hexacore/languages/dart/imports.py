"""Reads the URIs of Dart's `import`, `export`, `part` and `part of`, in every branch of a condition."""

import re
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_dart
from tree_sitter import Node

from hexacore.languages.base.imports import Facts, Reference
from hexacore.parsers.syntax.trees import Grammar, line, text

_GRAMMAR = Grammar(tree_sitter_dart.language(), "(uri) @uri")
_KEYWORD = re.compile(rb"\b(?:import|export|part\s+of|part)\s*(?:r?['\"]|/[/*])")
_QUOTED = re.compile(r"'''(.*?)'''|\"\"\"(.*?)\"\"\"|'([^'\n]*)'|\"([^\"\n]*)\"")
_DIRECTIVE_END = re.compile(rb";|\n(?!\s*(?:if\b|r?['\"]))")


def extract(source: bytes, suffix: str) -> Facts:
    starts = [match.start() for match in _KEYWORD.finditer(source)]
    if not starts:
        return Facts()
    # Directives come before all code, so most of a file need not be parsed.
    root = _GRAMMAR.parse(source[: source.find(b";", starts[-1]) + 1 or None])
    references = _one_by_one(source, starts) if root.has_error else _references(root)
    return Facts(tuple(sorted(references, key=lambda reference: (reference.line, reference.name))))


def _references(root: Node, lines_before: int = 0) -> Iterator[Reference]:
    for uri in _GRAMMAR.captures(root).get("uri", []):
        if name := "".join("".join(groups) for groups in _QUOTED.findall(text(uri))):
            yield Reference(name, line(uri) + lines_before)


def _one_by_one(source: bytes, starts: list[int]) -> Iterator[Reference]:
    """Parse each directive alone: after a missing semicolon the grammar joins two of them into one."""
    root = _GRAMMAR.parse(source)
    in_code = [start for start in starts if _is_code(root, start)]
    for start, following in pairwise([*in_code, len(source)]):
        directive = _DIRECTIVE_END.split(source[start:following], maxsplit=1)[0]
        yield from _references(_GRAMMAR.parse(directive + b"\n;"), source.count(b"\n", 0, start))


def _is_code(root: Node, position: int) -> bool:
    node = root.descendant_for_byte_range(position, position + 1)
    if node is None or node.start_byte != position:
        return False
    return text(node) in ("import", "export", "part", "part of")
