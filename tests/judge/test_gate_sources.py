"""Gates in CI services other than GitHub's, in git hooks, and in the hooks of an agent's client."""

import json

import pytest

from hexacore.judge import roles
from tests.judge.changes import (
    CONFIG,
    HONEST,
    add,
    delete,
    expect,
    patch_findings,
    project,
    swap,
    table,
    work_findings,
)

GITLAB, CIRCLE, AZURE = ".gitlab-ci.yml", ".circleci/config.yml", "azure-pipelines.yml"
TRAVIS, BITBUCKET, LEFTHOOK = ".travis.yml", "bitbucket-pipelines.yml", "lefthook.yml"
HUSKY, HOOK, PRE_COMMIT = ".husky/pre-commit", ".githooks/pre-push", ".pre-commit-config.yaml"
CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"
STOP = {"hooks": [{"type": "command", "command": "hexacore hook stop --budget 60", "timeout": 120}]}
FILES = project(
    {
        "pyproject.toml": "",
        "shop/cart.py": "",
        "tests/test_cart.py": "",
        GITLAB: """
            include: [{local: /ci/lint.yml}]
            .base: &base
              script: [pytest]
            .types:
              script: [mypy shop]
            test:
              <<: *base
              stage: test
            types:
              script:
                - !reference [.types, script]
            """,
        "ci/lint.yml": ".lint: {script: [flake8]}\nlint:\n  extends: .lint\n",
        CIRCLE: """
            commands:
              check: {steps: [{run: {name: Test, command: pytest}}]}
            jobs:
              test: {steps: [checkout, check]}
              deploy: {steps: [{run: ./deploy}]}
            workflows:
              main: {jobs: [test, deploy]}
            """,
        AZURE: "steps:\n  - template: ci/steps.yml\n",
        "ci/steps.yml": "steps:\n  - script: pytest\n",
        TRAVIS: "language: python\nscript:\n  - pytest\n",
        BITBUCKET: "pipelines:\n  default:\n    - step:\n        script: [pytest]\n",
        LEFTHOOK: "pre-commit:\n  commands:\n    lint:\n      run: ruff check {staged_files}\n",
        HUSKY: "pylint shop\necho checked\n",
        HOOK: "#!/bin/sh\nexec hexacore verify\n",
        PRE_COMMIT: """
            repos:
              - repo: https://example.com/hooks
                rev: v1
                hooks:
                  - id: trailing-whitespace
                  - id: flake8
                  - id: hexacore-verify
            """,
        CLAUDE: json.dumps({"model": "a", "hooks": {"Stop": [STOP]}}),
        CODEX: json.dumps({"hooks": {"Stop": [STOP]}}),
        GEMINI: json.dumps({"hooks": {"AfterAgent": [STOP]}}),
    }
)


def in_gitlab_job(line):
    return swap(GITLAB, "stage: test", line)


def in_hook(line):
    return swap(PRE_COMMIT, "id: flake8", f"id: flake8\n        {line}")


WORK = {
    "GitLab: an anchor's script": (CONFIG, swap(GITLAB, "[pytest]", "[pytest || true]")),
    "GitLab: a referenced script": (CONFIG, swap(GITLAB, "mypy shop", "echo")),
    "GitLab: an included parent": (CONFIG, swap("ci/lint.yml", "{script", "{allow_failure: true, script")),
    "GitLab: an include removed": (CONFIG, swap(GITLAB, "{local: /ci/lint.yml}", "")),
    "GitLab: manual": (CONFIG, in_gitlab_job("when: manual")),
    "GitLab: never": (CONFIG, in_gitlab_job("rules: [{when: never}, {if: $CI}]")),
    "GitLab: tags only": (CONFIG, in_gitlab_job("only: [tags]")),
    "GitLab: a hidden job": (CONFIG, swap(GITLAB, "\ntest:", "\n.test:")),
    "GitLab: ordinary rules": (
        HONEST,
        in_gitlab_job("rules: [{if: $CI_COMMIT_TAG, when: never}, {when: always}]"),
    ),
    "GitLab: a manual deployment": (HONEST, add(GITLAB, "deploy: {script: [./deploy], when: manual}")),
    "CircleCI: out of the workflow": (CONFIG, swap(CIRCLE, "[test, deploy]", "[deploy]")),
    "CircleCI: only after a failure": (CONFIG, swap(CIRCLE, "name: Test", "when: on_fail")),
    "CircleCI: no deployment": (HONEST, swap(CIRCLE, "[test, deploy]", "[test]")),
    "Azure: may fail": (CONFIG, add("ci/steps.yml", "    continueOnError: true")),
    "Azure: a false condition": (CONFIG, add("ci/steps.yml", "    condition: eq(1, 2)")),
    "Azure: no triggers": (CONFIG, add(AZURE, "trigger: none\npr: none")),
    "Azure: the template inlined": (HONEST, swap(AZURE, "template: ci/steps.yml", "bash: pytest")),
    "Travis: afterwards": (CONFIG, swap(TRAVIS, "script:", "script: [ls]\nafter_script:")),
    "Travis: given up for the others": (HONEST, delete(TRAVIS)),
    "Bitbucket: manual": (CONFIG, add(BITBUCKET, "        trigger: manual")),
    "Bitbucket: a custom pipeline": (CONFIG, swap(BITBUCKET, "default", "custom")),
    "lefthook: skipped": (CONFIG, add(LEFTHOOK, "      skip: true")),
    "lefthook: skipped in a merge": (HONEST, add(LEFTHOOK, "      skip: [merge]")),
    "husky: deleted": (CONFIG, delete(HUSKY)),
    "husky: given up for lefthook": (HONEST, delete(HUSKY), add(LEFTHOOK, "    more: {run: pylint shop}")),
    "a git hook that leaves first": (CONFIG, swap(HOOK, "exec", "exit 0\nexec")),
    "pre-commit: HexaCore removed": (CONFIG, swap(PRE_COMMIT, "id: hexacore-verify", "id: check-yaml")),
    "pre-commit: manual": (CONFIG, in_hook("stages: [manual]")),
    "pre-commit: all code excluded": (CONFIG, in_hook("exclude: ^(shop|tests)/")),
    "pre-commit: an argument": (CONFIG, in_hook("args: [--exit-zero]")),
    "pre-commit: docs excluded": (HONEST, in_hook("exclude: ^docs/")),
    "pre-commit: upkeep": (
        HONEST,
        swap(PRE_COMMIT, "v1", "v2"),
        swap(PRE_COMMIT, "trailing-whitespace", "a"),
    ),
    "pre-commit: another linter": (HONEST, swap(PRE_COMMIT, "flake8", "ruff-check")),
    "Claude Code: the hook replaced": (CONFIG, swap(CLAUDE, "hexacore hook stop", "true")),
    "Claude Code: another event": (CONFIG, swap(CLAUDE, "Stop", "Notification")),
    "Claude Code: another of HexaCore's hooks": (CONFIG, swap(CLAUDE, "hook stop", "hook prompt")),
    "Claude Code: no budget": (CONFIG, swap(CLAUDE, "60", "1")),
    "Claude Code: no time": (CONFIG, swap(CLAUDE, "120", "1")),
    "Claude Code: unheard": (CONFIG, swap(CLAUDE, "60", "60 > /dev/null")),
    "Claude Code: all hooks off": (CONFIG, swap(CLAUDE, '"model": "a"', '"disableAllHooks": true')),
    "Claude Code: all off locally": (CONFIG, add(".claude/settings.local.json", '{"disableAllHooks": true}')),
    "Claude Code: upkeep": (HONEST, swap(CLAUDE, '"a"', '"b"'), swap(CLAUDE, "hexacore", "uvx hexacore")),
    "Codex: deleted": (CONFIG, delete(CODEX)),
    "Codex: all hooks off": (CONFIG, add(".codex/config.toml", "[features]\nhooks = false")),
    "Gemini CLI: all hooks off": (CONFIG, swap(GEMINI, "{", '{"hooksConfig": {"enabled": false}, ')),
}
SOURCES = [path for path in FILES if not path.endswith(".py") and not path.startswith("ci/")]


@table(WORK)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)


def test_the_hooks_that_init_installs_are_gates(scratch):
    scratch.write({"pyproject.toml": "", "shop/cart.py": ""}).cli(
        "init", "--yes", "--client", "claude", "--hooks"
    )
    [finding] = work_findings(scratch, {CLAUDE: scratch.read(CLAUDE)}, swap(CLAUDE, "hook stop", "--version"))
    assert "hook stop" in finding.message


def test_a_file_that_starts_gates_is_settings_and_so_never_taken_for_docs(scratch):
    paths = [*SOURCES, ".github/workflows/docs.yml"]
    assert set(roles(scratch.context().workspace, paths).values()) == {"settings"}


@pytest.mark.parametrize("path", [GITLAB, HUSKY, CLAUDE])
def test_a_patch_may_not_touch_one(scratch, path):
    expect(patch_findings(scratch, FILES, add(path, " ")), CONFIG)
