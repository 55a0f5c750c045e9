"""Python projects: their local dependencies, and checks that run in their own environment and sources."""

import os
import posixpath
import re
import struct
import tempfile
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from hexacore.languages.base.packaging import (
    Builder,
    FileTests,
    ManifestLinks,
    PackageManager,
    Packaging,
    values_under,
    without_comment_lines,
)
from hexacore.languages.base.project import Ask, Host, Invocation, ProjectSupport
from hexacore.parsers.structured import parse_toml, strings, table
from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import folders_up, inside
from hexacore.workspace.processes import MissingProgramError, find_program, run_process

_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_LOCAL_REQUIREMENT = re.compile(
    r"(?m)(?:^[ \t]*(?:-e\s*|--editable[= ]|-[rc]\s+)?(?=\.)|file:(?://)?(?:\$?\{[\w:]+\}/)?)([^\s\[#;]+)"
)
# A .pyc file's flags, then its source's time and size. pytest's rewritten modules have the same header.
_HEADER = struct.Struct("<4xIII")
_BY_TIME, _NEVER_CHECKED = 0, 1


def _distribution_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]).lower()


def _requirements_links(text: str) -> ManifestLinks:
    paths = _LOCAL_REQUIREMENT.findall(without_comment_lines(text))
    return ManifestLinks(names=map(_distribution_name, text.splitlines()), paths=paths)


def _pyproject_links(text: str) -> ManifestLinks:
    data = parse_toml(text)
    sections = list(values_under(data, r"([\w-]+-)?dependencies|dependency-groups|sources|(dev-)?packages"))
    listed = _requirements_links("\n".join(strings(sections)))
    return ManifestLinks(
        _distribution_name(str(declared_name(data) or "")),
        [*listed.names, *(_distribution_name(key) for section in sections for key in table(section))],
        [*listed.paths, *strings(list(values_under(sections, "path")))],
    )


class PythonProject(ProjectSupport):
    packaging = Packaging(
        manifests={
            "pyproject.toml": _pyproject_links,
            "Pipfile": _pyproject_links,
            "requirements*.txt": _requirements_links,
        },
        managers=(
            PackageManager("uv", "uv sync", {"uv.lock": None, "pyproject.toml": r"^\[tool\.uv[\].]"}),
            PackageManager(
                "poetry", "poetry install", {"poetry.lock": None, "pyproject.toml": r"^\[tool\.poetry[\].]"}
            ),
            PackageManager("pdm", "pdm install", {"pdm.lock": None}),
            PackageManager("pipenv", "pipenv install --dev", {"Pipfile": None}),
        ),
        workspace_files={"pyproject.toml": r"^\[tool\.uv\.workspace\]"},
        builder=Builder("pyproject.toml", "build-backend", "hatchling", ("tool", "hatch", "build")),
    )
    docs_sites: ClassVar[FileTests] = {"conf.py": r"(?i)sphinx|html_theme", "source/conf.py": None}

    def prepare(self, invocation: Invocation) -> None:
        env, folder, argv = invocation.env, invocation.project.path, invocation.argv
        _activate_managed_environment(invocation)
        python, python3 = (find_program(name, folder, env) for name in ("python", "python3"))
        if argv[0] == "python" and python3 and not python:
            argv[0] = "python3"
        if invocation.check == "test":
            _prepare_tests(invocation, Path(python or python3 or folder).parent.parent)
        # Without this, mypy sees the slices of a package that has no __init__.py under two names.
        if "mypy" in argv and _has_slices_in_namespace_package(folder):
            argv.insert(argv.index("mypy") + 1, "--explicit-package-bases")

    def has_tool(self, invocation: Invocation, ask: Ask) -> bool | None:
        project, (program, *arguments) = invocation.project, invocation.argv
        if program not in ("python", "python3") or arguments[:2] not in (["-m", "pytest"], ["-m", "mypy"]):
            return None
        python = Path(find_program(program, project.path, invocation.env) or project.path)
        module = arguments[1]
        if _environment_query(invocation) and not python.is_relative_to(project.path):
            return None
        if (has_module := _venv_has_module(invocation.host, python.parent.parent, module)) is not None:
            return has_module
        for folder in folders_up(project.root, project.path):
            # Away from the project, a version manager would start another Python.
            if (folder / ".python-version").exists() or (folder / ".tool-versions").exists():
                return None
        return ask([program, "-m", module, "--version"])

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        # pytest runs any file that it is given, also one that its settings would have left out.
        return None if _needs_a_whole_run(host) else _collected_by_pytest(host)


def declared_name(pyproject: dict[str, Any]) -> object:
    return table(pyproject, "project").get("name") or table(pyproject, "tool", "poetry").get("name")


def pytest_setting(host: Host, key: str) -> str:
    """Return the raw value of one of pytest's list settings, from whichever file and syntax holds it."""
    pattern = rf"^{key}\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+.+)*)"
    return next(filter(None, (host.search(name, pattern) for name in _PYTEST_SETTINGS)), "")


def _pytest_words(host: Host, key: str) -> list[str]:
    return re.findall(r"""[^\s,"'\[\]]+""", re.sub(r"#.*", "", pytest_setting(host, key)))


def _needs_a_whole_run(host: Host) -> bool:
    """Return whether only pytest can tell what it collects, or a coverage limit would fail a partial run."""
    options = " ".join(_pytest_words(host, "addopts"))
    conftests = "".join(host.read(name) for name in host.sources if name.endswith("conftest.py"))
    coverage = options + "".join(map(host.read, (".coveragerc", *_PYTEST_SETTINGS)))
    return bool(
        re.search(r"--doctest-(modules|glob)|--pyargs|--ignore-glob", options)
        or _pytest_words(host, "usefixtures")
        or re.search(r"collect_ignore|pytest_(ignore_collect|collect_file)", conftests)
        or ("--cov" in options and re.search(r"fail.under", coverage))
    )


def _collected_by_pytest(host: Host) -> list[str]:
    listed = map(posixpath.normpath, _pytest_words(host, "testpaths"))
    roots = [path for path in listed if "*" in path or host.exists(path)]
    options = " ".join(_pytest_words(host, "addopts"))
    ignored = list(map(posixpath.normpath, re.findall(r"--ignore[= ](\S+)", options)))
    patterns = _pytest_words(host, "python_files") or ["test_*.py", "*_test.py"]
    unvisited = _pytest_words(host, "norecursedirs") or [".*", "*.egg", "build", "dist", "venv"]

    def is_collected(name: str) -> bool:
        if name not in roots and not any(map(PurePosixPath(name).match, patterns)):
            return False
        is_searched = _is_under(name, roots or ["."]) and not _is_under(name, ignored)
        return is_searched and not _is_in_unvisited_folder(name, unvisited, roots)

    return list(filter(is_collected, host.sources))


def _is_under(name: str, globs: list[str]) -> bool:
    return any(glob == "." or fnmatch(name, f"{glob}/*") or fnmatch(name, glob) for glob in globs)


def _is_in_unvisited_folder(name: str, unvisited: list[str], roots: list[str]) -> bool:
    for folder in PurePosixPath(name).parents[:-1]:
        leads_to_a_root = any(PurePosixPath(root).is_relative_to(folder) for root in roots)
        if not leads_to_a_root and any(map(folder.match, unvisited)):
            return True
    return False


def _has_slices_in_namespace_package(folder: Path) -> bool:
    packages = [path.parent.parent for path in folder.glob("*/slices/__init__.py")]
    return any(not (package / "__init__.py").exists() for package in packages)


def _venv_has_module(host: Host, prefix: Path, module: str) -> bool | None:
    """Look for a module in a virtual environment's folders, as starting its Python runs .pth files."""
    if not (settings := prefix / "pyvenv.cfg").is_file():
        return None
    if any((site / module).is_dir() for site in site_folders(prefix)):
        return True
    is_isolated = re.search(r"site-packages *= *false", host._nearby(settings))
    # A .pth file may add any folder. Those of setuptools and virtualenv add none.
    adds_folders = any(next(site.glob("[!_d]*.pth"), None) for site in site_folders(prefix))
    return False if is_isolated and not adds_folders else None


def site_folders(prefix: Path) -> list[Path]:
    """Return where an environment may keep its packages."""
    return [*prefix.glob("lib/*/site-packages"), prefix / "Lib" / "site-packages"]


def _activate_managed_environment(invocation: Invocation) -> None:
    if managed := _managed_environment(invocation):
        env = invocation.env
        env["PATH"] = os.pathsep.join([str(managed / ("Scripts" if os.name == "nt" else "bin")), env["PATH"]])
        if invocation.checkout.root != invocation.checkout.workspace.root:
            env["VIRTUAL_ENV"] = str(managed)  # Or `poetry run` would make a new one for the copy.


def _managed_environment(invocation: Invocation) -> Path | None:
    """Return the environment that uv, Poetry or Pipenv keeps outside the project."""
    folder, env = invocation.project.path, invocation.env
    if (folder / ".venv").is_dir():
        return None
    if (named := env.get("UV_PROJECT_ENVIRONMENT")) and (folder / "uv.lock").exists():
        return folder / named
    # Poetry loads the project's plug-ins.
    if not invocation.only_shown and (query := _environment_query(invocation)):
        with suppress(MissingProgramError), tempfile.TemporaryDirectory(prefix="hexacore-") as scratch:
            log, answer = Path(scratch, "log"), Path(scratch, "answer")
            # These tools name an environment after the project's real folder.
            cwd = Path(invocation.checkout.to_workspace(str(folder)))
            finished = run_process(
                invocation.context, query, cwd=cwd, env=env, log=log, timeout=60, stdout=answer
            )
            if not finished.exit_code and (printed := os.fsdecode(answer.read_bytes()).strip()):
                return Path(printed.rpartition("\n")[2])
    return None


def _environment_query(invocation: Invocation) -> list[str] | None:
    """Return the command that prints where Poetry or Pipenv keeps the environment. It creates none."""
    folder = invocation.project.path
    if (folder / ".venv").is_dir():
        return None
    if (folder / "poetry.lock").exists() or invocation.host.search("pyproject.toml", r"^\[tool\.poetry"):
        return ["poetry", "env", "info", "--path"]
    return ["pipenv", "--venv"] if (folder / "Pipfile").exists() else None


def _prepare_tests(invocation: Invocation, prefix: Path) -> None:
    """Make sure that the tests run today's sources. `prefix` is the root of the interpreter's environment."""
    if "pytest" in invocation.argv:
        _refuse_to_miss_djangos_tests(invocation.host)
    if invocation.only_shown:
        return
    _drop_stale_bytecode(invocation.project.root)
    source, env = invocation.project.path / "src", invocation.env
    if _is_tested_from_src(source, prefix):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(source), env.get("PYTHONPATH"))))


def _refuse_to_miss_djangos_tests(host: Host) -> None:
    if host.exists("manage.py") and not pytest_setting(host, "python_files"):
        for name in host.glob("*/tests.py"):
            if "def test" in host.read(name):
                raise MissingProgramError(
                    f"pytest would not collect {name}; set it up with pytest-django and "
                    "`python_files = tests.py test_*.py`."
                )


def _is_tested_from_src(source: Path, prefix: Path) -> bool:
    """Return whether the tests should import from `src/`, and not an installed copy with compiled parts."""
    if not source.is_dir() or (source / "__init__.py").exists():
        return False
    packages = [name for name in os.listdir(source) if name.isidentifier() and not name.startswith("_")]
    for site in site_folders(prefix):
        if any(path.suffix in (".so", ".pyd") for name in packages for path in (site / name).rglob("*")):
            _refuse_a_stale_copy(source, site, packages)
            return False
    return True


def _refuse_a_stale_copy(source: Path, site: Path, packages: list[str]) -> None:
    for name in packages:
        for path in (source / name).rglob("*.py"):
            copy = site / path.relative_to(source)
            if copy.exists() and copy.read_bytes() != path.read_bytes():
                raise MissingProgramError(
                    f"The installed copy of {path.name} differs from src/; reinstall it."
                )


def _drop_stale_bytecode(root: Path) -> None:
    """Delete the bytecode that Python would run in place of an edited source.

    Python goes by the source's size and the whole second of its last change, so a quick edit can escape it.
    This covers the whole workspace, since a project may import the others.
    """
    for folder in {posixpath.dirname(name) for name in list_files(root) if name.endswith(".py")}:
        cache = root / folder / "__pycache__"
        if not cache.is_dir():
            continue
        if inside(root, cache) != cache:
            raise MissingProgramError(f"{cache.relative_to(root).as_posix()} is a link; remove it.")
        for compiled in filter(_may_be_stale, cache.glob("*.pyc")):
            try:
                compiled.unlink(missing_ok=True)
            except OSError as error:
                name = compiled.relative_to(root).as_posix()
                raise MissingProgramError(
                    f"{name} may be out of date, and can't be deleted ({error.strerror}); delete it."
                ) from None


def _may_be_stale(compiled: Path) -> bool:
    with suppress(OSError, struct.error):
        source = os.stat(compiled.parent.parent / f"{compiled.name.partition('.')[0]}.py")
        if compiled.is_symlink() or not compiled.is_file():
            return compiled.is_symlink()
        with compiled.open("rb") as file:
            flags, second, size = _HEADER.unpack(file.read(_HEADER.size))
        is_trusted = flags == _BY_TIME and (second, size) == (int(source.st_mtime) % 2**32, source.st_size)
        has_changed = max(source.st_mtime_ns, source.st_ctime_ns) >= compiled.stat().st_mtime_ns
        return flags == _NEVER_CHECKED or (is_trusted and has_changed)
    return False


PROJECT = PythonProject()
