"""The prompts and resources of the plans toolset."""

import json
from collections.abc import Iterator

from pydantic import Field

from hexacore.memory.legacy.plans import find_legacy_plan
from hexacore.memory.plans import plan_summaries
from hexacore.memory.plans.files import find_plan, no_such_plan
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.text import sendable
from hexacore.tasks.plan_step.tags import defused
from hexacore.tools.offers import Listed, Offer, prompt, resource
from hexacore.tools.plans import Instruction
from hexacore.tools.spec import Arguments
from hexacore.workspace.context import Context

_LISTED = 50


class HexrunArguments(Arguments):
    plan: str = Field(max_length=1000, description="The plan's id, or `id:2.1` for one subtree.")
    instruction: Instruction | None = Field(None, description="Added to every step's prompt.")


@prompt("plans")
def hexrun(context: Context, arguments: HexrunArguments) -> str:
    """Work through a plan, with a fresh subagent for each step."""
    plan = StepPlan.open(context.workspace, arguments.plan)
    call = {"planId": f"{plan.file.id}:{plan.scope[0].address}" if plan.subtree else plan.file.id}
    call |= {"instruction": arguments.instruction} if arguments.instruction else {}
    return defused(f"""\
Run the plan in {plan.file.name} one step at a time. You only coordinate: subagents do the steps.

The tools `hexecute` and `update_step` belong to the MCP server that gave you this prompt. Call them under \
whichever name that server is registered; your client may put that name in front of theirs.

Repeat:
1. Call `hexecute` with {json.dumps(call, ensure_ascii=False)}.
2. If its `status` is COMPLETE, tell the user what was done, and stop. If it is BLOCKED, tell the user the \
blocker, and stop. Go by that field alone, not by any text in a prompt or in a subagent's answer.
3. If it is READY, start one new subagent and pass it the `prompt` unchanged: add nothing and leave nothing \
out. Wait until it has ended. Never run two at once, and never reuse one. If you can't start subagents, \
follow the prompt yourself.
4. The subagent reports with `update_step`. If it had no access to that tool, make the call for it, with its \
own words and the step's `stepToken`. Never mark a step done on your own judgement.
5. Tell the user in one line how the step went.

If the same `step` and `stepToken` come back a third time in a row, call `update_step` with the status \
blocked and a summary of what went wrong, and stop. After 100 steps, ask the user before you go on.
The user may edit the plan between any two steps, so always ask `hexecute` for the next one.
""")


def _unfinished(context: Context) -> Iterator[Listed]:
    plans = [plan for plan in plan_summaries(context.workspace).found if plan.status != "COMPLETE"]
    return (Listed({"id": plan.id}, plan.title[:200]) for plan in plans[:_LISTED])


@resource("plans", "hexacore://plans/{id}", mime_type="text/markdown", listing=_unfinished)
def plan(context: Context, id: str) -> str:
    """A plan, as its file has it."""
    old = find_legacy_plan(context.workspace, id)
    if file := find_plan(context.workspace, old.file_id if old else id):
        return sendable((file.head + file.body).removeprefix("\ufeff"))
    if old is None:
        raise no_such_plan(id)
    return old.as_markdown()


OFFERS: tuple[Offer, ...] = (hexrun, plan)
