"""Both ways against the real `hxc`."""

import json

import pytest
import yaml

from tests.registry.support import hxc, ids


def test_a_registry_that_hxc_made_opens_as_it_is(scratch, user):
    root = user / "registry"
    hxc("init", root, "--no-git")
    hxc("create", "program", "Año nuevo", "--no-commit")
    [program] = scratch.call("list_entities")["entities"]
    description = "A long description: " + "it wraps over lines, " * 9 + "\nand has a second."
    options = [
        "--description",
        description,
        "--tags",
        "api",
        "123",
        "--due-date",
        "2020-06-01",
        "--no-commit",
    ]
    hxc("create", "project", "API redesign", "--parent", program["uid"], *options)

    on_disk = [yaml.safe_load(path.read_text()) for path in sorted(root.glob("*/*.yml"))]
    assert scratch.call("list_entities", sort_by="id")["entities"] == on_disk
    assert ids(scratch.call("list_entities", parent="ano_nuevo", tags=["123"])) == ["api_redesign"]
    checked = scratch.cli("registry", "validate").json
    assert checked["valid"] is True
    assert checked["warnings"] == []

    changes = {"set_description": "Short", "add_tags": ["x"], "add_related": ["ano_nuevo"]}
    edited = scratch.call("edit_entity", identifier="api_redesign", **changes)["entity"]
    assert json.loads(hxc("show", "api_redesign", "--format", "json")) == edited
    hxc("validate")


@pytest.mark.slow
def test_hxc_reads_and_edits_what_hexacore_wrote(scratch, monkeypatch):
    root = scratch.root / ".hexagen/registry"
    scratch.cli("registry", "init")
    # The first would be a number to YAML.
    uids = iter(["12345678", "1e345678", "abcd1234", "abcd5678"])
    monkeypatch.setattr("hexacore.memory.registry.edits._random_uid", lambda: next(uids))
    scratch.call("create_entity", type="program", title="yes", id="007")
    for kind in ("project", "mission", "action"):
        details = {"description": "One\n\n# two ✓", "tags": ["a, b", "1.0"], "due_date": "2020-01-02"}
        scratch.call("create_entity", type=kind, title=f"{kind}: «x»", parent="007", **details)
    scratch.call(
        "edit_entity", identifier="007", add_children=["project_x", "action_x"], add_related=["action_x"]
    )
    scratch.call("edit_entity", identifier="mission_x", set_due_date="2999/1/1")
    scratch.call("delete_entity", identifier="action_x", force=True)

    hxc("validate", cwd=root)
    for entity in scratch.call("list_entities")["entities"]:
        assert json.loads(hxc("show", entity["uid"], "--format", "json", cwd=root)) == entity
    due = hxc("list", "all", "--after", "2500-01-01", "--parent", "12345678", "--format", "id", cwd=root)
    assert due.split() == ["mission_x"]
    hxc("edit", "project_x", "--set-status", "on-hold", "--no-commit", cwd=root)
    assert ids(scratch.call("list_entities", status="on-hold")) == ["project_x"]
