"""Working out every byte that scaffolding a slice would write, without writing any."""

from hexacore.models.slices import SliceRequest
from hexacore.tasks.scaffold.clone.copier import Copier
from hexacore.tasks.scaffold.from_templates import TemplateDrafter
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project


def drafter_for(
    workspace: Workspace, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
) -> TemplateDrafter | Copier:
    """From the stack's templates or, with `like`, from another slice."""
    source = TemplateDrafter if request.like is None else Copier
    return source(workspace, project, request, overwrite=overwrite, tests=tests)
