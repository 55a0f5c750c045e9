"""Template variables for C#: which project gets a slice, which gets its tests, and each one's dialect."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.csharp.msbuild import DotnetProjects, ProjectFile, is_enabled
from hexacore.models.errors import HexaCoreError

_SUPPORTING = re.compile(r"Test|Benchmark|Sample|Example|(^|/)(tests?|benchmarks?|samples?|examples?|build)/")
_IMPLICIT = [
    "System",
    "System.Collections.Generic",
    "System.Linq",
    "System.Threading",
    "System.Threading.Tasks",
]
_IMPLICIT_IN_WEB = [
    *(f"Microsoft.AspNetCore.{name}" for name in ("Builder", "Http", "Routing")),
    "Microsoft.Extensions.DependencyInjection",
]
_TYPE = re.compile(r"\b(?:class|record|struct|interface|enum)\s+([A-Z]\w*)")
_CSHARP_SECTION = re.compile(r"(\*\*/)?\*+(\.cs|\.\{(.*,)? *cs *(,.*)?\})?")
_NEWEST = 99


def host_facts(host: Host) -> dict[str, Any]:
    dotnet = DotnetProjects(host)
    if not dotnet.members:
        if dotnet.solutions:
            solution = dotnet.label(next(iter(dotnet.solutions)))
            raise HexaCoreError(f"{solution} has no project; add one with `dotnet sln add`.")
        if around := dotnet.project_around():
            raise HexaCoreError(
                f"That folder is inside the project {dotnet.label(around)}; name its folder with targetDir."
            )
        return {"found": None}
    app = _app(dotnet)
    if not app.sdk:
        raise HexaCoreError(
            f"{dotnet.label(app.path)} is not an SDK-style project; convert it, or use another targetDir."
        )
    tests = _test_project(dotnet, app)
    return {
        "found": {
            "app": _dialect(dotnet, app),
            "tests": tests and _dialect(dotnet, tests),
            "taken": _names_in(dotnet, app) | (_names_in(dotnet, tests) if tests else set()),
            "entities": {file.stem for file in app.folder.glob("Features/*/Domain/*.cs")},
        }
    }


def _app(dotnet: DotnetProjects) -> ProjectFile:
    """Return the project that gets the slice."""
    candidates = _app_candidates(dotnet)
    preferences: list[Callable[[ProjectFile], bool]] = [
        lambda project: project.folder == dotnet.folder,
        lambda project: not _SUPPORTING.search(Path(os.path.relpath(project.path, dotnet.folder)).as_posix()),
        lambda project: (project.folder / "Features").is_dir(),
        lambda project: project.is_web,
    ]
    for prefers in preferences:
        candidates = list(filter(prefers, candidates)) or candidates
    if not candidates:
        raise HexaCoreError("The solution lists no C# project that exists; add one with `dotnet sln add`.")
    if len(candidates) > 1:
        listed = ", ".join(sorted(dotnet.label(project.path) for project in candidates)[:30])
        raise HexaCoreError(
            f"{len(candidates)} projects could hold the slice ({listed}); name one's folder with targetDir."
        )
    return candidates[0]


def _app_candidates(dotnet: DotnetProjects) -> list[ProjectFile]:
    """Return the members that are no tests, or else what the tests refer to, or else the tests."""
    members = list(filter(_is_existing_csproj, dotnet.members))
    referenced = [dotnet.load(path) for member in members for path in dict.fromkeys(member.references)]
    tested = [project for project in referenced if _is_existing_csproj(project) and not project.is_test]
    return [member for member in members if not member.is_test] or tested or members


def _is_existing_csproj(project: ProjectFile) -> bool:
    return project.path.suffix == ".csproj" and project.path in project.inputs


def _test_project(dotnet: DotnetProjects, app: ProjectFile) -> ProjectFile | None:
    """Return the project that gets the slice's tests."""

    def tests_the_app(suite: ProjectFile) -> bool:
        is_usable = suite.is_test and suite.test_framework and suite.path.suffix == ".csproj"
        return bool(is_usable) and app in dotnet.reached_from([suite])

    def closeness(suite: ProjectFile) -> tuple[bool, bool, bool, int]:
        name = suite.name
        return app.path in suite.references, name.startswith(app.name), "unit" in name.lower(), -len(name)

    return max(filter(tests_the_app, dotnet.with_their_tests), key=closeness, default=None)


def _dialect(dotnet: DotnetProjects, project: ProjectFile) -> dict[str, Any]:
    """Return how code must be written to compile in a project, and to match its style."""
    runtime = _oldest_runtime(project)
    language = _language_version(project, runtime)
    style = _editor_settings(dotnet, project.folder)
    mstest = [version for name, version in project.versions.items() if name.startswith("mstest") and version]
    return {
        "dir": Path(os.path.relpath(project.folder, dotnet.folder)).as_posix(),
        "file": dotnet.label(project.path),
        "namespace": _root_namespace(project),
        "nullable": project.get("Nullable").lower() in ("enable", "annotations"),
        "global_usings": _global_usings(dotnet, project),
        "records": runtime >= 5 and language >= 9,
        "primary_constructors": language >= 12,
        "file_scoped": language >= 10 and "block" not in style.get("csharp_style_namespace_declarations", ""),
        "documented": bool(
            project.get("GenerateDocumentationFile").lower() == "true" or project.get("DocumentationFile")
        ),
        "lists_its_files": "false" in map(project.get, ("EnableDefaultCompileItems", "EnableDefaultItems")),
        # Typed results, which the endpoints return, came with ASP.NET Core 7.
        "web": (project.is_web or "microsoft.aspnetcore.app" in project.packages) and runtime >= 7,
        "framework": project.test_framework,
        "old_mstest": bool(mstest and re.match(r"[12]\.|3\.[0-7]\.", mstest[0])),
        **_layout(style),
    }


def _layout(style: dict[str, str]) -> dict[str, Any]:
    size = style.get("indent_size", "")
    return {
        "indent": "\t" if style.get("indent_style") == "tab" else " " * (int(size) if size.isdigit() else 4),
        "line_end": "\r\n" if style.get("end_of_line") == "crlf" else "\n",
        "final_newline": style.get("insert_final_newline") != "false",
        "bom": style.get("charset") == "utf-8-bom",
        "system_first": not style.get("dotnet_sort_system_directives_first", "").startswith("false"),
    }


def _global_usings(dotnet: DotnetProjects, project: ProjectFile) -> list[str]:
    names = []
    if is_enabled(project.get("ImplicitUsings")):
        names = _IMPLICIT + (_IMPLICIT_IN_WEB if project.is_web else [])
    for file in project.folder.glob("*Usings.cs"):
        names += re.findall(r"^global using (?:global::)?([\w.]+);", dotnet.text(file), re.MULTILINE)
    return [name for name, is_on in (dict.fromkeys(names, True) | project.usings).items() if is_on]


def _language_version(project: ProjectFile, runtime: int) -> int:
    if not (asked := re.match(r"\d+|latest|preview", project.get("LangVersion").lower())):
        return runtime + 4
    return int(asked[0]) if asked[0].isdigit() else _NEWEST


def _oldest_runtime(project: ProjectFile) -> int:
    names = (project.get("TargetFrameworks") or project.get("TargetFramework")).lower().split(";")
    return min((_major_version(name.strip()) for name in names if name.strip()), default=_NEWEST)


def _major_version(framework: str) -> int:
    """Return the major version of .NET. Standard, Core and Framework count as 3, which compiles C# 7.3."""
    if modern := re.match(r"net(\d+)\.", framework):
        return int(modern[1])
    return 3 if re.search(r"\d", framework) else _NEWEST


def _root_namespace(project: ProjectFile) -> str:
    name = project.properties.get("rootnamespace", project.name)
    parts = (project.name if "$(" in name else name).split(".")
    return ".".join(re.sub(r"^(?=\d)|\W", "_", part) for part in parts if part)


def _editor_settings(dotnet: DotnetProjects, folder: Path) -> dict[str, str]:
    """Return what .editorconfig says about all C# files. `dotnet format` holds the slice to it."""
    settings: dict[str, str] = {}
    for file in dotnet.above(folder, ".editorconfig"):
        own, applies = {}, True
        for line in map(str.strip, dotnet.text(file).lower().splitlines()):
            if line.startswith("["):
                applies = bool(_CSHARP_SECTION.fullmatch(line[1:].rpartition("]")[0]))
            elif applies and (setting := re.match(r"(\w+)\s*=\s*([^#;\s]*)", line)):
                own[setting[1]] = setting[2]
        settings = own | settings
        if own.get("root") == "true":
            break
    return settings


def _names_in(dotnet: DotnetProjects, project: ProjectFile) -> set[str]:
    """Return the namespaces and types around the slices, which win over a type that a `using` brings in."""
    folders = [*project.folder.glob("*/"), *project.folder.glob("Features/*/")]
    types = [name for file in project.folder.glob("*.cs") for name in _TYPE.findall(dotnet.text(file))]
    return {*_root_namespace(project).split("."), *(folder.name for folder in folders), *types}
