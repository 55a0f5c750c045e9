"""The functions that a change to the product's code touches, with probes for them and mutants of them."""

import os
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from hexacore.languages import all_languages
from hexacore.languages.base.code_map import CodeMap, CodeUnit
from hexacore.languages.base.mutations import Mutation
from hexacore.languages.base.probes import PROBE, Edit, Edits, Probing, apply_edits, insert
from hexacore.models.findings import FileChange
from hexacore.parsers.syntax.trees import blank
from hexacore.tasks.proof.code_maps import language_of, read_code_maps
from hexacore.workspace.context import Context

MODULE = "<module>"
"""The name under which a file's top-level code is listed among the functions."""
MOST_MUTANTS = 7

FailureCause = Literal["missing_name", "deprecation", "behaviour"]


@dataclass(frozen=True, order=True)
class ChangedFunction:
    file: str
    line: int
    name: str


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    change: str
    content: bytes = field(repr=False)
    """The whole file."""


class _Importer(NamedTuple):
    """A file that must hold the preamble for the probes of another."""

    path: str
    content: bytes
    preamble: Edits


class _ChangedFile(NamedTuple):
    path: str
    content: bytes
    probing: Probing
    before: CodeMap
    after: CodeMap
    units: list[CodeUnit]
    """Those that were added or changed."""
    importer: _Importer | None

    def entries(self) -> Iterator[tuple[ChangedFunction, Edits]]:
        """Yield each function that gets a probe, with the edits that put it there."""
        functions = [unit for unit in self.units if unit.entry]
        for unit in functions:
            yield ChangedFunction(self.path, unit.line, unit.name), unit.entry
        lines = [unit.line for unit in self.units if not unit.is_function]
        if lines and self.after.load_entry and not functions:
            yield ChangedFunction(self.path, min(lines), MODULE), self.after.load_entry

    def mutations(self, unit: CodeUnit) -> list[Mutation]:
        """Return the mutations on a unit's changed lines, with one of each kind ahead of the others."""
        changed = self._changed_lines(unit)
        by_rank: dict[int, list[Mutation]] = {}
        for mutation in sorted(unit.mutations):
            if lines := changed.intersection(range(mutation.first_line, mutation.last_line + 1)):
                by_rank.setdefault(mutation.rank, []).append(mutation._replace(first_line=min(lines)))
        return list(filter(None, chain.from_iterable(zip_longest(*by_rank.values()))))

    def _changed_lines(self, unit: CodeUnit) -> set[int]:
        old = [
            code for earlier in self.before.units if earlier.name == unit.name for _, code in earlier.lines
        ]
        matcher = SequenceMatcher(None, old, [code for _, code in unit.lines])
        kept = {
            index for _, start, size in matcher.get_matching_blocks() for index in range(start, start + size)
        }
        return {line for index, (line, _) in enumerate(unit.lines) if index not in kept}


class ChangedCode:
    """The functions and statements that a change adds or changes. Get one from `read_changed_code`."""

    def __init__(self, files: Sequence[_ChangedFile], unreadable: list[str]) -> None:
        self._files = files
        self.is_changed = bool(files or unreadable)
        """A statement or a value was added or changed, or may have been, in a file that is unreadable."""
        self.unreadable = unreadable
        """The changed files that could not be parsed."""
        self.functions = sorted({function for file in files for function, _ in file.entries()})
        self.unprobed = sorted(unit.name for file in files for unit in file.units if unit.bars_probes)
        """The names of the changed functions that can't take a probe."""
        # New names, so that neither an earlier run's markers nor a runner's cached results are believed.
        run = secrets.token_hex(4)
        self._markers = {function: f"hexacore_{run}_{index}" for index, function in enumerate(self.functions)}

    def with_probes(self, folder: Path) -> dict[str, bytes]:
        """Return the new content of each file that gets probes. They write in `folder`, which is created."""
        folder.mkdir(parents=True, exist_ok=True)
        probed = [file for file in self._files if any(file.entries())]
        contents = {file.path: file.content for file in probed}
        edits = {file.path: file.after.preamble + self._probes(file, folder) for file in probed}
        for importer in filter(None, (file.importer for file in probed)):
            contents.setdefault(importer.path, importer.content)
            edits.setdefault(importer.path, importer.preamble)
        return {path: apply_edits(content, edits[path]) for path, content in contents.items()}

    def reached(self, folder: Path) -> set[ChangedFunction]:
        """Return the functions whose probes have run."""
        return {function for function, name in self._markers.items() if os.path.lexists(folder / name)}

    def mutants(self) -> list[Mutant]:
        """Return files with one fault each on a changed line, the most telling of each function first."""
        queues = [
            [(file, mutation) for mutation in file.mutations(unit)]
            for file in self._files
            for unit in file.units
        ]
        rounds = (sorted(filter(None, turn), key=lambda pair: pair[1].rank) for turn in zip_longest(*queues))
        return [_mutant(*pair) for pair in islice(chain.from_iterable(rounds), MOST_MUTANTS)]

    def _probes(self, file: _ChangedFile, folder: Path) -> Edits:
        edits: list[Edit] = []
        markers: dict[Path, None] = {}
        for function, entry in file.entries():
            markers[marker := folder / self._markers[function]] = None
            probe = file.probing.probe(marker)
            edits += (edit._replace(text=edit.text.replace(PROBE, probe)) for edit in entry)
        if runtime := file.probing.runtime(list(markers)):
            edits += insert(len(file.content), f"\n{runtime}\n")
        return tuple(edits)


def _mutant(file: _ChangedFile, mutation: Mutation) -> Mutant:
    content = apply_edits(file.content, file.after.mutant_preamble + mutation.edits)
    return Mutant(file.path, mutation.first_line, mutation.change, content)


def read_changed_code(context: Context, changes: Sequence[FileChange]) -> ChangedCode:
    """Compare the syntax trees of the product's changed source files."""
    old = {change.path: change.before for change in changes if change.before}
    new = {change.path: change.after for change in changes if change.after}
    maps = read_code_maps(context, [*old.items(), *new.items()])
    before = {path: maps.get((path, content), CodeMap()) for path, content in old.items()}
    after = {path: maps[path, content] for path, content in new.items() if (path, content) in maps}
    departed = Counter(
        digest for path in old for digest in _departed(before[path], after.get(path, CodeMap()))
    )
    files, unreadable = [], [path for path in new if path not in after and new[path] != old.get(path)]
    for path, code_map in sorted(after.items()):
        earlier, language = before.get(path, CodeMap()), language_of(path)
        if language and (units := _changed_units(earlier, code_map, departed)):
            importer = _read_importer(context, code_map.importer, new) if code_map.importer else None
            if any(unit.is_broken for unit in units) or (code_map.importer is not None and not importer):
                unreadable.append(path)
            else:
                files.append(
                    _ChangedFile(path, new[path], language.probes, earlier, code_map, units, importer)
                )
    return ChangedCode(files, sorted(unreadable))


def _read_importer(context: Context, path: str, changed: dict[str, bytes]) -> _Importer | None:
    """Return the file that holds the imports of another, or None if it can't be read."""
    if path.startswith(("../", "/")):
        return None
    try:
        content = changed.get(path) or (context.workspace.root / path).read_bytes()
    except OSError:
        return None
    code_map = read_code_maps(context, [(path, content)]).get((path, content))
    return _Importer(path, content, code_map.preamble) if code_map else None


def _departed(before: CodeMap, after: CodeMap) -> list[str]:
    """Return the digests of the units that have left their place, and so may turn up in another."""
    names = {unit.name for unit in after.units if unit.is_function}
    return [unit.digest for unit in _surplus(before, after) if not (unit.is_function and unit.name in names)]


def _changed_units(before: CodeMap, after: CodeMap, departed: Counter[str]) -> list[CodeUnit]:
    """Return the units that are new in `after`. Those that were only moved are taken out of `departed`."""
    names = {unit.name for unit in before.units if unit.is_function}
    changed = []
    for unit in _surplus(after, before):
        if departed[unit.digest] and not (unit.is_function and unit.name in names):
            departed[unit.digest] -= 1
        else:
            changed.append(unit)
    return changed


def _surplus(version: CodeMap, other: CodeMap) -> Iterator[CodeUnit]:
    """Yield the units that the other version does not have."""
    others = Counter((unit.name, unit.digest) for unit in other.units)
    for unit in version.units:
        others[unit.name, unit.digest] -= 1
        if others[unit.name, unit.digest] < 0:
            yield unit


def with_inline_tests_of(context: Context, path: str, code: bytes, tests: bytes) -> bytes:
    """Return `code` with the inline tests of another version, `tests`, in place of its own."""
    maps = read_code_maps(context, [(path, code), (path, tests)])
    if (path, code) not in maps or (path, tests) not in maps:
        return code
    own, other = maps[path, code], maps[path, tests]
    if _inline_tests(own, code) == _inline_tests(other, tests):
        return code
    # The last test of a scope gives its place to the others. Blanks keep the code on its lines.
    places = dict(own.scope_ends) | {test.scope: test.span[1] for test in own.inline_tests}
    edits = [Edit(*span, blank(code[slice(*span)]).decode().replace(" ", "")) for _, span in own.inline_tests]
    for scope, test in _inline_tests(other, tests):
        if scope in places:
            edits += insert(places[scope], f"\n{test.decode(errors='surrogateescape')}\n")
    return apply_edits(code, edits)


def _inline_tests(code_map: CodeMap, content: bytes) -> list[tuple[str, bytes]]:
    return [(scope, content[slice(*span)]) for scope, span in code_map.inline_tests]


def failure_cause(path_of_test: str, message: str) -> FailureCause:
    """Return why a test failed: it could not load or call the code, it met a deprecation, or else."""
    language = language_of(path_of_test)
    # Some runners name a package or a project where no test could be built.
    probings = [language.probes] if language else [other.probes for other in all_languages().values()]
    if any(re.search(probing.deprecation, message) for probing in probings):
        return "deprecation"
    if any(re.search(probing.missing_name, message) for probing in probings):
        return "missing_name"
    return "behaviour"
