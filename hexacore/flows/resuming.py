"""What an earlier run of a plan has done for good."""

from hexacore.flows.graph import Node
from hexacore.memory.plans import OrchestratePlan
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import SliceRequest
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.tasks.scaffold.write import drafter_for
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.processes import end_processes_of
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import recent_runs


def take_over(plan: OrchestratePlan) -> None:
    for run in recent_runs(plan.workspace):
        if run.plan_id == plan.id and run.state == "running":
            raise HexaCoreError(f"Plan {plan.id} is being run already; call get_run with runId {run.run_id}.")
        if run.plan_id == plan.id and run.state == "crashed":
            end_processes_of(run.run_id)


def inherited_steps(plan: OrchestratePlan, nodes: list[Node]) -> set[str]:
    """The scaffolds that the Node.js HexaCore finished. No checkpoint of ours undoes them."""
    names = {Name.parse(name, "slice name").flat for name in plan.inherited}
    return {one.name for one in nodes if one.step.task == "scaffold" and folded(str(one.item)) in names}


def steps_done(
    plan: OrchestratePlan, project: Project, nodes: list[Node], slices: dict[str, SliceRequest]
) -> set[str]:
    """Only steps that write count. The others run again: an old green says nothing of today's code."""
    # The checkpoint knows of a scaffold even if the process died before the plan was saved.
    checkpoint = find_checkpoint(plan.workspace, plan.checkpoint_id)
    finished = plan.done_steps | {one.step for one in (checkpoint.scaffolds if checkpoint else ())}
    done: set[str] = set()
    outdated: set[str] = set()
    for node in nodes:
        is_done = node.name in finished and node.step.when == "green"
        if node.step.task == "scaffold":
            drafter = drafter_for(
                plan.workspace, project, slices[str(node.item)], overwrite=True, tests=False
            )
            (done if is_done and drafter.slice_exists else outdated).add(node.name)
        elif outdated.intersection(node.needs):
            outdated.add(node.name)
        elif node.step.task == "command" and is_done:
            done.add(node.name)
    return done
