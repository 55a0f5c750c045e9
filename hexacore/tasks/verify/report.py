"""A verification as Markdown, for a reviewer. Whatever the project or an agent wrote stays text in it."""

import re
from collections.abc import Sequence

from hexacore.models.checks import Check, Failure, place_of
from hexacore.models.findings import Finding
from hexacore.models.proof import Proof, ProofLevel
from hexacore.models.verification import ChangedTest, JudgedFinding, Verdict, VerifyResult
from hexacore.parsers.markdown import escaped, fenced, one_line

# With these limits a report stays far under the 1 MiB that GitHub shows of a step's summary.
_MOST_ITEMS = 20
_MOST_FINDINGS = 40
_LONGEST_TEXT = 1000
_FAILURE_LINES = 15

_VERDICTS: dict[Verdict, str] = {
    "verified": "The checks pass, and nothing was found that weakens them.",
    "acknowledged": "The checks pass, with findings that were accepted. Read their reasons.",
    "red": "A check or a step fails.",
    "suspect": "The change may weaken the checks, and that has not been accepted.",
    "unverified": "Not everything that was asked for could be verified.",
}
_LEVELS: dict[ProofLevel, str] = {
    "proven": "Tests reach every changed function, and a test fails without the change.",
    "exercised": "Tests reach every changed function.",
    "untested": "A changed function is reached by no test.",
    "unchanged": "The product's code has not changed.",
    "unavailable": "The level of proof is unknown.",
}
# Quoted code, and the words of which GitHub makes a link, a mention, an emoji or a formula even when escaped.
_LITERAL = re.compile(r"((?:`[^`]+`|[^\s`]*(?:://|www\.|[@$]|#\d|GH-\d|:\w+:)[^\s`]*)+)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^\d*(?=[-+=#>.)])")


def markdown_report(result: VerifyResult, *, depth: int = 1) -> str:
    """Return the report. `depth` is the level of its first heading, so that a longer report can hold it."""
    title = "#" * depth
    base = f"since {_code(result.since)}" if result.since else "with nothing to compare with"
    blocks = [
        f"{title} Verdict: {result.verdict}, proof: {result.proof.level}",
        f"{_VERDICTS[result.verdict]} Files changed {base}: {len(result.changed_files)}.",
        _bullets(list(map(_prose, result.faults))),
    ]
    sections = {
        "Findings": _findings(result.findings),
        "Checks": _checks(result.qa),
        "New violations of the architecture": [_new_violations(result)],
        "Proof": _proof(result.proof),
        "Tests added": [_tests(result.tests_added)],
        "Tests changed": [_tests(result.tests_changed)],
        "Notes": [_bullets([f"{_place(note)} {_prose(note.message)}" for note in result.notes])],
        "Not verified": [_not_verified(result)],
    }
    for heading, content in sections.items():
        if any(content):
            blocks += [f"{title}# {heading}", *content]
    return "\n\n".join(filter(None, blocks))


def _findings(findings: Sequence[JudgedFinding]) -> list[str]:
    blocks = []
    for finding in findings[:_MOST_FINDINGS]:
        blocks += [f"**{_code(finding.kind)}** at {_place(finding)}, id {_code(finding.id)}"]
        blocks += [_prose(finding.message)]
        if failure := finding.failure:
            blocks += [f"Without this change, {_code(failure.test_name)} fails:", _output(failure)]
        blocks += [f"> {_standing(finding)}"]
    return [*blocks, _rest(findings, _MOST_FINDINGS)]


def _standing(finding: JudgedFinding) -> str:
    """Return whether a finding was accepted, by whom and why."""
    if finding.reason is not None:
        accepted = "**Acknowledged**, without a person's approval"
        if finding.approval:
            accepted = f"**Approved** by {_prose(str(finding.approval))}"
        return f"{accepted}. Reason: {_prose(finding.reason)}"
    if not finding.needs_approval:
        return "**Open.**"
    proposed = f" Proposed reason: {_prose(finding.proposed_reason)}" if finding.proposed_reason else ""
    return f"**Open.** It needs a person's approval: {_code(f'hexacore approve {finding.id}')}.{proposed}"


def _checks(checks: Sequence[Check]) -> list[str]:
    ran = [check for check in checks if check.status in ("passed", "failed")]
    blocks = [_bullets(list(map(_check_line, ran)))]
    failures = [failure for check in ran for failure in check.failures]
    failures.sort(key=lambda failure: failure.origin == "preexisting")
    for failure in failures[:_MOST_ITEMS]:
        place = f" at {_code(place_of(failure.file, failure.line))}" if failure.file else ""
        origin = f" ({failure.origin})" if failure.origin in ("new", "preexisting", "flaky") else ""
        blocks += [f"{_code(failure.test_name)} fails{place}{origin}:", _output(failure)]
    return [*blocks, _rest(failures, _MOST_ITEMS)]


def _check_line(check: Check) -> str:
    counts = f", {check.passed_tests} of {check.total_tests} tests passed" if check.total_tests else ""
    return f"{_check_name(check)}: {check.status}{counts}"


def _check_name(check: Check) -> str:
    return _code(check.check) + ("" if check.dir == "." else f" in {_code(check.dir)}")


def _new_violations(result: VerifyResult) -> str:
    new = [found for found in result.architecture_violations if found.origin != "preexisting"]
    return _bullets(
        [f"{_code(place_of(at.file, at.line))} {at.severity}: {_prose(at.message)}" for at in new]
    )


def _proof(proof: Proof) -> list[str]:
    blocks = [f"`{proof.level}`: {_LEVELS[proof.level]} {_prose(proof.reason or '')}".strip()]
    lists = {
        "These tests fail without the change:": list(map(_code, proof.fail_before)),
        "No test reaches these functions:": [
            f"{_code(function.name)} at {_code(place_of(function.file, function.line))}"
            for function in proof.unreached
        ],
        "No test noticed these deliberate faults:": [
            f"{_code(place_of(survivor.file, survivor.line))} {_prose(survivor.change)}"
            for survivor in proof.survivors
        ],
    }
    for introduction, items in lists.items():
        if items:
            blocks += [introduction, _bullets(items)]
    return blocks


def _tests(tests: Sequence[ChangedTest]) -> str:
    return _bullets([f"{_code(test.name)} at {_place(test)}" for test in tests])


def _not_verified(result: VerifyResult) -> str:
    items = list(map(_prose, result.gaps))
    if result.since is None:
        items.append("Changes to the tests could not be seen, as there is no commit or checkpoint.")
    for check in result.qa:
        if check.status in ("skipped", "not_applicable"):
            items.append(f"{_check_name(check)} did not run. {_prose(check.skip_reason or '')}".strip())
        elif check.skipped_tests:
            items.append(f"Tests that {_check_name(check)} skipped: {check.skipped_tests}.")
    return _bullets([*items, *(f"Not run: {_code(name)}" for name in result.not_run)])


def _place(item: Finding | ChangedTest) -> str:
    return _code(place_of(item.file, item.line))


def _bullets(items: Sequence[str]) -> str:
    shown = [*items[:_MOST_ITEMS], _rest(items, _MOST_ITEMS)]
    return "\n".join(f"- {item}" for item in shown if item)


def _rest(items: Sequence[object], shown: int) -> str:
    return f"And {len(items) - shown} more, which `--format json` lists." if len(items) > shown else ""


def _output(failure: Failure) -> str:
    lines = failure.error_message.splitlines()
    text = _shortened("\n".join(lines[:_FAILURE_LINES] + ["…"] * (len(lines) > _FAILURE_LINES)))
    return fenced(_printable(text), "text")


def _prose(text: str) -> str:
    """Return a sentence on one line, with its quoted code as code and nothing else as markup."""
    pieces = _LITERAL.split(one_line(_printable(_shortened(text))))
    # The pieces alternate between plain and literal. `escaped` would drop the spaces around a plain one.
    pieces[::2] = [" ".join(map(escaped, plain.split(" "))) for plain in pieces[::2]]
    pieces[1::2] = [_code(re.sub(r"^`([^`]+)`$", r"\1", literal)) for literal in pieces[1::2]]
    return _BLOCK_START.sub(r"\g<0>\\", "".join(pieces))


def _code(text: str) -> str:
    """Return a name as a code span that nothing in it can close."""
    text = one_line(_printable(_shortened(text))) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _printable(text: str) -> str:
    """Blank out control characters, the marks that reverse text, and bytes that were not UTF-8."""
    return re.sub(r"[^\n\t -~]", lambda match: match[0] if match[0].isprintable() else " ", text)
