"""Several test files in one run, with each real runner."""

import pytest

from hexacore.tasks.checks.commands import build_invocation
from hexacore.tasks.checks.run import run_check
from tests.projects.support import project_in
from tests.support.javascript import link_modules, package
from tests.support.toolchains import require_program

SUITE = '<testsuite name="all"><directory>tests</directory></testsuite>'
MIX = 'defmodule S.MixProject do\nuse Mix.Project\ndef project, do: [app: :s, version: "0.1.0"]\nend\n'


def javascript(script, body):
    return (
        "node",
        {"package.json": package(script.split()[0], scripts={"test": script})},
        "test/NAME.test.js",
        body,
    )


# The program, the project's files, and the path and text of a test called NAME.
RUNNERS = {
    "pytest": ("python", {"pyproject.toml": ""}, "test_NAME.py", "def test_NAME(): pass"),
    "vitest": javascript("vitest", 'import { it } from "vitest"; it("NAME", () => {});'),
    "jest": javascript("jest", 'it("NAME", () => {});'),
    "mocha": javascript("mocha", 'it("NAME", () => {});'),
    "node": javascript("node --test", 'require("node:test")("NAME", () => {});'),
    "go": (
        "go",
        {"go.mod": "module s\n"},
        "NAME/a_test.go",
        'package a\nimport "testing"\nfunc TestNAME(*testing.T) {}',
    ),
    "cargo": (
        "cargo",
        {
            "Cargo.toml": '[package]\nname = "s"\nversion = "0.1.0"',
            "src/lib.rs": "mod One; mod Two; mod OneMore;",
        },
        "src/NAME.rs",
        "#[test]\nfn works() {}",
    ),
    "phpunit": (
        "phpunit",
        {"composer.json": "{}", "phpunit.xml": f"<phpunit><testsuites>{SUITE}</testsuites></phpunit>"},
        "tests/NAMETest.php",
        "<?php\nnamespace T\\U;\nclass NAMETest extends \\PHPUnit\\Framework\\TestCase {\n"
        "function testIt() { $this->assertTrue(true); } }",
    ),
    "rspec": (
        "rspec",
        {"Gemfile": 'gem "rspec"'},
        "spec/NAME_spec.rb",
        'RSpec.describe("NAME") { it("is") {} }',
    ),
    "mix": (
        "elixir",
        {"mix.exs": MIX, "test/test_helper.exs": "ExUnit.start()"},
        "test/NAME_test.exs",
        'defmodule NAMETest do\nuse ExUnit.Case\ntest "is", do: assert(true)\nend',
    ),
}


@pytest.mark.toolchain
@pytest.mark.parametrize("runner", RUNNERS)
def test_two_of_three_files_run(scratch, runner):
    program, files, path, text = RUNNERS[runner]
    require_program(program)
    scratch.write(
        files | {path.replace("NAME", name): text.replace("NAME", name) for name in ("One", "Two", "OneMore")}
    )
    if program == "node":
        link_modules(scratch)
    scope = tuple(path.replace("NAME", name) for name in ("One", "Two"))
    check = run_check(scratch.context(), project_in(scratch), "test", scope)
    assert check.status == "passed", check
    assert check.passed_tests == 2, check
    assert check.scope == scope, check
    assert "OneMore" not in str(check.outcomes)


def test_dotnet_gets_one_filter_for_all_classes(scratch):
    scratch.write(
        {"T.csproj": "<Project><PropertyGroup><IsTestProject>true</IsTestProject></PropertyGroup></Project>"}
    )
    scratch.write({f"{name}.cs": f"namespace T;\nclass {name} {{}}" for name in "ABC"})
    project, argv = project_in(scratch), ["dotnet", "test", "{target}", "{scope}"]
    call = build_invocation(scratch.context().workspace, project, "test", argv, {}, {}, ["A.cs", "B.cs"])
    assert call.argv[-1].replace("FullyQualifiedName~", "") == "T.A.|T.A+|T.B.|T.B+"
