import os
import shutil

import pytest

from hexacore.tasks.checks.result_cache import recall
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import detect_projects
from tests.support.toolchains import require_program
from tests.verify.support import TAX_TEST, checkpoint, commit, runs, shop, verify


@pytest.fixture
def project(scratch):
    scratch.write({".gitignore": ".env*\n.venv\nsecrets/\n", ".venv/bin/python3": "#!/bin/sh\n"})
    (scratch.root / ".venv/bin/python3").chmod(0o755)
    scratch.write({".venv/lib/python3.12/site-packages/six-1.0.dist-info/METADATA": "", ".env": "A=1"})
    return commit(shop(scratch))


@pytest.mark.slow
def test_a_green_answer_is_repeated_without_running_anything(project):
    first = verify(project)
    project.write({".venv/lib/python3.12/site-packages/__pycache__/six.pyc": "", ".hexagen/plans/a.md": ""})
    again = project.cli("verify").json
    assert first["cached"] is False
    assert again["cached"] is True
    assert len(runs(project)) == 1
    assert [again[key] for key in ("verdict", "treeHash", "qa")] == [
        first[key] for key in ("verdict", "treeHash", "qa")
    ]
    assert verify(project, fresh=True)["cached"] is False
    assert len(runs(project)) == 2


@pytest.mark.slow
def test_anything_else_that_could_change_the_outcome_runs_the_checks_again(project, monkeypatch):
    packages = project.root / ".venv/lib/python3.12/site-packages"
    project.replace(".hexagen/stacks.yaml", "{", '{"projects": {".": {"envFile": ["secrets/test"]}}, ')
    verify(commit(project.write({"secrets/test": "B=1"})))
    for change in (
        lambda: project.replace("shop.py", "a + b", "b + a"),
        lambda: commit(project),
        lambda: project.write({".env": "A=2"}),
        lambda: project.write({"secrets/test": "B=2"}),
        lambda: monkeypatch.setenv("DATABASE_URL", "sqlite://"),
        lambda: (packages / "six-1.0.dist-info").rename(packages / "six-2.0.dist-info"),
        lambda: project.write({".venv/bin/python3": "#!/bin/sh\n# A newer one.\n"}),
        lambda: shutil.rmtree(project.private.root / "local/ledger"),
        lambda: [path.write_text("{") for path in project.private.root.glob("local/verifications/*")],
    ):
        change()
        assert [verify(project)["cached"] for _ in range(2)] == [False, True]
    for other in ({"since": checkpoint(project)}, {"checks": ["test", "build"]}, {"affected": True}):
        assert not verify(project, **other)["cached"]


def test_a_red_result_is_always_run_again_and_spoils_the_green_before_it(project):
    toggle = "\n\ndef test_coin():\n    import os\n    assert not os.path.exists('../tails')\n"
    project.replace("tests/test_shop.py", TAX_TEST, TAX_TEST + toggle)
    assert verify(project)["verdict"] == "verified"
    (project.root.parent / "tails").touch()
    assert not project.call("run_quality_assurance")["passed"]
    assert [verify(project)["verdict"] for _ in range(2)] == ["red", "red"]
    assert len(runs(project)) == 4


def test_the_ledger_recalls_a_whole_run_with_todays_toolchain(scratch, monkeypatch):
    scratch.write(
        {"pyproject.toml": "", "test_a.py": "def test_a(): pass\n", "test_b.py": "def test_b(): pass\n"}
    )
    workspace = Workspace(scratch.root)
    asked = (workspace, detect_projects(workspace)[0], "test", current_tree(workspace))
    scratch.call("run_quality_assurance", scope="test_a.py")
    assert recall(*asked) is None
    scratch.call("run_quality_assurance")
    assert recall(*asked).outcomes == {"test_a.py::test_a": "passed", "test_b.py::test_b": "passed"}
    monkeypatch.setenv("PYTEST_ADDOPTS", os.environ.get("PYTEST_ADDOPTS", "") + " -k a")
    assert recall(*asked) is None


@pytest.mark.toolchain
def test_a_real_toolchains_own_caches_do_not_spoil_the_answer(scratch):
    require_program("go")
    test = 'package shop\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {}\n'
    commit(scratch.write({"go.mod": "module shop\n\ngo 1.19\n", "shop_test.go": test}))
    answers = [verify(scratch) for _ in range(2)]
    assert [(answer["verdict"], answer["cached"]) for answer in answers] == [
        ("verified", False),
        ("verified", True),
    ]
