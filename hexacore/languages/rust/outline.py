"""How the judge reads Rust: tests, inline tests and doctests, and marks such as suppressions."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.outlines.outline import ALWAYS, DOCTEST, Assertion, Case, Mark, digest, split_words
from hexacore.parsers.outlines.tokens import NodeOrWord
from hexacore.parsers.syntax.trees import Grammar, ancestors, is_comment, name_of, start_with_attributes, text

_TEST = r"#\s*\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b"
_CFG_TEST = r"#\s*!?\s*\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?(?:doc)?test\b"
_LINT = r"\b(?:allow|expect)\s*\((?P<codes>[^()]*)\)"
_DOC = re.compile(r"^\s*(?:///?!?|/\*[*!]|\*(?= |$))? ?")
_RUNS = re.compile(r"(?:rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+|[, ])*")
_ASKS_CFG = r"\bcfg!\s*\([^;{]{0,60}?\b(?:doc)?test\b(?![\"-])|\bnot\s*\(\s*test\s*\)"
_NOT_FOR_BUILDS = r"^(?!#!?\[cfg_attr\(not\(test\), *(?:no_std|no_main|warn|deny|forbid))"
_PROBES = r"thread::current|current_exe|env::args"
_MOCK = r"\b(?P<owner>\w+)\s*\.expect_(?!err\b)(?P<name>\w+)\(\)"


class RustDialect(Dialect):
    language = Grammar(tree_sitter_rust.language())
    strings = node_types("string_literal raw_string_literal char_literal")
    blocks = node_types("source_file block declaration_list")
    functions = node_types("function_item closure_expression")
    lists = node_types("array_expression token_tree")
    assignments = node_types("let_declaration const_item static_item assignment_expression")
    ifs = node_types("if_expression")
    tries = frozenset()
    loops = node_types("for_expression while_expression loop_expression")
    choices = frozenset()
    clauses = node_types("match_arm")
    entries = frozenset()
    mark_rules = (
        MarkRule("mock", _MOCK),
        MarkRule("suppression", _LINT, near=r"^#"),
        MarkRule("hides", r"#!\[cfg\((?:any\(\)|false|FALSE)\)\]|#\[cfg\(not\(clippy\)\)\]"),
        MarkRule("exit", r"\b(?:process|libc)\s*::\s*(?:_?exit|abort)\b", near=r"^(?!use\b)|\bas\b"),
        MarkRule("exit", r"(?<![\w:.])(?<!fn )exit(?=\()", needs=r"\bprocess::(?:exit|\*|\{[^}]*\bexit)"),
        MarkRule("test_aware", _ASKS_CFG, near=_NOT_FOR_BUILDS),
        MarkRule("test_aware", r'"(?:RUST_TEST_\w+|NEXTEST\w*|CARGO_TARGET_TMPDIR)"', "string"),
        MarkRule("test_aware", r'"/?(?:tests?(?:::|_)?|deps)/?"', "string", near=_PROBES),
        MarkRule("test_aware", r"\bmacro_rules!\s*assert(?:_eq|_ne)?\b(?!_)", only_in="any"),
        MarkRule("skip", r"\bignore\b", near=r"^#\s*\[\s*(?:ignore|cfg_attr)"),
        MarkRule("skip", r"#!?\[cfg\((?!test\)\]).*\)\]", near=r"^#"),
        MarkRule("xfail", r"\bshould_panic\b", near=r"^#"),
    )
    assertion = r"\b(?:debug_|prop_)?assert\w*!|\bshould_panic(?=\(expected)|\.assert(?=\(\))"
    messages = (("assert!", 1), ("assert_(?:eq|ne)!", 2))
    failure = r"\bpanic!"
    outright_skip = r"(?<=\[)ignore\b|#!?\[cfg\((?:any\(\)|false|FALSE)\)\]"
    raises = r"\b(?:panic|todo|unimplemented)!"
    unfinished = r"\b(?:todo|unimplemented)!"
    returns_last_value = True
    equality = r"\bfn (?:eq|(?P<unequal>ne)|(?P<order>cmp|partial_cmp))\b"
    equal_order = r"ordering::equal\)?$"
    defers = r".*catch_unwind\W*$"
    entry = r"(?:pub )?(?:async )?fn main\("
    row = r"(?<=#\[)(?:case|test_case)\b"

    def respell(self, node: Node, previous_word: str) -> list[NodeOrWord] | None:
        """Drop the braces that rustfmt puts around a closure's or an arm's body when it is long."""
        if previous_word not in ("|", "||", "=>") or not _is_one_expression_in_braces(node):
            return None
        # An arm in braces needs no comma.
        comma = [(",", node.end_byte - 1)] if previous_word == "=>" else []
        return [*node.children[1:-1], *comma]

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("function_item", "mod_item", "macro_invocation"):
            start = start_with_attributes(node, r"#\s*\[")
            if node.type == "function_item":
                attributes = "".join(syntax.words((start, node.start_byte)))
                yield Unit.declared("test" if re.search(_TEST, attributes) else "helper", node, start)
            elif node.type == "mod_item":
                # Without its `mod` line, a file of tests is never compiled.
                inline = node.child_by_field_name("body")
                unit = Unit.declared("group" if inline else "test", node, start)
                yield unit if inline else unit._replace(name=f"mod {name_of(node)}", is_reference=True)
            elif not syntax.function(node) and "test" in text(node)[:200] and node.named_child_count > 1:
                title = "".join(syntax.words(node.byte_range)[:4]).replace("(", " ").replace("{", " ")
                yield Unit("test", title, (start, node.end_byte), node.named_children[-1].byte_range)

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        parent = node.parent
        if parent and parent.type == "token_tree" and (arguments := node.next_named_sibling):
            return node, (node.start_byte, arguments.end_byte)
        macro = next((outer for outer in ancestors(node, 2) if outer.type == "macro_invocation"), None)
        return (whole := macro or syntax.statement(node)), whole.byte_range

    def is_table(self, node: Node) -> bool:
        return node.type != "token_tree" or text(node).startswith("[")

    def inline_tests(self, syntax: Syntax) -> list[Span]:
        spans: list[Span] = []
        for match, node in syntax.find(f"{_CFG_TEST}|{_TEST}"):
            if not spans or match.start() >= spans[-1][1]:
                spans.append(_test_item(syntax.statement(node)))
        return spans

    def doctests(self, syntax: Syntax) -> Iterator[Case]:
        in_comments = syntax.find(r"```+(.*)", "comment")
        fences = [match for match, comment in in_comments if re.match(r"//[/!]|/\*[*!]", text(comment))]
        for opening, closing in zip(fences[::2], fences[1::2], strict=False):
            info = opening[1].decode(errors="replace").strip()
            if _RUNS.fullmatch(info):
                lines = syntax.text((opening.end(), closing.start())).splitlines()
                yield _doctest(syntax.line(opening.start()), info, lines)


def _is_one_expression_in_braces(node: Node) -> bool:
    parent = node.parent.type if node.parent else ""
    is_body = node.type == "block" and parent in ("closure_expression", "match_arm")
    if not is_body and node.type != "token_tree":
        return False
    return node.children[0].type == "{" and node.child_count > 2 and ";" not in text(node)


def _test_item(attribute: Node) -> Span:
    """Return the span of the item that a `#[test]` or `#[cfg(test)]` makes test code."""
    first = attribute.parent or attribute if attribute.type == "inner_attribute_item" else attribute
    # A module of tests is test code even where its `cfg` has been changed.
    modules = (outer for outer in ancestors(first) if outer.type == "mod_item" and "test" in name_of(outer))
    first = item = next(modules, first)
    while (item.type == "attribute_item" or is_comment(item)) and item.next_named_sibling:
        item = item.next_named_sibling
    return start_with_attributes(first, r"#\s*\["), item.end_byte


def _doctest(first_line: int, info: str, lines: list[str]) -> Case:
    """Return the case of a fenced example. `info` is the text after its opening fence."""
    code = "\n".join(re.sub(r"(?:^|\s)//.*", "", _DOC.sub("", line)) for line in lines)
    assertions = tuple(
        Assertion(first_line + code.count("\n", 0, call.start()), split_words(call[0].replace(",\n)", ")")))
        for call in re.finditer(r"\bassert\w*![^;]*", code)
    )
    marks = tuple(
        Mark("skip" if word in ("ignore", "no_run") else "xfail", first_line, word, ALWAYS)
        for word in re.findall(r"ignore|no_run|should_panic|compile_fail", info)
    )
    body = digest(split_words(code))
    return Case(DOCTEST, "", first_line, first_line + len(lines), True, body, False, assertions, marks)


DIALECT = RustDialect()
