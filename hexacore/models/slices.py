"""The layers of a slice, and the requests to scaffold one slice or several."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from hexacore.models.base import Model, Strict
from hexacore.models.checks import CheckName
from hexacore.models.text import lowered


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


LayerName = Literal["domain", "application", "infrastructure", "presentation"]
LayerChoice = Annotated[Literal[LayerName, "full"], BeforeValidator(lowered)]
Checks = Annotated[list[CheckName], Field(min_length=1)]
Description = Annotated[str, Field(max_length=20_000)]

LAYERS: tuple[LayerName, ...] = get_args(LayerName)
BUILDS_ON = {
    "application": {"domain"},
    "infrastructure": {"domain"},
    "presentation": {"domain", "application"},
}
# What teams call each layer, where hexacore.json has layers of its own.
LAYER_SYNONYMS = {
    "domain": ("domain", "core", "entities", "model", "models"),
    "application": ("application", "app", "usecases", "usecase", "servicelayer", "services", "service"),
    "infrastructure": (
        *("infrastructure", "infra", "adapters", "adapter", "persistence", "database", "data"),
        *("repositories", "repository", "storage"),
    ),
    "presentation": (
        *("presentation", "api", "web", "http", "ui", "entrypoints", "interfaces", "ports", "delivery"),
        *("transport", "controllers", "handlers", "handler", "routes", "routers", "router"),
    ),
}


class EntityField(Strict):
    name: str
    type: Annotated[Literal["string", "integer", "number", "boolean", "datetime"], BeforeValidator(lowered)]
    required: bool = True
    description: Description | None = None


Fields = Annotated[list[EntityField], Field(max_length=100)]


class SliceRequest(Strict):
    name: str
    description: Description | None = None
    layer: LayerChoice = "full"
    fields: Fields | None = None
    like: Annotated[str | None, BeforeValidator(_blank_as_none)] = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class Mention(Model):
    """A line outside a slice that names it."""

    file: str
    line: int
    text: str


class OrchestrateRequest(Strict):
    """Saved in the plan, so that the plan can be resumed."""

    description: Description
    target_stack: str
    target_dir: str
    slices: Annotated[list[SliceRequest], Field(min_length=1, max_length=100)]
    overwrite: bool = False
    qa_checks: Checks
    auto_fix: bool = True
