import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import toolchains  # noqa: E402
from tests.support.engine import Engine  # noqa: E402
from tests.support.workspace import HEXACORE, Scratch  # noqa: E402


def pytest_configure(config):
    """One engine for all tests and workers. That of a home named in HEXACORE_TEST_HOME stays up."""
    if not os.environ.get("HEXACORE_TEST_HOME"):
        folder = os.environ["HEXACORE_TEST_HOME"] = tempfile.mkdtemp(prefix="hexacore-tests-")
        config.add_cleanup(lambda: remove_home(folder))


def pytest_collection_modifyitems(items):
    """The longest files first, so that no worker is left with one at the end."""
    longest = "install|dotnet|maintenance|rust.py|every_stack|flow|test_clients|survival|layouts"
    long = "engine|server|runs?\\.py|react|node\\.py|kills|cloned|elixir|go\\.py|attempts|table_|cli\\.py"
    items.sort(key=lambda item: [not re.search(names, item.path.name) for names in (longest, long)])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    toolchains.running_test = item


def remove_home(folder):
    env = os.environ | {"HEXACORE_HOME": folder}
    subprocess.run([HEXACORE, "engine", "stop"], check=True, capture_output=True, env=env)
    shutil.rmtree(folder)


def with_engine_of(other, home):
    (other / "engine").mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "engine").symlink_to(other / "engine")
    return home


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    path = with_engine_of(Path(os.environ["HEXACORE_TEST_HOME"]), tmp_path_factory.mktemp("home"))
    # A shell starts a background job with Ctrl+C ignored, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    programs = [Path(sys.executable).parent, toolchains.TOOLCHAINS / "bin"]
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("HEXACORE_", "CLAUDE_PROJECT", "PYTEST_ADD"))
        ]:
            patch.delenv(name)
        patch.setenv("HEXACORE_HOME", str(path))
        patch.setenv("HEXACORE_HXC_CONFIG", str(path / "no-hxc.json"))
        patch.setenv("DO_NOT_TRACK", "1")
        # The scratch projects borrow this environment, whose plugins would double the time of their runs.
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PATH", os.pathsep.join([*map(str, programs), os.environ["PATH"]]))
        yield path


@pytest.fixture
def scratch(tmp_path):
    root = tmp_path.resolve() / "shop"
    root.mkdir()
    return Scratch(root)


@pytest.fixture
def engine(home):
    return Engine(home)


@pytest.fixture
def own_home(home, tmp_path, monkeypatch):
    """A home with no profile, library or settings, which borrows the session's engine."""
    path = tmp_path / "home"
    path.mkdir()
    monkeypatch.setenv("HEXACORE_HOME", str(with_engine_of(home, path)))
    return path


@pytest.fixture
def anyio_backend():
    return "asyncio"
