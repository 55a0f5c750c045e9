"""`orchestrate_task` and `resume_plan`: from a request, through its plan, to a result."""

import json
from dataclasses import dataclass

from hexacore.audit.report import audit
from hexacore.flows.engine.launch import run_graph
from hexacore.flows.graph import Node, expand
from hexacore.flows.job import Heading
from hexacore.flows.resuming import inherited_steps, steps_done, take_over
from hexacore.memory.plans import OrchestratePlan, create_plan, load_plan
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import OrchestrateResult
from hexacore.models.runs import StepRun
from hexacore.models.slices import OrchestrateRequest, SliceRequest
from hexacore.tasks.checks.advice import next_actions
from hexacore.tasks.checks.baseline import is_accepted
from hexacore.tasks.orchestrate import Steps
from hexacore.tasks.scaffold.names import Name
from hexacore.tasks.scaffold.write import drafter_for
from hexacore.tasks.steps import Outcome
from hexacore.workspace.checkpoints.history import find_checkpoint, rollbacks_in_force
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project
from hexacore.workspace.runs import LiveRun


@dataclass
class Orchestration:
    """A request that has been checked. Making one writes nothing, so bad input leaves no trace."""

    project: Project
    request: OrchestrateRequest
    slices: dict[str, SliceRequest]
    nodes: list[Node]
    done_before: set[str]
    plan: OrchestratePlan | None = None

    def carry_out(self, context: Context, run: LiveRun) -> OrchestrateResult:
        workspace = context.workspace
        plan = self.plan or create_plan(workspace, self.request, new_id())

        def refuse() -> None:
            raise HexaCoreError(f"Plan {plan.id} is being run already; get_run lists that run.")

        with locked(workspace.private_file("local", "plans", f"{plan.id}.lock"), refuse):
            run.update(
                plan_id=plan.id,
                checkpoint_id=plan.checkpoint_id,
                steps=[StepRun(name=node.name) for node in self.nodes],
            )
            label = f"Orchestrate: {plan.title}"
            steps = Steps(run, self.project, self.request, self.slices, plan.checkpoint_id, label)
            if any(node.step.task == "audit" for node in self.nodes):
                steps.known_violations = _violations_at_the_start(
                    context, plan, is_fresh=not self.done_before
                )
            plan.restart([node.name for node in self.nodes], self.done_before)
            outcome, notice = run_graph(context, run, _Job(self, plan, steps))
        return _result(workspace, run, plan, steps, green=outcome.green, notice=notice)


class _Job:
    def __init__(self, orchestration: Orchestration, plan: OrchestratePlan, steps: Steps) -> None:
        self._plan, self._steps = plan, steps
        self.nodes, self.done_before = orchestration.nodes, orchestration.done_before
        request = orchestration.request
        title = f"{request.target_stack}: {', '.join(orchestration.slices)}"
        parameters = {
            "description": plan.title,
            "project": str(orchestration.project.path),
            "stack": request.target_stack,
            "slices": list(orchestration.slices),
            "checks": request.qa_checks,
            "plan": plan.id,
            "run": steps.run.record.run_id,
        }
        self.heading = Heading("orchestrate_task", title, parameters)

    def is_wanted(self, node: Node) -> bool:
        return node.step.task != "auto_fix" or self._steps.can_fix

    def perform(self, context: Context, node: Node) -> Outcome:
        outcome: Outcome = getattr(self._steps, node.step.task)(context, node)
        return outcome

    def step_ended(self, node: Node, summary: str, *, green: bool) -> None:
        self._plan.mark(node.name, "done" if green else "blocked", summary)

    def is_green(self) -> bool:
        """A pipeline may do its checking in commands of its own, but one that checks nothing is not green."""
        tasks = {node.step.task for node in self.nodes}
        return is_accepted(list(self._steps.checks.values())) if "qa" in tasks else "command" in tasks


def prepare(workspace: Workspace, project: Project, request: OrchestrateRequest) -> Orchestration:
    orchestration = _spell_out(project, request)
    _rehearse(workspace, orchestration)
    return orchestration


def prepare_to_resume(workspace: Workspace, plan_id: str, auto_fix: bool | None) -> Orchestration:
    plan = load_plan(workspace, plan_id)
    take_over(plan)
    project = choose_project(workspace, plan.request.target_stack, plan.request.target_dir, "targetDir")
    request = plan.request if auto_fix is None else plan.request.model_copy(update={"auto_fix": auto_fix})
    orchestration = _spell_out(project, request)
    orchestration.plan = plan
    if plan.checkpoint_id in rollbacks_in_force(workspace):
        plan.checkpoint_id = new_id()
    else:
        orchestration.done_before = steps_done(plan, project, orchestration.nodes, orchestration.slices)
    orchestration.done_before |= inherited_steps(plan, orchestration.nodes)
    _rehearse(workspace, orchestration)
    return orchestration


def _spell_out(project: Project, request: OrchestrateRequest) -> Orchestration:
    slices: dict[str, SliceRequest] = {}
    entities: dict[str, str] = {}
    for one in request.slices:
        name = Name.parse(one.name, "slice name")
        if name.flat in entities:
            raise HexaCoreError(f"{entities[name.flat]!r} and {one.name!r} are the same slice; give it once.")
        entities[name.flat], slices[name.snake] = one.name, one
    items = {"slices": list(slices), "checks": list(dict.fromkeys(map(str, request.qa_checks)))}
    return Orchestration(
        project, request, slices, expand(project.settings.pipelines.orchestrate, items), set()
    )


def _rehearse(workspace: Workspace, orchestration: Orchestration) -> None:
    """Draft every slice first, so that a bad last one can't leave the others written."""
    owners: dict[str, str] = {}
    for node in orchestration.nodes:
        if node.step.task == "scaffold" and node.name not in orchestration.done_before:
            request = orchestration.slices[str(node.item)]
            overwrite = orchestration.request.overwrite
            drafter = drafter_for(workspace, orchestration.project, request, overwrite=overwrite, tests=True)
            for name in drafter.draft().own:
                if owners.setdefault(name, request.name) != request.name:
                    raise HexaCoreError(
                        f"{owners[name]!r} and {request.name!r} both need {name}; rename one."
                    )


def _violations_at_the_start(
    context: Context, plan: OrchestratePlan, *, is_fresh: bool
) -> set[tuple[str, ...]]:
    """Kept with the plan, so that resuming it can't turn the plan's own violations into old ones."""
    path = context.workspace.private_file("local", "plans", f"{plan.id}.violations.json")
    if is_fresh or not path.exists():
        write_atomically(path, json.dumps([one.identity for one in audit(context).violations]).encode())
    return set(map(tuple, json.loads(path.read_bytes())))


def _result(
    workspace: Workspace,
    run: LiveRun,
    plan: OrchestratePlan,
    steps: Steps,
    *,
    green: bool,
    notice: str | None,
) -> OrchestrateResult:
    checks, repair = list(steps.checks.values()), steps.repair
    has_written = find_checkpoint(workspace, plan.checkpoint_id) is not None
    advice = [*([notice] if notice else []), *steps.warnings]
    advice += [
        f"Step {step.name} failed: {step.error}"
        for step in run.record.steps
        if step.state == "failed" and not green and _speaks_for_itself(step.name, steps)
    ]
    advice += repair.advice() if repair else []
    if checks or (all(step.state in ("completed", "skipped") for step in run.record.steps) and not green):
        advice += next_actions(workspace, checks, steps.learning)
    if not green:
        undo = f", or rollback_changes with checkpointId {plan.checkpoint_id} to undo the run" * has_written
        advice.append(f"Call resume_plan with planId {plan.id} to go on{undo}.")
    advice += [action for result in steps.scaffolds.values() for action in result.next_actions]
    files = {file.path: file for result in reversed(steps.scaffolds.values()) for file in result.files}
    return OrchestrateResult(
        **run.summary(green=green),
        success=green,
        plan_id=plan.id,
        checkpoint_id=plan.checkpoint_id if has_written else None,
        injected_rules=steps.injected_rules,
        files=[files[path] for path in sorted(files)],
        architecture_violations=steps.violations,
        qa=checks,
        qa_attempts=repair.attempts if repair else [],
        fix_status=repair.status if repair else None,
        brief=repair.brief if repair else None,
        learning=steps.learning,
        next_actions=list(dict.fromkeys(advice)),
    )


def _speaks_for_itself(step: str, steps: Steps) -> bool:
    """Whether a failed step's error says something that the checks and the attempts don't."""
    if step in steps.checks:
        return is_accepted([steps.checks[step]]) and steps.repair is None
    return "/" not in step and not (step == "auto_fix" and steps.repair and steps.repair.advice())
