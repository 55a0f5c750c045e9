"""Reads a settings file of any format into a flat list of keys and values."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, Syntax
from hexacore.parsers.outlines.outline import Outline, SettingEntry, Words, digest, spelled
from hexacore.parsers.syntax import trees
from hexacore.parsers.syntax.trees import is_comment

Entries = Iterator[tuple[Words, str]]

_MOST_ENTRIES, _LONGEST_VALUE = 50_000, 4000
_NAMES = frozenset({"identifier", "shorthand_property_identifier"})
_EXPRESSIONS = frozenset(
    {"member_expression", "binary_expression", "unary_expression", "ternary_expression", "sigil"}
)


class ToolKeys(Protocol):
    """What the readers need to know of particular tools. The languages' `Conventions` say what each is."""

    @property
    def command_keys(self) -> str: ...
    @property
    def word_list_keys(self) -> str: ...
    @property
    def test_packages(self) -> str: ...
    @property
    def yaml_extensions(self) -> str: ...


def read_settings(
    path: str, format_name: str, source: bytes, dialect: Dialect | None, keys: ToolKeys
) -> Outline:
    """Return a file's settings. With a dialect, they are written as code in that language."""
    entries: list[SettingEntry] = []
    try:
        if dialect:
            syntax = Syntax(path, source, dialect)
            found = _CodeSettings(syntax).entries(syntax.root, (), ())
        else:
            found = _reader(format_name, keys)(source.decode())
        for key, value in found:
            if len(value) > _LONGEST_VALUE:
                value = f"{value[:_LONGEST_VALUE]} {digest([value])}"
            entries.append(SettingEntry(key, value))
            if len(entries) > _MOST_ENTRIES:
                return Outline(problem=f"it has over {_MOST_ENTRIES:,} settings")
    except Exception:  # Each format's library has errors of its own.
        return Outline(problem=f"it is not valid {format_name.upper()}")
    return Outline(entries=tuple(entries))


class _CodeSettings:
    """Reads the maps in a program as settings. What a name stands for is read where the name is used."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax, self._dialect = syntax, syntax.dialect
        self._values = syntax.dialect.named_settings(syntax)
        parents = (value.parent for value in self._values.values())
        self._definitions = {node for node in parents if node and node.type in syntax.dialect.assignments}

    def entries(self, node: Node, key: Words, followed: Words) -> Entries:
        """Yield the settings below a node. `followed` has the names that led here, to end circles."""
        if is_comment(node) or node.type == "import_statement" or node in self._definitions:
            return
        if node.type == "pair" and (value := node.child_by_field_name("value")):
            name = trees.text(node.child_by_field_name("key")).strip("\"': ")
            yield from self.entries(value, (*key, name), followed)
        elif node.type in _NAMES and (name := trees.text(node)) in self._values and name not in followed:
            key = key if node.type == "identifier" else (*key, name)
            yield from self.entries(self._values[name], key, (*followed, name))
        else:
            yield from self._expression(node, key, followed)

    def _expression(self, node: Node, key: Words, followed: Words) -> Entries:
        children = node.named_children
        if node.type in self._dialect.strings or node.type in _EXPRESSIONS or not children:
            # Outside any key, `a.b` is a preset that the settings extend.
            if key or node.type == "member_expression":
                value = spelled(self._syntax.words(node.byte_range)).strip('"')
                yield key or ("extends",), "" if value in ("[]", "{}") else value
            return
        called = trees.text(node.child_by_field_name("function")) if node.type == "call_expression" else ""
        if called in self._dialect.setting_calls:
            key = (*key, self._dialect.setting_calls[called])
        if node.type == "assignment_expression" or (called and called not in self._values):
            children = children[1:]
        for child in children:
            yield from self.entries(child, key, followed)


def _flatten(value: Any, key: Words = ()) -> Entries:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, (*key, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _flatten(item, key)
        if not value:
            yield key, ""
    else:
        yield key, value.strip() if isinstance(value, str) else json.dumps(value, default=str)


def _json(keys: ToolKeys, text: str) -> Entries:
    try:
        return _flatten(json.loads(text))
    except ValueError:
        import json5

        # Some tools take YAML as well, in a file of the same name.
        return _flatten(json5.loads(text)) if text.lstrip()[:1] in ("{", "[", "/") else _yaml(keys, text)


def _toml(text: str) -> Entries:
    import tomllib

    return _flatten(tomllib.loads(text))


def _yaml(keys: ToolKeys, text: str) -> Entries:
    import yaml

    text = re.sub(keys.yaml_extensions, "", text.expandtabs(4))  # Some tools let tabs indent.
    return _flatten(yaml.load(text, yaml.CSafeLoader) or {})


def _ini(keys: ToolKeys, text: str) -> Entries:
    import configparser

    parser = configparser.RawConfigParser(
        strict=False, allow_no_value=True, inline_comment_prefixes=("#",), default_section="\0"
    )
    parser.read_string(f"[top]\n{text}")
    for section in parser.sections():
        for name, value in parser.items(section):
            separator = r"[,\s]" if re.match(keys.word_list_keys, name) else r"[,\n]"
            parts = [value or ""] if re.match(keys.command_keys, name) else re.split(separator, value or "")
            yield from (((section, name), " ".join(part.split())) for part in parts if part.strip())


def _xml(keys: ToolKeys, text: str) -> Entries:
    from xml.etree import ElementTree

    def walk(element: ElementTree.Element, above: Words) -> Entries:
        key = (*above, element.tag.rpartition("}")[2])
        attributes = dict(element.attrib)
        package = attributes.get("Include", "")
        if key[-1] == "PackageReference" and re.search(keys.test_packages, package, re.IGNORECASE):
            yield (*above, "testPackages"), package
        # <property name="a" value="b"/> and <Rule Id="a" Action="b"/> set `a`.
        for label, setting in (("name", "value"), ("Id", "Action")):
            if label in attributes and setting in attributes:
                yield (*key, attributes.pop(label)), attributes.pop(setting)
        yield from (((*key, name.rpartition("}")[2]), value) for name, value in attributes.items())
        yield from ((key, part.strip()) for part in re.split("[;,]", element.text or "") if part.strip())
        for child in element:
            yield from walk(child, key)

    return walk(ElementTree.fromstring(text.strip()), ())


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def _directives(text: str) -> Entries:
    """Read lines of the form `name value`, and blocks of the form `name ( values )`."""
    for name, block, single in re.findall(r"(?m)^(\w+)\s+(?:\(([^)]*)\)|(.*))", re.sub(r"//.*", "", text)):
        yield from (((name,), line) for line in _lines(block or single))


def _make(text: str) -> Entries:
    for target, recipe in re.findall(r"(?m)^([\w-]+)[^:=\n]*:(?!:*=)(.*(?:\n[ \t]+.*)*)", text):
        yield ("scripts", target), " && ".join(_lines(recipe.replace("\\\n", " ")))
    for name, value in re.findall(r"(?m)^(\w+)\s*(?::{1,3}|[?+])?=(.*)", text):
        yield (name, "options"), value.strip()


def _solution(text: str) -> Entries:
    for path in re.findall(r'"([^"]+\.\w+proj)"', text):
        yield ("members",), path.replace("\\", "/")
    for guid in re.findall(r"(\{[\w-]+\})\.Debug\|Any CPU\.Build\.0", text):
        yield ("include",), guid


def _reader(format_name: str, keys: ToolKeys) -> Callable[[str], Entries]:
    readers: dict[str, Callable[[str], Entries]] = {
        "json": partial(_json, keys),
        "toml": _toml,
        "yaml": partial(_yaml, keys),
        "ini": partial(_ini, keys),
        "xml": partial(_xml, keys),
        "directives": _directives,
        "make": _make,
        "solution": _solution,
        "options": lambda text: iter([(("options",), " ".join(_lines(text)))]),
        "ignore": lambda text: ((("ignorePatterns",), line) for line in _lines(text)),
    }
    return readers[format_name]
