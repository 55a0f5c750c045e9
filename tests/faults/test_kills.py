"""`kill -9` at over 200 seeded moments. `benchmarks/faults.py` kills at many more."""

from random import Random

import pytest

from tests.faults.scenarios import KILLS, Scenario, state
from tests.faults.victims import kill_at

pytestmark = pytest.mark.slow

MANY_FILES = ("scaffold", "patch", "harmful patch", "rollback", "tree rollback", "entity")


@pytest.mark.parametrize("name", KILLS)
def test_after_a_kill_a_change_is_all_there_or_all_gone(name, tmp_path):
    seen = Scenario(name, tmp_path).kill(Random(name), KILLS[name])
    assert seen["kills"] == KILLS[name]
    assert seen["gone"] > 0
    assert (seen["there"] > 0) == (name != "harmful patch")
    assert seen["torn"] or name not in MANY_FILES


@pytest.mark.parametrize("name", ["tree rollback", "harmful patch"])
def test_a_recovery_that_is_killed_at_each_of_its_writes_in_turn_still_ends_well(name, tmp_path):
    scenario = Scenario(name, tmp_path)
    for moment in range(scenario.writes, 0, -4):
        with scenario.copy() as shop:
            kill_at(lambda: scenario.call(shop), moment)
            if state(shop)[0].keys() - scenario.before[0].keys() and state(shop) != scenario.after:
                kills = 0
                while kill_at(lambda: shop.call("list_checkpoints"), kills + 1):
                    kills += 1
                assert kills > 3
                assert scenario.outcome(shop) in ("gone", "there")
                return
    pytest.fail("no kill tore the change")
