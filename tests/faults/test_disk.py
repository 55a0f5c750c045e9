"""A disk that fills up, and files that may not be written."""

import os
import resource
import subprocess
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import TEMPORARY_PREFIX
from tests.faults.scenarios import PRICING, SCENARIOS, Scenario, state
from tests.faults.victims import Child, heed_permissions, moments

FULL = ("No space left on device", "File too large", "File size limit exceeded")
TIMES = {"scaffold": 5, "patch": 6, "harmful patch": 6, "rollback": 5, "tree rollback": 8, "decision": 4}


@pytest.fixture
def small_disk(tmp_path):
    """None where this user may not mount one."""
    with suppress(FileNotFoundError):
        mount = subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path], capture_output=True
        )
        if mount.returncode == 0:
            yield tmp_path
            subprocess.run(["umount", "--lazy", tmp_path], check=True)
            return
    yield None


def fill(path):
    with suppress(OSError), open(path, "wb", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass


def forbid_growth():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def temporaries(shop):
    return [
        *shop.root.parent.rglob(f"{TEMPORARY_PREFIX}*"),
        *shop.root.parent.rglob("tmp_*"),
        *shop.root.rglob("spare-*"),
    ]


def assert_is_clear(error, causes):
    assert any(cause in error for cause in causes), error
    assert error.endswith("and try again."), error
    assert TEMPORARY_PREFIX not in error


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_disk_that_fills_in_mid_write_gives_a_clear_error_and_the_old_state(name, tmp_path, small_disk):
    scenario, seen = Scenario(name, tmp_path), Counter()
    for moment in {1, *moments(Random(name), scenario.writes, TIMES.get(name, 2))}:
        with scenario.copy() as shop:
            fault = (lambda: fill(small_disk / "filler")) if small_disk else forbid_growth
            ending = Child(lambda: scenario.call(shop), moment, fault).wait()
            left = state(shop)
            assert temporaries(shop) == []
            (tmp_path / "filler").unlink(missing_ok=True)
            outcome = scenario.outcome(shop)
            if ending.error:
                assert_is_clear(ending.error, FULL)
                seen[outcome] += 1
            # Room is set aside to withdraw a patch, which is no help against a limit on every file's size.
            if small_disk or "patch" not in name:
                assert left == (scenario.before if ending.error else scenario.after)
    assert seen["gone"]


@pytest.mark.slow
def test_a_change_that_no_file_may_grow_for_is_undone_all_the_same(tmp_path):
    scenario, errors = Scenario("tree rollback", tmp_path), 0
    for moment in range(1, scenario.writes, 5):
        with scenario.copy() as shop:
            if error := Child(lambda: scenario.call(shop), moment, forbid_growth).wait().error:
                errors += 1
                assert_is_clear(error, FULL)
                assert state(shop) == scenario.before
                assert temporaries(shop) == []
    assert errors > 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("scaffold", "tests"),
        ("patch", "app/tax"),
        ("tree rollback", "swap"),
        ("decision", "../home/state/*/checkpoints/journal"),
        ("entity", ".hexagen/registry/programs"),
        ("handoff", ".hexagen/handoffs"),
        ("plan step", ".hexagen/plans"),
        ("user preference", "../home"),
    ],
)
def test_a_read_only_folder_gives_a_clear_error_and_the_old_state(name, folder, tmp_path):
    scenario = Scenario(name, tmp_path)
    with scenario.copy() as shop:
        (path := next(shop.root.glob(folder), shop.root / folder)).mkdir(exist_ok=True)
        path.chmod(0o555)
        before = state(shop)
        error = Child(lambda: (heed_permissions(), scenario.call(shop))).wait().error
        assert_is_clear(error, [f"Permission denied ({path.resolve()}/"])
        assert state(shop) == before
        assert temporaries(shop) == []
        path.chmod(0o755)
        scenario.call(shop)
        assert state(shop)[1] == scenario.after[1]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("patch", PRICING),
        ("decision", "docs/adr/0001-use-floats.md"),
        ("entity", ".hexagen/registry/programs/*.yml"),
        ("lesson", ".hexagen/skills/*.md"),
        ("plan step", ".hexagen/plans/refunds.md"),
        ("project preference", ".hexagen/profile.json"),
    ],
)
def test_a_read_only_file_is_not_replaced_even_by_root(name, file, tmp_path):
    scenario = Scenario(name, tmp_path)
    with scenario.copy() as shop:
        (path,) = shop.root.glob(file)
        path.chmod(0o444)
        before = state(shop)
        with pytest.raises(HexaCoreError, match=f"{path.name} is read-only"):
            scenario.call(shop)
        assert state(shop) == before


def test_a_change_that_can_not_be_undone_yet_says_so_and_is_undone_once_it_can(tmp_path):
    scenario = Scenario("scaffold", tmp_path)
    with scenario.copy() as shop:

        def lock_up():
            heed_permissions()
            for folder, _, _ in os.walk(shop.root / "app"):
                os.chmod(folder, 0o555)

        error = Child(lambda: scenario.call(shop), scenario.writes // 2, lock_up).wait().error
        assert_is_clear(error, ["An interrupted change can't be undone yet: Permission denied"])
        for folder, _, _ in os.walk(shop.root / "app"):
            os.chmod(folder, scenario.before[0]["app"][1])
        assert scenario.outcome(shop) == "gone"
