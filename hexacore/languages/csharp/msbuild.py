"""Reading .NET solutions and project files, as far as that goes without running MSBuild."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.listing import list_files

_FRAMEWORKS = {
    "xunit": r"xunit(\.core|\.v3(\.core)?(\.mtp-\w+)?)?",
    "nunit": r"nunit(\.framework)?",
    "mstest": r"mstest(\.sdk|\.testframework)?",
}
_RUNNERS = {"microsoft.net.test.sdk", "tunit"}
_NAMED_AS_TESTS = re.compile(r"(Tests?|Specs?|[._-]tests?)$")
_IF_UNSET = re.compile(r"\s*'\$\((\w+)\)'\s*==\s*''\s*")
_IN_SLN = re.compile(r'^\s*Project\("[^"]*"\)\s*=\s*"[^"]*"\s*,\s*"([^"]+proj)"', re.MULTILINE)


@dataclass
class ProjectFile:
    path: Path
    sdk: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    """By lower-case name."""
    packages: set[str] = field(default_factory=set)
    """The SDKs, packages, frameworks and assemblies that it references, in lower case."""
    versions: dict[str, str] = field(default_factory=dict)
    usings: dict[str, bool] = field(default_factory=dict)
    """Global usings that it includes (true) or removes."""
    references: list[Path] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    """The files that all this was read from."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def test_framework(self) -> str | None:
        matching = (name for name, regex in _FRAMEWORKS.items() if self.uses(regex))
        return next(matching, None)

    @property
    def is_test(self) -> bool:
        if declared := self.get("IsTestProject"):
            return declared.lower() == "true"
        return bool(self.test_framework or self.packages & _RUNNERS)

    @property
    def is_web(self) -> bool:
        return "microsoft.net.sdk.web" in self.packages

    def get(self, name: str) -> str:
        return self.properties.get(name.lower(), "")

    def uses(self, regex: str) -> bool:
        return any(re.fullmatch(regex, name) for name in self.packages)

    def expand(self, text: str, file: Path) -> str:
        known = self.properties | {"msbuildthisfiledirectory": f"{file.parent}/"}
        return re.sub(r"\$\((\w+)\)", lambda match: known.get(match[1].lower(), ""), text).strip()


class Tree:
    """The .NET projects in a host's folder, and those elsewhere in its workspace that matter to them."""

    def __init__(self, host: Host, *, lenient: bool = False) -> None:
        """A lenient tree takes a malformed project file for an empty one, for MSBuild to report."""
        self._lenient = lenient
        self._host, self._workspace = host, host._workspace
        self.folder = host._project.path
        self._loaded: dict[Path, ProjectFile] = {}

    @cached_property
    def solutions(self) -> dict[Path, list[Path]]:
        files = sorted([*self.folder.glob("*.sln"), *self.folder.glob("*.slnx")])
        return {file: self._listed_in(file) for file in files if self._is_readable(file)}

    @cached_property
    def members(self) -> list[ProjectFile]:
        """What the folder's solutions list, or else the projects in and below it."""
        paths = [path for listed in self.solutions.values() for path in listed]
        paths = paths or [self.folder / name for name in self._host.glob("*.csproj")]
        return [self.load(path) for path in dict.fromkeys(paths)]

    @cached_property
    def with_their_tests(self) -> list[ProjectFile]:
        """Without a solution to say otherwise, test projects count wherever they are in the workspace."""
        if any(self.solutions.values()) or not self.members:
            return self.members
        root, own = self._workspace.root, {one.path for one in self.members}
        others = [root / name for name in list_files(root) if name.endswith(".csproj")]
        # Only those that mention a member are parsed: a broken project elsewhere is not this one's trouble.
        texts = {path: self.text(path) for path in others if path not in own}
        near = [self.load(path) for path, text in texts.items() if any(one.name in text for one in own)]
        return self.members + [one for one in near if one.is_test and own.intersection(one.references)]

    def reached_from(self, projects: list[ProjectFile]) -> list[ProjectFile]:
        """The projects with all that they reference, nearest first."""
        found = list(projects)
        for project in found:
            found += [one for one in map(self.load, dict.fromkeys(project.references)) if one not in found]
        return found

    def above(self, folder: Path, name: str) -> list[Path]:
        """The files of that name in a folder and its parents in the workspace, nearest first."""
        return [one / name for one in (folder, *folder.parents) if self._is_readable(one / name)]

    def project_around(self) -> Path | None:
        """A project above the folder, which would compile whatever is put here."""
        files = (file for parent in self.folder.parents for file in sorted(parent.glob("*.csproj")))
        return next(filter(self._is_readable, files), None)

    def text(self, path: Path) -> str:
        """Empty for a file that is not the workspace's."""
        return self._workspace.read_text(path) if self._is_readable(path) else ""

    def label(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._workspace.root)).as_posix()

    def load(self, path: Path) -> ProjectFile:
        if path not in self._loaded:
            project = self._loaded[path] = ProjectFile(path)
            project.properties = {"msbuildprojectname": path.stem, "assemblyname": path.stem}
            before, packages, after = (
                self.above(path.parent, f"Directory.{name}")[:1]
                for name in ("Build.props", "Packages.props", "Build.targets")
            )
            for file in (*before, *packages, path, *after):
                self._read_into(project, file)
        return self._loaded[path]

    def _read_into(self, project: ProjectFile, file: Path) -> None:
        if file in project.inputs or not self._is_readable(file):
            return
        project.inputs.append(file)
        root = self._xml(file)
        for sdk in filter(
            None, [root.get("Sdk"), *(one.get("Sdk") or one.get("Name") for one in _sdks(root))]
        ):
            project.sdk, _, version = sdk.lower().partition("/")
            project.packages.add(project.sdk)
            project.versions[project.sdk] = version
        for group in root:
            if group.tag == "Import":
                target = group.get("Project", "")
                inherits = "Above" in target and file.name in target
                literal = [_path(file.parent, project.expand(target, file))]
                for imported in self.above(file.parent.parent, file.name)[:1] if inherits else literal:
                    self._read_into(project, imported)
            elif group.tag in ("PropertyGroup", "ItemGroup") and _holds(group, project):
                for element in (one for one in group if _holds(one, project)):
                    if group.tag == "ItemGroup":
                        _add_item(project, element, file)
                    else:
                        project.properties[element.tag.lower()] = project.expand(element.text or "", file)

    def _listed_in(self, solution: Path) -> list[Path]:
        if solution.suffix == ".slnx":
            names = [one.get("Path", "") for one in self._xml(solution).iter("Project")]
        else:
            names = _IN_SLN.findall(self.text(solution))
        return [_path(solution.parent, name) for name in names]

    def _is_readable(self, path: Path) -> bool:
        return os.path.isfile(path) and self._workspace.has_file(path)

    def _xml(self, file: Path) -> Element:
        try:
            root = fromstring(self._workspace.readable(file).read_bytes())
        except (ParseError, ValueError, LookupError) as error:
            if self._lenient and file.suffix != ".slnx":
                return Element("Project")
            raise HexaCoreError(f"{self.label(file)} is malformed ({error}); fix it and try again.") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root


def _sdks(root: Element) -> list[Element]:
    return [*root.iterfind("Sdk"), *root.iterfind("Import[@Sdk]")]


def _path(folder: Path, written: str) -> Path:
    return Path(os.path.normpath(folder / written.replace("\\", "/")))


def _holds(element: Element, project: ProjectFile) -> bool:
    """Two conditions are understood: "is not set yet" and "is a test project". Others count as false."""
    condition = element.get("Condition")
    if condition is None:
        return True
    if unset := _IF_UNSET.fullmatch(condition):
        return not project.get(unset[1])
    if "test" not in condition.lower():
        return False
    is_negated = bool(re.search(r"!|'false'", condition, re.IGNORECASE))
    return is_negated != (project.is_test or bool(_NAMED_AS_TESTS.search(project.name)))


def _add_item(project: ProjectFile, item: Element, file: Path) -> None:
    name = project.expand(item.get("Include", ""), file)
    if item.tag == "ProjectReference":
        project.references += [_path(project.folder, one.strip()) for one in name.split(";") if one.strip()]
    elif item.tag == "Using" and not item.get("Alias") and not item.get("Static"):
        project.usings[name or item.get("Remove", "")] = bool(name)
    elif item.tag in ("PackageReference", "FrameworkReference", "Reference", "PackageVersion"):
        name = re.sub(r".*[\\/]|\.dll$|,.*", "", name.lower())
        if item.tag != "PackageVersion":
            project.packages.add(name)
        if version := item.get("VersionOverride") or item.get("Version") or item.findtext("Version"):
            project.versions[name] = project.expand(version, file)
