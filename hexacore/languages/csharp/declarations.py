"""The usings, namespaces and types of a C# file, read from its code without comments and strings.

A tree loses them at the first syntax that the grammar doesn't know, and other files depend on them.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from hexacore.languages.base.imports import Declaration, Reference
from hexacore.parsers.syntax.trees import line_starts

_WORD = rb"@?[A-Za-z_\x80-\xff][\w\x80-\xff]*"
_DOTTED = rb"(?:%b\s*::\s*)?%b(?:\s*\.\s*%b)*" % (_WORD, _WORD, _WORD)
_GENERIC = rb"<[^;{}]*>"
_PART = re.compile(
    rb"[{};]|(?<![\w@.])(?:"
    rb"(?P<global>global\s+)?using\s+(?P<static>static\s+)?(?:unsafe\s+)?(?:(?P<alias>%(word)b)\s*=\s*)?"
    rb"(?P<used>%(dotted)b)(?P<arguments>\s*%(generic)b)?(?=\s*;|[ \t]*\n)"
    rb"|namespace\s+(?P<namespace>%(dotted)b)(?P<block>\s*\{)?"
    rb"|(?P<file>file\s+(?:(?:static|sealed|abstract|partial|readonly)\s+)*)?"
    rb"(?:(?:record\s+)?(?:class|struct)|interface|enum|record|delegate\s+[^;{}=]+?(?=\s%(word)b\s*(?:<[^()]*>)?\())"
    rb"\s+(?!(?:where|with|switch|is|in)\b)"
    rb"(?P<type>%(word)b)\s*(?P<parameters><[^<>]*>)?(?=\s*(?:[({:;]|where\b)))"
    % {b"word": _WORD, b"dotted": _DOTTED, b"generic": _GENERIC}
)
_CHAIN = re.compile(
    rb"(?P<before>\bnew\s+|\btypeof\(|(?<=\w)<|,\s*(?=[\w.]+>)|(?<![\w.@]))(?P<name>(?:global\s*::\s*)?[A-Z]\w*(?:\.%b)*)"
    rb"(?=(?P<arguments><[\w\s,.<>?\[\]]*>)?(?P<variable>[?\[\]]*[ ]+(?!(?:is|as|in|switch|with)\b)\w)?)"
    % _WORD
)

Scope = tuple[str, str]


def _name(written: bytes, arguments: bytes | None = None) -> str:
    name = re.sub(r"[\s@]", "", written.decode(errors="replace"))
    name = name.replace("::", "::." if name.startswith("global::") else ".")
    if not arguments:
        return name
    depth = commas = 0
    for mark in arguments.decode(errors="replace"):
        depth += (mark in "<([") - (mark in ">)]")
        commas += mark == "," and depth == 1
    return f"{name}`{commas + 1}"


def inside(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name


class Outline:
    def __init__(self, code: bytes) -> None:
        self._code = code
        self.usings: list[Reference] = []
        self.declarations: list[Declaration] = []
        self._starts = [0]
        self._scopes: list[Scope] = [("", "")]
        self._headers: set[int] = set()
        self._line_starts = line_starts(code)
        self._read()

    def scope_at(self, offset: int) -> Scope:
        return self._scopes[bisect_right(self._starts, offset) - 1]

    def is_in_header(self, offset: int) -> bool:
        """Whether the name of a namespace or of a using starts here."""
        return offset in self._headers

    def likely_types(self) -> Iterator[Reference]:
        """All that looks like a type or a qualified name, for a file whose tree has errors."""
        for match in _CHAIN.finditer(self._code):
            name, start = _name(match["name"], match["arguments"]), match.start("name")
            if (match["before"] or match["variable"] or "." in name) and not self.is_in_header(start):
                kind = "type" if match["before"].startswith(b"new") else "value"
                yield Reference(name, self._line(start), kind, self.scope_at(start))

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _read(self) -> None:
        balanced = self._code.count(b"{") == self._code.count(b"}")
        stack: list[tuple[Scope, int]] = [(("", ""), -1)]
        opening: tuple[Scope, int] | None = None
        for part in _PART.finditer(self._code):
            if part["type"] and not balanced:
                # With a brace missing, only indentation tells what a type is nested in.
                while stack[-1][0][1] and stack[-1][1] >= self._indent(part.start()):
                    stack.pop()
            scope = namespace, holder = stack[-1][0]
            if part[0] == b"{":
                stack.append(opening or stack[-1])
            elif part[0] == b"}" and len(stack) > 1 and (balanced or holder):
                stack.pop()
            elif part["used"]:
                self._using(part, namespace)
            elif part["namespace"]:
                self._headers.add(part.start("namespace"))
                inner = inside(namespace if balanced else "", _name(part["namespace"]))
                self.declarations.append(Declaration(inner, "namespace"))
                stack.append(((inner, ""), -1))
            if part["type"]:
                name = inside(holder, _name(part["type"], part["parameters"]))
                self.declarations.append(
                    Declaration(name, "file type" if part["file"] else "type", "", scope)
                )
                opening = (namespace, name), self._indent(part.start())
            else:
                opening = None
            if stack[-1][0] != self._scopes[-1]:
                self._starts.append(part.end())
                self._scopes.append(stack[-1][0])

    def _indent(self, offset: int) -> int:
        before = self._code[self._line_starts[self._line(offset) - 1] : offset]
        return len(before) - len(before.lstrip())

    def _using(self, part: re.Match[bytes], namespace: str) -> None:
        self._headers.add(part.start("used"))
        kind = "alias" if part["alias"] else "static" if part["static"] else "using"
        name, alias = _name(part["used"], part["arguments"]), _name(part["alias"] or b"")
        if part["global"]:
            self.declarations.append(Declaration(name, f"global {kind}", alias))
        self.usings.append(Reference(name, self._line(part.start()), kind, (namespace, alias)))
