"""Reading the YAML fields at the top of a rule or a lesson: texts and lists, with keys in any letter case."""

import re
from collections.abc import Collection
from typing import Any

from hexacore.languages import all_languages
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.models.lessons import ANY_STACK

MAX_CHARS, MAX_DEPTH, MAX_ITEMS, MAX_ALIASES = 200_000, 20, 1_000, 20
_AS_WRITTEN = re.compile(r'^([a-z]\w*): (?:"([^"\\\n]*)"|(\d+))$', re.MULTILINE)
_KEY_START = re.compile(r"\n(?=[^\s\]#-])")
_STACK_ALIASES = {
    **dict.fromkeys(("all", "null", "~", "*"), ANY_STACK),
    **dict(pair for language in all_languages().values() for pair in language.stack_aliases),
}

FrontMatterFields = dict[str, str | list[str]]
"""By `field_key`. Every scalar stays text, so an id such as 12e345 is no number."""


def read_fields(name: str, front: str, only: Collection[str] = ()) -> FrontMatterFields:
    """Parse front matter. With `only`, other keys need not be YAML, as Cursor's `globs: *.py` is not."""
    if len(front) > MAX_CHARS:
        raise _over_limit(name, f"{MAX_CHARS:,} characters")
    front = front.replace("\xa0", " ")
    # As HexaCore wrote it, which is ten times quicker to read without YAML.
    if len(pairs := _AS_WRITTEN.findall(front)) == front.count("\n") - 1:
        return {field_key(key): text or number for key, text, number in pairs}
    if only:
        # The others stay as empty lines, so that an error names the right one.
        front = "\n".join(
            block if key in only else "\n" * block.count("\n") for key, block in field_blocks(front)
        )
    return _text_fields(_load_yaml(name, front)) if front.strip() else {}


def _text_fields(data: Any) -> FrontMatterFields:
    fields: FrontMatterFields = {}
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, list):
            fields[field_key(key)] = [item for item in value if isinstance(item, str)]
        elif isinstance(value, str):
            fields[field_key(key)] = value
    return fields


def field_blocks(front: str) -> list[tuple[str, str]]:
    """Return each key with its lines as they were typed."""
    return [(field_key(block.partition(":")[0]), block) for block in _KEY_START.split(front)]


def field_key(key: str) -> str:
    return key.strip("\"' \t\xa0").lower()


def items_of(name: str, fields: FrontMatterFields, key: str) -> list[str]:
    """Return a field's items, whether it is a list or a text with commas."""
    if not (value := fields.get(key)):
        return []
    items = value.split(",") if isinstance(value, str) else value
    if len(items) > MAX_ITEMS:
        raise _over_limit(name, f"{MAX_ITEMS:,} entries in `{key}`")
    return list(filter(None, map(str.strip, items)))


def stacks_named(name: str, fields: FrontMatterFields) -> list[str]:
    return list(map(stack_key, items_of(name, fields, "stack") or items_of(name, fields, "stacks")))


def stack_key(stack: str) -> str:
    """Return a stack's usual name, given it in any letter case, with blanks, or as one of its aliases."""
    folded = "".join(stack.lower().split())
    return _STACK_ALIASES.get(folded, folded)


def refuse_newer(name: str, fields: FrontMatterFields, known: int) -> None:
    if re.fullmatch(r"[0-9]{1,9}", version := str(fields.get("format", ""))) and int(version) > known:
        raise newer_format_error(name)


def _load_yaml(name: str, front: str) -> Any:
    import yaml

    depth = aliases = 0
    try:
        # Loading recurses in C, where too deep a nesting ends the process.
        for event in yaml.parse(front, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                raise _over_limit(name, f"{MAX_DEPTH} levels of nesting or {MAX_ALIASES} aliases")
        return yaml.load(front, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        message = f"{name}:{line}: the front matter is not valid YAML; mend or remove it."
        raise HexaCoreError(message) from None


def _over_limit(name: str, limit: str) -> HexaCoreError:
    return HexaCoreError(f"{name}: the front matter is over the limit of {limit}; shorten it.")
