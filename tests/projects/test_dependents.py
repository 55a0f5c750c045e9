"""A changed file selects its project and those that depend on it."""

import pytest

from tests.projects.support import OVERRIDES, touched

# The manifest's name, its text for a package NAME, what makes it depend on DEP, and a source file.
KINDS = {
    "go replace": ("go.mod", "module x/NAME\n", "require x/DEP v0.0.0\nreplace x/DEP => ../DEP\n", "a.go"),
    "npm workspace": (
        "package.json",
        '{"name": "@x/NAME"MORE}',
        ', "dependencies": {"@x/DEP": "workspace:*"}',
        "a.js",
    ),
    "npm file": (
        "package.json",
        '{"private": trueMORE}',
        ', "devDependencies": {"z": "file:../DEP"}',
        "a.js",
    ),
    "cargo": (
        "Cargo.toml",
        '[package]\nname = "NAME"\n',
        '[dependencies]\nDEP = {path = "../DEP"}',
        "src/lib.rs",
    ),
    "uv": ("pyproject.toml", '[project]\nname = "x_NAME"\n', 'dependencies = ["X-DEP>=1"]', "a.py"),
    "poetry": ("pyproject.toml", "", '[tool.poetry.dependencies]\nz = {path = "../DEP"}', "a.py"),
    "pip": ("requirements.txt", "", "-e ../DEP[extra]\n", "a.py"),
    "dotnet": (
        "p.csproj",
        "<Project>MORE</Project>",
        '<ProjectReference Include="..\\DEP\\p.csproj" />',
        "A.cs",
    ),
    "composer": ("composer.json", '{"name": "x/NAME"MORE}', ', "require": {"x/DEP": "*"}', "A.php"),
    "pub": ("pubspec.yaml", "name: x\n", "dependencies:\n  z:\n    path: ../DEP\n", "lib/a.dart"),
    "bundler": ("Gemfile", "# gem 'w', path: '../other'\n", "gem 'z', path: '../DEP'\n", "a.rb"),
    "mix": ("mix.exs", "", '[{:z, path: "../DEP"}]', "lib/a.ex"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_dependents_are_selected_transitively(scratch, kind):
    manifest, text, dependency, source = KINDS[kind]
    text += "" if "MORE" in text else "MORE"
    for name, used in {"app": "mid", "mid": "core", "core": None, "other": None}.items():
        more = dependency.replace("DEP", used) if used else ""
        scratch.write(
            {f"{name}/{manifest}": text.replace("NAME", name).replace("MORE", more), f"{name}/{source}": ""}
        )
    assert touched(scratch, f"core/{source}") == ["app", "core", "mid"]
    assert touched(scratch, f"app/{source}") == ["app"]


def test_a_test_file_concerns_another_project_only_if_that_imports_it(scratch):
    scratch.write(
        {"a/package.json": "{}", "a/a.test.js": 'require("../b/test/kit");', "b/package.json": "{}"}
    )
    scratch.write({"b/test/kit.js": "", "b/test/b.test.js": ""})
    assert touched(scratch, "b/test/kit.js") == ["a", "b"]
    assert touched(scratch, "b/test/b.test.js") == ["b"]


def test_imports_shared_files_and_depends_on(scratch):
    scratch.write({f"{name}/go.mod": f"module x/{name}\n" for name in ("a", "b", "c", "site")})
    scratch.write(
        {"go.work": "use (\n./a\n./b\n./c\n)", "a/a.go": 'package a\nimport "x/b"', "b/b.go": "package b"}
    )
    scratch.write({"proto/x.proto": "", OVERRIDES: "projects: {c: {dependsOn: proto}, site: null}"})
    assert touched(scratch, "b/b.go") == ["a", "b"]
    assert touched(scratch, "b/b_test.go") == ["b"]
    assert touched(scratch, "proto/x.proto") == ["c"]
    for shared in ("go.work", OVERRIDES, "unknown/data.json"):
        assert touched(scratch, shared) == ["a", "b", "c"]
    assert touched(scratch, "README.md", "site/main.go") == []


def test_a_tsconfig_depends_on_every_base_in_its_list(scratch):
    scratch.write({f"{name}/package.json": "{}" for name in ("app", "base", "other")})
    scratch.write({"app/tsconfig.json": '{"extends": ["../base/tsconfig.json"], /* strict */}'})
    scratch.write({"base/tsconfig.json": "{}", "other/tsconfig.json": "// Nothing yet."})
    assert touched(scratch, "base/tsconfig.json") == ["app", "base"]


def test_a_project_file_that_does_not_parse_may_depend_on_any_project(scratch):
    scratch.write({"a/a.csproj": "<Project>", "b/b.csproj": "<Project/>", "c/c.csproj": "<Project/>"})
    scratch.write({"b/B.cs": ""})
    assert touched(scratch, "b/B.cs") == ["a", "b"]
