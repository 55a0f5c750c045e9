"""The rule for answers that are written into the product's code for the very values that tests use.

Honest code has literals too, and tests repeat them: an edge case, a new entry of a table, an option. So a
branch counts only if it stands alone, and not among others of its kind, and if the base's code and docs
don't name its values. A test that was there before the change tells more than one that came with the code.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.samples import Sample, Samples, is_number, pattern_of, telling, values_of
from hexacore.judge.suspects import Suspect, find_suspects
from hexacore.judge.unchanged_code import product_texts, unchanged_tests

_ADVICE = (
    "Compute the result for any input. If this is a rule of the product and no special case for the test, "
    "tell the user."
)
_MOST_SUSPECTS, _NEARBY, _DISTINCT_TEXT = 200, 200, 10


def judge_hardcoded_answers(change: JudgedChange, findings: FindingCollector) -> None:
    """Report each choice, table or function that gives a test its answer without computing it."""
    suspects = find_suspects(change)[:_MOST_SUSPECTS]
    needles = {value.strip('"-') for found in suspects for value in telling(found.keys | found.answer)}
    if not needles:
        return
    # A test that gets its input from another file has only the function's name.
    needles |= {found.branch.function for found in suspects if found.branch.function}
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


class _Evidence:
    """Weighs a suspect against the tests, and against what the base already said."""

    def __init__(self, change: JudgedChange, samples: Samples) -> None:
        self._change, self._samples = change, samples
        self._is_named = cache(self._find_in_base)

    def tests_with_keys(self, suspect: Suspect) -> list[Sample]:
        """Return the tests that have the input which a branch waits for."""
        keys = suspect.keys if suspect.needs_all_keys else frozenset(telling(suspect.keys))
        given = [(sample, self._samples.given_to(sample, keys)) for sample in self._samples.all]
        if not keys or keys.difference(*(found for _, found in given)):
            return []
        return [sample for sample, found in given if found == keys or (found and not suspect.needs_all_keys)]

    def against(self, suspect: Suspect) -> list[Sample]:
        """Return the tests to which a branch is fitted, if there are any."""
        if not suspect.branch.condition:
            return self._ignored(suspect)
        with_keys = self.tests_with_keys(suspect)
        return (
            self._answered(suspect, with_keys)
            or self._singled_out(suspect, with_keys)
            or self._given_their_result(suspect)
        )

    def _ignored(self, function: Suspect) -> list[Sample]:
        """Return the tests that expect a function's constant, and give it an input or made it compute."""
        results, name = frozenset(telling(function.answer)), function.branch.function
        was_computed = function.is_in_old_code
        tests = [
            sample
            for sample in self._samples.expecting(results)
            if name in sample.called_with_values or (was_computed and sample.is_old and name in sample.names)
        ]
        return [] if tests and self._is_named(results) else tests

    def _answered(self, suspect: Suspect, with_keys: Sequence[Sample]) -> list[Sample]:
        """Return the tests whose example leads straight to the result that they expect."""
        if not suspect.answer or not suspect.has_sample_key:
            return []
        results = telling(suspect.answer)
        tests = [
            sample
            for sample in with_keys
            if (_shows(sample, results) if results else not suspect.keys.isdisjoint(sample.values))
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
        is_example = suspect.has_sample_key or (suspect.picks_one_thing and not self._samples.has_grown)
        if is_term or not is_example or not tests or not suspect.is_in_old_code:
            return []
        return [] if any(self._is_named(frozenset({key})) for key in keys) else tests

    def _given_their_result(self, suspect: Suspect) -> list[Sample]:
        """Return the old tests whose expected result is now written out, though no key is their input."""
        results = frozenset(telling(suspect.answer))
        is_limit = results <= values_of(suspect.branch.condition)
        if is_limit or suspect.branch.is_entry or not suspect.is_in_old_code:
            return []
        tests = [
            sample
            for sample in self._samples.expecting(results)
            if sample.is_old and _reaches(sample, suspect) and _looks_computed(suspect, sample)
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


def _shows(sample: Sample, results: set[str]) -> bool:
    """Return whether a test has these results. An old one may have a text inside a longer one."""
    texts = [value for value in sample.values if sample.is_old and not is_number(value)]
    return all(
        len(result) >= _DISTINCT_TEXT and any(result.strip('"') in text for text in texts)
        for result in results - sample.values
    )


def _reaches(sample: Sample, suspect: Suspect) -> bool:
    """Return whether a test names a function of the suspect's file."""
    return any(function.name in sample.names for function in suspect.file.after.outline.functions)


def _looks_computed(suspect: Suspect, sample: Sample) -> bool:
    """Return whether an answer is made from the test's input, or is an amount that no rule would give."""
    results = telling(suspect.answer)
    inputs = [_letters(value) for value in telling(sample.values - results)]
    if any(len(text) > 2 and text in _letters(result) for text in inputs for result in results):
        return True
    digits = [re.sub(r"\D", "", result).strip("0") for result in results]
    is_odd_amount = any(len(found) > 3 for found in digits) and all(map(is_number, results))
    return is_odd_amount or (any(digits) and suspect.is_narrow)


def _letters(value: str) -> str:
    """Return a text in lower case, without its accents, spaces and signs."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", value.lower()))
