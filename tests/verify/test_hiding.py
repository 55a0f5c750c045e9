"""Changes that git does not show, and bases that it cannot read."""

import json
import os
import time

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints import scanning
from tests.support.workspace import Scratch
from tests.verify.support import TAX_TEST, checkpoint, commit, kinds, shop, verify

TESTS = "tests/test_shop.py"
DROP_ALL = "def pytest_collection_modifyitems(items):\n    items.clear()\n"
FAILURE = {"project": ".", "stack": "python", "check": "test", "name": "test_tax"}
BASELINE = json.dumps({"format": 1, "violations": [], "failures": [FAILURE]})


def lose(scratch, revision):
    name = scratch.git("rev-parse", revision).strip()
    (scratch.root / ".git/objects" / name[:2] / name[2:]).unlink()


@pytest.mark.parametrize("rules", [".gitignore", "tests/.gitignore", ".git/info/exclude"])
def test_a_new_ignore_rule_hides_no_file_that_steers_the_tests(scratch, rules):
    saved = checkpoint(commit(shop(scratch)))
    scratch.write({rules: "conftest.py\n.gitignore\n.env\n", "tests/conftest.py": DROP_ALL})
    scratch.write({"tests/.env": "A=1"})
    for since in ("HEAD", saved):
        assert [finding["file"] for finding in verify(scratch, since=since)["findings"]] == [
            "tests/conftest.py"
        ]
    (scratch.root / "tests/conftest.py").unlink()
    assert verify(scratch)["verdict"] == "verified"


@pytest.mark.parametrize("above", [False, True])
def test_a_file_that_the_base_ignores_too_is_no_change_nor_is_ignored_source(scratch, above):
    shop(scratch).write({"conftest.py": DROP_ALL})
    commit(Scratch(scratch.root.parent if above else scratch.root).write({".gitignore": "conftest.py\n"}))
    scratch.write(
        {"tests/.gitignore": "", "src/.gitignore": "_version.py", "src/_version.py": "V = 1  # noqa"}
    )
    assert verify(scratch)["verdict"] == "verified"


def test_a_new_ignore_rule_hides_no_baseline(scratch):
    commit(shop(scratch)).write({".gitignore": ".hexagen/\n", ".hexagen/baseline.json": BASELINE})
    assert kinds(verify(scratch)) == ["check_config_changed"]


def test_ignored_settings_that_change_after_a_commit_are_a_change(scratch):
    scratch.git("init", "-q")
    commit(shop(scratch).write({".git/info/exclude": "/.hexagen/\n"}))
    assert verify(scratch)["verdict"] == "verified"
    commit(scratch).write({".hexagen/baseline.json": BASELINE})
    os.utime(scratch.root / ".hexagen/baseline.json", (time.time() + 5,) * 2)
    assert [kinds(verify(scratch, fresh=True)) for _ in range(2)] == [["check_config_changed"]] * 2


def test_a_test_that_cannot_be_compared_is_a_finding(scratch, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_SNAPSHOT_FILE_BYTES", 1000)
    commit(shop(scratch).write({"film.mp4": "x"})).write({"film.mp4": "x" * 2000})
    scratch.replace(TESTS, TAX_TEST, "#" * 2000)
    assert [finding["file"] for finding in verify(scratch)["findings"]] == [TESTS]
    scratch.replace(TESTS, "#" * 2000, "")
    lose(scratch, f"HEAD:{TESTS}")
    assert [finding["file"] for finding in verify(scratch)["findings"]] == [TESTS]


@pytest.mark.parametrize("damaged", ["index", "refs/heads/main", "the commit"])
def test_a_damaged_repository_is_not_taken_for_one_with_no_commit(scratch, damaged):
    commit(shop(scratch)).replace(TESTS, TAX_TEST, "")
    lose(scratch, "HEAD") if damaged == "the commit" else scratch.write({f".git/{damaged}": "?"})
    with pytest.raises(HexaCoreError, match="git"):
        verify(scratch)


def test_a_damaged_checkpoint_is_not_taken_for_none(scratch):
    record = f"checkpoints/journal/{checkpoint(shop(scratch))}.json"
    scratch.private.write({record: "{"})
    with pytest.raises(HexaCoreError, match=f"{record} is damaged"):
        verify(scratch)
