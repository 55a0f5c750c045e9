"""The commands for lessons."""

import argparse

from hexacore.cli.command import Command, option, tool_command
from hexacore.cli.session import Session
from hexacore.tools import learning


def _lessons(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.cli.lesson_view import described

    result = session.call(learning.review_lessons, {"query": " ".join(parsed.query), "stack": parsed.stack})
    return session.show_as(result, lambda: described(result))


def _maintain(session: Session, _parsed: argparse.Namespace) -> int:
    from contextlib import suppress

    from hexacore.flows.maintenance import maintain
    from hexacore.memory.maintenance import as_text
    from hexacore.memory.workspaces import remember_workspace
    from hexacore.models.errors import NotAProjectError
    from hexacore.workspace.paths import find_workspace

    # A fresh clone has lessons before any tool has run in it. Any other folder is just where the user stands.
    with suppress(NotAProjectError):
        if (workspace := find_workspace(session.workspace_flag)).state().is_dir():
            remember_workspace(workspace)
    report = maintain(session.progress)
    return session.show_as(report, lambda: as_text(report))


_IDS = option("lesson_ids", nargs="*", metavar="id")

COMMANDS = (
    Command(
        "lessons",
        "List the lessons and what needs attention, or search them.",
        _lessons,
        [option("query", nargs="*"), option("--stack", metavar="S", help="Only those for this stack.")],
    ),
    tool_command(
        "export-skills", "Write proven lessons, or those named, as skills.", learning.export_skills, _IDS
    ),
    tool_command("share-lessons", "Copy proven lessons to your library.", learning.share_lessons, _IDS),
    Command("maintain", "Run the nightly maintenance now, over all your workspaces.", _maintain),
)
