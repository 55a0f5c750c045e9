"""Copying proven lessons, with their evidence, to the user's library."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from hexacore.memory.learning.authoring import fields_of
from hexacore.memory.learning.lookup import find_lessons
from hexacore.memory.learning.skills import NOT_PROVEN, unfit_to_publish
from hexacore.memory.lessons.identity import Entry, key_of
from hexacore.memory.lessons.shelf import Shelf, library
from hexacore.memory.lessons.standing import Scored, copies_of, scored
from hexacore.memory.lessons.text import render_lesson
from hexacore.memory.words import slug
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK, SharedLesson, ShareResult, Skipped
from hexacore.parsers.front_matter import stacks_named
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked


def share(context: Context, lesson_ids: list[str] | None) -> ShareResult:
    if (shelf := library()) is None:
        raise HexaCoreError("HEXACORE_LIBRARY has switched the library off; unset it to share lessons.")
    if lesson_ids:
        chosen = find_lessons(context.workspace, lesson_ids)
    else:
        chosen = [one for one in scored(Shelf(context.workspace)) if one.lesson.proven]
    shared, skipped = [], []
    with locked(shelf.private_file("locks", "share.lock"), context.raise_if_stopped):
        for plan in plan_sharing(shelf, chosen):
            if plan.obstacle:
                skipped.append(Skipped(lesson_id=plan.own.lesson.id, reason=plan.obstacle))
            else:
                shared.append(_copy(shelf, plan))
    actions = [] if chosen else [f"None is proven yet ({NOT_PROVEN})."]
    return ShareResult(shared=shared, skipped=skipped, next_actions=actions)


@dataclass(frozen=True)
class Sharing:
    own: Scored
    copy: Entry | None
    obstacle: str | None


def plan_sharing(shelf: Shelf, lessons: list[Scored]) -> list[Sharing]:
    entries = shelf.read().entries
    by_digest = {entry.card.digest: entry for entry in entries.values()}
    plans = []
    for one in lessons:
        known = (entries[name] for name in copies_of(one.entry) if name in entries)
        copy = next(known, by_digest.get(one.entry.card.digest))
        plans.append(Sharing(one, copy, _obstacle(shelf, one, copy)))
    return plans


def _obstacle(shelf: Shelf, one: Scored, copy: Entry | None) -> str | None:
    if one.shelf.is_library:
        return "It is in the library already."
    if reason := unfit_to_publish(one):
        return reason
    if not one.lesson.proven:
        return f"It is not proven: {NOT_PROVEN}."
    if copy is None:
        return None
    if (copy.card.digest, copy.card.title) == (one.entry.card.digest, one.entry.card.title):
        return f"The library has it already, as {shelf.prefix}{copy.card.id}."
    if copy.text.field("sharedDigest") not in ("", copy.card.digest):
        return f"Its copy was rewritten in the library; delete {shelf.shown(copy.card.file)} to replace it."
    if copy.card.version > one.lesson.version:
        return f"The library has a later version of it, as {shelf.prefix}{copy.card.id}."
    return None


def _copy(shelf: Shelf, plan: Sharing) -> SharedLesson:
    one, card = plan.own, plan.own.entry.card
    lesson_id = plan.copy.card.id if plan.copy else copies_of(one.entry)[0]
    recorded = one.shelf.read().evidence_of(card)
    # Under the names that they have here, so that sharing twice counts nothing twice.
    evidence = {PurePosixPath(name).name: record for name, record in recorded.items()}
    if not (plan.copy and plan.copy.legacy):
        evidence |= {f"carried-{key_of(record.lesson)}.json": record for record in card.carried}
    for name, record in evidence.items():
        if record.kind not in ("retire", "restore"):
            shelf.keep(record.model_copy(update={"lesson": lesson_id, "episode": None}), name)
    fields = fields_of(one.entry) | {"id": lesson_id, "episodes": [], "sharedDigest": card.digest}
    fields["formerIds"] = plan.copy.card.former_ids if plan.copy else []
    # A hand-written lesson names no stack, but its fixes show which it is for.
    proven_in = {record.stack for record in recorded.values() if record.kind == "credit"}
    if card.stack == ANY_STACK and not stacks_named(card.file, one.entry.text.fields) and len(proven_in) == 1:
        fields["stack"] = proven_in.pop()
    stem = f"{slug(card.title, 50) or 'lesson'}-{slug(lesson_id, 40) or key_of(lesson_id)}"
    name = plan.copy.card.file if plan.copy else f"{shelf.folder}/{stem}.md"
    # A title that came from the file's name would change with it.
    fields["title"] = "" if card.body.startswith("# ") else card.title
    write_atomically(shelf.writable(name, committed=True), render_lesson(fields, card.body))
    return SharedLesson(lesson_id=one.lesson.id, library_id=shelf.prefix + lesson_id, file=shelf.shown(name))
