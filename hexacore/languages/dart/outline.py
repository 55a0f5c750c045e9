"""Dart: package:test and flutter_test."""

from collections.abc import Iterator

import tree_sitter_dart
from tree_sitter import Node

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Span, Unit, constructs, kinds
from hexacore.parsers.outlines.syntax import Syntax, name_of
from hexacore.parsers.syntax.trees import Grammar

_IN_HEAD = r"^(?:\w*[tT]est\w*|group)\b"


class Dart(Dialect):
    language = Grammar(tree_sitter_dart.language())
    strings = kinds("string_literal")
    blocks = kinds("program block class_body")
    functions = kinds("function_body function_expression_body")
    lists = kinds("list_literal set_or_map_literal")
    assignments = kinds(
        "initialized_variable_definition initialized_identifier static_final_declaration "
        "assignment_expression"
    )
    constructs = constructs(if_="if_statement", try_="try_statement", loop="for_statement while_statement")
    rules = (
        Rule(
            kind.SUPPRESSION,
            r"//+\s*ignore(?:_for_file)?\s*:\s*(?P<codes>[\w=]+(?:\s*,\s*[\w=]+)*)",
            "directive",
        ),
        Rule(kind.SUPPRESSION, r"//\s*coverage:ignore", "directive"),
        Rule(kind.EXIT, r"(?:(?<![\w.])(?<!void )|(?<=\bio\.))exit(?=\s*\()", needs=r"dart:io|^part of"),
        Rule(
            kind.TEST_AWARE,
            r"\bFLUTTER_TEST\b|package:(?:flutter_test|test|test_api|matcher)/",
            "string",
            "source",
            near=r"^import|[eE]nvironment",
        ),
        Rule(
            kind.TEST_AWARE,
            r"_test\b|\btest\b|Test\w*Binding|#test",
            "string",
            "source",
            near=r"Platform\.(?:script|executable)|StackTrace|runtimeType",
        ),
        Rule(kind.TEST_AWARE, r"#test\.\w+|\bTestWidgetsFlutterBinding\b", only_in="source"),
        Rule(kind.TEST_AWARE, r"\bvoid expect(?=\()", only_in="test", needs=r"package:(?:flutter_)?test/"),
        Rule(
            kind.SKIP, r"\b(?:skip(?=\s*:\s*(?!false|null|\d)\S)|testOn(?=\s*:))", near=rf"{_IN_HEAD}|^expect"
        ),
        Rule(kind.SKIP, r"@(?:Skip|TestOn)\b|\bmarkTestSkipped\b"),
        Rule(kind.FOCUS, r"\bsolo(?=\s*:\s*true)"),
    )
    assertion = (
        r"(?<![\w.])(?<!void )(?:expect(?!ed)\w*|verify\w*|assert|check)(?=\s*\()|\b(?:expect|errors)"
        r"(?=: *\()"
    )
    failure = r"(?<![\w.])fail(?=\()|\bthrow\b"
    equality = r"\boperator\s*==|(?<=bool )equals\b|(?<=int )(?P<order>compareTo)\b"
    entry = r"(?:[\w<>]+ )?main\("

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        # bloc_test takes its expectations as arguments.
        label = node.parent
        whole = label.parent if label and label.type == "label" and label.parent else syntax.statement(node)
        return whole, whole.byte_range

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called(
            r"(?<![\w.])(?:(?P<group>group)|test|testWidgets|\w+Test|testGoldens)(?=\s*[(<])"
        )
        for body in syntax.nodes("function_body"):
            signature = body.prev_named_sibling
            if signature and signature.type == "function_signature":
                role = "group" if name_of(signature) == "main" else "helper"
                yield Unit(role, name_of(signature), (signature.start_byte, body.end_byte), body.byte_range)


DIALECT = Dart()
