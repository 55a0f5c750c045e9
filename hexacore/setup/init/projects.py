"""Deciding which detected folders are real projects, and what settings each needs to run its checks."""

import re
from dataclasses import dataclass, field, replace
from posixpath import basename
from typing import Any

from hexacore.audit.graph import ImportGraph
from hexacore.audit.inventory import Inventory, SourceFile
from hexacore.languages import all_languages
from hexacore.setup.package_managers import Manager, has_any_file, manager_of
from hexacore.tasks.checks.run import applicable_commands
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.stacks import load_catalog, merge

_DOCS_FOLDER = re.compile(r"(?i)(^|/)(docs?|documentation|[\w.]+[-_]docs|docs?[-_]?(site|website))$")
# The generators of sites that belong to no language. The others are each language's `docs_sites`.
_HUGO = {"hugo.*ml": None}
_MKDOCS = {"mkdocs.y*ml": None}
_SITE_FOLDERS = ("website", "site", "www", "web", "handbook", "guide", "manual")
_MAX_SITE_SOURCES = 30


@dataclass
class CandidateProject:
    project: Project
    manager: Manager | None
    not_a_project: str | None = None
    """Why it should be left out."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What stacks.yaml must say of it."""


def find_candidates(workspace: Workspace, graph: ImportGraph) -> list[CandidateProject]:
    catalog, projects = load_catalog(workspace), detect_projects(workspace)
    candidates = []
    for project in projects:
        candidate = CandidateProject(project, manager_of(workspace, project))
        # What the user has listed is the user's decision.
        if project.dir not in catalog.projects:
            candidate.not_a_project = _reason_to_leave_out(workspace, project, projects, graph.inventory)
            if candidate.manager and (checks := _checks_through(candidate.manager, project)):
                candidate.settings = {"checks": checks}
                merged = merge(catalog.merged[project.stack], candidate.settings)
                candidate.project = replace(project, settings=type(project.settings).model_validate(merged))
        candidates.append(candidate)
    # A folder is left out whole, so one stack in it that is a project keeps it.
    wanted = {candidate.project.dir for candidate in candidates if not candidate.not_a_project}
    return [
        candidate
        for candidate in candidates
        if not candidate.not_a_project or candidate.project.dir not in wanted
    ]


def _reason_to_leave_out(
    workspace: Workspace, project: Project, projects: list[Project], inventory: Inventory
) -> str | None:
    if project.dir == "." or any(project.path in other.path.parents for other in projects):
        return None
    sources = [source for source in inventory.sources.values() if source.project == project.dir]
    if _is_docs_site(workspace, project, sources):
        return "the docs site"
    if (outer := _owner_of_source_folder(project, projects)) and not any(source.test for source in sources):
        return f"the source folder of the project in {outer.dir}, where its tests are"
    return None


def _is_docs_site(workspace: Workspace, project: Project, sources: list[SourceFile]) -> bool:
    generators = [_HUGO, *(language.project.docs_sites for language in all_languages().values())]
    is_a_site = any(has_any_file(workspace, project.path, files) for files in generators)
    # MkDocs is as often found beside a library's code as in a site's own folder.
    builds_docs = is_a_site or has_any_file(workspace, project.path, _MKDOCS)
    has_tests = any(source.test for source in sources)
    # A library may build its own manual, and an application may be about documents.
    if _DOCS_FOLDER.search(project.dir):
        return builds_docs or not has_tests
    if basename(project.dir) in _SITE_FOLDERS:
        return builds_docs
    return is_a_site and not has_tests and len(sources) < _MAX_SITE_SOURCES


def _owner_of_source_folder(project: Project, projects: list[Project]) -> Project | None:
    """Return the project of the same stack whose src/ or lib/ this one is."""
    outer = (
        other for other in projects if other.stack == project.stack and other.path == project.path.parent
    )
    return next(outer, None) if basename(project.dir) in ("src", "lib") else None


def _checks_through(manager: Manager, project: Project) -> dict[str, Any]:
    """Return the checks as the manager starts them, where tools have no file of their own to start."""
    checks: dict[str, Any] = {}
    if manager.launcher:
        for name in project.settings.checks:
            for command in applicable_commands(project, name)[:1]:
                checks[name] = manager.launcher(command.run or [])
    return checks
