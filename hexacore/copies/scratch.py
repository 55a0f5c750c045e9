"""A scratch copy: a checkout that holds a snapshot, outside the workspace."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from hexacore.copies.borrowing import Borrower, Borrowings, StackRules
from hexacore.copies.mirror import CopyPlan, Mirror
from hexacore.copies.relocation import Relocation
from hexacore.models.errors import explain
from hexacore.models.findings import FileChange
from hexacore.workspace.checkout import Checkout, CopyError
from hexacore.workspace.checkpoints.pruning import prune_copies
from hexacore.workspace.checkpoints.snapshots import stored_tree, stream_stored, take_snapshot
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import Item, Tree, blob_id, is_unsafe_path
from hexacore.workspace.context import Context
from hexacore.workspace.git import GIT_LOCATIONS
from hexacore.workspace.listing import list_files, list_tree
from hexacore.workspace.paths import Workspace, repository_root
from hexacore.workspace.private_state.copy_pool import hold_copy_folder, note_copy_size
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import load_catalog

Edits = Mapping[str, bytes | None]
"""New contents by path. None deletes a file."""

_NO_LINKS = "no-linked-modules"
_LARGEST_READ_BYTES = 1_000_000


class ScratchCopy(Checkout):
    """A checkout that holds a snapshot. Get one from `scratch_copy`, which keeps others out of it."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        super().__init__(workspace)
        self.folder = folder
        """Holds the copied tree, the tools' caches and HexaCore's records of the copy."""
        self.real_top = _top_of(workspace.root)
        """What is copied: the workspace, or the repository that it is a folder of."""
        # Some tools name a package or a container after its folder.
        self.top = folder / "tree" / (self.real_top.name or "root")
        self.files = Workspace(self.top / workspace.root.relative_to(self.real_top))
        self.snapshot = ""
        self.edits: Edits = {}
        self.tree = Tree()
        """The snapshot with the edits."""
        self.borrowings = Borrowings()
        self.has_run = False
        self.prefix = "" if self.root == self.top else f"{self.root.relative_to(self.top).as_posix()}/"
        """The workspace's place below `top`: empty, or ending with `/`."""
        self._rules = StackRules(load_catalog(workspace).stacks.values())
        self._relocation = Relocation(self.real_top, self.top, self._rules.is_manifest)
        self._mirror = Mirror(self._relocation, folder / "files")

    def update(self, context: Context, snapshot: str | None = None, edits: Edits | None = None) -> None:
        """Make the copy hold a snapshot with `edits` on top, and undo what programs changed in it.

        Without a snapshot, one is taken of the workspace as it is now.
        """
        self.snapshot, self.edits = snapshot or take_snapshot(context), dict(edits or {})
        stored = stored_tree(self.workspace, self.snapshot)
        self.tree = _edited(stored, self.edits)
        # A snapshot that was taken just now tells what is not ignored, and spares a second listing.
        plan = self._plan(stored if not (snapshot or self.prefix) else None)
        try:
            self.top.parent.mkdir(parents=True, exist_ok=True)
            self._mirror.update(context, plan, self._read_files, self._is_build_output)
        except OSError as error:
            raise CopyError(f"The scratch copy can't be written: {explain(error)}") from None

    def copy_linked_packages(self, context: Context) -> None:
        """Replace the links to installed packages with copies, for as long as this copy lasts."""
        folders = ", ".join(sorted(self.borrowings.linked_folders))
        context.progress(f"Copying {folders}, since a check does not work with links to its packages")
        (self.folder / _NO_LINKS).touch()
        self.update(context, self.snapshot, self.edits)

    def changes(self, paths: Iterable[str]) -> list[FileChange]:
        """Return what programs have done to these files of the copy since its last update."""
        touched = {
            self.prefix + path: item
            for path in paths
            if (item := self.tree.files.get(path)) and stat.S_ISREG(item.mode)
            if not self._mirror.is_intact(self.prefix + path)
        }
        changes = [
            self._change_to(path.removeprefix(self.prefix), before)
            for path, before in sorted(self._read_files(touched))
        ]
        return [change for change in changes if change.after != change.before]

    def note_run(self) -> None:
        """Record that a program has just ended here."""
        self.has_run = True
        self._mirror.note_run()

    def project(self, project: Project) -> Project:
        return replace(project, path=self.root / project.path.relative_to(project.root), root=self.root)

    def cache(self, project: Project) -> Path:
        return self.folder / "cache" / project.stack / project.dir

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        moved = {name: self._relocation.variable(env[name]) for name in env.keys() - GIT_LOCATIONS}
        # A folder of programs that the copy left out is used where it is, and not swapped for a later one.
        folders = ((self.from_workspace(folder), folder) for folder in os.get_exec_path(env))
        moved["PATH"] = os.pathsep.join(own if os.path.isdir(own) else real for own, real in folders)
        return moved

    def from_workspace(self, text: str) -> str:
        return self._relocation.into_copy(text)

    def to_workspace(self, text: str) -> str:
        return self._relocation.out_of_copy(text)

    def _plan(self, on_disk: Tree | None) -> CopyPlan:
        """Return all that the copy must hold. `on_disk` is the workspace's tree, if that is known."""

        @cache
        def not_ignored() -> list[str]:
            return sorted(on_disk.files) if on_disk else list_files(self.real_top)

        plan = CopyPlan({self.prefix + path: item for path, item in self.tree.files.items()})
        for folder in self.tree.folders:
            plan.add_folder(self.prefix + folder)
        may_link = not (self.folder / _NO_LINKS).exists()
        borrower = Borrower(plan, self._relocation, self._rules, not_ignored, may_link=may_link)
        self.borrowings = borrower.borrow(self.tree, self.prefix)
        for path, content in self.edits.items():
            if content is None:  # Also an ignored file, which was borrowed just now.
                plan.files.pop(self.prefix + path, None)
        return plan

    def _is_build_output(self, path: str) -> bool:
        return self._rules.is_build_output(f"{self.top}/{path}")

    def _change_to(self, path: str, before: bytes) -> FileChange:
        if not self.files.has_file(path):
            return FileChange(path, before, None)
        content = self.files.resolve(path).read_bytes()
        return FileChange(path, before, self._relocation.real_content(self.prefix + path, content, before))

    def _read_files(self, items: dict[str, Item]) -> Iterator[tuple[str, bytes]]:
        """Yield each path, which starts at `top`, with its content."""
        only_stored = []
        for path, item in items.items():
            content = self.edits.get(path.removeprefix(self.prefix))
            if content is None:  # Most files are on disk as they were, and asking the store takes a process.
                content = _content_if_unchanged(f"{self.real_top}/{path}", item)
            if content is None:
                only_stored.append(path)
            else:
                yield path, content
        yield from stream_stored(Store(self.workspace), items, only_stored)


@contextmanager
def scratch_copy(
    context: Context, snapshot: str | None = None, edits: Edits | None = None
) -> Iterator[ScratchCopy]:
    """Yield a copy of a snapshot, or of the workspace as it is now. Nobody else uses it meanwhile."""
    # Pruning runs last, once the copy is free and can be deleted too.
    with ExitStack() as afterwards, hold_copy_folder(context) as folder:
        copy = ScratchCopy(context.workspace, folder)
        try:
            copy.update(context, snapshot, edits)
            yield copy
        finally:
            if note_copy_size(folder, has_run=copy.has_run):
                afterwards.callback(prune_copies, Store(context.workspace))


def _content_if_unchanged(file: str, item: Item) -> bytes | None:
    with suppress(OSError):
        status = os.lstat(file)
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_READ_BYTES:
            content = Path(file).read_bytes()
            return content if blob_id(content) == item.id else None
    return None


def _top_of(root: Path) -> Path:
    """Return the repository that the workspace is a part of, or else the workspace."""
    top = repository_root(root)
    return top if top == root or list_tree(root).in_git else root


def _edited(tree: Tree, edits: Edits) -> Tree:
    """Return a tree with the edits applied."""
    if not edits:
        return tree
    items: dict[str, Item | None] = {}
    for path, content in edits.items():
        if is_unsafe_path(path):
            raise CopyError(f"{path!r} is no path of a file in the workspace; correct it.")
        earlier = tree.files.get(path)
        mode = earlier.mode if earlier and stat.S_ISREG(earlier.mode) else stat.S_IFREG | 0o644
        items[path] = None if content is None else Item(mode, blob_id(content))
    tree = tree.with_changes(items)
    for folder in tree.folders:
        if folder[:-1] in tree.files:
            raise CopyError(f"{folder[:-1]} can't be both a file and a folder; delete one of them.")
    return tree
