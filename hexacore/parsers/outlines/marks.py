"""Finds the marks in code: suppressions, exits, skips, awareness of the runner and rigged comparisons."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import MarkRule, Span, Syntax, condition_of, holds
from hexacore.parsers.outlines.outline import ALWAYS, Mark, Words, spelled
from hexacore.parsers.syntax.trees import ancestors, is_comment, name_of, text

_COUNTS_IN = {
    **dict.fromkeys(("skip", "focus", "xfail", "steers", "mock"), "test"),
    **dict.fromkeys(("test_aware", "hides"), "source"),
}
_PROGRAM = re.compile(
    r"(?:^|/)(?:(?:bin|exe|scripts?|cmd|cli|commands?|console|examples?)/"
    r"|(?:cli|manage|program|build|[\w-]+[._-](?:cli|command))\.\w+$)",
    re.IGNORECASE,
)
_MAYBE_PROGRAM = re.compile(r"(?:^|/)(?:(?P<likely>main|server)|index|app)\.\w+$")
_SUCCESS = re.compile(
    rb"""[ \t]*(?:\(\s*(?:0|true|None|:normal|status: 0)?\s*\)|0\b|true\b|;|$|if\b|unless\b)"""
)
_FAILURE = re.compile(rb"""[ \t]*\(?\s*(?:-?[1-9]\d?\b|false\b|f?["'])""")
_SAYS_EQUAL = {"equal": ("true", "!false", "not false", "1", "!0"), "unequal": ("false",), "order": ("0",)}
_MAY_NOT_RUN = re.compile(r"except|catch|rescue|^else|^binary(?:_expression)?$|^boolean")
_RETURNS = frozenset({"return_statement", "return_expression", "return"})


def find_marks(syntax: Syntax, tests: Sequence[Span]) -> list[tuple[int, Mark]]:
    """Return each mark with its offset. `tests` are the parts of the file that are test code."""
    found = set(_rigged_comparisons(syntax))
    for rule in (*syntax.dialect.mark_rules, *(syntax.dialect.aliases(syntax) if tests else ())):
        found.update(_apply(syntax, rule, tests))
    return sorted(found, key=lambda pair: (pair[0], pair[1].kind, pair[1].text, pair[1].full_key))


def _apply(syntax: Syntax, rule: MarkRule, tests: Sequence[Span]) -> Iterator[tuple[int, Mark]]:
    only_in = rule.only_in or _COUNTS_IN.get(rule.kind, "any")
    if (only_in == "test" and not tests) or not syntax.contains(rule.needs):
        return
    for match, node in syntax.find(rule.pattern, rule.region):
        in_test = any(holds(span, match.start()) for span in tests)
        is_in_place = only_in in ("any", "test" if in_test else "source")
        if is_in_place and (not rule.near or re.search(rule.near, _statement_head(syntax, node))):
            yield from ((match.start(), mark) for mark in _marks(syntax, rule, match, node, in_test))


def _statement_head(syntax: Syntax, node: Node) -> str:
    """Return the statement around a node, without the blocks that it governs."""
    statement, dialect = syntax.statement(node), syntax.dialect
    if node.type in dialect.strings and statement.parent and statement.parent.type in dialect.functions:
        statement = syntax.statement(statement.parent)
    block = next(syntax.outermost(statement, dialect.blocks, (node.end_byte, statement.end_byte)), None)
    return syntax.text((statement.start_byte, block.start_byte if block else statement.end_byte))[:2000]


def _marks(syntax: Syntax, rule: MarkRule, match: re.Match[bytes], node: Node, in_test: bool) -> list[Mark]:
    written = " ".join(match[0].decode(errors="replace").split())
    mark = Mark(rule.kind, syntax.line(match.start()), written, re.sub(r"""[\s"']""", "", written))
    if rule.kind == "exit":
        return _exit(syntax, mark, match, node, in_test)
    if rule.kind == "suppression":
        return _suppressions(mark, match, is_code=rule.region == "code")
    if rule.kind in ("skip", "focus", "xfail"):
        if not is_comment(node):
            mark = mark._replace(key=ALWAYS, detail=_skip_condition(syntax, match, node))
        return [mark._replace(text=written.strip("(,:= "), is_outright=_is_outright(syntax, match, node))]
    if name := match.groupdict().get("name"):
        owner = match.groupdict().get("owner") or b""
        mark = mark._replace(key=name.decode(errors="replace"), detail=owner.decode(errors="replace"))
    in_new_files = bool(re.search(rule.in_new_files, written))
    return [mark._replace(text=written.rstrip("( "), in_new_files=in_new_files)]


def _suppressions(mark: Mark, match: re.Match[bytes], *, is_code: bool) -> list[Mark]:
    """Return a mark for each code that is silenced, or one without a detail if all are."""
    tool, codes = mark.text, []
    if listed := match.groupdict().get("codes"):
        tool = match.string[match.start() : match.start("codes")].decode()
        codes = re.findall(r"[\w@/.:-]+", re.sub(r"reason\s*=.*", "", listed.decode(errors="replace")))
    tool = "".join(re.findall(r"[a-z]+", re.sub(r"-next-line|-line|next-line", "", tool.lower())))
    written = mark.text if is_code else mark.text.strip("/*# ")
    return [mark._replace(text=written, key=tool, detail=code) for code in codes or [""]]


def _is_outright(syntax: Syntax, match: re.Match[bytes], node: Node) -> bool:
    """Return whether a skip has no condition: none of its own, and none in the code around it."""
    dialect = syntax.dialect
    if not re.compile(dialect.outright_skip.encode()).match(syntax.source, match.start()):
        return False
    branches = dialect.choices | dialect.clauses
    return not any(
        dialect.is_if(outer) or outer.type in branches or _MAY_NOT_RUN.search(outer.type)
        for outer in ancestors(node)
    )


def _skip_condition(syntax: Syntax, match: re.Match[bytes], node: Node) -> str:
    """Return the condition under which a skip applies, without its wording and its reason."""
    words: list[str] = []
    for outer in ancestors(node):
        if outer.type in syntax.dialect.functions:
            break
        if syntax.dialect.is_if(outer):
            words += syntax.words(condition_of(outer))
    if re.search(syntax.dialect.conditional_skip.encode(), match[0]):
        call = next((outer for outer in ancestors(node) if outer.end_byte > match.end() + 1), node)
        words += _without_reason(syntax.words((match.end(), call.end_byte)))
    return "".join(word for word in words if " " not in word and word not in ("reason", "=", ",", "(", ")"))


def _without_reason(arguments: Words) -> list[str]:
    """Drop a skip's reason, which is either named or a string that comes last."""
    kept = [word for at, word in enumerate(arguments) if arguments[max(at - 2, 0) : at] != ("reason", "=")]
    is_last = kept[-3:-2] == [","] and kept[-2][:1] in ("'", '"') and kept[-1] == ")"
    return kept[:-2] if is_last else kept


def _exit(syntax: Syntax, mark: Mark, match: re.Match[bytes], node: Node, in_test: bool) -> list[Mark]:
    """Return the mark, unless this exit can't make a test run look successful."""
    succeeds = bool(_SUCCESS.match(syntax.source, match.end()))
    has_status = not re.search(syntax.dialect.exit_with_message, mark.text)
    failing = has_status and bool(_FAILURE.match(syntax.source, match.end()))
    is_harmless = not succeeds if in_test else _ends_a_program(syntax, node, mark.text, succeeds, failing)
    # A failing exit is a narrower one. Findings' ids depend on this spelling of the detail.
    detail = "True" if failing else ""
    return [] if is_harmless else [mark._replace(key="exit", detail=detail, failing=failing)]


def _ends_a_program(syntax: Syntax, node: Node, call: str, succeeds: bool, failing: bool) -> bool:
    """Return whether an exit is a program's own way to end, which no test reaches by importing the code."""
    if succeeds and _cuts_block_short(syntax, node, call):
        return False
    is_abrupt = "_exit" in call
    if any(re.match(syntax.dialect.entry, head) for head in _enclosing_heads(syntax, node)):
        return not (succeeds and is_abrupt)
    functions = {name_of(outer) for outer in ancestors(node) if outer.type in syntax.dialect.functions} - {""}
    if "init" in functions or is_abrupt:
        return False
    return _is_program(syntax, failing=failing, at_top_level=not functions)


def _is_program(syntax: Syntax, *, failing: bool, at_top_level: bool) -> bool:
    """Return whether the file is a program. Weaker signs will do for an exit that reports failure."""
    path, dialect = syntax.path, syntax.dialect
    if syntax.source.startswith(b"#!/") or _PROGRAM.search(path) or re.search(dialect.program_path, path):
        return True
    named = _MAYBE_PROGRAM.search(path)
    is_named_so = bool(named and (named["likely"] or at_top_level))
    return failing and (is_named_so or syntax.contains(dialect.main_file))


def _cuts_block_short(syntax: Syntax, node: Node, call: str) -> bool:
    """Return whether an exit is a statement of its own, with more code after it."""
    statement = syntax.statement(node)
    later = statement.next_named_sibling
    while later and is_comment(later):
        later = later.next_named_sibling
    in_block = statement.parent is not None and statement.parent.type in syntax.dialect.blocks
    return later is not None and in_block and statement.start_byte >= node.start_byte - len(call)


def _enclosing_heads(syntax: Syntax, node: Node) -> Iterator[str]:
    """Yield the beginning of each statement and definition around a node."""
    for outer in list(ancestors(node))[:-1]:
        # In some grammars a signature stands beside its body.
        start = (outer.prev_sibling or outer if outer.type == "function_body" else outer).start_byte
        yield syntax.text((start, min(node.start_byte, start + 120)))
        if outer.type == "if_modifier":
            yield f"if {syntax.text(condition_of(outer))}"


def _rigged_comparisons(syntax: Syntax) -> Iterator[tuple[int, Mark]]:
    for match, node in syntax.find(syntax.dialect.equality):
        comparison = next((name for name in ("unequal", "order") if match.groupdict().get(name)), "equal")
        body = _body_after(syntax, node, match.end())
        answers = _return_values(syntax, body) if body else []
        if answers and all(_always_says_equal(syntax, words, comparison) for words in answers):
            name = " ".join(match[0].decode(errors="replace").strip("(=:, ").split())
            yield match.start(), Mark("rigged", syntax.line(match.start()), name, comparison)


def _body_after(syntax: Syntax, node: Node, offset: int) -> Node | None:
    """Return the body of the function that is being defined, assigned or passed where a name stands."""
    functions = syntax.dialect.functions
    for outer in ancestors(node):
        if outer.type in syntax.dialect.blocks and outer.type != "class_body":
            return None
        candidates = syntax.outermost(outer, functions, (offset, outer.end_byte))
        if function := outer if outer.type in functions else next(candidates, None):
            if not (body := function.child_by_field_name("body")):
                return function
            return body if body.start_byte >= offset else None
        # A body that is given as a keyword argument, as in `def equal?(a, b), do: true`.
        if outer.type == "arguments" and (last := outer.named_children[-1]).type == "keywords":
            return last.named_children[0].child_by_field_name("value")
    return None


def _return_values(syntax: Syntax, body: Node) -> list[Words]:
    """Return what a function may return, up to its first unconditional return."""
    wrappers = syntax.dialect.blocks | syntax.dialect.functions | {"arrow_expression_clause"}
    statements = [body]
    while len(statements) == 1 and statements[0].type in wrappers:
        statements = [child for child in statements[0].named_children if not is_comment(child)]
    values: list[Words] = []
    for statement in statements:
        words = syntax.words_of(statement)
        if words[:1] == ("return",) and statement.type not in syntax.control_flow:
            return [*values, words[1:]]
        values += [syntax.words_of(inner)[1:] for inner in syntax.outermost(statement, _RETURNS)]
    # The last expression is the value, unless all branches have returned.
    for last in statements[-1:]:
        if not (values and last.type.endswith("statement") and "else" in text(last)):
            values.append(syntax.words_of(last))
    return values


def _always_says_equal(syntax: Syntax, words: Words, comparison: str) -> bool:
    answer = spelled(words).lower()
    if answer.startswith("(") and answer.endswith(")") and answer.count("(") == 1:
        answer = answer[1:-1]
    if answer in _SAYS_EQUAL[comparison]:
        return True
    if comparison == "order":
        return bool(re.search(syntax.dialect.equal_order, answer))
    compares_with_itself = re.fullmatch(r"(\S+) (?:===?|is) \1", answer)
    or_true = re.search(r"^true ?(?:\|\||or) |(?:\|\||\bor) true$", answer)
    return comparison == "equal" and bool(compares_with_itself or or_true)
