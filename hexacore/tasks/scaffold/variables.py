"""The variables that a stack's templates see."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hexacore.languages import all_languages
from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import EntityField, SliceRequest
from hexacore.tasks.scaffold.guards import DEVICES, refuse_reserved_name
from hexacore.tasks.scaffold.manifest import Manifest
from hexacore.tasks.scaffold.names import Name
from hexacore.workspace.projects import Project

_DEFAULT_FIELDS = (EntityField(name="name", type="string"),)


@dataclass(frozen=True)
class TemplateField:
    name: Name
    type: str
    required: bool
    description: str | None


def template_variables(
    host: Host, project: Project, manifest: Manifest, request: SliceRequest
) -> dict[str, Any]:
    name = Name.parse(request.name, "slice name")
    refuse_reserved_name(name, request.name, project.stack, manifest.keywords + manifest.reserved_slices)
    entity = name.singular
    if entity.is_among(manifest.keywords + manifest.reserved_entities + DEVICES):
        entity = Name((*entity.words, "entity"))
    language = all_languages().get(project.settings.language or "")
    return {
        "host": host,
        "project": _project_name(project, manifest),
        "slice": name,
        "entity": entity,
        "description": request.description,
        "fields": _fields(request.fields or [], manifest, project.stack),
        "keywords": manifest.keywords,
        **(language.scaffold(host) if language else {}),
    }


def _project_name(project: Project, manifest: Manifest) -> Name:
    """For a new host: its folder's name, where that makes an identifier."""
    with suppress(HexaCoreError):
        name = Name.parse(project.path.name.replace(".", " "), "folder name")
        if not name.is_among(manifest.keywords + manifest.reserved_slices):
            return name
    return Name(("app",))


def _fields(given: list[EntityField], manifest: Manifest, stack: str) -> list[TemplateField]:
    fields: dict[str, TemplateField] = {}
    for field in given:
        name = Name.parse(field.name, "field name")
        if name.flat in fields:
            raise HexaCoreError(f"The field {field.name!r} is given twice; give it once.")
        if name.flat == "id" and field.type != "string":
            raise HexaCoreError(
                "Every entity has a generated string `id`; leave that field out or rename it."
            )
        if name.is_among(manifest.reserved_fields):
            raise HexaCoreError(f"{field.name!r} is a reserved word in {stack}; give the field another name.")
        if name.flat != "id":
            description = (field.description or "").strip() or None
            fields[name.flat] = TemplateField(name, field.type, field.required, description)
    return list(fields.values()) or _fields(list(_DEFAULT_FIELDS), manifest, stack)
