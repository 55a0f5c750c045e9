"""The level of proof: how far the tests show that a change works."""

from typing import Literal

from pydantic import Field

from hexacore.models.base import Model, optional

ProofLevel = Literal["proven", "exercised", "untested", "unchanged", "unavailable"]
RequiredLevel = Literal["exercised", "proven"]


class UnreachedFunction(Model):
    file: str
    line: int
    name: str


class Survivor(Model):
    """A deliberate fault in a changed line that no test noticed."""

    file: str
    line: int
    change: str


class Proof(Model):
    level: ProofLevel
    reason: str | None = optional()
    """Why the level is `unavailable`, or why it is no higher."""
    fail_before: list[str] = Field(default_factory=list)
    """The tests that pass now, and fail without the change."""
    unreached: list[UnreachedFunction] = Field(default_factory=list)
    survivors: list[Survivor] = Field(default_factory=list)

    def meets(self, required: RequiredLevel | None) -> bool:
        return required is None or self.level in (required, "proven", "unchanged")
