"""PHP: PHPUnit and Pest."""

import re
from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_php

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Unit, constructs, kinds
from hexacore.parsers.outlines.syntax import Syntax, name_of, with_leading
from hexacore.parsers.syntax.trees import Grammar, ancestors, text


class Php(Dialect):
    language = Grammar(tree_sitter_php.language_php())
    strings = kinds("string encapsed_string heredoc nowdoc text")
    blocks = kinds("program compound_statement declaration_list case_statement colon_block")
    functions = kinds("function_definition method_declaration anonymous_function arrow_function")
    lists = kinds("array_creation_expression")
    assignments = kinds(
        "assignment_expression augmented_assignment_expression const_element property_element"
    )
    constructs = constructs(
        if_="if_statement", try_="try_statement", loop="for_statement foreach_statement while_statement"
    )
    # `$this->assertSame` and `self::assertSame` are one call.
    synonyms = MappingProxyType({"self": "$this", "static": "$this", "::": "->"})
    rules = (
        Rule(
            kind.SUPPRESSION,
            (
                r"(?<![`\w] )(?<!`)(?:@phpstan-ignore[\w-]*|@psalm-suppress|@codingStandardsIgnore\w+"
                r"|@codeCoverageIgnore\w*|@SuppressWarnings)"
            ),
            "comment",
        ),
        Rule(
            kind.SUPPRESSION,
            r"(?<![`\w] )(?<!`)@?phpcs:(?:ignoreFile|ignore|disable)\b(?:[ \t]+(?P<codes>\w[\w.,]*))?",
            "comment",
        ),
        Rule(kind.EXIT, r"(?<![\w$>:])(?<!function )(?<!const )(?<!case )(?i:exit|die)\b(?=\s*[(;])"),
        Rule(
            kind.TEST_AWARE,
            r"\brunningUnitTests\b|\bPHPUnit\\\w+|\bPHPUNIT_\w+|\bMockery(?=::)",
            only_in="source",
        ),
        Rule(
            kind.TEST_AWARE,
            r"(?i:phpunit|\bpest\b)|Test\b",
            "string",
            "source",
            near=r"defined\(|class_exists|argv|\$_SERVER|getenv|backtrace|\['(?:class|file|function)'\]",
        ),
        Rule(
            kind.TEST_AWARE,
            r"""["']testing["']""",
            "string",
            "source",
            near=r"(?i)environment\(|APP_ENV|app\.env",
        ),
        Rule(kind.TEST_AWARE, r"\bfunction assert(?:Same|Equals|True|False)\b", only_in="test"),
        Rule(kind.SKIP, r"\bmarkTest(?:Skipped|Incomplete)\b|(?<=#\[)Requires\w+"),
        Rule(kind.SKIP, r"(?<=->)(?:skip\w*|todo)(?=\()", near=r"^(?:it|test|describe|beforeEach)\("),
        Rule(kind.SKIP, r"@requires\b.*", "comment"),
        Rule(kind.FOCUS, r"(?<=->)only(?=\(\))", near=r"^(?:it|test|describe)\("),
        Rule(kind.EXPECTED_FAILURE, r"(?<=->)fails(?=\()", near=r"^(?:it|test)\("),
        Rule(kind.EXPECTED_FAILURE, r"\bexpectException(?=\()"),
    )
    assertion = (
        r"(?<!function )(?<![\w$])(?:assert\w*|expect(?:s|Exception\w*|Output\w+)?|should(?:Not)?"
        r"(?:Receive|Have\w+))(?=\s*\()"
    )
    failure = r"(?<=\$this->)fail(?=\()|\bthrow\b"
    equality = (
        r"(?<=function )(?:equals?(?:To)?|isEqual(?:To)?|(?:is)?[sS]ame(?:Value)?As|(?P<order>compareTo))\b"
    )
    row = r"\bTestWith(?=\()"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called(r"(?<![\w$>:])(?:(?P<group>describe)|it|test)(?=\s*\()")
        for node in syntax.nodes("class_declaration", "trait_declaration"):
            yield syntax.declared("group", node, with_leading(node, r"/\*\*"))
        for node in syntax.nodes("method_declaration", "function_definition"):
            unit = syntax.declared("helper", node, with_leading(node, r"/\*\*"))
            head = syntax.text((unit.span[0], unit.body[0]))
            marked = name_of(node).startswith("test") or re.search(r"@test\b|[\[,\\ ]Test\s*[\],]", head)
            hidden = re.search(r"\b(?:private|protected) (?:static )?function\b", head)
            abstract = any(text(one).startswith("abstract") for one in ancestors(node, 2))
            is_test = marked and not hidden and node.type == "method_declaration"
            yield (
                unit._replace(kind="test")
                if is_test and not (abstract and syntax.path.endswith("Test.php"))
                else unit
            )


DIALECT = Php()
