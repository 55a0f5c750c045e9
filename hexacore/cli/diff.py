"""`hexacore diff`: a checkpoint's changes as a patch."""

import argparse
import sys

from hexacore.cli.command import Command, option
from hexacore.cli.session import FINE, Session
from hexacore.cli.terminal import printable
from hexacore.memory.registry.location import checkpoint_owner
from hexacore.models.checkpoints import ComparedFile


def _diff(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.tasks.rollback.diff import diff_checkpoint
    from hexacore.tools.catalog import settle_interrupted_change

    context = session.context
    context.workspace.check_format()
    settle_interrupted_change(context)
    result = diff_checkpoint(checkpoint_owner(context.workspace, parsed.checkpoint), parsed.checkpoint)
    if session.json_flag:
        return session.show(result)
    result = session.masked(result)
    uncovered = [f"# {name}: not covered\n" for name in result.not_covered or ()]
    text = "".join([*map(_as_patch, result.files), *uncovered])
    sys.stdout.buffer.write((printable(text) if session.readable else text).encode(errors="surrogateescape"))
    return FINE


def _as_patch(file: ComparedFile) -> str:
    """Return a file's diff. What a diff can't say goes in a comment, which `git apply` skips."""
    if file.diff and not file.note:
        return file.diff
    return f"# {file.path}: {', '.join(filter(None, (file.status, file.note)))}\n{file.diff or ''}"


COMMANDS = (
    Command(
        "diff",
        "Show what has changed since a checkpoint, or what it changed.",
        _diff,
        [option("checkpoint", metavar="id")],
    ),
)
