"""The three tasks of one attempt at a fix: patch, QA and rollback. `flows/apply_patch.py` runs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hexacore.judge import judge_patch, rejection_reason
from hexacore.models.findings import FileChange
from hexacore.models.fixes import Attempt
from hexacore.parsers.diffs import write_diff
from hexacore.tasks.fix import provisional
from hexacore.tasks.fix.attempt_history import note_undone
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.provisional import close_trial
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.tasks.fix.trial import Trial, audit_errors
from hexacore.tasks.steps import Artifact, Outcome, RunCheckpoint
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

Propose = Callable[[Context], Sequence[FileChange]]
"""Returns no change if it has nothing to offer, and raises RejectedError for an unusable patch."""


@dataclass
class PatchAttempt:
    checks: CheckRunner
    number: int
    fixer: str
    propose: Propose
    unattended: bool
    run_checkpoint: RunCheckpoint | None = None
    """A checkpoint that is to undo the patch too."""
    refusal: RejectedError | None = None
    trial: Trial | None = None
    """Set once the patch is on disk."""
    stays: bool = False
    _changes: Sequence[FileChange] = ()
    _checkpoint_id: str = ""
    _reasons: list[str] = field(default_factory=list)

    def conclude(self, workspace: Workspace) -> Attempt | None:
        """Return what became of the patch, and note it if it went. None if the fixer had nothing to offer."""
        if not (self.trial or self.refusal):
            return None
        attempt = Attempt(
            fixer=self.fixer,
            outcome="kept" if self.stays else "rolled_back" if self.trial else "rejected",
            reason=" ".join(self._reasons),
            findings=self.refusal.findings if self.refusal else [],
            files=[change.path for change in self._changes],
            checkpoint_id=self._checkpoint_id if self.stays else None,
        )
        if not self.stays:
            note_undone(workspace, self.checks, attempt, self._diff)
        return attempt

    def patch(self, context: Context) -> Outcome:
        """Ask the fixer for a patch and, unless the judge rejects it, put it on disk."""
        provisional.withdraw(context.workspace)  # What an earlier try of this step may have left.
        try:
            self._changes = self.propose(context)
            if not self._changes:
                return Outcome("It has nothing to change.")
            self.trial = self._apply(context)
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
        asked = self.checks.results(context, self.checks.asked).values()
        if not any(check.status in ("passed", "failed") for check in asked):
            causes = " ".join(dict.fromkeys(check.skip_reason or "" for check in asked))
            raise RejectedError(f"No check can run, so no patch can be judged. {causes}")
        targets = self.checks.guards_for(context, [change.path for change in self._changes])
        before, errors = self.checks.results(context, targets), set(audit_errors(context))
        label = f"Patch by {self.fixer}: {', '.join(change.path for change in self._changes)}"[:200]
        self._checkpoint_id = provisional.put_on_trial(context, self._changes, label)
        tree = scan(context.workspace).tree
        outputs = set(start.differing(tree)).difference(change.path for change in self._changes)
        return Trial(self.checks, self._changes, before, errors, tree, outputs, self.unattended)

    def qa(self, context: Context) -> Outcome:
        """Run the checks with the patch, and decide whether it stays."""
        assert self.trial
        found = self.trial.judge(context)
        context.raise_if_stopped()
        self.stays = not found.harm and bool(found.help or not self.unattended)
        self._reasons = found.harm or found.help or ["It broke nothing, and fixed nothing."]
        if flaky := sorted(self.trial.flaky):
            self._reasons.append(f"Flaky, and not held against it: {', '.join(flaky[:5])}.")
        rows = [failure.to_json() for check in self.trial.after.values() for failure in check.failures]
        return Outcome(
            " ".join(self._reasons),
            green=self.stays,
            artifacts=[Artifact("failures", f"Failures after attempt {self.number}", rows)],
        )

    def keep(self, context: Context) -> None:
        assert self.trial
        close_trial(context.workspace)
        if self.run_checkpoint:
            provisional.add_to_run_checkpoint(context.workspace, [self._checkpoint_id], self.run_checkpoint)
        self.checks.adopt(context, self.trial.after, self.trial.tree.hash)

    def roll_back(self, context: Context) -> Outcome:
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
