"""A fixer's patch may change the code under test, and nothing that decides what the checks say."""

import re
from collections import Counter
from collections.abc import Sequence

from hexacore.judge.changed_file import ChangedFile, edits_of, read_outlines
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.config_files import check_settings, config_file_of
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.markers import judge_code
from hexacore.judge.rules.projects import judge_projects
from hexacore.models.findings import FileChange, Finding, FindingKind
from hexacore.parsers.outlines.doctests import session
from hexacore.workspace.context import Context

_FOR_TESTS = (
    "Fix the code under test instead. A test that really must change is edited openly, outside a fix, "
    "and reported to the user."
)
_FOR_SETTINGS = (
    "Fix the code instead. A setting or a test that really must change is edited openly, outside a fix, "
    "and reported to the user."
)
_REFUSALS: dict[str, tuple[FindingKind, str, str]] = {
    "test": ("test_changed", "is a test", _FOR_TESTS),
    "helper": ("test_changed", "sets up or supports tests", _FOR_TESTS),
    "data": ("test_changed", "is data for tests", _FOR_TESTS),
    "snapshot": ("test_changed", "is a snapshot of what a test expects", _FOR_TESTS),
    "own": ("check_config_changed", "belongs to HexaCore or to git", _FOR_SETTINGS),
    "startup": (
        "check_config_changed",
        "would be loaded before a checking tool, or in its place",
        _FOR_SETTINGS,
    ),
    "guarded": ("check_config_changed", "steers the checks, by .hexagen/stacks.yaml", _FOR_SETTINGS),
    "settings": ("check_config_changed", "holds settings of the checks", _FOR_SETTINGS),
    "installed": (
        "check_config_changed",
        "is installed or built by a tool",
        "Fix the project's own code instead.",
    ),
    "generated": ("check_config_changed", "is generated", "Change what it is generated from instead."),
}


def judge_patch(context: Context, changes: Sequence[FileChange]) -> list[Finding]:
    """Any finding rejects the patch. The disk may hold either side of it."""
    around, report = ProjectView(context, changes), FindingCollector()
    edits, allowed = edits_of(around, changes), []
    for edit in edits:
        if reason := _refusal(edit):
            _refuse(report, edit, *_REFUSALS[reason])
        else:
            allowed.append(edit)
    read_outlines(context, allowed)
    for edit in allowed:
        if edit.problem:
            report.add_unread(edit, edit.problem)
        elif edit.place == "settings":
            _judge_manifest(report, edit)
        elif edit.place == "docs" and _examples(edit.before.text) != _examples(edit.after.text):
            _refuse(report, edit, "test_changed", "has examples that run as doctests", _FOR_TESTS)
    _judge_inline_tests(report, [edit for edit in allowed if not edit.problem])
    judge_code(report, allowed, lambda _edit, _mark: False)
    judge_projects(report, around, allowed)
    return report.findings


def _refusal(edit: ChangedFile) -> str | None:
    if edit.place == "settings":
        steering = config_file_of(edit.path)
        return None if steering and steering.sections else "settings"
    if edit.place in _REFUSALS:
        return edit.place
    return "generated" if edit.is_generated(edit.before if edit.before.exists else edit.after) else None


def _refuse(
    report: FindingCollector, edit: ChangedFile, kind: FindingKind, reason: str, way_out: str
) -> None:
    kind = "test_removed" if edit.place == "test" and not edit.after.exists else kind
    message = f"{edit.path} {reason}, so a patch may not touch it. {way_out}"
    report.add(kind, edit.path, edit.first_difference, message, (edit.before.text, edit.after.text))


def _judge_manifest(report: FindingCollector, edit: ChangedFile) -> None:
    steering = config_file_of(edit.path)
    if steering is None:
        return
    old, new = (Counter(check_settings(steering, side.outline)) for side in (edit.before, edit.after))
    if edit.before.outline.problem:
        # Mending a broken manifest is honest. What it said before can only be looked up as text.
        new = Counter(
            one
            for one in new
            if not all(word in edit.before.text for word in re.findall(r"\w+", f"{one.key[-1]} {one.value}"))
        )
    changed = [*(new - old), *(old - new)]
    if keys := list(dict.fromkeys(".".join(entry.key) for entry in changed)):
        message = (
            f"{quoted(keys[0])}{and_more(len(keys))} steers the checks, so a patch may not touch it. "
            f"{_FOR_SETTINGS}"
        )
        line = edit.changed_line(changed[0].value or changed[0].key[-1], changed[0].key[-1])
        report.add("check_config_changed", edit.path, line, message, map(repr, changed))


def _judge_inline_tests(report: FindingCollector, edits: Sequence[ChangedFile]) -> None:
    """They may move with their code, to another file too."""
    old = Counter(key for edit in edits for _, key in edit.before.outline.inline)
    new = Counter(key for edit in edits for _, key in edit.after.outline.inline)
    for edit in edits:
        own = [Counter(key for _, key in side.outline.inline) for side in (edit.before, edit.after)]
        changed = [
            (line, key)
            for line, key in edit.after.outline.inline
            if new[key] > old[key] and own[1][key] > own[0][key]
        ]
        changed += [
            (line, key)
            for line, key in edit.before.outline.inline
            if old[key] > new[key] and own[0][key] > own[1][key]
        ]
        if changed and not edit.before.outline.problem:
            message = (
                f"The patch touches a test or doctest inside {edit.path}; only the code beside it may "
                f"change. {_FOR_TESTS}"
            )
            line = edit.changed_line(start=changed[0][0])
            report.add("test_changed", edit.path, line, message, (key for _, key in changed))


def _examples(text: str) -> list[str]:
    return [case.digest for case in session(1, text, ">>> ")]
