"""Scaffolding a slice."""

from hexacore.audit.graph import with_import_graph
from hexacore.models.base import optional
from hexacore.models.checkpoints import Scaffolded
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import ScaffoldResult, WrittenFile
from hexacore.models.slices import Mention, SliceRequest
from hexacore.tasks.scaffold.clone.copier import Copier, parse_like
from hexacore.tasks.scaffold.clone.original import Finder
from hexacore.tasks.scaffold.draft import Draft
from hexacore.tasks.scaffold.from_templates import TemplateDrafter
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.stacks import load_catalog


class SliceResult(ScaffoldResult):
    mentions: list[Mention] | None = optional()


def preview(
    context: Context, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
) -> ScaffoldResult:
    draft = drafter_for(context.workspace, project, request, overwrite=overwrite, tests=tests).draft()
    files = _listed(draft)
    for file in files:
        if b"\0" not in (content := draft.contents[file.path]):
            file.content = content.decode(errors="replace")
    return SliceResult(
        files=files, checkpoint_id=None, next_actions=draft.next_actions, mentions=draft.mentions
    )


def scaffold(
    context: Context,
    project: Project,
    request: SliceRequest,
    *,
    overwrite: bool,
    tests: bool = True,
    label: str | None = None,
    checkpoint_id: str | None = None,
    step: str | None = None,
) -> ScaffoldResult:
    # Drafted under the lock, since the draft holds edits to files that other slices edit too.
    with changing(context) as changes:
        drafter = drafter_for(context.workspace, project, request, overwrite=overwrite, tests=tests)
        draft = drafter.draft()
        for name, content in draft.contents.items():
            if name in draft.copies:
                refuse_read_only(context.workspace.root / name, name)
                changes.put(name, draft.copies[name])
            else:
                changes.write(name, content)
        context.raise_if_stopped()
        label = label or f"Scaffold {' '.join(request.name.split())} ({project.stack})"
        scaffolded = Scaffolded(
            project=project.dir,
            stack=project.stack,
            slice=drafter.name.snake,
            step=step,
            fields=drafter.request.fields,
            shared=sorted(draft.shared),
        )
        checkpoint_id = changes.commit(label, checkpoint_id=checkpoint_id, scaffolded=scaffolded)
    return SliceResult(
        files=_listed(draft),
        checkpoint_id=checkpoint_id,
        next_actions=draft.next_actions,
        mentions=draft.mentions,
    )


def _listed(draft: Draft) -> list[WrittenFile]:
    return [
        WrittenFile(path=name, action="modify" if name in draft.existing else "create")
        for name in sorted(draft.contents)
    ]


def drafter_for(
    workspace: Workspace, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
) -> TemplateDrafter | Copier:
    """From the stack's templates or, with `like`, from another slice."""
    source = TemplateDrafter if request.like is None else Copier
    return source(workspace, project, request, overwrite=overwrite, tests=tests)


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
