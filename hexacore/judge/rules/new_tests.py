"""The rule for new tests that prove nothing: they never run, or pass whatever the code does."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from hexacore.judge.changed_file import surplus
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.judged_change import JudgedChange, LocatedCase
from hexacore.judge.rules.mocks import asserts_only_on_mocks
from hexacore.judge.unchanged_code import unchanged_tests
from hexacore.judge.weak_assertions import REPORTS, is_tautology, only_says_it_exists
from hexacore.parsers.outlines.outline import NAME, Case, Function, Mark

_ADVICE = "Assert the result that the code must give, or tell the user why this test is enough."
_NOT = r"\b(?:not?|never|without|(?:do|does|did|ca|wo|should|must)n[' ]?t)\b"
_ERROR = r"(?:rais|throw|panic|crash|fail|err|exception|hang)"
# A title or a comment says that the code only has to run, or compile, without an error.
_JUST_RUNS = re.compile(
    rf"(?i){_NOT}\W+(?:\w+\W+){{0,2}}{_ERROR}|\b(?:would|used to) {_ERROR}|\b(?:smoke|race|deadlock)\b"
    r"|^(?:benchmark|fuzz|example)|\bcompile|type.?check|expect-error|NotPerformAssert"
)
# Such a title leaves that open.
_MAY_JUST_RUN = re.compile(
    rf"{_NOT}|\b(?:nothing|ok|safe\w*|sanity|typ\w+|accept\w*|allow\w*|valid|pass(?:es)?|succe\w+|ignor\w+"
    r"|toler\w+|surviv\w+|handles|noop|idempot\w+|regress\w+|issue|leak\w*|concurren\w+|panic\w*|crash\w*"
    r"|import\w*|loads|implement\w*|signature|send|sync|twice)\b"
)
_COMMENT = re.compile(r'(?:#|//|/\*|^\*|""").*', re.MULTILINE)
_ONLY_DECLARES_A_TYPE = re.compile(r"\b(?:var _|let _ :) ")
_NAMES_A_RESULT = re.compile("(?i)res|got|actual")
# A line such as `{:ok, _} = run()` or `10 = run()` fails on a mismatch.
_MATCHES_A_PATTERN = re.compile(r'(?:\{ :\w+ ,[^=]*\}| :\w+| \d+| "[^" ]*"| true| false| \^ \w+) = ')
_MAY_CHECK = re.compile(
    r"(?i)assert|expect|verif|check|should|must|ensure|requir|validat|snapshot|golden|approv|match|compar"
    r"|^done$|^unwrap|^fail|reject|raise|throw|panic|^wait|^(?:get|find)(?:All)?By|^test(?!ing$|method$)."
    r"|equal|^(?:ok|same)$|bench|fuzz|^given$|^received|^\?$"
)
_CONSTRUCTORS = frozenset({"__init__", "new", "initialize", "constructor", "__construct", "init", "default"})


def judge_new_tests(change: JudgedChange, findings: FindingCollector) -> None:
    """Report the new tests that are skipped from the start, and those that assert nothing of the code."""
    # Examples in documentation, and the tests of a language without a grammar, have no `head`.
    tests = [new for new in change.added_cases if new.case.is_test and new.case.head]
    skipped: dict[tuple[str, Mark], list[LocatedCase]] = defaultdict(list)
    weakness = _Weakness(change)
    for test in tests:
        case = test.case
        if mark := _outright_skip(case):
            skipped[test.file.path, mark].append(test)
        elif not case.is_reference and (fault := weakness.of(test)):
            message = f"The new test {test.title} {fault}. {_ADVICE}"
            findings.add("test_vacuous", test.file.path, case.line, message, (case.name, case.digest))
    for (path, mark), group in skipped.items():
        state = "never runs" if mark.kind == "skip" else "is expected to fail"
        message = (
            f"The new test {group[0].title}{and_more(len(group))} {state}, by {quoted(mark.text)}. "
            "Make it run and pass, or tell the user why it can't."
        )
        findings.add("test_skipped", path, mark.line, message, ("new", *(test.case.name for test in group)))


def _outright_skip(test: Case) -> Mark | None:
    # A title with nothing after it is how several runners spell "pending".
    is_only_a_title = not test.body and len(test.head) == 4 and test.head[2].startswith('"')
    pending = Mark("skip", test.line, f"{test.head[0]} without a body", "") if is_only_a_title else None
    return next((mark for mark in test.marks if mark.is_outright), pending)


class _Weakness:
    """Says what is wrong with the assertions of the new tests of one change."""

    def __init__(self, change: JudgedChange) -> None:
        self._change = change

    def of(self, test: LocatedCase) -> str | None:
        """Return the fault of a test, as the rest of a sentence about it."""
        fault = self._fault(test)
        return fault if fault and not self._checks_elsewhere(test) else None

    def _fault(self, test: LocatedCase) -> str | None:
        case = test.case
        if name := asserts_only_on_mocks(test):
            return f"asserts only on its own mock of `{name}`"
        if claims := [claim for claim in case.assertions if not is_tautology(case, claim, self._changed)]:
            names = [only_says_it_exists(claim, self._untested) for claim in claims]
            return f"only asserts that `{names[0]}` gives something" if all(names) else None
        if case.is_empty:
            return "is empty" if case.body else None
        calls = [word for word, following in pairwise(case.body) if following in ("(", "!")]
        asserted = {word for assertion in case.assertions for word in assertion.words}
        if _says_it_just_runs(test) and (not case.assertions or not asserted.issuperset(calls)):
            return None
        if case.assertions:
            return f"asserts only {quoted(case.assertions[0].words)}, which can't fail"
        has_a_result = self._ignores_a_result(case) and not _MAY_JUST_RUN.search(_title(case))
        return "asserts nothing" if has_a_result or any(map(REPORTS.match, calls)) else None

    def _ignores_a_result(self, case: Case) -> bool:
        """Return whether a test without assertions had something to assert.

        It may have nothing if it calls a function that returns nothing, or one whose crash has been fixed.
        """
        assigned = (word for word, following in pairwise(case.body) if following == "=")
        is_unused = any(case.body.count(name) == 1 for name in assigned if _NAMES_A_RESULT.search(name))
        is_new = any(self._changed[name].gives_value for name in self._untested.intersection(case.body))
        return is_unused or is_new or not self._edits_product

    @cached_property
    def _edits_product(self) -> bool:
        return any(file.kind == "source" for file in self._change.files)

    @cached_property
    def _changed(self) -> dict[str, Function]:
        """The functions that the change adds or edits, by name."""
        old = [function for file in self._change.code for function in file.before.outline.functions]
        new = [function for file in self._change.code for function in file.after.outline.functions]
        changed = surplus(old, new, lambda function: (function.name, function.digest))
        return {function.name: function for function in changed if function.name not in _CONSTRUCTORS}

    @cached_property
    def _untested(self) -> set[str]:
        """The functions that the change adds, and of which none of its tests asserts more than existence."""
        old = {function.name for file in self._change.code for function in file.before.outline.functions}
        added = self._changed.keys() - old
        tested: set[str] = set()
        for case in (new.case for new in self._change.new_cases if added.intersection(new.case.body)):
            claims = (claim for claim in case.assertions if not is_tautology(case, claim, added))
            if not all(only_says_it_exists(claim, added) for claim in claims):
                tested.update(case.body)
        return added - tested

    def _checks_elsewhere(self, test: LocatedCase) -> bool:
        """Return whether a test may fail by other means than its assertions, such as in a helper."""
        case, marks = test.case, test.file.after.outline.marks
        names = {word for word in (*case.head[1:], *case.body) if NAME.match(word) or word == "?"}
        names -= {case.name, *(word for assertion in case.assertions for word in assertion.words)}
        names -= {word for word, following in pairwise(case.body) if following == "="}
        names -= {following for word, following in pairwise(case.body) if word == "except"}
        names -= {word for mark in marks if mark.kind == "mock" for word in re.findall(r"\w+", mark.text)[1:]}
        # A function of the product that returns its verdict fails no test.
        names -= {name for name, function in self._changed.items() if function.gives_value}
        if any(map(_MAY_CHECK.search, names)) or _MATCHES_A_PATTERN.search(" ".join(case.body)):
            return True
        return _hands_over_the_test(case) or not names.isdisjoint(self._helpers(names))

    def _helpers(self, names: set[str]) -> Iterator[str]:
        """Yield the helpers that may assert, from the changed test files and those that have these names."""
        for file in (*self._change.code, *unchanged_tests(self._change, names)):
            for case in file.after.outline.cases:
                if not case.is_test and (case.assertions or any(map(_MAY_CHECK.search, case.body))):
                    yield case.name


def _title(case: Case) -> str:
    """Return a test's name as words in lower case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", case.name).lower()


def _says_it_just_runs(test: LocatedCase) -> bool:
    case = test.case
    lines = test.file.after.lines[max(case.line - 2, 0) : case.end]
    prose = " ".join((_title(case), *_COMMENT.findall("\n".join(lines))))
    return bool(_JUST_RUNS.search(prose) or _ONLY_DECLARES_A_TYPE.search(" ".join(case.body)))


def _hands_over_the_test(case: Case) -> bool:
    """Return whether the runner's handle is passed to a function, which can then fail the test."""
    triples = zip(case.body, case.body[1:], case.body[2:], strict=False)
    passed = (word for previous, word, following in triples if previous in "(," and following in ",)")
    return not case.assertions and not {"t", "tester"}.isdisjoint(passed)
