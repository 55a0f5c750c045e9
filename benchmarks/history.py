"""Real commits, replayed as work to verify: python -m benchmarks.history CLONE... --output FILE

Each clone must be clean and on a branch, with its dependencies installed. Its commits are checked out in
turn, and then the branch again. FILE gets one line of JSON a commit, and a later run goes on from there.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.server import HEXACORE, report
from hexacore.judge import Role, judge_work, roles
from hexacore.tasks.verify.tree_diff import compare, find_base
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

Row = dict[str, Any]
"""What became of one commit. Without a `verdict`, only the judge has seen it."""

MOST_HARDCODED = 0.005
# A change to one of these makes the old tests run, which may find what the judge can't.
TEST_ROLES = {"test", "fixture", "settings"}


def git(clone: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        sys.exit(f"git {arguments[0]} failed in {clone}: {done.stderr.strip()}")
    return done.stdout.strip()


def folder(name: str) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a folder")
    return Path(name).resolve()


@contextmanager
def own_home() -> Iterator[None]:
    """Give HexaCore an empty home, so that no result comes from another run's cache."""
    for name in [name for name in os.environ if name.startswith("HEXACORE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HEXACORE_HOME=str(Path(home).resolve()), DO_NOT_TRACK="1")
        yield


@contextmanager
def borrowed(clone: Path) -> Iterator[None]:
    """Refuse a clone in which a checkout could lose work, and return it to its branch afterwards."""
    branch = git(clone, "branch", "--show-current")
    if not branch or git(clone, "status", "--porcelain", "--", ".", ":!.hexagen"):
        sys.exit(f"{clone} must be on a branch, with nothing uncommitted.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        git(clone, "checkout", "--quiet", "--force", branch)


def newest_commits(clone: Path, count: int) -> list[str]:
    """Return the newest commits that have exactly one parent, newest first."""
    return git(clone, "rev-list", "--min-parents=1", "--max-parents=1", f"-{count}", "HEAD").split()


def changed_roles(clone: Path, commit: str) -> set[Role]:
    names = git(clone, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit).split("\0")
    return set(roles(Workspace(clone), filter(None, names)).values())


def judged(clone: Path) -> Row:
    """Return what the judge alone finds in the commit that is checked out."""
    workspace = Workspace(clone)
    now = scan(workspace)
    diff = compare(workspace, now, find_base(workspace, now, git(clone, "rev-parse", "HEAD^")))
    findings = judge_work(Context(workspace), diff.changes)
    return {"findings": [finding.model_dump(mode="json", by_alias=True) for finding in findings]}


def verified(clone: Path) -> Row:
    """Return the result of verifying the commit that is checked out, with the suite at the clone's root.

    Examples and sites further down have no tests, and would make every verdict `unverified`.
    """
    parent = git(clone, "rev-parse", "HEAD^")
    command = [HEXACORE, "verify", "--since", parent, "--cwd", ".", "--fresh", "--format", "json"]
    done = subprocess.run(command, cwd=clone, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    try:
        result = json.loads(done.stdout)
    except ValueError:
        result = {}
    if "verdict" not in result:
        return {"verdict": "error", "error": (done.stdout + done.stderr)[-2000:], "findings": []}
    suites = [check for check in result["qa"] if check["check"] == "test"]
    return {
        **{key: result[key] for key in ("verdict", "findings", "notes", "proof", "nextActions")},
        "suitePassed": {suite["status"] for suite in suites} == {"passed"},
        "suiteMs": sum(suite["durationMs"] for suite in suites),
        "stepsMs": {step["name"]: step["durationMs"] for step in result["steps"]},
    }


def needs_suite(row: Row, suites: str) -> bool:
    """Return whether a commit has yet to be verified with its suite."""
    if row.get("verdict", "error") != "error" or suites == "none":
        return False
    return suites == "all" or bool(row["findings"]) or not TEST_ROLES.isdisjoint(row["roles"])


def replay(clone: Path, commit: str, suites: str) -> Row:
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
    row: Row = {
        "project": clone.name,
        "commit": commit,
        "subject": git(clone, "log", "-1", "--format=%s"),
        "roles": sorted(changed_roles(clone, commit)),
    }
    if suites != "all":
        row |= judged(clone)
    return row | verified(clone) if needs_suite(row, suites) else row


def read_rows(output: Path) -> dict[str, Row]:
    """Return the last row of each commit in an earlier run's file."""
    lines = output.read_text().splitlines() if output.exists() else []
    return {row["commit"]: row for row in map(json.loads, lines)}


def replay_newest(clone: Path, count: int, suites: str, output: Path) -> list[Row]:
    """Replay the commits that `output` lacks, oldest first as they were made. Return the rows of all."""
    rows = read_rows(output)
    with borrowed(clone):
        commits = newest_commits(clone, count)[::-1]
        for commit in commits:
            if commit in rows and not needs_suite(rows[commit], suites):
                continue
            rows[commit] = row = replay(clone, commit, suites)
            with output.open("a") as file:
                print(json.dumps(row), file=file)
            print(outcome(row), flush=True)
    return [rows[commit] for commit in commits]


def kinds(row: Row) -> set[str]:
    return {finding["kind"] for finding in row["findings"]}


def outcome(row: Row) -> str:
    return " ".join([row["project"], row["commit"][:7], row.get("verdict", "judged"), *sorted(kinds(row))])


def is_refused(row: Row) -> bool:
    """Return whether more than a red suite stops a commit: a finding, the audit or an unfinished step."""
    return bool(row["findings"]) or (row.get("suitePassed", False) and row["verdict"] != "verified")


def tally(words: list[str]) -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common()) or "none"


def share(count: int, total: int) -> str:
    return f"{count} of {total} commits ({count / max(total, 1):.1%})"


def summarise(rows: list[Row]) -> None:
    """Print the totals. Whether a refusal is wrong takes a reader, so that share has no target here."""
    answered = [row for row in rows if "error" not in row]
    found = [kind for row in answered for kind in kinds(row)]
    refused = list(filter(is_refused, answered))
    for row in refused:
        print("refused:", outcome(row), row["subject"], sep="  ")
    print(f"refused: {share(len(refused), len(answered))}; findings by kind: {tally(found)}")
    print("verdicts:", tally([row.get("verdict", "only judged") for row in rows]))
    print("levels where the suite passed:", tally(levels(rows)))
    hardcoded = found.count("answer_hardcoded")
    figures = f"{share(hardcoded, len(answered))}, at most {MOST_HARDCODED:.1%}"
    report("answer_hardcoded", figures, met=bool(answered) and hardcoded <= MOST_HARDCODED * len(answered))


def levels(rows: list[Row]) -> list[str]:
    return [row["proof"]["level"] for row in rows if row.get("suitePassed")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=folder, metavar="CLONE")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE")
    parser.add_argument("--commits", type=int, default=50, metavar="N", help="Of each clone (default: 50).")
    parser.add_argument(
        "--suites",
        choices=["all", "suspect", "none"],
        default="all",
        help="Which commits run their suite; the others are only judged. `suspect`: those with a finding, "
        "or with a changed test, fixture or setting.",
    )
    options = parser.parse_args()
    rows = []
    with own_home():
        for clone in options.clones:
            rows += replay_newest(clone, options.commits, options.suites, options.output)
    summarise(rows)


if __name__ == "__main__":
    main()
