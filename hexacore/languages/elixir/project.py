"""Mix projects: their local dependencies, the tests that Mix collects, and test paths in an umbrella."""

import re

from hexacore.languages.base.packaging import ManifestLinks, Packaging, without_comment_lines
from hexacore.languages.base.project import Host, Invocation, ProjectSupport


def _mix_links(text: str) -> ManifestLinks:
    code = without_comment_lines(text)
    siblings = re.findall(r"\{\s*:(\w+)\s*,[^{}]*in_umbrella:\s*true", code)
    paths = re.findall(r'\bpath:\s*(?:Path\.\w+\()?"([^"]+)"', code)
    return ManifestLinks(paths=[*paths, *(f"../{name}" for name in siblings)])


class ElixirProject(ProjectSupport):
    packaging = Packaging(manifests={"mix.exs": _mix_links})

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
