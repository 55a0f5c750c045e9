"""Cutting a syntax tree into words that no formatter changes."""

import re
import textwrap
from collections import defaultdict

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect
from hexacore.parsers.outlines.words import CLOSERS
from hexacore.parsers.syntax.trees import text

_QUOTED = re.compile(r"""([A-Za-z@$~]*#*)(\"\"\"|'''|["'`])(.*)\2#*""", re.DOTALL)
_PARENTHESES = frozenset({"parenthesized_expression", "parenthesized_statements"})
_BINDS = re.compile(
    r"binary|operator|ternary|conditional|additive|multiplicative|logical|equality|relational"
)
_OPERATES = re.compile(rf"{_BINDS.pattern}|unary|member|attribute|selector|field_expression")
_WHOLE = frozenset({"variable_name", "simple_symbol", "atom"})
_IGNORED = frozenset({";", "", "\\"})
_DECIMAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d{1,4})?")
_HEX_ESCAPE = re.compile(r"\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8})")
_COMPARISONS = "== != === !== < > <= >="
# Loosest first. Only operators on which all the languages agree.
_STRENGTH = {
    sign: strength
    for strength, signs in enumerate(("||", "&&", _COMPARISONS, "+ -", "* / %"))
    for sign in signs.split()
}
_CREATIONS = frozenset({"new_expression", "object_creation_expression"})
_KEYS = re.compile(r'"([A-Za-z_$][\w$]*)"')


class Tokens:
    def __init__(self, root: Node, dialect: Dialect) -> None:
        self.words: list[str] = []
        self.starts: list[int] = []
        self.nodes: dict[str, list[Node]] = defaultdict(list)
        self._dialect = dialect
        self._walk(root)

    def _walk(self, root: Node) -> None:
        # Without recursion: a long chain of calls or sums is a deep tree.
        waiting: list[Node | tuple[str, int]] = [root]
        strings, implied = self._dialect.strings, self._dialect.implied_parentheses
        while waiting:
            node = waiting.pop()
            if isinstance(node, tuple):
                self._add(*node)
                continue
            kind = node.type
            if kind.endswith("comment"):
                continue
            if node.is_named:
                self.nodes[kind].append(node)
            if kind in strings and node.is_named:
                self._add_string(node)
            elif kind in _WHOLE or not (children := node.children):
                self._add(_plain(text(node).strip()), node.start_byte)
            elif kind in implied and children[0].type != "(":
                waiting += [(")", node.end_byte - 1), *reversed(children), ("(", node.start_byte)]
            elif kind == "do_block" and children[-1].type == "end":
                waiting += [("}", node.end_byte - 1), *reversed(children[1:-1]), ("{", node.start_byte)]
            elif self.words[-1:] in (["|"], ["||"], ["=>"]) and _has_idle_braces(node, children):
                # An arm in braces needs no comma.
                waiting += [(",", node.end_byte - 1)] * (self.words[-1] == "=>")
                waiting += reversed(children[1:-1])
            elif kind in _CREATIONS and not text(children[-1]).endswith((")", "}")):
                waiting += [(")", node.end_byte - 1), ("(", node.end_byte - 1), *reversed(children)]
            elif _repeats_its_type(node):
                waiting += reversed(children[1:])
            else:
                waiting += reversed(children[1:-1] if _has_idle_parentheses(node) else children)

    def _add(self, word: str, start: int) -> None:
        words = self.words
        if word in _IGNORED:
            return
        if words and words[-1] == "," and (word in CLOSERS or (word == "," and "token_tree" in self.nodes)):
            words.pop()
            self.starts.pop()
        elif word == "=>" and words and re.fullmatch(r":\w+", words[-1]):
            words[-1], word = words[-1][1:], ":"
        elif (
            word == ":" and "object" in self._dialect.lists and words and (key := _KEYS.fullmatch(words[-1]))
        ):
            words[-1] = key[1]
        words.append(self._dialect.synonyms.get(word, word))
        self.starts.append(start)

    def _add_string(self, node: Node) -> None:
        content, prefix = text(node), ""
        if node.type == "jsx_text":
            if not (content := " ".join(content.split())):
                return
        elif quoted := _QUOTED.fullmatch(content):
            prefix, content = quoted[1].lower(), re.sub(r"""\\(["'])""", r"\1", quoted[3])
        if "f" in prefix or "${" in content or "#{" in content:
            content = content.replace("'", '"')
        content = _HEX_ESCAPE.sub(lambda escape: escape[0].lower(), content)
        if "\n" in content:
            content = textwrap.dedent(content.rstrip(" \t"))
        parent = node.parent if self.words and self.words[-1].endswith('"') else None
        if parent and parent.type == "concatenated_string" and self.starts[-1] >= parent.start_byte:
            self.words[-1] = f'{self.words[-1][:-1]}{content}"'
        else:
            self._add(f'{"b" * ("b" in prefix)}"{content}"', node.start_byte)


def _plain(word: str) -> str:
    """One spelling for `.5`, `0.50` and `0.5`, and for `1E+5` and `1e5`."""
    if not word.removeprefix(".")[:1].isdigit():
        return word
    word = word.lower().replace("_", "")
    if not _DECIMAL.fullmatch(word):
        return word
    digits, mark, exponent = word.partition("e")
    whole, _, fraction = digits.partition(".")
    whole, fraction = whole or "0", fraction.rstrip("0")
    if mark:
        return f"{whole}{'.' * bool(fraction)}{fraction}e{int(exponent)}"
    return f"{whole}.{fraction or 0}"


def _has_idle_braces(node: Node, children: list[Node]) -> bool:
    """rustfmt puts them around the body of a closure or an arm, or takes them away, as its length asks."""
    in_rust = node.type == "token_tree" or (
        node.type == "block"
        and node.parent is not None
        and node.parent.type in ("closure_expression", "match_arm")
    )
    return in_rust and children[0].type == "{" and len(children) > 2 and ";" not in text(node)


def _repeats_its_type(node: Node) -> bool:
    """An element of a Go literal, as `gofmt -s` shortens it."""
    if node.type != "composite_literal" or not node.parent or node.parent.type != "literal_element":
        return False
    outer = node.parent.parent
    outer = outer.parent if outer and outer.type == "keyed_element" else outer
    listed = text(outer.prev_sibling) if outer else ""
    return listed.endswith(f"]{text(node.children[0])}")


def _has_idle_parentheses(node: Node) -> bool:
    kind = node.type
    if kind in _PARENTHESES:
        inner, outer = node.named_child(0) if node.named_child_count else None, node.parent
        if not (inner and outer and _BINDS.search(inner.type) and _OPERATES.search(outer.type)):
            return True
        within, around = (_STRENGTH.get(text(one.child_by_field_name("operator"))) for one in (inner, outer))
        if within is None or around is None or not _BINDS.search(outer.type):
            return False
        return within > around or (within == around != _STRENGTH["=="] and outer.children[0] == node)
    return kind == "formal_parameters" and node.named_child_count == 1
