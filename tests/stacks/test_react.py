"""The react stack, with Vite, vitest and Testing Library."""

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import LAYERS
from tests.support.javascript import (
    AWKWARD,
    SLICE,
    JavaScriptContract,
    assert_green,
    link_modules,
    package,
    places,
    write_new_host,
)


@pytest.mark.toolchain
class TestReact(JavaScriptContract):
    stack = "react"

    def test_a_bundlers_error_has_its_place(self, project):
        project.replace("src/main.tsx", "const root", 'import "./features/order-items";\nconst root')
        screen = f"{SLICE}/presentation/screen.tsx"
        line = project.replace(screen, "const list", "const list list")
        assert places(self.qa(project, "build")) == [(screen, line)]


@pytest.mark.toolchain
def test_awkward_names_and_single_layers_give_valid_code(scratch):
    write_new_host(scratch, "react")
    link_modules(scratch)
    scratch.replace(
        "tsconfig.json", '"strict"', '"exactOptionalPropertyTypes": true, "noUnusedLocals": true, "strict"'
    )
    scratch.replace(
        "eslint.config.js", "import js", 'import hooks from "eslint-plugin-react-hooks";\nimport js'
    )
    scratch.replace("eslint.config.js", "  js.configs", "  hooks.configs.flat.recommended,\n  js.configs")
    for name, fields in AWKWARD.items():
        scratch.call("execute_scaffolding", sliceName=name, fields=fields)
    for layer in LAYERS:
        scratch.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer)
    # One DOM for all files; a new one for each would take most of the time.
    scratch.replace("package.json", "vitest run", "vitest run --no-isolate")
    assert_green(scratch, "typecheck", "lint", "test")
    assert scratch.call("check_architecture", strict=True)["violations"] == []


@pytest.mark.toolchain
def test_a_javascript_host_gets_jsx(scratch):
    manifest = package("react", "vitest", "jsdom", "@testing-library/react", type="module")
    link_modules(scratch).write({"package.json": manifest, "src/main.jsx": "import App from './App.jsx'\n"})
    scratch.call("execute_scaffolding", sliceName="orders")
    assert "from './presentation/screen.jsx'\n" in scratch.read("src/features/orders/index.jsx")
    assert_green(scratch, "test")


@pytest.mark.parametrize(
    ("dependencies", "tests", "advice"),
    [(["react"], 0, "No tests were written"), (["react", "vitest"], 3, "The screen has no test")],
)
def test_no_test_needs_what_the_host_lacks(scratch, dependencies, tests, advice):
    scratch.write({"package.json": package(*dependencies, type="module")})
    result = scratch.call("execute_scaffolding", sliceName="orders")
    assert len([file for file in result["files"] if ".test." in file["path"]]) == tests
    assert advice in result["nextActions"][-1]


def test_a_host_without_react_is_refused(scratch):
    scratch.write({"package.json": package("express")})
    with pytest.raises(HexaCoreError, match="does not depend on react"):
        scratch.call("execute_scaffolding", stack="react", sliceName="orders")
