"""Carrying out a proposal, as one checkpoint."""

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import WrittenFile
from hexacore.setup.init.proposal import CANNOT_RUN, InitResult, Proposal
from hexacore.tasks.checks.baseline import write_baseline
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.checkpoints.files import read_file
from hexacore.workspace.context import Context
from hexacore.workspace.paths import FORMAT_VERSION, STATE_DIR

_FORMAT_FILE = f"{STATE_DIR}/format.json"


def apply(context: Context, proposal: Proposal) -> InitResult:
    result = proposal.result.model_copy(deep=True, update={"applied": True})
    if proposal.is_empty:
        result.next_actions.append("Everything is set up already; nothing was changed.")
        return result
    with changing(context) as changes:
        _write(changes, proposal)
        # First, so that git never sees the files.
        if result.local:
            proposal.excludes.add(proposal.exclude_lines)
        elif proposal.excludes.is_local:
            proposal.excludes.remove()
        result.checkpoint_id = changes.commit("Set HexaCore up")
    for file in result.files:
        file.content = None
    if result.baseline == "proposed":
        _record_baseline(context, result)
    result.next_actions += proposal.afterwards
    if not result.local:
        result.next_actions.append("Commit these files, so that the team has the same settings.")
    result.next_actions.append(f"`hexacore rollback {result.checkpoint_id}` undoes this.")
    return result


def _write(changes: ChangeSet, proposal: Proposal) -> None:
    workspace = changes.workspace
    for document in proposal.documents:
        file = read_file(workspace.resolve(document.name))
        if (file.content if file else None) != document.before:
            raise HexaCoreError(f"{document.name} has changed since the proposal; run `hexacore init` again.")
        changes.write(document.name, document.content)
    # In the checkpoint, so that a rollback leaves nothing for git to list.
    if not workspace.resolve(_FORMAT_FILE).exists():
        changes.write(_FORMAT_FILE, b'{"format": %d}\n' % FORMAT_VERSION)


def _record_baseline(context: Context, result: InitResult) -> None:
    """The settings are written by now, so whatever happens here, the user must hear of their checkpoint."""
    try:
        baseline = write_baseline(context, checkpoint_id=result.checkpoint_id)
    except HexaCoreError as error:
        result.baseline = "none"
        result.next_actions.append(f"No baseline was recorded; `hexacore baseline` does that. {error}")
        return
    result.baseline = "written"
    result.files.append(WrittenFile(path=BASELINE_FILE, action="create"))
    # What the real run found takes the place of what the proposal foresaw.
    result.next_actions = [one for one in result.next_actions if not one.startswith(CANNOT_RUN)]
    counts = f"violations: {baseline.baselined_count}, failing tests: {len(baseline.failures)}"
    result.next_actions += [f"The baseline accepts what is wrong today ({counts}).", *baseline.next_actions]
