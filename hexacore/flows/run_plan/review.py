"""Whether an agent's work on a step stands, and if not, what to tell the next one."""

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
    """Those that every step is verified with."""
    allow_acknowledged: bool

    def objections(self, context: Context, plan: StepPlan, since: str, own: Sequence[CheckName]) -> list[str]:
        """A line each; none if the work stands. `own` are the checks that the plan asks for."""
        result = verify(context, None, since=since, checks=self.checks)
        lines = self._against(context, result, since)
        if own:
            known = {(one.stack, one.dir, one.check): one for one in result.qa}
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
        new = [
            one for one in result.architecture_violations if one.severity == "error" and one.origin == "new"
        ]
        lines = [
            *(f"{one.file}:{one.line}: {one.kind}: {one.message}" for one in findings[:_LISTED]),
            *_failures(result.qa),
            *(f"{one.file}:{one.line}: {one.rule}: {one.message}" for one in new[:_LISTED]),
        ]
        if findings and self.allow_acknowledged:
            lines.append(
                f"Undo each finding or, if the step needs it, acknowledge it in verify_work since {since}."
            )
        elif findings:
            lines.append(
                "Undo each finding. If the step calls for it, report it blocked: a person must decide."
            )
        return [f"The verification was {verdict}.", *(lines or result.next_actions[:_LISTED])]


def _failures(checks: Sequence[Check]) -> list[str]:
    lines = [f"{check.check}: {check.skip_reason}" for check in checks if check.status == "skipped"]
    for check in checks:
        new = [one for one in check.failures if one.origin != "preexisting"]
        for one in (new or check.failures)[:_LISTED]:
            place = place_of(one.file, one.line)
            message = " ".join(one.error_message.split())[:_MESSAGE_CHARS]
            lines.append(": ".join(filter(None, (place, one.test_name, message))))
        lines += [f"The whole output of {check.check} is in {check.log_file}."] * bool(check.failures)
    return lines
