"""Writing a slice's HTTP contract as OpenAPI 3.1."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

import yaml

from hexacore.memory.contracts import MARK, SUFFIX
from hexacore.memory.json_records import FORMAT
from hexacore.memory.words import words
from hexacore.models.errors import HexaCoreError
from hexacore.models.memory import ContractResult, Operation
from hexacore.models.slices import EntityField
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked

_PARAMETER = re.compile(r"\{([A-Za-z_][\w-]*)\}")
_ERRORS = {
    "400": ("BadRequest", "The request is invalid; the message names the field."),
    "404": ("NotFound", "There is nothing with that id."),
    "409": ("Conflict", "The request conflicts with the current state."),
    "500": ("InternalError", "The server failed."),
}
_ERROR_SCHEMA = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}


class _ContractDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Quote a string unless all YAML versions read it as one: to some, `1e3` is a number, `n` false."""
        plain = re.fullmatch(r"(?a)[A-Za-z/$][\w /{}.,;-]+", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


_ContractDumper.add_representer(str, _ContractDumper.represent_text)


def define_contract(
    context: Context,
    slice_name: str,
    operations: Sequence[Operation],
    *,
    title: str | None,
    version: str,
    folder: str,
    overwrite: bool,
) -> ContractResult:
    """Write the OpenAPI file of a slice into `folder`, as one checkpoint."""
    name = Name.parse(slice_name, "slice name")
    title = masked(context.workspace, title)
    paths = _paths(masked(context.workspace, list(operations)))
    used = {status for item in paths.values() for spec in item.values() for status in spec["responses"]}
    body = _json({"$ref": "#/components/schemas/Error"})
    errors = {key: {"description": text, **body} for status, (key, text) in _ERRORS.items() if status in used}
    document = {
        "openapi": "3.1.0",
        MARK: FORMAT,
        "info": {"title": title or f"{name.text.capitalize()} API", "version": version},
        "paths": paths,
        "components": {"schemas": {"Error": _ERROR_SCHEMA}, "responses": errors},
    }
    text = yaml.dump(document, Dumper=_ContractDumper, sort_keys=False, allow_unicode=True, width=1_000_000)
    path = context.workspace.resolve(f"{name.kebab}{SUFFIX}", context.workspace.resolve(folder))
    file = context.workspace.relative(path)
    if ".git" in file.lower().split("/"):
        raise HexaCoreError(f"outputDir {folder!r} is git's own folder; name another.")
    with changing(context) as changes:
        if path.exists() and not overwrite:
            raise HexaCoreError(f"{file} exists; pass overwrite to replace it.")
        changes.write(file, text.encode())
        return ContractResult(file=file, checkpoint_id=changes.commit(f"Define the contract of {name.text}"))


def _paths(operations: Sequence[Operation]) -> dict[str, dict[str, Any]]:
    paths: dict[str, dict[str, Any]] = {}
    shapes: dict[str, str] = {}
    ids: set[str] = set()
    for operation in operations:
        path, method = _path(operation.path), operation.method.lower()
        if (other := shapes.setdefault(_PARAMETER.sub("{}", path), path)) != path:
            raise HexaCoreError(f"{other} and {path} are one path; give their parameters the same names.")
        if method in paths.setdefault(path, {}):
            raise HexaCoreError(f"{operation.method} {path} is given twice; give it once.")
        operation_id = method + "".join(map(str.capitalize, words(path.replace("{", " by "))))
        while operation_id in ids:
            operation_id += "_"
        ids.add(operation_id)
        paths[path][method] = {"operationId": operation_id, **_operation(operation, path)}
    return paths


def _path(given: str) -> str:
    """Return a URL path in OpenAPI's form. `:id` and `<id>` become `{id}`."""
    path = re.sub(r"(?<=/)(?::(\w+)|<(?:\w+:)?(\w+)>)", r"{\1\2}", "/" + given.strip().strip("/"))
    if odd := re.search(r"[{}?#\s\x00-\x1f]", _PARAMETER.sub("", path)):
        raise HexaCoreError(
            f"The path {given!r} holds {odd[0]!r}; write it as /orders/{{id}}, "
            "with query parameters in `request`."
        )
    names = _PARAMETER.findall(path)
    if len(set(names)) < len(names):
        raise HexaCoreError(f"The path {given!r} names a parameter twice; give each its own name.")
    return path


def _operation(operation: Operation, path: str) -> dict[str, Any]:
    label = f"{operation.method} {path}"
    request = _by_name(operation.request, label)
    response = list(_by_name(operation.response, label).values())
    parameters = []
    for name in _PARAMETER.findall(path):
        field = request.pop(folded(name), EntityField(name=name, type="string"))
        parameters.append({"name": name, "in": "path", "required": True, "schema": _schema(field)})
    applies = {"400": bool(request), "404": bool(parameters), "409": operation.method != "GET", "500": True}
    body = {}
    if operation.method in ("GET", "DELETE"):
        parameters += [
            {"name": field.name, "in": "query", "required": field.required, "schema": _schema(field)}
            for field in request.values()
        ]
    elif request:
        body = {"requestBody": {"required": True, **_json(_object(list(request.values())))}}
    errors = {
        status: {"$ref": f"#/components/responses/{key}"}
        for status, (key, _) in _ERRORS.items()
        if applies[status]
    }
    return {
        "summary": operation.summary,
        **({"parameters": parameters} if parameters else {}),
        **body,
        "responses": _success(operation, response, label) | errors,
    }


def _success(operation: Operation, response: list[EntityField], label: str) -> dict[str, Any]:
    has_body = response or operation.returns_list
    usual = {"POST": 201, "DELETE": 200 if has_body else 204}.get(operation.method, 200)
    status = operation.success_status or usual
    if has_body and status in (204, 205, 304):
        raise HexaCoreError(
            f"{label}: a {status} has no body; leave out `response` and `returnsList`, or use 200."
        )
    phrases = {known.value: known.phrase for known in HTTPStatus}
    answer: dict[str, Any] = {"description": phrases.get(status, "Success")}
    if has_body:
        schema = _object(response)
        answer |= _json({"type": "array", "items": schema} if operation.returns_list else schema)
    return {str(status): answer}


def _by_name(fields: list[EntityField] | None, label: str) -> dict[str, EntityField]:
    by_name = {}
    for field in fields or []:
        if not field.name.strip() or field.name.startswith("$"):
            raise HexaCoreError(f"{label}: {field.name!r} can't be a field's name; give another.")
        if folded(field.name) in by_name:
            raise HexaCoreError(f"{label}: the field {field.name!r} is given twice; give it once.")
        by_name[folded(field.name)] = field
    return by_name


def _object(fields: list[EntityField]) -> dict[str, Any]:
    required = [field.name for field in fields if field.required]
    properties = {field.name: _schema(field) for field in fields}
    return {"type": "object", **({"required": required} if required else {}), "properties": properties}


def _schema(field: EntityField) -> dict[str, Any]:
    schema = {"type": "string", "format": "date-time"} if field.type == "datetime" else {"type": field.type}
    return {**schema, **({"description": field.description} if field.description else {})}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
