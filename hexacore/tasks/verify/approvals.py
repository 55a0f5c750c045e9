"""Getting a person's approval of a finding: by a question in the MCP client, or by `hexacore approve`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from hexacore.memory.acknowledgements import acknowledgements, approve, judged
from hexacore.models.acknowledge import LONGEST_REASON, Acknowledge
from hexacore.models.base import Model
from hexacore.models.checks import place_of
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.sampling import Confirmation
from hexacore.models.verification import Evidence, JudgedFinding
from hexacore.parsers.markdown import one_line
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.approver import new_approval
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.runs import ask_client

ANSWER_SECONDS = 300
# A person approves only what the question showed, and a longer one would not be read.
_MOST_IN_A_QUESTION = 10
_LONGEST_TEXT = 600
_NO_REASON = "No reason was given."


class _StoredVerification(Model):
    """What is needed here of the records that `cache.py` keeps."""

    created_at: str
    evidence: Evidence


def ask_for_approval(
    context: Context, findings: Sequence[Finding], acknowledged: Sequence[Acknowledge]
) -> list[str]:
    """Ask the client's user about the acknowledged findings that need a person. Return advice if refused."""
    reasons = {request.id: request.reason for request in acknowledged}
    if not (reasons and context.can_ask_user):
        return []
    workspace = context.workspace
    waiting = [found for found in judged(workspace, findings) if found.awaits_approval]
    if not (asked := [found for found in waiting if found.id in reasons][:_MOST_IN_A_QUESTION]):
        return []
    context.progress("Waiting for the user's approval")
    message = "\n\n".join(
        [
            "The agent asks you to accept a change that excuses a failing test.",
            *(_describe(found, masked(workspace, reasons[found.id])) for found in masked(workspace, asked)),
        ]
    )
    reply = ask_client(context, Confirmation(message=message, seconds=ANSWER_SECONDS))
    if reply.refusal is not None:
        return [f"Nothing was approved. {reply.refusal} Don't ask again unless the user tells you to."]
    approval = new_approval(workspace, "client", reply.client)
    for finding in asked:
        approve(workspace, finding, reasons[finding.id], approval)
    return []


def _describe(finding: Finding, reason: str) -> str:
    """Return a finding for the question. Each text is one line, so that none can pass for another part."""
    lines = [f"{place_of(finding.file, finding.line)}: {finding.kind} (id {finding.id})", finding.message]
    if failure := finding.failure:
        lines.append(f"Without this change, {failure.test_name} fails: {failure.error_message}")
    shortened = [line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}…" for line in lines]
    return "\n".join(map(one_line, [*shortened, f"The agent's reason: {reason}"]))


def approve_at_terminal(workspace: Workspace, finding_id: str, reason: str) -> JudgedFinding:
    """Approve a finding of a recent verification. Without a reason, the one that the agent gave stands."""
    refuse_credentials(reason)
    if len(reason) > LONGEST_REASON:
        raise HexaCoreError(f"The reason is over the limit of {LONGEST_REASON:,} characters; shorten it.")
    finding = next((found for found in _known_findings(workspace) if found.id == finding_id), None)
    if finding is None:
        raise HexaCoreError(
            f"No recent verification has a finding {finding_id[:100]!r}; run `hexacore verify` here, "
            "with the same --since, and take an id from it."
        )
    (earlier,) = judged(workspace, [finding])
    reason = reason or earlier.reason or earlier.proposed_reason or _NO_REASON
    approve(workspace, finding, reason, new_approval(workspace, "terminal"))
    return judged(workspace, [finding])[0]


def _known_findings(workspace: Workspace) -> Iterator[Finding]:
    """Yield the findings of the recent verifications, newest first, and then the acknowledged ones."""
    stored = []
    for path in workspace.private("local", "verifications").glob("*.json"):
        with suppress(OSError, ValueError, RecursionError):
            stored.append(_StoredVerification.from_bytes(path.read_bytes()))
    for verification in sorted(stored, key=lambda record: record.created_at, reverse=True):
        yield from verification.evidence.findings
    yield from acknowledgements(workspace)
