"""What a run of checks teaches. A green run with nothing open ends here, having looked for one file."""

import hashlib
import os
from collections.abc import Sequence

from hexacore.models.checks import Check, Failure
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError, explain
from hexacore.models.lessons import Episode, Learning
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project


def learn_from(context: Context, project: Project, checks: Sequence[Check]) -> Learning:
    """Call it while the tree is as it was checked. Trouble with learning never fails the checks."""
    judged = [
        check
        for check in checks
        if check.status in ("passed", "failed") and not check.timed_out and not check.interrupted
    ]
    try:
        is_open = context.workspace.private(*open_file(project)).exists()
        if context.workspace.read_only or not judged or not (is_open or any(map(new_failures, judged))):
            return Learning()
        from hexacore.memory.learning.tracking import track

        return track(context, project, judged)
    except (CancelledError, DeadlineError):
        raise
    except (HexaCoreError, OSError) as error:
        return Learning(notice=f"Nothing was learned from this run: {explain(error)}")


def advice(learning: Learning) -> list[str]:
    actions = [_about(episode) for episode in learning.resolved]
    if learning.suggestions:
        titles = "; ".join(f"{one.title!r} ({one.id})" for one in learning.suggestions)
        actions.append(f"Read learning.suggestions before you fix this, as they fit the failure: {titles}.")
    return [*actions, *filter(None, [learning.notice])]


def new_failures(check: Check) -> list[Failure]:
    return [failure for failure in check.failures if failure.origin != "preexisting"]


def open_file(project: Project) -> tuple[str, ...]:
    name = hashlib.sha256(os.fsencode(f"{project.stack} {project.dir}")).hexdigest()[:16]
    return "local", "learning", f"{name}.json"


def _about(episode: Episode) -> str:
    went, call = (
        f"The {episode.check} check went from red to green",
        f"record_lesson with episodeId {episode.id}",
    )
    if episode.credited_lesson_ids:
        return (
            f"{went}, which credits {', '.join(episode.credited_lesson_ids)}. If it taught more, call {call}."
        )
    if not episode.changed_files:
        return f"{went} with no file changed, so it may be flaky. If you know the cause, call {call}."
    return f"{went}. Call {call}: say when the failure shows and what fixes it."
