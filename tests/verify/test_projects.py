"""Which projects a verification checks."""

import json
import shutil

import pytest

from tests.verify.support import commit, kinds, shop, verify

WAYS = {
    "a setting": {".hexagen/stacks.yaml": {"projects": {"api": {"dependsOn": ["lib"]}}}},
    "a path": {"api/pyproject.toml": '[tool.uv.sources]\nlib = { path = "../lib" }\n'},
    "a name": {"api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["lib"]\n'},
}


def projects(scratch, way):
    shop(scratch, ("api", "lib", "web")).write({"lib/pyproject.toml": '[project]\nname = "lib"\n'})
    for path, more in WAYS[way].items():
        scratch.write(
            {path: more if isinstance(more, str) else json.dumps(json.loads(scratch.read(path)) | more)}
        )
    return commit(scratch)


def checked(result):
    return [check["dir"] for check in result["qa"]]


@pytest.mark.parametrize("way", WAYS)
def test_a_change_selects_its_project_and_those_that_depend_on_it(scratch, way):
    projects(scratch, way).replace("api/shop.py", "a + b", "a - b")
    assert checked(verify(scratch)) == ["api"]
    commit(scratch).replace("lib/shop.py", "a + b", "b + a")
    for affected in (False, True):
        result = verify(scratch, affected=affected)
        assert result["verdict"] == "red"
        assert checked(result) == ["api", "lib"]


def test_what_used_a_renamed_or_deleted_project_is_checked(scratch):
    projects(shop(scratch), "a name").replace("lib/pyproject.toml", '"lib"', '"library"')
    assert "api" in checked(verify(scratch))
    shutil.rmtree(scratch.root / "lib")
    result = verify(scratch, affected=True)
    assert result["verdict"] == "suspect"
    assert set(kinds(result)) == {"test_removed"}
    assert "api" in checked(result)
