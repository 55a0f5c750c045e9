"""The cache of checks' results, by project, check and tree. It is private to this machine."""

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
    """Each test's status in `whole`."""
    partial: dict[str, TestStatus] = Field(default_factory=dict)
    """Each test's status in the narrower runs since."""
    flaky: list[str] = Field(default_factory=list)
    """The tests that have both passed and failed."""
    setbacks: int = 0
    """How many runs were not green."""


def remember(workspace: Workspace, project: Project, check: Check, tree: str) -> None:
    if workspace.read_only or check.status == "not_applicable":
        return
    tools = toolchain(workspace, project, check.check)
    with workspace_lock(Context(workspace), "ledger", "the record of checks"):
        cached = read_cached_run(workspace, project, check.check, tree) or CachedRun(toolchain=tools)
        # A test that a new version of a package breaks is not flaky.
        if cached.toolchain.installed != tools.installed:
            cached = CachedRun(toolchain=tools, setbacks=cached.setbacks)
        seen = cached.outcomes | cached.partial
        turned = {
            name for name, now in check.outcomes.items() if {now, seen.get(name)} == {"passed", "failed"}
        }
        cached.flaky = sorted({*cached.flaky, *turned})
        cached.setbacks += check.status != "passed"
        if check.scope or check.timed_out or check.interrupted or check.status == "skipped":
            cached.partial |= check.outcomes
            cached.is_current &= cached.toolchain == tools and not turned and bool(check.scope)
        else:
            cached.whole, cached.outcomes, cached.partial, cached.is_current = check, check.outcomes, {}, True
        cached.toolchain = tools
        path = workspace.private_file(*_cache_path(workspace, project, check.check, tree))
        write_atomically(path, cached.to_bytes())
        keep_newest(path.parent, _KEPT)
    save_scan(workspace)


def recall(workspace: Workspace, project: Project, name: CheckName, tree: str) -> Check | None:
    """Return a check's last whole run on a tree, if it ended and had today's command and toolchain."""
    cached = read_cached_run(workspace, project, name, tree)
    if (
        cached
        and cached.whole
        and cached.is_current
        and cached.toolchain == toolchain(workspace, project, name)
    ):
        return cached.whole.model_copy(update={"outcomes": cached.outcomes})
    return None


def read_cached_run(workspace: Workspace, project: Project, name: CheckName, tree: str) -> CachedRun | None:
    """Return what is known of a check on a tree. A damaged or newer record only costs a new run."""
    with suppress(OSError, ValueError):
        return CachedRun.from_bytes(
            workspace.private(*_cache_path(workspace, project, name, tree)).read_bytes()
        )
    return None


def _cache_path(workspace: Workspace, project: Project, name: CheckName, tree: str) -> tuple[str, ...]:
    return "local", "ledger", f"{salted_name(workspace, project.dir, project.stack, name, tree)}.json"
