"""What the checks say of the tree as it is. A run is used again only while the tree is unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hexacore.models.checks import Check, CheckName, Failure
from hexacore.models.lessons import Learning
from hexacore.tasks.checks.affected import touched_projects
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.tasks.checks.check_steps import joined, tell
from hexacore.tasks.checks.result_cache import recall, remember
from hexacore.tasks.checks.run import applicable_commands, run_check
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project


@dataclass(frozen=True)
class ProjectCheck:
    """One check of one project."""

    dir: str
    stack: str
    name: CheckName
    project: Project = field(compare=False)

    @classmethod
    def of(cls, project: Project, name: CheckName) -> "ProjectCheck":
        return cls(project.dir, project.stack, name, project)


class CheckRunner:
    def __init__(
        self, project: Project, names: Sequence[CheckName], learning: Learning | None = None
    ) -> None:
        self.project = project
        self.asked = [ProjectCheck.of(project, name) for name in dict.fromkeys(names)]
        self.learning = learning or Learning()
        self._runs: dict[ProjectCheck, tuple[str, Check]] = {}

    @property
    def checks(self) -> list[Check]:
        """Those that were asked for, as they last stood."""
        return [self._runs[target][1] for target in self.asked if target in self._runs]

    @property
    def is_green(self) -> bool:
        return is_accepted(self.checks)

    @property
    def failures(self) -> list[tuple[Check, Failure]]:
        """What there is to fix, which the baseline's failures are not."""
        return [
            (check, failure)
            for check in self.checks
            if check.status == "failed" and not only_preexisting(check)
            for failure in check.failures
            if failure.origin != "preexisting"
        ]

    def guarding(self, context: Context, paths: Sequence[str]) -> list[ProjectCheck]:
        """Every check that a patch to these files must not break."""
        guards = [
            ProjectCheck.of(project, name)
            for project in (self.project, *touched_projects(context, paths))
            for name in project.settings.pipelines.auto_fix.guards
            if applicable_commands(project, name)
        ]
        return list(dict.fromkeys([*self.asked, *guards]))

    def standing(
        self, context: Context, targets: Sequence[ProjectCheck], *, fresh: bool = False
    ) -> dict[ProjectCheck, Check]:
        """The checks of a tree that holds no unjudged patch."""
        workspace, tree = context.workspace, current_tree(context.workspace)
        news = {}
        for target in targets:
            if fresh or self._runs.get(target, ("",))[0] != tree:
                if not fresh and (recalled := recall(workspace, target.project, target.name, tree)):
                    self._runs[target] = tree, recalled
                else:
                    news[target] = self.run(context, target, tree)
        self.adopt(context, news, tree)
        return {target: self._runs[target][1] for target in targets}

    def run(self, context: Context, target: ProjectCheck, tree: str, scope: Sequence[str] = ()) -> Check:
        check = run_check(context, target.project, target.name, scope)
        remember(context.workspace, target.project, check, tree)
        return check

    def adopt(self, context: Context, checks: dict[ProjectCheck, Check], tree: str) -> None:
        """These runs count: they are not of a patch that may still be undone."""
        self._runs |= {target: (tree, check) for target, check in checks.items()}
        if asked := [check for target, check in checks.items() if target in self.asked]:
            earlier = Learning(resolved=self.learning.resolved)
            self.learning = joined(earlier, tell(context, self.project, asked, tree))
