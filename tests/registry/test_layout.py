"""An edit changes its own value, and no other byte."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hexacore.memory.registry.yaml_edits import YamlText
from tests.registry.support import REFUNDS, refused

TYPED = """\
# Owned by payments 💶
---
type: project
uid:    bbbb0001   # never changes
id: "P-001"
owner: {name: Zoë,   team: 7}

title: Refunds  # working title
description: >  # for the board
    Money back,
    quickly.

# Dates
start_date: 2020-01-01
due_date:   # soon
category: payments # for now
tags:
    - api   # public
    # internal ones
    - money
related: [ bbbb0002,   cccc0001 ]  # see also
children:
- cccc0001
notes: |
  kept
# The end"""


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-8")])
@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        ({"set_title": "Yes: no"}, "Refunds  #", "'Yes: no'  #"),
        ({"set_title": "a\nb"}, "Refunds  # working title", "|-  # working title\n  a\n  b"),
        ({"set_id": "007"}, '"P-001"', "'007'"),
        ({"set_start_date": "2021-02-03"}, "2020-01-01", "'2021-02-03'"),
        ({"set_due_date": "2021-02-03"}, "due_date:", "due_date: '2021-02-03'"),
        ({"set_status": "planned"}, "# The end", "# The end\nstatus: planned\n"),
        (
            {"set_description": "Short"},
            ">  # for the board\n    Money back,\n    quickly.",
            "Short  # for the board",
        ),
        (
            {"set_description": ""},
            "description: >  # for the board\n    Money back,\n    quickly.",
            "# for the board",
        ),
        ({"set_category": ""}, "category: payments # for now", "# for now"),
        ({"set_start_date": ""}, "start_date: 2020-01-01\n", ""),
        ({"add_tags": ["on"]}, "- money", "- money\n    - 'on'"),
        ({"remove_tags": ["api"]}, "- api   # public", "# public"),
        ({"remove_tags": ["money"]}, "    - money\n", ""),
        ({"add_related": ["PLATFORM"]}, "cccc0001 ]", "cccc0001, aaaa0001 ]"),
        ({"remove_related": ["P-002"]}, "bbbb0002,   ", ""),
        ({"remove_related": ["M-001"]}, ",   cccc0001", ""),
        ({"remove_children": ["M-001"]}, "children:\n- cccc0001", "children: []"),
    ],
    ids=str,
)
def test_comments_order_unknown_keys_and_line_ends_stay(shop, end, encoding, arguments, old, new):
    def saved(text):
        return text.replace("\n", end).encode(encoding)

    assert TYPED.count(old) == 1
    shop.write({REFUNDS: saved(TYPED)})
    shop.call("edit_entity", identifier="bbbb0001", **arguments)
    assert (shop.root / REFUNDS).read_bytes() == saved(TYPED.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "title": "x",\n  "tags": [\n    "a",\n    "b"\n  ]\n}\n',
        "  title: x\n  tags: [a, b,]\n...\n",
        "title: a long\n  line\ntags: a, b",
        "tags:\n  -   a\n  -   'b'\ntitle: \"x\n  y\"\nnotes: |\n  no line end",
        "tags: [\n  a,  # one\n  b  # two\n]\ntitle:\n  x\n",
    ],
)
def test_other_layouts_can_be_edited(text):
    edited = YamlText("x.yml", text).set("title", "New").set("status", "active").add("tags", "c")
    edited = edited.remove("tags", "a").remove("tags", "c")
    data = yaml.safe_load(edited.text)
    assert data["title"] == "New"
    assert data["status"] == "active"
    assert data["tags"] == ["b"]
    assert edited.text.count("#") == text.count("#")
    assert "status" not in yaml.safe_load(edited.unset("status").text)


def test_a_value_that_an_alias_shares_is_refused(shop):
    shop.replace(REFUNDS, "tags: [api, money]", "tags: &all [api]\nlabels: *all")
    assert "anchor" in refused(shop, "edit_entity", identifier="P-001", add_tags=["x"])


@pytest.mark.slow
@settings(max_examples=300, deadline=None, database=None, derandomize=True)
@given(st.text(min_size=1) | st.text("ab 01:#-'\"\\\n\t,[]{}&*!|>%@~?.", min_size=1))
def test_any_text_stays_text_for_the_reader_that_hxc_uses(value):
    text = YamlText("x.yml", TYPED).set("description", value).set("status", value)
    expected = yaml.safe_load(TYPED) | {"description": value, "status": value}
    if tag := value.strip():
        text = text.add("tags", tag).add("related", tag)
        expected["tags"].append(tag)
        expected["related"].append(tag)
    assert yaml.safe_load(text.text) == expected
