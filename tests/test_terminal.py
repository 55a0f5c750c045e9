import pty
import re
import subprocess

import pytest

from hexacore.cli.terminal import in_commands
from hexacore.cli.views import show_readably
from hexacore.memory.registry.results import PropertyValue
from hexacore.setup.doctor import examine
from tests.support.workspace import HEXACORE


@pytest.mark.parametrize(
    ("advice", "shown"),
    [
        (
            "Call resume_plan with planId ab12 to go on, or rollback_changes with checkpointId cd34 to undo.",
            "Run `hexacore resume ab12` to go on, or `hexacore rollback cd34` to undo.",
        ),
        ("It is unknown; list_checkpoints shows them.", "It is unknown; `hexacore checkpoints` shows them."),
        ("It is busy; call get_run with runId ab12.", "It is busy; run `hexacore runs ab12`."),
        (
            "Fix tests/get_run.py:3, get_run.py and 'get_run'.",
            "Fix tests/get_run.py:3, get_run.py and 'get_run'.",
        ),
    ],
)
def test_a_person_is_told_commands_where_an_agent_is_told_tools(advice, shown):
    assert in_commands(advice) == shown


def test_an_error_names_a_command_at_a_terminal_and_a_tool_in_a_pipe(scratch):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run([HEXACORE, "rollback", "nothing"], cwd=scratch.root, stderr=terminal)
        assert b"`hexacore checkpoints` shows" in screen.read(4000)
    assert "list_checkpoints shows" in scratch.cli("rollback", "nothing").stderr


@pytest.mark.slow
def test_piped_text_is_utf_8_whatever_the_code_page(scratch):
    scratch.write({"pyproject.toml": "", "test_注文.py": "def test_a():\n    assert False\n"})
    scratch.git("init", "-q")
    scratch.git("commit", "-q", "--allow-empty", "-m", "Start")
    scratch.env["PYTHONIOENCODING"] = "cp1252"
    assert "注文" in scratch.cli("verify", "--since", "HEAD", "--format", "text").stdout


def test_a_list_of_mappings_and_texts_is_shown(capsys):
    show_readably(PropertyValue(property="tools", value=[{"tracker_name": "jira"}, "git"]))
    assert re.search(r"jira.*git", capsys.readouterr().out)
    show_readably(PropertyValue(property="tools", value=[{"tracker_name": "jira", "dueDate": "May"}]))
    assert capsys.readouterr().out.split("\n")[1].split() == ["Tracker", "name", "Due", "date"]


def test_doctor_shows_each_command_whole_on_a_narrow_screen(scratch, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    diagnosis = examine(scratch.write({"pyproject.toml": ""}).context(), {})
    show_readably(diagnosis)
    assert f"\n      {diagnosis.checks[0].command}\n" in capsys.readouterr().out
