"""A person's edits and commits, made while HexaCore changes files or after it was killed. And owners."""

import os
import sys

import pytest

from hexacore.workspace.checkpoints import changes
from tests.faults.scenarios import LIMITS, PRICING, SCENARIOS, Scenario, new_shop, state
from tests.faults.victims import Child, die
from tests.verify.support import checkpoint, commit, roll_back

MINE = "RATE = 'typed by a person'\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["patch", "tree rollback"])
def test_an_edit_at_any_moment_of_a_change_is_kept_or_can_be_brought_back(name, tmp_path):
    scenario, refusals = Scenario(name, tmp_path), 0
    for moment in range(1, scenario.writes, 5):
        with scenario.copy() as shop:

            def edit():
                # Between the last check and the rename, no program can notice an edit.
                if not list(shop.root.glob("app/.hexacore-*")):
                    shop.write({PRICING: MINE, "../edited": ""})

            ending = Child(lambda: scenario.call(shop), moment, edit).wait()
            refusals += "was edited" in str(ending)
            if (shop.root.parent / "edited").exists() and shop.read(PRICING) != MINE:
                roll_back(shop, ending.result["checkpointId"])
                assert shop.read(PRICING) == MINE
    assert refusals


def test_an_edit_to_a_later_file_undoes_the_whole_change(scratch, monkeypatch):
    saved = checkpoint(scratch.write({"a": "old", "b": "old"}))
    put_file = changes.put_file

    def edit_and_put(*arguments):
        scratch.write({"b": "typed"})
        put_file(*arguments)

    monkeypatch.setattr(changes, "put_file", edit_and_put)
    with pytest.raises(changes.EditedError, match="b was edited"):
        roll_back(scratch.write({"a": "new", "b": "new"}), saved)
    assert scratch.read("a") == "new"
    assert scratch.read("b") == "typed"


@pytest.fixture(params=["half applied", "not judged"])
def interrupted(request, tmp_path):
    """A project in which a killed process has left a patch."""
    shop = commit(new_shop(tmp_path))
    tool, arguments = SCENARIOS["patch"](shop)
    journal = shop.private.root / "checkpoints/intent.json"

    def die_when_torn(event, _arguments):
        is_due = event in ("os.rename", "subprocess.Popen") and shop.read(PRICING) == "RATE = 2\n"
        if is_due and journal.exists() == (request.param == "half applied"):
            die()

    assert Child(lambda: (sys.addaudithook(die_when_torn), shop.call(tool, **arguments))).wait() is None
    return shop


@pytest.mark.slow
def test_the_command_that_recovers_says_what_it_undid(interrupted):
    output = interrupted.cli("checkpoints")
    [told] = output.json["recovered"]
    assert "was interrupted" in told
    assert PRICING in told
    assert told in output.stderr
    assert interrupted.read(PRICING) == "RATE = 1\n"
    assert interrupted.read(LIMITS) == "BROKEN = 0\n"
    assert "recovered" not in interrupted.cli("checkpoints").json


def test_a_command_that_fails_says_it_too(interrupted):
    assert "was interrupted" in interrupted.cli("rollback", "nothing").stderr


def test_a_hook_says_it_too(interrupted):
    output = interrupted.cli("hook", "prompt", stdin='{"session_id": "s", "prompt": "Go on"}')
    assert "was interrupted" in output.json["systemMessage"]


def test_recovery_leaves_what_was_committed(interrupted):
    before = state(commit(interrupted, "I like it"))
    told = " ".join(interrupted.call("list_checkpoints")["recovered"])
    assert "has been committed" in told
    assert state(interrupted) == before
    assert interrupted.git("status", "--porcelain", "--", "app") == ""


def test_recovery_leaves_a_committed_patch_that_had_taken_back_an_uncommitted_edit(tmp_path):
    shop = commit(new_shop(tmp_path)).write({PRICING: "RATE = 9\n", "app/feature.py": ""})

    def die_when_judged(event, arguments):
        if event == "subprocess.Popen" and "grep" in str(arguments[1]) and shop.read(PRICING) == "RATE = 1\n":
            die()

    def work():
        sys.addaudithook(die_when_judged)
        shop.call("apply_patch", edits=[{"file": PRICING, "search": "9", "replace": "1"}])

    assert Child(work).wait() is None
    assert "has been committed" in commit(shop).call("list_checkpoints")["recovered"][0]
    assert shop.read(PRICING) == "RATE = 1\n"


@pytest.mark.parametrize("last_file", ["junk/5", "good/5"])
@pytest.mark.parametrize("repair", ["", "checkout -q .", "reset -q --hard"])
def test_a_killed_rollback_is_not_undone_once_git_has_done_its_work(scratch, last_file, repair):
    saved = checkpoint(commit(scratch.write({f"good/{number}": "good" for number in range(9)})))
    scratch.write({f"{folder}/{number}": "bad" for folder in ("good", "junk") for number in range(9)})
    damaged = scratch.tree()

    def die_there(event, arguments):
        if event in ("os.rename", "os.remove") and str(scratch.root / last_file) in map(str, arguments):
            die()

    assert Child(lambda: (sys.addaudithook(die_there), roll_back(scratch, saved))).wait() is None
    if repair:
        scratch.git(*repair.split())
    assert scratch.call("list_checkpoints")["recovered"]
    assert (scratch.git("diff", "--name-only") == "") == bool(repair)
    assert (scratch.tree() == damaged) == (not repair)


def test_recovery_leaves_what_was_edited(interrupted):
    [told] = interrupted.write({PRICING: MINE}).call("list_checkpoints")["recovered"]
    assert interrupted.read(PRICING) == MINE
    assert interrupted.read(LIMITS) == "BROKEN = 0\n"
    assert "edited since" in told


@pytest.mark.skipif(os.getuid() != 0, reason="Only root can write another user's files.")
def test_root_leaves_files_with_their_owner_and_gives_new_ones_their_folders(tmp_path):
    def owners():
        return {(path.lstat().st_uid, path.lstat().st_gid) for path in shop.root.glob("app/**/*")}

    shop = new_shop(tmp_path)
    (shop.root / "app/link").symlink_to("limits.py")
    for path in (shop.root / "app", *shop.root.glob("app/*")):
        os.lchown(path, 1234, 2345)
    saved = checkpoint(shop)
    edits = [
        {"file": PRICING, "search": "1", "replace": "2"},
        {"file": "app/tax/rates.py", "search": "", "replace": "VAT = 20\n"},
    ]
    shop.call("apply_patch", edits=edits)
    assert shop.read(PRICING) == "RATE = 2\n"
    assert owners() == {(1234, 2345)}
    for name in (LIMITS, "app/link"):
        (shop.root / name).unlink()
    assert len(roll_back(shop, saved)["restored"]) == 3
    assert owners() == {(1234, 2345)}


@pytest.mark.skipif(os.getuid() != 0, reason="Only root can write another user's files.")
def test_root_leaves_nothing_that_stops_the_owners_next_run(tmp_path):
    shop = new_shop(tmp_path)
    os.chown(shop.root / ".hexagen", 1234, 2345)
    shop.call("run_quality_assurance")
    reused = [shop.root / ".hexagen/telemetry.log", *shop.root.glob(".hexagen/cache/locks/*")]
    assert [path.stat().st_uid for path in reused] == [1234] * len(reused)
