"""The readers of settings files that are data, such as JSON or INI. Each yields flat keys and values."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol

from hexacore.parsers.outlines.outline import Words

Entries = Iterator[tuple[Words, str]]
Reader = Callable[[str], Entries]


class ToolKeys(Protocol):
    """What the readers need to know of particular tools. The languages' `Conventions` say what each is."""

    @property
    def command_keys(self) -> str: ...
    @property
    def word_list_keys(self) -> str: ...
    @property
    def readers(self) -> Mapping[str, Reader]: ...
    @property
    def yaml_extensions(self) -> str: ...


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


def read_xml(text: str) -> Entries:
    from xml.etree import ElementTree

    def walk(element: ElementTree.Element, above: Words) -> Entries:
        key = (*above, element.tag.rpartition("}")[2])
        attributes = dict(element.attrib)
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


def _make(text: str) -> Entries:
    for target, recipe in re.findall(r"(?m)^([\w-]+)[^:=\n]*:(?!:*=)(.*(?:\n[ \t]+.*)*)", text):
        yield ("scripts", target), " && ".join(_lines(recipe.replace("\\\n", " ")))
    for name, value in re.findall(r"(?m)^(\w+)\s*(?::{1,3}|[?+])?=(.*)", text):
        yield (name, "options"), value.strip()


def reader_of(format_name: str, keys: ToolKeys) -> Reader:
    readers: dict[str, Reader] = {
        "json": partial(_json, keys),
        "toml": _toml,
        "yaml": partial(_yaml, keys),
        "ini": partial(_ini, keys),
        "xml": read_xml,
        "make": _make,
        "options": lambda text: iter([(("options",), " ".join(_lines(text)))]),
        "ignore": lambda text: ((("ignorePatterns",), line) for line in _lines(text)),
        **keys.readers,
    }
    return readers[format_name]
