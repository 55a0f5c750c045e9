"""The bundled tasks of the `orchestrate` pipeline, and the state in which they leave what they found."""

import json
from dataclasses import dataclass, field, replace

from hexacore.audit.report import audit
from hexacore.memory.plans.orchestrated import OrchestratePlan
from hexacore.memory.search.query import rules_for
from hexacore.models.audit import Violation
from hexacore.models.checks import Check
from hexacore.models.lessons import Learning
from hexacore.models.results import ScaffoldResult, Snippet
from hexacore.models.slices import OrchestrateRequest, SliceRequest
from hexacore.models.stacks import Pipeline
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.tasks.checks.check_steps import ProjectCheck, describe_result, merge_learning, run_and_record
from hexacore.tasks.context import PipelineState, StepContext
from hexacore.tasks.fix.repair import Repair
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.tasks.scaffold.write import scaffold
from hexacore.tasks.steps import Artifact, Outcome, RunCheckpoint
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import is_test_file


@dataclass(kw_only=True)
class Orchestration(PipelineState):
    """One run of an `orchestrate_task` plan."""

    checkpoint: RunCheckpoint
    plan: OrchestratePlan
    project: Project
    request: OrchestrateRequest
    slices: dict[str, SliceRequest]
    """By their names in snake case, which are the items of the steps that repeat."""
    done_before: set[str]
    """The steps that an earlier run of the plan has done for good."""
    known_violations: set[tuple[str, ...]] = field(default_factory=set)
    injected_rules: list[Snippet] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    learning: Learning = field(default_factory=Learning)
    # These are by their step's name.
    scaffolds: dict[str, ScaffoldResult] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    repair: Repair | None = None

    @property
    def pipeline(self) -> Pipeline:
        return self.project.settings.pipelines.orchestrate

    @property
    def can_fix(self) -> bool:
        failed = (check for check in self.checks.values() if check.status == "failed")
        return self.request.auto_fix and not all(map(only_preexisting, failed))

    @property
    def has_checked(self) -> bool:
        """Whether the checks have passed. A pipeline without any may check in commands of its own."""
        steps = self.pipeline.values()
        if any(step.spec.each == "checks" for step in steps):
            return is_accepted(list(self.checks.values()))
        return any(step.spec.takes_command and step.when != "red" for step in steps)

    def keep_findings(self, step: str, outcome: Outcome) -> Outcome:
        """Keep a step's outcome for the result. A finding fails it: only `verify` can acknowledge one."""
        if outcome.findings and outcome.green:
            first = outcome.findings[0]
            outcome = replace(outcome, summary=f"{first.file}:{first.line}: {first.message}", green=False)
        # A step that could not do its work has failed, too.
        self.outcomes[step] = replace(outcome, skipped=False)
        return self.outcomes[step]


def find_rules(step: StepContext[Orchestration]) -> Outcome:
    """Find the rules that apply to the request, for the result."""
    state = step.state
    topics = [state.request.description]
    topics += [f"{request.name} {request.description or ''}" for request in state.request.slices]
    found = rules_for(state.workspace, step.project.stack, " ".join(topics))
    state.injected_rules = found.snippets
    state.warnings += [f"A rule document was left out: {cause}" for cause in found.skipped or ()]
    rows = [{"document": rule.source_doc, "rule": rule.heading} for rule in found.snippets]
    return Outcome(f"{len(rows)} rules apply.", artifacts=[Artifact("rules", "Rules that apply", rows)])


def scaffold_slice(step: StepContext[Orchestration]) -> Outcome:
    state = step.state
    result = state.scaffolds[step.name] = scaffold(
        step.context,
        step.project,
        state.slices[str(step.item)],
        overwrite=state.request.overwrite,
        label=state.checkpoint.label,
        checkpoint_id=state.checkpoint.id,
        step=step.name,
    )
    rows = [file.to_json() for file in result.files]
    artifact = Artifact("files-written", f"Files written for `{step.item}`", rows)
    return Outcome(f"{len(rows)} files written.", artifacts=[artifact])


def note_known_violations(context: Context, state: Orchestration) -> None:
    """Note the violations from before the plan. They are saved, so resuming can't make its own ones old."""
    path = state.workspace.private_file("local", "plans", f"{state.plan.id}.violations.json")
    if not state.done_before or not path.exists():
        identities = [violation.identity for violation in audit(context).violations]
        write_atomically(path, json.dumps(identities).encode())
    state.known_violations = set(map(tuple, json.loads(path.read_bytes())))


def audit_slices(step: StepContext[Orchestration]) -> Outcome:
    """Audit the architecture. Only an error that the plan has brought fails the step."""
    state, found = step.state, []
    for violation in audit(step.context).violations:
        is_old = violation.origin == "preexisting" or violation.identity in state.known_violations
        found.append(violation.model_copy(update={"origin": "preexisting" if is_old else "new"}))
    state.violations = sorted(found, key=lambda entry: (entry.origin != "new", entry.severity != "error"))
    new = [violation for violation in found if violation.origin == "new"]
    errors = sum(violation.severity == "error" for violation in new)
    rows = [violation.to_json() for violation in state.violations]
    return Outcome(
        f"{errors} new errors, {len(new) - errors} new warnings, {len(found) - len(new)} from before.",
        green=not errors,
        artifacts=[Artifact("violations", "Architecture violations", rows)],
    )


def check_slices(step: StepContext[Orchestration]) -> Outcome:
    """Run one of the project's checks."""
    state = step.state
    check, learning = run_and_record(step.context, ProjectCheck.of(step.project, str(step.item)))
    state.checks[step.name], state.learning = check, merge_learning(state.learning, learning)
    step.note_log(check.log_file)
    return outcome_of_check(state, check)


def outcome_of_check(state: Orchestration, check: Check) -> Outcome:
    """Return whether a check is green for the new slices, which means that their tests ran."""
    # A suite under another name, such as `e2e`, is not expected to hold a slice's tests.
    if check.check == "test" and is_accepted([check]) and (untested := _untested_slices(state, check)):
        return Outcome(
            f"The tests passed, but none of those written for {', '.join(untested)} ran; "
            "make the runner collect them.",
            green=False,
        )
    rows = [failure.to_json() for failure in check.failures]
    return Outcome(
        describe_result(check),
        green=check.status == "not_applicable" or is_accepted([check]),
        retry=check.interrupted,
        artifacts=[Artifact("failures", f"Failures of `{check.check}`", rows)],
    )


def _untested_slices(state: Orchestration, check: Check) -> list[str]:
    """Return the slices that got tests of which none passed. A runner may be set to collect other files."""
    if not check.outcomes:
        return []
    written = [name.removeprefix(state.project.prefix) for name in state.changed_files]
    files = folded("|".join(name for name in written if is_test_file(state.project.settings, name)))
    passed = folded("|".join(name for name, status in check.outcomes.items() if status == "passed"))
    names = [Name.parse(name, "slice name") for name in state.slices]
    return [
        name.snake
        for name in names
        if name.flat in files and name.flat not in passed and name.singular.flat not in passed
    ]
