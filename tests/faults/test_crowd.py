"""Eight processes on one workspace and one home."""

import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from hexacore.models.errors import CancelledError
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.locks import locked
from tests.faults.crowd import crowd
from tests.faults.scenarios import SCENARIOS, new_shop
from tests.faults.victims import Child, die, home_at


@pytest.mark.slow
def test_eight_processes_lose_no_record_and_take_turns_with_their_patches(tmp_path):
    assert crowd(tmp_path, processes=8, rounds=2) == 208


def test_no_lock_outlives_its_holder_even_while_a_program_that_it_started_does(tmp_path):
    def use_every_lock():
        for name in ("patch", "user preference", "project preference", "plan step", "entity"):
            tool, arguments = SCENARIOS[name](shop)
            shop.call(tool, **arguments)

    def die_holding_them():
        with ExitStack() as stack:
            for lock in locks:
                stack.enter_context(locked(lock))
            os.close(release)
            subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=waiting)
            die()

    with home_at(tmp_path / "home"):
        shop = new_shop(tmp_path)
        use_every_lock()
        locks = list(tmp_path.rglob("*.lock"))
        assert {"write", "patch", "store", "profile"} <= {lock.stem for lock in locks}
        waiting, release = os.pipe()
        try:
            assert Child(die_holding_them).wait() is None
            for lock in locks:
                with locked(lock, lambda lock=lock: pytest.fail(f"{lock} is still held")):
                    pass
        finally:
            os.close(release)
            os.close(waiting)


def test_whoever_waits_for_a_lock_is_told_and_can_cancel(scratch):
    said = []
    waiter = replace(scratch.context(), progress=said.append, cancelled=lambda: bool(said))
    with changing(scratch.context()), pytest.raises(CancelledError), changing(waiter):
        pass
    assert said == ["Waiting for another change to this workspace"]
