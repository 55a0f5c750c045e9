"""How Go's tests are named and found, and how `go` and golangci-lint are configured."""

import re

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    script_named,
)
from hexacore.parsers.outlines.settings_formats import Entries

# A file whose name ends in one of these is built only for that system.
_SYSTEMS = r"windows|darwin|plan9|js|wasm|wasip1|ios|android|aix|solaris|zos|\w+bsd|arm|386|mips\w*|s390x"


def _read_directives(text: str) -> Entries:
    """Read lines of the form `name value`, and blocks of the form `name ( values )`."""
    for name, block, single in re.findall(r"(?m)^(\w+)\s+(?:\(([^)]*)\)|(.*))", re.sub(r"//.*", "", text)):
        yield from (((name,), line.strip()) for line in (block or single).splitlines() if line.strip())


CONVENTIONS = Conventions(
    collected=r"/(?![_.])[^/]*_test\.go$",
    passed_over=rf"_({_SYSTEMS}|riscv64)_test\.go$|/_[^/]*/.*\.go$",
    tests_by_name=r"\.go$",
    helpers=r"/(mock_\w+|\w+_mock)\.go$",
    isolating_manifests=("go.mod",),
    not_test_data=r"/go\.sum$",
    config_files=(
        ConfigFile(r"\.golangci\.(?:jsonc?|json5|ya?ml|toml)", opt_in=True),
        ConfigFile(r"staticcheck\.conf|\.?revive\.toml", "toml", opt_in=True),
        ConfigFile(r"go\.(?:mod|work)", "directives", "^(ignore|use)$"),
    ),
    readers={"directives": _read_directives},
    lock_files=r"go\.(?:work\.)?sum",
    tool_aliases={"formatters": "linters"},  # Version 2 of golangci-lint lists them apart.
    setting_keys=(
        ("go", script_named("vet"), Direction.WEAKER_COMMAND),
        ("go", r"^\.go\.ignore$", Direction.MORE_PATHS),
        ("go", r"\.use$", Direction.FEWER_FILES),
        ("go", r"\.use$", KeyTrait.NONE_BY_DEFAULT),
        ("golangci-lint", r"linter\.default$", Direction.NEW_VALUE),
    ),
    # Linters that golangci-lint has dropped, renamed, or merged into another.
    dispensable_rules="^(golint|deadcode|(var|struct|mega|style|type)check|interfacer|maligned|scopelint|ifshort"
    "|nosnakecase|exhaustivestruct|exportloopref|execinquery|gosimple|gomnd|tenv|gas|vet)$",
    checkers="vet|golangci-lint|staticcheck|gotestsum",
    narrowing_options="-run|-skip|-short|--issues-exit-code",
    strict_options="-race",
    valued_options="-run|-skip",
    target_endings=r"/\.\.\.",
    gate_tools=(
        GateTool("(rich)?go test|gotestsum|ginkgo", "test", variable="GOFLAGS"),
        GateTool("golangci-lint( run|-full)?", "lint", narrowing="-D|--disable(-all)?"),
        GateTool("go[ -]vet|staticcheck|revive|golint", "lint"),
    ),
    launchers="go (run|tool)",
)
