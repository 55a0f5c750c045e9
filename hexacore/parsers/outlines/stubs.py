"""Finds the stubs in the product's code: errors that say "not written", and placeholders under a TODO."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Declaration, Syntax
from hexacore.parsers.outlines.functions import Functions
from hexacore.parsers.outlines.outline import Stub
from hexacore.parsers.syntax.trees import ancestors, is_comment, text

_TO_COME = re.compile(
    r"(?<![.\w])(?:TODO|FIXME|WIP)(?:[\"'`:(]| implement|$)|\btodo!"
    r"|(?i:[\"']todo:|not[ _]yet[ _]implemented|implemented[ _]yet"
    r"|implement (?:me|later)|coming soon|[\"']stub\b)"
)
_NOT_WRITTEN = re.compile(r"(?i)[\"'][^\"']*\b(?:not[ _]|un)implemented|\bNotImplemented\w*")
_DELIBERATE = re.compile(
    r"(?i)support|subclass|overrid|overwrit|abstract|(?:must|should|needs? to|has to) (?:be )?(?:impl|def)"
    r"|unknown|unexpected|invalid|cannot|can't|\bonly\b|\b(?:for|on|by|in|use) \w|[{%$]\S*[\"'} ]|\b501\b"
)
_ABSTRACT = re.compile(
    r"(?i:abstract)|\b(?:Protocol|ABC|ABCMeta|overload|virtual|singledispatch\w*|interface|trait|mixin)\b"
    r"|\b(?:class|module) \w*(?:Base|Interface|Mixin|Port)(?![a-z])"
)
_CLASS = re.compile(r"^(?:class(?:_definition|_declaration)?|module|trait_\w+|mixin_declaration)$")
_HAS_PARENT = re.compile(r"(?:\(| < | : )(?!object\b|Generic\b)\w|\b(?:extends|implements)\b")
_CATCH_ALL = re.compile(r"(?:case )?(?:_|default)\s*(?::|[-=]>)")
_TO_DO = r"\b(?:TODO|FIXME|XXX)\b|(?i:\btodo:|\bnot (?:yet )?implemented|\bimplement (?:me|this|later)\b)"
_UNWRITTEN_BODY = r"(?im)\bTODO:? implement(?: me| this| later| properly)?(?=\W*$)"
_PLACEHOLDER = rf"{_TO_DO}|(?i:\bfor now\b|\bstub(?:bed)?\b|\W placeholder\b|\bhard-?coded\b)"


def find_stubs(syntax: Syntax, functions: Functions) -> Iterator[Stub]:
    for match, node in syntax.find(rf"(?:{syntax.dialect.raises})(?! *(?:$|[;#]))"):
        error = next((outer for outer in ancestors(node) if outer.end_byte > match.end() + 1), node)
        code = " ".join(syntax.text((match.start(), min(error.end_byte, match.start() + 300))).split())
        if functions.is_product(match.start()) and (stub := _raising_stub(syntax, functions, node, code)):
            yield stub
    for function in functions.all:
        if stub := _placeholder(syntax, function, is_constant=functions.constant(function) is not None):
            yield stub


def _raising_stub(syntax: Syntax, functions: Functions, node: Node, code: str) -> Stub | None:
    """Return the stub that an error is, if it says that code is missing and is not meant to stay."""
    function, line = functions.at(node.start_byte), syntax.line(node.start_byte)
    stub = Stub(line, function.name if function else "", code)
    is_builtin = re.search(syntax.dialect.unfinished, code)
    is_missing = is_builtin or _NOT_WRITTEN.search(code)
    is_promised = is_missing and (" later" in code or _TO_COME.search(_lines_at(syntax, line)))
    if is_promised or _TO_COME.search(code):
        return stub
    message = "".join(re.findall(r"[\"'`].*", code))
    if not is_missing or _DELIBERATE.search(message):
        return None
    if function is None:
        # Outside a function, an error that is only made is a constant for others to return.
        return stub if is_builtin else None
    branches, holder = _branches_around(syntax, function, node), _class_of(function)
    gives_a_reason = len(message.split()) > 4 and "implement" not in message.lower() and (branches or holder)
    is_last_resort = any(_CATCH_ALL.match(text(branch)) for branch in branches)
    if gives_a_reason or is_last_resort or _is_abstract(syntax, function):
        return None
    # A class with a parent is where that parent's abstract methods ought to be implemented.
    if holder is None or _HAS_PARENT.search(text(holder).partition("\n")[0]):
        return stub
    if branches or len(functions.statements(function)) > 1:
        return stub
    return None if _is_interface(functions, holder) else stub._replace(may_be_abstract=True)


def _lines_at(syntax: Syntax, line: int) -> str:
    """Return a line and the one above it."""
    return b"\n".join(syntax.source.split(b"\n", line)[max(line - 2, 0) : line]).decode(errors="replace")


def _branches_around(syntax: Syntax, function: Declaration, node: Node) -> list[Node]:
    dialect = syntax.dialect
    inside = (outer for outer in ancestors(node) if outer.start_byte > function.start)
    return [
        outer
        for outer in inside
        if dialect.is_if(outer) or outer.type in dialect.clauses or "default" in outer.type
    ]


def _class_of(function: Declaration) -> Node | None:
    classes = (outer for outer in ancestors(function.node) if outer.parent and _CLASS.match(outer.type))
    return next(classes, None)


def _is_abstract(syntax: Syntax, function: Declaration) -> bool:
    """Return whether a function's head, or that of its class, says that others are to implement it."""
    heads = [syntax.text((function.start, (function.body or function.node).start_byte)).split("(self")[0]]
    if holder := _class_of(function):
        heads.append(text(holder).partition("\n")[0])
    return any(map(_ABSTRACT.search, heads))


def _is_interface(functions: Functions, holder: Node) -> bool:
    """Return whether a class implements none of its methods."""
    methods = [other for other in functions.all if holder.start_byte <= other.start < holder.end_byte]
    bodies = [" ".join(map(text, functions.statements(other))) for other in methods]
    return all(re.match(r"(?:raise|throw)\b|$", body) for body in bodies)


def _placeholder(syntax: Syntax, function: Declaration, *, is_constant: bool) -> Stub | None:
    """Return the stub that a function is, if a comment says so. For a constant body, a hint will do."""
    pattern = re.compile((_PLACEHOLDER if is_constant else _UNWRITTEN_BODY).encode())
    matches = pattern.finditer(syntax.source, function.start, function.node.end_byte)
    nodes = (syntax.at(match.end() - 1) for match in matches)
    comments = [outer for node in nodes for outer in (*ancestors(node, 2), node) if is_comment(outer)]
    if is_constant and (above := _comment_above(syntax, function)) and re.search(_TO_DO, text(above)):
        comments.append(above)
    if not comments or function.body is None or _is_abstract(syntax, function):
        return None
    return Stub(syntax.line(function.start), function.name, " ".join(text(comments[0]).split()))


def _comment_above(syntax: Syntax, function: Declaration) -> Node | None:
    line_start = syntax.source.rfind(b"\n", 0, function.start)
    node = syntax.at(max(line_start - 1, 0))
    return next(filter(is_comment, (*ancestors(node, 1), node)), None) if line_start > 0 else None
