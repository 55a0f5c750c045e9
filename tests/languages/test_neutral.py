"""Only a language's own folder names that language, its runners or its manifests.

Code, strings, docstrings and comments all count. If this fails, move the fact to `hexacore/languages/NAME/`
and ask `Language` for it, or say it without the name.
"""

import re
from pathlib import Path

import pytest

import hexacore
from hexacore.languages import all_languages
from hexacore.parsers.reports import REPORT_FORMATS
from hexacore.workspace.stacks import bundled_catalog

PACKAGE = Path(hexacore.__file__).parent
LANGUAGES = all_languages().values()
# What `templates` and `support` hold is written into projects, or runs inside their runners.
NOT_NEUTRAL = ("templates/", "support/", *(f"languages/{language.name}/" for language in LANGUAGES))
MODULES = sorted(
    name
    for path in PACKAGE.rglob("*.py")
    if not (name := path.relative_to(PACKAGE).as_posix()).startswith(NOT_NEUTRAL)
)

# The names that `known_names` can't get from the languages and the stacks.
OTHER_NAMES = """
    unittest conftest django pip pyright flake8 pylint tox typescript npx jest vitest mocha biome
    prettier node_modules gofmt golangci go.sum go.work clippy rustfmt csproj sln nuget xunit nunit mstest
    PackageReference pest artisan minitest rails exunit ex_unit credo phoenix
"""
# These are everyday words too, so they count only where they can't be meant as such.
EVERYDAY_WORDS = {
    "go": r"(?<=[a-z,] )Go\b|\bGo(?:'s| and| or| has| is)\b|\bgo (?:test|build|vet)\b|['\"`.]go['\"`]",
    "node": r"(?<=[a-z,] )Node(?:'s| and| or| has| is)\b|['\"]node['\"]",
    "mix": r"(?<=[a-z,] )Mix\b|\bmix (?:test|compile|format)\b|['\"`]mix['\"`]",
}

# The exact words that may stay.
ANYWHERE = (
    "Node.js HexaCore",  # The program whose stored data is imported.
    "validate_python",  # Pydantic's.
    "to_jsonable_python",  # Pydantic's.
)
IN_ONE_MODULE = {
    # HexaCore is itself a Python program. These speak of its own interpreter, and of no project's.
    "__main__.py": ["`python -m` puts"],
    "cli/main.py": ["Python complains"],
    "flows/engine/bootstrap.py": ["`prefect.toml` and `pyproject.toml`"],
    "flows/engine/control.py": ["Windows starts Python"],
    "flows/engine/hosting.py": ["stuck in Python"],
    "flows/engine/launch.py": ["Python can deadlock"],
    "flows/engine/serve.py": ["`python -P -m hexacore"],
    "models/base.py": ["snake_case in Python"],
    "setup/doctor.py": ["python: str", "python=platform.python_version()"],
    "workspace/private_state/__init__.py": ["Python's `os.stat`"],
    "workspace/warden.py": ["`python -P -m hexacore"],
    # The environment that pre-commit makes for HexaCore has an interpreter, and no other toolchain.
    "cli/verify.py": ["hides the project's Python"],
    # A token's prefix names its issuer. It is masked in a project of any language.
    "parsers/secrets.py": ["|npm_|"],
    # An attribute of ruamel.yaml's.
    "workspace/yaml_file.py": ["reader.composer"],
}


def known_names():
    """Return the names of the languages, stacks, toolchains, report formats, managers and manifests."""
    names = set(OTHER_NAMES.split())
    for name, stack in bundled_catalog().stacks.items():
        names |= {name, *stack.toolchain}
    names |= {name for name, row in REPORT_FORMATS.items() if row.module.startswith("hexacore.languages.")}
    for language in LANGUAGES:
        packaging = language.project.packaging
        names |= {language.name, *dict(language.stack_aliases)}
        names |= {manager.name for manager in packaging.managers}
        names |= {glob.partition("*")[0] for glob in packaging.manifests}
    # Of these, `.net` is a domain too, and `requirements` starts the glob of a manifest.
    return names - {"", ".net", "requirements", *EVERYDAY_WORDS}


# A name may be a part of an identifier, as in `run_pytest` or `PytestRunner`, but not of a word.
_START, _END = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_KNOWN = "|".join(map(re.escape, sorted(known_names(), key=len, reverse=True)))
NAME = re.compile("|".join([rf"{_START}(?i:{_KNOWN}){_END}", r"\.NET\b", *EVERYDAY_WORDS.values()]))


def mentions(text, allowed=()):
    """Return each name in a text with its line's number, but for those inside the allowed words."""
    for words in (*ANYWHERE, *allowed):
        pattern = r"[\s#]+".join(map(re.escape, words.split()))  # The words may be wrapped, in a comment too.
        text = re.sub(pattern, lambda match: re.sub(".", " ", match[0]), text)
    return [(text.count("\n", 0, match.start()) + 1, match[0]) for match in NAME.finditer(text)]


def source_of(module):
    return (PACKAGE / module).read_text(encoding="utf-8")


def test_no_neutral_module_names_a_language_or_a_runner():
    found = [
        f"hexacore/{module}:{line}: {name}"
        for module in MODULES
        for line, name in mentions(source_of(module), IN_ONE_MODULE.get(module, ()))
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("module", IN_ONE_MODULE)
def test_an_exception_is_still_needed(module):
    assert module in MODULES
    for words in IN_ONE_MODULE[module]:
        assert mentions(source_of(module), [words]) != mentions(source_of(module))


@pytest.mark.parametrize(
    "line",
    [
        "def run_pytest():",
        "class RustMover:",
        "isJestProject = True",
        'if stack == "go":',
        'if path.endswith(".go"):',
        "# As in Go, a package is a folder.",
        "# A .NET test project.",
        "# C# has none.",
        '"""Run `mix test`."""',
        'MANIFEST = "package.json"',
        "# Node.js starts slowly.",
        'help="Such as node or elixir."',
        "# Reads RuboCop's output.",
    ],
)
def test_a_name_is_found(line):
    assert mentions(line)


@pytest.mark.parametrize(
    "line",
    [
        '"""Go on with a plan."""',
        "# The tests go on, and mix two things.",
        "def walk(node: Node) -> Node:",
        "BUNDLED = subprocess.PIPE",
        "# Nobody trusts the deepest pipeline.",
        "# The Node.js\n# HexaCore wrote it.",
    ],
)
def test_an_everyday_word_is_no_name(line):
    assert not mentions(line)
