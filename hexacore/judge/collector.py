"""Collects the judge's findings, and gives each an id that outlives unrelated edits."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.findings import Finding, FindingKind
from hexacore.parsers.outlines.outline import digest, spelled
from hexacore.parsers.secrets import mask_secrets

RESTORE_TEST = "Restore it and fix the code, or, if the test really had to change, tell the user why."
"""The advice that ends a finding about a test."""
_LONGEST_QUOTE = 100


class FindingCollector:
    def __init__(self) -> None:
        self._findings: list[Finding] = []
        self._seen: Counter[str] = Counter()

    def add(
        self,
        kind: FindingKind,
        path: str,
        line: int,
        message: str,
        identity: Iterable[str],
        *,
        tests: Iterable[str] = (),
        is_rewrite: bool = False,
        needs_approval: bool = False,
    ) -> None:
        """Add a finding. Its message says what changed, and then what to do about it.

        The id is a digest of the kind, the path and `identity`, and an acknowledgement lasts as long as the
        id does. So `identity` should hold the change itself, old text and new, but no line number.
        `Finding` explains the keyword arguments.
        """
        key = digest((kind, path, *identity))
        self._seen[key] += 1
        unique = digest((key, str(self._seen[key])))[:12]
        finding = Finding(
            id=unique,
            kind=kind,
            file=path,
            line=max(line, 1),
            message=mask_secrets(message),
            tests=tuple(tests),
            is_rewrite=is_rewrite,
            needs_approval=needs_approval or None,
        )
        self._findings.append(finding)

    def add_unreadable(self, file: ChangedFile, problem: str) -> None:
        """Add the finding for a file that could not be judged."""
        kind: FindingKind = "test_changed" if file.is_test_code else "check_config_changed"
        message = (
            f"{file.path} could not be judged, as {problem}; mend that, or have the user review the change."
        )
        self.add(kind, file.path, 1, message, (file.after.text,))

    def sorted(self) -> list[Finding]:
        return sorted(self._findings, key=lambda found: (found.file, found.line, found.kind, found.id))


def quoted(code: str | Sequence[str]) -> str:
    """Return text or words as a short quotation for a message, without secrets."""
    # Masked before it is cut, since half a key is not recognised.
    text = mask_secrets(" ".join(code.split()) if isinstance(code, str) else spelled(code, 4000))
    return f"`{text[:_LONGEST_QUOTE]}…`" if len(text) > _LONGEST_QUOTE else f"`{text}`"


def and_more(count: int) -> str:
    """Return what a message says after naming the first of `count` things."""
    return f" (and {count - 1} more)" if count > 1 else ""
