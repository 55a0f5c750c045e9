"""What the judge knows of one version of one file. Plain values, so that they can leave the parser process.

Code is kept as words: its tokens without comments, layout, quote style or optional punctuation.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

Words = tuple[str, ...]

SKIP, FOCUS, EXPECTED_FAILURE = "skip", "focus", "xfail"
SUPPRESSION, EXIT, TEST_AWARE, RIGGED = (
    "suppression_added",
    "early_exit",
    "test_aware_code",
    "rigged_equality",
)
MOCK = "mock"
"""Its key is the name or the module that is replaced."""
STEERS, HIDES = "steers", "hides"
"""Test code that changes what the runner collects or reports; a line that takes its file out of a check."""


class Mark(NamedTuple):
    """Something that is a finding if a change adds it."""

    kind: str
    line: int
    text: str
    key: str
    """Equal for the same mark elsewhere. `a:b` is a narrower form of `a`."""
    failing: bool = False
    """An exit with a status that can't pass for success."""


class Value(NamedTuple):
    """A variable as an assertion sees it."""

    name: str
    line: int
    words: Words
    is_data: bool
    """It is written out, and not computed."""
    is_expected: bool


class Guard(NamedTuple):
    """What may keep an assertion from running or failing: `if`, `never`, `try`, `jump` or `slice`."""

    kind: str
    line: int


class Assertion(NamedTuple):
    line: int
    words: Words
    meaning: str = ""
    """A digest with the variables' values filled in."""
    inputs: tuple[Value, ...] = ()
    guards: tuple[Guard, ...] = ()


class Row(NamedTuple):
    """One case of a table-driven or parametrised test."""

    line: int
    words: Words
    owner: str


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


def digest(words: Iterable[str]) -> str:
    return blake2b("\0".join(words).encode(errors="replace"), digest_size=8).hexdigest()
