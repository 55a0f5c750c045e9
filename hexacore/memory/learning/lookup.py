"""The lessons that a call names."""

from collections.abc import Iterable
from unicodedata import normalize

from hexacore.memory.lessons.shelf import LIBRARY_PREFIX, Shelf, library
from hexacore.memory.lessons.standing import Scored, standing
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK
from hexacore.workspace.paths import Workspace
from hexacore.workspace.stacks import load_catalog


def find_lesson(workspace: Workspace, lesson_id: str) -> Scored:
    """By its id, an id that it had before it was renamed, or its file."""
    wanted = lesson_id.strip()
    shelf = library() if wanted.startswith(LIBRARY_PREFIX) else Shelf(workspace)
    if shelf is None:
        raise HexaCoreError(f"{wanted} is in the library, which HEXACORE_LIBRARY has switched off; unset it.")
    contents, wanted = shelf.read(), wanted.removeprefix(shelf.prefix)
    # A file's name, and so a hand-written lesson's id, may have its accents decomposed.
    spellings = {wanted, normalize("NFC", wanted), normalize("NFD", wanted)}
    others = (one for one in contents.entries.values() if spellings & {one.card.file, *one.card.ids})
    if (entry := contents.entries.get(wanted) or next(others, None)) is None:
        unread = next((f" ({one.rstrip('.')})" for one in contents.damaged if wanted and wanted in one), "")
        raise HexaCoreError(f"There is no lesson {lesson_id!r}{unread}; review_lessons lists them.")
    evidence = contents.evidence_of(entry.card).values()
    return Scored(shelf, entry, standing(shelf, entry.card, evidence, shelf.offers()))


def find_lessons(workspace: Workspace, lesson_ids: Iterable[str]) -> list[Scored]:
    found = (find_lesson(workspace, one) for one in lesson_ids)
    return list({one.lesson.id: one for one in found}.values())


def find_unmerged(workspace: Workspace, lesson_id: str) -> Scored:
    found = find_lesson(workspace, lesson_id)
    if keeper := found.lesson.merged_into:
        raise HexaCoreError(f"Lesson {found.lesson.id} was merged into {keeper}; use that one.")
    return found


def stack_named(workspace: Workspace, stack: str) -> str:
    return (
        ANY_STACK if stack.strip().lower() in (ANY_STACK, "all") else load_catalog(workspace).name_of(stack)
    )
