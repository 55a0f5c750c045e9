"""The tools that record, rate, review and share lessons."""

from typing import Annotated

from pydantic import Field

from hexacore.models.base import Result
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context

_TITLE, _TEXT, _LIST = 300, 20_000, 200
_Tags = Annotated[list[Annotated[str, Field(max_length=_TITLE)]], Field(max_length=50)]
_WORDING = {"title", "problem", "solution", "example", "tags"}


class RecordArguments(Arguments):
    title: str = Field(max_length=_TITLE)
    problem: str = Field(max_length=_TEXT, description="When it applies. Quote the error.")
    solution: str = Field(max_length=_TEXT, description="What to do. Name the calls or settings.")
    example: str | None = Field(None, max_length=_TEXT)
    stack: str | None = Field(None, description="Or `any`.")
    tags: _Tags | None = None
    episode_id: str | None = None
    update_id: str | None = Field(None, description="Rewrite this lesson, keeping its evidence.")


@tool("learning")
def record_lesson(context: Context, arguments: RecordArguments) -> Result:
    """Save what a fix taught, to be offered when a like failure shows. Use it after a check goes from red to
    green."""
    from hexacore.memory.learning.authoring import Wording, record

    wording = Wording(**arguments.model_dump(include=_WORDING))
    return record(context, wording, arguments.stack, arguments.episode_id, arguments.update_id)


class RateArguments(Arguments):
    lesson_id: str
    helpful: bool | None = None
    retire: bool | None = Field(None, description="Never offer it again; false undoes that.")


@tool("learning")
def rate_lesson(context: Context, arguments: RateArguments) -> Result:
    """Add feedback to a lesson's rank. Use it when one misled you, or helped where no check could show it."""
    from hexacore.memory.learning.authoring import rate

    return rate(context, arguments.lesson_id, arguments.helpful, arguments.retire)


class ReviewArguments(Arguments):
    query: str | None = Field(None, max_length=_TEXT)
    stack: str | None = None


@tool("learning", read_only=True)
def review_lessons(context: Context, arguments: ReviewArguments) -> Result:
    """List lessons, the weak, stale and duplicate ones, and fixes without one. Use it to find or tidy
    lessons."""
    from hexacore.memory.learning.review import review

    return review(context.workspace, arguments.query, arguments.stack)


class LessonIdsArguments(Arguments):
    lesson_ids: list[str] | None = Field(None, max_length=_LIST, description="Default: all that are proven.")


@tool("learning")
def export_skills(context: Context, arguments: LessonIdsArguments) -> Result:
    """Write lessons as skills in .claude/skills. Use it when review_lessons lists exportable ones."""
    from hexacore.memory.learning.publishing import export

    return export(context, arguments.lesson_ids)


@tool("learning")
def share_lessons(context: Context, arguments: LessonIdsArguments) -> Result:
    """Copy proven lessons to the user's library. Use it so that their other projects get them too."""
    from hexacore.memory.learning.publishing import share

    return share(context, arguments.lesson_ids)


class MergeArguments(Arguments):
    keep_id: str
    merge_ids: list[str] = Field(min_length=1, max_length=_LIST)
    title: str | None = Field(None, max_length=_TITLE)
    problem: str | None = Field(None, max_length=_TEXT)
    solution: str | None = Field(None, max_length=_TEXT)
    example: str | None = Field(None, max_length=_TEXT)
    tags: _Tags | None = None


@tool("learning")
def merge_lessons(context: Context, arguments: MergeArguments) -> Result:
    """Fold lessons into one, with all their evidence, and optionally reword it. Use it on duplicates."""
    from hexacore.memory.learning.authoring import Wording, merge

    wording = Wording(**arguments.model_dump(include=_WORDING))
    return merge(context, arguments.keep_id, arguments.merge_ids, wording)
