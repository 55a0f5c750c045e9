"""Scaffolding a slice: choosing its project, drafting its files, and previewing or writing them."""

from collections import defaultdict

from hexacore.audit.graph import with_import_graph
from hexacore.models.base import optional
from hexacore.models.checkpoints import Scaffolded
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import ScaffoldResult, WrittenFile
from hexacore.models.slices import Mention, SliceRequest
from hexacore.tasks.scaffold.clone.drafter import CloneDrafter
from hexacore.tasks.scaffold.clone.original import OriginalFinder, parse_like
from hexacore.tasks.scaffold.draft import SliceDraft
from hexacore.tasks.scaffold.from_templates import TemplateDrafter
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.stacks import load_catalog


class SliceResult(ScaffoldResult):
    mentions: list[Mention] | None = optional()


def project_for(context: Context, stack: str | None, folder: str | None, like: str | None) -> Project:
    """Return the project to scaffold into. Among several, a clone goes to the one that has its original."""
    if like and like.strip() and not folder and (projects := _projects_with(context, stack, like)):
        if len(projects) > 1:
            listed = ", ".join(project.dir for project in projects[:30])
            raise HexaCoreError(f"Several projects have {like!r} ({listed}); choose one with targetDir.")
        return projects[0]
    return choose_project(context.workspace, stack, folder, "targetDir")


def drafter_for(
    workspace: Workspace, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
) -> TemplateDrafter | CloneDrafter:
    """Return what drafts a slice: from the stack's templates or, with `like`, from another slice."""
    drafter = TemplateDrafter if request.like is None else CloneDrafter
    return drafter(workspace, project, request, overwrite=overwrite, tests=tests)


def preview(
    context: Context, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
) -> ScaffoldResult:
    """Return the files that `scaffold` would write, with their contents."""
    draft = drafter_for(context.workspace, project, request, overwrite=overwrite, tests=tests).draft()
    result = _result(draft, None)
    for file in result.files:
        if b"\0" not in (content := draft.contents[file.path]):
            file.content = content.decode(errors="replace")
    return result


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
    """Write a slice as one checkpoint, or as part of the checkpoint `checkpoint_id`."""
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
        return _result(draft, changes.commit(label, checkpoint_id=checkpoint_id, scaffolded=scaffolded))


def _result(draft: SliceDraft, checkpoint_id: str | None) -> SliceResult:
    files = [
        WrittenFile(path=name, action="modify" if name in draft.existing else "create")
        for name in sorted(draft.contents)
    ]
    return SliceResult(
        files=files, checkpoint_id=checkpoint_id, next_actions=draft.next_actions, mentions=draft.mentions
    )


def _projects_with(context: Context, stack: str | None, like: str) -> list[Project]:
    """Return the stack's projects that fit `like` best. Empty if there are not several to choose from."""
    name = load_catalog(context.workspace).name_of(stack) if stack else None
    projects = [
        project
        for project in detect_projects(context.workspace, strict=False)
        if name in (None, project.stack, *project.settings.detect.replaces)
    ]
    if len(projects) < 2:
        return []
    spellings, folder = parse_like(like)
    graph = with_import_graph(context, lambda graph: graph)
    sources = graph.inventory.sources
    by_rank: dict[tuple[bool, bool], list[Project]] = defaultdict(list)
    for project in projects:
        original = OriginalFinder(graph, project, spellings).find(folder)
        if any(sources[path].project == project.dir for path in original.code & sources.keys()):
            # A project of that name goes before a folder, and a folder before mere files.
            by_rank[project.dir in original.anchors, bool(original.anchors - original.files)].append(project)
    return by_rank[max(by_rank)] if by_rank else []
