"""The settings files that `init` adds to.

People edit these files too, so every other byte of them stays as it is.
"""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from typing import Any, TypeVar

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.splicing import line_end_of, split_bom
from hexacore.parsers.structured import parse_json
from hexacore.workspace.git import GitError, git
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.yaml_file import YamlFile, writer_as_typed

_MAX_BYTES = 1_000_000
_SHORT = 90
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf'{_COMMENT}|"(?:[^"\\\n]|\\.)*"|[{{}}\[\]:,]|[^\s{{}}\[\]:,"/]+')


class SettingsFile:
    """A text file that is edited in memory. `before` is its content on disk, or None for a new file."""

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


class JsonSettings(SettingsFile):
    """A JSON file, which may have comments and trailing commas."""

    def get(self, *path: str, kind: type = dict) -> Any:
        """Return the value at a path, which must be a `kind`. If it is absent, return an empty one."""
        value = self._parse()
        for depth, key in enumerate(path):
            self._require(value, dict, path[:depth])
            if key not in value:
                return kind()
            value = value[key]
        self._require(value, kind, path)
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

    def _parse(self) -> Any:
        try:
            return parse_json(self.text) if self._tokens() else {}
        except json.JSONDecodeError as error:
            place = f"{self.name}:{error.lineno}:{error.colno}"
            raise HexaCoreError(f"{place}: not valid JSON ({error.msg}); correct it.") from None
        except ValueError as error:
            raise HexaCoreError(f"{self.name}: not valid JSON ({error!s:.60}); correct it.") from None

    def _require(self, value: Any, kind: type, path: Sequence[str]) -> None:
        if not isinstance(value, kind):
            place, noun = ".".join(path) or "top level", "a list" if kind is list else "an object"
            raise HexaCoreError(f"{self.name}: {place}: this must be {noun}; correct it.")

    def _tokens(self) -> list[re.Match[str]]:
        return [token for token in _TOKEN.finditer(self.text) if not token[0].startswith("/")]

    def _add(self, path: Sequence[str], label: str, value: Any) -> None:
        """Add a last member to the object or the list at `path`, indented as the file is."""
        tokens = self._tokens()
        opening = _opening_bracket(tokens, path)
        closing = _members(tokens, opening)[-1]
        last, end = tokens[closing - 1], tokens[closing].start()
        step = next(iter(re.findall(r'(?m)^([ \t]+)"', self.text)), "  ")
        line = self.text[self.text.rfind("\n", 0, tokens[opening].start()) + 1 :]
        outer = line[: len(line) - len(line.lstrip(" \t"))]
        member = label + _written(value, step, 0 if isinstance(value, dict) else _SHORT)
        text = f"\n{member}".replace("\n", f"\n{outer}{step}")
        if last[0] == ",":
            text += ","
        position = len(self.text[:end].rstrip())
        self.insert(position, text if "\n" in self.text[position:end] else f"{text}\n{outer}")
        if last[0] not in ("{", "[", ","):
            self.insert(last.end(), ",")


def _opening_bracket(tokens: list[re.Match[str]], path: Sequence[str]) -> int:
    """Return the index of the token that starts the value at `path`."""
    opening = 0
    for key in path:
        keys = [index for index in _members(tokens, opening)[:-1] if tokens[index + 1][0] == ":"]
        # Of two equal keys, the last is the one that counts.
        opening = max(index for index in keys if json.loads(tokens[index][0]) == key) + 2
    return opening


def _written(value: Any, step: str, short: int = _SHORT) -> str:
    """Return a value as indented JSON, with what is short on one line."""
    if len(line := json.dumps(value, ensure_ascii=False)) <= short or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_written(item, step)}" for key, item in value.items()]
    else:
        items = [_written(item, step) for item in value]
    return line[0] + ("\n" + ",\n".join(items)).replace("\n", f"\n{step}") + f"\n{line[-1]}"


def _members(tokens: list[re.Match[str]], opening: int) -> list[int]:
    """Return the indexes of the tokens directly inside a bracket, and then that of its closing one."""
    found, depth = [], 0
    for index in range(opening + 1, len(tokens)):
        if depth == 0:
            found.append(index)
        depth += (tokens[index][0] in ("{", "[")) - (tokens[index][0] in ("}", "]"))
        if depth < 0:
            break
    return found


class TomlSettings(SettingsFile):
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
        self.get(table)  # Raises if the new table clashes with the file's own.


class YamlSettings(SettingsFile):
    def add_entries(self, section: str, entries: Mapping[str, tuple[Any, str]]) -> None:
        """Add keys at the start of a top-level section. Each entry is a value and a comment."""
        data = YamlFile.parse(self.text, self.name).data or {}
        heading = re.search(rf"(?m)^{section}:[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)", self.text)
        if heading:
            first = re.search(r"(?m)^( *)[^\s#]", self.text[heading.end() :])
            lines = _yaml_lines(entries, (first[1] if first else "") or "  ")
            self.insert(heading.end(), lines if heading[0].endswith("\n") else f"\n{lines}")
        elif section in data or re.search(r"(?m)^(\{|\.\.\.)", self.text):
            # Lines can't be added to flow style or after the document's end, so it is written anew.
            data[section] = data.get(section) or {}
            data[section].update({key: value for key, (value, _) in entries.items()})
            writer_as_typed().dump(data, written := StringIO())
            self.text = ""
            self.append(written.getvalue())
        else:
            self.append(f"{section}:\n{_yaml_lines(entries, '  ')}")


def _yaml_lines(entries: Mapping[str, tuple[Any, str]], indent: str) -> str:
    lines = ""
    for key, (value, comment) in entries.items():
        lines += f"{indent}{_yaml_key(key)}: {json.dumps(value)}  # {comment}\n"
    return lines


def _yaml_key(key: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", key) and key.lower() not in ("null", "true", "false")
    return key if is_plain else json.dumps(key, ensure_ascii=False)


D = TypeVar("D", bound=SettingsFile)


@dataclass
class ProposedFiles:
    """Opens settings files for editing in memory, and collects those that change."""

    workspace: Workspace
    local: bool
    left_alone: list[str] = field(default_factory=list)
    """Files that need a change that git would show, which a local set-up may not make."""
    _documents: list[SettingsFile] = field(default_factory=list)

    def open(self, kind: type[D], name: str) -> D:
        exists = self.workspace.resolve(name).exists()
        content = self.workspace.readable(name, _MAX_BYTES).read_bytes() if exists else None
        self._documents.append(document := kind(name, content))
        return document

    def settle(self) -> list[SettingsFile]:
        """Return the changed files that may be written, and note the others in `left_alone`."""
        changed = [file for file in self._documents if file.is_changed]
        self.left_alone = [file.name for file in changed if self.local and self._would_show(file.name)]
        return [file for file in changed if file.name not in self.left_alone]

    def _would_show(self, name: str) -> bool:
        """Return whether a file is tracked, or has a `!` line in a .gitignore, which outranks excludes."""
        root, real = self.workspace.root, self.workspace.relative(self.workspace.resolve(name))
        with suppress(GitError):
            if git("--literal-pathspecs", "ls-files", "--", real, cwd=root):
                return True
            rule = git("check-ignore", "--verbose", "--", real, cwd=root)
            return not name.startswith(f"{STATE_DIR}/") and bool(re.search(rb'\.gitignore"?:\d+:!', rule))
        return False
