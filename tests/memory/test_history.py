"""The history of checks, handoffs, and what teams do to both."""

import json

import pytest

from tests.memory.support import AWKWARD, PYTHON, as_windows_saves, decide, everything, ran


def last(scratch):
    return [(check["status"], check["codeChanged"]) for check in scratch.call("resume_session")["lastChecks"]]


def history(scratch):
    return sorted((scratch.root / ".hexagen/history").glob("*"))


def commit(scratch):
    scratch.git("add", "-A")
    scratch.git("commit", "-qm", "Work")


@pytest.mark.slow
def test_running_tests_dirties_the_tree_only_when_the_status_changes(scratch):
    scratch.write(PYTHON | {"test_a.py": "def test_a():\n    assert 1 == 1\n"}).git("init", "-q")
    scratch.call("run_quality_assurance")
    commit(scratch)
    assert last(scratch) == [("passed", False)]
    scratch.replace("test_a.py", "1 == 1", "2 == 2")
    commit(scratch)
    assert last(scratch) == [("passed", True)]
    scratch.call("run_quality_assurance")
    assert last(scratch) == [("passed", False)]
    assert scratch.git("status", "--porcelain") == ""
    scratch.replace("test_a.py", "2 == 2", "2 == 33")
    scratch.call("run_quality_assurance")
    assert len(history(scratch)) == 2
    assert "python: test failed (1 of 1)" in scratch.call("resume_session")["briefing"]


def test_a_part_of_the_tests_can_show_red_and_never_green(scratch):
    ran(scratch, "passed")
    ran(scratch, "failed", scope=("test_a.py",))
    ran(scratch, "passed", scope=("test_b.py",))
    ran(scratch, "skipped", interrupted=True)
    ran(scratch, "not_applicable", check="build")
    assert last(scratch) == [("failed", False)]
    assert len(history(scratch)) == 2
    ran(scratch, "passed", dir="api")
    assert last(scratch) == [("failed", False), ("passed", False)]


def test_a_teammates_clock_that_is_ahead_does_not_keep_their_result_the_last(scratch):
    theirs = {"format": 1, "stack": "python", "check": "test", "status": "failed", "at": "2999-01-01T00:00Z"}
    scratch.write({".hexagen/history/theirs.json": json.dumps(theirs)})
    assert last(scratch) == [("failed", None)]
    ran(scratch, "passed")
    ran(scratch, "passed")
    assert last(scratch) == [("passed", False)]
    assert len(history(scratch)) == 2


def test_two_branches_merge_without_a_conflict(scratch):
    scratch.write(PYTHON).git("init", "-qb", "main")
    commit(scratch)
    for name, status in [("ana", "failed"), ("ben", "passed")]:
        scratch.git("checkout", "-qb", name, "main")
        scratch.write({f"{name}.py": ""})
        scratch.call("create_plan", title=f"Plan of {name}", steps=["Begin"])
        scratch.call("record_handoff", summary=f"Note of {name}")
        decide(scratch, f"Choice of {name}")
        ran(scratch, status)
        commit(scratch)
    scratch.git("checkout", "-q", "ana")
    assert last(scratch) == [("failed", False)]
    scratch.git("merge", "--no-edit", "ben")
    session = scratch.call("resume_session")
    assert {plan["title"] for plan in session["plans"]} == {"Plan of ana", "Plan of ben"}
    assert session["handoff"]["summary"] == "Note of ben"
    assert session["damaged"] == []
    assert len(session["decisions"]) == 2
    assert last(scratch) == [("passed", True)]
    assert scratch.git("status", "--porcelain") == ""


def test_a_handoff_comes_back_as_it_was_however_its_file_is_saved(scratch):
    given = {"summary": f"{AWKWARD}\n## Stacks ñ", "openQuestions": ["Why?"]}
    file = scratch.call("record_handoff", nextSteps="Test it, then ship it", **given)["file"]
    scratch.write({file: as_windows_saves(scratch.read(file))})
    session = scratch.call("resume_session")
    assert session["handoff"].items() >= (given | {"nextSteps": ["Test it, then ship it"]}).items()
    assert session["briefing"].count("\n## Stacks") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ("<<<<<<< ours\n{}\n=======\n{}\n>>>>>>> theirs\n", "merge conflict"),
        ('{"format": 2, "version": 2}', "newer HexaCore"),
    ],
)
@pytest.mark.parametrize("name", ["handoffs/bad.json", "history/bad.json", "state.json", "profile.json"])
def test_a_bad_record_is_named_and_left_alone_and_the_rest_loads(scratch, name, text, message):
    scratch.write({f".hexagen/{name}": text})
    scratch.call("record_handoff", summary="Fine")
    ran(scratch, "passed")
    before = everything(scratch.root)
    session = scratch.call("resume_session")
    [sentence] = session["damaged"]
    assert f".hexagen/{name}" in sentence
    assert message in sentence
    assert name in session["briefing"]
    assert session["handoff"]["summary"] == "Fine"
    assert len(session["lastChecks"]) == 1
    assert everything(scratch.root) == before
    assert scratch.read(f".hexagen/{name}") == text
