"""Runs the tests in a scratch copy, on any mix of old and new files, within one budget of time."""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from hexacore.audit.settings import SETTINGS_FILE, load_verify_settings
from hexacore.copies import Edits, ScratchCopy, scratch_copy
from hexacore.languages import project_support
from hexacore.languages.base.project import Host
from hexacore.models.checks import Check
from hexacore.models.errors import DeadlineError
from hexacore.tasks.checks.affected import runnable_tests, takes_scope
from hexacore.tasks.checks.run import run_check
from hexacore.tasks.proof.changed_code import ChangedCode, ChangedFunction
from hexacore.tasks.proof.results import Results
from hexacore.tasks.proof.runner_ids import container_of
from hexacore.tasks.proof.selection import Files
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import OVERRIDES, load_catalog

# Starting the runner takes most of such a suite's time, so a part of it would hardly be quicker.
_QUICK_SUITE_MS = 2_000


class Suite(NamedTuple):
    """A check that runs tests, with its result on today's tree."""

    project: Project
    check: Check
    flaky: Sequence[str]
    at_base: Check | None
    """Its last whole run on the base's tree, if this machine has seen one."""


class ProbedRun(NamedTuple):
    results: Results
    reached: set[ChangedFunction]


@dataclass
class Experiments:
    """Holds one scratch copy from the first run until `close`.

    A run raises CopyError if the copy can't be made or believed, and DeadlineError once the time is up.
    """

    suites: Sequence[Suite]
    _held: ExitStack = field(default_factory=ExitStack)
    _copy: ScratchCopy | None = None
    _started: float | None = None
    _probed: dict[Files, ProbedRun] = field(default_factory=dict)

    @cached_property
    def today(self) -> Results:
        return self._merged([suite.check for suite in self.suites])

    @cached_property
    def known_at_base(self) -> Results | None:
        """The base's results, if they are on record for every suite."""
        checks = [suite.at_base for suite in self.suites if suite.at_base]
        return self._merged(checks) if len(checks) == len(self.suites) else None

    @cached_property
    def flaky(self) -> set[str]:
        """The tests that have both passed and failed on one tree. Experiments add to them."""
        return {test_id for suite in self.suites for test_id in suite.flaky}

    @property
    def suites_seconds(self) -> float:
        return sum(suite.check.duration_ms for suite in self.suites) / 1000

    @property
    def is_partial(self) -> bool:
        """Whether today's run took in only some of the tests."""
        return any(suite.check.scope for suite in self.suites)

    def narrowed(self, files: Files) -> Files:
        """Return the files to run in place of these: all of them, if the suites are quick."""
        is_quick = all(suite.check.duration_ms < _QUICK_SUITE_MS for suite in self.suites)
        return None if files and is_quick and not self.is_partial else files

    def run(self, context: Context, edits: Edits, files: Files) -> Results:
        """Run the tests in `files` on today's tree with the edits."""
        context = self.within_budget(context)
        copy = self._hold(context, edits)
        checks = []
        for suite in self.suites:
            project = _as_configured(copy, suite.project) if OVERRIDES in edits else suite.project
            scope = _scope(copy, suite, self.narrowed(files))
            if scope is None or scope:
                checks.append(check := run_check(context, project, suite.check.check, scope, copy))
                if check.timed_out or check.interrupted:
                    raise DeadlineError(f"{check.check} did not end in the copy; see {check.log_file}.")
        return self._merged(checks)

    def run_today(self, context: Context, code: ChangedCode, files: Files) -> ProbedRun:
        """Run today's tests on today's code, with probes. It is the control for the other experiments."""
        files = self.narrowed(files)
        if files not in self._probed:
            self._probed[files] = self.run_probed(context, code, files)
            self.flaky.update(self._probed[files].results.having("failed") & self.today.passed)
        return self._probed[files]

    def run_probed(self, context: Context, code: ChangedCode, files: Files) -> ProbedRun:
        folder = (self._copy or self._hold(self.within_budget(context), {})).folder / "probes"
        shutil.rmtree(folder, ignore_errors=True)
        results = self.run(context, code.with_probes(folder), files)
        return ProbedRun(results, code.reached(folder))

    @property
    def probed_runs(self) -> Mapping[Files, ProbedRun]:
        return self._probed

    def within_budget(self, context: Context) -> Context:
        """Return the context with the budget's deadline. The budget starts with the first call."""
        self._started = self._started or time.monotonic()
        return context.within(self._started + self._budget(context) - time.monotonic())

    def why_cut_off(self, context: Context, error: DeadlineError) -> str:
        """Return which limit ended a run, and how to lift it."""
        if context.is_overdue():
            return f"The time was up after {context.timeout:g} s; call verify_work, which has more."
        if self.within_budget(context).is_overdue():
            budget = f"The budget of {self._budget(context):.0f} s was used up"
            return f"{budget}; verify again, or raise `verify.budgetSuites` in {SETTINGS_FILE}."
        return str(error)

    def close(self) -> None:
        self._held.close()

    def _budget(self, context: Context) -> float:
        settings = load_verify_settings(context.workspace)
        return max(settings.budget_suites * self.suites_seconds, settings.budget_seconds)

    def _hold(self, context: Context, edits: Edits) -> ScratchCopy:
        context.raise_if_stopped()
        if self._copy is None:
            self._copy = self._held.enter_context(scratch_copy(context, None, edits))
        else:
            self._copy.update(context, self._copy.snapshot, edits)
        return self._copy

    def _merged(self, checks: Sequence[Check]) -> Results:
        with_ids = {_key(suite.check) for suite in self.suites if suite.check.outcomes}
        results = Results()
        for check in checks:
            results.add(check, lists_tests=_key(check) in with_ids)
        return results


def _key(check: Check) -> tuple[str, str, str]:
    return check.stack, check.dir, check.check


def _as_configured(copy: ScratchCopy, project: Project) -> Project:
    """Return a project with the commands that the copy's own `stacks.yaml` gives it."""
    catalog = load_catalog(copy.files)
    is_known = project.stack in catalog.stacks or catalog.projects.get(project.dir)
    settings = catalog.settings(project.stack, project.dir) if is_known else project.settings
    return replace(project, settings=settings) if "test" in settings.checks else project


def _scope(copy: ScratchCopy, suite: Suite, files: Files) -> list[str] | None:
    """Return the scope that runs these files' tests in one project. None: all its tests have to run."""
    project = suite.project
    if files is None or suite.check.check != "test" or not takes_scope(project):
        return None
    host = Host(copy.files, copy.project(project))
    present = sorted(path for path in files if copy.files.has_file(path))
    own = [path.removeprefix(project.prefix) for path in present if path.startswith(project.prefix)]
    runnable = runnable_tests(host, project, own)
    if runnable is None:
        # Its settings leave open what the runner collects, but today's results may show it.
        listed = {container_of(test_id) for test_id in suite.check.outcomes}
        return own if listed.issuperset(present) else None
    chosen = sorted(set(own).intersection(runnable))
    return project_support(project.settings.language).scope_for(host, chosen, chosen) if chosen else []
