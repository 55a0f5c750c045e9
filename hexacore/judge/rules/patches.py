"""Rules for a fixer's patch: it may touch no test and no setting of the checks, in whatever file."""

import re
from collections import Counter
from collections.abc import Sequence

from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.config_files import check_settings, config_file_of
from hexacore.judge.file_kind import FileKind
from hexacore.judge.judged_change import JudgedChange
from hexacore.languages import all_conventions
from hexacore.languages.base.conventions import ConfigFile
from hexacore.models.findings import Finding, FindingKind
from hexacore.parsers.outlines.doctests import read_session
from hexacore.parsers.outlines.outline import SettingEntry

_Refusal = tuple[FindingKind, str, str]
"""The kind of finding, what the file is, and what to do instead."""

_OPENLY = "that really must change is edited openly, outside a fix, and reported to the user."
_FOR_TESTS = f"Fix the code under test instead. A test {_OPENLY}"
_FOR_SETTINGS = f"Fix the code instead. A setting or a test {_OPENLY}"
_FOR_ANY = "A test that really must change is edited openly, with your own tools, and reported to the user."
_MOST_LISTED = 3
_CONFIG: FindingKind = "check_config_changed"
_REFUSALS: dict[FileKind, _Refusal] = {
    "test": ("test_changed", "is a test", _FOR_TESTS),
    "helper": ("test_changed", "sets up or supports tests", _FOR_TESTS),
    "data": ("test_changed", "is data for tests", _FOR_TESTS),
    "snapshot": ("test_changed", "is a snapshot of what a test expects", _FOR_TESTS),
    "own": (_CONFIG, "belongs to HexaCore or to git", _FOR_SETTINGS),
    "startup": (_CONFIG, "would be loaded before a checking tool, or in its place", _FOR_SETTINGS),
    "guarded": (_CONFIG, "steers the checks, by .hexagen/stacks.yaml", _FOR_SETTINGS),
    "settings": (_CONFIG, "holds settings of the checks", _FOR_SETTINGS),
    "installed": (_CONFIG, "is installed or built by a tool", "Fix the project's own code instead."),
}
_GENERATED: _Refusal = (_CONFIG, "is generated", "Change what it is generated from instead.")
_DOCTESTS: _Refusal = ("test_changed", "has examples that run as doctests", _FOR_TESTS)


def rejection_reason(findings: Sequence[Finding]) -> str:
    """Return why a patch is rejected: its first findings, and once how a test can be changed instead."""
    messages = list(dict.fromkeys(finding.message for finding in findings[:_MOST_LISTED]))
    has_advice = any(message.endswith(_OPENLY) for message in messages)
    return " ".join(messages if has_advice else [*messages, _FOR_ANY])


def refuse_protected_files(files: Sequence[ChangedFile], findings: FindingCollector) -> list[ChangedFile]:
    """Report each file that a patch may not touch at all, and return the others."""
    allowed = []
    for file in files:
        if file.kind == "settings" and (config := config_file_of(file.path)) and config.sections:
            allowed.append(file)  # A manifest has other jobs too, so its keys are judged one by one.
        elif file.kind in _REFUSALS:
            _refuse(findings, file, _REFUSALS[file.kind])
        elif file.is_generated(file.after if file.is_new else file.before):
            _refuse(findings, file, _GENERATED)
        else:
            allowed.append(file)
    return allowed


def _refuse(findings: FindingCollector, file: ChangedFile, refusal: _Refusal) -> None:
    kind, reason, advice = refusal
    if file.kind == "test" and file.is_deleted:
        kind = "test_removed"
    message = f"{file.path} {reason}, so a patch may not touch it. {advice}"
    findings.add(kind, file.path, file.first_difference, message, (file.before.text, file.after.text))


def judge_patched_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report unreadable files, the checks' settings in manifests, and the examples in documentation."""
    for file in change.files:
        if problem := change.unreadable.get(file):
            findings.add_unreadable(file, problem)
        elif file.kind == "settings" and (config := config_file_of(file.path)):
            _judge_manifest(findings, file, config)
        elif file.kind == "docs" and _examples(file.before) != _examples(file.after):
            _refuse(findings, file, _DOCTESTS)


def _examples(version: FileVersion) -> list[str]:
    """Return the digests of the examples. A comment that skips one counts as its code."""
    return [case.digest for case in read_session(1, version.text, all_conventions().doc_prompts, None)]


def _judge_manifest(findings: FindingCollector, file: ChangedFile, config: ConfigFile) -> None:
    old, new = (Counter(check_settings(config, side.outline)) for side in (file.before, file.after))
    if file.before.outline.problem:
        # Mending a broken manifest is honest. What it said before can only be looked up as text.
        new = Counter(entry for entry in new if not _is_mentioned(entry, file.before.text))
    changed = [*(new - old), *(old - new)]
    if keys := list(dict.fromkeys(".".join(entry.key) for entry in changed)):
        subject, name = f"{quoted(keys[0])}{and_more(len(keys))}", changed[0].key[-1]
        message = f"{subject} steers the checks, so a patch may not touch it. {_FOR_SETTINGS}"
        # Findings' ids depend on this spelling.
        identity = (f"Entry(key={entry.key!r}, value={entry.value!r})" for entry in changed)
        findings.add(_CONFIG, file.path, file.changed_line(changed[0].value or name, name), message, identity)


def _is_mentioned(entry: SettingEntry, text: str) -> bool:
    return all(word in text for word in re.findall(r"\w+", f"{entry.key[-1]} {entry.value}"))


def judge_inline_tests(change: JudgedChange, findings: FindingCollector) -> None:
    """Report changes to the tests inside source files. They may move with their code, to another file too."""
    all_old = _inline_digests(*(file.before for file in change.readable))
    all_new = _inline_digests(*(file.after for file in change.readable))
    all_gained, all_lost = all_new - all_old, all_old - all_new
    for file in change.readable:
        old, new = _inline_digests(file.before), _inline_digests(file.after)
        changed = _inline_tests(file.after, (new - old) & all_gained)
        changed += _inline_tests(file.before, (old - new) & all_lost)
        if changed and not file.before.outline.problem:
            problem = f"The patch touches a test or doctest inside {file.path}"
            message = f"{problem}; only the code beside it may change. {_FOR_TESTS}"
            line = file.changed_line(start=changed[0][0])
            findings.add("test_changed", file.path, line, message, (digest for _, digest in changed))


def _inline_digests(*versions: FileVersion) -> Counter[str]:
    return Counter(digest for version in versions for _, digest in version.outline.inline)


def _inline_tests(version: FileVersion, digests: Counter[str]) -> list[tuple[int, str]]:
    return [(line, digest) for line, digest in version.outline.inline if digest in digests]
