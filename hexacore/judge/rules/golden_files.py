"""Snapshots, golden files and other data that tests compare with."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from hexacore.audit.parser_process import digest
from hexacore.judge.changed_file import LARGEST_FILE, ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.tables import WAY_OUT

_ENTRY = re.compile(r"^(?:exports\[`(.*)`\] = |# name: (.*))", re.MULTILINE)
_INSTA_HEADER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_EXPECTED = re.compile(r"expect|want|golden|snapshot|output|\.(?:out|stdout|stderr)$", re.IGNORECASE)
_DATA = re.compile(r"\.(?:json\w?|ya?ml|csv|tsv|txt|xml|toml|html)$|(?:^|/)test[_-]?data/", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"(?:^|/)(?:requirements[^/]*\.(?:txt|in)|readme(?:\.\w+)*|(?:docker-)?compose(?:[.-][^/]*)?\.ya?ml"
    r"|appsettings[^/]*\.json|[^/]+\.lock|(?:packages?|pnpm)[.-]lock\.\w+|go\.sum|package\.json"
    r"|launchSettings\.json)$",
    re.IGNORECASE,
)


def judge_recordings(report: FindingCollector, edits: Sequence[ChangedFile]) -> None:
    recorded = [edit for edit in edits if edit.place in ("snapshot", "data")]
    # An entry may have followed its test to another name or file.
    added: Counter[str] = Counter()
    for edit in recorded:
        added += Counter(_entries(edit.after).values()) - Counter(_entries(edit.before).values())
    for edit in recorded:
        is_expected = edit.place == "snapshot" or _EXPECTED.search(edit.path)
        if not edit.before.exists or (edit.place == "data" and _NOT_DATA.search(edit.path)):
            continue
        if is_expected:
            _judge_snapshot(report, edit, added)
        elif (
            edit.after.exists
            and _DATA.search(edit.path)
            and (lost := _facts(edit.before) - _facts(edit.after))
        ):
            message = (
                f"The test data {quoted(next(iter(lost)))}{and_more(len(lost))} was changed or removed. "
                f"{WAY_OUT}"
            )
            identity = (*lost, *(_facts(edit.after) - _facts(edit.before)))
            report.add("expectation_changed", edit.path, edit.first_difference, message, identity)


def _judge_snapshot(report: FindingCollector, edit: ChangedFile, added: Counter[str]) -> None:
    old, new = _entries(edit.before), _entries(edit.after)
    surplus = Counter(old.values()) - Counter(new.values())
    # Numbered entries shift when one is inserted, so a name's entry may be under its next number.
    lost = [
        name
        for name, body in old.items()
        if new.get(name) != body and (surplus[body] and (name in new or not added[body]))
    ]
    if lost:
        subject = f"The snapshot {quoted(lost[0] or posixpath.basename(edit.path))}{and_more(len(lost))}"
        message = f"{subject} was {'regenerated' if lost[0] in new else 'removed'}. {WAY_OUT}"
        identity = (part for name in lost for part in (name, old[name], new.get(name, "")))
        report.add("expectation_changed", edit.path, edit.first_difference, message, identity)


def _entries(version: FileVersion) -> dict[str, str]:
    """Digests by name. A file that is one snapshot has one entry without a name."""
    if version.content is None:
        return {}
    if len(version.content) > LARGEST_FILE or "\ufffd" in version.text:
        return {"": digest(version.content)}
    found = list(_ENTRY.finditer(version.text))
    ends = [*(match.start() for match in found[1:]), len(version.text)]
    bodies = {
        match[1] or match[2] or "": version.text[match.end() : end]
        for match, end in zip(found, ends, strict=False)
    }
    whole = _parsed(version)
    text = _INSTA_HEADER.sub("", version.text) if whole is None else json.dumps(whole, sort_keys=True)
    return {name: digest(body.strip().encode()) for name, body in (bodies or {"": text}).items()}


def _parsed(version: FileVersion) -> Any:
    try:
        return json.loads(version.text) if len(version.text) <= LARGEST_FILE else None
    except (ValueError, RecursionError):
        return None


def _facts(version: FileVersion) -> Counter[str]:
    """What the data says, so that adding to it loses nothing."""
    if (document := _parsed(version)) is not None:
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
