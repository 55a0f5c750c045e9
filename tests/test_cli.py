import json
import os
import pty
import subprocess
import sys

import pytest

from tests.support.workspace import HEXACORE, Scratch


@pytest.mark.slow
def test_call_takes_any_spelling_inline_or_from_stdin(scratch):
    fields = json.dumps([{"name": "total", "type": "Number"}])
    arguments = json.dumps(
        {"stack": "python", "slice_name": "a", "dryRun": True, "fields": fields, "layer": None}
    )
    inline = scratch.cli("call", "execute_scaffolding", arguments)
    assert "total: float" in inline.stdout
    assert scratch.cli("call", "execute_scaffolding", "-", stdin=f"\ufeff{arguments}\r\n").json == inline.json
    assert scratch.cli("scaffold", "python", "a", "--dry-run", "--fields", fields).json == inline.json
    assert scratch.tree() == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "required"),
        (["scafold"], "invalid choice"),
        (["scaffold", "python", "a", "--dry"], "unrecognized"),
        (["scaffold", "pyton", "a"], "did you mean 'python'"),
        (["call", "get_run", "{"], "not JSON"),
        (["call", "get_run", "[]"], "one JSON object"),
        (["call", "execute_scaffolding", '{"sliceName": "a", "dry_rn": true}'], "did you mean 'dryRun'"),
        (["call", "execute_scaffolding", '{"sliceName": "a", "dry_run": true, "dryRun": false}'], "twice"),
        (["call", "execute_scaffolding"], "sliceName: a value is required"),
        (["qa"], "No project was found"),
        (["runs", "--workspace", "absent"], "not a folder"),
    ],
)
def test_an_error_is_one_line_and_exit_1(scratch, arguments, cause):
    output = scratch.cli(*arguments)
    assert output.code == 1
    assert output.stdout == ""
    assert output.stderr.count("\n") == 1
    assert cause in output.stderr


@pytest.mark.slow
def test_which_folder_is_the_workspace(scratch):
    for name in ("flag", "variable", "claude"):
        (scratch.root / name).mkdir()

    def workspace(*before, after=()):
        return os.path.basename(scratch.cli(*before, "doctor", *after).json["workspace"])

    assert workspace() == "shop"
    scratch.env["CLAUDE_PROJECT_DIR"] = "claude"
    assert workspace() == "claude"
    scratch.env["HEXACORE_WORKSPACE"] = "variable"
    assert workspace() == "variable"
    assert workspace("--workspace", "flag") == workspace(after=("--workspace", "flag")) == "flag"


@pytest.mark.slow
def test_the_home_folder_is_refused_unless_named(scratch):
    scratch.env["HOME"] = str(scratch.root)
    assert "home or root folder" in scratch.cli("runs").stderr
    assert scratch.cli("runs", "--workspace", ".").code == 0
    assert scratch.cli("doctor").json["workspace"] is None


def test_a_newer_format_is_refused(scratch):
    scratch.write({".hexagen/format.json": '{"format": 2}'})
    assert "newer HexaCore" in scratch.cli("scaffold", "python", "a").stderr


@pytest.mark.slow
def test_doctor_says_what_is_missing_and_how_to_get_it(scratch, tmp_path):
    scratch.write({"pyproject.toml": "", "a.py": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch.root / ".venv"], check=True)
    report = scratch.cli("doctor").json
    assert {check["check"]: (check["status"], check.get("install")) for check in report["checks"]} == {
        "test": ("missing", "Run `pip install pytest` in the project's virtual environment."),
        "typecheck": ("missing", "Run `pip install mypy` in the project's virtual environment."),
        "lint": ("installed", None),
        "build": ("installed", None),
    }
    bare = Scratch(scratch.root, {"PATH": str(tmp_path)}).cli("doctor")
    assert bare.code == 2
    assert all(program["status"] == "missing" and program["install"] for program in bare.json["programs"])


@pytest.mark.slow
def test_a_terminal_gets_a_readable_view_with_progress(scratch):
    scratch.write({"pyproject.toml": "", "test_a.py": "def test_a():\n    assert '[/bold]' == ''\n"})

    def at_a_terminal(*arguments):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            done = subprocess.run(
                [HEXACORE, *arguments], cwd=scratch.root, stdout=terminal, stderr=subprocess.PIPE
            )
            return screen.read(4000).decode(), done.stderr.decode()

    shown, progress = at_a_terminal("qa")
    assert all(part in shown for part in ("test_a.py:2", "assert '[/bold]' == ''", "0 of 1 tests passed"))
    assert progress == "qa:test: running\nqa:test: failed\n"
    assert json.loads(at_a_terminal("--json", "checkpoints")[0]) == {"checkpoints": []}
    scratch.write({"docs/adr/0001-a.md": "# Use \x1b]0;title\x07 a queue\n"})
    briefing = at_a_terminal("state")[0]
    assert "a queue" in briefing
    assert "\x1b" not in briefing


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "scaffold python a",
        "qa python",
        "arch",
        "rag ports",
        "runs",
        "checkpoints",
        "stacks",
        "doctor",
        "engine status",
    ],
)
def test_commands_without_a_flow_import_neither_prefect_nor_mcp(scratch, command):
    scratch.write({"pyproject.toml": ""}).env["PYTHONPROFILEIMPORTTIME"] = "1"
    output = scratch.cli(*command.split())
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in output.stderr.splitlines()}
    assert output.code != 1
    assert "hexacore" in imported
    assert not {"prefect", "mcp"} & imported


def test_python_m_is_not_shadowed_by_the_workspace(scratch):
    scratch.write({"yaml.py": "raise SystemExit(9)", "pydantic.py": "raise SystemExit(9)"})
    subprocess.run(
        [sys.executable, "-m", "hexacore", "stacks"], cwd=scratch.root, check=True, capture_output=True
    )
