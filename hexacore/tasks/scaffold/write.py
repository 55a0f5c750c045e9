"""Scaffolding a slice."""

from hexacore.models.base import optional
from hexacore.models.checkpoints import Scaffolded
from hexacore.models.results import ScaffoldResult, WrittenFile
from hexacore.models.slices import Mention, SliceRequest
from hexacore.tasks.scaffold.draft import drafter_for
from hexacore.tasks.scaffold.drafts import Draft
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.projects import Project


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
