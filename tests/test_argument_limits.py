import json
from functools import reduce

import pytest

from hexacore.models.errors import HexaCoreError


def steps(depth):
    return reduce(lambda below, _: [{"title": "Step", "steps": below}], range(depth - 1), [{"title": "Leaf"}])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        pytest.param(lambda: steps(5000), "nested over 128 deep", id="deep"),
        pytest.param(lambda: json.dumps(steps(100)), "nested over 128 deep", id="deep, as text"),
        pytest.param(lambda: "[" * 200_000, "not a JSON list", id="too deep to read"),
        pytest.param(lambda: ["Step"] * 100_001, "over 100,000 values", id="long"),
        pytest.param(lambda: "a," * 100_001, "over 100,000 values", id="long, as text"),
        pytest.param(lambda: ["x" * 20_000_001], "over 20,000,000 characters", id="large"),
    ],
)
def test_arguments_past_a_limit_are_refused(scratch, given, cause):
    with pytest.raises(HexaCoreError, match=cause):
        scratch.call("create_plan", title="Plan", steps=given())
    assert not (scratch.root / ".hexagen/plans").exists()


def test_the_deepest_plan_is_within_the_limits(scratch):
    plan = scratch.call("create_plan", title="Plan", steps=steps(50))
    assert scratch.call("hexecute", planId=plan["planId"])["step"] == ".".join("1" * 50)


def test_json_too_deep_to_read_is_an_error_on_the_command_line(scratch):
    output = scratch.cli("call", "get_run", "-", stdin="[" * 200_000)
    assert output.code == 1
    assert "not JSON" in output.stderr
