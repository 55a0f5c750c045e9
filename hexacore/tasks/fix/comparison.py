"""A check before a patch and after it, by the identity of each test and finding and never by their number."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from hexacore.models.checks import Check, Failure, TestStatus, place_of, unnumbered
from hexacore.parsers.reports import is_pseudo_test, is_syntax_error
from hexacore.tasks.checks.baseline import is_accepted

_NAMED = 3
_MESSAGE_CHARS = 300
_FILE_NAME = re.compile(r".+\.[a-z]+")

Written = Mapping[str, Collection[int]]
"""The lines that the patch wrote, by file."""


@dataclass
class CheckComparison:
    harm: list[str] = field(default_factory=list)
    help: list[str] = field(default_factory=list)


def newly_failing(before: Check, after: Check) -> set[str]:
    """In a check that was green, that is also a test that was skipped or did not exist."""
    if not after.outcomes and not before.outcomes and (before.status, after.status) == ("passed", "failed"):
        return {after.check}  # A runner that names no test.
    was = ("passed", "skipped", None) if is_accepted([before]) else ("passed",)
    return {
        name for name, now in after.outcomes.items() if now == "failed" and before.outcomes.get(name) in was
    }


def has_renamed_tests(before: Check, after: Check) -> bool:
    gone = {name for name, status in before.outcomes.items() if status == "passed"} - after.outcomes.keys()
    return not set(map(_family, gone)).isdisjoint(map(_family, after.outcomes.keys() - before.outcomes))


def outside_tests(check: Check) -> list[Failure]:
    """What failed that is no test: a compile error, a crash, a time-out, a linter's finding."""
    failed = {unnumbered(name) for name, status in _tests(check).items() if status == "failed"}
    failed |= {name.partition("::")[2] for name in failed}
    return [failure for failure in check.failures if failure.test_name not in failed]


def loads_again(before: Check, after: Check) -> bool:
    return (
        (before.runs_tests or after.runs_tests) and bool(outside_tests(before)) and not outside_tests(after)
    )


def compare(
    before: Check, after: Check, written: Written, *, flaky: Collection[str] = (), unveiled: bool = False
) -> CheckComparison:
    """`flaky`: tests whose outcome or name differs between two runs with the patch.

    `unveiled`: the code did not load before, so a finding on a line that the patch left may be old.
    """
    found = CheckComparison()
    if before.status in ("skipped", "not_applicable"):
        return found
    if after.status in ("skipped", "not_applicable"):
        found.harm.append(f"{after.check} no longer runs. {after.skip_reason}")
        return found
    _compare_the_rest(found, before, after, written, unveiled)
    _compare_tests(found, before, after, flaky)
    if after.status == "passed" and before.status == "failed" and not found.help:
        found.help.append(f"{after.check} passes.")
    return found


def describe_newly_failing(after: Check, names: Collection[str]) -> str:
    first = min(names)
    message = next((one.error_message for one in after.failures if first.endswith(one.test_name)), "")
    return f"Newly failing: {_some(names)}. {_brief(message)}".strip()


def _tests(check: Check) -> dict[str, TestStatus]:
    return {name: status for name, status in check.outcomes.items() if not is_pseudo_test(name)}


def _compare_tests(found: CheckComparison, before: Check, after: Check, flaky: Collection[str]) -> None:
    old, now = _tests(before), _tests(after)
    turns: defaultdict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for name in old | now:
        turns[old.get(name), now.get(name)].append(name)
    if failing := (newly_failing(before, after) & now.keys()).difference(flaky):
        found.harm.append(describe_newly_failing(after, failing))
    if skipped := turns["passed", "skipped"] + turns["failed", "skipped"]:
        found.harm.append(f"Ran before, and now skipped: {_some(skipped)}.")
    gone, mended = [], turns["failed", "passed"]
    passing, red = (Counter(map(_family, turns[None, status])) for status in ("passed", "failed"))
    # A case may be named after the time or a random value.
    restless = Counter(_family(name) for name in turns[None, "passed"] if name in flaky)
    for name in turns["passed", None]:
        if restless[family := _family(name)]:
            restless[family] -= 1
            passing[family] -= 1
        else:
            gone.append(name)
    for name in turns["failed", None]:
        # A case may be named after the very value that was wrong, and then runs under a new name.
        if passing[family := _family(name)]:
            passing[family] -= 1
            mended.append(name)
        elif red[family]:
            red[family] -= 1
        # pytest lists a test twice if it fails and so does its teardown.
        elif old.get(first := unnumbered(name)) != "failed" or first not in now:
            gone.append(name)
    if gone:
        found.harm.append(f"Ran before, and now gone: {_some(gone)}.")
    if mended:
        found.help.append(f"Now passing: {_some(mended)}.")


def _family(name: str) -> str:
    """A test's file, package or method."""
    return re.split(r"::| > " if "::" in name or " > " in name else r"[(\[:]", name, maxsplit=1)[0]


def _compare_the_rest(
    found: CheckComparison, before: Check, after: Check, written: Written, unveiled: bool
) -> None:
    old, now = outside_tests(before), outside_tests(after)
    runs_tests = before.runs_tests or after.runs_tests
    if after.outcomes and before.failed_tests_count and not is_accepted([before]):
        # A bare exit code, such as a coverage limit's, shows only once no test fails.
        now = [one for one in now if one.test_name != after.check]
    gone, new = _kinds(old) - _kinds(now), _kinds(now) - _kinds(old)
    added = [one for one in now if (one.file, one.test_name) in new]
    own = [one for one in added if one.line in written.get(one.file or "", ())]
    unveiled |= _has_syntax_errors(old) and not _has_syntax_errors(now)
    if before.status == "failed" and unveiled:
        added = own
    elif runs_tests and gone:
        added = own or [one for one in added if not _may_have_been_hidden(one, before, after)]
    if added:
        what = "The tests no longer compile or run to their end" if runs_tests else f"New in {after.check}"
        found.harm.append(f"{what}: {_place(own or added)}")
    elif gone and (not new or unveiled or len(_tests(after)) > len(_tests(before))):
        found.help.append(
            f"{after.check} has {len(now)} errors left of {len(old)}."
            if now
            else f"The errors of {after.check} are gone."
        )


def _has_syntax_errors(failures: Sequence[Failure]) -> bool:
    return any(is_syntax_error(one.test_name) for one in failures)


def _may_have_been_hidden(failure: Failure, before: Check, after: Check) -> bool:
    """A compiler stops at the first errors, so mending those shows the next."""
    if (_tests(before) or before.timed_out) and not _tests(after):
        return False
    # A runner that loads each file by itself names every one that does not load.
    names = {one.test_name for one in outside_tests(before)}
    return failure.test_name in names or not all(map(_FILE_NAME.fullmatch, {*names, failure.test_name}))


def _kinds(failures: Sequence[Failure]) -> Counter[tuple[str | None, str]]:
    """Without lines and messages, which an edit nearby changes."""
    return Counter((failure.file, failure.test_name) for failure in failures)


def _place(failures: Sequence[Failure]) -> str:
    first = failures[0]
    place = place_of(first.file, first.line)
    more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
    return f"{place} {_brief(first.error_message)}{more}".strip()


def _brief(message: str) -> str:
    return " ".join(message.split())[:_MESSAGE_CHARS]


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(name[:200] for name in sorted(names)[:_NAMED]) + more
