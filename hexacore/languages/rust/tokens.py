"""Rust as tokens with matched brackets.

The grammar tells code from comments and strings, but leaves the arguments of macros as bare tokens, and
those hold paths, imports and whole modules. So everything is read as tokens, in one way.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import zip_longest

import tree_sitter_rust

from hexacore.parsers.syntax.trees import Grammar, line_starts, text, without

_GRAMMAR = Grammar(
    tree_sitter_rust.language(),
    "[(line_comment) (block_comment) (char_literal) (string_content)] @prose"
    "[(string_literal) (raw_string_literal)] @string",
)
_TOKEN = re.compile(rb"(?:r#|[$'#])?[\w\x80-\xff]+|::|[-=]>|!=|\.\.=?|\S")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_QUALIFIERS = ("pub", "async", "unsafe", "default", "extern")
_BRACED_ITEMS = ("fn", "impl", "struct", "enum", "union", "trait", "mod", "macro_rules")
_PLAIN_ITEMS = ("use", "let", "const", "static", "type")
OPENERS = ("(", "[", "{")
STRING = '"'


def is_name(token: str) -> bool:
    return token[:1].isidentifier()


class Tokens:
    def __init__(self, source: bytes) -> None:
        found = _GRAMMAR.captures(_GRAMMAR.parse(source))
        self._strings = {node.start_byte: node for node in found.get("string", ())}
        code = bytearray(without(source, (*found.get("prose", ()), *self._strings.values())))
        for start in self._strings:
            code[start] = ord(STRING)
        matches = list(_TOKEN.finditer(bytes(code)))
        self._words = [match[0].decode(errors="replace").removeprefix("r#") for match in matches]
        self._offsets = [match.start() for match in matches]
        self._line_starts = line_starts(source)
        self.count = len(matches)
        self.closing: dict[int, int] = {}
        """For each opening bracket, the last token that belongs to it."""
        if not self._match_brackets(set()):
            self._match_brackets(set(self._line_starts))

    def __getitem__(self, index: int) -> str:
        return self._words[index] if 0 <= index < self.count else ""

    def where(self, words: frozenset[str], capitals: bool) -> list[int]:
        """The tokens that are one of the words, that `::` or `!` follows, or that start with a capital."""
        pairs = enumerate(zip_longest(self._words, self._words[1:]))
        return [
            index
            for index, (word, following) in pairs
            if word in words or following in ("::", "!") or (capitals and word[:1].isupper())
        ]

    def line(self, index: int) -> int:
        return bisect_right(self._line_starts, self._offsets[min(index, self.count - 1)])

    def string(self, index: int) -> str | None:
        if self[index] != STRING or not (node := self._strings.get(self._offsets[index])):
            return None
        return text(node).partition('"')[2].rpartition('"')[0].replace("\\\\", "/").replace("\\", "/")

    def after(self, index: int) -> int:
        """The next token that is not inside this one's brackets."""
        return self.closing.get(index, index) + 1

    def arguments(self, opener: int) -> Iterator[int]:
        """The first token of each comma-separated part in a pair of brackets."""
        index = opener + 1
        while index < self.closing.get(opener, opener):
            if index == opener + 1 or self[index - 1] == ",":
                yield index
            index = self.after(index)

    def item_end(self, index: int) -> int:
        """The last token of the item, statement, field or match arm that starts here."""
        while self[index] == "#" or self[index] in _QUALIFIERS:
            has_argument = self[index + 1] in ("[", STRING) or (self[index], self[index + 1]) == ("pub", "(")
            index = self.after(index + 1) if has_argument else index + 1
        first = self[index]
        braced = first in _BRACED_ITEMS or (first == "const" and self[index + 1] in ("fn", *_QUALIFIERS))
        plain = not braced and first in _PLAIN_ITEMS
        goes_on = ("=>", "|", ".", "?", *(("else",) if first == "if" else ()))
        angles = 0
        while (word := self[index]) and word not in _OPENER_OF:
            angles = max(angles + (word == "<") - (word == ">"), 0) if word != "=>" else 0
            if word == ";" or (word == "," and not (braced or plain or angles)):
                return index
            index = self.after(index)
            if word == "{" and not plain and self[index] not in goes_on:
                break
        return index - 1

    def _match_brackets(self, margin: set[int]) -> bool:
        """Whether they balance. If not, an item at the left `margin` ends all that is still open."""
        words, closing = self._words, self.closing
        waiting: list[int] = []
        balanced = True
        for index, word in enumerate(words):
            if word in OPENERS:
                waiting.append(index)
            elif opener := _OPENER_OF.get(word):
                is_stray = margin and len(waiting) == 1 and self._offsets[index] not in margin
                if is_stray and word == "}" and self.line(index) != self.line(waiting[0]):
                    continue
                while word == "}" and waiting and words[waiting[-1]] != opener:
                    closing[waiting.pop()], balanced = index - 1, False
                if waiting and words[waiting[-1]] == opener:
                    closing[waiting.pop()] = index
                else:
                    balanced = False
            elif margin and self._offsets[index] in margin and word != "where":
                closing.update(dict.fromkeys(waiting, index - 1))
                waiting.clear()
        closing.update(dict.fromkeys(waiting, self.count - 1))
        return balanced and not waiting
