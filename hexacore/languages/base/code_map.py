"""Reduces one version of a source file to its functions and statements, and to where they can be edited.

This runs in the parser processes. The result holds offsets and digests, and no syntax tree.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from hexacore.languages.base.mutations import Mutation, MutationFinder
from hexacore.languages.base.probes import Edits, Function, Probing, parts
from hexacore.parsers.outlines.dialect import Span, Syntax
from hexacore.parsers.outlines.outline import digest

ANONYMOUS = "<anonymous>"
"""The name of a function that has none and stands outside any other, such as the handler of a route."""

# What a node is inside. A callback may wrap a whole module, so each named function in it counts.
_Place = Literal["outside", "callback", "function"]


class CodeUnit(NamedTuple):
    """A function, or a statement outside any, without the units inside it."""

    name: str
    """With its classes and modules, as in `Cart.total`. A statement has only theirs."""
    is_function: bool
    line: int
    digest: str
    """The same for the same code, however it is formatted."""
    lines: tuple[tuple[int, str], ...] = ()
    """The number of each line with code, and a digest of that code."""
    entry: Edits = ()
    mutations: tuple[Mutation, ...] = ()
    is_broken: bool = False
    bars_probes: bool = False


class InlineTest(NamedTuple):
    scope: str
    span: Span


class CodeMap(NamedTuple):
    units: tuple[CodeUnit, ...] = ()
    load_entry: Edits = ()
    preamble: Edits = ()
    mutant_preamble: Edits = ()
    importer: str | None = None
    """The file that must hold the preamble in this one's place. Empty if it can't be told which."""
    inline_tests: tuple[InlineTest, ...] = ()
    scope_ends: tuple[tuple[str, int], ...] = ()
    """Each scope, as `InlineTest` names it, with the offset at which a member can be added to it."""


@dataclass
class _Draft:
    """A unit whose words are being collected."""

    name: str
    is_function: bool = False
    entry: Edits = ()
    bars_probes: bool = False
    words: list[tuple[int, str]] = field(default_factory=list)
    """Each with its line."""
    mutations: list[Mutation] = field(default_factory=list)
    is_broken: bool = False

    def finished(self) -> CodeUnit:
        by_line: dict[int, list[str]] = {}
        for line, word in self.words:
            by_line.setdefault(line, []).append(word)
        whole = digest([word for _, word in self.words])
        lines = tuple((line, digest(words)) for line, words in by_line.items())
        mutations = tuple(self.mutations)
        return CodeUnit(
            self.name,
            self.is_function,
            lines[0][0],
            whole,
            lines,
            self.entry,
            mutations,
            self.is_broken,
            self.bars_probes,
        )


class _Reader:
    """Gives each byte of a file to the innermost unit that holds it."""

    def __init__(self, probing: Probing, syntax: Syntax) -> None:
        self.probing, self.syntax = probing, syntax
        self.drafts: list[_Draft] = []
        self.owners: list[_Draft | None] = [None] * (len(syntax.source) + 1)
        self.scope_bodies: dict[Node, str] = {syntax.root: ""}
        """With the head of each scope, which tells two scopes of one name apart."""
        self._functions: dict[str, _Draft] = {}

    def read(self, inert: Iterable[Span]) -> list[CodeUnit]:
        self._find_units()
        for span in inert:
            self._give(span, None)
        tokens = self.syntax.tokens
        words = [*self.probing.unspelt(self.syntax), *zip(tokens.starts, tokens.words, strict=True)]
        for offset, word in sorted(words, key=lambda placed: placed[0]):
            if owner := self.owners[offset]:
                owner.words.append((self.syntax.line(offset), word.replace("\r\n", "\n")))
        for mutation in MutationFinder(self.probing, self.syntax):
            if owner := self.owners[mutation.edits[0].start]:
                owner.mutations.append(mutation)
        self._mark_errors()
        return [draft.finished() for draft in self.drafts if draft.words]

    def _find_units(self) -> None:
        root = self.syntax.root
        self._add(_Draft(""), root.byte_range)
        functions: list[tuple[str, Function]] = []
        # Without recursion: a long chain of calls or sums is a deep tree.
        waiting: list[tuple[Node, str, _Place]] = [(root, "", "outside")]
        while waiting:
            node, name, place = waiting.pop()
            if function := self._function(node, place):
                functions.append((_joined(name, function.name), function))
                if not function.entry:
                    continue
                if function.name == ANONYMOUS:
                    place = "callback"
                else:
                    name, place = _joined(name, function.name), "function"
            elif (scope := self.probing.scope(node)) and scope.body:
                name = _joined(name, scope.name)
                if place == "outside":
                    head = self.syntax.words((node.start_byte, scope.body.start_byte))
                    self.scope_bodies[scope.body] = " ".join((name, *head))
            if node in self.scope_bodies:
                for member in parts(node):
                    self._add(_Draft(name), member.byte_range)
            if not node.is_error:
                waiting += ((child, name, place) for child in reversed(node.named_children))
        for name, function in functions:
            self._add_function(name, function)

    def _function(self, node: Node, place: _Place) -> Function | None:
        """Return the function that a node defines, if it counts as one of its own in this place."""
        types = self.probing.nested_function_types if place == "function" else self.probing.function_types
        if node.type in types and (function := self.probing.function(node)):
            return function
        is_callback = place == "outside" and node.type in self.probing.callback_types
        if is_callback and (entry := self.probing.callback_entry(node)):
            return Function(ANONYMOUS, node.byte_range, entry)
        return None

    def _add_function(self, name: str, function: Function) -> None:
        if self.probing.has_clauses and (earlier := self._functions.get(name)):
            earlier.entry += function.entry
            self._give(function.span, earlier)
        else:
            self._functions[name] = _Draft(
                name, is_function=True, entry=function.entry, bars_probes=function.bars_probes
            )
            self._add(self._functions[name], function.span)

    def _add(self, draft: _Draft, span: Span) -> None:
        self.drafts.append(draft)
        self._give(span, draft)

    def _give(self, span: Span, owner: _Draft | None) -> None:
        self.owners[span[0] : span[1]] = [owner] * (span[1] - span[0])

    def _mark_errors(self) -> None:
        """Mark the units that hold a syntax error. Grammars lag behind, so the others are still used."""
        waiting = [self.syntax.root] if self.syntax.root.has_error else []
        while waiting:
            node = waiting.pop()
            faulty = [child for child in node.children if child.has_error]
            if node.is_error or not faulty:
                # What is missing has no width, and belongs to the code before it.
                start = max(0, min(node.start_byte, node.end_byte - 1))
                for owner in filter(None, self.owners[start : node.end_byte]):
                    owner.is_broken = True
            else:
                waiting += faulty


def read_code_map(probing: Probing, path: str, source: bytes) -> CodeMap:
    syntax = probing.parse(path, source)
    tests = probing.dialect.inline_tests(syntax)
    reader = _Reader(probing, syntax)
    units = reader.read([*probing.inert(syntax), *tests])
    if markup := probing.markup(path, source):
        units.append(CodeUnit("", False, 1, digest([markup.decode("latin-1")])))
    scopes = reader.scope_bodies
    return CodeMap(
        tuple(units),
        probing.load_entry(syntax),
        probing.preamble(syntax),
        probing.mutant_preamble(syntax),
        probing.importer(syntax),
        tuple(InlineTest(scopes[body], span) for span in tests if (body := _holder(syntax, span)) in scopes),
        tuple((head, body.end_byte - 1 if head else len(source)) for body, head in scopes.items()),
    )


def _holder(syntax: Syntax, span: Span) -> Node:
    """Return the node among whose children a span lies."""
    node = syntax.root.descendant_for_byte_range(*span) or syntax.root
    return node.parent if node.byte_range == span and node.parent else node


def _joined(scope_name: str, name: str) -> str:
    return ".".join(filter(None, (scope_name, name)))
