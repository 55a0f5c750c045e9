"""The fields at the top of a rule or a lesson: texts and lists of texts, with keys in any letter case."""

import re
from collections.abc import Collection
from typing import Any

from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK

MAX_CHARS, MAX_DEPTH, MAX_ITEMS, MAX_ALIASES = 200_000, 20, 1_000, 20
_AS_WRITTEN = re.compile(r'^([a-z]\w*): (?:"([^"\\\n]*)"|(\d+))$', re.MULTILINE)
_KEY_START = re.compile(r"\n(?=[^\s\]#-])")
_STACKS = {
    **dict.fromkeys(("all", "null", "~", "*"), ANY_STACK),
    **dict.fromkeys(("react-native", "react_native"), "reactnative"),
    **dict.fromkeys(("node.js", "nodejs"), "node"),
    **dict.fromkeys((".net", "c#"), "dotnet"),
    "golang": "go",
}

FrontMatterFields = dict[str, str | list[str]]
"""By `field_key`. Every scalar stays text, so an id such as 12e345 is no number."""


def read_fields(name: str, front: str, only: Collection[str] = ()) -> FrontMatterFields:
    """With `only`, other keys need not be YAML, as Cursor's `globs: *.py` is not."""
    if len(front) > MAX_CHARS:
        raise _over(name, f"{MAX_CHARS:,} characters")
    front = front.replace("\xa0", " ")
    # As HexaCore wrote it, which is ten times quicker to read without YAML.
    if len(pairs := _AS_WRITTEN.findall(front)) == front.count("\n") - 1:
        return {field_key(key): text or number for key, text, number in pairs}
    if only:
        # The others stay as empty lines, so that an error names the right one.
        front = "\n".join(one if key in only else "\n" * one.count("\n") for key, one in field_blocks(front))
    data = _loaded(name, front) if front.strip() else None
    fields: FrontMatterFields = {}
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, list):
            fields[field_key(key)] = [one for one in value if isinstance(one, str)]
        elif isinstance(value, str):
            fields[field_key(key)] = value
    return fields


def field_blocks(front: str) -> list[tuple[str, str]]:
    """Each key, and its lines as they were typed."""
    return [(field_key(one.partition(":")[0]), one) for one in _KEY_START.split(front)]


def field_key(key: str) -> str:
    return key.strip("\"' \t\xa0").lower()


def items_of(name: str, fields: FrontMatterFields, key: str) -> list[str]:
    """From a list, or from a text with commas."""
    if not (value := fields.get(key)):
        return []
    items = value.split(",") if isinstance(value, str) else value
    if len(items) > MAX_ITEMS:
        raise _over(name, f"{MAX_ITEMS:,} entries in `{key}`")
    return list(filter(None, map(str.strip, items)))


def stacks_named(name: str, fields: FrontMatterFields) -> list[str]:
    return list(map(stack_key, items_of(name, fields, "stack") or items_of(name, fields, "stacks")))


def stack_key(stack: str) -> str:
    """So that `React Native` is `reactnative`, and `Node.js` is `node`."""
    folded = "".join(stack.lower().split())
    return _STACKS.get(folded, folded)


def refuse_newer(name: str, fields: FrontMatterFields, known: int) -> None:
    if re.fullmatch(r"[0-9]{1,9}", version := str(fields.get("format", ""))) and int(version) > known:
        raise HexaCoreError(f"{name} was written by a newer HexaCore; upgrade this one.")


def _loaded(name: str, front: str) -> Any:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    try:
        # Loading recurses in C, where too deep a nesting ends the process.
        for event in yaml.parse(front, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                raise _over(name, f"{MAX_DEPTH} levels of nesting or {MAX_ALIASES} aliases")
        return yaml.load(front, loader)
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise HexaCoreError(
            f"{name}:{line}: the front matter is not valid YAML; mend or remove it."
        ) from None


def _over(name: str, limit: str) -> HexaCoreError:
    return HexaCoreError(f"{name}: the front matter is over the limit of {limit}; shorten it.")
