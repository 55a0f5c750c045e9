"""What is remembered between sessions, as the memory tools take and return it."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from hexacore.models.base import Model, Result, Strict, optional
from hexacore.models.slices import Fields
from hexacore.models.text import lowered


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def _in_utc(text: str) -> str:
    moment = datetime.fromisoformat(text)
    if not 1 < moment.year < 9999:
        raise ValueError("out of range")
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat("T", "microseconds")


Moment = Annotated[str, AfterValidator(_in_utc)]
"""A time in the one spelling that sorts as text."""
CheckKey = tuple[str, str, str]
"""The stack, the folder and the check."""
PreferenceScope = Annotated[Literal["user", "project"], BeforeValidator(lowered)]
Category = Annotated[
    Literal["style", "workflow", "communication", "tooling", "other"], BeforeValidator(lowered)
]
NewStatus = Annotated[Literal["accepted", "proposed"], BeforeValidator(lowered)]


class Preference(Model):
    id: str = Field(max_length=100, coerce_numbers_to_str=True)
    text: str
    category: str = Field("other", max_length=100)
    scope: PreferenceScope


class Habit(Model):
    kind: Literal["stacks", "checks", "previews", "rollbacks"]
    text: str
    evidence: str


class Decision(Model):
    id: str
    number: int | None
    """None where files are named by date."""
    title: str
    status: str
    file: str
    date: str | None = optional()
    superseded_by: str | None = optional()
    file_missing: bool | None = optional()
    """Only the Node.js HexaCore's state.json knows of it."""


class Handoff(Model):
    format: Literal[1] = 1
    id: str = Field(max_length=100, coerce_numbers_to_str=True)
    created_at: Moment
    summary: str
    next_steps: list[str] = Field(default_factory=list)
    open_questions: list[str] = Field(default_factory=list)


class CheckRecord(Model):
    format: Literal[1] = 1
    stack: str = Field(max_length=100)
    dir: str = Field(".", max_length=1_000)
    check: str = Field(max_length=100)
    status: str = Field(max_length=100)
    failed: int = 0
    total: int = 0
    at: Moment
    tree: str | None = optional()
    follows: str | None = optional()
    """In a local record: the time of the history's newest entry when it was written."""

    @property
    def key(self) -> CheckKey:
        return self.stack, self.dir, self.check


class Operation(Strict):
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(_upper)]
    path: str = Field(max_length=500, description="Such as /orders/{id}.")
    summary: str = Field(max_length=2_000)
    request: Fields | None = None
    response: Fields | None = None
    returns_list: bool = False
    success_status: int | None = Field(None, ge=200, le=399)


class DecisionResult(Result):
    id: str
    number: int
    file: str
    superseded: str | None = optional()
    """The file that was marked."""
    checkpoint_id: str


class ContractResult(Result):
    file: str
    checkpoint_id: str


class HandoffResult(Result):
    id: str
    file: str


class PreferenceResult(Result):
    id: str
    scope: PreferenceScope


class ForgetResult(Result):
    removed: list[str]
    observed_reset: bool
