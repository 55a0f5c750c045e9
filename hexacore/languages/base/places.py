"""Where a file stands in the architecture."""

from typing import NamedTuple, Protocol


class Slice(NamedTuple):
    scope: str
    """Tells apart slices of the same name: the folder or the project that holds it."""
    name: str

    @property
    def id(self) -> str:
        return f"{self.scope}/{self.name}" if self.scope else self.name


class Place(NamedTuple):
    slice: Slice
    layer: str | None = None
    public: bool = False
    """Other slices may use it. With no layer, it is part of the slice's public module."""


class Layout(Protocol):
    @property
    def is_default(self) -> bool:
        """False when hexacore.json has a `layout`."""

    def locate(self, path: str) -> Place | None:
        """The place that the layout's patterns give a path; None is outside every slice."""

    def slice_at(self, folder: str) -> Slice | None:
        """The slice whose root is this folder, if the folder exists."""
