"""Probes and mutants for Rust."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Function,
    Probing,
    Scope,
    after_brace,
    delimiters,
    enclosing,
    field,
    insert,
    parts,
    quoted,
)
from hexacore.languages.rust.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import name_of, start_with_attributes, text

_ATTRIBUTE = r"#\s*\["
_DOES_NOTHING = re.compile(
    r"#!?\[(?:allow|warn|deny|forbid|expect|doc|inline|must_use|deprecated|non_exhaustive|rustfmt)\b"
)
_DIVERGES = re.compile(
    r"(?:return|break|continue)\b|[\w:]*\b(?:panic|unreachable|todo|unimplemented|bail|exit)\b"
)
_HAS_DEFAULT = r"[iu](?:\d+|size)|f32|f64|String|&(?:'\w+ )?str|(?:Option|Vec|HashMap|BTreeMap)<.*>"
# The crate may be `no_std`, or of any edition. In a module of its own, the probe sees none of the file's
# names, so that no lint finds a path needlessly long.
_PROBE = (
    "{ mod hexacore { extern crate std as library; use self::library::sync::atomic::{AtomicBool, Ordering};"
    " static SEEN: AtomicBool = AtomicBool::new(false);"
    " pub(super) fn note() { if !SEEN.load(Ordering::Relaxed) { SEEN.store(true, Ordering::Relaxed);"
    " let _file = library::fs::File::create(%s); } } } hexacore::note(); };"
)


class RustProbing(Probing):
    dialect = DIALECT
    function_types = nested_function_types = node_types("function_item")
    scope_types = node_types("impl_item trait_item mod_item")
    raw_string = "[bc]?r"
    skipped = "if false { %s }"
    condition_types = node_types("if_expression")
    other_results = (("bool", "!(%s)"), (_HAS_DEFAULT, "if true { Default::default() } else { %s }"))
    missing_name = r"\berror\[E\d{4}\]|(?m:^E\d{4}\b)|could not compile|cannot find \w+ `"
    deprecation = r"\buse of deprecated\b"

    def function(self, node: Node) -> Function | None:
        span = start_with_attributes(node, _ATTRIBUTE), node.end_byte
        body = field(node, "body")
        modifiers = [text(child).split() for child in node.children if child.type == "function_modifiers"]
        if any("const" in words for words in modifiers):
            return Function(name_of(node), span, (), bars_probes=True)
        attributes = [child for child in parts(body) if child.type == "inner_attribute_item"]
        entry = insert(attributes[-1].end_byte, PROBE) if attributes else after_brace(body)
        return Function(name_of(node), span, entry)

    def scope(self, node: Node) -> Scope | None:
        if node.type == "impl_item":
            return Scope(text(field(node, "type")).partition("<")[0], field(node, "body"))
        return super().scope(node)

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        imports = ("use_declaration", "extern_crate_declaration", "mod_item", "foreign_mod_item")
        for node in syntax.nodes(
            *imports, "type_item", "trait_item", "function_signature_item", "associated_type"
        ):
            if not _has_code(node):
                yield start_with_attributes(node, _ATTRIBUTE), node.end_byte
        # Attributes and discriminants do something. The rest of such an item only declares a type.
        for node in syntax.nodes("struct_item", "enum_item", "union_item"):
            if not re.search(r"#\[|=", text(node)):
                yield node.byte_range
        # rustfmt adds or removes the braces of an arm or a closure, as the length of its line demands.
        for node in syntax.nodes("match_arm", "closure_expression"):
            body = parts(node)[-1]
            yield body.end_byte, node.end_byte
            if body.type == "block" and len(parts(body)) == 1:
                yield from delimiters(body)
        attributes = syntax.nodes("attribute_item", "inner_attribute_item")
        yield from (node.byte_range for node in attributes if _DOES_NOTHING.match(text(node)))

    def unspelt(self, syntax: Syntax) -> Iterator[tuple[int, str]]:
        """The grammar calls a `match` at a block's end a statement, though only a semicolon makes it one."""
        yield from (placed for placed in super().unspelt(syntax) if placed[1] != "expression_statement")
        statements = syntax.nodes("expression_statement")
        yield from ((node.end_byte - 1, ";") for node in statements if node.children[-1].type == ";")

    def probe(self, marker: Path) -> str:
        return _PROBE % quoted(str(marker), "\\u{%x}")

    def can_skip(self, statement: Node) -> bool:
        is_call_or_assignment = text(statement).endswith(";") and not _DIVERGES.match(text(statement))
        is_in_function = enclosing(statement, self.function_types) is not None
        return is_in_function and is_call_or_assignment and super().can_skip(statement)

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition")
        return None if condition is None or condition.type.startswith("let_") else condition

    def can_flip(self, operation: Node, sign: str) -> bool:
        return " as " not in text(operation)  # After a type, `<` starts its arguments.

    def results(self, syntax: Syntax) -> list[Node]:
        returned = [value for node in syntax.nodes("return_expression") for value in parts(node)]
        last = [node for item in syntax.nodes("function_item") for node in parts(field(item, "body"))[-1:]]
        return returned + [node for node in last if not text(node).endswith(";")]

    def result_type(self, result: Node) -> str:
        function = enclosing(result, ("function_item", "closure_expression", "async_block"))
        return text(field(function, "return_type"))


def _has_code(item: Node) -> bool:
    """Return whether an item is a module with a body, or a trait with a method's body or a constant."""
    members = parts(field(item, "body"))
    if item.type == "mod_item":
        return bool(members)
    return any(member.type in ("function_item", "const_item", "macro_invocation") for member in members)


PROBING = RustProbing()
