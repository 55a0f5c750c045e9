"""Reads Go's imports, which all come before the first declaration."""

import re

import tree_sitter_go

from hexacore.languages.base.imports import Facts, Reference
from hexacore.parsers.syntax.trees import Grammar, line, parse_head, text

_GRAMMAR = Grammar(tree_sitter_go.language(), "(import_spec path: (_) @path)")
_DECLARATION = re.compile(rb"\n(?=(?:func|type|var|const)\b)")
_IMPORT = re.compile(rb"\bimport\s*(?:[(\"`/]|[\w.]+\s*[\"`])")


def extract(source: bytes, suffix: str) -> Facts:
    starts = [match.start() for match in _IMPORT.finditer(source)]
    if not starts:
        return Facts()
    declaration = _DECLARATION.search(source, starts[-1])
    root = parse_head(_GRAMMAR, source, declaration.end() if declaration else len(source))
    paths = _GRAMMAR.captures(root).get("path", [])
    return Facts(tuple(sorted(Reference(text(path)[1:-1], line(path)) for path in paths)))
