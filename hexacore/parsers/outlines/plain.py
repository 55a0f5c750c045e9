"""A language without a grammar here, read by the habits that most languages share."""

import re

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.doctests import line_words
from hexacore.parsers.syntax.trees import blank

_STRING = rb'"(?:[^"\\\n]|\\.)*"'
_COMMENT = rb"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|(?<!\S)(?:#|--) [^\n]*"
_TEXT = re.compile(rb"(%b)|%b" % (_STRING, _COMMENT))
_DIRECTIVE = re.compile(
    rb"(?://|/\*|#|--)\s*(NOLINT\w*|NOSONAR|NOPMD|CHECKSTYLE:OFF|noinspection|\w+:(?:disable|ignore)"
    rb"|shellcheck disable)"
)
_MARKS = (
    (
        kind.SUPPRESSION,
        rb"@(?:file:)?Suppress\w*|@nowarn|#\s*pragma\s+\w+\s+(?:diagnostic ignored|\(?disable)",
    ),
    (
        kind.EXIT,
        (
            rb"\b(?:System\.exit|exitProcess|Runtime\.getRuntime\(\)\.(?:halt|exit)|os\.exit|_?[eE]xit)"
            rb"(?=\(0?\))"
        ),
    ),
    (kind.RIGGED, rb"\bequals\([^()]*\)[\s:\w]*(?:\{\s*return|=)\s*true\b(?=\s*[;}\n])"),
)
_SKIPS = rb"@(?:Disabled|Ignore)\w*|\bDISABLED_|\bGTEST_SKIP|\bXCTSkip\w*|\bassume(?:True|False)\b|^\s*skip\b"
_TESTS = rb"@(?:Parameterized)?Test\b|^\s*TEST(?:_[FP]|_CASE)?\(|\bfunc test\w+|^@test\b"
_ASSERTS = rb"(?i)(?<![\w.])(?:\w+\.)?(?:xct)?(?:assert|expect|verify|require|check)(?!ed)\w*\s*\("


def read_plain(source: bytes, *, is_test: bool) -> kind.Outline:
    bare = _TEXT.sub(lambda match: blank(match[0]), source)
    code = _TEXT.sub(lambda match: match[1] or blank(match[0]), source)

    def marks(name: str, pattern: bytes) -> list[kind.Mark]:
        return [_mark(name, match) for match in re.finditer(pattern, bare, re.MULTILINE)]

    found = [mark for name, pattern in _MARKS for mark in marks(name, pattern)]
    directives = (_DIRECTIVE.match(source, match.start()) for match in _TEXT.finditer(source))
    found += [_mark(kind.SUPPRESSION, match) for match in directives if match]
    if not is_test:
        return kind.Outline(tuple(found))
    assertions = tuple(
        kind.Assertion(_line(match), line_words(code[match.start() : _end(bare, match.end())].decode()))
        for match in re.finditer(_ASSERTS, bare)
    )
    # Tests can't be told apart here, so each counts as an assertion of the file.
    assertions += tuple(kind.Assertion(mark.line, (mark.text,)) for mark in marks("", _TESTS))
    body = kind.digest(line_words(code.decode()))
    whole = kind.Case("the file", "", 1, 1, True, body, False, assertions, tuple(marks(kind.SKIP, _SKIPS)))
    return kind.Outline(tuple(found), (whole,))


def _line(match: re.Match[bytes]) -> int:
    return match.string.count(b"\n", 0, match.end()) + 1


def _mark(name: str, match: re.Match[bytes]) -> kind.Mark:
    text = " ".join(match[0].decode().split())
    return kind.Mark(name, _line(match), text, "".join(text.split()))


def _end(bare: bytes, start: int) -> int:
    """After the call, and whatever is chained to it."""
    depth = 1
    for match in re.compile(rb"\(|\)(?:\s*\.\w+(?=\())?").finditer(bare, start):
        depth += 1 if match[0] == b"(" else -1
        if not depth and match[0] == b")":
            return match.end()
    return start
