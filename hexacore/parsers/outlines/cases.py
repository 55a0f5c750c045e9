"""Putting a code file's outline together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hexacore.parsers.outlines.assertions import Guards, find_sites, words_of
from hexacore.parsers.outlines.dialect import Dialect, Span, Unit
from hexacore.parsers.outlines.marks import SELECTING, find_marks
from hexacore.parsers.outlines.outline import FOCUS, SKIP, Assertion, Case, Mark, Outline, digest
from hexacore.parsers.outlines.syntax import Syntax, holds
from hexacore.parsers.outlines.tables import find_rows
from hexacore.parsers.outlines.units import Units
from hexacore.parsers.outlines.variables import Variables
from hexacore.parsers.syntax.trees import ancestors

_FILLER = re.compile(r"""[{}()]$|(?:pass|return|nil|null|None|true|:ok|Ok|\.\.\.|=>|async|function|_)$|\"""")
_PREPARES = re.compile(r"set_?up|^before|^init|^TestMain$", re.IGNORECASE)


def read_code(path: str, source: bytes, dialect: Dialect, *, is_test: bool) -> Outline:
    syntax = Syntax(path, source, dialect)
    tests = [(0, len(syntax.source) + 1)] if is_test else dialect.inline_tests(syntax)
    marks = find_marks(syntax, tests)
    doctests = tuple(dialect.doctests(syntax))
    inline = [(case.line, case.digest + "".join(mark.key for mark in case.marks)) for case in doctests]
    outline = Outline(tuple(mark for _, mark in marks if mark.kind not in SELECTING or mark.kind == FOCUS))
    if tests:
        inline += [(syntax.line(span[0]), digest(syntax.words(span))) for span in tests]
        outline = _with_tests(outline, syntax, tests, marks)
    return outline._replace(cases=outline.cases + doctests, inline=tuple(inline))


def _with_tests(
    outline: Outline, syntax: Syntax, tests: Sequence[Span], marks: Sequence[tuple[int, Mark]]
) -> Outline:
    found = syntax.dialect.units(syntax)
    units = Units(unit for unit in found if any(holds(span, unit.span[1] - 1) for span in tests))
    variables = Variables(syntax, units)
    sites = find_sites(syntax, units, tests)
    rows = find_rows(syntax, units, sites, variables)
    guards = Guards(syntax, sites)
    assertions: dict[Unit | None, list[Assertion]] = defaultdict(list)
    for index, site in enumerate(sites):
        words, start = words_of(syntax, sites, index), site.span[0]
        described = variables.describe(words, start)
        assertions[units.at(start)].append(
            Assertion(syntax.line(start), words, *described, guards.of(site.node))
        )
    skips = _skips(syntax, units, variables, marks)
    cases = list(_cases(syntax, units, assertions, skips, guards))
    constants = (variables.value(binding) for binding in variables.outer if binding not in variables.tables)
    return outline._replace(
        marks=(*outline.marks, *skips[None]),
        cases=tuple(cases),
        rows=tuple(rows),
        constants=tuple(value for value in constants if value.is_data or value.is_expected),
    )


def _skips(
    syntax: Syntax, units: Units, variables: Variables, marks: Sequence[tuple[int, Mark]]
) -> dict[Unit | None, list[Mark]]:
    """By the unit that each applies to. None is the whole file."""
    found: dict[Unit | None, list[Mark]] = defaultdict(list)
    for offset, mark in marks:
        if mark.kind not in SELECTING or mark.kind == FOCUS:
            continue
        unit = units.at(offset)
        in_list = any(one.type in ("list", "tuple") for one in ancestors(syntax.at(offset)))
        if in_list and unit and unit.kind == "test" and offset < unit.body[0]:
            continue  # It marks one row of a table, and rows are compared by themselves.
        named = next((one.name for one in variables.outer if holds(one.value, offset)), "pytestmark")
        # `del test_x` and `test_x = skip(test_x)` are about that one.
        names = (named, mark.text.removeprefix("del "))
        if unit is None and (meant := next((one for one in units.all if one.name in names), None)):
            unit = meant
        elif named != "pytestmark" and (unit is None or unit.kind == "group"):
            # A skip with a name applies where that name is used.
            for match, _ in syntax.find(rf"(?:@|^pytestmark\b.*\b){re.escape(named)}\b"):
                found[units.at(match.start())].append(mark._replace(line=syntax.line(match.start())))
            continue
        if (
            unit
            and unit.kind == "helper"
            and (_PREPARES.search(unit.name) or "autouse" in _head(syntax, unit))
        ):
            unit = units.parent(unit)
        found[unit].append(mark)
    return found


def _head(syntax: Syntax, unit: Unit) -> str:
    return syntax.text((unit.span[0], unit.body[0]))


def _cases(
    syntax: Syntax,
    units: Units,
    assertions: dict[Unit | None, list[Assertion]],
    skips: dict[Unit | None, list[Mark]],
    guards: Guards,
) -> Iterator[Case]:
    if assertions[None]:
        yield Case("the file", "", 1, 1, False, "", assertions=tuple(assertions[None]))
    for unit in units.all:
        if unit.kind == "group" and not assertions[unit]:
            continue
        above = list(units.above(unit))
        body = syntax.words(unit.body)
        marks = [*skips[unit]]
        if unit.kind == "test":
            marks += [mark for outer in (*above, None) for mark in skips[outer]]
            dead = [guard for guard in guards.of(syntax.at(unit.span[0])) if guard.kind == "never"]
            marks += [Mark(SKIP, guard.line, "a condition that never holds", "always") for guard in dead]
        yield Case(
            name=unit.name,
            group=" ".join(outer.name for outer in reversed(above)),
            line=syntax.line(unit.span[0]),
            end=syntax.line(unit.span[1] - 1),
            is_test=unit.kind == "test",
            digest=digest(body),
            is_empty=all(map(_FILLER.match, body)),
            assertions=tuple(assertions[unit]),
            marks=tuple(marks),
        )
