"""Ruby: whether the host is a Rails application, the names that it has taken, and its style."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.workspace.processes import MissingProgramError

_AUTOLOADED = re.compile(r"(?:app/(?!features/)[^/]+(?:/concerns)?|lib)/\w+\.rb")
_AUTOCORRECT = (
    r"(?<!\S)(-[A-Za-z]*[aAx][A-Za-z]*|--(safe-)?auto-?correct\S*|--fix-layout|--auto-gen-config)(?!\S)"
)


class RubyProject(ProjectSupport):
    def host_facts(self, host: Host) -> dict[str, Any]:
        gems = _code(host, "Gemfile", *host.glob("*.gemspec"))
        spec_dir = _spec_dir(host)
        has_rails_helper = host.exists(f"{spec_dir}/rails_helper.rb")
        is_application = "Rails::Application" in _code(host, "config/application.rb")
        is_engine = has_rails_helper and bool(re.search(r"[\"'](rails|railties)[\"']", gems))
        style = _code(host, ".rubocop.yml")
        omakase = "omakase" in style
        quotes = re.search(
            r"^Style/StringLiterals:\n(?:[ \t].*\n|\n)*?\s+EnforcedStyle:\W*(\w+)", style, re.M
        )
        has_preset = omakase or "standard" in style or host.exists(".standard.yml")
        initializers = _code(host, "config/application.rb", *host.glob("config/initializers/*inflect*.rb"))
        return {
            "rails": is_application or is_engine,
            "is_application": is_application,
            "routes": _code(host, "config/routes.rb", *host.glob("config/routes/*.rb")),
            "taken_names": _taken_names(host),
            # Zeitwerk expects `api_keys` to hold APIKeys once API is an acronym.
            "acronyms": {
                word.lower(): word for word in re.findall(r"\.acronym[ (]+[\"'](\w+)", initializers)
            },
            "spec_dir": spec_dir,
            "has_rails_helper": has_rails_helper,
            "has_spec_helper": host.exists(f"{spec_dir}/spec_helper.rb"),
            "has_rspec": host.is_new or "rspec" in gems + host.read("Gemfile.lock"),
            "double_quotes": quotes[1] == "double_quotes" if quotes else has_preset,
            "padded_arrays": omakase,
        }

    def prepare(self, invocation: Invocation) -> None:
        if invocation.check == "lint" and (option := invocation.host.search(".rubocop", _AUTOCORRECT)):
            raise MissingProgramError(f".rubocop has {option}, which would rewrite files; take it out.")

    def has_tool(self, invocation: Invocation, ask: Callable[[list[str]], bool | None]) -> bool | None:
        """A Gemfile is code, so it is only searched, and only a gem that is absent is known for sure."""
        host, gem = invocation.host, "".join(invocation.argv[2:3])
        if gem not in ("rspec-core", "rubocop") or not invocation.argv[1].endswith("bundle_exec.rb"):
            return None
        locked = host.read("Gemfile.lock")
        if gem == "rspec-core" and "rspec" not in locked + _code(host, "Gemfile", *host.glob("*.gemspec")):
            return False if locked or "eval" not in _code(host, "Gemfile") else None
        if any(map(host.exists, (".bundle/config", ".ruby-version", ".tool-versions"))):
            return None
        return False if ask(["ruby", "-e", f"gem '{gem}'"]) is False else None

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        settings = _code(host, ".rspec", ".simplecov", "spec/spec_helper.rb", "spec/rails_helper.rb")
        if re.search(r"--(exclude-)?pattern|^-P|\.(exclude_)?pattern\s*=|minimum_coverage", settings, re.M):
            return None
        return host.glob(f"{_spec_dir(host)}/*_spec.rb")


def _spec_dir(host: Host) -> str:
    return host.search(".rspec", r"--default-path[=\s]+(?:\./)?([\w/-]+?)/?(?:\s|$)") or "spec"


def _code(host: Host, *names: str) -> str:
    """The files' lines, without those that are comments."""
    lines = (line for name in names for line in host.read(name).splitlines())
    return "".join(f"{line}\n" for line in lines if not line.lstrip().startswith("#"))


def _taken_names(host: Host) -> list[str]:
    """The host's top-level constants, in lower case and without separators."""
    files = [PurePosixPath(name).stem for name in host.files if _AUTOLOADED.fullmatch(name)]
    application = re.findall(r"^module (\w+)", _code(host, "config/application.rb"), re.MULTILINE)
    return [name.replace("_", "").lower() for name in files + application]


PROJECT = RubyProject()
