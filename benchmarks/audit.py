"""The audit beside its peers: python -m benchmarks.audit, after .ci/toolchains/audit.sh"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.server import HEXACORE, PROGRAMS, report, serving

REPOSITORY = Path(__file__).resolve().parents[1]
PEERS = Path(os.environ.get("HEXACORE_TEST_TOOLCHAINS") or REPOSITORY / ".toolchains") / "audit"
ROUNDS = int(os.environ.get("ROUNDS", "5"))

CONTRACT = """
[importlinter]
root_package = django
[importlinter:contract:utils]
name = utils stands alone
type = forbidden
source_modules = django.utils
forbidden_modules = django.db
allow_indirect_imports = True
"""


def timed(command: list[str], folder: Path, *, red: int = 0) -> float:
    """`red` is the exit code with which the tool reports violations."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode in (0, red), done.stderr
    return time.perf_counter() - started


def cold(folder: Path) -> float:
    shutil.rmtree(folder / ".hexagen", ignore_errors=True)
    return timed([HEXACORE, "arch"], folder, red=2)


def side_by_side(one: Callable[[], float], other: Callable[[], float], rounds: int) -> tuple[float, float]:
    """Medians of alternating runs, after one of each that warms the disk cache."""
    times = [(one(), other()) for _ in range(rounds + 1)][1:]
    return median(pair[0] for pair in times), median(pair[1] for pair in times)


def configure(folder: Path, layout: str) -> None:
    settings = {"architecture": {"layout": [layout], "sharedSlices": ["utils"]}}
    (folder / "hexacore.json").write_text(json.dumps(settings))


def cold_typescript(folder: Path) -> None:
    modules = PEERS / "node/node_modules"
    shutil.copytree(modules / "effect/src", folder / "src")
    configure(folder, "src/{slice}/**")
    cruiser = [
        str(modules / ".bin/depcruise"),
        "src",
        "--no-config",
        "--ts-pre-compilation-deps",
        "-T",
        "err",
    ]
    ours, theirs = side_by_side(lambda: cold(folder), lambda: timed(cruiser, folder), ROUNDS)
    figures = (
        f"{ours:.2f} s, dependency-cruiser {theirs:.2f} s, {theirs / ours:.1f} times as fast (at least 3)"
    )
    report("cold audit of effect", figures, met=theirs >= 3 * ours)


def cold_python(folder: Path) -> None:
    shutil.copytree(PEERS / "python/django", folder / "django")
    configure(folder, "django/{slice}/**")
    (folder / ".importlinter").write_text(CONTRACT)
    linter = [str(PROGRAMS / "lint-imports"), "--no-cache"]
    ours, theirs = side_by_side(lambda: cold(folder), lambda: timed(linter, folder, red=1), ROUNDS)
    figures = f"{ours:.2f} s, import-linter {theirs:.2f} s, {ours / theirs:.1f} times as long (at most 3)"
    report("cold audit of django", figures, met=ours <= 3 * theirs)


def after_an_edit(folder: Path) -> None:
    ruff = [str(PROGRAMS / "ruff"), "analyze", "graph", "django"]
    counts = []
    with serving([HEXACORE, "mcp"], folder) as client:

        def edit_and_audit() -> float:
            with open(folder / "django/db/models/query.py", "a") as file:
                file.write("from django.forms import fields\n")
            started = time.perf_counter()
            result = client.ask("tools/call", name="check_architecture", arguments={})["structuredContent"]
            counts.append(result["errorCount"] + result["warningCount"])
            return time.perf_counter() - started

        ours, theirs = side_by_side(edit_and_audit, lambda: timed(ruff, folder), ROUNDS * 3)
    assert counts == list(range(counts[0], counts[0] + len(counts))), f"an edit went unseen: {counts}"
    figures = (
        f"{ours * 1000:.0f} ms, ruff {theirs * 1000:.0f} ms, {theirs / ours:.1f} times as fast (at least 2)"
    )
    report("check_architecture over MCP after one edit to django", figures, met=theirs >= 2 * ours)


def peak_megabytes(folder: Path) -> float:
    """Of the command and its parser processes together."""
    shutil.rmtree(folder / ".hexagen", ignore_errors=True)
    peak = 0
    with subprocess.Popen([HEXACORE, "arch"], cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                main = psutil.Process(process.pid)
                peak = max(peak, sum(process.memory_info().rss for process in (main, *main.children())))
            time.sleep(0.02)
    return peak / 1e6


def growth(folder: Path) -> None:
    def others(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if not name.endswith(".py") and Path(parent, name).is_file()]

    for name, copies in (("small", 1), ("large", 10)):
        for number in range(copies):
            project = folder / name / f"project{number}"
            shutil.copytree(PEERS / "python/django", project / "django", ignore=others)
            (project / "pyproject.toml").touch()
        configure(folder / name, "*/django/{slice}/**")
    small, large = side_by_side(
        lambda: cold(folder / "small"), lambda: cold(folder / "large"), min(ROUNDS, 3)
    )
    count = sum(1 for _ in (folder / "large").rglob("*.py"))
    figures = f"{large:.2f} s, a tenth of them {small:.2f} s, ratio {large / small:.1f} (at most 12)"
    report(f"cold audit of {count} files", figures, met=large <= 12 * small)
    memory = peak_megabytes(folder / "large")
    report(f"memory for {count} files", f"{memory:.0f} MB (under 400)", met=memory < 400)


def main() -> None:
    if not (PEERS / "installed").exists():
        sys.exit("The peers are not installed; run .ci/toolchains/audit.sh.")
    # As in an installed package, and as the peers have it.
    compileall.compile_dir(REPOSITORY / "hexacore", quiet=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(HEXACORE_HOME=str(folder / "home"), DO_NOT_TRACK="1")
        os.environ.pop("HEXACORE_WORKSPACE", None)
        cold_typescript(folder / "effect")
        cold_python(folder / "django")
        after_an_edit(folder / "django")
        growth(folder / "growth")


if __name__ == "__main__":
    main()
