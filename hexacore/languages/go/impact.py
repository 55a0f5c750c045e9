"""How Go code depends on other code without an import."""

import re

from hexacore.languages.base.impact import ImplicitDeps, any_of

# A method counts by its receiver's type. A `var` gives an empty name, as its value is computed at start-up.
_DECLARED = re.compile(r"^(?:func (?:\((?:\w+ )?\*?)?|type |var(?= ))(\w*)", re.MULTILINE)


def _entry_names(text: str) -> set[str] | None:
    names = set(_DECLARED.findall(text))
    return None if names & {"", "_", "init", "main"} else names


IMPLICIT_DEPS = ImplicitDeps(
    starts_programs=any_of(r"""\bexec\.Command(?:Context)?\(|\bplugin\.Open\(|go/packages"|testscript"""),
    acts_everywhere=any_of(r"//go:linkname "),
    never_built=any_of(r"//go:build (?:ignore|tools)(?: && .*)?\s*$"),
    entry_names=_entry_names,
    folder_is_package=True,
)
