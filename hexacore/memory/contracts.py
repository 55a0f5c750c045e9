"""A slice's entity, as its OpenAPI contract has it today: a hand edit counts."""

import re
from collections.abc import Iterator
from typing import Any

import inflection

from hexacore.memory.json_records import FORMAT
from hexacore.memory.words import words
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import EntityField
from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import Workspace, inside
from hexacore.workspace.yaml_file import YamlFile

FOLDER, SUFFIX = "contracts", ".openapi.yaml"
MARK = "x-hexacore-format"
_TYPES = ("string", "integer", "number", "boolean")
_MAX_FIELDS = 100


def contract_fields(workspace: Workspace, slice_name: str) -> list[EntityField] | None:
    """None without a contract, or with one that describes no entity."""
    if (name := find_contract(workspace, slice_name)) is None:
        return None
    path = workspace.readable(name)
    if re.search(r"(?m)^<{7} ", workspace.read_text(path)):
        raise HexaCoreError(f"{name} holds a merge conflict; resolve it, or pass `fields`.")
    document = YamlFile.read(path, name).data
    try:
        if document.get(MARK, FORMAT) > FORMAT:
            raise HexaCoreError(f"{name} was written by a newer HexaCore; upgrade this one.")
        fields = _entity(document, slice_name)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise HexaCoreError(f"{name} is not valid OpenAPI; mend it, or pass `fields`.") from None
    if len(fields) > _MAX_FIELDS:
        raise HexaCoreError(f"{name} gives the entity over {_MAX_FIELDS} fields; pass `fields`.")
    return fields or None


def find_contract(workspace: Workspace, slice_name: str) -> str | None:
    """The one in `contracts/`, or else one that `define_contract` wrote into another folder."""
    wanted = _folded(slice_name + SUFFIX)
    folder = inside(workspace.root, workspace.root / FOLDER)
    for path in sorted(folder.glob("*")) if folder else ():
        if _folded(path.name) == wanted and workspace.has_file(path):
            return workspace.relative(path)
    found = [
        name
        for name in list_files(workspace.root)
        if name.endswith(SUFFIX) and _folded(name.rpartition("/")[2]) == wanted
        if workspace.has_file(name) and MARK in workspace.read_text(name)
    ]
    if len(found) > 1:
        raise HexaCoreError(
            f"{' and '.join(found)} are both this slice's contract; keep one, or pass `fields`."
        )
    return found[0] if found else None


def _folded(name: str) -> str:
    return "".join(words(name))


def _entity(document: Any, slice_name: str) -> list[EntityField]:
    """What creates, reads and updates the slice's own resource, without actions such as `/cancel`."""
    operations = [
        (re.sub(r"/\{[^/]*\}/?$", "", path).rstrip("/"), path.rstrip("/").endswith("}"), method, operation)
        for path, item in (document.get("paths") or {}).items()
        if path.startswith("/")
        for method in ("post", "put", "get", "patch")
        if (operation := item.get(method))
    ]
    noun = inflection.singularize(_folded(slice_name))

    def remoteness(collection: str) -> tuple[bool, int]:
        return inflection.singularize(_folded(collection.rpartition("/")[2])) != noun, collection.count("/")

    for collection in sorted(dict.fromkeys(one[0] for one in operations), key=remoteness):
        own = [one[1:] for one in operations if one[0] == collection]
        # A listing may answer with a page and its totals, so it counts only if nothing else does.
        single = [operation for is_item, method, operation in own if is_item or method != "get"]
        for chosen in (single, [operation for _, _, operation in own]):
            fields: dict[str, EntityField] = {}
            for schema in (schema for operation in chosen for schema in _bodies(document, operation)):
                for field in _fields(document, schema):
                    fields.setdefault(_folded(field.name), field)
            fields.pop("id", None)
            if fields:
                return list(fields.values())
    return []


def _bodies(document: Any, operation: Any) -> Iterator[Any]:
    answers = [one for status, one in (operation.get("responses") or {}).items() if str(status)[0] == "2"]
    for body in (operation.get("requestBody"), *answers):
        for media, content in (_followed(document, body).get("content") or {}).items():
            if "json" in media:
                yield content.get("schema")


def _fields(document: Any, schema: Any) -> Iterator[EntityField]:
    """Lists and nested objects are left out, as a scaffolded entity has none."""
    schema = _followed(document, schema)
    for part in (*schema.get("allOf", ()), *filter(None, [schema.get("items")])):
        yield from _fields(document, part)
    for name, described in (schema.get("properties") or {}).items():
        described = _followed(document, described)
        kinds = _types(document, described)
        if kind := next((kind for kind in kinds if kind in _TYPES), None):
            nullable = "null" in kinds or bool(described.get("nullable"))
            is_time = any(one.get("format") == "date-time" for one in _choices(document, described))
            yield EntityField(
                name=str(name),
                type="datetime" if is_time else kind,
                required=name in schema.get("required", ()) and not nullable,
                description=described.get("description") and str(described["description"]),
            )


def _choices(document: Any, schema: Any) -> list[Any]:
    """Generated contracts spell an optional field as `anyOf` a type and null."""
    return [
        schema,
        *(_followed(document, one) for one in (*schema.get("anyOf", ()), *schema.get("oneOf", ()))),
    ]


def _types(document: Any, schema: Any) -> list[Any]:
    given = [one["type"] for one in _choices(document, schema) if "type" in one]
    kinds = [kind for one in given for kind in (one if isinstance(one, list) else [one])]
    if not set(kinds) <= {*_TYPES, "object", "array", "null"}:
        raise ValueError("not a type of JSON Schema")
    return kinds


def _followed(document: Any, node: Any) -> Any:
    """What a `$ref` within the file points at. Other files are not read."""
    if not isinstance(node, dict):
        return {}
    reference = node.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return node
    target = document
    for key in reference[2:].split("/"):
        target = target[key.replace("~1", "/").replace("~0", "~")]
    return {**_followed(document, target), **{key: one for key, one in node.items() if key != "$ref"}}
