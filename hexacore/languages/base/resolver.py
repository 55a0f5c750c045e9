"""The `resolver` part of a language: how the audit finds the file that a reference means.

A language's `resolver.py` defines `RESOLVER`, a `ResolverSpec`. It runs in the main process, on what the
`imports` part has read, so it must not import a grammar.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hexacore.languages.base.codebase import Codebase
from hexacore.languages.base.imports import Reference

Resolved = Iterable[tuple[Reference, str | None]]


class Resolver(Protocol):
    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        """Pair each of a file's references with its targets.

        A target is a file, or a folder with a closing `/`. None means that the reference should be in the
        workspace and isn't. A reference to third-party code yields nothing.
        """

    def is_test(self, path: str) -> bool:
        """Return whether the code makes this file a test, whatever its name says."""
        return False


class Slice(NamedTuple):
    """A feature's part of the code, such as `orders`, which may be divided into layers."""

    scope: str
    """Tells apart slices of the same name: the folder or the project that holds it."""
    name: str

    @property
    def id(self) -> str:
        return f"{self.scope}/{self.name}" if self.scope else self.name


class SlicePosition(NamedTuple):
    """The slice and the layer that a file belongs to."""

    slice: Slice
    layer: str | None = None
    public: bool = False
    """Other slices may use it. With no layer, it is part of the slice's public module."""


class SliceLayout(Protocol):
    """What a language may ask of the workspace's layout patterns."""

    @property
    def is_default(self) -> bool:
        """False when hexacore.json has a `layout`."""

    def locate(self, path: str) -> SlicePosition | None:
        """Return the position that the patterns give a path, or None if it is outside every slice."""

    def slice_at(self, folder: str) -> Slice | None:
        """Return the slice whose root is this folder, if the folder exists."""


@dataclass(frozen=True)
class ResolverSpec:
    """How to make a language's resolver, and what else the audit must know of the language's files."""

    create: Callable[[Codebase], Resolver]
    generated_endings: tuple[str, ...] = ()
    """How the paths of generated files end."""
    needs_declarations: bool = True
    """Resolving needs other files' declarations, so files that are not checked are parsed too."""
    place: Callable[[str, SliceLayout], SlicePosition | None] | None = None
    """Replaces `layout.locate` for the files of this language."""
