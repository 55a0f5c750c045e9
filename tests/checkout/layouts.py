"""Projects as people lay them out, installed with their real tools.

Each function writes one and returns the source file that holds a price of 41, which a test asserts.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from hexacore.copies import borrowing
from tests.checkout.support import (
    configure,
    lend_pytest,
    pip_install,
    pyproject,
    python_project,
    run,
)
from tests.stacks.dotnet import hosts
from tests.support.javascript import link_modules, modules
from tests.support.rust import manifest
from tests.support.toolchains import TOOLCHAINS, require, require_program
from tests.support.workspace import REPOSITORY, Scratch

LAYOUTS = {}
PLAIN_PYTEST = {"test": {"run": ["pytest", "--junitxml={report}", "-p", "no:cacheprovider", "tests"]}}
PACKAGE_DIR = '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "lib"}'


class Site:
    """What a layout is built with, and what it tells the test."""

    def __init__(self, shop: Scratch, monkeypatch: pytest.MonkeyPatch, tmp_path_factory):
        self.shop, self.monkeypatch, self.tmp_path_factory = shop, monkeypatch, tmp_path_factory
        self.beside = shop.root.parent
        """A folder that must stay unchanged too."""
        self.project = "."
        self.has_linter = False


def layout(build):
    LAYOUTS[build.__name__] = build
    return build


@layout
def python_editable_src(site):
    file = python_project(site.shop, "src/shop")
    pip_install(site.shop, "-e", ".")
    site.has_linter = True
    return file


@layout
def python_editable_flat(site):
    file = python_project(site.shop)
    pip_install(site.shop, "-e", ".")
    configure(site.shop, "python", checks=PLAIN_PYTEST)
    return file


@layout
def python_editable_package_dir(site):
    file = python_project(site.shop, "lib", PACKAGE_DIR)
    pip_install(site.shop, "-e", ".")
    return file


@layout
def python_editable_tree_of_links(site):
    file = python_project(site.shop, "lib", PACKAGE_DIR)
    pip_install(site.shop, "-e", ".", "--config-settings", "editable_mode=strict")
    return file


@layout
def python_wheel(site):
    file = python_project(site.shop, "src/shop")
    pip_install(site.shop, ".")
    return file


@layout
def python_editable_sibling(site):
    site.shop.write(
        {
            ".gitignore": "*.egg-info/\n",
            "core/pyproject.toml": pyproject("core"),
            "core/src/core/__init__.py": "PRICE = 41\n",
            "app/pyproject.toml": pyproject("app"),
            "app/app.py": "from core import PRICE\n",
            "app/test_app.py": "from app import PRICE\n\n\ndef test_price():\n    assert PRICE == 41\n",
        }
    )
    pip_install(site.shop, "-e", "core")
    site.project = "app"
    return "core/src/core/__init__.py"


@layout
def python_with_a_program_that_gets_no_variables(site):
    """Its test also hides the program's errors, so that no failure names a broken file."""
    file = python_project(site.shop, "lib", PACKAGE_DIR)
    test = """
        import subprocess, sys

        def test_price():
            command = [sys.executable, "-I", "-c", "from shop.price import PRICE; print(PRICE)"]
            printed = subprocess.run(command, env={}, capture_output=True, text=True).stdout
            assert printed.strip() == "41"
    """
    site.shop.write({"tests/test_price.py": test})
    pip_install(site.shop, "-e", ".")
    return file


@layout
def python_with_an_environment_that_git_does_not_ignore(site):
    file = python_project(site.shop, "lib", PACKAGE_DIR)
    site.shop.write({"tests/conftest.py": "import shop.price\n"})
    pip_install(site.shop, "-e", ".", environment="venv")
    site.monkeypatch.setattr(borrowing, "MAX_IGNORED_FILES", 4)
    return file


@layout
def python_poetry_environment_elsewhere(site):
    require((TOOLCHAINS / "python" / "ready").exists(), "Poetry")
    site.monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{TOOLCHAINS}/python/bin")
    site.monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(site.beside / "environments"))
    packages = '[tool.poetry]\npackages = [{include = "shop", from = "lib"}]'
    file = python_project(site.shop, "lib/shop", packages, backend="poetry.core.masonry.api")
    run("poetry", "env", "use", sys.executable, cwd=site.shop.root)
    lend_pytest(environment := next(site.beside.glob("environments/*/bin")).parent)
    pip_install(site.shop, "-e", ".", environment=environment)
    return file


@layout
def python_with_generated_files_and_a_database(site):
    file = python_project(site.shop)
    site.shop.write(
        {
            ".gitignore": "_version.py\n.env\n*.db\n",
            "shop/_version.py": "VERSION = '1'\n",
            "shop/__init__.py": "from shop._version import VERSION\n",
            ".env": f"DATABASE='{site.shop.root}/dev.db'\n",
            "dev.db": "rows\n",
            "tests/test_database.py": """
                import os

                def test_database():
                    with open(os.environ["DATABASE"], "r+") as database:
                        assert database.readline() == "rows\\n"
                        database.write("more\\n")
            """,
        }
    )
    configure(site.shop, "python", envFile=".env")
    return file


NODE_TEST = """
    import assert from "node:assert";
    import test from "node:test";
    import { price } from "%s";

    test("price", () => assert.equal(price, 41));
"""
NPM_OFFLINE = ("--offline", "--no-audit", "--no-fund", "--no-update-notifier")
PRICE_JS = "export const price = 41;\n"


def package_json(name, test=None, **keys):
    scripts = {"scripts": {"test": test}} if test else {}
    return json.dumps({"name": name, "version": "1.0.0", "type": "module", **scripts, **keys})


def write_members(shop, version):
    require_program("node")
    shop.write(
        {
            ".gitignore": "node_modules/\ndist/\n",
            "packages/core/package.json": package_json("@shop/core", main="index.js"),
            "packages/core/index.js": PRICE_JS,
            "packages/app/package.json": package_json(
                "app", "node --test", dependencies={"@shop/core": version}
            ),
            "packages/app/index.js": 'export { price } from "@shop/core";\n',
            "packages/app/index.test.js": NODE_TEST % "./index.js",
        }
    )
    return "packages/core/index.js"


def npm_install(shop):
    shop.write({"package.json": package_json("shop", workspaces=["packages/*"])})
    run("npm", "install", *NPM_OFFLINE, cwd=shop.root)


@layout
def npm_workspace(site):
    file = write_members(site.shop, "*")
    npm_install(site.shop)
    site.project = "packages/app"
    return file


@layout
def npm_workspace_with_many_packages(site):
    file = npm_workspace(site)
    site.shop.write({f"node_modules/package{number}/index.js": "" for number in range(60)})
    return file


@layout
def npm_workspace_with_a_plugin_that_loads_a_sibling(site):
    file = npm_workspace_with_many_packages(site)
    site.shop.write(
        {
            "node_modules/plugin/package.json": package_json("plugin", main="index.js"),
            "node_modules/plugin/index.js": 'export { price } from "@shop/core";\n',
            "packages/app/index.js": 'export { price } from "plugin";\n',
        }
    )
    return file


@layout
def pnpm_workspace(site):
    pnpm = TOOLCHAINS / "pnpm/node_modules/.bin/pnpm"
    require(pnpm.exists(), "pnpm")
    file = write_members(site.shop, "workspace:*")
    site.shop.write({"package.json": package_json("shop"), "pnpm-workspace.yaml": "packages: [packages/*]\n"})
    options = (f"--store-dir={site.beside}/store", "--config.update-notifier=false")
    run(pnpm, "install", "--offline", *options, cwd=site.shop.root)
    site.project = "packages/app"
    return file


@layout
def npm_package_that_builds_before_it_tests(site):
    require_program("node")
    site.shop.write(
        {
            ".gitignore": "lib/\n",
            "package.json": package_json("shop"),
            "src/price.js": PRICE_JS,
            "test/price.test.js": NODE_TEST % "../lib/price.js",
        }
    )
    reporter = "--test-reporter={support}/node_test_reporter.mjs"
    script = 'rm -rf lib && node --check src/price.js && cp -r src lib && node --test "$0"'
    test = {"run": ["sh", "-c", script, reporter]}
    configure(site.shop, "node", checks={"test": test})
    return "src/price.js"


@layout
def workspace_that_is_a_folder_of_a_repository(site):
    write_members(site.shop, "*")
    npm_install(site.shop)
    site.shop = Scratch(site.shop.root / "packages/app")
    site.shop.write({"index.js": 'import "@shop/core";\n' + PRICE_JS})
    return "index.js"


def link_packages(folder):
    """The toolchain's own folder is shared with other tests, so the caches go in one of this test's."""
    folder.mkdir(exist_ok=True)
    for package in modules().iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (folder / package.name).symlink_to(package)


@layout
def vitest_with_linked_node_modules(site):
    test = 'import { expect, it } from "vitest";\nimport { price } from "@/price";\n'
    settings = {"resolve": {"alias": {"@": f"{site.shop.root}/src"}}}
    site.shop.write(
        {
            "package.json": package_json("shop", "vitest", devDependencies={"vitest": "*"}),
            "vitest.config.js": f"export default {json.dumps(settings)};\n",
            "eslint.config.js": "export default [{}];\n",
            "src/price.js": PRICE_JS,
            "src/price.test.js": test + 'it("price", () => expect(price).toBe(41));\n',
        }
    )
    link_packages(packages := site.beside / "node_modules")
    (site.shop.root / "node_modules").symlink_to(packages)
    site.has_linter = True
    return "src/price.js"


@layout
def vitest_in_a_browser_like_environment_with_a_setup_package(site):
    """Vite loads no such file from outside the project's folder, where a link would lead."""
    test = 'import { expect, it } from "vitest";\nimport { price } from "./price.js";\n'
    settings = {"test": {"environment": "jsdom", "setupFiles": ["matchers"]}}
    site.shop.write(
        {
            "package.json": package_json("shop", "vitest", devDependencies={"vitest": "*"}),
            "vitest.config.js": f"export default {json.dumps(settings)};\n",
            "node_modules/matchers/package.json": package_json("matchers", main="index.js"),
            "node_modules/matchers/index.js": "",
            "price.js": PRICE_JS,
            "price.test.js": test + 'it("price", () => expect(price).toBe(41));\n',
        }
    )
    link_packages(site.shop.root / "node_modules")
    return "price.js"


@layout
def react_with_a_build_folder_that_no_test_loads(site):
    """Jest reads every file of the project, and runs only those that a test requires."""
    link_modules(site.shop)
    site.shop.write({".gitignore": "dist/\n", "dist/price.js": "exports.price = 41;\n"})
    return write_jest_project(site.shop, main="dist/price.js", dependencies={"react": "*"})


def write_jest_project(shop, **keys):
    shop.write(
        {
            "package.json": json.dumps({"name": "shop", "scripts": {"test": "jest"}, **keys}),
            "src/price.js": "exports.price = 41;\n",
            "src/price.test.js": 'it("price", () => expect(require("./price").price).toBe(41));\n',
        }
    )
    return "src/price.js"


@layout
def react_native(site):
    link_modules(site.shop, "reactnative")
    site.shop.write(
        {"babel.config.js": 'module.exports = { presets: ["module:@react-native/babel-preset"] };\n'}
    )
    preset = {"preset": "@react-native/jest-preset"}
    return write_jest_project(site.shop, dependencies={"react-native": "*"}, jest=preset)


GO_TEST = """
    package app

    import "testing"

    func TestPrice(t *testing.T) {
    \tif Price != 41 {
    \t\tt.Fatal(Price)
    \t}
    }
"""


def write_go_modules(site, more=""):
    require_program("go")
    site.shop.write(
        {
            "core/go.mod": "module example.com/core\n\ngo 1.22\n",
            "core/core.go": "package core\n\nconst Price = 41\n",
            "app/go.mod": f"module example.com/app\n\ngo 1.22\n{more}",
            "app/app.go": 'package app\n\nimport "example.com/core"\n\nvar Price = core.Price\n',
            "app/app_test.go": GO_TEST,
        }
    )
    site.project = "app"
    return "core/core.go"


@layout
def go_work(site):
    site.shop.write({"go.work": "go 1.22\n\nuse ./app\nuse ./core\n"})
    site.has_linter = True
    return write_go_modules(site)


@layout
def go_replace_by_absolute_path(site):
    replace = f'replace example.com/core => "{site.shop.root}/core"\n'
    return write_go_modules(site, f"require example.com/core v0.0.0\n{replace}")


RUST_TEST = "#[test]\nfn price() {\n    assert_eq!(shop::PRICE, 41);\n}\n"


@layout
def cargo_workspace_with_an_inherited_target_folder(site):
    require_program("cargo")
    site.monkeypatch.setenv("CARGO_TARGET_DIR", str(site.beside / "target"))
    site.shop.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["shop", "prices"]\nresolver = "2"\n',
            "prices/Cargo.toml": manifest("prices"),
            "prices/src/lib.rs": "pub const PRICE: u32 = 41;\n",
            "shop/Cargo.toml": manifest(dependencies='prices = { path = "../prices" }'),
            "shop/src/lib.rs": "pub use prices::PRICE;\n",
            "shop/tests/price.rs": RUST_TEST,
        }
    )
    site.has_linter = True
    return "prices/src/lib.rs"


@layout
def cargo_with_configured_folders_and_a_crate_outside(site):
    require_program("cargo")
    Scratch(site.beside).write(
        {"tax/Cargo.toml": manifest("tax"), "tax/src/lib.rs": "pub const TAX: u32 = 0;\n"}
    )
    folders = f'target-dir = "{site.beside}/target"\nbuild-dir = "{site.beside}/build"\n'
    site.shop.write(
        {
            ".cargo/config.toml": f"[build]\n{folders}",
            "Cargo.toml": manifest(dependencies='tax = { path = "../tax" }'),
            "src/lib.rs": "pub const PRICE: u32 = 41 + tax::TAX;\n",
            "tests/price.rs": RUST_TEST,
        }
    )
    return "src/lib.rs"


@layout
def dotnet_solution(site):
    adapter = hosts.shared_adapter(site.tmp_path_factory)
    test = (
        "[NUnit.Framework.Test] public void Price() => NUnit.Framework.Assert.AreEqual(41, Prices.Price());"
    )
    site.shop.write(
        {
            ".gitignore": "bin/\nobj/\n",
            "nuget.config": hosts.NO_FEEDS,
            "Shop.slnx": hosts.slnx("src/Shop.csproj", "tests/Shop.Tests.csproj"),
            "src/Shop.csproj": hosts.csproj(),
            "src/Prices.cs": "public static class Prices { public static int Price() => 41; }\n",
            "tests/Shop.Tests.csproj": hosts.runnable_csproj(adapter, r"..\src\Shop.csproj"),
            "tests/PriceTests.cs": f"public class PriceTests {{ {test} }}\n",
        }
    )
    return "src/Prices.cs"


def write_php_project(shop, **composer):
    require_program("phpunit")
    test = "function testPrice() { $this->assertSame(41, App\\Shop::PRICE); }"
    base = "PHPUnit\\Framework\\TestCase"
    tools = {"require-dev": {"phpunit/phpunit": "^9.6"}} if not composer else {}
    shop.write(
        {
            ".gitignore": "vendor/\n",
            "composer.json": json.dumps({"autoload": {"psr-4": {"App\\": "app/"}}, **tools, **composer}),
            "app/Shop.php": "<?php\n\nnamespace App;\n\nclass Shop\n{\n    public const PRICE = 41;\n}\n",
            "tests/PriceTest.php": f"<?php\nclass PriceTest extends {base} {{ {test} }}\n",
        }
    )
    return "app/Shop.php"


def composer(shop, *arguments):
    run(require_program("composer"), *arguments, "--quiet", cwd=shop.root, COMPOSER_DISABLE_NETWORK="1")


@layout
def php_with_a_class_map(site):
    file = write_php_project(site.shop)
    site.shop.write({"phpcs.xml": '<ruleset name="shop"><file>app</file><rule ref="PSR12"/></ruleset>'})
    composer(site.shop, "dump-autoload", "--optimize")
    site.has_linter = True
    return file


@layout
def php_with_a_linked_vendor_folder(site):
    file = write_php_project(site.shop)
    (site.beside / "shared/vendor").mkdir(parents=True)
    (site.shop.root / "vendor").symlink_to(site.beside / "shared/vendor")
    composer(site.shop, "dump-autoload")
    return file


@layout
def php_with_a_path_repository(site):
    repositories = [{"type": "path", "url": "packages/*"}, {"packagist.org": False}]
    file = write_php_project(site.shop, repositories=repositories, require={"shop/core": "*"})
    site.shop.replace(file, "41", "\\Core\\Price::VALUE")
    core = {"name": "shop/core", "version": "1.0.0", "autoload": {"psr-4": {"Core\\": "src/"}}}
    site.shop.write(
        {
            "packages/core/composer.json": json.dumps(core),
            "packages/core/src/Price.php": "<?php\nnamespace Core;\nclass Price { const VALUE = 41; }\n",
        }
    )
    composer(site.shop, "install")
    return "packages/core/src/Price.php"


def write_gem(shop, folder=""):
    """Write a gem as `bundle gem` does: its gemspec loads its code, and asks git for its files."""
    require_program("rspec")
    shop.write(
        {
            f"{folder}shop.gemspec": """
                require_relative 'lib/shop/version'
                Gem::Specification.new('shop', Shop::VERSION) do |spec|
                  spec.summary = 'A shop'
                  spec.authors = ['Test']
                  spec.files = Dir.chdir(__dir__) { `git ls-files`.split }
                  raise 'git lists no files' unless spec.files.include?('lib/shop.rb')
                end
            """,
            f"{folder}lib/shop/version.rb": "module Shop\n  VERSION = '1.0'.freeze\nend\n",
            f"{folder}lib/shop.rb": "PRICE = 41\n",
            "spec/shop_spec.rb": """
                require 'shop'
                RSpec.describe('price') { it('is') { expect(PRICE).to eq(41) } }
            """,
        }
    )
    shop.git("add", "-A")
    return f"{folder}lib/shop.rb"


@layout
def ruby_gem(site):
    site.shop.write({"Gemfile": "gemspec\ngem 'rspec'\n", ".rubocop.yml": "AllCops: {NewCops: disable}\n"})
    site.has_linter = True
    return write_gem(site.shop)


@layout
def ruby_with_a_gem_by_absolute_path(site):
    site.shop.write({"Gemfile": f"gem 'shop', path: '{site.shop.root}/gems/shop'\ngem 'rspec'\n"})
    return write_gem(site.shop, "gems/shop/")


def mix_exs(module, settings):
    return f"defmodule {module}.MixProject do\n  use Mix.Project\n  def project, do: [{settings}]\nend\n"


def write_elixir_app(shop, folder, settings, price="41"):
    require_program("elixir")
    test = 'test "price", do: assert(Shop.price() == 41)'
    shop.write(
        {
            ".gitignore": "_build/\ndeps/\n",
            f"{folder}mix.exs": mix_exs("Shop", f'app: :shop, version: "1.0.0", {settings}'),
            f"{folder}lib/shop.ex": f"defmodule Shop do\n  def price, do: {price}\nend\n",
            f"{folder}test/test_helper.exs": "ExUnit.start()\n",
            f"{folder}test/shop_test.exs": f"defmodule ShopTest do\n  use ExUnit.Case\n  {test}\nend\n",
        }
    )
    return f"{folder}lib/shop.ex"


@layout
def elixir_umbrella(site):
    site.shop.write({"mix.exs": mix_exs("Umbrella", 'apps_path: "apps"')})
    return write_elixir_app(site.shop, "apps/shop/", 'build_path: "../../_build"')


@layout
def elixir_with_a_dependency_that_writes_into_itself(site):
    (source := site.beside / "tax").mkdir()
    tax = Scratch(source).write(
        {
            "mix.exs": mix_exs("Tax", 'app: :tax, version: "1.0.0"'),
            "lib/tax.ex": """
                defmodule Tax do
                  File.write!("built", "#{System.os_time()}")
                  def tax, do: 0
                end
            """,
        }
    )
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start")):
        tax.git(*command)
    file = write_elixir_app(site.shop, "", f'deps: [{{:tax, git: "{source}"}}]', "41 + Tax.tax()")
    site.shop.write({".formatter.exs": '[inputs: ["lib/**/*.ex"]]\n'})
    run("mix", "deps.get", cwd=site.shop.root)
    site.has_linter = True
    return file


@layout
def dart_with_a_path_dependency(site):
    require_program("dart")
    runner = os.path.relpath(Path(hosts.__file__).parents[1] / "dart/test", site.shop.root)
    sdk = {"environment": {"sdk": "^3.9.0"}, "publish_to": "none"}
    dependencies = {
        "dependencies": {"core": {"path": "core"}},
        "dev_dependencies": {"test": {"path": runner}},
    }
    site.shop.write(
        {
            "pubspec.yaml": json.dumps({"name": "shop", **sdk, **dependencies}),
            "core/pubspec.yaml": json.dumps({"name": "core", **sdk}),
            "core/lib/core.dart": "const price = 41;\n",
            "lib/shop.dart": "export 'package:core/core.dart';\n",
            "test/price_test.dart": """
                import 'package:shop/shop.dart';
                import 'package:test/test.dart';

                void main() => test('price', () => expect(price, 41));
            """,
        }
    )
    run("dart", "pub", "get", "--offline", cwd=site.shop.root)
    site.has_linter = True
    return "core/lib/core.dart"


@layout
def maven_modules(site):
    require_program("mvn")
    require((TOOLCHAINS / "maven" / "fetched-for").exists(), "The example's Maven repository")
    example = REPOSITORY / "docs/examples/java"
    (site.shop.root / ".hexagen").mkdir()
    shutil.copy(example / "stacks.yaml", site.shop.root / ".hexagen")
    members = "<module>core</module><module>app</module>"
    packaging = f"shop</artifactId><packaging>pom</packaging><modules>{members}</modules>"
    parent = (
        (example / "templates/java/pom.xml.j2")
        .read_text()
        .replace("{{ project.kebab }}</artifactId>", packaging)
    )
    name = "<groupId>com.example</groupId><artifactId>{}</artifactId><version>0.1.0</version>".format
    start = f"<project><modelVersion>4.0.0</modelVersion><parent>{name('shop')}</parent>"
    needs_core = f"<dependencies><dependency>{name('core')}</dependency></dependencies>"
    site.shop.write(
        {
            ".gitignore": "target/\n",
            ".mvn/maven.config": f"-Dmaven.repo.local={TOOLCHAINS}/maven/repository\n",
            "pom.xml": parent,
            "core/pom.xml": f"{start}{name('core')}</project>",
            "core/src/main/java/Prices.java": """
                public class Prices { public static int price() { return 41; } }
            """,
            "app/pom.xml": f"{start}{name('app')}{needs_core}</project>",
            "app/src/test/java/PriceTest.java": """
                import org.junit.jupiter.api.*;

                class PriceTest { @Test void price() { Assertions.assertEquals(41, Prices.price()); } }
            """,
        }
    )
    return "core/src/main/java/Prices.java"
