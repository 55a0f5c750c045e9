"""The node stack with TypeScript, vitest, ESLint and npm. Other hosts are in test_node_hosts.py."""

import json

import pytest

from tests.support.contract import LAYERS
from tests.support.javascript import (
    AWKWARD,
    ENTITY,
    SLICE,
    JavaScriptContract,
    assert_green,
    check,
    link_modules,
    package,
    places,
    write_new_host,
)
from tests.support.toolchains import require_program

STRICTEST = (
    "strict verbatimModuleSyntax erasableSyntaxOnly noUncheckedIndexedAccess exactOptionalPropertyTypes "
    "noPropertyAccessFromIndexSignature noUnusedLocals noUnusedParameters noImplicitReturns "
    "noImplicitOverride declaration skipLibCheck"
)


@pytest.mark.toolchain
class TestNode(JavaScriptContract):
    stack = "node"

    @pytest.mark.parametrize(
        ("name", "line", "rule"),
        [
            ("typecheck", 'export const count: number = "1";', "TS2322"),
            ("lint", "export const count: any = 1;", "@typescript-eslint/no-explicit-any"),
            ("build", 'export { count } from "./absent.js";', "TS2307"),
        ],
    )
    def test_diagnostics_have_their_place(self, project, name, line, rule):
        number = project.replace(ENTITY, "type FieldName", f"{line}\ntype FieldName")
        failures = self.qa(project, name)["failures"]
        assert [(failure["file"], failure["line"], failure["testName"]) for failure in failures] == [
            (ENTITY, number, rule)
        ]

    def test_a_scope_is_a_path_and_not_a_part_of_one(self, project):
        failing = self.test_globals + 'it("fails", () => { throw new Error(); });'
        passing = self.test_globals + 'it("passes", () => {});'
        project.write(
            {
                "(a)/[id].test.ts": passing,
                "(a)/[id].test.tsx": failing,
                "src/(a)/[id].test.ts": failing,
                "b/x.test.ts": passing,
                "b2/x.test.ts": failing,
                "src/b/x.test.ts": failing,
            }
        )
        for scope in ("(a)/[id].test.ts", "b"):
            result = self.qa(project, scope=scope)
            assert result["status"] == "passed", result
            assert result["totalTests"] == 1, result

    def test_failures_outside_tests_have_their_place_and_no_snapshot_is_written(self, project):
        project.replace("package.json", "vitest run", "SHOP='a b' vitest --watch -u --globals")
        project.write(
            {
                "vitest.config.js": "export default { test: { update: true } };",
                "odd/a.test.ts": """
                    it("sees the script's variable", () => expect(process.env.SHOP).toBe("a b"));
                    it("has no snapshot", () => expect(1).toMatchSnapshot());
                    it("leaves a rejection", () => void Promise.reject(new Error("late")));
                    describe("hooked", () => {
                      beforeAll(() => { throw new Error("early"); });
                      it("never runs", () => {});
                    });
                """,
            }
        )
        result = self.qa(project, scope="odd")
        assert sorted(places(result)) == [("odd/a.test.ts", line) for line in (2, 3, 5)]
        assert result["passedTests"] == 2
        assert result["failedTestsCount"] == 1
        assert result["skippedTests"] == 1
        assert not (project.root / "odd/__snapshots__").exists()


@pytest.mark.toolchain
def test_awkward_names_and_single_layers_pass_the_strictest_settings_with_express(scratch):
    write_new_host(scratch, "node")
    scripts = {"test": "vitest run --no-isolate"}
    options = {"module": "nodenext", "target": "es2022", **dict.fromkeys(STRICTEST.split(), True)}
    link_modules(scratch).write(
        {
            "package.json": package(
                "express", "@types/express", "@types/node", type="module", scripts=scripts
            ),
            "base.json": json.dumps({"compilerOptions": options}),
            "tsconfig.json": b'\xef\xbb\xbf{\r\n// Shared\r\n"extends": "./base", "include": ["src"],\r\n}',
        }
    )
    scratch.replace(
        "eslint.config.js",
        "tseslint.configs.recommended",
        "tseslint.configs.strictTypeChecked, { languageOptions: { parserOptions: { project: true } } }",
    )
    for name, fields in AWKWARD.items():
        scratch.call("execute_scaffolding", sliceName=name, fields=fields)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    assert (scratch.root / "src/features/x/presentation/router.ts").exists()
    assert_green(scratch, "typecheck", "lint", "test")
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.toolchain
def test_every_referenced_project_is_checked_from_its_sources_and_nothing_is_written(scratch):
    options = {"composite": True, "module": "nodenext", "lib": ["es2022"], "types": [], "outDir": "out"}
    link_modules(scratch).write(
        {
            "package.json": package("typescript", type="module"),
            "tsconfig.json": '{"files": [], "references": [{"path": "tsconfig.lib.json"}, {"path": "cli"}]}',
            "tsconfig.lib.json": json.dumps({"compilerOptions": options, "include": ["src"]}),
            "cli/tsconfig.json": json.dumps(
                {"compilerOptions": options, "references": [{"path": "../tsconfig.lib.json"}]}
            ),
            "cli/main.ts": """
                import { buildOrderItemHandler } from "../src/features/order-items/index.js";
                void buildOrderItemHandler().get(1);
            """,
        }
    )
    scratch.replace("package.json", '"shop"', '"shop", "scripts": {"test": "ava"}')
    result = scratch.call("execute_scaffolding", sliceName="order items")
    assert "No tests were written" in result["nextActions"][-1]
    assert "declare const crypto" in scratch.read(f"{SLICE}/index.ts")
    before = scratch.tree()
    assert places(check(scratch, "typecheck")) == [("cli/main.ts", 2)]
    assert scratch.tree() == before
    assert "(`ava`)" in check(scratch)["skipReason"]


@pytest.mark.toolchain
def test_checks_that_are_not_set_up_or_installed_are_not_green(scratch):
    require_program("node")
    scratch.write({"package.json": package("jest", build={"appId": "shop"})})
    for name in ("typecheck", "lint", "build"):
        assert check(scratch, name)["status"] == "not_applicable"
    scratch.write(
        {
            "package.json": package("jest", scripts={"test": "jest", "build": "absent-bundler src"}),
            "tsconfig.json": "{}",
            "eslint.config.js": "",
        }
    )
    for name, tool in {
        "test": "jest",
        "typecheck": "tsc",
        "lint": "eslint",
        "build": "absent-bundler",
    }.items():
        result = check(scratch, name)
        assert result["status"] == "skipped"
        assert tool in result["skipReason"]


@pytest.mark.toolchain
def test_the_lint_script_is_followed_but_fixes_nothing(scratch):
    link_modules(scratch).write(
        {
            "package.json": package(scripts={"lint": "eslint --fix lib --max-warnings 0"}),
            "eslint.config.js": 'module.exports = [{ rules: { "no-var": "warn" } }];',
            "lib/a.js": "var a = 1;\n",
            "generated/b.js": "var b = 1;\n",
        }
    )
    before = scratch.tree()
    assert places(check(scratch, "lint")) == [("lib/a.js", 1)]
    assert scratch.tree() == before
