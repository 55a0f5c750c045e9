"""Running a Python project's checks in its own environment, against its own sources."""

import os
import posixpath
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from hexacore.languages.base.project import Host, Invocation
from hexacore.languages.python.bytecode import drop_stale_bytecode
from hexacore.workspace.paths import folders_up
from hexacore.workspace.processes import MissingProgramError, find_program, run_process

_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


def pytest_setting(host: Host, key: str) -> str:
    """The raw value of one of pytest's list settings, in whichever file and syntax."""
    pattern = rf"^{key}\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+.+)*)"
    return next(filter(None, (host.search(name, pattern) for name in _PYTEST_SETTINGS)), "")


def collected(host: Host, tests: list[str]) -> list[str] | None:
    """pytest runs any file that it is given, also one that its settings would have left out."""

    def words(key: str) -> list[str]:
        return re.findall(r"""[^\s,"'\[\]]+""", re.sub(r"#.*", "", pytest_setting(host, key)))

    options = " ".join(words("addopts"))
    conftests = "".join(host.read(name) for name in host.sources if name.endswith("conftest.py"))
    coverage = options + "".join(map(host.read, (".coveragerc", *_PYTEST_SETTINGS)))
    if (
        re.search(r"--doctest-(modules|glob)|--pyargs|--ignore-glob", options)
        or words("usefixtures")
        or re.search(r"collect_ignore|pytest_(ignore_collect|collect_file)", conftests)
        or ("--cov" in options and re.search(r"fail.under", coverage))
    ):
        return None
    roots = [one for one in map(posixpath.normpath, words("testpaths")) if "*" in one or host.exists(one)]
    ignored = [posixpath.normpath(one) for one in re.findall(r"--ignore[= ](\S+)", options)]
    names = words("python_files") or ["test_*.py", "*_test.py"]
    unvisited = words("norecursedirs") or [".*", "*.egg", "build", "dist", "venv"]

    def is_in(name: str, folders: list[str]) -> bool:
        return any(fnmatch(name, f"{one}/*") or fnmatch(name, one) or one == "." for one in folders)

    return [
        name
        for name in host.sources
        if (name in roots or any(map(PurePosixPath(name).match, names)))
        and (not roots or is_in(name, roots))
        and not is_in(name, ignored)
        and not any(
            folder.match(one) and not any(PurePosixPath(root).is_relative_to(folder) for root in roots)
            for folder in PurePosixPath(name).parents[:-1]
            for one in unvisited
        )
    ]


def prepare_command(invocation: Invocation) -> None:
    env, folder, argv = invocation.env, invocation.project.path, invocation.argv
    if managed := _managed_environment(invocation):
        env["PATH"] = os.pathsep.join([str(managed / ("Scripts" if os.name == "nt" else "bin")), env["PATH"]])
        if invocation.checkout.root != invocation.checkout.workspace.root:
            env["VIRTUAL_ENV"] = str(managed)  # Or `poetry run` would make a new one for the copy.
    python, python3 = (find_program(name, folder, env) for name in ("python", "python3"))
    if argv[0] == "python" and python3 and not python:
        argv[0] = "python3"
    if invocation.check == "test":
        if "pytest" in argv:
            _refuse_to_miss_djangos_tests(invocation.host)
        if not invocation.only_shown:
            drop_stale_bytecode(invocation.project.root)
        if not invocation.only_shown and _is_tested_from_src(
            folder / "src", Path(python or python3 or folder).parent.parent
        ):
            env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(folder / "src"), env.get("PYTHONPATH"))))
    # Without this, mypy sees the slices of a package that has no __init__.py under two names.
    packages = [path.parent.parent for path in folder.glob("*/slices/__init__.py")]
    if "mypy" in argv and any(not (package / "__init__.py").exists() for package in packages):
        argv.insert(argv.index("mypy") + 1, "--explicit-package-bases")


def has_module(invocation: Invocation, ask: Callable[[list[str]], bool | None]) -> bool | None:
    """Starting a virtual environment's Python would run its .pth files, so its folders are looked at."""
    project, (program, *arguments) = invocation.project, invocation.argv
    if program not in ("python", "python3") or arguments[:2] not in (["-m", "pytest"], ["-m", "mypy"]):
        return None
    python = Path(find_program(program, project.path, invocation.env) or project.path)
    prefix, module = python.parent.parent, arguments[1]
    if _manager_question(invocation) and not python.is_relative_to(project.path):
        return None
    if (settings := prefix / "pyvenv.cfg").is_file():
        if any((site / module).is_dir() for site in _sites(prefix)):
            return True
        is_closed = re.search(r"site-packages *= *false", invocation.host._nearby(settings))
        # A .pth file may add any folder. Those of setuptools and virtualenv add none.
        if is_closed and not any(next(site.glob("[!_d]*.pth"), None) for site in _sites(prefix)):
            return False
    chosen = (".python-version", ".tool-versions")
    if any((one / name).exists() for one in folders_up(project.root, project.path) for name in chosen):
        return None
    return ask([program, "-m", module, "--version"])


def _sites(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib/*/site-packages"), prefix / "Lib" / "site-packages"]


def _manager_question(invocation: Invocation) -> list[str] | None:
    """The command that names an environment outside the project. Asking creates none."""
    folder = invocation.project.path
    if (folder / ".venv").is_dir():
        return None
    if (folder / "poetry.lock").exists() or invocation.host.search("pyproject.toml", r"^\[tool\.poetry"):
        return ["poetry", "env", "info", "--path"]
    return ["pipenv", "--venv"] if (folder / "Pipfile").exists() else None


def _managed_environment(invocation: Invocation) -> Path | None:
    """The environment that uv, Poetry or Pipenv keeps outside the project."""
    folder, env = invocation.project.path, invocation.env
    if (folder / ".venv").is_dir():
        return None
    if (named := env.get("UV_PROJECT_ENVIRONMENT")) and (folder / "uv.lock").exists():
        return folder / named
    # Poetry loads the project's plug-ins.
    if not invocation.only_shown and (question := _manager_question(invocation)):
        with suppress(MissingProgramError), tempfile.TemporaryDirectory(prefix="hexacore-") as scratch:
            log, answer = Path(scratch, "log"), Path(scratch, "answer")
            # These tools name an environment after the project's real folder.
            cwd = Path(invocation.checkout.to_workspace(str(folder)))
            finished = run_process(
                invocation.context, question, cwd=cwd, env=env, log=log, timeout=60, stdout=answer
            )
            if not finished.exit_code and (printed := os.fsdecode(answer.read_bytes()).strip()):
                return Path(printed.rpartition("\n")[2])
    return None


def _refuse_to_miss_djangos_tests(host: Host) -> None:
    if host.exists("manage.py") and not pytest_setting(host, "python_files"):
        for name in host.glob("*/tests.py"):
            if "def test" in host.read(name):
                raise MissingProgramError(
                    f"pytest would not collect {name}; set it up with pytest-django and "
                    "`python_files = tests.py test_*.py`."
                )


def _is_tested_from_src(source: Path, prefix: Path) -> bool:
    """Only an installed copy with compiled parts is tested in place of `src/`, and never a stale one."""
    if not source.is_dir() or (source / "__init__.py").exists():
        return False
    packages = [
        entry.name for entry in source.iterdir() if entry.name.isidentifier() and entry.name[0] != "_"
    ]
    for site in _sites(prefix):
        if any(path.suffix in (".so", ".pyd") for name in packages for path in (site / name).rglob("*")):
            for path in (path for name in packages for path in (source / name).rglob("*.py")):
                copy = site / path.relative_to(source)
                if copy.exists() and copy.read_bytes() != path.read_bytes():
                    raise MissingProgramError(
                        f"The installed copy of {path.name} differs from src/; reinstall it."
                    )
            return False
    return True
