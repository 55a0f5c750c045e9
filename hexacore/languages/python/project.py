"""Python: finding the host's package and tests, and the interpreter that is the project's own."""

from collections.abc import Callable

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.languages.python.environment import collected, has_module, prepare_command


class PythonProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        prepare_command(invocation)

    def has_tool(self, invocation: Invocation, ask: Callable[[list[str]], bool | None]) -> bool | None:
        return has_module(invocation, ask)

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        return collected(host, tests)


PROJECT = PythonProject()
