"""Layouts in which a copy would not run its own code, and must say so."""

import json
import subprocess

import pytest

from hexacore.copies import borrowing, scratch_copy
from hexacore.workspace.checkout import UntrustedCopyError
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from tests.checkout import layouts
from tests.checkout.support import (
    check,
    configure,
    fingerprint,
    make_environment,
    pip_install,
    pyproject,
    python_project,
    run,
)
from tests.support.toolchains import require_program
from tests.support.workspace import Scratch


def refusal(shop, folder=".", snapshot=None):
    """Return why a copy is not believed, for a project whose tests pass in the workspace."""
    assert check(shop, folder=folder).status == "passed"
    before = fingerprint(shop.root)
    with scratch_copy(shop.context(), snapshot) as copy, pytest.raises(UntrustedCopyError) as error:
        check(shop, copy, folder=folder)
    assert fingerprint(shop.root) == before
    return str(error.value)


def canary_runs(shop):
    return len(list(shop.root.glob(".hexagen/logs/*/canary-*.log")))


@pytest.fixture
def hidden_path(shop, monkeypatch):
    """The workspace's path in a form that no copy can rewrite: relative to a variable."""
    monkeypatch.setenv("PROJECTS", str(shop.root.parent))
    return shop.root.name


@pytest.mark.toolchain
def test_a_wheel_is_installed_in_place_of_the_sources(shop):
    python_project(shop, "lib", layouts.PACKAGE_DIR)
    pip_install(shop, ".")
    assert "site-packages/shop/__init__.py, which was installed from the workspace" in refusal(shop)


@pytest.mark.toolchain
def test_a_sibling_is_installed_as_a_wheel(shop):
    python_project(shop)
    shop.write({"core/pyproject.toml": pyproject("core"), "core/src/core/__init__.py": "PRICE = 41\n"})
    shop.write({"shop/price.py": "from core import PRICE\n"})
    pip_install(shop, "./core")
    assert "core/__init__.py, which was installed from the workspace" in refusal(shop)


@pytest.mark.toolchain
def test_the_tests_load_a_built_version(shop):
    require_program("node")
    shop.write(
        {
            ".gitignore": "dist/\n",
            "package.json": layouts.package_json("shop", "node --test"),
            "src/price.js": layouts.PRICE_JS,
            "dist/price.js": layouts.PRICE_JS,
            "price.test.js": layouts.NODE_TEST % "./dist/price.js",
        }
    )
    assert "test of . still passed" in refusal(shop)


def with_another_price(shop, file):
    """Return a snapshot in which the price is 42, and leave the workspace as it was."""
    shop.replace(file, "41", "42")
    snapshot = take_snapshot(shop.context())
    shop.replace(file, "42", "41")
    return snapshot


@pytest.mark.toolchain
def test_a_sibling_was_built_from_other_sources(shop):
    file = layouts.write_members(shop, "*")
    manifest = layouts.package_json("@shop/core", main="dist/index.js")
    shop.write({"packages/core/package.json": manifest, "packages/core/dist/index.js": layouts.PRICE_JS})
    layouts.npm_install(shop)
    with scratch_copy(shop.context()) as copy:
        assert check(shop, copy, folder="packages/app").status == "passed"
    older = with_another_price(shop, file)
    assert "packages/core/dist was built from the workspace's code" in refusal(shop, "packages/app", older)


@pytest.mark.toolchain
def test_one_test_loads_the_sources_and_another_a_build_of_other_sources(shop):
    require_program("node")
    shop.write(
        {
            ".gitignore": "lib/\n",
            "package.json": layouts.package_json("shop", "node --test"),
            **dict.fromkeys(["src/price.js", "src/tax.js", "lib/price.js"], layouts.PRICE_JS),
            "tax.test.js": layouts.NODE_TEST % "./src/tax.js",
            "price.test.js": layouts.NODE_TEST % "./lib/price.js",
        }
    )
    older = with_another_price(shop, "src/price.js")
    assert "lib was built from the workspace's code" in refusal(shop, snapshot=older)


@pytest.mark.toolchain
def test_a_sibling_is_installed_as_a_duplicate(shop):
    file = layouts.write_members(shop, "file:../core")
    app = shop.root / "packages/app"
    run("npm", "install", "--install-links", *layouts.NPM_OFFLINE, cwd=app)
    with scratch_copy(shop.context()) as copy:
        assert check(shop, copy, folder="packages/app").status == "passed"
    older = with_another_price(shop, file)
    assert "node_modules/@shop/core was installed from the workspace" in refusal(shop, "packages/app", older)


@pytest.mark.slow
def test_a_test_needs_a_file_that_is_too_large_to_copy(shop, monkeypatch):
    monkeypatch.setattr(borrowing, "MAX_IGNORED_BYTES", 10)
    file = python_project(shop)
    shop.write({".gitignore": "*.bin\n", "model.bin": "x" * 11})
    with scratch_copy(shop.context(), edits={file: b"PRICE = 42\n"}) as copy:
        assert check(shop, copy).status == "failed"
    shop.write({"tests/test_model.py": "def test_model():\n    open('model.bin').close()\n"})
    assert "missed model.bin, which git ignores" in refusal(shop)


def test_the_snapshot_lacks_the_project(shop):
    older = take_snapshot(shop.write({"README.md": ""}).context())
    (shop.root / "api").mkdir()
    python_project(Scratch(shop.root / "api"))
    assert "no file but tests and settings" in refusal(shop, "api", older)


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("use", "reason"),
    [
        ("await import(real)", "loaded the workspace's price.js"),
        ('fs.writeFileSync(real + ".log", "")', "kept from changing"),
    ],
)
def test_node_reaches_a_real_file_by_its_path(shop, hidden_path, use, reason):
    require_program("node")
    real = f'const real = process.env.PROJECTS + "/{hidden_path}/price.js";'
    shop.write(
        {
            "package.json": layouts.package_json("shop", "node --test"),
            "price.js": layouts.PRICE_JS,
            "price.test.js": layouts.NODE_TEST % "./price.js",
            "real.test.js": f'import fs from "node:fs";\n{real}\n{use};\n',
        }
    )
    assert reason in refusal(shop)


def test_python_runs_a_real_file_by_its_path(shop, hidden_path):
    python_project(shop)
    test = f"""
        import os, runpy

        def test_script():
            assert runpy.run_path(os.environ["PROJECTS"] + "/{hidden_path}/shop/price.py")["PRICE"] == 41
    """
    shop.write({"tests/test_script.py": test})
    assert "loaded the workspace's shop/price.py" in refusal(shop)


def test_python_is_led_back_from_a_real_folder_on_its_path(shop, hidden_path):
    file = python_project(shop, "lib/shop")
    folder = f'os.environ["PROJECTS"] + "/{hidden_path}/lib"'
    shop.write({"conftest.py": f"import os, sys\nsys.path.insert(0, {folder})\n"})
    with scratch_copy(shop.context(), edits={file: b"PRICE = 42\n"}) as copy:
        assert "assert 42 == 41" in check(shop, copy).failures[0].error_message


@pytest.mark.toolchain
@pytest.mark.parametrize(("price", "reason"), [("41", "still passed"), ("41 +", "failed without naming one")])
def test_the_command_changes_to_the_workspace(shop, hidden_path, price, reason):
    """The workspace's own error, printed with a relative path, is not taken for a canary's."""
    require_program("go")
    shop.write({"go.mod": "module shop\n", "app.go": f"package app\n\nvar Price = {price}\n"})
    shop.write({"app_test.go": layouts.GO_TEST})
    command = ["sh", "-c", f'cd "$PROJECTS/{hidden_path}" && go test -json ./...']
    configure(shop, "go", checks={"test": {"run": command}})
    with scratch_copy(shop.context()) as copy, pytest.raises(UntrustedCopyError, match=reason):
        check(shop, copy)


def test_a_stack_names_no_sources(shop):
    settings = {"projects": {".": {"checks": {"test": {"run": ["true"]}}}}}
    shop.write({"main.c": "", ".hexagen/stacks.yaml": json.dumps(settings)})
    assert "matches the `sources` of custom" in refusal(shop)


def test_the_tool_is_missing(shop):
    python_project(shop)
    configure(shop, "python", checks={"test": {"run": ["no-such-runner"]}})
    with scratch_copy(shop.context()) as copy, pytest.raises(UntrustedCopyError, match="no-such-runner"):
        check(shop, copy)


@pytest.mark.parametrize(
    "write",
    [
        "open(__import__('tax').__file__, 'a').close()",
        "__import__('os').remove(__import__('tax').__file__)",
        "__import__('shutil').rmtree(__import__('tax').__path__[0])",
    ],
)
def test_python_may_not_change_an_installed_package(shop, write):
    python_project(shop)
    make_environment(shop.root / ".venv")
    package = next(shop.root.glob(".venv/lib/*/site-packages")).relative_to(shop.root) / "tax/__init__.py"
    shop.write({package: "", "tests/test_writing.py": f"def test_writing():\n    {write}\n"})
    before = fingerprint(shop.root)
    with (
        scratch_copy(shop.context()) as copy,
        pytest.raises(UntrustedCopyError, match=r"kept from changing .*tax"),
    ):
        check(shop, copy)
    assert fingerprint(shop.root) == before


@pytest.mark.toolchain
@pytest.mark.parametrize("packages", [1, 60])
@pytest.mark.parametrize(
    "write",
    [
        'fs.writeFileSync(file, "new")',
        "await fs.promises.rm(file)",
        'await (await import("node:stream/promises")).pipeline(["new"], fs.createWriteStream(file))',
    ],
)
def test_node_changes_only_the_copys_own_packages(shop, packages, write):
    require_program("node")
    shop.write({f"node_modules/package{number}/index.js": "old" for number in range(packages)})
    test = f"""
        import fs from "node:fs";
        fs.mkdirSync("node_modules/.cache", {{ recursive: true }});
        fs.writeFileSync("node_modules/.cache/entry", "new");
        const file = "node_modules/package0/index.js";
        {write};
    """
    shop.write(
        {
            "package.json": layouts.package_json("shop", "node --test"),
            "node_modules/.cache/entry": "old",
            "price.js": layouts.PRICE_JS,
            "price.test.js": layouts.NODE_TEST % "./price.js" + test,
        }
    )
    before = fingerprint(shop.root)
    with scratch_copy(shop.context()) as copy:
        assert check(shop, copy).status == "passed"
    assert fingerprint(shop.root) == before


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("write", "price", "status"),
    [
        ('try { fs.writeFileSync("node_modules/package0/cache", ""); } catch {}', "41", "passed"),
        ('fs.writeFileSync("node_modules/package0/tsconfig.tmp.tsbuildinfo", "");', "42", "failed"),
    ],
)
def test_a_cache_among_the_linked_packages_is_no_reason_to_copy_them(shop, write, price, status):
    require_program("node")
    shop.write({f"node_modules/package{number}/index.js": "" for number in range(60)})
    shop.write(
        {
            "package.json": layouts.package_json("shop", "node --test"),
            "price.js": layouts.PRICE_JS.replace("41", price),
            "price.test.js": layouts.NODE_TEST % "./price.js",
            "cache.test.js": f'import fs from "node:fs";\n{write}\n',
        }
    )
    before = fingerprint(shop.root)
    with scratch_copy(shop.context()) as copy:
        assert check(shop, copy).status == status
        assert (copy.root / "node_modules/package0").is_symlink()
    assert fingerprint(shop.root) == before


@pytest.mark.slow
def test_it_is_shown_once_until_a_setting_changes(shop):
    file = python_project(shop)
    for price in ("PRICE = 41\n", "PRICE = 40 + 1\n"):
        shop.write({file: price})
        with scratch_copy(shop.context()) as copy:
            assert check(shop, copy).status == "passed"
    assert canary_runs(shop) == 1
    shop.write(
        {
            "other/test_other.py": "def test_other():\n    pass\n",
            "pytest.ini": "[pytest]\ntestpaths = other\n",
        }
    )
    assert "still passed" in refusal(shop)
    assert "still passed" in refusal(shop)
    assert canary_runs(shop) == 3


def test_the_projects_own_sitecustomize_still_runs(shop):
    python_project(shop)
    shop.write({"boot/sitecustomize.py": "import os\nos.environ['BOOTED'] = __file__\n"})
    test = "import os\ndef test_boot():\n    assert os.environ['BOOTED'].startswith(os.getcwd())\n"
    shop.write({"tests/test_boot.py": test})
    configure(shop, "python", env={"PYTHONPATH": str(shop.root / "boot")})
    with scratch_copy(shop.context()) as copy:
        assert check(shop, copy).passed_tests == 2


@pytest.mark.slow
def test_a_check_in_a_copy_waits_for_the_workspaces_checks(shop, tmp_path):
    python_project(shop)
    script = (
        f"mkdir {tmp_path}/running || touch {tmp_path}/overlap; sleep 0.5; rmdir {tmp_path}/running; "
        "python shop/price.py"
    )
    configure(shop, "python", checks={"test": {"run": ["sh", "-c", script], "report": "exit-code"}})
    with shop.start("qa", "--checks", "test") as process, scratch_copy(shop.context()) as copy:
        while process.poll() is None:
            assert check(shop, copy).status == "passed"
            try:
                process.wait(0.1)
            except subprocess.TimeoutExpired:
                continue
        assert process.returncode == 0, process.stderr.read()
    assert not (tmp_path / "overlap").exists()
