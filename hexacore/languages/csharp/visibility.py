"""The audit's view of .NET projects: which can see each other, and their packages and global usings."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from hexacore.languages.base.codebase import Codebase, ancestors, join, nearest, parent, reachable
from hexacore.languages.base.imports import Declaration
from hexacore.languages.csharp.msbuild import SOURCE_ITEMS, MsBuildFile, is_enabled

_SHARED = ("Directory.Build.props", "Directory.Build.targets")
# Of the SDK's implicit usings, those in which projects declare extension methods of their own.
_IMPLICIT = ("System", "System.Collections.Generic", "System.Linq", "System.Net.Http")
_HOSTED = tuple(
    f"Microsoft.Extensions.{name}" for name in ("Configuration", "DependencyInjection", "Hosting", "Logging")
)
_IMPLICIT_BY_SDK = {
    "Microsoft.NET.Sdk.Worker": _HOSTED,
    "Microsoft.NET.Sdk.Web": (
        *_HOSTED,
        *(f"Microsoft.AspNetCore.{name}" for name in ("Builder", "Http", "Routing")),
    ),
}
_OWN_FOLDER = re.compile(r"\$\(MSBuildThisFileDirectory\)/?")


@dataclass
class ProjectScope:
    """What the code of one project can see."""

    references: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    usings: list[Declaration] = field(default_factory=list)
    is_open: bool = False
    """Only MSBuild could tell all that it references."""
    has_contracts: bool = False
    """The build generates clients, in the namespaces of the services that they call."""


class ProjectScopes:
    """Every project in the codebase, by its folder. Files outside all projects form one, at the root."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._parsed: dict[str, MsBuildFile] = {}
        manifests = codebase.named("*.csproj")
        self.in_folder = {parent(path): ProjectScope() for path in manifests}
        self.in_folder.setdefault("", ProjectScope(is_open=True))
        for path in manifests:
            self._read(path)
        links = {folder: project.references for folder, project in self.in_folder.items()}
        self.reach = {folder: frozenset(reachable([folder], links.get)) for folder in links}

    def of(self, path: str) -> str:
        return nearest(path, self.in_folder) or ""

    def _read(self, path: str) -> None:
        project = self.in_folder[parent(path)]
        shared = (join(folder, name) for folder in ancestors(path) for name in _SHARED)
        files = [*(file for file in shared if file in self._codebase.files), path]
        for file in files:
            for item, include in self._parse(file).includes():
                self._add_item(path, file, item, include)
        project.is_open |= path in self._codebase.problems
        project.usings += [Declaration(name, "global using") for name in self._implicit_usings(files)]

    def _add_item(self, path: str, file: str, item: Element, include: str) -> None:
        """Add an item of `file`, which is the project file `path` or one that it shares with others."""
        project = self.in_folder[parent(path)]
        applies = file == path or not self._parse(file).has_conditional_items
        if item.tag in SOURCE_ITEMS:
            base = parent(file if _OWN_FOLDER.match(include) else path)
            target = join(base, _OWN_FOLDER.sub("", include))
            if applies and target in self._codebase.files:
                project.references.add(self.of(target))
            elif item.tag == "ProjectReference" or ".." in include:
                project.is_open = True
        elif item.tag in ("PackageReference", "GlobalPackageReference"):
            project.packages.add(include)
        elif item.tag in ("Protobuf", "OpenApiReference"):
            project.has_contracts = True
        elif item.tag == "Using" and applies:
            project.usings.append(_global_using(item, include))

    def _implicit_usings(self, files: list[str]) -> tuple[str, ...]:
        """Return the namespaces that the SDK brings in. The project's own file is the last of `files`."""
        roots = [self._parse(file).root for file in files]
        switches = [switch.text or "" for root in roots for switch in root.iter("ImplicitUsings")]
        if not (switches and is_enabled(switches[-1])):
            return ()
        return (*_IMPLICIT, *_IMPLICIT_BY_SDK.get(roots[-1].get("Sdk", ""), ()))

    def _parse(self, path: str) -> MsBuildFile:
        if path not in self._parsed:
            try:
                self._parsed[path] = MsBuildFile(self._codebase.read(path) or "")
            except ValueError as error:
                self._codebase.problems[path] = f"not valid XML ({error}), so its references are not known"
                self._parsed[path] = MsBuildFile()
        return self._parsed[path]


def _global_using(item: Element, name: str) -> Declaration:
    if alias := item.get("Alias"):
        return Declaration(name, "global alias", alias)
    return Declaration(
        name, "global static" if item.get("Static", "").lower() == "true" else "global using", ""
    )
