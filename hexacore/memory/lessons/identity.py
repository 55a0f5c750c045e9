"""Giving each lesson file its id, so that it keeps its evidence when it is renamed, copied or merged."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Self

from hexacore.memory.front_matter import stack_key, stacks_named
from hexacore.memory.legacy.lessons import LegacyLesson
from hexacore.memory.lessons.evidence import LessonEvidence, short_hash
from hexacore.memory.lessons.text import LessonText
from hexacore.models.lessons import ANY_STACK

_UNKNOWN = LegacyLesson(id="")


@dataclass(eq=False)
class StoredLesson:
    """A lesson's file, with the id and the other facts that were worked out for it."""

    id: str
    text: LessonText
    stack: str
    tags: list[str]
    version: int
    written_at: str
    """Empty for a hand-written lesson, whose file's time stands in."""
    retired: bool
    """According to its file or the Node.js HexaCore. Evidence may say otherwise."""
    former_ids: list[str]
    """Its earlier ids, and those of the lessons that were merged into it."""
    legacy: LegacyLesson | None
    merged_into: str | None = None
    absorbed: list[Self] = field(default_factory=list)
    """The lessons that were merged into it and still have files."""
    carried: list[LessonEvidence] = field(default_factory=list)
    """The Node.js HexaCore's counts, as evidence."""

    @property
    def ids(self) -> list[str]:
        return [self.id, *self.former_ids]

    @property
    def has_own_id(self) -> bool:
        return self.text.field("id") == self.id

    @property
    def seen(self) -> list[str]:
        """The failures that it was learned from. A copy that someone made to start another has none."""
        return self.text.listed("seen") if self.has_own_id else []

    @property
    def absorbed_digests(self) -> set[str]:
        return {lesson.text.digest for lesson in self.absorbed}

    @property
    def library_ids(self) -> list[str]:
        """The ids under which the library may hold this lesson, or one that was merged into it."""
        shared_by_node = self.legacy and self.legacy.shared_as
        own = [_library_id(lesson_id, self.text.title) for lesson_id in self.ids]
        return [shared_by_node, *own] if shared_by_node else own


def identify(
    folder: str, texts: Iterable[LessonText], legacy: list[LegacyLesson], evidence: Iterable[LessonEvidence]
) -> dict[str, StoredLesson]:
    """Return the lessons of the files in `folder`, by id."""
    legacy_by_id = {old.id: old for old in legacy}
    lessons = {
        lesson_id: _stored_lesson(lesson_id, text, legacy_by_id.get(lesson_id))
        for lesson_id, text in _assign_ids(folder, list(texts), legacy).items()
    }
    _adopt_orphaned_evidence(list(lessons.values()), evidence)
    _apply_merges(lessons)
    for lesson in lessons.values():
        for old in filter(None, map(legacy_by_id.get, lesson.ids)):
            digest = lesson.text.digest if lesson.version == old.version else ""
            lesson.carried.append(old.as_evidence(digest))
    return lessons


def _library_id(lesson_id: str, title: str) -> str:
    """Keep a random id, but hash one from a file's name with the title: another project may have it too."""
    return lesson_id if re.search(r"[0-9a-f]{8}", lesson_id) else short_hash(f"{lesson_id} {title}")


def _assign_ids(folder: str, texts: list[LessonText], legacy: list[LegacyLesson]) -> dict[str, LessonText]:
    """Give each file the id that it claims or, if that is taken or it claims none, one from its name."""
    claims = _claimed_ids(texts, legacy)

    def precedence(text: LessonText) -> tuple[bool, bool, int]:
        # Of a file and its copy, the original is the one that still has the name that it was given.
        return not claims[text.name], not text.name.endswith(f"{claims[text.name]}.md"), len(text.name)

    assigned: dict[str, LessonText] = {}
    # A new file may have the name of one that was merged away, and is another lesson.
    former_ids = {former for text in texts for former in text.listed("formerIds")}
    for text in sorted(texts, key=precedence):
        name = text.name.removeprefix(f"{folder}/").replace(":", "-")
        from_name = [choice for choice in (name.rpartition(".")[0], name) if choice not in former_ids]
        choices = filter(None, [claims[text.name], *from_name])
        free = (choice for choice in choices if choice not in assigned and ":" not in choice)
        assigned[next(free, short_hash(text.name))] = text
    return assigned


def _claimed_ids(texts: list[LessonText], legacy: list[LegacyLesson]) -> dict[str, str]:
    """Return, by file, the id in its front matter, or else the Node.js HexaCore's for it, or else ""."""
    by_file = {old.file_name: old for old in legacy}
    present = {text.name.rpartition("/")[2] for text in texts}
    renamed = {old.title.casefold(): old for name, old in by_file.items() if name not in present}
    claims = {}
    for text in texts:
        old = by_file.get(text.name.rpartition("/")[2]) or renamed.get(text.title.casefold())
        claims[text.name] = text.field("id") or (old.id if old else "")
    return claims


def _stored_lesson(lesson_id: str, text: LessonText, old: LegacyLesson | None) -> StoredLesson:
    """Take each fact from the front matter, or else from the Node.js HexaCore."""
    known = old or _UNKNOWN
    own_version, stacks = text.field("version"), stacks_named(text.name, text.fields)
    return StoredLesson(
        id=lesson_id,
        text=text,
        stack=stack_key(stacks[0] if len(stacks) == 1 else known.stack or ANY_STACK),
        tags=text.listed("tags") or known.tags,
        version=int(own_version) if own_version.isdecimal() and len(own_version) < 9 else known.version,
        written_at=text.field("updatedAt") or known.written_at,
        retired="retired" in (text.field("status").lower(), known.status),
        former_ids=text.listed("formerIds") if text.field("id") == lesson_id else [],
        legacy=old,
    )


def _adopt_orphaned_evidence(lessons: list[StoredLesson], evidence: Iterable[LessonEvidence]) -> None:
    """Give a file without an id of its own the ownerless evidence that bears its text or its title."""
    owners = {lesson_id: lesson for lesson in lessons for lesson_id in lesson.ids}
    by_digest, by_title = dict[str, StoredLesson](), dict[str, StoredLesson]()
    for lesson in lessons:
        if not lesson.has_own_id:
            by_digest[lesson.text.digest] = by_title[lesson.text.title.casefold()] = lesson
    # Newest first: each record shows what the lesson was called and said before, and so leads further back.
    for record in sorted(evidence, key=attrgetter("at"), reverse=True):
        title = record.title.casefold()
        heir = owners.get(record.lesson) or by_digest.get(record.digest) or by_title.get(title)
        if heir and not heir.has_own_id:
            by_digest.setdefault(record.digest, heir)
            by_title.setdefault(title, heir)
            if record.lesson not in owners:
                owners[record.lesson] = heir
                heir.former_ids.append(record.lesson)


def _apply_merges(lessons: dict[str, StoredLesson]) -> None:
    """Mark each lesson that another lists among its former ids as merged into that keeper.

    The keeper's file has the list, so that the merged files can be deleted.
    """
    keepers: dict[str, StoredLesson] = {}
    for keeper_id, keeper in sorted(lessons.items()):
        keepers |= dict.fromkeys(lessons.keys() & (set(keeper.former_ids) - {keeper_id}), keeper)
    for merged_id, keeper in sorted(keepers.items()):
        while keeper.merged_into:
            keeper = lessons[keeper.merged_into]
        # Two branches may each have merged the other's keeper; one of the two stays.
        if (merged := lessons[merged_id]) is not keeper:
            merged.merged_into = keeper.id
            keeper.absorbed += [merged, *merged.absorbed]
    for lesson in lessons.values():
        former_ids = chain(lesson.former_ids, *(merged.ids for merged in lesson.absorbed))
        lesson.former_ids = [former for former in dict.fromkeys(former_ids) if former != lesson.id]
