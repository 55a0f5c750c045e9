"""Python hosts on which a careless check would be green for the wrong reason."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.toolchains import TOOLCHAINS, require

FAILING = "def test_red():\n    assert False\n"
MANAGERS = TOOLCHAINS / "python" / "bin"


def scaffold(scratch):
    result = scratch.call("execute_scaffolding", stack="python", sliceName="orders")
    return [file["path"] for file in result["files"]]


def qa(scratch, check="test"):
    return scratch.call("run_quality_assurance", stack="python", checks=[check])["results"][0]


def lend_our_packages(environment):
    [site] = Path(environment).glob("lib/*/site-packages")
    (site / "shared.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    return site


def test_tests_are_named_as_the_host_collects_them(scratch):
    scratch.write({"pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["*_test.py"]\n'})
    assert "tests/slices/orders_entity_test.py" in scaffold(scratch)
    assert qa(scratch)["passedTests"] == 9


def test_a_new_pyproject_does_not_replace_the_hosts_pytest_settings(scratch):
    scratch.write(
        {"setup.cfg": "[tool:pytest]\npython_files = check_*.py test_*.py\n", "check_old.py": FAILING}
    )
    assert "pyproject.toml" in scaffold(scratch)
    check = qa(scratch)
    assert check["passedTests"] == 9
    assert check["failedTestsCount"] == 1


def test_djangos_tests_are_not_passed_over(scratch):
    manage = "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'mysite.settings')"
    files = dict.fromkeys(
        ["requirements.txt", "mysite/__init__.py", "polls/__init__.py", "polls/views.py"], ""
    )
    scratch.write({**files, "manage.py": manage, "polls/tests.py": FAILING})
    assert "mysite/slices/orders/composition.py" in scaffold(scratch)
    assert "would not collect polls/tests.py" in qa(scratch)["skipReason"]
    scratch.write({"pytest.ini": "[pytest]\npython_files = tests.py test_*.py\n"})
    assert qa(scratch)["failedTestsCount"] == 1


@pytest.mark.parametrize("module", ["app/slices.py", "app/slices/orders.py", "app/slices/orders/domain.py"])
def test_no_module_is_hidden_by_a_new_package(scratch, module):
    with pytest.raises(HexaCoreError, match=f"would hide {module}"):
        scaffold(scratch.write({module: ""}))


def test_a_stale_installed_copy_is_never_what_passes(scratch):
    test = "import shop\ndef test_price():\n    assert shop.PRICE == 1\n"
    scratch.write({"pyproject.toml": "", "src/shop/__init__.py": "PRICE = 2\n", "test_price.py": test})
    venv.create(scratch.root / ".venv", symlinks=True)
    installed = lend_our_packages(scratch.root / ".venv") / "shop"
    installed.mkdir()
    (installed / "__init__.py").write_text("PRICE = 1\n")
    assert qa(scratch)["status"] == "failed"
    (installed / "speedups.so").touch()
    assert "differs from src/" in qa(scratch)["skipReason"]


def test_linting_no_file_is_not_green(scratch):
    scratch.write({"pyproject.toml": "[tool.ruff]\ninclude = ['absent/*.py']\n", "a.py": "import os\n"})
    assert qa(scratch, "lint")["status"] == "skipped"


@pytest.mark.slow
def test_a_package_without_an_init_file_still_type_checks(scratch):
    scaffold(scratch.write({"requirements.txt": "", "app/main.py": ""}))
    check = qa(scratch, "typecheck")
    assert check["status"] == "passed"
    assert check["failures"] == []


@pytest.mark.toolchain
def test_a_mypy_without_json_output_is_read_too(scratch, monkeypatch):
    require((MANAGERS.parent / "ready").exists(), "mypy 1.10")
    monkeypatch.setenv("PATH", str(MANAGERS), prepend=os.pathsep)
    [failure] = qa(scratch.write({"pyproject.toml": "", "a.py": "import os\nX: int = ''\n"}), "typecheck")[
        "failures"
    ]
    assert (failure["file"], failure["line"]) == ("a.py", 2)


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("manifest", "create"),
    [
        (
            {"pyproject.toml": "[tool.poetry]\npackage-mode = false\n"},
            ["poetry", "env", "use", sys.executable],
        ),
        ({"Pipfile": ""}, ["pipenv", "--python", sys.executable]),
    ],
)
def test_an_environment_kept_outside_the_project_is_used(scratch, tmp_path, monkeypatch, manifest, create):
    require((MANAGERS.parent / "ready").exists(), create[0])
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{MANAGERS}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for name in ("POETRY_VIRTUALENVS_PATH", "WORKON_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "environments"))
    scratch.write(
        {**manifest, "test_env.py": "import sys\ndef test_env():\n    assert 'environments' in sys.prefix\n"}
    )
    subprocess.run(create, cwd=scratch.root, check=True, capture_output=True)
    lend_our_packages(next(tmp_path.glob("environments/*/bin")).parent)
    assert qa(scratch)["status"] == "passed"
