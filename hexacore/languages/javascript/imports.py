"""Reads the imports of JavaScript and TypeScript.

A search finds the keywords that may start one, and the tree says which of them are code. Unlike a query, that
still works inside the errors that valid modern syntax often leaves in the tree.
"""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from hexacore.languages.base.imports import Facts, Reference
from hexacore.parsers.syntax.trees import Grammar, line, parse_head

_COMMENT = rb"//[^\n]*|/\*[\s\S]*?\*/"
_GAP = rb"(?>(?:\s++|%b)*)" % _COMMENT
_STRING = rb"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|`(?P<template>[^`]*)`)"""
_ARGUMENT = rb"%b%b%b(?P<plus>\+?)" % (_GAP, _STRING, _GAP)
_KEYWORDS = [
    re.compile(rb"from(?<![\w$]from)(?=%b(?P<call>)%b(?P<plus>))" % (_GAP, _STRING)),
    re.compile(rb"import(?<![\w$]import)(?=%b(?P<call>\(?)%b)" % (_GAP, _ARGUMENT)),
    re.compile(rb"require(?<![\w$]require)(?=%b(?P<call>\()%b)" % (_GAP, _ARGUMENT)),
]
# Documentation is full of sample imports, and parsing as far as the last of them would be most of the work.
_COMMENT_LINE = re.compile(rb"[ \t]*(//|\*)")
_TOP_LEVEL = re.compile(rb"\n(?=[A-Za-z_@/])")
_TYPE_CLAUSE = re.compile(
    rb"(?:import|export)\s*(?:\stype(?:of)?(?:\s*[{*]|\s+[\w$\x80-\xff])"
    rb"|\{(?:\s*type\s+(?!as\s+[\w$]+\s*[,}])[^,}\s][^,}]*,?)+\s*\})"
)
_CLAUSE = re.compile(rb"import|(?:import|export)[\s\w$,*]*(?:\{[^{}]*\}\s*)?from")
_TYPE_NODES = frozenset(
    {"type_annotation", "type_alias_declaration", "type_query", "type_arguments", "interface_declaration"}
)
_LEADING_COMMENTS = re.compile(_GAP)
_DIRECTIVE = re.compile(rb"""^///\s*<reference\s+path\s*=\s*["']([^"'\n]+)""", re.MULTILINE)
_SCRIPT = re.compile(
    rb"""\A\s*---(?P<front>\n[\s\S]*?\n)---|<!--[\s\S]*?-->"""
    rb"""|<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(?P<script>[\s\S]*?)</script"""
)


@cache
def grammar_for(suffix: str) -> Grammar:
    if suffix in (".js", ".jsx", ".mjs", ".cjs"):
        import tree_sitter_javascript

        return Grammar(tree_sitter_javascript.language())
    import tree_sitter_typescript as typescript

    return Grammar(typescript.language_tsx() if suffix == ".tsx" else typescript.language_typescript())


def extract(source: bytes, suffix: str) -> Facts:
    if suffix in (".vue", ".svelte", ".astro"):
        source = scripts_of(source)
    matches = sorted(
        (match for keyword in _KEYWORDS for match in keyword.finditer(source) if _may_be_code(source, match)),
        key=lambda match: match.start(),
    )
    references = list(_directives(source))
    if matches:
        root = parse_head(grammar_for(suffix), source, _end_of_imports(source, matches[-1].end("plus")))
        references += filter(None, (_reference(source, root, match) for match in matches))
    return Facts(tuple(references))


def scripts_of(source: bytes) -> bytes:
    """Return the scripts of a Vue, Svelte or Astro component, each on the lines where it stood."""
    code = b""
    for block in _SCRIPT.finditer(source):
        if group := block.lastgroup:
            code += b";" + b"\n" * (source.count(b"\n", 0, block.start(group)) - code.count(b"\n"))
            code += block[group]
    return code


def _may_be_code(source: bytes, match: re.Match[bytes]) -> bool:
    start = source.rfind(b"\n", max(match.start() - 400, 0), match.start()) + 1
    lead = _COMMENT_LINE.match(source, start) if start else None
    return not (lead and (lead[1] == b"//" or _may_be_in_comment(source, match.start())))


def _may_be_in_comment(source: bytes, offset: int) -> bool:
    return source.rfind(b"/*", 0, offset) > source.rfind(b"*/", 0, offset)


def _end_of_imports(source: bytes, last: int) -> int:
    """Return where the first top-level statement after the `last` import starts, or the end of the file."""
    gap = _TOP_LEVEL.search(source, max(last - 1, 0))
    # Half a comment can pass for a regular expression.
    if gap is None or _may_be_in_comment(source, gap.end()):
        return len(source)
    return gap.end()


def _directives(source: bytes) -> Iterator[Reference]:
    """Yield the paths of the `/// <reference path="…">` comments at the top."""
    header = _LEADING_COMMENTS.match(source) if b"///" in source else None
    for match in _DIRECTIVE.finditer(header[0] if header else b""):
        name = match[1].decode()
        number = source.count(b"\n", 0, match.start()) + 1
        yield Reference(name if name.startswith((".", "/")) else f"./{name}", number, type_only=True)


def _reference(source: bytes, root: Node, match: re.Match[bytes]) -> Reference | None:
    """Return the import that one of `_KEYWORDS` has matched, or None if it is not one after all."""
    keyword = root.descendant_for_byte_range(*match.span())
    name = (match["double"] or match["single"] or match["template"] or b"").decode()
    if keyword is None or not name or not _is_import(source, root, keyword, match):
        return None
    start = _statement_start(source, keyword, match)
    number = line(keyword) + source.count(b"\n", keyword.start_byte, start)
    number -= source.count(b"\n", start, keyword.start_byte)
    computed = match["plus"] or b"${" in (match["template"] or b"")
    type_only = _is_type_only(source[start : match.start()], keyword, match)
    return Reference(name, number, "computed" if computed else "", type_only=type_only)


def _is_import(source: bytes, root: Node, keyword: Node, match: re.Match[bytes]) -> bool:
    if keyword.parent is None:
        return False
    is_token = keyword.byte_range == match.span()
    if match["call"]:
        return is_token and keyword.type in ("import", "require", "identifier")
    if match["template"] is not None:
        return False
    is_code = is_token and keyword.type in ("import", "from")
    return is_code or (root.has_error and _was_misread(source, keyword, match))


def _statement_start(source: bytes, keyword: Node, match: re.Match[bytes]) -> int:
    holder = keyword.parent or keyword
    if keyword.type == "require":  # As in `import x = require("y")`.
        return (holder.parent or holder).start_byte
    if match[0] != b"from":
        return match.start()
    is_parsed = holder.type in ("import_statement", "export_statement")
    return holder.start_byte if is_parsed else _clause_start(source, match.start())


def _is_type_only(clause: bytes, keyword: Node, match: re.Match[bytes]) -> bool:
    if match["call"] and keyword.type != "require":
        return match[0] == b"import" and _is_in_type(keyword)
    return bool(_TYPE_CLAUSE.match(re.sub(_COMMENT, b" ", clause)))


def _clause_start(source: bytes, end: int) -> int:
    found = list(re.compile(rb"\b(?:import|export)\b").finditer(source, max(end - 20_000, 0), end))
    return found[-1].start() if found else end


def _was_misread(source: bytes, node: Node, match: re.Match[bytes]) -> bool:
    """Return whether this is a whole import that an earlier syntax error turned into names or JSX text."""
    start = _clause_start(source, match.start()) if match[0] == b"from" else match.start()
    if node.type in ("comment", "string_fragment", "template_string", "regex_pattern"):
        return False
    if node.type == "jsx_text" and node.parent and not node.parent.has_error:
        return False
    is_first = source[source.rfind(b"\n", 0, start) + 1 : start].rstrip()[-1:] in (b"", b";")
    return is_first and bool(_CLAUSE.fullmatch(source, start, match.end()))


def _is_in_type(node: Node) -> bool:
    while (holder := node.parent) and holder.type != "statement_block":
        if holder.type in _TYPE_NODES:
            return True
        node = holder
    return False
