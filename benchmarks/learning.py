"""Suggestions and duplicates among 5,000 lessons: python -m benchmarks.learning"""

import os
import random
import resource
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median

from benchmarks.server import report, timed
from hexacore.memory.learning import learn_from
from hexacore.memory.learning.review import review
from hexacore.memory.lessons.evidence import LessonEvidence
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.lessons.text import render_body, render_lesson
from hexacore.models.checks import Check, Failure
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import choose_project

LESSONS, TWINS, ROUNDS = 5_000, 50, 7
COMMON = "order total price map nil entry import module handler request user date index key type null"
PANIC = "panic: assignment to entry in nil map"


def build(root: Path, count: int) -> None:
    """Words follow Zipf's law, and the commonest are those of the failure."""
    (root / ".hexagen/skills").mkdir(parents=True)
    (root / "go.mod").write_text("module example.test/shop\n")
    chance, store = random.Random(1), LessonStore(Workspace(root))
    words = COMMON.split() + ["".join(chance.choices("bcdfgklmnprtvz", k=7)) for _ in range(8_000)]
    shares = list(accumulate(1 / rank for rank in range(3, len(words) + 3)))
    texts = [
        [" ".join(chance.choices(words, cum_weights=shares, k=k)) for k in (6, 25, 30)] for _ in range(count)
    ]
    if texts:
        texts[:TWINS] = [[f"{title} again", *rest] for title, *rest in texts[-TWINS:]]
        texts[TWINS] = ["Initialise maps", f"A write fails with {PANIC}.", "Use `make(map[K]V)`."]
    for number, (title, problem, solution) in enumerate(texts):
        fields = {"id": f"lesson{number}", "stack": "go", "version": 1}
        content = render_lesson(fields, render_body(title, problem, solution, ""))
        (root / f".hexagen/skills/{number}.md").write_bytes(content)
        store.write_evidence(
            LessonEvidence(kind="credit", lesson=f"lesson{number}", title=title, digest=""), "a.json"
        )


def red_run(root: Path) -> tuple[float, list[str]]:
    """The learning loop's whole part in one red run."""
    context = Context(Workspace(root))
    project = choose_project(context.workspace, "go", ".", "cwd")
    messages = [PANIC, "order total price is wrong for user", "request handler: index key is null"]
    failures = [
        Failure(file=None, line=None, test_name=f"T{n}", error_message=m) for n, m in enumerate(messages)
    ]
    started = time.perf_counter()
    learning = learn_from(
        context, project, [Check(stack="go", check="test", status="failed", failures=failures)]
    )
    return time.perf_counter() - started, [lesson.id for lesson in learning.suggestions]


def in_new_process(what: str, root: Path) -> list[float]:
    timed([sys.executable, "-m", "benchmarks.learning", what, str(root)], Path.cwd())
    return list(map(float, (root.parent / "figures").read_text().split()))


def measure(what: str, root: Path) -> None:
    if what == "red":
        figures = [red_run(root)[0]]
    else:
        started = time.perf_counter()
        pairs = len(review(Workspace(root), None, None).duplicates)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        figures = [time.perf_counter() - started, peak, pairs]
    (root.parent / "figures").write_text(" ".join(map(str, figures)))


def main(folder: Path) -> None:
    os.environ["HEXACORE_HOME"] = str(folder / "home")
    build(full := folder / "full", LESSONS)
    build(empty := folder / "empty", 0)
    time.sleep(2.2)  # Files newer than this are read again on every run.
    seconds, peak, pairs = in_new_process("duplicates", full)
    figures = f"{seconds:.1f} s (under 5), {peak:.0f} MB (under 300), {pairs:.0f} pairs of {TWINS} planted"
    report(
        "review_lessons with duplicates, in a new process",
        figures,
        met=seconds < 5 and peak < 300 and pairs == TWINS,
    )
    red_run(empty)
    first_run, offered = red_run(full)
    assert f"lesson{TWINS}" in offered, offered
    print(f"       a server's first red run, which reads {LESSONS:,} lessons: {first_run:.1f} s")
    (full / ".hexagen/skills/77.md").write_text("# Rewritten\n\nClose the file.\n")
    time.sleep(2.2)
    print(f"       the first after one lesson has changed: {red_run(full)[0]:.1f} s")
    # A server keeps the parsed lessons and only looks for changed files. A new process reads them all.
    for where, run, limit in (
        ("a server", red_run, 250),
        ("a new process", lambda root: in_new_process("red", root), 3_000),
    ):
        rounds = [(run(full)[0], run(empty)[0]) for _ in range(ROUNDS)]
        ours, bare = (1000 * median(pair[side] for pair in rounds) for side in (0, 1))
        figures = (
            f"{ours:.0f} ms, without lessons {bare:.0f} ms, so {ours - bare:.0f} ms more (under {limit:,})"
        )
        report(f"suggestions in {where}", figures, met=ours - bare < limit)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as name:
            main(Path(name).resolve())
