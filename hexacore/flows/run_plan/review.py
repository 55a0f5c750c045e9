"""Verifying an agent's work on a step, and wording the objections for the next attempt."""

from collections.abc import Sequence
from dataclasses import dataclass

from hexacore.flows.verify import needs_verifying, verify
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.checks import Check, CheckName, place_of
from hexacore.models.verification import VerifyResult
from hexacore.tasks.checks.check_steps import ProjectCheck, run_and_record
from hexacore.tasks.plan_step.checks import projects_of, why_not_passed
from hexacore.workspace.context import Context

_LISTED = 8
_MESSAGE_CHARS = 400


@dataclass(frozen=True)
class Reviewer:
    checks: Sequence[CheckName]
    """The checks that every step is verified with."""
    allow_acknowledged: bool

    def objections(self, context: Context, plan: StepPlan, since: str, own: Sequence[CheckName]) -> list[str]:
        """Return the objections to the work, a line each. `own` are the checks that the plan asks for."""
        result = verify(context, None, since=since, checks=self.checks)
        lines = self._against(context, result, since)
        if own:
            known = {(check.stack, check.dir, check.check): check for check in result.qa}
            checks = [
                known.get((project.stack, project.dir, name))
                or run_and_record(context, ProjectCheck.of(project, name))[0]
                for project in projects_of(plan)
                for name in own
            ]
            if reason := why_not_passed(checks):
                lines += [reason, *_failures(checks)]
        return list(dict.fromkeys(lines))

    def _against(self, context: Context, result: VerifyResult, since: str) -> list[str]:
        # Nobody is there to read an acknowledgement, which the agent may have given itself.
        findings = result.open_findings if self.allow_acknowledged else result.findings
        if not findings and (
            result.passed or (result.verdict == "unverified" and not needs_verifying(context, since))
        ):
            return []
        verdict = "suspect" if findings and result.verdict != "red" else result.verdict
        lines = [f"{found.file}:{found.line}: {found.kind}: {found.message}" for found in findings[:_LISTED]]
        lines += [*_failures(result.qa), *_new_audit_errors(result)]
        if findings and self.allow_acknowledged:
            lines.append(
                f"Undo each finding or, if the step needs it, acknowledge it in verify_work since {since}."
            )
        elif findings:
            lines.append(
                "Undo each finding. If the step calls for it, report it blocked: a person must decide."
            )
        return [f"The verification was {verdict}.", *(lines or result.next_actions[:_LISTED])]


def _new_audit_errors(result: VerifyResult) -> list[str]:
    return [
        f"{violation.file}:{violation.line}: {violation.rule}: {violation.message}"
        for violation in result.architecture_violations
        if violation.severity == "error" and violation.origin == "new"
    ][:_LISTED]


def _failures(checks: Sequence[Check]) -> list[str]:
    lines = [f"{check.check}: {check.skip_reason}" for check in checks if check.status == "skipped"]
    for check in checks:
        new = [failure for failure in check.failures if failure.origin != "preexisting"]
        for failure in (new or check.failures)[:_LISTED]:
            place = place_of(failure.file, failure.line)
            message = " ".join(failure.error_message.split())[:_MESSAGE_CHARS]
            lines.append(": ".join(filter(None, (place, failure.test_name, message))))
        lines += [f"The whole output of {check.check} is in {check.log_file}."] * bool(check.failures)
    return lines
