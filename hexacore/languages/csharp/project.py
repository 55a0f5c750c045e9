""".NET projects: their references, what `dotnet` is given to check, and keeping it from downloading."""

import re
import uuid
from pathlib import Path

from hexacore.languages.base.packaging import Packaging
from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.languages.csharp.msbuild import DotnetProjects, ProjectFile, manifest_links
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


class CSharpProject(ProjectSupport):
    packaging = Packaging(manifests={"*.??proj": manifest_links}, project_files=("*.??proj", "*.json"))

    def prepare(self, invocation: Invocation) -> None:
        if "{target}" not in invocation.argv:
            return
        dotnet, variables = DotnetProjects(invocation.host, lenient=True), invocation.variables
        if not dotnet.with_their_tests:
            raise MissingProgramError(f"No .NET project was found in {invocation.project.dir}.")
        projects, prefixes = _select(dotnet, invocation)
        scratch = Path(variables.get("scratch", variables["cache"])[0])
        paths = [project.path for project in projects]
        target = _existing_target(dotnet, paths) or scratch / "projects.sln"
        if target.parent == scratch and not invocation.only_shown:
            _write_solution(target, paths)
        variables["target"] = [str(target)]
        variables["restore"] = _restore_options(dotnet, projects, invocation, scratch)
        variables |= _test_options(dotnet, invocation, target, projects, prefixes)

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        # Any class of a test project may hold tests, or inherit them.
        dotnet = DotnetProjects(host, lenient=True)
        folders = [project.folder for project in dotnet.with_their_tests if project.is_test]
        if not all(folder.is_relative_to(dotnet.folder) for folder in folders):
            return None
        inside = (name for name in host.sources if any(map((dotnet.folder / name).is_relative_to, folders)))
        return [name for name in inside if host.search(name, r"\bclass\s+\w")]

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        """Return the tests, and the projects that the change may break though no test refers to them."""
        dotnet = DotnetProjects(host, lenient=True)
        changed = _holding(dotnet, dotnet.with_their_tests, reached)
        built = {project.path for project in dotnet.reached_from(_holding(dotnet, changed, tests))}
        others = [project.path for project in changed if project.path not in built]
        own = [path.relative_to(dotnet.folder) for path in others if path.is_relative_to(dotnet.folder)]
        return [*tests, *(path.as_posix() for path in own)]


def _holding(dotnet: DotnetProjects, projects: list[ProjectFile], names: list[str]) -> list[ProjectFile]:
    """Return those of the projects whose folders hold any of these paths."""
    paths = [dotnet.folder / name for name in names]
    return [project for project in projects if any(path.is_relative_to(project.folder) for path in paths)]


def _select(dotnet: DotnetProjects, invocation: Invocation) -> tuple[list[ProjectFile], list[str]]:
    """Return the projects to run for the scopes, and how the names of the wanted tests begin."""
    if not invocation.scopes:
        return dotnet.with_their_tests, []
    projects: dict[Path, ProjectFile] = {}
    prefixes: list[str] = []
    wants_a_whole_suite = False
    for scope in invocation.scopes:
        path = dotnet.folder / scope
        if whole := [project for project in dotnet.with_their_tests if project.path.is_relative_to(path)]:
            projects |= {project.path: project for project in whole}
            wants_a_whole_suite |= any(project.is_test for project in whole)
        else:
            owner, own_prefixes = _part_of_project(dotnet, invocation.host, scope)
            projects[owner.path] = owner
            prefixes += own_prefixes
    # One filter holds for all projects, so there is none if a test project is wanted whole.
    return list(projects.values()), [] if wants_a_whole_suite else list(dict.fromkeys(prefixes))


def _part_of_project(dotnet: DotnetProjects, host: Host, scope: str) -> tuple[ProjectFile, list[str]]:
    owners = _holding(dotnet, dotnet.with_their_tests, [scope])
    files = [name for name in host.sources if f"{name}/".startswith(f"{scope}/")]
    prefixes = [prefix for name in files for prefix in _test_name_prefixes(host.read(name))]
    if not owners or not prefixes:
        raise MissingProgramError(f"No tests ran: {scope} holds no class of a project here.")
    return max(owners, key=lambda owner: len(owner.folder.parts)), prefixes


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


def _test_options(
    dotnet: DotnetProjects,
    invocation: Invocation,
    target: Path,
    projects: list[ProjectFile],
    prefixes: list[str],
) -> dict[str, list[str]]:
    """Return the placeholders that ask for a report and choose the tests."""
    names = "|".join(f"FullyQualifiedName~{prefix}" for prefix in prefixes)
    options = {"trx": ["--logger", "trx"], "scope": ["--filter", names] if prefixes else []}
    # From .NET 10 on, global.json can switch `dotnet test` to another runner with other options.
    settings = "".join(map(dotnet.text, dotnet.above(dotnet.folder, "global.json")[:1]))
    if invocation.check == "test" and _TESTING_PLATFORM.search(settings):
        options["target"] = ["--solution" if target.suffix.startswith(".sln") else "--project", str(target)]
        options["trx"] = ["--report-trx"]
        if any(project.test_framework == "xunit" for project in projects):
            options["trx"] = ["--report-xunit-trx"]
            options["scope"] = ["--filter-method", *(f"{prefix}*" for prefix in prefixes)] if prefixes else []
    return options


def _existing_target(dotnet: DotnetProjects, paths: list[Path]) -> Path | None:
    """Return the solution or project that is just these projects. `dotnet` takes only one such file."""
    for solution, listed in reversed(dotnet.solutions.items()):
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
    dotnet: DotnetProjects, projects: list[ProjectFile], invocation: Invocation, scratch: Path
) -> list[str]:
    """Return the options that skip the restore or, where a build needs one, keep it to this machine."""
    needed = [project for project in dotnet.reached_from(projects) if project.path.suffix in _WITH_PACKAGES]
    if "{restore}" not in invocation.argv or all(_is_restored(dotnet, project) for project in needed):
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
    if any(map(_names_its_sources, needed)):
        raise MissingProgramError("The project's packages are not installed.")
    invocation.env |= properties
    return []


def _names_its_sources(project: ProjectFile) -> bool:
    return bool(project.get("RestoreSources") or project.get("RestoreAdditionalProjectSources"))


def _is_restored(dotnet: DotnetProjects, project: ProjectFile) -> bool:
    places = ("obj/project.assets.json", f"artifacts/obj/{project.name}/project.assets.json")
    for assets in (project.folder / places[0], *dotnet.above(project.folder, places[1])):
        outcome = assets.with_name("project.nuget.cache")
        if assets.is_file() and outcome.is_file():
            # The outcome names the project by its full path, which tells a copied or moved `obj` too.
            text = dotnet.text(outcome).replace("\\\\", "\\")
            inputs = [file for used in dotnet.reached_from([project]) for file in used.inputs]
            is_current = all(file.stat().st_mtime <= assets.stat().st_mtime for file in inputs)
            return is_current and '"success": true' in text and f'"{project.path}"' in text
    return False


PROJECT = CSharpProject()
