"""A project's failures that have not gone green yet, on disk so that any process can close them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import FORMAT, parse_record
from hexacore.memory.learning import open_file
from hexacore.memory.lessons.text import short_hash
from hexacore.models.base import Model
from hexacore.models.checks import Check, Failure, unnumbered
from hexacore.workspace.checkpoints.snapshots import pin, unpin
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.projects import Project

Fate = Literal["fixed", "gone", "open"]


class OpenFailure(Model):
    failure: Failure
    test: str | None
    """Its identity among a check's outcomes. None for a diagnostic, or a file that did not load."""
    tree: str
    """The snapshot from when it appeared."""
    first_run: int

    def fate(self, check: Check, project: Project) -> Fate:
        """After a run without new failures. A test that was deleted or skipped is gone, and not fixed."""
        if self.test:
            outcome = check.outcomes.get(self.test)
            return "fixed" if outcome == "passed" else "open" if check.scope and not outcome else "gone"
        if key_of(self.failure, None) in {key_of(one, None) for one in check.failures}:
            return "gone"  # The baseline has accepted it since.
        folder = project.prefix
        places = (self.failure.file or "", self.failure.test_name)
        ran = any(f"{place}/".startswith(f"{folder}{one}/") for place in places for one in check.scope)
        return "fixed" if ran or not check.scope else "open"


class Offer(Model):
    failures: list[str] = Field(default_factory=list)
    runs: int = 0
    credited: bool = False


class OpenCheck(Model):
    runs: int = 0
    failures: dict[str, OpenFailure] = Field(default_factory=dict)
    offers: dict[str, Offer] = Field(default_factory=dict)


class OpenProject(Model):
    format: int = FORMAT
    checks: dict[str, OpenCheck] = Field(default_factory=dict)
    debited: list[str] = Field(default_factory=list)

    @property
    def trees(self) -> set[str]:
        return {one.tree for check in self.checks.values() for one in check.failures.values()}


def key_of(failure: Failure, test: str | None) -> str:
    """The same in the next run, though lines have moved."""
    gist = re.sub(r"\d+", "", failure.error_message.partition("\n")[0][:200])
    return short_hash(test or f"{failure.test_name} {failure.file} {gist}")


def identities(check: Check) -> dict[str, str]:
    """The failed tests, by each name that a failure may call them: some runners leave the file out."""
    failed = [identity for identity, status in check.outcomes.items() if status == "failed"]
    by_bare_name = {unnumbered(identity): identity for identity in failed}
    return {name.partition("::")[2]: identity for name, identity in by_bare_name.items()} | by_bare_name


@contextmanager
def opened(context: Context, project: Project) -> Iterator[OpenProject]:
    """Saved after the block, with its snapshots pinned for as long as a failure needs them."""
    workspace = context.workspace
    with workspace_lock(context, "learning", "another run's lessons"):
        path = workspace.private_file(*open_file(project))
        try:
            state = parse_record(OpenProject, str(path), path.read_bytes())
        except (FileNotFoundError, ValueError):
            state = OpenProject()
        before = state.trees
        yield state
        state.checks = {name: check for name, check in state.checks.items() if check.failures}
        state.debited = [one for one in state.debited if any(one in c.offers for c in state.checks.values())]
        for tree in state.trees - before:
            pin(workspace, f"learning-{path.stem}-{tree}", tree)
        if state.checks:
            write_atomically(path, state.to_bytes())
        else:
            path.unlink(missing_ok=True)
        for tree in before - state.trees:
            unpin(workspace, f"learning-{path.stem}-{tree}")
