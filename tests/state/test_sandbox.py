"""Working where HEXACORE_HOME can't be written, as in an agent's sandbox."""

import os
import subprocess

import pytest

from tests.faults.victims import heed_permissions
from tests.support.workspace import HEXACORE, Output, Scratch
from tests.verify.support import TAX_TEST, checkpoint, commit, shop


@pytest.fixture(params=["absent", "empty", "used"])
def project(request, scratch, tmp_path, monkeypatch):
    """A project whose home is read-only, or would lie in a read-only folder."""
    (outside := tmp_path / "outside").mkdir()
    monkeypatch.setenv("HEXACORE_HOME", str(outside / "home" if request.param == "absent" else outside))
    commit(shop(scratch))
    if request.param == "used":
        checkpoint(scratch)
        scratch.call("verify_work")
    subprocess.run(["chmod", "-R", "a-w", outside], check=True)
    before = Scratch(outside).tree()
    yield scratch
    assert Scratch(outside).tree() == before
    subprocess.run(["chmod", "-R", "u+w", outside], check=True)


def sandboxed(scratch, *arguments):
    (temporary := scratch.root.with_name("temporary")).mkdir(exist_ok=True)
    ended = subprocess.run(
        [HEXACORE, *arguments],
        cwd=scratch.root,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=heed_permissions,
        capture_output=True,
        text=True,
    )
    assert list(temporary.iterdir()) == []
    return Output(ended.returncode, ended.stdout, ended.stderr)


@pytest.mark.slow
def test_verify_qa_and_arch_give_their_true_verdicts(project):
    commands = (["verify"], ["qa", "--checks", "test"], ["arch"])
    project.replace("shop.py", "a + b", "b + a")
    assert [sandboxed(project, *command).code for command in commands] == [0, 0, 0]
    project.replace("shop.py", "b + a", "b - a")
    assert [sandboxed(project, *command).code for command in commands] == [2, 2, 0]
    project.replace("shop.py", "b - a", "b + a")
    project.replace("tests/test_shop.py", TAX_TEST, "")
    assert sandboxed(project, "verify").json["findings"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["checkpoint Mine", "scaffold python orders"])
def test_what_could_not_be_undone_is_refused(project, command):
    before = project.tree()
    output = sandboxed(project, *command.split())
    assert output.code == 1
    assert "set HEXACORE_HOME" in output.stderr
    assert project.tree() == before
