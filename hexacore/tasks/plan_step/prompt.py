"""Writing the prompt for a plan's next step, which gives a fresh agent all the context that it needs."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from hexacore.memory.lessons.matching import lessons_for
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.memory.profile import preferences
from hexacore.memory.search.query import rules_for_all
from hexacore.models.plans import NextStep
from hexacore.models.text import sendable
from hexacore.parsers.plan import PlanStep, current, progress, status_at, walk
from hexacore.tasks.plan_step.checks import due_checks, projects_of
from hexacore.tasks.plan_step.tags import INSTRUCTIONS_TAG, STATUS_TAG, defused, tagged

# A result has 30,000 characters. The rest is for the instructions and the other fields.
_ROOM = 25_000
_PREVIEWED = 8
_SHORT = 200


@dataclass(frozen=True)
class _Section:
    """A part of a prompt. It is cut to fit, or the tool's result would lose its end: the instructions."""

    heading: str
    items: Sequence[str]
    weight: int = 1
    """Its share of the room, when there is too little."""
    rest: str = ""
    """Where to find what was cut."""
    keeps_last: bool = False

    def render(self, room: float = float("inf")) -> str:
        note = f"(Shortened.{f' The rest is in {self.rest}.' * bool(self.rest)})"
        left, kept, is_cut = room - _size(self.heading + note) - 20, list[str](), False
        for item in reversed(self.items) if self.keeps_last else self.items:
            if is_cut := _size(item) > left:
                kept += [] if kept else [_clipped(item, left)]
                break
            kept.append(item)
            left -= _size(item) + 2
        kept += [note] if is_cut else []
        return "\n\n".join([f"## {self.heading}", *(reversed(kept) if self.keeps_last else kept)])


def next_step(plan: StepPlan, instruction: str | None, *, fresh: bool = False) -> NextStep:
    if fresh:
        with plan.revising() as editor:
            for reopened in walk(plan.scope):
                editor.mark(reopened, "pending")
    step = step_to_do(plan)
    status = status_at(step)
    if step is None:
        what = f"Step {plan.scope[0].address}" if plan.subtree else "Every step"
        prompt = f"{tagged(STATUS_TAG, status)}\n\n" + defused(
            f"{what} of “{plan.file.title[:_SHORT]}” is done."
        )
    else:
        prompt = _blocker(plan, step) if step.is_blocker else prompt_for(plan, step, instruction)
    return NextStep(
        status=status,
        step=step.address if step else None,
        step_token=step.token if step else None,
        prompt=sendable(prompt),
        progress=progress(plan.scope),
        warnings=plan_warnings(plan) or None,
    )


def step_to_do(plan: StepPlan) -> PlanStep | None:
    """Return the next open step, or an ancestor of it that a person has blocked."""
    step = current(plan.scope)
    return step and next((other for other in step.lineage if other.is_blocker), step)


def plan_warnings(plan: StepPlan) -> list[str]:
    return [
        f"{plan.file.location(line)}: {warning}"
        for line, warning in sorted(plan.file.outline.warnings.items())[:4]
    ]


def prompt_for(plan: StepPlan, step: PlanStep, instruction: str | None) -> str:
    file, order = plan.file, list(walk(plan.steps))
    ancestors, position = step.lineage[:-1], order.index(step)
    feedback = [
        text if other is step else f"On step {other.address}, which this one is part of: {text}"
        for other in reversed(step.lineage)
        for text in reversed(other.texts("feedback"))
    ]
    earlier = [
        other
        for other in order
        if other.status == "done" and (other.line < step.line or step in other.lineage[:-1])
    ]
    later = [_name(other)[:_SHORT] for other in order[position + 1 :] if other.status != "done"]
    more = [f"… and {len(later) - _PREVIEWED} more"] * (len(later) > _PREVIEWED)
    sections = [
        _Section("Feedback from last HEXRUN: deal with this first", feedback, 3, file.name),
        _Section("The goal", ["\n\n".join(filter(None, (file.title, file.outline.context)))], 3, file.name),
        _Section(
            "What this step is part of", list(map(_described, ancestors)), 2, file.name, keeps_last=True
        ),
        _Section("Your step", [_own(step)], 4, file.name),
        _Section("What earlier steps reported", list(map(_reported, earlier)), 2, file.name, keeps_last=True),
        _Section("What follows, for others to do", ["\n".join(later[:_PREVIEWED] + more)]),
        *_guidance(plan, step),
        _Section("Instruction from the caller", [instruction or ""], 5),
    ]
    return f"{defused(_fitted(sections, _ROOM))}\n\n{tagged(INSTRUCTIONS_TAG, _instructions(plan, step))}\n"


def _guidance(plan: StepPlan, step: PlanStep) -> list[_Section]:
    stacks = list(dict.fromkeys(project.stack for project in projects_of(plan)))
    asked = [step.title, step.details, *step.texts("feedback"), *(other.title for other in step.lineage[:-1])]
    topic = " ".join([*asked, plan.file.title])[:2000]
    rules = rules_for_all(plan.workspace, stacks, topic)
    lessons = lessons_for(plan.workspace, stacks[0] if len(stacks) == 1 else None, topic)
    return [
        _Section(
            "Rules that apply",
            [f"### {rule.heading} ({rule.source_doc})\n{rule.content}" for rule in rules],
            2,
            "the results of search_knowledge_base",
        ),
        _Section("Lessons from earlier work", [f"### {hit.title}\n{hit.content or ''}" for hit in lessons]),
        _Section(
            "The user's preferences", ["\n".join(f"- {wish.text}" for wish in preferences(plan.workspace))]
        ),
    ]


def _instructions(plan: StepPlan, step: PlanStep) -> str:
    call = {"planId": plan.file.id, "step": step.address, "stepToken": step.token}
    checks = ", ".join(due_checks(step))
    gate = (
        f"\n  It counts only if these checks pass: {checks}. If `accepted` is false, fix what comes back and "
        "report again. If the answer is `running`, wait for it with get_run."
    )
    return f"""
Do only step {step.address}, in the workspace {plan.workspace.root}. Other agents do the other steps.
Don't edit the plan's file, and don't weaken a test or a check to make it pass.
Then call HexaCore's `update_step` tool with {json.dumps(call, ensure_ascii=False)} and one of:
- "status": "done", and a short "summary" of what you did and what later steps must know.{gate * bool(checks)}
- "status": "blocked", and a "summary" of what is in the way, if it takes a person to go on.
- "addSteps" with smaller steps, if this one is too large to do at once. They run next; don't do them now.
Without that tool, give the same JSON to the command `hexacore call update_step`. Stop once you have reported.
"""


def _blocker(plan: StepPlan, step: PlanStep) -> str:
    cause = [text for text in (step.summary, *step.texts("feedback"), step.details) if text]
    way_out = (
        f"Once that is settled, set the step back to 📋 in {plan.file.name}, "
        "or call update_step with the status pending."
    )
    blocker = _Section(f"Step {_name(step)[:_SHORT]} is blocked", cause or ["No reason was given."])
    return f"{tagged(STATUS_TAG, 'BLOCKED')}\n\n" + defused(f"{_fitted([blocker], _ROOM)}\n\n{way_out}")


def _name(step: PlanStep) -> str:
    return f"{step.address} {step.title}"


def _described(step: PlanStep) -> str:
    return "\n".join(filter(None, (_name(step), step.details, step.summary)))


def _own(step: PlanStep) -> str:
    lines = [_name(step), step.details]
    if step.children and not current(step.children):
        lines.append("The steps below it are done. What is left is its own feedback and checks.")
    if step.summary and step.texts("feedback"):
        lines.append(f"The last attempt reported: {step.summary}")
    return "\n".join(filter(None, lines))


def _reported(step: PlanStep) -> str:
    return f"{_name(step)}\n{textwrap.indent(step.summary, '  ')}".rstrip()


def _fitted(sections: Sequence[_Section], room: int) -> str:
    """Return the sections within `room`. What a short one leaves of its share goes to the long ones."""
    filled = [section for section in sections if any(section.items)]
    weights, texts = sum(section.weight for section in filled), {}
    for section in sorted(filled, key=lambda section: _size(section.render()) / section.weight):
        text = texts[section.heading] = section.render(room * section.weight / weights)
        room, weights = room - _size(text), weights - section.weight
    return "\n\n".join(texts[section.heading] for section in filled)


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False))


def _clipped(text: str, room: float) -> str:
    while text and _size(text) > room:
        text = text[: max(0, int(len(text) * room / _size(text)) - 1)]
    return f"{text}…"
