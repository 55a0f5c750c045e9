"""C#: which project gets a slice and which its tests, and the dialect that each is written in."""

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.languages.csharp.commands import fill_placeholders, with_projects_to_compile
from hexacore.languages.csharp.msbuild import Tree


class CSharpProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        if "{target}" in invocation.argv:
            fill_placeholders(invocation)

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        # Any class of a test project may hold tests, or inherit them.
        tree = Tree(host, lenient=True)
        folders = [one.folder for one in tree.with_their_tests if one.is_test]
        if not all(folder.is_relative_to(tree.folder) for folder in folders):
            return None
        inside = (name for name in host.sources if any(map((tree.folder / name).is_relative_to, folders)))
        return [name for name in inside if host.search(name, r"\bclass\s+\w")]

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        return with_projects_to_compile(host, tests, reached)


PROJECT = CSharpProject()
