"""Ruby projects: their local gems, the specs that RSpec collects, and a RuboCop that rewrites no file."""

import re
from typing import ClassVar

from hexacore.languages.base.packaging import FileTests, ManifestLinks, Packaging, without_comment_lines
from hexacore.languages.base.project import Ask, Host, Invocation, ProjectSupport
from hexacore.workspace.processes import MissingProgramError

_AUTOCORRECT = (
    r"(?<!\S)(-[A-Za-z]*[aAx][A-Za-z]*|--(safe-)?auto-?correct\S*|--fix-layout|--auto-gen-config)(?!\S)"
)


def _gemfile_links(text: str) -> ManifestLinks:
    option = r"""\bpath\b\s*(?::|=>|\()?\s*(?:File\.\w+\()?["']([^"']+)"""
    blocks = re.findall(r"""(?m)^[ \t]*path[ (]+["']([^"']+)""", text)
    paths = re.findall(option, without_comment_lines(text))
    return ManifestLinks(paths=[*paths, *(f"{folder}/*" for folder in blocks)])


class RubyProject(ProjectSupport):
    packaging = Packaging(manifests={"Gemfile": _gemfile_links})
    docs_sites: ClassVar[FileTests] = {"Gemfile": "jekyll|github-pages"}

    def prepare(self, invocation: Invocation) -> None:
        if invocation.check == "lint" and (option := invocation.host.search(".rubocop", _AUTOCORRECT)):
            raise MissingProgramError(f".rubocop has {option}, which would rewrite files; take it out.")

    def has_tool(self, invocation: Invocation, ask: Ask) -> bool | None:
        # A Gemfile is code, so it is only searched, and only a gem that is absent is known for sure.
        host, gem = invocation.host, "".join(invocation.argv[2:3])
        if gem not in ("rspec-core", "rubocop") or not invocation.argv[1].endswith("bundle_exec.rb"):
            return None
        locked = host.read("Gemfile.lock")
        if gem == "rspec-core":
            declared = read_code(host, "Gemfile", *host.glob("*.gemspec"))
            if "rspec" not in locked + declared:
                return False if locked or "eval" not in read_code(host, "Gemfile") else None
        if any(map(host.exists, (".bundle/config", ".ruby-version", ".tool-versions"))):
            return None
        return False if ask(["ruby", "-e", f"gem '{gem}'"]) is False else None

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        settings = read_code(host, ".rspec", ".simplecov", "spec/spec_helper.rb", "spec/rails_helper.rb")
        if re.search(r"--(exclude-)?pattern|^-P|\.(exclude_)?pattern\s*=|minimum_coverage", settings, re.M):
            return None
        return host.glob(f"{spec_folder(host)}/*_spec.rb")


def spec_folder(host: Host) -> str:
    return host.search(".rspec", r"--default-path[=\s]+(?:\./)?([\w/-]+?)/?(?:\s|$)") or "spec"


def read_code(host: Host, *names: str) -> str:
    """Return the files' lines, without those that are comments."""
    lines = (line for name in names for line in host.read(name).splitlines())
    return "".join(f"{line}\n" for line in lines if not line.lstrip().startswith("#"))


PROJECT = RubyProject()
