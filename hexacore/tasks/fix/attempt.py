"""One attempt: patch, QA and, where needed, rollback."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hexacore.judge import judge_patch, rejection_reason
from hexacore.models.findings import FileChange
from hexacore.models.fixes import Attempt
from hexacore.parsers.diffs import write_diff
from hexacore.tasks.fix import provisional
from hexacore.tasks.fix.attempt_history import note_undone
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.tasks.fix.trial import Trial, audit_errors
from hexacore.tasks.steps import Artifact, Outcome, StepRunner
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context

Propose = Callable[[Context], Sequence[FileChange]]
"""Returns no change if it has nothing to offer, and raises RejectedError for an unusable patch."""


@dataclass
class Attempting:
    context: Context
    stepper: StepRunner
    measurer: CheckRunner
    number: int
    fixer: str
    propose: Propose
    unattended: bool
    whole: tuple[str, str] | None = None
    """The id and label of a checkpoint that is to undo the patch too."""
    refusal: RejectedError | None = None
    _changes: Sequence[FileChange] = ()
    _trial: Trial | None = None
    _checkpoint_id: str = ""
    _stays: bool = False
    _reasons: list[str] = field(default_factory=list)

    def carry_out(self) -> Attempt | None:
        """None if the fixer had nothing to offer."""
        limits = self.measurer.project.settings.pipelines.auto_fix
        with provisional.one_at_a_time(self.context):
            self.stepper.step(f"patch:{self.number}-{self.fixer}", self._patch, limits.patch)
            if self._trial:
                self.stepper.step(f"qa:{self.number}", self._qa, limits.qa)
                if self._stays:
                    self._keep(self._trial)
                else:
                    self.stepper.step(f"rollback:{self.number}", self._roll_back, limits.rollback)
        if not (self._trial or self.refusal):
            return None
        attempt = Attempt(
            fixer=self.fixer,
            outcome="kept" if self._stays else "rolled_back" if self._trial else "rejected",
            reason=" ".join(self._reasons),
            findings=self.refusal.findings if self.refusal else [],
            files=[change.path for change in self._changes],
            checkpoint_id=self._checkpoint_id if self._stays else None,
        )
        if not self._stays:
            note_undone(self.context.workspace, self.measurer, attempt, self._diff)
        return attempt

    def _patch(self, context: Context) -> Outcome:
        provisional.withdraw(context.workspace)  # What an earlier try of this step may have left.
        try:
            self._changes = self.propose(context)
            if not self._changes:
                return Outcome("It has nothing to change.")
            self._trial = self._apply(context)
            summary = f"Applied to {', '.join(change.path for change in self._changes)}."
        except RejectedError as refusal:
            self.refusal, summary = refusal, str(refusal)
            self._reasons = [summary]
        artifact = Artifact("diff", f"Attempt {self.number}", text=self._diff, language="diff")
        return Outcome(summary, green=self.refusal is None, artifacts=[artifact])

    def _apply(self, context: Context) -> Trial:
        if findings := judge_patch(context, self._changes):
            raise RejectedError(rejection_reason(findings), findings)
        start = scan(context.workspace).tree
        asked = self.measurer.standing(context, self.measurer.asked).values()
        if not any(check.status in ("passed", "failed") for check in asked):
            causes = " ".join(dict.fromkeys(check.skip_reason or "" for check in asked))
            raise RejectedError(f"No check can run, so no patch can be judged. {causes}")
        targets = self.measurer.guarding(context, [change.path for change in self._changes])
        before, errors = self.measurer.standing(context, targets), set(audit_errors(context))
        label = f"Patch by {self.fixer}: {', '.join(change.path for change in self._changes)}"[:200]
        self._checkpoint_id = provisional.put_on_trial(context, self._changes, label)
        tree = scan(context.workspace).tree
        outputs = set(start.differing(tree)).difference(change.path for change in self._changes)
        return Trial(self.measurer, self._changes, before, errors, tree, outputs, self.unattended)

    def _qa(self, context: Context) -> Outcome:
        assert self._trial
        found = self._trial.judge(context)
        context.raise_if_stopped()
        self._stays = not found.harm and bool(found.help or not self.unattended)
        self._reasons = found.harm or found.help or ["It broke nothing, and fixed nothing."]
        if flaky := sorted(self._trial.flaky):
            self._reasons.append(f"Flaky, and not held against it: {', '.join(flaky[:5])}.")
        rows = [failure.to_json() for check in self._trial.after.values() for failure in check.failures]
        return Outcome(
            " ".join(self._reasons),
            green=self._stays,
            artifacts=[Artifact("failures", f"Failures after attempt {self.number}", rows)],
        )

    def _keep(self, trial: Trial) -> None:
        provisional.keep(self.context)
        if self.whole:
            provisional.fold(self.context.workspace, [self._checkpoint_id], *self.whole)
        self.measurer.adopt(self.context, trial.after, trial.tree.hash)

    def _roll_back(self, context: Context) -> Outcome:
        if stuck := provisional.withdraw(context.workspace):
            self._reasons.append(
                f"The patched lines of {', '.join(stuck)} were edited or committed meanwhile, so the patch "
                "may be still in there; take it out by hand."
            )
            return Outcome(self._reasons[-1], green=False)
        return Outcome("The patch is undone.")

    @property
    def _diff(self) -> str:
        return write_diff(self._changes)
