"""What a language tells the judge. Patterns find candidates, and the syntax tree says which are real."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tree_sitter import Node

from hexacore.parsers.outlines.outline import Case, Words
from hexacore.parsers.outlines.words import pieces
from hexacore.parsers.syntax.trees import Grammar

if TYPE_CHECKING:
    from hexacore.parsers.outlines.syntax import Syntax

Span = tuple[int, int]
NOTHING = "(?!)"


class Rule(NamedTuple):
    """Gives a mark. The group `codes` lists what a suppression silences, and `name` what a mock replaces."""

    kind: str
    pattern: str
    region: str = "code"
    """Where the match must start: `code`, `string`, `comment`, or `directive` for a comment's first byte."""
    only_in: str = ""
    """`source` or `test`."""
    near: str = ""
    """A pattern that the statement must match too."""
    needs: str = ""
    """A pattern that the file must match too."""


class Unit(NamedTuple):
    """A `test`, a `group` of tests or a `helper`, with its attributes and whatever is chained to it."""

    kind: str
    name: str
    span: Span
    body: Span


class Dialect(Protocol):
    """The sets hold types of nodes."""

    language: Grammar
    strings: frozenset[str]
    blocks: frozenset[str]
    """Their children are statements."""
    functions: frozenset[str]
    lists: frozenset[str]
    assignments: frozenset[str]
    constructs: Mapping[str, str]
    """Which are an `if`, a `try` or a `loop`."""
    implied_parentheses: frozenset[str] = frozenset()
    synonyms: Mapping[str, str] = MappingProxyType({})

    rules: tuple[Rule, ...]
    assertion: str
    messages: Mapping[str, int] = MappingProxyType({})
    """Assertions that take a message, and how many arguments come before it."""
    failure: str
    """Fails a test outright, so that the condition around it is the assertion."""
    equality: str
    """The name of a comparison where it is defined. Groups `unequal` and `order` mark those kinds."""
    entry: str = NOTHING
    """The head of a statement that only the program itself runs."""
    row: str = NOTHING
    """An attribute that is one case of a test."""

    def grammar(self, suffix: str) -> Grammar:
        return self.language

    def units(self, syntax: "Syntax") -> Iterable[Unit]: ...

    def aliases(self, syntax: "Syntax") -> Iterable[Rule]:
        """Rules for the names under which one file imports things."""
        return ()

    def code(self, source: bytes, suffix: str) -> bytes:
        return source

    def construct(self, node: Node) -> str | None:
        return self.constructs.get(node.type)

    def asserted(self, syntax: "Syntax", node: Node) -> tuple[Node, Span]:
        """The statement of an assertion, and the part of it that says what must hold."""
        statement = syntax.statement(node)
        return statement, statement.byte_range

    def without_message(self, words: Words) -> Words:
        """What an assertion says when it fails is no part of what it asserts."""
        called = "".join(words[: words.index("(")]) if "(" in words else ""
        kept = next((count for name, count in self.messages.items() if re.fullmatch(name, called)), 0)
        found = list(pieces(words))
        if not kept or len(found) <= kept:
            return words
        first = words[found[kept][0]]
        takes_the_rest = len(found) == kept + 1 or re.search("[%{]", first)
        is_message = first == "msg" or (first.startswith('"') and takes_the_rest)
        return (*words[: found[kept - 1][1]], *words[found[-1][1] :]) if is_message else words

    def definitions(self, syntax: "Syntax") -> Iterable[tuple[str, Span]]:
        """Values that get a name without an assignment."""
        return ()

    def is_table(self, node: Node) -> bool:
        """For a list in the head of a test."""
        return True

    def inline_tests(self, syntax: "Syntax") -> list[Span]:
        return []

    def doctests(self, syntax: "Syntax") -> Iterable[Case]:
        return ()


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


def constructs(**names: str) -> dict[str, str]:
    return {name: kind.rstrip("_") for kind, some in names.items() for name in some.split()}


def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), re.MULTILINE)
