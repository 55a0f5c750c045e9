"""What `dotnet` is pointed at, and how it is kept from downloading anything."""

import re
import uuid
from pathlib import Path

from hexacore.languages.base.project import Host, Invocation
from hexacore.languages.csharp.msbuild import ProjectFile, Tree
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.processes import MissingProgramError

_CSHARP_PROJECT = "{FAE04EC0-301F-11D3-BF4B-00C04F79EFBC}"
_WITH_PACKAGES = (".csproj", ".fsproj", ".vbproj")
_DECLARATION = re.compile(
    r"^[ \t]*(?:\[.*\][ \t]*)?(?:[a-z]+[ \t]+)*?(namespace|class|record)\s+(?:class\s+)?([\w.@]+)",
    re.MULTILINE,
)
_FIXTURE_WITH_ARGUMENTS = re.compile(r"TestFixture(Source)?\s*[(<]\s*[^)\s]")
_TESTING_PLATFORM = re.compile(r'^[^/\n]*"runner"\s*:\s*"Microsoft\.Testing\.Platform"', re.I | re.MULTILINE)


def fill_placeholders(invocation: Invocation) -> None:
    tree, variables = Tree(invocation.host, lenient=True), invocation.variables
    projects = tree.with_their_tests
    if not projects:
        raise MissingProgramError(f"No .NET project was found in {invocation.project.dir}.")
    classes: list[str] = []
    if invocation.scopes:
        parts = [_in_scope(tree, invocation, scope) for scope in invocation.scopes]
        projects = list({one.path: one for some, _ in parts for one in some}.values())
        # One filter holds for all projects, so there is none if a test project is wanted whole.
        if not any(one.is_test for some, names in parts if not names for one in some):
            classes = list(dict.fromkeys(name for _, names in parts for name in names))
    scratch = Path(variables.get("scratch", variables["cache"])[0])
    target = _target(tree, projects) or scratch / "projects.sln"
    if target.parent == scratch and not invocation.only_shown:
        _write_solution(target, [one.path for one in projects])
    variables["target"] = [str(target)]
    variables["restore"] = _restore_options(tree, projects, invocation, scratch)
    variables["trx"] = ["--logger", "trx"]
    variables["scope"] = (
        ["--filter", "|".join(f"FullyQualifiedName~{one}" for one in classes)] if classes else []
    )

    # From .NET 10 on, global.json can switch `dotnet test` to another runner with other options.
    settings = "".join(map(tree.text, tree.above(tree.folder, "global.json")[:1]))
    if invocation.check == "test" and _TESTING_PLATFORM.search(settings):
        variables["target"].insert(0, "--solution" if target.suffix.startswith(".sln") else "--project")
        is_xunit = any(one.test_framework == "xunit" for one in projects)
        variables["trx"] = ["--report-xunit-trx" if is_xunit else "--report-trx"]
        if is_xunit and classes:
            variables["scope"] = ["--filter-method", *(f"{one}*" for one in classes)]


def with_projects_to_compile(host: Host, tests: list[str], reached: list[str]) -> list[str]:
    """A change can break the build of a project that none of the tests refers to."""
    tree = Tree(host, lenient=True)
    files = [tree.folder / name for name in reached]
    hit = [one for one in tree.with_their_tests if any(file.is_relative_to(one.folder) for file in files)]
    tested = [one for one in hit if any((tree.folder / name).is_relative_to(one.folder) for name in tests)]
    built = {one.path for one in tree.reached_from(tested)}
    others = [one.path for one in hit if one.path not in built and one.path.is_relative_to(tree.folder)]
    return [*tests, *(path.relative_to(tree.folder).as_posix() for path in others)]


def _target(tree: Tree, projects: list[ProjectFile]) -> Path | None:
    """`dotnet` takes one solution or project, so any other selection gets a solution for this run."""
    paths = [one.path for one in projects]
    for solution, listed in reversed(tree.solutions.items()):
        if set(listed) == set(paths):
            return solution
    return paths[0] if len(paths) == 1 else None


def _write_solution(solution: Path, paths: list[Path]) -> None:
    ids = {path: f"{{{uuid.uuid5(uuid.NAMESPACE_URL, path.as_uri())}}}".upper() for path in paths}
    stems = [path.stem for path in paths]
    lines = ["Microsoft Visual Studio Solution File, Format Version 12.00"]
    for index, (path, id_) in enumerate(ids.items()):
        name = path.stem if stems.count(path.stem) == 1 else f"{path.stem}{index}"
        lines += [f'Project("{_CSHARP_PROJECT}") = "{name}", "{path}", "{id_}"', "EndProject"]
    lines += [
        "Global",
        "GlobalSection(SolutionConfigurationPlatforms) = preSolution",
        "Debug|Any CPU = Debug|Any CPU",
        "EndGlobalSection",
        "GlobalSection(ProjectConfigurationPlatforms) = postSolution",
        *(
            f"{id_}.Debug|Any CPU.{key} = Debug|Any CPU"
            for id_ in ids.values()
            for key in ("ActiveCfg", "Build.0")
        ),
        "EndGlobalSection",
        "EndGlobal",
    ]
    solution.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(solution, "\n".join([*lines, ""]).encode("utf-8-sig"))


def _restore_options(
    tree: Tree, projects: list[ProjectFile], invocation: Invocation, scratch: Path
) -> list[str]:
    """Nothing builds unrestored, so such projects are restored from the packages on this machine alone."""
    needed = [one for one in tree.reached_from(projects) if one.path.suffix in _WITH_PACKAGES]
    if "{restore}" not in invocation.argv or all(_is_restored(tree, one) for one in needed):
        return ["--no-restore"]
    no_packages = scratch / "no-packages"
    if not invocation.only_shown:
        no_packages.mkdir(parents=True, exist_ok=True)
    properties = {
        "RestoreSources": re.sub(r"[%,;]", lambda match: f"%{ord(match[0]):X}", str(no_packages)),
        "RestoreAdditionalProjectSources": "",
        "RestoreLockedMode": "true",
        "NuGetAudit": "false",
    }
    if "format" not in invocation.argv:
        return [f"-p:{name}={value}" for name, value in properties.items()]
    # `dotnet format` takes properties only from the environment, where a project's own win over them.
    if any(one.get("RestoreSources") or one.get("RestoreAdditionalProjectSources") for one in needed):
        raise MissingProgramError("The project's packages are not installed.")
    invocation.env |= properties
    return []


def _is_restored(tree: Tree, project: ProjectFile) -> bool:
    places = ("obj/project.assets.json", f"artifacts/obj/{project.name}/project.assets.json")
    for assets in (project.folder / places[0], *tree.above(project.folder, places[1])):
        outcome = assets.with_name("project.nuget.cache")
        if assets.is_file() and outcome.is_file():
            # The outcome names the project by its full path, which tells a copied or moved `obj` too.
            text = tree.text(outcome).replace("\\\\", "\\")
            inputs = [file for one in tree.reached_from([project]) for file in one.inputs]
            is_current = all(file.stat().st_mtime <= assets.stat().st_mtime for file in inputs)
            return is_current and '"success": true' in text and f'"{project.path}"' in text
    return False


def _in_scope(tree: Tree, invocation: Invocation, scope: str) -> tuple[list[ProjectFile], list[str]]:
    """The projects to run and, for a part of one, how the names of the tests in that part begin."""
    path = tree.folder / scope
    if whole := [one for one in tree.with_their_tests if one.path.is_relative_to(path)]:
        return whole, []
    owners = [one for one in tree.with_their_tests if path.is_relative_to(one.folder)]
    files = [name for name in invocation.host.sources if f"{name}/".startswith(f"{scope}/")]
    classes = [one for name in files for one in _test_name_prefixes(invocation.host.read(name))]
    if not owners or not classes:
        raise MissingProgramError(f"No tests ran: {scope} holds no class of a project here.")
    return [max(owners, key=lambda one: len(one.folder.parts))], list(dict.fromkeys(classes))


def _test_name_prefixes(source: str) -> list[str]:
    # A method or a nested class follows the class's name; in NUnit, the fixture's arguments may too.
    endings = [""] if _FIXTURE_WITH_ARGUMENTS.search(source) else [".", "+"]
    prefixes, namespace = [], ""
    for kind, name in _DECLARATION.findall(source.replace("@", "")):
        if kind == "namespace":
            namespace = f"{name}."
        else:
            prefixes += [f"{namespace}{name}{ending}" for ending in endings]
    return prefixes
