"""The time that proof adds to a verification of real commits: python -m benchmarks.proof CLONE...

The clones are prepared as for `benchmarks.history`. For `make bench`, name them in the variable CLONES.
"""

import argparse
import math
import os
import shlex
import sys
from pathlib import Path
from statistics import median

from benchmarks.history import (
    Row,
    borrowed,
    changed_roles,
    folder,
    levels,
    newest_commits,
    own_home,
    replay,
    tally,
)
from benchmarks.server import report

STEPS = ("old_tests", "new_tests", "coverage")
MOST_SUITES = 0.75
# Enough for the steps to see that they have nothing to do, and too little to start a test runner.
MOST_IDLE_MS = 50
COMMITS_SEARCHED = 200


def added_ms(row: Row, steps: tuple[str, ...] = STEPS) -> int:
    """Return the time of these steps, in all projects. A colon parts a step's name from its project."""
    return sum(duration for name, duration in row["stepsMs"].items() if name.partition(":")[0] in steps)


def added_suites(row: Row) -> float:
    """Return the added time in suites. Giving up is quick, so a commit without proof misses any target."""
    return math.inf if row["proof"]["level"] == "unavailable" else added_ms(row) / row["suiteMs"]


def verify(clone: Path, commit: str) -> Row:
    row = replay(clone, commit, "all")
    if "error" in row:
        sys.exit(f"{clone.name} {commit[:7]} could not be verified: {row['error']}")
    if absent := set(STEPS) - {name.partition(":")[0] for name in row["stepsMs"]}:
        sys.exit(f"The pipeline of {clone.name} has no step {', '.join(sorted(absent))}.")
    steps = ", ".join(f"{step} {added_ms(row, (step,))}" for step in STEPS)
    outcome = f"{row['verdict']}, {row['proof']['level']}"
    print(f"       {clone.name} {commit[:7]}: suite {row['suiteMs']} ms, {steps}; {outcome}", flush=True)
    return row


def code_and_tests(clone: Path, commits: list[str]) -> list[float]:
    """Return the ratios of all but the first commit, which warms the copy and the compilers' caches."""
    rows = [verify(clone, commit) for commit in commits][1:]
    what = f"proof of {clone.name}"
    # After a red suite the steps have nothing to do.
    if not (green := [row for row in rows if row["suitePassed"]]):
        report(what, "no commit to code and tests has a suite that passes", met=False)
        return [math.inf]
    ratio = median(map(added_suites, green))
    figures = (
        f"{median(map(added_ms, green)):.0f} ms, suite {median(row['suiteMs'] for row in green):.0f} ms, "
        f"median ratio {ratio:.2f} (at most {MOST_SUITES}) over {len(green)} of {len(rows)} commits: "
        f"{tally(levels(green))}"
    )
    report(what, figures, met=ratio <= MOST_SUITES)
    return list(map(added_suites, green))


def only_docs(clone: Path, commits: list[str]) -> None:
    what = f"proof of {clone.name} when only docs changed"
    if not commits:
        report(what, "there is no such commit", met=False)
        return
    row = verify(clone, commits[0])
    level = row["proof"]["level"]
    figures = f"{added_ms(row)} ms (at most {MOST_IDLE_MS}), {level}"
    report(what, figures, met=added_ms(row) <= MOST_IDLE_MS and level == "unchanged")


def measure(clone: Path, count: int) -> list[float]:
    with borrowed(clone):
        changed = {commit: changed_roles(clone, commit) for commit in newest_commits(clone, COMMITS_SEARCHED)}
        # These give all three steps work, so they cost the most.
        costly = [commit for commit, roles in changed.items() if roles >= {"source", "test"}]
        ratios = code_and_tests(clone, costly[: count + 1][::-1])
        only_docs(clone, [commit for commit, roles in changed.items() if roles == {"docs"}])
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=folder, metavar="CLONE")
    parser.add_argument("--commits", type=int, default=9, metavar="N", help="Of each clone (default: 9).")
    options = parser.parse_args([*sys.argv[1:], *shlex.split(os.environ.get("CLONES", ""))])
    if not options.clones:
        print("Nothing was measured: name some clones, as arguments or in the variable CLONES.")
    with own_home():
        ratios = [ratio for clone in options.clones for ratio in measure(clone, options.commits)]
    if ratios:
        figures = f"median ratio {median(ratios):.2f} (at most {MOST_SUITES}) over {len(ratios)} commits"
        report("proof of all projects", figures, met=median(ratios) <= MOST_SUITES)


if __name__ == "__main__":
    main()
