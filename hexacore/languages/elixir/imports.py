"""Reads the modules that an Elixir file defines and names, with aliases expanded as the compiler does.

A reference's kind is `module` where that module must exist (a call, a struct, `import`), and `name` where
it is only an atom, which may as well name a process or a namespace.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import tree_sitter_elixir
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.parsers.syntax.statements import MAX_DEPTH, CodePiece, head_and_body, is_broken, statements
from hexacore.parsers.syntax.trees import Grammar, line, text

_GRAMMAR = Grammar(tree_sitter_elixir.language())
_BLOCKS = {"do_block", "else_block", "rescue_block", "catch_block", "after_block", "stab_clause"}
_TYPE_ATTRIBUTES = ("spec", "type", "typep", "opaque", "callback", "macrocallback")
_ROUTES = ("get", "post", "put", "patch", "delete", "options", "head", "connect", "trace", "match")

_UNKNOWN = "?"
"""Stands for a module whose name is computed."""

# The parts of a `~H` template that hold code, or hide it.
_MARKUP = re.compile(
    rb"""
      <%!--.*?(?:--%>|\Z) | <!--.*?(?:-->|\Z) | <%[#%].*?(?:%>|\Z)
    | <%=?(?P<embedded>.*?)(?:%>|\Z)
    | <(?P<component>[A-Z][\w.]*\.[a-z_]\w*)
    | (?P<raw></?(?:script|style)\b)
    | (?<=[\w-])="[^"<>]*"
    | (?P<brace>\{)
    """,
    re.DOTALL | re.VERBOSE,
)
_BRACE = re.compile(rb"[{}]")


@dataclass
class _AliasScope:
    """What a module name means at one place in a file."""

    module: str = ""
    aliases: dict[str, str] = field(default_factory=dict)
    uses: tuple[str, ...] = ()
    """Each `use` so far, as `Module:argument`. Their macros may bring in more aliases."""
    function: str = ""
    """The enclosing public function or macro."""
    route_prefix: str = ""
    quoted: bool = False
    in_type: bool = False

    def inner(self) -> Self:
        """Return the scope of a block: what is aliased there ends with it."""
        return replace(self, aliases=dict(self.aliases))

    def expand(self, node: Node | None) -> str:
        """Return the full name of the module that a node names, or "" if it names none."""
        name = _written_name(node)
        head, dot, rest = name.partition(".")
        if head == "Elixir":
            return rest
        if head == "__MODULE__":
            return (_UNKNOWN if self.quoted or not self.module else self.module) + dot + rest
        return self.aliases.get(head, head) + dot + rest

    def open_to_macros(self, node: Node) -> tuple[str, ...]:
        """Return the `use`s that could give this name another meaning."""
        head = _written_name(node).partition(".")[0]
        return () if head in self.aliases or head in ("Elixir", "__MODULE__") else self.uses


_Work = Iterable[tuple[Node, _AliasScope]]
"""The nodes that are still to be visited, each with its scope."""


def extract(source: bytes, suffix: str) -> Facts:
    reader = _ModuleReader()
    reader.read(CodePiece(0, source), _AliasScope())
    return Facts(tuple(dict.fromkeys(reader.references)), tuple(dict.fromkeys(reader.declarations)))


def _within(nodes: Iterable[Node], scope: _AliasScope) -> _Work:
    return [(node, scope) for node in nodes]


def _rest(call: Node, read: Node, scope: _AliasScope) -> _Work:
    """Return the arguments and the block of a call, but for the argument that has been read."""
    blocks = [child for child in call.named_children[1:] if child.type != "arguments"]
    return _within([node for node in _arguments_of(call) if node != read] + blocks, scope)


class _ModuleReader:
    def __init__(self) -> None:
        self.references: list[Reference] = []
        self.declarations: list[Declaration] = []
        self._lines_before = 0
        self._block = _AliasScope()
        """The scope of the block that was entered last."""
        self._forms: dict[str, Callable[[Node, str, list[Node], _AliasScope], _Work]] = {
            **dict.fromkeys(("alias", "require", "import", "use"), self._directive),
            **dict.fromkeys(("defmodule", "defprotocol"), self._module),
            **dict.fromkeys(("def", "defp", "defmacro", "defmacrop"), self._function),
            **dict.fromkeys(("embeds_one", "embeds_many"), self._embedded_schema),
            **dict.fromkeys((*_ROUTES, "resources", "live", "forward"), self._route),
            **dict.fromkeys(_TYPE_ATTRIBUTES, self._typespec),
            "defimpl": self._implementation,
            "quote": self._quote,
            "scope": self._route_scope,
        }

    def read(self, piece: CodePiece, scope: _AliasScope, depth: int = 0) -> None:
        """Read a piece of code. One with a syntax error is cut into smaller pieces first."""
        root = _GRAMMAR.parse(piece.source)
        if not is_broken(root) or depth > MAX_DEPTH:
            self._walk(root, piece.lines_before, scope)
        elif len(parts := statements(piece, _heredoc_end)) > 1:
            for part in parts:
                self.read(part, scope, depth + 1)
        elif len(parts := head_and_body(piece, _heredoc_end)) > 1 and not parts[0].source.endswith(b","):
            head, body = parts
            opens = head.source.partition(b" #")[0].rstrip().endswith(b" do")
            self._block = scope
            self._walk(_GRAMMAR.parse(head.source + (b"\nend" if opens else b"")), head.lines_before, scope)
            self.read(body, self._block if opens else scope, depth + 1)
        else:
            self._walk(root, piece.lines_before, scope)

    def _walk(self, root: Node, lines_before: int, scope: _AliasScope) -> None:
        """Visit a tree in source order, since an alias holds from where it stands."""
        outer_lines, self._lines_before = self._lines_before, lines_before
        stack = [(root, scope)]
        while stack:
            stack += reversed(list(self._visit(*stack.pop())))
        self._lines_before = outer_lines

    def _visit(self, node: Node, scope: _AliasScope) -> _Work:
        kind = node.type
        if kind == "call" and (form := self._forms.get(name := _called(node))):
            return form(node, name, _arguments_of(node), scope)
        if kind in ("alias", "dot", "quoted_atom") and (name := scope.expand(node)):
            needed = node.parent is not None and node.parent.type in ("dot", "struct")
            self._refer(name, node, scope, needed)
            return _within(node.named_children[:1], scope) if name.startswith(_UNKNOWN) else ()
        if kind in _BLOCKS or (kind == "pair" and _key_of(node) in ("do", "else")):
            return self._enter_block(node, scope)
        if kind == "sigil" and text(node.named_child(0)) == "H":
            self._template(node, scope)
        return _within(node.named_children, scope)

    def _enter_block(self, block: Node, scope: _AliasScope) -> _Work:
        inner = self._block = scope.inner()
        siblings = _BLOCKS - {"stab_clause"}  # An `else` or `rescue` does not see the aliases of its `do`.
        return [(child, scope if child.type in siblings else inner) for child in block.named_children]

    def _refer(self, name: str, node: Node, scope: _AliasScope, needed: bool) -> None:
        if name and _UNKNOWN not in name:
            where, kind = line(node) + self._lines_before, "module" if needed else "name"
            self.references.append(Reference(name, where, kind, scope.open_to_macros(node), scope.in_type))

    def _declare(self, name: str) -> None:
        if _UNKNOWN not in name:
            self.declarations.append(Declaration(name, "module"))

    def _directive(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        if not arguments:
            return _within(call.named_children, scope)
        first, renamed = arguments[0], _written_name(_option(arguments, "as"))
        for name, node in _modules_in(first, scope):
            self._refer(name, node, scope, needed=form != "alias")
            if form == "use" and name:
                self._use(name, arguments[1:], scope)
            elif short := (renamed or name.rpartition(".")[2] if form == "alias" else renamed):
                self._alias(short, name or _UNKNOWN, scope)
        return _rest(call, first, scope) if form == "use" else ()

    def _alias(self, short: str, name: str, scope: _AliasScope) -> None:
        scope.aliases[short] = name
        if scope.quoted:
            self.declarations.append(Declaration(short, "alias", name, (scope.module, scope.function)))

    def _use(self, name: str, options: list[Node], scope: _AliasScope) -> None:
        use = name + (text(options[0]) if options and options[0].type == "atom" else ":")
        scope.uses += (use,)
        if scope.quoted:
            self.declarations.append(Declaration(use, "use", scope=(scope.module, scope.function)))

    def _module(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        if not arguments:
            return _within(call.named_children, scope)
        written = _written_name(arguments[0]) or _UNKNOWN
        head = written.partition(".")[0]
        if not scope.module or head in ("Elixir", "__MODULE__"):
            name = scope.expand(arguments[0]) or _UNKNOWN
        else:
            outer = _UNKNOWN if scope.quoted else scope.module
            name = f"{outer}.{written}"
            scope.aliases[head] = f"{outer}.{head}"
        self._declare(name)
        inner = scope.inner()
        inner.module, inner.function = name, ""
        return _rest(call, arguments[0], inner)

    def _implementation(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        inner = scope.inner()
        if arguments:
            subject = _option(arguments[:2], "for")
            implemented = scope.expand(subject) if subject else scope.module
            inner.module = f"{scope.expand(arguments[0]) or _UNKNOWN}.{implemented or _UNKNOWN}"
            self._declare(inner.module)
        return [(node, inner if node.type == "do_block" else scope) for node in call.named_children]

    def _embedded_schema(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        # With a block, Ecto defines the module inside the current one.
        if len(arguments) < 2 or call.named_children[-1].type != "do_block":
            return _within(call.named_children, scope)
        inner = scope.inner()
        inner.module = f"{scope.module}.{_written_name(arguments[1]) or _UNKNOWN}"
        self._declare(inner.module)
        return _rest(call, arguments[1], inner)

    def _function(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        inner = scope.inner()
        if not scope.quoted:
            head = text(arguments[0]).partition("(")[0].split() if arguments else []
            inner.function = head[0] if head and not form.endswith("p") else ""
        return _within(call.named_children, inner)

    def _quote(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        inner = scope.inner()
        inner.quoted = True
        return _within(call.named_children, inner)

    def _typespec(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        inner = scope.inner()
        inner.in_type = scope.in_type or text(call.prev_sibling) == "@"
        return _within(call.named_children, inner)

    def _route_scope(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        # Phoenix puts the alias of `scope "/", MyAppWeb do` before the module of each route inside.
        positional = arguments[1] if len(arguments) > 1 and _written_name(arguments[1]) else None
        given = positional or _option(arguments, "alias")
        if given is None or call.named_children[-1].type != "do_block":
            return _within(call.named_children, scope)
        inner, prefix = scope.inner(), scope.expand(given)
        inner.route_prefix = f"{scope.route_prefix}{prefix}." if prefix else ""
        return [(call.named_children[-1], inner)]

    def _route(self, call: Node, form: str, arguments: list[Node], scope: _AliasScope) -> _Work:
        position = 2 if form == "match" else 1
        plug = arguments[position] if scope.route_prefix and len(arguments) > position else None
        if plug is None or not _written_name(plug) or text(_option(arguments, "alias")) == "false":
            return _within(call.named_children, scope)
        self._refer(scope.route_prefix + scope.expand(plug), plug, scope, needed=True)
        return _rest(call, plug, scope)

    def _template(self, sigil: Node, scope: _AliasScope) -> None:
        for content in sigil.named_children:
            if content.type == "quoted_content":
                code = _GRAMMAR.parse(_template_code(content.text or b""))
                self._walk(code, self._lines_before + line(content) - 1, scope.inner())


def _modules_in(argument: Node, scope: _AliasScope) -> list[tuple[str, Node]]:
    """Return the modules that a directive's argument names: several for `Shop.{Cart, Order}`."""
    group = argument.child_by_field_name("right") if argument.type == "dot" else None
    if group is None or group.type != "tuple":
        return [(scope.expand(argument), argument)]
    base = scope.expand(argument.child_by_field_name("left")) or _UNKNOWN
    return [(f"{base}.{name}", node) for node in group.named_children if (name := _written_name(node))]


def _heredoc_end(code: bytes) -> bytes | None:
    return code[-3:] if code.endswith((b'"""', b"'''")) else None


def _called(call: Node) -> str:
    target = call.child_by_field_name("target")
    return text(target) if target is not None and target.type == "identifier" else ""


def _written_name(node: Node | None) -> str:
    """Return the module name that a node spells, before aliases are expanded, or "" if it spells none."""
    match node:
        case Node(type="alias") | Node(type="identifier", text=b"__MODULE__"):
            return "".join(text(node).split())
        case Node(type="quoted_atom"):
            name = text(node)[2:-1]
            return name if name.startswith("Elixir.") and "#" not in name else ""
        case Node(type="dot") if (right := node.child_by_field_name("right")) and right.type == "alias":
            return f"{_written_name(node.child_by_field_name('left')) or _UNKNOWN}.{_written_name(right)}"
    return ""


def _arguments_of(call: Node) -> list[Node]:
    lists = (child for child in call.named_children if child.type == "arguments")
    return [node for nodes in lists for node in nodes.named_children if node.type != "comment"]


def _key_of(pair: Node) -> str:
    return text(pair.child_by_field_name("key")).rstrip().removesuffix(":")


def _option(arguments: list[Node], key: str) -> Node | None:
    """Return the value of a key in a call's closing keyword list, with or without its brackets."""
    last = arguments[-1] if arguments else None
    if last is not None and last.type == "list" and last.named_children:
        last = last.named_children[0]
    if last is None or last.type != "keywords":
        return None
    values = (pair.child_by_field_name("value") for pair in last.named_children if _key_of(pair) == key)
    return next(values, None)


def _template_code(template: bytes) -> bytes:
    """Return the expressions and remote components of a `~H` template, each on the line where it stood."""
    code, copied, position, in_raw_text = bytearray(), 0, 0, False
    while match := _MARKUP.search(template, position):
        position = match.end()
        if match.lastgroup == "raw":
            in_raw_text = b"/" not in match[0]
            continue
        if match.lastgroup == "brace" and not in_raw_text:
            start = position
            end = position = _closing_brace(template, position)
        elif match.lastgroup in ("embedded", "component"):
            start, end = match.span(match.lastgroup)
        else:
            continue
        code += b"\n" * template.count(b"\n", copied, start) or (b";" if code else b"")
        code += template[start:end]
        copied = end
    return bytes(code)


def _closing_brace(template: bytes, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(template, start):
        depth += 1 if brace[0] == b"{" else -1
        if not depth:
            return brace.start()
    return len(template)
