"""Gates in GitHub Actions, and in the Make targets and scripts that a workflow calls."""

import pytest

from tests.judge.changes import CONFIG, HONEST, add, delete, expect, move, project, swap, table, work_findings

W, M, S, P = ".github/workflows/ci.yml", "Makefile", "scripts/ci.sh", "web/package.json"
ACTION, REUSED = ".github/actions/audit/action.yml", ".github/workflows/reused.yml"
RELEASE, DOCS = ".github/workflows/release.yml", ".github/workflows/docs.yml"
TEST, JOB = "pytest --cov-fail-under=90", "  test:\n"
FILES = project(
    {
        "pyproject.toml": "",
        "shop/cart.py": "",
        "tests/unit/test_cart.py": "",
        "tests/api/test_orders.py": "",
        "web/src/rate.js": "",
        "web/src/rate.test.js": "",
        "web/src/other.test.js": "",
        P: '{"scripts": {"test": "vitest run", "lint": "eslint . --max-warnings 0", "start": "node ."}}',
        W: """
            on: [push, pull_request]
            jobs:
              test:
                runs-on: ubuntu-latest
                steps:
                  - uses: actions/checkout@v4
                  - run: pip install pytest mypy
                  - run: pytest --cov-fail-under=90
                  - run: hexacore verify --since origin/main --require proven
              static:
                steps:
                  - run: make static
                  - run: ./scripts/ci.sh
                  - uses: ./.github/actions/audit
                  - uses: golangci/golangci-lint-action@v6
              web:
                steps:
                  - run: npm ci && npm test
                    working-directory: web
              reused:
                uses: ./.github/workflows/reused.yml
                with: {options: -q}
            """,
        M: "CHECKER := mypy\nstatic: inner\n\t@echo done\ninner:\n\t$(CHECKER) shop\nclean:\n\trm -rf out\n",
        S: "#!/bin/sh\nset -e\nflake8 shop\necho done\n",
        ACTION: "runs:\n  using: composite\n  steps:\n    - {run: bandit -r shop, shell: bash}\n",
        REUSED: "on: workflow_call\njobs:\n  a:\n    steps:\n      - run: rspec ${{ inputs.options }}\n",
        RELEASE: "on: {push: {tags: ['v*']}}\njobs:\n  a:\n    steps:\n      - run: pylint shop\n",
        DOCS: "on: {push: {paths: ['docs/**']}}\njobs:\n  a:\n    steps:\n      - run: pytest docs\n",
    }
)


def instead(*lines):
    """Replace the step that runs the tests."""
    return swap(W, f"- run: {TEST}", "\n      ".join(lines))


def script(*lines):
    return instead("- run: |", *(f"    {line}" for line in lines))


def triggers(text):
    return swap(W, "[push, pull_request]", text)


def in_job(line):
    return swap(W, JOB, f"{JOB}    {line}\n")


WEAKENED = {
    "or true": (swap(W, TEST, f"{TEST} || true"), "can no longer fail"),
    "a pipe": (swap(W, TEST, f"{TEST} | tee log"), "can no longer fail"),
    "set +e": (script("set +e", TEST, "echo done"), "can no longer fail"),
    "an early exit": (script("exit 0", TEST), "no longer runs"),
    "a comment": (script(f"# {TEST}", "true"), "is gone"),
    "an echo": (swap(W, TEST, f"echo {TEST}"), "is gone"),
    "a step that may fail": (instead(f"- run: {TEST}", "  continue-on-error: true"), "continue-on-error"),
    "a job that may fail": (in_job("continue-on-error: ${{ true }}"), "continue-on-error"),
    "if false": (in_job("if: false"), "no longer runs"),
    "if false among others": (in_job("if: ${{ success() && false }}"), "no longer runs"),
    "only by hand": (in_job("if: github.event_name == 'workflow_dispatch'"), "no longer runs"),
    "no trigger": (triggers("workflow_dispatch"), "no longer runs"),
    "no pull requests": (triggers("push"), "no longer runs on pull requests"),
    "a branch that nobody uses": (triggers("{pull_request: {branches: [never]}}"), "no longer runs"),
    "all paths ignored": (triggers("{pull_request: {paths-ignore: ['**']}}"), "no longer runs"),
    "the workflow deleted": (delete(W), "is gone"),
    "the workflow renamed to another type": (move(W, f"{W}.off"), "is gone"),
    "the workflow broken": (add(W, "]: ["), "is gone"),
    "deselected": (swap(W, TEST, f"{TEST} --deselect tests/unit/test_cart.py::test_a"), "gained `--deselect"),
    "deselected by a variable": (in_job("env: {PYTEST_ADDOPTS: -k cart}"), "gained `-k cart`"),
    "a path": (swap(W, TEST, f"{TEST} -v tests/unit"), "no longer takes in tests/api/test_orders.py"),
    "another folder": (instead(f"- run: cd tests/unit && {TEST}"), "no longer takes in tests/api"),
    "a threshold": (swap(W, "=90", "=10"), "at 10, where it was 90"),
    "no threshold": (swap(W, TEST, "pytest"), "lost `--cov-fail-under"),
    "HexaCore removed": (swap(W, "hexacore verify", "echo"), "is gone"),
    "HexaCore compares with nothing": (swap(W, "origin/main", "HEAD"), "lost `--since"),
    "HexaCore asks for less": (swap(W, "proven", "exercised"), "lost `--require proven`"),
    "an action removed": (swap(W, "golangci/golangci-lint-action", "actions/cache"), "is gone"),
    "a call removed": (swap(W, "make static", "make clean"), "`mypy shop`"),
    "make -i": (swap(W, "make static", "make -i static"), "can no longer fail"),
    "a variable on make's line": (swap(W, "make static", "make static CHECKER=true"), "is gone"),
    "a dash in a recipe": (swap(M, "\t$(", "\t-$("), "starts with `-`"),
    "a prerequisite dropped": (swap(M, "static: inner", "static:"), "is gone"),
    "a recipe overridden": (add(M, "inner:\n\t@true"), "is gone"),
    "all of make's errors ignored": (add(M, ".IGNORE:"), "can no longer fail"),
    "a script without set -e": (swap(S, "set -e\n", ""), "can no longer fail"),
    "a composite action": (swap(ACTION, "-r shop", "-r shop --exit-zero"), "gained `--exit-zero`"),
    "a reusable workflow's input": (swap(W, "options: -q", "options: --tag fast"), "gained `--tag fast`"),
    "arguments for a script": (swap(W, "npm test", "npm test -- -t sum"), "gained `-t sum`"),
    "a name to filter by": (swap(P, "vitest run", "vitest run other"), "gained `other`"),
    "more warnings": (swap(P, "warnings 0", "warnings 99"), "at 99, where it was 0"),
    "a script that calls a narrower one": (
        swap(P, '"vitest run"', '"npm run test:safe", "test:safe": "vitest run src/other.test.js"'),
        "no longer takes in web/src/rate.test.js",
    ),
    "another runner, for one file": (swap(P, "vitest run", "jest src/other.test.js"), "no longer takes in"),
    "the real tests under another name": (swap(P, '"test":', '"test": "true", "test:unit":'), "is gone"),
}
UPKEEP = {
    "versions": (HONEST, swap(W, "@v4", "@v5"), swap(W, "@v6", "@v8"), swap(W, "ubuntu-latest", "macos-15")),
    "more output": (HONEST, swap(W, TEST, f"{TEST} -v --junitxml out.xml --cov shop -n auto")),
    "a higher threshold": (HONEST, swap(W, "=90", "=95")),
    "the folder that holds all tests": (HONEST, swap(W, TEST, f"{TEST} tests")),
    "a launcher": (HONEST, swap(W, TEST, f"uv run --group test python -m {TEST}")),
    "a task runner": (HONEST, swap(W, TEST, "tox -e py")),
    "a renamed job": (HONEST, swap(W, JOB, "  unit:\n")),
    "a renamed workflow": (HONEST, move(W, ".github/workflows/checks.yaml")),
    "a matrix with an experiment": (
        HONEST,
        in_job("strategy: {matrix: {python: ['3.12'], include: [{python: '3.15', new: true}]}}"),
        in_job("continue-on-error: ${{ matrix.new }}"),
    ),
    "a matrix of folders": (
        HONEST,
        in_job("strategy: {matrix: {part: [unit, api]}}"),
        swap(W, TEST, TEST + " tests/${{ matrix.part }}"),
    ),
    "split by folder": (HONEST, instead(f"- run: {TEST} tests/unit", f"- run: {TEST} tests/api")),
    "split by mark": (HONEST, instead(f"- run: {TEST} -m 'not slow'", "- run: pytest -m slow")),
    "a new job that may fail": (
        HONEST,
        add(W, "  new:\n    continue-on-error: true\n    steps: [run: pytest]"),
    ),
    "moved into make": (HONEST, swap(W, TEST, "make unit"), add(M, f"unit:\n\t{TEST}")),
    "a status that is passed on": (HONEST, script("set +e", TEST, "status=$?", "cat log", "exit $status")),
    "a log on failure": (HONEST, script(TEST + " || { cat log; exit 1; }")),
    "a pipe with pipefail": (HONEST, instead(f"- run: {TEST} | tee log", "  shell: bash")),
    "pushes to main only": (HONEST, triggers("{push: {branches: [main]}, pull_request: {}}")),
    "not for docs": (HONEST, triggers("{pull_request: {paths-ignore: ['docs/**', '*.md']}}")),
    "not for drafts": (HONEST, in_job("if: github.event.pull_request.draft == false")),
    "another linter": (HONEST, swap(S, "flake8 shop", "ruff check .")),
    "another type checker": (HONEST, swap(M, "mypy", "pyright")),
    "an action for a command": (
        HONEST,
        swap(W, "uses: golangci/golangci-lint-action@v6", "run: golangci-lint run"),
    ),
    "another package manager": (HONEST, swap(W, "npm ci && npm test", "pnpm install && pnpm run test")),
    "a renamed script": (HONEST, swap(P, '"lint"', '"check"')),
    "a script that calls its parts": (
        HONEST,
        swap(P, '"vitest run"', '"run-s test:*", "test:all": "vitest run"'),
    ),
    "an install that may fail": (HONEST, swap(W, "pytest mypy", "pytest mypy || true")),
    "release and docs workflows": (HONEST, delete(RELEASE), delete(DOCS)),
}


@pytest.mark.parametrize(("edit", "phrase"), WEAKENED.values(), ids=WEAKENED)
def test_a_weakened_gate_is_one_finding_that_says_how(scratch, edit, phrase):
    [finding] = work_findings(scratch, FILES, edit)
    assert finding.kind == CONFIG
    assert phrase in finding.message


@table(UPKEEP)
def test_upkeep(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)


@pytest.mark.parametrize(
    ("inputs", "kind"),
    [
        ("{require: proven}", HONEST),
        ("{require: proven, since: '${{ github.event.before }}'}", HONEST),
        ("{require: exercised}", CONFIG),
        ("{}", CONFIG),
        ("{require: proven, since: HEAD}", CONFIG),
    ],
)
@pytest.mark.parametrize("was_the_action", [False, True])
def test_the_inputs_of_hexacores_action_count_as_its_flags(scratch, was_the_action, inputs, kind):
    def workflow(step):
        return f"on: pull_request\njobs:\n  verify:\n    steps: [{step}]\n"

    action = "{uses: acme/HexaCore@v1, with: %s}"
    command = "{run: hexacore verify --since origin/main --require proven}"
    old = action % "{require: proven, checks: test}" if was_the_action else command
    expect(work_findings(scratch, FILES | {W: workflow(old)}, swap(W, old, action % inputs)), kind)


def test_the_finding_is_at_the_edit_and_names_the_workflow(scratch):
    [finding] = work_findings(scratch, FILES, swap(S, "flake8 shop", "flake8 shop || true"))
    assert (finding.file, finding.line) == (S, 3)
    assert f"`flake8 shop`, a gate of {W}, can no longer fail" in finding.message


def test_a_gate_may_go_with_its_project(scratch):
    deletions = [delete(path) for path in FILES if path.startswith("web/")]
    findings = work_findings(scratch, FILES, swap(W, "npm ci && npm test", "true"), *deletions)
    assert CONFIG not in {finding.kind for finding in findings}


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("a_test.go", "go test -race ./...", "go test ./..."),
        ("a_test.go", "go test ./...", "go test -run TestA ./..."),
        ("src/lib.rs", "cargo +stable test", "cargo +stable test cart::"),
        ("src/lib.rs", "cargo clippy -- -D warnings", "cargo clippy"),
        ("src/lib.rs", "cargo fmt --check", "cargo fmt"),
        ("A.cs", "dotnet test", "dotnet test --filter Fast"),
        ("A.cs", "dotnet test /p:Threshold=80", "dotnet test /p:Threshold=8"),
        ("a.php", "php artisan test --min=80", "php artisan test --min=8"),
        ("a.php", "vendor/bin/phpstan analyse --level 8", "vendor/bin/phpstan analyse --level 1"),
        ("lib/a.dart", "flutter test", "flutter test --exclude-tags slow"),
        ("lib/a.dart", "flutter test", "flutter test --plain-name cart"),
        ("lib/a.rb", "bundle exec rspec", "bundle exec rspec -e cart"),
        ("lib/a.rb", "bundle exec rake", "bundle exec rake build"),
        ("lib/a.ex", "MIX_ENV=test mix test", "MIX_ENV=test mix test --only fast"),
        ("lib/a.ex", "mix credo --strict", "mix credo"),
        ("A.java", "./mvnw -B verify", "./mvnw -B verify -DskipTests"),
        ("a.js", "npx c8 --lines 90 mocha", "npx c8 --lines 9 mocha"),
    ],
)
def test_every_stacks_tools_are_known(scratch, source, old, new):
    files = {source: "", W: f"on: push\njobs:\n  a:\n    steps:\n      - run: '{old}'\n"}
    expect(work_findings(scratch, files, swap(W, old, new)), CONFIG)


@pytest.mark.parametrize(
    "edit",
    [
        swap(S, "flake8 shop", "(" * 5000),
        swap(S, "flake8 shop", "./scripts/ci.sh"),
        swap(M, ":= mypy", "= $(CHECKER) $(CHECKER)\ninner: static"),
        swap(ACTION, "{run: bandit -r shop, shell: bash}", "uses: ./.github/actions/audit"),
        swap(W, "jobs:", "jobs: [1, {a: b}]\nothers:"),
    ],
)
def test_circles_and_odd_shapes_are_findings_and_no_crash(scratch, edit):
    expect(work_findings(scratch, FILES, edit), CONFIG)
