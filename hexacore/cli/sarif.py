"""Writing SARIF 2.1.0, which code scanning in CI and editors read. `arch` and `verify` fill the log."""

import json
import os
import posixpath
from collections import Counter
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from hexacore import __version__
from hexacore.models.audit import NO_SLICES, RULES, Violation
from hexacore.workspace.paths import Workspace


class SarifLog:
    """A log of one run. Its rules are the audit's, and those in `more_rules` (id to description).

    It takes paths in the workspace, and writes them from the repository's root, where code scanning looks.
    """

    def __init__(self, workspace: Workspace, more_rules: dict[str, str]) -> None:
        self._folder = _folder_in_repository(workspace)
        self._rules = {
            rule: {"id": rule, "shortDescription": {"text": text}}
            for rule, text in (RULES | more_rules).items()
        }
        for rule in RULES:
            self._rules[rule]["defaultConfiguration"] = {"level": "warning" if rule == NO_SLICES else "error"}
        self._results: list[dict[str, Any]] = []
        self._notifications: list[dict[str, Any]] = []
        self._occurrences: Counter[tuple[str, ...]] = Counter()

    def add(
        self, rule: str, level: str, text: str, *, file: str, line: int | None, identity: tuple[str, ...]
    ) -> dict[str, Any]:
        """Add a result, and return it for more keys. `identity` is what stays the same from run to run."""
        if self._folder != ".":  # Another workspace of the repository may have the same result.
            identity = (self._folder, *identity)
        self._occurrences[identity] += 1
        digest = sha256(json.dumps(identity).encode()).hexdigest()[:32]
        result = {
            "ruleId": rule,
            "ruleIndex": list(self._rules).index(rule),
            "level": level,
            "message": _message(text),
            "locations": [self._location(file, line)],
            "partialFingerprints": {"hexacore/v1": f"{digest}:{self._occurrences[identity]}"},
        }
        self._results.append(result)
        return result

    def add_violation(self, violation: Violation, justification: str) -> None:
        """Add one of the audit's violations. A preexisting one is suppressed, with this justification."""
        accepted = violation.origin == "preexisting"
        result = self.add(
            violation.rule,
            # GitHub does not read `suppressions`, and fails a pull request for any error.
            "note" if accepted else violation.severity,
            f"{violation.message} Target: {violation.target}",
            file=violation.file,
            line=violation.line,
            identity=violation.identity,
        )
        if violation.origin:
            result["baselineState"] = "unchanged" if accepted else "new"
            result["suppressions"] = suppressions(justification if accepted else None)

    def notify(self, level: str, text: str, file: str | None = None) -> None:
        """Add a message about the run itself."""
        locations = {"locations": [self._location(file, None)]} if file is not None else {}
        self._notifications.append({"level": level, "message": _message(text), **locations})

    def to_text(self, properties: dict[str, Any]) -> str:
        driver = {"name": "HexaCore", "version": __version__, "rules": list(self._rules.values())}
        run = {
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": self._notifications}],
            "results": self._results,
            "properties": properties,
        }
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
        return json.dumps(log, indent=2)

    def _location(self, file: str, line: int | None) -> dict[str, Any]:
        path = posixpath.normpath(posixpath.join(self._folder, file))
        artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
        region = {} if line is None else {"region": {"startLine": line}}
        return {"physicalLocation": {"artifactLocation": artifact, **region}}


def suppressions(justification: str | None) -> list[dict[str, str]]:
    return [{"kind": "external", "justification": justification}] if justification else []


def _message(text: str) -> dict[str, str]:
    # Single braces would be placeholders.
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _folder_in_repository(workspace: Workspace) -> str:
    root = workspace.root
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return root.relative_to(top).as_posix()
