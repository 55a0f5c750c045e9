"""Telling a fix of the code from a change that bent the tests or checks until they passed.

Nothing is run here, so a doubt counts as bending: a lost lesson costs less than one that teaches a shortcut.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.baseline_approval import entries_of
from hexacore.judge import findings_in, read_work
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.file_kind import ROLE_OF_KIND
from hexacore.judge.judged_change import JudgedChange
from hexacore.models.findings import FileChange
from hexacore.workspace.context import Context


def bends_checks(context: Context, changes: Sequence[FileChange], *, has_mended_tests: bool) -> bool:
    """Return whether a green may be due to what `changes` did to the checks, accepted or not.

    `has_mended_tests`: tests that ran and failed pass now, as opposed to a linter or a build.
    """
    work = read_work(context, changes)
    # A file that did not load may have held no test that the judge can read.
    has_lost_tests = any(file.kind == "test" and file.is_deleted for file in work.files)
    if has_lost_tests or any(map(_grows_the_baseline, work.files)) or findings_in(work):
        return True
    return has_mended_tests and _may_hide_a_failure(work)


def _grows_the_baseline(file: ChangedFile) -> bool:
    """Return whether the baseline has new entries. The judge has no finding for those that are approved."""
    if file.path == BASELINE_FILE:
        with suppress(ValueError, AttributeError, RecursionError):  # A damaged one is a finding.
            old, new = (entries_of(json.loads(side.text or "{}")) for side in (file.before, file.after))
            return not new.keys() <= old.keys()
    return False


def _may_hide_a_failure(work: JudgedChange) -> bool:
    """Return whether the tests' side got anything but new tests, or is all that has changed."""
    roles = {ROLE_OF_KIND[file.kind] for file in work.files} - {"docs"}
    if "fixture" in roles or roles == {"test"}:
        return True
    has_edited_case = any(old.case.digest != new.case.digest for old, new in work.pairs.items())
    has_new_set_up = any(not (new.case.is_test or new.file.is_new) for new in work.added_cases)
    return has_edited_case or has_new_set_up or any(map(_changes_a_constant, work.files))


def _changes_a_constant(file: ChangedFile) -> bool:
    old, new = (
        {(value.name, value.words) for value in side.outline.constants} for side in (file.before, file.after)
    )
    return file.is_test_code and not old <= new
