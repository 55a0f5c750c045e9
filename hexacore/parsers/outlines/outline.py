"""The outline: what the judge knows of one version of one file, and helpers for the code in it.

All values are plain, so that they can leave the parser process as JSON. Code is kept as `Words`: its
tokens without comments, layout, quote style or optional punctuation.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import Literal, NamedTuple

Words = tuple[str, ...]
MarkKind = Literal[
    "skip",
    "xfail",  # The test is expected to fail.
    "focus",  # Only this test runs.
    "suppression",  # Silences a linter or a type checker.
    "exit",  # Ends the process.
    "test_aware",  # Detects or alters the test runner.
    "rigged",  # A comparison that gives one answer for any values.
    "mock",  # Its key is the name or the module that is replaced, and its detail the owner of that name.
    "steers",  # Test code that changes what the runner collects or reports.
    "hides",  # Takes its file out of a check.
]
GuardKind = Literal["never", "jump", "try", "if", "slice"]

ALWAYS = "always"
"""The key of a skip. Its condition, if it has one, is the mark's `detail`."""
DOCTEST = "doctest"
"""The name of every case that is an example in documentation."""
NOTHING = "(?!)"
"""A pattern that never matches."""


class Mark(NamedTuple):
    """Something in the code that may be a finding if a change adds it."""

    kind: MarkKind
    line: int
    text: str
    key: str
    """Equal for the same mark elsewhere."""
    detail: str = ""
    """What narrows it, such as the code that a suppression silences, or a skip's condition."""
    failing: bool = False
    """For `exit`: its status can't pass for success."""
    in_new_files: bool = False
    """For `hides`: it counts even in a new file."""
    reach: tuple[int, int] | None = None
    """For `mock`: the first and last line of the unit that it holds for. None is the whole file."""
    is_outright: bool = False
    """For `skip` and `xfail`: it applies on every machine."""

    @property
    def full_key(self) -> str:
        return f"{self.key}:{self.detail}" if self.detail else self.key

    def identity(self) -> tuple[str, str]:
        return self.kind, self.full_key


class Value(NamedTuple):
    """A variable as an assertion sees it."""

    name: str
    line: int
    words: Words
    is_data: bool
    """It is written out, and not computed."""
    is_expected: bool


class AssertionGuard(NamedTuple):
    """Something that may keep an assertion from running or from failing."""

    kind: GuardKind
    line: int


class Assertion(NamedTuple):
    line: int
    words: Words
    meaning: str = ""
    """A digest of the words with the variables' values filled in."""
    inputs: tuple[Value, ...] = ()
    guards: tuple[AssertionGuard, ...] = ()


class Row(NamedTuple):
    """One case of a table-driven or parametrised test."""

    line: int
    words: Words
    owner: str
    """The name of the test."""


class Case(NamedTuple):
    """A test, or other code of a test file that may hold assertions."""

    name: str
    group: str
    line: int
    end: int
    is_test: bool
    digest: str
    """Of its body."""
    is_empty: bool = False
    assertions: tuple[Assertion, ...] = ()
    marks: tuple[Mark, ...] = ()
    """Its skips and expected failures."""
    is_reference: bool = False
    """It has no body, and makes the runner collect tests that are written elsewhere."""
    head: Words = ()
    """Its code before the body: attributes, title and parameters."""
    body: Words = ()


class Function(NamedTuple):
    """A function or method of the product."""

    name: str
    line: int
    digest: str
    """Of its body."""
    gives_value: bool
    """It may return something."""
    constant: Words | None = None
    """If all it does is return a value that is written out, or nothing: the literals of that value."""


class Branch(NamedTuple):
    """One way through the product's code: an arm of an `if` or a `switch`, or an entry of a table."""

    line: int
    function: str
    subject: Words
    """What it looks at. The arms of one choice, and the entries of one table, have the same."""
    condition: Words
    keys: Words
    """The literals that something must equal for this way to be taken."""
    answer: Words
    """The literals of the value that it yields, if that is written out."""
    is_entry: bool = False


class Stub(NamedTuple):
    """Code of the product that stands in for work which is not done."""

    line: int
    function: str
    text: str
    may_be_abstract: bool = False
    """It is the whole of a method, and says nothing of work to come. So it may be meant for overriding."""


class SettingEntry(NamedTuple):
    """One setting. A list gives an entry for each item."""

    key: Words
    value: str


class Outline(NamedTuple):
    marks: tuple[Mark, ...] = ()
    cases: tuple[Case, ...] = ()
    rows: tuple[Row, ...] = ()
    constants: tuple[Value, ...] = ()
    inline: tuple[tuple[int, str], ...] = ()
    """The line and digest of each piece of test code in a source file."""
    entries: tuple[SettingEntry, ...] = ()
    problem: str = ""
    """Why the file could not be read."""
    functions: tuple[Function, ...] = ()
    branches: tuple[Branch, ...] = ()
    stubs: tuple[Stub, ...] = ()
    shared: Words = ()
    """The literals of test code that are outside every test, as in fixtures and set-up."""


OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")
MEMBER = frozenset({".", "?.", "&.", "->", "?->", "::"})
NAME = re.compile(r"[$@]?[^\W\d]\w*[?!]?$")
_LITERAL = re.compile(r"""b?"|\.?\d|:\w|(?:true|false|nil|null|none|undefined)$""", re.IGNORECASE)
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)(?:[dflmn]|ul?|[fiu](?:\d+|size))?")
_NOTHINGS = re.compile("^(?:nil|none|undefined)$")
_WORD = re.compile(r"\w+|\S")
_WORDLIKE = re.compile(r"""[\w"$@:]""")
_OPERATORS = frozenset({"==", "!=", "===", "!==", "=", ":=", "=>", "<=", ">=", "&&", "||", "+", "=~"})


def digest(words: Iterable[str]) -> str:
    return blake2b("\0".join(words).encode(errors="replace"), digest_size=8).hexdigest()


def split_words(code: str) -> Words:
    """Cut code into words without a grammar."""
    return tuple(_WORD.findall(code.replace("'", '"')))


def literals(words: Sequence[str]) -> list[str]:
    """Return the strings, numbers, symbols and constants among the words. A number keeps its sign."""
    return [
        "-" + word if index and words[index - 1] == "-" else word
        for index, word in enumerate(words)
        if _LITERAL.match(word)
    ]


def value_of(literal: str) -> str:
    """Return one spelling for literals that stand for the same: `27`, `27.0m`; `:a`, `"a"`; `nil`, `None`."""
    if number := _NUMBER.fullmatch(literal):
        return number[1].rstrip("0").rstrip(".") if "." in number[1] else number[1]
    if literal.startswith(":"):
        return f'"{literal[1:]}"'
    return literal.removeprefix("b") if literal.endswith('"') else _NOTHINGS.sub("null", literal.lower())


def is_data(words: Sequence[str]) -> bool:
    """Return whether the code is a value that is written out: nothing in it is called."""
    return not any(
        (word == "(" and (NAME.match(previous) or previous in ")>!"))
        or (previous in MEMBER and word[:1].islower())
        or previous in ("await", "lambda")
        for previous, word in pairwise(words)
    )


def item_ranges(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each comma-separated item in the first pair of brackets."""
    depth = start = 0
    for index, word in enumerate(words):
        if depth == 1 and index > start and (word == "," or word in CLOSERS):
            yield start, index
        depth += (word in OPENERS) - (word in CLOSERS)
        if word in CLOSERS and depth <= 0:
            return
        if depth == 1 and (word == "," or word in OPENERS):
            start = index + 1


def items(words: Words) -> list[Words]:
    """Return the comma-separated items in the first pair of brackets."""
    return [words[start:end] for start, end in item_ranges(words)]


def brackets(words: Words, start: int) -> Words:
    """Return the brackets that open at `start` with all that is in them, or nothing if none open there."""
    depth = 0
    for index in range(start, len(words)):
        depth += (words[index] in OPENERS) - (words[index] in CLOSERS)
        if depth <= 0:
            return words[start : index + 1] if index > start else ()
    return ()


def spelled(words: Sequence[str], limit: int = 1_000_000) -> str:
    """Join the words into one line of code, of at most `limit` characters."""
    text = previous = ""
    for word in words:
        text += " " + word if _needs_space(previous, word) else word
        previous = word
        if len(text) > limit:
            return " ".join(text[:limit].split()) + "…"
    return " ".join(text.split())


def _needs_space(previous: str, word: str) -> bool:
    if not previous:
        return False
    if previous in (",", ";", "if", "in", "not") or not _OPERATORS.isdisjoint((previous, word)):
        return True
    if previous == ")":
        return word[:1].isalpha()
    would_merge = bool(_WORDLIKE.match(previous[-1]) and _WORDLIKE.match(word))
    return would_merge and previous != "::" and word not in (":", "::")
