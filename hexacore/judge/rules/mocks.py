"""Finds the tests that assert on a mock of their subject, and not on the code.

Mocking what the subject uses in its turn is ordinary, even where that has the same name. So a mock counts
only if it replaces the very function that an assertion calls, on the same object, class or module.
"""

import re
from collections.abc import Iterator, Sequence

from hexacore.judge.changed_file import FileVersion, surplus
from hexacore.judge.judged_change import LocatedCase
from hexacore.judge.operands import Call, filled, last_call, operands, variables
from hexacore.judge.rules.assertions import AssertionDiff, Loss
from hexacore.judge.weak_assertions import names_code
from hexacore.languages import all_conventions
from hexacore.parsers.outlines.outline import Assertion, Case, Mark

# These stand for the class that a group of tests is named after.
_DESCRIBED = frozenset({"subject", "described_class"})
_SETS_ANY_MEMBER = re.compile("setattr|patch")
_VERIFIES_MOCK = re.compile(r"(?i)called|receive|verify|^expects$|^call_(?:count|args)")


def mocked_subjects(diff: AssertionDiff, added_cases: Sequence[LocatedCase]) -> Iterator[Loss]:
    """Yield each function that an old test's kept assertions call, and that the test now replaces."""
    test = diff.new
    if test is None or diff.old.file is not test.file:
        return
    before = test.file.before
    old_mocks = _mocks_around(before, diff.old.case)
    mocks = list(surplus(old_mocks, _mocks_around(test.file.after, test.case), Mark.identity))
    redefined = _redefined_names(diff, test, added_cases)
    replaced = {}
    for old, new in diff.kept if mocks or redefined else ():
        for call in (*_subjects(old, test.case), *_subjects(new, test.case)):
            lines = [mock.line for mock in mocks if _replaces(mock, call, before)]
            if not call.receiver and call.name in redefined:
                lines.append(redefined[call.name])
            if lines:
                replaced[call.name] = lines[0]
    for name, line in sorted(replaced.items()):
        yield Loss("test_changed", line, f"`{name}`, which it tests, is replaced by a stand-in", (name,))


def asserts_only_on_mocks(test: LocatedCase) -> str | None:
    """Return the function that a test mocks and then asserts on, if it asserts on nothing else."""
    version, case = test.file.after, test.case
    mocks = _mocks_around(version, case)
    names = []
    for assertion in case.assertions if mocks else ():
        if any(map(_VERIFIES_MOCK.search, assertion.words)):
            continue
        calls = _subjects(assertion, case)
        mocked = [call.name for call in calls if any(_replaces(mock, call, version) for mock in mocks)]
        values = variables(assertion)
        computed = [operand for operand in operands(assertion) if names_code(filled(operand, values))]
        if not mocked or len(mocked) < len(computed):
            return None
        names += mocked
    return names[0] if names else None


def _mocks_around(version: FileVersion, test: Case) -> list[Mark]:
    """Return the mocks that hold for a test: its own, its groups', and those of the helpers that it names."""
    mocks = [mark for mark in version.outline.marks if mark.kind == "mock"]
    words = {*test.head, *test.body}
    helpers = (case for case in version.outline.cases if mocks and not case.is_test and case.name in words)
    lines = [test.line, *(helper.line for helper in helpers)]
    return [
        mock
        for mock in mocks
        if mock.reach is None or any(mock.reach[0] <= line <= mock.reach[1] for line in lines)
    ]


def _subjects(assertion: Assertion, test: Case) -> Iterator[Call]:
    """Yield the calls whose results an assertion looks at. A receiver has the names of its class too."""
    values = variables(assertion)
    for operand in operands(assertion):
        expression = values.get(operand[0], operand) if len(operand) == 1 else operand
        call = last_call(expression)
        if call.name and (call.receiver or "(" in expression):
            origin = last_call(filled(call.receiver[:1], values))
            receiver = [*call.receiver, *origin.receiver, origin.name] if call.receiver else []
            described = re.findall(r"\w+", test.group)[:1] if _DESCRIBED.intersection(receiver) else []
            yield call._replace(receiver=(*receiver, *described))


def _replaces(mock: Mark, call: Call, version: FileVersion) -> bool:
    """Return whether a mock, of one name or of a whole module, takes the place of what is called."""
    if mock.key in _modules_of((*call.receiver, call.name)[0], version):
        return len(set(call.receiver)) <= 1
    # A test may set a field, and then assert on what the code did to it.
    if mock.key != call.name or (not call.has_arguments and _SETS_ANY_MEMBER.match(mock.text)):
        return False
    if call.receiver:
        return _plain(mock.detail) in map(_plain, call.receiver)
    return not mock.detail or bool(_modules_of(call.name, version))


def _plain(name: str) -> str:
    """Return a name so that a class and a variable that is named after it are equal."""
    return re.sub(r"[\W_]", "", name).lower()


def _modules_of(name: str, version: FileVersion) -> list[str]:
    """Return the module of each import of a name. It is empty text where a mock could not name it."""
    return [
        statement.groupdict().get("module") or ""
        for pattern in all_conventions().imports
        for statement in re.finditer(pattern, version.text, re.MULTILINE)
        if name in re.findall(r"\w+", statement["names"])
    ]


def _redefined_names(
    diff: AssertionDiff, test: LocatedCase, added_cases: Sequence[LocatedCase]
) -> dict[str, int]:
    """Return the line of each new function and variable that hides a name from outside the test's file."""
    before, redefined = test.file.before, {}
    for added in added_cases:
        is_helper = added.file is test.file and not added.case.is_test and not added.case.group
        if is_helper and _modules_of(added.case.name, before):
            redefined[added.case.name] = added.case.line
    helpers = {case.name for case in before.outline.cases if not case.is_test}
    for old, new in diff.kept:
        known = helpers.union(value.name for value in old.inputs)
        redefined.update((value.name, value.line) for value in new.inputs if value.name not in known)
    return redefined
