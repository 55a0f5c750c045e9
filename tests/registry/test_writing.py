import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from hexacore.models.errors import HexaCoreError
from tests.registry.support import PLATFORM, REFUNDS, files, ids, refused


def entity(scratch, identifier):
    return scratch.call("get_entity", identifier=identifier)["entity"]


def test_creating_and_its_rollback(shop):
    before = files(shop)
    result = shop.call("create_entity", type="action", title="Día: uno", parent="P-001", tags=["a", "a"])
    assert re.fullmatch("[0-9a-f]{8}", result["uid"])
    assert result["file_path"] == f".hexagen/registry/actions/act-{result['uid']}.yml"
    made = entity(shop, "dia_uno")
    assert made == result["entity"]
    assert made["status"] == "active"
    assert made["start_date"] == date.today().isoformat()
    assert made["parent"] == "bbbb0001"
    assert made["tags"] == ["a"]
    assert shop.call("rollback_changes", checkpoint_id=result["checkpoint_id"])["applied"]
    assert files(shop) == before


def test_an_id_is_unique(shop):
    assert "already names projects/" in refused(shop, "create_entity", type="action", title="x", id="p-001")
    assert "already names" in refused(shop, "edit_entity", identifier="P-002", set_id="bbbb0001")
    again = shop.call("create_entity", type="program", title="Platform")
    assert again["id"] == f"platform_{again['uid']}"
    assert shop.call("edit_entity", identifier="P-002", set_id="p-002")["entity"]["id"] == "p-002"


def test_of_several_writers_of_one_id_only_one_wins(shop):
    def create(number):
        try:
            return shop.call("create_entity", type="action", title=f"A{number}", id="A")["success"]
        except HexaCoreError:
            return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(create, range(6))) == 1


@pytest.mark.parametrize(
    ("identifier", "arguments", "cause"),
    [
        ("P-001", {"set_parent": "nobody"}, "no entity 'nobody'"),
        ("P-001", {"add_children": ["nobody"]}, "no entity 'nobody'"),
        ("P-001", {"add_related": ["P-001"]}, "itself"),
        ("P-001", {"set_parent": "P-001"}, "cycle"),
        ("PLATFORM", {"set_parent": "M-001"}, "cycle"),
        ("PLATFORM", {"set_parent": "P-002"}, "cycle"),
        ("M-001", {"add_children": ["PLATFORM"]}, "cycle"),
        ("P-002", {"set_parent": "M-001", "add_children": ["P-001"]}, "cycle"),
        ("P-001", {"set_uid": "x"}, "unknown argument"),
        ("P-001", {"set_title": " "}, "title is empty"),
        ("P-001", {"set_status": "done"}, "unknown status"),
        ("P-001", {"set_title": "New", "set_due_date": "03/04/2021"}, "ambiguous"),
        ("P-001", {"set_description": "x" * 100_001}, "at most 100000"),
        ("P-001", {}, "nothing to change"),
    ],
)
def test_a_bad_edit_changes_nothing(shop, identifier, arguments, cause):
    assert cause in refused(shop, "edit_entity", identifier=identifier, **arguments)


def test_a_new_entity_needs_a_title_and_a_parent_that_exists(shop):
    assert "title is empty" in refused(shop, "create_entity", type="action", title="")
    assert "no entity" in refused(shop, "create_entity", type="action", title="x", parent="nobody")


def test_editing_and_its_rollback(shop):
    before = files(shop)
    result = shop.call(
        "edit_entity",
        identifier="P-001",
        set_id="R",
        set_status="on hold",
        set_category="",
        set_completion_date="2021-1-2",
        add_tags=["new", "API"],
        remove_tags=["money", "absent"],
        remove_related=["P-002"],
        add_related=["M-001"],
    )
    after = entity(shop, "R")
    assert after == result["entity"]
    assert result["file_path"] == REFUNDS
    assert len(result["changes"]) == 8
    assert after["uid"] == "bbbb0001"
    assert after["status"] == "on-hold"
    assert after["completion_date"] == "2021-01-02"
    assert after["tags"] == ["api", "new"]
    assert after["related"] == ["cccc0001"]
    assert "category" not in after
    shop.call("rollback_changes", checkpointId=result["checkpoint_id"])
    assert files(shop) == before


def test_an_edit_that_changes_nothing_makes_no_checkpoint(shop):
    result = shop.call("edit_entity", identifier="P-001", set_status="active", add_tags=["api"])
    assert result["changes"] == []
    assert result["checkpoint_id"] is None
    assert shop.call("list_checkpoints")["checkpoints"] == []


def test_a_link_is_undone_on_whichever_side_holds_it(shop):
    shop.call("edit_entity", identifier="P-002", set_parent="M-001")
    assert entity(shop, "PLATFORM")["children"] == []
    shop.call("edit_entity", identifier="PLATFORM", remove_children=["P-001"])
    assert ids(shop.call("list_entities", parent="PLATFORM")) == []


def test_links_written_by_id_survive_a_new_id(shop):
    shop.replace(PLATFORM, "bbbb0002", "P-002")
    shop.call("edit_entity", identifier="P-002", set_id="P-9")
    assert entity(shop, "PLATFORM")["children"] == ["bbbb0002"]


def test_one_edit_gives_a_new_id_and_a_new_parent(shop):
    shop.replace(PLATFORM, "bbbb0002", "P-002")
    edited = shop.call("edit_entity", identifier="P-002", set_id="P-9", set_parent="P-001")["entity"]
    assert edited["id"] == "P-9"
    assert edited["parent"] == "bbbb0001"
    assert entity(shop, "PLATFORM")["children"] == []


def test_an_edit_mends_a_wrong_value_and_its_id_stays_taken_meanwhile(shop):
    shop.replace(REFUNDS, "'2020-03-01'", "01/03/2020")
    assert "already names" in refused(shop, "create_entity", type="action", title="x", id="P-001")
    assert "ambiguous" in refused(shop, "edit_entity", identifier="P-001", set_title="New")
    assert "damaged" not in shop.call("edit_entity", identifier="P-001", set_due_date="2020-03-01")
    assert "due_date: '2020-03-01'\n" in shop.read(REFUNDS)


def test_deleting_asks_first_takes_the_links_along_and_can_be_undone(shop):
    shop.call("edit_entity", identifier="PLATFORM", add_children=["P-001"])
    before = files(shop)
    asked = shop.call("delete_entity", identifier="P-001")
    assert asked["success"] is False
    assert asked["confirmation_required"] is True
    assert asked["file_path"] == REFUNDS
    assert asked["unlinked"] == ["children of program PLATFORM", "parent of mission M-001"]
    assert files(shop) == before

    done = shop.call("delete_entity", identifier="P-001", force=True)
    assert done["success"] is True
    assert done["unlinked"] == asked["unlinked"]
    assert not (shop.root / REFUNDS).exists()
    assert "parent" not in entity(shop, "M-001")
    assert entity(shop, "PLATFORM")["children"] == ["bbbb0002"]
    shop.call("rollback_changes", checkpointId=done["checkpoint_id"])
    assert files(shop) == before


def test_an_id_that_two_types_share_needs_the_uid_or_the_type(shop):
    shop.replace(PLATFORM, "PLATFORM", "P-001")
    assert "several entities" in refused(shop, "delete_entity", identifier="P-001", force=True)
    assert shop.call("get_entity", identifier="P-001", entity_type="program")["file_path"] == PLATFORM
