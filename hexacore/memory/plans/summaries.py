"""Every plan in a line: those of both kinds, and the Node.js HexaCore's."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from hexacore.memory.legacy.plans import legacy_plans
from hexacore.memory.legacy.state import read_state
from hexacore.memory.plans.files import FOLDER, PlanFile
from hexacore.models.plans import PlanSummary
from hexacore.parsers.plan import current, progress, status_at
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import RecordFolder


@dataclass(frozen=True)
class Plans:
    found: list[PlanSummary]
    """Newest first."""
    damaged: list[str]


class _Shelf:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = RecordFolder(root, FOLDER, (".md",), self._summarise)
        self._last: tuple[object, object, Plans] | None = None

    def read(self, workspace: Workspace) -> Plans:
        records, state, last = self._folder.read(), read_state(workspace), self._last
        if last and last[0] is records and last[1] is state:
            return last[2]
        old, damaged = legacy_plans(workspace)
        found = list(records.found.values())
        adopted = {plan.id for plan in found}
        found += [plan.summary() for plan in old if plan.file_id not in adopted]
        plans = Plans(
            sorted(found, key=lambda plan: plan.updated_at, reverse=True), records.damaged + damaged
        )
        self._last = records, state, plans
        return plans

    def _summarise(self, name: str, text: str) -> PlanSummary:
        file = PlanFile.parse(name, text)
        front = file.front
        file.require_steps()
        step = current(file.outline.steps)
        changed = datetime.fromtimestamp((self._root / name).stat().st_mtime, UTC)
        return PlanSummary(
            id=file.id,
            title=file.title,
            kind=front.kind,
            status=status_at(step),
            next_step=f"{step.address} {step.title}" if step else None,
            progress=progress(file.outline.steps),
            entity=front.entity,
            file=name,
            updated_at=changed.isoformat(timespec="microseconds"),
        )


_shelf = lru_cache(maxsize=8)(_Shelf)


def plan_summaries(workspace: Workspace) -> Plans:
    """The same object for as long as no plan changes."""
    return _shelf(workspace.root).read(workspace)
