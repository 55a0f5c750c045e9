"""Following failures from red to green, and offering lessons while they are red."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from hexacore.memory.learning.open_failures import (
    Offer,
    OpenCheck,
    OpenFailure,
    OpenProject,
    editing_open_failures,
    failed_tests,
    failure_key,
    new_failures,
)
from hexacore.memory.lessons.matching import LessonMatch, best_matches
from hexacore.memory.lessons.relevance import failure_features
from hexacore.models.checks import Check, Failure
from hexacore.models.lessons import Learning
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.projects import Project

MAX_SUGGESTIONS = 3
RUNS_BEFORE_DEBIT = 5
_FOLLOWED_PER_RUN, _MAX_OPEN, _MAX_TREES = 100, 300, 10
_STORED_CHARS = 600


class _RedFailure(NamedTuple):
    check: str
    key: str
    failure: Failure


def track(context: Context, project: Project, checks: Sequence[Check], *, has_findings: bool) -> Learning:
    """Close the failures that have gone green, open the new ones, and offer lessons for those still red."""
    learning, red = Learning(), list[_RedFailure]()
    with editing_open_failures(context, project) as state:
        for check in checks:
            if not new_failures(check) and check.check in state.checks:
                # Imported here, so that a red run does not load the judge.
                from hexacore.memory.learning.credit import close_failures

                if episode := close_failures(context, project, state, check, has_findings=has_findings):
                    learning.resolved.append(episode)
        snapshot: list[str] = []
        for check in filter(new_failures, checks):
            red += _open_failures(context, state.checks.setdefault(check.check, OpenCheck()), check, snapshot)
        if red:
            queries = [failure_features(failure) for _, _, failure in red]
            matches = best_matches(context.workspace, project.stack, queries, MAX_SUGGESTIONS)
            for match in matches:
                _record_offer(project, state, [red[number] for number in match.queries], match)
            _count_offers(matches)
            learning.suggestions = [match.lesson for match in matches]
    return learning


def _open_failures(
    context: Context, state: OpenCheck, check: Check, snapshot: list[str]
) -> list[_RedFailure]:
    """Add a check's failures to `state`. `snapshot` gets this run's once a new failure has needed it."""
    state.runs += 1
    tests, red = failed_tests(check), []
    failures = new_failures(check)[:_FOLLOWED_PER_RUN]
    for failure, masked_failure in zip(failures, masked(context.workspace, failures), strict=True):
        test = tests.get(failure.test_name)
        stored = _storable(context, masked_failure)
        key = failure_key(stored, test)
        red.append(_RedFailure(check.check, key, failure))
        if key not in state.failures and len(state.failures) < _MAX_OPEN:
            trees = list(dict.fromkeys(earlier.tree for earlier in state.failures.values()))
            if len(trees) < _MAX_TREES and not snapshot:
                snapshot.append(take_snapshot(context))
            tree = (snapshot or trees)[-1]
            state.failures[key] = OpenFailure(failure=stored, test=test, tree=tree, first_run=state.runs)
    return red


def _storable(context: Context, failure: Failure) -> Failure:
    """Return a short copy of a failure without this machine's folders, since episodes are committed."""
    message = failure.error_message.replace(f"{context.workspace.root}{os.sep}", "")
    return Failure(
        file=failure.file,
        line=failure.line,
        test_name=failure.test_name,
        error_message=message[:_STORED_CHARS],
    )


def _record_offer(
    project: Project, state: OpenProject, failures: list[_RedFailure], match: LessonMatch
) -> None:
    """Note that a lesson is offered for these failures, and debit it if they have stayed red too long."""
    lesson, runs = match.lesson, 0
    for name in {failure.check for failure in failures}:
        offer = state.checks[name].offers.setdefault(lesson.id, Offer())
        keys = {failure.key for failure in failures if failure.check == name}
        offer.failures = sorted({*offer.failures, *keys} & state.checks[name].failures.keys())
        offer.runs += 1
        runs = max(runs, offer.runs)
    lesson.stats.retrieved += 1
    if runs >= RUNS_BEFORE_DEBIT and lesson.id not in state.debited:
        state.debited.append(lesson.id)
        match.store.add_evidence(match.stored, "debit", project.stack)


def _count_offers(matches: list[LessonMatch]) -> None:
    for store in {match.store for match in matches}:
        store.count_offers(match.stored.id for match in matches if match.store == store)
