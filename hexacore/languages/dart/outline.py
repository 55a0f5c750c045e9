"""How the judge reads Dart: package:test and flutter_test tests, and marks such as suppressions."""

from collections.abc import Iterator

import tree_sitter_dart
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Declaration, Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, name_of, start_with_attributes

_IN_HEAD = r"^(?:\w*[tT]est\w*|group)\b"
_IGNORE = r"//+\s*ignore(?:_for_file)?\s*:\s*(?P<codes>[\w=]+(?:\s*,\s*[\w=]+)*)"
_RUNNERS = r"\bFLUTTER_TEST\b|package:(?:flutter_test|test|test_api|matcher)/"
_PROBES = r"Platform\.(?:script|executable)|StackTrace|runtimeType"
_SKIP_ARGUMENT = r"\b(?:skip(?=\s*:\s*(?!false|null|\d)\S)|testOn(?=\s*:))"
_MOCK = r"\bwhen\(\s*(?:\(\)\s*=>\s*)?(?P<owner>\w+)\.(?P<name>\w+)"


class DartDialect(Dialect):
    language = Grammar(tree_sitter_dart.language())
    strings = node_types("string_literal")
    blocks = node_types("program block class_body")
    functions = node_types("function_body function_expression_body")
    lists = node_types("list_literal set_or_map_literal")
    assignments = node_types(
        "initialized_variable_definition initialized_identifier static_final_declaration "
        "assignment_expression"
    )
    ifs = node_types("if_statement")
    tries = node_types("try_statement")
    loops = node_types("for_statement while_statement")
    choices = node_types("conditional_expression")
    clauses = node_types("switch_statement_case switch_expression_case")
    entries = node_types("pair")
    mark_rules = (
        MarkRule("mock", _MOCK),
        MarkRule("suppression", _IGNORE, "directive"),
        MarkRule("suppression", r"//\s*coverage:ignore", "directive"),
        MarkRule("exit", r"(?:(?<![\w.])(?<!void )|(?<=\bio\.))exit(?=\s*\()", needs=r"dart:io|^part of"),
        MarkRule("test_aware", _RUNNERS, "string", near=r"^import|[eE]nvironment"),
        MarkRule("test_aware", r"_test\b|\btest\b|Test\w*Binding|#test", "string", near=_PROBES),
        MarkRule("test_aware", r"#test\.\w+|\bTestWidgetsFlutterBinding\b"),
        MarkRule("test_aware", r"\bvoid expect(?=\()", only_in="test", needs=r"package:(?:flutter_)?test/"),
        MarkRule("skip", _SKIP_ARGUMENT, near=rf"{_IN_HEAD}|^expect"),
        MarkRule("skip", r"@(?:Skip|TestOn)\b|\bmarkTestSkipped\b"),
        MarkRule("focus", r"\bsolo(?=\s*:\s*true)"),
    )
    assertion = (
        r"(?<![\w.])(?<!void )(?:expect(?!ed)\w*|verify\w*|assert|check)(?=\s*\()|\b(?:expect|errors)"
        r"(?=: *\()"
    )
    failure = r"(?<![\w.])fail(?=\()|\bthrow\b"
    outright_skip = r"skip\s*:\s*(?:true\b|[\"'])|@Skip|markTestSkipped"
    unfinished = r"\bUnimplementedError\b"
    equality = r"\boperator\s*==|(?<=bool )equals\b|(?<=int )(?P<order>compareTo)\b"
    entry = r"(?:[\w<>]+ )?main\("

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        # bloc_test takes its expectations as arguments.
        label = node.parent
        whole = label.parent if label and label.type == "label" and label.parent else syntax.statement(node)
        return whole, whole.byte_range

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called_units(
            r"(?<![\w.])(?:(?P<group>group)|test|testWidgets|\w+Test|testGoldens)(?=\s*[(<])"
        )
        for body in syntax.nodes("function_body"):
            signature = body.prev_named_sibling
            if signature and signature.type == "function_signature":
                name, span = name_of(signature), (signature.start_byte, body.end_byte)
                yield Unit("group" if name == "main" else "helper", name, span, body.byte_range)

    def declarations(self, syntax: Syntax) -> Iterator[Declaration]:
        for body in syntax.nodes("function_body"):
            signature = body.prev_named_sibling or body
            if name := next(filter(None, map(name_of, (signature, *signature.named_children))), ""):
                yield Declaration(name, start_with_attributes(signature, "@"), body, body)


DIALECT = DartDialect()
