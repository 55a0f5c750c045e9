"""Reading YAML that people edit, within limits, and with errors that name the file, line and key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.reader import Reader, ReaderError
from ruamel.yaml.representer import RoundTripRepresenter

from hexacore.models.base import KeyPath, dotted
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import MAX_YAML_BYTES

# ruamel lets these through for a wrong tag, key or directive.
_MALFORMED = (YAMLError, ValueError, TypeError, LookupError, AttributeError, AssertionError, RecursionError)

MAX_DEPTH = 100
MAX_ENTRIES = 10_000
MAX_VALUES = 200_000
# A long text counts as several values, or aliases could repeat it without bound.
_CHARS_A_VALUE = 50
_ROOM_IN = {"SequenceStartEvent": MAX_ENTRIES, "MappingStartEvent": 2 * MAX_ENTRIES}


class _LiteralScalar:
    tag: str


class _LiteralConstructor(RoundTripConstructor):
    """Scalars whose `str` is what the user typed: in a command, `3.10` is not `3.1`, nor `True` `true`."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        kind = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if kind == "timestamp":
            return node.value
        value = super().construct_object(node, deep)
        if kind in ("int", "float", "bool") and str(value).lower() != node.value:
            base = float if kind == "float" else int
            members = {"__str__": lambda _: node.value, "tag": node.tag}
            return type("Typed", (base, _LiteralScalar), members)(value)
        return value


class _TabsAreBlanks(Reader):
    """A reader that shows tabs between and after words as spaces. YAML allows them, but ruamel doesn't."""

    def peek(self, index: int = 0) -> str:
        letter: str = super().peek(index)
        return " " if letter == "\t" and self.index + index not in self._indentation else letter

    @cached_property
    def _indentation(self) -> set[int]:
        found = re.finditer(r"(?m)^[ \t]++(?![\r\n#\0])", self.buffer)
        return {self.index - self.pointer + at for match in found for at in range(*match.span())}


class _LiteralRepresenter(RoundTripRepresenter):
    def represent_data(self, data: Any) -> Any:
        if isinstance(data, _LiteralScalar):
            self.alias_key = None
            return self.represent_scalar(str(data.tag), str(data))
        return super().represent_data(data)


def writer_as_typed() -> YAML:
    """Return a writer that spells the scalars of a `YamlFile` as the user typed them."""
    writer = YAML()
    writer.Representer = _LiteralRepresenter
    return writer


def _reader() -> YAML:
    reader = YAML()
    reader.Constructor, reader.Reader = _LiteralConstructor, _TabsAreBlanks
    reader.composer.warn_double_anchors = False
    return reader


@dataclass(frozen=True)
class YamlFile:
    name: str
    data: Any

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        _refuse_size(path.stat().st_size, name)
        return cls.parse(path.read_bytes(), name)

    @classmethod
    def parse(cls, source: bytes | str, name: str) -> Self:
        _refuse_size(len(source), name)
        try:
            try:
                # libyaml reads a megabyte in a blink, and its parser does not recurse.
                _refuse_excess(yaml.parse(source, yaml.CBaseLoader), name)
            except (yaml.YAMLError, UnicodeError):  # libyaml knows only YAML 1.1.
                _refuse_excess(_reader().parse(source), name)
            return cls(name, _reader().load(source))
        except _MALFORMED as error:
            if isinstance(error, ReaderError) and (error.encoding != "unicode" or not error.character):
                raise HexaCoreError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
            mark = getattr(error, "problem_mark", None)
            place = f"{name}:{mark.line + 1}" if mark else name
            cause = " ".join(str(getattr(error, "problem", None) or error).split())[:200]
            if "'\\t'" in cause:
                cause = "a tab is used where YAML takes only spaces"
            raise HexaCoreError(f"{place}: not valid YAML: {cause}.") from None

    def find(self, path: KeyPath) -> tuple[KeyPath, int]:
        """Return the longest start of `path` that this file sets, and its line."""
        node, line = self.data, 1
        for depth, key in enumerate(path):
            if isinstance(node, CommentedMap) and key in node:
                position = (node.lc.data or {}).get(key)  # None for a key that `<<` merged in
            elif isinstance(node, CommentedSeq) and isinstance(key, int) and key < len(node):
                position = node.lc.item(key)
            else:
                return path[:depth], line
            line = position[0] + 1 if position else line
            node = node[key]
        return path, line

    def error(self, path: KeyPath, message: str) -> HexaCoreError:
        return HexaCoreError(f"{self.name}:{self.find(path)[1]}: {dotted(path) or 'top level'}: {message}")


@dataclass
class _Extent:
    """How many values a YAML value stands for, and how deeply they are nested."""

    anchor: str | None
    size: int = 1
    depth: int = 0
    room: int = 0
    """How many more values it may hold directly."""


def _refuse_size(size: int, name: str) -> None:
    if size > MAX_YAML_BYTES:
        raise HexaCoreError(f"{name} is over the limit of {MAX_YAML_BYTES:,} bytes; shorten it.")


def _refuse_excess(events: Iterable[Any], name: str) -> None:
    """Refuse YAML that is too large, too deep or too repetitive, before anything is built from it.

    `events` are PyYAML's or ruamel's. An alias counts as all that it stands for.
    """
    anchored: dict[str | None, _Extent] = {}
    parents: list[_Extent] = []
    total = 0
    for event in events:
        kind, place = type(event).__name__, f"{name}:{event.start_mark.line + 1}"
        if kind in _ROOM_IN:
            parents.append(_Extent(event.anchor, depth=1, room=_ROOM_IN[kind]))
            _refuse_depth(len(parents), place)
            continue
        if kind == "AliasEvent":
            if any(parent.anchor == event.anchor for parent in parents):
                raise HexaCoreError(f"{place}: *{event.anchor} is used inside itself; write it out.")
            value = anchored.get(event.anchor, _Extent(None))
            total += value.size
        elif kind == "ScalarEvent":
            value = anchored[event.anchor] = _Extent(event.anchor, 1 + len(event.value) // _CHARS_A_VALUE)
            total += value.size
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            value = parents.pop()
            anchored[value.anchor] = value
            total += 1
        else:
            continue
        if total > MAX_VALUES:
            limit = f"the limit of {MAX_VALUES:,} values, counting what each alias repeats"
            raise HexaCoreError(f"{place}: this is over {limit}; shorten it.")
        _refuse_depth(len(parents) + value.depth, place)
        if parents:
            _add(parents[-1], value, place)


def _add(outer: _Extent, value: _Extent, place: str) -> None:
    outer.size += value.size
    outer.depth = max(outer.depth, value.depth + 1)
    outer.room -= 1
    if outer.room < 0:
        raise HexaCoreError(
            f"{place}: a list or mapping is over the limit of {MAX_ENTRIES:,} entries; shorten it."
        )


def _refuse_depth(depth: int, place: str) -> None:
    if depth > MAX_DEPTH:
        raise HexaCoreError(f"{place}: this is nested over the limit of {MAX_DEPTH} levels; flatten it.")
