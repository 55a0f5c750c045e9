"""From a lesson's evidence to its standing: counts, status, age and the weight of its rank."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from hexacore.memory.lessons.evidence import LessonEvidence, seconds_of
from hexacore.memory.lessons.identity import Card, Entry
from hexacore.memory.lessons.store import LessonStore, Offers, StoreContents
from hexacore.memory.lessons.text import short_hash
from hexacore.models.lessons import Lesson, LessonStats, LessonStatus
from hexacore.workspace.paths import Workspace

PROVEN_FIXES, PROVEN_SHARE = 3, 0.7
WEAK_DEBITS, WEAK_EFFECTIVENESS = 3, 0.35
FRESH_DAYS, STALE_DAYS, OLD_DAYS, OLD_WEIGHT = 60, 180, 365, 0.6


@dataclass(frozen=True)
class ScoredLesson:
    store: LessonStore
    entry: Entry
    lesson: Lesson


def score_all(store: LessonStore, contents: StoreContents | None = None) -> list[ScoredLesson]:
    """All of a store's lessons, best first."""
    contents, offers = contents or store.read(), store.offers()
    found = [
        ScoredLesson(
            store, entry, standing(store, entry.card, contents.evidence_of(entry.card).values(), offers)
        )
        for entry in contents.entries.values()
    ]
    return sorted(found, key=lambda one: (-weight(one.lesson), -one.lesson.fixes, one.lesson.title))


def score_all_cached(store: LessonStore, contents: StoreContents) -> list[ScoredLesson]:
    """As `scored`, but kept until a file changes or a minute ends. The caller changes none of them."""
    moment, kept = (time.time() // 60, store, store.offers()), contents.derived.get("scored")
    if kept is None or kept[0] != moment:
        kept = contents.derived["scored"] = moment, score_all(store, contents)
    return list(kept[1])


def standing(store: LessonStore, card: Card, recorded: Iterable[LessonEvidence], offers: Offers) -> Lesson:
    evidence = [*card.carried, *recorded]
    kinds = Counter(one.kind for one in evidence)
    carried = [one.counts for one in evidence if one.counts]
    offered = [offers[one] for one in card.ids if one in offers]
    stats = LessonStats(
        retrieved=sum(count for count, _ in offered) + sum(one.retrieved for one in carried),
        helped=kinds["credit"] + kinds["helpful"] + sum(one.helped for one in carried),
        not_helped=kinds["debit"] + kinds["unhelpful"] + sum(one.not_helped for one in carried),
    )
    fixes = kinds["credit"] + sum(one.fixes for one in carried)
    # Offers are counted on this machine only, but each outcome shows that there was one.
    stats.retrieved = max(stats.retrieved, kinds["credit"], kinds["debit"])
    effectiveness = (stats.helped + 1) / (stats.helped + stats.not_helped + 2)
    status: LessonStatus = "active"
    if _is_retired(card, evidence):
        status = "retired"
    elif stats.not_helped >= WEAK_DEBITS and effectiveness < WEAK_EFFECTIVENESS:
        status = "needs_review" if any(_blames_this_text(card, one) for one in evidence) else status
    uses = [*(one.at for one in evidence), *(at for _, at in offered)]
    last_used = max([_written(store, card, dated=bool(uses)), *map(seconds_of, uses)])
    is_helpful = stats.helped >= PROVEN_SHARE * (stats.helped + stats.not_helped) - 1e-9
    return Lesson(
        id=store.prefix + card.id,
        title=card.title,
        stack=card.stack,
        file=store.shown(card.file),
        status=status,
        version=card.version,
        stats=stats,
        effectiveness=round(effectiveness, 4),
        fixes=fixes,
        proven=status != "retired" and fixes >= PROVEN_FIXES and is_helpful,
        idle_days=max(0, int((time.time() - last_used) // 86_400)),
        tags=card.tags,
        merged_into=card.merged_into and store.prefix + card.merged_into,
    )


def weight(lesson: Lesson) -> float:
    """What its relevance is multiplied by: 1 for a new lesson, nearly 2 for the best, 0 for a retired one."""
    aged = min(1, max(0, lesson.idle_days - FRESH_DAYS) / (OLD_DAYS - FRESH_DAYS))
    return 0 if lesson.status == "retired" else 2 * lesson.effectiveness * (1 - aged * (1 - OLD_WEIGHT))


def is_stale(lesson: Lesson) -> bool:
    return lesson.status != "retired" and lesson.idle_days >= STALE_DAYS


def library_id(lesson_id: str, title: str) -> str:
    """A random id serves in the library too. One from a file's name may be another project's as well."""
    return lesson_id if re.search(r"[0-9a-f]{8}", lesson_id) else short_hash(f"{lesson_id} {title}")


def copies_of(entry: Entry) -> list[str]:
    """The ids under which the library may hold a project's lesson, or one that was merged into it."""
    shared_by_node = entry.legacy and entry.legacy.shared_as
    own = [library_id(one, entry.card.title) for one in entry.card.ids]
    return [shared_by_node, *own] if shared_by_node else own


def _is_retired(card: Card, evidence: list[LessonEvidence]) -> bool:
    # Retiring one of two duplicates, before they were merged, says nothing against the keeper.
    merged = set(card.folded_digests) - {card.digest}
    verdicts = [
        (seconds_of(one.at), one.kind)
        for one in evidence
        if one.kind in ("retire", "restore")
        and (one.lesson == card.id or (not card.written_at and one.digest not in merged))
    ]
    return bool(card.merged_into) or (max(verdicts)[1] == "retire" if verdicts else card.retired)


def _blames_this_text(card: Card, record: LessonEvidence) -> bool:
    """A rewrite answers the flag, until the new text is debited too."""
    is_blame = record.kind in ("debit", "unhelpful") or bool(record.counts and record.counts.not_helped)
    if record.digest == card.digest:
        return is_blame
    return is_blame and record.digest in card.folded_digests and record.at >= card.written_at


def _written(store: LessonStore, card: Card, *, dated: bool) -> float:
    """A checkout resets a file's time, so that counts only where there is no other date."""
    if (written := seconds_of(card.written_at)) or dated:
        return written
    with suppress(OSError):
        return (store.workspace.root / card.file).stat().st_mtime
    return time.time()


def rank_weights(workspace: Workspace) -> dict[str, float]:
    """For the project's own, by file: 1 for a new lesson, up to 2 with evidence, 0 for a retired one."""
    store = LessonStore(workspace)
    return {one.lesson.file: weight(one.lesson) for one in score_all_cached(store, store.read())}
