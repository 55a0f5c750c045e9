"""The MCP prompts that walk an agent through a task, filled with this project's rules and state."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from hexacore.memory.contracts import find_contract
from hexacore.memory.lessons.matching import lessons_for
from hexacore.memory.search.query import rules_for_all, search
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import Snippet
from hexacore.parsers.markdown import contained, one_line
from hexacore.setup.briefing import SessionResult, brief, check_line, decision_line, plan_line, stack_at
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.stacks import load_catalog

_MAX_PREFERENCES = 30

_DESIGN = """\
Write no code yet. In this order:

1. **Slices.** Split the requirement into vertical slices, one for each business capability, each with its
   entity and fields. Extend a slice before adding one; `check_architecture` lists them.
2. **Contract.** Call `define_contract` for each slice with an API. Scaffolding takes the fields from it.
3. **Decisions.** Call `record_decision` for each choice with a real alternative, with `supersedes` where it
   overturns one below.
4. **Plan.** Call `create_plan` with small steps, each with the checks that prove it. Show the user the
   design, and ask what the requirement leaves open."""

_IMPLEMENT = """\
1. If the slice does not exist, call `execute_scaffolding` for it.
2. Call `create_checkpoint`, then write a test of the behaviour and see it fail with `run_quality_assurance`.
3. Implement it: rules in the domain, the flow in a use case, adapters and presentation last.
4. Call `check_architecture` and `run_quality_assurance` until both pass, then `verify_work`.
5. Call `record_handoff` if anything is left."""

_FIX = """\
1. Call `run_quality_assurance` for `{stack}`, and read each failure at its file and line.
2. Call `auto_fix`. If it answers with a brief, find the cause and send the smallest edit with `apply_patch`.
3. Fix the code. Never delete, skip or loosen a test, nor silence a check; if a test is wrong, tell the user.
4. Go on until the checks pass. A skipped check has not passed.
5. Call `record_lesson` if the cause is likely to come back."""


def design_feature(context: Context, requirement: str, stack: str | None) -> str:
    session = brief(context)
    stacks = _stacks(context.workspace, session, stack)
    return _joined(
        _section("Design this feature", contained(requirement)),
        _section("Steps", _DESIGN),
        *_state(session, stack and stacks[0]),
        _listed("Recent decisions", map(decision_line, session.decisions)),
        *_knowledge(context.workspace, stacks, requirement),
    )


def implement_slice(context: Context, slice_name: str, behaviour: str) -> str:
    session = brief(context)
    contract = None
    # Scaffolding reports a contract that is ambiguous, where it matters.
    with suppress(HexaCoreError):
        contract = find_contract(context.workspace, slice_name)
    stacks = _stacks(context.workspace, session, None)
    return _joined(
        _section(f"Implement this in the slice {one_line(slice_name)}", contained(behaviour)),
        _section("Steps", _IMPLEMENT),
        _section("Contract", contract and f"Keep to {contract}."),
        *_state(session, None),
        *_knowledge(context.workspace, stacks, f"{slice_name} {behaviour}"),
    )


def fix_failing_checks(context: Context, stack: str | None) -> str:
    session = brief(context)
    stacks = _stacks(context.workspace, session, stack)
    if len(stacks) != 1:
        raise HexaCoreError(f"Name the stack to fix; this workspace has {', '.join(stacks) or 'none'}.")
    checks = [check_line(check) for check in session.last_checks if check.stack == stacks[0]]
    lessons = [lesson for lesson in session.learning.top_lessons if lesson.stack in (stacks[0], "any")]
    return _joined(
        _section(f"Make the {stacks[0]} checks pass", _FIX.format(stack=stacks[0])),
        _listed("Last checks", checks or ["None has run yet."]),
        _preferences(session),
        _listed("Lessons learned here", (f"{one_line(lesson.title)} ({lesson.file})" for lesson in lessons)),
        _rules("Rules", rules_for_all(context.workspace, stacks, "fix failing test, type error, lint")),
    )


def _stacks(workspace: Workspace, session: SessionResult, named: str | None) -> list[str]:
    if named:
        return [load_catalog(workspace).name_of(named)]
    return list(dict.fromkeys(project.stack for project in session.workspace.stacks))


def _state(session: SessionResult, named: str | None) -> list[str]:
    projects = [one_line(stack_at(project.stack, project.dir)) for project in session.workspace.stacks]
    return [
        _section("Stack to use", named),
        _listed("Projects", projects or ["None yet."]),
        _preferences(session),
        _listed("Unfinished plans", map(plan_line, session.plans)),
        _listed("Last checks", map(check_line, session.last_checks)),
    ]


def _preferences(session: SessionResult) -> str:
    texts = [preference.text for preference in session.profile.preferences[:_MAX_PREFERENCES]]
    texts += [habit.text for habit in session.profile.habits]
    return _listed("The user's preferences and habits", map(one_line, texts))


def _knowledge(workspace: Workspace, stacks: Sequence[str], task: str) -> list[str]:
    lessons = lessons_for(workspace, stacks[0] if len(stacks) == 1 else None, task)
    quoted = (_quoted(lesson.title, lesson.file, lesson.content or "") for lesson in lessons)
    return [
        _rules("Decisions that bear on it", search(workspace, task, 3, stacks, "decision").snippets),
        _rules("Rules", rules_for_all(workspace, stacks, task)),
        _section("Lessons", _joined(*quoted)),
    ]


def _rules(heading: str, snippets: Iterable[Snippet]) -> str:
    quoted = (_quoted(snippet.heading, snippet.source_doc, snippet.content) for snippet in snippets)
    return _section(heading, _joined(*quoted))


def _quoted(heading: str, file: str, content: str) -> str:
    return f"### {one_line(f'{heading} ({file})')}\n\n{contained(content)}"


def _listed(heading: str, lines: Iterable[str]) -> str:
    return _section(heading, "\n".join(f"- {line}" for line in lines))


def _section(heading: str, body: str | None) -> str:
    return f"## {heading}\n\n{body}" if body else ""


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
