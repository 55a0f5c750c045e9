"""`verify_work`: judging the tree, whoever wrote it, by the steps of `pipelines.verify` in `stacks.yaml`.

The bundled steps are judge, audit, qa for each check of each project that the change touches, and then the
experiments of `tasks/proof`. They run in this thread and without Prefect, whose import would cost a hook
more than most verifications do.
"""

from collections.abc import Sequence
from dataclasses import replace

from hexacore.audit.settings import SETTINGS_FILE, load_verify_settings
from hexacore.flows.graph import Node, NodeResult, expand, walk
from hexacore.judge import roles
from hexacore.memory.acknowledgements import acknowledge
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.checks import CheckName
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError, explain
from hexacore.models.proof import RequiredLevel
from hexacore.models.runs import StepRun
from hexacore.models.task_registry import Repeat
from hexacore.models.verification import Evidence, VerifyResult
from hexacore.tasks.checks.affected import touched_projects
from hexacore.tasks.proof.level import set_level
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.tasks.verify.cache import cached_evidence, save_evidence
from hexacore.tasks.verify.qa import learn_from_green_checks
from hexacore.tasks.verify.state import Verification, VerifyRequest
from hexacore.tasks.verify.tree_diff import compare, find_base
from hexacore.tasks.verify.verdict import conclude
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import LiveRun
from hexacore.workspace.stacks import CUSTOM, bundled_catalog, require_known_checks

_NO_CHECK = "No check ran, so nothing is verified; ask for one that the project has."
_NO_QA = "No `qa` step runs for {project}, so it is not verified; see `pipelines.verify` in stacks.yaml."
_NO_PROJECT = "No project was found, so nothing is verified; `hexacore doctor` shows what is detected."


def verify(
    context: Context,
    run: LiveRun | None,
    *,
    since: str | None = None,
    checks: Sequence[CheckName] | None = None,
    cwd: str | None = None,
    affected: bool = False,
    fresh: bool = False,
    require: RequiredLevel | None = None,
    proof: bool = True,
    acknowledged: Sequence[Acknowledge] = (),
) -> VerifyResult:
    """Judge the change since a checkpoint, git ref or snapshot. Past the deadline it is `unverified`."""
    workspace = context.workspace
    checks = verify_checks(workspace, checks)
    now = scan(workspace)
    base = find_base(workspace, now, since)
    folder = workspace.relative(workspace.resolve(cwd)) if cwd else None
    require = _stricter(require, load_verify_settings(workspace).require)
    if require and not proof:
        raise HexaCoreError(f"proof: the level `{require}` is required, so the proof can't be left out.")
    request = VerifyRequest(now, base, tuple(checks), folder, affected, require, proof)
    if not fresh and (evidence := cached_evidence(workspace, request)):
        acknowledge(workspace, acknowledged, evidence.findings)
        return conclude(context, run, request, evidence, cached=True, acknowledged=acknowledged)

    diff = compare(workspace, now, base)
    state = Verification(
        workspace=workspace, request=request, diff=diff, evidence=Evidence(changed_files=diff.paths)
    )
    with state.cleanup:
        _run_pipeline(context, run, state)
        set_level(state)
    learn_from_green_checks(context, state)
    # Saved first, so that a wrong id costs no second run of the suite.
    save_evidence(state)
    acknowledge(workspace, acknowledged, state.evidence.findings)
    return conclude(
        context,
        run,
        request,
        state.evidence,
        cached=False,
        learning=state.learning,
        acknowledged=acknowledged,
    )


def verify_checks(workspace: Workspace, asked: Sequence[CheckName] | None) -> Sequence[CheckName]:
    """Return the checks to verify with: those asked for, or else the default in `hexacore.json`."""
    checks = asked or load_verify_settings(workspace).checks
    require_known_checks(workspace, checks, "checks" if asked else f"{SETTINGS_FILE}: verify.checks")
    return checks


def _stricter(*levels: RequiredLevel | None) -> RequiredLevel | None:
    return "proven" if "proven" in levels else next(filter(None, levels), None)


def needs_verifying(context: Context, since: str | None) -> bool:
    """Return whether anything but docs has changed. No check is run."""
    now = scan(context.workspace)
    diff = compare(context.workspace, now, find_base(context.workspace, now, since))
    changed = set(roles(context.workspace, diff.paths).values())
    return diff.earlier_tree is None or bool(changed - {"docs"})


def _run_pipeline(context: Context, run: LiveRun | None, state: Verification) -> None:
    """Walk the pipeline, and leave what its steps show in `state.evidence`."""
    evidence = state.evidence
    pending: list[Node] = []

    def perform(node: Node, context: Context) -> Outcome:
        if not node.step.spec.experiments:
            context.raise_if_stopped()
        state.has_run_external |= node.step.spec.external
        return node.call("verify", context, run, state)

    try:
        projects = _touched_projects(context, state)
        nodes = _nodes_of(projects, state)
        pending += nodes
        if run:
            run.update(steps=[StepRun(name=node.name) for node in nodes])
        for result in walk(nodes, StepRunner(context, run), perform):
            _add_to_evidence(context, evidence, result)
            pending.remove(result.node)
    except DeadlineError:
        evidence.not_run += [_describe(node) for node in pending if node.step.spec.per_project]
        evidence.gaps.append(
            f"The time was up after {context.timeout:g} s, so the work is not verified; "
            "call verify_work to run the rest."
        )
    _note_edits_meanwhile(state)
    has_checked = any(check.status != "not_applicable" for check in evidence.qa) or state.has_spared_tests
    if not (has_checked or evidence.gaps):
        evidence.gaps.append(_NO_CHECK if projects else _NO_PROJECT)


def _touched_projects(context: Context, state: Verification) -> list[Project]:
    """Return the projects whose steps run, and note those that `cwd` leaves out."""
    cwd, paths = state.request.cwd, state.selecting_paths
    every = state.request.projects(state.workspace)
    # A change outside every project could concern any of them.
    touched = (touched_projects(context, paths) if paths else []) or every
    if cwd is None:
        return touched
    state.evidence.not_run += [f"checks of {_name(project)}" for project in touched if project.dir != cwd]
    return [project for project in every if project.dir == cwd]


def _nodes_of(projects: list[Project], state: Verification) -> list[Node]:
    """Return the nodes of each project's own pipeline. A step for the whole workspace is there once."""
    items: dict[Repeat, Sequence[str]] = {"checks": state.request.checks}
    if not projects:
        root = state.workspace.root
        stand_in = Project(CUSTOM, ".", root, bundled_catalog().settings(CUSTOM, "."), root)
        bundled = expand(stand_in.settings.pipelines.verify, stand_in, items)
        # The experiments would wait for ever for the checks that are left out.
        return [node for node in bundled if not (node.step.spec.per_project or node.step.spec.experiments)]
    nodes: dict[str, Node] = {}
    for project in projects:
        suffix = f":{project.stack}:{project.dir}" if len(projects) > 1 else ""
        own = expand(project.settings.pipelines.verify, project, items, suffix)
        if not any(node.step.spec.runs_checks and node.step.when != "red" for node in own):
            state.evidence.not_run.append(f"checks of {_name(project)}")
            state.evidence.gaps.append(_NO_QA.format(project=_name(project)))
        for node in own:
            nodes[node.name] = _merged(nodes.get(node.name, node), node)
    return sorted(nodes.values(), key=lambda node: node.step.spec.experiments)


def _merged(first: Node, other: Node) -> Node:
    """Return the one node for a step of the whole workspace that two projects have."""
    if first.step.spec.experiments:
        first = replace(first, follows=tuple(dict.fromkeys((*first.follows, *other.follows))))
    if first.step.when != other.step.when:  # One project's condition must not hold for the others.
        first = replace(first, step=first.step.model_copy(update={"when": "always"}))
    return first


def _add_to_evidence(context: Context, evidence: Evidence, result: NodeResult) -> None:
    """Add what one step has shown. Raise if the whole verification has to end."""
    node = result.node
    if result.status == "cancelled":
        raise CancelledError
    if result.outcome:
        _add_outcome(evidence, node, result.outcome)
    elif isinstance(result.error, DeadlineError) or (result.error and node.step.spec.external):
        context.raise_if_stopped()  # It may be the verification's own time that is up.
        evidence.not_run.append(_describe(node))
        evidence.gaps.append(f"Step {node.name} verified nothing. {explain(result.error)}")
    elif result.error:
        raise result.error
    elif result.status == "blocked":
        evidence.not_run.append(_describe(node))


def _add_outcome(evidence: Evidence, node: Node, outcome: Outcome) -> None:
    # A step that runs for each project may find the same thing twice.
    for known, found in ((evidence.findings, outcome.findings), (evidence.notes, outcome.notes)):
        ids = {finding.id for finding in known}
        known += [finding for finding in found if finding.id not in ids]
    if outcome.green:
        evidence.remarks += outcome.advice
    elif outcome.skipped:
        evidence.gaps += outcome.advice or [f"Step {node.name} verified nothing. {outcome.summary}"]
    else:
        evidence.faults += outcome.advice or [f"Step {node.name} failed: {outcome.summary}"]


def _note_edits_meanwhile(state: Verification) -> None:
    """Leave a gap if the code was edited during the run. What the checks put out does not count."""
    before = state.request.scan.tree
    if not (state.checks_run or state.has_run_external):
        return
    if not (moved := before.differing(scan(state.workspace).tree)):
        return
    state.is_about_the_tree = False
    edited = [
        path
        for path, role in roles(state.workspace, moved).items()
        if role == "test" or (role in ("source", "fixture") and path in before.files)
    ]
    if edited:
        state.evidence.gaps.append(
            f"These changed while the checks ran, so the result is not about today's tree: "
            f"{', '.join(edited[:5])}. Verify again."
        )


def _describe(node: Node) -> str:
    what = node.item if node.step.spec.runs_checks else node.name.partition(":")[0]
    return f"{what} of {_name(node.project)}"


def _name(project: Project) -> str:
    return f"{project.stack} in {project.dir}"
