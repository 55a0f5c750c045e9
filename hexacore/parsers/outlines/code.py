"""Puts together the outline of a file of code: its marks, its functions, its tests and what they assert."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hexacore.parsers.outlines.assertions import GuardFinder, find_rows, find_sites, site_words
from hexacore.parsers.outlines.branches import find_branches
from hexacore.parsers.outlines.dialect import Dialect, Span, Syntax, Unit, Units, holds
from hexacore.parsers.outlines.functions import Functions
from hexacore.parsers.outlines.marks import find_marks
from hexacore.parsers.outlines.outline import ALWAYS, Assertion, Case, Mark, Outline, Words, digest, literals
from hexacore.parsers.outlines.stubs import find_stubs
from hexacore.parsers.outlines.variables import Variables
from hexacore.parsers.syntax.trees import ancestors

_FILLER = re.compile(r"""[{}()]$|(?:pass|return|nil|null|None|true|:ok|Ok|\.\.\.|=>|async|function|_)$|\"""")
_SKIPS = ("skip", "xfail")
# A larger file is data or generated, and reading its tables could use up the time for its marks.
_LARGEST_PRODUCT_FILE = 400_000


def read_code(path: str, source: bytes, dialect: Dialect, *, is_test: bool) -> Outline:
    """Return the outline of a test file, or of a source file and the tests inside it."""
    syntax = Syntax(path, source, dialect)
    tests = [(0, len(syntax.source) + 1)] if is_test else dialect.inline_tests(syntax)
    marks = find_marks(syntax, tests)
    outline = Outline()
    if tests:
        test_code = _TestCode(syntax, tests)
        outline = test_code.outline(marks)
        marks = [(offset, test_code.with_reach(offset, mark)) for offset, mark in marks]
    doctests = tuple(dialect.doctests(syntax))
    inline = [(case.line, case.digest + "".join(mark.key for mark in case.marks)) for case in doctests]
    inline += [(syntax.line(span[0]), digest(syntax.words(span))) for span in tests]
    if not is_test and len(source) <= _LARGEST_PRODUCT_FILE:
        outline = _with_product_code(outline, syntax, tests)
    return outline._replace(
        marks=(*(mark for _, mark in marks if mark.kind not in _SKIPS), *outline.marks),
        cases=outline.cases + doctests,
        inline=tuple(inline),
    )


def _with_product_code(outline: Outline, syntax: Syntax, tests: Sequence[Span]) -> Outline:
    """Return the outline with the functions, branches and stubs that are outside the file's tests."""
    functions = Functions(syntax, tests)
    return outline._replace(
        functions=tuple(functions.outlines()),
        branches=tuple(find_branches(syntax, functions)),
        stubs=tuple(find_stubs(syntax, functions)),
    )


class _TestCode:
    """Gives each assertion and skip to the unit that it belongs to. The unit None is the whole file."""

    def __init__(self, syntax: Syntax, tests: Sequence[Span]) -> None:
        self._syntax, self._tests = syntax, tests
        found = syntax.dialect.units(syntax)
        self._units = Units(unit for unit in found if any(holds(span, unit.span[1] - 1) for span in tests))
        self._variables = Variables(syntax, self._units)
        self._sites = find_sites(syntax, self._units, tests)
        self._guards = GuardFinder(syntax, self._sites)
        self._assertions: dict[Unit | None, list[Assertion]] = defaultdict(list)
        self._skips: dict[Unit | None, list[Mark]] = defaultdict(list)

    def outline(self, marks: Sequence[tuple[int, Mark]]) -> Outline:
        # First, since a variable that is a table is no input of an assertion, and no constant.
        rows = find_rows(self._syntax, self._units, self._sites, self._variables)
        for index, site in enumerate(self._sites):
            words, start = site_words(self._syntax, self._sites, index), site.span[0]
            meaning, inputs = self._variables.describe(words, start)
            guards = self._guards.guards_of(site.node)
            assertion = Assertion(self._syntax.line(start), words, meaning, inputs, guards)
            self._assertions[self._units.at(start)].append(assertion)
        for offset, mark in marks:
            if mark.kind in _SKIPS and not self._skips_one_row(offset):
                self._add_skip(offset, mark)
        cases = tuple(self._cases())
        constants, shared = self._variables.constants(), self._shared_literals()
        return Outline(tuple(self._skips[None]), cases, tuple(rows), constants, shared=shared)

    def with_reach(self, offset: int, mark: Mark) -> Mark:
        """Return a mark with its `reach`, if it is a mock."""
        if mark.kind != "mock" or (unit := self._reach_of(self._units.at(offset))) is None:
            return mark
        return mark._replace(reach=(self._syntax.line(unit.span[0]), self._syntax.line(unit.span[1] - 1)))

    def _shared_literals(self) -> Words:
        syntax = self._syntax
        in_tests = {at for unit in self._units.all if unit.kind == "test" for at in syntax.indexes(unit.span)}
        outside = [at for span in self._tests for at in syntax.indexes(span) if at not in in_tests]
        return tuple(dict.fromkeys(literals([syntax.tokens.words[at] for at in outside])))

    def _skips_one_row(self, offset: int) -> bool:
        """Return whether a skip is inside a test's table, whose rows are compared by themselves."""
        unit = self._units.at(offset)
        in_head = unit is not None and unit.kind == "test" and offset < unit.body[0]
        around = ancestors(self._syntax.at(offset))
        return in_head and any(outer.type in ("list", "tuple") for outer in around)

    def _add_skip(self, offset: int, mark: Mark) -> None:
        syntax, dialect, unit = self._syntax, self._syntax.dialect, self._units.at(offset)
        variable = self._variables.outer_name_at(offset)
        if unit is None:
            # `del test_x` and `test_x = skip(test_x)` are about that one.
            names = (variable, dialect.skipped_name(mark))
            if named := next((other for other in self._units.all if other.name in names), None):
                self._skips[self._reach_of(named)].append(mark)
                return
        is_outside_tests = unit is None or unit.kind == "group"
        if variable and is_outside_tests and not re.fullmatch(dialect.skip_variable, variable):
            # A skip that is given a name applies where that name is used.
            for use, _ in syntax.find(rf"(?:@|^{dialect.skip_variable}\b.*\b){re.escape(variable)}\b"):
                self._skips[self._units.at(use.start())].append(mark._replace(line=syntax.line(use.start())))
        else:
            self._skips[self._reach_of(unit)].append(mark)

    def _reach_of(self, unit: Unit | None) -> Unit | None:
        """Return the unit that a skip or mock in this one applies to. For set-up code, that is its group."""
        if unit and unit.kind == "helper" and self._syntax.dialect.is_setup(self._syntax, unit):
            return self._units.parents[unit]
        return unit

    def _cases(self) -> Iterator[Case]:
        if self._assertions[None]:
            yield Case("the file", "", 1, 1, False, "", assertions=tuple(self._assertions[None]))
        for unit in self._units.all:
            if unit.kind == "group" and not self._assertions[unit]:
                continue
            body = self._syntax.words(unit.body)
            yield Case(
                name=unit.name,
                group=" ".join(reversed([outer.name for outer in self._units.above(unit)])),
                line=self._syntax.line(unit.span[0]),
                end=self._syntax.line(unit.span[1] - 1),
                is_test=unit.kind == "test",
                digest=digest(body),
                is_empty=all(map(_FILLER.match, body)),
                assertions=tuple(self._assertions[unit]),
                marks=tuple(self._skips_of(unit)),
                is_reference=unit.is_reference,
                head=self._syntax.words((unit.span[0], unit.body[0])),
                body=body,
            )

    def _skips_of(self, unit: Unit) -> Iterator[Mark]:
        yield from self._skips[unit]
        if unit.kind != "test":
            return
        for outer in (*self._units.above(unit), None):
            yield from self._skips[outer]
        for guard in self._guards.guards_of(self._syntax.at(unit.span[0])):
            if guard.kind == "never":
                yield Mark("skip", guard.line, "a condition that never holds", ALWAYS)
