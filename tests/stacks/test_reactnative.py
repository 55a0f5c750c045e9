"""The reactnative stack, with React Native's own Jest and Babel presets."""

import pytest

from tests.support.contract import LAYERS
from tests.support.javascript import AWKWARD, JavaScriptContract, assert_green


@pytest.mark.toolchain
class TestReactNative(JavaScriptContract):
    stack = toolchain = "reactnative"
    checks = ("test", "typecheck", "lint")
    test_globals = ""

    def test_awkward_names_and_single_layers_give_valid_code(self, project):
        # In this project, since Jest has compiled React Native for it already.
        for name, fields in AWKWARD.items():
            project.call("execute_scaffolding", sliceName=name, fields=fields, includeTests=len(fields) == 1)
        for layer in LAYERS:
            project.call("execute_scaffolding", sliceName=f"only {layer}", layer=layer, includeTests=False)
        assert_green(project, *self.checks)
        assert project.call("check_architecture", strict=True)["violations"] == []

    def test_nothing_is_sent_to_a_build_service(self, project):
        project.replace("package.json", '"lint"', '"build": "eas build", "lint"')
        assert self.qa(project, "build")["status"] == "not_applicable"
