import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints import scanning
from tests.support.workspace import Scratch
from tests.verify.support import checkpoint, commit, files_of, roll_back

# Few names, so that files, folders and links keep taking each other's places.
PATHS = st.lists(st.sampled_from(["a", "b", 'é "c"']), min_size=1, max_size=3).map("/".join)
EDITS = st.lists(
    st.tuples(st.just("write"), PATHS, st.sampled_from([b"", b"x\r\n", b"x\n"]) | st.binary(max_size=20))
    | st.tuples(st.just("link"), PATHS, st.sampled_from(["a", "b", "..", "../b", "nowhere", "."]))
    | st.tuples(st.just("chmod"), PATHS, st.sampled_from([0o600, 0o755, 0o444, 0o664]))
    | st.tuples(st.just("remove"), PATHS, st.none()),
    max_size=8,
)


def edit(root, edits):
    for kind, name, value in edits:
        path = root / name
        for above in list(reversed(Path(name).parents))[1:]:
            if (root / above).is_symlink() or (root / above).is_file():
                (root / above).unlink()
        if kind == "chmod":
            if not path.is_symlink() and path.is_file():
                path.chmod(value)
            continue
        if not path.is_symlink() and path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        if kind != "remove":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value) if kind == "write" else path.symlink_to(value)
    # Git, and so a checkpoint, knows no empty folder.
    for folder, _, _ in os.walk(root, topdown=False):
        if Path(folder).relative_to(root).parts[:1] not in ((), (".git",), (".hexagen",)) and not os.listdir(
            folder
        ):
            os.rmdir(folder)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(first=EDITS, second=EDITS, in_git=st.booleans())
@example(first=[("write", "a/a/a", b"1"), ("write", "b/a/a", b"2")], second=[("link", "a", "b")], in_git=True)
@example(first=[("link", "a", ".."), ("write", "b", b"")], second=[("write", "a/b/a", b"1")], in_git=True)
@example(first=[("link", "a", "a")], second=[("write", "a/a/a", b"1")], in_git=True)
@example(first=[("write", "a/a/a", b"1")], second=[("link", "a", "a")], in_git=False)
def test_a_rollback_and_its_undo_each_restore_their_tree_exactly(first, second, in_git):
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder).resolve() / "shop").mkdir()
        scratch = Scratch(root).write({".gitattributes": "* text=auto eol=lf\n"})
        edit(root, first)
        if in_git:
            scratch.git("init", "-q")
            scratch.git("-c", "core.safecrlf=false", "add", "-A")
        before, saved = scratch.tree(), checkpoint(scratch)
        edit(root, second)
        after = scratch.tree()
        undo = roll_back(scratch, saved)["checkpointId"]
        assert scratch.tree() == before
        assert (undo is None) == (before == after)
        if undo:
            assert roll_back(scratch, undo, force=False)["applied"]
        assert scratch.tree() == after
        assert os.listdir(folder) == ["shop"]


def test_without_force_it_lists_what_would_go_and_paths_narrow_it(scratch):
    scratch.write({"src/a": "1", "src/gone": "1", "docs/b": "1"})
    saved = scratch.cli("checkpoint", "before", "the", "refactoring").json["checkpointId"]
    (scratch.write({"src/a": "2", "src/new/c": "2", "docs/b": "2"}).root / "src/gone").unlink()
    edited = scratch.tree()
    refused = scratch.cli("rollback", saved)
    assert refused.code == 2
    assert refused.json["applied"] is False
    assert scratch.tree() == edited
    assert refused.json["restored"] == ["docs/b", "src/a", "src/gone"]
    assert refused.json["deleted"] == ["src/new/c"]
    assert roll_back(scratch, saved, dryRun=True)["applied"] is False
    assert scratch.tree() == edited

    roll_back(scratch, saved, paths=["./src/"])
    assert {name: state[0] for name, state in scratch.tree().items() if state[0]} == {
        "src/a": b"1",
        "src/gone": b"1",
        "docs/b": b"2",
    }
    assert not (scratch.root / "src/new").exists()
    for path, complaint in (("typo", "in neither the checkpoint"), ("../x", "outside the workspace")):
        with pytest.raises(HexaCoreError, match=complaint):
            roll_back(scratch, saved, paths=[path])
    for _ in range(2):
        assert roll_back(scratch.write({"docs/b": "3"}), saved)["restored"] == ["docs/b"]
    oldest = scratch.call("list_checkpoints")["checkpoints"][-1]
    assert oldest["label"] == "before the refactoring"
    assert oldest["status"] == "rolled_back"
    assert len(oldest["treeHash"]) == 40


@pytest.mark.parametrize("move", [("commit", "-qam", "Theirs"), ("switch", "-qc", "other")])
def test_a_moved_head_is_the_first_thing_said_and_git_is_never_touched(scratch, move):
    commit(scratch.write({"a": "1"})).write({"a": "stashed"}).git("stash", "-q")
    saved = checkpoint(scratch)
    assert "warning" not in roll_back(scratch.write({"a": "2"}), saved, force=False)
    scratch.git(*move)
    scratch.write({"staged": ""}).git("add", "staged")
    git_folder = files_of(scratch.root / ".git")
    for force in (False, True):
        result = roll_back(scratch, saved, force=force)
        assert next(iter(result)) == "warning"
        assert result["nextActions"][0] == result["warning"]
        assert "from main at" in result["warning"]
        assert "other people's work" in result["warning"]
    checkpoint(scratch)
    assert scratch.tree().keys() == {"a"}
    assert scratch.read("a") == "1"
    assert files_of(scratch.root / ".git") == git_folder


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_are_never_touched_even_when_the_rules_change(scratch, in_git):
    scratch.write({".gitignore": ".env\nbuild/\n", "web/.gitignore": "*.log\n", ".env": "mine", "notes": "1"})
    if in_git:
        commit(scratch).write({".git/info/exclude": "private\n", "private": "mine"})
    saved = checkpoint(scratch)
    scratch.write(
        {".gitignore": "notes\ncache/\n", "notes": "2", "cache/x": "", "build/out": "", "web/a.log": ""}
    )
    (scratch.write({"pkg/new.py": "", "pkg/__pycache__/new.pyc": ""}).root / "web/.gitignore").unlink()
    if in_git:
        scratch.write({".git/info/exclude": ""}).git("rm", "-q", "--cached", "notes")
    before = scratch.tree()
    result = roll_back(scratch, saved)
    assert result["restored"] == [".gitignore", "web/.gitignore"]
    assert result["deleted"] == ["pkg/new.py"]
    assert result["notCovered"] == ["notes"]
    assert scratch.read("notes") == "2"
    assert before.keys() - scratch.tree().keys() == {"pkg/new.py"}
    roll_back(scratch, result["checkpointId"])
    assert scratch.tree() == before


def test_what_a_rule_outside_the_tree_ignored_is_not_deleted_once_the_rule_is_gone(scratch):
    outer = Scratch(scratch.root.parent).write({".gitignore": ".env\n", "shop/.env": "mine", "shop/a": "1"})
    commit(outer.write({"shop/data/.gitignore": "*\n", "shop/data/deep/mine.db": "mine"}))
    saved = checkpoint(scratch)
    outer.write({".gitignore": "", "shop/data/.gitignore": "", "shop/new": ""})
    assert roll_back(scratch, saved)["deleted"] == ["new"]


def test_undoing_a_rollback_leaves_the_build_output_beside_a_manifest(scratch):
    saved = checkpoint(scratch.write({".gitignore": "target/\n", "api/Cargo.toml": ""}))
    shutil.rmtree(scratch.root / "api")
    undo = roll_back(scratch, saved)["checkpointId"]
    roll_back(scratch.write({"api/target/app": ""}), undo)
    assert "api/target/app" in scratch.tree()


def test_settings_come_back_unless_ignored_and_records_stay(scratch):
    commit(
        scratch.write({".hexagen/stacks.yaml": "# 1", ".gitignore": "hexacore.json\n", "hexacore.json": "{}"})
    )
    (scratch.root / "empty").mkdir()
    saved = checkpoint(scratch)
    later = {".hexagen/plans/p.md": "plan", ".hexagen/skills/s.md": "lesson", "hexacore.json": "{ }"}
    commit(
        scratch.write({".hexagen/stacks.yaml": "# 2", ".hexagen/baseline.json": "{}", "empty/x": "", **later})
    )
    result = roll_back(scratch, saved)
    assert result["restored"] == [".hexagen/stacks.yaml"]
    assert result["deleted"] == [".hexagen/baseline.json", "empty/x"]
    assert {name: scratch.read(name) for name in later} == later
    assert (scratch.root / "empty").is_dir()


def test_nested_repositories_and_large_files_are_reported_and_left(scratch, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_SNAPSHOT_FILE_BYTES", 100)
    commit(scratch.write({"big": "x" * 200, "grows": "x", "a": "1"}))
    scratch.write({"lib/a": "1"}).git("init", "-q", "lib")
    made = scratch.call("create_checkpoint", label="x")
    assert made["notCovered"] == ["big", "lib/"]
    assert "50 MB" in made["nextActions"][0]
    later = {"big": "small now", "grows": "x" * 200, "lib/a": "2", "clone/b": "2"}
    scratch.write(later | {"a": "2"}).git("init", "-q", "clone")
    result = roll_back(scratch, made["checkpointId"])
    assert result["restored"] == ["a"]
    assert result["deleted"] == []
    assert result["notCovered"] == ["big", "clone/", "grows", "lib/"]
    assert {name: scratch.read(name) for name in later} == later


def test_a_folder_of_ignored_files_is_not_cleared_to_make_room(scratch):
    saved = checkpoint(scratch.write({".gitignore": "*.db\n", "data": "a file"}))
    (scratch.root / "data").unlink()
    result = roll_back(scratch.write({"data/mine.db": "mine", "data/new": ""}), saved)
    assert result["notCovered"] == ["data"]
    assert result["deleted"] == ["data/new"]
    assert scratch.read("data/mine.db") == "mine"


def test_a_workspace_in_a_sub_folder_leaves_the_rest_of_the_repository(scratch):
    outer = commit(Scratch(scratch.root.parent).write({".gitignore": ".env\n", "other": "1", "shop/a": "1"}))
    saved = checkpoint(scratch)
    outer.write({"other": "2", "shop/a": "2", "shop/.env": "mine"}).git("add", "-f", "shop/.env")
    roll_back(scratch, saved)
    assert [outer.read(name) for name in ("other", "shop/a", "shop/.env")] == ["2", "1", "mine"]


def test_a_label_is_one_short_line_with_no_secret(scratch):
    checkpoint(scratch, "Use\nghp_" + "aB3dE6gH9" * 4 + " for " + "this " * 99)
    label = scratch.call("list_checkpoints")["checkpoints"][0]["label"]
    assert label[:4] == "Use "
    assert "aB3dE6gH9" not in label
    assert len(label) == 200
    with pytest.raises(HexaCoreError, match="label"):
        checkpoint(scratch, "  ")
