"""From a green run to an episode, and credit for the lessons that the fix followed."""

from contextlib import suppress
from dataclasses import dataclass

from hexacore.judge import roles
from hexacore.memory.learning.open_failures import OpenFailure, OpenProject
from hexacore.memory.lessons.episodes import save_episode
from hexacore.memory.lessons.identity import Card
from hexacore.memory.lessons.index import open_index
from hexacore.memory.lessons.resemblance import Hunk, hunks_of, resembles
from hexacore.memory.lessons.shelf import LIBRARY_PREFIX, Shelf, shelves
from hexacore.memory.lessons.text import parse_lesson
from hexacore.models.base import now
from hexacore.models.checks import Check
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import Episode
from hexacore.workspace.abridging import abridge_if_unreadable
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.snapshots import changes_between, take_snapshot

_KEPT_FAILURES, _KEPT_FILES, _COMPARED_FILES = 20, 100, 300


@dataclass(frozen=True)
class _Fix:
    files: list[str]
    deleted_tests: set[str]
    hunks: list[Hunk]
    """Of everything but tests and documents."""


def close(context: Context, project: Project, state: OpenProject, check: Check) -> Episode | None:
    """Take the failures that this run settled out of `state`."""
    workspace, current = context.workspace, state.checks[check.check]
    fates = {key: one.fate(check, project) for key, one in current.failures.items()}
    fixed = {key: one for key, one in current.failures.items() if fates[key] == "fixed"}
    current.failures = {key: one for key, one in current.failures.items() if fates[key] == "open"}
    tree = take_snapshot(context) if fixed else ""
    fixes = {before: _fix(workspace, before, tree) for before in {one.tree for one in fixed.values()}}
    fixed = {key: one for key, one in fixed.items() if not _was_deleted(one, fixes[one.tree])}
    episode_id, credited = new_id(), []
    for lesson_id, offer in list(current.offers.items()):
        failures = [fixed[key] for key in offer.failures if key in fixed]
        found = _find(workspace, lesson_id) if failures else None
        if found and _was_followed(found[1], failures, fixes):
            shelf, card = found
            credited.append(shelf.prefix + card.id)
            if not offer.credited:
                shelf.note(card, "credit", project.stack, episode_id)
            # One fix is one credit, though it turns the tests, the build and the linter green.
            for other in state.checks.values():
                other.offers.get(lesson_id, offer).credited = True
        if not current.failures.keys() & offer.failures:
            del current.offers[lesson_id]
    if not fixed:
        return None
    episode = Episode(
        id=episode_id,
        stack=project.stack,
        dir=project.dir,
        check=check.check,
        failures=[one.failure for one in fixed.values()][:_KEPT_FAILURES],
        runs_to_resolve=current.runs - min(one.first_run for one in fixed.values()) + 1,
        changed_files=sorted({file for one in fixed.values() for file in fixes[one.tree].files})[
            :_KEPT_FILES
        ],
        credited_lesson_ids=credited,
        resolved_at=now(),
    )
    save_episode(workspace, episode)
    return episode


def _fix(workspace: Workspace, before: str, after: str) -> _Fix:
    changes = []
    # Someone has deleted the snapshots. The failure is over all the same, and nobody is credited.
    with suppress(HexaCoreError):
        changes = changes_between(workspace, before, after, abridge_if_unreadable)
    role = roles(workspace, [change.path for change in changes])
    code = [one for one in changes if role[one.path] not in ("test", "fixture", "docs")]
    return _Fix(
        [one.path for one in changes],
        {one.path for one in changes if one.after is None and role[one.path] == "test"},
        [
            hunk
            for one in code[:_COMPARED_FILES]
            for hunk in hunks_of(one, is_settings=role[one.path] == "settings")
        ],
    )


def _was_deleted(one: OpenFailure, fix: _Fix) -> bool:
    """A test file that did not even load has no outcome to miss."""
    return not one.test and bool({one.failure.file, one.failure.test_name} & fix.deleted_tests)


def _was_followed(card: Card, failures: list[OpenFailure], fixes: dict[str, _Fix]) -> bool:
    text = parse_lesson(card.file, card.body)
    said = "\n".join(f"{one.failure.test_name} {one.failure.error_message}" for one in failures)
    return any(resembles(text, fixes[tree].hunks, said) for tree in {one.tree for one in failures})


def _find(workspace: Workspace, lesson_id: str) -> tuple[Shelf, Card] | None:
    """None if it has been deleted or rolled back since it was offered."""
    for shelf in shelves(workspace):
        if shelf.is_library == lesson_id.startswith(LIBRARY_PREFIX):
            with open_index(shelf) as index:
                card = index.card(lesson_id.removeprefix(shelf.prefix)) if index else None
                return (shelf, card) if card else None
    return None
