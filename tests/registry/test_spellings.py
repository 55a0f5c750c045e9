import pytest

from hexacore.memory.registry.index import read_index
from hexacore.memory.registry.validation import validate
from hexacore.models.errors import HexaCoreError
from hexacore.tools.resources import entities, search
from tests.registry.support import ids, refused

BAD = ".hexagen/registry/actions/act-bad.yml"


def test_keys_in_another_spelling_are_read_and_edited_in_place(shop):
    shop.write({BAD: "Type: action\nUID: bad\nId: A-1\nTitle: Bad\nStatus: active\ndueDate: 2019-01-01\n"})
    assert ids(shop.call("list_entities", status="active", due_before="2019-12-31")) == ["A-1"]
    shop.call("edit_entity", identifier="A-1", set_status="completed", set_due_date="")
    assert shop.read(BAD) == "Type: action\nUID: bad\nId: A-1\nTitle: Bad\nStatus: completed\n"
    warnings = validate(read_index(shop.context().workspace)).warnings
    assert any(line.startswith("actions/act-bad.yml:5: status: hxc does not know") for line in warnings)


def test_accents_and_emoji_match_however_they_are_encoded(shop):
    shop.write({BAD: "type: action\nuid: bad\nid: An\u0303o\ntitle: Bad\ntags: [\u26a0\ufe0f risk]\n"})
    assert shop.call("get_entity", identifier="a\xf1o")["entity"]["uid"] == "bad"
    assert shop.call("list_entities", tags=["\u26a0 risk"])["count"] == 1
    assert "already names" in refused(shop, "create_entity", type="action", title="x", id="A\xf1o")


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("search?q=a&type=project", "P-002 P-001"),
        ("search?type=projects&q=a&status=active", "P-001"),
        ("search?q=a&tag=api&tag=money", "P-001"),
        ("search?q=a%26type%3Dproject", ""),
        ("search?q=money%2Bback", ""),
        ("search?q=R&D", ""),
        ("entities/project?status=completed", "P-002"),
    ],
)
def test_an_address_takes_the_filters_of_its_tool(shop, uri, expected):
    def read(address):
        [(offer, values)] = [
            (candidate, found) for candidate in (search, entities) if (found := candidate.match(address))
        ]
        return offer.function(shop.context(), **values).to_json()

    assert ids(read(f"hxc://{uri}")) == expected.split()
    with pytest.raises(HexaCoreError, match="did you mean 'status'"):
        read(f"hxc://{uri}&state=active")
