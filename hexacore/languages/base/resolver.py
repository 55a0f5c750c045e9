"""How a language finds the file that an import or another reference means."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from hexacore.languages.base.codebase import Codebase
from hexacore.languages.base.places import Layout, Place
from hexacore.parsers.syntax.facts import Reference

# Ordinary names elsewhere, but tools' output when they are beside a manifest.
OUTPUT_FOLDERS = frozenset({"dist", "build", "_build", "out", "target", "obj", "deps", "coverage", "venv"})

Resolved = Iterable[tuple[Reference, str | None]]


class Resolver(Protocol):
    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        """Pair each of a file's references with its targets.

        A target is a file, or a folder with a closing `/`. None means that the reference should be in the
        workspace and isn't. A reference to third-party code yields nothing.
        """


class KnowsTests(Protocol):
    """A resolver for a language in which code, and not only a file's name, can make a file a test."""

    def is_test(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Resolution:
    resolver: Callable[[Codebase], Resolver]
    generated: tuple[str, ...] = ()
    """Endings of generated files' paths."""
    declares: bool = True
    """Resolving needs other files' declarations, so files that are not checked are parsed too."""
    output: frozenset[str] = OUTPUT_FOLDERS
    """Those of `OUTPUT_FOLDERS` in which its files are tools' output."""
    place: Callable[[str, Layout], Place | None] | None = None
    """Replaces `layout.locate` for the files of this language."""
