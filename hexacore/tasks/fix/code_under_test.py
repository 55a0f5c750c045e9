"""The code under test: the files that a failure leads to through the import graph, likeliest first."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from statistics import median

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.languages.base.codebase import parent
from hexacore.models.checks import Failure
from hexacore.tasks.fix.patches import holds_keys
from hexacore.workspace.context import Context
from hexacore.workspace.disk import read_text
from hexacore.workspace.listing import ignored, list_tree
from hexacore.workspace.projects import Project

_MOST_FILES = 300
_LINES_ABOVE, _LINES_BELOW = 15, 25
_WORD = re.compile(r"[^\W\d]\w{2,}")


@dataclass
class Suspect:
    path: str
    distance: int
    """How many imports lead to it from a failure."""
    lines: list[str]
    words: set[str]
    failing_lines: list[int]
    """Counted from 0."""
    is_recent: bool = False


@dataclass(frozen=True)
class Excerpt:
    path: str
    first_line: int
    text: str
    is_whole: bool


def code_under_test(
    context: Context, project: Project, failures: Sequence[Failure], room: int, mask: Callable[[str], str]
) -> tuple[list[Excerpt], list[str]]:
    """Excerpts of at most `room` characters together, and the other files that the failures lead to."""
    distances = with_import_graph(context, lambda graph: _reached(graph, project, failures))
    waiting = _read(context, distances, failures)
    counts = Counter(word for suspect in waiting for word in suspect.words)
    rarity = {word: math.log(1 + len(waiting) / count) for word, count in counts.items()}
    # The names in what is shown lead on to the files that define them.
    leads = dict.fromkeys(_words(f"{one.test_name} {one.error_message}" for one in failures), 1.0)

    def promise(suspect: Suspect) -> tuple[bool, float]:
        shared = sum(leads[word] * rarity[word] for word in suspect.words & leads.keys())
        likelihood = (1 + shared / math.log(3 + len(suspect.words))) * (3 if suspect.is_recent else 1)
        return bool(suspect.failing_lines) and len(excerpts) < 3, likelihood / (1 + suspect.distance / 2)

    excerpts: list[Excerpt] = []
    share = room if sum(len(line) for one in waiting for line in one.lines) < room else room // 4
    left_out = []
    while waiting and room > share // 10:
        waiting.remove(suspect := max(waiting, key=promise))
        weights = {word: leads[word] * rarity[word] for word in suspect.words & leads.keys()}
        # Whole, since an excerpt could cut a key off from the line that gives it away.
        suspect.lines = mask("".join(suspect.lines)).splitlines(keepends=True)
        shown = list(_excerpts(suspect, weights, min(share, room)))
        left_out += [] if shown else [suspect.path]
        room -= sum(len(one.text) + len(one.path) + 40 for one in shown)
        excerpts += shown
        leads = dict.fromkeys(_words(one.text for one in shown), 1 / (1 + suspect.distance)) | leads
    return excerpts, left_out + [one.path for one in sorted(waiting, key=promise, reverse=True)]


def _reached(graph: ImportGraph, project: Project, failures: Sequence[Failure]) -> dict[str, int]:
    """Only source files are in a graph: none that is ignored, generated or a link."""
    reports, in_folder = graph.reports, defaultdict(list)
    for path, report in reports.items():
        if not report.test:
            in_folder[parent(path)].append(path)
    named = {part for one in failures for part in re.split(r"::| > ", one.test_name)}
    stems = {word for one in failures for word in _WORD.findall(one.test_name)}
    roots = [one.file for one in failures if one.file in reports]
    roots += [
        path
        for path in reports
        if path in named or (reports[path].test and PurePosixPath(path).stem in stems)
    ]
    distances = dict.fromkeys(map(str, roots), 0)
    for path in (queue := list(distances)):
        targets = [edge.target.rstrip("/") for edge in reports[path].edges]
        # In Go, a file uses the rest of its package without importing it.
        for target in (*targets, *([parent(path)] if distances[path] == 0 else ())):
            for file in [target] if target in reports else in_folder[target]:
                if file not in distances and len(queue) < _MOST_FILES:
                    distances[file] = distances[path] + (1 if target in targets else 2)
                    queue.append(file)
    if all(reports[path].test for path in distances):
        # No import was found: the language has no parser, or the test runs the program from outside.
        own = [
            file
            for files in in_folder.values()
            for file in files
            if PurePosixPath(file).is_relative_to(project.dir)
        ]
        distances |= dict.fromkeys(own[:_MOST_FILES], 1)
    return distances


def _read(context: Context, distances: dict[str, int], failures: Sequence[Failure]) -> list[Suspect]:
    root = context.workspace.root
    private = ignored(root, list(distances), in_git=list_tree(root).in_git, even_tracked=True)
    paths = {
        name: context.workspace.resolve(name)
        for name in distances
        if name not in private and not holds_keys(name)
    }
    times = {name: path.stat().st_mtime for name, path in paths.items()}
    usual = median(times.values()) if times else 0
    texts = {name: read_text(path) for name, path in paths.items()}
    return [
        Suspect(
            name,
            distances[name],
            text.splitlines(keepends=True),
            _words([text, name]),
            [one.line - 1 for one in failures if one.file == name and one.line],
            is_recent=times[name] > usual + 2,
        )
        for name, text in texts.items()
        if text.strip()
    ]


def _excerpts(suspect: Suspect, weights: dict[str, float], room: int) -> Iterator[Excerpt]:
    lines = suspect.lines
    if sum(map(len, lines)) <= room:
        yield Excerpt(suspect.path, 1, "".join(lines), is_whole=True)
        return
    words = [_words([line]) & weights.keys() for line in lines]
    repeats = Counter(word for found in words for word in found)
    worth = [sum(weights[word] / repeats[word] for word in found) for found in words]
    leading = sorted(range(len(lines)), key=lambda index: -worth[index])[:30]
    chosen: set[int] = set()
    for index, above, below in [
        *((line, _LINES_ABOVE, 4) for line in suspect.failing_lines),
        *((line, 3, _LINES_BELOW) for line in leading if worth[line]),
    ]:
        window = set(range(max(0, index - above), min(len(lines), index + below))) - chosen
        if (size := sum(len(lines[line]) for line in window)) <= room:
            chosen, room = chosen | window, room - size
    for start in sorted(line for line in chosen if line - 1 not in chosen):
        end = next(line for line in range(start, len(lines) + 1) if line not in chosen)
        yield Excerpt(suspect.path, start + 1, "".join(lines[start:end]), is_whole=False)


def _words(texts: Iterable[str]) -> set[str]:
    return {word.lower() for text in texts for word in _WORD.findall(text)}
