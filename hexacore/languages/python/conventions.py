"""How Python's tests are named and found, and how pytest, mypy, Ruff and the like are configured."""

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    file_list_in,
)

_PYPROJECT = (
    r"^tool\.(pytest|ruff|mypy|(based)?pyright|ty|pyrefly|coverage|pylint|flake8|black|isort|bandit|tox"
    r"|poe|taskipy|pdm\.scripts|hatch\.envs\..*\bscripts)\b|\bpytest11\b"
)
_SETUP_CFG = r"^(tool:pytest|pytest|mypy|flake8|pycodestyle|pylint|isort|coverage:|tox:)|\bpytest11\b"

CONVENTIONS = Conventions(
    collected=r"(/test_[^/]*|_test)\.py$",
    passed_over=r"/(build|dist|venv)/.*\.py$",
    tests=r"/test[^/]*\.txt$",  # pytest runs these as doctests.
    tests_by_name=r"\.py$",
    test_names=r"/test_[^/]*\.py$",
    helpers=r"/conftest\.py$",
    snapshots=r"\.ambr$",
    startup_files=r"/(site|user)customize(\.py$|/)|\.pth$|-info/entry_points\.txt$",
    # `python -m pytest` imports from the project's folder first.
    shadowing_files=r"/(_?pytest|pluggy|iniconfig|unittest|doctest|mypy|ruff|compileall)"
    r"(\.pyc?|/__(init|main)__\.py)$",
    package_markers=("__init__.py",),
    directory_setup=r"conftest\.py$",
    not_test_data=r"/requirements[^/]*\.(txt|in)$",
    imports=(r"^from [\w.]+ import (?P<names>\([^)]{0,2000}|.*)",),
    snapshot_entries="# name: (.*)",
    doc_prompts=">>> ",
    support_words="conftest(s|ing|utils?|helpers?)?",
    entry_points=r"(apps|urls)\.py",
    folder_modules=("__init__",),
    runner_files=("py", ".pytest", "setup.cfg", "tox"),
    plugin_modules=r"""(?<![\w-])-p["', ]+([\w.]+)|\bpytest_plugins\s*=\s*([\[(][^\])]{0,2000}|.*)""",
    plugin_files=("conftest.py", "tests/conftest.py"),
    test_glob_keys="python_files",
    config_files=(
        ConfigFile(r"pyproject\.toml", "toml", _PYPROJECT),
        ConfigFile(r"setup\.cfg", "ini", _SETUP_CFG),
        ConfigFile(r"tox\.ini", "ini", r"^(?!.*\.(deps|extras|dependency_groups)$)"),
        ConfigFile(r"\.?(?:pytest|mypy)\.ini|\.flake8|\.coveragerc|\.?pylintrc|\.isort\.cfg|\.bandit", "ini"),
        ConfigFile(r"\.?(?:pytest|ruff|ty|tox|pyrefly)\.toml|pyrightconfig\.json"),
        ConfigFile(r"noxfile\.py", "opaque"),
    ),
    dependency_files=r"pipfile|requirements[\w.-]*\.txt|constraints\.txt",
    shared_files=("pyproject", "setup", "tox"),
    tool_aliases={"tool:pytest": "pytest"},
    filler_sections=("tool", "inioptions", "lint"),
    command_keys="addopts|commands",
    word_list_keys="testpaths$|norecursedirs$|python_",
    setting_keys=(
        ("pytest", r"\.addopts$", Direction.WEAKER_COMMAND),
        ("pytest", r"\.addopts$", KeyTrait.OPTIONS_ONLY),
        ("pytest", r"filterwarnings$", Direction.WARNINGS_IGNORED),
        ("pytest", r"\.norecursedirs$", Direction.MORE_PATHS),
        ("pytest", r"\.norecursedirs$", KeyTrait.SKIPS_COLLECTION),
        ("pytest", r"norecurse", Direction.MORE_ENTRIES),
        ("pytest", r"\.(testpaths|pythonfiles)$", Direction.FEWER_TESTS),
        ("pytest", r"\.python(functions|classes)$", Direction.FEWER_RULES),
        ("pytest", r"\.python(functions|classes)$", KeyTrait.TEST_PREFIX),
        ("pytest", r"pytest11", Direction.NEW_VALUE),
        ("mypy", r"\.implicit(optional|reexport)[^.]*$", Direction.SWITCHED_ON),
        ("mypy", r"followimports", Direction.LOWER_SEVERITY),
        ("mypy", r"^\.mypy\.exclude$", KeyTrait.REGEX),
        ("mypy", r"\.disableerrorcode(\.|$)", Direction.MORE_ENTRIES),
        ("mypy", r"\.enableerrorcode$", Direction.FEWER_RULES),
        ("mypy", file_list_in("mypy"), Direction.FEWER_FILES),
        ("pyright", r"typecheckingmode|\.report\w+$", Direction.LOWER_SEVERITY),
        ("pyright", file_list_in(r"pyright\w*"), Direction.FEWER_FILES),
        ("ruff", file_list_in("ruff"), Direction.FEWER_FILES),
        ("ruff", r"\.extendselect$", Direction.FEWER_RULES),
        ("flake8", r"\.exitzero[^.]*$", Direction.SWITCHED_ON),
        ("coverage", r"exclude(lines|also)", Direction.HARMLESS),
        ("isort", r"\bisort\.", Direction.HARMLESS),
    ),
    checkers=r"py\.?test|unittest|tox|nox|mypy|pyright|ruff|flake8|pylint",
    narrowing_options=r"-[km]|--(deselect|extend-(ignore|exclude)|snapshot-update|co|collect-only|lf"
    r"|last-failed|exit-zero|no-strict\S*|disable-error-code|ignore-missing-imports|noconftest|runxfail)",
    narrowing_pairs="-p no:(?!cache)",
    strict_options="-Werror|--doctest-modules|--cov-fail-under",
    valued_options="-[kmp]$",
    target_endings="::.*",
    interpreters="python3?",
    module_runners=r"python[\d.]*|coverage|run",
    test_arguments=r"(^|/)test_\w+\.py",
    check_variables="ADDOPTS|PYTEST_PLUGINS|PYTHONOPTIMIZE",
    gate_tools=(
        GateTool(r"py\.?test", "test", variable="PYTEST_ADDOPTS"),
        GateTool(r"unittest|nose(tests|2)?|(manage\.py|setup\.py|django(-admin)?|hatch) test|behave", "test"),
        GateTool("mypy|(based)?pyright|pytype|(ty|pyrefly|pyre) check", "types"),
        GateTool("ruff[ -]format|black|isort", "lint", needs="--check|-c( |$)"),
        GateTool("ruff([ -]check)?|flake8|pylint|pyflakes|pycodestyle|bandit", "lint"),
        GateTool("coverage report|diff-cover", "coverage", needs="--fail-under"),
    ),
    launchers=r"(uv|poetry|pdm|pipenv|pipx|rye|pixi|conda|hatch|coverage) run|uvx|uv tool run"
    r"|(python|pypy|py)[\d.]*",
    launcher_options="--with|--from|--(only-|no-)?group|--extra|--spec|--source",
    installers="pip",
    task_runners=r"tox|nox|inv(oke)?|poe|(hatch|pdm|pixi|pipenv|rye) run",
)
