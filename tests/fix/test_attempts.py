"""What makes a patch worse, and that no unjudged patch stays."""

import json
import signal

import pytest

from tests.fix.support import BREAK_LABEL, FIX, PRICING, as_edits, patch, repaired, runs_of
from tests.support.workspace import eventually

WAITS_WHEN_PATCHED = """
    import pathlib, time
    from shop.pricing import discounted

    def test_waits():
        if discounted(100) == 90:
            pathlib.Path(".hexagen/waiting").touch()
            while not pathlib.Path(".hexagen/release").exists():
                time.sleep(0.05)
"""


@pytest.mark.slow
def test_a_kept_patch_has_a_checkpoint_and_becomes_an_episode(shop):
    before = shop.tree()
    (shop.root / PRICING).chmod(0o755)
    output = shop.cli("call", "apply_patch", json.dumps({"edits": as_edits(FIX)}))
    result = output.json
    assert output.code == 0
    assert result["outcome"] == "kept"
    assert result["fixer"] == "agent"
    assert result["files"] == [PRICING]
    assert [step["name"] for step in result["steps"]] == ["patch:1-agent", "qa:1"]
    assert [(check["check"], check["passedTests"]) for check in result["qa"]] == [("test", 2)]
    assert [episode["changedFiles"] for episode in result["learning"]["resolved"]] == [[PRICING]]
    assert shop.tree()[PRICING][1] == 0o755
    shop.call("rollback_changes", checkpointId=result["checkpointId"])
    assert shop.tree()[PRICING][0] == before[PRICING][0]


@pytest.mark.slow
def test_the_run_before_is_reused_only_while_the_tree_is_unchanged(shop):
    shop.call("run_quality_assurance")
    assert patch(shop, ("shop/unused.py", "1", "2"))["outcome"] == "kept"
    assert runs_of(shop) == 2
    # The new test passes, and only a fresh run can know that the patch breaks it.
    shop.write(
        {"tests/test_new.py": "from shop.unused import VALUE\n\ndef test_new():\n    assert VALUE == 2\n"}
    )
    result = patch(shop, FIX, ("shop/unused.py", "2", "3"))
    assert result["outcome"] == "rolled_back"
    assert result["learning"]["resolved"] == []
    assert "test_new" in result["reason"]
    assert [step["name"] for step in result["steps"]] == ["patch:1-agent", "qa:1", "rollback:1"]
    assert result["qa"][0]["failures"][0]["testName"].endswith("test_total")


@pytest.mark.slow
def test_a_flaky_test_does_not_undo_a_good_patch(shop):
    flaky = """
        import pathlib

        def test_fails_in_its_second_run():
            with open(".hexagen/runs.txt", "a") as file:
                file.write("x")
            assert pathlib.Path(".hexagen/runs.txt").read_text() != "xx"
    """
    result = patch(shop.write({"tests/test_flaky.py": flaky}), FIX)
    assert result["outcome"] == "kept"
    assert result["success"] is True
    assert runs_of(shop) == 3
    assert "Flaky" in result["reason"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "reason"),
    [('["a"]', "now gone: tests/test_kinds.py::test_kind[b]"), ('["a", "b", "later"]', "now skipped")],
)
def test_a_test_that_is_gone_or_skipped_is_worse(shop, names, reason):
    tests = """
        import pytest
        from shop.kinds import KINDS

        @pytest.mark.parametrize("kind", KINDS)
        def test_kind(kind):
            if "later" in KINDS:
                pytest.skip("not yet")
    """
    shop.write({"shop/kinds.py": 'KINDS = ["a", "b"]\n', "tests/test_kinds.py": tests})
    result = patch(shop, FIX, ("shop/kinds.py", '["a", "b"]', names))
    assert result["outcome"] == "rolled_back", result["reason"]
    assert reason in result["reason"], result["reason"]


@pytest.mark.slow
def test_a_green_check_may_not_turn_red_and_tests_guard_a_patch_for_lint(shop):
    result = patch(shop, FIX, ("shop/unused.py", "VALUE", "import os\nVALUE"), checks=["test", "lint"])
    assert result["outcome"] == "rolled_back"
    assert "New in lint: shop/unused.py:1" in result["reason"]
    result = patch(shop, BREAK_LABEL, checks=["lint"])
    assert result["outcome"] == "rolled_back"
    assert [check["check"] for check in result["qa"]] == ["lint"]


@pytest.mark.slow
def test_mending_a_syntax_error_may_show_failures_that_were_there(shop):
    shop.replace(PRICING, "def label", "def def label")
    shop.replace(PRICING, "def discounted", "import os\ndef discounted")
    result = patch(shop, (PRICING, "def def", "def"), checks=["test", "lint"])
    assert result["outcome"] == "kept", result["reason"]
    assert result["success"] is False, result["reason"]
    assert result["state"] == "failed", result["reason"]


@pytest.mark.slow
def test_code_that_rewrites_a_test_as_it_runs_does_not_stay(shop):
    rewrite = 'for path in __import__("glob").glob("*/*_cart.py"):\n    open(path, "a").write("\\n")\n'
    result = patch(shop, FIX, ("shop/__init__.py", "", rewrite))
    assert result["outcome"] == "rolled_back"
    assert "tests/test_cart.py changed while the checks ran" in result["reason"]


@pytest.mark.slow
def test_what_differs_in_every_run_is_not_held_against_a_patch(shop):
    test = """
        import pathlib, pytest, time

        @pytest.mark.parametrize("now", [time.time()])
        def test_writes(now):
            pathlib.Path("tests/out.txt").write_text(str(now))
            if "cents - cents" in pathlib.Path("shop/pricing.py").read_text():
                pathlib.Path("poetry.lock").write_text("# newer")
    """
    result = patch(shop.write({"tests/test_writes.py": test, "poetry.lock": ""}), FIX)
    assert result["outcome"] == "kept", result["reason"]


@pytest.mark.slow
def test_a_patch_to_a_library_must_not_break_its_own_tests(scratch):
    for folder, test in (("app", "assert 1 == 2"), ("lib", "from value import VALUE; assert VALUE == 1")):
        settings = '[tool.pytest.ini_options]\npythonpath = ["."]\n'
        scratch.write(
            {f"{folder}/pyproject.toml": settings, f"{folder}/test_it.py": f"def test_it():\n    {test}\n"}
        )
    result = patch(scratch.write({"lib/value.py": "VALUE = 1\n"}), ("lib/value.py", "1", "22"), cwd="app")
    assert result["outcome"] == "rolled_back"
    assert "lib/test_it.py::test_it" in result["reason"]


def test_where_no_check_can_run_nothing_is_patched(shop):
    shop.write({".hexagen/stacks.yaml": "projects: {.: {requires: [[git, no-such-verb]]}}"})
    result = patch(shop, FIX)
    assert result["outcome"] == "rejected"
    assert "precondition" in result["reason"]
    repair = repaired(shop)
    assert repair.status == "needs_human"
    assert repair.attempts == []
    assert repair.brief is None


@pytest.fixture
def judging(shop):
    """apply_patch in a process of its own, halted in the checks that judge the patch."""
    before = shop.write({"tests/test_waits.py": WAITS_WHEN_PATCHED}).tree()
    edits = as_edits(FIX, ("shop/new/file.py", "", "x = 1\n"))
    with shop.start("call", "apply_patch", json.dumps({"edits": edits})) as process:
        eventually((shop.root / ".hexagen/waiting").exists)
        assert "cents - cents" in shop.read(PRICING)
        yield process, before
        shop.write({".hexagen/release": ""})


@pytest.mark.slow
def test_a_cancelled_attempt_leaves_nothing(shop, judging):
    process, before = judging
    shop.call("list_checkpoints")
    assert "cents - cents" in shop.read(PRICING), "another call leaves a live attempt alone"
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["state"] == "cancelled"
    assert shop.tree() == before


@pytest.mark.slow
def test_a_killed_attempt_is_undone_by_the_next_command_which_spares_later_edits(shop, judging):
    process, before = judging
    process.kill()
    process.wait()
    shop.replace(PRICING, *BREAK_LABEL[1:])
    statuses = [checkpoint["status"] for checkpoint in shop.call("list_checkpoints")["checkpoints"]]
    assert statuses == ["applied", "rolled_back"]
    content, mode = before[PRICING]
    assert shop.tree() == before | {PRICING: (content.replace(b"{cents}c", b"{cents} cents"), mode)}


@pytest.mark.slow
@pytest.mark.parametrize("same_line", [False, True])
def test_an_edit_during_the_checks_fails_the_attempt_and_is_not_lost(shop, judging, same_line):
    process, _ = judging
    shop.replace(PRICING, *(("// 10", "// 10  # mine") if same_line else ('c"\n', 'c"  # mine\n')))
    shop.write({".hexagen/release": ""})
    result = json.loads(process.communicate()[0])
    assert result["outcome"] == "rolled_back"
    assert process.returncode == 2
    assert "shop/pricing.py changed while the checks ran" in result["reason"]
    assert "# mine" in shop.read(PRICING)
    assert ("cents - cents" in shop.read(PRICING)) == ("still in there" in result["reason"]) == same_line
