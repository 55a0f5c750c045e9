"""Summaries of all the workspace's plans: step by step, orchestrated, and the Node.js HexaCore's."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from hexacore.memory.legacy.plans import LegacyPlan
from hexacore.memory.legacy.state import LegacyState, read_state
from hexacore.memory.plans.files import FOLDER, PlanFile
from hexacore.models.plans import PlanSummary
from hexacore.parsers.plan import current, progress, status_at
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import Records, read_folder


@dataclass(frozen=True)
class PlanSummaries:
    found: list[PlanSummary]
    """Newest first."""
    damaged: list[str]


def plan_summaries(workspace: Workspace) -> PlanSummaries:
    """Summarise every plan. The result is the same object for as long as no plan changes."""
    root = workspace.root
    return _combined(read_folder(root, FOLDER, (".md",), _summarise, root), read_state(workspace))


@lru_cache(maxsize=8)
def _combined(records: Records[PlanSummary], state: LegacyState) -> PlanSummaries:
    old, damaged = state.entries("plans", LegacyPlan)
    found = list(records.found.values())
    adopted = {plan.id for plan in found}
    found += [plan.summary() for plan in old if plan.file_id not in adopted]
    found.sort(key=lambda plan: plan.updated_at, reverse=True)
    return PlanSummaries(found, records.damaged + damaged)


def _summarise(root: Path, name: str, text: str) -> PlanSummary:
    file = PlanFile.parse(name, text)
    front = file.front
    file.require_steps()
    step = current(file.outline.steps)
    changed = datetime.fromtimestamp((root / name).stat().st_mtime, UTC)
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
