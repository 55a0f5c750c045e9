"""Choosing the project for a copy: the one that has the original."""

from hexacore.audit.graph import with_import_graph
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.scaffold.clone.copier import parse_like
from hexacore.tasks.scaffold.clone.original import Finder
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.stacks import load_catalog


def project_for(context: Context, stack: str | None, folder: str | None, like: str | None) -> Project:
    workspace = context.workspace
    if like and like.strip() and not folder:
        name = load_catalog(workspace).name_of(stack) if stack else None
        projects = detect_projects(workspace, strict=False)
        projects = [one for one in projects if name in (None, one.stack, *one.settings.detect.replaces)]
        if len(projects) > 1 and (homes := _homes(context, projects, like)):
            if len(homes) > 1:
                listed = ", ".join(one.dir for one in homes[:30])
                raise HexaCoreError(f"Several projects have {like!r} ({listed}); choose one with targetDir.")
            return homes[0]
    return choose_project(workspace, stack, folder, "targetDir")


def _homes(context: Context, projects: list[Project], like: str) -> list[Project]:
    spellings, folder = parse_like(like)
    survey = with_import_graph(context, lambda survey: survey)
    ranks = {}
    for index, project in enumerate(projects):
        original = Finder(survey, project, spellings).find(folder)
        sources = survey.inventory.sources
        if any(path in sources and sources[path].project == project.dir for path in original.code):
            # A project of that name goes before a folder, and a folder before mere files.
            ranks[index] = project.dir in original.anchors, bool(original.anchors - original.files)
    return [projects[index] for index, rank in ranks.items() if rank == max(ranks.values())]
