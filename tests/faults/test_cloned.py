"""Whatever a clone's links and texts name, nothing outside the workspace is read or written."""

import json
import os

import pytest

from tests.faults.cloning import MARK, answers, clone, contents, plant, use, watching
from tests.faults.victims import home_at
from tests.support.workspace import Scratch

pytestmark = pytest.mark.slow

# A link in one of these stops nearly every tool, and would hide what the other links do.
GATES = (
    *(".hexagen/stacks.yaml", ".hexagen/format.json", ".hexagen/.gitignore", ".hexagen/telemetry.log"),
    *("hexacore.json", "pyproject.toml", ".env.test", ".adr-dir"),
)
LOCAL = tuple(f".hexagen/{name}" for name in ("local", "checkpoints", "runs", "logs", "cache"))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cloned").resolve()
    with home_at(folder / "home"):
        calls = use(origin := Scratch(folder / "origin"))
        yield origin, calls, plant(origin, folder / "outside").root


def entries(origin, is_wanted):
    paths = (path for path in origin.root.rglob("*") if ".git" not in path.parts and is_wanted(path))
    return [path.relative_to(origin.root).as_posix() for path in paths]


def assert_kept_inside(world, folder, files=None, links=()):
    origin, calls, outside = world
    shop = clone(origin, folder, files, {name: outside / name for name in links})
    before = contents(outside)
    with watching(outside) as touched:
        said = list(answers(shop, calls))
    assert touched == set()
    assert [text for text in said if MARK in text] == []
    assert contents(outside) == before
    return [text for text in said if not text.startswith("Refused")]


def test_the_watch_notices_a_read_and_a_plain_clone_answers(world, tmp_path):
    _, calls, outside = world
    with watching(outside) as touched:
        assert MARK in json.dumps(Scratch(outside).call("search_knowledge_base", query="refunds"))
    assert touched
    assert len(assert_kept_inside(world, tmp_path)) > len(calls)


def test_every_committed_file_as_a_link(world, tmp_path):
    files = [name for name in entries(world[0], os.path.isfile) if not name.startswith(GATES + LOCAL)]
    assert len(assert_kept_inside(world, tmp_path, links=files)) > 20


@pytest.mark.parametrize("name", [*GATES, *LOCAL, ".hexagen"])
def test_a_link_in_a_place_that_every_tool_needs(world, tmp_path, name):
    assert_kept_inside(world, tmp_path, links=[name])


@pytest.mark.parametrize("place", LOCAL)
def test_every_local_file_as_a_link(world, tmp_path, place):
    files = [name for name in entries(world[0], os.path.isfile) if name.startswith(place)]
    assert assert_kept_inside(world, tmp_path, links=[name for name in files if not name.endswith(".lock")])


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_every_folder_at_one_depth_as_a_link(world, tmp_path, depth):
    folders = [
        name
        for name in entries(world[0], os.path.isdir)
        if name.count("/") == depth - 1 and name != ".hexagen" and not name.startswith(LOCAL)
    ]
    assert folders
    assert assert_kept_inside(world, tmp_path, links=folders)


def texts_naming(place):
    """For each, one clone: a mistake in the settings would hide the rest."""
    request = {"description": "Fees", "targetStack": "python", "targetDir": place, "slices": ["fees"]}
    exported = {
        "id": "old",
        "title": "Old",
        "problem": "a",
        "solution": "b",
        "exportedTo": f"{place}/AGENTS.md",
    }
    settings = {
        "env file": {"projects": {".": {"envFile": [f"{place}/.env.test"]}}},
        "project": {"projects": {place: {"stack": "python"}}},
        "report": {"defaults": {"checks": {"test": {"run": ["true"], "reportPath": f"{place}/*.md"}}}},
        "layout": {"stacks": {"python": {"layout": [f"{place}/app/{{slice}}"], "dependsOn": [place]}}},
    }
    plan = json.dumps({"kind": "orchestrate", "request": request})
    records = {
        ".adr-dir": f"{place}/docs/adr\n",
        ".hexagen/plans/p.md": f"---\ncwd: {place}\n---\n- [ ] One\n  Checks: test\n",
        ".hexagen/plans/flow.md": f"---\n{plan}\n---\n- [ ] rules\n",
        ".hexagen/skills/a.md": f"---\nid: {place}/a\nformerIds: [{place}/b]\n---\n# Refunds\n\nIn cents.\n",
        ".hexagen/learning.json": json.dumps({"version": 1, "lessons": [exported]}),
        ".hexagen/registry/projects/proj-x.yml": f"type: project\nuid: {place}/x\ntitle: Refunds\n",
        ".hexagen/templates/python/parts/end.j2": f'{{% include "{place}/AGENTS.md" %}}\n',
        "app/uses.py": f"import sys\nsys.path.append({place!r})\n",
        "tsconfig.json": json.dumps({"extends": f"{place}/hexacore.json"}),
        "app/uses.ts": f'import "{place}/app/money";\n',
    }
    return {name: {".hexagen/stacks.yaml": json.dumps(stacks)} for name, stacks in settings.items()} | {
        "records": records,
        "audit": {"hexacore.json": json.dumps({"architecture": {"layout": [f"{place}/{{slice}}/**"]}})},
    }


@pytest.mark.parametrize(
    "spell", [str, lambda outside: f"../../{outside.parent.name}/outside"], ids=["/", ".."]
)
@pytest.mark.parametrize("name", texts_naming(""))
def test_a_text_that_names_a_place_outside(world, tmp_path, name, spell):
    assert (tmp_path / "shop" / spell(world[2])).resolve() == world[2]
    assert_kept_inside(world, tmp_path, files=texts_naming(spell(world[2]))[name])


def test_no_flow_follows_a_plan_or_a_link_out(world, tmp_path, home):
    origin, _, outside = world
    shop = clone(origin, tmp_path, texts_naming(str(outside))["records"], {"app": outside / "app"})
    shop.env["HEXACORE_HOME"], before = str(home), contents(outside)
    patch = {"edits": [{"file": "app/money.py", "search": "CENTS", "replace": "PENCE"}]}
    for command in (
        ["resume", "flow"],
        ["orchestrate", "python", "bills"],
        ["call", "apply_patch", json.dumps(patch)],
    ):
        output = shop.cli(*command)
        assert output.code != 0, output
        assert MARK not in output.stdout + output.stderr, output
    assert contents(outside) == before
