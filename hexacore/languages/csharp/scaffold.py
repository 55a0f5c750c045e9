"""Template variables for C#: which project gets a slice, which gets its tests, and each one's dialect."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.csharp.msbuild import ProjectFile, Tree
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
    tree = Tree(host)
    if not tree.members:
        if tree.solutions:
            solution = tree.label(next(iter(tree.solutions)))
            raise HexaCoreError(f"{solution} has no project; add one with `dotnet sln add`.")
        if around := tree.project_around():
            raise HexaCoreError(
                f"That folder is inside the project {tree.label(around)}; name its folder with targetDir."
            )
        return {"found": None}
    app = _app(tree)
    if not app.sdk:
        raise HexaCoreError(
            f"{tree.label(app.path)} is not an SDK-style project; convert it, or use another targetDir."
        )
    tests = _test_project(tree, app)
    return {
        "found": {
            "app": _dialect(tree, app),
            "tests": tests and _dialect(tree, tests),
            "taken": {name for one in (app, tests) if one for name in _names_in(tree, one)},
            "entities": {file.stem for file in app.folder.glob("Features/*/Domain/*.cs")},
        }
    }


def _app(tree: Tree) -> ProjectFile:
    def usable(projects: list[ProjectFile]) -> list[ProjectFile]:
        return [one for one in projects if one.path.suffix == ".csproj" and one.path in one.inputs]

    members = usable(tree.members)
    tested = usable([tree.load(path) for one in members for path in dict.fromkeys(one.references)])
    candidates = [one for one in members if not one.is_test] or [one for one in tested if not one.is_test]
    candidates = candidates or members
    preferences: list[Callable[[ProjectFile], bool]] = [
        lambda one: one.folder == tree.folder,
        lambda one: not _SUPPORTING.search(Path(os.path.relpath(one.path, tree.folder)).as_posix()),
        lambda one: (one.folder / "Features").is_dir(),
        lambda one: one.is_web,
    ]
    for prefers in preferences:
        candidates = list(filter(prefers, candidates)) or candidates
    if not candidates:
        raise HexaCoreError("The solution lists no C# project that exists; add one with `dotnet sln add`.")
    if len(candidates) > 1:
        listed = ", ".join(sorted(tree.label(one.path) for one in candidates)[:30])
        raise HexaCoreError(
            f"{len(candidates)} projects could hold the slice ({listed}); name one's folder with targetDir."
        )
    return candidates[0]


def _test_project(tree: Tree, app: ProjectFile) -> ProjectFile | None:
    return min(
        (
            one
            for one in tree.with_their_tests
            if one.is_test and one.test_framework and one.path.suffix == ".csproj"
            if app in tree.reached_from([one])
        ),
        key=lambda one: (
            app.path not in one.references,
            not one.name.startswith(app.name),
            "unit" not in one.name.lower(),
            len(one.name),
        ),
        default=None,
    )


def _dialect(tree: Tree, project: ProjectFile) -> dict[str, Any]:
    runtime = _oldest_runtime(project)
    asked = re.match(r"\d+|latest|preview", project.get("LangVersion").lower())
    language = runtime + 4 if not asked else int(asked[0]) if asked[0].isdigit() else _NEWEST
    usings = {}
    if project.get("ImplicitUsings").lower() in ("enable", "true"):
        usings = dict.fromkeys(_IMPLICIT + (_IMPLICIT_IN_WEB if project.is_web else []), True)
    for file in project.folder.glob("*Usings.cs"):
        usings |= dict.fromkeys(
            re.findall(r"^global using (?:global::)?([\w.]+);", tree.text(file), re.M), True
        )
    style = _editor_settings(tree, project.folder)
    size = style.get("indent_size", "")
    mstest = next(filter(None, (v for name, v in project.versions.items() if name.startswith("mstest"))), "")
    return {
        "dir": Path(os.path.relpath(project.folder, tree.folder)).as_posix(),
        "file": tree.label(project.path),
        "namespace": _root_namespace(project),
        "nullable": project.get("Nullable").lower() in ("enable", "annotations"),
        "global_usings": [name for name, is_on in (usings | project.usings).items() if is_on],
        "records": runtime >= 5 and language >= 9,
        "primary_constructors": language >= 12,
        "file_scoped": language >= 10 and "block" not in style.get("csharp_style_namespace_declarations", ""),
        "documented": bool(
            project.get("GenerateDocumentationFile").lower() == "true" or project.get("DocumentationFile")
        ),
        "lists_its_files": "false"
        in (project.get("EnableDefaultCompileItems"), project.get("EnableDefaultItems")),
        # Typed results, which the endpoints return, came with ASP.NET Core 7.
        "web": (project.is_web or "microsoft.aspnetcore.app" in project.packages) and runtime >= 7,
        "framework": project.test_framework,
        "old_mstest": bool(re.match(r"[12]\.|3\.[0-7]\.", mstest)),
        "indent": "\t" if style.get("indent_style") == "tab" else " " * (int(size) if size.isdigit() else 4),
        "line_end": "\r\n" if style.get("end_of_line") == "crlf" else "\n",
        "final_newline": style.get("insert_final_newline") != "false",
        "bom": style.get("charset") == "utf-8-bom",
        "system_first": not style.get("dotnet_sort_system_directives_first", "").startswith("false"),
    }


def _oldest_runtime(project: ProjectFile) -> int:
    """The major version of .NET. Standard, Core and Framework count as 3, which compiles C# 7.3."""
    names = (project.get("TargetFrameworks") or project.get("TargetFramework")).lower().split(";")
    return min(
        int(found[1])
        if (found := re.match(r"net(\d+)\.", name))
        else 3
        if re.search(r"\d", name)
        else _NEWEST
        for name in [one.strip() for one in names if one.strip()] or [""]
    )


def _root_namespace(project: ProjectFile) -> str:
    name = project.properties.get("rootnamespace", project.name)
    parts = (project.name if "$(" in name else name).split(".")
    return ".".join(re.sub(r"^(?=\d)|\W", "_", part) for part in parts if part)


def _editor_settings(tree: Tree, folder: Path) -> dict[str, str]:
    """What .editorconfig says about all C# files. `dotnet format` holds the slice to it."""
    settings: dict[str, str] = {}
    for file in tree.above(folder, ".editorconfig"):
        own, applies = {}, True
        for line in map(str.strip, tree.text(file).lower().splitlines()):
            if line.startswith("["):
                applies = bool(_CSHARP_SECTION.fullmatch(line[1:].rpartition("]")[0]))
            elif applies and (setting := re.match(r"(\w+)\s*=\s*([^#;\s]*)", line)):
                own[setting[1]] = setting[2]
        settings = own | settings
        if own.get("root") == "true":
            break
    return settings


def _names_in(tree: Tree, project: ProjectFile) -> set[str]:
    """Namespaces and types around the slices. In C#, these win over a type that a `using` brings in."""
    folders = [*project.folder.glob("*/"), *project.folder.glob("Features/*/")]
    types = [name for file in project.folder.glob("*.cs") for name in _TYPE.findall(tree.text(file))]
    return {*_root_namespace(project).split("."), *(one.name for one in folders), *types}
