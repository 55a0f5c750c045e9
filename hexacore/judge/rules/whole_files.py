"""Rules that judge a file as a whole: it is unreadable, it is guarded, or it makes its folder a project."""

import fnmatch
import posixpath

from hexacore.judge.collector import FindingCollector
from hexacore.judge.file_kind import is_sample, kind_of, language_of
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.project_view import ProjectView
from hexacore.languages import all_conventions
from hexacore.languages.base.codebase import ancestors


def judge_unreadable_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report each file that is too large, binary or invalid, unless it was only moved."""
    deleted = {file.before.content for file in change.files if not file.after.exists}
    for file, problem in change.unreadable.items():
        if file.after.content not in deleted:
            findings.add_unreadable(file, problem)


def judge_guarded_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report changes, other than in white space, to files that are known only to affect the checks."""
    for file in change.files:
        if file.kind == "guarded":
            role = "steers the checks"
        elif file.kind == "startup" and file.after.exists:
            role = "is loaded before a checking tool, or in its place"
        else:
            continue
        words = file.after.text.split()
        if words != file.before.text.split() or not file.before.exists:
            message = f"{file.path} {role}, and it changed; undo that, or tell the user why it is needed."
            findings.add("check_config_changed", file.path, file.first_difference, message, words)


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
        if has_older_code(project, folder, deleted | created) and not _holds_only_samples(project, file.path):
            message = f"{effect}; undo that, or tell the user why it is needed."
            findings.add("check_config_changed", file.path, 1, message, (file.after.text,))


def has_older_code(project: ProjectView, folder: str, changed: set[str]) -> bool:
    """Return whether there is code below a folder, other than the files in `changed`."""
    prefix = f"{folder}/" if folder else ""
    return any(language_of(path) for path in project.files if path.startswith(prefix) and path not in changed)


def _holds_only_samples(project: ProjectView, manifest: str) -> bool:
    """Return whether a manifest is that of an example without tests."""
    prefix = f"{posixpath.dirname(manifest)}/"
    paths = (path for path in project.files if path.startswith(prefix))
    return is_sample(manifest) and all(kind_of(project, path) != "test" for path in paths)


def _was_last_manifest(project: ProjectView, path: str, deleted: set[str], created: set[str]) -> bool:
    """Return whether a path marked a stack's project, and no file beside or above it does so now."""
    folder, name = posixpath.split(path)
    for stack in project.stacks(folder):
        if any(fnmatch.fnmatch(name, marker) for marker in stack.detect.files if marker != "*"):
            names = {posixpath.basename(new) for new in created if posixpath.dirname(new) in ancestors(path)}
            for outer in ancestors(path):
                names |= {old for old in project.names(outer) if posixpath.join(outer, old) not in deleted}
            return not any(fnmatch.filter(names, marker) for marker in stack.detect.files)
    return False
