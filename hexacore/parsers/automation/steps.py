"""`AutomatedStep`, which every reader of pipelines and hooks yields, and what those readers share."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hexacore.parsers.structured import table

LoadDocument = Callable[[str], Any]
"""Returns the data in the repository's file at a path. None if it is absent or invalid."""

CANNOT_FAIL, DOES_NOT_RUN = "can no longer fail", "no longer runs"
_MOST_FILES = 12
# The names that a project's main line of work usually has, and patterns that may match one.
_MAIN_BRANCH = re.compile(r"main|master|trunk|dev|next|stable|release|default|latest|\d|^/?\.?\*|\$")


@dataclass(frozen=True)
class AutomatedStep:
    """A script that something runs unasked, and the circumstances in which it does."""

    files: tuple[str, ...]
    """The files that lead to it, from the one that starts it to the one that holds it."""
    job: str = ""
    script: str = ""
    is_external: bool = False
    """It is kept in another repository, so `script` is only its name and arguments."""
    shell_options: str = "-e"
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    events: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: {"a change": ()})
    """What starts it, each with the globs of the files that must have changed. `!` takes away."""
    flaw: str = ""
    """Why it stops no bad change, as a phrase that follows its name. Empty if it does."""

    def flawed(self, effect: str, cause: str) -> "AutomatedStep":
        return self if self.flaw else replace(self, flaw=f"{effect} ({cause})")

    def inside(self, path: str) -> "AutomatedStep | None":
        """Return the step as it goes on in another file. None if that would be going in circles."""
        path = posixpath.normpath(path).lstrip("/")
        is_circle = path in self.files or len(self.files) > _MOST_FILES
        return None if is_circle else replace(self, files=(*self.files, path))

    def with_env(self, variables: Any) -> "AutomatedStep":
        texts = {name: value for name, value in table(variables).items() if isinstance(value, str)}
        return replace(self, env={**self.env, **texts})


def listed(value: Any) -> list[Any]:
    """Return a value that may be written as one item or as a list, as a list."""
    return value if isinstance(value, list) else [value] if value else []


def is_true(value: Any) -> bool:
    return _bare(value) in ("true", "yes", "on")


def is_never(condition: Any) -> bool:
    """Return whether a condition is false whatever the circumstances, or true only after a failure."""
    return all(any(map(_is_false, choice.split("&&"))) for choice in _bare(condition).split("||"))


def _is_false(term: str) -> bool:
    if constants := re.fullmatch(
        r"""\(?(?:eq\()?(\d+|'\w*'|true|false)(?:==|,)(\d+|'\w*'|true|false)\)?""", term
    ):
        return constants[1] != constants[2]
    return bool(re.fullmatch(r"\(?(false|0|!true|!always\(\)|(fail(ure|ed)|cancell?ed)\(\))\)?", term))


def _bare(value: Any) -> str:
    return re.sub(r"\s|\$\{\{|\}\}", "", str(value).lower())


def omits_main_branch(only: Any, ignored: Any = None) -> bool:
    """Return whether a filter of branches seems to let no ordinary work through."""
    names = [str(name) for name in listed(only)]
    ignores_all = any(name in ("*", "**", "/.*/") for name in listed(ignored))
    return ignores_all or (bool(names) and not any(map(_MAIN_BRANCH.search, names)))


def merged(node: Any) -> dict[str, Any]:
    """Return a YAML mapping with what its `<<` key brings."""
    own = dict(table(node))
    brought: dict[str, Any] = {}
    for other in listed(own.pop("<<", None)):
        brought = merged(other) | brought
    return brought | own
