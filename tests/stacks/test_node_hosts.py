"""Fitting a JavaScript host: its runner, module system, formatter and monorepo."""

import json

import pytest

from hexacore.languages.javascript.scripts import RUNNER_OF, ScriptCall, calls
from hexacore.models.errors import HexaCoreError
from tests.support.contract import FIELDS
from tests.support.javascript import (
    AWKWARD,
    assert_formatted,
    assert_green,
    check,
    link_modules,
    package,
    places,
)

COMMONJS = {"app.js": 'module.exports = require("./package.json");\n'}


def tsconfig(**options):
    options = {"strict": True, "skipLibCheck": True, "lib": ["es2022"], "target": "es2022"} | options
    return json.dumps({"compilerOptions": options})


HOSTS = {
    "ts-jest": {
        "package.json": package(
            *("jest", "@types/jest", "@types/node", "express", "@types/express"),
            jest={"rootDir": "src", "testRegex": r".*\.spec\.ts$", "transform": {r"\.ts$": "ts-jest"}},
        ),
        "tsconfig.json": tsconfig(module="commonjs", types=["node", "jest"]),
    },
    "jest with ES modules": {
        "package.json": package(
            "jest",
            type="module",
            scripts={"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js --watchAll -i"},
        ),
    },
    "vitest with CommonJS": {"package.json": package("vitest", "express"), **COMMONJS},
    "vitest after tsc --init": {
        "package.json": package("vitest", type="commonjs"),
        "tsconfig.json": tsconfig(module="nodenext", verbatimModuleSyntax=True, types=[]),
    },
    "mocha": {"package.json": package("mocha", scripts={"test": "mocha"}), **COMMONJS},
    "node:test": {"package.json": package("express", type="module", scripts={"test": "node --test"})},
}


@pytest.mark.toolchain
@pytest.mark.parametrize("files", HOSTS.values(), ids=HOSTS)
def test_each_runner_finds_the_tests_and_places_their_failures(scratch, files):
    link_modules(scratch).write(files)
    written = scratch.call("execute_scaffolding", sliceName="orders", fields=FIELDS)["files"]
    if "tsconfig.json" in files:
        assert_green(scratch, "typecheck")
    [test] = [file["path"] for file in written if "orders.use-cases." in file["path"]]
    line = scratch.replace(test, '"id-1");\n', '"id-2");\n')
    result = check(scratch)
    assert places(result) == [(test, line)], result
    assert result["failures"][0]["testName"] == f"{test} > order use cases > gets what was created"
    assert result["passedTests"] == 22
    assert result["totalTests"] == 23

    [source] = [file["path"] for file in written if "in-memory" in file["path"]]
    line = scratch.replace(source, "const entities", "const entities entities")
    result = check(scratch, scope=test)
    assert (source, line) in places(result), result
    assert result["passedTests"] == 0


@pytest.mark.toolchain
def test_jest_takes_a_scope_as_a_path_and_an_early_exit_is_not_green(scratch):
    passing = "it('passes', () => {});"
    link_modules(scratch).write(
        {
            "package.json": package("jest", scripts={"test": "jest -i src"}),
            "(a)/x.test.js": passing,
            "(a)/helper.js": "",
            # Jest starts with the largest file.
            "src/a/first.test.js": passing * 9,
            "src/a/x.test.js": "it('exits', () => process.exit(0));",
        }
    )
    result = check(scratch, scope="(a)")
    assert result["status"] == "passed", result
    assert result["totalTests"] == 1, result
    assert "exited before" in check(scratch)["failures"][0]["errorMessage"]


def test_node_test_counts_no_file_as_a_test(scratch):
    scratch.write({"package.json": package(), "test/empty.js": "", "test/exits.js": "process.exit(0);"})
    result = check(scratch)
    assert result["status"] == "skipped"
    assert result["totalTests"] == 0


def test_tests_that_were_compiled_earlier_are_not_taken_for_the_sources(scratch):
    scratch.write(
        {
            "package.json": package(scripts={"pretest": "tsc", "test": "node --test ./out/"}),
            "tsconfig.json": tsconfig(outDir="./out"),
            "out/old.test.js": "require('node:test')('passed once', () => {});",
        }
    )
    assert check(scratch)["status"] == "skipped"


def test_a_stray_typescript_file_does_not_make_a_typescript_host(scratch):
    scratch.write({"package.json": package(), "index.test-d.ts": "", "lib/a.js": "", **COMMONJS})
    scratch.call("execute_scaffolding", sliceName="orders")
    assert "module.exports = { parseOrder };" in scratch.read("src/features/orders/domain/entity.js")


@pytest.mark.toolchain
def test_a_workspace_member_uses_the_tools_and_settings_of_the_root(scratch):
    link_modules(scratch).write(
        {
            "package.json": package("vitest", "typescript"),
            "pnpm-workspace.yaml": "packages: [apps/*]",
            ".prettierrc.yaml": "semi: false\nsingleQuote: true\n",
            "tsconfig.base.json": tsconfig(module="nodenext", types=[]),
            "apps/api/package.json": package(type="module"),
            "apps/api/tsconfig.json": '{"extends": "../../tsconfig.base.json"}',
        }
    )
    scratch.call("execute_scaffolding", sliceName="orders", targetDir="apps/api")
    assert "from './validation.js'\n" in scratch.read("apps/api/src/features/orders/domain/entity.ts")
    assert_green(scratch, "test", cwd="apps/api")


@pytest.mark.parametrize(
    ("script", "files", "expected"),
    [
        (
            "vitest",
            {
                "vite.config.ts": """
                    export default {
                      optimizeDeps: { include: ["a"] },
                      test: {
                        // include: ["old/**"],
                        coverage: { include: ["src/**"] },
                        include: ["checks/**/*.spec.{js,ts}"],
                      },
                    };
                """
            },
            "checks/features/orders.entity.spec.js",
        ),
        ("vitest run test/unit", {}, "test/unit/features/orders.entity.test.js"),
        ("vitest --dir=spec", {}, "spec/features/orders.entity.test.js"),
        ("vitest --dir=.checks", {}, ".checks/features/orders.entity.test.js"),
        ("vitest", {"tests/a.spec.js": ""}, "tests/features/orders.entity.spec.js"),
        (
            "jest",
            {"jest.config.js": "export default { testMatch: ['<rootDir>/test/*.(spec|unit).[jt]s?(x)'] }"},
            "test/orders.entity.spec.js",
        ),
        (
            "jest -c config/jest.json",
            {"config/jest.json": '{"rootDir": "..", "roots": ["<rootDir>/qa"]}'},
            "qa/features/orders.entity.test.js",
        ),
        ("mocha --recursive", {}, "test/features/orders.entity.test.js"),
        ("mocha", {".mocharc.yml": "spec: spec/**/*.spec.js"}, "spec/features/orders.entity.spec.js"),
        ("node --test test/*.test.js", {}, "test/orders.entity.test.js"),
    ],
)
def test_tests_land_where_the_runner_looks(scratch, script, files, expected):
    scratch.write({"package.json": package(type="module", scripts={"test": script}), **files})
    result = scratch.call("execute_scaffolding", sliceName="orders", dryRun=True)
    assert expected in [file["path"] for file in result["files"]]


def test_a_runner_that_would_miss_the_tests_is_pointed_out(scratch):
    scratch.write({"package.json": package("jest", jest={"testMatch": ["**/*.check.js"]})})
    assert "don't seem to cover" in scratch.call("execute_scaffolding", sliceName="orders")["nextActions"][-1]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        (
            {"test": "tsc && cross-env TZ=UTC jest -i 2>&1 | tee log"},
            ScriptCall("jest", ["-i"], {"TZ": "UTC"}),
        ),
        (
            {"test": "export A=1; npm run unit -- --bail", "unit": "npx vitest 'a b'"},
            ScriptCall("vitest", ["a b", "--bail"], {"A": "1"}),
        ),
        (
            {"test": "dotenv -e .env.test -- jest"},
            ScriptCall("jest", wrapper=["dotenv", "-e", ".env.test", "--"]),
        ),
        ({"test": "node scripts/test.js"}, None),
        ({"test": "cd api && jest"}, None),
        ({"test": "npm test"}, None),
        ({"test": "jest 'open"}, None),
    ],
)
def test_reads_the_runner_from_the_test_script(scripts, expected):
    assert next(calls(scripts, "test", RUNNER_OF), None) == expected


def test_a_malformed_tsconfig_is_named(scratch):
    scratch.write({"package.json": package(), "tsconfig.json": '{"compilerOptions": {'})
    with pytest.raises(HexaCoreError, match=r"tsconfig\.json is malformed"):
        scratch.call("execute_scaffolding", sliceName="orders")


STYLES = [
    ({}, ["typescript", "vitest", "express", "@types/express"]),
    ({"singleQuote": True, "semi": False, "printWidth": 120, "trailingComma": "none"}, ["express"]),
    ({"useTabs": True, "tabWidth": 4, "printWidth": 100, "trailingComma": "es5"}, ["typescript", "jest"]),
    ({"tabWidth": 4}, ["typescript", "jest"]),
    ({"singleQuote": True}, ["typescript", "vitest", "react", "jsdom", "@testing-library/react"]),
    ({"printWidth": 120, "semi": False}, ["vitest", "react", "jsdom", "@testing-library/react"]),
    (
        {"arrowParens": "avoid", "bracketSpacing": False, "bracketSameLine": True, "singleQuote": True},
        ["typescript", "jest", "react", "react-native", "@testing-library/react-native"],
    ),
]


@pytest.mark.toolchain
def test_the_hosts_prettier_has_nothing_to_change(scratch):
    for index, (style, dependencies) in enumerate(STYLES):
        scratch.write(
            {f"{index}/package.json": package(*dependencies), f"{index}/.prettierrc": json.dumps(style)}
        )
        for name in ("x", "tasks", max(AWKWARD, key=len)):
            scratch.call("execute_scaffolding", sliceName=name, fields=AWKWARD[name], targetDir=str(index))
    for stack in ("node", "react", "reactnative"):
        scratch.call("execute_scaffolding", stack=stack, sliceName="orders", targetDir=stack)
    assert_formatted(scratch)
