"""The ways in which code in each language depends on other code without an import that says so.

Every pattern errs towards matching: a needless match costs time, and a missed one a false green.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hexacore.languages.python.fixtures import fixtures_that

Matches = Callable[[str], object]


def _any(*patterns: str) -> Matches:
    return re.compile("|".join(patterns), re.MULTILINE).search


_NEVER = _any(r"\A(?!)")


@dataclass(frozen=True)
class Habits:
    loads_anything: Matches = _NEVER
    """Text of a file that finds code by reflection or a computed name, or starts an application that does."""
    starts_programs: Matches = _NEVER
    """The same, but only in test code, where the program is likely to be the project's own."""
    acts_everywhere: Matches = _NEVER
    """Text of a file that changes the behaviour of code which never names it."""
    preloaded: Matches = _NEVER
    """Path of a file that the runner loads for every test."""
    never_built: Matches = _NEVER
    """Text of a file that the test check neither compiles nor loads."""
    imports_nothing: Matches = _NEVER
    """Name of a module that a build writes, and that uses no other, so that it needn't be found."""
    enclosing: tuple[str, ...] = ()
    """Files that run before any code in or below their folder."""
    enclosing_tests: tuple[str, ...] = ()
    """The same, for tests alone."""
    starting_fixtures: Callable[[str], set[str]] | None = None
    """For one of those: the names by which a test has it start a program. Empty if any test may."""
    folder_is_unit: bool = False
    names_modules: re.Pattern[str] | None = None
    """Finds a module's dotted name in a string."""
    lends: re.Pattern[str] | None = None
    """Finds names that any file may use without importing this one, such as extension methods."""
    declares: re.Pattern[str] | None = None
    """Finds the names without which no code of a file can run. An empty one leaves that open."""
    found_by_name: bool = False
    """A reference is resolved by what files declare, and by custom a file is named after that."""


def _rust_acts_everywhere(text: str) -> bool:
    """An `impl` that names no type or trait of its own file is used by code that never names the file."""
    declared = set(re.findall(r"\b(?:struct|enum|union|trait)\s+(\w+)", text))
    headers = re.findall(r"^[ \t]*(?:unsafe )?impl\b[^{;]*", text, re.MULTILINE)
    is_foreign = any(declared.isdisjoint(re.findall(r"\w+", header)) for header in headers)
    return is_foreign or bool(re.search(r"global_allocator|inventory::|#\[ctor", text))


def _starting_fixtures(text: str) -> set[str]:
    python, interpreter = HABITS["python"], "sys.executable"
    if python.loads_anything(text.replace(interpreter, "")):
        return set()
    return fixtures_that(lambda code: python.starts_programs(code) or interpreter in code, text)


HABITS: dict[str, Habits] = {
    "python": Habits(
        loads_anything=_any(
            r"\b(?:import_module|__import__|import_string)\((?!\s*[\"']\w[\w.]*[\"']\s*[,)])",
            r"\b(?:iter_modules|walk_packages|spec_from_file_location|entry_points|run_path|run_module)\(",
            r"\bsys\.executable\b|\bautodiscover|^\s*(?:from|import) (?:django|alembic)\b|\bdjango_db\b",
        ),
        starts_programs=_any(
            r"\b(?:subprocess|pexpect|pytester|testdir|script_runner)\b|\bos\.(?:system|popen)\b"
        ),
        preloaded=_any(r"(?:^|/)(?:sitecustomize|manage)\.py$"),
        never_built=_any(r"^setuptools\.setup\(", r"^from setuptools import .*\bsetup\b(?s:.*)^setup\("),
        imports_nothing=_any(r"(?:^|\.)_*version_*(?:\.|$)"),
        enclosing=("__init__.py",),
        enclosing_tests=("conftest.py",),
        starting_fixtures=_starting_fixtures,
        names_modules=re.compile(r"""["']([A-Za-z_]\w*(?:\.\w+)*)(?::[\w.]+)?["']"""),
    ),
    "javascript": Habits(
        loads_anything=_any(
            r"""(?<![\w.$])(?:require|import)\(\s*(?!(?:/\*.*?\*/\s*)*["'][^"'\n]*["']\s*[,)])[^\s)]""",
            r"import\.meta\.glob|require\.context|\bnew (?:Shared)?Worker\(|\bfork\(|process\.execPath",
            r"""["'](?:@fastify/autoload|require-(?:all|dir)\w*|@nuxt/test-utils\S*)["']""",
        ),
        starts_programs=_any(
            r"""child_process|["'](?:execa|tinyexec|cross-spawn|zx|proxyquire|rewire|esmock)["']"""
        ),
        preloaded=_any(
            r"(?i:(?:^|/)(?:[^/]*[._-])?(?:(?:global-?)?setup(?:-?tests?|-?env)?|polyfills?)(?:\.[\w.]+$|/))",
            r"(?:^|/)(?:__mocks__/|(?:vite|vitest|jest|babel)\.[^/]*$)",
        ),
        never_built=_any(r"""["']@playwright/test["']"""),
    ),
    "go": Habits(
        starts_programs=_any(r"""\bexec\.Command(?:Context)?\(|\bplugin\.Open\(|go/packages"|testscript"""),
        acts_everywhere=_any(r"//go:linkname "),
        never_built=_any(r"//go:build (?:ignore|tools)(?: && .*)?\s*$"),
        declares=re.compile(r"^(?:func (?:\((?:\w+ )?\*?)?|type |var(?= ))(\w*)", re.MULTILINE),
        folder_is_unit=True,
    ),
    "rust": Habits(
        starts_programs=_any(r"CARGO_BIN_EXE|cargo_bin|Command::new|\btry(?:build|cmd)\b"),
        acts_everywhere=_rust_acts_everywhere,
        preloaded=_any(r"(?:^|/)build\.rs$"),
    ),
    "csharp": Habits(
        loads_anything=_any(
            r"\b(?:WebApplicationFactory|TestServer|Activator\.|Assembly|GetTypes\(|Type\.GetType\()|Assembl(?:y|ies)\w*[(<]"
        ),
        starts_programs=_any(r"\bProcess(?:\.Start|StartInfo)\b"),
        acts_everywhere=_any(
            r"\[(?:assembly:|ModuleInitializer|SetUpFixture|AssemblyInitialize|CollectionDefinition)",
        ),
        lends=re.compile(r"\bpartial (?:class|struct|record) (\w+)|\b(\w+)(?:<[\w, ]+>)?\(\s*this [A-Za-z]"),
        found_by_name=True,
    ),
    "php": Habits(
        loads_anything=_any(
            r"Foundation\\Testing|Testbench|\b(?:Kernel|Web)TestCase\b|\bnew \$|\$\w+::(?!class)\w|\bglob\(",
            r"\b(?:require|include)(?:_once)?\b[^;\n]*\$",
        ),
        starts_programs=_any(r"\b(?:exec|shell_exec|proc_open|passthru)\(|\bnew Process\("),
        lends=re.compile(r"""^function (\w+)\(|function_exists\(["'](\w+)""", re.MULTILINE),
        preloaded=_any(r"(?:^|/)(?:bootstrap|Pest|helpers|functions)\.php$"),
        found_by_name=True,
    ),
    "ruby": Habits(
        loads_anything=_any(
            r"\b(?:safe_)?constantize\b|\bconst_get\b|\bDir(?:\[|\.glob)|\b(?:Zeitwerk|descendants|subclasses)\b",
            r"config/environment|rails_helper",
            r"""^\s*(?:require|require_relative|load)\b(?![ (]*["'][^"'#]*["']\)?\s*(?:$|#|if|unless))""",
        ),
        starts_programs=_any(r"\b(?:Open3|system\(|IO\.popen|spawn\b)|%x|`[^`\n]*\b(?:bin|exe|ruby)\b"),
        acts_everywhere=_any(
            r"\b(?:class_eval|module_eval|shared_examples\w*|shared_context|RSpec::Matchers\.define)\b",
            r"^\s*(?:class|module) (?:String|Array|Hash|Integer|Numeric|Object|Kernel|Symbol|Time)\b",
            r"^\s*[A-Z][\w:]*\.(?:prepend|include|extend)\b|FactoryBot\.define",
        ),
        preloaded=_any(r"(?:^|/)(?:(?:spec|rails)_helper\.rb$|spec/support/|config/)"),
        found_by_name=True,
    ),
    "elixir": Habits(
        loads_anything=_any(
            r"\bModule\.(?:safe_)?concat\b|ConnTest\b|ConnCase\b|\bCode\.(?:require|eval|compile)_"
        ),
        starts_programs=_any(r"\bSystem\.(?:cmd|shell)\b|\bMix\.Task\.(?:re)?run\b"),
        acts_everywhere=_any(r"^\s*(?:defimpl|use Application)\b"),
        preloaded=_any(r"(?:^|/)(?:test_helper\.exs$|mix\.exs$|config/)"),
        found_by_name=True,
    ),
    "dart": Habits(
        loads_anything=_any(r"dart:mirrors|\bspawn(?:Hybrid)?Uri\("),
        starts_programs=_any(r"\b(?:Test)?Process\.(?:run|start)"),
        preloaded=_any(r"(?:^|/)flutter_test_config\.dart$"),
    ),
}
