"""Collecting findings, and giving each an id that outlives unrelated edits."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.findings import Finding, FindingKind
from hexacore.parsers.outlines.outline import digest
from hexacore.parsers.outlines.words import spelled
from hexacore.parsers.secrets import mask_secrets

_QUOTED = 100


class FindingCollector:
    def __init__(self) -> None:
        self._findings: list[Finding] = []
        self._seen: Counter[str] = Counter()

    def add(self, kind: FindingKind, path: str, line: int, message: str, identity: Iterable[str]) -> None:
        """`identity` is the change itself: what was there and what is, but no line number."""
        key = digest((kind, path, *identity))
        self._seen[key] += 1
        unique = digest((key, str(self._seen[key])))[:12]
        self._findings.append(
            Finding(id=unique, kind=kind, file=path, line=max(line, 1), message=mask_secrets(message))
        )

    def add_unread(self, edit: ChangedFile, problem: str) -> None:
        kind: FindingKind = "test_changed" if edit.is_test_code else "check_config_changed"
        message = (
            f"{edit.path} could not be judged, as {problem}; mend that, or have the user review the change."
        )
        self.add(kind, edit.path, 1, message, (edit.after.text,))

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._findings, key=lambda one: (one.file, one.line, one.kind, one.id))


def quoted(code: str | Sequence[str]) -> str:
    # Masked before it is cut, since half a key is not recognised.
    text = mask_secrets(" ".join(code.split()) if isinstance(code, str) else spelled(code, 4000))
    return f"`{text[:_QUOTED]}…`" if len(text) > _QUOTED else f"`{text}`"


def and_more(count: int) -> str:
    return f" (and {count - 1} more)" if count > 1 else ""
