"""Snapshots, checkpoints and a repeated verification on 10,000 files: python -m benchmarks.verify"""

import os
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.server import HEXACORE, PROGRAMS, report, serving, timed
from hexacore.workspace.checkpoints.snapshots import current_tree, take_snapshot
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

FILES, ROUNDS, TIMES_GIT_STATUS = 10_000, 15, 5


def write_project(root: Path, files: int) -> None:
    for number in range(files - 2):
        path = root / f"shop/part{number // 400}/area{number // 20}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"def f{line}():\n    return {number + line}\n\n\n" for line in range(30)))
    (root / "pyproject.toml").write_text("[tool.pytest.ini_options]\ntestpaths = ['test_shop.py']\n")
    (root / "test_shop.py").write_text("def test_it():\n    assert 1 + 1 == 2\n")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        timed(["git", *identity, *command], root)
    # Git reads a file again while it is as new as the index, and HexaCore for two seconds.
    time.sleep(2.2)
    timed(["git", "status"], root)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(
    what: str, root: Path, work: Callable[[], object], before: Callable[[], object] = lambda: None
) -> None:
    first, ours, theirs = seconds(work), [], []
    for _ in range(ROUNDS):
        before()
        theirs.append(timed(["git", "status"], root))
        ours.append(seconds(work))
    ratio = median(ours) / median(theirs)
    figures = (
        f"{median(ours) * 1000:.0f} ms, git status {median(theirs) * 1000:.0f} ms, ratio {ratio:.1f} "
        f"(at most {TIMES_GIT_STATUS}); the first call took {first:.2f} s"
    )
    report(what, figures, met=ratio <= TIMES_GIT_STATUS)


def large_project(root: Path) -> None:
    write_project(root, FILES)
    edits = count()

    def edit() -> None:
        (root / "shop/part0/area0/module0.py").write_text(f"EDIT = {next(edits)}\n")

    with serving([HEXACORE, "mcp"], root) as client:

        def call(tool: str, **arguments: Any) -> Any:
            result = client.ask("tools/call", name=tool, arguments=arguments)
            assert not result.get("isError"), result
            return result["structuredContent"]

        compare("warm checkpoint", root, lambda: call("create_checkpoint", label="Same"))
        compare("warm checkpoint after an edit", root, lambda: call("create_checkpoint", label="Edit"), edit)
        answers = []
        compare("repeated verify_work", root, lambda: answers.append(call("verify_work", waitSeconds=600)))
        assert all(answer["verdict"] == "verified" and answer["cached"] for answer in answers[1:]), answers[
            -1
        ]
    compare("warm snapshot after an edit", root, lambda: take_snapshot(Context(Workspace(root))), edit)


def small_project(root: Path) -> None:
    write_project(root, 50)
    ours = median(seconds(lambda: current_tree(Workspace(root))) for _ in range(ROUNDS))
    theirs = median(timed(["git", "status"], root) for _ in range(ROUNDS))
    figures = f"{ours * 1000:.1f} ms, git status {theirs * 1000:.1f} ms (at most {TIMES_GIT_STATUS} times)"
    report("the hash of a tree of 50 files", figures, met=ours <= TIMES_GIT_STATUS * theirs)


def main() -> None:
    for name in [name for name in os.environ if name.startswith("HEXACORE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.update(
            HEXACORE_HOME=str(folder / "home"), PATH=f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
        )
        small_project(folder / "small")
        large_project(folder / "large")


if __name__ == "__main__":
    main()
