"""What a module name means at one place in an Elixir file."""

from dataclasses import dataclass, field, replace
from typing import Self

from tree_sitter import Node

from hexacore.parsers.syntax.trees import text

UNKNOWN = "?"
"""Stands for a module whose name is computed."""


@dataclass
class Scope:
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
        """The scope of a block: what is aliased there ends with it."""
        return replace(self, aliases=dict(self.aliases))

    def expand(self, node: Node | None) -> str:
        """The full name of the module that a node names, or "" if it names none."""
        name = written_name(node)
        head, dot, rest = name.partition(".")
        if head == "Elixir":
            return rest
        if head == "__MODULE__":
            return (UNKNOWN if self.quoted or not self.module else self.module) + dot + rest
        return self.aliases.get(head, head) + dot + rest

    def open_to_macros(self, node: Node) -> tuple[str, ...]:
        """The `use`s that could give this name another meaning."""
        head = written_name(node).partition(".")[0]
        return () if head in self.aliases or head in ("Elixir", "__MODULE__") else self.uses


def written_name(node: Node | None) -> str:
    if node is None:
        return ""
    if node.type == "alias":
        return "".join(text(node).split())
    if node.type == "identifier":
        return "__MODULE__" if node.text == b"__MODULE__" else ""
    if node.type == "quoted_atom":
        return name if (name := text(node)[2:-1]).startswith("Elixir.") and "#" not in name else ""
    if node.type == "dot" and (right := node.child_by_field_name("right")) and right.type == "alias":
        return f"{written_name(node.child_by_field_name('left')) or UNKNOWN}.{written_name(right)}"
    return ""


def arguments_of(call: Node) -> list[Node]:
    lists = (child for child in call.named_children if child.type == "arguments")
    return [node for nodes in lists for node in nodes.named_children if node.type != "comment"]


def key_of(pair: Node) -> str:
    return text(pair.child_by_field_name("key")).rstrip().removesuffix(":")


def option(arguments: list[Node], key: str) -> Node | None:
    """The value of a key in a call's closing keyword list, with or without its brackets."""
    last = arguments[-1] if arguments else None
    if last is not None and last.type == "list" and last.named_children:
        last = last.named_children[0]
    if last is None or last.type != "keywords":
        return None
    return next((p.child_by_field_name("value") for p in last.named_children if key_of(p) == key), None)
