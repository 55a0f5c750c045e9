"""The tool that scaffolds one slice."""

from typing import ClassVar

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.slices import Fields, LayerChoice, SliceRequest
from hexacore.tools.spec import STACK, TARGET_DIR, Arguments, tool
from hexacore.workspace.context import Context


class ScaffoldArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"targetStack": "stack", "cwd": "targetDir"}

    stack: str | None = STACK
    slice_name: str = Field(description="In any spelling, such as `order items`.")
    layer: LayerChoice = Field("full", description="One layer, with any absent ones that it builds on.")
    fields: Fields | None = Field(None, description="The entity's fields, besides its id.")
    like: str | None = Field(
        None,
        description="An existing slice (name or folder) to copy and rename, with its tests, not templates.",
    )
    target_dir: str | None = TARGET_DIR
    dry_run: bool = Field(False, description="Return the contents and write nothing.")
    overwrite: bool = Field(False, description="Replace the slice's existing files.")
    include_tests: bool = Field(True, description="Write the slice's tests too.")


@tool("build", destructive=True)
def execute_scaffolding(context: Context, arguments: ScaffoldArguments) -> Result:
    """Write a vertical slice (entity, port, use cases, adapter, presentation, tests) that fits the project.
    Use it to add one slice or layer without running checks. An empty folder gets a minimal project."""
    from hexacore.tasks.scaffold.write import preview, project_for, scaffold

    project = project_for(context, arguments.stack, arguments.target_dir, arguments.like)
    request = SliceRequest(
        name=arguments.slice_name, layer=arguments.layer, fields=arguments.fields, like=arguments.like
    )
    action = preview if arguments.dry_run else scaffold
    return action(context, project, request, overwrite=arguments.overwrite, tests=arguments.include_tests)
