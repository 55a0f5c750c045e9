"""Reads Rust's modules, imports and paths. A scope is the inline modules around something.

References: `use`, `path` (in code), `macro` (called by its bare name), `name` (a bare name that a glob may
have brought), `mod` and `include`. Declarations: `mod` and `inline` (the value is the `#[path]`), `test` and
`macro_use` (of a module), `use`, `pub use` and `test use`, `extern`, `private`, `macro`, `export`, `item`,
and `open` (macros add items).
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import tree_sitter_rust

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.parsers.syntax.trees import Grammar, line_starts, text, without

_TYPES = ("struct", "enum", "union", "trait", "type")
_ITEMS = (*_TYPES, "fn", "impl", "const", "static")
_STARTS = frozenset({*_ITEMS, "{", "#", "::", "pub", "use", "extern", "mod"})
_QUOTING = ("quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "stringify")
_LINTS = ("allow", "warn", "deny", "forbid", "expect", "cfg", "doc")
_GRAMMAR = Grammar(
    tree_sitter_rust.language(),
    "[(line_comment) (block_comment) (char_literal) (string_content)] @prose"
    "[(string_literal) (raw_string_literal)] @string",
)
_TOKEN = re.compile(rb"(?:r#|[$'#])?[\w\x80-\xff]+|::|[-=]>|!=|\.\.=?|\S")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_QUALIFIERS = ("pub", "async", "unsafe", "default", "extern")
_BRACED_ITEMS = ("fn", "impl", "struct", "enum", "union", "trait", "mod", "macro_rules")
_PLAIN_ITEMS = ("use", "let", "const", "static", "type")
_OPENERS = ("(", "[", "{")
_STRING = '"'
_KEYWORDS = frozenset(
    {"as", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match", "move", "mut", "ref"}
    | {"return", "use", "where", "while"}
)

_Segments = tuple[str, ...]
"""A path in code. Its first segment is empty after a leading `::`."""


def extract(source: bytes, suffix: str) -> Facts:
    return _ItemReader(source).read()


def _is_name(token: str) -> bool:
    return token[:1].isidentifier()


class _RustTokens:
    """A file as tokens with matched brackets.

    The grammar tells code from comments and strings, but leaves the arguments of macros as bare tokens, and
    those hold paths, imports and whole modules. So everything is read as tokens, in one way.
    """

    def __init__(self, source: bytes) -> None:
        found = _GRAMMAR.captures(_GRAMMAR.parse(source))
        self._strings = {node.start_byte: node for node in found.get("string", ())}
        code = bytearray(without(source, (*found.get("prose", ()), *self._strings.values())))
        for start in self._strings:
            code[start] = ord(_STRING)
        matches = list(_TOKEN.finditer(bytes(code)))
        self._words = [match[0].decode(errors="replace").removeprefix("r#") for match in matches]
        self._offsets = [match.start() for match in matches]
        self._line_starts = line_starts(source)
        self.count = len(matches)
        self.closing: dict[int, int] = {}
        """For each opening bracket, the last token that belongs to it."""
        if not self._match_brackets(set()):
            self._match_brackets(set(self._line_starts))

    def __getitem__(self, index: int) -> str:
        return self._words[index] if 0 <= index < self.count else ""

    def where(self, words: frozenset[str], capitals: bool) -> list[int]:
        """Return the tokens that are among the words, come before `::` or `!`, or start with a capital."""
        pairs = enumerate(zip_longest(self._words, self._words[1:]))
        return [
            index
            for index, (word, following) in pairs
            if word in words or following in ("::", "!") or (capitals and word[:1].isupper())
        ]

    def line(self, index: int) -> int:
        return bisect_right(self._line_starts, self._offsets[min(index, self.count - 1)])

    def string(self, index: int) -> str | None:
        """Return the content of a string literal as a file's path, and None for any other token."""
        if self[index] != _STRING or not (node := self._strings.get(self._offsets[index])):
            return None
        return text(node).partition('"')[2].rpartition('"')[0].replace("\\\\", "/").replace("\\", "/")

    def after(self, index: int) -> int:
        """Return the next token that is not inside this one's brackets."""
        return self.closing.get(index, index) + 1

    def arguments(self, opener: int) -> Iterator[int]:
        """Yield the first token of each comma-separated part in a pair of brackets."""
        index = opener + 1
        while index < self.closing.get(opener, opener):
            if index == opener + 1 or self[index - 1] == ",":
                yield index
            index = self.after(index)

    def item_end(self, index: int) -> int:
        """Return the last token of the item, statement, field or match arm that starts here."""
        index = self._after_qualifiers(index)
        first = self[index]
        if first in _BRACED_ITEMS or (first == "const" and self[index + 1] in ("fn", *_QUALIFIERS)):
            return self._end(index, at_comma=False, at_brace=True)
        is_plain = first in _PLAIN_ITEMS
        return self._end(index, at_comma=not is_plain, at_brace=not is_plain)

    def _after_qualifiers(self, index: int) -> int:
        while self[index] == "#" or self[index] in _QUALIFIERS:
            has_argument = self[index + 1] in ("[", _STRING) or (self[index], self[index + 1]) == ("pub", "(")
            index = self.after(index + 1) if has_argument else index + 1
        return index

    def _end(self, index: int, *, at_comma: bool, at_brace: bool) -> int:
        """Return the next `;`, or the comma or closing brace if it may end there, or else the last token."""
        goes_on = ("=>", "|", ".", "?", *(("else",) if self[index] == "if" else ()))
        angles = 0
        while (word := self[index]) and word not in _OPENER_OF:
            angles = max(angles + (word == "<") - (word == ">"), 0) if word != "=>" else 0
            if word == ";" or (word == "," and at_comma and not angles):
                return index
            index = self.after(index)
            if word == "{" and at_brace and self[index] not in goes_on:
                break
        return index - 1

    def _match_brackets(self, margin: set[int]) -> bool:
        """Fill `closing`, and return whether the brackets balance.

        `margin` is for a second try: an item that starts at one of these offsets ends all that is still open.
        """
        waiting: list[int] = []
        balanced = True
        for index, word in enumerate(self._words):
            if word in _OPENERS:
                waiting.append(index)
            elif word in _OPENER_OF:
                if not (margin and self._is_stray_brace(index, waiting, margin)):
                    balanced &= self._close(index, waiting)
            elif margin and self._offsets[index] in margin and word != "where":
                self.closing.update(dict.fromkeys(waiting, index - 1))
                waiting.clear()
        self.closing.update(dict.fromkeys(waiting, self.count - 1))
        return balanced and not waiting

    def _is_stray_brace(self, index: int, waiting: list[int], margin: set[int]) -> bool:
        """Return whether an indented `}` would close a top-level item that began on an earlier line."""
        is_indented = self._words[index] == "}" and self._offsets[index] not in margin
        return is_indented and len(waiting) == 1 and self.line(index) != self.line(waiting[0])

    def _close(self, index: int, waiting: list[int]) -> bool:
        """Close the bracket that this token matches, and return whether that was the innermost one."""
        words, opener, is_innermost = self._words, _OPENER_OF[self._words[index]], True
        while opener == "{" and waiting and words[waiting[-1]] != opener:
            self.closing[waiting.pop()], is_innermost = index - 1, False
        if not waiting or words[waiting[-1]] != opener:
            return False
        self.closing[waiting.pop()] = index
        return is_innermost


class _UseLeaf(NamedTuple):
    path: _Segments
    alias: str
    """The name that it brings into scope, or `*`."""
    start: int


def _starts_path(tokens: _RustTokens, index: int) -> bool:
    word, before = tokens[index], tokens[index - 1]
    if word == "::":
        continues = (
            before == ">" or before[:1] in ("$", "#") or (_is_name(before) and before not in _KEYWORDS)
        )
        return not continues and _is_name(tokens[index + 1])
    return word == "$crate" or (_is_name(word) and word not in _KEYWORDS and before not in ("::", "."))


def _read_path(tokens: _RustTokens, index: int) -> tuple[_Segments, int]:
    """Return the path that starts here, and the token after it."""
    segments = [""] if tokens[index] == "::" else [tokens[index].removeprefix("$")]
    index += bool(segments[0])
    while tokens[index] == "::" and _is_name(tokens[index + 1]):
        segments.append(tokens[index + 1])
        index += 2
    return tuple(segments), index


def _read_use(tokens: _RustTokens, index: int, prefix: _Segments, found: list[_UseLeaf]) -> int:
    """Collect the leaves of the `use` tree that starts here, and return the token after it."""
    path, start = prefix, index
    if tokens[index] == "$crate" or _is_name(tokens[index]) or tokens[index] == "::":
        segments, index = _read_path(tokens, index)
        path += segments
        if tokens[index] != "::":
            path = path[:-1] if path[-1] == "self" and len(path) > 1 else path
            renamed = tokens[index] == "as"
            found.append(_UseLeaf(path, tokens[index + 1] if renamed else path[-1], start))
            return index + 2 * renamed
        index += 1
    if tokens[index] == "{":
        for part in tokens.arguments(index):
            _read_use(tokens, part, path, found)
        return tokens.after(index)
    if path:
        found.append(_UseLeaf(path, "*" if tokens[index] == "*" else "_", start))
    return index


@dataclass
class _Attributes:
    """What the attributes of an item say."""

    test: bool = False
    macro_use: bool = False
    macro_export: bool = False
    paths: list[str] = field(default_factory=list)
    """Where a module's file is. An empty one is the usual place, which a conditional path leaves open."""

    def read(self, tokens: _RustTokens, index: int) -> None:
        path, after = _read_path(tokens, index)
        self.test |= path[-1] in ("test", "bench", "rstest") or (
            path == ("cfg",) and _needs_test(tokens, after + 1)
        )
        self.macro_use |= path == ("macro_use",)
        self.macro_export |= path == ("macro_export",)
        if path == ("path",) and (file := tokens.string(after + 1)):
            self.paths.append(file)
        elif path == ("cfg_attr",):
            for part in tokens.arguments(after):
                if tokens[part] == "path" and (file := tokens.string(part + 2)):
                    self.paths += [file, ""]


def _needs_test(tokens: _RustTokens, index: int, negated: bool = False) -> bool:
    """Return whether a `cfg` condition holds only in tests. `any(test, feature = "x")` does not."""
    word = tokens[index]
    if word not in ("all", "any", "not"):
        return word in ("test", "doctest") and not negated
    parts = [_needs_test(tokens, part, negated != (word == "not")) for part in tokens.arguments(index + 1)]
    return any(parts) if (word == "all") != negated else bool(parts) and all(parts)


@dataclass
class _BlockScope:
    end: int
    modules: tuple[str, ...] = ()
    outer: "_BlockScope | None" = None
    """Set for a block, whose imports and items hide those around it."""
    template: bool = False
    """In the body of `macro_rules!`, which declares nothing where it stands."""
    names: dict[str, _Segments] = field(default_factory=dict)


class _ItemReader:
    """Reads a file's tokens in order. A method that returns an index says where to go on."""

    def __init__(self, source: bytes) -> None:
        self._tokens = tokens = _RustTokens(source)
        self._may_have_globs = bool(re.search(rb"[:{,]\s*\*\s*[;,}]", source))
        self._scopes = [_BlockScope(tokens.count)]
        self._uses: list[tuple[_Segments, int, str, _BlockScope, bool]] = []
        self._declarations: list[Declaration] = []
        self._defined: set[str] = set()
        self._functions: list[Declaration] = []
        self._attributes = _Attributes()
        self._attributed = -1
        """The token that `_attributes` belong to."""
        self._public = -1
        """The token after the last `pub`."""
        self._test_end = -1
        """The last token of the latest test code."""
        self._test_lines: set[int] = set()

    def read(self) -> Facts:
        read_to = 0
        for index in self._tokens.where(_STARTS, self._may_have_globs):
            if index >= read_to:
                while index > self._scopes[-1].end:
                    self._scopes.pop()
                read_to = self._step(index)
        # A function matters to other files only if it has the name of a module beside it.
        modules = {(name, scope) for name, kind, _, scope in self._declarations if kind in ("mod", "inline")}
        self._declarations += [item for item in self._functions if (item.name, item.scope) in modules]
        declarations = tuple(dict.fromkeys(self._declarations))
        return Facts(self._references(), declarations, test_lines=len(self._test_lines))

    def _step(self, index: int) -> int:
        tokens, scope = self._tokens, self._scopes[-1]
        match tokens[index], tokens[index + 1]:
            case "{", _ if scope.outer:
                self._enter(tokens.closing[index], scope.template)
            case "#", "[":
                return self._attribute(index)
            case "#", "!" if tokens[index + 2] == "[":
                return self._attribute(index)
            case "pub", _:
                return self._visibility(index)
            case "use", following if following != "<":
                return self._use_tree(index)
            case "extern", "crate":
                return self._extern_crate(index)
            case "mod", name if _is_name(name) and not scope.template:
                return self._module(index)
            case "macro_rules", "!":
                return self._macro_rules(index)
            case word, _ if word in _ITEMS:
                self._item(index)
            case _ if _starts_path(tokens, index):
                return self._path(index)
        return index + 1

    def _visibility(self, index: int) -> int:
        self._public = self._tokens.after(index + 1) if self._tokens[index + 1] == "(" else index + 1
        self._attributed = self._public if self._attributed == index else -1
        return self._public

    def _use_tree(self, index: int) -> int:
        leaves: list[_UseLeaf] = []
        end = _read_use(self._tokens, index + 1, (), leaves)
        self._import(leaves, index)
        return end

    def _extern_crate(self, index: int) -> int:
        name = self._tokens[index + 2]
        alias = self._tokens[index + 4] if self._tokens[index + 3] == "as" else name
        self._import([_UseLeaf(("crate",) if name == "self" else ("", name), alias, index)], index)
        self._declare(alias, "extern", name)
        return index + 3

    def _macro_rules(self, index: int) -> int:
        self._declare(
            self._tokens[index + 2], "export" if self._attributes_at(index).macro_export else "macro"
        )
        self._enter(self._tokens.after(index + 3) - 1, template=True)
        return index + 3

    def _enter(self, end: int, template: bool) -> None:
        outer = self._scopes[-1]
        self._scopes.append(_BlockScope(end, outer.modules, outer, template))

    def _declare(self, name: str, kind: str, value: str = "") -> None:
        self._declarations.append(Declaration(name, kind, value, self._scopes[-1].modules))

    def _use(self, path: _Segments, index: int, kind: str) -> None:
        self._uses.append((path, index, kind, self._scopes[-1], index <= self._test_end))

    def _attributes_at(self, index: int) -> _Attributes:
        return self._attributes if self._attributed == index else _Attributes()

    def _attribute(self, index: int) -> int:
        tokens = self._tokens
        inner = tokens[index + 1] == "!"
        opener = index + 1 + inner
        first = index
        self._attributes = _Attributes()
        while True:
            self._attributes.read(tokens, opener + 1)
            index = tokens.after(opener)
            if inner or (tokens[index], tokens[index + 1]) != ("#", "["):
                break
            opener = index + 1
        self._attributed = index
        if self._attributes.test and first > self._test_end:
            self._mark_test(first, index, inner)
        while first < index:
            if tokens[first] in _LINTS and tokens[first + 1] == "(":
                first = tokens.after(first + 1)
            else:
                first = self._path(first) if _starts_path(tokens, first) else first + 1
        return index

    def _mark_test(self, attribute: int, item: int, inner: bool) -> None:
        """Mark an item as test code. An `inner` attribute, `#![…]`, marks all of the scope around it."""
        tokens, scope = self._tokens, self._scopes[-1]
        self._test_end = scope.end if inner else tokens.item_end(item)
        self._test_lines.update(range(tokens.line(attribute), tokens.line(self._test_end) + 1))
        if inner and not scope.outer:
            self._declare("", "test")

    def _item(self, index: int) -> None:
        tokens, scope = self._tokens, self._scopes[-1]
        word, name = tokens[index], tokens[index + 1]
        if word in _TYPES and scope.outer:
            scope.names[name] = ()
        elif word in _TYPES and not name[:1].isupper():
            self._declare(name, "item")
        elif word == "fn" and not scope.outer:
            self._functions.append(Declaration(name, "item", "", scope.modules))
        if word != "impl":
            self._defined.add(name)
        if not scope.outer:
            self._enter(tokens.item_end(index), scope.template)

    def _module(self, index: int) -> int:
        tokens, attributes = self._tokens, self._attributes_at(index)
        name, inline = tokens[index + 1], tokens[index + 2] == "{"
        for file in attributes.paths or [""]:
            self._declare(name, "inline" if inline else "mod", file)
        if index <= self._test_end:
            self._declare(name, "test")
        if attributes.macro_use:
            self._declare(name, "macro_use")
        if self._public != index:
            self._declare(name, "private")
        if inline:
            self._scopes.append(_BlockScope(tokens.closing[index + 2], (*self._scopes[-1].modules, name)))
            return index + 3
        self._use((name,), index, "mod")
        return index + 2

    def _import(self, imports: list[_UseLeaf], index: int) -> None:
        scope = self._scopes[-1]
        for path, alias, start in imports:
            self._use((*path, "*") if alias == "*" else path, start, "use")
            if scope.outer:
                scope.names[alias] = path
            elif alias != "_":
                kind = "pub use" if self._public == index else "use"
                self._declare(alias, "test use" if index <= self._test_end else kind, "::".join(path))

    def _path(self, index: int) -> int:
        tokens = self._tokens
        path, after = _read_path(tokens, index)
        is_macro = tokens[after] == "!" and tokens[after + 1] in _OPENERS
        if len(path) > 1:
            self._use(path, index, "path")
        elif is_macro:
            self._use(path, index, "macro")
        if path[0][:1].isupper():
            self._use(path[:1], index, "name")
        return self._macro_call(path[-1], index, after + 1) if is_macro else after

    def _macro_call(self, name: str, index: int, opener: int) -> int:
        if not self._scopes[-1].outer:
            self._declare("", "open")
        if name == "include" and (file := self._tokens.string(opener + 1)):
            self._use((file,), index, "include")
        return self._tokens.after(opener) if name in _QUOTING else opener - 1

    def _references(self) -> tuple[Reference, ...]:
        has_globs = any(declared.name == "*" for declared in self._declarations)
        found: dict[object, Reference] = {}
        for written, index, kind, scope, test in self._uses:
            if kind == "name" and (not has_globs or written[0] in self._defined):
                continue
            if scope.template and written[0] == "self":
                continue  # It means the module that calls the macro.
            path = written if kind in ("mod", "include") else _outside_blocks(written, kind, scope)
            if path:
                number = self._tokens.line(index)
                reference = Reference("::".join(path), number, kind, scope.modules, test=test)
                once = kind in ("name", "macro")
                found.setdefault(reference._replace(line=0) if once else reference, reference)
        return tuple(found.values())


def _outside_blocks(path: _Segments, kind: str, scope: _BlockScope) -> _Segments:
    """Return a path as its module would write it; empty if a block's import or item accounts for it."""
    while scope.outer:
        meaning = scope.names.get(path[0])
        if meaning is not None and not (kind == "use" and meaning == path):
            if not meaning or (kind != "use" and (len(path) <= 2 or not path[1].islower())):
                return ()
            path = meaning + path[1:]
        scope = scope.outer
    return path
