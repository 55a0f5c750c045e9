"""Moving the private state that format 1 kept in `.hexagen/` to HEXACORE_HOME."""

import shutil
from contextlib import contextmanager
from random import Random

import pytest
from filelock import FileLock

from hexacore.tools.catalog import call_tool, find_tool
from hexacore.tools.workspaces import WorkspaceOptions
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.context import Context
from tests.faults.scenarios import LIMITS, PRICING, PROJECT
from tests.faults.victims import Child, home_at, kill_at, moments
from tests.state import format_1
from tests.state.test_sandbox import sandboxed
from tests.support.workspace import Scratch
from tests.verify.support import commit, kinds, roll_back
from tests.verify.support import shop as python_shop

OLD_FOLDERS = ("checkpoints", "local", "runs")


@pytest.fixture
def old(tmp_path, own_home):
    """The workspace, and what the release that wrote it answered."""
    return format_1.unpack(tmp_path)


@pytest.fixture
def release(tmp_path, own_home):
    if not format_1.is_in_history():
        pytest.skip(f"This clone lacks the commit {format_1.COMMIT}.")
    return format_1.Release(tmp_path / "release")


def records_in(folder):
    files = {name: content for name, (content, _) in Scratch(folder).tree().items() if content}
    return {name: files[name] for name in files if name.startswith(OLD_FOLDERS) and "this-copy" not in name}


def left_in_tree(shop):
    """The old folders that still hold something. A kill may leave an empty one."""
    return [name for name in OLD_FOLDERS if any(shop.root.glob(f".hexagen/{name}/*"))]


def assert_whole(shop, answers):
    assert {tool: shop.call(tool) for tool in answers} == answers
    assert left_in_tree(shop) == []
    Store(shop.context().workspace).git("fsck", "--connectivity-only")
    *_, patch, _, start = (found["id"] for found in answers["list_checkpoints"]["checkpoints"])
    assert roll_back(shop, patch, force=False)["restored"] == [PRICING]
    shutil.rmtree(shop.root / "notes")
    roll_back(shop, start)
    assert shop.read("notes/59.txt") == "Note 59\n"
    assert shop.read(LIMITS) == PROJECT[LIMITS]


def test_the_first_command_moves_every_record_unchanged(old):
    shop, answers = old
    before, records = shop.tree(), records_in(shop.root / ".hexagen")
    assert shop.cli("checkpoints").json == answers["list_checkpoints"]
    assert shop.tree() == before
    assert left_in_tree(shop) == []
    assert records.items() <= records_in(shop.private.root).items()
    assert_whole(shop, answers)


@pytest.mark.slow
def test_a_kill_at_any_moment_loses_nothing(tmp_path):
    def migrate():
        shop.context()

    @contextmanager
    def fresh_copy():
        (folder := tmp_path / "copy").mkdir()
        with home_at(folder / "home"):
            yield format_1.unpack(folder)
        shutil.rmtree(folder)

    with fresh_copy() as (shop, _):
        writes = Child(migrate).wait().writes
    random, half_moved = Random(1), 0
    for number, moment in enumerate([*range(1, 16), *moments(random, writes, 20)]):
        with fresh_copy() as (shop, answers):
            assert kill_at(migrate, moment, delay=random.uniform(0, 0.002) if number % 4 == 1 else 0)
            half_moved += bool(left_in_tree(shop) and list(tmp_path.glob("copy/home/state/*/runs")))
            kill_at(migrate, random.randint(1, writes))
            assert_whole(shop, answers)
    assert half_moved


def test_state_that_the_earlier_release_is_using_is_read_and_moved_later(old):
    shop, answers = old
    records = records_in(shop.root / ".hexagen")
    with FileLock(shop.root / ".hexagen/local/locks/write.lock"):
        assert shop.cli("checkpoints").json == answers["list_checkpoints"]
        assert records_in(shop.root / ".hexagen") == records
    assert_whole(shop, answers)


def test_a_read_only_server_reads_it_and_leaves_the_tree_alone(old):
    shop, answers = old
    before = Scratch(shop.root / ".hexagen").tree()
    context = Context(WorkspaceOptions(str(shop.root), read_only=True).open())
    assert call_tool(find_tool("list_checkpoints"), context, {}).to_json() == answers["list_checkpoints"]
    assert Scratch(shop.root / ".hexagen").tree() == before


@pytest.mark.slow
def test_it_is_read_where_it_is_while_the_home_can_not_be_written(old, own_home):
    shop, answers = old
    own_home.chmod(0o555)
    start = answers["list_checkpoints"]["checkpoints"][-1]["id"]
    output = sandboxed(shop, "verify", "--since", start)
    listed = sandboxed(shop, "checkpoints").json
    own_home.chmod(0o755)
    assert output.json["verdict"] == "red"
    assert listed == answers["list_checkpoints"]
    assert left_in_tree(shop) == list(OLD_FOLDERS)
    assert_whole(shop, answers)


def test_the_journals_of_the_node_version_stay(old):
    shop, _ = old
    shop.write({".hexagen/checkpoints/1700000000-abc.json": "{}"}).call("list_checkpoints")
    assert records_in(shop.root / ".hexagen") == {"checkpoints/1700000000-abc.json": b"{}"}


def test_a_change_during_which_that_release_was_killed_is_undone(release, scratch):
    before = scratch.write(PROJECT).tree()
    die = (
        "import os; sys.addaudithook(lambda event, paths: "
        "event == 'os.rename' and str(paths[1]).endswith('entity.py') and os._exit(9))"
    )
    assert release.run(scratch, "scaffold", "python", "orders", first=die).returncode == 9
    assert scratch.tree() != before
    assert "was interrupted" in scratch.cli("checkpoints").stderr
    assert scratch.tree() == before
    assert left_in_tree(scratch) == []


@pytest.mark.slow
def test_local_settings_are_still_compared_with_what_that_release_saw(release, scratch):
    """Their record's name is salted with an inode, which no archive keeps."""
    commit(
        python_shop(scratch).write({".gitignore": ".hexagen/\n", "shop.py": "total = tax = lambda *_: 0\n"})
    )
    assert release.call(scratch, "verify_work")["findings"] == []
    assert release.run(scratch, "baseline").returncode == 0
    assert set(kinds(scratch.call("verify_work"))) == {"check_config_changed"}


@pytest.mark.slow
def test_what_that_release_writes_after_the_move_is_added(release, scratch):
    release.call(scratch.write(PROJECT), "create_checkpoint", label="First")
    scratch.call("create_checkpoint", label="Second")
    third = release.call(scratch.write({PRICING: "RATE = 3\n"}), "create_checkpoint", label="Third")
    labels = [found["label"] for found in scratch.call("list_checkpoints")["checkpoints"]]
    assert labels == ["Third", "Second", "First"]
    roll_back(scratch.write({PRICING: ""}), third["checkpointId"])
    assert scratch.read(PRICING) == "RATE = 3\n"
