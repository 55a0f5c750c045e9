"""Reads the constants that a Ruby file uses and defines, each with its lexical scope, and the files it loads.

Names and scopes stay as written: what `A` means in `class A::B` depends on other files.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import tree_sitter_ruby
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.parsers.syntax.statements import MAX_DEPTH, CodePiece, head_and_body, is_broken, statements
from hexacore.parsers.syntax.trees import Grammar, line, text

_LOADERS = {"require", "require_relative", "require_dependency", "load", "autoload"}
# Stand-ins for the two folders that a path can be built on. No path holds a NUL.
_HERE, _PROJECT = "\0here", "\0project"
_KNOWN_PATHS = {"__dir__": _HERE, "__FILE__": f"{_HERE}/file", "Rails.root": _PROJECT}
_HEREDOC = re.compile(rb"""<<[~-]['"`]?(\w+)|[\s(]<<['"`]?([A-Z]\w*)""")
_OPENS = re.compile(rb"\s*(?:class|module|def|if|unless|while|until|case|begin)\b|.*\bdo(?: *\|.*\|)?\s*$")
_MIXERS = {"include", "prepend"}
_METHODS = " ".join(f'"{method}"' for method in sorted(_LOADERS | _MIXERS))
_GRAMMAR = Grammar(
    tree_sitter_ruby.language(),
    f"""
    [(class) (module)] @definition
    (constant) @constant
    (scope_resolution) @path
    (scope_resolution [(constant) (scope_resolution)] @segment)
    (call method: (constant) @method)
    (method name: (constant) @method)
    (singleton_method name: (constant) @method)
    (alias (constant) @method)
    (undef (constant) @method)
    (assignment left: [(constant) (scope_resolution)] @assigned)
    (operator_assignment left: [(constant) (scope_resolution)] @assigned)
    (left_assignment_list [(constant) (scope_resolution)] @assigned)
    (call method: (identifier) @called (#any-of? @called {_METHODS}))
    """,
)


def _text_end(code: bytes) -> bytes | None:
    """Return what closes the heredoc or the block comment that this line opens, if it opens one."""
    if code.startswith(b"=begin"):
        return b"=end"
    match = _HEREDOC.search(code)
    return match[1] or match[2] if match else None


class _ParsedFile:
    """The trees of a file: one, or with a syntax error one for each statement that can be told apart.

    Every node has the line and the offset that it has in the file.
    """

    def __init__(self, source: bytes) -> None:
        self.roots = [_GRAMMAR.parse(source)]
        self.ends: dict[int, int] = {}
        """For each statement whose first line was parsed alone, by its offset, where it ends."""
        if is_broken(self.roots[0]):
            self._offsets = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
            self.roots = []
            self._read(CodePiece(0, source.partition(b"\n__END__\n")[0]), 0)

    def captures(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for root in self.roots:
            for capture, nodes in _GRAMMAR.captures(root).items():
                found.setdefault(capture, []).extend(nodes)
        return found

    def _parse(self, piece: CodePiece, closing: bytes = b"") -> Node:
        padding = b" " * (self._offsets[piece.lines_before] - piece.lines_before) + b"\n" * piece.lines_before
        return _GRAMMAR.parse(padding + piece.source + closing + b"\n")

    def _read(self, piece: CodePiece, depth: int) -> None:
        root = self._parse(piece)
        if not is_broken(root) or depth > MAX_DEPTH:
            self.roots.append(root)
        elif len(parts := statements(piece, _text_end)) > 1:
            for part in parts:
                self._read(part, depth + 1)
        elif len(parts := head_and_body(piece, _text_end)) > 1:
            head, body = parts
            self.roots.append(self._parse(head, b"\nend" if _OPENS.match(head.source) else b""))
            start = self._offsets[head.lines_before] + len(head.source) - len(head.source.lstrip())
            self.ends[start] = self._offsets[body.lines_before] + len(body.source)
            self._read(body, depth + 1)
        else:
            self.roots.append(root)


class _ClassBody(NamedTuple):
    """A `class` or `module`, with its offsets."""

    header: int
    start: int
    """Just after the name, so the superclass lies inside."""
    end: int
    name: str
    kind: str
    superclass: str
    superclass_end: int
    wrapper: bool
    """It holds nothing but other definitions: it may well be a namespace that is only reopened."""


def _constant_path(node: Node | None) -> str:
    """Return `A::B` or `::A` as written, and "" for any other expression."""
    segments = []
    while node is not None and node.type == "scope_resolution":
        segments.append(text(node.child_by_field_name("name")))
        node = node.child_by_field_name("scope")
    if node is not None and node.type != "constant":
        return ""
    return "::".join([text(node), *reversed(segments)])


def _find_bodies(definitions: Sequence[Node], ends: Mapping[int, int]) -> list[_ClassBody]:
    """Return the bodies in order. `ends` has the end of each one whose header was parsed alone."""
    bodies = sorted(body for node in definitions if (body := _body_of(node)))
    return [
        body._replace(end=ends[body.header], wrapper=body.kind == "module") if body.header in ends else body
        for body in bodies
    ]


def _body_of(node: Node) -> _ClassBody | None:
    name = node.child_by_field_name("name")
    if name is None or not (path := _constant_path(name)):
        return None
    superclass = node.child_by_field_name("superclass")
    parent = _constant_path(superclass.named_child(0)) if superclass and superclass.named_child_count else ""
    block = node.child_by_field_name("body")
    statements = block.named_children if block and not superclass else []
    wrapper = bool(statements) and all(_only_defines(statement, node.type) for statement in statements)
    parent_end = (superclass or name).end_byte
    return _ClassBody(
        node.start_byte, name.end_byte, node.end_byte, path, node.type, parent, parent_end, wrapper
    )


def _only_defines(statement: Node, owner: str) -> bool:
    if statement.type == "assignment" and owner == "module":
        return bool(_constant_path(statement.child_by_field_name("left")))
    return statement.type in ("class", "module", "comment")


class _Nesting:
    """Which bodies enclose each offset of a file."""

    def __init__(self, bodies: Sequence[_ClassBody]) -> None:
        self._starts = [0]
        self._stacks: list[tuple[_ClassBody, ...]] = [()]
        for body in bodies:
            self._close_until(body.start)
            self._starts.append(body.start)
            self._stacks.append((*self._stacks[-1], body))
        self._close_until(max((body.end for body in bodies), default=0))

    def _close_until(self, position: int) -> None:
        while (stack := self._stacks[-1]) and stack[-1].end <= position:
            self._starts.append(max(stack[-1].end, self._starts[-1]))
            self._stacks.append(stack[:-1])

    def bodies_at(self, position: int) -> tuple[_ClassBody, ...]:
        return self._stacks[bisect_right(self._starts, position) - 1]

    def scope_at(self, position: int) -> tuple[str, ...]:
        """Return the names of the enclosing bodies as they are written, outermost first."""
        return tuple(body.name for body in self.bodies_at(position))


def extract(source: bytes, suffix: str) -> Facts:
    parsed = _ParsedFile(source)
    found = parsed.captures()
    bodies = _find_bodies(found.get("definition", []), parsed.ends)
    nesting = _Nesting(bodies)
    declarations = [_definition(body, nesting) for body in bodies]
    declarations += (_assignment(node, nesting) for node in _in_order(found.get("assigned", [])))
    references = list(_constants(found, nesting, {body.start for body in bodies}))
    for name in _in_order(found.get("called", [])):
        call = name.parent or name
        if text(name) in _MIXERS:
            declarations += _mixins(call, nesting)
        elif required := _required_file(call, text(name)):
            references.append(required)
            if required.kind != "load_path" and "/" in required.name:  # It may load another project.
                declarations.append(Declaration(required.name, required.kind))
    named = (declared for declared in declarations if declared.name)
    return Facts(tuple(dict.fromkeys(references)), tuple(dict.fromkeys(named)))


def _definition(body: _ClassBody, nesting: _Nesting) -> Declaration:
    kind = "namespace" if body.wrapper else body.kind
    return Declaration(body.name, kind, body.superclass, nesting.scope_at(body.header))


def _in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.start_byte)


def _constants(found: dict[str, list[Node]], nesting: _Nesting, name_ends: set[int]) -> Iterator[Reference]:
    not_uses = {node.id for capture in ("segment", "method", "assigned") for node in found.get(capture, [])}
    for node in _in_order(found.get("constant", []) + found.get("path", [])):
        if node.id in not_uses or node.end_byte in name_ends or not (name := _constant_path(node)):
            continue
        bodies = nesting.bodies_at(node.start_byte)
        kind = "superclass" if bodies and node.start_byte < bodies[-1].superclass_end else "constant"
        yield Reference(name, line(node), kind, tuple(body.name for body in bodies))


def _assignment(target: Node, nesting: _Nesting) -> Declaration:
    """Declare a constant. Its value is the other constant, when it is only a new name for one."""
    value = target.parent.child_by_field_name("right") if target.parent else None
    scope = nesting.scope_at(target.start_byte)
    return Declaration(_constant_path(target), "constant", _constant_path(value), scope)


def _mixins(call: Node, nesting: _Nesting) -> Iterator[Declaration]:
    """Yield the modules that a call mixes in. `?` stands for a computed one, as in `include Dry.Types()`."""
    scope = nesting.scope_at(call.start_byte)
    block = call.parent or call
    owner = block.parent or block
    in_other_object = owner.type in ("singleton_class", "method", "singleton_method")
    is_for_scope = not (in_other_object or call.child_by_field_name("receiver"))
    arguments = call.child_by_field_name("arguments")
    if arguments and is_for_scope and (scope or block.type == "program"):
        for argument in reversed(arguments.named_children):
            yield Declaration(_constant_path(argument) or "?", "mixin", scope=scope)


def _required_file(call: Node, method: str) -> Reference | None:
    """Return the file that a `require` or the like names, where that can be told without running anything.

    Its kind says what the path starts from: `relative` (this file), `project`, or the `load_path`.
    """
    arguments = _arguments(call)
    if not arguments or text(call.child_by_field_name("receiver")) not in ("", "Kernel"):
        return None
    path = _evaluate(arguments[0 if method == "load" else -1])
    if not path:
        return None
    if path.startswith(_HERE):
        kind, path = "relative", "." + path.removeprefix(_HERE)
    elif path.startswith(_PROJECT):
        kind, path = "project", "." + path.removeprefix(_PROJECT)
    elif method == "require_relative":
        kind = "relative"
    else:
        kind = "project" if path.startswith(("./", "../")) else "load_path"
    return None if "\0" in path else Reference(path, line(call), kind)


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if node.type != "comment"] if arguments else []


def _evaluate(node: Node | None) -> str | None:
    """Return the value of an expression that builds a path, or None if it is not constant."""
    if node is None:
        return None
    if node.type == "string_content":
        return text(node)
    is_sum = node.type == "binary" and text(node.child_by_field_name("operator")) == "+"
    if is_sum or node.type in ("string", "interpolation", "parenthesized_statements"):
        return _joined("", node.named_children)
    if node.type == "call" and text(node) not in _KNOWN_PATHS:
        return _evaluate_call(node)
    return _KNOWN_PATHS.get(text(node))


def _evaluate_call(call: Node) -> str | None:
    receiver, arguments = call.child_by_field_name("receiver"), _arguments(call)
    on_file = text(receiver).removeprefix("::") == "File"
    match text(call.child_by_field_name("method")):
        case "join" if receiver:
            return _joined("/", arguments if on_file else [receiver, *arguments])
        case "expand_path" if on_file:
            return _joined("/", arguments[::-1])
        case "dirname" if on_file and len(arguments) == 1:
            return (path := _evaluate(arguments[0])) and f"{path}/.."
        case "to_s":
            return _evaluate(receiver)
    return None


def _joined(separator: str, nodes: list[Node]) -> str | None:
    parts = [part for node in nodes if (part := _evaluate(node)) is not None]
    return separator.join(parts) if len(parts) == len(nodes) else None
