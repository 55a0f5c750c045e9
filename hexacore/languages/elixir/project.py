"""Elixir: the app that gets a slice, its root module, and the Phoenix layer in front of it."""

import re

from hexacore.languages.base.project import Host, Invocation, ProjectSupport


class ElixirProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        # In an umbrella, Mix takes a path for an app's only if it leads into that app.
        if invocation.scopes:
            invocation.variables["scope"] = [
                f"./{scope}/test" if invocation.host.exists(f"{scope}/mix.exs") else f"./{scope}"
                for scope in invocation.scopes
            ]

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        if re.search(r"\btest_(paths|pattern|load_filters):", "".join(map(host.read, host.glob("*mix.exs")))):
            return None
        return [name for name in host.sources if re.search(r"(^|/)test/.*_test\.exs$", name)]


PROJECT = ElixirProject()
