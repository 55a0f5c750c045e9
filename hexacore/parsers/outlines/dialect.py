"""`Dialect`, which says how one language writes tests, and `Syntax`, a file that is parsed with a dialect.

Regular expressions find candidates in the text, and the syntax tree says which of them are real.
"""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from tree_sitter import Node

from hexacore.parsers.outlines.doctests import SkipDirective, read_session
from hexacore.parsers.outlines.outline import NOTHING, Case, Mark, MarkKind, Words, item_ranges
from hexacore.parsers.outlines.tokens import Spelling, Tokenizer
from hexacore.parsers.syntax import suffix_of
from hexacore.parsers.syntax.trees import Grammar, ancestors, is_comment, line_starts, name_of, text

Span = tuple[int, int]
Region = Literal["code", "string", "comment", "directive"]
"""Where a match starts. A `directive` is the first byte of a comment."""
UnitKind = Literal["test", "group", "helper"]

_INTERPOLATIONS = frozenset({"interpolation", "template_substitution"})
_SETUP = re.compile(r"set_?up|^before|^init", re.IGNORECASE)


class MarkRule(NamedTuple):
    """A pattern whose matches are marks.

    Its group `codes` lists what a suppression silences. Its group `name` is what a mock replaces, and
    `owner` is the object, class or module that has that name.
    """

    kind: MarkKind
    pattern: str
    region: Region = "code"
    only_in: Literal["source", "test", "any"] | None = None
    """The code in which it counts, if that is not the usual for its kind: see `marks._COUNTS_IN`."""
    near: str = ""
    """A pattern that the statement must match too."""
    needs: str = ""
    """A pattern that the file must match too."""
    in_new_files: str = NOTHING
    """For `hides`: a pattern for the matches that count even in a new file."""


class Unit(NamedTuple):
    """A test, a group of tests or a helper. Its span has its attributes and whatever is chained to it."""

    kind: UnitKind
    name: str
    span: Span
    body: Span
    is_reference: bool = False
    """See `Case.is_reference`."""

    @classmethod
    def declared(cls, kind: UnitKind, node: Node, start: int | None = None) -> "Unit":
        """Return the unit of a function or class whose node has the fields `name` and `body`."""
        body = node.child_by_field_name("body")
        span = (node.start_byte if start is None else start, node.end_byte)
        return cls(kind, name_of(node), span, body.byte_range if body else (span[1], span[1]))


class Declaration(NamedTuple):
    """A function that has a name."""

    name: str
    start: int
    """Where its attributes start."""
    node: Node
    body: Node | None


class Arm(NamedTuple):
    """The parts of a branch."""

    condition: Span
    result: Node | None
    subject: Span | None = None
    """If the condition is a pattern: what is matched against it."""


class Dialect(Spelling, Protocol):
    """What a language's `outline.py` tells the judge. The sets hold node types, and the strings patterns."""

    language: Grammar
    blocks: frozenset[str]
    """Their children are statements."""
    functions: frozenset[str]
    lists: frozenset[str]
    assignments: frozenset[str]
    ifs: frozenset[str]
    tries: frozenset[str]
    loops: frozenset[str]
    choices: frozenset[str]
    """They have a condition, and are not among `ifs`: an `else if`, and a ternary."""
    clauses: frozenset[str]
    """The arms of a `switch` or `match`."""
    entries: frozenset[str]
    """A key with its value, in a table."""

    mark_rules: tuple[MarkRule, ...]
    assertion: str
    messages: tuple[tuple[str, int], ...] = ()
    """Assertions that take a message, and how many arguments come before it."""
    failure: str
    """A call that fails a test outright, so that the condition around it is the assertion."""
    equality: str
    """The name of a comparison where it is defined. The groups `unequal` and `order` mark those kinds."""
    equal_order: str = NOTHING
    """The answer, in lower case, with which an `order` comparison says "equal", if that is not 0."""
    defers: str = NOTHING
    """The start of a statement that catches a failure inside it, or runs its code too late."""
    row: str = NOTHING
    """An attribute that is one case of a test."""
    conditional_skip: str = "(?i)if|unless"
    """Found in the name of a skip whose arguments are its condition."""
    outright_skip: str
    """Matches from the start of a skip or an expected failure that has no condition of its own."""
    skip_variable: str = NOTHING
    """The variable whose skips apply to its whole file or group."""
    prompt: str = NOTHING
    """The prompt of the examples in strings that run as doctests."""
    skip_directive: SkipDirective | None = None

    raises: str = r"\b(?:raise|throw)\b"
    """The start of a statement that ends in an error."""
    unfinished: str = NOTHING
    """The language's own error for code that is not written."""
    returns_last_value: bool = False
    """A function's value is that of its last expression."""

    entry: str = NOTHING
    """The head of a statement that only the program itself runs, and no test that imports it."""
    program_path: str = NOTHING
    """The path of a file that is a program, beyond the usual `bin/` or `cli`."""
    main_file: str = NOTHING
    """Found in a file that is part of a program, and so may exit with a failure."""
    exit_with_message: str = NOTHING
    """An exit whose argument is a message, so that it still reports success."""

    setting_calls: Mapping[str, str] = MappingProxyType({})
    """For settings written as code: the functions whose arguments are the values of a key."""

    def grammar(self, suffix: str) -> Grammar:
        return self.language

    def code(self, source: bytes, suffix: str) -> bytes:
        """Return the file with everything but this language's code blanked out."""
        return source

    def is_if(self, node: Node) -> bool:
        return node.type in self.ifs

    def is_loop(self, node: Node) -> bool:
        return node.type in self.loops

    def units(self, syntax: "Syntax") -> Iterable[Unit]:
        """Return the file's tests, groups and helpers."""

    def declarations(self, syntax: "Syntax") -> Iterator[Declaration]:
        """Yield the functions that have a name, or are given one where they are written."""
        for node in syntax.nodes(*self.functions):
            holder = node.parent or node
            named = node if name_of(node) else holder
            if name := name_of(named) or text(holder.child_by_field_name("key")):
                whole = holder if holder.type == "decorated_definition" else named
                yield Declaration(name, whole.start_byte, node, node.child_by_field_name("body"))

    def arms(self, syntax: "Syntax") -> Iterable[Arm]:
        """Return the branches that are none of `ifs`, `choices`, `clauses` and `entries`."""
        return ()

    def is_setup(self, syntax: "Syntax", helper: Unit) -> bool:
        """Return whether a helper runs before each test of its group, so that its skips apply to them."""
        return bool(_SETUP.search(helper.name))

    def skipped_name(self, mark: Mark) -> str:
        """Return the name of the unit that a skip outside any unit may be about."""
        return mark.text

    def aliases(self, syntax: "Syntax") -> Iterable[MarkRule]:
        """Return more rules, for the names under which this file imports skips."""
        return ()

    def asserted(self, syntax: "Syntax", node: Node) -> tuple[Node, Span]:
        """Return the statement of an assertion, and the part of it that says what must hold."""
        statement = syntax.statement(node)
        return statement, statement.byte_range

    def without_message(self, words: Words) -> Words:
        """Return an assertion without its failure message, which is no part of what it asserts."""
        called = "".join(words[: words.index("(")]) if "(" in words else ""
        kept = next((count for name, count in self.messages if re.fullmatch(name, called)), 0)
        arguments = list(item_ranges(words))
        if not kept or len(arguments) <= kept:
            return words
        first = words[arguments[kept][0]]
        takes_the_rest = len(arguments) == kept + 1 or re.search("[%{]", first)
        is_message = first == "msg" or (first.startswith('"') and takes_the_rest)
        return (*words[: arguments[kept - 1][1]], *words[arguments[-1][1] :]) if is_message else words

    def definitions(self, syntax: "Syntax") -> Iterable[tuple[str, Span]]:
        """Return the values that get a name without an assignment."""
        return ()

    def is_table(self, node: Node) -> bool:
        """Return whether a list in the head of a test holds its cases."""
        return True

    def inline_tests(self, syntax: "Syntax") -> list[Span]:
        """Return the parts of a source file that are test code."""
        return []

    def doctests(self, syntax: "Syntax") -> Iterator[Case]:
        for string in dict.fromkeys(node for _, node in syntax.find(self.prompt, "string")):
            session = textwrap.dedent(text(string))
            yield from read_session(syntax.line(string.start_byte), session, self.prompt, self.skip_directive)

    def named_settings(self, syntax: "Syntax") -> dict[str, Node]:
        """Return the value of each name that a settings file written as code defines."""
        return {}


class Syntax:
    """One file, with the queries on its syntax tree that work in every language."""

    def __init__(self, path: str, source: bytes, dialect: Dialect) -> None:
        suffix = suffix_of(path).lower()
        self.path, self.dialect = path, dialect
        self.source = dialect.code(source, suffix)
        self.control_flow = dialect.ifs | dialect.tries | dialect.loops
        self._grammar = dialect.grammar(suffix)

    @cached_property
    def root(self) -> Node:
        # Lazy, since most source files have no candidate for any mark and need no parsing.
        return self._grammar.parse(self.source)

    @cached_property
    def tokens(self) -> Tokenizer:
        return Tokenizer(self.root, self.dialect)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.source)

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def text(self, span: Span) -> str:
        return self.source[span[0] : span[1]].decode(errors="replace")

    def indexes(self, span: Span) -> range:
        """Return the positions in `tokens.words` of the words that start in a span."""
        return range(bisect_left(self.tokens.starts, span[0]), bisect_left(self.tokens.starts, span[1]))

    def words(self, span: Span) -> Words:
        indexes = self.indexes(span)
        return tuple(self.tokens.words[indexes.start : indexes.stop])

    def words_of(self, node: Node) -> Words:
        """Return a node's words, without the cost of cutting the whole file into words."""
        return tuple(Tokenizer(node, self.dialect).words)

    def nodes(self, *types: str) -> list[Node]:
        """Return all nodes of these types, in the order of the text."""
        found = (node for name in types for node in self.tokens.nodes.get(name, ()))
        return sorted(found, key=lambda node: node.start_byte)

    def at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def find(self, pattern: str, region: Region = "code") -> Iterator[tuple[re.Match[bytes], Node]]:
        """Yield each match that starts in this kind of region, with the node in which it starts."""
        for match in re.finditer(pattern.encode(), self.source, re.MULTILINE):
            found, node = self._region(self.at(match.start()))
            starts_comment = found == "comment" and node.start_byte == match.start()
            if found == region or (region == "directive" and starts_comment):
                yield match, node

    def contains(self, pattern: str) -> bool:
        """Return whether a pattern matches anywhere, in strings and comments too."""
        return re.search(pattern.encode(), self.source, re.MULTILINE) is not None

    def _region(self, node: Node) -> tuple[Region, Node]:
        for outer in (node, *ancestors(node, 4)):
            if is_comment(outer):
                # In some grammars a comment has parts.
                return "comment", next(filter(is_comment, ancestors(outer, 1)), outer)
            if outer.type in self.dialect.strings and outer.is_named:
                return "string", outer
            if outer.type in _INTERPOLATIONS:
                break
        return "code", node

    def statement(self, node: Node) -> Node:
        """Return the statement that a node is in, or the expression that is a function's whole body."""
        while (parent := node.parent) and parent.type not in self.dialect.blocks:
            if parent.type in self.dialect.functions and node.end_byte >= parent.end_byte - 1:
                break
            # A branch without braces.
            if parent.type in self.control_flow and node.type.endswith("statement"):
                break
            if parent.type.endswith("_modifier") and node == parent.child_by_field_name("body"):
                break
            node = parent
        return node

    def function(self, node: Node) -> Node | None:
        """Return the innermost function around a node."""
        return next((outer for outer in ancestors(node) if outer.type in self.dialect.functions), None)

    def outermost(self, node: Node, types: frozenset[str], span: Span | None = None) -> Iterator[Node]:
        """Yield the nodes of these types below `node`, but none inside another or in a nested function."""
        start, end = span or (-1, len(self.source) + 1)
        for child in node.named_children:
            if child.end_byte <= start or child.start_byte >= end:
                continue
            inside = start <= child.start_byte and child.end_byte <= end
            if inside and child.type in types:
                yield child
            elif not inside or child.type not in self.dialect.functions:
                yield from self.outermost(child, types, span)

    def within(self, span: Span, types: frozenset[str]) -> Iterator[Node]:
        """Yield the outermost nodes of these types in a span."""
        node = self.root.descendant_for_byte_range(*span) or self.root
        return self.outermost(node.parent or node, types, span)

    def head(self, unit: Unit) -> str:
        """Return the text of a unit before its body."""
        return self.text((unit.span[0], unit.body[0]))

    def called_units(self, pattern: str) -> Iterator[Unit]:
        """Yield the units that are written as a call with a title and a block. `group` marks groups."""
        for match, node in self.find(pattern):
            statement = self.statement(node)
            is_first = statement.start_byte == match.start()
            starts_statement = is_first or self.text((statement.start_byte, match.start())) == "await "
            if starts_statement and (unit := self._called_unit(match, statement)):
                yield unit

    def _called_unit(self, match: re.Match[bytes], call: Node) -> Unit | None:
        dialect = self.dialect
        parts = list(self.outermost(call, dialect.functions | dialect.strings | dialect.lists))
        bodies = [part.byte_range for part in parts if part.type in dialect.functions]
        titles = [text(part) for part in parts if part.type in dialect.strings and "\n" not in text(part)]
        if not bodies and not titles:
            return None
        body = max(bodies, key=lambda span: span[1] - span[0], default=(call.end_byte, call.end_byte))
        first_argument = " ".join(self.text((match.end(), body[0])).strip("( ").split()[:1])
        if first_argument.endswith(",") and not match.groupdict().get("group"):
            first_argument = f"{{{first_argument[:-1]}}}"  # A computed title is one placeholder.
        name = titles[0][1:-1].replace("\\", "") if titles else first_argument
        return Unit("group" if match.groupdict().get("group") else "test", name, call.byte_range, body)


class Units:
    """A file's tests, groups and helpers, indexed by position."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self.all: list[Unit] = []
        self.parents: dict[Unit, Unit | None] = {}
        self._starts: list[int] = []
        for unit in sorted(units, key=lambda unit: (unit.span[0], -unit.span[1])):
            parent = self.at(unit.span[0])
            # A function that a test defines for itself is part of that test.
            stands_alone = parent is None or parent.kind == "group" or unit.kind == "test"
            if stands_alone and unit not in self.parents:
                self.parents[unit] = parent
                self.all.append(unit)
                self._starts.append(unit.span[0])

    def above(self, unit: Unit) -> Iterator[Unit]:
        """Yield the units around this one, innermost first."""
        while parent := self.parents[unit]:
            yield (unit := parent)

    def at(self, offset: int) -> Unit | None:
        """Return the innermost unit at an offset."""
        if not (index := bisect_right(self._starts, offset)):
            return None
        last = self.all[index - 1]
        return next((unit for unit in (last, *self.above(last)) if holds(unit.span, offset)), None)


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def condition_of(branch: Node) -> Span:
    if condition := branch.child_by_field_name("condition"):
        return condition.byte_range
    parts = [child for child in branch.named_children if child != branch.child_by_field_name("target")]
    return parts[0].byte_range if parts else branch.byte_range


def holds(span: Span, offset: int) -> bool:
    return span[0] <= offset < span[1]
