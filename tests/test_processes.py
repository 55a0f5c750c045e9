import os
import subprocess
import sys

import pytest

from hexacore.workspace.processes import find_program, run_process


@pytest.mark.slow
def test_a_script_that_is_ended_does_not_go_on_to_its_next_command(scratch):
    # Each of many shells waits for a child, and must be ended before that child is.
    script = "for number in $(seq 100); do (sleep 99; : > went-on) & done; wait"
    finished = run_process(
        scratch.context(),
        ["sh", "-c", script],
        cwd=scratch.root,
        env=os.environ,
        log=scratch.root.parent / "log",
        timeout=1,
    )
    assert finished.timed_out
    assert scratch.tree() == {}


RUN_AND_EXIT = """
import os, sys
from pathlib import Path
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import run_process

root = Path(sys.argv[1])
run_process(Context(Workspace(root)), ["true"], cwd=root, env=os.environ, log=root.parent / "log")
"""


def test_the_warden_causes_no_warning_at_exit(scratch):
    command = [sys.executable, "-X", "dev", "-c", RUN_AND_EXIT, scratch.root]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""


def test_a_program_that_is_named_by_its_path_is_found_as_text(scratch):
    assert find_program(sys.executable, scratch.root, os.environ) == sys.executable
