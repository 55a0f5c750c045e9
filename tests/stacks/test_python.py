import os
import subprocess
import sys
import venv

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS, StackContract

ENTITY = "app/slices/order_items/domain/entity.py"
ALL_CHECKS = ["test", "typecheck", "lint", "build"]


class TestPython(StackContract):
    stack = "python"
    reserved_word = "class"

    def make_host(self, scratch):
        scratch.write({"pyproject.toml": "[project]\nname = 'shop'\n[tool.mypy]\nstrict = true\n"})

    def break_behaviour(self, scratch):
        file = "tests/slices/test_order_items_use_cases.py"
        return file, scratch.replace(file, "== DATA.quantity", "== 4"), "test_gets_what_was_created"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "    id: str", "    id: str str")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "import math", "import pytest_is_not_this")

    def add_crash(self, scratch):
        scratch.write({"tests/test_crash.py": "import os\ndef test_crash():\n    os._exit(3)\n"})

    def add_hang(self, scratch):
        scratch.write({"tests/test_hang.py": "import time\ndef test_hang():\n    time.sleep(999)\n"})

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.startswith("tests/slices/test_")]

    def test_the_formatter_has_nothing_to_change(self, project):
        subprocess.run(["ruff", "format", "--no-cache", "--diff", "."], cwd=project.root, check=True)

    @pytest.mark.parametrize(
        ("check", "new", "name"),
        [
            ("typecheck", 'import math\nCOUNT: int = "1"', "assignment"),
            ("typecheck", "import math\ndef (", "syntax"),
            ("lint", "import math\nimport os", "F401"),
            ("build", "import math\nreturn 1", "SyntaxError"),
            ("build", "import math\n    x = 1", "IndentationError"),
        ],
    )
    def test_diagnostics_have_their_place(self, project, check, new, name):
        line = project.replace(ENTITY, "import math", new) + 1
        failures = self.qa(project, check)["failures"]
        assert (ENTITY, line, name) in [
            (failure["file"], failure["line"], failure["testName"]) for failure in failures
        ]

    def test_a_broken_conftest_has_its_place(self, project):
        project.write({"tests/conftest.py": "import os\nimport absent_module\n"})
        [failure] = self.qa(project)["failures"]
        assert (failure["file"], failure["line"]) == ("tests/conftest.py", 2)
        assert "absent_module" in failure["errorMessage"]

    def test_exiting_early_with_zero_is_not_green(self, project):
        project.write({"tests/test_exit.py": "import os\ndef test_exit():\n    os._exit(0)\n"})
        assert self.qa(project)["status"] == "skipped"


def assert_green(scratch, checks=ALL_CHECKS):
    results = scratch.call("run_quality_assurance", checks=checks)["results"]
    assert [(check["status"], check["failures"]) for check in results] == [("passed", [])] * len(checks)
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.slow
def test_fits_a_fastapi_host_with_a_src_layout(scratch):
    scratch.write(
        {
            "pyproject.toml": """
                [project]
                name = "Web-Shop"
                dependencies = ["fastapi[standard]>=0.100"]
                [tool.pytest.ini_options]
                testpaths = ["checks"]
                [tool.ruff.lint]
                select = ["B", "E", "F", "I", "N", "PT", "SIM", "UP"]
            """,
            "src/web_shop/__init__.py": "",
            "src/other/__init__.py": "",
            "checks/__init__.py": "",
        }
    )
    files = [
        file["path"]
        for file in scratch.call("execute_scaffolding", sliceName="orders", fields=FIELDS)["files"]
    ]
    assert "src/web_shop/slices/orders/presentation/router.py" in files
    assert "checks/slices/__init__.py" in files
    assert_green(scratch)
    subprocess.run(["ruff", "format", "--no-cache", "--diff", "."], cwd=scratch.root, check=True)


@pytest.mark.parametrize(
    ("files", "package"),
    [
        ({"requirements.txt": "", "store/__init__.py": "", "tests/__init__.py": ""}, "store"),
        ({"requirements.txt": "", "app.py": ""}, "features"),
        ({"setup.py": "", "src/__init__.py": "", "src/db/models.py": ""}, "src"),
        ({"setup.py": "", "a/__init__.py": "", "b/api/slices/users/domain/user.py": ""}, "b/api"),
        (
            {"pyproject.toml": b"\xef\xbb\xbf[project]\r\nname = 'b'\r\n", "a/__init__.py": "", "b/x.py": ""},
            "b",
        ),
    ],
)
def test_finds_the_hosts_package(scratch, files, package):
    scratch.write(files).call("execute_scaffolding", sliceName="orders")
    assert (scratch.root / package / "slices/orders/domain/entity.py").exists()


@pytest.mark.slow
def test_awkward_names_give_valid_code(scratch):
    fields = [{"name": name, "type": "string"} for name in ("from", "type", "list", "Año", "body", "entity")]
    for name in ("classes", "responses", "news", "lists", "HTTPStatus", "errors", "exceptions", "data", "x"):
        scratch.call("execute_scaffolding", stack="python", sliceName=name, fields=fields)
    scratch.call("execute_scaffolding", sliceName="flags", fields=[{"name": "on", "type": "boolean"}])
    scratch.call("execute_scaffolding", sliceName="customer loyalty reward programmes", fields=FIELDS)
    assert_green(scratch)
    subprocess.run(["ruff", "format", "--no-cache", "--diff", "."], cwd=scratch.root, check=True)


@pytest.mark.parametrize("dependencies", ["[]", "['fastapi']"])
def test_follows_the_hosts_line_length_and_import_style(scratch, dependencies):
    pyproject = f"""
        [project]
        name = "shop"
        dependencies = {dependencies}
        [tool.ruff]
        line-length = 79
        [tool.ruff.lint]
        select = ["E", "F", "I", "N"]
        [tool.ruff.lint.isort]
        force-single-line = true
    """
    scratch.write({"pyproject.toml": pyproject}).call(
        "execute_scaffolding", sliceName="api keys", fields=FIELDS
    )
    assert_green(scratch, ["lint", "test"])
    subprocess.run(["ruff", "format", "--no-cache", "--diff", "."], cwd=scratch.root, check=True)


def test_a_malformed_pyproject_is_named(scratch):
    scratch.write({"pyproject.toml": "[project\n"})
    with pytest.raises(HexaCoreError, match=r"pyproject\.toml is malformed .*line 1"):
        scratch.call("execute_scaffolding", sliceName="orders")


def test_the_projects_own_environment_is_used_and_nothing_is_installed(scratch):
    scratch.call("execute_scaffolding", stack="python", sliceName="orders")
    venv.create(scratch.root / ".venv", symlinks=os.name != "nt")
    [check] = scratch.call("run_quality_assurance")["results"]
    assert check["status"] == "skipped"
    assert "pip install pytest" in check["skipReason"]

    [site] = scratch.root.glob(".venv/lib/*/site-packages")
    (site / "shared.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    scratch.write(
        {"tests/test_env.py": "import sys\ndef test_env():\n    assert sys.prefix.endswith('shop/.venv')\n"}
    )
    assert scratch.call("run_quality_assurance")["passed"]
