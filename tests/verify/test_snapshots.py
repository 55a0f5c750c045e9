import json
import os
import shutil
import subprocess
import time

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.workspace import disk
from hexacore.workspace.checkpoints import scanning, snapshots
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.checkpoints.pruning import prune_store
from hexacore.workspace.checkpoints.snapshots import (
    changes_between,
    current_tree,
    has_snapshot,
    pin,
    take_snapshot,
    unpin,
)
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.paths import Workspace
from hexacore.workspace.runs import LiveRun
from tests.verify.support import checkpoint, commit, roll_back


def tree_of(scratch):
    return current_tree(Workspace(scratch.root, read_only=True))


def listed(scratch):
    return [checkpoint["id"] for checkpoint in scratch.call("list_checkpoints", limit=99)["checkpoints"]]


def age(scratch, kind):
    for path in (scratch.private.root / "checkpoints/store.git/refs" / kind).iterdir():
        os.utime(path, (time.time() - 7200,) * 2)


def test_the_hash_is_gits_own_and_asking_for_it_writes_nothing(scratch):
    scratch.write({"a/b/c.py": "1", "a.b": "2", "a-b/é \n.txt": "", "run.sh": "x"})
    for name in scratch.tree():
        (scratch.root / name).chmod(0o755 if name == "run.sh" or (scratch.root / name).is_dir() else 0o644)
    (scratch.root / "link").symlink_to("a")
    assert tree_of(scratch) == commit(scratch).git("rev-parse", "HEAD^{tree}").strip()
    assert not (scratch.root / ".hexagen").exists()
    with changing(scratch.context()):
        assert take_snapshot(scratch.context()) == tree_of(scratch)


@pytest.mark.parametrize("settled", [False, True])
def test_every_kind_of_change_gives_another_hash(scratch, monkeypatch, settled):
    def same_size_and_time():
        before = (scratch.root / "a").stat()
        scratch.write({"a": "2"})
        os.utime(scratch.root / "a", ns=(before.st_atime_ns, before.st_mtime_ns))

    monkeypatch.setattr(scanning, "MAX_SNAPSHOT_FILE_BYTES", 100)
    if settled:
        monkeypatch.setattr(disk, "_TICK_NS", 0)
    commit(scratch.write({"a": "1", "big": "x" * 200, ".gitignore": ".hexagen\nhexacore.json\n"}))
    scratch.git("init", "-q", "inner")
    seen = [tree_of(scratch)]
    for change in (
        same_size_and_time,
        lambda: (scratch.root / "a").chmod(0o600),
        lambda: scratch.write({"big": "y" * 200}),
        lambda: scratch.write({"big": "z" * 200}),
        lambda: scratch.write({"inner/file": ""}),
        lambda: scratch.write({".hexagen/stacks.yaml": ""}),
        lambda: scratch.write({".hexagen/baseline.json": ""}),
        lambda: scratch.write({".hexagen/templates/go/x.j2": ""}),
        lambda: scratch.write({"hexacore.json": "{}"}),
        lambda: (scratch.root / "a").unlink(),
    ):
        time.sleep(0.02 * settled)
        change()
        assert tree_of(scratch) not in seen
        seen.append(tree_of(scratch))
    scratch.write({".hexagen/plans/a.md": "", ".hexagen/skills/a.md": "", ".hexagen/history/a.json": ""})
    assert tree_of(scratch) == seen[-1]


def test_a_new_file_is_read_again_where_the_clock_cannot_tell_two_writes_apart(scratch, monkeypatch):
    first = os.lstat(scratch.write({"a": "1"}).root / "a")
    lstat = os.lstat
    monkeypatch.setattr(
        os, "lstat", lambda path, **more: first if str(path).endswith("/a") else lstat(path, **more)
    )
    assert tree_of(scratch) != tree_of(scratch.write({"a": "2"}))


def test_a_repository_that_is_in_the_index_with_no_gitmodules_is_seen(scratch):
    scratch.git("init", "-q")
    scratch.git("init", "-q", "inner")
    scratch.git("-C", "inner", "commit", "-q", "--allow-empty", "-m", "Start")
    scratch.git("-c", "advice.addEmbeddedRepo=false", "add", "inner")
    assert tree_of(scratch) != tree_of(scratch.write({"inner/a": ""}))
    assert scratch.call("create_checkpoint", label="x")["notCovered"] == ["inner/"]


def test_nothing_is_read_through_a_link_that_replaced_a_tracked_folder(scratch, tmp_path):
    commit(scratch.write({"a/secret": "1"}))
    before = take_snapshot(scratch.context())
    shutil.move(scratch.root / "a", tmp_path / "outside")
    (scratch.root / "a").symlink_to(tmp_path / "outside")
    assert changes_between(Workspace(scratch.root), before, tree_of(scratch)) == [
        FileChange("a", None, os.fsencode(tmp_path / "outside")),
        FileChange("a/secret", b"1", None),
    ]


def test_another_process_trusts_the_saved_scan_and_still_sees_an_edit(scratch, monkeypatch):
    monkeypatch.setattr(disk, "_TICK_NS", 0)
    scratch.write({f"f{number}": str(number) for number in range(120)})
    time.sleep(0.02)
    before = take_snapshot(scratch.context())
    scanning._scanner.cache_clear()
    read, real = [], scanning.read_content
    monkeypatch.setattr(scanning, "read_content", lambda path, mode: read.append(path) or real(path, mode))
    assert tree_of(scratch) == before
    assert read == []
    assert tree_of(scratch.write({"f7": "8"})) != before
    assert read == [str(scratch.root / "f7")]
    scanning._scanner.cache_clear()
    assert tree_of(scratch.write({"f7": "7", ".hexagen/cache/tree.json": '[1, {"a": 3}]'})) == before


def test_a_file_that_changes_while_it_is_stored_leaves_a_whole_snapshot(scratch, monkeypatch):
    def scan_then_edit(workspace):
        found = scanning.scan(workspace)
        (scratch.write({"a": "later"}).root / "gone").unlink()
        return found

    empty = take_snapshot(scratch.context())
    scratch.write({"a": "same", "b": "same", "gone": "soon"})
    monkeypatch.setattr(snapshots, "scan", scan_then_edit)
    tree = take_snapshot(scratch.context())
    snapshots._last_stored.clear()
    changes = changes_between(Workspace(scratch.root), empty, tree)
    assert {change.path: change.after for change in changes} == {"a": b"later", "b": b"same"}


def test_a_deleted_store_is_a_clear_error_and_is_filled_again(scratch):
    workspace, before = Workspace(scratch.root), take_snapshot(scratch.write({"a": "1"}).context())
    shutil.rmtree(scratch.private.root)
    with pytest.raises(HexaCoreError, match=r"The snapshot .* is not in"):
        pin(workspace, "x", before)
    assert take_snapshot(scratch.context()) == before
    assert changes_between(workspace, before, tree_of(scratch.write({"a": "2"}))) == [
        FileChange("a", b"1", b"2")
    ]


def test_pruning_drops_only_snapshots_that_are_old_and_unpinned(scratch):
    workspace = Workspace(scratch.root)
    loose, pinned = (take_snapshot(scratch.write({"a": text}).context()) for text in "12")
    pin(workspace, "../any text", pinned)
    age(scratch, "snapshots")
    recent = take_snapshot(scratch.write({"a": "3"}).context())
    prune_store(scratch.context())
    assert [has_snapshot(workspace, tree) for tree in (loose, pinned, recent)] == [False, True, True]
    assert changes_between(workspace, pinned, recent) == [FileChange("a", b"2", b"3")]
    unpin(workspace, "../any text")
    prune_store(scratch.context())
    assert not has_snapshot(workspace, pinned)


@pytest.mark.slow
def test_the_cap_prunes_the_oldest_checkpoints_and_never_one_that_is_pinned_or_in_use(scratch, monkeypatch):
    monkeypatch.setenv("HEXACORE_STORE_MB", "1")
    contents, ids = [os.urandom(200_000) for _ in range(10)], []
    for number, content in enumerate(contents):
        made = scratch.write({"data": content}).call("create_checkpoint", label=str(number))
        ids.append(made["checkpointId"])
        if number == 1:
            pin(Workspace(scratch.root), "plan", made["treeHash"])
    kept = listed(scratch)[::-1]
    assert kept[0] == ids[1]
    assert kept[1:] == ids[1 - len(kept) :]
    assert 4 <= len(kept) <= 5
    objects = scratch.private.root / "checkpoints/store.git/objects"
    assert sum(path.stat().st_size for path in objects.rglob("*") if path.is_file()) < 1_000_000
    with pytest.raises(HexaCoreError, match="There is no checkpoint"):
        roll_back(scratch, ids[0])

    run = LiveRun(scratch.context(), "auto_fix")
    during = [checkpoint(scratch.write({"data": os.urandom(400_000)})) for _ in range(4)]
    assert set(listed(scratch)) == {ids[1], *during}
    run.update(state="completed")
    roll_back(scratch, ids[1])
    assert (scratch.root / "data").read_bytes() == contents[1]
    store = Store(Workspace(scratch.root))
    assert store.git("rev-list", "--objects", "--all")


def test_only_so_many_whole_tree_checkpoints_are_kept(scratch, monkeypatch):
    monkeypatch.setattr("hexacore.workspace.checkpoints.pruning.KEPT_TREE_CHECKPOINTS", 3)
    ids = [checkpoint(scratch) for _ in range(6)]
    assert listed(scratch) == ids[:-4:-1]


@pytest.mark.parametrize("text", ["lots", "0", "nan"])
def test_a_cap_that_is_no_size_is_a_clear_error(scratch, monkeypatch, text):
    monkeypatch.setenv("HEXACORE_STORE_MB", text)
    with pytest.raises(HexaCoreError, match="HEXACORE_STORE_MB is"):
        checkpoint(scratch)


def test_a_checkpoint_of_the_first_release_opens_survives_pruning_and_rolls_back(scratch):
    """The record and the store are as release 0.1.0 writes them."""
    store = scratch.root / ".hexagen/checkpoints/store.git"
    old, new = "3367afdbbf91e638efe983616377c60477cc6612", "3e757656cf36eca53338e520d134963a44f793f8"
    record = {
        "format": 1,
        "id": "760a7359e368",
        "label": "Scaffold orders",
        "createdAt": "2026-01-05T10:00:00.000000+00:00",
        "entries": {
            "a.py": {
                "before": {"blob": old, "mode": 0o640, "link": False},
                "after": {"blob": new, "mode": 0o644, "link": False},
                "observed": False,
                "interleaved": False,
            }
        },
        "createdFolders": [],
        "changes": ["0f1e2d3c4b5a"],
        "scaffolds": [],
    }
    scratch.write({"a.py": "new\n", ".hexagen/checkpoints/journal/760a7359e368.json": json.dumps(record)})
    (scratch.root / "a.py").chmod(0o644)
    scratch.git("init", "-q", "--bare", "--template=", str(store))
    stream = "commit refs/changes/0f1e2d3c4b5a\ncommitter HexaCore <> 0 +0000\ndata 0\n"
    stream += f"M 100644 inline {old}\ndata 4\nold\n\n"
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=store, check=True)
    assert listed(scratch) == ["760a7359e368"]
    age(scratch, "changes")
    checkpoint(scratch)
    assert prune_store(scratch.context()) == []
    assert roll_back(scratch, "760a7359e368", force=False)["restored"] == ["a.py"]
    assert scratch.tree() == {"a.py": (b"old\n", 0o640)}
