"""Affected tests against the full suite, over seeded one-line breaks: python -m benchmarks.affected [PROJECT]

PROJECT is a scratch copy of any project whose dependencies are installed. Each break is undone.
By default it is the Go project's text module, which Go downloads.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from benchmarks.server import own_home, report
from hexacore.audit.graph import with_import_graph
from hexacore.judge import roles
from hexacore.languages import all_languages
from hexacore.models.checks import Check
from hexacore.tasks.checks.affected import affected_tests
from hexacore.tasks.checks.run import run_check
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project

PUBLIC_MODULE = "golang.org/x/text@v0.22.0"
SWAPS = {
    " == ": " != ",
    " != ": " == ",
    " === ": " !== ",
    " !== ": " === ",
    " < ": " >= ",
    " > ": " <= ",
    " && ": " || ",
    " and ": " or ",
    " is None": " is not None",
}
# Only conditions and results: prose is no break, and a broken loop mostly measures the time-out.
STATEMENT = re.compile(r"\s*(\} else )?(if|elif|elsif|unless|return)\b")


@dataclass(frozen=True)
class Timed:
    check: Check
    wall: float
    cpu: float

    def failing(self) -> set[str]:
        return {failure.test_name for failure in self.check.failures}


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def timed(context: Context, project: Project, changed: str | None = None) -> Timed:
    """With `changed`, choosing the tests is part of the time."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    scope = affected_tests(context, project, [changed]).scope if changed else None
    return Timed(run_check(context, project, "test", scope), time.perf_counter() - wall, cpu_seconds() - cpu)


def breaks(context: Context, project: Project, count: int, seed: int) -> Iterator[tuple[str, int, bytes]]:
    """A file, a line and the broken content. Files are drawn evenly, and then a line in each."""
    graph, chance = with_import_graph(context, lambda graph: graph), random.Random(seed)
    candidates = {}
    for path, role in roles(context.workspace, graph.reports).items():
        source = graph.inventory.sources[path]
        if role == "source" and source.project == project.dir and source.language:
            text = (context.workspace.root / path).read_bytes().decode(errors="surrogateescape")
            lines = text.split("\n")
            spots = [
                (n, old)
                for n, line in enumerate(lines)
                if STATEMENT.match(line)
                for old in SWAPS
                if old in line
            ]
            if spots and not all_languages()[source.language].impact.never_built(text):
                candidates[path] = lines, spots
    for path in chance.choices(sorted(candidates), k=count):
        lines, spots = candidates[path]
        index, old = chance.choice(spots)
        broken = [*lines[:index], lines[index].replace(old, SWAPS[old], 1), *lines[index + 1 :]]
        yield path, index + 1, "\n".join(broken).encode(errors="surrogateescape")


@contextmanager
def written(file: Path, content: bytes) -> Iterator[None]:
    original = file.read_bytes()
    try:
        file.write_bytes(content)
        yield
    finally:
        file.write_bytes(original)


def with_timeout(project: Project, seconds: float) -> Project:
    check = project.settings.checks["test"].model_copy(update={"timeout": seconds})
    return replace(project, settings=project.settings.model_copy(update={"checks": {"test": check}}))


def public_project(folder: Path) -> Path:
    os.environ.update(GOFLAGS="-modcacherw", GOMODCACHE=str(folder / "modules"), GOTOOLCHAIN="local")
    answer = subprocess.check_output(["go", "mod", "download", "-json", PUBLIC_MODULE], cwd=folder)
    # Without the cache's modes, which are read-only.
    root = shutil.copytree(json.loads(answer)["Dir"], folder / "project", copy_function=shutil.copyfile)
    subprocess.run(["go", "mod", "tidy"], cwd=root, check=True, capture_output=True)
    return root


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, nargs="?")
    parser.add_argument("--stack")
    parser.add_argument("--breaks", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="Timed runs of the full suite.")
    options = parser.parse_args()
    with own_home() as folder:
        return measure(options.project or public_project(folder), options)


def measure(root: Path, options: argparse.Namespace) -> int:
    context = Context(Workspace(root.resolve()), always_wait=True)
    project = with_timeout(choose_project(context.workspace, options.stack, ".", "project"), 3600)
    warm_up = timed(context, project)
    if not warm_up.check.passed_tests:
        sys.exit(f"No test passes: {warm_up.check.skip_reason or warm_up.check.failures[0].error_message}")
    project, before, full = with_timeout(project, 4 * warm_up.wall), warm_up.failing(), []
    # With breaks of their own, so that the full suite too pays for compiling a change.
    for path, _, content in breaks(context, project, options.rounds, options.seed + 1):
        with written(context.workspace.root / path, content):
            full.append(timed(context, project))
    wall, cpu = median(run.wall for run in full), median(run.cpu for run in full)
    print(
        f"full suite: {warm_up.check.total_tests} tests, {len(before)} failing, {wall:.1f} s, {cpu:.1f} s CPU"
    )
    runs, verdicts = [], []
    for path, line, content in breaks(context, project, options.breaks, options.seed):
        with written(context.workspace.root / path, content):
            runs.append(run := timed(context, project, path))
            if run.failing() - before:
                verdicts.append("caught")
            else:
                is_missed = run.check.scope and timed(context, project).failing() - before
                verdicts.append("MISSED" if is_missed else "neither")
        figures = f"{run.wall:6.1f} s {run.cpu:6.1f} s CPU {run.check.total_tests:6} tests"
        print(
            f"{verdicts[-1]:8}{figures}  {path}:{line}{' (timed out)' * bool(run.check.timed_out)}",
            flush=True,
        )
    figures = (
        f"{verdicts.count('caught')} caught, {verdicts.count('neither')} by neither, "
        f"{verdicts.count('MISSED')} only by the full suite (none)"
    )
    report("breaks", figures, met="MISSED" not in verdicts)
    for name, own, whole in (
        ("wall", median(run.wall for run in runs), wall),
        ("CPU", median(run.cpu for run in runs), cpu),
    ):
        figures = f"{own:.1f} s, full suite {whole:.1f} s, ratio {own / whole:.2f} (the aim is 0.20)"
        report(f"median {name} time", figures, met=own <= whole / 5)
    return "MISSED" in verdicts


if __name__ == "__main__":
    sys.exit(main())
