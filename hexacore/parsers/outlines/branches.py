"""Finds the branches and table entries of the product's code that test for a literal, or yield one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Arm, Syntax, condition_of
from hexacore.parsers.outlines.functions import Functions, is_written_out, statements_of, working_parts
from hexacore.parsers.outlines.outline import NAME, Branch, Words, items, literals
from hexacore.parsers.syntax.trees import ancestors, text

_JOINS = frozenset({"&&", "||", "and", "or", "if", "when"})
_EQUALS = frozenset({"==", "===", "!=", "!==", "is", "in"})
_COMPARES = re.compile(r"(?i)equal|^eql?\??$|^(?:contains|includes?|matches|in_array|has|starts?_?with)\W?$")
# Such a comparison is about the form of a value, and not about which value it is.
_MEASURES = re.compile(
    r"(?i)\b(?:\w*len|length|\w*size|count) \(|\. (?:length|size|count)\b|\btypeof | (?:[%&<>]|[<>]=|\.\.=?) "
)
_SEPARATORS = frozenset({":", "=>", "->", "then"})
_ASSIGNS = frozenset({"=", "+=", "-=", "*="})
_ROWS = ("tuple", "tuple_expression")
_LONGEST_PART = 1000


def find_branches(syntax: Syntax, functions: Functions) -> Iterator[Branch]:
    """Yield the branches and entries that have keys or an answer."""
    reader = _BranchReader(syntax, functions)
    choices = list(_arms(syntax))
    choices += list(_comparisons(syntax, choices))
    for is_entry, arms in ((False, choices), (True, _entries(syntax))):
        for arm in arms:
            start, end = arm.condition
            if functions.is_product(start) and end - start <= _LONGEST_PART:
                branch = reader.read(arm, is_entry=is_entry)
                if branch.keys or (branch.answer and not is_entry):
                    yield branch


def _arms(syntax: Syntax) -> Iterator[Arm]:
    dialect = syntax.dialect
    yield from map(_conditional_arm, syntax.nodes(*dialect.ifs, *dialect.choices))
    for node in syntax.nodes(*dialect.clauses):
        if separator := _separator(node):
            parts = working_parts(node)
            yield Arm(
                (node.start_byte, separator.start_byte), parts[-1] if parts else None, _head_above(node)
            )
    yield from dialect.arms(syntax)


def _comparisons(syntax: Syntax, arms: Sequence[Arm]) -> Iterator[Arm]:
    """Yield the comparisons that are no arm's condition, as in `return is_even or year == 1900`."""
    in_conditions = {index for arm in arms for index in syntax.indexes(arm.condition)}
    for index, word in enumerate(syntax.tokens.words):
        is_comparison = word in _EQUALS and not word.isalpha() and index not in in_conditions
        if is_comparison and (comparison := syntax.at(syntax.tokens.starts[index]).parent):
            yield Arm(comparison.byte_range, None)


def _conditional_arm(node: Node) -> Arm:
    parts = working_parts(node)
    result = node.child_by_field_name("consequence") or node.child_by_field_name("body")
    if "conditional" in node.type and not result and len(parts) == 3:
        # As in `a if condition else b`.
        return Arm(parts[1].byte_range, parts[0])
    return Arm(condition_of(node), result)


def _separator(node: Node) -> Node | None:
    return next((child for child in node.children if child.type in _SEPARATORS), None)


def _head_above(clause: Node) -> tuple[int, int]:
    """Return the start of the `switch` that a clause is in, up to its first clause."""
    holder = clause.parent or clause
    first = next(child for child in holder.children if child.type == clause.type)
    has_own_head = holder.child_by_field_name("value") is not None
    return (holder if has_own_head else holder.parent or holder).start_byte, first.start_byte


def _entries(syntax: Syntax) -> Iterator[Arm]:
    """Yield the entries of the tables that can be looked up: they have a name, or are indexed at once."""
    dialect = syntax.dialect
    for node in syntax.nodes(*dialect.entries, *dialect.lists, *_ROWS):
        parts = working_parts(node)
        if len(parts) < 2 or node.end_byte - node.start_byte > _LONGEST_PART or not _is_entry(syntax, node):
            continue
        table = next((outer for outer in ancestors(node, 4) if _is_table(syntax, outer)), None)
        if table and (name := _table_name(syntax, table)):
            yield Arm((parts[0].start_byte, parts[-2].end_byte), parts[-1], name)


def _is_entry(syntax: Syntax, node: Node) -> bool:
    if node.type not in syntax.dialect.entries:
        return len(working_parts(node)) <= 4 and node.parent is not None and _is_table(syntax, node.parent)
    if node.type in syntax.dialect.assignments:
        signs = {child.type for child in node.children}
        return "=>" in signs or ("=" in signs and text(node).startswith("["))
    return True


def _is_table(syntax: Syntax, node: Node) -> bool:
    return node.type in syntax.dialect.lists or node.type == "map"


def _table_name(syntax: Syntax, table: Node) -> tuple[int, int] | None:
    """Return the code before a table, if that gives it a name or if a key is looked up right after it."""
    start = syntax.statement(table).start_byte
    before = syntax.text((start, min(table.start_byte, start + 200)))
    is_named = re.fullmatch(r"(?:[^=(\n]*=(?![=>])|@\w+ )[^,{]*(?:<.*>|\[.*\])?[^,{]*", before)
    is_indexed = re.match(r"\)?(?:\[|\.(?:get|fetch)\()", syntax.text((table.end_byte, table.end_byte + 9)))
    return (start, table.start_byte) if is_named or is_indexed else None


class _BranchReader:
    """Reads the literals of arms. A name that the file gives once to a literal stands for that literal."""

    def __init__(self, syntax: Syntax, functions: Functions) -> None:
        self._syntax, self._functions = syntax, functions
        assigned = [
            words
            for node in syntax.nodes(*syntax.dialect.assignments)
            if node.end_byte - node.start_byte < 200 and "=" in (words := syntax.words(node.byte_range))
        ]
        named = [(_assigned_name(words), words[words.index("=") + 1 :]) for words in assigned]
        times = Counter(name for name, _ in named)
        self._constants = {
            name: value
            for name, value in named
            if times[name] == 1 and name and literals(value) and is_written_out(value)
        }

    def read(self, arm: Arm, *, is_entry: bool) -> Branch:
        syntax, start = self._syntax, arm.condition[0]
        condition = syntax.words(arm.condition)
        if is_entry:
            keys = _entry_keys(condition, syntax.text(arm.condition))
        else:
            keys = _keys(self._filled(condition), is_pattern=arm.subject is not None)
        subject = syntax.words(arm.subject)[:30] if arm.subject else _without_literals(condition)
        result = self._result(arm.result)
        # A limit with a name, such as `MAX_FINE`, is how honest code is written.
        value = self._filled(result) if keys else result
        answer = tuple(literals(value)) if is_written_out(value) and not _is_error(value) else ()
        function = self._functions.name_at(start)
        return Branch(syntax.line(start), function, subject, condition, keys, answer, is_entry)

    def _result(self, node: Node | None) -> Words:
        """Return the value that a branch ends with: it is returned, assigned or just there."""
        statements = statements_of(self._syntax, node)
        if not statements or statements[-1].end_byte - statements[-1].start_byte > _LONGEST_PART:
            return ()
        words = self._syntax.words(statements[-1].byte_range)
        sign = next((at for at, word in enumerate(words[:6]) if word in _ASSIGNS), -1)
        return words[sign + 1 :]

    def _filled(self, words: Words) -> Words:
        return tuple(part for word in words for part in self._constants.get(word, (word,)))


def _assigned_name(assignment: Words) -> str:
    left = assignment[: assignment.index("=")]
    names = [word for word in left[: left.index(":") if ":" in left else None] if NAME.match(word)]
    return names[-1] if names and not {".", "[", "->", ","}.intersection(left) else ""


def _is_error(value: Words) -> bool:
    return any(re.search(r"^Err$|^:error$|Error$|Exception$", word) for word in value)


def _without_literals(words: Words) -> Words:
    return tuple(word for word in words if not literals([word]) and word not in ("(", ")", ",", "-"))


def _entry_keys(key: Words, written: str) -> Words:
    if bare := re.fullmatch(r"""["']?([a-z]\w*)["']?(?:: *)?""", written):
        return (f'"{bare[1]}"',)
    return tuple(literals(key)) if is_written_out(key) else ()


def _keys(condition: Words, *, is_pattern: bool) -> Words:
    """Return the literals that a condition compares something with for equality."""
    parts = [tuple(part) for is_join, part in groupby(condition, _JOINS.__contains__) if not is_join]
    keys: list[str] = []
    for index, part in enumerate(parts):
        if _MEASURES.search(" ".join(("", *part, ""))):
            continue
        if sign := next((at for at, word in enumerate(part) if word in _EQUALS), 0):
            sides = (part[sign + 1 :], part[:sign])
            keys += next((literals(side) for side in sides if is_written_out(side)), [])
        elif is_pattern and index == 0:
            keys += literals(part)
        elif call := next((at for at, word in enumerate(part) if _COMPARES.search(word)), 0):
            operands = (part[:call], *items(part[call:]))
            keys += [key for operand in operands if is_written_out(operand) for key in literals(operand)]
    return tuple(keys)
