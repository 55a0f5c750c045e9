"""Adding to a settings file that people edit, and leaving every other byte of it as it is."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from io import StringIO
from typing import Any

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.splicing import line_end_of, split_bom
from hexacore.parsers.structured import parse_json
from hexacore.workspace.yaml_file import YamlFile, writer_as_typed

_SHORT = 90
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf'{_COMMENT}|"(?:[^"\\\n]|\\.)*"|[{{}}\[\]:,]|[^\s{{}}\[\]:,"/]+')


class Document:
    def __init__(self, name: str, content: bytes | None) -> None:
        self.name, self.before = name, content
        if b"\0" in (content or b""):
            raise HexaCoreError(f"{name} is UTF-16 or binary; save it as UTF-8.")
        self._bom, self.text = split_bom((content or b"").decode(errors="surrogateescape"))
        self._line_end = line_end_of(self.text)
        self.additions = ""

    @property
    def content(self) -> bytes:
        return (self._bom + self.text).encode(errors="surrogateescape")

    @property
    def is_changed(self) -> bool:
        return self.content != (self.before or b"")

    def insert(self, position: int, text: str) -> None:
        self.additions += text if text.strip() != "," else ""
        self.text = self.text[:position] + text.replace("\n", self._line_end) + self.text[position:]

    def append(self, lines: str) -> None:
        gap = "" if not self.text else "\n" if self.text.endswith("\n") else "\n\n"
        self.insert(len(self.text), gap + lines)


class Json(Document):
    """It may have comments and trailing commas."""

    def get(self, *path: str, kind: type = dict) -> Any:
        """What is at a path; an empty one of `kind` if nothing is."""
        try:
            value: Any = parse_json(self.text) if self._tokens() else {}
        except json.JSONDecodeError as error:
            place = f"{self.name}:{error.lineno}:{error.colno}"
            raise HexaCoreError(f"{place}: not valid JSON ({error.msg}); correct it.") from None
        except ValueError as error:
            raise HexaCoreError(f"{self.name}: not valid JSON ({error!s:.60}); correct it.") from None
        for depth in range(len(path) + 1):
            wanted: Any = kind if depth == len(path) else dict
            if not isinstance(value, wanted):
                place, noun = (
                    ".".join(path[:depth]) or "top level",
                    "a list" if wanted is list else "an object",
                )
                raise HexaCoreError(f"{self.name}: {place}: this must be {noun}; correct it.")
            if depth < len(path) and path[depth] not in value:
                return kind()
            value = value[path[depth]] if depth < len(path) else value
        return value

    def set(self, path: Sequence[str], value: Any) -> None:
        """Add a key that is absent."""
        *above, key = path
        self.get(*above)
        if not self._tokens():
            self.append("{}\n")
        if above and above[-1] not in self.get(*above[:-1]):
            self.set(above, {key: value})
        else:
            self._add(above, f"{json.dumps(key)}: ", value)

    def add_item(self, path: Sequence[str], item: Any) -> None:
        self.get(*path, kind=list)
        if path[-1] in self.get(*path[:-1]):
            self._add(path, "", item)
        else:
            self.set(path, [item])

    def _tokens(self) -> list[re.Match[str]]:
        return [one for one in _TOKEN.finditer(self.text) if not one[0].startswith("/")]

    def _add(self, path: Sequence[str], label: str, value: Any) -> None:
        tokens, opening = self._tokens(), 0
        for key in path:
            members = _members(tokens, opening)[:-1]
            # Of two equal keys, the last is the one that counts.
            opening = [at for at in members if tokens[at + 1][0] == ":" and json.loads(tokens[at][0]) == key][
                -1
            ] + 2
        closing = _members(tokens, opening)[-1]
        last, end = tokens[closing - 1], tokens[closing].start()
        step = next(iter(re.findall(r'(?m)^([ \t]+)"', self.text)), "  ")
        line = self.text[self.text.rfind("\n", 0, tokens[opening].start()) + 1 :]
        outer = line[: len(line) - len(line.lstrip(" \t"))]
        text = f"\n{label}{_written(value, step, 0 if isinstance(value, dict) else _SHORT)}".replace(
            "\n", f"\n{outer}{step}"
        )
        position = len(self.text[:end].rstrip())
        self.insert(
            position,
            text + "," * (last[0] == ",") + ("" if "\n" in self.text[position:end] else f"\n{outer}"),
        )
        if last[0] not in ("{", "[", ","):
            self.insert(last.end(), ",")


def _written(value: Any, step: str, short: int = _SHORT) -> str:
    """Indented, but with what is short on one line."""
    if len(line := json.dumps(value, ensure_ascii=False)) <= short or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_written(one, step)}" for key, one in value.items()]
    else:
        items = [_written(one, step) for one in value]
    return line[0] + ("\n" + ",\n".join(items)).replace("\n", f"\n{step}") + f"\n{line[-1]}"


def _members(tokens: list[re.Match[str]], opening: int) -> list[int]:
    """The tokens directly inside a bracket, and then its closing one."""
    found, depth = [], 0
    for index in range(opening + 1, len(tokens)):
        if depth == 0:
            found.append(index)
        depth += (tokens[index][0] in ("{", "[")) - (tokens[index][0] in ("}", "]"))
        if depth < 0:
            break
    return found


class Toml(Document):
    def get(self, table: str) -> dict[str, Any]:
        try:
            found = tomllib.loads(self.text).get(table, {})
        except (ValueError, RecursionError) as error:
            raise HexaCoreError(f"{self.name}: not valid TOML ({error}); correct it.") from None
        if not isinstance(found, dict):
            raise HexaCoreError(f"{self.name}: {table}: this must be a table; correct it.")
        return found

    def add_table(self, table: str, name: str, values: Mapping[str, Any]) -> None:
        pairs = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
        # A table that is written in braces can't be added to from outside them.
        if inline := re.search(rf"(?m)^[ \t]*{table}[ \t]*=[ \t]*\{{", self.text):
            self.insert(inline.end(), f" {name} = {{ {', '.join(pairs)} }}{',' if self.get(table) else ' '}")
        else:
            self.append("\n".join([f"[{table}.{name}]", *pairs, ""]))
        self.get(table)


class Yaml(Document):
    def add_entries(self, section: str, entries: Mapping[str, tuple[Any, str]]) -> None:
        """Each entry is a value and a comment."""
        data = YamlFile.parse(self.text, self.name).data or {}
        heading = re.search(rf"(?m)^{section}:[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)", self.text)
        if not heading and (section in data or re.search(r"(?m)^(\{|\.\.\.)", self.text)):
            writer, written = writer_as_typed(), StringIO()
            data[section] = data.get(section) or {}
            data[section].update({key: one[0] for key, one in entries.items()})
            writer.dump(data, written)
            self.text = ""
            self.append(written.getvalue())
            return
        first = re.search(r"(?m)^( *)[^\s#]", self.text[heading.end() :]) if heading else None
        indent = (first[1] if first else "") or "  "
        lines = "".join(
            f"{indent}{_scalar(key)}: {json.dumps(value)}  # {comment}\n"
            for key, (value, comment) in entries.items()
        )
        if heading:
            self.insert(heading.end(), lines if heading[0].endswith("\n") else f"\n{lines}")
        else:
            self.append(f"{section}:\n{lines}")


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", text) and text.lower() not in ("null", "true", "false")
    return text if is_plain else json.dumps(text, ensure_ascii=False)
