"""A project's failures that have not gone green yet, kept on disk so that any process can close them."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import FORMAT, parse_record
from hexacore.memory.lessons.evidence import short_hash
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
        """Return its state after a run without new failures. A deleted or skipped test is gone, not fixed."""
        if self.test:
            outcome = check.outcomes.get(self.test)
            if outcome == "passed":
                return "fixed"
            return "open" if check.scope and not outcome else "gone"
        if failure_key(self.failure, None) in {failure_key(failure, None) for failure in check.failures}:
            return "gone"  # The baseline has accepted it since.
        scope = tuple(f"{project.prefix}{path}/" for path in check.scope)
        ran = any(f"{path}/".startswith(scope) for path in (self.failure.file or "", self.failure.test_name))
        return "fixed" if ran or not scope else "open"


class Offer(Model):
    """A lesson that was offered for some of a check's open failures."""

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
        return {failure.tree for check in self.checks.values() for failure in check.failures.values()}


def new_failures(check: Check) -> list[Failure]:
    return [failure for failure in check.failures if failure.origin != "preexisting"]


def open_file(project: Project) -> tuple[str, ...]:
    """Return the parts of the path, in the private state, of a project's open failures."""
    name = hashlib.sha256(os.fsencode(f"{project.stack} {project.dir}")).hexdigest()[:16]
    return "local", "learning", f"{name}.json"


def failure_key(failure: Failure, test: str | None) -> str:
    """Return a key for a failure that is the same in the next run, though lines have moved."""
    gist = re.sub(r"\d+", "", failure.error_message.partition("\n")[0][:200])
    return short_hash(test or f"{failure.test_name} {failure.file} {gist}")


def failed_tests(check: Check) -> dict[str, str]:
    """Return the failed tests' ids by each name that a failure may use: some runners omit the file."""
    failed = [identity for identity, status in check.outcomes.items() if status == "failed"]
    by_bare_name = {unnumbered(identity): identity for identity in failed}
    return {name.partition("::")[2]: identity for name, identity in by_bare_name.items()} | by_bare_name


@contextmanager
def editing_open_failures(context: Context, project: Project) -> Iterator[OpenProject]:
    """Load a project's open failures and save them after the block, pinning the snapshots they need."""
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
        offered = {lesson_id for check in state.checks.values() for lesson_id in check.offers}
        state.debited = list(filter(offered.__contains__, state.debited))
        for tree in state.trees - before:
            pin(workspace, f"learning-{path.stem}-{tree}", tree)
        if state.checks:
            write_atomically(path, state.to_bytes())
        else:
            path.unlink(missing_ok=True)
        for tree in before - state.trees:
            unpin(workspace, f"learning-{path.stem}-{tree}")
