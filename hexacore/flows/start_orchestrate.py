"""`orchestrate_task` and `resume_plan`: checking the request, launching the flow and making its result."""

from dataclasses import dataclass, field
from pkgutil import resolve_name

from hexacore.flows.engine.launch import launching
from hexacore.flows.graph import Node, expand
from hexacore.memory.plans.orchestrated import OrchestratePlan, create_plan, load_plan
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.results import OrchestrateResult, WrittenFile
from hexacore.models.runs import StepRun
from hexacore.models.slices import OrchestrateRequest, SliceRequest
from hexacore.tasks.checks.advice import next_actions
from hexacore.tasks.checks.baseline import is_accepted
from hexacore.tasks.orchestrate import Orchestration
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.tasks.scaffold.write import drafter_for
from hexacore.tasks.steps import Outcome, RunCheckpoint
from hexacore.workspace.checkpoints.history import find_checkpoint, rollbacks_in_force
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import end_processes_of
from hexacore.workspace.projects import Project, choose_project
from hexacore.workspace.runs import LiveRun, recent_runs
from hexacore.workspace.stacks import require_known_checks


@dataclass
class CheckedRequest:
    """A request that is ready to run. Making one writes nothing, so bad input leaves no trace."""

    project: Project
    request: OrchestrateRequest
    slices: dict[str, SliceRequest]
    nodes: list[Node]
    done_before: set[str] = field(default_factory=set)
    plan: OrchestratePlan | None = None

    def run(self, context: Context, run: LiveRun) -> OrchestrateResult:
        """Run the flow under the plan's lock. A new request gets its plan here."""
        workspace = context.workspace
        plan = self.plan or create_plan(workspace, self.request, new_id())
        state = Orchestration(
            workspace=workspace,
            checkpoint=RunCheckpoint(plan.checkpoint_id, f"Orchestrate: {plan.title}"),
            plan=plan,
            project=self.project,
            request=self.request,
            slices=self.slices,
            done_before=self.done_before,
        )

        def refuse() -> None:
            raise HexaCoreError(f"Plan {plan.id} is being run already; get_run lists that run.")

        with locked(workspace.private_file("local", "plans", f"{plan.id}.lock"), refuse):
            steps = [StepRun(name=node.name) for node in self.nodes]
            run.update(plan_id=plan.id, checkpoint_id=plan.checkpoint_id, steps=steps)
            for function in {node.step.spec.prepare for node in self.nodes}:
                if function:
                    resolve_name(function)(context, state)
            plan.restart([node.name for node in self.nodes], self.done_before)
            outcome, notice = _launch(context, run, state)
        return _result(run, state, notice, green=outcome.green)


def prepare(workspace: Workspace, project: Project, request: OrchestrateRequest) -> CheckedRequest:
    checked = _expand_request(workspace, project, request)
    _dry_run_slices(workspace, checked)
    return checked


def prepare_to_resume(workspace: Workspace, plan_id: str, auto_fix: bool | None) -> CheckedRequest:
    plan = load_plan(workspace, plan_id)
    _end_earlier_runs(plan)
    project = choose_project(workspace, plan.request.target_stack, plan.request.target_dir, "targetDir")
    request = plan.request if auto_fix is None else plan.request.model_copy(update={"auto_fix": auto_fix})
    checked = _expand_request(workspace, project, request)
    checked.plan = plan
    if plan.checkpoint_id in rollbacks_in_force(workspace):
        plan.checkpoint_id = new_id()
    else:
        checked.done_before = _steps_done(plan, checked)
    checked.done_before |= _inherited_steps(plan, checked.nodes)
    _dry_run_slices(workspace, checked)
    return checked


def _expand_request(workspace: Workspace, project: Project, request: OrchestrateRequest) -> CheckedRequest:
    require_known_checks(workspace, request.qa_checks, "qaChecks")
    slices: dict[str, SliceRequest] = {}
    typed_names: dict[str, str] = {}
    for wanted in request.slices:
        name = Name.parse(wanted.name, "slice name")
        if twin := typed_names.get(name.flat):
            raise HexaCoreError(f"{twin!r} and {wanted.name!r} are the same slice; give it once.")
        typed_names[name.flat], slices[name.snake] = wanted.name, wanted
    pipeline = project.settings.pipelines.orchestrate
    nodes = expand(pipeline, project, {"slices": list(slices), "checks": request.qa_checks})
    return CheckedRequest(project, request, slices, nodes)


def _dry_run_slices(workspace: Workspace, checked: CheckedRequest) -> None:
    """Draft every slice first, so that a bad last one can't leave the others written."""
    owners: dict[str, str] = {}
    overwrite = checked.request.overwrite
    for node in checked.nodes:
        if not node.step.spec.writes_slice or node.name in checked.done_before:
            continue
        request = checked.slices[str(node.item)]
        drafter = drafter_for(workspace, checked.project, request, overwrite=overwrite, tests=True)
        for file in drafter.draft().own:
            if owners.setdefault(file, request.name) != request.name:
                raise HexaCoreError(f"{owners[file]!r} and {request.name!r} both need {file}; rename one.")


def _end_earlier_runs(plan: OrchestratePlan) -> None:
    """End what a crashed run of the plan left running. Refuse if a run is still going on."""
    for run in recent_runs(plan.workspace):
        if run.plan_id == plan.id and run.state == "running":
            raise HexaCoreError(f"Plan {plan.id} is being run already; call get_run with runId {run.run_id}.")
        if run.plan_id == plan.id and run.state == "crashed":
            end_processes_of(run.run_id)


def _steps_done(plan: OrchestratePlan, checked: CheckedRequest) -> set[str]:
    """Return the steps that need not run again. Only those that write count: an old green proves nothing."""
    # The checkpoint knows of a scaffold even if the process died before the plan was saved.
    checkpoint = find_checkpoint(plan.workspace, plan.checkpoint_id)
    finished = plan.done_steps | {scaffold.step for scaffold in (checkpoint.scaffolds if checkpoint else ())}
    done: set[str] = set()
    outdated: set[str] = set()
    for node in checked.nodes:
        is_done = node.name in finished and node.step.when == "green"
        if node.step.spec.writes_slice:
            request = checked.slices[str(node.item)]
            drafter = drafter_for(plan.workspace, checked.project, request, overwrite=True, tests=False)
            (done if is_done and drafter.slice_exists else outdated).add(node.name)
        elif outdated.intersection(node.needs):
            outdated.add(node.name)
        elif node.step.spec.resumable and is_done:
            done.add(node.name)
    return done


def _inherited_steps(plan: OrchestratePlan, nodes: list[Node]) -> set[str]:
    """Return the scaffolds that the Node.js HexaCore finished. No checkpoint of ours undoes them."""
    names = {Name.parse(name, "slice name").flat for name in plan.inherited}
    return {node.name for node in nodes if node.step.spec.writes_slice and folded(str(node.item)) in names}


def _launch(context: Context, run: LiveRun, state: Orchestration) -> tuple[Outcome, str | None]:
    with launching(context, run) as launcher:
        from hexacore.flows.orchestrate import orchestrate_flow

        outcome = launcher.launch(
            orchestrate_flow,
            state,
            f"{state.request.target_stack}: {', '.join(state.slices)}",
            description=state.plan.title,
            project=str(state.project.path),
            stack=state.request.target_stack,
            slices=list(state.slices),
            checks=state.request.qa_checks,
            plan=state.plan.id,
            run=context.run_id,
        )
    return outcome, launcher.notice


def _result(run: LiveRun, state: Orchestration, notice: str | None, *, green: bool) -> OrchestrateResult:
    has_written = find_checkpoint(state.workspace, state.checkpoint.id) is not None
    advice = [*filter(None, [notice]), *state.warnings, *_advice_on_steps(run, state, green=green)]
    if not green:
        undo = f", or rollback_changes with checkpointId {state.checkpoint.id} to undo the run"
        advice.append(f"Call resume_plan with planId {state.plan.id} to go on{undo if has_written else ''}.")
    files: dict[str, WrittenFile] = {}
    for scaffolded in state.scaffolds.values():
        advice += scaffolded.next_actions
        files = {file.path: file for file in scaffolded.files} | files
    findings: list[Finding] = []
    notes: list[Finding] = []
    for outcome in state.outcomes.values():
        findings += outcome.findings
        notes += outcome.notes
    repair = state.repair
    return OrchestrateResult(
        **run.summary(green=green),
        success=green,
        plan_id=state.plan.id,
        checkpoint_id=state.checkpoint.id if has_written else None,
        injected_rules=state.injected_rules,
        files=[files[path] for path in sorted(files)],
        architecture_violations=state.violations,
        qa=list(state.checks.values()),
        findings=findings or None,
        notes=notes or None,
        qa_attempts=repair.attempts if repair else [],
        fix_status=repair.status if repair else None,
        brief=repair.brief if repair else None,
        learning=state.learning,
        next_actions=list(dict.fromkeys(advice)),
    )


def _advice_on_steps(run: LiveRun, state: Orchestration, *, green: bool) -> list[str]:
    advice = []
    for step in [] if green else run.record.steps:
        if step.state == "failed" and _has_own_cause(step.name, state):
            advice.append(f"Step {step.name} failed: {step.error}")
    if state.repair:
        advice += state.repair.advice()
    has_no_failure = all(step.state in ("completed", "skipped") for step in run.record.steps)
    if state.checks or (has_no_failure and not green):
        advice += next_actions(state.workspace, list(state.checks.values()), state.learning)
    return advice


def _has_own_cause(step: str, state: Orchestration) -> bool:
    """Return whether a failed step's error says something that the checks and the attempts don't."""
    if step in state.checks:
        return is_accepted([state.checks[step]]) and state.repair is None
    if "/" in step:  # A step of auto-fix's subflow.
        return False
    settings = state.pipeline[step.partition(":")[0]]
    return not (settings.spec.repairs and state.repair and state.repair.advice())
