"""The static judge: what a change does to the tests and checks, told without running anything."""

from collections.abc import Iterable

from hexacore.judge.file_kind import ROLE_OF_KIND, Role, kind_of
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.patches import judge_patch
from hexacore.judge.work import judge_work
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

__all__ = ["Role", "judge_patch", "judge_work", "roles"]


def roles(workspace: Workspace, paths: Iterable[str]) -> dict[str, Role]:
    around = ProjectView(Context(workspace))
    return {path: ROLE_OF_KIND[kind_of(around, path)] for path in paths}
