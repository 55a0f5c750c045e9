"""What nightly maintenance found and did."""

from typing import Literal

from pydantic import Field

from hexacore.models.base import Model, Result, optional
from hexacore.models.lessons import DuplicatePair


class ListedLesson(Model):
    id: str
    title: str


class StoreReport(Model):
    """The report on one workspace, or on the library."""

    root: str
    status: Literal["done", "missing", "failed"]
    summary: str = ""
    lessons: int = 0
    stale: list[ListedLesson] = Field(default_factory=list)
    weak: list[ListedLesson] = Field(default_factory=list)
    newly_proven: list[ListedLesson] = Field(default_factory=list)
    duplicates: list[DuplicatePair] = Field(default_factory=list)
    damaged: list[str] = Field(default_factory=list)
    freed_bytes: int = 0
    proven_ids: list[str] = Field(default_factory=list)
    """Kept so that the next run can tell what is newly proven."""
    missing_since: str | None = optional()

    @property
    def needs_attention(self) -> bool:
        return bool(self.stale or self.weak or self.duplicates or self.damaged or self.status == "failed")


class MaintenanceReport(Result):
    format: int = 1
    at: str
    ui_url: str | None = None
    workspaces: list[StoreReport]
    library: StoreReport | None
    problems: list[str]

    @property
    def green(self) -> bool:
        return all(store.status != "failed" for store in filter(None, [*self.workspaces, self.library]))
