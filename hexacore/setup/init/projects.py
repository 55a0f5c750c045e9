"""Which folders are projects, and what each needs to be told to run its checks."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from hexacore.audit.graph import ImportGraph
from hexacore.models.stacks import Condition
from hexacore.setup.package_managers import Manager, manager_of
from hexacore.tasks.checks.run import applicable_commands
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.stacks import load_catalog, merge

_DOCS_FOLDER = re.compile(r"(?i)(^|/)(docs?|documentation|[\w.]+[-_]docs|docs?[-_]?(site|website))$")
_GENERATORS = (
    r'"(@docusaurus/core|vitepress|vuepress|@astrojs/starlight|nextra|docsify-cli|fumadocs-\w+|mintlify)"\s*:'
)
_BUILDS_DOCS = [
    Condition.model_validate(one)
    for one in (
        {"file": "package.json", "contains": _GENERATORS},
        {"file": "docusaurus.config.*"},
        {"file": ".vitepress/config.*"},
        {"file": "hugo.*ml"},
        {"file": "book.toml"},
        {"file": "conf.py", "contains": r"(?i)sphinx|html_theme"},
        {"file": "source/conf.py"},
        {"file": "Gemfile", "contains": r"jekyll|github-pages"},
    )
]
# It is as often found beside a library's code as in a site's own folder.
_MKDOCS = Condition.model_validate({"file": "mkdocs.y*ml"})
_SITE_FOLDERS = ("website", "site", "www", "web", "handbook", "guide", "manual")


@dataclass
class Candidate:
    project: Project
    manager: Manager | None
    not_a_project: str | None = None
    """Why it should be left out."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What stacks.yaml must say of it."""


def find_candidates(workspace: Workspace, survey: ImportGraph) -> list[Candidate]:
    catalog, projects = load_catalog(workspace), detect_projects(workspace)
    candidates = []
    for project in projects:
        candidate = Candidate(project, manager_of(workspace, project))
        # What the user has listed is the user's decision.
        if project.dir not in catalog.projects:
            candidate.not_a_project = _objection(project, projects, survey)
            if candidate.manager and (checks := _through(candidate.manager, project)):
                candidate.settings = {"checks": checks}
                merged = merge(catalog.merged[project.stack], candidate.settings)
                candidate.project = replace(project, settings=type(project.settings).model_validate(merged))
        candidates.append(candidate)
    # A folder is left out whole, so one stack in it that is a project keeps it.
    wanted = {one.project.dir for one in candidates if not one.not_a_project}
    return [one for one in candidates if not (one.not_a_project and one.project.dir in wanted)]


def _objection(project: Project, projects: list[Project], survey: ImportGraph) -> str | None:
    sources = survey.inventory.sources
    own = [path for path, source in sources.items() if source.project == project.dir]
    has_tests = any(sources[path].test for path in own)
    holds_others = any(one.path != project.path and one.path.is_relative_to(project.path) for one in projects)
    name = project.dir.rpartition("/")[2]
    if project.dir == "." or holds_others:
        return None
    is_a_site = project.holds(_BUILDS_DOCS)
    builds_docs = is_a_site or project.holds([_MKDOCS])
    # A library may build its own manual, and an application may be about documents.
    if _DOCS_FOLDER.search(project.dir) and (builds_docs or not has_tests):
        return "the docs site"
    if (builds_docs and name in _SITE_FOLDERS) or (is_a_site and not has_tests and len(own) < 30):
        return "the docs site"
    around = {one.dir for one in projects if one.stack == project.stack and one.path == project.path.parent}
    if name in ("src", "lib") and around and not has_tests:
        return f"the source folder of the project in {min(around)}, where its tests are"
    return None


def _through(manager: Manager, project: Project) -> dict[str, Any]:
    """Where tools have no file of their own to start, as with Yarn's Plug'n'Play, the manager starts them."""
    checks: dict[str, Any] = {}
    if manager.launcher:
        for name in project.settings.checks:
            for command in applicable_commands(project, name)[:1]:
                checks[name] = manager.launcher(command.run or [])
    return checks
