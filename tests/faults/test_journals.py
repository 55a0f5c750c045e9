"""Journals, checkpoints and stores that are damaged, or that come with someone else's repository."""

import json
import os
import shutil
import zlib

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.pruning import prune_store
from hexacore.workspace.checkpoints.snapshots import stored_tree
from hexacore.workspace.checkpoints.store import TREE, Store
from hexacore.workspace.checkpoints.trees import Item, blob_id, encode_folder, object_id
from hexacore.workspace.paths import Workspace
from tests.support.workspace import Scratch

INTENT, TRIAL = "checkpoints/intent.json", "checkpoints/trial.json"
RECORD, STORE = "checkpoints/journal/abc.json", "checkpoints/store.git"
MINE = {"blob": blob_id(b"mine"), "mode": 0o644}
ASTRAY = ["../outside/file", "{outside}/file", ".git/file", "src/../.GIT/file", "file\0"]


@pytest.fixture
def outside(tmp_path):
    return Scratch(tmp_path / "outside").write({"file": "mine"})


@pytest.fixture
def shop(scratch, outside):
    """Whatever a test does in it, the folder beside it and its own .git must stay as they are."""
    scratch.write({"file": "mine"}).git("init", "-q", "--template=")
    before = outside.tree()
    yield scratch.write({".git/file": "mine"})
    assert outside.tree() == before
    assert scratch.read(".git/file") == "mine"


def deleting(name, **fields):
    """What is both a journal and a checkpoint, whose undoing deletes a file."""
    record = {"id": "abc", "checkpointId": "def", "label": "", "createdAt": "2026-01-01T00:00:00+00:00"}
    return json.dumps(
        record | {"entries": {name: {"before": None, "after": MINE}}, "createdFolders": []} | fields
    )


def cloned(origin, *options):
    origin.git("add", "--force", ".")
    origin.git("commit", "-qm", "Everything")
    clone = origin.root.with_name("clone")
    origin.git("-c", "protocol.file.allow=always", "clone", "-q", *options, ".", str(clone))
    return Scratch(clone)


def in_format_1(scratch):
    """The folder in which format 1 kept the private state."""
    return Scratch(scratch.root / ".hexagen")


def with_store_in_format_1(scratch):
    scratch.call("create_checkpoint", label="Theirs")
    in_format_1(scratch).root.mkdir(exist_ok=True)
    (scratch.private.root / "checkpoints").rename(in_format_1(scratch).root / "checkpoints")
    return in_format_1(scratch)


def test_a_journal_of_the_first_release_is_still_undone(shop):
    in_format_1(shop).write({INTENT: deleting("file")})
    shop.call("list_checkpoints")
    assert shop.tree() == {}


def test_a_committed_journal_is_not_replayed(shop):
    in_format_1(shop).write({INTENT: deleting("file")})
    clone = cloned(shop)
    clone.call("create_checkpoint", label="Works")
    assert clone.read("file") == "mine"
    assert clone.git("status", "--porcelain") == ""


def test_nor_is_one_in_a_submodule(shop):
    inner = Scratch(shop.root.with_name("inner")).write({INTENT: deleting("file")})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "A journal"]):
        inner.git(*command)
    shop.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(inner.root), ".hexagen")
    clone = cloned(shop, "--recurse-submodules")
    clone.call("list_checkpoints")
    assert clone.read("file") == "mine"
    assert in_format_1(clone).read(INTENT) == deleting("file")


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_trial_of_a_format_1_fixer_does_not_take_back_the_users_edits(shop, is_committed):
    tree = shop.call("create_checkpoint", label="Theirs")["treeHash"]
    trial = {"runId": "a", "pid": os.getpid(), "processStarted": 0, "checkpointId": "b", "until": 1e99}
    in_format_1(shop).write({TRIAL: json.dumps(trial | {"tree": tree, "reach": ["file"]})})
    mine = cloned(shop) if is_committed else shop
    said = mine.write({"file": "edited"}).call("list_checkpoints").get("recovered")
    assert mine.read("file") == "edited"
    told = ["A stack fixer was interrupted, and may have rewritten file; look at it."]
    assert said == (None if is_committed else told)


def test_a_committed_checkpoint_is_rolled_back_only_once_the_user_has_owned_it(shop):
    in_format_1(shop).write({RECORD: deleting("file")})
    clone = cloned(shop)
    with pytest.raises(HexaCoreError, match="There is no checkpoint"):
        clone.call("rollback_changes", checkpointId="abc", force=True)
    clone.git("rm", "-q", "--cached", f".hexagen/{RECORD}")
    assert clone.call("rollback_changes", checkpointId="abc", force=True)["deleted"] == ["file"]


@pytest.mark.parametrize("name", ASTRAY)
def test_a_path_that_leads_out_makes_a_journal_or_a_checkpoint_damaged(shop, outside, name):
    name, state = name.format(outside=outside.root), shop.private
    for text in (deleting(name), deleting("file", createdFolders=[name])):
        state.write({RECORD: text})
        assert shop.call("list_checkpoints")["damaged"] == [str(state.root / RECORD)]
        with pytest.raises(HexaCoreError, match="is damaged"):
            shop.call("verify_work", since="abc")
        state.write({INTENT: text})
        with pytest.raises(HexaCoreError, match=f"{INTENT} is damaged"):
            shop.call("list_checkpoints")
        (state.root / INTENT).unlink()


@pytest.mark.parametrize("target", ["../outside", ".git"])
@pytest.mark.parametrize("place", [INTENT, RECORD])
def test_a_link_on_the_way_is_not_followed(shop, target, place):
    (shop.root / "link").symlink_to(target)
    shop.private.write({place: deleting("link/file")})
    with pytest.raises(HexaCoreError, match=r"outside the workspace|\.git"):
        shop.call("rollback_changes", checkpointId="abc", force=True)


@pytest.mark.parametrize(
    "text",
    [deleting("file", id="../../../.git/file"), deleting("file", createdAt="soon"), "[" * 100_000, None],
    ids=["id", "time", "nesting", "folder"],
)
def test_an_odd_checkpoint_is_listed_as_damaged_and_hinders_nothing(shop, text):
    shop.private.write({RECORD: text} if text else {f"{RECORD}/file": ""})
    shop.call("create_checkpoint", label="Mine")
    assert prune_store(shop.context()) == []
    assert shop.call("list_checkpoints")["damaged"] == [str(shop.private.root / RECORD)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config", "[include]\n\tpath = {outside}/file\n"),
        ("config", "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tpartialClone = origin\n"),
        ("commondir", "../../../.git\n"),
        ("objects/info/alternates", "{outside}\n"),
        ("hooks/reference-transaction", "#!/bin/sh\ntouch '{outside}/ran'\n"),
        ("objects/pack", None),
        ("objects/ab/cdef", None),
        ("refs/checkpoints", None),
        ("config", None),
    ],
)
def test_git_never_sees_what_in_an_unpacked_store_would_lead_it_elsewhere(shop, outside, name, text):
    shutil.rmtree(path := with_store_in_format_1(shop).root / STORE / name, ignore_errors=True)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.format(outside=outside.root)) if text else path.symlink_to(outside.root)
    before = Scratch(shop.root / ".git").tree()
    assert shop.write({"new": "file"}).call("create_checkpoint", label="Mine")["fileCount"] == 2
    prune_store(shop.context())
    assert Scratch(shop.root / ".git").tree() == before
    moved = shop.private.root / STORE / name
    assert not moved.is_symlink()
    assert not moved.is_file()


def test_content_that_was_planted_under_the_name_of_the_users_is_not_restored(shop):
    checkpoint = shop.call("create_checkpoint", label="Mine")["checkpointId"]
    planted = f"{STORE}/objects/{MINE['blob'][:2]}/{MINE['blob'][2:]}"
    (shop.private.root / planted).unlink()
    shop.private.write({planted: zlib.compress(b"blob 6\0theirs")})
    with pytest.raises(HexaCoreError, match="saved contents are gone"):
        shop.write({"file": "edited"}).call("rollback_changes", checkpointId=checkpoint, force=True)
    assert shop.read("file") == "edited"


def test_a_stored_tree_can_not_name_a_place_outside_itself(shop):
    folder = encode_folder({name: Item(0o100644, MINE["blob"]) for name in ("..", ".git", ".Git", "file")})
    (store := Store(workspace := Workspace(shop.root))).create()
    store.write([(TREE, folder)])
    assert list(stored_tree(workspace, object_id(b"tree", folder)).files) == ["file"]


@pytest.mark.parametrize("target", ["../outside/new", ".git/new", "file", ".hexagen/local/locks/write.lock"])
@pytest.mark.parametrize("name", [".hexagen/local/locks/store.lock", f".hexagen/{STORE}"])
def test_a_lock_or_a_store_of_format_1_that_is_a_link_is_not_followed(shop, name, target):
    (shop.root / name).parent.mkdir(parents=True)
    (shop.root / name).symlink_to(shop.root / target)
    assert shop.call("create_checkpoint", label="Mine")["fileCount"] == 1
    assert shop.read("file") == "mine"
    assert not (shop.root / ".git/new").exists()


def test_a_folder_that_poses_as_a_repository_is_not_taken_for_one(shop, outside):
    settings = f"[core]\nrepositoryformatversion = 0\nbare = false\nworktree = {outside.root}\n"
    posing = {"HEAD": "ref: refs/heads/main\n", "objects/x": "", "refs/x": "", "config": settings}
    workspace = Scratch(shop.root / "api").write(posing)
    tree = workspace.call("create_checkpoint", label="Mine")["treeHash"]
    assert stored_tree(Workspace(workspace.root), tree).files.keys() == posing.keys()
