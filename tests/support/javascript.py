"""What the tests of the node, react and reactnative stacks share."""

import json
import subprocess

from tests.support.contract import FIELDS, StackContract
from tests.support.toolchains import TOOLCHAINS, require, require_program

SLICE = "src/features/order-items"
ENTITY = f"{SLICE}/domain/entity.ts"
KEYWORD_FIELDS = [
    {"name": name, "type": "string", "description": "@ts-expect-error eslint-disable ⟦a¦b⟧ «c»"}
    for name in ("type", "class", "default", "Año", "body", "input", "text", "length")
]
AWKWARD = {
    **dict.fromkeys(
        ("classes", "errors", "lists", "news", "responses", "strings", "data", "x"), KEYWORD_FIELDS
    ),
    "tasks": [{"name": "done", "type": "boolean"}],
    "texts": [{"name": "due", "type": "datetime", "required": False}],
    "items": [{"name": "count", "type": "integer"}],
    "customer loyalty rewards programmes": [
        *FIELDS,
        *({**field, "name": f"preferred delivery {field['name']}"} for field in reversed(FIELDS)),
    ],
}


def modules(toolchain="node"):
    require_program("node")
    path = TOOLCHAINS / toolchain / "node_modules"
    require((path / ".bin/jest").exists(), f"The {toolchain} toolchain")
    return path


def link_modules(scratch, toolchain="node"):
    (scratch.root / "node_modules").symlink_to(modules(toolchain), target_is_directory=True)
    return scratch


def package(*dependencies, **keys):
    return json.dumps({"name": "shop", **keys, "devDependencies": dict.fromkeys(dependencies, "*")})


def write_new_host(scratch, stack):
    """Only the host that an empty folder gets."""
    files = scratch.call("execute_scaffolding", stack=stack, sliceName="orders", dryRun=True)["files"]
    scratch.write({file["path"]: file["content"] for file in files if "/features/" not in file["path"]})


def check(scratch, name="test", **arguments):
    return scratch.call("run_quality_assurance", checks=[name], **arguments)["results"][0]


def assert_green(scratch, *names, **arguments):
    for name in names:
        result = check(scratch, name, **arguments)
        assert result["status"] == "passed", json.dumps(result, indent=1)
        assert result["failures"] == [], json.dumps(result, indent=1)


def places(result):
    return [(failure["file"], failure["line"]) for failure in result["failures"]]


def assert_formatted(scratch):
    command = [modules() / ".bin/prettier", "--check", "**/*.{js,jsx,mjs,ts,tsx,mts}"]
    done = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


class JavaScriptContract(StackContract):
    reserved_word = "dist"
    toolchain = "node"
    test_globals = 'import { it } from "vitest";\n'

    def make_host(self, scratch):
        write_new_host(scratch, self.stack)
        link_modules(scratch, self.toolchain)

    def break_behaviour(self, scratch):
        file = f"{SLICE}/__tests__/order-items.use-cases.test.ts"
        return file, scratch.replace(file, 'toEqual("id-1")', 'toEqual("id-2")'), "gets what was created"

    def break_syntax(self, scratch):
        return ENTITY, scratch.replace(ENTITY, "const data:", "const data data:")

    def break_import(self, scratch):
        file = f"{SLICE}/application/use-cases.ts"
        return file, scratch.replace(file, "export function", 'import "vitest-is-not-this";\nexport function')

    def add_crash(self, scratch):
        body = 'it("crashes", () => { process.kill(process.pid, "SIGKILL"); });'
        scratch.write({"src/crash.test.ts": self.test_globals + body})

    def add_hang(self, scratch):
        scratch.write({"src/hang.test.ts": self.test_globals + 'it("hangs", () => { for (;;); });'})

    def scaffolded_tests(self, scratch):
        return [name for name in scratch.tree() if ".test." in name]
