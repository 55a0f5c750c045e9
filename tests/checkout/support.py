"""What the tests of scratch copies share."""

import hashlib
import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from hexacore.tasks.checks.run import run_check
from hexacore.workspace.projects import choose_project
from tests.support.toolchains import TOOLCHAINS, require

PYTHON_IGNORES = "__pycache__/\n*.egg-info/\nbuild/\n.venv/\n"


def run(*command, cwd, **env):
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fingerprint(*folders):
    """Every file's content, mode and time, dependencies and `.git` included. Only HexaCore's logs are not."""
    found = {}
    for folder, names, files in (entry for top in folders for entry in os.walk(top)):
        names[:] = [name for name in names if name != ".hexagen"]
        found[folder] = os.stat(folder).st_mode
        for path in (Path(folder, name) for name in names + files):
            if path.is_symlink():
                found[str(path)] = os.readlink(path)
            elif path.is_file():
                status = path.stat()
                found[str(path)] = (
                    hashlib.sha1(path.read_bytes()).digest(),
                    status.st_mode,
                    status.st_mtime_ns,
                )
    return found


def check(scratch, checkout=None, name="test", folder="."):
    context = scratch.context()
    return run_check(context, choose_project(context.workspace, None, folder, "cwd"), name, checkout=checkout)


def configure(scratch, stack, **settings):
    scratch.write({".hexagen/stacks.yaml": json.dumps({"stacks": {stack: settings}})})


def make_environment(folder):
    """Create a virtual environment that has pytest, by way of the tests' own."""
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    lend_pytest(folder)


def lend_pytest(environment):
    (site_packages(environment) / "pytest.pth").write_text(sysconfig.get_path("purelib") + "\n")
    script = environment / "bin" / "pytest"
    script.write_text(f'#!/bin/sh\nexec "{environment}/bin/python" -P -m pytest "$@"\n')
    script.chmod(0o755)


def site_packages(environment):
    return next(environment.glob("lib/*/site-packages"))


def pip_install(scratch, *arguments, environment=".venv"):
    """Install into the project's environment, with the real pip and build back ends and no network."""
    require((TOOLCHAINS / "python" / "ready").exists(), "The Python toolchain")
    environment = scratch.root / environment
    if not environment.exists():
        make_environment(environment)
    options = ("--quiet", "--no-build-isolation", "--no-deps", "--no-index", "--disable-pip-version-check")
    tools = str(site_packages(TOOLCHAINS / "python"))
    run(
        environment / "bin/python",
        "-m",
        "pip",
        "install",
        *options,
        *arguments,
        cwd=scratch.root,
        PYTHONPATH=tools,
    )


def pyproject(name="shop", extra="", backend="setuptools.build_meta"):
    project = f'[project]\nname = "{name}"\nversion = "1"\n'
    return f'[build-system]\nrequires = []\nbuild-backend = "{backend}"\n{project}{extra}\n'


def python_project(scratch, package="shop", extra="", **options):
    """Write a package in the folder `package`, which is imported as `shop`, and its test."""
    scratch.write(
        {
            ".gitignore": PYTHON_IGNORES,
            "pyproject.toml": pyproject(extra=extra, **options),
            f"{package}/__init__.py": "",
            f"{package}/price.py": "PRICE = 41\n",
            "tests/test_price.py": """
                from shop.price import PRICE


                def test_price():
                    assert PRICE == 41
            """,
        }
    )
    return f"{package}/price.py"
