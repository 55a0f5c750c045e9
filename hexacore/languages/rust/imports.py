"""Rust's modules, imports and paths. A scope is the inline modules around something.

References: `use`, `path` (in code), `macro` (called by its bare name), `name` (a bare name that a glob may
have brought), `mod` and `include`. Declarations: `mod` and `inline` (the value is the `#[path]`), `test` and
`macro_use` (of a module), `use`, `pub use` and `test use`, `extern`, `private`, `macro`, `export`, `item`,
and `open` (macros add items).
"""

import re
from dataclasses import dataclass, field

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.languages.rust.syntax import Attributes, Import, Path, read_path, read_use, starts_path
from hexacore.languages.rust.tokens import OPENERS, Tokens, is_name

_TYPES = ("struct", "enum", "union", "trait", "type")
_ITEMS = (*_TYPES, "fn", "impl", "const", "static")
_STARTS = frozenset({*_ITEMS, "{", "#", "::", "pub", "use", "extern", "mod"})
_QUOTING = ("quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "stringify")
_LINTS = ("allow", "warn", "deny", "forbid", "expect", "cfg", "doc")


@dataclass
class _Scope:
    end: int
    modules: tuple[str, ...] = ()
    outer: "_Scope | None" = None
    """Set for a block, whose imports and items hide those around it."""
    template: bool = False
    """In the body of `macro_rules!`, which declares nothing where it stands."""
    names: dict[str, Path] = field(default_factory=dict)


class _Reader:
    def __init__(self, source: bytes) -> None:
        self._tokens = tokens = Tokens(source)
        self._may_have_globs = bool(re.search(rb"[:{,]\s*\*\s*[;,}]", source))
        self._scopes = [_Scope(tokens.count)]
        self._uses: list[tuple[Path, int, str, _Scope, bool]] = []
        self._declarations: list[Declaration] = []
        self._defined: set[str] = set()
        self._functions: list[Declaration] = []
        self._attributes, self._attributed = Attributes(), -1
        self._public = -1
        self._test_end = -1
        self._test_lines: set[int] = set()

    def read(self) -> Facts:
        read_to = 0
        for index in self._tokens.where(_STARTS, self._may_have_globs):
            if index >= read_to:
                while index > self._scopes[-1].end:
                    self._scopes.pop()
                read_to = self._step(index)
        modules = {(one.name, one.scope) for one in self._declarations if one.kind in ("mod", "inline")}
        self._declarations += [one for one in self._functions if (one.name, one.scope) in modules]
        declarations = tuple(dict.fromkeys(self._declarations))
        return Facts(self._references(), declarations, test_lines=len(self._test_lines))

    def _step(self, index: int) -> int:
        tokens, scope = self._tokens, self._scopes[-1]
        word, following = tokens[index], tokens[index + 1]
        if word == "{" and scope.outer:
            self._enter(tokens.closing[index], scope.template)
        elif word == "#" and "[" in (following, tokens[index + 2]) and following in ("[", "!"):
            return self._attribute(index)
        elif word == "pub":
            self._public = tokens.after(index + 1) if following == "(" else index + 1
            self._attributed = self._public if self._attributed == index else -1
            return self._public
        elif word == "use" and following != "<":
            imports: list[Import] = []
            end = read_use(tokens, index + 1, (), imports)
            self._import(imports, index)
            return end
        elif word == "extern" and following == "crate":
            name = tokens[index + 2]
            alias = tokens[index + 4] if tokens[index + 3] == "as" else name
            self._import([Import(("crate",) if name == "self" else ("", name), alias, index)], index)
            self._declare(alias, "extern", name)
            return index + 3
        elif word == "mod" and is_name(following) and not scope.template:
            return self._module(index)
        elif word == "macro_rules" and following == "!":
            self._declare(tokens[index + 2], "export" if self._attributes_at(index).macro_export else "macro")
            self._enter(tokens.after(index + 3) - 1, template=True)
            return index + 3
        elif word in _ITEMS:
            self._item(index)
        elif starts_path(tokens, index):
            return self._path(index)
        return index + 1

    def _enter(self, end: int, template: bool) -> None:
        outer = self._scopes[-1]
        self._scopes.append(_Scope(end, outer.modules, outer, template))

    def _declare(self, name: str, kind: str, value: str = "") -> None:
        self._declarations.append(Declaration(name, kind, value, self._scopes[-1].modules))

    def _use(self, path: Path, index: int, kind: str) -> None:
        self._uses.append((path, index, kind, self._scopes[-1], index <= self._test_end))

    def _attributes_at(self, index: int) -> Attributes:
        return self._attributes if self._attributed == index else Attributes()

    def _attribute(self, index: int) -> int:
        tokens = self._tokens
        inner = tokens[index + 1] == "!"
        opener = index + 1 + inner
        first = index
        self._attributes = Attributes()
        while True:
            self._attributes.read(tokens, opener + 1)
            index = tokens.after(opener)
            if inner or (tokens[index], tokens[index + 1]) != ("#", "["):
                break
            opener = index + 1
        self._attributed = index
        if self._attributes.test and first > self._test_end:
            self._test_end = self._scopes[-1].end if inner else tokens.item_end(index)
            self._test_lines.update(range(tokens.line(first), tokens.line(self._test_end) + 1))
            if inner and not self._scopes[-1].outer:
                self._declare("", "test")
        while first < index:
            if tokens[first] in _LINTS and tokens[first + 1] == "(":
                first = tokens.after(first + 1)
            else:
                first = self._path(first) if starts_path(tokens, first) else first + 1
        return index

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
        flags = {"test": index <= self._test_end, "macro_use": attributes.macro_use}
        for flag in filter(flags.get, (*flags,)):
            self._declare(name, flag)
        if self._public != index:
            self._declare(name, "private")
        if inline:
            self._scopes.append(_Scope(tokens.closing[index + 2], (*self._scopes[-1].modules, name)))
            return index + 3
        self._use((name,), index, "mod")
        return index + 2

    def _import(self, imports: list[Import], index: int) -> None:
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
        path, after = read_path(tokens, index)
        is_macro = tokens[after] == "!" and tokens[after + 1] in OPENERS
        if len(path) > 1:
            self._use(path, index, "path")
        elif is_macro:
            self._use(path, index, "macro")
        if path[0][:1].isupper():
            self._use(path[:1], index, "name")
        if is_macro and not self._scopes[-1].outer:
            self._declare("", "open")
        if is_macro and path[-1] == "include" and (file := tokens.string(after + 2)):
            self._use((file,), index, "include")
        return tokens.after(after + 1) if is_macro and path[-1] in _QUOTING else after

    def _references(self) -> tuple[Reference, ...]:
        has_globs = any(one.name == "*" for one in self._declarations)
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


def _outside_blocks(path: Path, kind: str, scope: _Scope) -> Path:
    """The path as its module would write it; empty if an import or an item in a block accounts for it."""
    while scope.outer:
        meaning = scope.names.get(path[0])
        if meaning is not None and not (kind == "use" and meaning == path):
            if not meaning or (kind != "use" and (len(path) <= 2 or not path[1].islower())):
                return ()
            path = meaning + path[1:]
        scope = scope.outer
    return path


def extract(source: bytes, suffix: str) -> Facts:
    return _Reader(source).read()
