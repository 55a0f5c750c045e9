"""Reading a slice's entity from its OpenAPI contract, as the file is today, hand edits included."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import inflection

from hexacore.memory.json_records import FORMAT
from hexacore.memory.words import words
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.models.slices import EntityField
from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import Workspace, inside
from hexacore.workspace.yaml_file import YamlFile

FOLDER, SUFFIX = "contracts", ".openapi.yaml"
MARK = "x-hexacore-format"
_TYPES = ("string", "integer", "number", "boolean")
_MAX_FIELDS = 100


def contract_fields(workspace: Workspace, slice_name: str) -> list[EntityField] | None:
    """Return the fields of the slice's entity. None if it has no contract, or one without an entity."""
    if (name := find_contract(workspace, slice_name)) is None:
        return None
    path = workspace.readable(name)
    if re.search(r"(?m)^<{7} ", workspace.read_text(path)):
        raise HexaCoreError(f"{name} holds a merge conflict; resolve it, or pass `fields`.")
    document = YamlFile.read(path, name).data
    try:
        if document.get(MARK, FORMAT) > FORMAT:
            raise newer_format_error(name)
        fields = _entity(document, slice_name)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise HexaCoreError(f"{name} is not valid OpenAPI; mend it, or pass `fields`.") from None
    if len(fields) > _MAX_FIELDS:
        raise HexaCoreError(f"{name} gives the entity over {_MAX_FIELDS} fields; pass `fields`.")
    return fields or None


def find_contract(workspace: Workspace, slice_name: str) -> str | None:
    """Return the slice's contract in `contracts/`, or else one that `define_contract` wrote elsewhere."""
    wanted = _folded(slice_name + SUFFIX)
    folder = inside(workspace.root, workspace.root / FOLDER)
    for path in sorted(folder.glob("*")) if folder else ():
        if _folded(path.name) == wanted and workspace.has_file(path):
            return workspace.relative(path)
    found = [name for name in list_files(workspace.root) if _is_written_contract(workspace, name, wanted)]
    if len(found) > 1:
        raise HexaCoreError(
            f"{' and '.join(found)} are both this slice's contract; keep one, or pass `fields`."
        )
    return found[0] if found else None


def _is_written_contract(workspace: Workspace, name: str, wanted: str) -> bool:
    is_named = name.endswith(SUFFIX) and _folded(name.rpartition("/")[2]) == wanted
    return is_named and workspace.has_file(name) and MARK in workspace.read_text(name)


def _folded(name: str) -> str:
    return "".join(words(name))


def _entity(document: Any, slice_name: str) -> list[EntityField]:
    """Return the fields of the slice's own resource, without those of actions such as `/cancel`."""
    collections, noun = _operations(document), inflection.singularize(_folded(slice_name))

    def remoteness(collection: str) -> tuple[bool, int]:
        return inflection.singularize(_folded(collection.rpartition("/")[2])) != noun, collection.count("/")

    for collection in sorted(collections, key=remoteness):
        # A listing may answer with a page and its totals, so it counts only if nothing else does.
        single = [operation for is_listing, operation in collections[collection] if not is_listing]
        for chosen in (single, [operation for _, operation in collections[collection]]):
            if fields := _fields_of_operations(document, chosen):
                return fields
    return []


def _operations(document: Any) -> dict[str, list[tuple[bool, Any]]]:
    """Return the operations on each collection and its items, each with whether it is a listing."""
    collections = defaultdict(list)
    for path, item in (document.get("paths") or {}).items():
        for method in ("post", "put", "get", "patch") if path.startswith("/") else ():
            if operation := item.get(method):
                is_listing = method == "get" and not path.rstrip("/").endswith("}")
                collections[re.sub(r"/\{[^/]*\}/?$", "", path).rstrip("/")].append((is_listing, operation))
    return collections


def _fields_of_operations(document: Any, operations: list[Any]) -> list[EntityField]:
    fields: dict[str, EntityField] = {}
    for operation in operations:
        for schema in _bodies(document, operation):
            for field in _fields(document, schema):
                fields.setdefault(_folded(field.name), field)
    fields.pop("id", None)
    return list(fields.values())


def _bodies(document: Any, operation: Any) -> Iterator[Any]:
    answers = [body for status, body in (operation.get("responses") or {}).items() if str(status)[0] == "2"]
    for body in (operation.get("requestBody"), *answers):
        for media, content in (_dereferenced(document, body).get("content") or {}).items():
            if "json" in media:
                yield content.get("schema")


def _fields(document: Any, schema: Any) -> Iterator[EntityField]:
    schema = _dereferenced(document, schema)
    for part in (*schema.get("allOf", ()), *filter(None, [schema.get("items")])):
        yield from _fields(document, part)
    for name, described in (schema.get("properties") or {}).items():
        if field := _field(document, schema, name, _dereferenced(document, described)):
            yield field


def _field(document: Any, schema: Any, name: Any, described: Any) -> EntityField | None:
    """Return a property as a field. None for a list or a nested object, as a scaffolded entity has none."""
    kinds = _types(document, described)
    if not (kind := next(filter(_TYPES.__contains__, kinds), None)):
        return None
    nullable = "null" in kinds or bool(described.get("nullable"))
    is_time = any(choice.get("format") == "date-time" for choice in _choices(document, described))
    return EntityField(
        name=str(name),
        type="datetime" if is_time else kind,
        required=name in schema.get("required", ()) and not nullable,
        description=described.get("description") and str(described["description"]),
    )


def _choices(document: Any, schema: Any) -> list[Any]:
    """Return a schema and its alternatives. Generators spell an optional field as `anyOf` a type and null."""
    return [
        schema,
        *(_dereferenced(document, choice) for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ()))),
    ]


def _types(document: Any, schema: Any) -> list[Any]:
    given = [choice["type"] for choice in _choices(document, schema) if "type" in choice]
    kinds = [kind for named in given for kind in (named if isinstance(named, list) else [named])]
    if not set(kinds) <= {*_TYPES, "object", "array", "null"}:
        raise ValueError("not a type of JSON Schema")
    return kinds


def _dereferenced(document: Any, node: Any) -> Any:
    """Return a node with its `$ref` followed, if that points within the file. Other files are not read."""
    if not isinstance(node, dict):
        return {}
    reference = node.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return node
    target = document
    for key in reference.removeprefix("#/").split("/"):
        target = target[key.replace("~1", "/").replace("~0", "~")]
    return {**_dereferenced(document, target), **{key: value for key, value in node.items() if key != "$ref"}}
