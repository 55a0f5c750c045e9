"""The judge: finds what a change does to weaken the tests and checks, without running anything.

An entry point reads the changed files into a `JudgedChange`, and hands that to each rule in `rules`.
"""

from collections.abc import Iterable, Sequence

from hexacore.judge.changed_file import changed_files, read_outlines
from hexacore.judge.collector import FindingCollector
from hexacore.judge.file_kind import ROLE_OF_KIND, Role, kind_of
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules import PATCH_RULES, WORK_RULES
from hexacore.judge.rules.patches import refuse_protected_files, rejection_reason
from hexacore.models.findings import FileChange, Finding
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

__all__ = ["Role", "findings_in", "judge_patch", "judge_work", "read_work", "rejection_reason", "roles"]


def read_work(context: Context, changes: Sequence[FileChange]) -> JudgedChange:
    """Read both sides of an agent's own changes. The disk must hold their new side."""
    project = ProjectView(context, changes)
    files = [file for file in changed_files(project, changes) if not file.is_regenerated]
    read_outlines(context, files)
    return JudgedChange(context, project, files)


def judge_work(context: Context, changes: Sequence[FileChange]) -> list[Finding]:
    """Return what an agent's own changes weaken.

    Such work may change anything. Its findings are shown to the user, and can be acknowledged.
    """
    return findings_in(read_work(context, changes))


def findings_in(change: JudgedChange) -> list[Finding]:
    """Return what `judge_work` does, for work that has been read already."""
    findings = FindingCollector()
    for rule in WORK_RULES:
        rule(change, findings)
    return findings.sorted()


def judge_patch(context: Context, changes: Sequence[FileChange]) -> list[Finding]:
    """Return the reasons to reject a fixer's patch. The disk may hold either side of it.

    A patch may change the code under test, and nothing that decides what the checks say.
    """
    project, findings = ProjectView(context, changes), FindingCollector()
    files = refuse_protected_files(changed_files(project, changes), findings)
    read_outlines(context, files)
    change = JudgedChange(context, project, files)
    for rule in PATCH_RULES:
        rule(change, findings)
    return findings.sorted()


def roles(workspace: Workspace, paths: Iterable[str]) -> dict[str, Role]:
    """Return what each path is to the checks, such as a source file, a test or settings."""
    project = ProjectView(Context(workspace))
    return {path: ROLE_OF_KIND[kind_of(project, path)] for path in paths}
