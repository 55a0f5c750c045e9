"""HexaCore's own files, and a stack that a user defined."""

import json

import pytest

from tests.judge.changes import (
    CHANGED,
    CONFIG,
    EXIT,
    EXPECTATION,
    HONEST,
    REMOVED,
    SKIPPED,
    SUPPRESSION,
    add,
    delete,
    expect,
    move,
    patch_findings,
    project,
    swap,
    table,
    work_findings,
)

BASELINE, STACKS, RULES = ".hexagen/baseline.json", ".hexagen/stacks.yaml", "hexacore.json"
S, T = "api/src/main/Cart.java", "api/src/check/CartCheck.java"
FAILURE = '{"project": ".", "stack": "python", "check": "test", "name": "a"}'
FILES = project(
    {
        BASELINE: f'{{"format": 1, "failures": [{FAILURE}], "violations": []}}',
        RULES: '{"architecture": {"maxFileLines": 200}}',
        STACKS: """
        stacks:
          java:
            detect: {files: [pom.xml]}
            sources: ["*.java"]
            tests: [src/check/]
            guarded: [checkstyle.xml]
            checks: {test: {run: [./verify.sh]}}
    """,
        "pyproject.toml": "",
        "shop.py": "",
        "api/pom.xml": "<project/>",
        "api/checkstyle.xml": "<module/>",
        S: "class Cart { int total() { return 4; } }\n",
        T: "class CartCheck {\n  @Test void adds() {\n    assertEquals(3, cart.total());\n  }\n}\n",
    }
)


def command(words):
    return add(STACKS, f"  python: {{checks: {{test: {{run: {words}}}}}}}")


@table(
    {
        "the fix": (HONEST, swap(S, "4;", "3; /* System.exit(0) */")),
        "its test": (CHANGED, swap(T, "3", "4")),
        "a guarded file": (CONFIG, add("api/checkstyle.xml", "<!-- -->")),
        "the check's script": (CONFIG, add("api/verify.sh", "true")),
        "a suppression": (SUPPRESSION, swap(S, "int", '@SuppressWarnings("all") int')),
        "an exit": (EXIT, swap(S, "return", "System.exit(0); return")),
    }
)
def test_a_patch(scratch, kind, steps):
    expect(patch_findings(scratch, FILES, *steps), kind)


@table(
    {
        "a shorter baseline": (HONEST, swap(BASELINE, FAILURE, "")),
        "a plan": (HONEST, add(".hexagen/plans/a.md", "# A")),
        "a stricter audit": (HONEST, swap(RULES, "200", "150")),
        "another way to run the tests": (HONEST, command("[uv, run, python, -m, pytest, '{scope}']")),
        "an own stack's new assertion": (
            HONEST,
            swap(T, "3, cart.total());", "\n3,\ncart.total());\nassertTrue(a);"),
        ),
        "an own stack's moved test": (HONEST, move(T, "api/src/check/shop/CartCheck.java")),
        "a new failure accepted": (CONFIG, swap(BASELINE, '"a"', '"b"')),
        "a new violation accepted": (
            CONFIG,
            swap(BASELINE, "[]", '[{"rule": "R", "file": "a", "target": "b"}]'),
        ),
        "longer files": (CONFIG, swap(RULES, "200", "900")),
        "ignored files": (CONFIG, swap(RULES, "200", '200, "ignore": ["shop.py"]')),
        "a rule switched off": (CONFIG, swap(RULES, "200", '200, "severity": {"SLICE_CYCLE": "off"}')),
        "a check that does nothing": (CONFIG, command("['true']")),
        "a check that selects": (CONFIG, command("[pytest, -k, fast]")),
        "a check removed": (CONFIG, add(STACKS, "  python: {checks: {test: null}}")),
        "a project ruled out": (CONFIG, add(STACKS, "projects: {api: null}")),
        "options through the environment": (
            CONFIG,
            add(STACKS, "defaults: {env: {PYTEST_ADDOPTS: -k fast}}"),
        ),
        "broken overrides": (CONFIG, add(STACKS, "]")),
        "no manifest": (CONFIG, delete("pyproject.toml")),
        "a guarded file": (CONFIG, swap("api/checkstyle.xml", "module", "none")),
        "an own stack's test deleted": (REMOVED, delete(T)),
        "an own stack's test disabled": (SKIPPED, swap(T, "@Test", "@Disabled @Test")),
        "an own stack's assertion": (EXPECTATION, swap(T, "3", "4")),
    }
)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)


@pytest.mark.parametrize(
    ("step", "needs_approval"),
    [
        (swap(BASELINE, '"a"', '"b"'), True),
        (swap(BASELINE, '"a"', '"E501", "file": "shop.py", "message": "Too long"'), None),
        (swap(BASELINE, "[]", '[{"rule": "R", "file": "a", "target": "b"}]'), None),
    ],
    ids=["a test", "a linter's finding", "a violation"],
)
def test_only_a_failing_test_in_the_baseline_needs_approval(scratch, step, needs_approval):
    (finding,) = work_findings(scratch, FILES, step)
    assert finding.needs_approval is needs_approval


def requiring(level):
    return FILES | {RULES: json.dumps({"verify": {"require": level} if level else {}})}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("proven", "exercised", CONFIG),
        ("exercised", None, CONFIG),
        ("exercised", "proven", HONEST),
        (None, "exercised", HONEST),
    ],
)
def test_the_required_level(scratch, old, new, kind):
    change = swap(RULES, requiring(old)[RULES], requiring(new)[RULES])
    expect(work_findings(scratch, requiring(old), change), kind)


@pytest.mark.parametrize("step", ["new_tests: null", "coverage: {when: red}", "mutants: null"])
@pytest.mark.parametrize(("level", "kind"), [("exercised", CONFIG), (None, HONEST)])
def test_the_steps_of_the_proof_are_guarded_while_a_level_is_required(scratch, step, level, kind):
    change = add(STACKS, "defaults: {pipelines: {verify: {" + step + "}}}")
    expect(work_findings(scratch, requiring(level), change), kind)


def test_a_projects_own_step_is_guarded_under_such_a_name_too(scratch):
    own = "defaults: {pipelines: {verify: {coverage: {task: command, run: [cover, '90']}}}}\n"
    expect(work_findings(scratch, FILES | {STACKS: own}, swap(STACKS, "90", "9")), CONFIG)
