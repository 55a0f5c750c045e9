"""Searching for the sections that answer a question, and choosing the rules that apply to a task."""

import heapq
import os
import re
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from hexacore.memory.decisions import read_decisions
from hexacore.memory.front_matter import stack_key
from hexacore.memory.search import documents
from hexacore.memory.search.documents import MAX_SNIPPET_CHARS, SearchDocument
from hexacore.memory.search.glossary import OTHER, Meaning, TermKey, meaningful, meanings
from hexacore.memory.search.index import SearchIndex
from hexacore.memory.words import stem, words
from hexacore.models.results import SearchResult, Snippet
from hexacore.parsers.markdown import MarkdownSection
from hexacore.workspace.disk import Signature, is_settled, signature
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import detect_projects

_SOURCE_WEIGHTS = {"bundled": 1, "project": 1.5, "decision": 1.3, "lesson": 1.2}
_ON_TOPIC_WEIGHT, _NEAR_TOPIC_WEIGHT = 3, 1.6
"""For a project's rule whose heading, or half of it, is asked about: a terse one matches few other words."""
_HEAVIEST = max(2 * _SOURCE_WEIGHTS["lesson"], _ON_TOPIC_WEIGHT * _SOURCE_WEIGHTS["project"])
"""A lesson's evidence can double its weight."""
_OTHER_STACK_WEIGHT, _NOT_IN_FORCE_WEIGHT = 0.4, 0.6
_INJECTED_PROJECT_RULES, _INJECTED_STACK_RULES, _INJECTED_GENERAL_RULES = 4, 2, 2
_MAX_SKIPPED, _MAX_STACKS = 20, 3
# As in "where do models go?", and unlike "errors in go".
_THE_VERB_GO = re.compile(
    r"(?i:\b(?:where|do|does|should|must|can)\b)[^.?]{0,80}(?<! in)(?<! for)(?<! with) (go)\b"
)

Hit = tuple[SearchDocument, MarkdownSection, float]


class _Corpus:
    """A workspace's index, in memory. It is refreshed before each query, so an edit is seen at once."""

    def __init__(self, root: Path) -> None:
        self._workspace = Workspace(root, read_only=True)
        self._sources: tuple[object, ...] = ()
        self.lock = threading.Lock()
        self.index = SearchIndex()

    def refresh(self) -> list[str]:
        """Bring the index up to date, and return a sentence for each file that could not be read."""
        rules, lessons = documents.project_rules(self._workspace), documents.lessons(self._workspace)
        decisions = read_decisions(self._workspace)
        sources = (rules, lessons, decisions.files)
        if list(map(id, sources)) != list(map(id, self._sources)):
            own = [*rules.found.values(), *lessons.found.values()]
            decided = map(documents.decision_document, decisions.files)
            self.index.update([*documents.bundled_rules(), *own, *decided])
            self._sources = sources
        return [*rules.damaged, *decisions.damaged, *lessons.damaged][:_MAX_SKIPPED]

    def ranked(
        self, asked: list[Meaning], weigh: Callable[[SearchDocument, MarkdownSection], float]
    ) -> Iterator[Hit]:
        """Yield the matching sections, best first. A section is weighed only once it could be the next."""
        scores, sections = self.index.scores(asked), self.index.sections
        waiting: list[tuple[float, int]] = []
        for number in [*sorted(scores, key=scores.__getitem__, reverse=True), None]:
            at_most = 0 if number is None else scores[number] * _HEAVIEST
            while waiting and -waiting[0][0] > at_most:
                score, best = heapq.heappop(waiting)
                yield *sections[best], -score
            if number is not None and (weight := weigh(*sections[number])):
                heapq.heappush(waiting, (-scores[number] * weight, number))


_corpus = lru_cache(maxsize=8)(_Corpus)


def search(
    workspace: Workspace, query: str, top_k: int, stacks: Collection[str], source: str | None = None
) -> SearchResult:
    """Return the best sections. The project's outrank bundled ones, and other stacks' rank lower."""
    if verb := _THE_VERB_GO.search(query):
        query = query[: verb.start(1)] + query[verb.end(1) :]
    asked = meanings(query)
    weigh = _weigher(workspace, asked, {*map(stack_key, stacks), *_stacks_named(query)})
    corpus = _corpus(workspace.root)
    with corpus.lock:
        skipped = corpus.refresh()
        found: dict[object, Snippet] = {}
        for document, section, score in corpus.ranked(asked, weigh):
            if len(found) == top_k:
                break
            if source in (None, document.source):
                # Every section of a decision or a lesson has its title, and one of them is enough.
                key = document.name if document.source in ("decision", "lesson") else len(found)
                found.setdefault(key, _snippet(document, section, score))
    return SearchResult(snippets=list(found.values()), skipped=skipped or None)


def rules_for(workspace: Workspace, stack: str, task: str) -> SearchResult:
    """Return the rules to follow in a task: the best matches of the project's, the stack's and general ones.

    A rule applies whether or not it shares a word with the task, so the first ones fill any room left.
    """
    own: list[Hit] = []
    of_stack: list[Hit] = []
    general: list[Hit] = []
    corpus = _corpus(workspace.root)
    with corpus.lock:
        skipped = corpus.refresh()
        scores = corpus.index.scores([*meanings(task), *meanings("slice layer")])
        for number, (document, section) in corpus.index.sections.items():
            applies = not document.stacks or stack_key(stack) in document.stacks
            if applies and document.source in ("bundled", "project"):
                group = own if document.source == "project" else of_stack if document.stacks else general
                group.append((document, section, scores.get(number, 0) * _SOURCE_WEIGHTS[document.source]))
    snippets = [
        *_best(own, _INJECTED_PROJECT_RULES),
        *_best(of_stack, _INJECTED_STACK_RULES),
        *_best(general, _INJECTED_GENERAL_RULES),
    ]
    return SearchResult(snippets=snippets, skipped=skipped or None)


def rules_for_all(workspace: Workspace, stacks: Sequence[str], task: str) -> list[Snippet]:
    """Return the rules for the first few stacks, each once. Without a stack, those that are for any."""
    unique = {}
    for stack in stacks[:_MAX_STACKS] or [""]:
        for rule in rules_for(workspace, stack, task).snippets:
            unique[rule.source_doc, rule.heading, rule.content] = rule
    return sorted(unique.values(), key=lambda rule: rule.source != "project")


def _weigher(
    workspace: Workspace, asked: list[Meaning], stacks: set[str]
) -> Callable[[SearchDocument, MarkdownSection], float]:
    keys = {key for meaning in asked for key in meaning.same}

    @cache
    def lesson_weights() -> dict[str, float]:
        from hexacore.memory.lessons.score import rank_weights

        return rank_weights(workspace)

    def weigh(document: SearchDocument, section: MarkdownSection) -> float:
        weight = _SOURCE_WEIGHTS[document.source]
        if document.source == "project" and (heading := _stems(section.heading)):
            share = 1 - sum(map(keys.isdisjoint, heading)) / len(heading)
            weight *= _ON_TOPIC_WEIGHT if share == 1 else _NEAR_TOPIC_WEIGHT if share >= 0.5 else 1
        if document.stacks and document.stacks.isdisjoint(stacks):
            weight *= _OTHER_STACK_WEIGHT
        if document.not_in_force:
            weight *= _NOT_IN_FORCE_WEIGHT
        return weight * lesson_weights().get(document.name, 1) if document.source == "lesson" else weight

    return weigh


@lru_cache(maxsize=20_000)
def _stems(heading: str) -> list[list[TermKey]]:
    """Return the stems of each word, in both languages."""
    return [[(language, stem(word, language)) for language in OTHER] for word in meaningful(heading)]


def _stacks_named(query: str) -> set[str]:
    """Return the stacks that a query names, directly or by a name in their rules' titles ("A and B")."""
    found = words(query)
    named = {*found, *map(str.__add__, found, found[1:])}
    for document in documents.bundled_rules():
        if named.intersection("".join(words(name)) for name in document.sections[0].title.split(" and ")):
            named |= document.stacks
    return named


def _snippet(document: SearchDocument, section: MarkdownSection, score: float) -> Snippet:
    heading, content = section.heading, section.content
    if document.not_in_force:
        heading, content = (
            f"{heading} ({document.not_in_force})",
            f"Not in force: {document.not_in_force}.\n\n{content}",
        )
    return Snippet(
        source_doc=document.name,
        source=document.source,
        heading=heading,
        content=content if len(content) <= MAX_SNIPPET_CHARS else f"{content[:MAX_SNIPPET_CHARS]}…",
        score=round(score, 6),
    )


def _best(hits: Iterable[Hit], count: int) -> list[Snippet]:
    return [_snippet(*hit) for hit in heapq.nlargest(count, hits, key=lambda hit: hit[2])]


_KEPT_NS = 60 * 10**9


class _DetectedStacks(NamedTuple):
    at: int
    stamps: dict[str, Signature]
    stacks: frozenset[str]


_detected: dict[Path, _DetectedStacks] = {}


def stacks_in_use(workspace: Workspace) -> frozenset[str]:
    """Return the workspace's stacks, for ranking.

    Detecting them lists every file, which costs more than a search. So they are detected again only when
    something at the top of the workspace changes, or after a minute.
    """
    started, stamps = time.time_ns(), _top_level_stamps(workspace.root)
    last = _detected.get(workspace.root)
    if last and last.stamps == stamps and 0 <= started - last.at < _KEPT_NS:
        return last.stacks
    stacks = frozenset(project.stack for project in detect_projects(workspace, strict=False))
    if all(is_settled(stamp, started) for stamp in stamps.values()):
        _detected[workspace.root] = _DetectedStacks(started, stamps, stacks)
    return stacks


def _top_level_stamps(root: Path) -> dict[str, Signature]:
    paths = [name for name in os.listdir(root) if name not in (".git", STATE_DIR)]
    stamps = {}
    for path in (*paths, f"{STATE_DIR}/stacks.yaml"):
        try:
            stamps[path] = signature(os.stat(f"{root}/{path}"))
        except OSError:
            continue
    return stamps
