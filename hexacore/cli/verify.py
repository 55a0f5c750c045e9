"""The commands `verify`, `approve`, `checkpoint` and `diff`, with a verification's text and SARIF."""

import argparse
import json
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from hexacore.cli.command import CliCommand, arguments_for, option, with_help
from hexacore.cli.session import FINE, Session, exit_code
from hexacore.cli.terminal import printable
from hexacore.memory.registry.location import checkpoint_owner
from hexacore.models.checkpoints import ComparedFile
from hexacore.models.errors import HexaCoreError
from hexacore.models.proof import RequiredLevel
from hexacore.tools.catalog import settle_interrupted_change
from hexacore.tools.verify import create_checkpoint, verify_work
from hexacore.workspace.paths import Workspace

if TYPE_CHECKING:
    from hexacore.cli.sarif import SarifLog
    from hexacore.models.checks import Check, Failure
    from hexacore.models.verification import JudgedFinding, VerifyResult

_MOST_NAMES = 10
_BASELINE_STATES: dict[str | None, str] = {"preexisting": "unchanged", "new": "new"}


def _leave_the_hooks_environment() -> None:
    from hexacore.workspace.git import GIT_LOCATIONS

    for name in GIT_LOCATIONS:
        os.environ.pop(name, None)
    # pre-commit puts the environment that it made for HexaCore first, which hides the project's Python.
    if os.environ.get("PRE_COMMIT") and os.path.basename(sys.prefix).startswith("py_env-"):
        os.environ.pop("VIRTUAL_ENV", None)
        others = (folder for folder in os.get_exec_path() if os.path.dirname(folder) != sys.prefix)
        os.environ["PATH"] = os.pathsep.join(others)


def _verify(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.models.verification import VerifyResult

    _leave_the_hooks_environment()
    arguments = arguments_for(verify_work, parsed)
    arguments["acknowledge"] = [{"id": id, "reason": reason} for id, reason in parsed.acknowledge or ()]
    with session.passing_progress():
        result = session.call(verify_work, arguments)
    if not isinstance(result, VerifyResult) or parsed.format == "json":
        return replace(session, json_flag=session.json_flag or parsed.format == "json").show(result)
    if parsed.format == "sarif":
        print(_sarif(session.context.workspace, result))
    elif parsed.format == "markdown":
        from hexacore.tasks.verify.report import markdown_report

        print(markdown_report(result))
    elif parsed.format == "text" or session.readable:
        _show_summary(result)
    else:
        return session.show(result)
    return exit_code(result)


def _show_summary(result: "VerifyResult") -> None:
    """Print a verification for a person, at a terminal or in a hook's output."""
    from hexacore.cli.views import show_fields, show_verdict

    details, proof = result.to_json(), result.proof
    show_verdict(result.verdict, proof.level)
    show_fields(
        {
            **{key: details[key] for key in ("qa", "architectureViolations", "findings", "notes")},
            "unreachedFunctions": _first_few([f"{at.file}:{at.line} {at.name}" for at in proof.unreached]),
            "survivingMutants": [f"{at.file}:{at.line} {at.change}" for at in proof.survivors],
            "failWithoutTheChange": _first_few(proof.fail_before),
            "proof": proof.reason,
            "notRun": _first_few(result.not_run),
            "staleBaseline": _first_few(result.stale_baseline),
            "since": result.since,
            "changedFiles": len(result.changed_files),
            "verdict": result.verdict + (" (the checks passed on this tree before)" if result.cached else ""),
            "nextActions": result.next_actions,
        }
    )


def _first_few(names: list[str]) -> list[str]:
    if len(names) <= _MOST_NAMES:
        return names
    return [*names[:_MOST_NAMES], f"and {len(names) - _MOST_NAMES} more"]


def _sarif(workspace: Workspace, result: "VerifyResult") -> str:
    """Return the findings, the checks' failures and the audit's violations as SARIF."""
    from hexacore.cli.sarif import SarifLog
    from hexacore.models.checks import STANDARD_CHECKS
    from hexacore.models.findings import FindingKind

    rules = {
        kind: f"The change may weaken the checks: {kind.replace('_', ' ')}." for kind in get_args(FindingKind)
    }
    for finding in (*result.findings, *result.notes):
        rules.setdefault(finding.kind, f"A step of the verification reports: {finding.kind}.")
    for name in (*STANDARD_CHECKS, *(check.check for check in result.qa)):
        rules[f"{name}_failed"] = f"The project's {name} check reports a failure."
    log = SarifLog(workspace, rules)
    for finding in result.findings:
        _add_finding(log, finding)
    for note in result.notes:
        log.add(note.kind, "note", note.message, file=note.file, line=max(note.line, 1), identity=(note.id,))
    for check in result.qa:
        for failure in check.failures:
            _add_failure(log, check, failure)
    for violation in result.architecture_violations:
        log.add_violation(violation, "It was there before this change.")
    for advice in result.next_actions:
        log.notify("note" if result.passed else "warning", advice)
    return log.to_text(result.model_dump(include={"passed", "verdict", "since", "tree_hash", "not_run"}))


def _add_finding(log: "SarifLog", finding: "JudgedFinding") -> None:
    from hexacore.cli.sarif import suppressions

    sentences = [finding.message]
    if failure := finding.failure:
        sentences.append(f"Without this change, {failure.test_name} fails: {failure.error_message}")
    if finding.reason:
        accepted = f"Approved by {finding.approval}" if finding.approval else "Acknowledged"
        sentences.append(f"{accepted}: {finding.reason}")
    added = log.add(
        finding.kind,
        "note" if finding.reason else "error",
        "\n".join([*sentences, f"Finding: {finding.id}"]),
        file=finding.file,
        line=max(finding.line, 1),
        identity=(finding.id,),
    )
    added["suppressions"] = suppressions(finding.reason)


def _add_failure(log: "SarifLog", check: "Check", failure: "Failure") -> None:
    added = log.add(
        f"{check.check}_failed",
        "warning" if failure.origin == "preexisting" else "error",
        f"{failure.test_name}: {failure.error_message}",
        file=failure.file or check.dir,  # Code scanning refuses a result that has no location.
        line=failure.line or None,
        identity=(check.dir, check.check, failure.file or "", failure.test_name),
    )
    if failure.origin in _BASELINE_STATES:
        added["baselineState"] = _BASELINE_STATES[failure.origin]


def _approve(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.cli.views import show_fields
    from hexacore.tasks.verify.approvals import approve_at_terminal

    if not session.at_terminal:
        raise HexaCoreError(
            "Only a person can approve a finding, so `hexacore approve` needs a terminal. "
            "If you are an agent, stop and ask the user to run it."
        )
    workspace = session.context.workspace
    workspace.check_format()
    finding = approve_at_terminal(workspace, parsed.id.strip(), " ".join(parsed.reason).strip())
    advice = "Commit the record in .hexagen/acknowledgements/, or delete it to withdraw the approval."
    fields = {"approved": [session.masked(finding).to_json()], "nextActions": [advice]}
    if session.readable:
        show_fields(fields)
    else:
        print(json.dumps(fields, indent=2))
    return FINE


def _checkpoint(session: Session, parsed: argparse.Namespace) -> int:
    return session.show(session.call(create_checkpoint, {"label": " ".join(parsed.label)}))


def _diff(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.tasks.rollback.diff import diff_checkpoint

    context = session.context
    context.workspace.check_format()
    settle_interrupted_change(context)
    result = diff_checkpoint(checkpoint_owner(context.workspace, parsed.checkpoint), parsed.checkpoint)
    if session.json_flag:
        return session.show(result)
    result = session.masked(result)
    uncovered = [f"# {name}: not covered\n" for name in result.not_covered or ()]
    text = "".join([*map(_as_patch, result.files), *uncovered])
    sys.stdout.buffer.write((printable(text) if session.readable else text).encode(errors="surrogateescape"))
    return FINE


def _as_patch(file: ComparedFile) -> str:
    """Return a file's diff. What a diff can't say goes in a comment, which `git apply` skips."""
    if file.diff and not file.note:
        return file.diff
    return f"# {file.path}: {', '.join(filter(None, (file.status, file.note)))}\n{file.diff or ''}"


COMMANDS = (
    CliCommand(
        "verify",
        "Judge the work on the tree: the checks, the audit, and what it did to the tests.",
        _verify,
        with_help(
            verify_work,
            option("--since", metavar="REF"),
            option(
                "--checks",
                metavar="A,B",
                help="Such as test, typecheck, lint or build (default: as hexacore.json says, or test).",
            ),
            option("--cwd", metavar="DIR"),
            option("--affected", action="store_true"),
            option("--fresh", action="store_true"),
            option("--require", choices=get_args(RequiredLevel)),
            option(
                "--no-proof",
                dest="proof",
                action="store_false",
                help="Leave out the steps that only set the level of proof. The old tests still run.",
            ),
            option(
                "--acknowledge",
                nargs=2,
                action="append",
                metavar=("ID", "REASON"),
                help="Put a finding on the record as right. Repeatable.",
            ),
            option(
                "--format",
                choices=("json", "markdown", "sarif", "text"),
                help="Print this, wherever the output goes.",
            ),
        ),
    ),
    CliCommand(
        "approve",
        "Accept a finding as a person, which an agent can't do. It needs a terminal.",
        _approve,
        [
            option("id", help="A finding of a recent verification."),
            option("reason", nargs="*", help="Why the change is right (default: the agent's reason)."),
        ],
    ),
    CliCommand(
        "checkpoint",
        "Record the whole tree, to verify against or to roll back to.",
        _checkpoint,
        [option("label", nargs="+")],
    ),
    CliCommand(
        "diff",
        "Show what has changed since a checkpoint, or what it changed.",
        _diff,
        [option("checkpoint", metavar="id")],
    ),
)
