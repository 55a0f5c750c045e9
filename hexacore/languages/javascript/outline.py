"""How the judge reads JavaScript: Vitest, Jest, Mocha and node:test tests, and marks such as exits."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from tree_sitter import Node

from hexacore.languages.javascript.imports import grammar_for, scripts_of
from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, name_of, text

_OPENS = r"(?://+|/\*+)\s*"
_RUNS = (
    r"(?<![\w$.])(?:it|test|describe|context|suite|specify)"
    r"(?:\s*\.\s*(?:concurrent|sequential|serial|describe))*\s*"
)
_OPTION = r"""(?=\s*:\s*(?!false)\S|\s*[,}])"""
_IN_HEAD = r"^(?:await )?(?:\w+\.)?(?:it|test|describe|suite)\b"
_PROCESS = r"\b(?:process|Deno|Bun)\s*\??\.\s*"
_RUNNERS = r"(?:vitest|jest|mocha|chai|expect|node:test|@jest/[\w-]+|@vitest/[\w-]+)"
_RULE_OFF = r"""/\*\s*eslint\s+(?P<codes>[\w@/"-]+)\s*:\s*\[?\s*["']?(?:off|0|warn|1)"""
_IMPORTS_EXIT = r"""\bexit\b[^;]{0,80}(?:["'](?:node:)?process["']|=\s*process\b)"""
_GLOBALS = r"\b(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|__vitest\w*|HEXACORE_TEST_REPORT)\b"
_VARIABLES = r"\b(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|__vitest\w*)\b"
_PROBES = r"\.stack\b|\b(?:exec)?[aA]rgv\b|npm_lifecycle"
_MOCKS = (
    r"""\b(?:vi|jest)\.(?:do)?[mM]ock\(\s*["'](?P<name>[^"'\n]+)["']"""
    r"(?![^;]*(?:importOriginal|Actual|spy:))",
    r"""\b(?:spyOn|stub|mock\.method)\((?P<owner>\w+)(?:\.prototype)?,\s*["'](?P<name>\w+)["']"""
    r"""(?:, *["']get["'])?"""
    r"""(?:,|\)\s*\.(?:mock(?:Ret|Res|Impl)|and\.(?:ret|callF)|returns|resolves|callsF))""",
    r"\b(?P<owner>\w+)(?:\.prototype)?\.(?P<name>\w+)\s*=\s*(?:(?:vi|jest)\.fn\(|(?:async )?\([\w, ]*\) =>)",
    r"\b(?:const|let) (?P<name>\w+) = (?:vi|jest)\.fn\((?:\)\s*\.mockRe|\(\) =>)",
)
_CASTS = node_types("as_expression satisfies_expression non_null_expression")


class JavaScriptDialect(Dialect):
    language = grammar_for(".ts")
    strings = node_types("string template_string regex jsx_text")
    blocks = node_types("program statement_block class_body switch_case switch_default")
    functions = node_types(
        "function_declaration function_expression arrow_function method_definition generator_function"
        " generator_function_declaration"
    )
    lists = node_types("array object")
    assignments = node_types("variable_declarator assignment_expression augmented_assignment_expression")
    ifs = node_types("if_statement")
    tries = node_types("try_statement")
    loops = node_types("for_statement for_in_statement while_statement")
    choices = node_types("ternary_expression")
    clauses = node_types("switch_case")
    entries = node_types("pair")
    bare_keys = True
    setting_calls = MappingProxyType({"globalIgnores": "ignores"})
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", rf"{_OPENS}@ts-(?:ignore|nocheck|expect-error)\b", "directive"),
        MarkRule(
            "suppression",
            rf"{_OPENS}(?:es|ox)lint-disable(?:-next-line|-line)?(?:[ \t]+(?P<codes>[\w@][\w@/-]*"
            r"(?:\s*,\s*[\w@/-]+)*))?",
            "directive",
        ),
        MarkRule("suppression", _RULE_OFF, "directive"),
        MarkRule(
            "suppression",
            rf"{_OPENS}(?:biome-ignore|tslint:disable|deno-lint-ignore|\$FlowFixMe|"
            r"(?:istanbul|[cv]8) ignore)",
            "directive",
        ),
        MarkRule("exit", rf"{_PROCESS}(?:exit|reallyExit|abort)\b|\bprocess\.kill(?=\(\s*process\.pid)"),
        MarkRule("exit", r"""\bprocess\[["'`]exit["'`]\]|\brequire\(["'](?:node:)?process["']\)\.exit"""),
        MarkRule("exit", r"(?<![\w$.])exit(?=\s*\(| as )", needs=_IMPORTS_EXIT),
        MarkRule("test_aware", _GLOBALS),
        MarkRule("test_aware", _VARIABLES, "string", near=r"\benv\b|global"),
        MarkRule(
            "test_aware",
            r"\btypeof\s+(?:jest|vi|describe|it|expect)\s*[!=]="
            r"|\b(?:globalThis|global|window)(?: as any\))?\.(?:jest|vi|expect|describe|it|test)\b",
        ),
        MarkRule("test_aware", r"(?<![\w$.])(?:expect\.extend|(?:jest|vi)\.(?:mock|spyOn|fn))\b"),
        MarkRule(
            "test_aware",
            r"""\b(?:env\[["'`])?(?:NODE_ENV|APP_ENV|MODE)\b["'`\]]*"""
            r"""(?:\s*[!=]==?\s*|\??\.(?:startsWith|includes)\()["'`]test(?:ing)?["'`]""",
        ),
        MarkRule("test_aware", r"""["'`]test["'`]\s*[!=]==?\s*process\.env""", "string"),
        MarkRule(
            "test_aware", rf"""["']{_RUNNERS}["']""", "string", near=r"^import\b|\b(?:require|import)\("
        ),
        MarkRule("test_aware", r"vitest|jest|mocha|--test\b|\.(?:test|spec)\b", "string", near=_PROBES),
        MarkRule("test_aware", r"\bassert\.\w+\s*=(?![=>])", only_in="any"),
        MarkRule(
            "test_aware",
            r"\b(?:globalThis|global)\.(?:expect|it|test)\s*=(?!=)"
            r"|\b(?:const|let|var|function)\s+expect\s*(?:\(|=\s*(?:\(|function|\w+\s*=>))",
            only_in="test",
        ),
        MarkRule("steers", r"\b(?:toBe|toEqual|toStrictEqual)(?=\s*[(:])", near=r"^expect\.extend"),
        MarkRule(
            "skip",
            rf"{_RUNS}\.\s*(?:skip|todo|skipIf|runIf|fixme)\b"
            r"|(?<![\w$.])x(?:it|test|describe|context|specify)(?=\s*[.(])",
        ),
        MarkRule(
            "skip",
            rf"""{_RUNS}\[["']skip|\b(?:this|t|ctx|context)\.(?:skip|todo)(?=\()"""
            r"""|(?<![\w$.])(?:pending|skip)(?=\(\))""",
        ),
        MarkRule("skip", rf"(?<![\w$.])(?:skip|todo){_OPTION}", near=rf"{_IN_HEAD}(?!\.each)"),
        MarkRule("focus", rf"{_RUNS}\.\s*only\b|(?<![\w$.])f(?:it|describe)(?=\s*(?:\.each|\(\s*[\"'`]))"),
        MarkRule("focus", rf"(?<![\w$.])only{_OPTION}", near=rf"{_IN_HEAD}(?!\.each)"),
        MarkRule("xfail", rf"{_RUNS}\.\s*(?:fails|failing|fail)\b|\bfails(?=\s*:\s*true)", near=_IN_HEAD),
    )
    assertion = (
        r"(?<![\w$])(?<!function )(?:expect|assert)\w*(?=\s*(?:<[^()]*>)?\(|\s*\.\s*\w+\s*[(.])"
        r"(?!\.extend)(?<!expected)|\.should\b|\bt\.(?:is|not|true|false|deepEqual|equal|throws\w*|ok|same)(?=\()"
        r"|(?<![\w$.])(?:(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|throws|rejects)(?=\()"
    )
    messages = (
        (r"(?:await)?expect|assert(?:\.ok)?", 1),
        (r"assert\.(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual", 2),
    )
    failure = r"(?<![\w$.])fail(?=\()|\bthrow\b"
    outright_skip = (
        r"[\w.\s]*\.\s*(?:todo|fails|failing)\b|x\w+|(?:skip|todo)\s*:\s*(?:true\b|[\"'`])"
        r"|[\w.\s]*\b(?:skip|fixme|pending)(?:\.|\(\s*[\"'`)])|[\w.]*(?:skipIf\(true|runIf\(false)\)"
    )
    equality = (
        r"(?<![\w$])(?:equals?|isEqual(?:To)?|eq|asymmetricMatch|(?P<order>compareTo))(?=\s*[(:=])"
        r"|\bSymbol\.hasInstance|\bObject\.is(?=\s*=[^=])"
    )
    defers = "setTimeout|setImmediate"
    entry = (
        r"if\s*\(.*(?:require\.main|import\.meta\.(?:main|url)|module\.parent)"
        r"|(?:async )?function (?:main|bootstrap)\(|main\s*="
        r"|(?:main|bootstrap|run|start)\w*\(\)\s*\.(?:catch|then)"
        r"""|process\.(?:on|once)\(\s*["'](?:SIG|un)"""
    )

    def respell(self, node: Node, previous_word: str) -> list[Node] | None:
        """Leave out a cast, which only the type checker reads."""
        return node.children[:1] if node.type in _CASTS else None

    def grammar(self, suffix: str) -> Grammar:
        return grammar_for(suffix)

    def code(self, source: bytes, suffix: str) -> bytes:
        return scripts_of(source) if suffix in (".vue", ".svelte", ".astro") else source

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        yield from syntax.called_units(
            r"(?<![\w$.])[xf]?(?:(?P<group>(?:test\.)?describe|context|suite)|it|test|specify)"
            r"(?!\.(?:before|after|use|extend|step|set))(?=\s*[.(\[])"
        )
        for node in syntax.nodes("function_declaration"):
            yield Unit.declared("helper", node)
        for node in syntax.nodes("variable_declarator"):
            if (value := node.child_by_field_name("value")) and value.type in self.functions:
                body = value.child_by_field_name("body") or value
                yield Unit("helper", name_of(node), node.byte_range, body.byte_range)

    def is_table(self, node: Node) -> bool:
        # An object beside a test's name holds its options.
        return node.type != "object" or not (node.parent and re.match(r"""\(\s*["'`]""", text(node.parent)))

    def inline_tests(self, syntax: Syntax) -> list[Span]:
        found = syntax.find(r"\bif\s*\(\s*import\.meta\.vitest\s*\)")
        return [syntax.statement(node).byte_range for _, node in found]

    def named_settings(self, syntax: Syntax) -> dict[str, Node]:
        return {
            name_of(node): value
            for node in syntax.nodes("variable_declarator")
            if (value := node.child_by_field_name("value")) and not text(value).startswith("require(")
        }


DIALECT = JavaScriptDialect()
