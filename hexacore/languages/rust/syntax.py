"""The small languages inside Rust: paths, `use` trees and attributes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hexacore.languages.rust.tokens import Tokens, is_name

Path = tuple[str, ...]
"""Its first segment is empty after a leading `::`."""

_KEYWORDS = frozenset(
    {"as", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match", "move", "mut", "ref"}
    | {"return", "use", "where", "while"}
)


class Import(NamedTuple):
    path: Path
    alias: str
    """The name that it brings into scope, or `*`."""
    start: int


def starts_path(tokens: Tokens, index: int) -> bool:
    word, before = tokens[index], tokens[index - 1]
    if word == "::":
        continues = before == ">" or before[:1] in ("$", "#") or (is_name(before) and before not in _KEYWORDS)
        return not continues and is_name(tokens[index + 1])
    return word == "$crate" or (is_name(word) and word not in _KEYWORDS and before not in ("::", "."))


def read_path(tokens: Tokens, index: int) -> tuple[Path, int]:
    """The path that starts here, and the token after it."""
    segments = [""] if tokens[index] == "::" else [tokens[index].removeprefix("$")]
    index += bool(segments[0])
    while tokens[index] == "::" and is_name(tokens[index + 1]):
        segments.append(tokens[index + 1])
        index += 2
    return tuple(segments), index


def read_use(tokens: Tokens, index: int, prefix: Path, found: list[Import]) -> int:
    """Collects the leaves of the tree that starts here, and returns the token after it."""
    path, start = prefix, index
    if tokens[index] == "$crate" or is_name(tokens[index]) or tokens[index] == "::":
        segments, index = read_path(tokens, index)
        path += segments
        if tokens[index] != "::":
            path = path[:-1] if path[-1] == "self" and len(path) > 1 else path
            renamed = tokens[index] == "as"
            found.append(Import(path, tokens[index + 1] if renamed else path[-1], start))
            return index + 2 * renamed
        index += 1
    if tokens[index] == "{":
        for part in tokens.arguments(index):
            read_use(tokens, part, path, found)
        return tokens.after(index)
    if path:
        found.append(Import(path, "*" if tokens[index] == "*" else "_", start))
    return index


@dataclass
class Attributes:
    test: bool = False
    macro_use: bool = False
    macro_export: bool = False
    paths: list[str] = field(default_factory=list)
    """Where a module's file is. An empty one is the usual place, which a conditional path leaves open."""

    def read(self, tokens: Tokens, index: int) -> None:
        path, after = read_path(tokens, index)
        self.test |= path[-1] in ("test", "bench", "rstest") or (
            path == ("cfg",) and _needs_test(tokens, after + 1)
        )
        self.macro_use |= path == ("macro_use",)
        self.macro_export |= path == ("macro_export",)
        if path == ("path",) and (file := tokens.string(after + 1)):
            self.paths.append(file)
        elif path == ("cfg_attr",):
            self.paths += [one for file in _conditional_paths(tokens, after) for one in (file, "")]


def _conditional_paths(tokens: Tokens, opener: int) -> Iterator[str]:
    for part in tokens.arguments(opener):
        if tokens[part] == "path" and (file := tokens.string(part + 2)):
            yield file


def _needs_test(tokens: Tokens, index: int, negated: bool = False) -> bool:
    """Whether a `cfg` condition can hold only in tests. `any(test, feature = "x")` also holds outside."""
    word = tokens[index]
    if word not in ("all", "any", "not"):
        return word in ("test", "doctest") and not negated
    parts = [_needs_test(tokens, part, negated != (word == "not")) for part in tokens.arguments(index + 1)]
    return any(parts) if (word == "all") != negated else bool(parts) and all(parts)
