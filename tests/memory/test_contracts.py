import pytest
import yaml
from openapi_spec_validator import OpenAPIV31SpecValidator
from ruamel.yaml import YAML

from hexacore.memory.contracts import contract_fields
from hexacore.models.errors import HexaCoreError
from tests.memory.support import AWKWARD, as_windows_saves


def field(name, kind="string", **more):
    return {"name": name, "type": kind, **more}


def operation(method, path, **more):
    return {"method": method, "path": path, "summary": "Do it", **more}


NEW = [field("sku"), field("quantity", "integer"), field("shipBy", "datetime", required=False)]
OPERATIONS = [
    operation("post", "/order-items/{id}/cancel", request=[field("reason")], successStatus=202),
    operation("GET", "/order-items", request=[field("limit", "integer")], response=NEW, returnsList=True),
    operation("POST", "order-items", request=NEW, response=[field("id", "integer"), *NEW]),
    operation(
        "GET", "/order-items/:id", request=[field("id", "integer")], response=[field("paid", "boolean")]
    ),
    operation("DELETE", "/order-items/{id}"),
]
FIELDS = [("sku", "string", True), ("quantity", "integer", True), ("shipBy", "datetime", False)]
FIELDS += [("paid", "boolean", True)]


def define(scratch, operations=OPERATIONS, **arguments):
    return scratch.call("define_contract", sliceName="Order Items", operations=operations, **arguments)


def valid(scratch, file):
    document = yaml.safe_load(scratch.read(file))
    assert YAML(typ="safe", pure=True).load(scratch.read(file)) == document
    OpenAPIV31SpecValidator(document).validate()
    return document


def fields(scratch):
    found = contract_fields(scratch.context().workspace, "orderItems")
    return found and [(field.name, field.type, field.required) for field in found]


def test_the_contract_is_valid_and_has_parameters_and_errors(scratch):
    result = define(scratch)
    assert result["file"] == "contracts/order-items.openapi.yaml"
    paths = valid(scratch, result["file"])["paths"]
    item, collection = paths["/order-items/{id}"], paths["/order-items"]
    assert item["get"]["parameters"] == [
        {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
    ]
    assert list(item["get"]["responses"]) == ["200", "404", "500"]
    assert list(item["delete"]["responses"]) == ["204", "404", "409", "500"]
    assert list(collection["post"]["responses"]) == ["201", "400", "409", "500"]
    assert collection["get"]["parameters"][0]["in"] == "query"
    assert collection["get"]["responses"]["200"]["content"]["application/json"]["schema"]["type"] == "array"
    with pytest.raises(HexaCoreError, match="pass overwrite"):
        define(scratch)
    replaced = define(scratch, OPERATIONS[-1:], overwrite=True)
    assert fields(scratch) is None
    scratch.call("rollback_changes", checkpointId=replaced["checkpointId"])
    assert fields(scratch) == FIELDS


@pytest.mark.parametrize(
    "text", [AWKWARD, "no", "1e3", "0o7", "null", "2024-01-01", "a\x85b\u2028 ñ", "a #b"]
)
def test_awkward_text_stays_text(scratch, text):
    given = operation("POST", "/a", summary=text, request=[field(text, description=text)])
    document = valid(scratch, define(scratch, [given], title=text, version=1.5)["file"])
    assert document["info"] == {"title": text, "version": "1.5"}
    assert document["paths"]["/a"]["post"]["summary"] == text
    assert fields(scratch) == [(text, "string", True)]


@pytest.mark.parametrize(
    ("operations", "arguments", "message"),
    [
        ([operation("GET", "/a"), operation("get", "/a/")], {}, "given twice"),
        ([operation("GET", "/a/{x}"), operation("PUT", "/a/{y}")], {}, "are one path"),
        ([operation("GET", "/a/{x")], {}, "holds '{'"),
        ([operation("GET", "/a?x=1")], {}, "query parameters"),
        ([operation("GET", "/a/{x}/{x}")], {}, "parameter twice"),
        ([operation("PUT", "/a", response=NEW, successStatus=204)], {}, "has no body"),
        ([operation("DELETE", "/a", returnsList=True, successStatus=204)], {}, "has no body"),
        ([operation("PUT", "/a", request=NEW * 2)], {}, "'sku' is given twice"),
        (OPERATIONS, {"outputDir": "../out"}, "outside the workspace"),
    ],
)
def test_bad_input_writes_nothing(scratch, operations, arguments, message):
    with pytest.raises(HexaCoreError, match=message):
        define(scratch, operations, **arguments)
    assert scratch.tree() == {}


@pytest.mark.parametrize("folder", ["contracts", "docs/api"])
def test_scaffolding_takes_the_fields_from_the_contract_unless_it_is_given_some(scratch, folder):
    def entity(**arguments):
        result = scratch.call("execute_scaffolding", stack="python", sliceName="order_items", **arguments)
        return "".join(file["content"] for file in result["files"] if "/domain/" in file["path"])

    define(scratch, outputDir=folder)
    text = entity(dryRun=True)
    assert all(
        line in text for line in ["sku: str", "quantity: int", "ship_by: datetime | None", "paid: bool"]
    )
    assert "sku" not in entity(dryRun=True, fields=[field("colour")])


def test_a_hand_edit_counts_and_a_damaged_contract_is_named(scratch):
    file = define(scratch)["file"]
    text = scratch.read(file)
    scratch.write({file: as_windows_saves(text.replace("paid", "settled"))})
    assert fields(scratch) == [*FIELDS[:3], ("settled", "boolean", True)]
    for damaged, message in [
        (f"<<<<<<< ours\n{text}", "merge conflict"),
        (text.replace("format: 1", "format: 2"), "newer HexaCore"),
        (text.replace("type: boolean", "type: Boolean"), "not valid OpenAPI"),
        ("paths: [1]", "not valid OpenAPI"),
        ("paths: [", "not valid YAML"),
    ]:
        scratch.write({file: damaged.encode()})
        with pytest.raises(HexaCoreError, match=f"{file}.*{message}"):
            fields(scratch)


def test_a_contract_that_a_person_wrote_with_references(scratch):
    contract = """
        openapi: 3.0.3
        paths:
          /v1/order-items/{id}:
            get:
              responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Item'}}}}}
        components:
          schemas:
            Money: {type: integer}
            Item:
              allOf:
                - required: [id, price]
                  properties: {id: {type: string}, price: {$ref: '#/components/schemas/Money'}}
                - {properties: {note: {type: string, nullable: true}, tags: {type: array}}}
                - {properties: {at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}}}
        """
    scratch.write({"vendor/order-items.openapi.yaml": contract})
    assert fields(scratch) is None
    scratch.write({"contracts/order_items.openapi.yaml": contract})
    assert fields(scratch) == [
        ("price", "integer", True),
        ("note", "string", False),
        ("at", "datetime", False),
    ]
