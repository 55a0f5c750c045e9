"""The real toolchains that tests run. `.ci/toolchains/*.sh` installs them."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.workspace import REPOSITORY

TOOLCHAINS = Path(os.environ.get("HEXACORE_TEST_TOOLCHAINS") or REPOSITORY / ".toolchains")
running_test = None
"""Set by `conftest.py`, since fixtures of any scope call `require`."""


def require(available, what):
    """Skip the test without its toolchain; in CI, where all of them are installed, fail it."""
    if running_test and not running_test.get_closest_marker("toolchain"):
        pytest.fail(f"This test needs {what}; mark it with `pytest.mark.toolchain`.")
    if not available:
        message = f"{what} is not installed; see .ci/toolchains/"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return available


def require_program(name):
    return require(shutil.which(name), name)
