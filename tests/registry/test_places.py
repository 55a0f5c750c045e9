"""Finding the registry, one outside the workspace, and the command line."""

import json
import os

import pytest
import yaml

from tests.registry.support import PLATFORM, REFUNDS, files, ids, refused, registry_at
from tests.support.workspace import Scratch


def test_the_order_in_which_a_registry_is_found(scratch, user, tmp_path, monkeypatch):
    def make(folder, title):
        Scratch(folder).write({"actions/act-1.yml": f"{{type: action, uid: '1', id: {title}, title: x}}"})
        return str(folder)

    Scratch(user).write({".hxc/config.json": json.dumps({"registry_path": make(tmp_path / "a", "hxc")})})
    assert ids(scratch.call("list_entities")) == ["hxc"]
    make(scratch.root / ".hexagen/registry", "own")
    assert ids(scratch.call("list_entities")) == ["own"]
    monkeypatch.setenv("HEXACORE_REGISTRY", make(tmp_path / "b", "variable"))
    assert ids(scratch.call("list_entities")) == ["variable"]
    assert ids(scratch.cli("registry", "list", "--registry", make(tmp_path / "c", "flag")).json) == ["flag"]


def test_a_named_folder_that_is_no_registry_is_an_error_and_not_passed_over(shop, tmp_path, monkeypatch):
    for folder in (tmp_path / "absent", tmp_path):
        monkeypatch.setenv("HEXACORE_REGISTRY", str(folder))
        assert "is not a registry" in refused(shop, "create_entity", type="action", title="x")
    assert "is not a registry" in shop.cli("mcp", "--registry", "absent").stderr


@pytest.mark.parametrize("settings", ["{", "[]", '{"registry_path": "/gone/away"}', '{"registry_path": 3}'])
def test_unusable_settings_of_hxc_mean_no_registry(scratch, user, settings):
    Scratch(user).write({".hxc/config.json": settings})
    assert "There is no registry" in refused(scratch, "list_entities")


def test_an_outside_registry_is_journaled_in_the_home_and_rolled_back(scratch, user, tmp_path, monkeypatch):
    outside = registry_at(tmp_path.resolve() / "outside")
    monkeypatch.setenv("HEXACORE_REGISTRY", str(outside.root))
    before = outside.tree()
    gone = scratch.call("delete_entity", identifier="P-001", force=True)
    assert gone["file_path"] == str(outside.root / "projects/proj-bbbb0001.yml")
    assert os.listdir(scratch.root) == []
    assert not (outside.root / ".hexagen").exists()
    assert list(user.glob(f".hexacore/registries/**/{gone['checkpoint_id']}.json"))
    [listed] = scratch.call("list_checkpoints")["checkpoints"]
    assert listed["id"] == gone["checkpoint_id"]
    assert listed["label"] == f"Delete project P-001 in {outside.root}"

    monkeypatch.delenv("HEXACORE_REGISTRY")
    undone = scratch.call("rollback_changes", checkpointId=gone["checkpoint_id"])
    assert outside.tree() == before
    scratch.call("rollback_changes", checkpointId=undone["checkpointId"])
    assert not (outside.root / "projects/proj-bbbb0001.yml").exists()

    [record] = user.glob(".hexacore/registries/*/root.json")
    record.write_text('{"format": 2}')
    assert "newer HexaCore" in refused(scratch, "rollback_changes", checkpointId=gone["checkpoint_id"])


@pytest.mark.slow
def test_in_the_home_folder_a_registry_needs_no_workspace(user):
    at_home = Scratch(user)
    assert "not a project" in at_home.cli("registry", "init").stderr
    assert at_home.cli("registry", "init", "work").code == 0
    at_home.env["HEXACORE_REGISTRY"] = "~/work"
    made = at_home.cli("call", "create_entity", '{"type": "action", "title": "x"}').json
    assert at_home.cli("rollback", made["checkpoint_id"]).json["deleted"] == [
        f"actions/act-{made['uid']}.yml"
    ]
    assert "not a project" in at_home.cli("arch").stderr
    assert sorted(os.listdir(user)) == [".hexacore", "work"]


def test_links_in_a_cloned_repository_lead_nowhere(scratch, tmp_path):
    private = registry_at(tmp_path / "private")
    before = private.tree()
    own = scratch.root / ".hexagen/registry"
    own.parent.mkdir()
    own.symlink_to(private.root)
    assert "outside the workspace" in refused(scratch, "list_entities")
    own.unlink()
    own.mkdir()
    (own / "projects").symlink_to(private.root / "projects")
    assert scratch.call("list_entities")["count"] == 0
    assert "outside the registry" in refused(scratch, "create_entity", type="project", title="x")
    assert private.tree() == before


@pytest.mark.slow
def test_init_adds_only_what_is_absent_and_can_be_undone(scratch):
    made = scratch.cli("registry", "init").json
    assert scratch.call("list_entities")["entities"] == []
    before = files(scratch)
    assert scratch.cli("registry", "init").json["created"] == []
    assert files(scratch) == before
    scratch.call("rollback_changes", checkpointId=made["checkpoint_id"])
    assert "There is no registry" in refused(scratch, "list_entities")
    scratch.write({"src/main.py": ""})
    assert "in use for something else" in scratch.cli("registry", "init", "src").stderr


@pytest.mark.slow
def test_list_and_show(shop):
    listed = shop.cli("registry", "list", "project", "--status", "active", "--tag", "api", "--format", "yaml")
    assert ids(yaml.safe_load(listed.stdout)) == ["P-001"]
    assert shop.cli("registry", "show", "P-001").json == shop.call("get_entity", identifier="P-001")
    assert shop.cli("registry", "show", "--raw", "P-001").stdout == shop.read(REFUNDS)
    assert shop.cli("registry", "list", "--tag", "money", "project").json["count"] == 1
    missing = shop.cli("registry", "show", "nobody")
    assert missing.code == 1
    assert missing.stdout == ""


def test_validate(shop):
    clean = shop.cli("registry", "validate")
    assert clean.code == 0
    assert clean.json["errors"] == []
    assert clean.json["warnings"] == []
    shop.replace(PLATFORM, "children: [bbbb0002]", "parent: M-001\nchildren: [lost]\nrelated: [gone]")
    shop.replace(REFUNDS, "'2020-03-01'", "2020-03-01")
    copy = shop.read(".hexagen/registry/projects/proj-bbbb0002.yml")
    shop.write({".hexagen/registry/projects/copy.yml": copy, ".hexagen/registry/actions/act-1.yml": "["})
    broken = shop.cli("registry", "validate")
    assert broken.code == 2
    assert broken.json["valid"] is False
    assert broken.json["entities_checked"] == 6
    for kind, causes in {
        "errors": ["not valid YAML", "share the uid", "share the id", "'lost' names no entity", "cycle"],
        "warnings": ["not a bare uid", "'gone' names no", "does not list it", "write '2020-03-01'"],
    }.items():
        for cause, sentence in zip(causes, broken.json[kind], strict=True):
            assert cause in sentence
