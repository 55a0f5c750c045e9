"""Go: the testing package, its examples, testify and Ginkgo."""

import re
from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_go

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Unit, constructs, kinds
from hexacore.parsers.outlines.doctests import line_words
from hexacore.parsers.outlines.syntax import Syntax, name_of
from hexacore.parsers.syntax.trees import Grammar, text

_T = r"\b(?:t|tb|tt|b|f|T\(\))\s*\.\s*"
# A constraint that every ordinary build meets: an old version of Go, or not being some special build.
_MET = (
    r"(?!(?:[ &,]*(?:go1\.(?:1?\d|2[0-4])\b|!(?!linux|darwin|windows|unix|amd64|arm64|cgo|gc\b"
    r"|go1)\w++))+ *$)"
)


class Go(Dialect):
    language = Grammar(tree_sitter_go.language())
    strings = kinds("interpreted_string_literal raw_string_literal rune_literal")
    blocks = kinds("source_file block statement_list")
    functions = kinds("function_declaration method_declaration func_literal")
    lists = kinds("literal_value")
    assignments = kinds("short_var_declaration assignment_statement var_spec const_spec")
    constructs = constructs(if_="if_statement", loop="for_statement")
    synonyms = MappingProxyType({"require": "assert", ":=": "="})
    rules = (
        Rule(kind.SUPPRESSION, r"//\s*nolint\b(?::(?P<codes>[\w,-]+))?", "directive"),
        Rule(
            kind.SUPPRESSION,
            r"//\s*(?:lint:(?:file-)?ignore (?P<codes>[\w,]+)|#nosec|revive:disable)",
            "directive",
        ),
        Rule(kind.HIDES, rf"//(?:go:build| ?\+build)(?= ){_MET}", "directive", "source"),
        Rule(kind.HIDES, r"//(?:go:build| ?\+build) .*\b(?:ignore|never|false)\b", "directive", "source"),
        Rule(kind.SKIP, rf"//go:build {_MET}.*", "directive"),
        Rule(kind.SKIP, rf"// ?\+build {_MET}.*", "directive", needs=r"\A(?![\s\S]*//go:build)"),
        Rule(
            kind.EXIT,
            r"\b(?!cli\b)\w+\s*\.\s*Exit\b(?=\()|\bos\.Exit\b|\bruntime\.Goexit\b",
            needs=r'"(?:os|syscall|runtime)"',
        ),
        Rule(kind.TEST_AWARE, r"\btesting\.(?:Testing|Short|Verbose)\b", only_in="source"),
        Rule(
            kind.TEST_AWARE,
            r'\bos\.Getenv\("(?:\w*(?:ENV|MODE)\w*"\)\s*[!=]=\s*"test(?:ing)?"|TESTING"\))',
            only_in="source",
        ),
        Rule(kind.TEST_AWARE, r'"testing"', "string", "source", near=r"^import\b"),
        Rule(
            kind.TEST_AWARE,
            r'"(?:-?-?test\.\w*|\.test(?:\.exe)?|_test(?:\.go)?|testing\.\w*|GO_TEST\w*)"',
            "string",
            "source",
            near=r"os\.|flag\.|strings\.|runtime\.",
        ),
        Rule(kind.STEERS, r"\bfunc TestMain\b", needs=r"\A(?![\s\S]*(?:\bm\.Run\(|[(,]\s*m\s*[,)]))"),
        Rule(kind.STEERS, r'\bflag\.Set\("test\.(?:run|skip|short|list)"'),
        Rule(
            kind.SKIP,
            r"\.\s*Skip(?:f|Now)?(?=\()|\b[sS]kip\w*(?=\(t\b)|\b[XP](?:It|Describe|Context|Entry)(?=\()",
            near=rf"{_T}|^\w+\(",
        ),
        Rule(kind.FOCUS, r"\bF(?:It|Describe|Context|Entry)(?=\()"),
    )
    assertion = (
        r"\b(?:assert|require|is|qt)\s*\.\s*[A-Z]\w*(?<!New)(?=\()|\b(?:s|suite)\.(?:Require|Assert|Equal"
        r"|True|False|NoError|Len|Nil)|\bExpect(?=\()|(?<!func )\b(?:assert|expect|check|verify)\w*"
        r"(?=\(t\b)"
    )
    messages = MappingProxyType(
        {
            r"assert\.(?:True|False|(?:Not)?(?:Nil|Empty|Zero)|(?:No)?Error)": 2,
            r"assert\.(?:(?:Not)?(?:Equal|Contains)|EqualValues|EqualError|ErrorIs|Len)": 3,
        }
    )
    failure = rf"{_T}(?:Errorf?|Fatalf?|Fail(?:Now)?)(?=\()"
    equality = r"\b(?:Equals?|(?P<order>Compare|Cmp))(?=\()|\bIs(?=\(\w+ error\))"
    entry = r"func main\(\)"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for node in syntax.nodes("function_declaration", "method_declaration"):
            name = name_of(node)
            is_test = re.match(r"(?:Test|Fuzz)(?![a-z])", name) and name != "TestMain"
            yield syntax.declared("test" if is_test else "helper", node)
        yield from syntax.called(r"\b[FXP]?(?:(?P<group>Describe|Context|When)|It)(?=\()")

    def doctests(self, syntax: Syntax) -> Iterator[kind.Case]:
        """An example runs only if it says what it prints."""
        for match, comment in syntax.find(r"//\s*(?i:(?:unordered )?output):", "directive"):
            function = syntax.function(comment)
            if function and name_of(function).startswith("Example"):
                line = syntax.line(match.start())
                output = line_words(syntax.text((match.start(), function.end_byte - 1)).replace("//", ""))
                body = kind.digest(line_words(text(function.child_by_field_name("body"))))
                assertions = (kind.Assertion(line, output),)
                yield kind.Case(name_of(function), "example", line, line, True, body, False, assertions)


DIALECT = Go()
