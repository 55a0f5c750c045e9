import json
import shutil

import pytest

from hexacore.memory.learning import advice
from hexacore.models.checks import Check
from hexacore.workspace.checkpoints.pruning import prune_store
from tests.fix import support as fixing
from tests.learning.support import FOLLOWED, TEST, Shop, failure

OTHER = "tests/test_tax.py::test_rate"


def test_red_then_green_is_an_episode_that_asks_for_a_lesson(shop):
    assert shop.red().resolved == shop.red().resolved == []
    shop.scratch.write({"prices.py": FOLLOWED})
    learning = shop.green()
    [episode] = learning.resolved
    assert episode.stack == "python"
    assert episode.check == "test"
    assert episode.runs_to_resolve == 2
    assert episode.failures == [failure()]
    assert episode.changed_files == ["prices.py"]
    assert f"record_lesson with episodeId {episode.id}" in advice(learning)[0]
    assert shop.green().resolved == []
    assert shop.ids("unlearnedEpisodes") == [episode.id]
    shop.record(episodeId=episode.id)
    assert shop.ids("unlearnedEpisodes") == []


def test_a_green_run_with_nothing_open_writes_nothing(shop):
    shop.green()
    assert not (shop.scratch.root / ".hexagen").exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "skipped"},
        {"status": "not_applicable"},
        {"status": "failed", "timed_out": True, "failures": [failure("Timed out", "timeout")]},
        {"status": "failed", "interrupted": True, "failures": [failure("Killed", "test")]},
    ],
)
def test_a_check_that_judged_nothing_neither_opens_nor_closes(shop, fields):
    unjudged = Check(stack="python", check="test", **fields)
    shop.learn(unjudged)
    assert shop.green().resolved == []
    shop.red()
    assert shop.learn(unjudged).resolved == []
    assert [(episode.failures, episode.runs_to_resolve) for episode in shop.green().resolved] == [
        ([failure()], 1)
    ]


def test_each_check_is_followed_by_itself(shop):
    shop.red()
    assert shop.green("lint").resolved == []
    assert len(shop.green().resolved) == 1


@pytest.mark.slow
def test_real_runs_close_only_what_they_ran_and_a_deleted_test_is_no_fix(shop):
    def resolved(**arguments):
        result = shop.scratch.call("run_quality_assurance", **arguments)
        return [
            [failed["testName"] for failed in episode["failures"]]
            for episode in result["learning"]["resolved"]
        ]

    template = "import rates\n\ndef test_{0}():\n    assert rates.{0} == 1\n"
    shop.scratch.write({f"tests/test_{name}.py": template.format(name) for name in "abc"})
    shop.scratch.write({"rates.py": "a = b = c = 0\n", "conftest.py": ""})
    assert resolved() == []
    shop.scratch.write({"rates.py": "a = b = 1\nc = 0\n"})
    assert resolved(scope="tests/test_a.py") == [["tests/test_a.py::test_a"]]
    assert resolved(scope="tests/test_b.py") == [["tests/test_b.py::test_b"]]
    (shop.scratch.root / "tests/test_c.py").unlink()
    assert resolved() == []


@pytest.mark.parametrize("outcomes", [{OTHER: "passed"}, {OTHER: "passed", TEST: "skipped"}])
def test_a_test_that_was_deleted_or_skipped_is_no_fix(shop, outcomes):
    lesson_id = shop.record()
    shop.red()
    shop.scratch.write({"prices.py": FOLLOWED})
    assert shop.green(outcomes=outcomes).resolved == shop.green().resolved == []
    assert shop.counts(lesson_id) == (0, 0)


def test_a_file_that_did_not_load_is_closed_by_running_it_and_not_by_deleting_it(shop):
    unloadable = failure("ImportError: no tax", "tests/test_prices.py")
    shop.red(unloadable)
    assert shop.green(scope=("tests/test_tax.py",), outcomes={OTHER: "passed"}).resolved == []
    assert len(shop.green(scope=("tests",)).resolved) == 1
    shop.red(unloadable)
    (shop.scratch.root / "tests/test_prices.py").unlink()
    assert shop.green(outcomes={OTHER: "passed"}).resolved == []


def test_a_runner_that_names_failures_without_their_file_is_followed_too(shop):
    identity = "test/cart_test.exs::test adds up"
    shop.red(failure("MatchError", "test adds up"), outcomes={identity: "failed"})
    assert shop.green(outcomes={OTHER: "passed"}, scope=("tests",)).resolved == []
    assert len(shop.green(outcomes={identity: "passed"}, scope=("test",)).resolved) == 1


def test_the_baselines_failures_count_for_nothing(shop):
    shop.record()
    old = failure(name=OTHER, origin="preexisting")
    assert shop.offered(old) == []
    assert shop.green(outcomes={OTHER: "passed"}).resolved == []
    shop.red(old, failure(origin="new"))
    [episode] = shop.red(old, outcomes={OTHER: "failed", TEST: "passed"}).resolved
    assert episode.failures == [failure()]


@pytest.mark.parametrize("name", [TEST, "F401"])
def test_accepting_a_failure_into_the_baseline_is_no_fix(shop, name):
    shop.red(failure(name=name))
    assert shop.red(failure(name=name, origin="preexisting")).resolved == []


def test_what_is_stored_has_no_secret_and_no_folder_of_this_machine(shop):
    token = "ghp_" + "a1B2c3D4e5" * 4
    shop.red(failure(f"401 for {token} in {shop.scratch.root}/prices.py"))
    [episode] = shop.green().resolved
    assert episode.failures[0].error_message == "401 for *** in prices.py"
    stored = [path for path in (shop.scratch.root / ".hexagen").rglob("*") if path.is_file()]
    assert [path for path in stored if token.encode() in path.read_bytes()] == []


def test_the_red_snapshot_is_kept_from_pruning_until_green(shop, monkeypatch):
    monkeypatch.setattr("hexacore.workspace.checkpoints.pruning._IN_USE_SECONDS", -10)
    shop.red()
    prune_store(shop.scratch.context())
    pins = shop.scratch.private.root / "checkpoints/store.git/refs/pins"
    assert list(pins.iterdir())
    shop.scratch.write({"prices.py": FOLLOWED})
    assert shop.green().resolved[0].changed_files == ["prices.py"]
    assert list(pins.iterdir()) == []


def test_lost_snapshots_or_damaged_state_do_not_stop_the_loop(shop):
    lesson_id = shop.record()
    shop.red()
    shutil.rmtree(shop.scratch.private.root / "checkpoints")
    shop.scratch.write({"prices.py": FOLLOWED})
    assert shop.green().resolved[0].credited_lesson_ids == []
    shop.red()
    [state] = shop.scratch.private.root.glob("local/learning/*.json")
    state.write_text("{")
    assert shop.fix().credited_lesson_ids == [lesson_id]


def test_records_of_a_newer_format_are_named_and_left_alone(shop):
    episode = shop.fix()
    name = f".hexagen/learning/episodes/{episode.id}.json"
    newer = json.dumps(json.loads(shop.scratch.read(name)) | {"format": 2})
    shop.scratch.write({name: newer, ".hexagen/skills/a.md": "---\nformat: 2\n---\n# A\n"})
    assert shop.review()["damaged"] == [
        f"{file} was written by a newer HexaCore; upgrade this one."
        for file in (".hexagen/skills/a.md", name)
    ]


@pytest.mark.slow
def test_a_patch_that_is_rolled_back_teaches_nothing_and_the_next_one_does(scratch):
    scratch.write(fixing.SHOP)
    lesson_id = scratch.call(
        "record_lesson",
        title="A discount lowers the total",
        problem="test_total gets 110 for a total of 100.",
        solution="Subtract it, as in `cents - abs(discount)`.",
    )["lesson"]["id"]
    fix = fixing.PRICING, "cents + cents // 10", "cents - abs(discount := cents // 10)"
    undone = fixing.patch(scratch, fix, fixing.BREAK_LABEL)
    assert undone["outcome"] == "rolled_back"
    assert undone["learning"]["resolved"] == []
    assert [lesson["id"] for lesson in undone["learning"]["suggestions"]] == [lesson_id]
    assert Shop(scratch).counts(lesson_id) == (0, 0)
    [episode] = fixing.patch(scratch, fix)["learning"]["resolved"]
    assert [failed["testName"] for failed in episode["failures"]] == ["tests/test_cart.py::test_total"]
    assert episode["creditedLessonIds"] == [lesson_id]
    assert Shop(scratch).counts(lesson_id) == (1, 0)
