"""The commands for what is remembered: the briefing, lessons and their maintenance, and plans."""

import argparse
from contextlib import suppress
from typing import TYPE_CHECKING

from hexacore.cli.command import CliCommand, option, tool_command
from hexacore.cli.session import Session
from hexacore.models.base import Result
from hexacore.models.errors import NotAProjectError
from hexacore.tools import learning, plans
from hexacore.tools.memory import resume_session
from hexacore.workspace.paths import find_workspace

if TYPE_CHECKING:
    from hexacore.models.lessons import Episode, Lesson, ReviewResult


def _state(session: Session, _parsed: argparse.Namespace) -> int:
    result = session.call(resume_session, {})
    return session.show_as(result, lambda: result.to_json()["briefing"])


def _lessons(session: Session, parsed: argparse.Namespace) -> int:
    result = session.call(learning.review_lessons, {"query": " ".join(parsed.query), "stack": parsed.stack})
    return session.show_as(result, lambda: _review_text(result))


def _review_text(review: Result) -> str:
    """Return a review of the lessons for a terminal, where a table of every field would not fit."""
    from hexacore.models.lessons import ReviewResult

    assert isinstance(review, ReviewResult)
    if review.matches is None:
        parts = ["\n  ".join([title, *lines]) for title, lines in _review_sections(review).items() if lines]
    else:
        parts = [f"{_lesson_line(lesson)}\n\n{lesson.content}" for lesson in review.matches]
    return "\n\n".join([*(parts or ["No lesson matches."]), *(review.damaged or [])])


def _review_sections(review: "ReviewResult") -> dict[str, list[str]]:
    return {
        "Lessons": list(map(_lesson_line, review.lessons))
        or ["None yet. Agents add them with record_lesson."],
        "Not helping, so rewrite or retire": _titles(review.needs_review),
        "Stale": [f"{stale.id}  {stale.title} (unused for {stale.idle_days} days)" for stale in review.stale],
        "Near-duplicates": [
            f"{', '.join(group.ids)}  {' = '.join(group.titles)}" for group in review.duplicates
        ],
        "Ready for `hexacore export-skills`": _titles(review.exportable),
        "Ready for `hexacore share-lessons`": _titles(review.shareable),
        "Fixes without a lesson": list(map(_episode_line, review.unlearned_episodes)),
    }


def _lesson_line(lesson: "Lesson") -> str:
    stats = lesson.stats
    status = "proven" if lesson.proven else lesson.status.replace("_", " ")
    facts = f"{lesson.stack}, {status}, helped {stats.helped} of {stats.helped + stats.not_helped}"
    return f"{lesson.id}  {lesson.title} ({facts})"


def _titles(lessons: "list[Lesson]") -> list[str]:
    return [f"{lesson.id}  {lesson.title}" for lesson in lessons]


def _episode_line(episode: "Episode") -> str:
    line = f"{episode.id}  {episode.stack} {episode.check}  "
    for failure in episode.failures[:1]:
        line += f"{failure.test_name}: {' '.join(failure.error_message.split())[:80]}"
    return line


def _maintain(session: Session, _parsed: argparse.Namespace) -> int:
    from hexacore.flows.maintenance import maintain
    from hexacore.memory.maintenance import as_text
    from hexacore.memory.workspaces import remember_workspace

    # A fresh clone has lessons before any tool has run in it. Any other folder is just where the user stands.
    with suppress(NotAProjectError):
        if (workspace := find_workspace(session.workspace_flag)).state().is_dir():
            remember_workspace(workspace)
    report = maintain(session.progress)
    return session.show_as(report, lambda: as_text(report))


_IDS = option("lesson_ids", nargs="*", metavar="id")

COMMANDS = (
    CliCommand("state", "Show where the work stands: the briefing.", _state),
    CliCommand(
        "lessons",
        "List the lessons and what needs attention, or search them.",
        _lessons,
        [option("query", nargs="*"), option("--stack", metavar="S", help="Only those for this stack.")],
    ),
    tool_command(
        "export-skills", "Write proven lessons, or those named, as skills.", learning.export_skills, _IDS
    ),
    tool_command("share-lessons", "Copy proven lessons to your library.", learning.share_lessons, _IDS),
    CliCommand("maintain", "Run the nightly maintenance now, over all your workspaces.", _maintain),
    tool_command(
        "run",
        "Work through a plan unattended, with a fresh agent for each step.",
        plans.run,
        option("plan"),
        option("--agent", required=True, metavar="NAME"),
        option("--model"),
        option("--instruction", metavar="TEXT"),
        option("--checks", metavar="A,B"),
        option("--retries", metavar="N"),
        option("--max-steps", "--maxSteps", dest="max_steps", metavar="N"),
        option("--allow-acknowledged", action="store_true"),
    ),
)
