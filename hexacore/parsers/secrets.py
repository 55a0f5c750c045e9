"""Finds credentials in text, to refuse it where it is stored and to mask it where it is passed on.

This module knows them by their shape, and `named_secrets` by the words beside them. Every pattern starts at a
fixed word and reads a bounded or possessive stretch, so time is linear in the text.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.named_secrets import (
    Secret,
    is_one_long_run,
    is_placeholder,
    is_plain,
    looks_made_up,
    named_secrets,
)

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "***"

# What `_service_tokens` leaves out: tokens that it has no rule for, knows only beside a second one, or finds
# too short to look random. And the commonest kinds, which are then found even when cut short, and quickly.
_ISSUED = re.compile(
    r"""(?ax)(?:(?<![\w-])|(?<=\\n)|(?<=[\d\[]m))(?:
      (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b
    | (?:gh[pousr]_|npm_|hf_|whsec_)[A-Za-z0-9]{20,}+
    | (?:github_pat_|gl(?:pat|rt|dt)-|pypi-Ag|GOCSPX-|ya29\.|hvs\.|dckr_pat_|sq0(?:atp|csp)-|ATATT|AIza
       |sb_secret_|dp\.st\.)[\w=-]{16,}+
    | (?:xox[abeprs]|xapp)-[\w-]{10,}+
    | [sr]k_(?:live|test|prod)_\w{10,}+
    | sk-(?=[a-z-]{0,40}[A-Z0-9_]|[a-z]{20})[\w-]{20,}+
    | SG\.[\w-]{16,}+\.[\w-]{16,}+
    | (?:SK|key-)[0-9a-f]{32}\b
    | \d{8,10}:AA[\w-]{30,}+
    | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    | base64:[A-Za-z0-9+/]{32,}+=*+
    )"""
)
_WEBHOOK = re.compile(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)")
_KEY_BLOCK = re.compile(
    r"(?:-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?|Private-Lines: \d+)"
    r"((?>(?:(?!----|Private-Lines).){0,20000}))(-----? ?END)?",
    re.DOTALL,
)
_KEY_START = re.compile(r"[ \t]*+(?:[\r\n]|\\[rn]|\Z|[A-Za-z0-9+/]{16}|MII|[A-Za-z]{1,15}\d)")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{20,}+=*+")
_LAST_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{2,}+=*+")
_URL_PASSWORD = re.compile(
    r"://[^\s:/@\"'<>]{0,100}+:(?!\d{1,5}[/?#])"
    r"([^\s\"'`@]{1,200}+(?>(?:@[^\s\"'`@.,:]{0,50}+(?=@))*))@[\w\[$]"
)
_ANY_USER = re.compile(r"(?i)://(?:user(?:name)?|usuario|[<${].*):")
_ANY_HOST = re.compile(r"(?i)[\[$]|(?:(?:my|your)[-_]?)?(?:host(?:name)?|server|servidor)(?![\w-]|\.\w)")
_DSN_PASSWORD = re.compile(r":([^\s:@\"']{1,100}+)@(?:tcp|unix)\(")
_AUTHORIZATION = re.compile(r"\b(?:[Bb]earer|Basic|Token)[ \t]{1,4}([\w.~+/-]{8,}+=*+)")
# `key` alone says little, so the value must be one long run of letters and digits.
_ANY_KEY = re.compile(
    r"(?:(?<![A-Za-z])(?i:key)|(?<=[a-z])Key)[\"']?(?: ?[=:] ?| is )[\"']?"
    r"((?=[A-Za-z]{0,30}\d)(?=\d{0,30}[A-Za-z])[A-Za-z0-9]{24,}+[\w+/=-]*+)"
)
_HARMLESS_KEY = re.compile(r"(?i)(?:cache|idempotency|primary|foreign|public|partition|sort|row)[-_ ]?$")
_COMMAND = re.compile(
    r"(?:\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,100}? -p|\b(?:sshpass|docker login)\b[^\n]{0,100}? -p ?"
    r"|\bredis-cli\b[^\n]{0,100}? -a |\bcurl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[^\s:]{1,100}:"
    r"|--(?:password|passphrase) (?!-)|(?i:identified by|with password) (?=[\"']))[\"']?([^\s\"'`]{3,200})"
)

# A colour code or an escaped line break is no part of the word that follows it.
_LONG_WORD = re.compile(r"(?a)\x1b\[[\d;]{0,20}m|\\[nrt]|(?P<word>[\w.+/=:~-]{20,4000}+)")
_PART = re.compile(r"[^/=:]+")
_SHORT_ENDING = re.compile(r"(?:[.-]\w{0,9}){1,5}$")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{10,}+")
# A hash by itself, or a short one in a UUID or in a name such as `shop-1a2b3c4d5e6f7a8b`.
_HASH = re.compile(r"(?i)^[0-9a-f]++\.*$|(?<![a-z0-9])[0-9a-f]{10,31}+(?![a-z0-9])")
_ODD_PAIR = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]))")
_TOKEN_RANDOMNESS = 4

_loading = threading.Lock()


def find_credential(text: str) -> str | None:
    """Return the kind of the first credential in a text, such as "a password"."""
    if secret := next(_secrets(text, prose=True), None):
        return secret.kind
    return "an API key or token" if any(_service_tokens(text)) else None


def refuse_credentials(*texts: str | None) -> None:
    """Raise if any of the texts, which are about to be stored, holds a credential."""
    for text in texts:
        if kind := find_credential(text or ""):
            raise HexaCoreError(
                f"The text seems to hold a credential ({kind}), so nothing was saved; "
                "leave it out, or name the variable or vault entry that holds it."
            )


def mask_secrets(text: str, mask_for: Callable[[str], str] = lambda _secret: MASK) -> str:
    """Return the same lines, with each secret replaced and what names it kept."""
    text = _replace(text, [(secret.start, secret.end) for secret in _secrets(text, prose=False)], mask_for)
    # Last, since the rule set is loaded only if something that looks random is left.
    return _replace(text, _service_tokens(text), mask_for)


def _replace(text: str, spans: Iterable[tuple[int, int]], mask_for: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if position <= start < end:
            pieces += [text[position:start], mask_for(text[start:end])]
        if start < end:
            position = max(position, end)
    return "".join([*pieces, text[position:]])


def _secrets(text: str, *, prose: bool) -> Iterator[Secret]:
    for block in _KEY_BLOCK.finditer(text):
        yield from _key_lines(text, block)
    for match in _ISSUED.finditer(text):
        if not re.search(r"(?i)x{12}|your[-_]", match[0]):
            yield Secret(*match.span(), "an API key or token")
    for pattern, kind in (
        (_WEBHOOK, "a webhook's secret address"),
        (_URL_PASSWORD, "a connection string with a password"),
        (_DSN_PASSWORD, "a connection string with a password"),
        (_COMMAND, "a password"),
    ):
        for match in pattern.finditer(text):
            if not _is_example(match, pattern):
                yield Secret(*match.span(1), kind)
    yield from _keys_after_a_keyword(text)
    yield from named_secrets(text, prose=prose)


def _keys_after_a_keyword(text: str) -> Iterator[Secret]:
    """Yield the values of authorization headers, and of anything that is called a key."""
    for match in _AUTHORIZATION.finditer(text):
        is_base64 = match[1].endswith("=") and not match[1].islower()
        if looks_made_up(match[1], 12) or is_base64 or is_one_long_run(match[1]):
            yield Secret(*match.span(1), "an authorization header")
    for match in _ANY_KEY.finditer(text):
        if not _HARMLESS_KEY.search(text, max(0, match.start() - 15), match.start()):
            yield Secret(*match.span(1), "an API key or token")


def _is_example(match: re.Match[str], pattern: re.Pattern[str]) -> bool:
    if pattern is _COMMAND:
        return is_placeholder(match[1]) or is_plain(match[1]) or match[1] in ("flag", "option", "and", "the")
    # Beside a real user's or server's name, even `secret` or `password` is what someone logs in with.
    generic = _ANY_USER.match(match[0]) and _ANY_HOST.match(match.string, match.end() - 1)
    return is_placeholder(match[1]) and bool(generic or not match[1].isalpha() or match[1].isupper())


def _key_lines(text: str, block: re.Match[str]) -> Iterator[Secret]:
    """Yield the lines of a private key, after an empty span that marks a key which is cut short."""
    start, end = block.span(1)
    if not _KEY_START.match(text, start) and not _KEY_LINE.search(text, start, min(end, start + 100)):
        return
    yield Secret(start, start, "a private key")
    position = start
    for line in _KEY_LINE.finditer(text, start, end):
        if line.start() - position > 200:
            return
        position = line.end()
        yield Secret(*line.span(), "a private key")
    if block[2] and end - position < 200:
        for line in _LAST_KEY_LINE.finditer(text, position, end):
            yield Secret(*line.span(), "a private key")


def _service_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each token that Kingfisher's rules for several hundred services find, offline.

    The rules take half a second to load, and several seconds to compile the first time. So they are loaded
    only for text with a random-looking word, and see only that word: they are never left to guess at prose.
    """
    for word in _LONG_WORD.finditer(text):
        for token in _tokens_in(word["word"]) if word["word"] else ():
            for found in re.finditer(re.escape(token), word[0]):
                yield word.start() + found.start(), word.start() + found.end()


def randomness(text: str) -> int:
    """Count the digits beside letters and the capitals that start no word. Names have few, and keys many."""
    return len(_ODD_PAIR.findall(text))


@lru_cache(maxsize=1_000)
def _tokens_in(word: str) -> frozenset[str]:
    random_parts = list(filter(_looks_random, _PART.findall(word)))
    if not random_parts:
        return frozenset()
    # Most rules want a blank after the token, which it lacks in a path or in a test's list of parameters.
    trimmed = [_SHORT_ENDING.sub("", part) for part in random_parts]
    lines = "\n".join([word.rstrip(".:"), *random_parts, *trimmed])
    with _loading:
        scanner = _scanner()
    return frozenset(found.secret for found in scanner.scan(lines) if found.visible and found.secret)


def _looks_random(part: str) -> bool:
    runs = _LONG_RUN.findall(_HASH.sub("", part))
    return randomness(" ".join(runs)) >= _TOKEN_RANDOMNESS


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
