"""Reading .NET solutions and project files, as far as that goes without running MSBuild.

`MsBuildFile` is the one reader of their XML. `DotnetProjects` evaluates it for the checks and the templates,
which need a best guess. The audit and `manifest_links` must miss no reference, so they take every item,
whatever its condition.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from hexacore.languages.base.packaging import ManifestLinks
from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.listing import list_files

SOURCE_ITEMS = ("ProjectReference", "Compile")
"""The items by which a project uses another's code."""
_FRAMEWORKS = {
    "xunit": r"xunit(\.core|\.v3(\.core)?(\.mtp-\w+)?)?",
    "nunit": r"nunit(\.framework)?",
    "mstest": r"mstest(\.sdk|\.testframework)?",
}
_RUNNERS = {"microsoft.net.test.sdk", "tunit"}
_NAMED_AS_TESTS = re.compile(r"(Tests?|Specs?|[._-]tests?)$")
_IF_UNSET = re.compile(r"\s*'\$\((\w+)\)'\s*==\s*''\s*")
_IN_SLN = re.compile(r'^\s*Project\("[^"]*"\)\s*=\s*"[^"]*"\s*,\s*"([^"]+proj)"', re.MULTILINE)


class MsBuildFile:
    """The XML of one project, .props or .targets file, with namespaces taken off its tags."""

    def __init__(self, content: str | bytes = "") -> None:
        """Raise ValueError for content that is not XML. A blank text is an empty project."""
        try:
            self.root = fromstring(content if isinstance(content, bytes) else content.strip() or "<Project/>")
        except (ParseError, LookupError) as error:
            raise ValueError(str(error)) from None
        for element in self.root.iter():
            element.tag = element.tag.rpartition("}")[2]

    @property
    def sdks(self) -> list[str]:
        """The SDKs that it names, each as `Name` or `Name/version`."""
        elements = [*self.root.iterfind("Sdk"), *self.root.iterfind("Import[@Sdk]")]
        names = [element.get("Sdk") or element.get("Name") for element in elements]
        return list(filter(None, [self.root.get("Sdk"), *names]))

    @cached_property
    def has_conditional_items(self) -> bool:
        return any(element.get("Condition") for element in self.root.iter() if "Property" not in element.tag)

    def includes(self) -> Iterator[tuple[Element, str]]:
        """Yield every item, at any depth, with each name or path that it includes."""
        for item in self.root.iter():
            for include in _split_list(item.get("Include", "")):
                yield item, include


def manifest_links(text: str) -> ManifestLinks:
    file = MsBuildFile(text)
    paths = [include for item, include in file.includes() if item.tag in SOURCE_ITEMS]
    for element in file.root.iter("Import"):
        paths += _split_list(element.get("Project", ""))
    return ManifestLinks(paths=[re.sub(r"^\$\(MSBuild\w+Directory\)/?", "", path) for path in paths])


def holds_only_tests(text: str) -> bool:
    """Return whether a project file is a test project's. One without references has its own code too."""
    try:
        file = MsBuildFile(text)
    except ValueError:
        return False
    items = list(file.includes())
    names = [*(include for _, include in items), *(sdk.partition("/")[0] for sdk in file.sdks)]
    declared = {"istestproject": file.root.findtext(".//IsTestProject", "").strip()}
    project = ProjectFile(Path(), properties=declared, packages=set(map(str.lower, names)))
    return project.is_test and any(item.tag == "ProjectReference" for item, _ in items)


def is_enabled(value: str) -> bool:
    return value.strip().lower() in ("enable", "true")


@dataclass
class ProjectFile:
    """A project as MSBuild would evaluate it, with the files that it imports."""

    path: Path
    sdk: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    """The properties, by lower-case name."""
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
        """Replace each `$(Property)` in a text from `file` with its value."""
        known = self.properties | {"msbuildthisfiledirectory": f"{file.parent}/"}
        return re.sub(r"\$\((\w+)\)", lambda match: known.get(match[1].lower(), ""), text).strip()


class DotnetProjects:
    """The .NET projects in a host's folder, and those elsewhere in its workspace that matter to them."""

    def __init__(self, host: Host, *, lenient: bool = False) -> None:
        """With `lenient`, a malformed project file counts as empty, and is left for MSBuild to report."""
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
        """The members and, unless a solution lists them, their test projects anywhere in the workspace."""
        if any(self.solutions.values()) or not self.members:
            return self.members
        own = {member.path for member in self.members}
        tests = [other for other in self._mentioning(own) if other.is_test]
        return self.members + [test for test in tests if own.intersection(test.references)]

    def _mentioning(self, own: set[Path]) -> Iterator[ProjectFile]:
        """Yield the other projects that mention one of these. The rest, maybe broken, are not parsed."""
        root = self._workspace.root
        for name in list_files(root):
            if name.endswith(".csproj") and (path := root / name) not in own:
                text = self.text(path)
                if any(member.name in text for member in own):
                    yield self.load(path)

    def reached_from(self, projects: list[ProjectFile]) -> list[ProjectFile]:
        """Return the projects with all that they reference, nearest first."""
        found = list(projects)
        for project in found:
            referenced = map(self.load, dict.fromkeys(project.references))
            found += [other for other in referenced if other not in found]
        return found

    def above(self, folder: Path, name: str) -> list[Path]:
        """Return the files of that name in a folder and its parents in the workspace, nearest first."""
        return [parent / name for parent in (folder, *folder.parents) if self._is_readable(parent / name)]

    def project_around(self) -> Path | None:
        """Return a project above the folder, which would compile whatever is put here."""
        files = (file for parent in self.folder.parents for file in sorted(parent.glob("*.csproj")))
        return next(filter(self._is_readable, files), None)

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty for a file that is not the workspace's."""
        return self._workspace.read_text(path) if self._is_readable(path) else ""

    def label(self, path: Path) -> str:
        """Return a path as messages show it."""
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
        parsed = self._parse(file)
        for sdk in parsed.sdks:
            project.sdk, _, version = sdk.lower().partition("/")
            project.packages.add(project.sdk)
            project.versions[project.sdk] = version
        for group in parsed.root:
            if group.tag == "Import":
                for imported in self._imported(project, group.get("Project", ""), file):
                    self._read_into(project, imported)
            elif group.tag in ("PropertyGroup", "ItemGroup") and _holds(group, project):
                _add_group(project, group, file)

    def _imported(self, project: ProjectFile, target: str, file: Path) -> list[Path]:
        # GetPathOfFileAbove and GetDirectoryNameOfFileAbove chain a file to the next one of its name.
        if "Above" in target and file.name in target:
            return self.above(file.parent.parent, file.name)[:1]
        return [_path(file.parent, project.expand(target, file))]

    def _listed_in(self, solution: Path) -> list[Path]:
        if solution.suffix == ".slnx":
            names = [entry.get("Path", "") for entry in self._parse(solution).root.iter("Project")]
        else:
            names = _IN_SLN.findall(self.text(solution))
        return [_path(solution.parent, name) for name in names]

    def _is_readable(self, path: Path) -> bool:
        return os.path.isfile(path) and self._workspace.has_file(path)

    def _parse(self, file: Path) -> MsBuildFile:
        try:
            return MsBuildFile(self._workspace.readable(file).read_bytes())
        except ValueError as error:
            if self._lenient and file.suffix != ".slnx":
                return MsBuildFile()
            raise HexaCoreError(f"{self.label(file)} is malformed ({error}); fix it and try again.") from None


def _split_list(text: str) -> list[str]:
    return [part.strip().replace("\\", "/") for part in text.split(";") if part.strip()]


def _path(folder: Path, written: str) -> Path:
    return Path(os.path.normpath(folder / written.replace("\\", "/")))


def _holds(element: Element, project: ProjectFile) -> bool:
    """Evaluate an element's condition. All but "is not set yet" and "is a test project" count as false."""
    condition = element.get("Condition")
    if condition is None:
        return True
    if unset := _IF_UNSET.fullmatch(condition):
        return not project.get(unset[1])
    if "test" not in condition.lower():
        return False
    is_negated = bool(re.search(r"!|'false'", condition, re.IGNORECASE))
    return is_negated != (project.is_test or bool(_NAMED_AS_TESTS.search(project.name)))


def _add_group(project: ProjectFile, group: Element, file: Path) -> None:
    for element in group:
        if not _holds(element, project):
            continue
        if group.tag == "ItemGroup":
            _add_item(project, element, file)
        else:
            project.properties[element.tag.lower()] = project.expand(element.text or "", file)


def _add_item(project: ProjectFile, item: Element, file: Path) -> None:
    name = project.expand(item.get("Include", ""), file)
    if item.tag == "ProjectReference":
        project.references += [_path(project.folder, path) for path in _split_list(name)]
    elif item.tag == "Using" and not item.get("Alias") and not item.get("Static"):
        project.usings[name or item.get("Remove", "")] = bool(name)
    elif item.tag in ("PackageReference", "FrameworkReference", "Reference", "PackageVersion"):
        _add_package(project, item, re.sub(r".*[\\/]|\.dll$|,.*", "", name.lower()), file)


def _add_package(project: ProjectFile, item: Element, name: str, file: Path) -> None:
    if item.tag != "PackageVersion":
        project.packages.add(name)
    if version := item.get("VersionOverride") or item.get("Version") or item.findtext("Version"):
        project.versions[name] = project.expand(version, file)
