"""The lessons that a workspace can use, its own and the library's: listing them, and finding one by name."""

from collections.abc import Iterable
from unicodedata import normalize

from hexacore.memory.front_matter import stack_key
from hexacore.memory.lessons.episodes import damaged_episodes
from hexacore.memory.lessons.score import ScoredLesson, score_all, score_all_cached, score_lesson
from hexacore.memory.lessons.store import LIBRARY_PREFIX, LessonStore, library, stores
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import detect_projects
from hexacore.workspace.stacks import load_catalog


def available(
    workspace: Workspace, stack: str | None = None, *, cached: bool = False
) -> tuple[list[ScoredLesson], list[str]]:
    """Return the lessons on offer, and the damaged files.

    The project's come first, then the library's that are for its stacks and did not come from it.
    """
    score = score_all_cached if cached else score_all
    project, *others = stores(workspace)
    own = project.read()
    lessons, damaged = score(project, own), list(own.damaged)
    if stack:
        lessons = [scored for scored in lessons if scored.lesson.stack in (stack_key(stack), ANY_STACK)]
    for store in others:
        contents = store.read()
        damaged += contents.damaged
        if contents.lessons:
            stacks = {ANY_STACK, *map(stack_key, [stack] if stack else stacks_of(workspace))}
            lessons += [
                scored
                for scored in score(store, contents)
                if scored.lesson.stack in stacks and not own.has_original_of(scored.stored)
            ]
    return lessons, damaged + damaged_episodes(workspace)


def find_lesson(workspace: Workspace, lesson_id: str) -> ScoredLesson:
    """Find a lesson by its id, by an id that it had before it was renamed, or by its file."""
    wanted = lesson_id.strip()
    store = library() if wanted.startswith(LIBRARY_PREFIX) else LessonStore(workspace)
    if store is None:
        raise HexaCoreError(f"{wanted} is in the library, which HEXACORE_LIBRARY has switched off; unset it.")
    contents, wanted = store.read(), wanted.removeprefix(store.prefix)
    # A file's name, and so a hand-written lesson's id, may have its accents decomposed.
    spellings = {wanted, normalize("NFC", wanted), normalize("NFD", wanted)}
    others = (stored for stored in contents.lessons.values() if spellings & {stored.text.name, *stored.ids})
    if (stored := contents.lessons.get(wanted) or next(others, None)) is None:
        causes = (f" ({problem.rstrip('.')})" for problem in contents.damaged if wanted and wanted in problem)
        raise HexaCoreError(f"There is no lesson {lesson_id!r}{next(causes, '')}; review_lessons lists them.")
    return score_lesson(store, contents, stored, store.offers())


def find_lessons(workspace: Workspace, lesson_ids: Iterable[str]) -> list[ScoredLesson]:
    """Find several lessons. One that is named twice is returned once."""
    found = (find_lesson(workspace, lesson_id) for lesson_id in lesson_ids)
    return list({scored.lesson.id: scored for scored in found}.values())


def find_unmerged(workspace: Workspace, lesson_id: str) -> ScoredLesson:
    """Find a lesson, and refuse it if it was merged into another."""
    found = find_lesson(workspace, lesson_id)
    if keeper := found.lesson.merged_into:
        raise HexaCoreError(f"Lesson {found.lesson.id} was merged into {keeper}; use that one.")
    return found


def stacks_of(workspace: Workspace) -> set[str]:
    return {project.stack for project in detect_projects(workspace, strict=False)}


def stack_named(workspace: Workspace, stack: str) -> str:
    """Return the stack that a tool's argument means, which may be `ANY_STACK`."""
    is_any = stack.strip().lower() in (ANY_STACK, "all")
    return ANY_STACK if is_any else load_catalog(workspace).name_of(stack)
