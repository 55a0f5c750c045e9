"""Dart: the host's package, and running its tools without letting pub fetch anything."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.parsers.structured import table
from hexacore.workspace.processes import MissingProgramError, find_program
from hexacore.workspace.yaml_file import YamlFile

_CONFIG = Path(".dart_tool", "package_config.json")
_LOOKS_ELSEWHERE = r"^(?:paths|filename|include)\s*:"
_PUB_INPUTS = ("pubspec.yaml", "pubspec_overrides.yaml", "pubspec.lock")


class DartProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        argv, folder = invocation.argv, invocation.project.path
        if invocation.check == "command" or argv[0] not in ("dart", "flutter"):
            return
        pubspec = read_pubspec(invocation.host)
        uses_flutter = any(
            isinstance(one, dict) and "sdk" in one for one in declared_dependencies(pubspec).values()
        )
        invocation.variables["package"] = [str(pubspec.get("name"))]
        if (
            uses_flutter
            and argv[0] == "dart"
            and (flutter := find_program("flutter", folder, invocation.env))
        ):
            # Another Dart on PATH may be too old for this Flutter's sources.
            argv[0] = find_program(str(Path(flutter).resolve().with_name("dart")), folder, {}) or "dart"
        if not (program := find_program(argv[0], folder, invocation.env)):
            return
        config, packages = _fetched(invocation, pubspec, "flutter" if uses_flutter else "dart")
        _require_files(invocation)
        if argv[:2] == ["dart", "test"]:
            if "test" not in packages:
                raise MissingProgramError("package:test is not installed; run `dart pub add --dev test`.")
            # `dart test` has no --no-pub, and would fetch. Its runner, started from source, is slower.
            if _pub_would_resolve(config, packages, Path(program)):
                argv[1:2] = [f"--packages={config}", str(packages["test"] / "bin" / "test.dart")]

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        if host.search("dart_test.yaml", _LOOKS_ELSEWHERE):
            return None
        return [name for name in host.sources if name.startswith("test/") and name.endswith("_test.dart")]


def read_pubspec(host: Host) -> dict[str, Any]:
    return table(YamlFile.parse(host.read("pubspec.yaml"), "pubspec.yaml").data)


def declared_dependencies(pubspec: dict[str, Any]) -> dict[str, Any]:
    return {**table(pubspec, "dependencies"), **table(pubspec, "dev_dependencies")}


def _fetched(invocation: Invocation, pubspec: dict[str, Any], tool: str) -> tuple[Path, dict[str, Path]]:
    """Pub's record of where each package is. Without it, every import would look like the user's mistake."""
    folder = invocation.project.path
    searched = folder.parents if pubspec.get("resolution") == "workspace" else [folder]
    config = next((one / _CONFIG for one in searched if (one / _CONFIG).is_file()), folder / _CONFIG)
    try:
        listed = json.loads(text)["packages"] if (text := invocation.host._nearby(config)) else []
        roots = {one["name"]: urlsplit(urljoin(config.as_uri(), one["rootUri"])).path for one in listed}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise MissingProgramError(f"{_CONFIG.as_posix()} is malformed; run `{tool} pub get`.") from None
    packages = {name: Path(url2pathname(root)) for name, root in roots.items()}
    needed = dict.fromkeys([*declared_dependencies(pubspec), *packages])
    absent = [str(name) for name in needed if name not in packages or not packages[name].is_dir()]
    if absent or not packages:
        names = f" ({', '.join(absent[:5])})" if absent else ""
        raise MissingProgramError(f"The dependencies{names} are not installed; run `{tool} pub get`.")
    return config, packages


def _require_files(invocation: Invocation) -> None:
    """With no test file the runners fail, and with no source the analyzer passes."""
    host, scopes = invocation.host, invocation.scopes or ["test"]
    if invocation.check != "test":
        if not host.sources:
            raise MissingProgramError("There is no Dart file to check.")
        return
    looks_elsewhere = host.search("dart_test.yaml", _LOOKS_ELSEWHERE)
    starts = [invocation.project.path / scope for scope in scopes]
    if not (looks_elsewhere or any(one.is_file() or any(one.rglob("*_test.dart")) for one in starts)):
        raise MissingProgramError(f"No tests ran: there is no test file in {'/, '.join(scopes)}/.")


def _pub_would_resolve(config: Path, packages: dict[str, Path], sdk: Path) -> bool:
    root = config.parent.parent
    inputs = [sdk, *(folder / name for folder in (root, *packages.values()) for name in _PUB_INPUTS)]
    resolved = config.stat().st_mtime_ns
    changed = any(path.exists() and path.stat().st_mtime_ns > resolved for path in inputs)
    return changed or not (root / "pubspec.lock").exists()


PROJECT = DartProject()
