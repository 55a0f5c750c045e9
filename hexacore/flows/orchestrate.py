"""The Prefect flow of `orchestrate_task` and `resume_plan`. `start_orchestrate.py` launches it.

Its tasks are the steps of `pipelines.orchestrate` in `stacks.yaml`. The bundled ones are:

    rules → scaffold (each slice) → audit beside qa (each check) → auto_fix, if one of those is red

Import this only after `isolate_prefect`.
"""

from dataclasses import replace

from prefect import flow

from hexacore.flows.engine.launch import current_flow
from hexacore.flows.graph import Node, NodeResult, expand, walk
from hexacore.models.errors import explain
from hexacore.tasks.orchestrate import Orchestration
from hexacore.tasks.steps import Outcome
from hexacore.workspace.context import Context


@flow(name="orchestrate_task", persist_result=False)
def orchestrate_flow(
    description: str, project: str, stack: str, slices: list[str], checks: list[str], plan: str, run: str
) -> Outcome:
    """Add slices to a project, audit them and run the checks. Each step is ticked in the plan as it ends."""
    runner, state = current_flow(Orchestration)
    nodes = expand(state.pipeline, state.project, {"slices": slices, "checks": checks})

    def perform(node: Node, context: Context) -> Outcome:
        return state.keep_findings(node.name, node.call("orchestrate", context, runner.run, state))

    def is_wanted(node: Node) -> bool:
        return state.can_fix or not node.step.spec.repairs

    results: dict[str, NodeResult] = {}
    for result in walk(nodes, runner, perform, done_before=state.done_before, is_wanted=is_wanted):
        results[result.node.name] = result
        _mark_in_plan(state, result)
        for name in result.outcome.mended if result.outcome and result.outcome.green else ():
            results[name] = replace(results[name], status="passed")
            state.plan.mark(name, "done", f"Passed after {result.node.name}.")
    return _verdict(state, [results[node.name] for node in nodes])


def _mark_in_plan(state: Orchestration, result: NodeResult) -> None:
    name = result.node.name
    if result.outcome:
        state.plan.mark(name, "done" if result.outcome.green else "blocked", result.outcome.summary)
    elif result.error and result.status == "failed":
        state.plan.mark(name, "blocked", explain(result.error))
    elif result.status == "not_needed":
        state.plan.mark(name, "done", "Not needed.")


def _verdict(state: Orchestration, results: list[NodeResult]) -> Outcome:
    if any(result.status == "cancelled" for result in results):
        return Outcome("The run was cancelled.", green=False)
    if red := [result for result in results if result.is_red]:
        failed = [result for result in red if result.status == "failed"] or red
        return Outcome(f"Failed: {', '.join(result.node.name for result in failed)}.", green=False)
    return Outcome("Every step passed.") if state.has_checked else Outcome("No check ran.", green=False)
