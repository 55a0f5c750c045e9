"""JavaScript and TypeScript: the dialect, module system, test runner and libraries of the host."""

from collections.abc import Callable

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.languages.javascript import commands
from hexacore.languages.javascript.package import Package
from hexacore.languages.javascript.placement import collected


class JavaScriptProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        commands.prepare(invocation)

    def has_tool(self, invocation: Invocation, ask: Callable[[list[str]], bool | None]) -> bool | None:
        if not invocation.argv[-1].endswith("tsc_references.cjs"):
            return None
        folder = invocation.project.path
        return any((one / "node_modules" / "typescript").is_dir() for one in (folder, *folder.parents))

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        return collected(Package(host), tests)


PROJECT = JavaScriptProject()
