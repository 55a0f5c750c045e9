"""An agent's own work may change anything, but what weakens the checks is shown to the user."""

from collections.abc import Sequence

from hexacore.judge.changed_file import ChangedFile, edits_of, read_outlines, reader_of
from hexacore.judge.collection import Collection
from hexacore.judge.collector import FindingCollector
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.golden_files import judge_recordings
from hexacore.judge.rules.markers import judge_code
from hexacore.judge.rules.own_settings import judge_own_settings, own_reader
from hexacore.judge.rules.projects import judge_projects
from hexacore.judge.rules.tests import judge_tests
from hexacore.judge.rules.tool_settings import judge_settings
from hexacore.models.findings import FileChange, Finding
from hexacore.parsers.outlines.outline import RIGGED, SUPPRESSION, TEST_AWARE, Mark
from hexacore.workspace.context import Context


def judge_work(context: Context, changes: Sequence[FileChange]) -> list[Finding]:
    """The disk holds the later side."""
    around, report = ProjectView(context, changes), FindingCollector()
    edits = [edit for edit in edits_of(around, changes) if not _is_regenerated(edit)]
    read_outlines(context, edits, lambda edit: own_reader(edit) or reader_of(edit))
    moved = {edit.before.content for edit in edits if not edit.after.exists}
    kept = {edit.after.content for edit in edits}
    readable = []
    for edit in edits:
        lost = edit.before.outline.problem if edit.place == "test" and edit.before.content not in kept else ""
        if problem := edit.problem or lost:
            if edit.after.content not in moved:
                report.add_unread(edit, problem)
        else:
            readable.append(edit)
        if edit.place in ("startup", "guarded") and (edit.after.exists or edit.place == "guarded"):
            _judge_whole(report, edit)
    code = [edit for edit in readable if edit.place == "source" or edit.is_test_code]
    added = judge_tests(report, around, Collection(context, around), code)

    def is_excused(edit: ChangedFile, mark: Mark) -> bool:
        # An exit that reports failure fakes nothing, and adding a test is never a finding.
        if mark.failing or (
            mark.kind == SUPPRESSION and edit.is_generated(edit.after) and not edit.before.exists
        ):
            return True
        in_new_code = any(case.line <= mark.line <= case.end for case in added.get(edit, ()))
        is_new_test = edit.place == "test" and not edit.before.exists
        if mark.kind == SUPPRESSION:
            return in_new_code or is_new_test
        return mark.kind in (RIGGED, TEST_AWARE) and in_new_code

    judge_code(report, code, is_excused)
    judge_recordings(report, readable)
    judge_settings(report, around, readable)
    judge_own_settings(report, around, readable)
    judge_projects(report, around, edits)
    return report.findings


def _is_regenerated(edit: ChangedFile) -> bool:
    return edit.place == "source" and edit.is_generated(edit.before) and edit.is_generated(edit.after)


def _judge_whole(report: FindingCollector, edit: ChangedFile) -> None:
    """Nothing is known of such a file but that it steers the checks."""
    if edit.before.text.split() != edit.after.text.split() or not edit.before.exists:
        role = (
            "steers the checks"
            if edit.place == "guarded"
            else "is loaded before a checking tool, or in its place"
        )
        message = f"{edit.path} {role}, and it changed; undo that, or tell the user why it is needed."
        report.add("check_config_changed", edit.path, edit.first_difference, message, edit.after.text.split())
