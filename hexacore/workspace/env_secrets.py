"""Decides which values of env files and of the environment are hidden, and how a program may spell them."""

import base64
import codecs
import html
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, quote_plus, unquote

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.named_secrets import is_one_long_run, is_placeholder, looks_made_up
from hexacore.workspace.env_files import EnvFile, EnvSearch, assignments

SHORTEST = 4
_SHORTEST_PART = 8
_SHORTEST_PHRASE = 16


class Suspicion(IntEnum):
    """How likely a variable is to hold a secret. The higher it is, the plainer the values that are hidden."""

    SAMPLE = 0
    """In an example file or a comment. Hidden only if it looks random."""
    SETTING = 1
    """Hidden unless it is a number, a version, a path, a local address or a few plain words."""
    LIKELY = 2
    """Plain words of eight letters or more are hidden too."""
    SECRET = 3
    """Numbers and short words are hidden too."""


class Variable(NamedTuple):
    name: str
    value: str
    suspicion: Suspicion


_SAMPLE_FILE = re.compile(r"(?i)(?<![a-z])(example|sample|template|tmpl|tpl|dist|defaults|schema)(?![a-z])")
# These are matched against a name in the form `db_password`.
_SECRET_WORD = r"(pass(word|wd|phrase|code)?|secret|token|key|salt|credential|(?<![a-z])(pwd|pw|pin|pat))"
_ENDS_IN_SECRET_WORD = re.compile(rf"{_SECRET_WORD}[_\d]*$")
_LOOKUP_KEY = re.compile(r"(cache|foreign|order|partition|primary|routing|sort)_key$")
_NAMES_A_PASSWORD = re.compile(r"pass(word|wd|phrase)|secret")
_HAS_SECRET_WORD = re.compile(
    rf"({_SECRET_WORD}|auth(orization)?|cred|dsn|webhook|cookie|bearer|private)s?(?![a-z])"
)
# The shell's folder, the name of one of git's settings, and the token that an agent reports a plan step with.
_NOT_SECRET = re.compile(r"pwd|git_config_key_\d+|hexacore_step_token")

# Masking these would hide nothing, and shred every message.
_EVERYDAY = re.compile(
    r"(?i)true|false|null|none|test(s|ing)?|dev(elop(ment)?)?|prod(uction)?|staging|local(host)?|debug|info"
    r"|warn(ing)?|error|trace|verbose|default|(en|dis)abled|always|never|auto|json|text|file|array|sync"
    r"|stack|database|memory|:memory:|sqlite3?|mysql|pgsql|postgres(ql)?|redis|smtp|https?|utf-?8|root|user"
    r"|admin|guest|pass(word)?|secret|token|example|dummy|unused|change[-_]?(me|it)|placeholder|main"
    r"|127\.0\.0\.1|0\.0\.0\.0|[a-z]{2}[-_][a-z]{2}|[\W_]+|\$\{?\w+\}?|\$\(.*\)"
)
_QUANTITY = re.compile(r"(?i)\d{1,7} ?([a-z]{1,2}|%)?|v?\d{1,3}(\.\d{1,3}){1,2}")
_WORDS = re.compile(r"[A-Z]?[a-z]{1,15}([-_ /,]+[A-Z]?[a-z]{1,15})*(-\d)?|[A-Z]{2,10}")
_NUMBERED_WORDS = re.compile(r"(?>(?:[A-Z]?[a-z]{1,15}+[-_]?)+)\d*!?")  # password123, dev-secret-1
_LOCAL_PLACE = re.compile(
    r"(?:(?:[a-z+]+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?|(?:file|sqlite3?):"
    r"|[~.]{0,2}(?=/)|[A-Za-z]:(?=\\))([\w./\\ -]*)"
)
_RANDOM_RUN = re.compile(r"(?=[a-zA-Z]{0,20}\d)[a-zA-Z\d]{8}|[a-zA-Z\d]{20}")
_URL_USERINFO = re.compile(r"://(?P<user>[^\s:/@]*)(?::(?P<password>[^\s/]+))?@")
# In an authorization header, a query string, a connection string or JSON.
_SECRET_INSIDE = re.compile(
    r"""(?i)(?:\b(?:bearer|basic) +|(?:password|pwd|secret|token|key|sig)(?:=|": ?"))([^\s"'&;]+)"""
)
_LOOSE_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100}+)["']?[ \t]*[=:][ \t]*(?:(["'`])(.{1,5000}?)\2|["'`]?([^\s#;]+))"""
)


def read_variables(search: EnvSearch, environment: Sequence[tuple[str, str]]) -> list[Variable]:
    """Return the variables of the env files, and then the inherited ones that may hold a secret."""
    variables: list[Variable] = []
    known = dict(environment)
    for file in search.files:
        for text in _decodings(file.content):
            variables += _file_variables(file, text, known)
    for name, value in environment:
        if (suspicion := _suspicion_of(name)) is not None:
            variables.append(Variable(name, value, suspicion))
        else:
            variables += _secret_parts(name, value)
    return variables


def hidden_texts(variables: list[Variable], file_names: frozenset[str]) -> dict[str, str]:
    """Return each text that must not be shown, with the name of the first variable that holds it."""
    names: dict[str, str] = {}
    for variable in variables:
        parts = [variable, *_secret_parts(variable.name, variable.value), *_lines_of(variable)]
        for part in parts:
            value = part.value.strip()
            suspicion = Suspicion.SAMPLE if variable.suspicion is Suspicion.SAMPLE else part.suspicion
            if not _is_harmless(value, suspicion, file_names):
                for spelling in _spellings(value):
                    names.setdefault(spelling, variable.name)
    return names


def _decodings(content: bytes) -> list[str]:
    """Return a file's text. One that is not UTF-8 has several, since programs differ in how they read it."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell's `>` writes it.
        return [content.decode("utf-16", "replace")]
    try:
        return [content.decode("utf-8-sig")]
    except UnicodeDecodeError:
        return [
            content.decode("cp1252", "replace"),
            content.decode("utf-8-sig", "replace"),
            content.decode("utf-8-sig", "surrogateescape"),
        ]


def _file_variables(file: EnvFile, text: str, known: dict[str, str]) -> Iterator[Variable]:
    """Yield a file's variables, and add them to `known`, which later files may refer to."""
    is_sample = _SAMPLE_FILE.search(file.name) and not file.is_declared
    if not is_sample:
        lowest = Suspicion.LIKELY if file.is_declared else Suspicion.SETTING
        with suppress(HexaCoreError):  # The file is past a limit, which running a check reports.
            for name, value in assignments(text, known, strict=False):
                known[name] = value
                yield Variable(name, value, max(lowest, _suspicion_of(name) or lowest))
    # The parser skips comments and malformed lines, and other loaders end a value at `#` or expand nothing.
    for name, _, quoted, bare in _LOOSE_ASSIGNMENT.findall(text):
        whole = Variable(name, quoted or bare, Suspicion.SAMPLE)
        for part in _secret_parts(name, whole.value) if _suspicion_of(name) is None else [whole]:
            if not (is_sample and _NUMBERED_WORDS.fullmatch(part.value)):
                yield part._replace(suspicion=Suspicion.SAMPLE)


def _suspicion_of(name: str) -> Suspicion | None:
    """Return what a variable's name says of its value. None if it is not named like a secret."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    if _NOT_SECRET.fullmatch(words):
        return None
    if _ENDS_IN_SECRET_WORD.search(words) and not _LOOKUP_KEY.search(words):
        return Suspicion.SECRET
    if _NAMES_A_PASSWORD.search(words):
        return Suspicion.LIKELY
    return Suspicion.SETTING if _HAS_SECRET_WORD.search(words) else None


def _secret_parts(name: str, value: str) -> Iterator[Variable]:
    """Yield the credentials inside a value, such as a URL's password, which a program may print alone."""
    for match in _URL_USERINFO.finditer(value):
        part = match["password"] or match["user"]  # A user with no password is often a token.
        suspicion = Suspicion.SECRET if match["password"] else Suspicion.SAMPLE
        yield Variable(name, part, suspicion)
        yield Variable(name, unquote(part), suspicion)
    if "auth" in name.lower() and ":" in value and "/" not in value:  # user:password
        yield Variable(name, value.partition(":")[2], Suspicion.SETTING)
    for part in _SECRET_INSIDE.findall(value):
        yield Variable(name, part, Suspicion.SETTING)


def _lines_of(variable: Variable) -> Iterator[Variable]:
    """Yield the lines of a value that has several, since a runner indents them or prints only some."""
    for line in variable.value.splitlines():
        if len(line.strip()) >= _SHORTEST_PART and line != variable.value:
            yield variable._replace(value=line)


def _is_harmless(value: str, suspicion: Suspicion, file_names: frozenset[str]) -> bool:
    if len(value) < SHORTEST or _EVERYDAY.fullmatch(value):
        return True
    if suspicion is Suspicion.SAMPLE:
        return not _looks_random(value)
    # A password that is the project's name is in every path, and masking it would give it away.
    is_in_paths = any(file_names.issuperset(value.split(separator)) for separator in "/\\.")
    if suspicion is Suspicion.SECRET:
        return bool(_WORDS.fullmatch(value)) and (is_in_paths or is_placeholder(value))
    return is_in_paths or _is_ordinary_setting(value, suspicion)


def _looks_random(value: str) -> bool:
    return (looks_made_up(value, _SHORTEST_PART) or is_one_long_run(value)) and not _QUANTITY.fullmatch(value)


def _is_ordinary_setting(value: str, suspicion: Suspicion) -> bool:
    """Return whether a value is a number, a version, a path, a local address or a few plain words."""
    place = _LOCAL_PLACE.fullmatch(value)
    if _QUANTITY.fullmatch(value) or (place and not _RANDOM_RUN.search(place[1])):
        return True
    shortest_hidden = _SHORTEST_PHRASE if suspicion is Suspicion.SETTING else _SHORTEST_PART
    return bool(_WORDS.fullmatch(value)) and len(value) < shortest_hidden


def _spellings(value: str) -> list[str]:
    """Return the ways in which a program may print a value."""
    in_json = json.dumps(value)[1:-1]
    raw = value.encode(errors="replace")
    spellings = [
        value,
        *(normalize(form, value) for form in ("NFC", "NFD")),
        in_json,
        re.sub(r"[<>&]", lambda match: f"\\u{ord(match[0]):04x}", in_json),  # JSON that is safe in HTML
        in_json.replace("/", "\\/"),  # JSON with escaped slashes
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        ascii(value)[1:-1],
        repr(raw)[2:-1],
        quote(raw, safe=""),
        quote_plus(raw),
        html.escape(value),
        value.replace("'", "'\"'\"'"),  # Within a shell's quotes
    ]
    if len(value) >= _SHORTEST_PART:
        spellings.append(base64.b64encode(raw).decode())
    return spellings
