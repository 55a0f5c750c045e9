"""The tools for plans that run step by step."""

import math
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from hexacore.models.base import Result, problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import CreatedPlan, StepRequest, StepStatus, Title
from hexacore.models.slices import Checks, Description
from hexacore.models.text import lowered
from hexacore.tools.spec import WAIT_SECONDS, Arguments, tool
from hexacore.workspace.context import Context

Instruction = Annotated[str, Field(max_length=4000)]


def _address(value: Any) -> str | float:
    if isinstance(value, float):
        return value
    if type(value) not in (str, int) or len(str(value)) > 1000:
        raise problem('give the step\'s position, such as "2.1".')
    return str(value)


Address = Annotated[str | float, PlainValidator(_address), WithJsonSchema({"type": "string"})]


class CreatePlanArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"targetStack": "stack", "targetDir": "cwd"}

    title: Title
    context: Annotated[str, Field(max_length=100_000)] | None = Field(
        None, description="Every step reads it."
    )
    steps: list[StepRequest] = Field(min_length=1, max_length=1000)
    stack: str | None = None
    cwd: str | None = Field(None, description="The project's folder.")
    entity: Title | None = Field(None, description="A registry id.")


class HexecuteArguments(Arguments):
    plan_id: str = Field(max_length=1000, description="`id:2.1` means that subtree.")
    instruction: Instruction | None = None
    fresh: bool = Field(False, description="Reset the steps first.")


class UpdateStepArguments(Arguments):
    plan_id: str = Field(max_length=1000)
    step: Address = Field(description="Such as 2.1")
    step_token: str | None = None
    status: Annotated[StepStatus, BeforeValidator(lowered)] | None = None
    summary: Description | None = None
    feedback: Description | None = Field(None, description="Reopens the step.")
    add_steps: list[StepRequest] | None = Field(None, max_length=1000)
    wait_seconds: float = WAIT_SECONDS


class RunArguments(Arguments):
    plan: str = Field(max_length=1000, description="A plan's id or file; `id:2.1` means that subtree.")
    agent: str = Field(description="claude, codex, or one under `agents` in your config.yaml.")
    model: str | None = Field(None, description="In place of the agent's own setting.")
    instruction: Instruction | None = Field(None, description="Added to every step's prompt.")
    checks: Checks | None = Field(None, description="What every step is verified with (default: as verify).")
    retries: int = Field(2, ge=0, le=20, description="Further attempts at a step that fails (default: 2).")
    max_steps: int = Field(50, ge=1, description="Stop after this many steps (default: 50).")
    allow_acknowledged: bool = Field(
        False, description="Accept a change to tests that the agent has acknowledged in verify_work."
    )


@tool("plans")
def create_plan(context: Context, arguments: CreatePlanArguments) -> Result:
    """Save steps as a Markdown plan. Use it for work too long for one context. A step's checks (such
    as test or lint) must pass."""
    from hexacore.memory.plans.stepwise import StepPlan
    from hexacore.memory.registry import require_entity
    from hexacore.workspace.stacks import load_catalog

    workspace = context.workspace
    if arguments.entity:
        require_entity(workspace, arguments.entity)
    file = StepPlan.create(
        workspace,
        arguments.title,
        arguments.context or "",
        arguments.steps,
        stack=load_catalog(workspace).name_of(arguments.stack) if arguments.stack else None,
        cwd=workspace.relative(workspace.resolve(arguments.cwd)) if arguments.cwd else None,
        entity=arguments.entity,
    ).file
    advice = f"Call hexecute with planId {file.id} for the first step's prompt."
    return CreatedPlan(plan_id=file.id, file=file.name, next_actions=[advice])


@tool("plans")
def hexecute(context: Context, arguments: HexecuteArguments) -> Result:
    """Get the prompt for a plan's next step. Use it in a loop, giving each
    prompt unchanged to a fresh subagent."""
    from hexacore.memory.plans.stepwise import StepPlan
    from hexacore.tasks.plan_step.prompt import next_step

    plan = StepPlan.open(context.workspace, arguments.plan_id)
    return next_step(plan, arguments.instruction, fresh=arguments.fresh)


@tool("plans")
def update_step(context: Context, arguments: UpdateStepArguments) -> Result:
    """Record a step's outcome, or split it with addSteps. Use it when a step from hexecute ends."""
    from hexacore.memory.plans.stepwise import StepPlan
    from hexacore.tasks.plan_step.update import StepUpdater
    from hexacore.tools.background import run_in_background

    summary, feedback = ((text or "").strip() or None for text in (arguments.summary, arguments.feedback))
    if not (arguments.status or summary or feedback or arguments.add_steps):
        raise HexaCoreError("There is nothing to record; give a status, a summary, feedback or addSteps.")
    plan = StepPlan.open(context.workspace, arguments.plan_id)
    token, new_steps = (arguments.step_token or "").strip(), arguments.add_steps or []
    step = arguments.step if isinstance(arguments.step, str) else plan.address_of(arguments.step, token)
    report = StepUpdater(plan, step, token, arguments.status, summary, feedback, new_steps)
    if not (names := report.checks_due()):
        return report.record()
    return run_in_background(
        context,
        "update_step",
        lambda inner, run: report.check_and_record(inner, run, names),
        arguments.wait_seconds,
    )


@tool("plans", destructive=True, command_only=True)
def run(context: Context, arguments: RunArguments) -> Result:
    """Work through a plan unattended. Only the command line has it: a client must not start agents."""
    from hexacore.flows.run_plan.agents import find_agent
    from hexacore.flows.run_plan.start import run_plan
    from hexacore.flows.run_plan.step_work import PlanRun, Reviewer
    from hexacore.flows.verify import verify_checks
    from hexacore.memory.plans.stepwise import StepPlan
    from hexacore.tools.background import run_in_background

    state = PlanRun(
        StepPlan.open(context.workspace, arguments.plan),
        find_agent(context.workspace, arguments.agent, arguments.model),
        Reviewer(verify_checks(context.workspace, arguments.checks), arguments.allow_acknowledged),
        arguments.instruction,
        arguments.retries,
        arguments.max_steps,
    )
    return run_in_background(context, "hexrun", lambda inner, live: run_plan(inner, live, state), math.inf)
