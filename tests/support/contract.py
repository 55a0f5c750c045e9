"""What every stack must do, on its real toolchain. A stack's test class fills in the hooks."""

import json
import os
import shutil
from pathlib import Path

import psutil
import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.workspace import Scratch

FIELDS = [
    {"name": "title", "type": "string", "description": 'Ends nothing: */ """ ?> \\ #{x} ${x} {{x}}\n<b>&'},
    {"name": "quantity", "type": "integer"},
    {"name": "unit price", "type": "number"},
    {"name": "giftWrapped", "type": "boolean"},
    {"name": "due_at", "type": "datetime"},
    *(
        {"name": f"maybe {kind}", "type": kind, "required": False}
        for kind in ("string", "integer", "number", "boolean", "datetime")
    ),
]
SLICES = [{"name": "Order Items", "fields": FIELDS, "description": "What was ordered."}, "facturación"]
LAYERS = ("domain", "application", "infrastructure", "presentation")


@pytest.mark.engine
class StackContract:
    stack: str
    checks = ("test", "typecheck", "lint", "build")
    """Those that pass on the scaffolded host with the toolchain that CI has."""
    reserved_word: str
    hang_timeout = 5
    """Long enough for the runner to start."""

    def make_host(self, scratch):
        """Require the toolchain, and write a minimal project that can run it."""
        raise NotImplementedError

    def break_behaviour(self, scratch):
        """Make one assertion fail. Return its (file, line, part of the test's name)."""
        raise NotImplementedError

    def break_syntax(self, scratch):
        """Make a source file fail to compile. Return the (file, line)."""
        raise NotImplementedError

    def break_import(self, scratch):
        """Make a source file import something that does not exist. Return the (file, line)."""
        raise NotImplementedError

    def add_crash(self, scratch):
        """Add a test that kills the runner before it reports."""
        raise NotImplementedError

    def add_hang(self, scratch):
        """Add a test that never ends."""
        raise NotImplementedError

    def scaffolded_tests(self, scratch):
        """The scaffolded tests, relative to the workspace."""
        raise NotImplementedError

    def hide_toolchain(self, scratch, monkeypatch, tmp_path):
        (tmp_path / "git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(tmp_path))

    @pytest.fixture(scope="class")
    @classmethod
    def orchestrated(cls, tmp_path_factory):
        self = cls()
        scratch = Scratch(tmp_path_factory.mktemp(self.stack).resolve() / "my shop")
        scratch.root.mkdir()
        self.make_host(scratch)
        arguments = {
            "description": "Orders",
            "targetStack": self.stack,
            "slices": SLICES,
            "qaChecks": self.checks,
        }
        return scratch, scratch.cli("call", "orchestrate_task", json.dumps(arguments))

    @pytest.fixture
    def project(self, orchestrated):
        """The orchestrated project. What a test does to the sources is undone; build output stays warm."""
        scratch = orchestrated[0]
        before = _sources(scratch)
        yield scratch
        after = _sources(scratch)
        for name in after.keys() - before.keys():
            (scratch.root / name).unlink()
        scratch.write({name: content for name, content in before.items() if after.get(name) != content})
        (scratch.root / ".hexagen" / "stacks.yaml").unlink(missing_ok=True)

    def qa(self, scratch, check="test", **arguments):
        result = scratch.call("run_quality_assurance", stack=self.stack, checks=[check], **arguments)
        assert result["passed"] == (result["results"][0]["status"] == "passed")
        return result["results"][0]

    def test_two_slices_are_green(self, orchestrated):
        scratch, output = orchestrated
        result = output.json
        assert {check["check"]: check["status"] for check in result["qa"]} == dict.fromkeys(
            self.checks, "passed"
        ), json.dumps(result["qa"], indent=1)
        assert output.code == 0
        assert result["success"] is True
        assert result["architectureViolations"] == []
        tests = result["qa"][0]
        assert tests["passedTests"] == tests["totalTests"] >= 8
        saved = json.loads(scratch.read(tests["logFile"].removesuffix(".log") + ".tests.json"))
        assert list(saved.values()) == ["passed"] * tests["totalTests"]

    def test_the_slices_pass_the_strict_audit(self, project):
        result = project.call("check_architecture", strict=True)
        assert result["violations"] == []
        assert result["skipped"] == []
        assert result["unresolvedCount"] == 0
        assert len(result["slices"]) == 2

    def test_a_failed_assertion_has_its_place_in_any_locale_and_colour(self, project, monkeypatch):
        file, line, name = self.break_behaviour(project)
        for variable, value in {"FORCE_COLOR": "1", "LANG": "de_DE.UTF-8", "LANGUAGE": "de"}.items():
            monkeypatch.setenv(variable, value)
        check = self.qa(project)
        assert check["status"] == "failed"
        assert check["failedTestsCount"] >= 1
        assert check["passedTests"] >= 1
        failure = next(failure for failure in check["failures"] if name in failure["testName"])
        assert (failure["file"], failure["line"]) == (file, line)
        assert "\x1b" not in failure["errorMessage"]

    @pytest.mark.parametrize("damage", ["break_syntax", "break_import"])
    def test_code_that_does_not_load_is_a_failure_with_its_place(self, project, damage):
        place = getattr(self, damage)(project)
        check = self.qa(project)
        assert check["status"] == "failed"
        assert place in [(failure["file"], failure["line"]) for failure in check["failures"]], check

    def test_a_crash_is_a_failure(self, project):
        self.add_crash(project)
        check = self.qa(project)
        assert check["status"] == "failed"
        assert check["failures"][0]["errorMessage"]

    def test_zero_tests_are_not_green(self, project):
        for name in self.scaffolded_tests(project):
            (project.root / name).unlink()
        check = self.qa(project)
        assert check["status"] == "skipped", check
        assert check["totalTests"] == 0, check
        assert "No tests ran" in check["skipReason"]

    def test_a_scope_runs_only_its_tests(self, project, orchestrated):
        check = self.qa(project, scope=sorted(self.scaffolded_tests(project))[0])
        assert check["status"] == "passed", check
        assert 0 < check["totalTests"] < orchestrated[1].json["qa"][0]["totalTests"]

    def test_a_missing_tool_is_skipped(self, project, monkeypatch, tmp_path):
        self.hide_toolchain(project, monkeypatch, tmp_path)
        check = self.qa(project)
        assert check["status"] == "skipped"
        assert "not found" in check["skipReason"] or "not installed" in check["skipReason"]

    def test_a_hang_is_ended(self, project):
        self.add_hang(project)
        settings = {"stacks": {self.stack: {"checks": {"test": {"timeout": self.hang_timeout}}}}}
        project.write({".hexagen/stacks.yaml": json.dumps(settings)})
        check = self.qa(project)
        assert check["status"] == "failed"
        assert check["timedOut"] is True
        assert processes_in(project.root) == []

    def test_an_empty_folder_gets_a_host_and_rolls_back_to_nothing(self, scratch):
        preview = scratch.call(
            "execute_scaffolding", stack=self.stack, sliceName="orders", targetDir="a/b", dryRun=True
        )
        assert scratch.tree() == {}
        result = scratch.call("execute_scaffolding", stack=self.stack, sliceName="orders", targetDir="a/b")
        assert {file["path"]: scratch.read(file["path"]) for file in result["files"]} == {
            file["path"]: file["content"] for file in preview["files"]
        }
        again = scratch.call("execute_scaffolding", sliceName="invoices", dryRun=True)
        assert all(file["path"].startswith("a/b/") for file in again["files"])
        assert scratch.call("rollback_changes", checkpointId=result["checkpointId"])["applied"]
        assert scratch.tree() == {}

    def test_layer_by_layer_gives_the_whole_slice(self, scratch):
        for layer in LAYERS:
            scratch.call("execute_scaffolding", stack=self.stack, sliceName="orders", layer=layer)
        stepwise = scratch.tree()
        shutil.rmtree(scratch.root)
        scratch.root.mkdir()
        scratch.call("execute_scaffolding", stack=self.stack, sliceName="orders")
        assert stepwise == scratch.tree()

    def test_existing_files_need_overwrite(self, scratch):
        scratch.call("execute_scaffolding", stack=self.stack, sliceName="orders")
        before = scratch.tree()
        with pytest.raises(HexaCoreError, match="already exist"):
            scratch.call("execute_scaffolding", stack=self.stack, sliceName="Orders", fields=FIELDS)
        assert scratch.tree() == before
        result = scratch.call(
            "execute_scaffolding", stack=self.stack, sliceName="orders", fields=FIELDS, overwrite=True
        )
        assert scratch.tree() != before
        scratch.call("rollback_changes", checkpointId=result["checkpointId"])
        assert scratch.tree() == before

    def test_tests_can_be_left_out(self, scratch):
        scratch.call("execute_scaffolding", stack=self.stack, sliceName="orders", includeTests=False)
        assert list(self.scaffolded_tests(scratch)) == []

    def test_a_reserved_word_is_refused(self, scratch):
        with pytest.raises(HexaCoreError, match="reserved word"):
            scratch.call("execute_scaffolding", stack=self.stack, sliceName=self.reserved_word)
        assert scratch.tree() == {}


def processes_in(folder):
    """The command lines of the live processes that work in a folder."""
    return [
        process.info["cmdline"]
        for process in psutil.process_iter(["cwd", "cmdline"])
        if process.info["cwd"]
        and Path(process.info["cwd"]).is_relative_to(folder)
        and process.pid != os.getpid()
    ]


def _sources(scratch):
    built = {"target", "obj", "bin", "_build", "node_modules", "vendor", ".dart_tool"}
    return {
        name: content
        for name, (content, _) in scratch.tree().items()
        if isinstance(content, bytes) and not built.intersection(name.split("/"))
    }
