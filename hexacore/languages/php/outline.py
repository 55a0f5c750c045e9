"""How the judge reads PHP: PHPUnit and Pest tests, and marks such as suppressions."""

import re
from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_php
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, ancestors, name_of, start_with_attributes, text

_PHPCS = r"(?<![`\w] )(?<!`)@?phpcs:(?:ignoreFile|ignore|disable)\b(?:[ \t]+(?P<codes>\w[\w.,]*))?"
_PROBES = r"defined\(|class_exists|argv|\$_SERVER|getenv|backtrace|\['(?:class|file|function)'\]"
_MOCKS = (
    r"""\b(?P<owner>\w+)\s*(?:->expects\([^;]*?\)\s*)?(?:->|::)(?:method|shouldReceive|allows)"""
    r"""\(["'](?P<name>\w+)""",
)


class PhpDialect(Dialect):
    language = Grammar(tree_sitter_php.language_php())
    strings = node_types("string encapsed_string heredoc nowdoc text")
    blocks = node_types("program compound_statement declaration_list case_statement colon_block")
    functions = node_types("function_definition method_declaration anonymous_function arrow_function")
    lists = node_types("array_creation_expression")
    assignments = node_types(
        "assignment_expression augmented_assignment_expression const_element property_element"
    )
    ifs = node_types("if_statement")
    tries = node_types("try_statement")
    loops = node_types("for_statement foreach_statement while_statement")
    choices = node_types("else_if_clause conditional_expression")
    clauses = node_types("case_statement match_conditional_expression")
    entries = node_types("array_element_initializer")
    # `$this->assertSame` and `self::assertSame` are one call.
    synonyms = MappingProxyType({"self": "$this", "static": "$this", "::": "->"})
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule(
            "suppression",
            r"(?<![`\w] )(?<!`)(?:@phpstan-ignore[\w-]*|@psalm-suppress|@codingStandardsIgnore\w+"
            r"|@codeCoverageIgnore\w*|@SuppressWarnings)",
            "comment",
        ),
        MarkRule("suppression", _PHPCS, "comment"),
        MarkRule("exit", r"(?<![\w$>:])(?<!function )(?<!const )(?<!case )(?i:exit|die)\b(?=\s*[(;])"),
        MarkRule("test_aware", r"\brunningUnitTests\b|\bPHPUnit\\\w+|\bPHPUNIT_\w+|\bMockery(?=::)"),
        MarkRule("test_aware", r"(?i:phpunit|\bpest\b)|Test\b", "string", near=_PROBES),
        MarkRule("test_aware", r"""["']testing["']""", "string", near=r"(?i)environment\(|APP_ENV|app\.env"),
        MarkRule("test_aware", r"\bfunction assert(?:Same|Equals|True|False)\b", only_in="test"),
        MarkRule("skip", r"\bmarkTest(?:Skipped|Incomplete)\b|(?<=#\[)Requires\w+"),
        MarkRule("skip", r"(?<=->)(?:skip\w*|todo)(?=\()", near=r"^(?:it|test|describe|beforeEach)\("),
        MarkRule("skip", r"@requires\b.*", "comment"),
        MarkRule("focus", r"(?<=->)only(?=\(\))", near=r"^(?:it|test|describe)\("),
        MarkRule("xfail", r"(?<=->)fails(?=\()", near=r"^(?:it|test)\("),
        MarkRule("xfail", r"\bexpectException(?=\()"),
    )
    assertion = (
        r"(?<!function )(?<![\w$])(?:assert\w*|expect(?:s|Exception\w*|Output\w+)?|should(?:Not)?"
        r"(?:Receive|Have\w+))(?=\s*\()"
    )
    failure = r"(?<=\$this->)fail(?=\()|\bthrow\b"
    outright_skip = r"markTest|todo\b|skip\(\s*(?:[\"')]|true\b)"
    equality = (
        r"(?<=function )(?:equals?(?:To)?|isEqual(?:To)?|(?:is)?[sS]ame(?:Value)?As|(?P<order>compareTo))\b"
    )
    exit_with_message = "die"
    row = r"\bTestWith(?=\()"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called_units(r"(?<![\w$>:])(?:(?P<group>describe)|it|test)(?=\s*\()")
        for node in syntax.nodes("class_declaration", "trait_declaration"):
            yield Unit.declared("group", node, start_with_attributes(node, r"/\*\*"))
        for node in syntax.nodes("method_declaration", "function_definition"):
            unit = Unit.declared("helper", node, start_with_attributes(node, r"/\*\*"))
            yield unit._replace(kind="test") if _is_test(syntax.path, node, syntax.head(unit)) else unit


def _is_test(path: str, function: Node, head: str) -> bool:
    is_marked = name_of(function).startswith("test") or re.search(r"@test\b|[\[,\\ ]Test\s*[\],]", head)
    is_hidden = re.search(r"\b(?:private|protected) (?:static )?function\b", head)
    # An abstract class in a file with another name is a base for test classes, which run its tests.
    is_abstract = any(text(outer).startswith("abstract") for outer in ancestors(function, 2))
    never_runs = is_hidden or (is_abstract and path.endswith("Test.php"))
    return function.type == "method_declaration" and bool(is_marked) and not never_runs


DIALECT = PhpDialect()
