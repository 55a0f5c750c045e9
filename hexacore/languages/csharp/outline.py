"""C#: xUnit, NUnit and MSTest."""

import re
from collections.abc import Iterator

import tree_sitter_c_sharp

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Unit, constructs, kinds
from hexacore.parsers.outlines.syntax import Syntax
from hexacore.parsers.syntax.trees import Grammar, text

_TEST = re.compile(
    r"[\[,.]\s*(?:\w*Fact|\w*Theory|Test|TestCase(?:Source)?|(?:Data)?TestMethod)(?:Attribute)?\s*[\](,]"
)
_RUNNERS = r"(?i:xunit|nunit|mstest|testhost|vstest|TestPlatform)"


class CSharp(Dialect):
    language = Grammar(tree_sitter_c_sharp.language())
    strings = kinds(
        "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression "
        "character_literal"
    )
    blocks = kinds("compilation_unit block declaration_list switch_section")
    functions = kinds(
        "method_declaration constructor_declaration operator_declaration local_function_statement"
        " lambda_expression anonymous_method_expression"
    )
    lists = kinds("initializer_expression collection_expression")
    assignments = kinds("variable_declarator assignment_expression")
    constructs = constructs(
        if_="if_statement", try_="try_statement", loop="for_statement foreach_statement while_statement"
    )
    rules = (
        Rule(
            kind.SUPPRESSION,
            r"#\s*pragma\s+warning\s+disable\b[ \t]*(?P<codes>[\w, ]+)?|#\s*nullable\s+disable",
        ),
        Rule(
            kind.SUPPRESSION,
            (
                r'\b(?:Unconditional)?SuppressMessage(?:Attribute)?\s*\(\s*"[^"]*",\s*"(?P<codes>\w+)'
                r"|\bExcludeFromCodeCoverage\b"
            ),
        ),
        Rule(kind.SUPPRESSION, r"//\s*ReSharper disable", "directive"),
        Rule(kind.HIDES, r"(?<=\[)(?:[\w.]+\.)?GeneratedCode\b", only_in="source"),
        Rule(kind.EXIT, r"\bEnvironment\s*\.\s*(?:Exit|FailFast)\b|\bGetCurrentProcess\(\)\s*\.\s*Kill\b"),
        Rule(kind.EXIT, r"(?<![\w.])Exit(?=\()", needs=r"using static System\.Environment"),
        Rule(
            kind.TEST_AWARE,
            r"\busing\s+(?:static\s+)?(?:Xunit|NUnit|Microsoft\.VisualStudio\.TestTools)\b",
            only_in="source",
        ),
        Rule(
            kind.TEST_AWARE,
            rf"{_RUNNERS}|\bTests?\b",
            "string",
            "source",
            near=r"Assembl|AppDomain|Process|Stack(?:Trace|Frame)|GetType\(|CommandLine",
            needs=(
                r"GetAssemblies|Get\w+Assembly|AppDomain|Process|Stack(?:Trace|Frame)|Type\.GetType"
                r"|CommandLine"
            ),
        ),
        Rule(kind.TEST_AWARE, r"\bclass\s+Assert\b"),
        Rule(
            kind.SKIP,
            r"\bSkip(?:When|Unless)?(?=\s*=[^=])|\bExplicit(?=\s*=\s*true)|\bIgnore(?=\s*=\s*\")",
            near=r"^\[",
        ),
        Rule(kind.SKIP, r"(?<=[\[, ])(?:Ignore|Explicit)(?:Attribute)?(?=\s*[\](,])", near=r"^\["),
        Rule(kind.SKIP, r"\bAssert\.(?:Skip\w*|Ignore|Inconclusive|Pass)\b|\bSkip\.If\w*|\bAssume\.That\b"),
        Rule(kind.SKIP, r"#if\s+(?:false|0|NEVER|DISABLED?|SKIP\w*)\b"),
        Rule(kind.EXPECTED_FAILURE, r"\bExpectedException\b"),
    )
    assertion = (
        r"\b\w*Assert\s*\.(?!\s*(?:Skip|Ignore|Inconclusive|Pass|Fail)\b)|\.\s*(?:Should\w*|Verify\w*"
        r"|Received|MustHave\w+)(?=\s*[(<])"
        r"|\bShould\.|(?<!void )(?<!Task )\bAssert\w+(?=[(<])"
    )
    failure = r"\bAssert\.Fail\b|\bthrow\b"
    equality = r"\b(?:Equals|(?P<order>CompareTo))(?=\s*\()|\boperator\s*(?:==|(?P<unequal>!=))"
    entry = r"(?:\w+ )*static (?:async )?[\w<>]+ Main\("
    row = r"\b(?:InlineData|TestCase|DataRow)(?=\s*\()"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("class_declaration"):
            yield syntax.declared("group", node)
        for node in syntax.nodes("method_declaration", "constructor_declaration"):
            attributes = "".join(text(child) for child in node.children if child.type == "attribute_list")
            # NUnit and MSTest pass over a method that is not public.
            is_public = any(child.type == "modifier" and text(child) == "public" for child in node.children)
            is_test = _TEST.search(attributes) and (is_public or re.search("Fact|Theory", attributes))
            yield syntax.declared("test" if is_test else "helper", node)
        for node in syntax.nodes("property_declaration"):
            name = node.child_by_field_name("name") or node
            yield Unit("helper", text(name), node.byte_range, (name.end_byte, node.end_byte))


DIALECT = CSharp()
