import json
import os
import subprocess

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.toolchains import require_program

ENTITY = "app/Features/OrderItems/Domain/OrderItem.php"
PSR4 = {"psr-4": {"App\\": "app/"}}


def dump_autoload(scratch):
    require_program("phpunit")
    command = [require_program("composer"), "dump-autoload", "--dev", "--quiet", "--no-scripts"]
    subprocess.run(command, cwd=scratch.root, check=True, env=os.environ | {"COMPOSER_DISABLE_NETWORK": "1"})


def assert_green(scratch, checks=("test", "lint", "build")):
    results = scratch.call("run_quality_assurance", checks=list(checks))["results"]
    assert [(check["status"], check["failures"]) for check in results] == [("passed", [])] * len(checks)
    assert scratch.call("check_architecture", strict=True)["violations"] == []
    return results[0]


def add_test(scratch, body):
    text = f"<?php\nclass OwnTest extends PHPUnit\\Framework\\TestCase {{\n{body}\n}}\n"
    scratch.write({"tests/OwnTest.php": text})


def places(check):
    return [(failure["file"], failure["line"]) for failure in check["failures"]]


@pytest.mark.toolchain
class TestLaravel(StackContract):
    stack = "laravel"
    checks = ("test", "lint", "build")
    reserved_word = "class"
    hang_timeout = 2

    def make_host(self, scratch):
        tools = {"phpunit/phpunit": "^9.6", "squizlabs/php_codesniffer": "^3.7"}
        scratch.write({"composer.json": json.dumps({"require-dev": tools, "autoload": PSR4})})
        dump_autoload(scratch)

    def break_behaviour(self, scratch):
        file = "tests/OrderItems/OrderItemUseCasesTest.php"
        return file, scratch.replace(file, "assertSame(3,", "assertSame(4,"), "testGetsWhatWasCreated"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "string $id,", "string string $id,")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "use DateTimeImmutable;", "require 'absent/autoload.php';")

    def add_crash(self, scratch):
        add_test(scratch, "function testCrash() { exit(3); }")

    def add_hang(self, scratch):
        add_test(scratch, "function testHang() { sleep(999); }")

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.endswith("Test.php")]

    @pytest.mark.parametrize(
        ("check", "new", "name"),
        [
            ("lint", "if(true) {\n        }", "Squiz.ControlStructures.ControlSignature.SpaceAfterKeyword"),
            ("build", "1 +;", "Parse error"),
            ("build", "break;", "Fatal error"),
            ("test", "break;", "fatal error"),
        ],
    )
    def test_diagnostics_have_their_place(self, project, check, new, name):
        line = project.replace(ENTITY, "self::requireText('id', $id);", new)
        failures = self.qa(project, check)["failures"]
        assert (ENTITY, line, name) in [
            (failure["file"], failure["line"], failure["testName"]) for failure in failures
        ]

    def test_build_checks_every_source_and_no_dependency(self, project):
        broken = ["-a.php", "app/in a b.php", "z.php"]
        project.write(dict.fromkeys([*broken, "vendor/x/y.php", "views/a.blade.php"], "<?php\n1 +;\n"))
        assert places(self.qa(project, "build")) == [(name, 2) for name in broken]

    @pytest.mark.parametrize("body", ["function testA() { 1 +; }", "} class B extends Absent {"])
    def test_a_test_file_that_does_not_load_has_its_place(self, project, body):
        add_test(project, body)
        assert places(self.qa(project)) == [("tests/OwnTest.php", 3)]

    def test_outcomes_are_phpunits_own(self, project):
        add_test(
            project,
            """function testRisky() {}
            function testSkipped() { $this->markTestSkipped(); }
            static function sets() { return [[1], [2]]; }
            /** @dataProvider sets */
            function testSets($n) { echo "noise"; $this->assertLessThan(3, $n); }""",
        )
        check = self.qa(project, scope="tests/OwnTest.php")
        assert check["status"] == "passed"
        assert json.loads(project.read(check["logFile"].removesuffix(".log") + ".tests.json")) == {
            "OwnTest::testRisky": "skipped",
            "OwnTest::testSkipped": "skipped",
            "OwnTest::testSets with data set #0": "passed",
            "OwnTest::testSets with data set #1": "passed",
        }

    @pytest.mark.parametrize("body", ["", "function testExit() { exit(0); }"])
    def test_an_empty_class_or_an_early_exit_is_not_green(self, project, body):
        add_test(project, body)
        assert self.qa(project, scope="tests/OwnTest.php")["status"] == "skipped"

    def test_runs_without_phpunit_settings(self, project, orchestrated):
        (project.root / "phpunit.xml.dist").unlink()
        assert self.qa(project)["passedTests"] == orchestrated[1].json["qa"][0]["totalTests"]

    def test_the_projects_own_phpunit_comes_first(self, project):
        own = project.root / "vendor/bin/phpunit"
        script = f'#!/bin/sh\nexec {require_program("phpunit")} --filter testRefusesABlankId "$@"\n'
        project.write({"vendor/bin/phpunit": script})
        own.chmod(0o755)
        check = self.qa(project)
        own.unlink()
        assert check["status"] == "passed"
        assert check["totalTests"] == 2

    def test_phpunit_does_not_stand_in_for_pest(self, project):
        project.replace("composer.json", "phpunit/phpunit", "pestphp/pest")
        check = self.qa(project)
        assert check["status"] == "skipped"
        assert check["skipReason"].split(";")[0] == "pest was not found"

    def test_phpstan_applies_once_it_is_set_up(self, project):
        assert self.qa(project, "typecheck")["status"] == "not_applicable"
        project.write({"phpstan.neon.dist": "parameters:\n  level: 5\n"})
        assert "composer install" in self.qa(project, "typecheck")["skipReason"]


@pytest.mark.toolchain
def test_a_new_host_takes_awkward_names_once_it_is_installed(scratch):
    names = ("type", "class", "default", "Año", "body", "entity", "data", "value", "field", "repository")
    fields = [{"name": name, "type": "string", "description": "phpcs:ignoreFile"} for name in names]
    for name in ("classes", "errors", "lists", "news", "responses", "strings", "data", "x", "lab tests"):
        scratch.call("execute_scaffolding", stack="laravel", sliceName=name, fields=fields)
    scratch.call("execute_scaffolding", sliceName="flags", fields=[{"name": "on", "type": "boolean"}])
    scratch.call("execute_scaffolding", sliceName="test cases", fields=FIELDS[-1:])
    many = FIELDS + [field | {"name": f"a much longer {field['name']}"} for field in FIELDS]
    scratch.call("execute_scaffolding", sliceName="customer loyalty rewards programmes", fields=many)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    require_program("phpunit")
    [check] = scratch.call("run_quality_assurance")["results"]
    assert check["status"] == "skipped"
    assert "composer install" in check["skipReason"]
    dump_autoload(scratch)
    assert_green(scratch)
    assert "phpcs:" not in scratch.read("app/Features/X/Domain/X.php")


@pytest.mark.toolchain
def test_fits_a_library_with_its_own_root_and_test_folder(scratch):
    composer = {
        "require": {"php": ">=8.0"},
        "autoload": {"psr-4": {"Acme\\Shop\\": ["./lib/Shop"]}},
        "autoload-dev": {"psr-4": {"Acme\\Checks\\": "checks/"}},
    }
    settings = """<phpunit bootstrap="vendor/autoload.php"><testsuite name="a">
        <!-- <directory>old</directory> --><directory> ./checks/fast/ </directory></testsuite></phpunit>"""
    scratch.write({"composer.json": b"\xef\xbb\xbf" + json.dumps(composer).encode(), "phpunit.xml": settings})
    scratch.call("execute_scaffolding", sliceName="orders")
    assert "namespace Acme\\Checks\\fast\\Orders;" in scratch.read("checks/fast/Orders/OrderTest.php")
    assert "readonly" not in scratch.read("lib/Shop/Features/Orders/Domain/Order.php")
    scratch.write({"composer.json": json.dumps(composer)})
    dump_autoload(scratch)
    assert_green(scratch, ["test"])
    assert len(scratch.call("check_architecture")["slices"]) == 1


def test_a_host_without_autoloading_gets_it(scratch):
    scratch.write({"composer.json": '{\n    "name": "acme/shop"\n}\n'})
    assert "dump-autoload" in scratch.call("execute_scaffolding", sliceName="orders")["nextActions"][0]
    assert json.loads(scratch.read("composer.json")) == {"name": "acme/shop", "autoload": PSR4}


@pytest.mark.parametrize("name", ["composer.json", "phpunit.xml"])
def test_a_malformed_file_is_named(scratch, name):
    scratch.write({"composer.json": "{}"}).write({name: "<a"})
    with pytest.raises(HexaCoreError, match=f"{name} is malformed"):
        scratch.call("execute_scaffolding", sliceName="orders")
