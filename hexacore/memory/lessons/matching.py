"""Choosing the lessons to offer for failures or for a text: the relevant ones, best first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice

from hexacore.memory.front_matter import stack_key
from hexacore.memory.lessons.relevance import Cue, Features, cues, features, is_pair, relevance
from hexacore.memory.lessons.score import ScoredLesson, score_lesson, weight
from hexacore.memory.lessons.store import LessonStore, StoreContents, stores
from hexacore.models.lessons import ANY_STACK, Lesson
from hexacore.workspace.paths import Workspace

_FOR_A_TEXT, _MAX_QUERIES, _MAX_QUERY_TERMS = 3, 40, 400
_SCORED_PER_STORE = 9
# What the queries of one run may examine between them, however many lessons there are.
_POSTINGS_PER_RUN, _CUES_PER_RUN = 15_000, 75
_STILL_RARE = 50


@dataclass(frozen=True)
class LessonMatch(ScoredLesson):
    """A lesson to offer. `lesson` has its content."""

    queries: set[int]
    """The positions of the queries that it is relevant to."""


def lessons_for(workspace: Workspace, stack: str | None, text: str) -> list[Lesson]:
    """Return the lessons that are relevant to a text, with their content. No offer is counted."""
    return [match.lesson for match in best_matches(workspace, stack, [features(text[:4000])], _FOR_A_TEXT)]


def best_matches(
    workspace: Workspace, stack: str | None, queries: Sequence[Features], limit: int
) -> list[LessonMatch]:
    """Return the best lessons for any of the queries: the project's, then the library's."""
    found: list[LessonMatch] = []
    own: StoreContents | None = None
    for store in stores(workspace):
        if len(found) >= limit:
            break
        try:
            contents = store.read()
        except OSError:  # A folder that can't be listed offers nothing.
            continue
        found += _ranked(store, contents, own, _relevant(contents, stack, queries))
        own = contents
    return found[:limit]


class _CueIndex:
    """An inverted index of a store's cues, in memory."""

    def __init__(self, contents: StoreContents) -> None:
        self._cues: list[tuple[str, Cue]] = []
        self._postings: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        """Positions in `_cues`, by term and then by stack."""
        for lesson in contents.lessons.values():
            for cue in () if lesson.merged_into else cues(lesson):
                for term in filterfalse(is_pair, cue):
                    self._postings[term][lesson.stack].append(len(self._cues))
                self._cues.append((lesson.id, cue))

    def search(self, query: Features, stack: str | None, share: float) -> Iterator[tuple[str, float]]:
        """Yield the lesson id and the relevance of each relevant cue. `share` is of one run's effort."""
        postings = self._postings_for(query, stack)
        hits: Counter[int] = Counter()
        spent = 0
        for numbers in sorted(postings.values(), key=len):
            if spent > _POSTINGS_PER_RUN * share:
                break
            hits.update(numbers)
            spent += len(numbers)
        rarity = {term: max(0.5, min(1, _STILL_RARE / len(found)) ** 0.2) for term, found in postings.items()}
        for number, _ in hits.most_common(max(15, round(_CUES_PER_RUN * share))):
            lesson_id, cue = self._cues[number]
            if score := relevance(query, cue, rarity):
                yield lesson_id, score

    def _postings_for(self, query: Features, stack: str | None) -> dict[str, list[int]]:
        postings: dict[str, list[int]] = defaultdict(list)
        # Sorted, since the order decides between cues with equally many hits.
        for term in sorted(islice(filterfalse(is_pair, query), _MAX_QUERY_TERMS)):
            for lesson_stack, numbers in sorted(self._postings.get(term, {}).items()):
                if stack is None or lesson_stack in (stack_key(stack), ANY_STACK):
                    postings[term] += numbers
        return postings


def _relevant(
    contents: StoreContents, stack: str | None, queries: Sequence[Features]
) -> dict[str, tuple[float, set[int]]]:
    """Return, by id, each relevant lesson's best relevance and the positions of the queries that it suits."""
    if "cues" not in contents.derived:
        contents.derived["cues"] = _CueIndex(contents)
    alike: dict[frozenset[str], list[int]] = defaultdict(list)
    for number, query in enumerate(queries):
        alike[frozenset(query)].append(number)
    groups = list(alike.values())[:_MAX_QUERIES]
    relevant: dict[str, tuple[float, set[int]]] = {}
    for group in groups:
        for lesson_id, score in contents.derived["cues"].search(queries[group[0]], stack, 1 / len(groups)):
            best, numbers = relevant.get(lesson_id, (0, set()))
            relevant[lesson_id] = max(score, best), numbers.union(group)
    return relevant


def _ranked(
    store: LessonStore,
    contents: StoreContents,
    own: StoreContents | None,
    relevant: dict[str, tuple[float, set[int]]],
) -> list[LessonMatch]:
    """Rank the most relevant lessons by relevance times weight. Copies of those in `own` are left out."""
    offers = store.offers() if relevant else {}
    ranked: list[tuple[float, LessonMatch]] = []
    for lesson_id, (score, queries) in sorted(relevant.items(), key=lambda pair: (-pair[1][0], pair[0])):
        if len(ranked) == _SCORED_PER_STORE:
            break
        scored = score_lesson(store, contents, contents.lessons[lesson_id], offers)
        if scored.lesson.status != "retired" and not (own and own.has_original_of(scored.stored)):
            match = LessonMatch(store, scored.stored, scored.with_content(), queries)
            # Beyond a relevance of 1, more shared words say nothing more, and the evidence decides.
            ranked.append((min(1, score) * weight(scored.lesson), match))
    return [match for _, match in sorted(ranked, key=lambda pair: -pair[0])]
