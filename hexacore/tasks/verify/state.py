"""What a verification is asked, and what its steps share."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property, partial

from hexacore.judge import read_work
from hexacore.judge.judged_change import JudgedChange
from hexacore.models.checks import Check, CheckName
from hexacore.models.findings import FileChange
from hexacore.models.lessons import Learning
from hexacore.models.proof import RequiredLevel
from hexacore.models.verification import Evidence
from hexacore.tasks.checks.affected import package_name
from hexacore.tasks.checks.check_steps import ProjectCheck
from hexacore.tasks.context import PipelineState
from hexacore.tasks.proof.experiments import Experiments, Suite
from hexacore.tasks.proof.sides import Sides
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.verify.tree_diff import Base, TreeDiff, earlier_contents
from hexacore.workspace.checkpoints.scanning import TreeScan
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project, detect_projects


@dataclass(frozen=True)
class VerifyRequest:
    scan: TreeScan
    """The tree that is judged."""
    base: Base
    checks: tuple[CheckName, ...]
    cwd: str | None
    affected: bool
    require: RequiredLevel | None
    wants_proof: bool

    def projects(self, workspace: Workspace) -> list[Project]:
        """Return every project. `cwd` may name one that is not detected, such as an example."""
        detected = detect_projects(workspace, list(self.scan.tree.files))
        if self.cwd is None or any(project.dir == self.cwd for project in detected):
            return detected
        return [*detected, choose_project(workspace, None, self.cwd, "cwd")]


@dataclass(kw_only=True)
class Verification(PipelineState):
    """One run of the `verify` pipeline."""

    request: VerifyRequest
    diff: TreeDiff
    evidence: Evidence
    learning: Learning = field(default_factory=Learning)
    checks_run: list[ProjectCheck] = field(default_factory=list)
    green_checks: list[tuple[Project, Check]] = field(default_factory=list)
    """Those with no new failure. What they teach depends on the findings."""
    work: JudgedChange | None = None
    """The change as the judge has read it."""
    suites: list[Suite] = field(default_factory=list)
    """The checks that ran tests, and were green."""
    has_red_tests: bool = False
    cleanup: ExitStack = field(default_factory=ExitStack)
    """What is held until the pipeline ends."""
    has_spared_tests: bool = False
    """A project's tests were left out because none of its code has changed."""
    has_run_external: bool = False
    """A step has run the user's own code, which may have read or written anything."""
    is_about_the_tree: bool = True
    """False if the evidence rests on more than the tree's hash stands for."""

    @property
    def changed_files(self) -> list[str]:
        return self.diff.paths

    @cached_property
    def proof(self) -> ProofState:
        """What the steps of the proof share. It is first asked for once the judge and the checks have run."""
        work = self.work or read_work(Context(self.workspace), self.diff.changes)
        read_earlier = partial(
            earlier_contents, self.workspace, self.request.scan, self.request.base, self.diff
        )
        commands = " ".join(suite.check.command for suite in self.suites)
        experiments = self.cleanup.enter_context(closing(Experiments(self.suites)))
        return ProofState(Sides(work, self.diff.earlier, read_earlier, commands), experiments)

    @cached_property
    def selecting_paths(self) -> list[str]:
        """The changed paths that choose the projects and the tests. With none, all run."""
        return [] if _has_lost_a_package(self.diff.changes) else self.diff.paths


def _has_lost_a_package(changes: Sequence[FileChange]) -> bool:
    """Return whether a package was deleted, moved or renamed. No manifest then tells who used it."""
    return any(
        package_name(change.path, change.before) not in (None, package_name(change.path, change.after))
        for change in changes
    )
