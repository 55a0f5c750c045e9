"""The JSON Schema of a `stacks.yaml` as users write it: any key may be absent, or null to remove it."""

from typing import Any

from hexacore.models.stacks import Stack, StacksFile


def stacks_schema() -> dict[str, Any]:
    stack = Stack.model_json_schema()
    definitions = stack.pop("$defs") | {"Stack": stack}
    for name, definition in definitions.items():
        # A condition is an item of a list, and lists are replaced, not merged.
        if name != "Condition":
            definition.pop("required", None)
            definition["properties"] = {
                key: _removable(inner) for key, inner in definition["properties"].items()
            }
    reference = {"$ref": "#/$defs/Stack"}
    by_name = {"type": "object", "additionalProperties": _removable(reference)}
    own_stack = {"type": "string", "description": "The folder's stack, if not the one that is detected."}
    shared = {key: {"$ref": f"#/$defs/Stack/properties/{key}"} for key in stack["properties"]}
    project = {"type": "object", "additionalProperties": False, "properties": {"stack": own_stack} | shared}
    by_folder = {"type": "object", "additionalProperties": _removable(project)}
    described = {name: {"description": field.description} for name, field in StacksFile.model_fields.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "HexaCore stacks.yaml",
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "defaults": reference | described["defaults"],
            "stacks": by_name | described["stacks"],
            "projects": by_folder | described["projects"],
        },
        "$defs": definitions,
    }


def _removable(schema: dict[str, Any]) -> dict[str, Any]:
    notes: dict[str, Any] = {key: schema[key] for key in ("description", "default") if key in schema}
    own = {key: value for key, value in schema.items() if key not in (*notes, "title", "minProperties")}
    if isinstance(own.get("additionalProperties"), dict):
        own["additionalProperties"] = _removable(own["additionalProperties"])
    if "patternProperties" in own:
        own["patternProperties"] = {key: _removable(inner) for key, inner in own["patternProperties"].items()}
    choices = [choice for choice in own.get("anyOf", [own]) if choice != {"type": "null"}]
    return {"anyOf": [*choices, {"type": "null"}], **notes}
