"""The QA engine. Each stack's runner is tested in tests/stacks/."""

import json
import subprocess
import sys

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.contract import processes_in

PASSING = "def test_passes():\n    assert True\n"
GREEN_REPORT = '<testsuite><testcase classname="a" name="b"/></testsuite>'


def configure(scratch, **settings):
    scratch.write(
        {"pyproject.toml": "", ".hexagen/stacks.yaml": json.dumps({"stacks": {"python": settings}})}
    )


def run_script(scratch, code, **check):
    configure(
        scratch,
        checks={"test": {"run": [sys.executable, "-c", code, "{report}"], "report": "junit", **check}},
    )
    return scratch.call("run_quality_assurance")["results"][0]


@pytest.mark.parametrize("name", ["--version", "@args", "a b; touch pwned", "$(touch pwned)", "{report}"])
def test_a_scope_is_only_ever_a_path(scratch, name):
    scratch.write({"pyproject.toml": "", "test_red.py": "def test_red():\n    assert False\n"})
    with pytest.raises(HexaCoreError, match="not a file or folder"):
        scratch.call("run_quality_assurance", scope=name)
    scratch.write({f"{name}/test_inner.py": PASSING})
    [check] = scratch.call("run_quality_assurance", scope=name)["results"]
    assert check["status"] == "passed"
    assert check["totalTests"] == 1
    assert not (scratch.root / "pwned").exists()


@pytest.mark.parametrize("argument", ["scope", "cwd"])
@pytest.mark.parametrize("path", ["..", "link"])
def test_a_path_out_of_the_workspace_is_refused(scratch, tmp_path, argument, path):
    scratch.write({"pyproject.toml": ""})
    (scratch.root / "link").symlink_to(tmp_path)
    with pytest.raises(HexaCoreError, match="outside the workspace"):
        scratch.call("run_quality_assurance", **{argument: path})


def test_paths_are_relative_to_the_workspace_and_the_innermost_frame_is_named(scratch):
    scratch.write(
        {
            "services/api/pyproject.toml": "",
            "services/api/price.py": "import json\n\ndef load():\n    return json.loads('{')\n",
            "services/api/test_price.py": """
                import price
                class TestPrice:
                    def test_load(self):
                        price.load()
            """,
        }
    )
    [failure] = scratch.call("run_quality_assurance", scope="services/api/test_price.py")["results"][0][
        "failures"
    ]
    assert (failure["file"], failure["line"]) == ("services/api/price.py", 4)
    assert failure["testName"] == "services/api/test_price.py::TestPrice::test_load"
    assert "JSONDecodeError" in failure["errorMessage"]


@pytest.mark.slow
def test_checks_leave_the_tree_as_it_was(scratch):
    scratch.call("execute_scaffolding", stack="python", sliceName="orders")
    scratch.write({"app/unused.py": "import os\n", "ruff.toml": "fix = true\n"})
    before = scratch.tree()
    result = scratch.call("run_quality_assurance", checks="test,typecheck,lint,build")
    assert [check["status"] for check in result["results"]] == ["passed", "passed", "failed", "passed"]
    assert scratch.tree() == before


@pytest.mark.slow
def test_only_skipped_tests_are_not_green(scratch):
    scratch.write({"pyproject.toml": "", "test_a.py": f"import pytest\n@pytest.mark.skip\n{PASSING}"})
    output = scratch.cli("qa")
    assert output.code == 2
    assert output.json["passed"] is False
    assert output.json["results"][0]["status"] == "skipped"


def test_a_stale_report_is_never_read(scratch):
    scratch.write({"out/report.xml": GREEN_REPORT})
    assert run_script(scratch, "", reportPath="out/*.xml")["status"] == "skipped"
    rewrite = f"open('out/report.xml', 'w').write({GREEN_REPORT!r})"
    assert run_script(scratch, rewrite, reportPath="out/*.xml")["status"] == "passed"


@pytest.mark.parametrize(
    ("report", "code"),
    [
        (GREEN_REPORT, 1),
        (GREEN_REPORT[:-5], 0),
        ('<testsuite><testcase name="b"><failure/></testcase></testsuite>', 0),
    ],
)
def test_the_exit_code_and_the_report_must_both_be_green(scratch, report, code):
    check = run_script(scratch, f"import sys; open(sys.argv[1], 'w').write({report!r}); sys.exit({code})")
    assert check["status"] == "failed"
    assert len(check["failures"]) == 1


def test_a_failed_precondition_skips_with_its_reason(scratch):
    configure(scratch, requires=[[sys.executable, "-c", "exit('no database')"]])
    [check] = scratch.write({"test_a.py": PASSING}).call("run_quality_assurance")["results"]
    assert check["status"] == "skipped"
    assert check["skipReason"].endswith("failed: no database")


def test_a_folder_without_the_stack_is_an_error(scratch):
    with pytest.raises(HexaCoreError, match="There is no go project"):
        scratch.call("run_quality_assurance", stack="go")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("line_end", ["\\n", ""])
def test_200_mb_of_output_stays_on_disk(scratch, line_end):
    flood = f"import sys\nfor _ in range(20_000): sys.stdout.write('x' * 10_000 + '{line_end}')\nsys.exit(1)"
    configure(scratch, checks={"test": {"run": [sys.executable, "-c", flood], "report": "pattern"}})
    measured = "from hexacore.cli.main import run; run(['qa']); exit(open('/proc/self/status').read())"
    done = subprocess.run([sys.executable, "-c", measured], cwd=scratch.root, capture_output=True, text=True)
    [check] = json.loads(done.stdout)["results"]
    log = scratch.root / check["logFile"]
    assert check["status"] == "failed"
    assert log.stat().st_size >= 200_000_000
    assert int(done.stderr.partition("VmHWM:")[2].split()[0]) < 200_000
    log.unlink()


def test_what_a_test_leaves_running_is_ended(scratch):
    leak = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"
    assert run_script(scratch, leak, report="exit-code")["status"] == "passed"
    assert processes_in(scratch.root) == []
