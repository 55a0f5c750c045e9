"""The part `conventions`: how a language's tests are named and found, and how its tools are configured.

The judge does not ask which language a file or a command belongs to: a Makefile may run any tool. It uses
`all_conventions()`, which joins `COMMON` and every language's conventions. So keep each pattern narrow.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from hexacore.parsers.outlines.outline import NOTHING
from hexacore.parsers.outlines.settings_formats import Reader

ListFolder = Callable[[str], Iterable[str]]
ReadText = Callable[[str], str]


class ConfigFile(NamedTuple):
    """A file that holds settings of a test runner, a linter, a type checker or a build."""

    name: str
    """A pattern for the last one to three parts of its path, in lower case. It has no capturing group."""
    format: str = ""
    """The name of a reader of settings, or `opaque` for none. If empty, `Conventions.formats` gives it."""
    sections: str = ""
    """For a file that has other jobs too, such as a manifest: a pattern for the keys that affect checks."""
    opt_in: bool = False
    """The tool checks nothing without such a file, so the first one weakens nothing."""
    tool: str = ""
    """The tool's name, if the file's name doesn't start with it."""


Purpose = Literal["test", "lint", "types", "coverage", "build", "hexacore", "any"]
"""What a gate checks. A tool may be swapped for another of its purpose."""


class GateTool(NamedTuple):
    """A program that fails on bad code, and so is a gate where CI, a hook or a script runs it."""

    command: str
    """A pattern for the start of its command line, without the program's folder."""
    purpose: Purpose
    needs: str = ""
    """Found in the arguments with which it checks, if it can also do something else, as a formatter can."""
    strict: tuple[str, ...] = ()
    """Patterns for arguments that it must not lose, besides `Conventions.strict_options`."""
    narrowing: str = NOTHING
    """Options with which it checks less, besides `Conventions.narrowing_options`."""
    variable: str = ""
    """The environment variable from which it takes more options."""
    filters_by_name: bool = False
    """An argument that is no path selects tests by their names."""


class ScriptRunner(NamedTuple):
    """A program that runs the commands which a manifest lists by name."""

    command: str
    """A pattern for the program's name."""
    manifest: str
    """A JSON file, with the commands under `scripts`."""
    own_commands: str
    """Its subcommands that run no script, even if there is one of that name."""
    folder_options: str = ""
    """Options whose value is the manifest's folder."""
    spreading: str = ""
    """Arguments with which it runs the scripts of other packages."""
    takes_many: bool = False
    """Each argument names scripts, perhaps by a pattern."""
    name_prefix: str = ""
    """What may stand before such a name, and is no part of it."""
    hook_sections: tuple[tuple[str, ...], ...] = ()
    """Where the manifest lists the commands of git hooks."""


class Direction(Enum):
    """The way of changing a setting that checks less. Of a key's directions, the first here counts."""

    HARMLESS = auto()
    WEAKER_COMMAND = auto()
    SWITCHED_ON = auto()
    """This and the next are for `true` and `false`, and those that follow are for other values."""
    SWITCHED_OFF = auto()
    LOWER_SEVERITY = auto()
    WARNINGS_IGNORED = auto()
    """A list of filters that loses `error`, or that has it and gains an `ignore`."""
    MORE_PATHS = auto()
    """Patterns of files to leave out."""
    MORE_ENTRIES = auto()
    """Anything else to leave out, such as rules, codes or tags. Every `MORE_PATHS` key has this too."""
    FEWER_TESTS = auto()
    """Patterns of test files to take in."""
    FEWER_FILES = auto()
    """Patterns of any code to take in."""
    FEWER_RULES = auto()
    NEW_VALUE = auto()
    """A filter, or a program that runs the tests, whose values can't be compared."""
    HIGHER_NUMBER = auto()
    LOWER_NUMBER = auto()


class KeyTrait(Enum):
    """What else must be known of a key in order to compare its values."""

    OPTIONS_ONLY = auto()
    """The command has no program: it is the options that the tool always gets."""
    RUNS_TESTS = auto()
    """The command runs tests, so only test files can drop out of it."""
    REPLACES_TASK = auto()
    """The command takes the place of a built-in one of the same name."""
    ON_BY_DEFAULT = auto()
    REGEX = auto()
    """The patterns are regular expressions, even those that look like globs."""
    NONE_BY_DEFAULT = auto()
    """A new list of patterns takes nothing away, since without it no file is taken in."""
    REQUIRED = auto()
    """To remove the list of patterns is to drop its files, since no default replaces it."""
    SKIPS_COLLECTION = auto()
    """The runner collects no tests from these paths."""
    PRESETS = auto()
    """The values are whole sets of rules, so one can't be weighed against another."""
    TEST_PREFIX = auto()
    """The values are how tests' names start, which by default is `test`."""


SettingKey = tuple[str, str, Direction | KeyTrait]
"""A row of the settings table: a tool, a pattern for its key, and what that key means.

The pattern is searched for in the key as `.tool.section.name`, in lower case and without `-` and `_`. It is
tried on every tool's keys unless it starts with `^`, since tools embed each other's settings and copy names.
"""


def script_named(starts: str) -> str:
    """Return the pattern for the keys of a task runner's scripts whose names start like this."""
    return rf"\.(scripts|aliases|tasks)\.(pre|post)?({starts})[^.]*(\.cmd)?$"


def file_list_in(section: str) -> str:
    """Return the pattern for the keys with which a tool's section lists the files to check."""
    return rf"^\.{section}\.(include|files?|paths|packages|inputs)$"


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """Every text is a regular expression, unless it is in a tuple of names."""

    # Files. A pattern is searched for in the path in lower case, with a `/` in front.
    collected: str
    """The files in which the runner finds tests without being told to. This one minds the letter case."""
    passed_over: str = ""
    """The exceptions to `collected`. This one minds the letter case too."""
    tests: str = ""
    """Tests and their data that the stacks' `tests` patterns leave out."""
    test_code: str = ""
    """The same, but only if the file is code."""
    tests_by_name: str = ""
    """The code that among tests is a helper, unless it matches `test_names`."""
    test_names: str = ""
    helpers: str = ""
    """Code that sets up or supports tests, wherever it is."""
    snapshots: str = ""
    startup_files: str = ""
    """Files that run before a checking tool does."""
    shadowing_files: str = ""
    """Files that are loaded in a checking tool's place, unless one of `package_markers` is beside them."""
    package_markers: tuple[str, ...] = ()
    declaration_files: str = ""
    """Code that settings may leave out without weakening a check. This one minds the letter case."""
    is_test_project: Callable[[str, ListFolder, ReadText], bool] | None = None
    """Return whether a folder is a project of tests, in which all of this language's code is test code."""
    is_compiled: Callable[[str, ListFolder, ReadText], bool] | None = None
    """Return whether a file is part of the build, for a language whose tests may be in any such file."""
    directory_setup: str = ""
    """Helpers that the runner loads by their name alone, so that even a new one counts. Minds letter case."""
    isolating_manifests: tuple[str, ...] = ()
    """Manifests that take their folder out of the checks of a project above that has the same one."""
    not_test_data: str = ""
    """Files that may lie among the tests' data without being expectations, such as lists of dependencies."""

    # What is written in tests, snapshots and documentation.
    imports: tuple[str, ...] = ()
    """Patterns for an import of `names`. The optional group `module` is what a mock of it would name."""
    snapshot_entries: str = ""
    """The start of one entry in a file of snapshots. Its only group is the entry's name."""
    snapshot_headers: str = ""
    """The start of a file that is one snapshot, and that says nothing of the expected value."""
    doc_prompts: str = ""
    """The prompt of the examples in documentation files that the runner can run."""

    # Telling a folder of fixtures from a feature that is called `fixtures`.
    test_tool_folders: str = ""
    """Names of folders that hold a test tool's files."""
    support_words: str = ""
    """Other words in the paths of code that is no part of the product."""
    entry_points: str = ""
    """Files in a feature's folder that a framework loads, and nothing imports."""
    folder_modules: tuple[str, ...] = ()
    """The name, without its suffix, of the file that an import of its folder means."""

    # What the runner's settings name. These patterns are searched for in the settings' text.
    runner_files: tuple[str, ...] = ()
    """How the names of those `config_files` start that configure the test runner."""
    setup_keys: str = ""
    """Keys whose values are files that the runner loads."""
    setup_options: str = ""
    """Command-line options that do the same."""
    plugin_modules: str = ""
    """Its groups find the dotted names of modules that the runner loads."""
    plugin_files: tuple[str, ...] = ()
    """Code in which such names are looked for too."""
    test_glob_keys: str = ""
    """Keys whose values are globs of test files."""

    # Settings files, and their keys.
    config_files: tuple[ConfigFile, ...]
    dependency_files: str = ""
    """Lists of dependencies, as in `ConfigFile.name`. They are settings whose changes are no finding."""
    lock_files: str = ""
    """The same, for the lists that a package manager writes."""
    readers: Mapping[str, Reader] = field(default_factory=dict)
    """The readers of the formats that only this language has, by the format's name."""
    formats: Mapping[str, str] = field(default_factory=dict)
    """The reader of settings for each pattern of a file's ending."""
    config_folders: str = ""
    """Folders whose settings belong to the project in the folder above."""
    variant_files: str = ""
    """How the names of `opt_in` files start that a tool reads only when it is told to."""
    shared_files: tuple[str, ...] = ()
    """Files, without their suffix, whose keys start with the name of the tool that they are for."""
    tool_aliases: Mapping[str, str] = field(default_factory=dict)
    """The tool that each other name of a file or a section stands for."""
    filler_sections: tuple[str, ...] = ()
    """Sections that are left out of a key, since only some of a tool's files have them."""
    command_keys: str = ""
    """How the keys in INI files start whose value is one command line, and no list."""
    word_list_keys: str = ""
    """How the keys in INI files start whose values are separated by blanks."""
    yaml_extensions: str = ""
    """Finds what a tool allows in its files and a YAML reader refuses. It is dropped before reading."""
    setting_keys: tuple[SettingKey, ...]
    setting_exceptions: tuple[SettingKey, ...] = ()
    """Directions that a key doesn't have, although a row of `setting_keys` matches it."""
    dispensable_rules: str = ""
    """Values that a `FEWER_RULES` setting may lose."""
    default_values: tuple[str, ...] = ()
    """Values that a `NEW_VALUE` setting may gain, since they spell out its default."""
    root_placeholders: str = ""
    """What stands for the project's folder in a path."""
    regex_openers: str = ""
    """What opens a regular expression among patterns of files."""
    project_files: str = ""
    """Files that stand for their whole folder in a list of paths."""

    # Gates. A pattern matches whole words at the start of a command line.
    gate_tools: tuple[GateTool, ...] = ()
    script_runners: tuple[ScriptRunner, ...] = ()
    launchers: str = ""
    """Commands that run the command which follows their own options."""
    launcher_options: str = ""
    """Their options whose value is the next word, and may be a tool's name."""
    installers: str = ""
    """Words after a launcher that are followed by packages to install, and by no command to run."""
    task_runners: str = ""
    """Commands that run tasks which the judge can't read, so that only a task's name tells its purpose."""

    # Command lines. A pattern matches a whole word.
    checkers: str = ""
    """The programs and subcommands that check code."""
    narrowing_options: str = ""
    """Options with which a tool checks less, in any letter case."""
    narrowing_pairs: str = ""
    """Options that narrow only with certain values: the option, a blank, and how the value starts."""
    strict_options: str = ""
    """Options with which a tool checks more."""
    minimum_options: str = ""
    """Options whose value is a number that the code must reach."""
    maximum_options: str = ""
    """Options whose value is a number that the code must stay under."""
    valued_options: str = ""
    """How those narrowing and strict options start whose value is the next word, in any letter case."""
    target_endings: str = ""
    """What may follow the path of a file or folder to check, such as a test's name."""
    interpreters: str = ""
    """Programs that run the code that follows `-c`, `-e` or `-r`, which is no check."""
    module_runners: str = ""
    """Words after which `-m` names a module to run, and doesn't select tests."""
    test_arguments: str = ""
    """Finds an argument that is a test file even where it follows an option."""
    project_arguments: str = ""
    """Finds an argument that is a whole project, and so no single test file."""
    check_variables: str = ""
    """Found in the name of an environment variable that changes what a tool checks."""


GATE_FILES = {
    "github": r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml",
    "gitlab": r"\.gitlab-ci\.ya?ml",
    "circleci": r"\.circleci/config\.ya?ml",
    "pipeline": r"\.?(?:travis|drone|woodpecker|cirrus|appveyor|(?:azure|bitbucket)-pipelines[\w.-]*)\.ya?ml"
    r"|\.(?:buildkite|woodpecker|semaphore|azure-pipelines)/[^/]+\.ya?ml",
    "lefthook": r"\.?lefthook\.ya?ml",
    "pre-commit": r"\.pre-commit-config\.ya?ml",
    "git hook": r"(?:\.husky|\.?git-?hooks|\.?hooks|\.github/hooks)/pre-(?:commit|push|merge-commit)",
    "client": r"\.(?:claude|gemini)/settings(?:\.local)?\.json|\.codex/(?:hooks\.json|config\.toml)",
}
"""The paths of the files that start gates unasked, by their format."""

_HEXACORE_STRICT = (r"--since[ =](?!HEAD( |$))", "--require[ =]proven", "--require[ =](proven|exercised)")
_KIND = r"(\.(directory|file|analyse\w*))?"  # A list of paths may have a key for each kind of path.
COMMON_SETTING_KEYS: tuple[SettingKey, ...] = (
    ("any", r"watch|\.(reason|count|comment)$", Direction.HARMLESS),
    ("any", r"\.(options|commands)$", Direction.WEAKER_COMMAND),
    ("any", script_named("test|lint|type|check|build|ci|qa|verify|analy"), Direction.WEAKER_COMMAND),
    ("any", r"options$", KeyTrait.OPTIONS_ONLY),
    ("any", r"test", KeyTrait.RUNS_TESTS),
    ("any", r"\.(ignore|skip|allow|suppress|disable|dryrun|continueonerror)[^.]*$", Direction.SWITCHED_ON),
    ("any", r"\.(disallow|warn|check|failon|forbid|treat|enforce|enableall)[^.]*$", Direction.SWITCHED_OFF),
    ("any", r"(strict|warningsaserrors)[^.]*$|\.rules\.|\.(enabled|tests?)$", Direction.SWITCHED_OFF),
    ("any", r"\.(enabled|test)$", KeyTrait.ON_BY_DEFAULT),
    ("any", r"(rules|lints|errors)\.|severity|ruleset|\.level$", Direction.LOWER_SEVERITY),
    ("any", rf"\.(\w*excludes?|exclude(paths|dirs|files|pattern)|omit|remove){_KIND}$", Direction.MORE_PATHS),
    ("any", rf"\.(ignores|\w*ignore(patterns|paths)|skip(dirs|files)){_KIND}$", Direction.MORE_PATHS),
    ("any", r"ignore|exclu|omit|suppress", Direction.MORE_ENTRIES),
    ("any", r"\.(skip(dirs|files|s)?|disable|allow|remove)(\.|$)", Direction.MORE_ENTRIES),
    ("any", r"members|workspace", KeyTrait.NONE_BY_DEFAULT),
    ("any", r"\.(select|enable|extends)$", Direction.FEWER_RULES),
    ("any", r"extends(?!elect)|include", KeyTrait.PRESETS),
    ("any", r"\.(max(?!workers|concurrency|threads|forks|fail)\w*|complexity)$", Direction.HIGHER_NUMBER),
    ("any", r"\.(linelength|\w*linelimit)$", Direction.HIGHER_NUMBER),
    ("any", r"failunder|thresholds?\b|\.(level|minimum\w*)$", Direction.LOWER_NUMBER),
)
"""The words that mean the same to every tool. They also cover the tools and keys that no language names."""

COMMON = Conventions(
    collected="",
    passed_over=r"/\.[^/]+/",
    tests=r"/tests?/",
    test_names=r"(/tests?|[._-](tests?|spec))\.\w+$",
    helpers=r"/(setup[._-]?tests?|tests?[._-]?setup|(test|spec)[_-]helpers?|test[_-]?utils?)\.\w+$"
    r"|[^/]\.mocks?\.\w+$|/test[_-]?(utils?|helpers?|support)/",
    snapshots=r"/__snapshots__/|\.(snap|snapshot|golden)$|\.(verified|approved)\.\w+$",
    not_test_data=r"/(readme(\.\w+)*|(docker-)?compose([.-][^/]*)?\.ya?ml|[^/]+\.lock)$",
    test_tool_folders="e2e",
    support_words="test(s|ing|utils?|helpers?)?|specs?|mocks?|fakes?|stubs?|seed(s|ers?)?|factor(y|ies)"
    "|bench(es|marks?)?|scripts|examples?",
    config_files=(
        ConfigFile(r"\.(?:git)?ignore", "ignore"),
        ConfigFile(r"(?:gnu)?makefile|justfile", "make", r"test|lint|check|vet|verify|types|^(ci|qa)$"),
        ConfigFile("|".join(GATE_FILES.values()), "opaque"),
        ConfigFile(r"\.env\.test(?:ing)?(?:\.local)?|\.gitattributes", "opaque"),
    ),
    lock_files=r"[^/]+(?:\.lock|[-.]lock\.(?:json|yaml))",
    formats={r"\.ya?ml": "yaml", r"\.toml": "toml"},
    config_folders=r"\.?config",
    filler_sections=("top",),  # The reader's name for the lines above an INI file's first section.
    setting_keys=COMMON_SETTING_KEYS,
    setting_exceptions=(("any", r"group|\btags?\b", Direction.MORE_PATHS),),
    gate_tools=(
        GateTool("hexacore[ -]verify", "hexacore", strict=_HEXACORE_STRICT),
        GateTool(r"hexacore (arch|qa|hook (stop|prompt))", "hexacore"),
        GateTool(r"(swift|bazel|bazelisk|zig|sbt|stack|cabal|meson) test|ctest|bats", "test"),
        GateTool(
            "mvnw?",
            "test",
            needs="test|verify|package|install",
            narrowing=r"-D(skip\w*|maven\.test\.\w+|test)",
        ),
        GateTool("gradlew?", "test", needs="[tT]est|check|build", narrowing="-x|--tests"),
        GateTool("shellcheck|swiftlint|ktlint|clang-tidy|super-linter|megalinter", "lint"),
    ),
    launchers=r"env|exec|command|time|timeout|sudo|nice|xargs|xvfb-run|retry|travis_(retry|wait)|dotenv"
    r"|(docker|podman)([ -]compose)?( -\S+ \S+)* (run|exec)|(mise|nix|devbox|direnv) (exec|x|run|develop)",
    launcher_options="--name|--user|-u|-w|--workdir",
    installers="install",
    task_runners=r"task|mage|ant|mise run|lefthook run",
    checkers=r"-*test\S*|lint\S*|\S*check\S*|build|compile\S*|format|analyze",
    narrowing_options=r"--(ignore(-glob|-pattern|-path)?|exclude[\w-]*|skip[\w-]*|filter|tags?|only|shard"
    r"|update(-?snapshots?)?|list(-?tests)?|dry-run|changed\w*|no-exit-code|no-proof|acknowledge"
    r"|version|help)",
    strict_options=r"--strict[\w-]*",
    minimum_options=r"--(\S*(fail-under|threshold)\S*|min(imum)?(-coverage)?|level|budget)",
    valued_options=".*(ignore|exclude|select|pattern|filter|grep|tag|only$|group|code$)",
    test_arguments=r"[._](test|spec)\.\w+$",
    check_variables="_OPTS$|FLAGS$|SKIP|UPDATE_SNAP",
)


def joined(parts: list[Conventions]) -> Conventions:
    """Return conventions with the patterns, rows and names of all these, and without their functions."""
    values: dict[str, Any] = {}
    for name in (attribute.name for attribute in fields(Conventions)):
        given = [value for part in parts if (value := getattr(part, name))]
        if isinstance(getattr(COMMON, name), str):
            values[name] = f"(?:{'|'.join(given)})"
        elif isinstance(getattr(COMMON, name), tuple):
            values[name] = sum(given, ())
        elif isinstance(getattr(COMMON, name), dict):
            values[name] = {key: value for mapping in given for key, value in mapping.items()}
    return Conventions(**values)
