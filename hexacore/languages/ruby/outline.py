"""How the judge reads Ruby: RSpec and Minitest tests, and marks such as suppressions."""

from collections.abc import Iterator
from types import MappingProxyType

import tree_sitter_ruby
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, name_of

_GROUPS = "describe|context|feature|shared_examples(?:_for)?|shared_context"
_TESTS = "it|specify|example|scenario"
_IN_HEAD = rf"^(?:RSpec\.)?(?:{_GROUPS}|{_TESTS})\b"
_BARE = r"(?<![\w.:@$])(?<!def )"
_RUBOCOP = r"#\s*(?:rubocop|standard)\s*:\s*(?:disable|todo)\s+(?P<codes>[\w/]+(?:\s*,\s*[\w/]+)*)"
_EXITS = rf"(?:{_BARE}|\b(?:Kernel|Process)(?:\.|::))(?:exit!?|abort)(?![\w?:!])(?!\s*=[^=])"
_PROBES = r"\$0|\$PROGRAM_NAME|\bcaller|ENV\b|Rails\.env|LOADED_FEATURES|^require\b"
_FOCUS = r"\bf(?:it|describe|context|specify|example)\b(?=[ (][\"'A-Z{])|:focus\b|\bfocus: true"
_MOCKS = (
    r"\b(?:allow|expect)(?:_any_instance_of)?\((?:\w+::)*@?(?P<owner>\w+)\)\s*\.to receive(?:_messages)?"
    r"[( ]:?(?P<name>\w+[?!]?)(?!.*_original)",
    r"\b(?P<owner>\w+)(?:\.any_instance)?\.(?:stubs?|expects|define_singleton_method)[( ]:(?P<name>\w+[?!]?)",
    r"\bdef @?(?!self\b)(?P<owner>\w+)\.(?P<name>\w+[?!]?)",
    r"\b(?P<owner>\w+)(?: = |\) \{ )(?:instance_)?double\([^()]*?\b(?P<name>\w+[?!]?): ",
)


class RubyDialect(Dialect):
    language = Grammar(tree_sitter_ruby.language())
    strings = node_types("string heredoc_body regex bare_string")
    blocks = node_types("program body_statement block_body then else begin do ensure")
    functions = node_types("method singleton_method do_block block")
    lists = node_types("array hash string_array symbol_array")
    assignments = node_types("assignment operator_assignment")
    ifs = node_types("if unless if_modifier unless_modifier")
    tries = node_types("begin body_statement rescue_modifier")
    loops = node_types("for while until")
    choices = node_types("elsif conditional")
    clauses = node_types("when in_clause")
    entries = node_types("pair")
    implied_parentheses = node_types("argument_list")
    synonyms = MappingProxyType({"to_not": "not_to"})
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", _RUBOCOP, "comment"),
        MarkRule("suppression", r"#\s*(?::nocov:|typed:\s*ignore|steep:ignore)", "directive"),
        MarkRule("exit", _EXITS),
        MarkRule("exit", r"\braise\s+SystemExit\b", only_in="source"),
        MarkRule("test_aware", r"(?<![\w:])(?:::)?(?:RSpec|Minitest|MiniTest)\b|\benv\.test\?|:RSpec\b"),
        MarkRule("test_aware", r"""rspec|_spec\b|\bspec/|["']test["']""", "string", near=_PROBES),
        MarkRule(
            "steers",
            r"\.(?:filter_run_excluding|filter_run_including|exclude_pattern|pattern|dry_run"
            r"|failure_exit_code|inclusion_filter|exclusion_filter)\b.*",
            near=r"^(?:c|config|RSpec\.configuration)\.",
        ),
        MarkRule(
            "steers",
            r"\b(?:class|module)\s+RSpec::(?:Expectations|Matchers|Core)\b"
            r"|\bdef (?:expect|eq|assert_equal)\b(?![?!])",
        ),
        MarkRule("skip", rf"(?:{_BARE}|(?<=RSpec\.))x(?:{_GROUPS}|{_TESTS})\b(?=[ (])"),
        MarkRule("skip", rf"{_BARE}skip\b(?![?!:])", near=r"^skip\b(?!\s*[=.])"),
        MarkRule("skip", r":skip\b|\bskip:(?!\s*(?:false|nil))|\bif: false", near=_IN_HEAD),
        MarkRule("xfail", rf"{_BARE}pending\b(?![?!:])", near=r"^pending\b(?!\s*[=.])"),
        MarkRule("xfail", r":pending\b|\bpending:(?!\s*(?:false|nil))", near=_IN_HEAD),
        MarkRule("focus", _FOCUS, near=rf"^(?:RSpec\.)?f?(?:{_GROUPS}|{_TESTS})\b"),
    )
    assertion = (
        rf"{_BARE}(?:expect(?:_(?!ed)\w+)?|is_expected|(?:assert|refute)\w*|should(?:_not)?(?! [\"'])"
        r"|it_behaves_like|include_examples)\b(?![:?]|\s*=[^=])"
        r"|\.(?:should(?:_not)?|must_\w+|wont_\w+)\b"
    )
    failure = rf"{_BARE}(?:flunk|raise)\b"
    outright_skip = r"x\w+|:?(?:skip|pending)\b(?!:)|(?:skip|pending):\s*(?:true\b|[\"'])|if: false"
    raises = rf"{_BARE}(?:raise|fail)\b"
    unfinished = r"\bNotImplementedError\b"
    returns_last_value = True
    equality = (
        r"(?<=def )(?:===?|eql\?|equal\?|(?P<unequal>!=)|(?P<order><=>))|(?<=define_method\():(?:==|eql\?)"
    )
    entry = r"if\s+(?:__FILE__\s*==\s*\$|\$\w+\s*==\s*__FILE__)|def (?:self\.)?main\b|(?:Signal\.)?trap\b"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called_units(
            rf"{_BARE}(?:RSpec\.)?[xf]?(?:(?P<group>{_GROUPS})|{_TESTS}|its|test|should(?= [\"']))\b"
            rf"(?=[ ({{])(?! *=)"
        )
        # These take the place of `it`.
        for unit in syntax.called_units(rf"{_BARE}(?:skip|pending)(?= )"):
            if unit.body[0] < unit.body[1]:
                yield unit
        for node in syntax.nodes("class"):
            yield Unit.declared("group", node)
        for node in {(node.parent, name_of(node)): node for node in syntax.nodes("method")}.values():
            yield Unit.declared("test" if name_of(node).startswith("test_") else "helper", node)

    def asserted(self, syntax: Syntax, node: Node) -> tuple[Node, Span]:
        statement = last = syntax.statement(node)
        # The text of a heredoc comes after the statement that starts it.
        while (later := last.next_named_sibling) and later.type == "heredoc_body":
            last = later
        return statement, (statement.start_byte, last.end_byte)

    def definitions(self, syntax: Syntax) -> Iterator[tuple[str, Span]]:
        for match, node in syntax.find(r"\b(?:let!?|subject)\(:(\w+)\)"):
            block = syntax.statement(node).child_by_field_name("block")
            if body := block and block.child_by_field_name("body"):
                yield match[1].decode(), body.byte_range


DIALECT = RubyDialect()
