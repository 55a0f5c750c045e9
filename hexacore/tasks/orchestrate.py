"""The tasks that a step of the `orchestrate` pipeline can name."""

import shlex
from dataclasses import dataclass, field, replace

from hexacore.audit.report import audit
from hexacore.flows.engine.launch import run_subflow
from hexacore.flows.graph import Node
from hexacore.flows.start_auto_fix import heading_of
from hexacore.memory.search.query import rules_for
from hexacore.models.audit import Violation
from hexacore.models.checks import Check
from hexacore.models.lessons import Learning
from hexacore.models.results import ScaffoldResult, Snippet
from hexacore.models.slices import OrchestrateRequest, SliceRequest
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.tasks.checks.check_steps import checked, joined
from hexacore.tasks.checks.commands import build_invocation, log_tail
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.repair import Repair
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.tasks.scaffold.write import scaffold
from hexacore.tasks.steps import Artifact, Outcome
from hexacore.workspace.checkpoints.changes import watching
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked_log
from hexacore.workspace.processes import run_process
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import LiveRun
from hexacore.workspace.stacks import is_test_file


@dataclass
class Steps:
    """Each method is a task, and leaves what it found here, by its step's name."""

    run: LiveRun
    project: Project
    request: OrchestrateRequest
    slices: dict[str, SliceRequest]
    checkpoint_id: str
    label: str
    known_violations: set[tuple[str, ...]] = field(default_factory=set)
    injected_rules: list[Snippet] = field(default_factory=list)
    scaffolds: dict[str, ScaffoldResult] = field(default_factory=dict)
    violations: list[Violation] = field(default_factory=list)
    checks: dict[str, Check] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    learning: Learning = field(default_factory=Learning)
    repair: Repair | None = None

    @property
    def can_fix(self) -> bool:
        failed = (check for check in self.checks.values() if check.status == "failed")
        return self.request.auto_fix and not all(map(only_preexisting, failed))

    def rules(self, context: Context, _node: Node) -> Outcome:
        topics = [self.request.description]
        topics += [f"{one.name} {one.description or ''}" for one in self.request.slices]
        found = rules_for(context.workspace, self.project.stack, " ".join(topics))
        self.injected_rules = found.snippets
        self.warnings += [f"A rule document was left out: {cause}" for cause in found.skipped or ()]
        rows = [{"document": rule.source_doc, "rule": rule.heading} for rule in self.injected_rules]
        return Outcome(f"{len(rows)} rules apply.", artifacts=[Artifact("rules", "Rules that apply", rows)])

    def scaffold(self, context: Context, node: Node) -> Outcome:
        result = self.scaffolds[node.name] = scaffold(
            context,
            self.project,
            self.slices[str(node.item)],
            overwrite=self.request.overwrite,
            label=self.label,
            checkpoint_id=self.checkpoint_id,
            step=node.name,
        )
        rows = [file.to_json() for file in result.files]
        artifact = Artifact("files-written", f"Files written for `{node.item}`", rows)
        return Outcome(f"{len(rows)} files written.", artifacts=[artifact])

    def audit(self, context: Context, _node: Node) -> Outcome:
        found = [
            one.model_copy(update={"origin": "preexisting" if self._is_old(one) else "new"})
            for one in audit(context).violations
        ]
        self.violations = sorted(found, key=lambda one: (one.origin != "new", one.severity != "error"))
        new = [one for one in found if one.origin == "new"]
        errors = sum(one.severity == "error" for one in new)
        return Outcome(
            f"{errors} new errors, {len(new) - errors} new warnings, {len(found) - len(new)} from before.",
            green=not errors,
            artifacts=[
                Artifact("violations", "Architecture violations", [one.to_json() for one in self.violations])
            ],
        )

    def qa(self, context: Context, node: Node) -> Outcome:
        name = next(name for name in self.request.qa_checks if name == node.item)
        check, learning = checked(context, self.project, name)
        self.checks[node.name], self.learning = check, joined(self.learning, learning)
        self.run.update_step(node.name, log_file=check.log_file)
        return self._judge(context, check)

    def auto_fix(self, context: Context, node: Node) -> Outcome:
        measurer = CheckRunner(self.project, [check.check for check in self.checks.values()], self.learning)
        attempts = self.project.settings.pipelines.auto_fix.attempts
        repair = self.repair = Repair(context, measurer, attempts, (self.checkpoint_id, self.label))
        try:
            outcome = run_subflow(context, self.run, heading_of(repair), repair.carry_out)
        finally:
            now = {check.check: check for check in measurer.checks}
            self.checks = {step: now.get(check.check, check) for step, check in self.checks.items()}
            self.learning = measurer.learning
        if self.violations and any(attempt.outcome == "kept" for attempt in repair.attempts):
            self.audit(context, node)
        verdicts = {step: self._judge(context, check) for step, check in self.checks.items()}
        if outcome.green and (red := next((one for one in verdicts.values() if not one.green), None)):
            return Outcome(red.summary, green=False)
        mended = [
            step for step, one in verdicts.items() if one.green and self.run.step(step).state == "failed"
        ]
        return replace(outcome, mended=tuple(mended))

    def command(self, context: Context, node: Node) -> Outcome:
        return run_command(context, self.run, self.project, node, self.checkpoint_id, self.label)

    def _judge(self, context: Context, check: Check) -> Outcome:
        if is_accepted([check]) and (untested := self._untested_slices(context, check)):
            return Outcome(
                f"The tests passed, but none of those written for {', '.join(untested)} ran; "
                "make the runner collect them.",
                green=False,
            )
        if check.total_tests and not check.skip_reason:
            summary = f"{check.passed_tests} of {check.total_tests} tests passed."
        else:
            summary = check.skip_reason or f"{len(check.failures)} failures."
        return Outcome(
            "Timed out." if check.timed_out else summary,
            green=check.status == "not_applicable" or is_accepted([check]),
            retry=check.interrupted,
            artifacts=[
                Artifact(
                    "failures", f"Failures of `{check.check}`", [one.to_json() for one in check.failures]
                )
            ],
        )

    def _untested_slices(self, context: Context, check: Check) -> list[str]:
        """A runner may be set to collect other files, and its green then says nothing of a new slice."""
        checkpoint = find_checkpoint(context.workspace, self.checkpoint_id)
        if checkpoint is None or not check.outcomes:
            return []
        prefix = self.project.prefix
        written = (name.removeprefix(prefix) for name in checkpoint.entries)
        files = folded("|".join(name for name in written if is_test_file(self.project.settings, name)))
        passed = folded("|".join(name for name, status in check.outcomes.items() if status == "passed"))
        names = [Name.parse(name, "slice name") for name in self.slices]
        return [
            name.snake
            for name in names
            if name.flat in files and name.flat not in passed and name.singular.flat not in passed
        ]

    def _is_old(self, violation: Violation) -> bool:
        return violation.origin == "preexisting" or violation.identity in self.known_violations


def run_command(
    context: Context, run: LiveRun, project: Project, node: Node, checkpoint_id: str, label: str
) -> Outcome:
    step, workspace = node.step, context.workspace
    item = {step.each.removesuffix("s"): [str(node.item)]} if step.each else {}
    call = build_invocation(workspace, project, "command", step.run or [], step.env, item, context=context)
    log = workspace.local("logs", context.run_id, f"step-{node.name.replace(':', '.')}.log")
    run.update_step(node.name, log_file=workspace.relative(log))
    cwd = project.path if project.path.is_dir() else workspace.root
    with watching(context, checkpoint_id, label), masked_log(workspace, log) as raw:
        finished = run_process(context, call.argv, cwd=cwd, env=call.env, log=raw)
    summary = f"`{shlex.join(call.argv)}` exited with {finished.exit_code}."
    if finished.exit_code:
        return Outcome(f"{summary}\n{log_tail(log, 10)[-1000:]}".strip(), green=False, retry=True)
    return Outcome(summary)
