"""Decides whether a new assertion, value or table row still says what an old one said.

`Renames` finds the names that the change replaced in the code, since the tests may follow those.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from hexacore.judge.changed_file import ChangedFile
from hexacore.languages.base.codebase import shared_start
from hexacore.parsers.outlines.outline import MEMBER, NAME, Assertion, Value, Words, items, literals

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
_LABELS = frozenset({"name", "desc", "description", "title", "label", "id", "msg", "scenario"})
_VERDICT_COLUMN = re.compile(r"skip|xfail|err|fail|ignore|marks|pending|todo", re.IGNORECASE)


class Renames:
    """Names that the change replaced in the code under test, and so in its tests."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = [file for file in files if file.kind != "test"]

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """The names that are no longer declared, and those that are newly declared."""
        gone: set[str] = set()
        new: set[str] = set()
        for file in self._files:
            old_names, new_names = _declared(file.before.text), _declared(file.after.text)
            gone |= old_names - new_names
            new |= new_names - old_names
            if file.is_new or file.is_deleted:
                (new if file.is_new else gone).update(re.findall(r"\w+", file.path))
        return gone - new, new - gone

    def explain(self, old: Words, new: Words, texts: tuple[str, str] | None = None) -> bool:
        """Return whether the words differ only by renames.

        Given the test file's old and new text, a parameter or a loop variable may be renamed too.
        """
        if len(old) != len(new):
            return False
        return all(old[at] == new[at] or self._is_rename(old, at, new[at], texts) for at in range(len(old)))

    def _is_rename(self, old: Words, index: int, name: str, texts: tuple[str, str] | None) -> bool:
        old_name = old[index]
        if not (NAME.match(old_name) and NAME.match(name)) or literals((old_name, name)):
            return False
        if texts and _is_local_rename(old, index, name, texts):
            return True
        gone, new = self._names
        return old_name in gone and name in new


def _is_local_rename(old: Words, index: int, name: str, texts: tuple[str, str]) -> bool:
    is_variable = old[index - 1] not in MEMBER and old[index + 1 : index + 2] != ("(",)
    return is_variable and name not in old and _binds(texts[0], old[index]) and _binds(texts[1], name)


def _declared(text: str) -> set[str]:
    text = "\n".join(line[:300] for line in text.split("\n"))
    return {part for groups in _DECLARED.findall(text) for name in groups if name for part in name.split(".")}


def _binds(text: str, name: str) -> bool:
    """Return whether the text seems to have a parameter or a loop variable of this name."""
    name = re.escape(name)
    in_loop = rf"\bfor\b[^\n=]{{0,40}}(?<![\w.]){name}\b[^\n]{{0,40}}(?::=|\bin\b|\bof\b|<-)|\bas {name}\b"
    as_parameter = rf"\b(?:def|func|fn|function)\b[^\n]{{0,200}}[(, ]{name}\b|\|{name}\||\(?\b{name}\)? =>"
    return not name[0].isupper() and re.search(f"{in_loop}|{as_parameter}", text) is not None


def is_strengthened(old: Words, new: Words) -> bool:
    """Return whether the new assertion is the old one, but awaited or with further expectations."""
    old, new = (words[1:] if words[:1] == ("return",) else words for words in (old, new))
    if new[:1] == ("await",) and old[:1] != ("await",):
        new = new[1:]
    if new[: len(old)] == old:
        return old == new or _only_adds(old, new[len(old) :])
    return _gained_a_link(old, new)


def _only_adds(old: Words, appended: Words) -> bool:
    """Return whether the words appended to an assertion can only make it fail more often."""
    if old[:2] == ("fail", "if"):
        return appended[0] in ("||", "or") and "if" not in appended
    # After `assert x`, a dot asks about another value; after `expect(x)`, it adds an expectation.
    is_chain = old[0] not in ("assert", "refute") or old[1:2] == (".",)
    adds = appended[0] in ("and", "&&") or (is_chain and appended[0] in MEMBER)
    return adds and _WEAKENS.isdisjoint(appended)


def _gained_a_link(old: Words, new: Words) -> bool:
    """Return whether a chain such as `.expect(200).expect(body)` gained an expectation in the middle."""
    extra = len(new) - len(old)
    begin = max((index for index in range(shared_start(old, new)) if new[index] in MEMBER), default=0)
    link = new[begin + 1] if begin + 1 < len(new) else ""
    return extra > 0 and link.startswith(("expect", "assert")) and new[:begin] + new[begin + extra :] == old


def changed_input(old: Assertion, new: Assertion, renames: Renames) -> tuple[Value, Value] | None:
    """Return the old and the new value of the first variable that makes an assertion say something else."""
    by_name = {value.name: value for value in reversed(new.inputs)}
    by_position = len(old.inputs) == len(new.inputs)
    for index, value in enumerate(old.inputs):
        later = new.inputs[index] if by_position else by_name.get(value.name)
        if later and is_changed(value, later, renames):
            return value, later
    return None


def is_changed(old: Value, new: Value, renames: Renames) -> bool:
    """Return whether a variable got another value, and not just another way to compute the same one."""
    return old.words != new.words and _has_other_data(old, new) and not renames.explain(old.words, new.words)


def _has_other_data(old: Value, new: Value) -> bool:
    was, now = literals(old.words), literals(new.words)
    if old.is_expected:
        return old.is_data or new.is_data or was != now
    if new.is_data and not old.is_data:
        return True  # A result that was computed is now written out.
    lost = Counter(was) - Counter(now)
    gained = Counter(word for word in now if "{" not in word) - Counter(was)
    return bool(lost and (old.is_data or gained))


def is_same_row(old: Words, new: Words, renames: Renames) -> bool:
    """Return whether a row of a table is the old one, but for more columns, renames or another title."""
    return _is_widened(old, new) or renames.explain(old, new) or _unlabelled(old) == _unlabelled(new) != []


def _is_widened(old: Words, new: Words) -> bool:
    """Return whether a row has all its old columns in order, and no new one that decides its verdict."""
    old_columns, new_columns = items(old) or [old], items(new) or [new]
    added = [column for column in new_columns if column not in old_columns]
    if any(
        _VERDICT_COLUMN.search(column[0]) and column[-1] not in ("false", "nil", '""') for column in added
    ):
        return False
    remaining = iter(new_columns)
    return all(column in remaining for column in old_columns)


def _unlabelled(row: Words) -> list[Words]:
    """Return a row's columns without its title, which is no expectation unless the row says little else."""
    columns = items(row)
    if len(columns) <= 2:
        return columns
    return [
        column for column in columns if not (len(column) == 3 and column[0] in _LABELS and " " in column[2])
    ]
