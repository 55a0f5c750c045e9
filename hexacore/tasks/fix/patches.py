"""From edits or a diff to the files' new contents. Nothing is written here."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.models.fixes import Edit
from hexacore.parsers.diffs import DiffError, Hunk, apply_hunks, read_diff
from hexacore.parsers.secrets import MASK
from hexacore.parsers.splicing import EditableText, normalised
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.workspace.env_files import declared_files
from hexacore.workspace.listing import ignored, ignored_by, list_tree
from hexacore.workspace.masking import LABEL, masker
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import Project

_MAX_FILE_BYTES = 5_000_000
_KEY_FILE = re.compile(
    r"(?i)(^|/)(\.env(\.(?!example$|sample$|template$|dist$)[^/]*)?|[^/]*\.env|\.envrc|\.netrc|id_(rsa|ed25519|ecdsa)"
    r"|[^/]*\.(pem|key|p12|pfx|jks|keystore))$"
)


def holds_keys(path: str) -> bool:
    return bool(_KEY_FILE.search(path))


def changes_from(workspace: Workspace, project: Project, patch: Sequence[Edit] | str) -> list[FileChange]:
    draft = _PatchedFiles(workspace, project)
    try:
        if isinstance(patch, str):
            draft.apply_diff(patch)
        else:
            for edit in patch:
                draft.apply_edit(edit)
    except (DiffError, HexaCoreError) as error:
        raise RejectedError(str(error)) from None
    except (OSError, UnicodeError) as error:
        raise RejectedError(f"The patch can't be applied: {error}.") from None
    changes = [FileChange(name, draft.before[name], after) for name, after in draft.after.items()]
    if not (changes := [change for change in changes if change.before != change.after]):
        raise RejectedError("The patch changes nothing.")
    for change in changes:
        _refuse_new_labels(workspace, change)
    return changes


def _refuse_new_labels(workspace: Workspace, change: FileChange) -> None:
    """Reject a change that would write `[env:NAME]` into a file, where its author meant the value."""
    before, after = (
        LABEL.findall(EditableText(content or b"").text) for content in (change.before, change.after)
    )
    for label in sorted(set(after) - set(before)):
        if masker(workspace).stands_for_a_value(label):
            raise RejectedError(
                f"{label} stands for a masked value and would be written into {change.path} as it is; "
                "read the variable from the environment instead."
            )


class _PatchedFiles:
    def __init__(self, workspace: Workspace, project: Project) -> None:
        self._workspace, self._project = workspace, project
        self._listing = list_tree(workspace.root)
        self._mask = masker(workspace)
        self.before: dict[str, bytes | None] = {}
        self.after: dict[str, bytes | None] = {}

    def apply_edit(self, edit: Edit) -> None:
        name = self._open(edit.file)
        if not edit.search:
            self._create(name, edit.replace.encode())
            return
        source = self._source(name)
        search, replacement = self._unmasked(normalised(edit.search), normalised(edit.replace), source)
        start = source.text.find(search)
        if start < 0:
            way_out = "copy it exactly, with its indentation"
            if MASK in search:
                way_out = f"choose text without {MASK}, which stands for a masked secret"
            raise RejectedError(f"The search text is not in {name}; {way_out}.")
        if source.text.find(search, start + 1) >= 0:
            raise RejectedError(
                f"The search text is in {name} more than once; add lines that tell them apart."
            )
        self.after[name] = source.replaced(start, search, replacement).content

    def apply_diff(self, diff: str) -> None:
        for file in read_diff(diff):
            old, new = (path and self._open(path) for path in (file.source, file.target))
            # `diff -u a.py.orig a.py` renames nothing, and `diff -N` names a new file on both sides.
            if old and new and (self.after[old] is None or self.after[new] is not None):
                old = new if self.after[new] is not None or any(hunk.old for hunk in file.hunks) else None
            source = self._source(old) if old else EditableText(b"")
            hunks = [Hunk(hunk.line, *self._unmasked(hunk.old, hunk.new, source)) for hunk in file.hunks]
            source = apply_hunks(source, hunks, new or old or "")
            if old:
                self.after[old] = None
            if new:
                self._create(new, source.content)
            elif source.text:
                raise RejectedError(
                    f"The diff deletes {old} but lists only a part of it; read the file again."
                )

    def _unmasked(self, old: str, new: str, source: EditableText) -> tuple[str, str]:
        """Return both sides of an edit with the file's own text where their author saw a mask."""
        if self._mask(old) != old:  # Its author has seen the secrets, so a mask in `new` is meant.
            return old, new
        return self._mask.restore(old, source.text), self._mask.restore(new, source.text)

    def _create(self, name: str, content: bytes) -> None:
        if self.after[name]:
            raise RejectedError(f"{name} exists already; give the text to search for in it.")
        self.after[name] = content

    def _source(self, name: str) -> EditableText:
        if (content := self.after[name]) is None:
            raise RejectedError(f"There is no file {name}; name it from the workspace's root.")
        if b"\0" in content:
            raise RejectedError(f"{name} is not UTF-8 text, so it can't be patched.")
        return EditableText(content)

    def _open(self, given: str) -> str:
        """Read a file unless it is off limits, and return its real name, which the judge must see."""
        path = self._locate(given.replace("\\", "/"))
        name = self._workspace.relative(path)
        if name in self.after:
            return name
        if holds_keys(name) or path in declared_files(self._workspace, self._project):
            raise RejectedError(f"{name} holds keys or local settings; ask the user to change it.")
        if ".git" in name.lower().split("/"):
            raise RejectedError(f"{name} is git's own; a patch may change only the project's code.")
        # HexaCore's own files are left to the judge, which says why not.
        if not name.startswith(f"{STATE_DIR}/") and self._is_ignored(name):
            raise RejectedError(f"git ignores {name}, so it is not the project's code; patch the source.")
        if path.exists() and (not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES):
            raise RejectedError(f"{name} is not a file of up to {_MAX_FILE_BYTES:,} bytes.")
        self.before[name] = self.after[name] = path.read_bytes() if path.exists() else None
        return name

    def _locate(self, given: str) -> Path:
        """Resolve a path from the workspace, or from the project if more of it exists there."""
        parts = PurePosixPath(given).parts

        def known(base: Path) -> int:
            return sum(os.path.lexists(base.joinpath(*parts[: depth + 1])) for depth in range(len(parts)))

        path = self._workspace.resolve(given)
        if known(self._project.path) > known(self._workspace.root):
            return self._workspace.resolve(given, self._project.path)
        return path

    def _is_ignored(self, name: str) -> bool:
        if name in self._listing.files:
            return False
        root = self._workspace.root
        return bool(
            (root / name).is_file()
            or ignored_by({}, "", [name])
            or ignored(root, [name], in_git=self._listing.in_git)
        )
