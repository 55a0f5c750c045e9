"""stacks.yaml, its overrides, and finding projects."""

import json

import jsonschema
import pytest
import yaml

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.projects import choose_project, detect_projects
from hexacore.workspace.stacks import PACKAGE_DIR, load_catalog
from tests.support.workspace import REPOSITORY

OVERRIDES = ".hexagen/stacks.yaml"
PIPELINE = "stacks:\n  python:\n    pipelines:\n      orchestrate:\n"
STEPS = "stacks.python.pipelines.orchestrate"
EXAMPLE = (
    f"{PIPELINE}        migrations: {{task: command, run: [python, manage.py, check], needs: [scaffold]}}\n"
    "        qa: {retries: 3}\n"
    "    checks:\n      lint: null\n      test: {run: [make, 5, 3.10, 0755], env: {A: true, B: True}}\n"
    "  ruby: null\n"
)


def projects(scratch):
    return [(project.stack, project.dir) for project in detect_projects(scratch.context().workspace)]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "  \r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_mappings_merge_lists_replace_and_null_removes(scratch, save):
    scratch.write({OVERRIDES: save(EXAMPLE)})
    stacks = scratch.cli("stacks").json["stacks"]
    steps, checks = stacks["python"]["pipelines"]["orchestrate"], stacks["python"]["checks"]
    assert list(steps) == ["rules", "scaffold", "audit", "qa", "auto_fix", "migrations"]
    assert steps["qa"]["retries"] == 3
    assert steps["qa"]["needs"] == ["scaffold"]
    assert checks["test"]["run"] == ["make", "5", "3.10", "0755"]
    assert checks["test"]["env"] == {"A": "true", "B": "True"}
    assert "lint" not in checks
    assert "ruby" not in stacks
    assert "migrations" not in stacks["go"]["pipelines"]["orchestrate"]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (PIPELINE + "        x:\n          task: comand\n", f"6: {STEPS}.x.task", "'command'"),
        (PIPELINE + "        qa:\n          retries: many\n", f"6: {STEPS}.qa.retries", "integer"),
        (PIPELINE + "        qa: {retrys: 1}\n", f"5: {STEPS}.qa.retrys", "'retries'"),
        (PIPELINE + "        qa: {needs: [scafold]}\n", f"5: {STEPS}.qa.needs", "'scaffold'"),
        (PIPELINE + "        audit:\n          needs: [audit]\n", f"6: {STEPS}.audit.needs", "cycle"),
        (PIPELINE + "        scaffold:\n\n          needs: [qa]\n", f"7: {STEPS}.scaffold.needs", "cycle"),
        (PIPELINE + "        qa: {retries: 2}\n        rules: null\n", f"6: {STEPS}.rules", "needs"),
        (PIPELINE + "        x: {task: command, run: make it}\n", f"5: {STEPS}.x.run", "list"),
        (PIPELINE + "        x: {task: command}\n", f"5: {STEPS}.x.task", "`run`"),
        (
            "defaults:\n  pipelines:\n    orchestrate:\n      qa: {timeout: -1}\n",
            "4: defaults.pipelines.orchestrate.qa.timeout",
            "0",
        ),
        (
            "stacks:\n  go:\n    checks:\n      test: {run: [x], report: junti}\n",
            "4: stacks.go.checks.test.report",
            "'junit'",
        ),
        ("stacks:\n  go:\n    checks:\n      tests: {run: [x]}\n", "4: stacks.go.checks.tests", "'test'"),
        ("stacks:\n  pyhton: {env: {A: b}}\n", "2: stacks.pyhton", "'python'"),
        ("# Ours\nstack: {}\n", "2: stack", "'stacks'"),
        ("- python\n", "1: top level", "mapping"),
        ("stacks:\n\tpython: {}\n", "2: not valid YAML", "tab"),
        ("stacks: {}\nstacks: {}\n", "2: not valid YAML", "duplicate"),
        ("projects:\n  ../api: {}\n", "2: projects.../api", "inside"),
        ("projects:\n  .:\n    evn: {}\n", "3: projects...evn", "'env'"),
    ],
)
def test_a_mistake_names_the_file_line_and_key_before_anything_runs(scratch, text, place, cause):
    scratch.write({OVERRIDES: text})
    with pytest.raises(HexaCoreError) as raised:
        scratch.call("orchestrate_task", description="", stack="python", sliceName="orders")
    assert str(raised.value).startswith(f"{OVERRIDES}:{place}")
    assert cause in str(raised.value)
    assert scratch.tree() == {}


@pytest.mark.parametrize("text", ["", "# Nothing yet\n", "stacks:\n", "stacks:\nprojects:\n"])
def test_an_empty_file_changes_nothing(scratch, text):
    scratch.write({OVERRIDES: text})
    assert len(load_catalog(scratch.context().workspace).stacks) == 11


def test_the_published_schema_is_current_and_judges_as_the_product_does(scratch):
    schema = json.loads((REPOSITORY / "docs/stacks.schema.json").read_text())
    assert schema == scratch.cli("stacks", "--schema").json
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(yaml.safe_load((PACKAGE_DIR / "stacks.yaml").read_text()))
    validator.validate(yaml.safe_load(EXAMPLE))
    for mistake in ("x: {task: comand}", "qa: {retries: many}", "qa: {retrys: 1}"):
        assert not validator.is_valid(yaml.safe_load(f"{PIPELINE}        {mistake}"))


def test_every_stack_of_a_monorepo_is_found_with_its_folder(scratch):
    expected = {
        "api/go.mod": "go",
        "apps/mobile/package.json": "reactnative",
        "apps/server/package.json": "node",
        "apps/web/package.json": "react",
        "billing/Billing.sln": "dotnet",
        "chat/mix.exs": "elixir",
        "cms/composer.json": "laravel",
        "engine/Cargo.toml": "rust",
        "kiosk/pubspec.yaml": "flutter",
        "ml/requirements.txt": "python",
        "shop/Gemfile": "ruby",
    }
    not_projects = [
        "billing/Core/Core.csproj",
        "engine/core/Cargo.toml",
        "ml/docs/requirements.txt",
        "out/go.mod",
    ]
    not_projects += [
        "apps/web/node_modules/x/package.json",
        "api/testdata/go.mod",
        "cms/vendor/x/composer.json",
    ]
    scratch.write(dict.fromkeys([*expected, *not_projects], "{}")).write(
        {
            ".gitignore": "out/\n",
            "engine/Cargo.toml": "[workspace]\n",
            "apps/web/package.json": '{"dependencies": {"react": "19"}}',
            "apps/mobile/package.json": '{"dependencies": {"react": "19", "react-native": "0.86.3"}}',
        }
    )
    assert projects(scratch) == [(stack, name.rpartition("/")[0]) for name, stack in expected.items()]


def test_two_projects_of_one_stack_are_listed_unless_a_folder_chooses(scratch):
    scratch.write({"a/pyproject.toml": "", "b/setup.py": "", "c/go.mod": "module c\n"})
    workspace = scratch.context().workspace
    with pytest.raises(HexaCoreError, match=r"python in a, python in b\); choose one with cwd"):
        scratch.call("run_quality_assurance", stack="python")
    with pytest.raises(HexaCoreError, match=r"go in c\); choose one with stack or targetDir"):
        scratch.call("execute_scaffolding", sliceName="orders")
    assert choose_project(workspace, None, "b/", "cwd").stack == "python"
    assert choose_project(workspace, "Go", None, "cwd").dir == "c"
    scratch.write({OVERRIDES: "projects:\n  b: null\n  ./a/: {env: {APP_ENV: test}}\n"})
    assert choose_project(workspace, "python", None, "cwd").settings.env["APP_ENV"] == "test"
