"""Whether the change brought a failure, as far as earlier runs tell."""

from collections import Counter

from hexacore.models.checks import Check, Failure, Origin
from hexacore.tasks.checks.result_cache import CachedRun


def with_origins(check: Check, now: CachedRun | None, earlier: CachedRun | None) -> Check:
    """`now` is the record of today's tree, this run included. A failure in the baseline keeps its origin."""
    flaky = {name for page in (now, earlier) if page for name in page.flaky}
    outcomes = earlier.outcomes | earlier.partial if earlier else {}
    whole = earlier.whole if earlier else None
    unmatched = Counter(map(_likeness, whole.failures if whole else ()))

    def origin(failure: Failure) -> Origin:
        name = failure.test_name if failure.test_name in check.outcomes else _identity(check, failure)
        if name in flaky:
            return "flaky"
        if name in outcomes:
            return "preexisting" if outcomes[name] == "failed" else "new"
        # A command that reports nothing but its exit code may have failed for another reason then.
        if name == check.check and whole and whole.status == "failed":
            return "unknown"
        if name not in check.outcomes and unmatched[_likeness(failure)] > 0:
            unmatched[_likeness(failure)] -= 1
            return "preexisting"
        # A suite that did not compile says nothing of its tests.
        if whole is None or (name in check.outcomes and whole.status == "failed" and not outcomes):
            return "unknown"
        return "new"

    failures = [one.model_copy(update={"origin": one.origin or origin(one)}) for one in check.failures]
    return check.model_copy(update={"failures": sorted(failures, key=lambda one: one.origin != "new")})


def _identity(check: Check, failure: Failure) -> str:
    """Some runners name a failure without its suite."""
    failed = (name for name, status in check.outcomes.items() if status == "failed")
    return next((name for name in failed if name.endswith(f"::{failure.test_name}")), failure.test_name)


def _likeness(failure: Failure) -> tuple[str | None, str, str]:
    """Without the line, and the numbers in the message, which move with any edit above."""
    words = "".join(letter for letter in failure.error_message.partition("\n")[0] if not letter.isdigit())
    return failure.file, failure.test_name, words
