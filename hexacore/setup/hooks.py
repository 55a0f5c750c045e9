"""Claude Code's hooks: the briefing, a checkpoint for each prompt, and a verification before stopping.

A handler takes the hook's input and returns its output, both as Claude Code defines them. None is no output.
The CLI imports this module at every start, so the handlers import what is heavy themselves.
"""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexacore.models.base import Model
from hexacore.models.checks import place_of
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.models.text import name_first, sendable
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import STATE_DIR, Workspace

if TYPE_CHECKING:
    from hexacore.models.verification import JudgedFinding, VerifyResult

HookOutput = dict[str, Any] | None

DEFAULT_BUDGET_SECONDS = 60
# Claude Code moves a longer text to a file, and shows the model only its start.
_MAX_CHARS = 9_500
# Enough to hold the whole of a secret that the label's cut would split.
_EXAMINED_CHARS = 5_000
_LISTED = 8
_NO_CHECKPOINT = "HexaCore: unverified, because this prompt has no checkpoint to compare with."
_TURN_FORMAT = 1
_TURN_KEPT_SECONDS = 30 * 86_400


class Turn(Model):
    """The work since a session's last prompt. Several sessions may share one workspace."""

    format: int = _TURN_FORMAT
    checkpoint_id: str
    """Of the tree when the user last wrote a prompt."""
    blocked: bool = False


def session_start(context: Context, _event: Mapping[str, Any]) -> HookOutput:
    from hexacore.setup.briefing import brief

    briefing = brief(context).briefing[:_MAX_CHARS]
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": briefing}}


def prompt(context: Context, event: Mapping[str, Any]) -> HookOutput:
    from hexacore.tasks.rollback.checkpoint import create_checkpoint

    workspace = context.workspace
    # If this fails, an older checkpoint must not stand in: the user's edits since would count as the agent's.
    workspace.private(*_turn_file(event)).unlink(missing_ok=True)
    checkpoint = create_checkpoint(context, _label(workspace, str(event.get("prompt") or "")), automatic=True)
    _save_turn(workspace, event, Turn(checkpoint_id=checkpoint.checkpoint_id))
    return None


def stop(context: Context, event: Mapping[str, Any]) -> HookOutput:
    """Verify the turn's changes within the context's deadline, and block the agent once if they fail."""
    workspace = context.workspace
    if (turn := _load_turn(workspace, event)) is None:
        return {"systemMessage": _NO_CHECKPOINT}

    from hexacore.audit.settings import load_verify_settings
    from hexacore.flows.verify import needs_verifying, verify
    from hexacore.workspace.masking import masked

    if not needs_verifying(context, turn.checkpoint_id):
        return None
    result = masked(workspace, verify(context, None, since=turn.checkpoint_id, affected=True))
    if result.passed:
        return _message_to_user(result, [_unreached(result)]) if result.proof.unreached else None
    # The agent can't mend a slow suite or a missing tool. It can add the tests that a required level lacks,
    # or measure that level with verify_work, which has more time.
    has_enough_proof = result.proof.meets(load_verify_settings(workspace).require)
    is_mendable = result.verdict != "unverified" or not has_enough_proof
    if not is_mendable or turn.blocked or event.get("stop_hook_active"):
        return _message_to_user(result, _causes(result))
    # Saved first: if it can't be, nothing is blocked.
    _save_turn(workspace, event, turn.model_copy(update={"blocked": True}))
    return {"decision": "block", "reason": _reason_to_block(workspace, turn, result)}


HANDLERS = {"session-start": session_start, "prompt": prompt, "stop": stop}


def find_workspace(event: Mapping[str, Any]) -> str | None:
    """Return the workspace around the event's `cwd`, which follows the agent into sub-folders."""
    start = user_env.absolute(str(event.get("cwd") or "."))
    folders = takewhile(lambda folder: folder != Path.home().resolve(), (start, *start.parents))
    roots = (folder for folder in folders if (folder / STATE_DIR).is_dir() or (folder / ".git").exists())
    return next(map(str, roots), None)


def _message_to_user(result: "VerifyResult", lines: list[str]) -> HookOutput:
    heading = f"HexaCore: {result.verdict}, proof: {result.proof.level}."
    return {"systemMessage": "\n".join([heading, *lines])[:_MAX_CHARS]}


def _unreached(result: "VerifyResult") -> str:
    functions = [f"`{found.name}` ({place_of(found.file, found.line)})" for found in result.proof.unreached]
    return f"No test reaches {name_first(functions, _LISTED)}."


def _reason_to_block(workspace: Workspace, turn: Turn, result: "VerifyResult") -> str:
    opening = f"HexaCore checked the changes since the user's prompt, and the verdict is {result.verdict}."
    closing = (
        f'Mend this, then call verify_work with since "{turn.checkpoint_id}". If it can\'t be mended, or the '
        "user asked for it, say so plainly. You will not be stopped again."
    )
    if any(finding.awaits_approval for finding in result.findings):
        closing = (
            f'Mend this, then call verify_work with since "{turn.checkpoint_id}". If a change that needs '
            "approval is right, acknowledge it there once, and the user is asked if the client can do that. "
            "If it is still open then, stop: tell the user why it is right, and ask them to approve it. "
            "You will not be stopped again."
        )
    if result.verdict == "red" and (edits := _users_edits(workspace, turn.checkpoint_id)):
        opening += (
            f" The user had edited {name_first(edits, _LISTED)} before the prompt. A failure that "
            "comes from those edits is not yours: report it, and leave them as they are."
        )
    causes = "\n".join(_causes(result))[: _MAX_CHARS - len(opening) - len(closing)]
    return f"{opening}\n{causes}\n{closing}"


def _users_edits(workspace: Workspace, checkpoint_id: str) -> list[str]:
    """Return the files uncommitted at the prompt and untouched since. No test ran then: they may be red."""
    from hexacore.tasks.verify.tree_diff import compare, find_base
    from hexacore.workspace.checkpoints.history import find_checkpoint
    from hexacore.workspace.checkpoints.scanning import scan

    checkpoint, found = find_checkpoint(workspace, checkpoint_id), scan(workspace)
    if not (checkpoint and checkpoint.head and checkpoint.head.commit):
        return []
    with suppress(HexaCoreError):  # The commit may be gone.
        uncommitted, agents = (
            compare(workspace, found, find_base(workspace, found, since)).paths
            for since in (checkpoint.head.commit, checkpoint_id)
        )
        return sorted({*uncommitted} - {*agents})
    return []


def _causes(result: "VerifyResult") -> list[str]:
    """Return the lines that tell what to do, and which new failures, findings and violations there are."""
    failures = [
        (failure.file, failure.line, f"{failure.test_name}: {failure.error_message[:400]}")
        for check in result.qa
        for failure in check.failures
        if failure.origin != "preexisting"
    ]
    findings = [(finding.file, finding.line, _finding_text(finding)) for finding in result.open_findings]
    violations = [
        (violation.file, violation.line, f"{violation.rule}: {violation.message}")
        for violation in result.architecture_violations
        if violation.origin != "preexisting"
    ]
    lines = list(result.next_actions)
    for group in (failures, findings, violations):
        for file, line, text in group[:_LISTED]:
            lines.append(" ".join(f"- {place_of(file, line)} {text}".split()))
        if len(group) > _LISTED:
            lines.append(f"- and {len(group) - _LISTED} more")
    return lines


def _finding_text(finding: "JudgedFinding") -> str:
    text = f"{finding.kind} (finding {finding.id}): {finding.message}"
    if failure := finding.failure:
        text += f" Without the change, {failure.test_name} fails: {failure.error_message[:400]}"
    return text


def _label(workspace: Workspace, text: str) -> str:
    """Return a checkpoint's label for a prompt, with no secret in it."""
    from hexacore.parsers.secrets import find_credential
    from hexacore.workspace.masking import masked

    text = masked(workspace, sendable(text[:_EXAMINED_CHARS]))
    # What is only told in words, as in "my password is …", has no clear end to mask.
    if kind := find_credential(text):
        return f"A prompt that holds {kind}"
    return text.strip() or "An empty prompt"


def _load_turn(workspace: Workspace, event: Mapping[str, Any]) -> Turn | None:
    try:
        turn = Turn.from_bytes(workspace.private(*_turn_file(event)).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if turn.format > _TURN_FORMAT:
        raise newer_format_error("This session's record")
    return turn


def _save_turn(workspace: Workspace, event: Mapping[str, Any], turn: Turn) -> None:
    path = workspace.private_file(*_turn_file(event))
    write_atomically(path, turn.to_bytes())
    _forget_old_sessions(path.parent)


def _forget_old_sessions(folder: Path) -> None:
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.lstat().st_mtime < time.time() - _TURN_KEPT_SECONDS:
                path.unlink()


def _turn_file(event: Mapping[str, Any]) -> tuple[str, ...]:
    session = str(event.get("session_id") or "")
    return "local", "turns", hashlib.sha256(session.encode(errors="replace")).hexdigest()[:24] + ".json"
