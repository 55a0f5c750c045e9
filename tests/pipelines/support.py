"""The shop of `tests/verify`, with steps and checks of its own."""

import json
import sys

STACKS = ".hexagen/stacks.yaml"


def override(scratch, **settings):
    """Merge settings into the shop's stacks.yaml. None stays, as the null that removes a bundled key."""

    def merged(old, new):
        if isinstance(old, dict) and isinstance(new, dict):
            return old | {key: merged(old.get(key), value) for key, value in new.items()}
        return new

    return scratch.write({STACKS: json.dumps(merged(json.loads(scratch.read(STACKS)), settings))})


def steps(scratch, pipeline="verify", **named):
    return override(scratch, defaults={"pipelines": {pipeline: named}})


def checks(scratch, **named):
    return override(scratch, stacks={"python": {"checks": named}})


def python(code):
    return [sys.executable, "-S", "-c", code]


def command(code, **step):
    return {"task": "command", "run": python(code), **step}


def states(result):
    return {step["name"]: step["state"] for step in result["steps"]}


def advice(result):
    return "\n".join(result["nextActions"])
