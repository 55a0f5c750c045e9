"""Parsing the JSON, TOML and YAML files of other tools, in which any value may have any shape."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

MOST_LEVELS, MOST_VALUES = 100, 200_000

# An unclosed string or comment is taken to its end, or each later opener would search the rest again.
_STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?(?:\*/|(\Z))")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_TOO_DEEP = f"it is nested over {MOST_LEVELS} levels deep"


def parse_json(text: str, *, unique: bool = False) -> Any:
    """Parse JSON with comments and trailing commas. They are blanked, so errors keep their position."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[0] if match.lastindex else re.sub(".", " ", match[0]), text)
    return _within_limits(json.loads, text, object_pairs_hook=_without_repeats if unique else None)


def parse_toml(text: str) -> Any:
    import tomllib

    return _within_limits(tomllib.loads, text)


def parse_yaml(text: str) -> Any:
    """Parse YAML, with every scalar as text. libyaml is not used: deep nesting crashes it."""
    import yaml

    try:
        return _within_limits(yaml.load, text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"line {mark.line + 1}" if mark else "a character is not allowed") from None


def table(data: Any, *keys: str) -> dict[str, Any]:
    """Return the mapping under these keys, or an empty one if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def strings(value: Any) -> Iterator[str]:
    """Yield every text in a value, such as the files of all of an export's conditions."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in _items(value):
            yield from strings(item)


def _items(holder: list[Any] | dict[Any, Any]) -> Iterable[Any]:
    return holder.values() if isinstance(holder, dict) else holder


def _within_limits(parse: Callable[..., Any], text: str, **options: Any) -> Any:
    """Parse a text, and raise ValueError if its data is too deep or too large.

    An alias counts each time it is used, since a few lines of them can stand for billions of values.
    """
    try:
        data = parse(text, **options)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level, count = [data], 0
    for _ in range(MOST_LEVELS):
        holders = [value for value in level if isinstance(value, list | dict)]
        if not holders:
            return data
        if (count := count + sum(map(len, holders))) > MOST_VALUES:
            raise ValueError(f"it has over {MOST_VALUES:,} values")
        level = [item for holder in holders for item in _items(holder)]
    raise ValueError(_TOO_DEEP)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice")
        found[key] = value
    return found
