"""Cuts a syntax tree into words that no formatter changes."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Protocol

from tree_sitter import Node

from hexacore.parsers.outlines.outline import CLOSERS
from hexacore.parsers.syntax.trees import text

NodeOrWord = Node | tuple[str, int]
"""A node, or a word that is not in the text and the offset at which to put it."""

_QUOTED = re.compile(r"""([A-Za-z@$~]*#*)(\"\"\"|'''|["'`])(.*)\2#*""", re.DOTALL)
_DELIMITED = re.compile(r"(%[qQ]?|~[sS])([(\[{<|!/])(.*)[)\]}>|!/]", re.DOTALL)
# A quote or a slash needs no escape, and a backslash that starts no escape need not be doubled.
_NEEDLESS_ESCAPE = re.compile(r"""\\(["'`/]|\\(?![\\"'`/abefnrtvxuUN\d]))|(\\\\)""")
_PARENTHESES = frozenset({"parenthesized_expression", "parenthesized_statements"})
_BINDS = re.compile(
    r"binary|operator|ternary|conditional|additive|multiplicative|logical|equality|relational"
)
_OPERATES = re.compile(rf"{_BINDS.pattern}|unary|member|attribute|selector|field_expression")
_SINGLE_WORDS = frozenset({"variable_name", "simple_symbol", "atom"})
_IGNORED = frozenset({";", "", "\\"})
_DECIMAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d{1,4})?")
_HEX_ESCAPE = re.compile(r"\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8})")
_COMPARISONS = "== != === !== < > <= >="
# Loosest first. Only operators on which all the languages agree.
_PRECEDENCE = {
    sign: precedence
    for precedence, signs in enumerate(("||", "&&", _COMPARISONS, "+ -", "* / %"))
    for sign in signs.split()
}
_CREATIONS = frozenset({"new_expression", "object_creation_expression"})
_QUOTED_KEY = re.compile(r'"([A-Za-z_$][\w$]*)"')


class Spelling(Protocol):
    """The part of a `Dialect` that says which spellings of code mean the same."""

    strings: frozenset[str]
    implied_parentheses: frozenset[str] = frozenset()
    """Lists of arguments that may be written without parentheses."""
    synonyms: Mapping[str, str] = MappingProxyType({})
    bare_keys: bool = False
    """The quotes around a key in a map are optional."""

    def respell(self, node: Node, previous_word: str) -> Sequence[NodeOrWord] | None:
        """Return what to read in place of a node's children, if a formatter may write them another way."""
        return None


class Tokenizer:
    """The words below a node, the offset of each, and the named nodes by type."""

    def __init__(self, root: Node, spelling: Spelling) -> None:
        self.words: list[str] = []
        self.starts: list[int] = []
        self.nodes: dict[str, list[Node]] = defaultdict(list)
        self._spelling = spelling
        # Without recursion: a long chain of calls or sums is a deep tree.
        waiting: list[NodeOrWord] = [root]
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
            if kind in spelling.strings and node.is_named:
                self._add_string(node)
            elif kind in _SINGLE_WORDS or not (children := node.children):
                self._add(_normal_number(text(node).strip()), node.start_byte)
            else:
                waiting += reversed(self._parts(node, children))

    def _parts(self, node: Node, children: list[Node]) -> Sequence[NodeOrWord]:
        kind, start, last = node.type, node.start_byte, node.end_byte - 1
        if kind in self._spelling.implied_parentheses and children[0].type != "(":
            return [("(", start), *children, (")", last)]
        if kind == "do_block" and children[-1].type == "end":
            return [("{", start), *children[1:-1], ("}", last)]
        if kind in _CREATIONS and not text(children[-1]).endswith((")", "}")):
            return [*children, ("(", last), (")", last)]
        if kind == "scope_resolution" and children[0].type == "::":
            return children[1:]
        if _has_needless_parentheses(node):
            return [child for child in children[1:-1] if child.type != ","]
        return self._spelling.respell(node, self._last_word) or children

    @property
    def _last_word(self) -> str:
        return self.words[-1] if self.words else ""

    def _add(self, word: str, start: int) -> None:
        if word in _IGNORED:
            return
        previous = self._last_word
        # In a macro's tokens, a comma that `respell` adds may meet one that was there.
        if previous == "," and (word in CLOSERS or (word == "," and "token_tree" in self.nodes)):
            self.words.pop()
            self.starts.pop()
        elif word == "=>" and re.fullmatch(r":\w+", previous):
            self.words[-1], word = previous[1:], ":"
        elif word == ":" and self._spelling.bare_keys and (key := _QUOTED_KEY.fullmatch(previous)):
            self.words[-1] = key[1]
        self.words.append(self._spelling.synonyms.get(word, word))
        self.starts.append(start)

    def _add_string(self, node: Node) -> None:
        prefix, content = _string_parts(node)
        if node.type == "jsx_text" and not content:
            return
        parent = node.parent if self._last_word.endswith('"') else None
        if parent and parent.type == "concatenated_string" and self.starts[-1] >= parent.start_byte:
            self.words[-1] = f'{self.words[-1][:-1]}{content}"'
        else:
            self._add(f'b"{content}"' if "b" in prefix else f'"{content}"', node.start_byte)


def _string_parts(node: Node) -> tuple[str, str]:
    """Return a string's prefix, and its content with one spelling for quotes, escapes and indentation."""
    prefix, content = "", text(node)
    if node.type == "jsx_text":
        content = " ".join(content.split())
    elif quoted := _QUOTED.fullmatch(content) or _DELIMITED.fullmatch(content):
        prefix, content = quoted[1].lower(), _NEEDLESS_ESCAPE.sub(r"\1\2", quoted[3])
    if "f" in prefix or "${" in content or "#{" in content:
        content = content.replace("'", '"')
    content = _HEX_ESCAPE.sub(lambda escape: escape[0].lower(), content)
    return prefix, textwrap.dedent(content.rstrip(" \t")) if "\n" in content else content


def _normal_number(word: str) -> str:
    """Return one spelling for `.5`, `0.50` and `0.5`, and for `1E+5` and `1e5`. Other words stay."""
    if not word.removeprefix(".")[:1].isdigit():
        return word
    word = word.lower().replace("_", "")
    if not _DECIMAL.fullmatch(word):
        return word
    digits, has_exponent, exponent = word.partition("e")
    whole, _, fraction = digits.partition(".")
    whole, fraction = whole or "0", fraction.rstrip("0")
    if has_exponent:
        return f"{whole}.{fraction}".rstrip(".") + f"e{int(exponent)}"
    return f"{whole}.{fraction or 0}"


def _has_needless_parentheses(node: Node) -> bool:
    if node.type not in _PARENTHESES:
        return node.type == "formal_parameters" and node.named_child_count == 1
    inner, outer = node.named_child(0) if node.named_child_count else None, node.parent
    if not (inner and outer and _BINDS.search(inner.type) and _OPERATES.search(outer.type)):
        return True
    # They are needless if the inner operation would be done first anyway.
    within, around = (_PRECEDENCE.get(text(part.child_by_field_name("operator"))) for part in (inner, outer))
    if within is None or around is None or not _BINDS.search(outer.type):
        return False
    return within > around or (outer.children[0] == node and within == around != _PRECEDENCE["=="])
