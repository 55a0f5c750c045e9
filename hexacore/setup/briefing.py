"""The briefing: all that an agent's new session should know, as data and as Markdown of bounded length.

Gathering it writes nothing, and a damaged record is reported without stopping the rest.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any, TypeVar

from hexacore.memory.acknowledgements import acknowledgement_records
from hexacore.memory.check_history import last_checks
from hexacore.memory.decisions import all_decisions
from hexacore.memory.handoffs import last_handoff
from hexacore.memory.learning.review import overview
from hexacore.memory.plans.summaries import plan_summaries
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
_MAX_TOKENS = 1_950
_AND_MORE_TOKENS = 12
# Tokenizers do at least this well on words. Digits, signs and other scripts may cost a token each, or more.
_TOKEN = re.compile(r"[A-Za-z][a-z]{0,3}|[^ ]")
_CHARS_PER_TOKEN = 3
_NO_STACKS = "None detected; execute_scaffolding starts a project."
_CODE_SINCE = {
    True: "the code has changed since",
    False: "the code is unchanged since",
    None: "not known on what code",
}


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
    preferences = reader.noting_damage(read_preferences(workspace))
    checks: list[LastCheck] = reader.or_default(reader.checks, [])
    projects: list[Project] = reader.or_default(
        lambda: detect_projects(workspace, reader.files, strict=False), []
    )
    stacks = [StackAt(stack=project.stack, dir=project.dir) for project in projects]
    result = SessionResult(
        profile=Profile(
            preferences=reader.first("preferences", preferences, 100, _MAX_PREFERENCE),
            habits=observed_habits(workspace),
        ),
        workspace=WorkspaceFacts(root=str(workspace.root), stacks=reader.first("stacks", stacks, 30)),
        plans=reader.first("plans", reader.or_default(reader.plans, []), 10),
        last_checks=reader.first("lastChecks", checks, 20),
        decisions=reader.first(
            "decisions", reader.or_default(lambda: reader.noting_damage(all_decisions(workspace)), []), 10
        ),
        handoff=reader.or_default(reader.handoff, None),
        checkpoints=reader.or_default(reader.checkpoints, []),
        learning=reader.or_default(reader.learning, LearningFacts(top_lessons=[], unlearned_episodes=[])),
        acknowledged=reader.first("acknowledged", reader.or_default(reader.acknowledged, []), 5),
        overdue=reader.or_default(reader.overdue, []),
        auto_fix_available=context.can_sample
        or bool(reader.or_default(lambda: user_setting("model", dict), None)),
        damaged=reader.first("damaged", list(dict.fromkeys(reader.damaged)), 20),
        counts=reader.counts,
        briefing="",
    )
    result.briefing = _markdown(result)
    return result


@dataclass
class _Reader:
    """Reads one kind of record at a time. What is wrong with one is noted, and the others still load."""

    workspace: Workspace
    damaged: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    files: list[str] | None = None
    """The workspace's, if they have been listed already."""

    def or_default(self, read: Callable[[], T], default: T) -> T:
        try:
            return read()
        except (HexaCoreError, OSError) as error:
            self.damaged.append(explain(error))
            return default

    def noting_damage(self, found_and_damaged: tuple[T, list[str]]) -> T:
        self.damaged += found_and_damaged[1]
        return found_and_damaged[0]

    def first(self, kind: str, found: Sequence[T], count: int, length: int = _MAX_TEXT) -> list[T]:
        """Return the first `count` records, shortened, and note how many there are."""
        self.counts[kind] = len(found)
        return [self.shortened(record, length) for record in found[:count]]

    def shortened(self, value: T, length: int = _MAX_TEXT) -> T:
        """Return a short copy, masked before the last cut, which could halve a secret."""
        short: T = _cut(masked(self.workspace, _cut(value, 2 * length)), length)
        return short

    def plans(self) -> list[PlanSummary]:
        summaries = plan_summaries(self.workspace)
        self.damaged += summaries.damaged
        return [plan for plan in summaries.found if plan.status != "COMPLETE"]

    def checks(self) -> list[LastCheck]:
        """Return each check's last result, on the present code if any: failures first, then the newest."""
        known = self.noting_damage(last_checks(self.workspace))
        has_trees = any(record.tree for record in chain(*known))
        tree = self.or_default(self._tree, None) if has_trees else None
        checks = []
        for records in known:
            record = next((record for record in records if tree and record.tree == tree), records[0])
            code_changed = record.tree != tree if record.tree and tree else None
            checks.append(LastCheck(**record.model_dump(), code_changed=code_changed))
        return sorted(checks, key=lambda check: (check.status == "failed", check.at), reverse=True)

    def _tree(self) -> str:
        tree = scan(self.workspace).tree
        self.files = list(tree.files)
        return tree.hash

    def handoff(self) -> LastHandoff | None:
        if (found := self.noting_damage(last_handoff(self.workspace))) is None:
            return None
        file, handoff = found
        self.counts |= {"nextSteps": len(handoff.next_steps), "openQuestions": len(handoff.open_questions)}
        short = self.shortened(LastHandoff(**handoff.model_dump(), file=file))
        short.summary = self.shortened(handoff.summary, _MAX_SUMMARY)
        return short

    def checkpoints(self) -> list[CheckpointSummary]:
        listed = list_checkpoints(self.workspace, 5)
        self.damaged += [f"{name} is damaged or from a newer HexaCore." for name in listed.damaged or ()]
        return [self.shortened(checkpoint) for checkpoint in listed.checkpoints]

    def learning(self) -> LearningFacts:
        found = overview(self.workspace)
        self.damaged += found.damaged
        self.counts["unlearnedEpisodes"] = found.unlearned_count
        episodes = [
            episode.model_copy(update={"failures": episode.failures[:1]})
            for episode in found.unlearned_episodes
        ]
        facts = LearningFacts(
            top_lessons=found.top_lessons, unlearned_episodes=episodes, maintenance=found.maintenance
        )
        return self.shortened(facts)

    def acknowledged(self) -> list[Acknowledgement]:
        records = acknowledgement_records(self.workspace)
        self.damaged += records.damaged
        return sorted(records.found.values(), key=lambda record: record.created_at, reverse=True)

    def overdue(self) -> list[OverdueEntity]:
        self.damaged += registry_problems(self.workspace)
        entities = self.first("overdue", overdue(self.workspace), 5)
        return [OverdueEntity(**entity.model_dump()) for entity in entities]


def _cut(value: Any, length: int) -> Any:
    """Return a copy with long texts and lists cut."""
    if isinstance(value, str):
        return value if len(value) <= length else f"{value[: length - 1]}…"
    if isinstance(value, list):
        return [_cut(item, length) for item in value[:_MAX_ITEMS]]
    if isinstance(value, Model):
        return value.model_copy(update={name: _cut(item, length) for name, item in vars(value).items()})
    return value


@dataclass
class _Topic:
    """One heading of the Markdown, and its list."""

    heading: str
    lines: list[str]
    total: int = 0
    """How many there are, if more than `lines`."""
    share: int = 1
    """Its claim on the room, when that is short."""


def _markdown(session: SessionResult) -> str:
    counts, learning = session.counts, session.learning
    stacks = [_clip(stack_at(project.stack, project.dir), 30) for project in session.workspace.stacks]
    habits = [_clip(f"{habit.text} ({habit.evidence})", 70) for habit in session.profile.habits]
    lessons = [f"{_clip(lesson.title, 40)} ({_clip(lesson.id, 40)})" for lesson in learning.top_lessons]
    preferences = list(map(_preference_line, session.profile.preferences))
    episodes = list(map(_episode_line, learning.unlearned_episodes))
    acknowledged = list(map(_acknowledgement_line, session.acknowledged))
    topics = [
        _Topic("The user's preferences", preferences, counts["preferences"], share=5),
        _Topic("The user's habits", habits, share=2),
        _Topic("Stacks", stacks or [_NO_STACKS], counts["stacks"]),
        _Topic("Unfinished plans", list(map(plan_line, session.plans)), counts["plans"], share=3),
        _Topic("Last checks", list(map(check_line, session.last_checks)), counts["lastChecks"], share=2),
        _Topic("Recent decisions", list(map(decision_line, session.decisions)), counts["decisions"], share=2),
        _handoff_topic(session),
        _Topic("Recent checkpoints", list(map(_checkpoint_line, session.checkpoints))),
        _Topic("Lessons (review_lessons has their text)", lessons),
        _Topic("Fixes without a lesson (record_lesson)", episodes, counts.get("unlearnedEpisodes", 0)),
        _Topic("Acknowledged findings", acknowledged, counts["acknowledged"]),
        _Topic("Overdue", list(map(_overdue_line, session.overdue)), counts.get("overdue", 0)),
        _Topic("Maintenance", [_clip(learning.maintenance, 60)] if learning.maintenance else []),
        _Topic("Not read, and left alone", [_clip(text, 70) for text in session.damaged], counts["damaged"]),
        _Topic("Fixing", ["auto_fix can ask a model for patches."] if session.auto_fix_available else []),
    ]
    return _within_budget("Session briefing", [topic for topic in topics if topic.lines])


def stack_at(stack: str, folder: str) -> str:
    return stack if folder == "." else f"{stack} in {folder}"


def plan_line(plan: PlanSummary) -> str:
    tool = "resume_plan" if plan.kind == "orchestrate" else "hexecute"
    label = "blocked at" if plan.status == "BLOCKED" else "next:"
    step = f", {label} {_clip(plan.next_step, 35)}" if plan.next_step else ""
    progress = f"{plan.progress.done} of {plan.progress.total} done"
    return f"{_clip(plan.title, 35)}: {progress}{step} ({tool} {_clip(plan.id, 60)})"


def check_line(check: LastCheck) -> str:
    failures = f" ({check.failed} of {check.total})" if check.total else f" ({check.failed})"
    outcome = f"{check.check} {check.status}{failures if check.failed else ''}"
    place = _clip(stack_at(check.stack, check.dir), 30)
    return f"{place}: {_clip(outcome, 30)} on {check.at[:10]}; {_CODE_SINCE[check.code_changed]}"


def decision_line(decision: Decision) -> str:
    status = f"superseded by {decision.superseded_by}" if decision.superseded_by else decision.status
    gone = "; its file is gone" if decision.file_missing else ""
    note = "" if status == "unknown" else f" ({_clip(status, 25)}{gone})"
    return f"{_clip(decision.id, 20)} {_clip(decision.title, 40)}{note}"


def _preference_line(preference: Preference) -> str:
    return f"{_clip(preference.text, 170)} ({preference.scope}, {_clip(preference.id, 40)})"


def _episode_line(episode: Episode) -> str:
    tests = " ".join(failure.test_name for failure in episode.failures)
    return _clip(f"{episode.id}: {episode.stack} {episode.check}, {tests}", 50)


def _acknowledgement_line(record: Acknowledgement) -> str:
    line = f"{_clip(f'{record.kind} in {record.file}', 35)}: {_clip(record.reason, 50)}"
    if record.approval:
        return f"{line} (approved by {_clip(str(record.approval), 30)})"
    return f"{line} (not approved)" if record.needs_approval else line


def _overdue_line(entity: OverdueEntity) -> str:
    return f"{_clip(f'{entity.id} {entity.title}', 45)}, due {entity.due_date}"


def _checkpoint_line(checkpoint: CheckpointSummary) -> str:
    note = " (rolled back)" if checkpoint.status == "rolled_back" else ""
    return f"{checkpoint.id}: {_clip(checkpoint.label, 30)}{note}"


def _handoff_topic(session: SessionResult) -> _Topic:
    if (handoff := session.handoff) is None:
        return _Topic("Last handoff", [])
    steps = [f"Next: {_clip(step, 60)}" for step in handoff.next_steps]
    questions = [f"Open question: {_clip(question, 60)}" for question in handoff.open_questions]
    # The first question comes before the later steps, so that it is not the first to be cut.
    rest = filter(None, chain(*zip_longest(questions, steps[3:])))
    heading = f"Last handoff ({handoff.created_at[:10]}, {_clip(handoff.file, 40)})"
    total = 1 + session.counts["nextSteps"] + session.counts["openQuestions"]
    return _Topic(heading, [_clip(handoff.summary, 250), *steps[:3], *rest], total, share=5)


def tokens(text: str) -> int:
    """Return an estimate of a text's tokens that errs on the high side, whichever model reads it."""
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return max(len(_TOKEN.findall(text)) + extra_bytes, len(text) // _CHARS_PER_TOKEN + 1)


def _clip(text: str, limit: int) -> str:
    """Return a text cut to `limit` tokens, on one line so that it can't pass for a part of the briefing."""
    text = one_line(text)
    if tokens(text) <= limit:
        return text
    text = text[: limit * _CHARS_PER_TOKEN]
    while tokens(text) > limit:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}…"


def _within_budget(title: str, topics: list[_Topic]) -> str:
    """Return the topics as Markdown. Until it fits, the longest for its share gives up its last line."""
    costs = [[tokens(f"- {line}\n") for line in topic.lines] for topic in topics]
    headings = sum(tokens(f"\n## {topic.heading}\n") + _AND_MORE_TOKENS for topic in topics)

    def weight(index: int) -> tuple[bool, float]:
        return len(costs[index]) > 1, sum(costs[index]) / topics[index].share

    while tokens(f"# {title}\n") + headings + sum(map(sum, costs)) > _MAX_TOKENS:
        costs[max(range(len(topics)), key=weight)].pop()
    lines = [f"# {title}"]
    for topic, kept in zip(topics, map(len, costs), strict=True):
        lines += ["", f"## {topic.heading}", *(f"- {line}" for line in topic.lines[:kept])]
        if left_out := max(topic.total, len(topic.lines)) - kept:
            lines.append(f"- and {left_out} more")
    return "\n".join(lines) + "\n"
