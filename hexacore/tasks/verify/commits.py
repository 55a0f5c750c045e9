"""How the files on disk differ from a commit.

The user's index has no say: `git update-index --assume-unchanged` would hide an edit.
"""

import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hexacore.workspace.checkpoints.scanning import (
    MAX_SNAPSHOT_FILE_BYTES,
    TreeScan,
    is_setting,
    read_content,
)
from hexacore.workspace.checkpoints.trees import UNSTORED, Item, blob_id
from hexacore.workspace.git import (
    LOW_MEMORY,
    GitError,
    ask_git,
    find_commit,
    git,
    git_output,
    join_paths,
    read_object,
    split_paths,
)
from hexacore.workspace.listing import is_repository
from hexacore.workspace.paths import STATE_DIR, Workspace

_SUBMODULE = 0o160000
_PATHS_A_CALL = 100
# Git LFS would download the old content, which is no code anyway.
_AS_STORED = ("unspecified", "unset", "lfs")


Shorten = Callable[[str, bytes], bytes]
"""Takes a file's path and content, and returns what is kept of the content."""


class EarlierFile(NamedTuple):
    """A path as it was in the base. `item` is None if it did not exist."""

    item: Item | None
    content: bytes | None

    @property
    def is_known(self) -> bool:
        return self.item is None or self.content is not None


def differences_from(
    workspace: Workspace, found: TreeScan, commit: str, shorten: Shorten
) -> dict[str, EarlierFile]:
    """Return each path that differs, as a checkout of the commit would have it here."""
    return _differences(workspace.root, found.tree.files, commit, found.nested, shorten)


def _differences(
    root: Path, files: Mapping[str, Item], commit: str, nested: list[str], shorten: Shorten
) -> dict[str, EarlierFile]:
    committed, sizes = _committed(root, commit)
    submodules = {path: item.id for path, item in committed.items() if item.mode == _SUBMODULE}
    inner = sorted({*nested, *(path for path in submodules if is_repository(root / path))})
    earlier: dict[str, EarlierFile] = {}
    for folder in inner:
        earlier |= _in_nested_repository(root, folder, files, submodules.get(folder), shorten)
    elsewhere = tuple(f"{folder}/" for folder in inner)
    ours = {path: item for path, item in files.items() if not path.startswith(elsewhere)}
    committed = {path: item for path, item in committed.items() if path not in submodules}
    earlier |= dict.fromkeys(ours.keys() - committed.keys(), EarlierFile(None, None))
    return earlier | _committed_versions(root, ours, committed, sizes, shorten)


def _in_nested_repository(
    root: Path, folder: str, files: Mapping[str, Item], pinned: str | None, shorten: Shorten
) -> dict[str, EarlierFile]:
    """Compare a nested repository with the commit that is pinned, or else with its own last one."""
    commit = (pinned and find_commit(root / folder, pinned)) or find_commit(root / folder, "HEAD")
    if not commit:
        return {}
    prefix = f"{folder}/"
    below = {path.removeprefix(prefix): item for path, item in files.items() if path.startswith(prefix)}
    inside = _differences(root / folder, below, commit, [], lambda path, data: shorten(prefix + path, data))
    return {prefix + path: old for path, old in inside.items()}


def _committed_versions(
    root: Path, files: Mapping[str, Item], committed: dict[str, Item], sizes: dict[str, int], shorten: Shorten
) -> dict[str, EarlierFile]:
    """Return the committed version of each file that has been edited or removed."""
    paths = [*_edited(root, files, committed), *_removed(root, committed.keys() - files.keys())]
    readable = {path: committed[path] for path in paths if sizes[path] <= MAX_SNAPSHOT_FILE_BYTES}
    modes = Counter(item.mode & ~0o111 for item in files.values() if stat.S_ISREG(item.mode))
    usual = modes.most_common(1)[0][0] if modes else stat.S_IFREG | 0o644
    earlier = {
        path: EarlierFile(Item(UNSTORED, blob_id(committed[path].id.encode())), None) for path in paths
    }
    for path, content in _checked_out(root, files, readable):
        item = Item(_mode(committed[path], files.get(path), usual), blob_id(content))
        earlier[path] = EarlierFile(item, shorten(path, content))
        del content  # Only one file's content is in memory at a time.
    return earlier


def is_compared(path: str) -> bool:
    return is_setting(path) or not path.startswith(f"{STATE_DIR}/")


def _committed(root: Path, commit: str) -> tuple[dict[str, Item], dict[str, int]]:
    items, sizes = {}, {}
    for line in split_paths(git("ls-tree", "-rzl", commit, cwd=root)):
        details, path = line.split("\t", 1)
        mode, _, name, size = details.split()
        if is_compared(path):
            items[path], sizes[path] = Item(int(mode, 8), name), int(size) if size.isdigit() else 0
    return items, sizes


def _edited(root: Path, files: Mapping[str, Item], committed: dict[str, Item]) -> set[str]:
    both = {path: (item, files[path]) for path, item in committed.items() if files.get(path, item) != item}
    edited = {path for path, (then, now) in both.items() if then.id != now.id}
    # Line-end conversion and filters make a file differ from its blob, and only git can undo them.
    plain = sorted(path for path in edited if not stat.S_ISLNK(files[path].mode))
    for start in range(0, len(plain), _PATHS_A_CALL):
        some = plain[start : start + _PATHS_A_CALL]
        with suppress(GitError):
            names = git("-c", "core.safecrlf=false", "hash-object", "--", *some, cwd=root).decode().split()
            edited -= {path for path, name in zip(some, names, strict=True) if name == committed[path].id}
    switched = {path for path, (then, now) in both.items() if _is_program(then) != _is_program(now)}
    switched = {path for path in switched if files[path].mode != UNSTORED}
    return edited | switched if switched and _setting(root, "core.fileMode") != "false" else edited


def _removed(root: Path, absent: set[str]) -> set[str]:
    """Return the absent files, except those that a sparse checkout leaves out."""
    if absent and _setting(root, "core.sparseCheckout") == "true":
        listed = split_paths(git("ls-files", "-zt", cwd=root))
        return absent - {line[2:] for line in listed if line.startswith("S ")}
    return absent


def _checked_out(
    root: Path, files: Mapping[str, Item], wanted: dict[str, Item]
) -> Iterator[tuple[str, bytes]]:
    """Yield each committed file that git has, as a checkout would write it, one at a time."""
    if not wanted:
        return
    asked = ("check-attr", "-z", "--stdin", "filter", "working-tree-encoding")
    answer = split_paths(git(*asked, cwd=root, stdin=join_paths(wanted)))
    filtered = {
        path for path, value in zip(answer[::3], answer[2::3], strict=True) if value not in _AS_STORED
    }
    prefix = (ask_git(root, "rev-parse", "--show-prefix") or "") if filtered else ""
    names = "".join(f"{item.id}\n" for item in wanted.values()).encode()
    with git_output(*LOW_MEMORY, "cat-file", "--batch", "--buffer", cwd=root, stdin=names) as output:
        for path, item in wanted.items():
            if (content := read_object(output)) is None:
                continue
            with suppress(GitError, OSError):
                if stat.S_ISREG(item.mode) and path in filtered:
                    content = git("cat-file", "--filters", f"--path={prefix}{path}", item.id, cwd=root)
                elif stat.S_ISREG(item.mode) and path in files:
                    content = _with_line_ends_of(root / path, files[path], content)
            yield path, content
            del content


def _with_line_ends_of(path: Path, item: Item, old: bytes) -> bytes:
    """Give the old content CRLF if the file on disk has it: the same setting would convert both."""
    if item.mode == UNSTORED or b"\r" in old or b"\0" in old:
        return old
    now = read_content(str(path), item.mode)
    is_crlf = b"\0" not in now and now.count(b"\r\n") == now.count(b"\n") > 0
    return old.replace(b"\n", b"\r\n") if is_crlf else old


def _mode(committed: Item, now: Item | None, usual: int) -> int:
    """Return a committed file's mode. Git keeps one bit; the rest come from the file or its neighbours."""
    if stat.S_ISLNK(committed.mode):
        return committed.mode
    if now and stat.S_ISREG(now.mode) and _is_program(now) == _is_program(committed):
        return now.mode
    return usual | (usual & 0o444) >> 2 if _is_program(committed) else usual


def _is_program(item: Item) -> bool:
    return bool(item.mode & stat.S_IXUSR)


def _setting(root: Path, name: str) -> str | None:
    return ask_git(root, "config", "--bool", name)
