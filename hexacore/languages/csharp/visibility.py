"""What MSBuild's project files say: which projects see each other, their packages and their usings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from hexacore.languages.base.codebase import Codebase, ancestors, join, nearest, parent, reachable
from hexacore.languages.base.imports import Declaration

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
class Project:
    references: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    usings: list[Declaration] = field(default_factory=list)
    is_open: bool = False
    """Only MSBuild could tell all that it references."""
    has_contracts: bool = False
    """The build generates clients, in the namespaces of the services that they call."""


class Projects:
    """A project is known by its folder. Files outside all projects form one, at the root."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._items: dict[str, list[ElementTree.Element]] = {}
        manifests = codebase.named("*.csproj")
        self.in_folder = {parent(path): Project() for path in manifests}
        self.in_folder.setdefault("", Project(is_open=True))
        for path in manifests:
            self._read(path)
        links = {folder: project.references for folder, project in self.in_folder.items()}
        self.reach = {folder: frozenset(reachable([folder], links.get)) for folder in links}

    def of(self, path: str) -> str:
        return nearest(path, self.in_folder) or ""

    def _read(self, path: str) -> None:
        folder, files = parent(path), self._codebase.files
        project = self.in_folder[folder]
        shared = (join(one, name) for one in ancestors(path) for name in _SHARED)
        parts = [*(one for one in shared if one in files), path]
        for file in parts:
            for tag, include, item in self._includes(file):
                if tag in ("ProjectReference", "Compile"):
                    base = parent(file) if _OWN_FOLDER.match(include) else folder
                    target = join(base, _OWN_FOLDER.sub("", include))
                    if target in files and (file == path or not self._is_conditional(file)):
                        project.references.add(self.of(target))
                    elif tag == "ProjectReference" or ".." in include:
                        project.is_open = True
                elif tag in ("PackageReference", "GlobalPackageReference"):
                    project.packages.add(include)
                elif tag in ("Protobuf", "OpenApiReference"):
                    project.has_contracts = True
                elif tag == "Using" and (file == path or not self._is_conditional(file)):
                    alias, static = item.get("Alias", ""), item.get("Static", "").lower() == "true"
                    kind = "alias" if alias else "static" if static else "using"
                    project.usings.append(Declaration(include, f"global {kind}", alias))
        project.is_open |= path in self._codebase.problems
        switches = [one.text for file in parts for one in self._items[file] if one.tag == "ImplicitUsings"]
        if switches and str(switches[-1]).strip().lower() in ("enable", "true"):
            sdk = next((one.get("Sdk", "") for one in self._items[path]), "")
            implicit = (*_IMPLICIT, *_IMPLICIT_BY_SDK.get(sdk, ()))
            project.usings += [Declaration(name, "global using") for name in implicit]

    def _is_conditional(self, path: str) -> bool:
        return any(one.get("Condition") for one in self._items[path] if "Property" not in one.tag)

    def _includes(self, path: str) -> Iterator[tuple[str, str, ElementTree.Element]]:
        if path not in self._items:
            try:
                root = ElementTree.fromstring((self._codebase.read(path) or "").strip() or "<Project/>")
                self._items[path] = list(root.iter())
            except ElementTree.ParseError as error:
                self._codebase.problems[path] = f"not valid XML ({error}), so its references are not known"
                self._items[path] = []
        for item in self._items[path]:
            for include in filter(None, map(str.strip, item.get("Include", "").split(";"))):
                yield item.tag.rpartition("}")[2], include.replace("\\", "/"), item
