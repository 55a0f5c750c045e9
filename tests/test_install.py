"""The installed product, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.workspace import REPOSITORY

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI"), reason="installs every dependency anew; set CI=true"
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the checkout as it is, with what is not committed yet."""
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY).split("\0")[:-1]:
        if (REPOSITORY / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, copy / name)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Source")):
        run("git", *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", environment)
    return environment / "bin"


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_product_runs_the_main_job(scratch, tmp_path, source, programs, origin):
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        package = f"git+{source.as_uri()}"
    run(programs / "pip", "uninstall", "--yes", "hexacore-agent")
    # No constraints: this is what the version bounds give a user.
    run(programs / "pip", "install", "--no-compile", package)

    # Bytecode is written for what is imported, which is a small part of what was installed.
    env = os.environ | {"HEXACORE_HOME": str(programs.parent / "home"), "PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": scratch.root, "env": env}
    location = run(programs / "python", "-c", "import hexacore; print(hexacore.__file__)", **options)
    assert location.startswith(str(programs.parent))
    try:
        result = json.loads(run(programs / "hexacore", "orchestrate", "python", "orders,invoices", **options))
    finally:
        run(programs / "hexacore", "engine", "stop", **options)
    assert result["success"] is True
    assert result["qa"][0]["passedTests"] == 18
    assert json.loads(run(programs / "hexacore-agent", "--capabilities", **options))["name"] == "hexacore"

    [installed] = programs.parent.glob("lib/*/site-packages/hexacore")
    shipped = run("git", "ls-files", cwd=source / "hexacore").splitlines()
    assert [name for name in shipped if not (installed / name).exists()] == []
