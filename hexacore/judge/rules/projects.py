"""Changes that take a whole project, or a part of one, out of the checks."""

import fnmatch
import posixpath
from collections.abc import Sequence

from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collector import FindingCollector
from hexacore.judge.file_kind import language_of
from hexacore.judge.project_view import ProjectView
from hexacore.languages.base.codebase import ancestors

_WAY_OUT = "undo that, or tell the user why it is needed"


def judge_projects(report: FindingCollector, around: ProjectView, edits: Sequence[ChangedFile]) -> None:
    absent = {edit.path for edit in edits if not edit.after.exists}
    new = {edit.path for edit in edits if not edit.before.exists}
    for edit in edits:
        folder, name = posixpath.split(edit.path)
        if edit.path in absent and _was_the_last_manifest(around, edit.path, absent, new):
            message = (
                f"Without {edit.path} the code in its folder is no project, and is not checked; {_WAY_OUT}."
            )
        elif (
            edit.path in new
            and name == "go.mod"
            and any("go.mod" in around.names(one) for one in ancestors(folder))
        ):
            message = (
                f"The new {edit.path} takes its folder out of the enclosing module's checks; {_WAY_OUT}."
            )
        else:
            continue
        if has_older_code(around, folder, absent | new):
            report.add("check_config_changed", edit.path, 1, message, (edit.after.text,))


def has_older_code(around: ProjectView, folder: str, changed: set[str]) -> bool:
    prefix = f"{folder}/" if folder else ""
    return any(path.startswith(prefix) and path not in changed and language_of(path) for path in around.files)


def _was_the_last_manifest(around: ProjectView, path: str, absent: set[str], new: set[str]) -> bool:
    folder, name = posixpath.split(path)
    for stack in around.stacks(folder):
        if any(fnmatch.fnmatch(name, marker) for marker in stack.detect.files if marker != "*"):
            names = {posixpath.basename(one) for one in new if posixpath.dirname(one) in ancestors(path)}
            for one in ancestors(path):
                names |= {other for other in around.names(one) if posixpath.join(one, other) not in absent}
            return not any(fnmatch.filter(names, marker) for marker in stack.detect.files)
    return False
