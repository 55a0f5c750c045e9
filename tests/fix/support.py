"""A small Python shop with one bug, two imports away from the test that it fails."""

import json
import os
from unittest import mock

from hexacore.flows.engine.launch import running_flow
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.repair import Repair
from hexacore.tasks.steps import StepRunner
from hexacore.workspace.projects import choose_project
from hexacore.workspace.runs import LiveRun

PRICING = "shop/pricing.py"
SHOP = {
    "pyproject.toml": """
        [project]
        name = "shop"
        dependencies = []

        [tool.pytest.ini_options]
        pythonpath = ["."]
    """,
    "shop/__init__.py": "",
    PRICING: '''
        def discounted(cents):
            return cents + cents // 10


        def label(cents):
            """
            >>> label(1)
            '1c'
            """
            return f"{cents}c"
    ''',
    "shop/cart.py": """
        from shop.pricing import discounted


        def total(prices):
            return discounted(sum(prices))
    """,
    "shop/unused.py": "VALUE = 1\n",
    "tests/test_cart.py": """
        from shop.cart import total
        from shop.pricing import label


        def test_total():
            assert total([60, 40]) == 90


        def test_label():
            assert label(5) == "5c"
    """,
}
FIX = (PRICING, "cents + cents", "cents - cents")
BREAK_LABEL = (PRICING, "{cents}c", "{cents} cents")


def as_edits(*edits):
    return [dict(zip(("file", "search", "replace"), edit, strict=True)) for edit in edits]


def reply(*edits):
    return json.dumps({"edits": as_edits(*edits)})


def patch(scratch, *edits, **arguments):
    return scratch.call("apply_patch", edits=as_edits(*edits), **arguments)


def configure(scratch, **auto_fix):
    settings = {"stacks": {"python": {"pipelines": {"auto_fix": auto_fix}}}}
    scratch.write({".hexagen/stacks.yaml": json.dumps(settings)})


def repaired(scratch, *checks, attempts=3):
    """Auto-fix's loop with no engine around it. The flow has tests of its own."""
    # `load_prefect` would freeze this process's environment, which other tests change. No client is made.
    with mock.patch.dict(os.environ, PREFECT_HOME=str(scratch.root.parent / "prefect")):
        from hexacore.flows.auto_fix import auto_fix_flow

    context, names = scratch.context(), list(checks or ["test"])
    project = choose_project(context.workspace, None, None, "cwd")
    repair = Repair(CheckRunner(project, names))
    with running_flow(StepRunner(context, LiveRun(context, "auto_fix")), repair):
        auto_fix_flow.fn(project.dir, project.stack, names, attempts, context.run_id)
    return repair


def runs_of(scratch, check="test"):
    return len(list(scratch.root.glob(f".hexagen/logs/*/{check}-*.log")))
