"""Writes docs/tools.md from the catalog: `make docs`."""

from collections.abc import Iterator
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from hexacore.memory.registry import results as registry
from hexacore.models import (
    audit,
    checkpoints,
    fixes,
    lessons,
    memory,
    plans,
    results,
    runs,
    verification,
)
from hexacore.models.base import Strict
from hexacore.setup.briefing import SessionResult
from hexacore.tasks.scaffold.write import SliceResult
from hexacore.tools.catalog import TOOLS
from hexacore.tools.prompts import PROMPTS
from hexacore.tools.resources import RESOURCES
from hexacore.tools.spec import TOOLSETS

PAGE = Path(__file__).parent.parent / "docs" / "tools.md"

# The catalog does not name them, since importing them all would slow the server's start.
RESULTS: dict[str, type[BaseModel]] = {
    "search_knowledge_base": results.SearchResult,
    "execute_scaffolding": SliceResult,
    "run_quality_assurance": results.QaResult,
    "check_architecture": audit.AuditResult,
    "orchestrate_task": results.OrchestrateResult,
    "resume_plan": results.OrchestrateResult,
    "get_run": runs.RunStatus,
    "cancel_run": runs.CancelledRun,
    "auto_fix": fixes.AutoFixResult,
    "apply_patch": fixes.PatchResult,
    "verify_work": verification.VerifyResult,
    "create_checkpoint": checkpoints.CreatedCheckpoint,
    "list_checkpoints": checkpoints.CheckpointList,
    "rollback_changes": checkpoints.RollbackResult,
    "resume_session": SessionResult,
    "record_decision": memory.DecisionResult,
    "define_contract": memory.ContractResult,
    "record_handoff": memory.HandoffResult,
    "remember_preference": memory.PreferenceResult,
    "forget_preference": memory.ForgetResult,
    "record_lesson": lessons.RecordLessonResult,
    "rate_lesson": lessons.LessonResult,
    "review_lessons": lessons.ReviewResult,
    "export_skills": lessons.ExportResult,
    "share_lessons": lessons.ShareResult,
    "merge_lessons": lessons.MergeResult,
    "create_plan": plans.CreatedPlan,
    "hexecute": plans.NextStep,
    "update_step": plans.StepUpdate,
    "list_entities": registry.EntityList,
    "get_entity": registry.OneEntity,
    "search_entities": registry.EntityList,
    "get_entity_property": registry.PropertyValue,
    "create_entity": registry.Created,
    "edit_entity": registry.Edited,
    "delete_entity": registry.Deleted,
}
_SCALARS = {str: "text", int: "integer", float: "number", bool: "boolean"}


class Writer:
    """Puts types into words, and remembers the objects that it has named."""

    def __init__(self) -> None:
        self._named: list[type[BaseModel]] = []

    def kind(self, annotation: Any) -> str:
        origin, inner = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self.kind(inner[0])
        if origin is Literal:
            return " / ".join(map(str, inner))
        if origin in (Union, UnionType):
            return " / ".join(self.kind(member) for member in inner if member is not type(None))
        if origin in (list, tuple):
            return f"[{self.kind(inner[0])}]"
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            if annotation not in self._named:
                self._named.append(annotation)
            return annotation.__name__
        return "object" if origin is dict else _SCALARS.get(annotation, "any")

    def arguments(self, model: type[BaseModel]) -> list[tuple[str, str, str, str]]:
        return [
            (name, self.kind(field.annotation), _default(field), field.description or "")
            for name, field in _fields(model).items()
        ]

    def fields(self, model: type[BaseModel]) -> str:
        is_run = issubclass(model, runs.Run) and model is not runs.Run
        shown = [self.kind(runs.Run)] if is_run else []
        for name, field in _fields(model).items():
            if not (is_run and name in _fields(runs.Run)):
                kind = self.kind(field.annotation)
                plain = kind.strip("[]") in (*_SCALARS.values(), "any", "object")
                label = f"`{name}`" + "?" * _may_be_absent(model, field)
                shown.append(label if plain else f"{label} ({kind})")
        return ", ".join(shown)

    def objects(self) -> Iterator[tuple[str, str]]:
        # Describing one can name more, and the loop reaches those too.
        yield from sorted((model.__name__, self.fields(model)) for model in self._named)


def _fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    model.model_rebuild()
    return {field.alias or name: field for name, field in model.model_fields.items() if not field.exclude}


def _may_be_absent(model: type[BaseModel], field: FieldInfo) -> bool:
    is_input = issubclass(model, Strict)
    return not field.is_required() if is_input else field.exclude_if is not None


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, False, []) else f"`{to_json(value).decode()}`"


def page() -> str:
    if missing := TOOLS.keys() - RESULTS.keys():
        raise LookupError(f"Add the result of {', '.join(sorted(missing))} to RESULTS in {__file__}.")
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("tools.md.j2").render(
        toolsets={name: [tool for tool in TOOLS.values() if tool.toolset == name] for name in TOOLSETS},
        results=RESULTS,
        prompts=PROMPTS,
        resources=RESOURCES,
        writer=Writer(),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
