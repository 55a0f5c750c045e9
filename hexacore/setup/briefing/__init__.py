"""Everything that a new session should know, gathered without writing anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from hexacore.memory.acknowledgements import acknowledgement_records
from hexacore.memory.check_history import last_checks
from hexacore.memory.decisions import all_decisions
from hexacore.memory.handoffs import last_handoff
from hexacore.memory.lessons.catalog import overview
from hexacore.memory.plans import plan_summaries
from hexacore.memory.profile import observed_habits, read_preferences
from hexacore.memory.registry import overdue, registry_problems
from hexacore.models.base import Model
from hexacore.models.checkpoints import CheckpointSummary
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.plans import PlanSummary
from hexacore.models.session import (
    LastCheck,
    LastHandoff,
    LearningFacts,
    OverdueEntity,
    Profile,
    SessionResult,
    StackAt,
    WorkspaceFacts,
)
from hexacore.models.verification import Acknowledgement
from hexacore.setup.briefing.text import render
from hexacore.tasks.rollback.checkpoint import list_checkpoints
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.user_env import user_setting

T = TypeVar("T")

_MAX_TEXT, _MAX_PREFERENCE, _MAX_SUMMARY, _MAX_ITEMS = 300, 1_000, 3_000, 10


def brief(context: Context) -> SessionResult:
    workspace = replace(context.workspace, read_only=True)
    reader = _Reader(workspace)
    preferences = reader.sound(read_preferences(workspace))
    checks: list[LastCheck] = reader.attempt(reader.checks, [])
    projects: list[Project] = reader.attempt(
        lambda: detect_projects(workspace, reader.files, strict=False), []
    )
    stacks = [StackAt(stack=project.stack, dir=project.dir) for project in projects]
    result = SessionResult(
        profile=Profile(
            preferences=reader.first("preferences", preferences, 100, _MAX_PREFERENCE),
            observed_habits=observed_habits(workspace),
        ),
        workspace=WorkspaceFacts(root=str(workspace.root), stacks=reader.first("stacks", stacks, 30)),
        plans=reader.first("plans", reader.attempt(reader.plans, []), 10),
        last_checks=reader.first("lastChecks", checks, 20),
        decisions=reader.first(
            "decisions", reader.attempt(lambda: reader.sound(all_decisions(workspace)), []), 10
        ),
        handoff=reader.attempt(reader.handoff, None),
        checkpoints=reader.attempt(reader.checkpoints, []),
        learning=reader.attempt(reader.learning, LearningFacts(top_lessons=[], unlearned_episodes=[])),
        acknowledged=reader.first("acknowledged", reader.attempt(reader.acknowledged, []), 5),
        overdue=reader.attempt(reader.overdue, []),
        auto_fix_available=context.can_sample
        or bool(reader.attempt(lambda: user_setting("model", dict), None)),
        damaged=reader.first("damaged", list(dict.fromkeys(reader.damaged)), 20),
        counts=reader.counts,
        briefing="",
    )
    result.briefing = render(result)
    return result


@dataclass
class _Reader:
    """Reads one kind of record at a time. What is wrong with one is noted, and the others still load."""

    workspace: Workspace
    damaged: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    files: list[str] | None = None
    """The workspace's, if they have been listed already."""

    def attempt(self, read: Callable[[], T], otherwise: T) -> T:
        try:
            return read()
        except (HexaCoreError, OSError) as error:
            self.damaged.append(explain(error))
            return otherwise

    def sound(self, found_and_damaged: tuple[T, list[str]]) -> T:
        self.damaged += found_and_damaged[1]
        return found_and_damaged[0]

    def first(self, kind: str, found: Sequence[T], count: int, length: int = _MAX_TEXT) -> list[T]:
        self.counts[kind] = len(found)
        return [self.shown(record, length) for record in found[:count]]

    def shown(self, value: T, length: int = _MAX_TEXT) -> T:
        """Return a short copy, masked before the last cut, which could halve a secret."""
        short: T = _shortened(masked(self.workspace, _shortened(value, 2 * length)), length)
        return short

    def plans(self) -> list[PlanSummary]:
        summaries = plan_summaries(self.workspace)
        self.damaged += summaries.damaged
        return [plan for plan in summaries.found if plan.status != "COMPLETE"]

    def checks(self) -> list[LastCheck]:
        """What failed comes first, and then the newest."""
        known = self.sound(last_checks(self.workspace))
        has_trees = any(record.tree for records in known for record in records)
        tree = self.attempt(self._tree, None) if has_trees else None
        chosen = [
            next((one for one in records if tree and one.tree == tree), records[0]) for records in known
        ]
        return [
            LastCheck(
                **record.model_dump(), code_changed=record.tree != tree if record.tree and tree else None
            )
            for record in sorted(chosen, key=lambda one: (one.status == "failed", one.at), reverse=True)
        ]

    def _tree(self) -> str:
        tree = scan(self.workspace).tree
        self.files = list(tree.files)
        return tree.hash

    def handoff(self) -> LastHandoff | None:
        if (found := self.sound(last_handoff(self.workspace))) is None:
            return None
        file, handoff = found
        self.counts |= {"nextSteps": len(handoff.next_steps), "openQuestions": len(handoff.open_questions)}
        shown = self.shown(LastHandoff(**handoff.model_dump(), file=file))
        shown.summary = self.shown(handoff.summary, _MAX_SUMMARY)
        return shown

    def checkpoints(self) -> list[CheckpointSummary]:
        listed = list_checkpoints(self.workspace, 5)
        self.damaged += [f"{name} is damaged or from a newer HexaCore." for name in listed.damaged or ()]
        return [self.shown(checkpoint) for checkpoint in listed.checkpoints]

    def learning(self) -> LearningFacts:
        found = overview(self.workspace)
        self.damaged += found.damaged
        self.counts["unlearnedEpisodes"] = found.unlearned_count
        facts = LearningFacts(
            top_lessons=found.top_lessons,
            unlearned_episodes=[
                one.model_copy(update={"failures": one.failures[:1]}) for one in found.unlearned_episodes
            ],
            maintenance=found.maintenance,
        )
        return self.shown(facts)

    def acknowledged(self) -> list[Acknowledgement]:
        records = acknowledgement_records(self.workspace)
        self.damaged += records.damaged
        return sorted(records.found.values(), key=lambda one: one.created_at, reverse=True)

    def overdue(self) -> list[OverdueEntity]:
        self.damaged += registry_problems(self.workspace)
        return [
            OverdueEntity(**one.model_dump()) for one in self.first("overdue", overdue(self.workspace), 5)
        ]


def _shortened(value: Any, length: int) -> Any:
    """Return a copy with long texts and lists cut."""
    if isinstance(value, str):
        return value if len(value) <= length else f"{value[: length - 1]}…"
    if isinstance(value, list):
        return [_shortened(item, length) for item in value[:_MAX_ITEMS]]
    if isinstance(value, Model):
        return value.model_copy(update={name: _shortened(one, length) for name, one in vars(value).items()})
    return value
