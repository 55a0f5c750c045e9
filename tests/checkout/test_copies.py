"""What a scratch copy holds, and how copies are reused, repaired, shared out and deleted."""

import os
import random
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from hexacore.copies import borrowing, scratch_copy
from hexacore.models.errors import CancelledError
from hexacore.workspace import disk
from hexacore.workspace.checkout import CopyError
from hexacore.workspace.checkpoints import scanning
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from hexacore.workspace.private_state.copy_pool import MAX_COPIES, evict_copies
from tests.checkout.support import check, configure, fingerprint, make_environment, python_project, run
from tests.support.workspace import Scratch


def held(copy):
    return Scratch(copy.root).tree()


def copied(shop, snapshot=None):
    with scratch_copy(shop.context(), snapshot) as copy:
        return held(copy)


def commit(shop):
    shop.git("add", "-A")
    shop.git("commit", "-qm", "Work")


def test_a_copy_holds_the_files_with_their_modes(shop):
    shop.write(
        {".gitignore": ".env\n", ".env": "KEY=1\n", "key.pem": "k", "bin/run": "x", "año/ü.txt": b"\0\xff"}
    )
    for name, mode in ((".env", 0o600), ("key.pem", 0o400), ("bin/run", 0o750)):
        (shop.root / name).chmod(mode)
    (shop.root / "empty").mkdir()
    (shop.root / "link").symlink_to("bin/run")
    assert copied(shop) == shop.tree()


@pytest.mark.slow
def test_a_copy_follows_random_snapshots_back_and_forth(shop):
    chance, states = random.Random(15), []
    names = ["a", "a/b", "a/b/c", "d", "d/e", "f"]
    for _ in range(12):
        for name in os.listdir(shop.root):
            if name not in (".git", ".hexagen"):
                run("rm", "-r", name, cwd=shop.root)
        chosen = chance.sample(names, 4)
        for name in chosen:
            if not any(other.startswith(f"{name}/") for other in chosen):
                (path := shop.root / name).parent.mkdir(parents=True, exist_ok=True)
                chance.choice([path.write_text, path.symlink_to])(chance.choice("xyz"))
        states.append((take_snapshot(shop.context()), shop.tree()))
    for snapshot, tree in chance.choices(states, k=30):
        assert copied(shop, snapshot) == tree


def test_an_update_writes_only_what_differs_and_gives_it_a_new_time(shop):
    older = take_snapshot(shop.write({"same.txt": "same", "edited.txt": "old"}).context())
    shop.write({"edited.txt": "new"})
    with scratch_copy(shop.context()) as copy:
        same, edited = ((copy.root / name).stat() for name in ("same.txt", "edited.txt"))
    with scratch_copy(shop.context(), older) as again:
        assert again.root == copy.root
        assert (copy.root / "same.txt").stat().st_ctime_ns == same.st_ctime_ns
        assert (copy.root / "edited.txt").stat().st_mtime_ns > edited.st_mtime_ns


@pytest.mark.slow
@pytest.mark.parametrize("has_detour", [False, True])
def test_an_edit_of_the_same_size_is_not_hidden_by_bytecode(shop, has_detour):
    file = python_project(shop)
    script = (
        "unset PYTHONDONTWRITEBYTECODE; export PYTHONPYCACHEPREFIX='{cache}'; "
        "python -c 'import shop.price as p; exit(p.PRICE != 41)'"
    )
    configure(shop, "python", checks={"build": {"run": ["sh", "-c", script], "report": "exit-code"}})
    with scratch_copy(shop.context()) as copy:
        for price, status in [(41, "passed"), (42, "failed")] * 2:
            if has_detour:  # No program sees this size.
                copy.update(shop.context(), copy.snapshot, {file: b""})
            copy.update(shop.context(), copy.snapshot, {file: b"PRICE = %d\n" % price})
            assert check(shop, copy, "build").status == status


@pytest.mark.parametrize(
    "damage",
    [
        "printf X > kept.tmp; touch -r src/a.txt kept.tmp; printf X > src/a.txt; touch -r kept.tmp src/a.txt",
        "rm -r src; touch src",
        'rm -r src; ln -s "$REAL/src" src',
        'ln -f "$REAL/src/a.txt" src/a.txt',
        "chmod 777 src/a.txt; echo more >> .env",
        "mkdir -p src/new/deep; touch src/new/deep/file; chmod 500 src/new/deep",
        "rm node_modules/tax/index.js; rm -r .git",
        'rm -r "$PWD"',
        "echo damaged > ../../files",
    ],
)
def test_what_a_program_did_to_a_copy_is_undone(shop, damage):
    shop.write({".gitignore": ".env\n", ".env": "A=1\n", "src/a.txt": "a", "node_modules/tax/index.js": "1"})
    before = shop.tree()
    with scratch_copy(shop.context()) as copy:
        run("sh", "-c", damage, cwd=copy.root, REAL=str(shop.root))
    assert copied(shop) == before == shop.tree()
    assert (copy.root / "src/a.txt").stat().st_nlink == 1


def test_links_into_the_real_tree_lead_into_the_copy(shop):
    outside = Scratch(shop.root.parent).write({"outside.txt": "outside"}).root
    shop.write({".gitignore": "ignored\n", "data/real.txt": "real"})
    (outside / "alias").symlink_to(shop.root)
    links = {
        "absolute": shop.root / "data/real.txt",
        "ignored": shop.root / "data/real.txt",
        "around": "../../code/my shop/data/real.txt",
        "aliased": outside / "alias/data/real.txt",
    }
    for name, target in {**links, "out": "../outside.txt"}.items():
        (shop.root / name).symlink_to(target)
    with scratch_copy(shop.context()) as copy:
        assert {(copy.root / name).resolve() for name in links} == {copy.root / "data/real.txt"}
        assert (copy.root / "out").read_text() == "outside"


def test_only_paths_of_the_workspace_are_rewritten(shop):
    others = f"{shop.root}-2/x {shop.root}.bak /mnt{shop.root}/x @{shop.root}/x **{shop.root}/x ../../../etc"

    def paths(root):
        return f"{root}/x\n{root.as_uri()}/x\n${{DATA:-{root}/x}}\nsqlite:///{root}/x\n{others}\n"

    shop.write({"paths.txt": paths(shop.root)})
    with scratch_copy(shop.context()) as copy:
        assert Scratch(copy.root).read("paths.txt") == paths(copy.root)
        with (copy.root / "paths.txt").open("a") as file:
            file.write("more\n")
        [change] = copy.changes(["paths.txt"])
    assert change.before == shop.read("paths.txt").encode()
    assert change.after == change.before + b"more\n"


def test_a_manifest_finds_a_dependency_beside_the_workspace_and_comes_back_unchanged(shop):
    Scratch(shop.root.parent).write({".crates/tax/Cargo.toml": ""})
    manifest = 'tax = { path = "../.crates/tax" }\n'
    with scratch_copy(shop.write({"Cargo.toml": manifest}).context()) as copy:
        inside = Scratch(copy.root)
        assert inside.read("Cargo.toml") == manifest.replace("..", str(shop.root.parent))
        inside.replace("Cargo.toml", "tax =", "vat =")
        [change] = copy.changes(["Cargo.toml"])
    assert change.after.decode() == manifest.replace("tax =", "vat =")


def test_a_variable_that_names_the_workspace_through_a_link_names_the_copy(shop, tmp_path):
    (tmp_path / "alias").symlink_to(shop.root)
    with scratch_copy(shop.context()) as copy:
        env = copy.environment({"DATABASE": f"{tmp_path}/alias/dev.db", "OTHER": f"{tmp_path}/dev.db"})
    assert env["DATABASE"] == f"{copy.root}/dev.db"
    assert env["OTHER"] == f"{tmp_path}/dev.db"


def test_only_the_owner_can_reach_a_copys_env_file(shop):
    shop.write({".gitignore": ".env\n", ".env": "KEY=1\n"})
    for _ in range(2):
        with scratch_copy(shop.context()) as copy:
            assert (copy.root / ".env").exists()
            assert copy.folder in copy.root.parents
            assert stat.S_IMODE(copy.folder.stat().st_mode) == 0o700
            copy.folder.chmod(0o755)


def test_the_largest_ignored_files_are_left_out_when_all_together_are_too_large(shop, monkeypatch):
    monkeypatch.setattr(borrowing, "MAX_IGNORED_BYTES", 100)
    sizes = {"a.mp4": 60, "b.mp4": 50, "media/c.mp4": 70, "media/index": 10}
    shop.write({".gitignore": "*.mp4\nmedia/\n"} | {name: "x" * size for name, size in sizes.items()})
    with scratch_copy(shop.context()) as copy:
        assert held(copy).keys() == {".gitignore", "b.mp4", "media", "media/index"}
        assert copy.borrowings.left_out == ["a.mp4", "media/c.mp4"]


@pytest.mark.parametrize("file", ["app/generated.rs", "core/lib.rs"])
def test_a_changed_file_that_no_snapshot_holds_looks_newer_than_the_last_build(shop, file):
    shop.write({".gitignore": "generated.rs\n", "app/main.rs": "", file: "old"})
    context = Scratch(shop.root / "app").context()
    with scratch_copy(context) as copy:
        built_ns = (copy.root / "main.rs").stat().st_mtime_ns
    shop.write({file: "newer"})
    with scratch_copy(context) as copy:
        assert (copy.top / file).read_text() == "newer"
        assert (copy.top / file).stat().st_mtime_ns > built_ns


def test_a_file_that_is_added_to_a_folder_long_unchanged_is_noticed(shop, monkeypatch):
    monkeypatch.setattr(disk, "is_settled", lambda *_: True)
    shop.write({".gitignore": "*.db\n", "data/a.txt": "a"})
    copied(shop)
    with scratch_copy(shop.context()) as copy:
        Scratch(copy.root).write({"data/left.txt": ""})
    assert copied(shop.write({"data/dev.db": ""})) == shop.tree()


def test_an_environments_scripts_run_in_a_copy_whose_path_has_a_space(scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("HEXACORE_HOME", str(tmp_path / "my home"))
    make_environment(scratch.root / ".venv")
    scratch.write({".venv/bin/tool": f"#!{scratch.root}/.venv/bin/python\nprint('ran')\n"})
    (scratch.root / ".venv/bin/tool").chmod(0o755)
    with scratch_copy(scratch.context()) as copy:
        assert run(copy.root / ".venv/bin/tool", cwd=copy.root) == "ran\n"


def test_ignored_files_are_borrowed_but_caches_and_newer_files_are_not(shop, monkeypatch):
    monkeypatch.setattr(borrowing, "MAX_IGNORED_FILES", 4)
    wanted = ["gen/_version.py", "dist/a.js", "bin/tool", "node_modules/a/.cache/x", "vendor/bundle/a.rb"]
    unwanted = ["target/debug/a", "gen/__pycache__/a.pyc", ".next/a", "node_modules/.vite/a", "trees/a/.git"]
    shop.write(dict.fromkeys([*wanted, *unwanted, *(f"data/{number}" for number in range(4))], ""))
    shop.write({".gitignore": "/*/\n!/src/\n", "Cargo.toml": "", "src/old.rs": ""})
    older = take_snapshot(shop.context())
    shop.write({"src/new.rs": "", "src/newer/mod.rs": ""})
    with scratch_copy(shop.context(), older) as copy:
        files = {name for name in held(copy) if (copy.root / name).is_file()}
        assert files == {*wanted, ".gitignore", "Cargo.toml", "src/old.rs"}
        assert copy.borrowings.left_out == ["data"]
    shop.write({"dist/a.js": "rebuilt"})
    (shop.root / "gen/_version.py").unlink()
    with scratch_copy(shop.context(), older) as copy:
        assert (copy.root / "dist/a.js").read_text() == "rebuilt"
        assert os.listdir(copy.root / "gen") == []
        assert (copy.root / "dist/a.js").stat().st_mtime < (copy.root / "src/old.rs").stat().st_mtime


def test_a_file_that_is_too_large_for_a_snapshot_is_borrowed(shop, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_SNAPSHOT_FILE_BYTES", 10)
    assert copied(shop.write({"model.bin": "x" * 11})) == shop.tree()


def test_build_output_is_kept_until_a_file_is_removed(shop):
    shop.write({".gitignore": "obj/\n", "Shop.csproj": "", "A.cs": "", "B.cs": ""})
    with scratch_copy(shop.context()) as copy:
        Scratch(copy.root).write({"obj/Shop.dll": "built"})
    assert "obj/Shop.dll" in copied(shop.write({"A.cs": "edited"}))
    (shop.root / "B.cs").unlink()
    assert "obj" not in copied(shop)


def test_build_output_that_git_does_not_ignore_looks_older_than_the_sources(shop):
    shop.write({"Shop.csproj": "", "A.cs": "", "obj/Debug/Shop.dll": "built"})
    with scratch_copy(shop.context()) as copy:
        assert (copy.root / "obj/Debug/Shop.dll").stat().st_mtime < (copy.root / "A.cs").stat().st_mtime - 1


@pytest.mark.parametrize("path", ["../outside", ".git/config", "/etc/x", "file/below"])
def test_an_edit_must_name_a_file_of_the_tree(shop, path):
    with pytest.raises(CopyError), scratch_copy(shop.write({"file": ""}).context(), edits={path: b""}):
        pass


@pytest.mark.parametrize("is_worktree", [False, True])
def test_git_in_a_copy_knows_the_history_and_changes_no_repository(shop, tmp_path, monkeypatch, is_worktree):
    commit(shop.write({"a.txt": "a"}))
    shop.git("tag", "v1")
    shop.git("remote", "add", "origin", str(tmp_path))
    real = shop.root
    if is_worktree:
        shop.git("worktree", "add", "-q", "../other")
        shop = Scratch(shop.root.parent / "other")
    before = fingerprint(real.parent)
    with scratch_copy(shop.context()) as copy:
        inside = Scratch(copy.root)
        assert inside.git("describe", "--tags") == "v1\n"
        assert inside.git("status", "-s") == ""
        assert inside.git("remote") == ""
        assert fingerprint(real.parent) == before
        commit(inside.write({"b.txt": "b"}))
        monkeypatch.setenv("GIT_INDEX_FILE", str(real / ".git/index"))
        assert "GIT_INDEX_FILE" not in copy.environment(dict(os.environ))
        monkeypatch.delenv("GIT_INDEX_FILE")
    # Asked to store an object that it already has, git sets that object's time to keep it from being pruned.
    after = fingerprint(real.parent)
    for path in (path for path in before if "/.git/objects/" in path and os.path.isfile(path)):
        before[path], after[path] = before[path][:2], after[path][:2]
    assert after == before
    with scratch_copy(shop.context()) as copy:
        assert inside.git("describe", "--tags") == "v1\n"


def test_git_in_a_copy_finds_no_repository_above_it(scratch, tmp_path):
    (tmp_path / "user").mkdir()
    Scratch(tmp_path / "user").git("init", "-q")
    with scratch_copy(scratch.write({"a.txt": "a"}).context()) as copy:
        assert Scratch(copy.root).git("rev-parse", "--show-toplevel") == f"{copy.root}\n"


def test_a_nested_repository_is_one_in_the_copy_too(shop):
    inner = Scratch(shop.write({"lib/a.txt": "a"}).root / "lib")
    inner.git("init", "-q")
    commit(inner)
    with scratch_copy(shop.context()) as copy:
        assert Scratch(copy.root / "lib").git("rev-parse", "HEAD") == inner.git("rev-parse", "HEAD")
        assert held(copy) == shop.tree()


def test_a_home_inside_the_workspace_is_not_copied_into_itself(shop, monkeypatch):
    monkeypatch.setenv("HEXACORE_HOME", str(shop.root / "tmp/home"))
    shop.write({".gitignore": "tmp/\n", "tmp/a.txt": "a"})
    assert copied(shop).keys() == copied(shop).keys() == {".gitignore", "tmp", "tmp/a.txt"}


def test_a_copy_is_made_again_after_the_workspace_has_moved(shop):
    shop.write({"path.txt": f"{shop.root}/x"})
    copied(shop)
    moved = Scratch(shop.root.parent.rename(shop.root.parent.with_name("moved")) / shop.root.name)
    assert copied(moved) == moved.tree()


def test_each_user_gets_a_copy_of_their_own_or_waits(shop):
    context, told = shop.write({"a.txt": "a"}).context(), []
    with ExitStack() as stack:
        copies = [stack.enter_context(scratch_copy(context)) for _ in range(MAX_COPIES)]
        assert len({copy.root for copy in copies}) == MAX_COPIES
        waiting = replace(context, progress=told.append, cancelled=lambda: bool(told))
        with pytest.raises(CancelledError), scratch_copy(waiting):
            pass
    assert told == ["Waiting for a free scratch copy"]


HOLD = """
import sys
from pathlib import Path
from hexacore.workspace.context import Context
from hexacore.copies import scratch_copy
from hexacore.workspace.paths import Workspace

with scratch_copy(Context(Workspace(Path(sys.argv[1])))) as copy:
    (copy.root / "obj").mkdir()
    (copy.root / "obj/half.dll").touch()
    (copy.root / "Shop.csproj").write_text("half")
    print(copy.root, flush=True)
    sys.stdin.read()
"""


def test_another_process_keeps_its_copy_until_it_is_killed(shop):
    context = shop.write({"Shop.csproj": "whole"}).context()
    command = [sys.executable, "-c", HOLD, shop.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        theirs = process.stdout.readline().strip()
        with scratch_copy(context) as copy:
            assert str(copy.root) != theirs
        assert evict_copies(context.workspace, 0) > 0
        assert os.path.exists(theirs)
        assert not copy.root.exists()
        process.send_signal(signal.SIGKILL)
    with scratch_copy(context) as copy:
        assert str(copy.root) == theirs
        assert held(copy) == shop.tree()


def test_an_update_that_was_cut_off_is_finished_by_the_next(shop):
    context = shop.write({f"file{number}": "old" for number in range(20)}).context()
    copied(shop)
    snapshot = take_snapshot(shop.write({f"file{number}": f"new {number}" for number in range(20)}).context())
    answers = iter([False] * 30)
    stopping = replace(context, cancelled=lambda: next(answers, True))
    with pytest.raises(CancelledError), scratch_copy(stopping, snapshot):
        pass
    assert copied(shop) == shop.tree()


def test_the_least_recently_used_copy_is_evicted_first_and_no_link_is_followed(shop):
    shop.write({"a.bin": "x" * 100_000, ".venv/pyvenv.cfg": "", ".venv/big": "x" * 1_000_000})
    context, before = shop.context(), fingerprint(shop.root)
    assert evict_copies(context.workspace, 0) == 0
    with scratch_copy(context) as recent, scratch_copy(context) as earlier:
        pass
    os.utime(earlier.folder / "last-use", (1, 1))
    assert 200_000 < evict_copies(context.workspace, 300_000) < 300_000
    assert 100_000 < evict_copies(context.workspace, 150_000) < 150_000
    assert recent.root.exists()
    assert not earlier.folder.exists()
    assert evict_copies(context.workspace, 0) == 0
    assert fingerprint(shop.root) == before


def test_a_read_only_server_makes_no_copy(shop):
    context = shop.context()
    context = replace(context, workspace=replace(context.workspace, read_only=True))
    with pytest.raises(CopyError, match="read-only"), scratch_copy(context):
        pass


def test_copies_count_towards_the_stores_cap_and_go_before_any_checkpoint(shop, monkeypatch):
    monkeypatch.setenv("HEXACORE_STORE_MB", "1")
    shop.write({"data": os.urandom(300_000)}).call("create_checkpoint", label="First")
    with scratch_copy(shop.context()) as copy:
        pass
    assert copy.root.exists()
    shop.write({"more": os.urandom(450_000)}).call("create_checkpoint", label="Second")
    assert not copy.root.exists()
    assert len(shop.call("list_checkpoints")["checkpoints"]) == 2
    with scratch_copy(shop.context()) as copy:
        assert (copy.root / "more").exists()
    assert not copy.root.exists()


def test_what_a_program_builds_in_a_copy_counts_too(shop, monkeypatch):
    monkeypatch.setenv("HEXACORE_STORE_MB", "1")
    with scratch_copy(shop.write({"data": ""}).context()):
        pass
    with scratch_copy(shop.context()) as copy:
        (copy.root / "built").write_bytes(bytes(2_000_000))
        copy.note_run()
    assert not copy.root.exists()
