"""Gathering the evidence on a change: the judge's findings, the audit and the checks."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from hexacore.judge import judge_work, roles
from hexacore.memory import acknowledgements
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.checks import Check, CheckName
from hexacore.models.errors import DeadlineError
from hexacore.models.lessons import Learning
from hexacore.models.runs import StepRun, StepState
from hexacore.models.verification import Evidence
from hexacore.tasks.checks.advice import advise
from hexacore.tasks.checks.affected import affected_tests, touched_projects
from hexacore.tasks.checks.baseline import mark_preexisting, only_preexisting, stale_failures
from hexacore.tasks.checks.check_steps import joined, observe
from hexacore.tasks.checks.result_cache import read_cached_run
from hexacore.tasks.checks.run import run_check
from hexacore.tasks.verify.audit import violations_since
from hexacore.tasks.verify.ignored_changes import has_lost_a_package, newly_ignored, uncompared
from hexacore.tasks.verify.qa import with_origins
from hexacore.tasks.verify.tree_diff import Base, compare
from hexacore.workspace.checkpoints.scanning import TreeScan, scan
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.runs import LiveRun

_NO_CHECK = "No check ran, so nothing is verified; ask for one that the project has."
_NO_PROJECT = "No project was found, so nothing is verified; `hexacore doctor` shows what is detected."


@dataclass(frozen=True)
class Question:
    found: TreeScan
    base: Base
    checks: tuple[CheckName, ...]
    cwd: str | None
    affected: bool

    def projects(self, workspace: Workspace) -> list[Project]:
        """Every project. `cwd` may name one that is not detected, such as an example."""
        every = detect_projects(workspace, list(self.found.tree.files))
        if self.cwd is None or any(one.dir == self.cwd for one in every):
            return every
        return [*every, choose_project(workspace, None, self.cwd, "cwd")]


class Inquiry:
    def __init__(self, context: Context, run: LiveRun | None, question: Question) -> None:
        self.question = question
        self.learning = Learning()
        self.ran: list[tuple[Project, CheckName]] = []
        self.is_about_the_tree = True
        """False if the evidence rests on more than the tree's hash stands for."""
        self._is_spared = False
        """A project's tests were left out because none of its code has changed."""
        self._context, self._run, self._workspace = context, run, context.workspace
        self._comparison = compare(context.workspace, question.found, question.base)
        self._leads = [] if has_lost_a_package(self._comparison.changes) else self._comparison.paths
        """The paths that choose the projects and the tests. With none, all run."""
        self.evidence = Evidence(changed_files=self._comparison.paths)

    def hold(self, acknowledge: Sequence[Acknowledge]) -> None:
        evidence = self.evidence
        due: dict[str, tuple[Project, CheckName]] = {}
        try:
            projects = self._projects()
            due = {
                f"qa:{name}" + (f":{project.stack}:{project.dir}" if len(projects) > 1 else ""): (
                    project,
                    name,
                )
                for project in projects
                for name in self.question.checks
            }
            if self._run:
                self._run.update(steps=[StepRun(name=name) for name in ("judge", "audit", *due)])
            with self._step("judge"):
                self._judge()
            # Before the checks, so that a wrong id costs no run of the suite.
            acknowledgements.acknowledge(self._workspace, acknowledge, evidence.findings)
            with self._step("audit"):
                self._audit()
            for step, (project, name) in list(due.items()):
                with self._step(step):
                    self._mark(step, self._check(project, name))
                del due[step]
        except DeadlineError:
            for step, (project, name) in due.items():
                self._mark(step, "skipped")
                evidence.not_run.append(f"{name} of {_named(project)}")
            evidence.gaps.append(
                f"The time was up after {self._context.timeout:g} s, so the work is not verified; "
                "call verify_work to run the rest."
            )
        self._note_edits_meanwhile()
        has_run = any(check.status != "not_applicable" for check in evidence.qa)
        if not (has_run or self._is_spared or evidence.gaps):
            evidence.gaps.append(_NO_CHECK if self.ran else _NO_PROJECT)

    def _projects(self) -> list[Project]:
        question, paths = self.question, self._leads
        every = question.projects(self._workspace)
        # A change outside every project could concern any of them.
        touched = (touched_projects(self._context, paths) if paths else []) or every
        if question.cwd is None:
            return touched
        self.evidence.not_run += [f"checks of {_named(one)}" for one in touched if one.dir != question.cwd]
        return [one for one in every if one.dir == question.cwd]

    def _judge(self) -> None:
        found, base, comparison = self.question.found, self.question.base, self._comparison
        excludes, known = (base.whole.excludes, base.whole.ignored) if base.whole else ("", [])
        hidden = (
            newly_ignored(self._workspace, found, comparison.earlier, excludes, known) if base.label else []
        )
        findings = judge_work(self._context, [*comparison.changes, *hidden])
        self.evidence.findings = [*findings, *uncompared(self._workspace, found.tree, comparison.earlier)]
        self.is_about_the_tree = {one.path for one in hidden}.isdisjoint(one.file for one in findings)

    def _audit(self) -> None:
        self.evidence.violations = violations_since(self._context, self.question.found.tree, self._comparison)
        new = [one for one in self.evidence.violations if one.severity == "error" and one.origin == "new"]
        if new:
            self._mark("audit", "failed")
            self.evidence.faults.append(
                f"Fix the audit's new errors, starting at {new[0].file}:{new[0].line}."
            )

    def _check(self, project: Project, name: CheckName) -> StepState:
        workspace, evidence, comparison = self._workspace, self.evidence, self._comparison
        scope = None
        if self.question.affected and name == "test" and self._leads:
            selection = affected_tests(self._context, project, self._leads)
            evidence.not_run += selection.not_run
            evidence.notes.append(_place(project) + selection.reason)
            if (scope := selection.scope) is not None and not scope:
                self._is_spared = True
                return "skipped"
        tree = self.question.found.tree.hash
        earlier = (
            read_cached_run(workspace, project, name, comparison.earlier_tree)
            if comparison.earlier_tree
            else None
        )
        check = mark_preexisting(workspace, run_check(self._context, project, name, scope))
        self.ran.append((project, name))
        # What a finished check has shown is recorded even if the time is up.
        learning = observe(replace(self._context, deadline=None), project, check, tree)
        self.learning = joined(self.learning, learning)
        evidence.stale_baseline += stale_failures(workspace, check)
        state = self._weigh(project, check)
        evidence.qa.append(with_origins(check, read_cached_run(workspace, project, name, tree), earlier))
        return state

    def _weigh(self, project: Project, check: Check) -> StepState:
        if check.status in ("passed", "not_applicable"):
            return "completed"
        evidence, where = self.evidence, _place(project)
        sentences = [where + sentence for sentence in advise([check])]
        if only_preexisting(check):
            evidence.notes += sentences
            return "completed"
        has_failed = any(one.origin != "preexisting" and one.test_name != "timeout" for one in check.failures)
        if check.interrupted or (check.timed_out and not has_failed):
            what = "timed out" if check.timed_out else "was killed"
            sentences = [f"{where}{check.check} {what}, so it verified nothing; see {check.log_file}."]
        elif check.status == "failed":
            evidence.faults += sentences
            return "failed"
        evidence.gaps += sentences
        return "skipped"

    def _note_edits_meanwhile(self) -> None:
        """Reports and lock files that the checks write don't matter. An edit to the code does."""
        before = self.question.found.tree
        if not self.ran or not (moved := before.differing(scan(self._workspace).tree)):
            return
        self.is_about_the_tree = False
        edited = [
            path
            for path, role in roles(self._workspace, moved).items()
            if role == "test" or (role in ("source", "fixture") and path in before.files)
        ]
        if edited:
            self.evidence.gaps.append(
                f"These changed while the checks ran, so the result is not about today's tree: "
                f"{', '.join(edited[:5])}. Verify again."
            )

    def _step(self, name: str) -> AbstractContextManager[None]:
        self._context.raise_if_stopped()
        return self._run.attempt(name) if self._run else nullcontext()

    def _mark(self, step: str, state: StepState) -> None:
        if self._run and state != "completed":
            self._run.update_step(step, state=state)


def _named(project: Project) -> str:
    return f"{project.stack} in {project.dir}"


def _place(project: Project) -> str:
    return "" if project.dir == "." else f"In {project.dir}: "
