"""What each check said of each tree, on this machine."""

from contextlib import suppress
from typing import Literal

from pydantic import Field

from hexacore.models.base import Model
from hexacore.models.checks import Check, CheckName, TestStatus
from hexacore.tasks.checks.toolchain import Toolchain, toolchain
from hexacore.workspace.checkpoints.scanning import save_scan
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name
from hexacore.workspace.projects import Project

_KEPT = 300


class CachedRun(Model):
    """One check of one project on one tree."""

    format: Literal[1] = 1
    toolchain: Toolchain
    whole: Check | None = None
    """The last run that was not limited to some tests."""
    is_current: bool = False
    """`whole` ran with `toolchain`, and no later run has contradicted it."""
    outcomes: dict[str, TestStatus] = Field(default_factory=dict)
    """Those of `whole`."""
    partial: dict[str, TestStatus] = Field(default_factory=dict)
    """Those of the narrower runs since."""
    flaky: list[str] = Field(default_factory=list)
    """The tests that have both passed and failed."""
    setbacks: int = 0
    """How many runs were not green."""


def remember(workspace: Workspace, project: Project, check: Check, tree: str) -> None:
    if workspace.read_only or check.status == "not_applicable":
        return
    tools = toolchain(workspace, project, check.check)
    with workspace_lock(Context(workspace), "ledger", "the record of checks"):
        page = read_cached_run(workspace, project, check.check, tree) or CachedRun(toolchain=tools)
        # A test that a new version of a package breaks is not flaky.
        if page.toolchain.installed != tools.installed:
            page = CachedRun(toolchain=tools, setbacks=page.setbacks)
        seen = page.outcomes | page.partial
        turned = {
            name for name, now in check.outcomes.items() if {now, seen.get(name)} == {"passed", "failed"}
        }
        page.flaky = sorted({*page.flaky, *turned})
        page.setbacks += check.status != "passed"
        if check.scope or check.timed_out or check.interrupted or check.status == "skipped":
            page.partial |= check.outcomes
            page.is_current &= page.toolchain == tools and not turned and bool(check.scope)
        else:
            page.whole, page.outcomes, page.partial, page.is_current = check, check.outcomes, {}, True
        page.toolchain = tools
        path = workspace.private_file(*_place(workspace, project, check.check, tree))
        write_atomically(path, page.to_bytes())
        keep_newest(path.parent, _KEPT)
    save_scan(workspace)


def recall(workspace: Workspace, project: Project, name: CheckName, tree: str) -> Check | None:
    """The last whole run of a check on a tree, if it came to an end and had today's command and toolchain."""
    page = read_cached_run(workspace, project, name, tree)
    if page and page.whole and page.is_current and page.toolchain == toolchain(workspace, project, name):
        return page.whole.model_copy(update={"outcomes": page.outcomes})
    return None


def read_cached_run(workspace: Workspace, project: Project, name: CheckName, tree: str) -> CachedRun | None:
    """A page that is damaged, or a newer HexaCore's, only means that the check is run again."""
    with suppress(OSError, ValueError):
        return CachedRun.from_bytes(workspace.private(*_place(workspace, project, name, tree)).read_bytes())
    return None


def _place(workspace: Workspace, project: Project, name: CheckName, tree: str) -> tuple[str, ...]:
    return "local", "ledger", f"{salted_name(workspace, project.dir, project.stack, name, tree)}.json"
