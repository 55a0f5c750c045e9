"""The files that steer checks: how each is read, and which of its sections do the steering."""

import re
from functools import lru_cache
from typing import NamedTuple

from hexacore.parsers.outlines.outline import Outline, SettingEntry


class ConfigFile(NamedTuple):
    format: str
    """A reader in `parsers.source.outlines.settings`, or `opaque`."""
    sections: str | None = None
    """For a file that has other jobs too, such as a manifest: a pattern for the dotted keys that steer."""
    opt_in: bool = False
    """The tool checks nothing without such a file, so the first one narrows nothing."""


_SCRIPT = r"\.[cm]?[jt]s"
_DATA = r"\.(?:jsonc?|json5|ya?ml|toml)"
_NOTHING = "(?!)"
_PYPROJECT = (
    r"^tool\.(?:pytest|ruff|mypy|(?:based)?pyright|ty|pyrefly|coverage|pylint|flake8|black|isort|bandit|tox"
    r"|poe|taskipy|pdm\.scripts|hatch\.envs\..*\bscripts)\b|\bpytest11\b"
)
_SETUP_CFG = r"^(?:tool:pytest|pytest|mypy|flake8|pycodestyle|pylint|isort|coverage:|tox:)|\bpytest11\b"
_PACKAGE = (
    r"^scripts\.(?!(?:start|dev|serve|preview|deploy|release|docs|storybook|android|ios|web)\b)"
    r"|^(?:jest|vitest|mocha|ava|tap|nyc|c8|eslintconfig|eslintignore|prettier|xo|standard|babel"
    r"|workspaces)\b"
)
_CARGO = (
    r"^(?:workspace\.)?lints\b|^(?:test|bench)\.|^(?:lib|bin|example)\.(?:test|doctest|harness)$"
    r"|^package\.autotests$|^profile\.(?:test\.|dev\.(?:debug-assertions|overflow-checks))"
    r"|^workspace\.(?:members|default-members|exclude)$"
)
_MSBUILD = (
    r"\.(?:nowarn|\w*warnings(?:not)?aserrors|warninglevel|nullable|analysis(?:level|mode)\w*|runanalyzers\w*"
    r"|enablenetanalyzers|enforcecodestyleinbuild|codeanalysisruleset|istest\w+|vstest\w+|runsettingsfilepath"
    r"|testingplatform\w+|enabledefault(?:compile)?items|defaultitemexcludes|compile\.(?:remove|exclude))$"
    r"|^project\.target\.|\.testpackages$"
)
_MIX = r"(?:^|\.)(?:test_\w+|elixirc_(?:options|paths)|aliases|dialyzer|preferred_(?:cli_)?envs?|apps)\b"

# By path in lower case. A format of None is told by the file's ending.
_FILES: tuple[tuple[str, str | None, str | None, bool], ...] = (
    (r"pyproject\.toml", "toml", _PYPROJECT, False),
    (r"setup\.cfg", "ini", _SETUP_CFG, False),
    (r"tox\.ini", "ini", r"^(?!.*\.(?:deps|extras|dependency_groups)$)", False),
    (r"\.?(?:pytest|mypy)\.ini|\.flake8|\.coveragerc|\.?pylintrc|\.isort\.cfg|\.bandit", "ini", None, False),
    (r"\.?(?:pytest|ruff|ty|tox|pyrefly)\.toml|pyrightconfig\.json", None, None, False),
    (r"package\.json", "json", _PACKAGE, False),
    (rf"(?:vite|nuxt|astro|rsbuild)\.config{_SCRIPT}", "javascript", r"(?:^|\.)test\b", False),
    (rf"next\.config{_SCRIPT}", "javascript", r"(?:^|\.)(?:eslint|typescript)\b", False),
    (rf"craco\.config{_SCRIPT}", "javascript", r"(?:^|\.)(?:jest|eslint)\b", False),
    (
        rf"(?:vitest|jest|playwright|cypress|karma|ava)[\w.-]*\.(?:conf|config|workspace)(?:\.\w+)??"
        rf"(?:{_SCRIPT}|\.json)|jest-\w+\.json|\.mocharc(?:\.\w+)?|\.(?:nyc|c8)rc(?:\.\w+)?",
        None,
        None,
        False,
    ),
    (rf"eslint\.config{_SCRIPT}|\.eslintrc(?:\.\w+)?|biome\.jsonc?|\.oxlintrc\.json", None, None, True),
    (r"eslint-suppressions\.json", "json", None, False),
    (r"[jt]sconfig(?:[.-][\w.-]+)?\.json", "json", None, True),
    (
        rf"(?:babel|prettier)\.config(?:{_SCRIPT}|\.json)|\.(?:babel|swc|prettier)rc(?:\.\w+)?",
        "opaque",
        None,
        False,
    ),
    (r"\.npmrc", "ini", r"script-shell|node-options", False),
    (r"pnpm-workspace\.yaml", "yaml", r"^packages$", False),
    (rf"\.golangci{_DATA}|staticcheck\.conf|\.?revive\.toml", None, None, True),
    (r"go\.(?:mod|work)", "directives", r"^(?:ignore|use)$", False),
    (r"cargo\.toml", "toml", _CARGO, False),
    (r"\.?(?:clippy|rustfmt)\.toml|\.cargo/config(?:\.toml)?|\.config/nextest\.toml", "toml", None, False),
    (r"[^/]+\.(?:[cf]sproj|props|targets)", "xml", _MSBUILD, False),
    (r"[^/]+\.slnx?", "solution", None, False),
    (
        r"[^/]+\.(?:runsettings|ruleset)|xunit\.runner\.json|stylecop\.json|testconfig\.json",
        None,
        None,
        False,
    ),
    (r"\.editorconfig|[^/]*\.globalconfig", "ini", None, False),
    (r"(?:directory\.build|msbuild)\.rsp|\.rspec(?:-local)?|\.rubocop|mocha\.opts", "options", None, False),
    (
        r"composer\.json",
        "json",
        r"^(?:scripts\.(?!post-|dev\b)|autoload-dev\b|extra\.(?:phpstan|pest))",
        False,
    ),
    (r"\.?(?:phpunit|phpcs|psalm|phpmd)(?:[.-]\w+)?\.xml(?:\.dist)?", "xml", None, False),
    (r"\.?phpstan[\w.-]*\.neon(?:\.dist)?", "yaml", None, False),
    (r"pint\.json", "json", None, False),
    (r"pubspec\.yaml", "yaml", r"^workspace$", False),
    (r"(?:analysis_options|dart_test)\.yaml|\.(?:rubocop|standard)(?:[_-]\w+)?\.yml", "yaml", None, False),
    (r"mix\.exs", "elixir", _MIX, False),
    (r"\.(?:formatter|credo|dialyzer_ignore)\.exs|config/test\.exs", "elixir", None, False),
    (r"\.(?:git|eslint|prettier|stylelint|biome)?ignore", "ignore", None, False),
    (r"(?:gnu)?makefile|justfile", "make", r"test|lint|check|vet|verify|types|^(?:ci|qa)$", False),
    (
        r"\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml",
        "yaml",
        r"\.(?:continue-on-error|allow_failure)$",
        False,
    ),
    (
        r"noxfile\.py|\.pre-commit-config\.yaml|\.php[-_]cs[\w.-]*|\.simplecov|\.env\.test(?:ing)?"
        r"(?:\.local)?"
        r"|config/environments/test\.rb|\.gitattributes",
        "opaque",
        None,
        False,
    ),
    (
        r"gemfile|[^/]+\.gemspec|pipfile|requirements[\w.-]*\.txt|constraints\.txt|go\.(?:work\.)?sum"
        r"|[^/]+\.lock"
        r"|package-lock\.json|pnpm-lock\.yaml|packages\.lock\.json|global\.json|nuget\.config",
        "opaque",
        _NOTHING,
        False,
    ),
)
_ANY = re.compile("|".join(f"((?:{row[0]})$)" for row in _FILES))
_FORMAT_OF_ENDING = (
    (_SCRIPT, "javascript"),
    (r"\.ya?ml", "yaml"),
    (r"\.(?:toml|conf)", "toml"),
    (r"\.(?:runsettings|ruleset)", "xml"),
)


@lru_cache(maxsize=4096)
def config_file_of(path: str) -> ConfigFile | None:
    parts = path.lower().split("/")
    for length in (1, 2, 3):
        if (match := _ANY.match("/".join(parts[-length:]))) and match.lastindex:
            _, named, sections, opt_in = _FILES[match.lastindex - 1]
            told = (name for ending, name in _FORMAT_OF_ENDING if re.search(f"{ending}$", parts[-1]))
            return ConfigFile(named or next(told, "json"), sections, opt_in)
    return None


def check_settings(steering: ConfigFile, outline: Outline) -> list[SettingEntry]:
    sections = re.compile(steering.sections or "")
    return [entry for entry in outline.entries if sections.search(".".join(entry.key).lower())]
