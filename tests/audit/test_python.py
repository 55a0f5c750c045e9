import pytest

from tests.audit.support import edge_list, edges, run_audit, targets

PACKAGE = {
    "pyproject.toml": "",
    "app/__init__.py": "",
    "app/a/__init__.py": "",
    "app/a/sibling.py": "",
    "app/b/__init__.py": "",
    "app/b/model.py": "",
}
MODEL = "app/b/model.py"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import app.b.model", {(1, MODEL)}),
        ("import os, app.b.model as m, app.b", {(1, MODEL), (1, "app/b/__init__.py")}),
        ("from app.b import model, Thing", {(1, MODEL), (1, "app/b/__init__.py")}),
        ("from app.b.model import *", {(1, MODEL)}),
        ("from app.b import (\n    model as m,  # why\n)", {(1, MODEL)}),
        ("from app . b \\\n    import model", {(1, MODEL)}),
        ("from . import sibling", {(1, "app/a/sibling.py")}),
        ("from .import sibling", {(1, "app/a/sibling.py")}),
        ("from ..b.model import Thing", {(1, MODEL)}),
        ("from .. import b", {(1, "app/b/__init__.py")}),
        ("x = 1\n\nclass A:\n    def f(self):\n        from app.b import model\n\ny = 2\n", {(5, MODEL)}),
        ("try: import app.b.model\nexcept ImportError: pass", {(1, MODEL)}),
        ("x = 1; from app.b import model", {(1, MODEL)}),
        ("# import app.b.model\nx = 'import app.b.model'", set()),
        ('"""\nimport app.b.model\n\nmore words\n"""', set()),
        ("def broken(:\n    pass\nfrom app.b import model\n", {(3, MODEL)}),
        ("x = [1,\nimport app.b.model\n", {(2, MODEL)}),
        ("print('a'\nfrom app.b import (\n    model,\n)\n", {(2, MODEL)}),
    ],
)
def test_import_forms(scratch, code, expected):
    assert targets(scratch, "app/a/user.py", PACKAGE | {"app/a/user.py": code.encode()}) == expected


def test_only_the_type_checking_branch_is_type_only(scratch):
    code = """
        import typing
        if typing.TYPE_CHECKING:
            import app.b.model
        else:
            import app.b.model
        if not TYPE_CHECKING:
            import app.b.model
        else:
            import app.b.model
        import app.b.model
    """
    found = edge_list(scratch, PACKAGE | {"app/a/user.py": code})
    assert [edge["line"] for edge in found if edge["typeOnly"]] == [3, 9]
    assert len(found) == 5


@pytest.mark.parametrize(
    ("root", "manifest"),
    [
        ("", {}),
        ("src/", {"pyproject.toml": ""}),
        ("backend/", {}),
        ("services/api/src/", {"services/api/setup.py": ""}),
        ("code/", {"pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["code"]'}),
    ],
)
@pytest.mark.parametrize("with_init", [False, True])
def test_source_roots_with_and_without_init_files(scratch, root, manifest, with_init):
    user = f"{root}shop/slices/orders/domain.py"
    files = {
        user: "import requests\nfrom requests.models import X\nfrom shop.slices.requests import models",
        f"{root}shop/slices/requests/models.py": "",
    }
    for name in ("orders", "requests") if with_init else ():
        files[f"{root}shop/slices/{name}/__init__.py"] = ""
    assert targets(scratch, user, files | manifest) == {(3, f"{root}shop/slices/requests/models.py")}
    assert run_audit(scratch).unresolved == []


def test_each_project_sees_its_own_package_and_the_installable_ones(scratch):
    files = {"libs/money/pyproject.toml": "", "libs/money/src/money/__init__.py": ""}
    for name in ("one", "two"):
        files |= {
            f"{name}/pyproject.toml": "",
            f"{name}/app/__init__.py": "",
            f"{name}/app/main.py": "import app.only_in_one, money",
        }
    assert edges(scratch, files | {"one/app/only_in_one.py": ""}) == {
        ("one/app/main.py", "one/app/only_in_one.py"),
        ("one/app/main.py", "libs/money/src/money/__init__.py"),
        ("two/app/main.py", "libs/money/src/money/__init__.py"),
    }


def test_a_workspace_that_is_itself_a_package(scratch):
    files = {"__init__.py": "", "a.py": "import json\nfrom shop import json", "json.py": ""}
    assert targets(scratch, "a.py", files) == {(2, "json.py")}


def test_only_missing_first_party_modules_are_unresolved(scratch):
    code = "import numpy\nimport app.gone\nfrom .gone import x\nfrom app.fast import f\nfrom ..... import y"
    result = run_audit(scratch, PACKAGE | {"app/a/user.py": code, "app/fast.pyx": ""})
    assert [missing.line for missing in result.unresolved] == [2, 3, 5]
    assert result.unresolved_count == 3


@pytest.mark.parametrize(
    "text",
    [
        'a = \'"""\'',
        '# """ it\'s',
        'a = """\\"""\nimport app.b\n"""',
        "a = '''\nimport app.b\n''''' + r'\\''",
        'a = "\\\nimport app.b"',
        'a = f"{b["c"]}" f"{\nb}"',
        "a = 'never closed",
        "# note: import app.b",
    ],
)
def test_awkward_quotes_neither_hide_an_import_nor_make_one(scratch, text):
    code = f"{text}\ndef f():\n    import app.b.model\n"
    assert targets(scratch, "app/a/user.py", PACKAGE | {"app/a/user.py": code}) == {(code.count("\n"), MODEL)}
