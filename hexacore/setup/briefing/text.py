"""The briefing in Markdown, for an agent or a person."""

from itertools import chain, zip_longest

from hexacore.models.memory import Decision
from hexacore.models.plans import PlanSummary
from hexacore.models.session import LastCheck, SessionResult
from hexacore.setup.briefing.budget import Part, clip, fit

MAX_TOKENS = 1_950
_SINCE = {
    True: "the code has changed since",
    False: "the code is unchanged since",
    None: "not known on what code",
}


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
        Part("The user's preferences", preferences, counts["preferences"], share=5),
        Part("The user's habits", habits, share=2),
        Part("Stacks", stacks or ["None detected; execute_scaffolding starts a project."], counts["stacks"]),
        Part("Unfinished plans", list(map(plan_line, session.plans)), counts["plans"], share=3),
        Part("Last checks", list(map(check_line, session.last_checks)), counts["lastChecks"], share=2),
        Part("Recent decisions", list(map(decision_line, session.decisions)), counts["decisions"], share=2),
        _handoff(session),
        Part("Recent checkpoints", checkpoints),
        Part("Lessons (review_lessons has their text)", lessons),
        Part("Fixes without a lesson (record_lesson)", episodes, counts.get("unlearnedEpisodes", 0)),
        Part("Acknowledged findings", acknowledged, counts["acknowledged"]),
        Part("Overdue", overdue, counts.get("overdue", 0)),
        Part("Maintenance", [clip(learning.maintenance, 60)] if learning.maintenance else []),
        Part("Not read, and left alone", [clip(one, 70) for one in session.damaged], counts["damaged"]),
        Part("Fixing", ["auto_fix can ask a model for patches."] if session.auto_fix_available else []),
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


def _handoff(session: SessionResult) -> Part:
    if (handoff := session.handoff) is None:
        return Part("Last handoff", [])
    steps = [f"Next: {clip(step, 60)}" for step in handoff.next_steps]
    questions = [f"Open question: {clip(question, 60)}" for question in handoff.open_questions]
    # The first question comes before the later steps, so that it is not the first to be cut.
    lines = [clip(handoff.summary, 250), *steps[:3], *filter(None, chain(*zip_longest(questions, steps[3:])))]
    total = 1 + session.counts["nextSteps"] + session.counts["openQuestions"]
    return Part(f"Last handoff ({handoff.created_at[:10]}, {clip(handoff.file, 40)})", lines, total, share=5)
