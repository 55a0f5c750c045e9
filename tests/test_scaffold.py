"""The scaffolding engine. Each stack's templates are tested in tests/stacks/."""

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.models.templates import EditRule
from hexacore.tasks.scaffold.from_templates import apply_edit
from hexacore.tasks.scaffold.names import Name


def scaffold(scratch, name="orders", **arguments):
    return scratch.call("execute_scaffolding", stack="python", sliceName=name, **arguments)


@pytest.mark.parametrize(
    "text", ["Order Items", "order-items", "OrderItems", "ORDER_ITEMS", " order\u00a0ítems "]
)
def test_every_usual_spelling_is_the_same_name(text):
    name = Name.parse(text, "name")
    assert name.snake == "order_items"
    assert name.kebab == "order-items"
    assert name.singular.pascal == "OrderItem"


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("facturación", "Facturacion"),
        ("Straße", "Strasse"),
        ("categories", "Category"),
        ("status", "Status"),
        ("analysis", "Analysis"),
        ("addresses", "Address"),
        ("data", "Data"),
        ("HTTPRoutes", "HttpRoute"),
    ],
)
def test_the_entity_is_the_singular(text, entity):
    assert Name.parse(text, "name").singular.pascal == entity


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "empty"),
        ("--", "empty"),
        ("../up", "holds '.'"),
        ("a;b", "holds ';'"),
        ("{{7*7}}", "holds '{'"),
        ("注文", "Latin"),
        ("2fa", "digit"),
        ("x" * 61, "longer"),
        ("nul", "reserved"),
        ("tests", "taken for a test"),
    ],
)
def test_a_name_that_can_be_no_identifier_is_refused(scratch, name, cause):
    with pytest.raises(HexaCoreError, match=cause):
        scaffold(scratch, name)
    assert scratch.tree() == {}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([{"name": "due at", "type": "string"}, {"name": "dueAt", "type": "string"}], "twice"),
        ([{"name": "id", "type": "integer"}], "generated"),
        ([{"name": "self", "type": "string"}], "reserved"),
        ([{"name": "price", "type": "money"}], "fields.0.type"),
    ],
)
def test_bad_fields_are_refused(scratch, fields, cause):
    with pytest.raises(HexaCoreError, match=cause):
        scaffold(scratch, fields=fields)


@pytest.mark.parametrize("link", ["app", "tests", "pyproject.toml", ".hexagen"])
def test_a_link_out_of_the_workspace_is_refused(scratch, tmp_path, link):
    (tmp_path / "outside").mkdir()
    (scratch.root / link).symlink_to(tmp_path / "outside")
    before = scratch.tree()
    with pytest.raises(HexaCoreError, match="outside the workspace"):
        scaffold(scratch)
    assert scratch.tree() == before
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("..", "outside"),
        ("/", "outside"),
        (".git", "does not change"),
        (".hexagen/x", "records"),
        ("file/x", "is a file"),
    ],
)
def test_a_bad_target_folder_is_refused(scratch, folder, cause):
    scratch.write({"file": ""})
    with pytest.raises(HexaCoreError, match=cause):
        scaffold(scratch, targetDir=folder)
    assert scratch.tree().keys() == {"file"}


def test_a_layer_brings_only_what_it_builds_on_and_overwrites_only_itself(scratch):
    paths = [file["path"] for file in scaffold(scratch, layer="application", includeTests=False)["files"]]
    assert {path.split("/")[3] for path in paths if path.count("/") == 4} == {"domain", "application"}
    scratch.write({"app/slices/orders/domain/entity.py": "mine"})
    again = scaffold(scratch, layer="application", includeTests=False, overwrite=True)
    assert again["files"] == [{"path": "app/slices/orders/application/use_cases.py", "action": "modify"}]


def test_a_workspaces_template_replaces_the_bundled_one_and_its_mistakes_are_named(scratch):
    scratch.write({".hexagen/templates/python/errors.py.j2": "# {{ entity.pascal }}\n"})
    scaffold(scratch)
    assert scratch.read("app/slices/orders/domain/errors.py") == "# Order\n"
    scratch.write({".hexagen/templates/python/entity.py.j2": "import os\n{% if %}\n"})
    with pytest.raises(HexaCoreError, match=r"templates/python/entity\.py\.j2:2"):
        scaffold(scratch, "invoices")


@pytest.mark.parametrize(
    ("before", "rule", "after"),
    [
        (
            b"\xef\xbb\xbfmod c;\r\n// caf\xe9\r\n",
            {"among": "^mod "},
            b"\xef\xbb\xbfmod b;\r\nmod c;\r\n// caf\xe9\r\n",
        ),
        (b"mod a;\nmod c;\n", {"among": "^mod ", "apart": True}, b"mod a;\nmod b;\nmod c;\n"),
        (b"//! Doc\nfn x() {}\n", {"after": "^//!", "apart": True}, b"//! Doc\n\nmod b;\n\nfn x() {}\n"),
        (b"a\r\nb", {}, b"a\r\nb\r\nmod b;\r\n"),
        (b"  mod   b;\n", {}, b"  mod   b;\n"),
        (b"// mod b;\n", {}, b"// mod b;\nmod b;\n"),
    ],
)
def test_an_edit_keeps_every_other_byte(before, rule, after):
    assert apply_edit(before, EditRule(path="", insert="", **rule), "mod b;", None) == after


def test_a_later_layer_gets_the_fields_of_its_domain(scratch):
    scaffold(scratch, layer="domain", fields=[{"name": "total", "type": "number"}])
    scaffold(scratch, layer="application")
    assert "total=data.total" in scratch.read("app/slices/orders/application/use_cases.py")


def test_a_slice_that_git_would_ignore_is_refused(scratch):
    scratch.write({".gitignore": "parts/\ntmp/\n", "pyproject.toml": ""})
    with pytest.raises(HexaCoreError, match=r"\.gitignore ignores app/slices/parts/"):
        scaffold(scratch, "parts")
    assert scaffold(scratch, targetDir="tmp/trial")["files"]
    assert scaffold(scratch.write({"app/.gitignore": "!parts/\n"}), "parts")["files"]


def test_a_source_folder_does_not_become_a_second_project(scratch):
    scratch.write({"pyproject.toml": "", "shop/__init__.py": ""})
    with pytest.raises(HexaCoreError, match="source folder of the python project"):
        scaffold(scratch, cwd="shop")
