"""Following failures from red to green, and offering lessons while they are red."""

import os
from collections.abc import Sequence

from hexacore.memory.learning import new_failures
from hexacore.memory.learning.open_failures import (
    Offer,
    OpenCheck,
    OpenFailure,
    OpenProject,
    identities,
    key_of,
    opened,
)
from hexacore.memory.lessons.matching import Match, best_matches
from hexacore.memory.lessons.relevance import failure_features
from hexacore.models.checks import Check, Failure
from hexacore.models.lessons import Learning, Lesson
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.projects import Project

MAX_SUGGESTIONS = 3
RUNS_BEFORE_DEBIT = 5
_FOLLOWED_PER_RUN, _MAX_OPEN, _MAX_TREES = 100, 300, 10
_STORED_CHARS = 600

Red = tuple[str, str, Failure]
"""The check, the failure's key and the failure."""


def track(context: Context, project: Project, checks: Sequence[Check]) -> Learning:
    learning, red = Learning(), list[Red]()
    with opened(context, project) as state:
        for check in checks:
            if not new_failures(check) and check.check in state.checks:
                from hexacore.memory.learning.credit import close

                learning.resolved += filter(None, [close(context, project, state, check)])
        snapshot: list[str] = []
        for check in filter(new_failures, checks):
            red += _open(context, state.checks.setdefault(check.check, OpenCheck()), check, snapshot)
        if red:
            queries = [failure_features(failure) for _, _, failure in red]
            matches = best_matches(context.workspace, project.stack, queries, MAX_SUGGESTIONS)
            learning.suggestions = _offer(project, state, red, matches)
    return learning


def _open(context: Context, state: OpenCheck, check: Check, snapshot: list[str]) -> list[Red]:
    """`snapshot` holds this run's once it is taken, which is only when a failure is new."""
    state.runs += 1
    tests, red = identities(check), list[Red]()
    failures = new_failures(check)[:_FOLLOWED_PER_RUN]
    for failure, masked_failure in zip(failures, masked(context.workspace, failures), strict=True):
        test = tests.get(failure.test_name)
        stored = _storable(context, masked_failure)
        red.append((check.check, key := key_of(stored, test), failure))
        if key not in state.failures and len(state.failures) < _MAX_OPEN:
            trees = list(dict.fromkeys(one.tree for one in state.failures.values()))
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


def _offer(project: Project, state: OpenProject, red: list[Red], matches: list[Match]) -> list[Lesson]:
    for match in matches:
        lesson, runs = match.lesson, 0
        for name in {red[number][0] for number in match.queries}:
            offer = state.checks[name].offers.setdefault(lesson.id, Offer())
            keys = {red[number][1] for number in match.queries if red[number][0] == name}
            offer.failures = sorted({*offer.failures, *keys} & state.checks[name].failures.keys())
            offer.runs += 1
            runs = max(runs, offer.runs)
        lesson.stats.retrieved += 1
        if runs >= RUNS_BEFORE_DEBIT and lesson.id not in state.debited:
            state.debited.append(lesson.id)
            match.store.note(match.card, "debit", project.stack)
    for store in {match.store for match in matches}:
        store.count_offers(match.card.id for match in matches if match.store == store)
    return [match.lesson for match in matches]
