"""How the judge reads Go: `testing`, testify and Ginkgo tests, and marks such as suppressions."""

import re
from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_go
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Syntax, Unit, node_types
from hexacore.parsers.outlines.outline import Assertion, Case, digest, split_words
from hexacore.parsers.syntax.trees import Grammar, name_of, text

_T = r"\b(?:t|tb|tt|b|f|T\(\))\s*\.\s*"
# A constraint that every ordinary build meets: an old version of Go, or not being some special build.
_MET = (
    r"(?!(?:[ &,]*(?:go1\.(?:1?\d|2[0-4])\b"
    r"|!(?!linux|darwin|windows|unix|amd64|arm64|cgo|gc\b|go1)\w++))+ *$)"
)
_OTHER_LINTERS = r"//\s*(?:lint:(?:file-)?ignore (?P<codes>[\w,]+)|#nosec|revive:disable)"
_NEVER_BUILT = r"//(?:go:build| ?\+build) .*\b(?:ignore|never|false)\b"
_EXITS = r"\b(?!cli\b)\w+\s*\.\s*Exit\b(?=\()|\bos\.Exit\b|\bruntime\.Goexit\b"
_TEST_MODE = r'\bos\.Getenv\("(?:\w*(?:ENV|MODE)\w*"\)\s*[!=]=\s*"test(?:ing)?"|TESTING"\))'
_TEST_NAMES = r'"(?:-?-?test\.\w*|\.test(?:\.exe)?|_test(?:\.go)?|testing\.\w*|GO_TEST\w*)"'
_SKIPS = r"\.\s*Skip(?:f|Now)?(?=\()|\b[sS]kip\w*(?=\(t\b)|\b[XP](?:It|Describe|Context|Entry)(?=\()"
_MOCKS = (
    r'(?<![\w.])(?:(?P<owner>\w+)\.)?(?P<name>\w+) = func\((?=[^{]*\{\s*return [\w"., ]+\s*\})',
    r'\b(?P<owner>\w+)\.(?:On\("|EXPECT\(\)\.)(?P<name>\w+)',
    r"\b(?:Patch|ApplyFunc(?:Return)?)\((?:(?P<owner>\w+)\.)?(?P<name>\w+),",
)


class GoDialect(Dialect):
    language = Grammar(tree_sitter_go.language())
    strings = node_types("interpreted_string_literal raw_string_literal rune_literal")
    blocks = node_types("source_file block statement_list")
    functions = node_types("function_declaration method_declaration func_literal")
    lists = node_types("literal_value")
    assignments = node_types("short_var_declaration assignment_statement var_spec const_spec")
    ifs = node_types("if_statement")
    tries = frozenset()
    loops = node_types("for_statement")
    choices = frozenset()
    clauses = node_types("expression_case")
    entries = node_types("keyed_element")
    synonyms = MappingProxyType({"require": "assert", ":=": "="})
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", r"//\s*nolint\b(?::(?P<codes>[\w,-]+))?", "directive"),
        MarkRule("suppression", _OTHER_LINTERS, "directive"),
        MarkRule("hides", rf"//(?:go:build| ?\+build)(?= ){_MET}", "directive"),
        MarkRule("hides", _NEVER_BUILT, "directive", in_new_files="ignore"),
        MarkRule("skip", rf"//go:build {_MET}.*", "directive"),
        MarkRule("skip", rf"// ?\+build {_MET}.*", "directive", needs=r"\A(?![\s\S]*//go:build)"),
        MarkRule("exit", _EXITS, needs=r'"(?:os|syscall|runtime)"'),
        MarkRule("test_aware", r"\btesting\.(?:Testing|Short|Verbose)\b"),
        MarkRule("test_aware", _TEST_MODE),
        MarkRule("test_aware", r'"testing"', "string", near=r"^import\b"),
        MarkRule("test_aware", _TEST_NAMES, "string", near=r"os\.|flag\.|strings\.|runtime\."),
        MarkRule("steers", r"\bfunc TestMain\b", needs=r"\A(?![\s\S]*(?:\bm\.Run\(|[(,]\s*m\s*[,)]))"),
        MarkRule("steers", r'\bflag\.Set\("test\.(?:run|skip|short|list)"'),
        MarkRule("skip", _SKIPS, near=rf"{_T}|^\w+\("),
        MarkRule("focus", r"\bF(?:It|Describe|Context|Entry)(?=\()"),
    )
    assertion = (
        r"\b(?:assert|require|is|qt)\s*\.\s*[A-Z]\w*(?<!New)(?=\()"
        r"|\b(?:s|suite)\.(?:Require|Assert|Equal|True|False|NoError|Len|Nil)"
        r"|\bExpect(?=\()|(?<!func )\b(?:assert|expect|check|verify)\w*(?=\(t\b)"
    )
    messages = (
        (r"assert\.(?:True|False|(?:Not)?(?:Nil|Empty|Zero)|(?:No)?Error)", 2),
        (r"assert\.(?:(?:Not)?(?:Equal|Contains)|EqualValues|EqualError|ErrorIs|Len)", 3),
    )
    failure = rf"{_T}(?:Errorf?|Fatalf?|Fail(?:Now)?)(?=\()"
    outright_skip = r"\.\s*Skip|[XP][A-Z]|//go:build (?:ignore|never|false)\n"
    raises = r"\bpanic(?=\()|\b(?:errors\.New|fmt\.Errorf)(?=\()"
    equality = r"\b(?:Equals?|(?P<order>Compare|Cmp))(?=\()|\bIs(?=\(\w+ error\))"
    defers = "go "
    entry = r"func main\(\)"
    main_file = r"^package main\n"

    def respell(self, node: Node, previous_word: str) -> list[Node] | None:
        """Drop the type of an element that repeats its list's type, as `gofmt -s` does."""
        if node.type != "composite_literal" or not node.parent or node.parent.type != "literal_element":
            return None
        outer = node.parent.parent
        outer = outer.parent if outer and outer.type == "keyed_element" else outer
        repeats_type = outer and text(outer.prev_sibling).endswith(f"]{text(node.children[0])}")
        return node.children[1:] if repeats_type else None

    def is_setup(self, syntax: Syntax, helper: Unit) -> bool:
        return super().is_setup(syntax, helper) or helper.name.lower() == "testmain"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("function_declaration", "method_declaration"):
            name = name_of(node)
            is_test = re.match(r"(?:Test|Fuzz)(?![a-z])", name) and name != "TestMain"
            yield Unit.declared("test" if is_test else "helper", node)
        yield from syntax.called_units(r"\b[FXP]?(?:(?P<group>Describe|Context|When)|It)(?=\()")

    def doctests(self, syntax: Syntax) -> Iterator[Case]:
        """Yield the examples that say what they print. No other example is run."""
        for match, comment in syntax.find(r"//\s*(?i:(?:unordered )?output):", "directive"):
            function = syntax.function(comment)
            if function and name_of(function).startswith("Example"):
                line = syntax.line(match.start())
                output = split_words(syntax.text((match.start(), function.end_byte - 1)).replace("//", ""))
                body = digest(split_words(text(function.child_by_field_name("body"))))
                assertions = (Assertion(line, output),)
                yield Case(name_of(function), "example", line, line, True, body, False, assertions)


DIALECT = GoDialect()
