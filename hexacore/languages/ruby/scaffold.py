"""Template variables for Ruby: whether the project uses Rails, the names it has taken, and its style."""

import re
from pathlib import PurePosixPath
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.ruby.project import read_code, spec_folder

_AUTOLOADED = re.compile(r"(?:app/(?!features/)[^/]+(?:/concerns)?|lib)/\w+\.rb")


def host_facts(host: Host) -> dict[str, Any]:
    gems = read_code(host, "Gemfile", *host.glob("*.gemspec"))
    spec_dir = spec_folder(host)
    has_rails_helper = host.exists(f"{spec_dir}/rails_helper.rb")
    is_application = "Rails::Application" in read_code(host, "config/application.rb")
    is_engine = has_rails_helper and bool(re.search(r"[\"'](rails|railties)[\"']", gems))
    style = read_code(host, ".rubocop.yml")
    omakase = "omakase" in style
    quotes = re.search(r"^Style/StringLiterals:\n(?:[ \t].*\n|\n)*?\s+EnforcedStyle:\W*(\w+)", style, re.M)
    has_preset = omakase or "standard" in style or host.exists(".standard.yml")
    initializers = read_code(host, "config/application.rb", *host.glob("config/initializers/*inflect*.rb"))
    return {
        "rails": is_application or is_engine,
        "is_application": is_application,
        "routes": read_code(host, "config/routes.rb", *host.glob("config/routes/*.rb")),
        "taken_names": _taken_names(host),
        # Zeitwerk expects `api_keys` to hold APIKeys once API is an acronym.
        "acronyms": {word.lower(): word for word in re.findall(r"\.acronym[ (]+[\"'](\w+)", initializers)},
        "spec_dir": spec_dir,
        "has_rails_helper": has_rails_helper,
        "has_spec_helper": host.exists(f"{spec_dir}/spec_helper.rb"),
        "has_rspec": host.is_new or "rspec" in gems + host.read("Gemfile.lock"),
        "double_quotes": quotes[1] == "double_quotes" if quotes else has_preset,
        "padded_arrays": omakase,
    }


def _taken_names(host: Host) -> list[str]:
    """Return the project's top-level constants, in lower case and without separators."""
    files = [PurePosixPath(name).stem for name in host.files if _AUTOLOADED.fullmatch(name)]
    application = re.findall(r"^module (\w+)", read_code(host, "config/application.rb"), re.MULTILINE)
    return [name.replace("_", "").lower() for name in files + application]
