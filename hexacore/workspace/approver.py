"""Naming the person who gives an approval."""

import getpass
from contextlib import suppress

from hexacore.models.approval import Approval, ApprovalWay
from hexacore.models.base import now
from hexacore.parsers.markdown import one_line
from hexacore.workspace.git import GitError, ask_git
from hexacore.workspace.paths import Workspace

_LONGEST_NAME = 200


def new_approval(workspace: Workspace, via: ApprovalWay, client: str | None = None) -> Approval:
    """Return an approval that this machine's user gives now."""
    client = one_line(client)[:_LONGEST_NAME] if client else None
    return Approval(by=one_line(_user(workspace))[:_LONGEST_NAME], via=via, client=client, at=now())


def _user(workspace: Workspace) -> str:
    with suppress(GitError):
        name, email = (ask_git(workspace.root, "config", f"user.{key}") for key in ("name", "email"))
        if name or email:
            return f"{name or ''} <{email}>" if email else str(name)
    with suppress(KeyError, OSError):  # A container may run under a number that has no name.
        return getpass.getuser()
    return "an unnamed user"
