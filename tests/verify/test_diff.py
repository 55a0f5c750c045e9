"""`hexacore diff`."""

import subprocess

import pytest

from tests.support.workspace import HEXACORE
from tests.verify.support import checkpoint, commit, roll_back

BEFORE = {
    "plain.py": b"RATE = 1\n",
    "gone.py": b"OLD = 1\n",
    "windows.txt": b"one\ntwo\n",
    "unended.txt": b"last",
    "latin.txt": b"caf\xe9\n",
    'odd "name"\té.txt': b"1\n",
}
AFTER = {
    "plain.py": b"RATE = 2\n",
    "new/with space.py": b"NEW = 1\n",
    "windows.txt": b"one\r\ntwo\r\n",
    "unended.txt": b"last\nand more",
    "latin.txt": b"th\xe9\n",
    'odd "name"\té.txt': b"2\n",
}


@pytest.fixture
def project(scratch):
    return commit(scratch.write(BEFORE | {".gitignore": "*.db\n"}))


def files(scratch, checkpoint_id):
    return {file.pop("path"): file for file in scratch.cli("diff", checkpoint_id, "--json").json["files"]}


@pytest.mark.slow
def test_git_can_take_back_exactly_what_it_prints(project):
    before, saved = project.tree(), checkpoint(project)
    assert project.cli("diff", saved).stdout == ""
    (project.write(AFTER).root / "gone.py").unlink()
    changed = project.tree()
    patch = subprocess.check_output([HEXACORE, "diff", saved], cwd=project.root)
    statuses = {path: file["status"] for path, file in files(project, saved).items()}
    assert statuses == dict.fromkeys(AFTER, "modified") | {"gone.py": "deleted", "new/with space.py": "added"}
    assert project.tree() == changed
    subprocess.run(["git", "apply", "--reverse"], input=patch, cwd=project.root, check=True)
    assert project.tree() == before


def test_binary_files_and_modes_are_named(project):
    saved = checkpoint(project)
    (project.write({"logo.png": b"\x89PNG\0"}).root / "plain.py").chmod(0o755)
    assert project.cli("diff", saved).stdout.splitlines() == [
        "# logo.png: added, binary or too large to show",
        "# plain.py: modified, was mode 644, is mode 755",
    ]


@pytest.mark.slow
def test_it_shows_no_ignored_file_no_env_file_and_no_secret(project):
    old, new = "xq7Lw2old9Zk", "pv4Tn8new3Jd"
    saved = checkpoint(project.write({"dev.db": old, ".env": f"ACCOUNT={old}\n"}))
    project.write({"dev.db": new, ".env": f"ACCOUNT={new}\n", "plain.py": f"RATE = '{new}'\n"})
    assert files(project, saved).keys() == {".env", "dev.db", "plain.py"}
    assert "+RATE = '[env:ACCOUNT]'" in project.cli("diff", saved).stdout
    shown = [project.cli("diff", saved, *flag).stdout for flag in ([], ["--json"])]
    undo = roll_back(project, saved, paths=[".env", "dev.db"])["checkpointId"]
    shown.append(project.cli("diff", undo).stdout)
    assert [secret for secret in (old, new) for text in shown if secret in text] == []


def test_an_ignored_file_stays_unshown_when_its_folder_and_its_rule_are_gone(project):
    saved = checkpoint(project.write({".gitignore": "private/\n", "private/customers.csv": "Alice"}))
    project.git("clean", "-qfdX")
    undo = roll_back(project, saved)["checkpointId"]
    redo = roll_back(project, undo)["checkpointId"]
    project.write({".gitignore": ""})
    assert [files(project, name)["private/customers.csv"].get("diff") for name in (undo, redo)] == [None] * 2


def test_for_a_change_it_shows_what_that_change_did(project):
    made = project.call("record_decision", title="Cents", context="a", decision="b", consequences="c")
    project.write({made["file"]: "Rewritten\n", "plain.py": "RATE = 2\n"})
    found = files(project, made["checkpointId"])
    assert "plain.py" not in found
    assert "Cents" in found[made["file"]]["diff"]


def test_an_unknown_checkpoint_is_a_clear_error(project):
    output = project.cli("diff", "nothing")
    assert output.code == 1
    assert "There is no checkpoint" in output.stderr
