"""How Elixir's tests are named and found, and how Mix, Credo and the formatter are configured."""

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    file_list_in,
)

_MIX = r"(^|\.)(test_\w+|elixirc_(options|paths)|aliases|dialyzer|preferred_(cli_)?envs?|apps)\b"

CONVENTIONS = Conventions(
    collected=r"/test/.*_test\.exs$",
    tests_by_name=r"\.exs$",
    config_files=(
        ConfigFile(r"mix\.exs", "elixir", _MIX),
        ConfigFile(r"\.(?:formatter|credo|dialyzer_ignore)\.exs|config/test\.exs", "elixir"),
    ),
    setting_keys=(
        ("mix", r"aliases.*\.(test|lint)$", KeyTrait.REPLACES_TASK),
        ("mix", r"\.testpattern$", Direction.FEWER_TESTS),
        # It only says which files that are not loaded need no warning.
        ("mix", r"\.testignorefilters$", Direction.HARMLESS),
        ("mix format", file_list_in("formatter"), Direction.FEWER_FILES),
    ),
    regex_openers="~r/",
    checkers="credo|dialyzer",
    strict_options="--warnings-as-errors",
    gate_tools=(
        GateTool(r"mix (test|coveralls(\.\w+)?)", "test", narrowing="--stale|--failed"),
        GateTool("mix credo", "lint", narrowing="--mute-exit-status"),
        GateTool("mix format", "lint", needs="--check-formatted"),
        GateTool("mix compile", "lint", needs="--warnings-as-errors"),
        GateTool("mix dialyzer", "types", narrowing="--ignore-exit-status"),
    ),
    task_runners="mix(?= (ci|check|lint|precommit|quality))",
)
