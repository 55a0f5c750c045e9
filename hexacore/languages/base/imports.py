"""The `imports` part of a language: reading what one file uses and declares, without knowing other files.

A language's `imports.py` defines `extract(source, suffix)`, which returns `Facts`. It runs in the parser
processes, so it imports nothing that is slow to load. It must also read a file that has syntax errors.
The values are plain, so that they can be cached as JSON.
"""

from typing import NamedTuple


class Reference(NamedTuple):
    """A use of something that may be in another file. The language decides what the texts mean."""

    name: str
    line: int
    kind: str = ""
    scope: tuple[str, ...] = ()
    """What encloses the use (namespaces, modules), or whatever else is needed to resolve it."""
    type_only: bool = False
    test: bool = False
    """Test code inside a file that is not a test."""


class Declaration(NamedTuple):
    """Something that resolving depends on: a namespace, a type, a module, an alias, a global using.

    It has no line, so that moving code does not make every other file be resolved again.
    """

    name: str
    kind: str = ""
    value: str = ""
    scope: tuple[str, ...] = ()


class Facts(NamedTuple):
    """All that the audit reads from one file."""

    references: tuple[Reference, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    generated: bool = False
    """Its leading comment says so."""
    test_lines: int = 0
    """Lines of test code inside the file, which don't count towards its length."""


def qualified(outer: str, name: str, separator: str = ".") -> str:
    """Return a name inside a namespace, which may be the empty one."""
    return f"{outer}{separator}{name}" if outer else name
