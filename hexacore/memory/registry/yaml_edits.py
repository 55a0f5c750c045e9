"""Changing one value in a YAML text and nothing else. Loading and dumping would restyle the other lines."""

import locale
import re
from dataclasses import dataclass
from typing import Any, Self

import yaml
from yaml import Node, ScalarNode, SequenceNode

from hexacore.memory.registry.entity import LISTS, clean, compose, plain_data
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.splicing import line_end_of

_BLOCK_HEADER = re.compile(r"[|>][-+\d]*")
# Text in YAML 1.1, which `hxc` reads, but a number in 1.2, which editors read.
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?|0o\d+")


def scalar(value: str) -> str:
    """Return a value as YAML on one line, quoted unless it reads as text: `hxc` can't compare a bare date."""
    one_line = value.isprintable()
    # `hxc` opens files in the system's encoding.
    readable = locale.getpreferredencoding().lower() == "utf-8"
    style = '"' if not one_line else "'" if _NUMBER.fullmatch(value) or "," in value else None
    dumped = yaml.safe_dump(
        [value], default_style=style, default_flow_style=True, allow_unicode=readable, width=float("inf")
    )
    return dumped.strip()[1:-1]


@dataclass(frozen=True)
class YamlText:
    """An entity's YAML. Each change returns a new text, and is refused if anything else would change."""

    name: str
    text: str

    @property
    def data(self) -> dict[str, Any]:
        return plain_data(self.name, compose(self.name, self.text))

    def set(self, key: str, value: str) -> Self:
        attempts = [self._put(key, scalar(value))]
        line = value.replace("\n", " ")
        needs_escapes = scalar(line).count("\\") != line.count("\\")
        if "\n" in value.strip() and not needs_escapes:
            header = "|" if value.endswith("\n") else "|-"
            attempts.insert(0, self._put(key, header, value.removesuffix("\n").split("\n")))
        return self._checked(key, value, *attempts)

    def unset(self, key: str) -> Self:
        if not (entry := self._entry(key)):
            return self._checked(key, None, self.text)
        bare = type(self)(self.name, self._put(key, "~"))
        name, value = bare._entry(key) or entry
        return self._checked(key, None, bare._without(name.start_mark.index, value.end_mark.index))

    def add(self, key: str, item: str) -> Self:
        wanted = [*self._items(key), item]
        entry = self._entry(key)
        node = entry[1] if entry else None
        if not isinstance(node, SequenceNode) or not node.value:
            return self._checked(key, wanted, self._put(key, _flow(wanted)))
        end = self._end(node.value[-1])
        if node.flow_style:
            return self._checked(key, wanted, f"{self.text[:end]}, {scalar(item)}{self.text[end:]}")
        start = node.value[-1].start_mark.index
        dash = self.text[self._line_start(start) : start]
        end = self._line_end(end)
        return self._checked(key, wanted, self.text[:end] + self._eol + dash + scalar(item) + self.text[end:])

    def remove(self, key: str, item: str) -> Self:
        """Remove the first such item from a list. A comment beside it stays."""
        wanted = self._items(key)
        wanted.remove(item)
        entry = self._entry(key)
        if not entry or not isinstance(node := entry[1], SequenceNode):
            return self._checked(key, wanted, self._put(key, _flow(wanted)))
        going = next(child for child in node.value if child.value.strip() == item)
        start, end = going.start_mark.index, self._end(going)
        if not node.flow_style:
            text = self._without(self.text.rindex("-", 0, start), end)
            if len(node.value) == 1:
                text = type(self)(self.name, text)._put(key, "[]")
        elif comma := re.match(r"[ \t]*,[ \t]*", self.text[end:]):
            text = self._without(start, end + comma.end())
        else:
            comma = re.search(r",[ \t]*\Z", self.text[:start])
            text = self._without(comma.start() if comma else start, end)
        return self._checked(key, wanted, text)

    def _put(self, key: str, head: str, block: list[str] | None = None) -> str:
        """Return the text with `head` in the value's place on the key's line, and a block's lines below."""
        text, root = self.text, compose(self.name, self.text)
        indent = " " * root.value[0][0].start_mark.column if root.value else ""
        body = "".join(self._eol + (line and f"{indent}  {line}") for line in block or ())
        if entry := self._entry(key):
            return self._with_value(entry[1], head, body)
        end = root.end_mark.index
        if root.flow_style:
            end = len(text[: end - 1].rstrip().rstrip(","))
            return f"{text[:end]}, {key}: {head}{text[end:]}"
        opening = "" if text[:end].endswith(("\n", "\r")) else self._eol
        return f"{text[:end]}{opening}{indent}{key}: {head}{body}{self._eol}{text[end:]}"

    def _with_value(self, node: Node, head: str, body: str) -> str:
        """Return the text with a value replaced. A comment beside it stays."""
        text, start, end = self.text, node.start_mark.index, self._end(node)
        if isinstance(node, ScalarNode) and (header := _BLOCK_HEADER.match(text, start)):
            beside, below = text[header.end() : self._line_end(start)], max(end, self._line_end(start))
        else:
            beside, below = text[end : self._line_end(end)], self._line_end(end)
        gap = " " if start == end and text[start - 1] == ":" else ""
        return f"{text[:start]}{gap}{head}{beside}{body}{text[below:]}"

    def _without(self, start: int, end: int) -> str:
        """Return the text without a span, and without its line if nothing else is on it."""
        text, first, last = self.text, self._line_start(start), self._line_end(end)
        if text[first:start].strip():
            return text[:start] + text[end:]
        if rest := text[end:last].strip():
            return text[:start] + rest + text[last:]
        return text[:first] + text[last:].removeprefix("\r").removeprefix("\n")

    def _checked(self, key: str, value: Any, *attempts: str) -> Self:
        """Return the first attempt that reads back with `key` as `value` and all else unchanged."""
        # A block at the very end gains a line break once anything follows it.
        before = [self.data, type(self)(self.name, self.text + "\n").data]
        for earlier in before:
            earlier.pop(key, None)
        for text in attempts:
            changed = type(self)(self.name, text)
            try:
                data = changed.data
                got = clean(key, data.pop(key, None)) if key in LISTS else data.pop(key, None)
            except HexaCoreError:
                continue
            if got == value and data in before:
                return changed
        raise HexaCoreError(
            f"{self.name}: {key} can't be changed without touching the rest, "
            "as it uses an anchor or an unusual layout; change it in an editor."
        )

    def _items(self, key: str) -> list[str]:
        try:
            items: list[str] = clean(key, self.data.get(key))
        except HexaCoreError as error:
            raise HexaCoreError(f"{self.name}: {key}: {error}") from None
        return items

    def _entry(self, key: str) -> tuple[Node, Node] | None:
        return next((pair for pair in compose(self.name, self.text).value if pair[0].value == key), None)

    def _end(self, node: Node) -> int:
        """Return where a node's text ends. A block's own mark lies past the blank lines after it."""
        start: int = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip())

    def _line_start(self, index: int) -> int:
        return max(self.text.rfind(end, 0, index) for end in "\r\n") + 1

    def _line_end(self, index: int) -> int:
        found = re.compile(r"[\r\n]").search(self.text, index)
        return found.start() if found else len(self.text)

    @property
    def _eol(self) -> str:
        return line_end_of(self.text, lone_cr=True)


def _flow(items: list[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"
