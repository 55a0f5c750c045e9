"""A workspace's private state: where it is, who can read it, and how it is found again."""

import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.maintenance import maintain_store
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.private_state import roots_with_state
from tests.learning.support import days_ago
from tests.support.workspace import HEXACORE, Scratch
from tests.verify.support import checkpoint, commit, roll_back, shop, verify

DRAFT = {"notes/draft.md": "A week of work\n"}


@pytest.fixture
def project(scratch, own_home):
    return commit(shop(scratch)).write(DRAFT)


def labels(scratch):
    return [found["label"] for found in scratch.call("list_checkpoints")["checkpoints"]]


def maintain(scratch, missing_for_days):
    context = scratch.context()
    report = maintain_store(context, LessonStore(context.workspace), None)
    earlier = report.model_copy(update={"missing_since": days_ago(missing_for_days)})
    return maintain_store(context, LessonStore(context.workspace), earlier)


def test_only_logs_caches_and_telemetry_stay_in_the_tree(project):
    checkpoint(project, "My private prompt")
    project.call("execute_scaffolding", stack="python", sliceName="orders")
    project.call("run_quality_assurance", checks=["test"])
    verify(project)
    ignored = project.git("ls-files", "--others", "--ignored", "--exclude-standard", ".hexagen").split()
    assert {name.split("/")[1] for name in ignored} == {".gitignore", "cache", "logs", "telemetry.log"}
    assert not [name for name in ignored if b"private prompt" in (project.root / name).read_bytes()]
    assert {"checkpoints", "runs", "local"} <= {path.name for path in project.private.root.iterdir()}


def test_only_the_owner_can_enter_the_state_whatever_the_umask(project, own_home):
    subprocess.run([HEXACORE, "checkpoint", "Mine"], cwd=project.root, umask=0, check=True)
    assert project.private.root.parent == own_home / "state"
    for folder in (project.private.root, project.private.root.parent):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("command", ["clean -qffdx", "stash -qa"])
def test_a_rollback_brings_back_what_git_swept_away(project, command):
    before, saved = project.tree(), checkpoint(project)
    project.git(*command.split())
    assert not (project.root / "notes").exists()
    roll_back(project, saved)
    assert project.tree() == before


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_the_state_follows_a_move_and_a_newcomer_at_the_old_path_gets_none(project, tmp_path, is_cleaned):
    saved = checkpoint(project)
    if is_cleaned:
        project.git("clean", "-qffdx")
    moved = Scratch(project.root.rename(project.root.with_name("renamed")))
    assert labels(project.write({"other.py": ""})) == []
    roll_back(moved.write({"notes/draft.md": "Spoiled"}), saved)
    assert moved.read("notes/draft.md") == DRAFT["notes/draft.md"]


def test_the_state_follows_a_move_to_another_disk(project):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == project.root.stat().st_dev:
        pytest.skip("There is no second file system.")
    checkpoint(project)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as disk:
        assert labels(Scratch(Path(shutil.move(project.root, disk)).resolve())) == ["Before"]


def test_a_backup_does_not_take_the_state_of_its_deleted_original(project):
    checkpoint(project)
    backup = Scratch(shutil.copytree(project.root, project.root.with_name("backup")))
    shutil.rmtree(project.root)
    assert labels(backup) == []
    assert labels(project) == ["Before"]


def test_a_workspace_that_moved_far_takes_back_its_checkpoints_from_a_newcomer(project, tmp_path):
    checkpoint(project, "Old")
    (far := tmp_path.resolve() / "archive").mkdir()
    moved = Scratch(project.root.rename(far / "shop"))
    checkpoint(project.write({"other.py": ""}), "New")
    assert labels(moved) == ["Old"]
    assert labels(project) == ["New"]


def test_neither_a_clone_nor_a_copy_nor_a_worktree_inherits_the_state(project):
    checkpoint(project)
    clone, copy, worktree = (project.root.with_name(name) for name in ("clone", "copy", "worktree"))
    project.git("clone", "-q", ".", str(clone))
    project.git("worktree", "add", "-q", str(worktree))
    shutil.copytree(project.root, copy)
    assert [labels(Scratch(root)) for root in (clone, copy, worktree)] == [[], [], []]
    assert labels(project) == ["Before"]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["--workspace", "from the deleted folder"])
def test_a_rollback_rebuilds_a_deleted_workspace(project, way):
    before, saved = project.tree(), checkpoint(project)
    if way == "--workspace":
        shutil.rmtree(project.root)
        outside, flag = Scratch(project.root.parent), ("--workspace", str(project.root))
        assert "was deleted" in outside.cli("verify", *flag).stderr
        assert outside.cli("rollback", saved, *flag).code == 2
        assert not project.root.exists()
        assert outside.cli("rollback", saved, "--force", *flag).code == 0
    else:
        script = 'cd "$1" && rm -rf "$1" && "$2" rollback "$3" --force'
        subprocess.run(["sh", "-c", script, "sh", project.root, HEXACORE, saved], check=True)
    assert project.tree() == before
    assert (project.root / ".hexagen/stacks.yaml").exists()


def test_maintenance_removes_the_state_of_a_workspace_that_has_been_gone_for_30_days(project):
    checkpoint(project)
    state = project.private.root
    shutil.rmtree(project.root)
    maintain(project, missing_for_days=29)
    assert labels(project) == ["Before"]
    assert roots_with_state() == [project.root]
    maintain(project, missing_for_days=30)
    assert not state.exists()
    assert roots_with_state() == []


def test_maintenance_keeps_the_state_of_a_workspace_that_was_only_renamed(project):
    checkpoint(project)
    moved = Scratch(project.root.rename(project.root.with_name("renamed")))
    maintain(project, missing_for_days=99)
    assert labels(moved) == ["Before"]


def test_a_state_of_a_newer_format_is_refused(project):
    checkpoint(project)
    project.private.replace("workspace.json", '"format": 1', '"format": 99')
    with pytest.raises(HexaCoreError, match="newer HexaCore"):
        labels(project)


def test_a_damaged_owner_file_loses_no_checkpoint(project):
    checkpoint(project)
    project.private.write({"workspace.json": "{"})
    assert labels(project) == ["Before"]
