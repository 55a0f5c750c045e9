"""Printing any result for a person at a terminal. Users' text is never read as markup."""

import re
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hexacore.cli.terminal import in_commands, printable
from hexacore.models.approval import Approval
from hexacore.models.base import Result
from hexacore.models.checks import place_of

_COLOURS = {
    "green": "passed completed installed applied create verified acknowledged kept fixed already_green "
    "proven exercised",
    "red": "failed crashed missing error cancelled red rejected gave_up",
    "yellow": "skipped warning running pending modify rolled_back suspect unverified needs_patch needs_human "
    "untested unavailable",
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words.split()}
_MESSAGE_LINES = 12
_LABELS = {"qa": "Checks", "results": "Checks", "qaAttempts": "Attempts", "uiUrl": "Page", "url": "URL"}


def show_readably(result: Result) -> None:
    fields = result.to_json()
    while isinstance(fields.get("result"), dict):  # Of a run that has ended, only the result is shown.
        fields = fields["result"]
    if "suggestions" in fields.get("learning", ()):
        fields["lessonsThatFit"] = fields.pop("learning")["suggestions"]
    if "engine" in fields and "checks" in fields:  # In `doctor`'s report, the checks have not run.
        fields["commands"] = fields.pop("checks")
    show_fields(fields)


def show_fields(fields: dict[str, Any]) -> None:
    """Print a result's JSON: details first and the verdict last, where the eye is when the output ends."""
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    if brief := fields.pop("brief", None):
        console.print(printable(brief))
    actions = fields.pop("nextActions", None) or []
    for key, value in list(fields.items()):
        if _is_list_of_objects(value):
            _section(console, key, fields.pop(key))
    for key, value in fields.items():
        if value not in (None, [], {}):
            _fact(console, key, value)
    for action in actions:
        console.print(Text.assemble(("→ ", "cyan"), in_commands(action)))


def show_verdict(verdict: str, proof_level: str) -> None:
    line = Text.assemble(("Verdict: ", "bold"), _cell(verdict), (", proof: ", "bold"), _cell(proof_level))
    Console(soft_wrap=True).print(line, end="\n\n")


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _section(console: Console, key: str, items: list[dict[str, Any]]) -> None:
    console.print(_label(key), style="bold")
    if key in _ITEM_VIEWS:
        for item in items:
            _ITEM_VIEWS[key](console, item)
    else:
        _table(console, items)
    console.print()


def _fact(console: Console, key: str, value: Any) -> None:
    if isinstance(value, list) and len(value) > 3:
        console.print(f"{_label(key)}:", style="bold")
        for item in value:
            console.print(Text.assemble("  ", _cell(item)))
    else:
        console.print(Text.assemble((f"{_label(key)}: ", "bold"), _cell(value)))


def _table(console: Console, rows: list[dict[str, Any]]) -> None:
    columns = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in _NOT_IN_TABLES]
    table = Table(*map(_label, columns), box=None, header_style="dim", padding=(0, 0, 0, 2))
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(_cell(row.get(key), brief=True) for key in columns))
    console.print(table, soft_wrap=False)


def _check_title(check: dict[str, Any]) -> str:
    return printable(check["check"] + ("" if check["dir"] == "." else f" in {check['dir']}"))


def _check(console: Console, check: dict[str, Any]) -> None:
    counts = f"{check['passedTests']} of {check['totalTests']} tests passed, " if check["totalTests"] else ""
    detail = check.get("skipReason") or f"{counts}{check['durationMs'] / 1000:.1f} s"
    console.print(
        Text.assemble(f"  {_check_title(check)} ", _cell(check["status"]), (f"  {printable(detail)}", "dim"))
    )
    for failure in check["failures"]:
        place = place_of(failure["file"], failure["line"])
        origin = f" ({failure['origin']})" if "origin" in failure else ""
        console.print(
            Text.assemble((f"    {printable(place)} ", "cyan"), printable(failure["testName"]), origin)
        )
        for line in failure["errorMessage"].splitlines()[:_MESSAGE_LINES]:
            console.print(f"      {printable(line)}", style="dim")


def _command(console: Console, check: dict[str, Any]) -> None:
    """Print a check's command on one line. A table would break it into pieces that can't be copied."""
    found = (f"  {printable(check.get('path') or '')}", "dim")
    title = f"  {printable(check['stack'])} {_check_title(check)} "
    console.print(Text.assemble(title, _cell(check["status"]), found))
    for line in filter(None, map(check.get, ("command", "reason", "install"))):
        console.print(f"      {printable(line)}")


def _violation(console: Console, violation: dict[str, Any]) -> None:
    place = printable(f"  {violation['file']}:{violation['line']} ")
    old = " (from before)" if violation.get("origin") == "preexisting" else ""
    console.print(Text.assemble((place, "cyan"), _cell(violation["severity"]), f" {violation['rule']}{old}"))
    console.print(f"      {printable(violation['message'])}")


def _finding(console: Console, finding: dict[str, Any]) -> None:
    place = printable(f"  {finding['file']}:{finding['line']} ")
    identity = (f"  id {printable(finding['id'])}", "dim")
    is_waiting = finding.get("needsApproval") and "reason" not in finding
    waiting = ("  needs a person's approval" if is_waiting else "", "yellow")
    console.print(Text.assemble((place, "cyan"), printable(finding["kind"]), identity, waiting))
    console.print(f"      {printable(finding['message'])}")
    if failure := finding.get("failure"):
        console.print(f"      Without this change, {printable(failure['testName'])} fails:")
        for line in failure["errorMessage"].splitlines()[:_MESSAGE_LINES]:
            console.print(f"        {printable(line)}", style="dim")
    if approval := finding.get("approval"):
        console.print(printable(f"      approved by {Approval(**approval)}: {finding['reason']}"))
    elif reason := finding.get("reason"):
        console.print(f"      acknowledged: {printable(reason)}", style="dim")
    elif reason := finding.get("proposedReason"):
        console.print(f"      proposed reason: {printable(reason)}", style="dim")


def _attempt(console: Console, attempt: dict[str, Any]) -> None:
    files = (f"  {printable(', '.join(attempt['files']))}", "cyan")
    console.print(Text.assemble(f"  {attempt['fixer']} ", _cell(attempt["outcome"]), files))
    console.print(f"      {printable(attempt['reason'])}")


def _file(console: Console, file: dict[str, Any]) -> None:
    console.print(Text.assemble("  ", _cell(file["action"]), f" {printable(file['path'])}"))
    for line in file.get("content", "").splitlines():
        console.print(f"      {printable(line)}", style="dim")


def _rule(console: Console, snippet: dict[str, Any]) -> None:
    console.print(
        Text.assemble(f"  {printable(snippet['heading'])}  ", (printable(snippet["sourceDoc"]), "cyan"))
    )


def _snippet(console: Console, snippet: dict[str, Any]) -> None:
    _rule(console, snippet)
    for line in [*snippet["content"].splitlines(), ""]:
        console.print(f"      {printable(line)}")


# How the items of a list are printed, by its key. Any other list of objects is a table.
_ITEM_VIEWS = {
    "results": _check,
    "qa": _check,
    "commands": _command,
    "violations": _violation,
    "architectureViolations": _violation,
    "findings": _finding,
    "notes": _finding,
    "approved": _finding,
    "attempts": _attempt,
    "qaAttempts": _attempt,
    "files": _file,
    "injectedRules": _rule,
    "snippets": _snippet,
}
_NOT_IN_TABLES = frozenset({"steps", "nextActions", "uiUrl", "logFile", "error"})


def _cell(value: Any, *, brief: bool = False) -> Text:
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, list):
        return Text(str(len(value)) if brief and len(value) > 3 else printable(", ".join(map(str, value))))
    if isinstance(value, dict):
        return Text(", ").join(
            Text.assemble(f"{_label(k).lower()} ", _cell(v)) for k, v in value.items() if v is not None
        )
    text = "" if value is None else str(value)
    return Text(printable(text), _STYLES.get(text, ""))


def _label(key: str) -> str:
    return _LABELS.get(key) or re.sub(r"_|(?<=.)(?=[A-Z])", " ", key).capitalize()
