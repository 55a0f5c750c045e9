"""Rust: tests in their own files, beside the code and in its documentation."""

import re
from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_rust
from tree_sitter import Node

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Span, Unit, constructs, kinds
from hexacore.parsers.outlines.doctests import line_words
from hexacore.parsers.outlines.syntax import Syntax, name_of, with_leading
from hexacore.parsers.syntax.trees import Grammar, ancestors, text

_TEST = r"#\s*\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b"
_CFG_TEST = r"#\s*!?\s*\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?(?:doc)?test\b"
_LINT = r"\b(?:allow|expect)\s*\((?P<codes>[^()]*)\)"
_DOC = re.compile(r"^\s*(?:///?!?|/\*[*!]|\*(?= |$))? ?")
_RUNS = re.compile(r"(?:rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+|[, ])*")


class Rust(Dialect):
    language = Grammar(tree_sitter_rust.language())
    strings = kinds("string_literal raw_string_literal char_literal")
    blocks = kinds("source_file block declaration_list")
    functions = kinds("function_item closure_expression")
    lists = kinds("array_expression token_tree")
    assignments = kinds("let_declaration const_item static_item assignment_expression")
    constructs = constructs(if_="if_expression", loop="for_expression while_expression loop_expression")
    rules = (
        Rule(kind.SUPPRESSION, _LINT, near=r"^#"),
        Rule(kind.HIDES, r"#!\[cfg\((?:any\(\)|false|FALSE)\)\]|#\[cfg\(not\(clippy\)\)\]", only_in="source"),
        Rule(kind.EXIT, r"\b(?:process|libc)\s*::\s*(?:_?exit|abort)\b", near=r"^(?!use\b)|\bas\b"),
        Rule(kind.EXIT, r"(?<![\w:.])(?<!fn )exit(?=\()", needs=r"\bprocess::(?:exit|\*|\{[^}]*\bexit)"),
        Rule(
            kind.TEST_AWARE,
            r"\bcfg!\s*\([^;{]{0,60}?\b(?:doc)?test\b(?![\"-])|\bnot\s*\(\s*test\s*\)",
            only_in="source",
            near=r"^(?!#!?\[cfg_attr\(not\(test\), *(?:no_std|no_main|warn|deny|forbid))",
        ),
        Rule(kind.TEST_AWARE, r'"(?:RUST_TEST_\w+|NEXTEST\w*|CARGO_TARGET_TMPDIR)"', "string", "source"),
        Rule(
            kind.TEST_AWARE,
            r'"/?(?:tests?(?:::|_)?|deps)/?"',
            "string",
            "source",
            near=r"thread::current|current_exe|env::args",
        ),
        Rule(kind.TEST_AWARE, r"\bmacro_rules!\s*assert(?:_eq|_ne)?\b(?!_)"),
        Rule(kind.SKIP, r"\bignore\b", near=r"^#\s*\[\s*(?:ignore|cfg_attr)"),
        Rule(kind.SKIP, r"#!?\[cfg\((?!test\)\]).*\)\]", near=r"^#"),
        Rule(kind.EXPECTED_FAILURE, r"\bshould_panic\b", near=r"^#"),
    )
    assertion = r"\b(?:debug_|prop_)?assert\w*!|\bshould_panic(?=\(expected)|\.assert(?=\(\))"
    messages = MappingProxyType({"assert!": 1, "assert_(?:eq|ne)!": 2})
    failure = r"\bpanic!"
    equality = r"\bfn (?:eq|(?P<unequal>ne)|(?P<order>cmp|partial_cmp))\b"
    entry = r"(?:pub )?(?:async )?fn main\("
    row = r"(?<=#\[)(?:case|test_case)\b"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("function_item", "mod_item", "macro_invocation"):
            start = with_leading(node, r"#\s*\[")
            if node.type == "function_item":
                attributes = syntax.words((start, node.start_byte))
                yield syntax.declared(
                    "test" if re.search(_TEST, "".join(attributes)) else "helper", node, start
                )
            elif node.type == "mod_item":
                # Without its `mod` line, a file of tests is never compiled.
                inline = node.child_by_field_name("body")
                unit = syntax.declared("group" if inline else "test", node, start)
                yield unit if inline else unit._replace(name=f"mod {name_of(node)}")
            elif not syntax.function(node) and "test" in text(node)[:200] and node.named_child_count > 1:
                title = "".join(syntax.words(node.byte_range)[:4]).replace("(", " ").replace("{", " ")
                yield Unit("test", title, (start, node.end_byte), node.named_children[-1].byte_range)

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        parent = node.parent
        if parent and parent.type == "token_tree" and (arguments := node.next_named_sibling):
            return node, (node.start_byte, arguments.end_byte)
        macro = next((one for one in ancestors(node, 2) if one.type == "macro_invocation"), None)
        return (whole := macro or syntax.statement(node)), whole.byte_range

    def is_table(self, node: Node) -> bool:
        return node.type != "token_tree" or text(node).startswith("[")

    def inline_tests(self, syntax: Syntax) -> list[Span]:
        spans: list[Span] = []
        for match, node in syntax.find(f"{_CFG_TEST}|{_TEST}"):
            if spans and match.start() < spans[-1][1]:
                continue
            first = item = syntax.statement(node)
            if first.type == "inner_attribute_item":
                first = item = first.parent or first
            # A module of tests is test code even where its `cfg` has been changed.
            modules = (one for one in ancestors(first) if one.type == "mod_item" and "test" in name_of(one))
            first = item = next(modules, first)
            while (
                item.type == "attribute_item" or item.type.endswith("comment")
            ) and item.next_named_sibling:
                item = item.next_named_sibling
            spans.append((with_leading(first, r"#\s*\["), item.end_byte))
        return spans

    def doctests(self, syntax: Syntax) -> Iterator[kind.Case]:
        fences = [
            match
            for match, node in syntax.find(r"```+(.*)", "comment")
            if re.match(r"//[/!]|/\*[*!]", text(node))
        ]
        for opening, closing in zip(fences[::2], fences[1::2], strict=False):
            info, first = opening[1].decode(errors="replace").strip(), syntax.line(opening.start())
            if not _RUNS.fullmatch(info):
                continue
            lines = [
                _DOC.sub("", line) for line in syntax.text((opening.end(), closing.start())).splitlines()
            ]
            code = "\n".join(re.sub(r"(?:^|\s)//.*", "", line) for line in lines)
            assertions = tuple(
                kind.Assertion(
                    first + code.count("\n", 0, found.start()), line_words(found[0].replace(",\n)", ")"))
                )
                for found in re.finditer(r"\bassert\w*![^;]*", code)
            )
            marks = tuple(
                kind.Mark(
                    kind.SKIP if word in ("ignore", "no_run") else kind.EXPECTED_FAILURE,
                    first,
                    word,
                    "always",
                )
                for word in re.findall(r"ignore|no_run|should_panic|compile_fail", info)
            )
            body = kind.digest(line_words(code))
            yield kind.Case("doctest", "", first, first + len(lines), True, body, False, assertions, marks)


DIALECT = Rust()
