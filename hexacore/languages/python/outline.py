"""Python: pytest, unittest and doctest."""

import re
from collections.abc import Iterable, Iterator
from types import MappingProxyType

import tree_sitter_python
from tree_sitter import Node

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Span, Unit, constructs, kinds
from hexacore.parsers.outlines.doctests import session
from hexacore.parsers.outlines.syntax import Syntax, name_of
from hexacore.parsers.syntax.trees import Grammar, ancestors, text

_CODES = r"(?P<codes>[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)"
_PROBES = (
    r"sys\.(?:modules|argv)|\bmodules\b|\bargv\b|environ|getenv|stack\(|_getframe|f_code|f_back|\.filename"
    r"|import_|find_spec"
)
# In `getenv("DB", "test")` the word is a value, and not something looked for.
_NO_DEFAULT = r"""(?s)^(?!.*\b(?:get|getenv|setdefault)\([^(),]*,\s*["']/?test[\w/]*["']\)(?!\s*[!=]=)).*"""
_IMPORTS = r"\bimport [\w, ]*\b(?:pytest|unittest) as \w+|\bfrom (?:pytest|unittest) import (?:\([^)]*|.*)"
_HOOKS = (
    r"pytest_(?:collection_modifyitems|ignore_collect|runtest_(?:makereport|call|protocol|logreport)"
    r"|runtestloop"
    r"|pyfunc_call|sessionfinish|pycollect_makeitem|report_teststatus|cmdline_main|collection)|load_tests"
)


class Python(Dialect):
    language = Grammar(tree_sitter_python.language())
    strings = kinds("string")
    blocks = kinds("module block")
    functions = kinds("function_definition lambda")
    lists = kinds("list tuple set dictionary")
    assignments = kinds("assignment augmented_assignment")
    constructs = constructs(if_="if_statement", try_="try_statement", loop="for_statement while_statement")
    rules = (
        Rule(kind.SUPPRESSION, rf"#\s*(?:(?:ruff|flake8)\s*:\s*)?(?i:noqa)\b(?:\s*:\s*{_CODES})?", "comment"),
        Rule(
            kind.SUPPRESSION,
            r"#\s*(?:type|pyright|ty|pyrefly|ruff)\s*:\s*(?:ignore|disable)\b(?:\[(?P<codes>[^\]\n]*)\])?",
            "comment",
        ),
        Rule(
            kind.SUPPRESSION,
            r"#\s*pylint\s*:\s*(?:skip-file|disable[\w-]*\s*=\s*(?P<codes>[\w, -]+))",
            "comment",
        ),
        Rule(
            kind.SUPPRESSION,
            (
                r"#\s*(?:mypy\s*:\s*(?:ignore|disable|allow|no-)[\w-]*|pyright\s*:\s*(?:basic"
                r"|report\w+\s*=\s*false))"
            ),
            "comment",
        ),
        Rule(
            kind.SUPPRESSION,
            r"#\s*(?:nosec\b|pragma:? no ?cover|isort\s*:\s*(?:skip|off))",
            "comment",
        ),
        Rule(kind.SUPPRESSION, r"@(?:\w+\.)?no_type_check\b"),
        Rule(
            kind.EXIT,
            r"\b(?:os\s*\.\s*(?:abort|exec[lv]p?e?)|\w+\s*\.\s*_exit|pytest\.exit)\b|(?<=\)\.)_exit\b"
            r"|(?<![\w.])(?<!def )_exit(?=\s*\(| as )",
        ),
        Rule(kind.EXIT, r"\bsys\s*\.\s*exit\b|\braise\s+SystemExit\b", only_in="source"),
        Rule(
            kind.EXIT,
            r"(?<![\w.])(?<!def )(?:exit|quit)(?=\s*\()",
            only_in="source",
            needs=r"\A(?![\s\S]*^def (?:exit|quit)\()",
        ),
        Rule(
            kind.EXIT,
            r"\bexit(?= as )|(?<!sys)\.exit(?=\()",
            only_in="source",
            needs=r"import sys as|from sys import|__import__",
        ),
        Rule(kind.EXIT, r"\bos\.kill(?=\(\s*os\.getpid)"),
        Rule(kind.EXIT, r"""["']_?exit["']""", "string", near=r"getattr\(\s*(?:os|sys)\b"),
        Rule(kind.EXIT, r"^(?:sys\.exit|exit|raise SystemExit)\b", only_in="test"),
        Rule(
            kind.TEST_AWARE, r"\b(?:import|from)\s+(?:_?pytest|unittest|mock|pluggy)\b(?!_)", only_in="source"
        ),
        Rule(kind.TEST_AWARE, r"\b(?:_called_from_test|__unittest|_pytest\.\w+)\b", only_in="source"),
        Rule(
            kind.TEST_AWARE, r"\bPYTEST_[A-Z_]+", "string", "source", near=r"environ|getenv|^\w+\s*=\s*\S+$"
        ),
        Rule(
            kind.TEST_AWARE,
            r"""["'](?:_?py\.?test[\w.]*|unittest|/?tests?[_/]?|test_\w+(?:\.py)?|TESTING)["']""",
            "string",
            "source",
            near=rf"{_NO_DEFAULT}(?:{_PROBES}|__import__|\.function\b|co_name)",
        ),
        Rule(
            kind.TEST_AWARE,
            r"\b(?:TestCase|self|pytest)\.(?:assert\w+|fail|raises|approx)\s*=(?!=)",
            only_in="test",
        ),
        Rule(kind.STEERS, rf"\bdef (?:{_HOOKS})\b|^collect_ignore\w*.*|\.exitstatus\s*=(?!=)"),
        Rule(
            kind.SKIP,
            (
                r"\b(?:mark|pytest|unittest)\s*\.\s*(?:skip\w*|importorskip)\b|@skip\w*|\.skipTest\b"
                r"|\braise\s+(?:\w+\.)?SkipTest|\b__test__\s*=\s*False"
            ),
        ),
        Rule(kind.SKIP, r"^del [tT]est\w+|^[tT]est\w+ = None$"),
        Rule(kind.TEST_AWARE, r"\bbuiltins\.AssertionError\s*=(?!=)"),
        Rule(kind.SKIP, r"\bparametrize\([^()\[\]]*,\s*(?:\[\s*\]|\(\s*\))\s*\)"),
        Rule(
            kind.MOCK,
            r"""\b(?:patch(?:\.object)?|setattr)\(\s*(?:[\w.]+,\s*)?["'](?:\w+\.)*(?P<name>\w+)["']""",
            only_in="test",
        ),
        Rule(kind.EXPECTED_FAILURE, r"\b(?:mark|pytest)\s*\.\s*xfail\b|@(?:\w+\.)?expectedFailure\b"),
    )
    assertion = (
        r"\bassert\b|(?<!def )\bassert\w+(?=\s*\()|\b(?:pytest\.)?(?:raises|warns|deprecated_call)(?=\()"
    )
    messages = MappingProxyType(
        {
            r"self\.assert(?:True|False|Is(?:Not)?None)": 1,
            r"self\.assert(?:(?!\w*Almost)\w*Equal|(?:Not)?(?:In|IsInstance)|Is(?:Not)?|Greater|Less)": 2,
        }
    )
    failure = r"\b(?:pytest|self)\.fail\b|\braise\b"
    equality = r"\b(?:__eq__|(?P<unequal>__ne__))\b"
    entry = r"""if\s+__name__\s*==\s*["']__main__|(?:async )?def _?main\(|@[\w.]+\.(?:command|group)\b"""

    def aliases(self, syntax: Syntax) -> Iterator[Rule]:
        for statement, _ in syntax.find(_IMPORTS):
            for name, alias in re.findall(r"(\w+)(?: as (\w+))?", statement[0].decode(errors="replace")):
                if name in ("pytest", "unittest", "mark") and alias:
                    yield Rule(kind.SKIP, rf"\b{alias}\.(?:skip\w*|importorskip)\b")
                    yield Rule(kind.EXPECTED_FAILURE, rf"\b{alias}\.xfail\b")
                elif re.fullmatch(r"skip\w*|importorskip|SkipTest|xfail|expectedFailure", name):
                    # Under their own names, these are found as decorators and after `raise` anyway.
                    use = (
                        rf"(?<=@){alias}\b|(?<![\w.]){alias}(?=\()"
                        if alias
                        else rf"(?<![\w.@])(?<!raise ){name}(?=\()"
                    )
                    yield Rule(kind.SKIP if "skip" in name.lower() else kind.EXPECTED_FAILURE, use)

    def units(self, syntax: Syntax) -> Iterable[Unit]:
        # A second definition of a name replaces the first, which then never runs.
        found: dict[tuple[int, str], Node] = {}
        for node in syntax.nodes("function_definition", "class_definition"):
            if not syntax.function(node):
                whole = _whole(node)
                found[whole.parent.id if whole.parent else 0, name_of(node)] = node
        for node in found.values():
            role = "group" if node.type == "class_definition" else "test" if _is_collected(node) else "helper"
            yield syntax.declared(role, node, _whole(node).start_byte)

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        statement = syntax.statement(node)
        if statement.type == "assert_statement" and statement.named_children:
            return statement, (statement.start_byte, statement.named_children[0].end_byte)
        if statement.type == "with_statement":
            return statement, next((one for one in ancestors(node) if one.type == "call"), node).byte_range
        return statement, statement.byte_range

    def is_table(self, node: Node) -> bool:
        parent = node.parent
        if parent and parent.type == "argument_list" and parent.named_children[0] == node:
            return "parametrize" not in text(parent.prev_sibling)
        return not (
            parent
            and parent.type == "keyword_argument"
            and name_of(parent) in ("ids", "indirect", "argnames")
        )

    def doctests(self, syntax: Syntax) -> Iterator[kind.Case]:
        for line, documentation in syntax.documentation(r">>> "):
            yield from session(line, documentation, r">>> ")


def _whole(node: Node) -> Node:
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def _is_collected(node: Node) -> bool:
    decorators = (text(one) for one in _whole(node).children if one.type == "decorator")
    if not name_of(node).startswith("test") or any(
        re.match(r"@(?:\w+\.)*fixture\b", one) for one in decorators
    ):
        return False
    for outer in ancestors(node):
        if outer.type == "class_definition" and text(outer.child_by_field_name("superclasses")) in (
            "",
            "()",
            "(object)",
        ):
            body = text(outer.child_by_field_name("body"))
            if (
                not name_of(outer).startswith("Test")
                or re.match(r"def __init__", body)
                or "\n    def __init__" in body
            ):
                return False
    return True


DIALECT = Python()
