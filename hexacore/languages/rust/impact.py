"""How Rust code depends on other code without an import."""

import re

from hexacore.languages.base.impact import ImplicitDeps, any_of


def _acts_everywhere(text: str) -> bool:
    """Return whether the file has a global hook, or an `impl` of no type or trait of its own.

    Code that never names the file can use either.
    """
    declared = set(re.findall(r"\b(?:struct|enum|union|trait)\s+(\w+)", text))
    headers = re.findall(r"^[ \t]*(?:unsafe )?impl\b[^{;]*", text, re.MULTILINE)
    has_foreign_impl = any(declared.isdisjoint(re.findall(r"\w+", header)) for header in headers)
    return has_foreign_impl or bool(re.search(r"global_allocator|inventory::|#\[ctor", text))


IMPLICIT_DEPS = ImplicitDeps(
    starts_programs=any_of(r"CARGO_BIN_EXE|cargo_bin|Command::new|\btry(?:build|cmd)\b"),
    acts_everywhere=_acts_everywhere,
    preloaded=any_of(r"(?:^|/)build\.rs$"),
)
