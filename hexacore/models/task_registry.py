"""The registry of tasks: everything that a step of a pipeline can name.

It is data only, and names each function by its import path. So `stacks.yaml` is checked against it without
loading any task, and nothing else needs to test a task's name.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

PipelineName = Literal["orchestrate", "verify"]
Repeat = Literal["slices", "checks"]
ENTRY_POINT_GROUP = "hexacore.tasks"


@dataclass(frozen=True)
class TaskSpec:
    functions: Mapping[PipelineName, str]
    """Its function, as `module:name`, in each pipeline that may use it. It takes a `StepContext`."""
    each: Repeat | None = None
    """What it always repeats over."""
    per_project: bool = True
    """False: a verification runs it once for the whole workspace."""
    fixed: bool = False
    """It always runs, and under its own name, whatever the overrides say."""
    external: bool = False
    """It runs the user's own code. It may repeat over anything, and its result is never reused."""
    takes_command: bool = False
    """Its step has `run`, and passing counts as a check in a pipeline that has no other."""
    experiments: bool = False
    """It runs tests in a scratch copy: after the checks, after the earlier steps of its kind, and in a
    budget of time whose end it deals with itself."""
    runs_checks: bool = False
    """A time-out is not retried, since tests that hang are red tests."""
    writes_slice: bool = False
    """It gets a dry run first, and a resumed plan skips it only while its slice exists."""
    resumable: bool = False
    """A resumed plan does not run it again once it has passed."""
    repairs: bool = False
    """It has the tree to itself, and runs only if auto-fix is on and a check has something to fix."""
    optional_needs: tuple[str, ...] = ()
    """Steps that a pipeline may remove without taking them out of this one's `needs`."""
    prepare: str | None = None
    """A function that is given the pipeline's state before any step runs."""


BUNDLED_TASKS = {
    "rules": TaskSpec({"orchestrate": "hexacore.tasks.orchestrate:find_rules"}),
    "scaffold": TaskSpec(
        {"orchestrate": "hexacore.tasks.orchestrate:scaffold_slice"}, each="slices", writes_slice=True
    ),
    "judge": TaskSpec(
        {"verify": "hexacore.tasks.verify.judge:judge_change"},
        per_project=False,
        fixed=True,
    ),
    "audit": TaskSpec(
        {
            "orchestrate": "hexacore.tasks.orchestrate:audit_slices",
            "verify": "hexacore.tasks.verify.audit:audit_change",
        },
        per_project=False,
        prepare="hexacore.tasks.orchestrate:note_known_violations",
    ),
    "qa": TaskSpec(
        {
            "orchestrate": "hexacore.tasks.orchestrate:check_slices",
            "verify": "hexacore.tasks.verify.qa:check_change",
        },
        each="checks",
        runs_checks=True,
    ),
    "old_tests": TaskSpec(
        {"verify": "hexacore.tasks.proof.old_tests:run_old_tests"},
        per_project=False,
        fixed=True,
        experiments=True,
    ),
    "new_tests": TaskSpec(
        {"verify": "hexacore.tasks.proof.new_tests:run_new_tests"}, per_project=False, experiments=True
    ),
    "coverage": TaskSpec(
        {"verify": "hexacore.tasks.proof.coverage:find_unreached"}, per_project=False, experiments=True
    ),
    "mutants": TaskSpec(
        {"verify": "hexacore.tasks.proof.mutants:run_mutants"}, per_project=False, experiments=True
    ),
    "auto_fix": TaskSpec(
        {"orchestrate": "hexacore.flows.start_auto_fix:auto_fix_step"},
        runs_checks=True,
        repairs=True,
        optional_needs=("audit", "qa"),
    ),
    "command": TaskSpec(
        {"orchestrate": "hexacore.tasks.command:run_command", "verify": "hexacore.tasks.command:run_command"},
        external=True,
        takes_command=True,
        resumable=True,
    ),
}

INSTALLED_TASK = TaskSpec(
    {
        "orchestrate": "hexacore.tasks.command:run_installed_task",
        "verify": "hexacore.tasks.command:run_installed_task",
    },
    external=True,
)
"""The spec of every task that an installed package gives."""


def task_names() -> list[str]:
    """Return the names of the bundled tasks, and then of the installed ones, which can't replace those."""
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP).names
    return [*BUNDLED_TASKS, *sorted(installed - BUNDLED_TASKS.keys())]
