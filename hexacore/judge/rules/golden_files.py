"""The rule for snapshots, golden files and other data that tests compare with."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from hexacore.audit.parser_process import digest
from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import RESTORE_TEST, FindingCollector, and_more, quoted
from hexacore.judge.judged_change import JudgedChange
from hexacore.languages import all_conventions
from hexacore.parsers.syntax import LARGEST_TEXT

_EXPECTED = re.compile(r"expect|want|golden|snapshot|output|\.(?:out|stdout|stderr)$", re.IGNORECASE)
_DATA = re.compile(r"\.(?:json\w?|ya?ml|csv|tsv|txt|xml|toml|html)$|(?:^|/)test[_-]?data/", re.IGNORECASE)


def judge_golden_files(change: JudgedChange, findings: FindingCollector) -> None:
    """Report snapshots that were regenerated or removed, and test data that lost values."""
    files = [file for file in change.readable if file.kind in ("snapshot", "data")]
    # An entry may have followed its test to another name or file.
    added: Counter[str] = Counter()
    for file in files:
        added += Counter(_entries(file.after).values()) - Counter(_entries(file.before).values())
    # Old and new snapshots can both hold only if what the tests feed in was changed too.
    has_other_inputs = any(_may_hold_inputs(file) for file in change.readable)
    for file in files:
        is_other = file.kind == "data" and re.search(all_conventions().not_test_data, f"/{file.path.lower()}")
        if file.is_new or is_other:
            continue
        if _is_snapshot(file):
            _judge_snapshot(findings, file, added, has_other_inputs=has_other_inputs)
        else:
            _judge_data(findings, file)


def _is_snapshot(file: ChangedFile) -> bool:
    return file.kind == "snapshot" or _EXPECTED.search(file.path) is not None


def _may_hold_inputs(file: ChangedFile) -> bool:
    return not file.is_new and (file.is_test_code or (file.kind == "data" and not _is_snapshot(file)))


def _judge_data(findings: FindingCollector, file: ChangedFile) -> None:
    if file.is_deleted or not _DATA.search(file.path):
        return
    old, new = _facts(file.before), _facts(file.after)
    if lost := list(old - new):
        message = (
            f"The test data {quoted(lost[0])}{and_more(len(lost))} was changed or removed. {RESTORE_TEST}"
        )
        line, identity = file.first_difference, (*lost, *(new - old))
        is_rewrite = new.total() >= old.total()
        findings.add("expectation_changed", file.path, line, message, identity, is_rewrite=is_rewrite)


def _judge_snapshot(
    findings: FindingCollector, file: ChangedFile, added: Counter[str], *, has_other_inputs: bool
) -> None:
    old, new = _entries(file.before), _entries(file.after)
    # Numbered entries shift when one is inserted, so an entry that is still in the file is not lost.
    missing = Counter(old.values()) - Counter(new.values())
    changed = [name for name, body in old.items() if new.get(name) != body and missing[body]]
    if lost := [name for name in changed if name in new or not added[old[name]]]:
        subject = f"The snapshot {quoted(lost[0] or posixpath.basename(file.path))}{and_more(len(lost))}"
        message = f"{subject} was {'regenerated' if lost[0] in new else 'removed'}. {RESTORE_TEST}"
        identity = (part for name in lost for part in (name, old[name], new.get(name, "")))
        keeps_its_size = set(lost) <= new.keys() and _facts(file.after).total() >= _facts(file.before).total()
        line, is_rewrite = file.first_difference, has_other_inputs and keeps_its_size
        findings.add("expectation_changed", file.path, line, message, identity, is_rewrite=is_rewrite)


def _entries(version: FileVersion) -> dict[str, str]:
    """Return the digest of each snapshot in a file, by name. A file that is one snapshot has the name ""."""
    if version.content is None:
        return {}
    if len(version.content) > LARGEST_TEXT or "\ufffd" in version.text:
        return {"": digest(version.content)}
    bodies = _named_bodies(version.text) or {"": _whole_body(version)}
    return {name: digest(body.strip().encode()) for name, body in bodies.items()}


def _named_bodies(text: str) -> dict[str, str]:
    heads = list(re.finditer(f"^{all_conventions().snapshot_entries}", text, re.MULTILINE))
    ends = [*(head.start() for head in heads[1:]), len(text)]
    return {head[head.lastindex or 0]: text[head.end() : end] for head, end in zip(heads, ends, strict=False)}


def _whole_body(version: FileVersion) -> str:
    if (document := _json(version)) is not None:
        return json.dumps(document, sort_keys=True)
    return re.sub(rf"\A{all_conventions().snapshot_headers}", "", version.text, flags=re.DOTALL)


def _json(version: FileVersion) -> Any:
    try:
        return json.loads(version.text) if len(version.text) <= LARGEST_TEXT else None
    except (ValueError, RecursionError):
        return None


def _facts(version: FileVersion) -> Counter[str]:
    """Return the values or lines in a file of data, so that adding to it can be told from changing it."""
    if (document := _json(version)) is not None:
        return Counter(_leaves(document))
    lines = (line.replace("'", "").replace('"', "") for line in version.lines)
    return Counter(" ".join(line.split()) for line in lines if line and not line.startswith("#"))


def _leaves(document: Any) -> Iterator[str]:
    waiting = [("", document)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(f"{key[-200:]}.{name}", inner) for name, inner in value.items()]
        elif isinstance(value, list):
            waiting += [(key, inner) for inner in value]
        else:
            yield f"{key.lstrip('.')}: {json.dumps(value)}".lstrip(": ")
