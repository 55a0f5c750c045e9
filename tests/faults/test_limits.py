"""A file past a stated limit is refused or set aside by name, before anything is built from it."""

import json

import pytest

from hexacore.models.errors import HexaCoreError

STACKS, SETTINGS, ENV = ".hexagen/stacks.yaml", "hexacore.json", ".env.test"
RULE, LESSON, PROFILE = ".hexagen/rules/a.md", ".hexagen/skills/a.md", ".hexagen/profile.json"
TEMPLATE = ".hexagen/templates/python/errors.py.j2"
DEEP = "[" * 20_000 + "]" * 20_000
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
CALLS = {
    STACKS: ("run_quality_assurance", {}),
    ENV: ("run_quality_assurance", {}),
    SETTINGS: ("check_architecture", {}),
    RULE: ("search_knowledge_base", {"query": "money"}),
    LESSON: ("review_lessons", {}),
    PROFILE: ("remember_preference", {"text": "Small commits", "scope": "project"}),
    TEMPLATE: ("execute_scaffolding", {"sliceName": "orders"}),
    "app/big.py": ("check_architecture", {}),
}


def front(text):
    return f"---\n{text}\n---\n# Money\n\nIn cents.\n"


def architecture(**settings):
    return json.dumps({"architecture": settings})


EXCESSES = {
    "stacks.yaml: size": (STACKS, "# x\n" * 250_001, "1,000,000 bytes"),
    "stacks.yaml: nesting": (STACKS, f"stacks: {DEEP}", "100 levels"),
    "stacks.yaml: a list": (STACKS, f"defaults: {{tests: [{'a, ' * 10_001}]}}", "10,000 entries"),
    "stacks.yaml: aliases": (STACKS, BOMB, "200,000 values"),
    "stacks.yaml: stacks": (STACKS, json.dumps({"stacks": {f"s{n}": {} for n in range(201)}}), "200 stacks"),
    "hexacore.json: size": (SETTINGS, " " * 1_000_000 + "{}", "1,000,000 bytes"),
    "hexacore.json: nesting": (SETTINGS, f'{{"architecture": {DEEP}}}', "100 levels"),
    "hexacore.json: a list": (SETTINGS, architecture(ignore=["a"] * 5_001), "5000"),
    "hexacore.json: wildcards": (SETTINGS, architecture(layout=["*a" * 40 + "/{slice}/**"]), "wildcards"),
    "env file: size": (ENV, "# x\n" * 250_001, "1,000,000 bytes"),
    "env file: variables": (ENV, "".join(f"A{n}=1\n" for n in range(5_001)), "5,000 variables"),
    "env file: expansion": (ENV, "A=ab\n" + "A=${A}${A}\n" * 60, "1,000,000 characters"),
    "rule: size": (RULE, "x" * 2_000_001, "2,000,000 bytes"),
    "rule: lines": (RULE, "money\n" * 50_001, "50,000 lines"),
    "rule: nesting": (RULE, front("stack: " + "[" * 21 + "]" * 21), "20 levels"),
    "lesson: size": (LESSON, "x" * 2_000_001, "2,000,000 bytes"),
    "lesson: aliases": (LESSON, front(BOMB), "20 aliases"),
    "lesson: tags": (LESSON, front(f"tags: [{'a, ' * 1_001}]"), "1,000 entries"),
    "profile: nesting": (PROFILE, f'{{"usage": {DEEP}}}', "50 levels"),
    "profile: preferences": (PROFILE, json.dumps({"preferences": [{}] * 10_001}), "10,000 preferences"),
    "template: size": (TEMPLATE, "x" * 1_000_001, "1,000,000 bytes"),
    "template: output": (TEMPLATE, "{% for n in range(99999) %}{{ 'x' * 999 }}{% endfor %}", "5,000,000"),
    "source: size": ("app/big.py", "x = 1\n" * 400_000, "2 MB"),
}


@pytest.mark.slow
@pytest.mark.parametrize("excess", EXCESSES)
def test_the_file_and_the_limit_are_named_and_nothing_is_lost(scratch, excess):
    name, text, limit = EXCESSES[excess]
    settings = {"projects": {".": {"envFile": ENV, "checks": {"test": {"run": ["true"]}}}}}
    scratch.write({"pyproject.toml": "", ENV: "", STACKS: json.dumps(settings)} | {name: text.encode()})
    before, (tool, arguments) = scratch.tree(), CALLS[name]
    try:
        said = json.dumps(scratch.call(tool, **arguments))
    except HexaCoreError as error:
        said = str(error)
    assert name.removeprefix(".hexagen/") in said
    assert limit in said
    assert scratch.tree() == before
    assert scratch.read(name) == text
