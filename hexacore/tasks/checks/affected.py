"""The projects and the tests that a change concerns. In doubt, that is all of them."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.audit.impact.reach import ImpactGraph
from hexacore.judge import Role, roles
from hexacore.languages import project_support
from hexacore.languages.base.codebase import parent
from hexacore.languages.base.project import Host
from hexacore.tasks.checks.dependents import Dependents, key_of
from hexacore.tasks.checks.run import applicable_commands
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project, detect_projects

# Windows takes 32,767 characters for a whole command line.
_MOST_SCOPE_CHARS = 24_000 if os.name == "nt" else 100_000
_RUNNER_SETTINGS = (
    r"^(\.rspec|\.mocharc.*|(package|composer)\.json|phpunit.*|.*\.(config\.\w+|toml|ini|cfg))$"
)
_UNTRACEABLE: dict[Role, str] = {"settings": "settings", "fixture": "a fixture", "other": "not source code"}


@dataclass(frozen=True)
class Selection:
    scope: tuple[str, ...] | None
    """Relative to the project. None: run everything. Empty: no code of this project's was changed."""
    reason: str
    not_run: list[str] = field(default_factory=list)
    """The test files that are left out, relative to the workspace."""


def touched_projects(context: Context, paths: Sequence[str]) -> list[Project]:
    """The projects that hold these files, and all that depend on those, outermost first."""
    projects = detect_projects(context.workspace, strict=False)
    if not paths or [project.dir for project in projects] in ([], ["."]):
        return projects if paths else []
    dependents = Dependents(context.workspace, projects, _survey(context))
    found = {
        key
        for path, role in roles(context.workspace, paths).items()
        for key in dependents.concerned(path, role)
    }
    return [project for project in projects if key_of(project) in found]


def affected_tests(context: Context, project: Project, paths: Sequence[str]) -> Selection:
    """`paths` are all the changed files of the workspace, deleted ones too."""
    workspace, survey = context.workspace, _survey(context)
    others = [one for one in detect_projects(workspace, strict=False) if key_of(one) != key_of(project)]
    dependents = Dependents(workspace, [project, *others], survey)
    changed = {
        path: role
        for path, role in roles(workspace, paths).items()
        if key_of(project) in dependents.concerned(path, role)
    }
    graph = ImpactGraph(context, survey)
    if doubt := _doubt(context, project, graph, changed):
        return _everything(doubt)
    prefix = project.prefix
    host, language = Host(workspace, project), project_support(project.settings.language)
    own = roles(workspace, [path for path in graph.sources if key_of(project) in dependents.owners(path)])
    runnable = language.runnable(
        host, [path.removeprefix(prefix) for path, role in own.items() if role == "test"]
    )
    if runnable is None:
        return _everything("the test runner's settings don't allow for running a part")
    tests = [prefix + name for name in _in_default_scope(project, runnable)]
    if unknown := next((path for path in tests if path not in graph.sources), None):
        return _everything(f"the imports of {unknown} are not known")
    code = [path for path, role in changed.items() if role != "docs"]
    if unused := sorted(set(code) - graph.used_by(tests)):
        return _everything(f"no test imports {unused[0]}, though one may load it in another way")
    reach = graph.reach([*own, *tests], code, changed.keys() - code)
    preloaded = reach.everywhere or _loaded_by_settings(host, own, reach.files)
    if preloaded:
        return _everything(f"the change reaches {preloaded}, which acts on code that doesn't import it")
    chosen = [path for path in tests if path in reach.files]
    if not chosen:
        if code or reach.files:
            return _everything("no test imports the code that the change reaches")
        return Selection((), "No code that this project uses was changed.", tests)
    reached = sorted(path.removeprefix(prefix) for path in reach.files if path in own)
    scope = language.scope_for(host, [path.removeprefix(prefix) for path in chosen], reached)
    folders = tuple(f"{prefix}{one}/" for one in scope)
    not_run = [path for path in tests if not f"{path}/".startswith(folders) and path not in reach.files]
    if not not_run or "." in scope or sum(len(one) + 3 for one in scope) > _MOST_SCOPE_CHARS:
        return _everything("the change reaches all tests, or too many to name")
    reason = f"{len(tests) - len(not_run)} of {len(tests)} test files reach the change."
    return Selection(tuple(scope), reason, not_run)


def _survey(context: Context) -> ImportGraph:
    return with_import_graph(context, lambda survey: survey, whole=True)


def _everything(why: str) -> Selection:
    return Selection(None, f"All tests run, since {why}.")


def _doubt(context: Context, project: Project, graph: ImpactGraph, changed: Mapping[str, Role]) -> str | None:
    commands = applicable_commands(project, "test")
    if not all(any("{scope}" in word for word in command.run or ()) for command in commands):
        return "the test command has no {scope}"
    for path, role in changed.items():
        if role in _UNTRACEABLE:
            return f"{path} changed, which is {_UNTRACEABLE[role]}"
        if role != "docs" and not os.path.lexists(context.workspace.root / path):
            return f"{path} is gone, and with it the trace of what used it"
        if role != "docs" and not graph.is_understood(path):
            return f"{path} changed, whose imports can't be read"
    return None


def _in_default_scope(project: Project, tests: list[str]) -> list[str]:
    """A scope takes the place of `defaultScope`, and must not bring in what that leaves out."""
    words = [word for command in applicable_commands(project, "test") for word in command.default_scope]
    if not words or not all((project.path / word).exists() for word in words):
        return tests
    roots = [project.path / word for word in words]
    return [name for name in tests if any(map((project.path / name).is_relative_to, roots))]


def _loaded_by_settings(host: Host, own: Mapping[str, Role], reached: set[str]) -> str | None:
    """A helper that a runner's settings name is loaded for every test."""
    helpers = [path for path in sorted(reached) if own.get(path) == "fixture"]
    if not helpers:
        return None
    at_top = [name for name in host.files if not parent(name) and re.search(_RUNNER_SETTINGS, name)]
    settings = "\n".join(map(host.read, at_top))
    for path in helpers:
        folder, _, name = path.rpartition("/")
        stem = name.rpartition(".")[0]
        if stem not in ("conftest", "__init__") and re.search(
            rf"(?:{re.escape(folder.rpartition('/')[2])}[./]|\./|(?:-p|-r|--require)\s+){re.escape(stem)}\b",
            settings,
        ):
            return path
    return None
