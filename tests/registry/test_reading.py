from datetime import date, timedelta

import pytest

from hexacore.memory.registry import overdue, registry_problems, require_entity
from hexacore.models.errors import HexaCoreError
from tests.registry.support import REFUNDS, ids, refused

BAD = ".hexagen/registry/actions/act-bad.yml"
START = "type: action\nuid: bad\nid: A-1\ntitle: Bad\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "P-002 M-001 PLATFORM P-001"),
        ({"entity_type": "Projects"}, "P-002 P-001"),
        ({"entityType": "action"}, ""),
        ({"status": "Active"}, "PLATFORM P-001"),
        ({"status": "any", "max_items": 2, "offset": 1}, "M-001 PLATFORM"),
        ({"tags": ["API", "money"]}, "P-001"),
        ({"tags": '["api"]'}, "P-002 P-001"),
        ({"category": "payments"}, "P-001"),
        ({"parent": "PLATFORM"}, "P-002 P-001"),
        ({"parent": "proj-bbbb0001"}, "M-001"),
        ({"due_before": "2020-03-01"}, "P-002 P-001"),
        ({"due_after": "2020-3-1"}, "M-001 P-001"),
        ({"sort_by": "due_date"}, "P-002 P-001 M-001 PLATFORM"),
        ({"sort_by": "due_date", "descending": True}, "M-001 P-001 P-002 PLATFORM"),
    ],
)
def test_listing(shop, arguments, expected):
    result = shop.call("list_entities", **arguments)
    assert result["success"] is True
    assert ids(result) == expected.split()
    assert result["count"] == len(expected.split())
    assert "damaged" not in result


@pytest.mark.parametrize(
    ("query", "expected"),
    [("REFUND", "P-001"), ("cafe", "P-001"), ("redesign api", "P-002"), ("c++", "P-001"), (".*", "")],
)
def test_search_covers_title_and_description(shop, query, expected):
    assert ids(shop.call("search_entities", query=query)) == expected.split()
    assert ids(shop.call("search_entities", query=query, status="planned")) == []


@pytest.mark.parametrize("identifier", ["P-001", "p-001 ", "bbbb0001", "proj-bbbb0001"])
def test_an_entity_is_found_by_id_or_by_uid_with_or_without_its_prefix(shop, identifier):
    result = shop.call("get_entity", identifier=identifier)
    assert result["entity"]["title"] == "Refunds"
    assert result["file_path"] == REFUNDS


def test_bad_questions_get_a_sentence(shop):
    assert "did you mean 'P-001'" in refused(shop, "get_entity", identifier="P-0011")
    assert "no entity" in refused(shop, "get_entity", identifier="prog-bbbb0001")
    assert "no entity" in refused(shop, "get_entity", identifier="../../../config")
    assert "did you mean 'sort_by'" in refused(shop, "list_entities", sortby="id")
    assert "did you mean 'active'" in refused(shop, "list_entities", status="activ")
    assert "due_before: '01/02/2020' is ambiguous" in refused(shop, "list_entities", due_before="01/02/2020")
    assert "empty" in refused(shop, "search_entities", query=" ")


def test_properties(shop):
    def value(**arguments):
        return shop.call("get_entity_property", identifier="P-001", **arguments)["value"]

    assert value(property="status") == value(property_name="Status") == "active"
    assert value(property="all")["uid"] == "bbbb0001"
    assert value(property="path") == value(property="Path") == REFUNDS
    assert value(property="tags", index=1) == "money"
    assert value(property="repositories", key="name:github") == {"name": "github", "stars": 3}
    assert value(property="completion_date") is None
    assert value(property="children") == []
    for cause, arguments in {
        "did you mean 'status'": {"property": "state"},
        "no index 2": {"property": "tags", "index": 2},
        "not a list": {"property": "title", "index": 0},
        "no colon": {"property": "repositories", "key": "github"},
        "No item": {"property": "repositories", "key": "name:svn"},
    }.items():
        assert cause in refused(shop, "get_entity_property", identifier="P-001", **arguments)


@pytest.mark.parametrize(
    "written",
    [
        "2020-03-25",
        '"2020-03-25 "',
        "2020/3/25",
        "25.03.2020",
        "3/25/2020",
        "2020-03-25T23:00:00Z",
        "20200325",
        "March 25, 2020",
        "25th March 2020",
        "2020\u201303\u201325",
        "25/03/2020 09:30",
    ],
)
def test_dates_read_the_same_however_they_are_written(shop, written):
    shop.replace(REFUNDS, "'2020-03-01'", written)
    [entity] = shop.call("list_entities", due_after="2020-03-25", due_before="2020-03-25")["entities"]
    assert entity["due_date"] == "2020-03-25"


def test_a_file_as_people_type_and_save_it(shop):
    text = "base: &b {category: ops}\n<<: *b\ntype: Action\nuid: 00123456\nid: 1.10\ntitle: No\n"
    text += "status: On Hold  \ntags: a, b\nchildren:\nbudget: 1.5\nreviewed: 2020-01-01\n"
    shop.write({BAD: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})
    assert shop.call("get_entity", identifier="act-00123456")["entity"] == {
        "type": "action",
        "uid": "00123456",
        "id": "1.10",
        "title": "No",
        "status": "on-hold",
        "tags": ["a", "b"],
        "children": [],
        "budget": 1.5,
        "reviewed": "2020-01-01",
        "base": {"category": "ops"},
        "category": "ops",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (START + "tags: [a\n", ":6: not valid YAML"),
        ("", "holds no entity"),
        ("- a list\n", "holds no entity"),
        (START + "title: Twice\n", ":5: title is given twice"),
        (
            START + "due_date: 01/02/2020\n",
            ":5: due_date: '01/02/2020' is ambiguous; write 2020-01-02 or 2020-02-01",
        ),
        (START + "due_date: 2020-02-30\n", "not a date"),
        (START + "status: done\n", "unknown status 'done'"),
        (START + "tags: {a: b}\n", "list of names"),
        (START.replace("action", "project"), "the file is in actions/"),
        (START.replace("uid: bad\n", ""), "uid: a value is required"),
        (START.replace("Bad", "Café").encode("latin-1"), "not UTF-8"),
        (START.encode("utf-16"), "not UTF-8"),
        (f"<<<<<<< a\n{START}=======\n>>>>>>> b\n", "merge conflict"),
        (START + "tags:\n\t- a\n", ":6: not valid YAML: a tab"),
        (START + "---\n", ":5: not valid YAML: this `---` starts a second document"),
        (START + "dueDate: 2020-01-01\nDue-Date: 2021-01-01\n", "due_date is given twice"),
        (START + f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 300}]\n", "2,000,000 characters"),
        (START + "deep: " + "[" * 100_000, "nest"),
        (START + "a: &a [*a]\n", "nested more than 50 deep"),
        (
            START + "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases",
        ),
    ],
    ids=lambda value: "file" if len(value) > 30 else None,
)
def test_a_malformed_file_is_named_and_the_rest_is_served(shop, content, cause):
    shop.write({BAD: content})
    for result in (shop.call("list_entities"), shop.call("search_entities", query="a")):
        [sentence] = result["damaged"]
        assert sentence.startswith("actions/act-bad.yml")
        assert cause in sentence
        assert result["count"] == 4
    assert cause in refused(shop, "get_entity", identifier="A-1")
    assert registry_problems(shop.context().workspace) == [sentence]


def test_changes_on_disk_are_seen_at_once(shop):
    assert shop.call("list_entities")["total"] == 4
    shop.replace(REFUNDS, "Refunds", "Rebates")
    assert ids(shop.call("search_entities", query="rebates")) == ["P-001"]
    (shop.root / REFUNDS).unlink()
    assert shop.call("list_entities")["total"] == 3


def test_what_is_overdue_reaches_the_briefing(shop):
    today = date.today()
    for name, day in {"today": today, "yesterday": today - timedelta(1)}.items():
        shop.call("create_entity", type="action", title=name, due_date=day.isoformat())
    late = overdue(shop.context().workspace)
    assert [entity.id for entity in late] == ["P-001", "yesterday"]
    assert late[1].days_overdue == 1
    briefing = shop.call("resume_session")["briefing"]
    assert "Refunds" in briefing
    assert "API redesign" not in briefing


def test_without_a_registry_nothing_is_overdue_and_any_entity_may_be_named(scratch):
    workspace = scratch.context().workspace
    assert overdue(workspace) == []
    assert registry_problems(workspace) == []
    require_entity(workspace, "P-404")
    assert "hexacore registry init" in refused(scratch, "list_entities")


def test_an_entity_shows_its_plans_and_their_progress(shop):
    plan = shop.call("create_plan", title="Build refunds", steps=["One", "Two"], entity="proj-bbbb0001")
    shop.call("create_plan", title="Another", steps=["One"], entity="P-002")
    shop.call("update_step", planId=plan["planId"], step="1", status="done", summary="Done")
    [shown] = shop.call("get_entity", identifier="P-001")["plans"]
    assert shown["id"] == plan["planId"]
    assert shown["progress"] == {"done": 1, "total": 2}
    assert "Two" in shown["next_step"]
    [advice] = shop.call("edit_entity", identifier="P-002", set_id="P-9")["next_actions"]
    assert "set its `entity` to bbbb0002" in advice
    with pytest.raises(HexaCoreError, match="no entity 'P-404'"):
        shop.call("create_plan", title="Lost", steps=["One"], entity="P-404")
