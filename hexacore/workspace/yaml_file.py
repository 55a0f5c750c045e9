"""YAML that people edit, with errors that name the file, the line and the key."""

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


class _Typed:
    tag: str


class _AsTyped(RoundTripConstructor):
    """Scalars whose `str` is what the user typed: in a command, `3.10` is not `3.1`, nor `True` `true`."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        kind = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if kind == "timestamp":
            return node.value
        value = super().construct_object(node, deep)
        if kind in ("int", "float", "bool") and str(value).lower() != node.value:
            base = float if kind == "float" else int
            return type("Typed", (base, _Typed), {"__str__": lambda _: node.value, "tag": node.tag})(value)
        return value


class _TabsAreBlanks(Reader):
    """YAML forbids a tab only as indentation, but ruamel's scanner takes none between or after words."""

    def peek(self, index: int = 0) -> str:
        letter: str = super().peek(index)
        return " " if letter == "\t" and self.index + index not in self._indentation else letter

    @cached_property
    def _indentation(self) -> set[int]:
        found = re.finditer(r"(?m)^[ \t]++(?![\r\n#\0])", self.buffer)
        return {self.index - self.pointer + at for match in found for at in range(*match.span())}


class _AsRead(RoundTripRepresenter):
    def represent_data(self, data: Any) -> Any:
        if isinstance(data, _Typed):
            self.alias_key = None
            return self.represent_scalar(str(data.tag), str(data))
        return super().represent_data(data)


def writer_as_typed() -> YAML:
    """For writing a `YamlFile`'s data back."""
    writer = YAML()
    writer.Representer = _AsRead
    return writer


def _reader() -> YAML:
    reader = YAML()
    reader.Constructor, reader.Reader = _AsTyped, _TabsAreBlanks
    reader.composer.warn_double_anchors = False
    return reader


@dataclass(frozen=True)
class YamlFile:
    name: str
    data: Any

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        refuse_size(path.stat().st_size, name)
        return cls.parse(path.read_bytes(), name)

    @classmethod
    def parse(cls, source: bytes | str, name: str) -> Self:
        refuse_size(len(source), name)
        try:
            try:
                refuse_excess(quick_events(source), name)
            except (yaml.YAMLError, UnicodeError):  # libyaml knows only YAML 1.1.
                refuse_excess(_reader().parse(source), name)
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
        """The longest start of `path` that this file sets, and its line."""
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


MAX_DEPTH = 100
MAX_ENTRIES = 10_000
MAX_VALUES = 200_000
# A long text counts as several values, or aliases could repeat it without bound.
_CHARS_A_VALUE = 50


@dataclass
class _Value:
    anchor: str | None
    size: int = 1
    depth: int = 0
    room: int = 0
    """How many more values it may hold directly."""


def refuse_size(size: int, name: str) -> None:
    if size > MAX_YAML_BYTES:
        raise HexaCoreError(f"{name} is over the limit of {MAX_YAML_BYTES:,} bytes; shorten it.")


def refuse_excess(events: Iterable[Any], name: str) -> None:
    """`events` are PyYAML's or ruamel's. An alias counts as all that it stands for."""
    anchored: dict[str | None, _Value] = {}
    around: list[_Value] = []
    total = 0
    for event in events:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind in ("SequenceStartEvent", "MappingStartEvent"):
            room = MAX_ENTRIES * (2 if kind == "MappingStartEvent" else 1)
            around.append(_Value(event.anchor, depth=1, room=room))
            if len(around) > MAX_DEPTH:
                raise _too_deep(name, line)
            continue
        if kind == "AliasEvent":
            if any(one.anchor == event.anchor for one in around):
                raise HexaCoreError(f"{name}:{line}: *{event.anchor} is used inside itself; write it out.")
            value = anchored.get(event.anchor, _Value(None))
            total += value.size
        elif kind == "ScalarEvent":
            value = anchored[event.anchor] = _Value(event.anchor, 1 + len(event.value) // _CHARS_A_VALUE)
            total += value.size
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            value = around.pop()
            anchored[value.anchor] = value
            total += 1
        else:
            continue
        if total > MAX_VALUES:
            limit = f"the limit of {MAX_VALUES:,} values, counting what each alias repeats"
            raise HexaCoreError(f"{name}:{line}: this is over {limit}; shorten it.")
        if len(around) + value.depth > MAX_DEPTH:
            raise _too_deep(name, line)
        if around:
            _add(around[-1], value, f"{name}:{line}")


def quick_events(source: bytes | str) -> Iterable[Any]:
    """libyaml reads a megabyte in a blink, and its parser does not recurse. It raises `yaml.YAMLError`."""
    events: Iterable[Any] = yaml.parse(source, yaml.CBaseLoader)
    return events


def _add(outer: _Value, value: _Value, place: str) -> None:
    outer.size += value.size
    outer.depth = max(outer.depth, value.depth + 1)
    outer.room -= 1
    if outer.room < 0:
        raise HexaCoreError(
            f"{place}: a list or mapping is over the limit of {MAX_ENTRIES:,} entries; shorten it."
        )


def _too_deep(name: str, line: int) -> HexaCoreError:
    return HexaCoreError(f"{name}:{line}: this is nested over the limit of {MAX_DEPTH} levels; flatten it.")
