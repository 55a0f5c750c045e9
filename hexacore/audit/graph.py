"""Builds a workspace's import graph, with each file's findings, redoing only what a change can affect."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from hexacore.audit.inventory import Inventory, SourceFile
from hexacore.audit.rules import AuditFinding, Edge, RuleChecker
from hexacore.audit.scans import LINK, FileScan, ScanCache
from hexacore.audit.settings import load_settings
from hexacore.languages import all_languages
from hexacore.languages.base.codebase import Codebase
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolver, Slice
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.context import Context
from hexacore.workspace.listing import list_files
from hexacore.workspace.projects import detect_projects
from hexacore.workspace.stacks import load_catalog

T = TypeVar("T")

_lookup_lock = threading.Lock()


class FileReport(NamedTuple):
    """A file's node in the import graph."""

    scan: FileScan
    resolver: Resolver | None
    test: bool
    edges: list[Edge]
    unresolved: list[tuple[int, str]]
    """The line and the name of each reference that should lead into the workspace, and doesn't."""
    findings: list[AuditFinding]
    uses: dict[Slice, Edge]
    """Its first edge to each other slice."""


@dataclass
class ImportGraph:
    """The source files of a workspace, and what each depends on."""

    inventory: Inventory
    reports: dict[str, FileReport] = field(default_factory=dict)
    """Sorted by path."""
    unjudged: dict[str, FileReport] = field(default_factory=dict)
    """Generated and ignored files. Only a `whole` graph has them."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The files that could not be analysed, each with the reason."""
    excluded: Counter[str] = field(default_factory=Counter)
    """How many source files were left out on purpose, by reason."""


def with_import_graph(context: Context, use: Callable[[ImportGraph], T], *, whole: bool = False) -> T:
    """Bring the workspace's import graph up to date, and return what `use` makes of it.

    `use` must change nothing: its first answer is thrown away if files have come or gone. A `whole` graph has
    the generated and ignored files too. Audits of a workspace take turns, and later ones find the work done.
    """
    with _lookup_lock:
        cache = _graph_cache(context.workspace.root)
    while not cache.lock.acquire(timeout=0.1):
        context.raise_if_stopped()
    try:
        return cache.update(context, use, whole)
    finally:
        cache.lock.release()


class _GraphBuilder:
    """Builds graphs, reusing its earlier work, while the list of files and the settings stay the same."""

    def __init__(self, key: object, inventory: Inventory) -> None:
        self.key, self.inventory = key, inventory
        self._rules = RuleChecker(inventory)
        self._needed = {
            path: source.language is not None
            for path, source in inventory.sources.items()
            if not source.left_out or _needs_declarations(source)
        }
        self._resolvers: dict[str, tuple[Codebase, Resolver]] = {}
        self._reports: dict[str, FileReport] = {}

    def wanted(self, whole: bool) -> dict[str, bool]:
        """Return the files to scan, and whether to parse each."""
        if not whole:
            return self._needed
        return {path: source.language is not None for path, source in self.inventory.sources.items()}

    def build(self, context: Context, scans: dict[str, FileScan], whole: bool) -> ImportGraph:
        sources = self.inventory.sources
        for language in sorted({source.language for source in sources.values() if source.language}):
            context.raise_if_stopped()
            self._update_resolver(context.workspace.root, language, scans)
        graph = ImportGraph(self.inventory, excluded=self.inventory.excluded.copy())
        for count, (path, source) in enumerate(sources.items()):
            if count % 256 == 0:
                context.raise_if_stopped()
            try:
                self._add_file(graph, path, source, scans.get(path) or FileScan(), whole)
            except RecursionError:
                graph.skipped[path] = "its imports lead through too many steps to be followed"
        for codebase, _ in self._resolvers.values():
            graph.skipped |= codebase.problems
        return graph

    def _update_resolver(self, root: Path, language: str, scans: dict[str, FileScan]) -> None:
        """Make a new resolver for the language, unless its declarations and manifests are as they were."""
        declarations = {
            path: scans[path].facts.declarations if path in self._needed else ()
            for path, source in self.inventory.sources.items()
            if source.language == language
        }
        known, _ = self._resolvers.get(language, (None, None))
        if known and known.declarations == declarations and known.is_current():
            return
        codebase = Codebase(root, self.inventory.files, declarations)
        try:
            self._resolvers[language] = codebase, all_languages()[language].resolver.create(codebase)
        except RecursionError:
            raise HexaCoreError(
                f"An import in the {language} code leads through hundreds of modules or re-exports, "
                "too many to follow; shorten it."
            ) from None

    def _add_file(
        self, graph: ImportGraph, path: str, source: SourceFile, scan: FileScan, whole: bool
    ) -> None:
        if reason := source.left_out or _why_left_out(scan):
            graph.excluded[reason] += 1
            if whole and not scan.problem:
                graph.unjudged[path] = self._report(path, source, scan)
        elif scan.problem:
            graph.skipped[path] = scan.problem
        else:
            graph.reports[path] = self._report(path, source, scan)
            if source.language is None and not source.test:
                kind = suffix_of(path) or "such"
                graph.skipped[path] = f"its imports were not analysed, as there is no parser for {kind} files"

    def _report(self, path: str, source: SourceFile, scan: FileScan) -> FileReport:
        resolver = self._resolvers[source.language][1] if source.language else None
        known = self._reports.get(path)
        if known and known.scan is scan and known.resolver is resolver:
            return known
        test = source.test or (resolver is not None and resolver.is_test(path))
        edges, unresolved = _resolve(resolver, path, scan.facts.references, test)
        lines = scan.lines - scan.facts.test_lines
        findings, uses = ([], {}) if test else self._rules.check(path, lines, edges)
        self._reports[path] = FileReport(scan, resolver, test, edges, unresolved, findings, uses)
        return self._reports[path]


def _needs_declarations(source: SourceFile) -> bool:
    return source.language is not None and all_languages()[source.language].resolver.needs_declarations


def _why_left_out(scan: FileScan) -> str | None:
    return "generated" if scan.facts.generated else "links" if scan.problem == LINK else None


def _resolve(
    resolver: Resolver | None, path: str, references: Sequence[Reference], in_test: bool
) -> tuple[list[Edge], list[tuple[int, str]]]:
    """Return a file's edges and its unresolved references."""
    edges: dict[tuple[int, str], Edge] = {}
    unresolved = set()
    for reference, target in resolver.resolve(path, references) if resolver else ():
        if target is None:
            unresolved.add((reference.line, reference.name))
        elif target != path:
            edge = Edge(reference.line, target, reference.type_only, in_test or reference.test)
            # Of two uses on one line, the one that counts for more stays.
            twin = edges.get((edge.line, target))
            if twin is None or (edge.test, edge.type_only) < (twin.test, twin.type_only):
                edges[edge.line, target] = edge
    return sorted(edges.values()), sorted(unresolved)


class _GraphCache:
    """All that is kept of a workspace between audits."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._scans: ScanCache | None = None
        self._builders: list[_GraphBuilder] = []
        self._listed: list[str] = []

    def update(self, context: Context, use: Callable[[ImportGraph], T], whole: bool) -> T:
        # Listing takes as long as all the rest and most edits don't change the list, so both go at once.
        early: list[T] = []
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(list_files, context.workspace.root)
            # A real error comes up again below.
            with suppress(HexaCoreError, OSError):
                if self._listed:
                    early.append(use(self._graph(context, self._listed, whole)))
                else:
                    load_catalog(context.workspace)
                    load_settings(context.workspace)
        if early and listing.result() == self._listed:
            return early[0]
        self._listed = listing.result()
        return use(self._graph(context, self._listed, whole))

    def _graph(self, context: Context, listed: list[str], whole: bool) -> ImportGraph:
        self._scans = self._scans or ScanCache(context.workspace, listed)
        builder = self._builder(context, listed)
        scans = self._scans.refresh(context, builder.wanted(whole), builder.inventory.sources)
        # Git lists a deleted file until the deletion is staged.
        while absent := builder.wanted(whole).keys() - scans.keys():
            listed = [path for path in listed if path not in absent]
            builder = self._builder(context, listed)
            if not builder.wanted(whole).keys() <= scans.keys():
                scans = self._scans.refresh(context, builder.wanted(whole), builder.inventory.sources)
        return builder.build(context, scans, whole)

    def _builder(self, context: Context, listed: list[str]) -> _GraphBuilder:
        settings = load_settings(context.workspace)
        projects = detect_projects(context.workspace, listed, strict=False)
        stacks = list(load_catalog(context.workspace).stacks.values())
        key = (listed, projects, stacks, settings, list(settings.layers))
        found = next((builder for builder in self._builders if builder.key == key), None)
        found = found or _GraphBuilder(key, Inventory(listed, projects, stacks, settings))
        # Two are kept, for the list with deleted files and the one without.
        self._builders = [found, *(builder for builder in self._builders if builder is not found)][:2]
        return found


@lru_cache(maxsize=4)
def _graph_cache(_root: Path) -> _GraphCache:
    return _GraphCache()
