"""Scoring a lesson from its evidence: its counts, its status, its age and the weight of its rank."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from hexacore.memory.lessons.evidence import LessonEvidence, seconds_of
from hexacore.memory.lessons.identity import StoredLesson
from hexacore.memory.lessons.store import LessonStore, OfferCounts, StoreContents
from hexacore.models.lessons import Lesson, LessonStats, LessonStatus
from hexacore.workspace.paths import Workspace

PROVEN_FIXES, PROVEN_SHARE = 3, 0.7
WEAK_DEBITS, WEAK_EFFECTIVENESS = 3, 0.35
FRESH_DAYS, STALE_DAYS, OLD_DAYS, OLD_WEIGHT = 60, 180, 365, 0.6
MAX_CONTENT_CHARS = 3_000


@dataclass(frozen=True)
class ScoredLesson:
    store: LessonStore
    stored: StoredLesson
    lesson: Lesson
    """As results give it."""

    def with_content(self) -> Lesson:
        """Return the lesson with its text, cut short if it is long."""
        body = self.stored.text.body
        if len(body) > MAX_CONTENT_CHARS:
            body = f"{body[:MAX_CONTENT_CHARS]}\n[… the rest is in {self.lesson.file}]"
        return self.lesson.model_copy(update={"content": body})


def score_all(store: LessonStore, contents: StoreContents | None = None) -> list[ScoredLesson]:
    """Return all of a store's lessons, best first."""
    contents, offers = contents or store.read(), store.offers()
    found = [score_lesson(store, contents, stored, offers) for stored in contents.lessons.values()]
    return sorted(
        found, key=lambda scored: (-weight(scored.lesson), -scored.lesson.fixes, scored.lesson.title)
    )


def score_all_cached(store: LessonStore, contents: StoreContents) -> list[ScoredLesson]:
    """Return `score_all`'s result, kept until a file changes or a minute ends. Don't change the lessons."""
    moment, kept = (time.time() // 60, store, store.offers()), contents.derived.get("scored")
    if kept is None or kept[0] != moment:
        kept = contents.derived["scored"] = moment, score_all(store, contents)
    return list(kept[1])


def score_lesson(
    store: LessonStore, contents: StoreContents, stored: StoredLesson, offers: OfferCounts
) -> ScoredLesson:
    evidence = [*stored.carried, *contents.evidence_of(stored).values()]
    offered = [offers[lesson_id] for lesson_id in stored.ids if lesson_id in offers]
    stats, fixes = _counts(evidence, sum(count for count, _ in offered))
    effectiveness = (stats.helped + 1) / (stats.helped + stats.not_helped + 2)
    status = _status(stored, evidence, stats.not_helped >= WEAK_DEBITS and effectiveness < WEAK_EFFECTIVENESS)
    is_helpful = stats.helped >= PROVEN_SHARE * (stats.helped + stats.not_helped) - 1e-9
    uses = [*(record.at for record in evidence), *(at for _, at in offered)]
    lesson = Lesson(
        id=store.prefix + stored.id,
        title=stored.text.title,
        stack=stored.stack,
        file=store.shown(stored.text.name),
        status=status,
        version=stored.version,
        stats=stats,
        effectiveness=round(effectiveness, 4),
        fixes=fixes,
        proven=status != "retired" and fixes >= PROVEN_FIXES and is_helpful,
        idle_days=max(0, int((time.time() - _last_used(store, stored, uses)) // 86_400)),
        tags=stored.tags,
        merged_into=stored.merged_into and store.prefix + stored.merged_into,
    )
    return ScoredLesson(store, stored, lesson)


def weight(lesson: Lesson) -> float:
    """Return the factor on a lesson's relevance: 1 if it is new, nearly 2 for the best, 0 if retired."""
    aged = min(1, max(0, lesson.idle_days - FRESH_DAYS) / (OLD_DAYS - FRESH_DAYS))
    return 0 if lesson.status == "retired" else 2 * lesson.effectiveness * (1 - aged * (1 - OLD_WEIGHT))


def rank_weights(workspace: Workspace) -> dict[str, float]:
    """Return the `weight` of each of the project's own lessons, by file."""
    store = LessonStore(workspace)
    return {scored.lesson.file: weight(scored.lesson) for scored in score_all_cached(store, store.read())}


def is_stale(lesson: Lesson) -> bool:
    return lesson.status != "retired" and lesson.idle_days >= STALE_DAYS


def _counts(evidence: list[LessonEvidence], offered: int) -> tuple[LessonStats, int]:
    """Return a lesson's stats, and how many of the times that it helped were real fixes."""
    kinds = Counter(record.kind for record in evidence)
    carried = [record.counts for record in evidence if record.counts]
    retrieved = offered + sum(counts.retrieved for counts in carried)
    stats = LessonStats(
        # Offers are counted on this machine only, but each outcome shows that there was one.
        retrieved=max(retrieved, kinds["credit"], kinds["debit"]),
        helped=kinds["credit"] + kinds["helpful"] + sum(counts.helped for counts in carried),
        not_helped=kinds["debit"] + kinds["unhelpful"] + sum(counts.not_helped for counts in carried),
    )
    return stats, kinds["credit"] + sum(counts.fixes for counts in carried)


def _status(stored: StoredLesson, evidence: list[LessonEvidence], is_weak: bool) -> LessonStatus:
    if stored.merged_into or _is_retired(stored, evidence):
        return "retired"
    # A rewrite answers the flag, until the new text is debited too.
    if is_weak and any(_blames_current_text(stored, record) for record in evidence):
        return "needs_review"
    return "active"


def _is_retired(stored: StoredLesson, evidence: list[LessonEvidence]) -> bool:
    # Retiring one of two duplicates, before they were merged, says nothing against the keeper.
    merged = stored.absorbed_digests - {stored.text.digest}
    verdicts = [
        (seconds_of(record.at), record.kind)
        for record in evidence
        if record.kind in ("retire", "restore")
        and (record.lesson == stored.id or (not stored.written_at and record.digest not in merged))
    ]
    return max(verdicts)[1] == "retire" if verdicts else stored.retired


def _blames_current_text(stored: StoredLesson, record: LessonEvidence) -> bool:
    is_blame = record.kind in ("debit", "unhelpful") or bool(record.counts and record.counts.not_helped)
    if record.digest == stored.text.digest:
        return is_blame
    return is_blame and record.digest in stored.absorbed_digests and record.at >= stored.written_at


def _last_used(store: LessonStore, stored: StoredLesson, uses: list[str]) -> float:
    """Return when a lesson was last written or used, in seconds since the epoch."""
    if (written := seconds_of(stored.written_at)) or uses:
        return max([written, *map(seconds_of, uses)])
    # A checkout resets a file's time, so that counts only where there is no other date.
    with suppress(OSError):
        return (store.workspace.root / stored.text.name).stat().st_mtime
    return time.time()
