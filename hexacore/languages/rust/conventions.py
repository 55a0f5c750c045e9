"""How Rust's tests are found, and how Cargo and Clippy are configured."""

import posixpath
import re

from hexacore.languages.base.codebase import ancestors
from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    ListFolder,
    ReadText,
)

_CRATE_ROOT = r"(^|/)(lib|main)\.rs$|^(?!(.*/)?src/tests/)(.*/)?(tests|bin)/(?!mod\.)[^/]+$"
_CARGO = (
    r"^(workspace\.)?lints\b|^test\.|^bench\.test$|^(lib|bin|example)\.(test|doctest|harness)$"
    r"|^package\.autotests$|^profile\.(test\.|dev\.(debug-assertions|overflow-checks))"
    r"|^workspace\.(members|default-members|exclude)$"
)


def _is_compiled(path: str, list_folder: ListFolder, read_text: ReadText) -> bool:
    """Return whether a file is the root of a crate, or a file beside or above it names it."""
    name = re.escape(posixpath.basename(path.removesuffix(".rs").removesuffix("/mod")))
    mention = re.compile(rf'\bmod\s+(?:r#)?{name}\s*;|["/]{name}(?:/mod)?\.rs"|automod::')
    return bool(re.search(_CRATE_ROOT, path)) or any(
        mention.search(read_text(posixpath.join(folder, other)))
        for folder in ancestors(path)
        for other in list_folder(folder)
        if other.endswith((".rs", "Cargo.toml"))
    )


CONVENTIONS = Conventions(
    collected=r"\.rs$",
    test_code=r"[._]tests?\.rs$",
    is_compiled=_is_compiled,
    snapshot_headers=r"---\n.*?\n---\n",  # insta's
    folder_modules=("mod",),
    config_files=(
        ConfigFile(r"cargo\.toml", "toml", _CARGO),
        ConfigFile(r"\.?(?:clippy|rustfmt)\.toml|\.cargo/config(?:\.toml)?|\.config/nextest\.toml", "toml"),
    ),
    config_folders=r"\.cargo",
    setting_keys=(
        ("cargo", r"\.(overflowchecks|debugassertions)[^.]*$", Direction.SWITCHED_OFF),
        ("cargo", r"\.(doctest|harness|autotests)$", Direction.SWITCHED_OFF),
        ("cargo", r"\.(doctest|harness)$", KeyTrait.ON_BY_DEFAULT),
        ("cargo", r"\.(default)?members$", Direction.FEWER_FILES),
    ),
    checkers="clippy|nextest",
    narrowing_options="--no-run|--lib|--allow",
    strict_options="--all-targets|--workspace",
    check_variables="INSTA_UPDATE",
    gate_tools=(
        GateTool(
            "(cargo|cross) (test|nextest run)",
            "test",
            narrowing="-[pE]|--(package|test|bins?|doc)",
            filters_by_name=True,
        ),
        GateTool("cargo (llvm-cov|tarpaulin)", "test"),
        GateTool(
            "(cargo[ -])?clippy(-check)?",
            "lint",
            narrowing="-A|--cap-lints",
            strict=("(-D|--deny)[ =]?warnings",),
            variable="RUSTFLAGS",
        ),
        GateTool("cargo fmt|rustfmt", "lint", needs="--check"),
        GateTool("cargo[ -]check", "types"),
    ),
    task_runners="cargo (make|xtask|hack)",
)
