"""Writing SARIF 2.1.0, which code scanning in CI and editors read. `arch` and `verify` fill the log."""

import json
import os
from collections import Counter
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from hexacore import __version__
from hexacore.models.audit import NO_SLICES, RULES, Violation


class SarifLog:
    """A log of one run. Its rules are the audit's, and those in `more_rules` (id to description)."""

    def __init__(self, more_rules: dict[str, str]) -> None:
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
        self._occurrences[identity] += 1
        digest = sha256(json.dumps(identity).encode()).hexdigest()[:32]
        result = {
            "ruleId": rule,
            "ruleIndex": list(self._rules).index(rule),
            "level": level,
            "message": _message(text),
            "locations": [_location(file, line)],
            "partialFingerprints": {"hexacore/v1": f"{digest}:{self._occurrences[identity]}"},
        }
        self._results.append(result)
        return result

    def add_violation(self, violation: Violation, justification: str) -> None:
        """Add one of the audit's violations. A preexisting one is suppressed, with this justification."""
        result = self.add(
            violation.rule,
            violation.severity,
            f"{violation.message} Target: {violation.target}",
            file=violation.file,
            line=violation.line,
            identity=violation.identity,
        )
        if violation.origin:
            accepted = violation.origin == "preexisting"
            result["baselineState"] = "unchanged" if accepted else "new"
            result["suppressions"] = suppressions(justification if accepted else None)

    def notify(self, level: str, text: str, file: str | None = None) -> None:
        """Add a message about the run itself."""
        locations = {"locations": [_location(file, None)]} if file is not None else {}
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


def suppressions(justification: str | None) -> list[dict[str, str]]:
    return [{"kind": "external", "justification": justification}] if justification else []


def _message(text: str) -> dict[str, str]:
    # Single braces would be placeholders.
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(file: str, line: int | None) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(file)), "uriBaseId": "%SRCROOT%"}
    region = {} if line is None else {"region": {"startLine": line}}
    return {"physicalLocation": {"artifactLocation": artifact, **region}}
