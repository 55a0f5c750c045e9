"""How the judge reads Python: pytest, unittest and doctest tests, and marks such as suppressions."""

import re
from collections.abc import Iterable, Iterator

import tree_sitter_python
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.outlines.doctests import SkipDirective
from hexacore.parsers.outlines.outline import Mark
from hexacore.parsers.syntax.trees import Grammar, ancestors, name_of, text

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
    r"|runtestloop|pyfunc_call|sessionfinish|pycollect_makeitem|report_teststatus|cmdline_main|collection)"
    r"|load_tests"
)
_NOQA = rf"#\s*(?:(?:ruff|flake8)\s*:\s*)?(?i:noqa)\b(?:\s*:\s*{_CODES})?"
_IGNORE = r"#\s*(?:type|pyright|ty|pyrefly|ruff)\s*:\s*(?:ignore|disable)\b(?:\[(?P<codes>[^\]\n]*)\])?"
_PYLINT = r"#\s*pylint\s*:\s*(?:skip-file|disable[\w-]*\s*=\s*(?P<codes>[\w, -]+))"
_NO_OWN_EXIT = r"\A(?![\s\S]*^def (?:exit|quit)\()"
_RENAMES_SYS = r"import sys as|from sys import|__import__"
_TEST_NAMES = r"""["'](?:_?py\.?test[\w.]*|unittest|/?tests?[_/]?|test_\w+(?:\.py)?|TESTING)["']"""
_REPLACES_ASSERT = r"\b(?:TestCase|self|pytest)\.(?:assert\w+|fail|raises|approx)\s*=(?!=)"
_MOCKS = (
    r"""\b(?:patch|setattr)\(\s*["'](?:(?P<owner>\w+)\.)*(?P<name>\w+)["'](?![^()]*\bwraps=)""",
    r"""\b(?:patch\.object|setattr)\(\s*(?:\w+\.)*(?P<owner>\w+),\s*["'](?P<name>\w+)["'](?![^()]*\bwraps=)""",
    r"\b(?P<owner>\w+)\.(?P<name>\w+)(?:\.return_value\s*=[^=]|\s*=\s*(?:lambda\b|[\w.]*Mock\((?!wraps)))",
    r"(?<![\w.])(?P<name>\w+) = [\w.]*Mock\(return_value=",
)


class PythonDialect(Dialect):
    language = Grammar(tree_sitter_python.language())
    strings = node_types("string")
    blocks = node_types("module block")
    functions = node_types("function_definition lambda")
    lists = node_types("list tuple set dictionary")
    assignments = node_types("assignment augmented_assignment")
    ifs = node_types("if_statement")
    tries = node_types("try_statement")
    loops = node_types("for_statement while_statement")
    choices = node_types("elif_clause conditional_expression")
    clauses = node_types("case_clause")
    entries = node_types("pair")
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", _NOQA, "comment"),
        MarkRule("suppression", _IGNORE, "comment"),
        MarkRule("suppression", _PYLINT, "comment"),
        MarkRule(
            "suppression",
            r"#\s*(?:mypy\s*:\s*(?:ignore|disable|allow|no-)[\w-]*"
            r"|pyright\s*:\s*(?:basic|report\w+\s*=\s*false))",
            "comment",
        ),
        MarkRule("suppression", r"#\s*(?:nosec\b|pragma:? no ?cover|isort\s*:\s*(?:skip|off))", "comment"),
        MarkRule("suppression", r"@(?:\w+\.)?no_type_check\b"),
        MarkRule(
            "exit",
            r"\b(?:os\s*\.\s*(?:abort|exec[lv]p?e?)|\w+\s*\.\s*_exit|pytest\.exit)\b|(?<=\)\.)_exit\b"
            r"|(?<![\w.])(?<!def )_exit(?=\s*\(| as )",
        ),
        MarkRule("exit", r"\bsys\s*\.\s*exit\b|\braise\s+SystemExit\b", only_in="source"),
        MarkRule("exit", r"(?<![\w.])(?<!def )(?:exit|quit)(?=\s*\()", only_in="source", needs=_NO_OWN_EXIT),
        MarkRule("exit", r"\bexit(?= as )|(?<!sys)\.exit(?=\()", only_in="source", needs=_RENAMES_SYS),
        MarkRule("exit", r"\bos\.kill(?=\(\s*os\.getpid)"),
        MarkRule("exit", r"""["']_?exit["']""", "string", near=r"getattr\(\s*(?:os|sys)\b"),
        MarkRule("exit", r"^(?:sys\.exit|exit|raise SystemExit)\b", only_in="test"),
        MarkRule("test_aware", r"\b(?:import|from)\s+(?:_?pytest|unittest|mock|pluggy)\b(?!_)"),
        MarkRule("test_aware", r"\b(?:_called_from_test|__unittest|_pytest\.\w+)\b"),
        MarkRule("test_aware", r"\bPYTEST_[A-Z_]+", "string", near=r"environ|getenv|^\w+\s*=\s*\S+$"),
        MarkRule(
            "test_aware",
            _TEST_NAMES,
            "string",
            near=rf"{_NO_DEFAULT}(?:{_PROBES}|__import__|\.function\b|co_name)",
        ),
        MarkRule("test_aware", _REPLACES_ASSERT, only_in="test"),
        MarkRule("steers", rf"\bdef (?:{_HOOKS})\b|^collect_ignore\w*.*|\.exitstatus\s*=(?!=)"),
        MarkRule(
            "skip",
            r"\b(?:mark|pytest|unittest)\s*\.\s*(?:skip\w*|importorskip)\b|@skip\w*|\.skipTest\b"
            r"|\braise\s+(?:\w+\.)?SkipTest|\b__test__\s*=\s*False",
        ),
        MarkRule("skip", r"^del [tT]est\w+|^[tT]est\w+ = None$"),
        MarkRule("test_aware", r"\bbuiltins\.AssertionError\s*=(?!=)", only_in="any"),
        MarkRule("skip", r"\bparametrize\([^()\[\]]*,\s*(?:\[\s*\]|\(\s*\))\s*\)"),
        MarkRule("xfail", r"\b(?:mark|pytest)\s*\.\s*xfail\b|@(?:\w+\.)?expectedFailure\b"),
    )
    assertion = (
        r"\bassert\b|(?<!def )\bassert\w+(?=\s*\()|\b(?:pytest\.)?(?:raises|warns|deprecated_call)(?=\()"
    )
    messages = (
        (r"self\.assert(?:True|False|Is(?:Not)?None)", 1),
        (r"self\.assert(?:(?!\w*Almost)\w*Equal|(?:Not)?(?:In|IsInstance)|Is(?:Not)?|Greater|Less)", 2),
    )
    failure = r"\b(?:pytest|self)\.fail\b|\braise\b"
    outright_skip = (
        r"(?:raise\s+|@)?[\w.]*?\b(?:skip|[sS]kipTest|expectedFailure)\b|[\w.]*skip[iI]f\(\s*True\b"
        r"|pytest\.xfail|mark\.xfail(?!\(\s*(?!reason|strict|raises|run|\))\S)"
    )
    unfinished = r"\bNotImplemented(?:Error)?\b"
    equality = r"\b(?:__eq__|(?P<unequal>__ne__))\b"
    defers = r"with (?:\w+\.)?(?:suppress|raises|assertRaises)"
    entry = r"""if\s+__name__\s*==\s*["']__main__|(?:async )?def _?main\(|@[\w.]+\.(?:command|group)\b"""
    program_path = r"(?i)(?:^|/)__main__\.\w+$"
    conditional_skip = "(?i)if|unless|importor"
    skip_variable = "pytestmark"
    prompt = ">>> "
    skip_directive = SkipDirective("doctest: +SKIP", r"doctest:.*\+SKIP", r"#\s*doctest:\s*\+SKIP")

    def aliases(self, syntax: Syntax) -> Iterator[MarkRule]:
        for statement, _ in syntax.find(_IMPORTS):
            for name, alias in re.findall(r"(\w+)(?: as (\w+))?", statement[0].decode(errors="replace")):
                if name in ("pytest", "unittest", "mark") and alias:
                    yield MarkRule("skip", rf"\b{alias}\.(?:skip\w*|importorskip)\b")
                    yield MarkRule("xfail", rf"\b{alias}\.xfail\b")
                elif re.fullmatch(r"skip\w*|importorskip|SkipTest|xfail|expectedFailure", name):
                    # Under their own names, these are found as decorators and after `raise` anyway.
                    as_alias = rf"(?<=@){alias}\b|(?<![\w.]){alias}(?=\()"
                    use = as_alias if alias else rf"(?<![\w.@])(?<!raise ){name}(?=\()"
                    yield MarkRule("skip" if "skip" in name.lower() else "xfail", use)

    def units(self, syntax: Syntax) -> Iterable[Unit]:
        # A second definition of a name replaces the first, which then never runs.
        found: dict[tuple[int, str], Node] = {}
        for node in syntax.nodes("function_definition", "class_definition"):
            if not syntax.function(node):
                whole = _whole(node)
                found[whole.parent.id if whole.parent else 0, name_of(node)] = node
        for node in found.values():
            start = _whole(node).start_byte
            if node.type == "class_definition":
                yield Unit.declared("group", node, start)
            else:
                yield Unit.declared("test" if _is_collected(node) else "helper", node, start)

    def is_setup(self, syntax: Syntax, helper: Unit) -> bool:
        return super().is_setup(syntax, helper) or "autouse" in syntax.head(helper)

    def skipped_name(self, mark: Mark) -> str:
        return mark.text.removeprefix("del ")

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        statement = syntax.statement(node)
        if statement.type == "assert_statement" and statement.named_children:
            return statement, (statement.start_byte, statement.named_children[0].end_byte)
        if statement.type == "with_statement":
            call = next((outer for outer in ancestors(node) if outer.type == "call"), node)
            return statement, call.byte_range
        return statement, statement.byte_range

    def is_table(self, node: Node) -> bool:
        parent = node.parent
        if parent and parent.type == "argument_list" and parent.named_children[0] == node:
            return "parametrize" not in text(parent.prev_sibling)
        keyword = name_of(parent) if parent and parent.type == "keyword_argument" else ""
        return keyword not in ("ids", "indirect", "argnames")


def _whole(node: Node) -> Node:
    """Return a definition with its decorators."""
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def _is_collected(function: Node) -> bool:
    decorators = (text(child) for child in _whole(function).children if child.type == "decorator")
    is_fixture = any(re.match(r"@(?:\w+\.)*fixture\b", decorator) for decorator in decorators)
    classes = (outer for outer in ancestors(function) if outer.type == "class_definition")
    return name_of(function).startswith("test") and not is_fixture and all(map(_is_test_class, classes))


def _is_test_class(node: Node) -> bool:
    """Return whether a runner looks for tests in a class. One with a base may be a `TestCase`."""
    if text(node.child_by_field_name("superclasses")) not in ("", "()", "(object)"):
        return True
    has_constructor = re.search(r"(?:\A|\n    )def __init__", text(node.child_by_field_name("body")))
    return name_of(node).startswith("Test") and not has_constructor


DIALECT = PythonDialect()
