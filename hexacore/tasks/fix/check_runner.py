"""The results of the checks before, during and after the patches of one repair."""

from collections.abc import Sequence

from hexacore.models.checks import Check, CheckName, Failure
from hexacore.models.lessons import Learning
from hexacore.tasks.checks.advice import next_actions
from hexacore.tasks.checks.affected import touched_projects
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.tasks.checks.check_steps import ProjectCheck, merge_learning, record_and_learn
from hexacore.tasks.checks.result_cache import recall, remember
from hexacore.tasks.checks.run import applicable_commands, run_check
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project


class CheckRunner:
    """Runs a project's checks for auto-fix. A result is used again while the tree is unchanged."""

    def __init__(
        self, project: Project, names: Sequence[CheckName], learning: Learning | None = None
    ) -> None:
        self.project = project
        self.asked = [ProjectCheck.of(project, name) for name in dict.fromkeys(names)]
        self.learning = learning or Learning()
        self._runs: dict[ProjectCheck, tuple[str, Check]] = {}

    @property
    def latest(self) -> list[Check]:
        """The latest results of the checks that were asked for."""
        return [self._runs[target][1] for target in self.asked if target in self._runs]

    @property
    def is_green(self) -> bool:
        return is_accepted(self.latest)

    @property
    def failures(self) -> list[tuple[Check, Failure]]:
        """The failures to fix, which leaves out those in the baseline."""
        return [
            (check, failure)
            for check in self.latest
            if check.status == "failed" and not only_preexisting(check)
            for failure in check.failures
            if failure.origin != "preexisting"
        ]

    def advice(self, workspace: Workspace) -> list[str]:
        return next_actions(workspace, self.latest, self.learning) if self.latest else []

    def guards_for(self, context: Context, paths: Sequence[str]) -> list[ProjectCheck]:
        """Return every check that a patch to these files must not break."""
        guards = [
            ProjectCheck.of(project, name)
            for project in (self.project, *touched_projects(context, paths))
            for name in project.settings.pipelines.auto_fix.guards
            if applicable_commands(project, name)
        ]
        return list(dict.fromkeys([*self.asked, *guards]))

    def results(
        self, context: Context, targets: Sequence[ProjectCheck], *, fresh: bool = False
    ) -> dict[ProjectCheck, Check]:
        """Return these checks' results for today's tree, which must hold no unjudged patch."""
        workspace, tree = context.workspace, current_tree(context.workspace)
        new_results = {}
        for target in targets:
            if fresh or self._runs.get(target, ("",))[0] != tree:
                if not fresh and (recalled := recall(workspace, target.project, target.name, tree)):
                    self._runs[target] = tree, recalled
                else:
                    new_results[target] = self.run(context, target, tree)
        self.adopt(context, new_results, tree)
        return {target: self._runs[target][1] for target in targets}

    def run(self, context: Context, target: ProjectCheck, tree: str, scope: Sequence[str] = ()) -> Check:
        check = run_check(context, target.project, target.name, scope)
        remember(context.workspace, target.project, check, tree)
        return check

    def adopt(self, context: Context, checks: dict[ProjectCheck, Check], tree: str) -> None:
        """Take these results as today's, and learn from them. They must not be of a patch on trial."""
        self._runs |= {target: (tree, check) for target, check in checks.items()}
        if asked := [check for target, check in checks.items() if target in self.asked]:
            earlier = Learning(resolved=self.learning.resolved)
            self.learning = merge_learning(earlier, record_and_learn(context, self.project, asked, tree))
