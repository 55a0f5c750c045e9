"""When a later assertion, value or row still says what an earlier one said."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from hexacore.judge.changed_file import ChangedFile
from hexacore.languages.base.codebase import shared_start
from hexacore.parsers.outlines.outline import Assertion, Value, Words
from hexacore.parsers.outlines.words import MEMBER, NAME, items, literals

_DECLARED = re.compile(
    r"\b(?:defp?|defmodule|func(?: \([^()\n]*\))?|fn|function|class|module|struct|enum|type|interface"
    r"|trait|record"
    r"|const|package|mod) +(?:self\.)?([A-Za-z_][\w.]*)"
    r"|^[ \t]*(?!return|throw|await|new|else)(?:[\w<>?\[\],]+ ){1,6}(\w+)(?:\([^\n;]*$|\(.*=>| *\{ *get| *=>)"
    r"|^[ \t]+(?:pub |readonly )?(\w+)(?:\??: [\w<\[&]|\(.*\).*\{$|[ \t]+[\w\[\]*.]+(?: +`.*)?$)",
    re.MULTILINE,
)
_WEAKENS = frozenset(
    {"not", "catch", "or", "Or", "skip", "todo", "rescue", "ok", "unwrap_or", "if", "||", "?"}
)
_VERDICT_COLUMN = re.compile(r"skip|xfail|err|fail|ignore|marks|pending|todo", re.IGNORECASE)


class Renames:
    """Names that the change replaced in the code under test, and so in its tests."""

    def __init__(self, edits: Sequence[ChangedFile]) -> None:
        self._edits = [edit for edit in edits if edit.place != "test"]

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        gone: set[str] = set()
        new: set[str] = set()
        for edit in self._edits:
            old_names, new_names = _declared(edit.before.text), _declared(edit.after.text)
            gone |= old_names - new_names
            new |= new_names - old_names
            if edit.before.exists != edit.after.exists:
                (gone if edit.before.exists else new).update(re.findall(r"\w+", edit.path))
        return gone - new, new - gone

    def explain(self, old: Words, new: Words, texts: tuple[str, str] | None = None) -> bool:
        """With the test file's two texts, a parameter or a loop's variable may be renamed too."""
        if len(old) != len(new):
            return False
        for index, (first, second) in enumerate(zip(old, new, strict=True)):
            if first == second:
                continue
            if not (NAME.match(first) and NAME.match(second)) or literals((first, second)):
                return False
            is_plain = old[index - 1] not in MEMBER and old[index + 1 : index + 2] != ("(",)
            local = (
                texts
                and is_plain
                and second not in old
                and _binds(texts[0], first)
                and _binds(texts[1], second)
            )
            if not local and not (first in self._names[0] and second in self._names[1]):
                return False
        return True


def _declared(text: str) -> set[str]:
    text = "\n".join(line[:300] for line in text.split("\n"))
    return {part for groups in _DECLARED.findall(text) for name in groups if name for part in name.split(".")}


def _binds(text: str, name: str) -> bool:
    name = re.escape(name)
    in_loop = rf"\bfor\b[^\n=]{{0,40}}(?<![\w.]){name}\b[^\n]{{0,40}}(?::=|\bin\b|\bof\b|<-)|\bas {name}\b"
    as_parameter = rf"\b(?:def|func|fn|function)\b[^\n]{{0,200}}[(, ]{name}\b|\|{name}\||\(?\b{name}\)? =>"
    return not name[0].isupper() and re.search(f"{in_loop}|{as_parameter}", text) is not None


def is_strengthened(old: Words, new: Words) -> bool:
    """It is awaited now, or has further expectations chained to it or among its own."""
    old, new = (words[1:] if words[:1] == ("return",) else words for words in (old, new))
    new = new[1:] if new[:1] == ("await",) and old[:1] != ("await",) else new
    if new[: len(old)] == old:
        rest = new[len(old) :]
        if not rest or old[:2] == ("fail", "if"):
            return not rest or (rest[0] in ("||", "or") and "if" not in rest)
        # After `assert x`, a dot asks about another value; after `expect(x)`, it adds an expectation.
        is_chain = old[0] not in ("assert", "refute") or old[1:2] == (".",)
        return (rest[0] in ("and", "&&") or (is_chain and rest[0] in MEMBER)) and _WEAKENS.isdisjoint(rest)
    start = shared_start(old, new)
    extra = len(new) - len(old)
    # `.expect(200).expect(body)` gained a link in the middle.
    begin = max((index for index in range(start) if new[index] in MEMBER), default=0)
    link = new[begin + 1] if begin + 1 < len(new) else ""
    return extra > 0 and link.startswith(("expect", "assert")) and new[:begin] + new[begin + extra :] == old


def changed_input(old: Assertion, new: Assertion, renames: Renames) -> tuple[Value, Value] | None:
    later = {value.name: value for value in reversed(new.inputs)}
    by_position = len(old.inputs) == len(new.inputs)
    for index, value in enumerate(old.inputs):
        other = new.inputs[index] if by_position else later.get(value.name)
        if other and is_changed(value, other) and not renames.explain(value.words, other.words):
            return value, other
    return None


def is_changed(old: Value, new: Value) -> bool:
    if old.words == new.words:
        return False
    lost = bool(Counter(literals(old.words)) - Counter(literals(new.words)))
    if old.is_expected:
        return lost or old.is_data or new.is_data or literals(old.words) != literals(new.words)
    # A result that was computed and is now written out, or an input that is another one.
    written = [word for word in literals(new.words) if "{" not in word]
    replaced = lost and (old.is_data or bool(Counter(written) - Counter(literals(old.words))))
    return replaced or (new.is_data and not old.is_data)


def is_widened(old: Words, new: Words) -> bool:
    """A row with all its earlier columns, and more."""
    earlier, later = items(old) or [old], items(new) or [new]
    rest = iter(later)
    added = [item for item in later if item not in earlier]
    decides = any(
        _VERDICT_COLUMN.search(item[0]) and item[-1] not in ("false", "nil", '""') for item in added
    )
    return all(item in rest for item in earlier) and not decides
