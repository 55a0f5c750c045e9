"""Checkpoints as they are stored, and the results of creating, listing, comparing and rolling them back."""

from typing import Annotated, Literal

from pydantic import Field

from hexacore.models.base import Model, Result, optional
from hexacore.models.slices import EntityField

ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class FileState(Model):
    blob: ObjectId
    """The git object id of the content, or of a symbolic link's target."""
    mode: Annotated[int, Field(ge=0, le=0o7777)]
    link: bool = False


class Entry(Model):
    """The change to one path. A side is None if the file is absent."""

    before: FileState | None
    after: FileState | None
    observed: bool = False
    """Seen to change while a program ran, and so perhaps changed by someone else."""
    interleaved: bool = False
    """Someone else edited the file between two of the checkpoint's own changes."""
    ignored: bool = False
    """Git ignored the file, so its contents are never shown."""


class Scaffolded(Model):
    """A slice that a checkpoint wrote to."""

    project: str
    stack: str
    slice: str
    step: str | None
    fields: list[EntityField] | None
    shared: list[str]
    """The files that it created for the host, which later slices rely on too."""


class Head(Model):
    """The commit and branch that the user's repository was on."""

    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None
    """None before the first commit."""
    branch: str | None


class WholeTree(Model):
    """The snapshot that a checkpoint of the whole workspace holds, and what it left out."""

    tree: ObjectId
    nested: list[str]
    """The folders that were repositories of their own."""
    folders: list[str]
    """The folders that were there and held none of the tree's files."""
    ignored: list[str] = Field(default_factory=list)
    """What was ignored beside the tree's files, by whichever rule. A folder ends with `/`."""
    excludes: str
    """The repository's `info/exclude`."""
    kept: ObjectId | None = optional()
    """A tree of the ignored files that were kept too."""
    not_kept: list[str] = Field(default_factory=list)
    """The ignored files that were over a limit or unreadable. A folder ends with `/`."""
    closed: dict[str, Annotated[int, Field(ge=0, le=0o7777)]] = Field(default_factory=dict)
    """The mode of each folder that other users could not enter."""


class Checkpoint(Model):
    """A point to roll back to: the `entries` of some change sets, or a snapshot of the `whole` tree."""

    format: Literal[1, 2] = 1
    """2 for a whole tree, which a release that knows only change sets must not take for an empty one."""
    id: str
    label: str
    created_at: str
    entries: dict[str, Entry] = Field(default_factory=dict)
    created_folders: list[str] = Field(default_factory=list)
    changes: list[str] = Field(default_factory=list)
    """The change sets that it holds. Saving one's id here is what commits it."""
    scaffolds: list[Scaffolded] = Field(default_factory=list)
    undoes: str | None = optional()
    """The checkpoint that this one rolled back."""
    head: Head | None = optional()
    whole: WholeTree | None = optional()
    automatic: bool | None = optional()
    """A whole tree that a hook or a plan took, and nobody asked for by name."""
    spares_ignored: bool | None = optional()
    """It stems from a whole-tree rollback, so undoing it leaves even the tools' caches alone."""


class Intent(Model):
    """The changes of one change set, and the checkpoint that they are added to."""

    format: Literal[1] = 1
    id: str
    checkpoint_id: str
    entries: dict[str, Entry]
    created_folders: list[str]
    head: Head | None = optional()


class CheckpointSummary(Model):
    id: str
    label: str
    created_at: str
    status: Literal["applied", "rolled_back"]
    files: list[str]
    tree_hash: str | None = optional()
    """Set for a checkpoint of the whole tree, which lists no files."""


class CreatedCheckpoint(Result):
    checkpoint_id: str
    tree_hash: str
    file_count: int
    not_covered: list[str]
    next_actions: list[str]


class CheckpointList(Result):
    checkpoints: list[CheckpointSummary]
    damaged: list[str] | None = optional()


class ComparedFile(Model):
    path: str
    status: str
    """`added`, `modified` or `deleted`."""
    diff: str | None = optional()
    note: str | None = optional()
    """Why there is no diff, or what it does not show."""


class CheckpointDiff(Result):
    checkpoint_id: str
    label: str
    files: list[ComparedFile]
    not_covered: list[str] | None = optional()


class RollbackResult(Result):
    warning: str | None = optional()
    applied: bool
    restored: list[str]
    deleted: list[str]
    conflicts: list[str]
    not_covered: list[str] | None = optional()
    checkpoint_id: str | None = None
    next_actions: list[str] = Field(default_factory=list)
    refused: bool = Field(default=False, exclude=True)

    @property
    def green(self) -> bool:
        return not self.refused
