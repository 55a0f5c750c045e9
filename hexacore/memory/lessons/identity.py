"""Which lesson a file is, and whose evidence is its own, after renaming, copying and merging."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from hexacore.memory.front_matter import stack_key, stacks_named
from hexacore.memory.legacy.lessons import LegacyLesson
from hexacore.memory.lessons.evidence import LessonEvidence
from hexacore.memory.lessons.text import LessonText, short_hash
from hexacore.models.base import Model
from hexacore.models.lessons import ANY_STACK


class Card(Model):
    """All that scoring and offering need to know of a lesson, apart from its evidence."""

    id: str
    file: str
    title: str
    stack: str
    tags: list[str]
    version: int
    digest: str
    body: str
    written_at: str
    """Empty for a hand-written one, whose file's time stands in."""
    retired: bool
    """By its file or the Node.js HexaCore. Evidence may say otherwise."""
    merged_into: str | None = None
    former_ids: list[str]
    """Its earlier ids, and those of the lessons that were merged into it."""
    folded_digests: list[str]
    carried: list[LessonEvidence]

    @property
    def ids(self) -> list[str]:
        return [self.id, *self.former_ids]


@dataclass
class Entry:
    text: LessonText
    card: Card
    legacy: LegacyLesson | None = None
    folded: list[Self] = field(default_factory=list)

    @property
    def has_own_id(self) -> bool:
        return self.text.field("id") == self.card.id

    @property
    def seen(self) -> list[str]:
        """The failures that it was learned from. A copy that someone made to start another has none."""
        return self.text.listed("seen") if self.has_own_id else []


def key_of(lesson_id: str) -> str:
    """The name of the folder of its evidence. An id may be anything, so it is never part of a path."""
    return short_hash(lesson_id)


def claims(folder: str, text: LessonText) -> set[str]:
    """Every id that a file may get or take from another. Files that share none don't affect each other."""
    return {text.field("id"), *_by_name(folder, text), short_hash(text.name), *text.listed("formerIds")} - {
        ""
    }


def identify(
    folder: str, texts: Iterable[LessonText], legacy: list[LegacyLesson], evidence: Iterable[LessonEvidence]
) -> dict[str, Entry]:
    entries = _named(folder, list(texts), legacy)
    _adopt(entries, evidence)
    _fold(entries)
    by_id = {one.id: one for one in legacy}
    for entry in entries.values() if legacy else ():
        entry.card.carried.extend(_carried(by_id[one], entry.card) for one in entry.card.ids if one in by_id)
    return entries


def _named(folder: str, texts: list[LessonText], legacy: list[LegacyLesson]) -> dict[str, Entry]:
    by_id = {one.id: one for one in legacy}
    by_file = {one.file.replace("\\", "/").rpartition("/")[2] or f"{one.slug}.md": one for one in legacy}
    present = {text.name.rpartition("/")[2] for text in texts}
    renamed = {one.title.casefold(): one for name, one in by_file.items() if name not in present}

    def claim(text: LessonText) -> str:
        old = by_file.get(text.name.rpartition("/")[2]) or renamed.get(text.title.casefold())
        return text.field("id") or (old.id if old else "")

    def precedence(text: LessonText) -> tuple[bool, bool, int]:
        # Of a file and its copy, the original is the one that still has the name that it was given.
        return not (own := claim(text)), not text.name.endswith(f"{own}.md"), len(text.name)

    entries: dict[str, Entry] = {}
    # A new file may have the name of one that was merged away, and is another lesson.
    taken = {one for text in texts for one in text.listed("formerIds")}
    for text in sorted(texts, key=precedence):
        by_name = [one for one in _by_name(folder, text) if one not in taken]
        free = (one for one in (claim(text), *by_name) if one and one not in entries and ":" not in one)
        lesson_id = next(free, None) or short_hash(text.name)
        old = by_id.get(lesson_id)
        entries[lesson_id] = Entry(text, _card(lesson_id, text, old), old)
    return entries


def _by_name(folder: str, text: LessonText) -> tuple[str, str]:
    name = text.name.removeprefix(f"{folder}/").replace(":", "-")
    return name.rpartition(".")[0], name


def _card(lesson_id: str, text: LessonText, old: LegacyLesson | None) -> Card:
    version, stacks = text.field("version"), stacks_named(text.name, text.fields)
    return Card(
        id=lesson_id,
        file=text.name,
        title=text.title,
        stack=stack_key(stacks[0] if len(stacks) == 1 else (old and old.stack) or ANY_STACK),
        tags=text.listed("tags") or (old.tags if old else []),
        version=int(version) if version.isdecimal() and len(version) < 9 else old.version if old else 1,
        digest=text.digest,
        body=text.body,
        written_at=text.field("updatedAt") or (old.updated_at or old.created_at if old else ""),
        retired=text.field("status").lower() == "retired" or bool(old and old.status == "retired"),
        former_ids=text.listed("formerIds") if text.field("id") == lesson_id else [],
        folded_digests=[],
        carried=[],
    )


def _carried(old: LegacyLesson, card: Card) -> LessonEvidence:
    at = old.stats.last_used_at or old.updated_at or old.created_at
    digest = card.digest if card.version == old.version else ""
    return LessonEvidence(
        kind="carried", lesson=old.id, title=old.title, digest=digest, at=at, counts=old.stats
    )


def _adopt(entries: dict[str, Entry], evidence: Iterable[LessonEvidence]) -> None:
    """A file without an id of its own takes the ownerless evidence that bears its text or its title."""
    owners = {one: entry.card for entry in entries.values() for one in entry.card.ids}
    nameless = [entry.card for entry in entries.values() if not entry.has_own_id]
    by_digest = {card.digest: card for card in nameless}
    by_title = {card.title.casefold(): card for card in nameless}
    nameless_ids = {card.id for card in nameless}
    # Newest first: each record shows what the lesson was called and said before, and so leads further back.
    for record in sorted(evidence, key=lambda one: one.at, reverse=True) if nameless else ():
        title = record.title.casefold()
        heir = owners.get(record.lesson) or by_digest.get(record.digest) or by_title.get(title)
        if heir and heir.id in nameless_ids:
            by_digest.setdefault(record.digest, heir)
            by_title.setdefault(title, heir)
            if record.lesson not in owners:
                owners[record.lesson] = heir
                heir.former_ids.append(record.lesson)


def _fold(entries: dict[str, Entry]) -> None:
    """The keeper lists what it took in, so the merged files can be deleted."""
    keepers = {
        former: entry
        for _, entry in sorted(entries.items())
        for former in entry.card.former_ids
        if former in entries and former != entry.card.id
    }
    for lesson_id in sorted(keepers):
        keeper = keepers[lesson_id]
        while keeper.card.merged_into:
            keeper = entries[keeper.card.merged_into]
        # Two branches may each have merged the other's keeper; one of the two stays.
        if (merged := entries[lesson_id]) is not keeper:
            merged.card.merged_into = keeper.card.id
            keeper.folded += [merged, *merged.folded]
    for entry in entries.values():
        if not (card := entry.card).former_ids:
            continue
        taken = [*card.former_ids, *(one for merged in entry.folded for one in merged.card.ids)]
        card.former_ids = [one for one in dict.fromkeys(taken) if one != card.id]
        card.folded_digests = [merged.card.digest for merged in entry.folded]
