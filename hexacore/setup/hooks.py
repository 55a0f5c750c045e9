"""Claude Code's hooks: the briefing, a checkpoint for each prompt, and a verification before stopping."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexacore.models.base import Model
from hexacore.models.checks import place_of
from hexacore.models.errors import HexaCoreError
from hexacore.models.text import sendable
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import STATE_DIR, Workspace

DEFAULT_BUDGET_SECONDS = 60


_FORMAT = 1
_KEPT_SECONDS = 30 * 86_400


class Turn(Model):
    format: int = _FORMAT
    checkpoint_id: str
    """Of the tree when the user last wrote a prompt."""
    blocked: bool = False


def load_turn(workspace: Workspace, session: str) -> Turn | None:
    try:
        turn = Turn.from_bytes(workspace.private(*_place(session)).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if turn.format > _FORMAT:
        raise HexaCoreError("This session's record was written by a newer HexaCore; upgrade this one.")
    return turn


def save_turn(workspace: Workspace, session: str, turn: Turn) -> None:
    path = workspace.private_file(*_place(session))
    write_atomically(path, turn.to_bytes())
    _forget_old_sessions(path.parent)


def forget_turn(workspace: Workspace, session: str) -> None:
    workspace.private(*_place(session)).unlink(missing_ok=True)


def _place(session: str) -> tuple[str, ...]:
    return "local", "turns", hashlib.sha256(session.encode(errors="replace")).hexdigest()[:24] + ".json"


def _forget_old_sessions(folder: Path) -> None:
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


if TYPE_CHECKING:
    from hexacore.models.verification import VerifyResult

Reply = dict[str, Any] | None

# Claude Code moves a longer text to a file, and shows the model only its start.
_MAX_CHARS = 9_500
# Enough to hold the whole of a secret that the label's cut would split.
_EXAMINED_CHARS = 5_000
_LISTED = 8


def session_start(context: Context, _event: Mapping[str, Any]) -> Reply:
    from hexacore.setup.briefing import brief

    briefing = brief(context).briefing[:_MAX_CHARS]
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": briefing}}


def prompt(context: Context, event: Mapping[str, Any]) -> Reply:
    from hexacore.tasks.rollback.checkpoint import create_checkpoint

    workspace, session = context.workspace, _session(event)
    # If this fails, an older checkpoint must not stand in: the user's edits since would count as the agent's.
    forget_turn(workspace, session)
    checkpoint = create_checkpoint(context, _label(workspace, str(event.get("prompt") or "")), automatic=True)
    save_turn(workspace, session, Turn(checkpoint_id=checkpoint.checkpoint_id))
    return None


def stop(context: Context, event: Mapping[str, Any]) -> Reply:
    """The context's deadline is the budget."""
    workspace, session = context.workspace, _session(event)
    if (turn := load_turn(workspace, session)) is None:
        return {
            "systemMessage": "HexaCore: unverified, because this prompt has no checkpoint to compare with."
        }

    from hexacore.tasks.verify import needs_verifying, verify
    from hexacore.workspace.masking import masked

    if not needs_verifying(context, turn.checkpoint_id):
        return None
    result = masked(workspace, verify(context, None, since=turn.checkpoint_id, affected=True))
    if result.passed:
        return None
    # The agent can mend a failure, but not a slow suite or a missing tool.
    if result.verdict == "unverified" or turn.blocked or event.get("stop_hook_active"):
        return {"systemMessage": "\n".join([f"HexaCore: {result.verdict}.", *_causes(result)])[:_MAX_CHARS]}
    # Saved first: if it can't be, nothing is blocked.
    save_turn(workspace, session, turn.model_copy(update={"blocked": True}))
    opening = f"HexaCore checked the changes since the user's prompt, and the verdict is {result.verdict}."
    closing = (
        f'Mend this, then call verify_work with since "{turn.checkpoint_id}". If it can\'t be mended, or the '
        "user asked for it, say so plainly. You will not be stopped again."
    )
    if result.verdict == "red" and (edits := _users_edits(workspace, turn.checkpoint_id)):
        more = f" and {len(edits) - _LISTED} more" if len(edits) > _LISTED else ""
        opening += (
            f" The user had edited {', '.join(edits[:_LISTED])}{more} before the prompt. A failure that "
            "comes from those edits is not yours: report it, and leave them as they are."
        )
    causes = "\n".join(_causes(result))[: _MAX_CHARS - len(opening) - len(closing)]
    return {"decision": "block", "reason": f"{opening}\n{causes}\n{closing}"}


HANDLERS = {"session-start": session_start, "prompt": prompt, "stop": stop}


def find_workspace(event: Mapping[str, Any]) -> str | None:
    """The event's `cwd` follows the agent into sub-folders."""
    start = user_env.absolute(str(event.get("cwd") or "."))
    folders = takewhile(lambda folder: folder != Path.home().resolve(), (start, *start.parents))
    return next((str(one) for one in folders if (one / STATE_DIR).is_dir() or (one / ".git").exists()), None)


def _users_edits(workspace: Workspace, checkpoint_id: str) -> list[str]:
    """What was uncommitted at the prompt and is untouched since. No test ran then, so it may be the cause."""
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
    failures = [one for check in result.qa for one in check.failures if one.origin != "preexisting"]
    violations = [one for one in result.architecture_violations if one.origin != "preexisting"]
    groups = (
        [(one.file, one.line, f"{one.test_name}: {one.error_message[:400]}") for one in failures],
        [
            (one.file, one.line, f"{one.kind} (finding {one.id}): {one.message}")
            for one in result.open_findings
        ],
        [(one.file, one.line, f"{one.rule}: {one.message}") for one in violations],
    )
    lines = list(result.next_actions)
    for group in groups:
        for file, line, text in group[:_LISTED]:
            place = place_of(file, line)
            lines.append(" ".join(f"- {place} {text}".split()))
        lines += [f"- and {len(group) - _LISTED} more"] if len(group) > _LISTED else []
    return lines


def _session(event: Mapping[str, Any]) -> str:
    return str(event.get("session_id") or "")


def _label(workspace: Workspace, text: str) -> str:
    from hexacore.parsers.secrets import find_credential
    from hexacore.workspace.masking import masked

    text = masked(workspace, sendable(text[:_EXAMINED_CHARS]))
    # What is only told in words, as in "my password is …", has no clear end to mask.
    if kind := find_credential(text):
        return f"A prompt that holds {kind}"
    return text.strip() or "An empty prompt"
