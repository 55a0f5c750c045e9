"""Parsing an entity's YAML file into clean values. libyaml reads it, as a registry has thousands of files."""

import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from hexacore.memory.registry.location import FOLDERS
from hexacore.models.errors import HexaCoreError, unknown
from hexacore.models.text import caseless

PREFIXES = {"program": "prog", "project": "proj", "mission": "miss", "action": "act"}
STATUSES = ("active", "planned", "on-hold", "completed", "cancelled")
INTEGRATIONS = ("repositories", "storage", "databases", "tools", "models", "knowledge_bases")

_TYPE_OF_FOLDER = {folder: kind for kind, folder in FOLDERS.items()}
_ACCENTS = re.compile("[\u0300-\u036f\ufe0e\ufe0f\u200b]")

DATES = ("start_date", "due_date", "completion_date")
LISTS = ("tags", "children", "related")
TEXTS = ("type", "uid", "id", "title", "description", "status", "category", "parent", *DATES)

STRING, NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_TYPED = {f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool")}
_AS_TYPED = {*TEXTS, *LISTS}
_MAX_DEPTH = 50
_MAX_VALUES = 100_000
_MAX_CHARACTERS = 2_000_000
_BY_LETTERS = {key.replace("_", ""): key for key in _AS_TYPED}

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?:[Tt ]+\d\d?:\d\d.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:,? +\d\d?:\d\d.*)?")
_WITH_A_MONTH = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


@dataclass(frozen=True, eq=False)
class Entity:
    file: str
    """Relative to the registry."""
    type: str
    data: dict[str, Any]
    flaws: dict[str, str]
    """A sentence for each key with a wrong value. Such an entity is not listed, but an edit may mend it."""

    @property
    def uid(self) -> str:
        return self.text("uid")

    @property
    def label(self) -> str:
        return f"{self.type} {self.text('id') or self.uid or self.file}"

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def items(self, key: str) -> list[str]:
        return [] if key in self.flaws else self.data.get(key, [])

    @cached_property
    def searched(self) -> str:
        return f"{fold(self.text('title'))}\n{fold(self.text('description'))}"


def fold(text: str) -> str:
    """Return text without letter case, accents, emoji variants or line breaks."""
    bare = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(bare.casefold().split())


def name_key(name: str) -> str:
    return caseless(name.strip())


def parse_entity(name: str, text: str) -> Entity:
    if "\ufffd" in text:
        raise HexaCoreError(f"{name} is not UTF-8 text; save it as UTF-8.")
    root = compose(name, text)
    data = plain_data(name, root)
    kind = _TYPE_OF_FOLDER[name.partition("/")[0]]
    wrong = _clean_fields(data, kind)
    lines = {key.value: key.start_mark.line + 1 for key, _ in root.value} if wrong else {}
    flaws = {key: f"{name}:{lines.get(key, 1)}: {key}: {message}" for key, message in wrong.items()}
    return Entity(name, kind, data, flaws)


def _clean_fields(data: dict[str, Any], kind: str) -> dict[str, str]:
    """Clean HoxCore's own fields in place, and return a message for each wrong one."""
    wrong = {}
    for key in filter(data.__contains__, (*TEXTS, *LISTS)):
        try:
            data[key] = clean(key, data[key])
        except HexaCoreError as error:
            wrong[key] = str(error)
    for key in ("type", "uid", "title"):
        if not data.get(key):
            wrong[key] = "a value is required."
    if "type" not in wrong and data["type"] != kind:
        wrong["type"] = f"it is {data['type']!r}, but the file is in {FOLDERS[kind]}/; change one of them."
    return wrong


def clean(key: str, value: Any) -> Any:
    """Return the value of one of HoxCore's own fields in the form in which it is compared and returned."""
    if key in LISTS:
        return _clean_list(value)
    if not isinstance(value, str | None):
        raise HexaCoreError("it must be text; quote it.")
    if value is None or key == "description":
        return value
    if not (value := value.strip()):
        return None
    if key in DATES:
        return iso_date(value)
    if key == "status":
        value = re.sub(r"[\s_\u2010-\u2013]+", "-", value.lower())
        if value not in STATUSES:
            raise HexaCoreError(unknown("status", value, STATUSES))
    return value.lower() if key == "type" else value


def _clean_list(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value or []
    if not isinstance(items, list) or not all(isinstance(item, str | None) for item in items):
        raise HexaCoreError("it must be a list of names, such as [a, b].")
    return [item.strip() for item in items if item and item.strip()]


@lru_cache(maxsize=2000)
def iso_date(text: str) -> str:
    """Return a date that a person typed as YYYY-MM-DD, which sorts as text. Refuse an ambiguous one."""
    readings = sorted(_possible_dates(re.sub(r"[\u2010-\u2013]", "-", " ".join(text.split()))))
    if len(readings) > 1:
        raise HexaCoreError(f"{text!r} is ambiguous; write {readings[0]} or {readings[1]}.")
    if not readings:
        raise HexaCoreError(f"{text!r:.60} is not a date; write it as YYYY-MM-DD.")
    return readings[0].isoformat()


def _possible_dates(text: str) -> set[date]:
    readings, orders = set(), []
    if found := _YEAR_FIRST.fullmatch(text):
        orders = [tuple(filter(None, found.groups()))]
    elif found := _YEAR_LAST.fullmatch(text):
        orders = [found.group(3, 2, 1), found.group(3, 1, 2)]
    else:
        words = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=[Ss]ep)t\b", "", re.sub(r"[-,. ]+", " ", text))
        for layout in _WITH_A_MONTH:
            with suppress(ValueError):
                readings.add(datetime.strptime(words, layout).date())
    for order in orders:
        with suppress(ValueError):
            readings.add(date(*map(int, order)))
    return readings


class _DepthLimitedLoader(yaml.CSafeLoader):
    """A loader that limits nesting, since libyaml's binding would overflow the stack."""

    depth = values = 0
    # Every file has the same keys, and most of the same values.
    resolve = staticmethod(lru_cache(maxsize=2000)(Resolver().resolve))

    def descend_resolver(self, _parent: object, _index: object) -> None:
        self.depth += 1
        self.values += 1
        if self.values > 2 * _MAX_VALUES:  # Keys count here too.
            raise yaml.YAMLError(f"it holds over {_MAX_VALUES:,} values")
        if self.depth > _MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested more than {_MAX_DEPTH} deep")

    def ascend_resolver(self) -> None:
        self.depth -= 1


def compose(name: str, text: str) -> MappingNode:
    """Return the file's tree of nodes, which knows where each value is."""
    try:
        root = _DepthLimitedLoader(text).get_single_node()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = " ".join(str(getattr(error, "problem", None) or error).split())[:200]
        if mark and "another document" in cause:
            cause = "this `---` starts a second document; remove it"
        elif mark and text[mark.index : mark.index + 1] == "\t":
            cause = "a tab is used where YAML takes only spaces"
        where = f"{name}:{mark.line + 1}" if mark else name
        raise HexaCoreError(f"{where}: not valid YAML: {cause}.") from None
    if not isinstance(root, MappingNode):
        raise HexaCoreError(f"{name} holds no entity; give it `type`, `uid` and `title`, or remove it.")
    _respell(root)
    return root


def _respell(root: MappingNode) -> None:
    """Read keys such as `Status` and `dueDate` as HoxCore's own, unless the file has those too."""
    keys = {key.value: key for key, _ in root.value if isinstance(key, ScalarNode)}
    for written in keys.keys() - _AS_TYPED:
        if (meant := _known_key(written)) and meant not in keys:
            keys[written].value = meant


@lru_cache(maxsize=500)
def _known_key(written: str) -> str | None:
    return _BY_LETTERS.get(re.sub(r"(?<=\w)[-_ ](?=date)", "", written.strip().lower()))


def plain_data(name: str, root: MappingNode) -> dict[str, Any]:
    """Return the tree as data. HoxCore's own fields stay text: 00123456 is not octal, nor `no` false."""
    values = characters = 0

    def read(node: Node, as_typed: bool, depth: int, top: bool = False) -> Any:
        nonlocal values, characters
        values += 1
        if values > _MAX_VALUES or characters > _MAX_CHARACTERS:
            limit = f"{_MAX_VALUES:,} values" if values > _MAX_VALUES else f"{_MAX_CHARACTERS:,} characters"
            raise HexaCoreError(f"{name} holds over {limit}, counting its aliases; split it.")
        if isinstance(node, ScalarNode):
            characters += len(node.value)
            return _scalar(node, as_typed)
        if depth > _MAX_DEPTH:
            raise _error(name, node, f"it is nested more than {_MAX_DEPTH} deep by its aliases; flatten it.")
        if isinstance(node, SequenceNode):
            return [read(item, as_typed, depth + 1) for item in node.value]
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise _error(name, key, "`<<` takes a mapping; give it one.")
                    merged = read(source, as_typed, depth + 1, top) | merged
            elif not isinstance(key, ScalarNode):
                raise _error(name, key, "this key is not text; quote it.")
            elif key.value in own:
                raise _error(name, key, f"{key.value} is given twice; keep one.")
            else:
                characters += len(key.value)
                own[key.value] = read(value, top and key.value in _AS_TYPED, depth + 1)
        return merged | own if merged else own

    data: dict[str, Any] = read(root, False, 1, top=True)
    return data


def _scalar(node: ScalarNode, as_typed: bool) -> Any:
    if node.tag == NULL:
        return None
    if as_typed or node.tag not in _TYPED:
        return node.value
    try:
        value = SafeConstructor().construct_object(node)
        return value if math.isfinite(value) else node.value
    except (ValueError, LookupError, OverflowError, yaml.YAMLError):
        return node.value


def _error(name: str, node: Node, message: str) -> HexaCoreError:
    return HexaCoreError(f"{name}:{node.start_mark.line + 1}: {message}")
