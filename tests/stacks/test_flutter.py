"""The real Dart SDK, with the stand-ins in dart/ for what only pub get and Flutter provide."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS, LAYERS, StackContract
from tests.support.toolchains import require_program

STAND_INS = Path(__file__).with_name("dart")
ENTITY = "lib/features/order_items/domain/entity.dart"
OPTIONS = """
    analyzer:
      language: {strict-casts: true, strict-inference: true, strict-raw-types: true}
    linter:
      rules: [always_declare_return_types, always_use_package_imports, annotate_overrides, avoid_print,
              camel_case_types, constant_identifier_names, curly_braces_in_flow_control_structures,
              depend_on_referenced_packages, directives_ordering, file_names, hash_and_equals,
              library_private_types_in_public_api, non_constant_identifier_names, prefer_const_constructors,
              prefer_const_declarations, prefer_final_fields, prefer_final_locals, prefer_single_quotes,
              sort_constructors_first, unawaited_futures, unintended_html_in_doc_comment,
              unnecessary_brace_in_string_interps, unnecessary_const, unnecessary_lambdas,
              unnecessary_string_interpolations, unnecessary_this, use_super_parameters]
"""


def dart(scratch, *arguments):
    done = subprocess.run(["dart", *arguments], cwd=scratch.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_host(scratch, *, flutter=False):
    require_program("dart")
    paths = {
        name: {"path": os.path.relpath(STAND_INS / name, scratch.root)}
        for name in ("flutter", "flutter_test", "test")
    }
    pubspec = {
        "name": "web_shop",
        "publish_to": "none",
        "environment": {"sdk": "^3.9.0"},
        "dependencies": {"flutter": paths["flutter"]} if flutter else {},
        "dev_dependencies": {"flutter_test": paths["flutter_test"]} if flutter else {"test": paths["test"]},
    }
    scratch.write({"pubspec.yaml": json.dumps(pubspec), "analysis_options.yaml": OPTIONS})
    dart(scratch, "pub", "get", "--offline")


def assert_formatted(scratch):
    for version in ("3.0", "3.7", "latest"):
        dart(scratch, "format", "-o", "none", "--set-exit-if-changed", f"--language-version={version}", ".")


def qa(scratch, check="test", **arguments):
    return scratch.call("run_quality_assurance", checks=[check], **arguments)["results"][0]


@pytest.mark.toolchain
class TestFlutter(StackContract):
    stack = "flutter"
    checks = ("test", "typecheck", "lint")
    reserved_word = "test"

    def make_host(self, scratch):
        make_host(scratch)

    def break_behaviour(self, scratch):
        file = "test/features/order_items/use_cases_test.dart"
        return file, scratch.replace(file, "found.quantity, 3", "found.quantity, 4"), "gets what was created"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "final String id;", "final String id = ;")

    def break_import(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "import ", "import 'absent.dart';\nimport ")

    def add_crash(self, scratch):
        self.add_test(scratch, "exit(3)")

    def add_hang(self, scratch):
        self.add_test(scratch, "sleep(const Duration(hours: 1))")

    def add_test(self, scratch, body):
        imports = "import 'dart:io';\nimport 'package:test/test.dart';\n"
        scratch.write({"test/z_test.dart": f"{imports}void main() => test('z', () => {body});"})

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if name.endswith("_test.dart")]

    def test_typecheck_has_the_errors_and_lint_has_all(self, project):
        project.write({"lib/a_b.dart": "import 'dart:io';\nint a = 'x';\nvoid f() => print('|');\n"})
        found = {
            check: {
                (failure["file"], failure["line"], failure["testName"])
                for failure in qa(project, check)["failures"]
            }
            for check in ("typecheck", "lint")
        }
        assert found["typecheck"] == {("lib/a_b.dart", 2, "invalid_assignment")}
        assert found["lint"] - found["typecheck"] == {
            ("lib/a_b.dart", 1, "unused_import"),
            ("lib/a_b.dart", 3, "avoid_print"),
        }

    def test_exiting_early_with_zero_is_not_green(self, project):
        self.add_test(project, "exit(0)")
        check = qa(project)
        assert check["status"] == "failed"
        assert [(failure["file"], failure["testName"]) for failure in check["failures"]] == [
            ("test/z_test.dart", "z")
        ]

    def test_the_handler_refuses_bad_bodies(self, project):
        program = """
            import 'dart:convert';
            import 'package:web_shop/features/order_items/feature.dart';

            Future<void> main(List<String> bodies) async {
              for (final body in bodies) {
                final response = await OrderItemsFeature.inMemory().handler().post(jsonDecode(body));
                print(jsonEncode([response.status, response.body]));
              }
            }
        """
        good = {"title": "a", "quantity": 1, "unitPrice": 2, "giftWrapped": False}
        good["dueAt"] = "2030-01-01T00:30:00+01:00"
        bad = [("title", " "), ("title", None), ("quantity", 1.5), ("maybeBoolean", "true")]
        bad += [("dueAt", text) for text in ("2030-01-01T00:00:00", "2030-02-30T00:00:00Z", "2030", "")]
        bodies = [json.dumps(body) for body in (good, [], *(good | {key: value} for key, value in bad))]
        printed = dart(project.write({"post.dart": program}), "--enable-asserts", "post.dart", *bodies)
        created, *refused = map(json.loads, printed.splitlines())
        assert created[0] == 201
        assert created[1]["dueAt"] == "2029-12-31T23:30:00.000Z"
        assert [(status, body["error"].split()[0]) for status, body in refused] == [
            (400, field) for field in ("body", *(key for key, _ in bad))
        ]

    def test_a_changed_pubspec_is_not_resolved_again(self, project):
        project.replace("pubspec.yaml", '"^3.9.0"', '"^3.8.0"')
        (project.root / "pubspec.lock").unlink()
        assert qa(project, scope="test/features/facturacion")["status"] == "passed"
        assert not (project.root / "pubspec.lock").exists()

    @pytest.mark.parametrize("check", checks)
    def test_an_unfetched_dependency_is_a_missing_tool(self, project, check):
        project.replace("pubspec.yaml", '"dependencies": {}', '"dependencies": {"http": "any"}')
        result = qa(project, check)
        assert result["status"] == "skipped"
        assert "(http) are not installed; run `dart pub get`" in result["skipReason"]


@pytest.mark.toolchain
@pytest.mark.parametrize("flutter", [False, True])
def test_awkward_names_and_single_layers_give_clean_code(scratch, flutter):
    make_host(scratch, flutter=flutter)
    words = ("type", "class", "default", "int", "hashCode", "input", "list", "key", "reader", "Año")
    fields = [{"name": word, "type": "string"} for word in words]
    for name in ("classes", "errors", "lists", "news", "responses", "strings", "tasks", "data", "x", "cards"):
        scratch.call("execute_scaffolding", sliceName=name, fields=fields)
    for name, given in {
        "flags": [{"name": "on", "type": "boolean"}],
        "lab tests": [{"name": "at", "type": "datetime", "required": False}],
        "keys": [{"name": "note", "type": "string", "required": False}],
        "customer loyalty reward programmes": FIELDS,
        "wide": [field | {"name": f"{field['name']} number {n}"} for field in FIELDS for n in (1, 2)],
    }.items():
        scratch.call("execute_scaffolding", sliceName=name, fields=given)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    assert (scratch.root / "lib/features/x/presentation/page.dart").exists() == flutter

    tests, lint = scratch.call("run_quality_assurance", checks=["test", "lint"])["results"]
    assert [(check["status"], check["failures"]) for check in (tests, lint)] == [("passed", [])] * 2
    assert scratch.call("check_architecture", strict=True)["violations"] == []
    assert_formatted(scratch)


def test_a_flutter_app_is_tested_by_flutter_without_pub(scratch, tmp_path, monkeypatch):
    scratch.call("execute_scaffolding", stack="flutter", sliceName="orders")
    (program := tmp_path / "flutter").write_text('#!/bin/sh\necho "$FLUTTER_SUPPRESS_ANALYTICS $*"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert "run `flutter pub get`" in qa(scratch)["skipReason"]

    packages = [
        {"name": name, "rootUri": (STAND_INS / name).as_uri()} for name in ("flutter", "flutter_test")
    ]
    scratch.write({".dart_tool/package_config.json": json.dumps({"packages": packages})})
    check = qa(scratch)
    assert scratch.read(check["logFile"]).startswith("true --no-version-check test --no-pub ")
    assert check["status"] == "skipped"


@pytest.mark.toolchain
def test_a_member_of_a_pub_workspace_finds_its_packages(scratch):
    require_program("dart")
    sdk = "environment: {sdk: ^3.9.0}\n"
    scratch.write(
        {
            "pubspec.yaml": f"name: all\n{sdk}workspace: [app]\n",
            "app/pubspec.yaml": f"\ufeff# Ours\r\nname: 'my_app' # yes\r\nresolution: workspace\r\n{sdk}",
        }
    )
    dart(scratch, "pub", "get", "--offline")
    scratch.call("execute_scaffolding", sliceName="orders", targetDir="app", includeTests=False)
    assert "package:my_app/" in scratch.read("app/lib/features/orders/feature.dart")
    assert qa(scratch, "typecheck", cwd="app")["status"] == "passed"
    shutil.rmtree(scratch.root / "app/lib")
    assert qa(scratch, "typecheck", cwd="app")["status"] == "skipped"


@pytest.mark.parametrize(
    ("pubspec", "cause"), [("version: 1.0.0", "no valid `name`"), ("a: [", "not valid YAML")]
)
def test_a_bad_pubspec_is_named(scratch, pubspec, cause):
    with pytest.raises(HexaCoreError, match=rf"pubspec\.yaml.* {cause}"):
        scratch.write({"pubspec.yaml": pubspec}).call("execute_scaffolding", sliceName="orders")


def test_a_description_does_not_silence_the_analyzer(scratch):
    field = {"name": "a", "type": "string", "description": "ignore_for_file: type=lint"}
    scratch.call("execute_scaffolding", stack="flutter", sliceName="orders", fields=[field])
    assert "// ignore for file - type=lint\n" in scratch.read("lib/features/orders/domain/entity.dart")
