import json

import pytest

from tests.audit.support import edge_list, edges, run_audit, targets


def found(scratch, code, name="a.ts"):
    listed = edge_list(scratch, {name: code.encode(), "b.ts": ""})
    assert {edge["to"] for edge in listed} <= {"b.ts"}
    return [(edge["line"], edge["typeOnly"]) for edge in listed]


@pytest.mark.parametrize("name", ["a.ts", "a.tsx", "a.js"])
@pytest.mark.parametrize(
    "code",
    [
        "import x from './b'",
        'import"./b"',
        'import {\n  x,\n  y, // from "./c"\n} from "./b";\n\nconst z = 1',
        "import\n * as x from './b'",
        "import type from './b'",
        "export * from './b'",
        "export * as x from './b'",
        "export {x} from './b' with {type: 'json'}",
        "const x = require('./b')",
        "const x = require(`./b`)",
        "const f = async () => { await import(/* chunk */ './b') }",
        "const s = `${require('./b')}`",
        "const broken = {{{ ; import x from './b'",
    ],
)
def test_imports_of_values(scratch, name, code):
    assert found(scratch, code, name) == [(1, False)]


@pytest.mark.parametrize(
    ("code", "type_only"),
    [
        ("import type { X } from './b'", True),
        ("import type X from './b'", True),
        ("import { type X, type Y as Z } from './b'", True),
        ("import { type X, y } from './b'", False),
        ("import y, { type X } from './b'", False),
        ("import { type as x } from './b'", False),
        ("import {} from './b'", False),
        ("export type { X } from './b'", True),
        ("export type * from './b'", True),
        ("import x = require('./b')", False),
        ("import type x = require('./b')", True),
        ("let x: import('./b').X", True),
        ("type X = typeof import('./b')", True),
        ("/// <reference path='b.ts' />", True),
    ],
)
def test_type_only_imports(scratch, code, type_only):
    assert found(scratch, code) == [(1, type_only)]


@pytest.mark.parametrize(
    "code",
    [
        "// import x from './b'",
        "/*\nimport x from './b'\n\nmore\n*/",
        "/* see a/b\nimport x from './b'\nmore\n*/",
        "const s = \"import x from './b'\"",
        "const s = `\nimport x from './b'\n\nmore`",
        "const r = /require('.\\/b')/",
        "loader.require('./b'); loader.import('./b'); Array.from('./b'); from`./b`",
        "const p = <p>import x from './b'</p>",
    ],
)
def test_text_is_not_an_import(scratch, code):
    assert found(scratch, code, "a.tsx") == []


@pytest.mark.parametrize(
    "broken", ["class A { f( {", "const a = <div>", "const x = {", "let s = 'abc", "f(1,"]
)
@pytest.mark.parametrize("code", ["import { x } from './b'", "export * from './b'", "import './b'"])
def test_an_import_after_a_syntax_error(scratch, broken, code):
    assert found(scratch, f"{broken}\n{code}\n// import './b'\n", "a.tsx") == [(2, False)]


def test_a_line_that_starts_with_a_star_may_be_code(scratch):
    code = "/**\n * import './b'\n */\nclass A {\n  * all() { yield import('./b') }\n}"
    assert found(scratch, code) == [(5, False)]


def test_an_import_far_down_and_one_in_a_component(scratch):
    assert found(scratch, "import 'x'\n\nfunction f() {\n\n  return require('./b')\n}\n") == [(5, False)]
    (scratch.root / "a.ts").unlink()
    scratch.write({".hexagen/stacks.yaml": "stacks: {node: {sources: ['*.ts', '*.vue']}}"})
    page = "<p>import a from './b'</p>\n<!-- <script>import './b'</script> -->\n<script lang='ts'>\n"
    assert found(scratch, page + "import b from './b'\n</script>", "a.vue") == [(4, False)]


@pytest.mark.parametrize(
    ("specifier", "present", "expected"),
    [
        ("./x", ["x/index.tsx"], ["x/index.tsx"]),
        ("./x", ["x.ts", "x/index.ts"], ["x.ts"]),
        ("./x/", ["x.ts", "x/index.ts"], ["x/index.ts"]),
        (".", ["index.ts"], ["index.ts"]),
        ("./x.js", ["x.ts", "x.js"], ["x.ts"]),
        ("./x.mjs", ["x.mts"], ["x.mts"]),
        ("./x.service", ["x.service.ts", "x.ts"], ["x.service.ts"]),
        ("./x", ["x.d.ts"], ["x.d.ts"]),
        ("./x.svg?raw", ["x.svg"], ["x.svg"]),
        ("./x", ["x.ios.tsx", "x.android.tsx"], ["x.android.tsx", "x.ios.tsx"]),
        ("./x", ["x.ts", "x.web.ts"], ["x.ts"]),
        ("x", ["x.ts"], []),
    ],
)
def test_which_file_a_path_means(scratch, specifier, present, expected):
    files = {"a.ts": f"import '{specifier}'", **dict.fromkeys(present, "")}
    assert sorted(to for _, to in targets(scratch, "a.ts", files)) == expected


def test_react_native_uses_the_platform_files_beside_the_plain_one(scratch):
    manifest = json.dumps({"dependencies": {"react-native": "0.86.3"}})
    files = {"package.json": manifest, "a.ts": "import './x'", "x.ts": "", "x.ios.ts": ""}
    assert edges(scratch, files) == {("a.ts", "x.ts"), ("a.ts", "x.ios.ts")}


def test_paths_come_from_the_nearest_tsconfig_and_what_it_extends(scratch):
    files = {
        "config/base.json": b"""\xef\xbb\xbf{ // shared\r
            "compilerOptions": {"baseUrl": "..", /* all */ "paths": {"@lib/*": ["gone/*", "lib/*"],},},}""",
        "one/tsconfig.json": '{"extends": ["missing-package", "../config/base"]}',
        "one/a.ts": "import '@lib/x'\nimport 'lib/x'\nimport '@/x'\nimport '@lib/gone'\nimport 'react'",
        "two/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "two/tsconfig.app.json": '{"compilerOptions": {"paths": {"@/*": ["./no/*"], "@/d/*": ["./src/*"]}}}',
        "two/src/a.ts": "import '@/d/x'\nimport '@lib/x'",
        "two/src/x.ts": "",
        "lib/x.ts": "",
    }
    assert targets(scratch, "one/a.ts", files) == {(1, "lib/x.ts"), (2, "lib/x.ts")}
    assert targets(scratch, "two/src/a.ts") == {(1, "two/src/x.ts")}
    assert [missing.name for missing in run_audit(scratch).unresolved] == ["@/x", "@lib/gone"]


def test_a_circular_or_broken_tsconfig_is_survived(scratch):
    files = {"tsconfig.json": '{"extends": "./tsconfig.json"}', "x/tsconfig.json": "{", "b.ts": ""}
    files |= {"a.ts": "import './b'", "x/a.ts": "import '../b'"}
    assert edges(scratch, files) == {("a.ts", "b.ts"), ("x/a.ts", "b.ts")}
    assert [skipped.file for skipped in run_audit(scratch).skipped] == ["x/tsconfig.json"]


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": '{"workspaces": ["packages/*"]}'},
        {"package.json": '{"workspaces": {"packages": ["packages/**"]}}'},
        {"pnpm-workspace.yaml": "packages:\n  - 'packages/*'"},
    ],
)
def test_workspace_packages_lead_to_their_sources(scratch, root):
    exports = {".": {"import": "./dist/main.js"}, "./parts/*": "./src/inner/*.ts"}
    files = {
        "packages/ui/package.json": json.dumps({"name": "@shop/ui", "exports": exports}),
        "packages/ui/src/main.ts": "",
        "packages/ui/src/inner/x.ts": "",
        "packages/app/package.json": '{"name": "app"}',
        "packages/app/a.ts": "import '@shop/ui'\nimport '@shop/ui/parts/x'\nimport 'react'",
        "demo/package.json": '{"name": "react"}',
        "demo/index.js": "",
    }
    expected = {(1, "packages/ui/src/main.ts"), (2, "packages/ui/src/inner/x.ts")}
    assert targets(scratch, "packages/app/a.ts", files | root) == expected


def test_private_imports(scratch):
    imports = {"#f/*": "./src/f/*.js", "#db": {"node": "./src/db.js"}, "#dep": "lodash"}
    files = {"package.json": json.dumps({"imports": imports}), "src/f/x.ts": "", "src/db.ts": ""}
    code = "import '#f/x'\nimport '#db'\nimport '#dep'\nimport '#gone'\nimport(`./f/${name}`)"
    assert targets(scratch, "src/a.ts", files | {"src/a.ts": code}) == {(1, "src/f/x.ts"), (2, "src/db.ts")}
    assert [missing.line for missing in run_audit(scratch).unresolved] == [4, 5]
