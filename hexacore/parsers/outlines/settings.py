"""Settings in any format, as a flat list of entries."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from hexacore.parsers.outlines.dialect import Dialect
from hexacore.parsers.outlines.outline import Outline, SettingEntry, Words, digest

_MOST_ENTRIES, _LONGEST = 50_000, 4000
_TEST_PACKAGE = re.compile(r"Test\.Sdk|runner|TestAdapter|Analyzers", re.IGNORECASE)
Entries = Iterator[SettingEntry]


def read_settings(path: str, name: str, source: bytes, dialect: Dialect | None) -> Outline:
    entries: list[SettingEntry] = []
    try:
        if dialect:
            from hexacore.parsers.outlines.settings_code import read_code_settings

            found = read_code_settings(path, dialect, source)
        else:
            found = _READERS[name](source.decode())
        for entry in found:
            is_long = len(entry.value) > _LONGEST
            entries.append(
                entry._replace(value=f"{entry.value[:_LONGEST]} {digest([entry.value])}")
                if is_long
                else entry
            )
            if len(entries) > _MOST_ENTRIES:
                return Outline(problem=f"it has over {_MOST_ENTRIES:,} settings")
    except Exception:  # Each format's library has errors of its own.
        return Outline(problem=f"it is not valid {name.upper()}")
    return Outline(entries=tuple(entries))


def _flatten(value: Any, key: Words = ()) -> Entries:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, (*key, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _flatten(item, key)
        if not value:
            yield SettingEntry(key, "")
    else:
        yield SettingEntry(key, value.strip() if isinstance(value, str) else json.dumps(value, default=str))


def _json(text: str) -> Entries:
    try:
        return _flatten(json.loads(text))
    except ValueError:
        import json5

        # Files such as .eslintrc may be YAML as well.
        return _flatten(json5.loads(text)) if text.lstrip()[:1] in ("{", "[", "/") else _yaml(text)


def _toml(text: str) -> Entries:
    import tomllib

    return _flatten(tomllib.loads(text))


def _yaml(text: str) -> Entries:
    import yaml

    # PHPStan's NEON is YAML with tabs and bare %parameters%. RuboCop's files have Ruby's tags.
    text = re.sub(r"!ruby/\w+ ", "", re.sub(r"(?m)(?<=[-:] )%(?=\w+%)", "", text.expandtabs(4)))
    return _flatten(yaml.load(text, yaml.CSafeLoader) or {})


def _ini(text: str) -> Entries:
    import configparser

    parser = configparser.RawConfigParser(
        strict=False, allow_no_value=True, inline_comment_prefixes=("#",), default_section="\0"
    )
    parser.read_string(f"[top]\n{text}")
    for section in parser.sections():
        for name, value in parser.items(section):
            is_command = name.startswith(("addopts", "commands"))
            spaced = name in ("testpaths", "norecursedirs") or name.startswith("python_")
            parts = [value or ""] if is_command else re.split(r"[,\s]" if spaced else r"[,\n]", value or "")
            yield from (
                SettingEntry((section, name), " ".join(part.split())) for part in parts if part.strip()
            )


def _xml(text: str) -> Entries:
    from xml.etree import ElementTree

    def walk(element: ElementTree.Element, above: Words) -> Entries:
        key = (*above, element.tag.rpartition("}")[2])
        attributes = dict(element.attrib)
        if key[-1] == "PackageReference" and _TEST_PACKAGE.search(package := attributes.get("Include", "")):
            yield SettingEntry((*above, "testPackages"), package)
        # <property name="a" value="b"/> and <Rule Id="a" Action="b"/> set `a`.
        for label, setting in (("name", "value"), ("Id", "Action")):
            if label in attributes and setting in attributes:
                yield SettingEntry((*key, attributes.pop(label)), attributes.pop(setting))
        yield from (
            SettingEntry((*key, name.rpartition("}")[2]), value) for name, value in attributes.items()
        )
        yield from (
            SettingEntry(key, part.strip()) for part in re.split("[;,]", element.text or "") if part.strip()
        )
        for child in element:
            yield from walk(child, key)

    return walk(ElementTree.fromstring(text.strip()), ())


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def _directives(text: str) -> Entries:
    for name, block, single in re.findall(r"(?m)^(\w+)\s+(?:\(([^)]*)\)|(.*))", re.sub(r"//.*", "", text)):
        yield from (SettingEntry((name,), line) for line in _lines(block or single))


def _make(text: str) -> Entries:
    for target, recipe in re.findall(r"(?m)^([\w-]+)[^:=\n]*:(?!:*=)(.*(?:\n[ \t]+.*)*)", text):
        yield SettingEntry(("scripts", target), " && ".join(_lines(recipe.replace("\\\n", " "))))
    for name, value in re.findall(r"(?m)^(\w+)\s*(?::{1,3}|[?+])?=(.*)", text):
        yield SettingEntry((name, "options"), value.strip())


def _solution(text: str) -> Entries:
    yield from (
        SettingEntry(("members",), path.replace("\\", "/"))
        for path in re.findall(r'"([^"]+\.\w+proj)"', text)
    )
    yield from (
        SettingEntry(("include",), guid)
        for guid in re.findall(r"(\{[\w-]+\})\.Debug\|Any CPU\.Build\.0", text)
    )


_READERS: dict[str, Callable[[str], Entries]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "ini": _ini,
    "xml": _xml,
    "directives": _directives,
    "make": _make,
    "solution": _solution,
    "options": lambda text: iter([SettingEntry(("options",), " ".join(_lines(text)))]),
    "ignore": lambda text: (SettingEntry(("ignorePatterns",), line) for line in _lines(text)),
}
