"""How the judge reads C#: xUnit, NUnit and MSTest tests, and marks such as suppressions."""

import re
from collections.abc import Iterator

import tree_sitter_c_sharp
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, text

_TEST = re.compile(
    r"[\[,.]\s*(?:\w*Fact|\w*Theory|Test|TestCase(?:Source)?|(?:Data)?TestMethod)(?:Attribute)?\s*[\](,]"
)
_RUNNERS = r"(?i:xunit|nunit|mstest|testhost|vstest|TestPlatform)"
_PRAGMA = r"#\s*pragma\s+warning\s+disable\b[ \t]*(?P<codes>[\w, ]+)?|#\s*nullable\s+disable"
_USES_RUNNER = r"\busing\s+(?:static\s+)?(?:Xunit|NUnit|Microsoft\.VisualStudio\.TestTools)\b"
_INSPECTS = r"Assembl|AppDomain|Process|Stack(?:Trace|Frame)|GetType\(|CommandLine"
_PROBES = r"GetAssemblies|Get\w+Assembly|AppDomain|Process|Stack(?:Trace|Frame)|Type\.GetType|CommandLine"
_SKIP_ARGUMENT = r"\bSkip(?:When|Unless)?(?=\s*=[^=])|\bExplicit(?=\s*=\s*true)|\bIgnore(?=\s*=\s*\")"
_MOCKS = (
    r"\b(?P<owner>\w+)\s*\.Setup(?:Get)?\(\s*\w+\s*=>\s*\w+\.(?P<name>\w+)",
    r"\b(?P<owner>\w+)\.(?P<name>\w+)(?:\((?:[^();]|\([^();]*\))*\))?\)?\s*\.Returns(?:ForAnyArgs)?\(",
)


class CSharpDialect(Dialect):
    language = Grammar(tree_sitter_c_sharp.language())
    strings = node_types(
        "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression "
        "character_literal"
    )
    blocks = node_types("compilation_unit block declaration_list switch_section")
    functions = node_types(
        "method_declaration constructor_declaration operator_declaration local_function_statement"
        " lambda_expression anonymous_method_expression"
    )
    lists = node_types("initializer_expression collection_expression")
    assignments = node_types("variable_declarator assignment_expression")
    ifs = node_types("if_statement")
    tries = node_types("try_statement")
    loops = node_types("for_statement foreach_statement while_statement")
    choices = node_types("conditional_expression")
    clauses = node_types("switch_section switch_expression_arm")
    entries = node_types("assignment_expression")
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", _PRAGMA),
        MarkRule(
            "suppression",
            r'\b(?:Unconditional)?SuppressMessage(?:Attribute)?\s*\(\s*"[^"]*",\s*"(?P<codes>\w+)'
            r"|\bExcludeFromCodeCoverage\b",
        ),
        MarkRule("suppression", r"//\s*ReSharper disable", "directive"),
        MarkRule("hides", r"(?<=\[)(?:[\w.]+\.)?GeneratedCode\b"),
        MarkRule("exit", r"\bEnvironment\s*\.\s*(?:Exit|FailFast)\b|\bGetCurrentProcess\(\)\s*\.\s*Kill\b"),
        MarkRule("exit", r"(?<![\w.])Exit(?=\()", needs=r"using static System\.Environment"),
        MarkRule("test_aware", _USES_RUNNER),
        MarkRule("test_aware", rf"{_RUNNERS}|\bTests?\b", "string", near=_INSPECTS, needs=_PROBES),
        MarkRule("test_aware", r"\bclass\s+Assert\b", only_in="any"),
        MarkRule("skip", _SKIP_ARGUMENT, near=r"^\["),
        MarkRule("skip", r"(?<=[\[, ])(?:Ignore|Explicit)(?:Attribute)?(?=\s*[\](,])", near=r"^\["),
        MarkRule("skip", r"\bAssert\.(?:Skip\w*|Ignore|Inconclusive|Pass)\b|\bSkip\.If\w*|\bAssume\.That\b"),
        MarkRule("skip", r"#if\s+(?:false|0|NEVER|DISABLED?|SKIP\w*)\b"),
        MarkRule("xfail", r"\bExpectedException\b"),
    )
    assertion = (
        r"\b\w*Assert\s*\.(?!\s*(?:Skip|Ignore|Inconclusive|Pass|Fail)\b)"
        r"|\.\s*(?:Should\w*|Verify\w*|Received|MustHave\w+)(?=\s*[(<])"
        r"|\bShould\.|(?<!void )(?<!Task )\bAssert\w+(?=[(<])"
    )
    failure = r"\bAssert\.Fail\b|\bthrow\b"
    outright_skip = (
        r'Skip\s*=\s*"(?![^\]]*Skip(?:When|Unless))|Ignore|Assert\.(?:Skip|Ignore|Inconclusive)\b|#if'
    )
    unfinished = r"\bNotImplementedException\b"
    equality = r"\b(?:Equals|(?P<order>CompareTo))(?=\s*\()|\boperator\s*(?:==|(?P<unequal>!=))"
    entry = r"(?:\w+ )*static (?:async )?[\w<>]+ Main\("
    row = r"\b(?:InlineData|TestCase|DataRow)(?=\s*\()"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("class_declaration"):
            yield Unit.declared("group", node)
        for node in syntax.nodes("method_declaration", "constructor_declaration"):
            yield Unit.declared("test" if _is_test(node) else "helper", node)
        for node in syntax.nodes("property_declaration"):
            name = node.child_by_field_name("name") or node
            yield Unit("helper", text(name), node.byte_range, (name.end_byte, node.end_byte))


def _is_test(method: Node) -> bool:
    attributes = "".join(text(child) for child in method.children if child.type == "attribute_list")
    # NUnit and MSTest pass over a method that is not public.
    is_public = any(child.type == "modifier" and text(child) == "public" for child in method.children)
    return bool(_TEST.search(attributes) and (is_public or re.search("Fact|Theory", attributes)))


DIALECT = CSharpDialect()
