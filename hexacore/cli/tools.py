"""The commands that call one tool each, such as `qa` and `fix`, and `call`, which calls any."""

import argparse
import json
import sys

from hexacore.cli.command import CliCommand, arguments_for, option, tool_command, with_help
from hexacore.cli.session import Session
from hexacore.models.errors import HexaCoreError
from hexacore.tools import checkpoints, fix, memory, orchestrate, qa, runs, scaffold
from hexacore.tools.catalog import find_tool

_TARGET_DIR = option("--targetDir", "--target-dir", dest="target_dir", metavar="DIR")
_DRY_RUN = option("--dryRun", "--dry-run", dest="dry_run", action="store_true")
_OVERWRITE = option("--overwrite", action="store_true")
_NO_FIX = option(
    "--noFix", "--no-fix", dest="auto_fix", action="store_const", const=False, help="Leave a red check red."
)


def _call(session: Session, parsed: argparse.Namespace) -> int:
    tool = find_tool(parsed.tool)
    source = sys.stdin.buffer.read() if parsed.arguments == "-" else parsed.arguments
    try:
        arguments = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise HexaCoreError(f"The arguments are not JSON ({error}); pass one object, quoted.") from None
    if not isinstance(arguments, dict):
        raise HexaCoreError('The arguments must be one JSON object, such as {"query": "naming"}.')
    return session.show(session.call(tool, arguments))


def _search(session: Session, parsed: argparse.Namespace) -> int:
    arguments = {"query": " ".join(parsed.query), "top_k": parsed.top_k}
    return session.show(session.call(memory.search_knowledge_base, arguments))


def _orchestrate(session: Session, parsed: argparse.Namespace) -> int:
    arguments = arguments_for(orchestrate.orchestrate_task, parsed)
    arguments["description"] = parsed.description or f"Add {parsed.slices}"
    return session.show(session.call(orchestrate.orchestrate_task, arguments))


COMMANDS = (
    CliCommand(
        "orchestrate",
        "Add slices end to end: rules, scaffold, audit and checks.",
        _orchestrate,
        with_help(
            orchestrate.orchestrate_task,
            option("target_stack", metavar="stack", help="One that `hexacore stacks` lists."),
            option("slices", metavar="a,b"),
            option("--description", metavar="TEXT"),
            _TARGET_DIR,
            option("--checks", dest="qa_checks", metavar="A,B"),
            _OVERWRITE,
            _NO_FIX,
        ),
    ),
    tool_command(
        "resume", "Go on with a plan.", orchestrate.resume_plan, option("plan_id", metavar="plan"), _NO_FIX
    ),
    CliCommand(
        "rag",
        "Search the rules, decisions and lessons.",
        _search,
        with_help(
            memory.search_knowledge_base,
            option("query", nargs="+"),
            option("--topK", "--top-k", dest="top_k", metavar="N"),
        ),
    ),
    tool_command(
        "scaffold",
        "Write a slice.",
        scaffold.execute_scaffolding,
        option("stack", help="One that `hexacore stacks` lists."),
        option("slice_name", metavar="name"),
        _TARGET_DIR,
        option("--layer"),
        option("--like", metavar="SLICE"),
        option("--fields", metavar="JSON"),
        _DRY_RUN,
        _OVERWRITE,
        option("--noTests", "--no-tests", dest="include_tests", action="store_false", help="Write no tests."),
    ),
    tool_command(
        "qa",
        "Run a project's checks.",
        qa.run_quality_assurance,
        option("stack", nargs="?"),
        option("--checks", metavar="A,B"),
        option("--scope", metavar="PATH"),
        option("--cwd", metavar="DIR"),
    ),
    tool_command(
        "fix",
        "Repair red checks, keeping only patches that help.",
        fix.auto_fix,
        option("stack", nargs="?"),
        option("--checks", metavar="A,B"),
        option("--cwd", metavar="DIR"),
        option("--maxAttempts", "--max-attempts", dest="max_attempts", metavar="N"),
    ),
    tool_command(
        "runs",
        "List recent runs, or show one.",
        runs.get_run,
        option("run_id", nargs="?", metavar="id"),
        option("--wait", dest="wait_seconds", metavar="SECONDS"),
    ),
    tool_command("cancel", "Cancel a run.", runs.cancel_run, option("run_id", metavar="id")),
    tool_command("checkpoints", "List what can be undone.", checkpoints.list_checkpoints, option("--limit")),
    tool_command(
        "rollback",
        "Undo a checkpoint.",
        checkpoints.rollback_changes,
        option("checkpoint_id", metavar="id"),
        option("--force", action="store_true"),
        option("--path", dest="paths", action="append", help="Undo only this file or folder. Repeatable."),
        _DRY_RUN,
    ),
    CliCommand(
        "call",
        "Call any tool.",
        _call,
        [
            option("tool"),
            option("arguments", nargs="?", default="{}", help="A JSON object, or - to read it from stdin."),
        ],
    ),
)
