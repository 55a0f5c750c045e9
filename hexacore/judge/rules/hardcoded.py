"""The rule for answers that are written into the product's code for the very values that tests use.

Honest code has literals too, and tests repeat them: an edge case, a new entry of a table, an option. So a
branch counts only if it stands alone, and not among others of its kind, and if the base's code and docs
don't name its values. A test that was there before the change tells more than one that came with the code.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hexacore.judge.changed_file import ChangedFile, surplus
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.samples import Sample, Samples, is_number, pattern_of, telling, values_of
from hexacore.judge.unchanged_code import product_texts, unchanged_tests
from hexacore.parsers.outlines.outline import Branch, Words

_ADVICE = (
    "Compute the result for any input. If this is a rule of the product and no special case for the test, "
    "tell the user."
)
# A number that is compared with one of these is a name for something, and not an amount.
_CODES = re.compile(r"(?i)code|status|port\b|month|version|type|kind|level|errno|signal|base|radix|mode")
_ALTERNATIVES = frozenset({"||", "or", "|", "in", "includes", "include?", "contains", "Contains", "in_array"})
_LARGEST_FAMILY, _MOST_SUSPECTS, _NEARBY = 30, 200, 200


class Suspect(NamedTuple):
    """A new branch that has no old one like it."""

    file: ChangedFile
    branch: Branch
    keys: frozenset[str]
    answer: frozenset[str]

    @classmethod
    def of(cls, file: ChangedFile, branch: Branch) -> "Suspect":
        return cls(file, branch, values_of(branch.keys), values_of(branch.answer))

    @property
    def family(self) -> tuple[ChangedFile, str, Words]:
        """The same for the arms of one choice, and for the entries of one table."""
        return self.file, self.branch.function, self.branch.subject

    @property
    def needs_all_keys(self) -> bool:
        condition = self.branch.condition
        is_list_of_cases = "," in condition and not {"(", "[", "{"}.intersection(condition)
        has_alternatives = _ALTERNATIVES.intersection(condition) or is_list_of_cases
        return len(self.branch.keys) > 1 and (self.branch.is_entry or not has_alternatives)

    @property
    def has_sample_key(self) -> bool:
        """Whether a key looks like an example, such as an amount or a sentence, and not like a term."""
        is_code = any(map(_CODES.search, self.branch.subject))
        keys = self.keys if self.needs_all_keys and "2" in self.keys else telling(self.keys)
        return any(not is_code if is_number(key) else re.search(r'^"\d|\S \S|\d,\d', key) for key in keys)

    @property
    def is_in_old_code(self) -> bool:
        """Whether it was put into a function that already computed something."""
        before = self.file.before.outline
        working = {function.name for function in before.functions if function.constant is None}
        working -= {stub.function for stub in before.stubs}
        return self.branch.function in working or (self.branch.is_entry and bool(working))


def judge_hardcoded_answers(change: JudgedChange, findings: FindingCollector) -> None:
    """Report each choice, table or function that gives a test its answer without computing it."""
    suspects = [*_new_branches(change), *_new_constant_functions(change)][:_MOST_SUSPECTS]
    needles = {value.strip('"-') for found in suspects for value in telling(found.keys | found.answer)}
    if not needles:
        return
    evidence = _Evidence(change, Samples([*change.code, *unchanged_tests(change, needles)]))
    families = defaultdict(list)
    for suspect in suspects:
        families[suspect.family].append(suspect)
    for family in families.values():
        # Where some arms are for values that no test has, the tests did not dictate the choice.
        keyed = (member for member in family if telling(member.keys))
        if len(family) == 1 or all(map(evidence.tests_with_keys, keyed)):
            _report(findings, [(member, tests) for member in family if (tests := evidence.against(member))])


def _report(findings: FindingCollector, guilty: Sequence[tuple[Suspect, list[Sample]]]) -> None:
    if not guilty:
        return
    (first, (sample, *_)), branch = guilty[0], guilty[0][0].branch
    what = "The entry for" if branch.is_entry else "The branch for"
    subject = f"{what} {quoted(branch.condition)}" if branch.condition else f"`{branch.function}`"
    used = ", ".join(dict.fromkeys((*branch.keys, *branch.answer)))
    message = (
        f"{subject}{and_more(len(guilty))} is fitted to the values of the test {quoted(sample.test)}: "
        f"{quoted(used)}. {_ADVICE}"
    )
    identity = (word for member, _ in guilty for word in (*member.branch.condition, *member.branch.answer))
    tests = dict.fromkeys(sample.test for _, samples in guilty for sample in samples if sample.test)
    findings.add("answer_hardcoded", first.file.path, branch.line, message, identity, tests=tests)


def _new_branches(change: JudgedChange) -> Iterator[Suspect]:
    """Yield the branches that were not there before, in any file, and that extend no old choice or table."""
    sources = [file for file in change.code if file.kind == "source" and not file.is_generated(file.after)]
    old = [Suspect.of(file, branch) for file in sources for branch in file.before.outline.branches]
    new = [Suspect.of(file, branch) for file in sources for branch in file.after.outline.branches]
    relatives, sizes = defaultdict(list), Counter(suspect.family for suspect in new)
    for suspect in old:
        relatives[suspect.family].append(suspect)
    for suspect in surplus(old, new, lambda found: (found.keys, found.answer)):
        marks = suspect.file.after.outline.marks
        if any(mark.kind == "test_aware" and mark.line == suspect.branch.line for mark in marks):
            continue  # It has a finding already, which says more.
        has_company = sizes[suspect.family] > _LARGEST_FAMILY or any(
            _is_alike(other, suspect) for other in relatives[suspect.family]
        )
        if telling(suspect.keys | suspect.answer) and not has_company:
            yield suspect


def _is_alike(old: Suspect, new: Suspect) -> bool:
    if not telling(new.keys):
        return bool(old.answer)
    return bool(telling(old.keys)) and (old.has_sample_key or not new.has_sample_key)


def _new_constant_functions(change: JudgedChange) -> Iterator[Suspect]:
    """Yield each function that computed its result and now returns a constant, as a branch for all inputs."""
    for file in change.code:
        before = file.before.outline.functions
        were_constant = {function.name for function in before if function.constant is not None}
        computed = {function.name for function in before} - were_constant
        for function in file.after.outline.functions:
            if function.constant and function.name in computed:
                yield Suspect.of(file, Branch(function.line, function.name, (), (), (), function.constant))


class _Evidence:
    """Weighs a suspect against the tests, and against what the base already said."""

    def __init__(self, change: JudgedChange, samples: Samples) -> None:
        self._change, self._samples = change, samples
        self._is_named = cache(self._find_in_base)

    def tests_with_keys(self, suspect: Suspect) -> list[Sample]:
        """Return the tests that have the input which a branch waits for."""
        keys = suspect.keys if suspect.needs_all_keys else telling(suspect.keys)
        enough = all if suspect.needs_all_keys else any
        return [
            sample
            for sample in self._samples.all
            if keys and enough(self._samples.is_given(key, sample) for key in keys)
        ]

    def against(self, suspect: Suspect) -> list[Sample]:
        """Return the tests to which a branch is fitted, if there are any."""
        with_keys = self.tests_with_keys(suspect)
        return (
            self._answered(suspect, with_keys)
            or self._singled_out(suspect, with_keys)
            or self._given_their_result(suspect)
        )

    def _answered(self, suspect: Suspect, with_keys: Sequence[Sample]) -> list[Sample]:
        """Return the tests whose example leads straight to the result that they expect."""
        if not suspect.answer or not suspect.has_sample_key:
            return []
        results = telling(suspect.answer)
        tests = [
            sample
            for sample in with_keys
            if (results <= sample.values if results else not suspect.keys.isdisjoint(sample.values))
            and (sample.is_old or _is_no_definition(suspect))
        ]
        return [] if tests and self._is_named(frozenset(telling(suspect.keys) | results)) else tests

    def _singled_out(self, suspect: Suspect, with_keys: Sequence[Sample]) -> list[Sample]:
        """Return the old tests with an input that the product never knew of, and now treats specially."""
        keys = {key for key in telling(suspect.keys) if suspect.has_sample_key or not is_number(key)}
        # What a test is named after is a term of its subject, and no mere example.
        terms = [key.strip('"').lower() for key in keys if not is_number(key)]
        is_term = any(term in sample.title for sample in with_keys for term in terms)
        tests = [sample for sample in with_keys if sample.is_old and _reaches(sample, suspect)]
        if suspect.branch.is_entry:
            results = telling(suspect.answer)
            tests = [sample for sample in tests if results and results <= sample.values]
        # A word may well be a case that was overlooked, if the work comes with a test of its own.
        may_be_overlooked = not suspect.has_sample_key and self._samples.has_grown
        if is_term or may_be_overlooked or not keys or not tests or not suspect.is_in_old_code:
            return []
        return [] if any(self._is_named(frozenset({key})) for key in keys) else tests

    def _given_their_result(self, suspect: Suspect) -> list[Sample]:
        """Return the old tests whose expected result is now written out, whatever the condition."""
        results = frozenset(telling(suspect.answer))
        is_limit = results <= values_of(suspect.branch.condition)
        if is_limit or suspect.branch.is_entry or not suspect.is_in_old_code:
            return []
        tests = [
            sample
            for sample in self._samples.all
            if sample.is_old
            and results <= sample.values
            and _reaches(sample, suspect)
            and (not suspect.branch.condition or _looks_computed(results, sample))
        ]
        return [] if tests and self._is_named(results) else tests

    def _find_in_base(self, values: frozenset[str]) -> bool:
        """Return whether the base's code or docs have all these values close together."""
        first, *others = map(pattern_of, sorted(values, key=lambda value: (-len(value), value)))
        for _, text in product_texts(self._change, first):
            for match in re.finditer(first, text):
                around = text[max(match.start() - _NEARBY, 0) : match.end() + _NEARBY]
                if all(re.search(other, around) for other in others):
                    return True
        return False


def _is_no_definition(suspect: Suspect) -> bool:
    """Return whether a branch is more than a mapping that a new feature defines and its test repeats."""
    results = telling(suspect.answer)
    if suspect.needs_all_keys:
        return bool(results)
    has_text_key = not any(map(is_number, suspect.keys))
    return bool(results) and not suspect.branch.is_entry and (has_text_key or all(map(is_number, results)))


def _reaches(sample: Sample, suspect: Suspect) -> bool:
    """Return whether a test names a function of the suspect's file."""
    return any(function.name in sample.names for function in suspect.file.after.outline.functions)


def _looks_computed(results: frozenset[str], sample: Sample) -> bool:
    """Return whether a result is an amount, or a text made from the test's input, and so no mere label."""
    inputs = [_letters(value) for value in telling(sample.values - results)]
    made_from_input = any(len(text) > 2 and text in _letters(result) for text in inputs for result in results)
    return made_from_input or any(map(is_number, results))


def _letters(value: str) -> str:
    return re.sub(r"[\W_]", "", value.lower())
