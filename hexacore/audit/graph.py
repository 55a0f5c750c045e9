"""From a workspace to each file's edges and findings, redoing only what a change can have affected."""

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


class FileReport(NamedTuple):
    scan: FileScan
    resolver: Resolver | None
    test: bool
    edges: list[Edge]
    unresolved: list[tuple[int, str]]
    findings: list[AuditFinding]
    uses: dict[Slice, Edge]


@dataclass
class ImportGraph:
    inventory: Inventory
    reports: dict[str, FileReport] = field(default_factory=dict)
    """Sorted by path."""
    unjudged: dict[str, FileReport] = field(default_factory=dict)
    """Generated and ignored files. Only a `whole` survey has them."""
    skipped: dict[str, str] = field(default_factory=dict)
    excluded: Counter[str] = field(default_factory=Counter)


class _Stage:
    """All that holds for as long as the list of files and the settings stay the same."""

    def __init__(self, key: object, inventory: Inventory) -> None:
        self.key, self.inventory = key, inventory
        self.judge = RuleChecker(inventory)
        self.needed = {
            path: source.language is not None
            for path, source in inventory.sources.items()
            if not source.left_out or _declares(source)
        }
        self.resolvers: dict[str, tuple[Codebase, Resolver]] = {}
        self.reports: dict[str, FileReport] = {}

    def wanted(self, whole: bool) -> dict[str, bool]:
        """The files to scan, and whether to parse each."""
        sources = self.inventory.sources
        return {path: one.language is not None for path, one in sources.items()} if whole else self.needed


def _declares(source: SourceFile) -> bool:
    return source.language is not None and all_languages()[source.language].resolver.needs_declarations


class _Surveyor:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._scans: ScanCache | None = None
        self._stages: list[_Stage] = []
        self._listed: list[str] = []

    def survey(self, context: Context, conclude: Callable[[ImportGraph], T], whole: bool) -> T:
        # Listing takes as long as all the rest and most edits don't change the list, so both go at once.
        early: list[T] = []
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(list_files, context.workspace.root)
            # A real error comes up again below.
            with suppress(HexaCoreError, OSError):
                if self._listed:
                    early.append(conclude(self._survey(context, self._listed, whole)))
                else:
                    load_catalog(context.workspace)
                    load_settings(context.workspace)
        if early and listing.result() == self._listed:
            return early[0]
        self._listed = listing.result()
        return conclude(self._survey(context, self._listed, whole))

    def _survey(self, context: Context, listed: list[str], whole: bool) -> ImportGraph:
        self._scans = self._scans or ScanCache(context.workspace, listed)
        stage = self._stage(context, listed)
        scans = self._scans.refresh(context, stage.wanted(whole), stage.inventory.sources)
        # Git lists a deleted file until the deletion is staged.
        while absent := stage.wanted(whole).keys() - scans.keys():
            listed = [path for path in listed if path not in absent]
            stage = self._stage(context, listed)
            if not stage.wanted(whole).keys() <= scans.keys():
                scans = self._scans.refresh(context, stage.wanted(whole), stage.inventory.sources)
        survey = ImportGraph(stage.inventory, excluded=stage.inventory.excluded.copy())
        _prepare_resolvers(context, stage, scans)
        for count, (path, source) in enumerate(stage.inventory.sources.items()):
            if count % 256 == 0:
                context.raise_if_stopped()
            scan = scans.get(path) or FileScan()
            try:
                _enter(survey, stage, path, source, scan, whole)
            except RecursionError:
                survey.skipped[path] = "its imports lead through too many steps to be followed"
        for codebase, _ in stage.resolvers.values():
            survey.skipped |= codebase.problems
        return survey

    def _stage(self, context: Context, listed: list[str]) -> _Stage:
        settings = load_settings(context.workspace)
        projects = detect_projects(context.workspace, listed, strict=False)
        stacks = list(load_catalog(context.workspace).stacks.values())
        key = (listed, projects, stacks, settings, list(settings.layers))
        found = next((stage for stage in self._stages if stage.key == key), None)
        found = found or _Stage(key, Inventory(listed, projects, stacks, settings))
        # Two, for the list with deleted files and the one without.
        self._stages = [found, *(stage for stage in self._stages if stage is not found)][:2]
        return found


def _enter(
    survey: ImportGraph, stage: _Stage, path: str, source: SourceFile, scan: FileScan, whole: bool
) -> None:
    if reason := source.left_out or _left_out(scan):
        survey.excluded[reason] += 1
        if whole and not scan.problem:
            survey.unjudged[path] = _report(stage, path, source, scan)
    elif scan.problem:
        survey.skipped[path] = scan.problem
    else:
        survey.reports[path] = _report(stage, path, source, scan)
        if source.language is None and not source.test:
            kind = suffix_of(path) or "such"
            survey.skipped[path] = f"its imports were not analysed, as there is no parser for {kind} files"


def _left_out(scan: FileScan) -> str | None:
    return "generated" if scan.facts.generated else "links" if scan.problem == LINK else None


def _prepare_resolvers(context: Context, stage: _Stage, scans: dict[str, FileScan]) -> None:
    sources = stage.inventory.sources
    for name in sorted({source.language for source in sources.values() if source.language}):
        context.raise_if_stopped()
        declarations = {
            path: scans[path].facts.declarations if path in stage.needed else ()
            for path, source in sources.items()
            if source.language == name
        }
        known = stage.resolvers.get(name)
        if known and known[0].declarations == declarations and known[0].is_current():
            continue
        if language := all_languages().get(name):
            codebase = Codebase(context.workspace.root, stage.inventory.files, declarations)
            try:
                stage.resolvers[name] = codebase, language.resolver.create(codebase)
            except RecursionError:
                raise HexaCoreError(
                    f"An import in the {name} code leads through hundreds of modules or re-exports, "
                    "too many to follow; shorten it."
                ) from None


def _report(stage: _Stage, path: str, source: SourceFile, scan: FileScan) -> FileReport:
    resolver = stage.resolvers[source.language][1] if source.language else None
    known = stage.reports.get(path)
    if known and known.scan is scan and known.resolver is resolver:
        return known
    test = source.test or (resolver is not None and resolver.is_test(path))
    edges, unresolved = _resolve(resolver, path, scan.facts.references, test)
    lines = scan.lines - scan.facts.test_lines
    findings, uses = ([], {}) if test else stage.judge.judge(path, lines, edges)
    stage.reports[path] = FileReport(scan, resolver, test, edges, unresolved, findings, uses)
    return stage.reports[path]


def _resolve(
    resolver: Resolver | None, path: str, references: Sequence[Reference], in_test: bool
) -> tuple[list[Edge], list[tuple[int, str]]]:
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


_lookup = threading.Lock()


@lru_cache(maxsize=4)
def _surveyor(_root: Path) -> _Surveyor:
    return _Surveyor()


def with_import_graph(context: Context, conclude: Callable[[ImportGraph], T], *, whole: bool = False) -> T:
    """`conclude` must change nothing: its first answer is thrown away if files have come or gone.

    Audits of one workspace take turns, and the later ones find the work done.
    """
    with _lookup:
        surveyor = _surveyor(context.workspace.root)
    while not surveyor.lock.acquire(timeout=0.1):
        context.raise_if_stopped()
    try:
        return surveyor.survey(context, conclude, whole)
    finally:
        surveyor.lock.release()
