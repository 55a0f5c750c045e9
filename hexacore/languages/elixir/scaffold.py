"""Template variables for Elixir: the app that gets a slice, its root module, and its Phoenix layer."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import inflection

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|#.*')
_MODULE = r"^\s*defmodule[\s(]+([A-Z][\w.]*)"


@dataclass(frozen=True)
class _MixApp:
    folder: str
    """Empty, or ending in a slash."""
    name: str
    module: str
    manifest: str


def host_facts(host: Host) -> dict[str, Any]:
    if host.is_new:
        return {"app_dir": "", "app_name": "", "app_module": "", "tests_dir": "test", "web": None}
    apps = _apps(host)
    app = _home_of_slices(host, apps)
    callers = [other for other in apps if other is app or _depends_on(other, app.name)]
    return {
        "app_dir": app.folder,
        "app_name": app.name,
        "app_module": app.module,
        "tests_dir": _tests_dir(app),
        "web": next(filter(None, (_web_layer(host, caller) for caller in callers)), None),
    }


def _manifest(host: Host, folder: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", host.read(f"{folder}mix.exs"))


def _apps(host: Host) -> list[_MixApp]:
    umbrella = re.search(r'\bapps_path:\s*"([^"]+)"', _manifest(host, ""))
    if not umbrella:
        return [_app(host, "")]
    members = [PurePosixPath(name).parent for name in sorted(host.glob("*/mix.exs"))]
    return [_app(host, f"{folder}/") for folder in members if folder.parent == PurePosixPath(umbrella[1])]


def _app(host: Host, folder: str) -> _MixApp:
    manifest = _manifest(host, folder)
    declared = re.search(r"\bapp:\s*([:@])(\w+)", manifest)
    if declared and declared[1] == "@":
        declared = re.search(rf"(@){declared[2]}[\s(]+:(\w+)", manifest)
    if not declared:
        raise HexaCoreError(f"{folder}mix.exs does not spell out its app's name; write it as `app: :name`.")
    name = declared[2]
    project = re.search(rf"{_MODULE}\.Mix(?:Project|[fF]ile)\b", manifest, re.MULTILINE)
    defined = re.findall(_MODULE, host.read(f"{folder}lib/{name}.ex"), re.MULTILINE)
    # The file may define an exception or two before its own module.
    own = [module for module in defined if module.replace(".", "").lower() == name.replace("_", "")]
    module = own[0] if own else project[1] if project else inflection.camelize(name)
    return _MixApp(folder, name, module, manifest)


def _tests_dir(app: _MixApp) -> str:
    """Return the folder in which `mix test` looks for the app's tests."""
    listed = re.search(r"\btest_paths:\s*(?:~w.|\[)([^\])]*)", app.manifest)
    folders = re.findall(r"[\w./-]+", listed[1]) if listed else []
    return app.folder + (folders[0] if folders and "test" not in folders else "test")


def _depends_on(app: _MixApp, name: str) -> bool:
    return bool(re.search(rf"\{{\s*:{name}\s*,", app.manifest))


def _web_layer(host: Host, app: _MixApp) -> dict[str, str] | None:
    for name in (f"{app.name}_web", app.name) if _depends_on(app, "phoenix") else ():
        file = f"{app.folder}lib/{name}.ex"
        if host.search(file, r"^\s*def controller\b") and (module := host.search(file, _MODULE)):
            return {"dir": app.folder, "name": name, "module": module, "tests_dir": _tests_dir(app)}
    return None


def _home_of_slices(host: Host, apps: list[_MixApp]) -> _MixApp:
    """Return the app for a slice's logic, which is never one that is only a Phoenix front."""
    fronts = [app for app in apps if app.name.endswith("_web") and _web_layer(host, app)]
    cores = [app for app in apps if app not in fronts or host.exists(f"{app.folder}lib/{app.name}_web.ex")]
    if not cores:
        raise HexaCoreError(
            "There is no app here for a slice's logic, which does not belong in a web app; "
            "set targetDir to an umbrella that has one, or to that app."
        )
    return _only_candidate(host, cores, {front.name for front in fronts})


def _only_candidate(host: Host, cores: list[_MixApp], fronts: set[str]) -> _MixApp:
    with_slices = [app for app in cores if host.glob(f"{app.folder}lib/{app.name}/*/domain/*.ex")]
    behind_a_front = [app for app in cores if f"{app.name}_web" in fronts]
    for candidates in (cores, behind_a_front, with_slices):
        if len(candidates) == 1:
            return candidates[0]
    listed = ", ".join(app.folder.rstrip("/") for app in cores)
    raise HexaCoreError(f"This umbrella has several apps ({listed}); choose one with targetDir.")
