"""Template variables for Python: the project's package, its tests folder and its code style."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.python.project import declared_name, pytest_setting
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table

_NOT_THE_PACKAGE = frozenset(
    {"test", "tests", "testing", "doc", "docs", "examples", "scripts", "tools", "benchmarks", "migrations"}
)
_STYLE_SETTINGS = ("ruff.toml", ".ruff.toml", "pyproject.toml", "setup.cfg", ".flake8", ".isort.cfg")


def host_facts(host: Host) -> dict[str, Any]:
    pyproject = host.toml("pyproject.toml")
    package_dir = _package_dir(host, pyproject)
    is_src_layout = package_dir.startswith("src/") and not host.exists("src/__init__.py")
    tests_dir = _tests_dir(host, package_dir)
    return {
        "package_dir": package_dir,
        "package": (package_dir.removeprefix("src/") if is_src_layout else package_dir).replace("/", "."),
        "import_root": "src" if is_src_layout else ".",
        # A namespace package stays one: an __init__.py would hide its other parts.
        "package_is_new": not host.glob(f"{package_dir}/*.py"),
        "tests_dir": tests_dir,
        "test_file": _test_file_pattern(host),
        "tests_are_package": host.exists(f"{tests_dir}/__init__.py"),
        "fastapi": _depends_on("fastapi", host, pyproject),
        # Formatters leave a wrapped list alone, so only a limit below the usual one matters.
        "width": min(88, int(_style(host, r"(?:max[-_])?line[-_]length\s*=\s*(\d+)") or 88)),
        "single_imports": bool(_style(host, r"force[-_]single[-_]line\s*=\s*([Tt]rue)")),
    }


def _package_dir(host: Host, pyproject: dict[str, Any]) -> str:
    """Return the folder of the package that gets the slices, which may not exist yet."""
    modules = _importable_modules(host)
    if with_slices := [parts[: parts.index("slices")] for parts in modules if "slices" in parts[1:-2]]:
        shallowest = min(with_slices, key=len)
        return "/".join(shallowest)
    if host.exists("src/__init__.py"):
        return "src"
    django_package = host.search("manage.py", r"DJANGO_SETTINGS_MODULE\W+(\w+)\.")
    if django_package and host.exists(f"{django_package}/__init__.py"):
        return django_package
    if package := _likeliest_package(host, pyproject, _top_folders(modules)):
        return package
    prefix = "src/" if host.exists("src") else ""
    # A package `app` would shadow the host's own app.py.
    return f"{prefix}features" if host.exists(f"{prefix}app.py") else f"{prefix}app"


def _importable_modules(host: Host) -> list[tuple[str, ...]]:
    """Return the path segments of each source file that may belong to the project's own package."""
    paths = [PurePosixPath(name).parts for name in host.sources]
    importable = [parts for parts in paths if all(map(str.isidentifier, parts[:-1]))]
    return [parts for parts in importable if _NOT_THE_PACKAGE.isdisjoint(parts[:-1])]


def _top_folders(modules: list[tuple[str, ...]]) -> list[str]:
    in_src = {f"src/{parts[1]}" for parts in modules if parts[0] == "src" and len(parts) > 2}
    return sorted(in_src or {parts[0] for parts in modules if len(parts) > 1 and parts[0] != "src"})


def _likeliest_package(host: Host, pyproject: dict[str, Any], folders: list[str]) -> str | None:
    """Return the folder that is named like the project, or else the largest package."""
    for name in (declared_name(pyproject), host.folder_name, "app"):
        for folder in folders:
            if PurePosixPath(folder).name.lower() == re.sub(r"[-.]", "_", str(name).lower()):
                return folder
    packages = [folder for folder in folders if host.exists(f"{folder}/__init__.py")]
    candidates = packages or [folder for folder in folders if folder.startswith("src/")]
    return max(candidates, key=lambda folder: len(host.glob(f"{folder}/*.py")), default=None)


def _tests_dir(host: Host, package_dir: str) -> str:
    """Return a folder for new tests in which pytest looks for them."""
    listed = re.findall(r"[\w./-]+", pytest_setting(host, "testpaths"))
    if folders := [path.strip("/") for path in listed if host.glob(f"{path.strip('/')}/*")]:
        beside_the_code = PurePosixPath(package_dir).is_relative_to
        apart = [path for path in folders if not beside_the_code(path) and path not in ("doc", "docs")]
        return apart[0] if apart else str(PurePosixPath(folders[0], "tests"))
    return next((name for name in ("tests", "test", f"{package_dir}/tests") if host.exists(name)), "tests")


def _test_file_pattern(host: Host) -> str:
    patterns = re.findall(r"(?<![\w*/])\w*\*\w*\.py", pytest_setting(host, "python_files"))
    return "test_*.py" if not patterns or {"test_*.py", "*.py"}.intersection(patterns) else patterns[0]


def _style(host: Host, setting: str) -> str | None:
    return next(filter(None, (host.search(name, f"^{setting}") for name in _STYLE_SETTINGS)), None)


def _depends_on(name: str, host: Host, pyproject: dict[str, Any]) -> bool:
    requirements = [
        *table(pyproject, "project").get("dependencies", []),
        *table(pyproject, "tool", "poetry").get("dependencies", {}),
        *re.findall(r"[\"']([^\"'\n]+)[\"']", host.search("setup.py", r"install_requires\s*=([^)]*)") or ""),
    ]
    for file in ("requirements.txt", "requirements.in", "requirements/base.txt", "Pipfile"):
        with suppress(HexaCoreError):  # A link to a shared file outside the workspace.
            requirements += host.read(file).splitlines()
    return any(re.match(rf"\s*{name}(?![\w.-])", str(line), re.IGNORECASE) for line in requirements)
