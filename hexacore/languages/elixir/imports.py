"""Elixir: the modules that a file defines and names, with its aliases expanded as the compiler does.

A reference's kind is `module` where that module must exist (a call, a struct, `import`), and `name` where
it is only an atom, which may as well name a process or a namespace.
"""

from collections.abc import Callable, Iterable

import tree_sitter_elixir
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.languages.elixir.heex import code_in
from hexacore.languages.elixir.scope import UNKNOWN, Scope, arguments_of, key_of, option, written_name
from hexacore.parsers.syntax.statements import MAX_DEPTH, Piece, head_and_body, is_broken, statements
from hexacore.parsers.syntax.trees import Grammar, line, text

GRAMMAR = Grammar(tree_sitter_elixir.language())
BLOCKS = {"do_block", "else_block", "rescue_block", "catch_block", "after_block", "stab_clause"}
TYPE_ATTRIBUTES = ("spec", "type", "typep", "opaque", "callback", "macrocallback")
ROUTES = ("get", "post", "put", "patch", "delete", "options", "head", "connect", "trace", "match")

Work = Iterable[tuple[Node, Scope]]


def extract(source: bytes, suffix: str) -> Facts:
    reader = _Reader()
    reader.read(Piece(0, source), Scope())
    return Facts(tuple(dict.fromkeys(reader.references)), tuple(dict.fromkeys(reader.declarations)))


def _within(nodes: Iterable[Node], scope: Scope) -> Work:
    return [(node, scope) for node in nodes]


def _rest(call: Node, read: Node, scope: Scope) -> Work:
    """The arguments and the block of a call, but for the argument that has been read."""
    blocks = [child for child in call.named_children[1:] if child.type != "arguments"]
    return _within([node for node in arguments_of(call) if node != read] + blocks, scope)


class _Reader:
    def __init__(self) -> None:
        self.references: list[Reference] = []
        self.declarations: list[Declaration] = []
        self._lines_before = 0
        self._block = Scope()
        """The scope of the block that was entered last."""
        self._forms: dict[str, Callable[[Node, str, list[Node], Scope], Work]] = {
            **dict.fromkeys(("alias", "require", "import", "use"), self._directive),
            **dict.fromkeys(("defmodule", "defprotocol"), self._module),
            **dict.fromkeys(("def", "defp", "defmacro", "defmacrop"), self._function),
            **dict.fromkeys(("embeds_one", "embeds_many"), self._embedded_schema),
            **dict.fromkeys((*ROUTES, "resources", "live", "forward"), self._route),
            **dict.fromkeys(TYPE_ATTRIBUTES, self._typespec),
            "defimpl": self._implementation,
            "quote": self._quote,
            "scope": self._route_scope,
        }

    def read(self, piece: Piece, scope: Scope, depth: int = 0) -> None:
        root = GRAMMAR.parse(piece.source)
        if not is_broken(root) or depth > MAX_DEPTH:
            self._walk(root, piece.lines_before, scope)
        elif len(parts := statements(piece, _heredoc_end)) > 1:
            for part in parts:
                self.read(part, scope, depth + 1)
        elif len(parts := head_and_body(piece, _heredoc_end)) > 1 and not parts[0].source.endswith(b","):
            head, body = parts
            opens = head.source.partition(b" #")[0].rstrip().endswith(b" do")
            self._block = scope
            self._walk(GRAMMAR.parse(head.source + (b"\nend" if opens else b"")), head.lines_before, scope)
            self.read(body, self._block if opens else scope, depth + 1)
        else:
            self._walk(root, piece.lines_before, scope)

    def _walk(self, root: Node, lines_before: int, scope: Scope) -> None:
        """In source order, since an alias holds from where it stands."""
        outer_lines, self._lines_before = self._lines_before, lines_before
        stack = [(root, scope)]
        while stack:
            stack += reversed(list(self._visit(*stack.pop())))
        self._lines_before = outer_lines

    def _visit(self, node: Node, scope: Scope) -> Work:
        kind = node.type
        if kind == "call" and (form := self._forms.get(name := _called(node))):
            return form(node, name, arguments_of(node), scope)
        if kind in ("alias", "dot", "quoted_atom") and (name := scope.expand(node)):
            needed = node.parent is not None and node.parent.type in ("dot", "struct")
            self._refer(name, node, scope, needed)
            return _within(node.named_children[:1], scope) if name.startswith(UNKNOWN) else ()
        if kind in BLOCKS or (kind == "pair" and key_of(node) in ("do", "else")):
            inner = self._block = scope.inner()
            return [
                (child, scope if child.type in BLOCKS - {"stab_clause"} else inner)
                for child in node.named_children
            ]
        if kind == "sigil" and text(node.named_child(0)) == "H":
            self._template(node, scope)
        return _within(node.named_children, scope)

    def _refer(self, name: str, node: Node, scope: Scope, needed: bool) -> None:
        if name and UNKNOWN not in name:
            where, kind = line(node) + self._lines_before, "module" if needed else "name"
            self.references.append(Reference(name, where, kind, scope.open_to_macros(node), scope.in_type))

    def _declare(self, name: str) -> None:
        if UNKNOWN not in name:
            self.declarations.append(Declaration(name, "module"))

    def _directive(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        if not arguments:
            return _within(call.named_children, scope)
        first, renamed = arguments[0], written_name(option(arguments, "as"))
        group = first.child_by_field_name("right") if first.type == "dot" else None
        if group is not None and group.type == "tuple":
            base = scope.expand(first.child_by_field_name("left")) or UNKNOWN
            named = [(f"{base}.{name}", n) for n in group.named_children if (name := written_name(n))]
        else:
            named = [(scope.expand(first), first)]
        for name, node in named:
            self._refer(name, node, scope, needed=form != "alias")
            if form == "use" and name:
                self._use(name, arguments[1:], scope)
            elif short := (renamed or name.rpartition(".")[2] if form == "alias" else renamed):
                self._alias(short, name or UNKNOWN, scope)
        return _rest(call, first, scope) if form == "use" else ()

    def _alias(self, short: str, name: str, scope: Scope) -> None:
        scope.aliases[short] = name
        if scope.quoted:
            self.declarations.append(Declaration(short, "alias", name, (scope.module, scope.function)))

    def _use(self, name: str, options: list[Node], scope: Scope) -> None:
        use = name + (text(options[0]) if options and options[0].type == "atom" else ":")
        scope.uses += (use,)
        if scope.quoted:
            self.declarations.append(Declaration(use, "use", scope=(scope.module, scope.function)))

    def _module(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        if not arguments:
            return _within(call.named_children, scope)
        written = written_name(arguments[0]) or UNKNOWN
        head = written.partition(".")[0]
        if not scope.module or head in ("Elixir", "__MODULE__"):
            name = scope.expand(arguments[0]) or UNKNOWN
        else:
            outer = UNKNOWN if scope.quoted else scope.module
            name = f"{outer}.{written}"
            scope.aliases[head] = f"{outer}.{head}"
        self._declare(name)
        inner = scope.inner()
        inner.module, inner.function = name, ""
        return _rest(call, arguments[0], inner)

    def _implementation(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        inner = scope.inner()
        if arguments:
            subject = option(arguments[:2], "for")
            implemented = scope.expand(subject) if subject else scope.module
            inner.module = f"{scope.expand(arguments[0]) or UNKNOWN}.{implemented or UNKNOWN}"
            self._declare(inner.module)
        return [(node, inner if node.type == "do_block" else scope) for node in call.named_children]

    def _embedded_schema(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        """With a block, Ecto defines the module inside the current one."""
        if len(arguments) < 2 or call.named_children[-1].type != "do_block":
            return _within(call.named_children, scope)
        inner = scope.inner()
        inner.module = f"{scope.module}.{written_name(arguments[1]) or UNKNOWN}"
        self._declare(inner.module)
        return _rest(call, arguments[1], inner)

    def _function(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        inner = scope.inner()
        if not scope.quoted:
            head = text(arguments[0]).partition("(")[0].split() if arguments else []
            inner.function = head[0] if head and not form.endswith("p") else ""
        return _within(call.named_children, inner)

    def _quote(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        inner = scope.inner()
        inner.quoted = True
        return _within(call.named_children, inner)

    def _typespec(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        inner = scope.inner()
        inner.in_type = scope.in_type or text(call.prev_sibling) == "@"
        return _within(call.named_children, inner)

    def _route_scope(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        """Phoenix puts the alias of `scope "/", MyAppWeb do` before the module of each route inside."""
        positional = arguments[1] if len(arguments) > 1 and written_name(arguments[1]) else None
        given = positional or option(arguments, "alias")
        if given is None or call.named_children[-1].type != "do_block":
            return _within(call.named_children, scope)
        inner, prefix = scope.inner(), scope.expand(given)
        inner.route_prefix = f"{scope.route_prefix}{prefix}." if prefix else ""
        return [(call.named_children[-1], inner)]

    def _route(self, call: Node, form: str, arguments: list[Node], scope: Scope) -> Work:
        position = 2 if form == "match" else 1
        plug = arguments[position] if scope.route_prefix and len(arguments) > position else None
        if plug is None or not written_name(plug) or text(option(arguments, "alias")) == "false":
            return _within(call.named_children, scope)
        self._refer(scope.route_prefix + scope.expand(plug), plug, scope, needed=True)
        return _rest(call, plug, scope)

    def _template(self, sigil: Node, scope: Scope) -> None:
        for content in sigil.named_children:
            if content.type == "quoted_content":
                code = GRAMMAR.parse(code_in(content.text or b""))
                self._walk(code, self._lines_before + line(content) - 1, scope.inner())


def _heredoc_end(code: bytes) -> bytes | None:
    return code[-3:] if code.endswith((b'"""', b"'''")) else None


def _called(call: Node) -> str:
    target = call.child_by_field_name("target")
    return text(target) if target is not None and target.type == "identifier" else ""
