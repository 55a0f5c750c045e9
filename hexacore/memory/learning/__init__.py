"""The learning loop, which checks call through `learn_from`, and the work of the learning tools.

A failure is opened (`open_failures`) and offered lessons (`tracking`). When it goes green it becomes an
episode, and the lessons that the fix followed are credited (`credit`). A green that came from bending the
tests (`bending`) does neither.
"""

from collections.abc import Sequence

from hexacore.memory.learning.open_failures import new_failures, open_file
from hexacore.models.checks import Check
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError, explain
from hexacore.models.lessons import Episode, Learning
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project


def learn_from(
    context: Context, project: Project, checks: Sequence[Check], *, has_findings: bool = False
) -> Learning:
    """Record what a run of checks broke or fixed, and return the episodes and the lessons to offer.

    Call it while the tree is as it was checked. Trouble with learning never fails the checks.
    `has_findings`: a verification has findings on this tree, so that a green teaches nothing.
    """
    finished = list(filter(_has_a_verdict, checks))
    try:
        is_open = context.workspace.private(*open_file(project)).exists()
        if context.workspace.read_only or not finished or not (is_open or any(map(new_failures, finished))):
            return Learning()
        # Imported here, so that a green run with nothing open loads no lessons.
        from hexacore.memory.learning.tracking import track

        return track(context, project, finished, has_findings=has_findings)
    except (CancelledError, DeadlineError):
        raise
    except (HexaCoreError, OSError) as error:
        return Learning(notice=f"Nothing was learned from this run: {explain(error)}")


def _has_a_verdict(check: Check) -> bool:
    return check.status in ("passed", "failed") and not check.timed_out and not check.interrupted


def advice(learning: Learning) -> list[str]:
    """Return the next actions that a run's episodes and suggestions call for."""
    actions = [_episode_advice(episode) for episode in learning.resolved]
    if learning.suggestions:
        titles = "; ".join(f"{lesson.title!r} ({lesson.id})" for lesson in learning.suggestions)
        actions.append(f"Read learning.suggestions before you fix this, as they fit the failure: {titles}.")
    return [*actions, *filter(None, [learning.notice])]


def _episode_advice(episode: Episode) -> str:
    went = f"The {episode.check} check went from red to green"
    call = f"record_lesson with episodeId {episode.id}"
    if episode.credited_lesson_ids:
        credited = ", ".join(episode.credited_lesson_ids)
        return f"{went}, which credits {credited}. If it taught more, call {call}."
    if not episode.changed_files:
        return f"{went} with no file changed, so it may be flaky. If you know the cause, call {call}."
    return f"{went}. Call {call}: say when the failure shows and what fixes it."
