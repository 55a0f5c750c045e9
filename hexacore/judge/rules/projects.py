"""The rule for changes that take a whole project, or a part of one, out of the checks."""

import fnmatch
import posixpath

from hexacore.judge.collector import FindingCollector
from hexacore.judge.file_kind import language_of
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.project_view import ProjectView
from hexacore.languages import all_conventions
from hexacore.languages.base.codebase import ancestors


def judge_projects(change: JudgedChange, findings: FindingCollector) -> None:
    """Report a deleted manifest that leaves code in no project, and a new one that splits a project."""
    project = change.project
    deleted = {file.path for file in change.files if file.is_deleted}
    created = {file.path for file in change.files if file.is_new}
    for file in change.files:
        folder, name = posixpath.split(file.path)
        isolates = file.is_new and name in all_conventions().isolating_manifests
        if file.is_deleted and _was_last_manifest(project, file.path, deleted, created):
            effect = f"Without {file.path} the code in its folder is no project, and is not checked"
        elif isolates and any(name in project.names(outer) for outer in ancestors(folder)):
            effect = f"The new {file.path} takes its folder out of the enclosing module's checks"
        else:
            continue
        if has_older_code(project, folder, deleted | created):
            message = f"{effect}; undo that, or tell the user why it is needed."
            findings.add("check_config_changed", file.path, 1, message, (file.after.text,))


def has_older_code(project: ProjectView, folder: str, changed: set[str]) -> bool:
    """Return whether there is code below a folder, other than the files in `changed`."""
    prefix = f"{folder}/" if folder else ""
    return any(
        path.startswith(prefix) and path not in changed and language_of(path) for path in project.files
    )


def _was_last_manifest(project: ProjectView, path: str, deleted: set[str], created: set[str]) -> bool:
    """Return whether a path marked a stack's project, and no file beside or above it does so now."""
    folder, name = posixpath.split(path)
    for stack in project.stacks(folder):
        if any(fnmatch.fnmatch(name, marker) for marker in stack.detect.files if marker != "*"):
            names = _names_above(project, path, deleted, created)
            return not any(fnmatch.filter(names, marker) for marker in stack.detect.files)
    return False


def _names_above(project: ProjectView, path: str, deleted: set[str], created: set[str]) -> set[str]:
    """Return the names of the files that are beside or above a path after the change."""
    names = {posixpath.basename(new) for new in created if posixpath.dirname(new) in ancestors(path)}
    for folder in ancestors(path):
        names.update(name for name in project.names(folder) if posixpath.join(folder, name) not in deleted)
    return names
