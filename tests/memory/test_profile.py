import json
import subprocess
import sys

import pytest

from hexacore.models.errors import HexaCoreError
from tests.memory.support import SECRET, as_windows_saves, decide, everything
from tests.support.workspace import Scratch


def profile(scratch):
    return scratch.call("resume_session")["profile"]


def texts(scratch):
    return [preference["text"] for preference in profile(scratch)["preferences"]]


def usage(home):
    return json.loads((home / "profile.json").read_text())["usage"]


def test_user_scope_follows_the_person_and_project_scope_stays(scratch, tmp_path):
    (other := tmp_path.resolve() / "other").mkdir()
    mine = scratch.call("remember_preference", text="Answer in Spanish", category="communication")
    ours = scratch.call("remember_preference", text="Use tabs", scope="project")
    assert mine["scope"] == "user"
    assert ours["scope"] == "project"
    assert scratch.call("remember_preference", text="answer in  Spanish") == mine
    assert texts(scratch) == ["Use tabs", "answer in  Spanish"]
    assert [preference["category"] for preference in profile(Scratch(other))["preferences"]] == [
        "communication"
    ]

    assert scratch.call("remember_preference", text="Use spaces", replaceId=ours["id"]) == ours
    scratch.call("remember_preference", text="Answer briefly", replaceId=mine["id"], scope="project")
    assert texts(scratch) == ["Answer briefly", "Use spaces"]
    assert texts(Scratch(other)) == []


def test_forgetting_one_the_habits_or_everything(scratch, own_home):
    ids = [scratch.call("remember_preference", text=text)["id"] for text in ("One", "Two")]
    ids.append(scratch.call("remember_preference", text="Three", scope="project")["id"])
    decide(scratch, "A write")
    assert scratch.call("forget_preference", id=ids[0]) == {"removed": ids[:1], "observedReset": False}
    assert usage(own_home)["writes"] == 1
    assert scratch.call("forget_preference", observed=True) == {"removed": [], "observedReset": True}
    assert usage(own_home)["writes"] == 0
    assert texts(scratch) == ["Three", "Two"]
    for arguments, message in [({}, "Say what to forget"), ({"id": ids[0]}, "no preference")]:
        with pytest.raises(HexaCoreError, match=message):
            scratch.call("forget_preference", **arguments)
    assert scratch.call("forget_preference", all=True) == {"removed": [ids[2], ids[1]], "observedReset": True}
    assert usage(own_home)["sessions"] == 0
    assert texts(scratch) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("remember_preference", {"text": f"Push with {SECRET}"}),
        ("record_handoff", {"summary": "Done", "nextSteps": [f"Push with {SECRET}"]}),
        ("record_lesson", {"title": "Pushing", "problem": "It is refused", "solution": f"Use {SECRET}"}),
    ],
)
def test_a_credential_is_stored_nowhere(scratch, tmp_path, tool, arguments):
    with pytest.raises(HexaCoreError, match="credential"):
        scratch.call(tool, **arguments)
    assert not any(SECRET.encode() in content for content, _ in everything(tmp_path).values() if content)
    scratch.call(tool, **json.loads(json.dumps(arguments).replace(SECRET, "a token, never a password")))


@pytest.mark.parametrize(
    ("counts", "evidence"),
    [
        ({"stacks": {"go": 4}}, []),
        ({"stacks": {"go": 5}}, ["go 5 of 5 uses"]),
        ({"stacks": {"go": 19, "rust": 20, "python": 61}}, ["python 61, rust 20 of 100 uses"]),
        ({"qaCheckSets": {"test": 4}}, []),
        ({"qaCheckSets": {"test,lint": 2, "lint,test": 1, "test": 2}}, ["3 of 5 runs"]),
        ({"qaCheckSets": {"test": 59, "lint": 41}}, []),
        ({"scaffolds": {"written": 2, "previewed": 2}}, []),
        ({"scaffolds": {"written": 5, "previewed": 4}}, ["4 previews for 5 scaffolds"]),
        ({"scaffolds": {"written": 4, "previewed": 3}}, []),
        ({"writes": 4, "rollbacks": 4}, []),
        ({"writes": 8, "rollbacks": 2}, ["2 rollbacks for 8 writes"]),
        ({"writes": 9, "rollbacks": 2}, []),
        ({"writes": "many", "stacks": [1]}, []),
    ],
)
def test_a_habit_needs_enough_counts_and_its_share(scratch, own_home, counts, evidence):
    (own_home / "profile.json").write_text(json.dumps({"version": 1, "usage": counts}))
    assert [habit["evidence"] for habit in profile(scratch)["habits"]] == evidence


def test_habits_come_from_real_calls(scratch, own_home):
    for number, name in enumerate(["orders", "invoices", "parcels", "refunds", "quotes"]):
        arguments = {"stack": None if number == 1 else "Python", "sliceName": name, "layer": "domain"}
        scratch.call("execute_scaffolding", dryRun=True, **arguments)
        written = scratch.call("execute_scaffolding", **arguments)
        if number > 2:
            scratch.call("rollback_changes", checkpointId=written["checkpointId"])
    scratch.call("run_quality_assurance", checks=["build"])
    assert usage(own_home)["qaCheckSets"] == {"build": 1}
    assert [habit["evidence"] for habit in profile(scratch)["habits"]] == [
        "python 6 of 6 uses",
        "5 previews for 5 scaffolds",
        "2 rollbacks for 5 writes",
    ]
    assert not (scratch.root / ".hexagen/profile.json").exists()


def test_no_count_is_lost_between_processes(scratch, own_home):
    script = (
        "from pathlib import Path; from hexacore.memory.profile import count_usage, Workspace\n"
        "for _ in range(40): count_usage(Workspace(Path.cwd()), [('writes',)])"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert usage(own_home)["writes"] == 120


def test_switched_off_the_users_profile_is_neither_read_nor_written(scratch, own_home, monkeypatch):
    mine = scratch.call("remember_preference", text="Mine")
    before = everything(own_home)
    monkeypatch.setenv("HEXACORE_PROFILE", "off")
    scratch.call("remember_preference", text="Ours", scope="project")
    decide(scratch, "A write")
    assert texts(scratch) == ["Ours"]
    with pytest.raises(HexaCoreError, match="HEXACORE_PROFILE=off"):
        scratch.call("remember_preference", text="More")
    with pytest.raises(HexaCoreError, match="no preference"):
        scratch.call("forget_preference", id=mine["id"])
    assert scratch.call("forget_preference", all=True)["observedReset"] is False
    assert everything(own_home)[own_home / "profile.json"] == before[own_home / "profile.json"]


def test_what_the_node_hexacore_wrote_is_kept(scratch, own_home):
    theirs = {"id": "p1", "text": "Sé breve", "category": "style", "scope": "user", "pinned": True}
    data = {"version": 1, "theme": "dark", "preferences": [theirs, 7], "usage": {"writes": 2, "other": 1}}
    (own_home / "profile.json").write_bytes(as_windows_saves(json.dumps(data, indent=2)))
    scratch.call("remember_preference", text="New")
    decide(scratch, "A write")
    saved = json.loads((own_home / "profile.json").read_bytes())
    assert saved["preferences"].pop()["createdAt"].endswith("Z")
    assert saved == data | {"usage": {"writes": 3, "other": 1}}
    session = scratch.call("resume_session")
    assert "Sé breve" in session["briefing"]
    assert "1 of its preferences could not be read" in session["damaged"][0]


@pytest.mark.parametrize(("text", "message"), [('{"version": 2}', "newer HexaCore"), ("{", "damaged")])
def test_a_profile_that_cannot_be_read_is_named_and_left_alone(scratch, own_home, text, message):
    (own_home / "profile.json").write_text(text)
    decide(scratch, "A write")
    assert message in scratch.call("resume_session")["damaged"][0]
    for tool, arguments in [("remember_preference", {"text": "New"}), ("forget_preference", {"all": True})]:
        with pytest.raises(HexaCoreError, match=message):
            scratch.call(tool, **arguments)
    assert (own_home / "profile.json").read_text() == text
