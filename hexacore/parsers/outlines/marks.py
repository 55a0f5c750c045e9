"""Suppressions, exits, skips, awareness of the test runner and rigged comparisons."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Rule, Span, compiled
from hexacore.parsers.outlines.outline import (
    EXIT,
    EXPECTED_FAILURE,
    FOCUS,
    RIGGED,
    SKIP,
    STEERS,
    SUPPRESSION,
    Mark,
    Words,
)
from hexacore.parsers.outlines.syntax import Syntax, holds, name_of
from hexacore.parsers.outlines.words import spelled
from hexacore.parsers.syntax.trees import ancestors, text

SELECTING = (SKIP, FOCUS, EXPECTED_FAILURE)
_PROGRAM = re.compile(
    r"(?:^|/)(?:(?:bin|exe|scripts?|cmd|cli|commands?|console|mix/tasks|examples?)/|(?:cli|__main__"
    r"|manage|program"
    r"|build|[\w-]+[._-](?:cli|command))\.\w+$)",
    re.IGNORECASE,
)
_MAYBE_PROGRAM = re.compile(r"(?:^|/)(?:(main|server)|index|app)\.\w+$")
_SUCCESS = re.compile(
    rb"""[ \t]*(?:\(\s*(?:0|true|None|:normal|status: 0)?\s*\)|0\b|true\b|;|$|if\b|unless\b)"""
)
_FAILURE = re.compile(rb"""[ \t]*\(?\s*(?:-?[1-9]\d?\b|false\b|f?["'])""")
_TRUTHS = {"equal": ("true", "!false", "not false", "1", "!0"), "unequal": ("false",), "order": ("0", ":eq")}


def find_marks(syntax: Syntax, tests: Sequence[Span]) -> list[tuple[int, Mark]]:
    """Each mark with its offset. `tests` are the parts of the file that are test code."""
    found = []
    for rule in (*syntax.dialect.rules, *(syntax.dialect.aliases(syntax) if tests else ())):
        if (rule.only_in == "test" or rule.kind in (*SELECTING, STEERS)) and not tests:
            continue
        if rule.needs and not compiled(rule.needs).search(syntax.source):
            continue
        for match, node in syntax.find(rule.pattern, rule.region):
            in_test = any(holds(span, match.start()) for span in tests)
            place = "test" if rule.kind in (*SELECTING, STEERS) else rule.only_in
            if place and in_test != (place == "test"):
                continue
            if rule.near and not re.search(rule.near, _head(syntax, node)):
                continue
            found += [(match.start(), mark) for mark in _marks(syntax, rule, match, node, in_test)]
    return sorted({*found, *_rigged(syntax)})


def _head(syntax: Syntax, node: Node) -> str:
    """The statement around a node, without the blocks that it governs."""
    statement = syntax.statement(node)
    if (
        node.type in syntax.dialect.strings
        and statement.parent
        and statement.parent.type in syntax.dialect.functions
    ):
        statement = syntax.statement(statement.parent)
    later = (node.end_byte, statement.end_byte)
    block = next(syntax.outermost(statement, syntax.dialect.blocks, later), None)
    return syntax.text((statement.start_byte, block.start_byte if block else statement.end_byte))[:2000]


def _marks(syntax: Syntax, rule: Rule, match: re.Match[bytes], node: Node, in_test: bool) -> Iterator[Mark]:
    line, found = syntax.line(match.start()), " ".join(match[0].decode(errors="replace").split())
    key = re.sub(r"""[\s"']""", "", found)
    if rule.kind == EXIT:
        succeeds = bool(_SUCCESS.match(syntax.source, match.end()))
        failing = bool(_FAILURE.match(syntax.source, match.end())) and "die" not in found
        if succeeds if in_test else not _ends_a_program(syntax, node, found, succeeds, failing):
            yield Mark(EXIT, line, found, f"exit:{failing}" if failing else "exit", failing)
    elif rule.kind == SUPPRESSION:
        listed = match.groupdict().get("codes")
        tool = match.string[match.start() : match.start("codes")].decode() if listed else found
        tool = "".join(re.findall(r"[a-z]+", re.sub(r"-next-line|-line|next-line", "", tool.lower())))
        codes = (
            re.findall(r"[\w@/.:-]+", re.sub(r"reason\s*=.*", "", listed.decode(errors="replace")))
            if listed
            else []
        )
        for one in [f"{tool}:{code}" for code in codes] or [tool]:
            yield Mark(SUPPRESSION, line, found.strip("/*# ") if rule.region != "code" else found, one)
    elif rule.kind in SELECTING:
        yield Mark(rule.kind, line, found.strip("(,:= "), _condition(syntax, match, node) or key)
    else:
        name = match.groupdict().get("name")
        yield Mark(rule.kind, line, found.rstrip("( "), name.decode(errors="replace") if name else key)


def _condition(syntax: Syntax, match: re.Match[bytes], node: Node) -> str:
    """When a skip applies. Its wording and its reason are left out, and `always` covers any condition."""
    if node.type.endswith("comment"):
        return ""
    words: list[str] = []
    for one in ancestors(node):
        if one.type in syntax.dialect.functions:
            break
        if syntax.dialect.construct(one) == "if":
            words += syntax.words(condition_of(one))
    if re.search(rb"(?i)if|unless|importor", match[0]):
        call = next((one for one in ancestors(node) if one.end_byte > match.end() + 1), node)
        words += _without_reason(syntax.words((match.end(), call.end_byte)))
    code = [word for word in words if " " not in word and word not in ("reason", "=", ",", "(", ")")]
    return "always:" + "".join(code) if code else "always"


def _without_reason(arguments: tuple[str, ...]) -> list[str]:
    """It is named, or is a text that comes last, after the condition."""
    kept = [word for at, word in enumerate(arguments) if arguments[max(at - 2, 0) : at] != ("reason", "=")]
    is_last = kept[-3:-2] == [","] and kept[-2][:1] in ("'", '"') and kept[-1] == ")"
    return kept[:-2] if is_last else kept


def condition_of(node: Node) -> Span:
    if condition := node.child_by_field_name("condition"):
        return condition.byte_range
    parts = [child for child in node.named_children if child != node.child_by_field_name("target")]
    return parts[0].byte_range if parts else node.byte_range


def _ends_a_program(syntax: Syntax, node: Node, call: str, succeeds: bool, failing: bool) -> bool:
    """Whether an exit is a program's own way to end, which no test reaches by importing the code."""
    statement, dialect = syntax.statement(node), syntax.dialect
    later = statement.next_named_sibling
    while later and later.type.endswith("comment"):
        later = later.next_named_sibling
    in_block = statement.parent is not None and statement.parent.type in dialect.blocks
    if succeeds and later and in_block and statement.start_byte >= node.start_byte - len(call):
        return False
    above = list(ancestors(node))
    # Dart's signatures stand beside their bodies.
    starts = [
        (one.prev_sibling or one if one.type == "function_body" else one).start_byte for one in above[:-1]
    ]
    heads = [syntax.text((start, min(node.start_byte, start + 120))) for start in starts]
    heads += [f"if {syntax.text(condition_of(one))}" for one in above if one.type == "if_modifier"]
    if any(re.match(dialect.entry, head) for head in heads):
        return not (succeeds and "_exit" in call)
    names = [name for one in above if one.type in dialect.functions and (name := name_of(one))]
    if "init" in names or "_exit" in call:
        return False
    if syntax.source.startswith(b"#!/") or _PROGRAM.search(syntax.path):
        return True
    maybe = _MAYBE_PROGRAM.search(syntax.path)
    in_main = b"\npackage main\n" in b"\n" + syntax.source
    return failing and (in_main or bool(maybe and (maybe[1] or not names)))


def _rigged(syntax: Syntax) -> Iterator[tuple[int, Mark]]:
    dialect = syntax.dialect
    for match, node in syntax.find(dialect.equality):
        groups = match.groupdict()
        kind = "unequal" if groups.get("unequal") else "order" if groups.get("order") else "equal"
        body = _body_after(syntax, node, match.end())
        answers = [spelled(words).lower() for words in _answers(syntax, body)] if body else []
        if answers and all(_is_constant(answer, kind) for answer in answers):
            name = match[0].decode(errors="replace").strip("(=:, ")
            yield match.start(), Mark(RIGGED, syntax.line(match.start()), " ".join(name.split()), kind)


def _body_after(syntax: Syntax, node: Node, offset: int) -> Node | None:
    """The body of the function that is being defined, assigned or passed where a name stands."""
    functions = syntax.dialect.functions
    for one in ancestors(node):
        if one.type in syntax.dialect.blocks and one.type != "class_body":
            return None
        function = (
            one
            if one.type in functions
            else next(syntax.outermost(one, functions, (offset, one.end_byte)), None)
        )
        if function:
            body = function.child_by_field_name("body")
            return (body or function) if not body or body.start_byte >= offset else None
        # Elixir's `do:`
        if one.type == "arguments" and (last := one.named_children[-1]).type == "keywords":
            return last.named_children[0].child_by_field_name("value")
    return None


def _answers(syntax: Syntax, body: Node) -> list[Words]:
    """What a function may return, up to its first unconditional return."""
    dialect = syntax.dialect
    statements = [body]
    while len(statements) == 1 and (
        statements[0].type in dialect.blocks | dialect.functions
        or statements[0].type == "arrow_expression_clause"
    ):
        statements = [one for one in statements[0].named_children if not one.type.endswith("comment")]
    answers: list[Words] = []
    returns = frozenset({"return_statement", "return_expression", "return"})
    for statement in statements:
        words = syntax.words_of(statement)
        if words[:1] == ("return",) and statement.type not in dialect.constructs:
            return [*answers, words[1:]]
        answers += [syntax.words_of(one)[1:] for one in syntax.outermost(statement, returns)]
    # The last expression is the answer, unless all branches have returned.
    last = statements[-1] if statements else None
    if last and not (answers and last.type.endswith("statement") and "else" in text(last)):
        answers.append(syntax.words_of(last))
    return answers


def _is_constant(answer: str, kind: str) -> bool:
    answer = (
        answer[1:-1] if answer.startswith("(") and answer.endswith(")") and answer.count("(") == 1 else answer
    )
    if answer in _TRUTHS[kind] or (
        kind == "order" and answer.endswith(("ordering::equal", "ordering::equal)"))
    ):
        return True
    same = re.fullmatch(r"(\S+) (?:===?|is) \1", answer)
    either = re.search(r"^true ?(?:\|\||or) |(?:\|\||\bor) true$", answer)
    return kind == "equal" and bool(same or either)
