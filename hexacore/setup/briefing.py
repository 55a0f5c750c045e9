"""Everything that a new session should know, gathered without writing anything."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from hexacore.memory.acknowledgements import acknowledgement_records
from hexacore.memory.check_history import last_checks
from hexacore.memory.decisions import all_decisions
from hexacore.memory.handoffs import last_handoff
from hexacore.memory.learning.review import overview
from hexacore.memory.plans import plan_summaries
from hexacore.memory.profile import observed_habits, read_preferences
from hexacore.memory.registry import overdue, registry_problems
from hexacore.models.base import Model, Result, optional
from hexacore.models.checkpoints import CheckpointSummary
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import Episode, Lesson
from hexacore.models.memory import Decision, Habit, Preference
from hexacore.models.plans import PlanSummary
from hexacore.models.verification import Acknowledgement
from hexacore.parsers.markdown import one_line
from hexacore.tasks.rollback.checkpoint import list_checkpoints
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.user_env import user_setting

T = TypeVar("T")

_MAX_TEXT, _MAX_PREFERENCE, _MAX_SUMMARY, _MAX_ITEMS = 300, 1_000, 3_000, 10


class Profile(Model):
    preferences: list[Preference]
    habits: list[Habit]


class StackAt(Model):
    stack: str
    dir: str


class WorkspaceFacts(Model):
    root: str
    stacks: list[StackAt]


class LastCheck(Model):
    stack: str
    dir: str
    check: str
    status: str
    failed: int
    total: int
    at: str
    code_changed: bool | None
    """Since that run. None: it is not known what code the run saw."""


class LastHandoff(Model):
    id: str
    created_at: str
    summary: str
    next_steps: list[str]
    open_questions: list[str]
    file: str


class LearningFacts(Model):
    top_lessons: list[Lesson]
    unlearned_episodes: list[Episode]
    maintenance: str | None = optional()


class OverdueEntity(Model):
    uid: str
    id: str
    type: str
    title: str
    due_date: str
    days_overdue: int


class SessionResult(Result):
    profile: Profile
    workspace: WorkspaceFacts
    plans: list[PlanSummary]
    """The unfinished ones."""
    last_checks: list[LastCheck]
    decisions: list[Decision]
    handoff: LastHandoff | None
    checkpoints: list[CheckpointSummary]
    learning: LearningFacts
    acknowledged: list[Acknowledgement]
    overdue: list[OverdueEntity]
    auto_fix_available: bool
    damaged: list[str]
    counts: dict[str, int]
    """How many there are of each kind, of which the lists hold the first."""
    briefing: str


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
            habits=observed_habits(workspace),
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


MAX_TOKENS = 1_950
_SINCE = {
    True: "the code has changed since",
    False: "the code is unchanged since",
    None: "not known on what code",
}


@dataclass
class _Topic:
    heading: str
    lines: list[str]
    total: int = 0
    """How many there are, if more than `lines`."""
    share: int = 1
    """Its claim on the room, when that is short."""


def render(session: SessionResult) -> str:
    counts, learning = session.counts, session.learning
    stacks = [clip(stack_at(one.stack, one.dir), 30) for one in session.workspace.stacks]
    preferences = [
        f"{clip(one.text, 170)} ({one.scope}, {clip(one.id, 40)})" for one in session.profile.preferences
    ]
    habits = [clip(f"{one.text} ({one.evidence})", 70) for one in session.profile.habits]
    lessons = [f"{clip(one.title, 40)} ({clip(one.id, 40)})" for one in learning.top_lessons]
    episodes = [
        clip(f"{one.id}: {one.stack} {one.check}, {' '.join(f.test_name for f in one.failures)}", 50)
        for one in learning.unlearned_episodes
    ]
    acknowledged = [
        f"{clip(f'{one.kind} in {one.file}', 35)}: {clip(one.reason, 50)}" for one in session.acknowledged
    ]
    overdue = [f"{clip(f'{one.id} {one.title}', 45)}, due {one.due_date}" for one in session.overdue]
    checkpoints = [
        f"{one.id}: {clip(one.label, 30)}{' (rolled back)' if one.status == 'rolled_back' else ''}"
        for one in session.checkpoints
    ]
    parts = [
        _Topic("The user's preferences", preferences, counts["preferences"], share=5),
        _Topic("The user's habits", habits, share=2),
        _Topic(
            "Stacks", stacks or ["None detected; execute_scaffolding starts a project."], counts["stacks"]
        ),
        _Topic("Unfinished plans", list(map(plan_line, session.plans)), counts["plans"], share=3),
        _Topic("Last checks", list(map(check_line, session.last_checks)), counts["lastChecks"], share=2),
        _Topic("Recent decisions", list(map(decision_line, session.decisions)), counts["decisions"], share=2),
        _handoff(session),
        _Topic("Recent checkpoints", checkpoints),
        _Topic("Lessons (review_lessons has their text)", lessons),
        _Topic("Fixes without a lesson (record_lesson)", episodes, counts.get("unlearnedEpisodes", 0)),
        _Topic("Acknowledged findings", acknowledged, counts["acknowledged"]),
        _Topic("Overdue", overdue, counts.get("overdue", 0)),
        _Topic("Maintenance", [clip(learning.maintenance, 60)] if learning.maintenance else []),
        _Topic("Not read, and left alone", [clip(one, 70) for one in session.damaged], counts["damaged"]),
        _Topic("Fixing", ["auto_fix can ask a model for patches."] if session.auto_fix_available else []),
    ]
    return fit("Session briefing", parts, MAX_TOKENS)


def stack_at(stack: str, folder: str) -> str:
    return stack if folder == "." else f"{stack} in {folder}"


def plan_line(plan: PlanSummary) -> str:
    tool = "resume_plan" if plan.kind == "orchestrate" else "hexecute"
    label = "blocked at" if plan.status == "BLOCKED" else "next:"
    step = f", {label} {clip(plan.next_step, 35)}" if plan.next_step else ""
    progress = f"{plan.progress.done} of {plan.progress.total} done"
    return f"{clip(plan.title, 35)}: {progress}{step} ({tool} {clip(plan.id, 60)})"


def check_line(check: LastCheck) -> str:
    failures = f" ({check.failed} of {check.total})" if check.total else f" ({check.failed})"
    outcome = f"{check.check} {check.status}{failures if check.failed else ''}"
    place = clip(stack_at(check.stack, check.dir), 30)
    return f"{place}: {clip(outcome, 30)} on {check.at[:10]}; {_SINCE[check.code_changed]}"


def decision_line(decision: Decision) -> str:
    status = f"superseded by {decision.superseded_by}" if decision.superseded_by else decision.status
    gone = "; its file is gone" if decision.file_missing else ""
    note = "" if status == "unknown" else f" ({clip(status, 25)}{gone})"
    return f"{clip(decision.id, 20)} {clip(decision.title, 40)}{note}"


def _handoff(session: SessionResult) -> _Topic:
    if (handoff := session.handoff) is None:
        return _Topic("Last handoff", [])
    steps = [f"Next: {clip(step, 60)}" for step in handoff.next_steps]
    questions = [f"Open question: {clip(question, 60)}" for question in handoff.open_questions]
    # The first question comes before the later steps, so that it is not the first to be cut.
    lines = [clip(handoff.summary, 250), *steps[:3], *filter(None, chain(*zip_longest(questions, steps[3:])))]
    total = 1 + session.counts["nextSteps"] + session.counts["openQuestions"]
    return _Topic(
        f"Last handoff ({handoff.created_at[:10]}, {clip(handoff.file, 40)})", lines, total, share=5
    )


# Tokenizers do at least this well on words. Digits, signs and other scripts may cost a token each, or more.
_PIECE = re.compile(r"[A-Za-z][a-z]{0,3}|[^ ]")
_CHARS_PER_TOKEN = 3
_MORE_TOKENS = 12


def tokens(text: str) -> int:
    """An estimate that errs on the high side."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return max(len(_PIECE.findall(text)) + extra_bytes, len(text) // _CHARS_PER_TOKEN + 1)


def clip(text: str, limit: int) -> str:
    """On one line, so that what a user wrote can't pass for a part of the briefing."""
    text = one_line(text)
    if tokens(text) <= limit:
        return text
    text = text[: limit * _CHARS_PER_TOKEN]
    while tokens(text) > limit:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}…"


def fit(title: str, parts: list[_Topic], limit: int) -> str:
    """The part that takes the most for its share gives up its last line, until the whole fits."""
    parts = [part for part in parts if part.lines]
    costs = [[tokens(f"- {line}\n") for line in part.lines] for part in parts]
    fixed = tokens(f"# {title}\n") + sum(tokens(f"\n## {part.heading}\n") + _MORE_TOKENS for part in parts)
    while fixed + sum(map(sum, costs)) > limit:
        _, largest = max(
            zip(parts, costs, strict=True), key=lambda one: (len(one[1]) > 1, sum(one[1]) / one[0].share)
        )
        largest.pop()
    lines = [f"# {title}"]
    for part, kept in zip(parts, map(len, costs), strict=True):
        lines += ["", f"## {part.heading}", *(f"- {line}" for line in islice(part.lines, kept))]
        if left_out := max(part.total, len(part.lines)) - kept:
            lines.append(f"- and {left_out} more")
    return "\n".join(lines) + "\n"
