"""Reads Python's imports. A reference's name is the module, and its scope the names taken from it."""

import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from hexacore.languages.base.imports import Facts, Reference
from hexacore.parsers.syntax.trees import Grammar, line, parse_head, text

_GRAMMAR = Grammar(tree_sitter_python.language())
_KEYWORD = re.compile(rb"import(?<!\wimport)\b")
# What a statement can have before the keyword on its line. Prose in comments and strings rarely fits.
_LEAD = re.compile(rb"(?:.*[;:])?[ \t\f]*(?:lazy +)?(?:from\b[\w\x80-\xff. \t]*|[\w.]*[ \t]*)")
_TOP_LEVEL_GAP = re.compile(rb"\n\n(?=[A-Za-z_@])")
_STATEMENT_END = re.compile(rb"import\s*\((?>(?:#.*|[^()#]++)*)\).*|(?:\\\n|.)*")
_STRINGS = "|".join(
    rf"{q * 3}(?>(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*){q * 3}"
    rf"|(?!{q * 3}){q}(?>(?:[^{q}\\\n]++|\\[\s\S])*){q}"
    for q in "\"'"
).encode()
_TEXT = re.compile(rb"#[^\n]*+\n|" + _STRINGS)
_CODE = re.compile(rb"""(?>(?:[^#"']++|%b)*)""" % _TEXT.pattern)
_STATEMENTS = ("import_statement", "import_from_statement")
_TYPE_CHECKING = re.compile(r"\(?\s*(?:\w+\.)?TYPE_CHECKING\s*\)?")


def extract(source: bytes, suffix: str) -> Facts:
    if not (offsets := _keywords(source)):
        return Facts()
    # One import in a method would cost a parse of the whole class, ten times the work for most packages.
    bare = None if b"TYPE_CHECKING" in source else _only_imports(source, offsets)
    if bare is not None and not (root := _GRAMMAR.parse(bare)).has_error:
        return _facts(bare, root, _keywords(bare))
    gap = _TOP_LEVEL_GAP.search(source, offsets[-1])
    return _facts(source, parse_head(_GRAMMAR, source, gap.end() if gap else len(source)), offsets)


def _keywords(source: bytes) -> list[int]:
    """Return the offset of each `import` that may be a keyword."""
    starts = (match.start() for match in _KEYWORD.finditer(source))
    return [start for start in starts if _LEAD.fullmatch(source, source.rfind(b"\n", 0, start) + 1, start)]


def _only_imports(source: bytes, offsets: list[int]) -> bytes | None:
    """Return the import statements alone, each on its line. None if the quotes before one leave any doubt."""
    pieces = []
    scanned = kept = 0
    for offset in offsets:
        if offset < scanned:
            continue
        scanned = _end(_CODE.match(source, scanned, offset))
        if scanned < offset:
            if (scanned := _end(_TEXT.match(source, scanned))) <= offset:
                return None
            continue
        start = source.rfind(b"\n", 0, offset) + 1
        if source.endswith(b"\\\n", 0, start):
            return None
        if start >= kept:
            end = _end(_STATEMENT_END.match(source, offset))
            pieces += [b"\n" * source.count(b"\n", kept, start), source[start:end].lstrip()]
            kept = end
    return b"".join([*pieces, b"\n"])


def _end(match: re.Match[bytes] | None) -> int:
    return match.end() if match else 0


def _facts(source: bytes, root: Node, offsets: list[int]) -> Facts:
    references: list[Reference] = []
    for offset in offsets:
        keyword = root.descendant_for_byte_range(offset, offset + len("import"))
        if keyword is None or keyword.type not in ("import", "identifier"):
            continue
        statement = keyword.parent
        if statement and statement.type in _STATEMENTS and not statement.has_error:
            references += _references(statement, line(statement), _is_type_only(statement))
        else:
            references += _recover(source, offset)
    return Facts(tuple(references))


def _recover(source: bytes, offset: int) -> Iterator[Reference]:
    """Parse the import at this offset on its own, since a syntax error nearby can swallow it."""
    start = source.rfind(b"\n", 0, offset) + 1
    alone = _GRAMMAR.parse(source[start : _end(_STATEMENT_END.match(source, offset))].lstrip())
    for statement in alone.children:
        if statement.type in _STATEMENTS:
            yield from _references(statement, source.count(b"\n", 0, start) + 1, False)


def _references(statement: Node, number: int, type_only: bool) -> Iterator[Reference]:
    names = tuple(
        _dotted(name.child_by_field_name("name") or name) for name in statement.children_by_field_name("name")
    )
    if module := statement.child_by_field_name("module_name"):
        yield Reference(_dotted(module), number, "from", names or ("*",), type_only)
    else:
        yield from (Reference(name, number, type_only=type_only) for name in names)


def _dotted(node: Node) -> str:
    return "".join(text(node).replace("\\", "").split())


def _is_type_only(node: Node) -> bool:
    while holder := node.parent:
        if holder.type in ("if_statement", "elif_clause") and node.type == "block":
            if _TYPE_CHECKING.fullmatch(text(holder.child_by_field_name("condition"))):
                return True
        elif holder.type == "if_statement" and node.type == "else_clause":
            negated, _, rest = text(holder.child_by_field_name("condition")).partition(" ")
            if negated == "not" and _TYPE_CHECKING.fullmatch(rest):
                return True
        node = holder
    return False
