"""Outlines a file in a language that has no dialect, by the habits that most languages share."""

import re

from hexacore.parsers.outlines.outline import Assertion, Case, Mark, MarkKind, Outline, digest, split_words
from hexacore.parsers.syntax.trees import blank

_STRING = rb'"(?:[^"\\\n]|\\.)*"'
_COMMENT = rb"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|(?<!\S)(?:#|--) [^\n]*"
_STRING_OR_COMMENT = re.compile(rb"(%b)|%b" % (_STRING, _COMMENT))
_DIRECTIVE = re.compile(
    rb"(?://|/\*|#|--)\s*(NOLINT\w*|NOSONAR|NOPMD|CHECKSTYLE:OFF|noinspection|\w+:(?:disable|ignore)"
    rb"|shellcheck disable)"
)
_MARKS: dict[MarkKind, bytes] = {
    "suppression": rb"@(?:file:)?Suppress\w*|@nowarn|#\s*pragma\s+\w+\s+(?:diagnostic ignored|\(?disable)",
    "exit": (
        rb"\b(?:System\.exit|exitProcess|Runtime\.getRuntime\(\)\.(?:halt|exit)|os\.exit|_?[eE]xit)(?=\(0?\))"
    ),
    "rigged": rb"\bequals\([^()]*\)[\s:\w]*(?:\{\s*return|=)\s*true\b(?=\s*[;}\n])",
}
_SKIPS = rb"@(?:Disabled|Ignore)\w*|\bDISABLED_|\bGTEST_SKIP|\bXCTSkip\w*|\bassume(?:True|False)\b|^\s*skip\b"
_TESTS = rb"@(?:Parameterized)?Test\b|^\s*TEST(?:_[FP]|_CASE)?\(|\bfunc test\w+|^@test\b"
_ASSERTS = rb"(?i)(?<![\w.])(?:\w+\.)?(?:xct)?(?:assert|expect|verify|require|check)(?!ed)\w*\s*\("


def read_unknown_language(source: bytes, *, is_test: bool) -> Outline:
    """Return the file's marks. A test file also gets one case, which holds all of its assertions."""
    bare = _STRING_OR_COMMENT.sub(lambda match: blank(match[0]), source)
    marks = [mark for kind, pattern in _MARKS.items() for mark in _marks(kind, pattern, bare)]
    directives = (_DIRECTIVE.match(source, match.start()) for match in _STRING_OR_COMMENT.finditer(source))
    marks += [_mark("suppression", match) for match in directives if match]
    return Outline(tuple(marks), (_whole_file(source, bare),) if is_test else ())


def _whole_file(source: bytes, bare: bytes) -> Case:
    """Return a test file as one case. `bare` is the source with its strings and comments blanked out."""
    code = _STRING_OR_COMMENT.sub(lambda match: match[1] or blank(match[0]), source)
    assertions = [
        Assertion(_line(match), split_words(code[match.start() : _call_end(bare, match.end())].decode()))
        for match in re.finditer(_ASSERTS, bare)
    ]
    # Tests can't be told apart here, so each counts as an assertion of the file.
    tests = re.finditer(_TESTS, bare, re.MULTILINE)
    assertions += [Assertion(_line(match), (_text(match),)) for match in tests]
    body = digest(split_words(code.decode()))
    return Case("the file", "", 1, 1, True, body, False, tuple(assertions), _marks("skip", _SKIPS, bare))


def _marks(kind: MarkKind, pattern: bytes, bare: bytes) -> tuple[Mark, ...]:
    return tuple(_mark(kind, match) for match in re.finditer(pattern, bare, re.MULTILINE))


def _mark(kind: MarkKind, match: re.Match[bytes]) -> Mark:
    return Mark(kind, _line(match), _text(match), _text(match).replace(" ", ""))


def _line(match: re.Match[bytes]) -> int:
    return match.string.count(b"\n", 0, match.end()) + 1


def _text(match: re.Match[bytes]) -> str:
    return " ".join(match[0].decode().split())


def _call_end(bare: bytes, start: int) -> int:
    """Return the end of the call whose arguments begin at `start`, with whatever is chained to it."""
    depth = 1
    for match in re.compile(rb"\(|\)(?:\s*\.\w+(?=\())?").finditer(bare, start):
        depth += 1 if match[0] == b"(" else -1
        if not depth and match[0] == b")":
            return match.end()
    return start
