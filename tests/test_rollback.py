import errno
import multiprocessing
import os
import signal

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints import changes
from hexacore.workspace.checkpoints.changes import changing, watching
from hexacore.workspace.checkpoints.files import FileContent

ENTITY = "app/slices/orders/domain/entity.py"


def scaffold(scratch, name="orders", **arguments):
    return scratch.call("execute_scaffolding", stack="python", sliceName=name, **arguments)["checkpointId"]


def statuses(scratch):
    return {saved["id"]: saved["status"] for saved in scratch.call("list_checkpoints")["checkpoints"]}


def test_overwritten_bytes_and_modes_come_back_and_the_rollback_can_be_undone(scratch):
    scratch.git("init", "-q")
    scratch.write(
        {".gitattributes": "* text eol=lf\n", ENTITY: b"\xef\xbb\xbfcaf\xe9\r\n\0", "pyproject.toml": ""}
    )
    (scratch.root / ENTITY).chmod(0o750)
    before = scratch.tree()
    checkpoint = scaffold(scratch, overwrite=True)
    after = scratch.tree()
    assert after[ENTITY][1] == 0o750

    result = scratch.call("rollback_changes", checkpointId=checkpoint)
    assert result["applied"] is True
    assert result["restored"] == [ENTITY]
    assert result["conflicts"] == []
    assert scratch.tree() == before
    assert statuses(scratch) == {result["checkpointId"]: "applied", checkpoint: "rolled_back"}
    with pytest.raises(HexaCoreError, match="rolled back already"):
        scratch.call("rollback_changes", checkpointId=checkpoint)

    scratch.call("rollback_changes", checkpointId=result["checkpointId"])
    assert scratch.tree() == after
    assert statuses(scratch)[checkpoint] == "applied"
    scratch.call("rollback_changes", checkpointId=checkpoint)
    assert scratch.tree() == before
    assert scratch.git("count-objects") == "0 objects, 0 kilobytes\n"


@pytest.mark.parametrize("edit", [lambda path: path.write_text("mine"), lambda path: path.chmod(0o755)])
def test_a_later_edit_is_a_conflict_and_nothing_moves_without_force(scratch, edit):
    checkpoint = scaffold(scratch)
    edit(scratch.root / ENTITY)
    edited = scratch.tree()
    refused = scratch.cli("rollback", checkpoint)
    assert refused.code == 2
    assert refused.json["applied"] is False
    assert refused.json["conflicts"] == [ENTITY]
    assert scratch.tree() == edited

    forced = scratch.call("rollback_changes", checkpointId=checkpoint, force=True)
    assert scratch.tree() == {}
    scratch.call("rollback_changes", checkpointId=forced["checkpointId"])
    assert scratch.tree() == edited


def test_a_created_folder_stays_only_for_the_users_own_files(scratch):
    checkpoint = scaffold(scratch)
    scratch.write({"app/slices/orders/domain/__pycache__/entity.pyc": "", "tests/mine.py": "mine"})
    (scratch.root / ENTITY).unlink()
    assert scratch.call("rollback_changes", checkpointId=checkpoint)["applied"]
    assert scratch.tree().keys() == {"tests", "tests/mine.py"}


def test_dry_run_and_paths(scratch):
    checkpoint = scaffold(scratch)
    before = scratch.tree()
    preview = scratch.call("rollback_changes", checkpointId=checkpoint, dryRun=True)
    assert preview["applied"] is False
    assert ENTITY in preview["deleted"]
    assert scratch.tree() == before
    scratch.call("rollback_changes", checkpointId=checkpoint, paths=["tests/"])
    assert scratch.tree() == {name: file for name, file in before.items() if not name.startswith("tests")}
    assert statuses(scratch)[checkpoint] == "applied"
    with pytest.raises(HexaCoreError, match="changed nothing in"):
        scratch.call("rollback_changes", checkpointId=checkpoint, paths=["docs"])


def test_a_folder_that_now_leads_outside_is_not_followed(scratch, tmp_path):
    checkpoint = scaffold(scratch)
    (scratch.root / "tests").rename(tmp_path / "moved")
    (scratch.root / "tests").symlink_to(tmp_path / "moved")
    before = scratch.tree()
    with pytest.raises(HexaCoreError, match="outside the workspace"):
        scratch.call("rollback_changes", checkpointId=checkpoint, force=True)
    assert scratch.tree() == before
    assert len(os.listdir(tmp_path / "moved/slices")) == 3


@pytest.mark.parametrize("name", ["0123456789ab", "../../x", ""])
def test_an_unknown_checkpoint_is_a_clear_error(scratch, name):
    with pytest.raises(HexaCoreError, match="There is no checkpoint"):
        scratch.call("rollback_changes", checkpointId=name)


def test_a_damaged_checkpoint_is_named_and_the_rest_are_listed(scratch):
    damaged, whole = scaffold(scratch), scaffold(scratch, "invoices")
    scratch.private.write({f"checkpoints/journal/{damaged}.json": "{"})
    listed = scratch.call("list_checkpoints")
    assert [saved["id"] for saved in listed["checkpoints"]] == [whole]
    assert listed["damaged"] == [f"{scratch.private.root}/checkpoints/journal/{damaged}.json"]


def fail_at_write(number, failure):
    put_file, calls = changes.put_file, iter(range(1000))

    def put(path, file, last_check):
        if next(calls) == number:
            failure()
        put_file(path, file, last_check)

    return put


def test_a_write_that_fails_halfway_leaves_the_old_state(scratch, monkeypatch):
    def full_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    scratch.write({ENTITY: "mine"})
    before = scratch.tree()
    monkeypatch.setattr(changes, "put_file", fail_at_write(9, full_disk))
    with pytest.raises(OSError, match="No space"):
        scaffold(scratch, overwrite=True)
    assert scratch.tree() == before
    assert statuses(scratch) == {}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("number", [1, 9])
def test_the_next_command_undoes_a_write_that_was_killed(scratch, number):
    def killed_halfway():
        changes.put_file = fail_at_write(number, lambda: os.kill(os.getpid(), signal.SIGKILL))
        scaffold(scratch, overwrite=True)

    scratch.write({ENTITY: "mine"})
    before = scratch.tree()
    process = multiprocessing.get_context("fork").Process(target=killed_halfway)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert scratch.tree() != before
    assert statuses(scratch) == {}
    assert scratch.tree() == before


def test_the_users_git_folder_is_never_written(scratch):
    with changing(scratch.context()) as change:
        change.write(".git/hooks/pre-commit", b"")
        with pytest.raises(HexaCoreError, match="does not change"):
            change.commit("A hook")
    assert scratch.tree() == {}


def test_what_a_program_changes_between_two_snapshots_is_undone_exactly(scratch):
    scratch.git("init", "-q")
    files = {
        "crlf.txt": b"a\r\n",
        "tracked.log": "1",
        "dir/run.sh": "x",
        'odd "name".txt': "",
        "swap": "file",
    }
    scratch.write({".gitattributes": "* text=auto eol=lf\n", ".gitignore": "*.log\n.env\n", **files})
    scratch.git("add", "-f", "tracked.log")
    (scratch.root / "link").symlink_to("crlf.txt")
    before = scratch.tree()
    with watching(scratch.context(), "watched", "A program"):
        (scratch.root / "swap").unlink()
        scratch.write({"crlf.txt": b"b\r\n", "tracked.log": "2", "new/deep/file": "", "swap/inner": ""})
        (scratch.root / "dir/run.sh").chmod(0o700)
        (scratch.root / 'odd "name".txt').unlink()
        (scratch.root / "link").unlink()
        (scratch.root / "link").symlink_to("dir")
        scratch.write({".env": "ignored"})
    after = scratch.tree()
    undo = scratch.call("rollback_changes", checkpointId="watched")["checkpointId"]
    assert scratch.tree() == before | {".env": after[".env"]}
    scratch.call("rollback_changes", checkpointId=undo)
    assert scratch.tree() == after


def test_the_hosts_files_go_with_the_last_slice_in_any_order(scratch):
    first, second, third = (scaffold(scratch, name) for name in ("orders", "invoices", "refunds"))
    for checkpoint in (first, third):
        assert scratch.call("rollback_changes", checkpointId=checkpoint)["applied"]
        assert {"pyproject.toml", "app/__init__.py", "app/slices/__init__.py"} <= scratch.tree().keys()
    assert sorted(os.listdir(scratch.root / "app/slices")) == ["__init__.py", "invoices"]
    scratch.call("rollback_changes", checkpointId=second)
    assert scratch.tree() == {}


def test_an_edit_between_two_changes_of_one_checkpoint_is_a_conflict(scratch):
    checkpoint = scaffold(scratch)
    scratch.write({ENTITY: "mine"})
    with watching(scratch.context(), checkpoint, "A formatter"):
        scratch.write({ENTITY: "mine, formatted", "generated.txt": ""})
    assert scratch.call("rollback_changes", checkpointId=checkpoint)["conflicts"] == [ENTITY]
    forced = scratch.call("rollback_changes", checkpointId=checkpoint, force=True)
    assert "generated.txt" in forced["nextActions"][0]


@pytest.mark.parametrize(
    ("stack", "folder", "file", "stays"),
    [
        ("rust", ".", "target/debug/app", False),
        ("rust", "api", "api/target/debug/app", False),
        ("rust", ".", "src/slices/orders/target/mod.rs", True),
        ("python", "api", "api/bin/deploy.sh", True),
        ("dotnet", ".", "bin/deploy.sh", True),
    ],
)
def test_build_output_goes_with_its_host_and_a_users_folder_of_that_name_stays(
    scratch, stack, folder, file, stays
):
    result = scratch.call("execute_scaffolding", stack=stack, sliceName="orders", targetDir=folder)
    scratch.write({file: ""}).call("rollback_changes", checkpointId=result["checkpointId"])
    assert (file in scratch.tree()) == stays
    assert bool(scratch.tree()) == stays


@pytest.mark.parametrize("target", ["real", "../outside"])
def test_a_link_that_comes_back_in_a_created_folders_place_is_not_followed(scratch, target):
    scratch.write({"real/inner/__pycache__/mine": ""})
    (scratch.root / "link").symlink_to(target)
    before = scratch.tree()
    with changing(scratch.context()) as change_set:
        change_set.put("link", None)
        change_set.put("link/inner/file", FileContent(b"", 0o644))
        checkpoint = change_set.commit("Replace a link with a folder")
    assert scratch.call("rollback_changes", checkpointId=checkpoint)["applied"]
    assert scratch.tree() == before
    assert (scratch.root / "real/inner/__pycache__/mine").exists()
