"""Dart and Flutter projects: their local dependencies, their tests, and checks that let pub fetch nothing."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from hexacore.languages.base.packaging import ManifestLinks, Packaging
from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.parsers.structured import parse_yaml, table
from hexacore.workspace.processes import MissingProgramError, find_program
from hexacore.workspace.yaml_file import YamlFile

_CONFIG = Path(".dart_tool", "package_config.json")
_LOOKS_ELSEWHERE = r"^(?:paths|filename|include)\s*:"
_PUB_INPUTS = ("pubspec.yaml", "pubspec_overrides.yaml", "pubspec.lock")


def _pubspec_links(text: str) -> ManifestLinks:
    data = table(parse_yaml(text))
    sections = ("dependencies", "dev_dependencies", "dependency_overrides")
    entries = [pair for section in sections for pair in table(data, section).items()]
    paths = [path for _, entry in entries if isinstance(path := table(entry).get("path"), str)]
    return ManifestLinks(str(data.get("name", "")), [str(name) for name, _ in entries], paths)


class DartProject(ProjectSupport):
    packaging = Packaging(manifests={"pubspec*.yaml": _pubspec_links})

    def prepare(self, invocation: Invocation) -> None:
        argv, folder = invocation.argv, invocation.project.path
        if invocation.check == "command" or argv[0] not in ("dart", "flutter"):
            return
        pubspec = read_pubspec(invocation.host)
        uses_flutter = any("sdk" in table(entry) for entry in declared_dependencies(pubspec).values())
        invocation.variables["package"] = [str(pubspec.get("name"))]
        if uses_flutter and argv[0] == "dart":
            argv[0] = _dart_of_flutter(invocation)
        if not (program := find_program(argv[0], folder, invocation.env)):
            return
        config = _package_config(invocation, pubspec)
        packages = _fetched_packages(invocation.host, config, pubspec, "flutter" if uses_flutter else "dart")
        _require_files(invocation)
        if argv[:2] == ["dart", "test"]:
            _keep_tests_from_fetching(argv, config, packages, Path(program))

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        if host.search("dart_test.yaml", _LOOKS_ELSEWHERE):
            return None
        return [name for name in host.sources if name.startswith("test/") and name.endswith("_test.dart")]


def read_pubspec(host: Host) -> dict[str, Any]:
    return table(YamlFile.parse(host.read("pubspec.yaml"), "pubspec.yaml").data)


def declared_dependencies(pubspec: dict[str, Any]) -> dict[str, Any]:
    return {**table(pubspec, "dependencies"), **table(pubspec, "dev_dependencies")}


def _dart_of_flutter(invocation: Invocation) -> str:
    """Return the Dart that comes with Flutter. Another on PATH may be too old for Flutter's sources."""
    folder = invocation.project.path
    flutter = find_program("flutter", folder, invocation.env)
    return (flutter and find_program(str(Path(flutter).resolve().with_name("dart")), folder, {})) or "dart"


def _package_config(invocation: Invocation, pubspec: dict[str, Any]) -> Path:
    """Return the file in which pub records where each package is."""
    folder = invocation.project.path
    searched = folder.parents if pubspec.get("resolution") == "workspace" else [folder]
    return next((root / _CONFIG for root in searched if (root / _CONFIG).is_file()), folder / _CONFIG)


def _fetched_packages(host: Host, config: Path, pubspec: dict[str, Any], tool: str) -> dict[str, Path]:
    """Return each package's folder. A missing one skips the check, or its imports would look wrong."""
    packages = {}
    try:
        for entry in json.loads(text)["packages"] if (text := host._nearby(config)) else []:
            address = urlsplit(urljoin(config.as_uri(), entry["rootUri"]))
            packages[entry["name"]] = Path(url2pathname(address.path))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise MissingProgramError(f"{_CONFIG.as_posix()} is malformed; run `{tool} pub get`.") from None
    needed = dict.fromkeys([*declared_dependencies(pubspec), *packages])
    absent = [str(name) for name in needed if name not in packages or not packages[name].is_dir()]
    if absent or not packages:
        names = f" ({', '.join(absent[:5])})" if absent else ""
        raise MissingProgramError(f"The dependencies{names} are not installed; run `{tool} pub get`.")
    return packages


def _keep_tests_from_fetching(argv: list[str], config: Path, packages: dict[str, Path], sdk: Path) -> None:
    if "test" not in packages:
        raise MissingProgramError("package:test is not installed; run `dart pub add --dev test`.")
    # `dart test` has no --no-pub, and would fetch. Its runner, started from source, is slower.
    if _pub_would_resolve(config, packages, sdk):
        argv[1:2] = [f"--packages={config}", str(packages["test"] / "bin" / "test.dart")]


def _require_files(invocation: Invocation) -> None:
    """Skip a check that has no files: the test runners would fail, and the analyzer would pass."""
    host, scopes = invocation.host, invocation.scopes or ["test"]
    if invocation.check != "test":
        if not host.sources:
            raise MissingProgramError("There is no Dart file to check.")
        return
    looks_elsewhere = host.search("dart_test.yaml", _LOOKS_ELSEWHERE)
    starts = [invocation.project.path / scope for scope in scopes]
    if not (looks_elsewhere or any(path.is_file() or any(path.rglob("*_test.dart")) for path in starts)):
        raise MissingProgramError(f"No tests ran: there is no test file in {'/, '.join(scopes)}/.")


def _pub_would_resolve(config: Path, packages: dict[str, Path], sdk: Path) -> bool:
    root = config.parent.parent
    inputs = [sdk, *(folder / name for folder in (root, *packages.values()) for name in _PUB_INPUTS)]
    resolved = config.stat().st_mtime_ns
    changed = any(path.exists() and path.stat().st_mtime_ns > resolved for path in inputs)
    return changed or not (root / "pubspec.lock").exists()


PROJECT = DartProject()
